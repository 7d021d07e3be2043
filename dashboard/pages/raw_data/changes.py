"""Two campaigns, compared."""

from ....analysis.compare import DEFAULT_THRESHOLD_PCT, Comparison, compare
from ....data.errors import InputError
from ....presentation.views.changes import changes_study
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
    study = changes_study(comparison_of(address))
    plot = study.parts["plot"]
    return [
        widgets.answer(
            [study.headline, *study.details], study.evidence, "fails" * (not study.passes)
        ),
        widgets.warnings(study.warnings),
        widgets.card(
            plot.title,
            widgets.part_content(plot),
            actions=widgets.download("raw", "changes.csv", address),
        ),
        *(widgets.card(name, widgets.part_content(study.parts[name])) for name in study.brief),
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
