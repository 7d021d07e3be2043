"""KEMTLS or PQTLS for this product? Both on every network, and the winner over RTT and rate."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from math import log10

from ...data.formatting import counted
from ...data.row import Row
from ...planner.rivals import OWN_LINK, Heat, RaceOf, departures, heat_on, networks_of
from ...planner.scenario import Scenario
from ...planner.sweeps import MOMENTS, Race, connection_obstacles
from ..key_labels import is_of_a_paper, preset_label
from ..notices import first_caveats, say, sentence
from ..parts import Chart, LazyParts, Table, Words
from ..plot import Figure, Plot, inert, log_axis
from ..study import Study
from ..theme import NEUTRAL, protocol_look
from ..wording import duration, rate, with_range
from .sweeps import (
    PICTURE_PX,
    UNTIL,
    colours_of,
    crossover_words,
    map_chart,
    names_of,
    verdict_words,
    who_leads,
)

_WORDS = Words(__file__)

QUESTION = "KEMTLS or PQTLS, on which link?"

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

    def networks_chart() -> Chart:
        rows, draw = list(_predictions(heats(), until)), partial(networks_plot, races(), until)
        return _WORDS.chart("networks", draw, rows, moment=UNTIL[until])

    parts: LazyParts = {
        "networks": networks_chart,
        "times": lambda: _times_table(heats(), until),
        "map": lambda: map_chart(race, until, races()),
    }
    rows = race.rows
    obstacles = [one for row in rows for one in connection_obstacles(row)]
    caveats = [
        *map(sentence, (*obstacles, *departures(product, heat))),
        *_other_moment(race, until),
    ]
    where = "your link" if own == OWN_LINK else name
    headline = f"On {where}, {who_leads(race, race.without_loss()[until], until)}."
    return Study(
        "KEMTLS against PQTLS",
        QUESTION,
        "\n\n".join((headline, crossover_words(race, until), _basis(race))),
        parts,
        (sentence(one) for row in rows for one in row["warnings"]),
        (row["evidence"][until] for row in rows),
        caveats=first_caveats(caveats),
        passes=not obstacles,
        scenarios=dict(zip(names_of(race), race.scenarios, strict=True)),
    )


def _label(product: Scenario, network: str) -> str:
    if network == OWN_LINK:
        return "Your link"
    return preset_label(product.presets.get("networks", network))


def _other_moment(race: Race, until: str) -> Iterator[str]:
    """Says so where the other way to time a handshake has another winner."""
    results, other = race.without_loss(), next(one for one in MOMENTS if one != until)
    winner = race.winner(results[other])
    works = not any(map(connection_obstacles, race.rows))
    if works and winner is not None and winner != race.winner(results[until]):
        name, lead_pct = names_of(race)[winner], abs(results[other].lead_pct or 0)
        yield say("rivals-other-moment", moment=UNTIL[other], name=name, lead_pct=lead_pct)


def _basis(race: Race) -> str:
    (kemtls, pqtls), scenario = race.combinations, race.scenarios[0]
    library = preset_label(scenario.presets.get("libraries", scenario.handshake.library))
    depth = len(scenario.handshake.intermediates)
    chain = f"an {kemtls.ca} CA" + (f" with {counted(depth, 'intermediate')}" if depth else "")
    keys = "Server and client have" if kemtls.client_auth else "The server has"
    return say("rivals-basis", library=library, chain=chain, keys=keys, kemtls=kemtls, pqtls=pqtls)


def _predictions(named: Mapping[str, Heat], until: str) -> Iterator[Row]:
    """Each protocol's time on each network. It is None where the connection would fail."""
    for network, (race, changes) in named.items():
        verdict = verdict_words(race, race.without_loss()[until])
        for name, row, overrides in zip(names_of(race), race.rows, changes, strict=True):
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
    return "fails" if connection_obstacles(row) else with_range(row, until, 1000)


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
    table = _WORDS.table("times", rows, list(_predictions(named, until)), moment=UNTIL[until])
    return replace(table, columns=columns)


def networks_plot(races: Mapping[str, Race], until: str) -> Figure:
    """A strip for each network, with both protocols' times and ranges, and who is faster."""
    labels = [
        f"<b>{inert(name)}</b><br><span style='font-size:10px'>{_link_words(race)}</span>"
        for name, race in races.items()
    ]
    plot = Plot.of_strips(f"Time until {UNTIL[until]} (s)", labels, 0)
    own, ends_s = next(iter(races.values())), list(_ALWAYS_SHOWN_S)
    for index, (name, colour) in enumerate(zip(names_of(own), colours_of(own), strict=True)):
        points, below, above = [], [], []
        for place, race in enumerate(races.values()):
            if not connection_obstacles(row := race.rows[index]):
                time_s, low_s, high_s = (ms / 1000 for ms in (row[until], *row["range"][until]))
                hover = f"{name}: {_time_cell(row, until)} s"
                points.append((time_s, place + _OFFSETS[index], hover))
                below.append(time_s - low_s)
                above.append(high_s - time_s)
                ends_s += (low_s, high_s)
        marker = protocol_look(own.combinations[index].protocol, color=colour, size=9)
        bars = {"array": above, "arrayminus": below, "width": 0, "color": colour}
        plot.points(name, points, marker, error_x=bars)
    for place, race in enumerate(races.values()):
        result = race.without_loss()[until]
        words = verdict_words(race, result)
        if (winner := race.winner(result)) is not None:
            words = f"<span style='color:{colours_of(race)[winner]}'><b>{words}</b></span>"
        plot.label(words, 1, place, xref="paper", xanchor="left", xshift=6, font_size=12)
    plot.figure.add_hrect(-0.5, 0.5, fillcolor=NEUTRAL, opacity=0.13, line_width=0, layer="below")
    span = [log10(min(ends_s) / 1.3), log10(max(ends_s) * 1.3)]
    across = log_axis(ends_s) | {"range": span, "fixedrange": True}
    return plot.finish(height=PICTURE_PX, xaxis=across, margin_r=112, legend_itemclick=False)
