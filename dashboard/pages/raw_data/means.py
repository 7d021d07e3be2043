"""A campaign's means, each a link to its runs, and the runs that carry a flag."""

from typing import Any

from ....analysis.tables import campaign_tables, flagged_runs, label_of
from ....presentation.views.data_quality import campaign_warnings, flag_counts
from ... import controls, widgets
from ...grid import grid
from ...page import Content, Panel
from ...view import View
from . import trace
from .choice import campaign_of, campaign_select, elsewhere

_MOST_FLAGGED = 2000


def mean_rows(view: View) -> list[dict[str, Any]]:
    """The campaign's rows of the paper's tables that hold every word searched for."""
    words = view.text("find").casefold().split()
    return [
        row
        for row in campaign_tables(campaign_of(view), view.store).rows
        if all(word in label_of(row).casefold() for word in words)
    ]


def flagged_rows(view: View) -> list[dict[str, Any]]:
    """The campaign's runs that carry a flag."""
    return flagged_runs(campaign_of(view), view.store)


def _means(view: View) -> Content:
    if pointer := elsewhere(view, "runs"):
        return pointer
    tables = campaign_tables(campaign_of(view), view.store)
    rows = mean_rows(view)
    shown = [
        row
        | {"handshake": label_of(row)}
        | {"links": {figure: trace.trace_link(row, figure) for figure in trace.FIGURES}}
        for row in rows
    ]
    table = grid("means", shown, {"handshake": "Handshake"} | trace.FIGURES | {"flags": "Flags"})
    return [
        widgets.answer(
            [tables.description, "Click a mean for the values behind it, then one for its line."],
            [tables.evidence],
        ),
        widgets.warnings(campaign_warnings(tables.campaign, view.store)),
        widgets.card(
            "Means",
            table if rows else widgets.hint("No row holds all of those words. Clear the search."),
            actions=widgets.download("raw", "means.csv", view),
        ),
    ]


def _flags(view: View) -> Content:
    if pointer := elsewhere(view, "runs"):
        return pointer
    tables = campaign_tables(campaign_of(view), view.store)
    if tables.origin is None:
        return widgets.hint("The paper's runs were never published. Pick a recorded campaign.")
    runs, counts = flagged_rows(view), [count for count in flag_counts(tables) if count["rows"]]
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
            f"Flagged runs{f' (the first {len(listed):,})' if len(runs) > len(listed) else ''}",
            trace.runs_grid(listed, with_combination=True) if runs else widgets.hint("None."),
            actions=widgets.download("raw", "flagged.csv", view),
        ),
    ]


_MEANS = Panel("means", _means, shows_errors=True)
_FLAGS = Panel("flags", _flags, shows_errors=True)
PANELS = (_MEANS, _FLAGS)


def layout(view: View) -> Content:
    """The means, or one figure's way back to the log where the address names one."""
    if view.text("figure"):
        return trace.layout(view)
    find = controls.typed(view, "find", "Search", placeholder="kemtls falcon nb-iot")
    return [controls.bar(campaign_select(view), find), widgets.slot(_MEANS, view)]


def flags_layout(view: View) -> Content:
    """The flagged runs."""
    return [controls.bar(campaign_select(view)), widgets.slot(_FLAGS, view)]
