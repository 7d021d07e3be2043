"""Handshake: where do the time and bytes go?"""

from dash import html

from ...data.errors import InputError
from ...planner.scenario import Scenario
from ...planner.sweeps import MOMENTS
from ...presentation.study import Study
from ...presentation.views.handshake import QUESTION, handshake_study
from ...presentation.views.sweeps import UNTIL
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage
from ..scenario.parameters import scenario_of
from ..scenario.picks import ONLY, A, B, Pick

_FIELDS = (
    *("device.preset", "today.library", "today.protocol", "today.mutual", "tcp.preset"),
    *("network.preset", "network.rtt_ms", "network.loss_pct"),
    *("network.down_kbps", "network.up_kbps"),
)


def _scenario(address: Address, pick: Pick) -> Scenario:
    scenario_of(address)  # The product's own errors belong to neither handshake.
    try:
        return pick.scenario(address)
    except InputError as error:
        raise InputError(f"Handshake {pick.heading}: {error.problem}", error.remedy) from None


@remembered
def _study(address: Address) -> Study:
    first, second = _scenario(address, A), _scenario(address, B)
    return handshake_study(first, second, address.store, address.choice("until", MOMENTS))


def _map(address: Address) -> Content:
    links = {UNTIL[field]: address.link("/handshake", until=field) + "#map" for field in MOMENTS}
    until = widgets.tabs("Time until", links, UNTIL[address.choice("until", MOMENTS)])
    return html.Div([until, widgets.part_content(_study(address).parts["map"])], id="map")


PAGE = StudyPage(
    "handshake",
    "Handshake",
    QUESTION,
    _study,
    Form("handshake", _FIELDS, [A, B]),
    cards=[["ladders"], ["bytes"], ["values"], ["map"]],
    folded=["messages", "operations"],
    drawn={"map": _map},
    downloads={"ladders": "timeline.csv", "values": "figures.csv", "map": "winners.csv"}
    | {name: f"{name}.csv" for name in ("messages", "operations")},
    complete=lambda address: A.taken_from(ONLY, address),
    details_shown=1,
).page("water-meter")
