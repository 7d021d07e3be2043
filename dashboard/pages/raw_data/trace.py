"""From one figure to the values behind it, and from a value to its line."""

from collections.abc import Mapping
from typing import Any

from dash import html

from ....analysis.tables import PUBLISHED, campaign_tables, explain, label_of, runs_behind, runs_of
from ....analysis.tables.cells import combination_of
from ....data.bundled import reference_path
from ....data.errors import InputError
from ....data.formatting import readable
from ....ingest.records import RunLabels
from ....presentation.views.data_quality import run_distribution
from ... import widgets
from ...grid import grid
from ...page import Content, Panel
from ...view import View, url
from .choice import campaign_of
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


def _row(view: View) -> dict[str, Any]:
    wanted = RunLabels(*(view.text(part) or None for part in RunLabels._fields))
    for row in campaign_tables(campaign_of(view), view.store).rows:
        if combination_of(row) == wanted:
            return row
    raise InputError("This campaign has no such row", "Pick one under Means and runs.")


def value_rows(view: View) -> Rows:
    """Every value that went into the figure."""
    row = _row(view)
    values = runs_behind(row, view.choice("figure", FIGURES), view.store)
    return [value | {"evidence": row["evidence"]} for value in values]


def run_rows(view: View) -> Rows:
    """Every run of the row, good or not."""
    row = _row(view)
    return runs_of(row["campaign"], view.store, **combination_of(row)._asdict())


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


def _answer(view: View) -> Content:
    row, figure = _row(view), view.choice("figure", FIGURES)
    value = "unknown" if row[figure] is None else readable(row[figure])
    lead = "The reason:" if row[figure] is None else "That is"
    sentences = [
        f"{label_of(row)}: {FIGURES[figure]} is {value}.",
        f"{lead} {explain(row, figure, view.store)}.",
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


def _values(view: View) -> Content:
    values = value_rows(view)
    if campaign_of(view) == PUBLISHED:
        return widgets.hint("The paper prints only means: its raw logs were never published.")
    rows = [
        value | {"links": dict.fromkeys(("value", "file"), line_link(view, value))}
        for value in values[:_MOST_ROWS]
    ]
    headings = {"run": "Run", "value": "Value", "metric": "Metric", "file": "File", "line": "Line"}
    return widgets.card(
        f"The {len(values):,} values behind it",
        grid("values", rows, headings, exact=True)
        if rows
        else widgets.hint("No log holds such a value."),
        actions=widgets.download("raw", "values.csv", view),
    )


def _line(view: View) -> Content:
    first = next(iter(value_rows(view)), None)
    if first and campaign_of(view) == PUBLISHED:
        text = reference_path("published", first["file"]).read_text(encoding="utf-8")
        lines = list(enumerate(text.splitlines(), start=1))
        shown = marked_lines([lines[0], lines[first["line"] - 1]], first["line"])
        return widgets.card(f"{first['file']}, line {first['line']}", shown)
    place = view.text("at") or (first and place_of(first))
    return log_card(view, parse_place(place)) if place else None


def _runs(view: View) -> Content:
    runs = run_rows(view)
    if not runs:
        return None
    figure = run_distribution(runs)
    places = {str(run["run_id"]): place_of(run) for run in runs}
    for points in figure.data:
        points.customdata = [places[run_id] for run_id, *_ in points.customdata]
    return widgets.card(
        "Every run of this row",
        widgets.hint("Click a run for its line, or for its error."),
        widgets.plot(figure, "Distribution of the runs", "at") if figure.data else None,
        runs_grid(runs[:_MOST_ROWS]),
        actions=widgets.download("raw", "runs.csv", view),
    )


_ANSWER = Panel("figure", _answer, ("at",), shows_errors=True)
_VALUES = Panel("values", _values, ("at",))
_LINE = Panel("line", _line, shows_errors=True)
_RUNS = Panel("runs", _runs, ("at",))
PANELS = (_ANSWER, _VALUES, _LINE, _RUNS)


def layout(view: View) -> Content:
    """The figure, its values beside the log, and all of its row's runs."""
    _row(view)
    return [
        widgets.slot(_ANSWER, view),
        widgets.columns(widgets.slot(_VALUES, view), widgets.slot(_LINE, view)),
        widgets.slot(_RUNS, view),
    ]
