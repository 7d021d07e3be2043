"""The tables as Gonzalez and Wiggers print them, in the columns of recomputed ones."""

from typing import Any

from ...data.algorithms import canonical_name
from ...data.campaign import HARNESS_CLOCK_MHZ
from ...data.combination import protocol_name
from ...data.evidence import Grade
from ...data.published import citation_of, published_rows
from ...ingest.records import RunLabels
from .rows import NETWORKS, new_row

PUBLISHED = "published"
TABLE = "gonzalez2022-handshakes"
CITATION = citation_of(TABLE)
_RUNS = 1000
_SIZES = ("pqc_code", "ca_cert", "peak_memory", "traffic")
PREFIX_OF_NETWORK = dict(zip(NETWORKS, ("bb", "ltem", "nbiot"), strict=True))
_NO_STATISTICS = "median, spread, intervals and failures: the paper prints only means"


def rows_as_published() -> list[dict[str, Any]]:
    """One row a combination and network. ``source`` ends in the line of the bundled table."""
    return [
        new_row(
            RunLabels(protocol_name(printed["protocol"]), network=network),
            **{role: canonical_name(printed[role]) for role in ("kex", "auth", "ca")},
            runs=_RUNS,
            **{f"{name}_B": round(printed[f"{name}_kB"] * 1000) for name in _SIZES},
            pqc_code_pct=printed["pqc_code_pct"],
            ca_cert_pct=printed["ca_cert_pct"],
            handshake_cycles=round(printed[f"{prefix}_Mcycles"] * 1e6),
            handshake_ms=round(printed[f"{prefix}_Mcycles"] * 1000 / HARNESS_CLOCK_MHZ, 3),
            crypto_pct=printed[f"{prefix}_crypto_pct"],
            evidence=str(Grade.PUBLISHED),
            flags=[],
            notes=[_NO_STATISTICS],
            campaign=PUBLISHED,
            source=f"{CITATION}; {TABLE}.csv line {printed['line']}",
        )
        for printed in published_rows(TABLE)
        for network, prefix in PREFIX_OF_NETWORK.items()
    ]
