"""A campaign's benchmarks of single algorithms, each value a link to its line."""

from typing import Any

from ....analysis.tables.contents import benchmark_values, reader_warnings
from ....data.formatting import listed
from ... import controls, widgets
from ...address import Address, url
from ...grid import grid
from ...page import Content, Panel
from .campaigns import campaign_of, campaign_select, elsewhere, title_of
from .log import line_link, log_card, parse_place

_MOST_ROWS = 5000
_HEADINGS = {
    "benchmark": "Algorithm and operation",
    "value": "Value",
    "metric": "Metric",
    "implementation": "Implementation",
    "file": "File",
    "line": "Line",
}


def rows_of(address: Address) -> list[dict[str, Any]]:
    """The campaign's values that hold every word searched for."""
    return benchmark_values(address.store, campaign_of(address, "benchmarks"), address.text("find"))


def _values(address: Address) -> Content:
    if pointer := elsewhere(address, "benchmarks"):
        return pointer
    campaign, values = campaign_of(address, "benchmarks"), rows_of(address)
    if not values:
        return widgets.hint("No value holds all of those words. Clear the search.")
    algorithms = list(dict.fromkeys(value["algorithm"] for value in values))
    named = f"{len(algorithms):,} algorithms" if algorithms[3:] else listed(algorithms)
    rows = [
        value
        | {"benchmark": " ".join(filter(None, (value["algorithm"], value["operation"])))}
        | {"links": dict.fromkeys(("value", "file"), line_link(address, value))}
        for value in values[:_MOST_ROWS]
    ]
    href = url("/plan", **{"device.timings_campaign": campaign})
    use = widgets.link("Predict with these", href, className="button")
    return [
        widgets.answer(
            [f"{campaign} has benchmarks of {named}."], [values[0]["evidence"]], buttons=[use]
        ),
        widgets.warnings(
            reader_warnings(address.store, campaign, {one["file_id"] for one in values})
        ),
        widgets.card(
            title_of("Values", len(rows), len(values)),
            widgets.hint("A value links to its line. The metric's name tells the unit."),
            grid("benchmarks", rows, _HEADINGS),
            actions=widgets.download("raw", "benchmarks.csv", address),
        ),
    ]


def _line(address: Address) -> Content:
    """The line that was clicked, unless another campaign has been picked since."""
    if not address.text("at"):
        return None
    place = parse_place(address.text("at"))
    is_shown = any(value["file_id"] == place.file_id for value in rows_of(address))
    return log_card(address, place) if is_shown else None


_VALUES = Panel("benchmarks", _values, ("at",), shows_errors=True)
_LINE = Panel("benchmark-line", _line)
PANELS = (_VALUES, _LINE)


def layout(address: Address) -> Content:
    """The values, above the line of one."""
    find = controls.typed(address, "find", "Search", placeholder="ml-kem-768 keygen")
    return [
        controls.bar(campaign_select(address, "benchmarks"), find),
        widgets.slot(_VALUES, address),
        widgets.slot(_LINE, address),
    ]
