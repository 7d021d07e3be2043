"""The papers' handshakes in a prediction's terms: a combination, its set-up, and its values."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from ..data.algorithms import canonical_name
from ..data.campaign import HARNESS_CLOCK_MHZ, HARNESS_CONSTANTS
from ..data.combination import protocol_name
from ..data.published import published_rows
from ..planner.scenario import Combination

GONZALEZ_LINKS = {"bb": "broadband", "ltem": "lte-m", "nbiot": "nb-iot"}


class Observed(NamedTuple):
    """One printed handshake. ``values`` are named as a prediction's fields, or ``total_B``."""

    paper: str
    combination: Combination
    device: str
    role: str
    network: str | None
    values: Mapping[str, float]


def paper_name(spelling: str, kind: str | None = None) -> str:
    """The algorithm that a paper means. Each of them measured HQC before its sizes changed."""
    name = canonical_name(spelling, kind)
    return "HQC-128-round3" if name == "HQC-1" else name


def gonzalez_combination(row: Mapping[str, Any]) -> Combination:
    """The combination of a row of Gonzalez and Wiggers."""
    names = (paper_name(row[role]) for role in ("kex", "auth", "ca"))
    return Combination(protocol_name(row["protocol"]), *names)


def tasopoulos_combination(row: Mapping[str, Any]) -> Combination:
    """The combination of a row of Tasopoulos et al."""
    scheme = paper_name(row["signature"])
    return Combination("tls13", paper_name(row["kex"]), scheme, scheme, scheme)


def buerstinghaus_combination(row: Mapping[str, Any]) -> Combination:
    """The combination of a row of Bürstinghaus-Steinbach et al."""
    scheme = paper_name(row["signature"])
    return Combination("tls12", paper_name(row["kex"]), scheme, scheme)


def schoeffel_rows() -> Iterator[tuple[dict[str, Any], Combination]]:
    """The rows of Schöffel et al.'s two tables, with their combinations."""
    for row in (*published_rows("schoeffel2022-kems"), *published_rows("schoeffel2022-pkis")):
        server, client = (paper_name(row.get(key, "ECDSA")) for key in ("server_and_ca", "client"))
        kex = paper_name(row.get("kex", "Kyber512"), "kem")
        yield row, Combination("tls12", kex, server, server, client)


@cache
def observed_handshakes() -> tuple[Observed, ...]:
    """Every handshake of the four papers."""
    return (*_gonzalez(), *_tasopoulos(), *_schoeffel(), *_buerstinghaus())


def _gonzalez() -> Iterator[Observed]:
    library_B = HARNESS_CONSTANTS.library_B or 0
    for row in published_rows("gonzalez2022-handshakes"):
        sizes = {
            "total_B": round(1000 * row["traffic_kB"]),
            "ram_B": round(1000 * row["peak_memory_kB"]),
            "flash_B": library_B + round(1000 * (row["pqc_code_kB"] + row["ca_cert_kB"])),
        }
        for prefix, network in GONZALEZ_LINKS.items():
            time_ms = 1000 * row[f"{prefix}_Mcycles"] / HARNESS_CLOCK_MHZ
            times = {
                "authenticated_ms": round(time_ms, 1),
                "crypto_ms": round(time_ms * row[f"{prefix}_crypto_pct"] / 100, 1),
            }
            combination, link = gonzalez_combination(row), f"gonzalez2022-{network}"
            yield Observed("gonzalez2022", combination, "efm32gg11", "client", link, sizes | times)


def _tasopoulos() -> Iterator[Observed]:
    for row in published_rows("tasopoulos2022-handshakes"):
        for role, field in (("client", "ready_ms"), ("server", "finished_ms")):
            values = {"total_B": row["traffic_B"], field: row[f"as_{role}_ms"]}
            combination = tasopoulos_combination(row)
            yield Observed("tasopoulos2022", combination, "stm32f439", role, "ethernet", values)


def _schoeffel() -> Iterator[Observed]:
    for row, combination in schoeffel_rows():
        values = {"authenticated_ms": row["handshake_ms"], "handshake_mJ": row["energy_mJ"]}
        yield Observed("schoeffel2022", combination, "nrf52840", "client", "ble", values)


def _buerstinghaus() -> Iterator[Observed]:
    for row in published_rows("buerstinghaus2020-handshakes"):
        combination = buerstinghaus_combination(row)
        values = {"crypto_ms": row["handshake_cpu_ms"]}
        yield Observed("buerstinghaus2020", combination, row["platform"], row["role"], None, values)
