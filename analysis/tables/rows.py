"""The rows of the tables: one a combination and network."""

from collections.abc import Iterable
from statistics import median
from typing import Any

from ...data.row import Row
from ...ingest.records import RunLabels
from ..labels import protocol_label
from .cells import Cell, combination_of
from .formulas import Quantity, time_metric
from .quality import Finding

NETWORKS = ("broadband", "lte-m", "nb-iot")

_SELDOM_WANTED = ("handshake_instructions", "peak_heap_B")

COLUMNS = (
    *("protocol", "kex", "auth", "ca", "network", "runs"),
    *("pqc_code_B", "pqc_code_pct", "ca_cert_B", "ca_cert_pct", "peak_memory_B", "traffic_B"),
    *("handshake_cycles", "crypto_pct", "client_auth", "handshake_ms", "evidence"),
    *(
        "peak_heap_B",
        "handshake_instructions",
        "handshake_median_ms",
        "handshake_sd_ms",
        "handshake_min_ms",
    ),
    *("handshake_max_ms", "handshake_ci95_low_ms", "handshake_ci95_high_ms", "handshake_sd_pct"),
    *("handshake_ci95_pct", "failed_runs", "cut_off_runs", "reset_runs", "outlier_runs"),
    *("flags", "notes", "campaign", "source"),
)


def new_row(combination: RunLabels, **values: Any) -> dict[str, Any]:
    """A row with every column, empty where ``values`` has none."""
    return dict.fromkeys(COLUMNS) | combination._asdict() | values


def means_of(cell: Cell, quantities: dict[str, Quantity]) -> dict[str, Any]:
    """A cell's count of good runs, and its values."""
    means = {column: _rounded(column, quantity.value) for column, quantity in quantities.items()}
    return new_row(cell.combination, runs=cell.good_runs, **means)


def row_of(cell: Cell, quantities: dict[str, Quantity], findings: list[Finding]) -> dict[str, Any]:
    """The row of one cell."""
    return means_of(cell, quantities) | dict(
        **_time_statistics(cell, quantities["handshake_ms"]),
        failed_runs=cell.failed_runs,
        cut_off_runs=cell.statuses["cut-off"],
        reset_runs=cell.statuses["reset"],
        outlier_runs=sum(finding.runs for finding in findings if finding.flag == "outlier"),
        flags=list(dict.fromkeys(finding.flag for finding in findings)),
        notes=_notes(quantities),
    )


def _rounded(column: str, value: float | None) -> float | None:
    if value is None:
        return None
    return round(value) if column.endswith(("_B", "_cycles", "_instructions")) else round(value, 6)


def _time_statistics(cell: Cell, ms: Quantity) -> dict[str, float | None]:
    metric = time_metric(cell)
    if metric is None or not cell.metrics[metric].sample.mean:
        return {}
    times, sample = cell.times[metric], cell.metrics[metric].sample
    spread = {"sd": sample.sd, "ci95": sample.ci95}
    statistics = {
        f"handshake_{name}_pct": 100 * value / abs(sample.mean)
        for name, value in spread.items()
        if value is not None
    }
    if ms.value is not None:
        quantities = {"median": median(times), "min": times[0], "max": times[-1]}
        if sample.sd is not None and (ci95 := sample.ci95) is not None:
            low, high = sample.mean - ci95, sample.mean + ci95
            quantities |= {"sd": sample.sd, "ci95_low": low, "ci95_high": high}
        ms_per_unit = ms.value / sample.mean
        statistics |= {
            f"handshake_{name}_ms": quantities[name] * ms_per_unit for name in quantities
        }
    return {column: _rounded(column, value) for column, value in statistics.items()}


def _notes(quantities: dict[str, Quantity]) -> list[str]:
    """Why each empty value is empty, and where the memory holds a stored key."""
    columns_of_reason: dict[str, list[str]] = {}
    for column, quantity in quantities.items():
        empty = quantity.sample is None and column not in _SELDOM_WANTED
        if empty or "stored key" in quantity.how:
            columns_of_reason.setdefault(quantity.how, []).append(column)
    return [f"{', '.join(columns)}: {reason}" for reason, columns in columns_of_reason.items()]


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
