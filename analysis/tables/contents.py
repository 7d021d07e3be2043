"""Which kinds of file a campaign holds, and the values of its benchmarks and power traces."""

import csv
from typing import Any, NamedTuple

from ...data.row import group_by
from ...data.store import Campaign, Store
from ...ingest.power.settings import PowerSettings
from .links import CAPTURE_FILES


class Kind(NamedTuple):
    """A kind of file: the tab that shows it, that tab's title, and what it holds."""

    tab: str
    title: str
    holds: str


KINDS = {
    "captures": Kind("captures", "Captures", "packet capture"),
    "runs": Kind("means", "Means and runs", "handshake runs"),
    "power": Kind("power", "Power traces", "power trace"),
    "benchmarks": Kind("benchmarks", "Benchmarks", "benchmark"),
    "sizes": Kind("sizes", "Sizes", "size file"),
}


_FILES = {
    "captures": CAPTURE_FILES,
    "runs": f"SELECT file_id FROM runs WHERE campaign = $1 EXCEPT {CAPTURE_FILES}",
    "power": "SELECT file_id FROM totals WHERE campaign = $1 AND metric = 'events'",
    "benchmarks": "SELECT file_id FROM primitives WHERE campaign = $1",
    "sizes": "SELECT file_id FROM totals WHERE campaign = $1 AND metric IN ('flash_B', 'ram_B')",
}


def readable_campaigns(store: Store) -> list[Campaign]:
    """The campaigns that are not damaged: the bundled ones, then the others in order of ingest."""
    damaged = store.damaged_campaigns()
    return [one for one in store.campaigns() if one.name not in damaged]


def files_by_kind(store: Store, campaign: str) -> dict[str, set[int]]:
    """The ids of a campaign's captures, runs, power, benchmarks and sizes, where it has any."""
    lists = (
        f"(SELECT list(DISTINCT file_id) FROM ({sql})) AS {key}" for key, sql in _FILES.items()
    )
    [found] = store.rows(f"SELECT {', '.join(lists)}", [store.campaign(campaign).name])
    return {kind: set(ids) for kind, ids in found.items() if ids}


def reader_warnings(store: Store, campaign: str, file_ids: set[int]) -> list[str]:
    """What the readers remarked on these files."""
    sql = """SELECT file, warnings FROM files
        WHERE campaign = ? AND list_contains(?, file_id) AND warnings <> '' ORDER BY file"""
    return [
        f"{row['file']}: {warning}"
        for row in store.rows(sql, [campaign, list(file_ids)])
        for warning in row["warnings"].splitlines()
    ]


_SEARCHED = ("algorithm", "implementation", "operation", "metric", "file")


def benchmark_values(store: Store, campaign: str, search: str = "") -> list[dict[str, Any]]:
    """The rows of the view ``primitives`` that hold every word of ``search``, in file order."""
    words = search.casefold().split()
    sql = "FROM primitives WHERE campaign = ? ORDER BY file, file_id, line, operation, metric"
    return [
        row
        for row in store.rows(sql, [campaign])
        if all(any(word in (row[key] or "").casefold() for key in _SEARCHED) for word in words)
    ]


_ENERGY_OF = {"energy_mJ": "charge_mC", "handshake_mJ": "handshake_mC"}


class PowerTraces(NamedTuple):
    """One row a trace, and one a handshake. ``voltage_given`` marks energies from ``voltage_V``."""

    campaign: str
    voltage_V: float | None
    traces: list[dict[str, Any]]
    events: list[dict[str, Any]]
    warnings: list[str]


def power_traces(store: Store, campaign: str, voltage_V: float | None = None) -> PowerTraces:
    """Each trace's totals and handshakes. A trace's own voltage overrides ``voltage_V``."""
    voltage_V = PowerSettings(voltage_V).voltage_V
    file_ids = files_by_kind(store, campaign).get("power", set())
    sql = "FROM totals WHERE campaign = ? AND list_contains(?, file_id) ORDER BY file, metric"
    totals = group_by(store.rows(sql, [campaign, list(file_ids)]), lambda row: row["file_id"])
    traces = [
        {key: rows[0][key] for key in ("campaign", "file", "file_id", "format", "evidence")}
        | {row["metric"]: row["value"] for row in rows}
        for rows in totals.values()
    ]
    events = store.rows("FROM power_events WHERE campaign = ? ORDER BY file, start_s", [campaign])
    traces, events = ([_with_energy(row, voltage_V) for row in rows] for rows in (traces, events))
    warnings = reader_warnings(store, campaign, file_ids)
    return PowerTraces(campaign, voltage_V, traces, events, warnings)


def trace_outline(store: Store, trace: dict[str, Any]) -> list[dict[str, float]]:
    """``start_s``, ``mean_mA`` and ``peak_mA`` along a trace. Earlier releases stored none."""
    texts = store.rows("SELECT text FROM files WHERE file_id = ?", [trace["file_id"]])
    rows = csv.DictReader((texts[0]["text"] or "").splitlines())
    return [{key: float(cell) for key, cell in row.items()} for row in rows]


def _with_energy(row: dict[str, Any], voltage_V: float | None) -> dict[str, Any]:
    energies = {
        energy: row[charge] * voltage_V
        for energy, charge in _ENERGY_OF.items()
        if voltage_V and row.get(charge) is not None and row.get(energy) is None
    }
    voltage = {"voltage_V": voltage_V} if energies else {}
    return row | energies | voltage | {"voltage_given": bool(energies)}
