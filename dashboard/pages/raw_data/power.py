"""A campaign's power traces, and the handshakes found in them."""

from ....analysis.tables.contents import PowerTraces, power_traces, trace_outline
from ....data.row import Row
from ....presentation.views.power import EVENT_HEADINGS, TRACE_HEADINGS, answer_of, trace_plot
from ... import controls, widgets
from ...address import Address, url
from ...grid import grid
from ...page import Content, Panel
from .campaigns import campaign_of, campaign_select, elsewhere, title_of

_VOLTAGE = "Supply voltage (V)"
_MOST_EVENTS = 2000


def traces_of(address: Address) -> PowerTraces:
    """The campaign's traces, at the voltage of the address where they have none."""
    voltage_V = address.number("voltage_V", 0, _VOLTAGE) if address.text("voltage_V") else None
    return power_traces(address.store, campaign_of(address, "power"), voltage_V)


def _linked(address: Address, trace: Row) -> Row:
    return {**trace, "links": {"file": address.link("/raw", trace=str(trace["file_id"]))}}


def _drawn(address: Address, found: PowerTraces) -> Content:
    """The trace that was clicked, or else the campaign's first."""
    by_id = {str(trace["file_id"]): trace for trace in found.traces}
    trace = by_id.get(address.text("trace"), found.traces[0])
    events = [event for event in found.events if event["file_id"] == trace["file_id"]]
    outline = trace_outline(address.store, trace)
    hint = "Handshakes are shaded." if outline else "The store has only this trace's handshakes."
    hint += " Click a file below to draw another trace." * (len(by_id) > 1)
    plot = widgets.plot(trace_plot(outline, events[:_MOST_EVENTS]), "Current and handshakes")
    return widgets.card(trace["file"], widgets.hint(hint), plot)


def _traces(address: Address) -> Content:
    if pointer := elsewhere(address, "power"):
        return pointer
    found = traces_of(address)
    events = found.events[:_MOST_EVENTS]
    keys = {"energy.campaign": found.campaign}
    if any(trace["voltage_given"] for trace in found.traces):
        keys["energy.supply_V"] = str(found.voltage_V)
    use = [widgets.link("Predict with these", url("/battery", **keys), className="button")]
    grades = (trace["evidence"] for trace in found.traces)
    return [
        widgets.answer(answer_of(found), grades, buttons=use if events else ()),
        _drawn(address, found),
        widgets.warnings(found.warnings),
        widgets.card(
            "Traces",
            grid("traces", [_linked(address, one) for one in found.traces], TRACE_HEADINGS),
            actions=widgets.download("raw", "traces.csv", address),
        ),
        widgets.card(
            title_of("Handshakes", len(events), len(found.events)),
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
