"""KEMTLS or PQTLS for this product? Both on every network, and the winner over RTT and rate."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from math import log10

from ...data.formatting import counted, listed
from ...data.row import Row
from ...planner.rivals import OWN_LINK, Heat, RaceOf, departures, heat_on, networks_of
from ...planner.scenario import Scenario
from ...planner.sweeps import MOMENTS, Race, connection_obstacles
from ..key_labels import is_of_a_paper, preset_label
from ..notices import first_caveats, sentence
from ..parts import Chart, Part, Table
from ..study import Study
from ..theme import Figure, inert, new_plot, protocol_marker, strip_axis
from ..wording import duration, range_words, rate, rounded
from .sweeps import (
    PICTURE_PX,
    UNTIL,
    colours_of,
    crossover_words,
    map_chart,
    names_of,
    verdict_words,
)

QUESTION = "KEMTLS or PQTLS, on which link?"

_OWN_LINK = "Your link"
_SOONER = {"ready_ms": "lets the client send", "authenticated_ms": "authenticates the server"}
_ALWAYS_SHOWN_S = (1.0, 10.0)
_OFFSETS = (-0.17, 0.17)
"""Of the two protocols' markers from the middle of a network's strip."""


def rivals_study(
    product: Scenario, until: str = "authenticated_ms", race_of: RaceOf = Race
) -> Study:
    """Both protocols on ``product``, timed to ``until``. The answer is for its own network."""
    own, *others = networks_of(product)
    name, heat = _label(product, own), heat_on(product, own, race_of)
    race = heat.race

    @cache
    def heats() -> dict[str, Heat]:
        """The product's network, then today's from fast to slow, then the paper's."""
        found = {one: heat_on(product, one, race_of) for one in others}
        order = sorted(
            others, key=lambda one: (is_of_a_paper(one), -found[one].race.link.down_kbps)
        )
        return {name: heat} | {_label(product, one): found[one] for one in order}

    def races() -> dict[str, Race]:
        return {name: heat.race for name, heat in heats().items()}

    parts: dict[str, Part | Callable[[], Part]] = {
        "networks": lambda: Chart(
            "Both protocols on every network",
            lambda: networks_plot(races(), until),
            f"From the TCP connect until {UNTIL[until]}, without loss. Bars are likely ranges. "
            "Most doubts move both times alike, so ranges can overlap where one clearly wins.",
            data=_all_predictions(heats(), until),
        ),
        "times": lambda: _times_table(heats(), until),
        "map": lambda: map_chart(race, until, races()),
    }
    rows = race.rows
    obstacles = [one for row in rows for one in connection_obstacles(row)]
    caveats = [
        *map(sentence, (*obstacles, *departures(product, heat))),
        *_other_moment(race, until),
    ]
    crossover = crossover_words(race, until)
    return Study(
        "KEMTLS against PQTLS",
        QUESTION,
        "\n\n".join(filter(None, (_headline(name, race, until), crossover, _basis(race)))),
        parts,
        (sentence(one) for row in rows for one in row["warnings"]),
        (row["evidence"][until] for row in rows),
        caveats=first_caveats(caveats),
        passes=not obstacles,
        scenarios=dict(zip(names_of(race), race.scenarios, strict=True)),
    )


def _label(product: Scenario, network: str) -> str:
    return (
        _OWN_LINK if network == OWN_LINK else preset_label(product.presets.get("networks", network))
    )


def _headline(network: str, race: Race, until: str) -> str:
    names, result = names_of(race), race.without_loss()[until]
    where = "On your link" if network == _OWN_LINK else f"On {network}"
    if failing := [n for n, row in zip(names, race.rows, strict=True) if connection_obstacles(row)]:
        return f"{where}, the connection would fail with {listed(failing)}, so there is no winner."
    times = [duration(row[until]) for row in race.rows]
    winner = race.winner(result)
    if winner is None:
        return (
            f"{where}, {listed(names)} are too close to call: {UNTIL[until]} after "
            f"{listed(list(dict.fromkeys(times)))}."
        )
    return (
        f"{where}, {names[winner]} {_SOONER[until]} {abs(result.lead_pct or 0):.0f}% sooner than "
        f"{names[1 - winner]}: after {times[winner]}, against {times[1 - winner]}."
    )


def _other_moment(race: Race, until: str) -> Iterator[str]:
    """Says so where the other way to time a handshake has another winner."""
    results, other = race.without_loss(), next(one for one in MOMENTS if one != until)
    winner = race.winner(results[other])
    works = not any(map(connection_obstacles, race.rows))
    if works and winner is not None and winner != race.winner(results[until]):
        yield (
            f"If you count only until {UNTIL[other]}, {names_of(race)[winner]} is faster by "
            f"{abs(results[other].lead_pct or 0):.0f}%."
        )


def _basis(race: Race) -> str:
    (kemtls, pqtls), scenario = race.combinations, race.scenarios[0]
    library = preset_label(scenario.presets.get("libraries", scenario.handshake.library))
    depth = len(scenario.handshake.intermediates)
    chain = f"an {kemtls.ca} CA" + (f" with {counted(depth, 'intermediate')}" if depth else "")
    keys = "Server and client have" if kemtls.client_auth else "The server has"
    return (
        f"Both use {library}, {kemtls.kex} for key exchange and {chain}. {keys} {kemtls.auth} keys "
        f"in KEMTLS, which no library ships yet, and {pqtls.auth} keys in PQTLS."
    )


def _all_predictions(named: Mapping[str, Heat], until: str) -> list[Row]:
    return [row for name, heat in named.items() for row in _predictions(name, heat, until)]


def _predictions(network: str, heat: Heat, until: str) -> Iterator[Row]:
    """Each protocol's time on a network. It is None where the connection would fail."""
    race = heat.race
    verdict = verdict_words(race, race.without_loss()[until])
    for name, row, overrides in zip(names_of(race), race.rows, heat.overrides, strict=True):
        works = not connection_obstacles(row)
        low_ms, high_ms = row["range"][until] if works else (None, None)
        yield (
            {"network": network, "handshake": name}
            | {key: getattr(race.link, key) for key in ("rtt_ms", "down_kbps", "up_kbps")}
            | {field: row[field] if works else None for field in MOMENTS}
            | {"until": until, "low_ms": low_ms, "high_ms": high_ms, "verdict": verdict}
            | {field: row[field] for field in ("up_B", "down_B", "crypto_ms")}
            | {"evidence": row["evidence"][until], "overrides": overrides}
        )


def _time_cell(row: Row, until: str) -> str:
    if connection_obstacles(row):
        return "fails"
    ends = range_words(row, until, 1000, "–")
    return rounded(row, until, 1000) + (f" ({ends})" if ends else "")


def _link_words(race: Race) -> str:
    return f"{duration(race.link.rtt_ms)}, {rate(race.link.down_kbps)}"


def _times_table(named: Mapping[str, Heat], until: str) -> Table:
    rows = [
        {"network": name, "link": _link_words(race)}
        | {"verdict": verdict_words(race, race.without_loss()[until])}
        | {row["protocol"]: _time_cell(row, until) for row in race.rows}
        | {"evidence": race.rows[0]["evidence"][until], "field": until}
        for name, (race, _) in named.items()
    ]
    race = next(iter(named.values())).race
    both = zip(race.combinations, names_of(race), strict=True)
    columns = {"network": "Network", "verdict": "Faster"}
    columns |= {one.protocol: f"{name} (s)" for one, name in both}
    columns |= {"link": "RTT and rate down", "evidence": "Evidence"}
    caption = f"From the TCP connect until {UNTIL[until]}. In brackets: the likely range."
    return Table(
        "Times on every network", rows, columns, caption, data=_all_predictions(named, until)
    )


def networks_plot(races: Mapping[str, Race], until: str) -> Figure:
    """A strip for each network, with both protocols' times and ranges, and who is faster."""
    figure = new_plot(f"Time until {UNTIL[until]} (s)", height_px=PICTURE_PX)
    own, ends_s = next(iter(races.values())), list(_ALWAYS_SHOWN_S)
    for index, (name, colour) in enumerate(zip(names_of(own), colours_of(own), strict=True)):
        rows = {
            place + _OFFSETS[index]: race.rows[index]
            for place, race in enumerate(races.values())
            if not connection_obstacles(race.rows[index])
        }
        times_s = [row[until] / 1000 for row in rows.values()]
        lows_s, highs_s = (
            [row["range"][until][end] / 1000 for row in rows.values()] for end in (0, 1)
        )
        ends_s += lows_s + highs_s
        figure.add_scatter(
            x=times_s,
            y=list(rows),
            name=name,
            mode="markers",
            marker={"color": colour, "size": 9}
            | {"symbol": protocol_marker(own.combinations[index].protocol)},
            error_x={"width": 0, "thickness": 2, "color": colour}
            | {"array": [high - time for high, time in zip(highs_s, times_s, strict=True)]}
            | {"arrayminus": [time - low for low, time in zip(lows_s, times_s, strict=True)]},
            hovertext=[f"{name}: {_time_cell(row, until)} s" for row in rows.values()],
            hoverinfo="text",
        )
    for place, race in enumerate(races.values()):
        _add_verdict(figure, place, race, until)
    figure.add_hrect(-0.5, 0.5, fillcolor="rgba(128,134,145,0.13)", line_width=0, layer="below")
    labels = [
        f"<b>{inert(name)}</b><br><span style='font-size:10px'>{_link_words(race)}</span>"
        for name, race in races.items()
    ]
    span = [log10(min(ends_s) / 1.3), log10(max(ends_s) * 1.3)]
    minor = {"dtick": "D2", "showgrid": True, "gridcolor": "rgba(128,134,145,0.1)"}
    figure.update_xaxes(
        type="log", dtick=1, tickformat="~g", minor=minor, range=span, fixedrange=True
    )
    figure.update_yaxes(strip_axis(labels), showgrid=False, fixedrange=True)
    return figure.update_layout(margin={"r": 112}, showlegend=True, legend={"itemclick": False})


def _add_verdict(figure: Figure, place: int, race: Race, until: str) -> None:
    result = race.without_loss()[until]
    words = verdict_words(race, result)
    if (winner := race.winner(result)) is not None:
        words = f"<span style='color:{colours_of(race)[winner]}'><b>{words}</b></span>"
    figure.add_annotation(
        text=words, x=1, xref="paper", xanchor="left", xshift=6, y=place, showarrow=False
    )
