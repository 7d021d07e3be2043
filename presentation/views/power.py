"""What do a campaign's power traces say?"""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from ...analysis.tables.contents import PowerTraces
from ...data.formatting import number
from ...data.row import Row
from ..render import titled
from ..theme import Figure, inert, new_plot

TRACE_HEADINGS = titled(
    "file handshake_mJ handshake_mC handshake_ms events voltage_V "
    "duration_s energy_mJ mean_current_uA idle_current_uA peak_mA",
    energy_mJ="Whole trace (mJ)",
)
EVENT_HEADINGS = titled("start_s energy_mJ charge_mC duration_s peak_mA gap_s file line")


def answer_of(found: PowerTraces) -> list[str]:
    """What a handshake takes, and how to use it. The first sentence stands alone."""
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
            "Upload them with a campaign.toml that gives marker or threshold_mA under [power].",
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
    if timed:
        supply = f" and supply_V = {found.voltage_V:g}" if is_given else ""
        sentences.append(
            f'To predict with them, set campaign = "{found.campaign}"{supply} under [energy] in a '
            "scenario."
        )
    return sentences


def _has_energy(trace: dict[str, float | None]) -> bool:
    return any(trace.get(key) is not None for key in ("energy_mJ", "handshake_mJ"))


def events_plot(events: Sequence[Row]) -> Figure:
    """Each handshake's energy against its start, or its charge where an energy is unknown."""
    has_energy = all(event["energy_mJ"] is not None for event in events)
    key, name, unit = ("energy_mJ", "Energy", "mJ") if has_energy else ("charge_mC", "Charge", "mC")
    figure = new_plot("Start in the trace (s)", f"{name} ({unit})", 280)
    for file, group in groupby(events, key=itemgetter("file")):
        some = list(group)
        figure.add_scatter(
            x=[event["start_s"] for event in some],
            y=[event[key] for event in some],
            name=inert(file),
            mode="markers",
            marker={"size": 9},
            hovertemplate=f"%{{y:.4g}} {unit} at %{{x:.4g}} s<br>{inert(file)}<extra></extra>",
        )
    figure.update_yaxes(rangemode="tozero")
    return figure.update_layout(showlegend=1 < len(figure.data) <= 6)
