"""What do a campaign's power traces say?"""

from collections.abc import Sequence

from ...analysis.tables.contents import PowerTraces
from ...data.formatting import number
from ...data.row import Row
from ..notices import say
from ..parts import Words
from ..plot import Figure, Plot, Point, log_axis
from ..theme import PALETTE

_WORDS = Words(__file__)

TRACE_HEADINGS, EVENT_HEADINGS = _WORDS.columns("traces"), _WORDS.columns("events")
_ENERGIES = ("energy_mJ", "handshake_mJ")
_MOST_SHADED, _FLOOR_MA = 200, 1e-4


def answer_of(found: PowerTraces) -> list[str]:
    """What a handshake takes. The first sentence stands alone."""
    timed = [trace for trace in found.traces if trace.get("handshake_mC") is not None]
    lacking = any(all(one.get(key) is None for key in _ENERGIES) for one in timed or found.traces)
    if timed:
        unit = "mC" if lacking else "mJ"
        values = sorted(trace[f"handshake_{unit}"] for trace in timed)
        span = " to ".join(dict.fromkeys(map(number, (values[0], values[-1]))))
        count = sum(trace["events"] for trace in timed)
        sentences = [f"A handshake takes {span} {unit} on average. Handshakes found: {count:,.0f}."]
    else:
        sentences = ["No handshake was found in these traces.", say("power-no-handshake")]
    if lacking:
        return [*sentences, say("power-no-voltage")]
    if not found.voltage_V:
        return sentences
    given = f"{found.voltage_V:g} V"
    if any(trace["voltage_given"] for trace in found.traces):
        return [*sentences, f"Where a trace has no voltage, energy is charge times {given}."]
    return [*sentences, f"The traces have their own voltage, so {given} is not used."]


def trace_plot(outline: Sequence[Row], events: Sequence[Row]) -> Figure:
    """One trace's current, with a point at the mean current of each handshake."""
    plot = Plot("Time (s)", "Current (mA)", 300)
    for key, name, colour in (("peak_mA", "Peak", PALETTE[4]), ("mean_mA", "Mean", PALETTE[0])):
        points = [(row["start_s"], max(row[key], _FLOOR_MA)) for row in outline]
        line = {"color": colour, "width": 1.3, "shape": "hv"}
        plot.line(name, points, line, hovertemplate="%{y:.3g} mA at %{x:.4g} s")
    timed = [event for event in events if event["duration_s"] > 0]
    marker = {"color": PALETTE[1], "size": 10, "symbol": "diamond"}
    plot.points("Handshake", map(_point, timed), marker)
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line_width": 0}
    band |= {"fillcolor": PALETTE[1], "opacity": 0.18}
    spans = [(one["start_s"], one["start_s"] + one["duration_s"]) for one in timed[:_MOST_SHADED]]
    up = log_axis([y for line in plot.figure.data for y in line.y] or [1])
    return plot.finish(shapes=[band | {"x0": start, "x1": end} for start, end in spans], yaxis=up)


def _point(event: Row) -> Point:
    charge_mC, energy_mJ, duration_s = event["charge_mC"], event["energy_mJ"], event["duration_s"]
    amount = f"{number(charge_mC)} mC" if energy_mJ is None else f"{number(energy_mJ)} mJ"
    hover = f"Handshake: {amount} in {number(duration_s)} s"
    return event["start_s"] + duration_s / 2, max(charge_mC / duration_s, _FLOOR_MA), hover
