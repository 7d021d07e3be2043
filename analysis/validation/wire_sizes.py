"""The wire model against counted bytes."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from ...data.algorithms import canonical_name
from ...data.combination import protocol_name
from ...data.evidence import Grade
from ...data.published import published_rows
from ...models.wire.messages import HEADER_B
from ...planner.costs import Costs
from ...planner.scenario import Combination, Scenario, load_scenario
from .. import papers
from ..labels import combination_label
from .dataset import Dataset, Observation, read_rows
from .size_cases import (
    Measure,
    SizeCase,
    library_constants,
    predict_sizes,
    size_observation,
    total_B,
)

_BYTES = ("up_B", "down_B")
_BY_COMBINATION = "a combination at a time"
_AFTER_THE_HANDSHAKE_B = (64 + 22) + (2 + 22)
"""The Zephyr rows also count a 64 B message and close_notify, each way."""


def datasets() -> list[Dataset]:
    """Bytes of OpenSSL, wolfSSL and three papers, and the thesis's sums."""
    return [
        *_openssl(),
        _openssl_certificates(),
        *_zephyr(),
        _gonzalez(),
        *_tasopoulos(),
        _wiggers(),
        _buerstinghaus(),
    ]


def _direction(field: str, more_B: int = 0) -> Measure:
    return lambda costs, chosen: float(getattr(costs.handshake(chosen), field) + more_B)


def _handshake(**keys: Any) -> Scenario:
    return load_scenario({"handshake": keys})


def openssl_scenario(row: Mapping[str, str]) -> Scenario:
    """A row of the OpenSSL capture, as a user would write it."""
    chain_B = [row["leaf_der"], row["intermediate_der"]]
    return _handshake(
        library="openssl",
        kex=row["group"],
        auth=row["sig"],
        ca=row["root"].removesuffix("-root"),
        server_chain_B=[size_B for size_B in chain_B if int(size_B)],
        client_chain_B=[row["client_der"]] if row["auth"] == "mutual" else [],
    )


def _openssl() -> Iterator[Dataset]:
    rows = [(row, openssl_scenario(row)) for row in read_rows("openssl-bytes.csv")]
    for field, column in zip(_BYTES, ("bytes_c2s", "bytes_s2c"), strict=True):
        yield Dataset(
            "openssl-bytes",
            field,
            "openssl-capture",
            [
                size_observation(
                    int(row[column]),
                    SizeCase(scenario, scenario.combination(), _direction(field)),
                    f"{combination_label(scenario.combination()._asdict())}, "
                    f"{len(scenario.handshake.server_chain_B)} in the chain",
                )
                for row, scenario in rows
            ],
            predict_sizes,
            library_constants("openssl", {"client_hello_B": 150, "certificate_request_B": 20}),
            fields=(field,),
            evidence=Grade.MEASURED,
            note="Given the certificates' sizes.",
            scope={"library": "openssl"},
        )


def _openssl_certificates() -> Dataset:
    scenario = _handshake(library="openssl")

    def leaf_B(costs: Costs, chosen: Combination) -> float:
        chain = costs.setup(chosen).server
        assert chain
        return chain.leaf.size_B

    observations = []
    for row in read_rows("openssl-certificates.csv"):
        spelling, _, kind = row["cert"].partition("-")
        key = scenario.catalogue.get(spelling, "signature")
        issuer = key.name if key.kind == "signature" else None
        issuer = "ML-DSA-65" if kind.endswith("by65") else issuer
        # The capture does not say what signed its KEM certificates.
        if issuer and kind.startswith("server"):
            case = SizeCase(scenario, Combination("tls13", "X25519", key.name, issuer), leaf_B)
            observations.append(size_observation(int(row["der_bytes"]), case, row["cert"]))
    return Dataset(
        "openssl-certificates",
        "leaf_B",
        "openssl-capture",
        observations,
        predict_sizes,
        library_constants("openssl", {"certificate_overhead_B": 200}),
        evidence=Grade.MEASURED,
        note="Server certificates, from their algorithms alone.",
    )


def zephyr_rows() -> list[tuple[dict[str, str], Scenario, Combination]]:
    """The rows of wolfSSL on Zephyr. Those with the same certificates share a scenario."""

    @cache
    def scenario(server_B: str, client_B: str, intermediate_B: str) -> Scenario:
        return _handshake(
            library="wolfssl",
            server_chain_B=[server_B, intermediate_B],
            client_chain_B=[client_B, intermediate_B],
        )

    found = []
    for row in read_rows("wolfssl-zephyr-bytes.csv"):
        scheme = canonical_name(row["chain"])
        client_auth = scheme if row["auth"] == "mutual" else None
        chosen = Combination("tls13", canonical_name(row["kex"]), scheme, scheme, client_auth)
        sizes = (row[f"{name}_der_B"] for name in ("server", "client", "intermediate"))
        found.append((row, scenario(*sizes), chosen))
    return found


def _zephyr() -> Iterator[Dataset]:
    rows = zephyr_rows()
    for field, column in zip(_BYTES, ("c2s_bytes", "s2c_bytes"), strict=True):
        measure = _direction(field, _AFTER_THE_HANDSHAKE_B)
        yield Dataset(
            "wolfssl-zephyr-bytes",
            field,
            "frauschi2026",
            [
                size_observation(int(row[column]), SizeCase(scenario, chosen, measure))
                for row, scenario, chosen in rows
            ],
            predict_sizes,
            library_constants("wolfssl", {"client_hello_B": 150, "certificate_request_B": 20}),
            fields=(field,),
            note="Given the certificates' sizes.",
            scope={"library": "wolfssl"},
            held_out_by=_BY_COMBINATION,
        )


def _gonzalez() -> Dataset:
    scenario = _handshake(library="gonzalez2022")
    return Dataset(
        "gonzalez2022-traffic",
        "traffic_B",
        "gonzalez2022: Table 6",
        [
            size_observation(
                1000 * row["traffic_kB"],
                SizeCase(scenario, papers.gonzalez_combination(row), total_B),
            )
            for row in published_rows("gonzalez2022-handshakes")
        ],
        predict_sizes,
        library_constants("gonzalez2022", {"client_hello_B": 150}),
        fields=_BYTES,
        note="The table's rounding to 0.1 kB is worth up to 1.4%.",
        scope={"library": "gonzalez2022"},
        held_out_by=_BY_COMBINATION,
    )


def _tasopoulos() -> Iterator[Dataset]:
    scenario = _handshake(library="tasopoulos2022")
    rows: dict[bool, list[Observation]] = {False: [], True: []}
    for row in published_rows("tasopoulos2022-handshakes"):
        case = SizeCase(scenario, papers.tasopoulos_combination(row), total_B)
        is_classical = scenario.catalogue[str(case.combination.auth)].classical
        rows[is_classical].append(size_observation(row["traffic_B"], case))
    source = "tasopoulos2022: Tables 1 to 4"
    yield Dataset(
        "tasopoulos2022-traffic",
        "traffic_B",
        source,
        rows[False],
        predict_sizes,
        library_constants("tasopoulos2022", {"certificate_overhead_B": 200}),
        fields=_BYTES,
        note="The post-quantum rows. Picnic's signatures are shorter than the listed maximum.",
        scope={"library": "tasopoulos2022"},
    )
    yield Dataset(
        "tasopoulos2022-traffic-classical",
        "traffic_B",
        source,
        rows[True],
        predict_sizes,
        note="With the post-quantum rows' constant. These two carry about 1 kB more overhead.",
    )


def _wiggers() -> Dataset:
    def public_key_bytes(costs: Costs, chosen: Combination) -> float:
        keys_B, ciphertexts_B, signatures_B, _, _ = costs.handshake(chosen).parts
        return keys_B + ciphertexts_B + signatures_B

    observations = []
    for row in read_rows("wiggers2024-times.csv"):
        scenario = _handshake(
            library="rustls",
            protocol=protocol_name(row["protocol"].removesuffix("-cached")),
            cached=row["protocol"].endswith("-cached"),
            kex=row["kex"],
            auth=row["server_auth"],
            ca=row["root_ca"] or row["client_ca"] or None,
            client_auth=row["client_auth"] or None,
            intermediates=[row["int_ca"]] * ("intermediate" in row["server_chain_sent"]),
        )
        case = SizeCase(scenario, scenario.combination(), public_key_bytes)
        name = combination_label(case.combination._asdict())
        label = f"Table {row['table']}: {name}, {row['server_chain_sent']}"
        observations.append(size_observation(int(row["pk_crypto_bytes_derived"]), case, label))
    return Dataset(
        "wiggers2024-bytes",
        "public_key_bytes_B",
        "wiggers2024: chapters 11 to 14",
        observations,
        predict_sizes,
        note="Sums of keys, ciphertexts and signatures, so a check of which ones each protocol "
        "sends. The thesis counts Falcon-512's padded signature.",
    )


def _buerstinghaus() -> Dataset:
    scenario = _handshake(library="buerstinghaus2020")

    def body(name: str) -> Measure:
        def body_B(costs: Costs, chosen: Combination) -> float:
            messages = (one for flight in costs.handshake(chosen).flights for one in flight)
            return next(one.body_B - HEADER_B for one in messages if one.name == name)

        return body_B

    columns = {
        "Certificate": "certificate_msg_B",
        "ServerKeyExchange": "server_key_exchange_msg_B",
        "ClientKeyExchange": "client_key_exchange_msg_B",
    }
    # Every board and both SPHINCS+ variants send the same bytes.
    rows = {row["kex"]: row for row in published_rows("buerstinghaus2020-handshakes")}
    return Dataset(
        "buerstinghaus2020-bytes",
        "message_B",
        "buerstinghaus2020",
        [
            size_observation(row[column], SizeCase(scenario, chosen, body(name)), label)
            for row in rows.values()
            for chosen in [papers.buerstinghaus_combination(row)]
            for name, column in columns.items()
            for label in [f"{name}, {combination_label(chosen._asdict())}"]
        ],
        predict_sizes,
        note="TLS 1.2 messages. The ECDSA certificate is larger than a bare one.",
    )
