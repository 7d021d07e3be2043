"""A campaign's power traces, and the handshakes found in them."""

from ....analysis.tables.contents import PowerTraces, power_traces
from ....presentation.views.power import EVENT_HEADINGS, TRACE_HEADINGS, answer_of, events_plot
from ... import controls, widgets
from ...address import Address
from ...grid import grid
from ...page import Content, Panel
from .campaigns import campaign_of, campaign_select, elsewhere

_VOLTAGE = "Supply voltage (V)"
_MOST_EVENTS = 2000


def traces_of(address: Address) -> PowerTraces:
    """The campaign's traces, at the voltage of the address where they have none."""
    voltage_V = address.number("voltage_V", 0, _VOLTAGE) if address.text("voltage_V") else None
    return power_traces(address.store, campaign_of(address, "power"), voltage_V)


def _traces(address: Address) -> Content:
    if pointer := elsewhere(address, "power"):
        return pointer
    found = traces_of(address)
    events = found.events[:_MOST_EVENTS]
    return [
        widgets.answer(answer_of(found), (trace["evidence"] for trace in found.traces)),
        widgets.warnings(found.warnings),
        widgets.card(
            "Traces",
            grid("traces", found.traces, TRACE_HEADINGS),
            actions=widgets.download("raw", "traces.csv", address),
        ),
        widgets.card(
            f"Handshakes (the first {len(events):,})" if events != found.events else "Handshakes",
            widgets.hint("The store keeps these results, and not the samples."),
            widgets.plot(events_plot(events), "Handshakes in the traces"),
            grid("events", events, EVENT_HEADINGS),
            actions=widgets.download("raw", "events.csv", address),
        )
        if events
        else None,
    ]


PANEL = Panel("power", _traces, shows_errors=True)


def layout(address: Address) -> Content:
    """The campaign and the voltage, above the traces."""
    voltage = controls.typed(address, "voltage_V", _VOLTAGE, placeholder="For a trace without one")
    return [controls.bar(campaign_select(address, "power"), voltage), widgets.slot(PANEL, address)]
