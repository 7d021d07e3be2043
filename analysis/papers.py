"""The papers' handshakes in a prediction's terms: a combination, its set-up, and its values."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ..data.algorithms import canonical_name
from ..data.campaign import HARNESS_CLOCK_MHZ, HARNESS_CONSTANTS
from ..data.combination import protocol_name
from ..data.published import published_rows
from ..planner.scenario import Combination

_GONZALEZ_LINKS = {"bb": "broadband", "ltem": "lte-m", "nbiot": "nb-iot"}


class Observed(NamedTuple):
    """One printed handshake. ``values`` are named as a prediction's fields, or ``total_B``."""

    paper: str
    combination: Combination
    device: str
    role: str
    network: str | None
    values: Mapping[str, float]


def _combination(protocol: str, kex: str, *keys: str) -> Combination:
    """From a paper's spellings. Each of them measured HQC before its sizes changed."""
    names = (canonical_name(kex, "kem"), *map(canonical_name, keys))
    return Combination(protocol, *("HQC-128-round3" if one == "HQC-1" else one for one in names))


@cache
def observed_handshakes() -> tuple[Observed, ...]:
    """Every handshake of the four papers."""
    return (*_gonzalez(), *_tasopoulos(), *_schoeffel(), *_buerstinghaus())


def _gonzalez() -> Iterator[Observed]:
    library_B = HARNESS_CONSTANTS.library_B or 0
    for row in published_rows("gonzalez2022-handshakes"):
        protocol = protocol_name(row["protocol"])
        combination = _combination(protocol, row["kex"], row["auth"], row["ca"])
        sizes = {
            "total_B": round(1000 * row["traffic_kB"]),
            "ram_B": round(1000 * row["peak_memory_kB"]),
            "flash_B": library_B + round(1000 * (row["pqc_code_kB"] + row["ca_cert_kB"])),
        }
        for prefix, network in _GONZALEZ_LINKS.items():
            time_ms = 1000 * row[f"{prefix}_Mcycles"] / HARNESS_CLOCK_MHZ
            times = {
                "authenticated_ms": round(time_ms, 1),
                "crypto_ms": round(time_ms * row[f"{prefix}_crypto_pct"] / 100, 1),
            }
            link = f"gonzalez2022-{network}"
            yield Observed("gonzalez2022", combination, "efm32gg11", "client", link, sizes | times)


def _tasopoulos() -> Iterator[Observed]:
    for row in published_rows("tasopoulos2022-handshakes"):
        combination = _combination("tls13", row["kex"], *[row["signature"]] * 3)
        for role, field in (("client", "ready_ms"), ("server", "finished_ms")):
            values = {"total_B": row["traffic_B"], field: row[f"as_{role}_ms"]}
            yield Observed("tasopoulos2022", combination, "stm32f439", role, "ethernet", values)


def _schoeffel() -> Iterator[Observed]:
    for row in (*published_rows("schoeffel2022-kems"), *published_rows("schoeffel2022-pkis")):
        server, client = row.get("server_and_ca", "ECDSA"), row.get("client", "ECDSA")
        combination = _combination("tls12", row.get("kex", "Kyber512"), server, server, client)
        values = {"authenticated_ms": row["handshake_ms"], "handshake_mJ": row["energy_mJ"]}
        yield Observed("schoeffel2022", combination, "nrf52840", "client", "ble", values)


def _buerstinghaus() -> Iterator[Observed]:
    for row in published_rows("buerstinghaus2020-handshakes"):
        combination = _combination("tls12", row["kex"], row["signature"], row["signature"])
        values = {"crypto_ms": row["handshake_cpu_ms"]}
        yield Observed("buerstinghaus2020", combination, row["platform"], row["role"], None, values)
