"""A campaign's means and flagged runs, and the way from a mean back to a log's line."""

from collections.abc import Mapping
from typing import Any

from dash import html

from ....analysis.tables import (
    PUBLISHED,
    campaign_tables,
    explain,
    flagged_runs,
    label_of,
    runs_behind,
    runs_of,
)
from ....analysis.tables.cells import combination_of
from ....data.bundled import reference_path
from ....data.errors import InputError
from ....data.formatting import readable
from ....ingest.records import RunLabels
from ....presentation.views.data_quality import campaign_warnings, flag_counts, run_distribution
from ....presentation.views.means import means_plot
from ... import controls, widgets
from ...address import Address, url
from ...grid import grid
from ...page import Content, Panel
from .campaigns import campaign_of, campaign_select, elsewhere, title_of
from .log import MARK, line_link, log_card, marked_lines, parse_place, place_of

Rows = list[dict[str, Any]]

FIGURES = {
    "handshake_ms": "Time (ms)",
    "traffic_B": "Traffic (B)",
    "peak_memory_B": "Memory (B)",
    "pqc_code_B": "PQ code (B)",
    "ca_cert_B": "CA cert. (B)",
    "crypto_pct": "Crypto (%)",
    "runs": "Runs",
    "failed_runs": "Failed",
}
_MOST_ROWS = 5000


def trace_link(row: Mapping[str, Any], figure: str, at: str | None = None) -> str:
    """The address of the values behind one of a row's figures."""
    parts = combination_of(row)._asdict()
    return url("/raw", campaign=row["campaign"], **parts, figure=figure, at=at) + (
        MARK if at else ""
    )


def _row(address: Address) -> dict[str, Any]:
    wanted = RunLabels(*(address.text(part) or None for part in RunLabels._fields))
    for row in campaign_tables(campaign_of(address), address.store).rows:
        if combination_of(row) == wanted:
            return row
    raise InputError("This campaign has no such row", "Pick one under Means and runs.")


def value_rows(address: Address) -> Rows:
    """Every value that went into the figure."""
    row = _row(address)
    values = runs_behind(row, address.choice("figure", FIGURES), address.store)
    return [value | {"evidence": row["evidence"]} for value in values]


def run_rows(address: Address) -> Rows:
    """Every run of the row, good or not."""
    row = _row(address)
    return runs_of(row["campaign"], address.store, **combination_of(row)._asdict())


def runs_grid(runs: Rows, with_combination: bool = False) -> Content:
    """Runs, each with a link to the line of its time, or of its error."""
    rows = [
        run
        | {"combination": label_of(run)}
        | {"links": dict.fromkeys(("run", "file"), trace_link(run, "handshake_ms", place_of(run)))}
        for run in runs
    ]
    headings = {"run": "Run", "status": "Status", "handshake_ms": "Time (ms)", "flags": "Flags"}
    headings |= {"combination": "Handshake"} if with_combination else {}
    return grid("runs", rows, headings | {"note": "Note", "file": "File"})


def _answer(address: Address) -> Content:
    row, figure = _row(address), address.choice("figure", FIGURES)
    value = "unknown" if row[figure] is None else readable(row[figure])
    lead = "The reason:" if row[figure] is None else "That is"
    sentences = [
        f"{label_of(row)}: {FIGURES[figure]} is {value}.",
        f"{lead} {explain(row, figure, address.store)}.",
    ]
    if figure == "handshake_ms" and row["handshake_ci95_low_ms"] is not None:
        median, low, high = (
            readable(row[f"handshake_{name}_ms"]) for name in ("median", "ci95_low", "ci95_high")
        )
        sentences.append(f"Median {median} ms; 95% interval of the mean {low} to {high} ms.")
    others = [
        html.A(label, href=trace_link(row, other), className="button")
        for other, label in FIGURES.items()
        if other != figure
    ]
    return widgets.answer(sentences, [row["evidence"]], buttons=others)


def _values(address: Address) -> Content:
    values = value_rows(address)
    if campaign_of(address) == PUBLISHED:
        return widgets.hint("The paper prints only means: its raw logs were never published.")
    rows = [
        value | {"links": dict.fromkeys(("value", "file"), line_link(address, value))}
        for value in values[:_MOST_ROWS]
    ]
    headings = {"run": "Run", "value": "Value", "metric": "Metric", "file": "File", "line": "Line"}
    return widgets.card(
        title_of(f"The {len(values):,} values behind it", len(rows), len(values)),
        grid("values", rows, headings, exact=True)
        if rows
        else widgets.hint("No log holds such a value."),
        actions=widgets.download("raw", "values.csv", address),
    )


def _line(address: Address) -> Content:
    first = next(iter(value_rows(address)), None)
    if first and campaign_of(address) == PUBLISHED:
        text = reference_path("published", first["file"]).read_text(encoding="utf-8")
        lines = list(enumerate(text.splitlines(), start=1))
        shown = marked_lines([lines[0], lines[first["line"] - 1]], first["line"])
        return widgets.card(f"{first['file']}, line {first['line']}", shown)
    place = address.text("at") or (first and place_of(first))
    return log_card(address, parse_place(place)) if place else None


def _runs(address: Address) -> Content:
    runs = run_rows(address)
    if not runs:
        return None
    figure = run_distribution(runs)
    places = {str(run["run_id"]): place_of(run) for run in runs}
    for points in figure.data:
        points.customdata = [places[run_id] for run_id, *_ in points.customdata]
    return widgets.card(
        title_of("Runs of this row", _MOST_ROWS, len(runs)),
        widgets.hint("Click a run for its line, or for its error."),
        widgets.plot(figure, "Distribution of the runs", "at") if figure.data else None,
        runs_grid(runs[:_MOST_ROWS]),
        actions=widgets.download("raw", "runs.csv", address),
    )


_ANSWER = Panel("figure", _answer, ("at",), shows_errors=True)
_VALUES = Panel("values", _values, ("at",))
_LINE = Panel("line", _line, shows_errors=True)
_RUNS = Panel("runs", _runs, ("at",))
_TRACE_PANELS = (_ANSWER, _VALUES, _LINE, _RUNS)


def _trace_layout(address: Address) -> Content:
    """The figure, its values beside the log, and all of its row's runs."""
    _row(address)
    return [
        widgets.slot(_ANSWER, address),
        widgets.columns(widgets.slot(_VALUES, address), widgets.slot(_LINE, address)),
        widgets.slot(_RUNS, address),
    ]


_MOST_FLAGGED = 2000


def mean_rows(address: Address) -> list[dict[str, Any]]:
    """The campaign's rows of the paper's tables that hold every word searched for."""
    words = address.text("find").casefold().split()
    return [
        row
        for row in campaign_tables(campaign_of(address), address.store).rows
        if all(word in label_of(row).casefold() for word in words)
    ]


def flagged_rows(address: Address) -> list[dict[str, Any]]:
    """The campaign's runs that carry a flag."""
    return flagged_runs(campaign_of(address), address.store)


def _means(address: Address) -> Content:
    if pointer := elsewhere(address, "runs"):
        return pointer
    tables = campaign_tables(campaign_of(address), address.store)
    rows = mean_rows(address)
    shown = [
        row
        | {"handshake": label_of(row)}
        | {"links": {figure: trace_link(row, figure) for figure in FIGURES}}
        for row in rows
    ]
    table = grid("means", shown, {"handshake": "Handshake"} | FIGURES | {"flags": "Flags"})
    return [
        widgets.answer(
            [tables.description, "Click a mean for the values behind it, then one for its line."],
            [tables.evidence],
        ),
        widgets.card("Mean handshake time", widgets.plot(means_plot(timed), "Mean times"))
        if (timed := [row for row in rows if row["handshake_ms"]])[1:]
        else None,
        widgets.warnings(campaign_warnings(tables.campaign, address.store)),
        widgets.card(
            "Means",
            table if rows else widgets.hint("No row holds all of those words. Clear the search."),
            actions=widgets.download("raw", "means.csv", address),
        ),
    ]


def _flags(address: Address) -> Content:
    if pointer := elsewhere(address, "runs"):
        return pointer
    tables = campaign_tables(campaign_of(address), address.store)
    if tables.origin is None:
        return widgets.hint("The paper's runs were never published. Pick a recorded campaign.")
    runs, counts = flagged_rows(address), [count for count in flag_counts(tables) if count["rows"]]
    headline = f"{len(runs):,} of {tables.origin.runs:,} runs carry a flag."
    headings = {"flag": "Flag", "rows": "Rows", "runs": "Runs", "summary": "What it is"}
    listed = runs[:_MOST_FLAGGED]
    return [
        widgets.answer([headline, "A flagged run is kept and counted."], [tables.evidence]),
        widgets.card(
            "Flags",
            widgets.table(
                counts,
                headings | {"effect": "Effect", "remedy": "Remedy"},
                "No outlier, wrapped counter, reset, second hump or shortage of runs was found.",
            ),
        ),
        widgets.card(
            title_of("Flagged runs", len(listed), len(runs)),
            runs_grid(listed, with_combination=True) if runs else widgets.hint("None."),
            actions=widgets.download("raw", "flagged.csv", address),
        ),
    ]


_MEANS = Panel("means", _means, shows_errors=True)
_FLAGS = Panel("flags", _flags, shows_errors=True)
PANELS = (_MEANS, _FLAGS, *_TRACE_PANELS)


def layout(address: Address) -> Content:
    """The means, or one figure's way back to the log where the address names one."""
    if address.text("figure"):
        return _trace_layout(address)
    find = controls.typed(address, "find", "Search", placeholder="kemtls falcon nb-iot")
    return [controls.bar(campaign_select(address), find), widgets.slot(_MEANS, address)]


def flags_layout(address: Address) -> Content:
    """The flagged runs."""
    return [controls.bar(campaign_select(address)), widgets.slot(_FLAGS, address)]
