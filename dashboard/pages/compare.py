"""Compare: KEMTLS or PQTLS on the visitor's product, with measured rows one click away."""

from dataclasses import replace

from dash import html

from ...planner.scenario import Scenario
from ...planner.sweeps import MOMENTS, Race
from ...presentation.study import Study
from ...presentation.views.rivals import QUESTION, rivals_study
from ...presentation.views.sweeps import UNTIL
from .. import widgets
from ..address import Address
from ..page import Content, Memo, Panel, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage
from ..scenario.parameters import scenario_of
from . import compare_rows

_PURPOSE = "pqbudget shows what a post-quantum handshake costs your device, and what to ship."
_JOBS = {"Compare protocols": "/compare", "Plan a migration": "/plan"}
_FIELDS = (
    *("device.preset", "today.library", "build.optimisation", "build.lattice", "today.mutual"),
    *("network.preset", "network.rtt_ms", "network.down_kbps", "network.up_kbps"),
)
_MOMENTS = {field: UNTIL[field].removeprefix("the ") for field in reversed(MOMENTS)}
_races: Memo[Race] = Memo(most_results=32)


@remembered
def _study(address: Address) -> Study:
    def race_of(first: Scenario, second: Scenario) -> Race:
        """An edit of the product's own link leaves the other networks' races as they are."""
        store = address.store
        key = (store.path, store.version, first.to_toml(), second.to_toml())
        return _races.get(key, lambda: Race(first, second, store))

    return rivals_study(scenario_of(address), address.choice("until", _MOMENTS), race_of)


def _into_product(address: Address) -> Address:
    """Without rows to filter, the link that the address asks for is the product's."""
    if compare_rows.is_asked_for(address):
        return address
    keys = {name: f"network.{name}" for name in compare_rows.LINK} | {"network": "network.preset"}
    values = {key: value for name, key in keys.items() if (value := address.text(name))}
    return address.changed(**dict.fromkeys(keys), **values)


def _until(address: Address) -> Content:
    links = {label: address.link("/compare", until=field) for field, label in _MOMENTS.items()}
    return widgets.tabs("Time until the", links, _MOMENTS[address.choice("until", _MOMENTS)])


def _layout(address: Address, *results: Content) -> Content:
    inspect = widgets.link("Inspect measurements", "/raw", className="button")
    jobs = widgets.buttons(_JOBS, inspect, product=True)
    top = [html.Div([html.P(_PURPOSE), jobs], className="purpose"), compare_rows.tabs(address)]
    if compare_rows.is_asked_for(address):
        return [*top, html.Div(compare_rows.layout(address))]
    return [*top, _FORM.above(address, _UNTIL.slot(address)), html.Div(results)]


_FORM = Form("compare", _FIELDS)
_UNTIL = Panel("compare-until", _until, waiting="")
_PRODUCT = StudyPage(
    "compare",
    "Compare",
    QUESTION,
    _study,
    _FORM,
    cards=[["networks", "map"], ["times"]],
    downloads={"networks": "networks.csv", "map": "winners.csv"},
    complete=_into_product,
    details_shown=1,
).page(around=_layout)
PAGE = replace(
    _PRODUCT,
    panels=(*_PRODUCT.panels, _UNTIL, *compare_rows.PANELS),
    tables={**_PRODUCT.tables, **compare_rows.TABLES},
)
