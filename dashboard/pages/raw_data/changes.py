"""Two campaigns, compared."""

from ....analysis.compare import DEFAULT_THRESHOLD_PCT, Comparison, compare
from ....data.errors import InputError
from ....presentation.render import columns_of
from ....presentation.views.changes import changes_by_metric, sections, summary_of, warnings_of
from ... import controls, widgets
from ...address import Address
from ...page import Content, Panel
from .campaigns import campaign_names, campaign_of


def comparison_of(address: Address) -> Comparison:
    """The comparison that the address asks for."""
    if not address.text("before"):
        raise InputError("There is nothing to compare with", "Pick the campaign before.")
    # Only names of the store are let through, since compare would also read a path.
    names = campaign_names(address)
    before, after = (
        address.choice("before", names),
        address.choice("campaign", names, campaign_of(address)),
    )
    threshold_pct = address.number("threshold", DEFAULT_THRESHOLD_PCT, "Threshold (%)")
    return compare(before, after, threshold_pct, address.store)


def _changes(address: Address) -> Content:
    if not address.text("before"):
        return widgets.hint("Pick the campaign before, to see what has changed since.")
    comparison = comparison_of(address)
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
            actions=widgets.download("raw", "changes.csv", address),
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


def layout(address: Address) -> Content:
    """The two campaigns, the threshold, and what changed."""
    names = campaign_names(address)
    return [
        controls.bar(
            controls.select(address, "before", "Before", names),
            controls.select(address, "campaign", "After", names, campaign_of(address)),
            controls.typed(
                address, "threshold", "Threshold (%)", placeholder=f"{DEFAULT_THRESHOLD_PCT:g}"
            ),
        ),
        widgets.slot(PANEL, address),
    ]
