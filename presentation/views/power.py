"""What do a campaign's power traces say?"""

from collections.abc import Sequence

from ...analysis.tables.contents import PowerTraces
from ...data.formatting import number
from ...data.row import Row
from ..render import titled
from ..theme import PALETTE, Figure, log_axis, new_plot

TRACE_HEADINGS = titled(
    "file handshake_mJ handshake_mC handshake_ms events voltage_V "
    "duration_s energy_mJ mean_current_uA idle_current_uA peak_mA",
    energy_mJ="Whole trace (mJ)",
)
_MOST_SHADED, _FLOOR_MA = 200, 1e-4
EVENT_HEADINGS = titled("start_s energy_mJ charge_mC duration_s peak_mA gap_s file line")


def answer_of(found: PowerTraces) -> list[str]:
    """What a handshake takes. The first sentence stands alone."""
    timed = [trace for trace in found.traces if trace.get("handshake_mC") is not None]
    lacking = [trace for trace in timed or found.traces if not _has_energy(trace)]
    if timed:
        unit = "mC" if lacking else "mJ"
        values = sorted(trace[f"handshake_{unit}"] for trace in timed)
        span = " to ".join(dict.fromkeys(map(number, (values[0], values[-1]))))
        count = sum(trace["events"] for trace in timed)
        sentences = [f"A handshake takes {span} {unit} on average. Handshakes found: {count:,.0f}."]
    else:
        sentences = [
            "No handshake was found in these traces.",
            "Record a marker pin that is high during each handshake, or set a current threshold "
            "in the campaign's settings file.",
        ]
    is_given = any(trace["voltage_given"] for trace in found.traces)
    if lacking:
        sentences.append(
            "A trace has no voltage, so its energy is unknown. Give the voltage above."
        )
    elif is_given:
        sentences.append(
            f"Where a trace has no voltage, energy is charge times {found.voltage_V:g} V."
        )
    elif found.voltage_V:
        sentences.append(
            f"The traces have their own voltage, so {found.voltage_V:g} V is not used."
        )
    return sentences


def _has_energy(trace: dict[str, float | None]) -> bool:
    return any(trace.get(key) is not None for key in ("energy_mJ", "handshake_mJ"))


def trace_plot(outline: Sequence[Row], events: Sequence[Row]) -> Figure:
    """One trace's current, with a point at the mean current of each handshake."""
    figure = new_plot("Time (s)", "Current (mA)", 300)
    for key, name, colour in (("peak_mA", "Peak", PALETTE[4]), ("mean_mA", "Mean", PALETTE[0])):
        figure.add_scatter(
            x=[row["start_s"] for row in outline],
            y=[max(row[key], _FLOOR_MA) for row in outline],
            name=name,
            mode="lines",
            line={"color": colour, "width": 1.3, "shape": "hv"},
            hovertemplate=f"{name}: %{{y:.3g}} mA at %{{x:.4g}} s<extra></extra>",
        )
    timed = [event for event in events if event["duration_s"] > 0]
    figure.add_scatter(
        x=[event["start_s"] + event["duration_s"] / 2 for event in timed],
        y=[max(event["charge_mC"] / event["duration_s"], _FLOOR_MA) for event in timed],
        name="Handshake",
        mode="markers",
        marker={"color": PALETTE[1], "size": 10, "symbol": "diamond"},
        hovertext=list(map(_event_words, timed)),
        hovertemplate="%{hovertext}<extra></extra>",
    )
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line_width": 0}
    band |= {"fillcolor": PALETTE[1], "opacity": 0.18}
    spans = [(one["start_s"], one["start_s"] + one["duration_s"]) for one in timed[:_MOST_SHADED]]
    figure.update_yaxes(log_axis([y for line in figure.data for y in line.y] or [1]))
    shapes = [band | {"x0": start_s, "x1": end_s} for start_s, end_s in spans]
    return figure.update_layout(shapes=shapes, showlegend=True)


def _event_words(event: Row) -> str:
    unit = "mC" if event["energy_mJ"] is None else "mJ"
    amount = event["charge_mC" if unit == "mC" else "energy_mJ"]
    return f"Handshake: {number(amount)} {unit} in {number(event['duration_s'])} s"
