"""A campaign's power traces, and the handshakes found in them."""

from ....analysis.tables.power import PowerTraces, power_traces
from ....presentation.views.power import EVENT_HEADINGS, TRACE_HEADINGS, answer_of, events_plot
from ... import controls, widgets
from ...grid import grid
from ...page import Content, Panel
from ...view import View
from .choice import campaign_of, campaign_select, elsewhere

_VOLTAGE = "Supply voltage (V)"
_MOST_EVENTS = 2000


def traces_of(view: View) -> PowerTraces:
    """The campaign's traces, at the voltage of the address where they have none."""
    voltage_V = view.number("voltage_V", 0, _VOLTAGE) if view.text("voltage_V") else None
    return power_traces(view.store, campaign_of(view, "power"), voltage_V)


def _traces(view: View) -> Content:
    if pointer := elsewhere(view, "power"):
        return pointer
    found = traces_of(view)
    events = found.events[:_MOST_EVENTS]
    return [
        widgets.answer(answer_of(found), (trace["evidence"] for trace in found.traces)),
        widgets.warnings(found.warnings),
        widgets.card(
            "Traces",
            grid("traces", found.traces, TRACE_HEADINGS),
            actions=widgets.download("raw", "traces.csv", view),
        ),
        widgets.card(
            f"Handshakes (the first {len(events):,})" if events != found.events else "Handshakes",
            widgets.hint("The store keeps these results, and not the samples."),
            widgets.plot(events_plot(events), "Handshakes in the traces"),
            grid("events", events, EVENT_HEADINGS),
            actions=widgets.download("raw", "events.csv", view),
        )
        if events
        else None,
    ]


PANEL = Panel("power", _traces, shows_errors=True)


def layout(view: View) -> Content:
    """The campaign and the voltage, above the traces."""
    voltage = controls.typed(view, "voltage_V", _VOLTAGE, placeholder="For a trace without one")
    return [controls.bar(campaign_select(view, "power"), voltage), widgets.slot(PANEL, view)]
