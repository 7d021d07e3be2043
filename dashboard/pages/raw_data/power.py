"""A campaign's power traces, and the handshakes found in them."""

from ....analysis.tables.contents import PowerTraces, power_traces, trace_outline
from ....data.row import Row
from ....presentation.views.power import EVENT_HEADINGS, TRACE_HEADINGS, answer_of, trace_plot
from ... import widgets
from ...address import Address, url
from ...page import Content, Panel
from .campaigns import campaign_of, kind_tab

_VOLTAGE = "Supply voltage (V)"
_MOST_EVENTS = 2000


def traces_of(address: Address) -> PowerTraces:
    """The campaign's traces, at the voltage of the address where they have none."""
    voltage_V = address.number("voltage_V", 0, _VOLTAGE) if address.text("voltage_V") else None
    return power_traces(address.store, campaign_of(address, "power"), voltage_V)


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
    def cells(trace: Row) -> Row:
        return {"links": {"file": address.link("/raw", trace=str(trace["file_id"]))}}

    found = traces_of(address)
    keys = {"energy.campaign": found.campaign}
    if any(trace["voltage_given"] for trace in found.traces):
        keys["energy.supply_V"] = str(found.voltage_V)
    use = widgets.buttons({"Predict with these": url("/battery", **keys)}, product=True)
    events = widgets.listing("Handshakes", found.events, EVENT_HEADINGS, "raw/events.csv")
    grades = (trace["evidence"] for trace in found.traces)
    return [
        widgets.answer(*answer_of(found), use if found.events else None, grades=grades),
        _drawn(address, found),
        widgets.warnings(found.warnings),
        widgets.listing("Traces", found.traces, TRACE_HEADINGS, "raw/traces.csv", cells=cells),
        events if found.events else None,
    ]


TAB = kind_tab(
    "power",
    [Panel("power", _traces, shows_errors=True)],
    {
        "traces.csv": lambda one: traces_of(one).traces,
        "events.csv": lambda one: traces_of(one).events,
    },
    ("voltage_V", _VOLTAGE, "For a trace without one"),
)
