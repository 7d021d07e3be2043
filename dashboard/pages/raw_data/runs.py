"""A campaign's means and flagged runs, and the way from a mean back to a log's line."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ....analysis import tables
from ....analysis.tables import PUBLISHED, campaign_tables, label_of
from ....analysis.tables.cells import combination_of
from ....data.bundled import reference_path
from ....data.errors import InputError
from ....data.formatting import readable
from ....data.row import Row
from ....ingest.records import RunLabels
from ....presentation.render import titled
from ....presentation.views.data_quality import campaign_warnings, flag_counts, run_distribution
from ....presentation.views.means import means_plot
from ... import widgets
from ...address import Address, url
from ...page import Content, Panel
from .campaigns import campaign_of, kind_tab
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
_RUNS = titled("run status handshake_ms flags handshake note file", **FIGURES)


def trace_link(row: Mapping[str, Any], figure: str, at: str | None = None) -> str:
    """The address of the values behind one of a row's figures."""
    parts = {"campaign": row["campaign"], **combination_of(row)._asdict()}
    return url("/raw", **parts, figure=figure, at=at) + MARK * bool(at)


def _row(address: Address) -> dict[str, Any]:
    wanted = RunLabels(*(address.text(part) or None for part in RunLabels._fields))
    for row in campaign_tables(campaign_of(address), address.store).rows:
        if combination_of(row) == wanted:
            return row
    raise InputError("This campaign has no such row", "Pick one under Means and runs.")


def value_rows(address: Address) -> Rows:
    """Every value that went into the figure."""
    row = _row(address)
    values = tables.runs_behind(row, address.choice("figure", FIGURES), address.store)
    return [value | {"evidence": row["evidence"]} for value in values]


def run_rows(address: Address) -> Rows:
    """Every run of the row, good or not."""
    row = _row(address)
    return tables.runs_of(row["campaign"], address.store, **combination_of(row)._asdict())


def _run_cells(run: dict[str, Any]) -> Row:
    """A run links to the line of its time, or of its error."""
    href = trace_link(run, "handshake_ms", place_of(run))
    return {"handshake": label_of(run), "links": dict.fromkeys(("run", "file"), href)}


def _answer(address: Address) -> Content:
    row, figure = _row(address), address.choice("figure", FIGURES)
    value = "unknown" if row[figure] is None else readable(row[figure])
    lead = "The reason:" if row[figure] is None else "That is"
    sentences = [
        f"{label_of(row)}: {FIGURES[figure]} is {value}.",
        f"{lead} {tables.explain(row, figure, address.store)}.",
    ]
    if figure == "handshake_ms" and row["handshake_ci95_low_ms"] is not None:
        median, low, high = (
            readable(row[f"handshake_{name}_ms"]) for name in ("median", "ci95_low", "ci95_high")
        )
        sentences.append(f"Median {median} ms; 95% interval of the mean {low} to {high} ms.")
    others = {FIGURES[other]: trace_link(row, other) for other in FIGURES if other != figure}
    return widgets.answer(*sentences, widgets.buttons(others), grades=[row["evidence"]])


def _values(address: Address) -> Content:
    def cells(value: dict[str, Any]) -> Row:
        return {"links": dict.fromkeys(("value", "file"), line_link(address, value))}

    values, headings = value_rows(address), titled("run value metric file line")
    if campaign_of(address) == PUBLISHED:
        return widgets.hint("The paper prints only means: its raw logs were never published.")
    title, options = (
        f"The {len(values):,} values behind it",
        {"empty": "No log holds such a value."},
    )
    return widgets.listing(
        title, values, headings, "raw/values.csv", cells=cells, exact=True, **options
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
    hint = widgets.hint("Click a run for its line, or for its error.")
    plot = widgets.plot(figure, "Distribution of the runs", "at") if figure.data else None
    shown = {key: heading for key, heading in _RUNS.items() if key != "handshake"}
    title = "Runs of this row"
    return widgets.listing(title, runs, shown, "raw/runs.csv", hint, plot, cells=_run_cells)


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
    return tables.flagged_runs(campaign_of(address), address.store)


def _mean_cells(row: Row) -> Row:
    return {"handshake": label_of(row), "links": {one: trace_link(row, one) for one in FIGURES}}


def _means(address: Address) -> Content:
    found, rows = campaign_tables(campaign_of(address), address.store), mean_rows(address)
    timed = [row for row in rows if row["handshake_ms"]]
    headings = {"handshake": "Handshake"} | FIGURES | {"flags": "Flags"}
    advice = "Click a mean for the values behind it, then one for its line."
    empty = "No row holds all of those words. Clear the search."
    plot = timed[1:] and widgets.plot(means_plot(timed), "Mean times")
    return [
        widgets.answer(found.description, advice, grades=[found.evidence]),
        widgets.card("Mean handshake time", plot) if timed[1:] else None,
        widgets.warnings(campaign_warnings(found.campaign, address.store)),
        widgets.listing("Means", rows, headings, "raw/means.csv", cells=_mean_cells, empty=empty),
    ]


def _flags(address: Address) -> Content:
    found = campaign_tables(campaign_of(address), address.store)
    if found.origin is None:
        return widgets.hint("The paper's runs were never published. Pick a recorded campaign.")
    runs, counts = flagged_rows(address), [count for count in flag_counts(found) if count["rows"]]
    headline = f"{len(runs):,} of {found.origin.runs:,} runs carry a flag."
    headings = titled("flag rows runs summary effect remedy", summary="What it is")
    none = "No outlier, wrapped counter, reset, second hump or shortage of runs was found."
    file = "raw/flagged.csv"
    return [
        widgets.answer(headline, "A flagged run is kept and counted.", grades=[found.evidence]),
        widgets.card("Flags", widgets.table(counts, headings, none)),
        widgets.listing("Flagged runs", runs, _RUNS, file, cells=_run_cells, empty="None."),
    ]


def _layout(address: Address) -> Content:
    """The means; or, where the address names one, its values beside the log, and its row's runs."""
    if not address.text("figure"):
        return _LISTED.layout(address)
    _row(address)
    answer, values, line, runs = (panel.slot(address) for panel in _OF_A_MEAN)
    return [answer, widgets.columns(values, line), runs]


_OF_A_MEAN = (
    Panel("figure", _answer, ("at",), shows_errors=True),
    Panel("values", _values, ("at",)),
    Panel("line", _line, shows_errors=True),
    Panel("runs", _runs, ("at",)),
)
_LISTED = kind_tab(
    "runs",
    [Panel("means", _means, shows_errors=True)],
    {"means.csv": mean_rows, "values.csv": value_rows, "runs.csv": run_rows},
    ("find", "Search", "kemtls falcon nb-iot"),
)
MEANS = replace(_LISTED, layout=_layout, panels=(*_LISTED.panels, *_OF_A_MEAN))
_FLAGS = kind_tab(
    "runs", [Panel("flags", _flags, shows_errors=True)], {"flagged.csv": flagged_rows}
)
FLAGS = replace(_FLAGS, name="flags", title="Flagged runs")
