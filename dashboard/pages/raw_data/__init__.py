"""Raw data: what did the board print?"""

from collections.abc import Callable

from dash import html

from ....analysis.tables.contents import KINDS
from ....data.errors import InputError
from ... import widgets
from ...address import Address, url
from ...page import Content, Page
from . import benchmarks, campaigns, captures, changes, console, power, runs, sizes

_TABS: dict[str, tuple[str, Callable[[Address], Content]]] = {
    "means": (KINDS["runs"].title, runs.layout),
    "flags": ("Flagged runs", runs.flags_layout),
    "captures": (KINDS["captures"].title, captures.layout),
    "benchmarks": (KINDS["benchmarks"].title, benchmarks.layout),
    "power": (KINDS["power"].title, power.layout),
    "sizes": (KINDS["sizes"].title, sizes.layout),
    "changes": ("Two campaigns", changes.layout),
    "campaigns": ("Campaigns", campaigns.layout),
    "sql": ("SQL", console.layout),
}


def _layout(address: Address) -> Content:
    shown = address.choice("tab", _TABS)
    tabs = [
        widgets.link(
            title,
            url("/raw", tab=tab, campaign=address.text("campaign")),
            keeps=("campaign",),
            className="current" if tab == shown else "",
        )
        for tab, (title, _) in _TABS.items()
    ]
    try:
        content = _TABS[shown][1](address)
    except InputError as error:
        content = widgets.problem(str(error))
    return [campaigns.upload_bar(), html.Nav(tabs, className="tabs"), html.Div(content)]


PAGE = Page(
    "raw",
    "Raw data",
    "What did the board print?",
    _layout,
    (
        *(*runs.PANELS, *captures.PANELS, *benchmarks.PANELS, *sizes.PANELS),
        *(power.PANEL, changes.PANEL, console.PANEL),
    ),
    tables={
        "means.csv": runs.mean_rows,
        "flagged.csv": runs.flagged_rows,
        "values.csv": runs.value_rows,
        "runs.csv": runs.run_rows,
        "captures.csv": captures.handshake_rows,
        "captured.csv": lambda address: captures.handshake_of(address).values,
        "packets.csv": lambda address: captures.handshake_of(address).packets,
        "benchmarks.csv": benchmarks.rows_of,
        "traces.csv": lambda address: power.traces_of(address).traces,
        "events.csv": lambda address: power.traces_of(address).events,
        "sizes.csv": sizes.size_rows,
        "changes.csv": lambda address: changes.comparison_of(address).rows,
        "campaigns.csv": campaigns.campaign_rows,
        "query.csv": console.all_rows,
    },
    files={"scenario.toml": lambda address: captures.scenario_of(address).scenario_text},
)
