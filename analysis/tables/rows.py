"""The rows of the tables: one a combination and network."""

from collections.abc import Iterable
from statistics import median
from typing import Any

from ...data.row import Row, group_by
from ...ingest.records import RunLabels
from ..labels import protocol_label
from .cells import Cell, combination_of
from .quality import Finding

NETWORKS = ("broadband", "lte-m", "nb-iot")

_SELDOM_WANTED = ("handshake_instructions", "peak_heap_B")

COLUMNS = (
    *("protocol", "kex", "auth", "ca", "network", "runs"),
    *("pqc_code_B", "pqc_code_pct", "ca_cert_B", "ca_cert_pct", "peak_memory_B", "traffic_B"),
    *("handshake_cycles", "crypto_pct", "client_auth", "handshake_ms", "evidence"),
    *("peak_heap_B", "handshake_instructions"),
    *("handshake_median_ms", "handshake_sd_ms", "handshake_min_ms"),
    *("handshake_max_ms", "handshake_ci95_low_ms", "handshake_ci95_high_ms", "handshake_sd_pct"),
    *("handshake_ci95_pct", "failed_runs", "cut_off_runs", "reset_runs", "outlier_runs"),
    *("flags", "notes", "campaign", "source"),
)


def new_row(combination: RunLabels, **values: Any) -> dict[str, Any]:
    """A row with every column, empty where ``values`` has none."""
    return dict.fromkeys(COLUMNS) | combination._asdict() | values


def means_of(cell: Cell) -> dict[str, Any]:
    """A cell's count of good runs, and its values."""
    means = {column: _rounded(column, one.value) for column, one in cell.quantities.items()}
    return new_row(cell.combination, runs=cell.good_runs, **means)


def row_of(cell: Cell, findings: list[Finding]) -> dict[str, Any]:
    """The row of one cell."""
    return means_of(cell) | dict(
        **_time_statistics(cell),
        failed_runs=cell.statuses.total() - cell.good_runs,
        cut_off_runs=cell.statuses["cut-off"],
        reset_runs=cell.statuses["reset"],
        outlier_runs=sum(finding.runs for finding in findings if finding.flag == "outlier"),
        flags=list(dict.fromkeys(finding.flag for finding in findings)),
        notes=_notes(cell),
    )


def _rounded(column: str, value: float | None) -> float | None:
    if value is None:
        return None
    return round(value) if column.endswith(("_B", "_cycles", "_instructions")) else round(value, 6)


def _time_statistics(cell: Cell) -> dict[str, float]:
    if not (metric := cell.time_metric) or not (time := cell.metrics[metric]).mean:
        return {}
    values = {"median": median(cell.times[metric]), "min": time.low, "max": time.high}
    statistics = {}
    if time.sd is not None and (ci95 := time.ci95) is not None:
        values |= {"sd": time.sd, "ci95_low": time.mean - ci95, "ci95_high": time.mean + ci95}
        statistics["handshake_sd_pct"] = 100 * time.sd / abs(time.mean)
        statistics["handshake_ci95_pct"] = 100 * ci95 / abs(time.mean)
    if (mean_ms := cell.quantities["handshake_ms"].value) is not None:
        ms_per_unit = mean_ms / time.mean
        statistics |= {f"handshake_{name}_ms": one * ms_per_unit for name, one in values.items()}
    return {column: round(value, 6) for column, value in statistics.items()}


def _notes(cell: Cell) -> list[str]:
    """Why each empty value is empty, and where the memory holds a stored key."""
    noted = [
        column
        for column, one in cell.quantities.items()
        if (one.sample is None and column not in _SELDOM_WANTED) or "stored key" in one.how
    ]
    by_reason = group_by(noted, lambda column: cell.quantities[column].how)
    return [f"{', '.join(columns)}: {reason}" for reason, columns in by_reason.items()]


def in_table_order(combination: RunLabels) -> tuple[Any, ...]:
    """A sort key: the paper's order, with the networks from fast to slow."""
    protocol, kex, auth, client_auth, ca, network = (part or "" for part in combination)
    # The paper files LightSaber under its family, SABER.
    algorithms = (name.upper().removeprefix("LIGHT") for name in (kex, auth, client_auth, ca))
    return (protocol, client_auth != "", *algorithms, *in_network_order(network))


def in_network_order(network: str | None) -> tuple[int, str]:
    """A sort key for networks."""
    return (NETWORKS.index(network) if network in NETWORKS else len(NETWORKS), network or "")


def networks_of(rows: Iterable[Row]) -> list[str | None]:
    """The networks of ``rows``, the paper's first."""
    return sorted({row["network"] for row in rows}, key=in_network_order)


def label_of(row: Row, with_network: bool = True) -> str:
    """A row's combination in words, such as ``KEMTLS Kyber512/Kyber512/Falcon-512 on lte-m``."""
    _, kex, auth, client_auth, ca, network = combination_of(row)
    words = [protocol_label(row), "/".join(filter(None, (kex, auth, ca)))]
    words.append(f"with client {client_auth}" if client_auth else None)
    label = " ".join(filter(None, words)) or "the unnamed combination"
    return f"{label} on {network}" if network and with_network else label
