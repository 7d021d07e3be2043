"""From a value back to its runs, and to the lines that a board printed."""

import re
from collections.abc import Mapping
from typing import Any

from ...data.errors import InputError, suggest
from ...data.row import Row
from ...data.store import Store, StoreLike, open_store
from ...ingest.records import RunLabels
from .campaign import CampaignTables, campaign_tables
from .cells import COMBINATION, TIMES, Quantity, combination_of
from .links import linked_rows
from .published import CITATION, TABLE
from .quality import ROW_FLAGS

_Parts = Mapping[str, str | None]
_OF_THE_BUILD = ("pqc_code_B", "pqc_code_pct", "ca_cert_B", "ca_cert_pct")
_STATUSES_OF_COUNT = {
    "runs": ["ok"],
    "failed_runs": ["failed", "cut-off", "reset"],
    "cut_off_runs": ["cut-off"],
    "reset_runs": ["reset"],
}
_LONGEST_RUN_LINES = 10_000
_NAMED_LINE = re.compile(r"(?:^|; )line (\d{1,12}): |alert.* in packet (\d{1,12})")
_AGAIN = (
    f"ok AND row_number() OVER (PARTITION BY ok, file_id, run, {COMBINATION} ORDER BY line) > 1"
)


def explain(row: Row, column: str = "handshake_ms", store: StoreLike = None) -> str:
    """The formula of one of a row's values, or the reason why it is empty."""
    tables = campaign_tables(row["campaign"], store)
    if tables.origin is None:
        return f"as printed by {CITATION}"
    return "a count of runs" if column in _STATUSES_OF_COUNT else _quantity(tables, row, column).how


def runs_behind(
    row: Row, column: str = "handshake_ms", store: StoreLike = None
) -> list[dict[str, Any]]:
    """Every value that went into one of a row's values, with its file and line.

    Each has ``run, run_id, network, metric, value, file_id, file, line``. A size that comes from
    a map gives its symbols as ``metric``; a published value gives its line in the bundled table.
    """
    store = open_store(store)
    tables = campaign_tables(row["campaign"], store)
    if tables.origin is None:
        line = int(row["source"].rpartition(" ")[2])
        found = {"network": row["network"], "metric": column, "value": row[column], "file_id": None}
        return [{"run": None, "run_id": None} | found | {"file": f"{TABLE}.csv", "line": line}]
    parts = combination_of(row)._asdict()
    if column in _STATUSES_OF_COUNT:
        where, values = _matching(tables.campaign, parts)
        sql = f"""SELECT run, run_id, network, status AS metric, NULL AS value, status,
                file_id, file, line
            FROM runs WHERE {where} AND list_contains(?, status) ORDER BY run, file, line"""
        return linked_rows(store, tables.campaign, sql, [*values, _STATUSES_OF_COUNT[column]])
    made = _quantity(tables, row, column)
    behind = []
    if made.metrics:
        of_the_build = column in _OF_THE_BUILD
        if of_the_build:
            del parts["network"]
        where, values = _matching(tables.campaign, parts)
        sql = f"""SELECT run, run_id, network, metric, value, file_id, file, line FROM measurements
            WHERE {where} AND list_contains(?, metric) AND value IS NOT NULL AND (ok OR ?)
            ORDER BY run, file, line"""
        behind += linked_rows(store, tables.campaign, sql, [*values, made.metrics, of_the_build])
    if made.size_group:
        sql = """SELECT NULL AS run, NULL AS run_id, NULL AS network,
                coalesce(symbol, object, library, section) AS metric, flash_B AS value,
                file_id, file, line
            FROM sizes WHERE file_id = ? AND "group" = ? AND flash_B <> 0 ORDER BY flash_B DESC"""
        behind += store.rows(sql, made.size_group)
    return behind


def runs_of(
    campaign: str | None = None, store: StoreLike = None, **parts: str | None
) -> list[dict[str, Any]]:
    """A campaign's runs, good or not, narrowed by any of the six parts of a combination.

    Each has its combination, ``run, run_id, status, note, flags, handshake_ms, handshake_cycles,
    file_id, file`` and ``line``, which is the line of its time where it has one.
    """
    for part in parts:
        if part not in RunLabels._fields:
            remedy = suggest(part, RunLabels._fields)
            raise InputError(f"{part!r} is not a part of a combination", remedy)
    return _runs(campaign_tables(campaign, store), store, parts)


def flagged_runs(campaign: str | None = None, store: StoreLike = None) -> list[dict[str, Any]]:
    """The runs that carry a flag, in the form of :func:`runs_of`."""
    tables = campaign_tables(campaign, store)
    findings = [finding for found in tables.findings.values() for finding in found]
    flags = {finding.flag for finding in findings}
    if flags <= ROW_FLAGS:
        return []
    times = sorted({time for finding in findings for time in finding.times})
    suspect = "NOT ok OR again OR list_has_any(times, ?::DOUBLE[])"
    # Which metric should time a run depends on its row, so a missing one shows only in Python.
    narrowing = () if "no-time" in flags else (suspect, times)
    return [run for run in _runs(tables, store, {}, *narrowing) if run["flags"]]


def error_line(store: Store, file_id: int, line: int) -> int:
    """Where the run that holds ``line`` went wrong.

    That is the line that its note names or quotes, else its verdict, else its last line or packet.
    """
    sql = """SELECT line, note, lead(line) OVER (ORDER BY line) AS next_line
        FROM runs WHERE file_id = ? QUALIFY line <= ? ORDER BY line DESC LIMIT 1"""
    for run in store.rows(sql, [file_id, line]):
        notes = (run["note"] or "").split("; ")
        if named := _NAMED_LINE.search(run["note"] or ""):
            return int(named[1] or named[2])
        end = min(run["next_line"] or 2**62, run["line"] + _LONGEST_RUN_LINES)
        lines = [one for one in store.lines(file_id, run["line"], end - 1) if one[1].strip()]
        if own := [one for one in lines if one[1].startswith(f"handshake at packet {line}:")]:
            return own[-1][0]
        for sought in filter(None, (*notes, "finish_success")):
            for number, text in lines:
                if sought in text:
                    return number
        return lines[-1][0] if lines else line
    return line


def _matching(campaign: str, parts: _Parts) -> tuple[str, list[Any]]:
    tests = [f"{part} IS NULL" if value is None else f"{part} = ?" for part, value in parts.items()]
    values = [value for value in parts.values() if value is not None]
    return " AND ".join(["campaign = ?", *tests]), [campaign, *values]


def _quantity(tables: CampaignTables, row: Row, column: str) -> Quantity:
    if (cell := tables.cells.get(combination_of(row))) is None:
        raise InputError(f"{tables.campaign!r} has no such row", "Compute its tables again.")
    if column in cell.quantities:
        return cell.quantities[column]
    if not column.startswith("handshake_") and column != "outlier_runs":
        remedy = suggest(column, cell.quantities)
        raise InputError(f"{column!r} is not a column of the tables", remedy)
    if metric := cell.time_metric:
        return Quantity(None, f"a statistic of {metric}", (metric,))
    return cell.quantities["handshake_ms"]


def _runs(
    tables: CampaignTables, store: StoreLike, parts: _Parts, condition: str = "true", *params: Any
) -> list[dict[str, Any]]:
    if tables.origin is None:
        return []
    where, values = _matching(tables.campaign, parts)
    sql = f"""
        SELECT campaign, {COMBINATION}, run, run_id, status, note, file_id, file, line, evidence,
            again, metrics, times, lines
        FROM (SELECT *, {_AGAIN} AS again FROM runs WHERE {where}) LEFT JOIN (
            SELECT run_id, list(metric) AS metrics, list(value) AS times, list(line) AS lines
            FROM measurements WHERE {where} AND list_contains(?, metric) AND value IS NOT NULL
            GROUP BY run_id
        ) USING (run_id)
        WHERE {condition}
        ORDER BY {COMBINATION}, run, file, line
    """
    found = linked_rows(open_store(store), tables.campaign, sql, [*values, *values, TIMES, *params])
    return [_timed(run, tables) for run in found]


def _timed(run: dict[str, Any], tables: CampaignTables) -> dict[str, Any]:
    """``run`` with its raw times turned into the tables' values and flags."""
    metrics, again = run.pop("metrics") or [], run.pop("again")
    time_of = dict(zip(metrics, run.pop("times") or [], strict=True))
    line_of = dict(zip(metrics, run.pop("lines") or [], strict=True))
    combination = combination_of(run)
    cell = tables.cells[combination]
    for column in ("handshake_ms", "handshake_cycles"):
        quantity = cell.quantities[column]
        run[column] = time_of.get(quantity.metrics[0]) if quantity.metrics else None
        if run[column] and quantity.value:
            run[column] *= quantity.value / cell.metrics[quantity.metrics[0]].mean
    metric = cell.time_metric
    run["line"] = line_of.get(metric, run["line"])
    if run["status"] != "ok":
        flags = [run["status"]]
    elif metric and metric not in time_of:
        flags = ["no-time"]
    else:
        flags = [f.flag for f in tables.findings[combination] if time_of.get(metric) in f.times]
    run["flags"] = [*flags, "repeated"] if again else flags
    return run
