"""Which of two handshakes is faster on which link: the sentences, the curves and the map."""

from collections.abc import Callable, Mapping, Sequence
from math import log10
from typing import Any, NamedTuple

from ...analysis.labels import combination_label, protocol_label
from ...data.evidence import Grade, weakest
from ...data.formatting import listed, number
from ...planner.sweeps import (
    TIE_PCT,
    Race,
    Result,
    Sweep,
    WinnerMap,
    Zone,
    winner_map,
    with_rate,
    zones,
)
from ..parts import Chart
from ..theme import NEUTRAL, PALETTE, Figure, inert, log_axis, new_plot, protocol_colour
from ..wording import duration, rate

UNTIL = {
    "ready_ms": "the client may send",
    "authenticated_ms": "the server is authenticated",
    "total_p50_ms": "half of the clients may send",
    "total_p95_ms": "95% of the clients may send",
}
_MAP_CAPTION = (
    "The stronger the colour, the larger the lead. Grey is within the error. The map has no loss, "
    "and keeps the large point's ratio of rate up to rate down."
)
_CROSSINGS_NAMED = 4
_ZONES_NAMED = 2

_TIE = "rgba(128,134,145,0.16)"
_TIE_KEY = "rgba(128,134,145,0.3)"
_FAINTEST = 0.22
_LABEL_WIDTH, _LABEL_HEIGHT = 6, 2.5
"""The factors of RTT and of rate that a label on the map covers."""
PICTURE_PX = 400
_MAP_WIDTH_PX = 480
_LEAST_SCALE_PCT = 5.0
_PANELS = ({"domain": [0.57, 0.96]}, {"domain": [0.0, 0.39]})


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


def full_names(race: Race) -> list[str]:
    """Each combination's protocol and all of its algorithms."""
    catalogue = race.scenarios[0].catalogue
    return [combination_label(one._asdict(), catalogue) for one in race.combinations]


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
    """Who reaches ``field`` first, as a clause."""
    moment, names = UNTIL[field], names_of(race)
    first_ms, second_ms = result
    if first_ms is None or second_ms is None:
        failing = [name for name, ms in zip(names, result, strict=True) if ms is None]
        return f"the connection fails for {' and '.join(failing)} before {moment}"
    faster_ms, slower_ms = sorted((first_ms, second_ms))
    if (winner := race.winner(result)) is None:
        times = " or ".join(dict.fromkeys(map(duration, (faster_ms, slower_ms))))
        return f"{moment} after {times} with either, which is too close to call"
    return (
        f"{moment} {number(abs(result.lead_pct or 0))}% sooner with "
        f"{names[winner]} ({duration(faster_ms)} against {duration(slower_ms)})"
    )


def who_leads_where(swept: Sweep, field: str) -> str:
    """Who leads where, as a clause."""
    format = AXES[swept.key].format
    pairs = zip(swept.values, swept.results[field], strict=True)
    timed = {value: result for value, result in pairs if result.lead_pct is not None}
    if not timed:
        return "the connection fails throughout"
    span = f"from {format(min(timed))} to {format(max(timed))}"
    leads = _leads(swept, field, list(timed.values()), span)
    failed = [value for value in swept.values if value not in timed]
    if not failed:
        return leads
    where = " to ".join(dict.fromkeys(map(format, (failed[0], failed[-1]))))
    return f"{leads}; the connection fails at {where}"


def _leads(swept: Sweep, field: str, timed: Sequence[Result], span: str) -> str:
    format, names = AXES[swept.key].format, names_of(swept.race)
    crossings = swept.crossings[field]
    if len(crossings) > _CROSSINGS_NAMED:
        return (
            f"the lead changes {len(crossings)} times, first at {format(crossings[0].at)} and "
            f"last to {names[crossings[-1].winner]} at {format(crossings[-1].at)}"
        )
    if crossings:
        first = crossings[0]
        turns = [f"{names[one.winner]} from {format(one.at)}" for one in crossings[1:]]
        turns.insert(0, f"{names[first.winner]} from there")
        return listed([f"{names[1 - first.winner]} leads below {format(first.at)}", *turns])
    winners = {result.winner for result in timed}
    leader = next((one for one in winners if one is not None), None)
    if leader is None:
        return f"they tie {span}"
    most_pct = max(abs(result.lead_pct or 0) for result in timed)
    verb = "leads or ties" if None in winners else "leads"
    return f"{names[leader]} {verb} {span}, by up to {number(most_pct)}%"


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
    by_rtt, by_rate = (_zones_words(race, key, field) for key in ("rtt_ms", "down_kbps"))
    link = race.link
    return (
        f"Over RTT, at {rate(link.down_kbps)}: {by_rtt}. "
        f"Over rate, at an RTT of {duration(link.rtt_ms)}: {by_rate}."
    )


def _zones_words(race: Race, key: str, field: str) -> str:
    found, axis = zones(race, key, field), AXES[key]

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
    """The map of the winner, with ``networks`` marked on it."""
    marked = networks or {"This link": race}
    winners = winner_map(race, field, [one.link for one in marked.values()])
    return Chart(
        f"Who is faster, until {UNTIL[field]}",
        lambda: winner_plot(winners, marked),
        _MAP_CAPTION,
        data=map_rows(winners),
    )


def colours_of(race: Race) -> tuple[str, str]:
    """Each protocol's colour. Against its own protocol, the second gets one far from it in hue."""
    first, second = (protocol_colour(one.protocol) for one in race.combinations)
    if first == second:
        second = PALETTE[5] if first in PALETTE[:5:2] else PALETTE[4]
    return first, second


def winner_plot(winners: WinnerMap, marked: Mapping[str, Race]) -> Figure:
    """Who wins, and by how much, over RTT and rate. Each of ``marked`` is a point on it."""
    race, colours = winners.race, colours_of(winners.race)
    leads_pct = [[_shown_lead_pct(race, one) for one in line] for line in winners.results]
    most_pct = max(_LEAST_SCALE_PCT, *(abs(lead or 0) for line in leads_pct for lead in line))
    hovers = [
        [_hover(race, ms, kbps, one) for ms, one in zip(winners.rtts_ms, line, strict=True)]
        for kbps, line in zip(winners.rates_kbps, winners.results, strict=True)
    ]
    figure = new_plot("RTT (ms)", "Rate down (kbit/s)", PICTURE_PX)
    ticks_pct = [-most_pct, -most_pct / 2, 0, most_pct / 2, most_pct]
    across, up = _edges(winners.rtts_ms), _edges(winners.rates_kbps)
    figure.add_heatmap(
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
        marker = {"symbol": "square", "size": 12, "color": colour}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=marker, name=name)
    if failed := [row for row in map_rows(winners) if row["lead_pct"] is None]:
        figure.add_scatter(
            x=[row["rtt_ms"] for row in failed],
            y=[row["down_kbps"] for row in failed],
            mode="markers",
            marker={"symbol": "x-thin", "size": 6, "line": {"color": NEUTRAL, "width": 1}},
            name="Connection fails",
            hoverinfo="skip",
        )
    _mark_networks(figure, winners, marked)
    figure.update_xaxes(log_axis(winners.rtts_ms), range=_log_span(across), showgrid=False)
    figure.update_yaxes(log_axis(winners.rates_kbps), range=_log_span(up), showgrid=False)
    return figure.update_layout(
        legend={"itemclick": False, "itemdoubleclick": False}, meta={"min_width_px": _MAP_WIDTH_PX}
    )


def sweep_plot(swept: Sweep) -> Figure:
    """A panel for each of the sweep's two times, with a line for each combination."""
    axis, race = AXES[swept.key], swept.race
    figure = new_plot(height_px=520)
    logarithmic = swept.key != "loss_pct"
    across = log_axis(swept.values) if logarithmic else {}
    for panel, (field, results) in enumerate(swept.results.items()):
        suffix = str(panel + 1) if panel else ""
        for index, (name, colour) in enumerate(zip(names_of(race), colours_of(race), strict=True)):
            figure.add_scatter(
                x=swept.values,
                y=[None if (ms := result[index]) is None else ms / 1000 for result in results],
                xaxis=f"x{suffix}",
                yaxis=f"y{suffix}",
                mode="lines" if logarithmic else "lines+markers",
                line={"color": colour, "dash": ("solid", "dash")[index], "width": 2},
                name=inert(name),
                legendgroup=str(index),
                showlegend=not panel,
                hovertemplate=f"%{{x:,}} {axis.unit}: %{{y:.3~f}} s",
            )
        times_s = [ms / 1000 for result in results for ms in result if ms]
        wide = bool(times_s) and max(times_s) > 20 * min(times_s)
        up = log_axis(times_s) if wide else {"rangemode": "tozero"}
        title = f"{axis.name[0].upper()}{axis.name[1:]} ({axis.unit})" if panel else ""
        figure.update_layout(
            {
                f"xaxis{suffix}": across | {"anchor": f"y{suffix}", "title": {"text": title}},
                f"yaxis{suffix}": _PANELS[panel]
                | up
                | {"anchor": f"x{suffix}", "title": {"text": "Time (s)"}},
            }
        )
        _mark_panel(figure, swept, field, suffix)
    return figure


def _mark_panel(figure: Figure, swept: Sweep, field: str, suffix: str) -> None:
    """The panel's heading, the scenario's own value, and the crossings."""
    x, y = f"x{suffix}", f"y{suffix}"
    figure.add_annotation(
        text=f"<b>Until {UNTIL[field]}</b>",
        **{"x": 0, "xref": f"{x} domain", "y": 1, "yref": f"{y} domain"},
        **{"xanchor": "left", "yanchor": "bottom", "showarrow": False},
    )
    if swept.own or swept.key == "loss_pct":
        figure.add_shape(
            **{"type": "line", "x0": swept.own, "x1": swept.own, "xref": x},
            **{"y0": 0, "y1": 1, "yref": f"{y} domain", "layer": "below"},
            line={"color": NEUTRAL, "dash": "dot", "width": 1.5},
            name="This scenario",
            showlegend=not suffix,
        )
    if crossings := swept.crossings[field]:
        with_unit, names = AXES[swept.key].format, names_of(swept.race)
        figure.add_scatter(
            x=[one.at for one in crossings],
            y=[one.time_ms / 1000 for one in crossings],
            xaxis=x,
            yaxis=y,
            mode="markers",
            marker={"symbol": "circle-open", "size": 13, "color": NEUTRAL, "line": {"width": 2}},
            name="They cross",
            legendgroup="crossings",
            showlegend=all(trace.legendgroup != "crossings" for trace in figure.data),
            hovertext=[f"{inert(names[one.winner])} from {with_unit(one.at)}" for one in crossings],
            hoverinfo="text",
        )


def _mark_networks(figure: Figure, winners: WinnerMap, marked: Mapping[str, Race]) -> None:
    """The map's own link is the larger point. A label goes below a point with one just above it."""
    links = [one.link for one in marked.values()]
    points = [(link.rtt_ms or winners.rtts_ms[0], link.down_kbps) for link in links]
    is_own = [link == winners.race.link for link in links]
    figure.add_scatter(
        x=[rtt_ms for rtt_ms, _ in points],
        y=[kbps for _, kbps in points],
        mode="markers",
        # White within black shows on either colour and in either theme.
        marker={"color": "white", "opacity": 1, "size": [12 if own else 7 for own in is_own]}
        | {"line": {"color": "black", "width": [3 if own else 1.5 for own in is_own]}},
        name="Networks",
        showlegend=False,
        hovertext=[
            _hover(one, one.link.rtt_ms, one.link.down_kbps, one.without_loss()[winners.field])
            for one in marked.values()
        ],
        hoverinfo="text",
    )
    for own, name, (rtt_ms, kbps) in sorted(zip(is_own, marked, points, strict=True)):
        crowded = any(
            1 / _LABEL_WIDTH < ms / rtt_ms < _LABEL_WIDTH
            and kbps / _LABEL_HEIGHT**0.5 < other < kbps * _LABEL_HEIGHT
            and (other, ms) > (kbps, rtt_ms)
            for ms, other in points
        )
        figure.add_annotation(
            x=log10(rtt_ms),
            y=log10(kbps),
            text=f"<b>{inert(name)}</b>" if own else inert(name),
            showarrow=False,
            yshift=-15 if crowded else 15,
            xanchor="left" if rtt_ms < winners.rtts_ms[2] else "center",
            font={"size": 11},
            bgcolor="rgba(255,255,255,0.8)",
        )


def _log_span(edges: Sequence[float]) -> list[float]:
    return [log10(edges[0]), log10(edges[-1])]


def _shown_lead_pct(race: Race, result: Result) -> float | None:
    return 0.0 if race.winner(result) is None and result.lead_pct is not None else result.lead_pct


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
