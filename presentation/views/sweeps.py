"""Which of two handshakes is faster on which link: the sentences, the curves and the map."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...analysis.labels import combination_label, protocol_label
from ...data.formatting import listed, number
from ...planner.sweeps import TIE_PCT, Race, Result, Sweep, WinnerMap, with_rate
from ..theme import NEUTRAL, PALETTE, Figure, inert, log_axis, new_plot, protocol_colour
from ..wording import duration, rate

UNTIL = {
    "ready_ms": "the client may send",
    "authenticated_ms": "the server is authenticated",
    "total_p50_ms": "half of the clients may send",
    "total_p95_ms": "95% of the clients may send",
}
_CROSSINGS_NAMED = 4

_TIE = "rgba(128,134,145,0.16)"
_FAINTEST = 0.22
_LEAST_SCALE_PCT = 5.0
_PANELS = ({"domain": [0.57, 0.96]}, {"domain": [0.0, 0.39]})


class Axis(NamedTuple):
    """An input that can be swept."""

    name: str
    unit: str
    format: Callable[[float], str]


AXES = {
    "rtt_ms": Axis("round trip", "ms", duration),
    "down_kbps": Axis("rate", "kbit/s", rate),
    "receive_window_B": Axis("receive window", "B", "{:,.0f} B".format),
    "initial_rto_ms": Axis("DTLS timer", "ms", duration),
    "loss_pct": Axis("loss", "%", "{:.2g}%".format),
}


def full_names(race: Race) -> list[str]:
    """Each combination's protocol and all of its algorithms."""
    catalogue = race.predictor.scenario.catalogue
    return [combination_label(one._asdict(), catalogue) for one in race.combinations]


def names_of(race: Race) -> tuple[str, str]:
    """Its own names; or the protocols, and where those are the same, the first difference."""
    if race.names:
        return race.names[0], race.names[1]
    first, second = race.combinations
    catalogue = race.predictor.scenario.catalogue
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
    if result.winner is None:
        return f"{moment} after {duration(min(first_ms, second_ms))} with either"
    faster_ms, slower_ms = sorted((first_ms, second_ms))
    return (
        f"{moment} {number(abs(result.lead_pct or 0))}% sooner with "
        f"{names[result.winner]} ({duration(faster_ms)} against {duration(slower_ms)})"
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


def map_rows(winners: WinnerMap) -> list[dict[str, Any]]:
    """One row for each cell of the map."""
    names = names_of(winners.race)
    return [
        {"rtt_ms": rtt_ms, "down_kbps": kbps}
        | {"up_kbps": with_rate(winners.race.link, kbps).up_kbps, **result._asdict()}
        | {"winner": None if result.winner is None else names[result.winner]}
        | {"lead_pct": None if result.lead_pct is None else abs(result.lead_pct)}
        for kbps, line in zip(winners.rates_kbps, winners.results, strict=True)
        for rtt_ms, result in zip(winners.rtts_ms, line, strict=True)
    ]


def map_summary(winners: WinnerMap) -> str:
    """Who wins on the scenario's link, and on how many others."""
    cells = [result for line in winners.results for result in line]
    shares = []
    for index, name in enumerate(names_of(winners.race)):
        if leads := [abs(one.lead_pct or 0) for one in cells if one.winner == index]:
            shares.append(f"{name} leads on {len(leads)} (by up to {number(max(leads))}%)")
    failed = sum(one.lead_pct is None for one in cells)
    if tied := sum(one.winner is None for one in cells) - failed:
        shares.append(f"they tie on {tied}")
    if failed:
        shares.append(f"the connection fails on {failed}")
    own = who_leads(winners.race, winners.own, winners.field)
    return f"On this link {own}. Of the {len(cells)} links on the map, {listed(shares)}."


def map_caption(winners: WinnerMap) -> str:
    """How to read the plot."""
    return (
        f"The stronger the colour, the larger the lead; grey is under {TIE_PCT}%. The ring is "
        "this scenario's link. Modelled without loss, with the rate up in proportion to the "
        f"rate down. A lead under the model's error, "
        f"{number(winners.race.error_pct())}% at the 90th percentile, is uncertain."
    )


def colours_of(race: Race) -> tuple[str, str]:
    """Each protocol's colour. Against its own protocol, the second gets one far from it in hue."""
    first, second = (protocol_colour(one.protocol) for one in race.combinations)
    if first == second:
        second = PALETTE[5] if first in PALETTE[:5:2] else PALETTE[4]
    return first, second


def winner_plot(winners: WinnerMap) -> Figure:
    """Who wins, and by how much, over round trip and rate."""
    race, colours = winners.race, colours_of(winners.race)
    leads_pct = [[_shown_lead_pct(one) for one in line] for line in winners.results]
    most_pct = max(_LEAST_SCALE_PCT, *(abs(lead or 0) for line in leads_pct for lead in line))
    hovers = [
        [_hover(race, ms, kbps, one) for ms, one in zip(winners.rtts_ms, line, strict=True)]
        for kbps, line in zip(winners.rates_kbps, winners.results, strict=True)
    ]
    figure = new_plot("Round trip (ms)", "Rate down (kbit/s)", 440)
    ticks_pct = [-most_pct, -most_pct / 2, 0, most_pct / 2, most_pct]
    figure.add_heatmap(
        x=_edges(winners.rtts_ms),
        y=_edges(winners.rates_kbps),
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
    for name, colour in zip(names_of(race), colours, strict=True):
        marker = {"symbol": "square", "size": 12, "color": colour}
        figure.add_scatter(
            x=[None], y=[None], mode="markers", marker=marker, name=f"{inert(name)} wins"
        )
    if failed := [row for row in map_rows(winners) if row["lead_pct"] is None]:
        figure.add_scatter(
            x=[row["rtt_ms"] for row in failed],
            y=[row["down_kbps"] for row in failed],
            mode="markers",
            marker={"symbol": "x-thin", "size": 6, "line": {"color": NEUTRAL, "width": 1}},
            name="Connection fails",
            hoverinfo="skip",
        )
    _mark_own_link(figure, winners)
    figure.update_xaxes(log_axis(winners.rtts_ms), showgrid=False)
    figure.update_yaxes(log_axis(winners.rates_kbps), showgrid=False)
    return figure.update_layout(legend={"itemclick": False, "itemdoubleclick": False})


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


def _mark_own_link(figure: Figure, winners: WinnerMap) -> None:
    link = winners.race.link
    figure.add_scatter(
        x=[link.rtt_ms or winners.rtts_ms[0]],
        y=[link.down_kbps],
        mode="markers",
        # White within black shows on either colour and in either theme.
        marker={"size": 12, "color": "white", "line": {"color": "black", "width": 3}},
        name="This link",
        hovertext=[_hover(winners.race, link.rtt_ms, link.down_kbps, winners.own)],
        hoverinfo="text",
    )


def _shown_lead_pct(result: Result) -> float | None:
    return 0.0 if result.winner is None and result.lead_pct is not None else result.lead_pct


def _hover(race: Race, rtt_ms: float, kbps: float, result: Result) -> str:
    lines = [f"<b>{duration(rtt_ms)}, {rate(kbps)}</b>"]
    for index, (name, time_ms) in enumerate(zip(names_of(race), result, strict=True)):
        lead = f", {number(abs(result.lead_pct or 0))}% less" if result.winner == index else ""
        lines.append(f"{inert(name)}: {'fails' if time_ms is None else duration(time_ms)}{lead}")
    return "<br>".join(lines)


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
