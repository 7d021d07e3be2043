"""Which of two handshakes is faster on which link: the sentences, the curves and the map."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from math import log10
from typing import Any, NamedTuple

from ...analysis.labels import protocol_label
from ...data.evidence import Grade, weakest
from ...data.formatting import listed
from ...planner.sweeps import (
    TIE_PCT,
    Race,
    Result,
    Sweep,
    WinnerMap,
    Zone,
    connection_obstacles,
    winner_map,
    with_rate,
    zones,
)
from ..parts import Chart, Words
from ..plot import Figure, Plot, inert, log_axis
from ..theme import NEUTRAL, PALETTE, protocol_colour
from ..wording import capitalised, duration, first_few, rate

_WORDS = Words(__file__)

UNTIL: dict[str, str] = _WORDS["moments"]
_ZONES_NAMED = 2

_TIE = "rgba(128,134,145,0.16)"
_TIE_KEY = "rgba(128,134,145,0.3)"
_FAINTEST = 0.22
_LABEL_WIDTH, _LABEL_HEIGHT = 6, 2.5
"""The factors of RTT and of rate that a label on the map covers."""
PICTURE_PX = 400
_MAP_WIDTH_PX = 480
_LEAST_SCALE_PCT = 5.0
_PANELS = (("", [0.57, 0.96]), ("2", [0.0, 0.39]))
_OWN_VALUE = {"type": "line", "name": "This scenario", "line": {"color": NEUTRAL, "dash": "dot"}}
_CROSSING = {"symbol": "circle-open", "size": 13, "color": NEUTRAL, "line_width": 2}


class Axis(NamedTuple):
    """An input that can be swept."""

    name: str
    unit: str
    format: Callable[[float], str]


AXES = {
    "rtt_ms": Axis("RTT", "ms", duration),
    "down_kbps": Axis("rate", "kbit/s", rate),
    "receive_window_B": Axis("receive window", "B", "{:,.0f} B".format),
    "initial_rto_ms": Axis("DTLS timer", "ms", duration),
    "loss_pct": Axis("loss", "%", "{:.2g}%".format),
}


def names_of(race: Race) -> tuple[str, str]:
    """Its own names; or the protocols, and where those are the same, the first difference."""
    if race.names:
        return race.names[0], race.names[1]
    first, second = race.combinations
    catalogue = race.scenarios[0].catalogue
    label, other_label = (protocol_label(one._asdict(), catalogue) or "" for one in (first, second))
    if label != other_label:
        return label, other_label
    roles = ("key exchange", "server key", "CA", "client key", "code", "credential", "client CA")
    for role, one, other in zip(roles, first[1:], second[1:], strict=True):
        if one != other:
            return f"{label} ({one or 'no'} {role})", f"{label} ({other or 'no'} {role})"
    return f"{label} (first)", f"{label} (second)"


def who_leads(race: Race, result: Result, field: str) -> str:
    """Who reaches ``field`` first on the race's own link, as a clause."""
    moment, names = UNTIL[field], names_of(race)
    each = zip(names, result, race.rows, strict=True)
    if failing := [name for name, ms, row in each if ms is None or connection_obstacles(row)]:
        return f"the connection would fail with {listed(failing)}, so there is no winner"
    times = [duration(time_ms or 0) for time_ms in result]
    if (winner := race.winner(result)) is None:
        both = listed(list(dict.fromkeys(times)))
        return f"{listed(names)} are too close to call: {moment} after {both}"
    return (
        f"{moment} {abs(result.lead_pct or 0):.0f}% sooner with {names[winner]} than with "
        f"{names[1 - winner]} ({times[winner]} against {times[1 - winner]})"
    )


def who_leads_where(swept: Sweep, field: str) -> str:
    """Who wins where along a sweep, as a clause."""
    race, results = swept.race, dict(zip(swept.values, swept.results[field], strict=True))
    runs = groupby(results, lambda at: (race.winner(results[at]), results[at].lead_pct is None))
    found = [Zone(run[0], run[-1], *outcome) for outcome, values in runs for run in [list(values)]]
    axis = AXES[swept.key]
    crossings = first_few([axis.format(one.at) for one in swept.crossings[field]])
    return _zones_words(race, axis, found) + (crossings and f" (the times cross at {crossings})")


def verdict_words(race: Race, result: Result) -> str:
    """A result in a few words, for a table or a plot."""
    if result.lead_pct is None:
        return "connection fails"
    winner = race.winner(result)
    if winner is None:
        return "too close to call"
    return f"{names_of(race)[winner]} by {abs(result.lead_pct):.0f}%"


def crossover_words(race: Race, field: str) -> str:
    """Where the winner changes: along the RTT at the link's rate, then along the rate."""
    link, keys = race.link, ("rtt_ms", "down_kbps")
    by_rtt, by_rate = (_zones_words(race, AXES[key], zones(race, key, field)) for key in keys)
    return (
        f"Over RTT, at {rate(link.down_kbps)}: {by_rtt}. "
        f"Over rate, at an RTT of {duration(link.rtt_ms)}: {by_rate}."
    )


def _zones_words(race: Race, axis: Axis, found: Sequence[Zone]) -> str:
    def where(spans: Sequence[Zone]) -> str:
        """Beyond two stretches, the list would say less than the map."""
        if len(spans) > _ZONES_NAMED:
            return f"in places {_span_words(axis, found, spans[0], spans[-1])}"
        return " and ".join(_span_words(axis, found, one, one) for one in spans)

    winners = dict.fromkeys(one.winner for one in found if one.winner is not None)
    clauses = [
        f"{names_of(race)[winner]} wins {where([one for one in found if one.winner == winner])}"
        for winner in winners
    ]
    failing = [one for one in found if one.fails]
    if not clauses and len(failing) < len(found):
        clauses.append("neither wins clearly")
    return "; ".join(clauses + [f"the connection fails {where(failing)}"] * bool(failing))


def _span_words(axis: Axis, every: Sequence[Zone], first: Zone, last: Zone) -> str:
    low, high = (axis.format(float(f"{end:.2g}")) for end in (first.low, last.high))
    if first is every[0] and last is not every[-1]:
        return f"up to {high}"
    if last is every[-1] and first is not every[0]:
        return f"from {low} up"
    return f"near {low}" if low == high else f"from {low} to {high}"


def map_rows(winners: WinnerMap) -> list[dict[str, Any]]:
    """One row for each cell of the map."""
    race, names = winners.race, names_of(winners.race)
    grade = weakest(Grade(row["evidence"][winners.field]) for row in race.rows)
    return [
        {"rtt_ms": rtt_ms, "down_kbps": kbps}
        | {"up_kbps": with_rate(race.link, kbps).up_kbps, **result._asdict()}
        | {"winner": None if (winner := race.winner(result)) is None else names[winner]}
        | {"lead_pct": result.lead_pct and abs(result.lead_pct), "evidence": grade}
        for kbps, line in zip(winners.rates_kbps, winners.results, strict=True)
        for rtt_ms, result in zip(winners.rtts_ms, line, strict=True)
    ]


def map_chart(race: Race, field: str, networks: Mapping[str, Race] | None = None) -> Chart:
    """The map of the winner. It marks ``networks``, or else says where the winner changes."""
    marked = networks or {"This link": race}
    winners = winner_map(race, field, [one.link for one in marked.values()])
    facts = {"moment": UNTIL[field], "findings": "" if networks else crossover_words(race, field)}
    return _WORDS.chart("map", lambda: winner_plot(winners, marked), map_rows(winners), **facts)


def colours_of(race: Race) -> tuple[str, str]:
    """Each protocol's colour. Against its own protocol, the second gets one far from it in hue."""
    first, second = (protocol_colour(one.protocol) for one in race.combinations)
    if first == second:
        second = PALETTE[5] if first in PALETTE[:5:2] else PALETTE[4]
    return first, second


def winner_plot(winners: WinnerMap, marked: Mapping[str, Race]) -> Figure:
    """Who wins, and by how much, over RTT and rate. Each of ``marked`` is a point on it."""
    race, colours = winners.race, colours_of(winners.race)
    leads_pct = [
        [one.lead_pct and one.lead_pct * (race.winner(one) is not None) for one in line]
        for line in winners.results
    ]
    most_pct = max(_LEAST_SCALE_PCT, *(abs(lead or 0) for line in leads_pct for lead in line))
    hovers = [
        [_hover(race, ms, kbps, one) for ms, one in zip(winners.rtts_ms, line, strict=True)]
        for kbps, line in zip(winners.rates_kbps, winners.results, strict=True)
    ]
    plot = Plot("RTT (ms)", "Rate down (kbit/s)", PICTURE_PX)
    ticks_pct = [-most_pct, -most_pct / 2, 0, most_pct / 2, most_pct]
    across, up = _edges(winners.rtts_ms), _edges(winners.rates_kbps)
    plot.figure.add_heatmap(
        x=across,
        y=up,
        z=leads_pct,
        zmin=-most_pct,
        zmax=most_pct,
        colorscale=_diverging(colours, TIE_PCT / most_pct / 2),
        hovertext=hovers,
        hoverinfo="text",
        xgap=1,
        ygap=1,
        colorbar={"title": {"text": "Lead"}, "thickness": 10, "outlinewidth": 0, "xpad": 4}
        | {"tickvals": ticks_pct, "ticktext": [f"{abs(tick):.0f}%" for tick in ticks_pct]},
    )
    keys = [*zip(map(inert, names_of(race)), colours, strict=True), ("Too close", _TIE_KEY)]
    for name, colour in keys:
        plot.points(name, [(None, None)], {"symbol": "square", "size": 12, "color": colour})
    cells = map_rows(winners)
    if failed := [(row["rtt_ms"], row["down_kbps"]) for row in cells if row["lead_pct"] is None]:
        plot.points("Connection fails", failed, {"symbol": "x-thin-open", "color": NEUTRAL})
    _mark_networks(plot, winners, marked)
    x, y = (
        log_axis(edges) | {"range": [log10(edges[0]), log10(edges[-1])], "showgrid": False}
        for edges in (across, up)
    )
    legend = {"itemclick": False, "itemdoubleclick": False}
    return plot.finish(xaxis=x, yaxis=y, legend=legend, meta={"min_width_px": _MAP_WIDTH_PX})


def sweep_plot(swept: Sweep) -> Figure:
    """A panel for each of the sweep's two times, with a line for each combination."""
    axis, race, plot = AXES[swept.key], swept.race, Plot(height_px=520)
    is_loss, title = swept.key == "loss_pct", f"{capitalised(axis.name)} ({axis.unit})"
    across = {} if is_loss else log_axis(swept.values)
    look = {"mode": "lines+markers" if is_loss else "lines"}
    look["hovertemplate"] = f"%{{x:,}} {axis.unit}: %{{y:.3~f}} s"
    for (suffix, domain), (field, results) in zip(_PANELS, swept.results.items(), strict=True):
        panel = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": not suffix}
        for index, (name, colour) in enumerate(zip(names_of(race), colours_of(race), strict=True)):
            times_s = [(ms := result[index]) and ms / 1000 for result in results]
            points = zip(swept.values, times_s, strict=True)
            line = {"color": colour, "dash": ("solid", "dash")[index]}
            plot.line(inert(name), points, line, legendgroup=str(index), **panel, **look)
        known_s = [ms / 1000 for result in results for ms in result if ms]
        wide = bool(known_s) and max(known_s) > 20 * min(known_s)
        up = log_axis(known_s) if wide else {"rangemode": "tozero"}
        x = across | {"anchor": f"y{suffix}", "title": title if suffix else ""}
        y = up | {"anchor": f"x{suffix}", "title": "Time (s)", "domain": domain}
        plot.finish(**{f"xaxis{suffix}": x, f"yaxis{suffix}": y})
        _mark_panel(plot, swept, field, suffix)
    return plot.figure


def _mark_panel(plot: Plot, swept: Sweep, field: str, suffix: str) -> None:
    """The panel's heading, the scenario's own value, and the crossings."""
    x, y = f"x{suffix}", f"y{suffix}"
    corner = {"xref": f"{x} domain", "yref": f"{y} domain", "xanchor": "left", "yanchor": "bottom"}
    plot.label(f"<b>Until {UNTIL[field]}</b>", 0, 1, font_size=12, **corner)
    if swept.own or swept.key == "loss_pct":
        ends = {
            "x0": swept.own,
            "x1": swept.own,
            "xref": x,
            "y0": 0,
            "y1": 1,
            "yref": f"{y} domain",
        }
        plot.figure.add_shape(ends | _OWN_VALUE, showlegend=not suffix)
    with_unit, names = AXES[swept.key].format, names_of(swept.race)
    if points := [
        (one.at, one.time_ms / 1000, f"{inert(names[one.winner])} from {with_unit(one.at)}")
        for one in swept.crossings[field]
    ]:
        is_first = all(trace.name != "They cross" for trace in plot.figure.data)
        legend = {"legendgroup": "crossings", "showlegend": is_first}
        plot.points("They cross", points, _CROSSING, xaxis=x, yaxis=y, **legend)


def _mark_networks(plot: Plot, winners: WinnerMap, marked: Mapping[str, Race]) -> None:
    """The map's own link is the larger point. A label goes below a point with one just above it."""
    is_own = [one.link == winners.race.link for one in marked.values()]
    points = []
    for one in marked.values():
        rtt_ms, kbps = one.link.rtt_ms, one.link.down_kbps
        hover = _hover(one, rtt_ms, kbps, one.without_loss()[winners.field])
        points.append((rtt_ms or winners.rtts_ms[0], kbps, hover))
    # White within black shows on either colour and in either theme.
    marker = {"color": "white", "opacity": 1, "size": [12 if own else 7 for own in is_own]}
    marker["line"] = {"color": "black", "width": [3 if own else 1.5 for own in is_own]}
    plot.points("Networks", points, marker, showlegend=False)
    for own, name, (rtt_ms, kbps, _) in sorted(zip(is_own, marked, points, strict=True)):
        crowded = any(
            1 / _LABEL_WIDTH < ms / rtt_ms < _LABEL_WIDTH
            and kbps / _LABEL_HEIGHT**0.5 < other < kbps * _LABEL_HEIGHT
            and (other, ms) > (kbps, rtt_ms)
            for ms, other, _ in points
        )
        text = f"<b>{inert(name)}</b>" if own else inert(name)
        side = "left" if rtt_ms < winners.rtts_ms[2] else "center"
        placing = {"yshift": -15 if crowded else 15, "xanchor": side}
        plot.label(text, log10(rtt_ms), log10(kbps), bgcolor="rgba(255,255,255,0.8)", **placing)


def _hover(race: Race, rtt_ms: float, kbps: float, result: Result) -> str:
    lines = [f"<b>{duration(rtt_ms)}, {rate(kbps)}</b>"]
    for name, time_ms in zip(names_of(race), result, strict=True):
        lines.append(f"{inert(name)}: {'fails' if time_ms is None else duration(time_ms)}")
    return "<br>".join([*lines, inert(verdict_words(race, result))])


def _edges(centres: list[float]) -> list[float]:
    step = (centres[-1] / centres[0]) ** (1 / (len(centres) - 1))
    return [centres[0] * step ** (index - 0.5) for index in range(len(centres) + 1)]


def _diverging(colours: tuple[str, str], tie: float) -> list[tuple[float, str]]:
    """Translucent towards the middle, so that it suits any background."""
    first, second = ("rgba({},{},{},%s)".format(*bytes.fromhex(colour[1:])) for colour in colours)
    return [
        (0, second % 1),
        (0.5 - tie, second % _FAINTEST),
        (0.5 - tie, _TIE),
        (0.5 + tie, _TIE),
        (0.5 + tie, first % _FAINTEST),
        (1, first % 1),
    ]
