"""Two campaigns, compared."""

from ....analysis.compare import DEFAULT_THRESHOLD_PCT, FAILURE_RATE, Comparison, compare
from ....analysis.tables.cells import combination_of
from ....data.errors import InputError
from ....data.row import Row
from ....presentation.parts import Part, Table
from ....presentation.views.changes import changes_study, worst_regression
from ... import controls, widgets
from ...address import Address
from ...grid import grid
from ...page import Content, Page, Panel
from .campaigns import campaign_names, campaign_of
from .runs import FIGURES, trace_link


def comparison_of(address: Address) -> Comparison:
    """The comparison that the address asks for."""
    if not address.text("before"):
        raise InputError("There is nothing to compare with", "Pick the campaign before.")
    # Only names of the store are let through, since compare would also read a path.
    names = campaign_names(address)
    before = address.choice("before", names)
    after = address.choice("campaign", names, campaign_of(address))
    threshold_pct = address.number("threshold", DEFAULT_THRESHOLD_PCT, "Threshold (%)")
    return compare(before, after, threshold_pct, address.store)


def _runs_of(comparison: Comparison, row: Row) -> dict[str, str]:
    """For each side that has the row's handshake, the address of the values behind it."""
    figure = row["metric"] if row["metric"] in FIGURES else "handshake_ms"
    figure = "failed_runs" if row["metric"] == FAILURE_RATE else figure
    return {
        side.label: trace_link({**row, "campaign": side.label}, figure)
        for side in (comparison.old, comparison.new)
        if row["kind"] == "handshake" and side.tables
        if combination_of(row) in map(combination_of, side.tables.rows)
    }


def _table(comparison: Comparison, table: Part) -> Content:
    """The change comes first, so that a phone shows it. A value links to its runs."""
    assert isinstance(table, Table) and table.data is not None
    rows, sides = [], {"Before": comparison.old.label, "After": comparison.new.label}
    for cells, row in zip(table.rows, table.data, strict=False):
        runs = _runs_of(comparison, row)
        links = {key: runs[one] for key, one in sides.items() if one in runs}
        rows.append({**cells, "links": links})
    keys = sorted(table.headings, key=lambda key: key not in ("What", "Change"))
    shown = grid(table.title, rows, {key: key for key in keys})
    return widgets.card(table.title, widgets.hint(table.caption), shown)


def _changes(address: Address) -> Content:
    if not address.text("before"):
        return widgets.hint("Pick the campaign before, to see what has changed since.")
    comparison = comparison_of(address)
    study, worst = changes_study(comparison), worst_regression(comparison)
    runs = _runs_of(comparison, worst) if worst else {}
    links = widgets.buttons({f"Its runs in {name}": href for name, href in runs.items()})
    plot, fails = study.parts["plot"], not study.passes
    return [
        widgets.answer(study.headline, *study.details, links, grades=study.evidence, fails=fails),
        widgets.card(plot.title, widgets.part_content(plot), file="raw/changes.csv"),
        widgets.warnings(study.warnings),
        *(_table(comparison, study.parts[name]) for name in study.brief),
    ]


def _layout(address: Address) -> Content:
    names, usual = campaign_names(address), f"{DEFAULT_THRESHOLD_PCT:g}"
    before = controls.select(address, "before", "Before", names)
    after = controls.select(address, "campaign", "After", names, campaign_of(address))
    threshold = controls.typed(address, "threshold", "Threshold (%)", placeholder=usual)
    return [controls.bar(before, after, threshold), _PANEL.slot(address)]


_PANEL = Panel("changes", _changes, shows_errors=True)
_TABLES = {"changes.csv": lambda address: comparison_of(address).rows}
TAB = Page("changes", "Two campaigns", "", _layout, [_PANEL], _TABLES)
