"""A campaign's benchmarks of single algorithms, each value a link to its line."""

from typing import Any

from ....analysis.tables.contents import benchmark_values, reader_warnings
from ....data.formatting import listed
from ....data.row import Row
from ....presentation.render import titled
from ... import widgets
from ...address import Address, url
from ...page import Content, Panel
from .campaigns import campaign_of, kind_tab
from .log import line_link, log_card, parse_place

_HEADINGS = titled("name value metric implementation file line", name="Algorithm and operation")
_HINT = "A value links to its line. The metric's name tells the unit."


def rows_of(address: Address) -> list[dict[str, Any]]:
    """The campaign's values that hold every word searched for."""
    return benchmark_values(address.store, campaign_of(address, "benchmarks"), address.text("find"))


def _values(address: Address) -> Content:
    def cells(value: dict[str, Any]) -> Row:
        name = " ".join(filter(None, (value["algorithm"], value["operation"])))
        return {"name": name, "links": dict.fromkeys(("value", "file"), line_link(address, value))}

    campaign, values = campaign_of(address, "benchmarks"), rows_of(address)
    if not values:
        return widgets.hint("No value holds all of those words. Clear the search.")
    algorithms = list(dict.fromkeys(value["algorithm"] for value in values))
    named = f"{len(algorithms):,} algorithms" if algorithms[3:] else listed(algorithms)
    href = url("/plan", **{"device.timings_campaign": campaign})
    use = widgets.buttons({"Predict with these": href}, product=True)
    file_ids, hint = {one["file_id"] for one in values}, widgets.hint(_HINT)
    return [
        widgets.answer(
            f"{campaign} has benchmarks of {named}.", use, grades=[values[0]["evidence"]]
        ),
        widgets.warnings(reader_warnings(address.store, campaign, file_ids)),
        widgets.listing("Values", values, _HEADINGS, "raw/benchmarks.csv", hint, cells=cells),
    ]


def _line(address: Address) -> Content:
    """The line that was clicked, unless another campaign has been picked since."""
    if not address.text("at"):
        return None
    place = parse_place(address.text("at"))
    is_shown = any(value["file_id"] == place.file_id for value in rows_of(address))
    return log_card(address, place) if is_shown else None


TAB = kind_tab(
    "benchmarks",
    [Panel("benchmarks", _values, ("at",), shows_errors=True), Panel("benchmark-line", _line)],
    {"benchmarks.csv": rows_of},
    ("find", "Search", "ml-kem-768 keygen"),
)
