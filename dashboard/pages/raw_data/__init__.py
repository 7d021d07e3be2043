"""Raw data: what did the board print?"""

from dash import html

from ....data.errors import InputError
from ... import widgets
from ...address import Address, url
from ...page import Content, Page
from . import benchmarks, campaigns, captures, changes, console, power, runs, sizes

_MODULES = (captures, benchmarks, power, sizes, changes, campaigns, console)
_TABS = {tab.name: tab for tab in (runs.MEANS, runs.FLAGS, *(one.TAB for one in _MODULES))}


def _layout(address: Address) -> Content:
    shown, tabs = _TABS[address.choice("tab", _TABS)], []
    for tab in _TABS.values():
        href = url("/raw", tab=tab.name, campaign=address.text("campaign"))
        marked = "current" if tab is shown else ""
        tabs.append(widgets.link(tab.title, href, ["campaign"], className=marked))
    try:
        content = shown.layout(address)
    except InputError as error:
        content = widgets.problem(str(error))
    return [campaigns.upload_bar(), html.Nav(tabs, className="tabs"), html.Div(content)]


PAGE = Page(
    "raw",
    "Raw data",
    "What did the board print?",
    _layout,
    [panel for tab in _TABS.values() for panel in tab.panels],
    {name: rows for tab in _TABS.values() for name, rows in tab.tables.items()},
    captures.TAB.files,
)
