"""Two campaigns, compared."""

from ....analysis.compare import DEFAULT_THRESHOLD_PCT, Comparison, compare
from ....data.errors import InputError
from ....presentation.render import columns_of
from ....presentation.views.changes import changes_by_metric, sections, summary_of, warnings_of
from ... import controls, widgets
from ...page import Content, Panel
from ...view import View
from .choice import campaign_names, campaign_of


def comparison_of(view: View) -> Comparison:
    """The comparison that the address asks for."""
    if not view.text("before"):
        raise InputError("There is nothing to compare with", "Pick the campaign before.")
    # Only names of the store are let through, since compare would also read a path.
    names = campaign_names(view)
    before, after = view.choice("before", names), view.choice("campaign", names, campaign_of(view))
    threshold_pct = view.number("threshold", DEFAULT_THRESHOLD_PCT, "Threshold (%)")
    return compare(before, after, threshold_pct, view.store)


def _changes(view: View) -> Content:
    if not view.text("before"):
        return widgets.hint("Pick the campaign before, to see what has changed since.")
    comparison = comparison_of(view)
    grades = (row["evidence"] for row in comparison.rows)
    has_changes = any(row["change_pct"] is not None for row in comparison.rows)
    return [
        widgets.answer([summary_of(comparison)], grades, "fails" if comparison.regressions else ""),
        widgets.warnings(warnings_of(comparison)),
        widgets.card(
            "Changes by metric",
            widgets.plot(changes_by_metric(comparison), "Changes by metric")
            if has_changes
            else widgets.hint("The two have no combination or build in common."),
            actions=widgets.download("raw", "changes.csv", view),
        ),
        *(
            widgets.card(
                section.title,
                widgets.table(section.rows, {key: key for key in columns_of(section.rows)}),
                widgets.hint(f"And {section.more:,} more in the CSV.") if section.more else None,
            )
            for section in sections(comparison)
        ),
    ]


PANEL = Panel("changes", _changes, shows_errors=True)


def layout(view: View) -> Content:
    """The two campaigns, the threshold, and what changed."""
    names = campaign_names(view)
    return [
        controls.bar(
            controls.select(view, "before", "Before", names),
            controls.select(view, "campaign", "After", names, campaign_of(view)),
            controls.typed(
                view, "threshold", "Threshold (%)", placeholder=f"{DEFAULT_THRESHOLD_PCT:g}"
            ),
        ),
        widgets.slot(PANEL, view),
    ]
