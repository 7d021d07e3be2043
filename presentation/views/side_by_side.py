"""KEMTLS or PQTLS? The sentences, table and plots for rows of a paper or a campaign."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ...analysis.labels import CLASSICAL, algorithms_label, group_label, group_of
from ...analysis.side_by_side import (
    METRICS,
    MODELLED,
    RIVALS,
    Pair,
    Row,
    algorithms_of,
    by_network,
    leaders,
    like_for_like,
    link_of,
    network_label,
    pairs_of,
)
from ...analysis.tables import PUBLISHED
from ...data.evidence import Grade
from ...data.formatting import listed, number
from ...models.protocols import PROTOCOLS
from ..notices import say
from ..parts import Words
from ..plot import Figure, Plot, Point, inert, jitter
from ..theme import NEUTRAL, protocol_colour, protocol_look, protocol_marker
from ..wording import capitalised

_WORDS = Words(__file__)

Pairs = Mapping[str | None, Pair]

OWN_LINK_NOTE = say("rows-own-link")

_NAMES = tuple(map(group_label, RIVALS))


def source_label(source: str) -> str:
    """What people call a source of rows."""
    return {PUBLISHED: "Gonzalez and Wiggers", MODELLED: "Today's algorithms"}.get(source, source)


def origin_of(source: str, grade: Grade) -> str:
    """Where a source's values come from."""
    return f"Data: {source_label(source)}. {_WORDS['origins'].get(grade, '')}".strip()


def headline_of(rows: Sequence[Row], network: str | None = None) -> str:
    """The answer for one source's rows: on ``network``, or else across all of theirs."""
    rows = [row for row in rows if network in (None, row["network"])]
    pairs = pairs_of(rows)
    if len(pairs) > 1:
        return f"{capitalised(_basis(pairs))}, {_across(pairs)}."
    for one, pair in pairs.items():
        fast, slow = (f"{number(time_s)} s" for time_s in sorted(row["time_s"] for row in pair))
        race = f"{listed(_NAMES)} tie at about {fast}"
        if (winner := pair.winner()) is not None:
            race = f"{_NAMES[winner]} takes {_lead(pair)} less time than {_NAMES[1 - winner]}"
            race += f" ({fast} against {slow})"
        return f"On {network_label(one)}, {_basis(pairs)}, {race}."
    for one, some in by_network(rows).items():
        for row in leaders(some):
            facts = {"name": group_label(row["protocol"]), "algorithms": algorithms_label(row)}
            return say("rows-one-protocol", network=network_label(one), row=row, **facts)
    if rows and all(row["time_s"] is None and row["warnings"] for row in rows):
        return "The connection would fail with both protocols, so there is no winner."
    if rows and all(row["status"] == "broken" for row in rows):
        return "Each of these handshakes uses a broken algorithm, so none is ranked."
    return f"These rows time no {listed(_NAMES, 'or')} handshake."


def race_table(rows: Sequence[Row]) -> tuple[list[Row], dict[str, str]]:
    """The leaders' times on each network, and the table's headings."""
    table = []
    for network, pair in pairs_of(rows).items():
        is_modelled = network and pair.kemtls["campaign"] == MODELLED
        link = "{:,g} ms, {:,g} / {:,g} kbit/s".format(*link_of(network)) if is_modelled else None
        table.append(
            {"network": network_label(network), "link": link, "faster": _faster(pair)}
            | {key: float(f"{row['time_s']:.3g}") for key, row in pair._asdict().items()}
            | {"first": pair.kemtls["ready_s"] and _faster(pair, "ready_s")}
        )
    headings = {
        "network": "Network",
        **{key: f"{name} (s)" for key, name in zip(Pair._fields, _NAMES, strict=True)},
        "faster": "First to authenticate",
        "first": "First to let the client send",
        "link": "RTT, rate down / up",
    }
    return table, {key: text for key, text in headings.items() if any(row[key] for row in table)}


def remarks_on(rows: Sequence[Row], network: str | None = None) -> list[str]:
    """Which algorithms the answer rests on, and what it leaves out."""
    rows = [row for row in rows if network in (None, row["network"])]
    pairs = pairs_of(rows)
    used = [
        f"{name} uses {listed(list(dict.fromkeys(map(algorithms_label, side))), 'or')}"
        for name, side in zip(_NAMES, zip(*pairs.values(), strict=True), strict=False)
    ]
    return [
        *([f"{listed(used)} (key exchange / server key / CA)."] if used else []),
        *broken_notes(rows),
        *_like_for_like(rows),
    ]


def links_differ(sources: Collection[str]) -> str | None:
    """Why the rows of several sources cannot be compared, though their networks share a name."""
    if len(sources) < 2:
        return None
    text = f"The links differ between {listed(list(map(source_label, sources)))}."
    if PUBLISHED in sources:
        text += " The paper's scripts ran half the stated RTT, and did not slow the way up."
    else:
        text += " Only the networks' names are known to be the same."
    return f"{text} Compare times only within one source."


def _basis(pairs: Pairs) -> str:
    rows = [row for pair in pairs.values() for row in pair]
    is_standard = all(row["status"] == "standard" for row in rows)
    basis = "with standard algorithms" if is_standard else "with the fastest algorithms"
    # The windows can decide the winner, so the headline names them.
    return f"{basis} on Zephyr's TCP" if rows[0]["campaign"] == MODELLED else basis


def _lead(pair: Pair, key: str = "time_s") -> str:
    return f"{max(1, abs(pair.result(key).lead_pct or 0)):.0f}%"


def _faster(pair: Pair, key: str = "time_s") -> str:
    winner = pair.winner(key)
    return "Tie" if winner is None else f"{_NAMES[winner]} by {_lead(pair, key)}"


def _across(pairs: Pairs) -> str:
    """Who wins where, with the protocol that wins more often first."""
    won: dict[int | None, dict[str, Pair]] = {}
    for network, pair in pairs.items():
        won.setdefault(pair.winner(), {})[network_label(network)] = pair
    ties = list(won.pop(None, ()))
    clauses: list[str] = []
    for winner, some in sorted(won.items(), key=lambda item: -len(item[1])):
        most = max(some.values(), key=lambda pair: abs(pair.result().lead_pct or 0))
        where = "every network" if len(some) == len(pairs) > 1 else listed(list(some))
        verb = "" if clauses else " is faster"
        by = f"{'up to ' * (len(some) > 1)}{_lead(most)}"
        clauses.append(f"{_NAMES[winner or 0]}{verb} on {where} (by {by})")
    if ties:
        clauses.append(f"{'they' if clauses else listed(_NAMES)} tie on {listed(ties)}")
    return "; ".join(clauses)


def broken_notes(rows: Sequence[Row]) -> list[str]:
    """Each broken algorithm that ``rows`` use, and how it was broken."""
    broken = {one for row in rows for one in algorithms_of(row) if one.status == "broken"}
    return sorted(f"{one.name} is broken, and never counts. {one.note}" for one in broken)


def _like_for_like(rows: Sequence[Row]) -> Iterator[str]:
    counts = [
        f"{METRICS[key].name.replace('PQ ', '').lower()} in {wins} of {pairs}"
        for key, (wins, pairs) in like_for_like(rows).items()
    ]
    if counts:
        yield say("rows-like-for-like", name=_NAMES[0], counts=counts)


def _by_protocol(rows: Sequence[Row], *keys: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {group: [] for group in (*PROTOCOLS, CLASSICAL)}
    for row in rows:
        if all(row[key] is not None for key in keys):
            groups.setdefault(group_of(row), []).append(row)
    return {protocol: some for protocol, some in groups.items() if some}


def _label(protocol: str) -> str:
    return inert(group_label(protocol) or "Unnamed")


def _point(x: float, y: float, row: Row) -> Point:
    name = f"{_label(group_of(row))} {inert(algorithms_label(row))}"
    return x, y, f"{name}<br>{row['evidence']}, status {row['status']}", [row["id"]]


def _marker(protocol: str, rows: Sequence[Row], **more: Any) -> dict[str, Any]:
    """A broken algorithm's marker is hollow."""
    symbols = [protocol_marker(protocol) + "-open" * (row["status"] == "broken") for row in rows]
    return protocol_look(protocol, symbol=symbols, **more)


def spread_plot(rows: Sequence[Row], key: str) -> Figure:
    """One strip a protocol and one point a combination. A point's ``customdata`` is its id."""
    groups, hover = _by_protocol(rows, key), f"%{{x:.4g}} {METRICS[key].unit}<br>%{{hovertext}}"
    plot = Plot.of_strips("", list(map(_label, groups)), 34)
    for level, (protocol, some) in enumerate(groups.items()):
        points = [_point(row[key], level + jitter(index), row) for index, row in enumerate(some)]
        marker = _marker(protocol, some, size=8, opacity=0.75)
        plot.points(_label(protocol), points, marker, hovertemplate=hover)
    plot.figure.update_xaxes(rangemode="tozero", fixedrange=True)
    return plot.finish(height=46 + 34 * max(len(groups), 2), showlegend=False, margin_t=4)


def front_plot(rows: Sequence[Row], across: str, pinned: Collection[str]) -> Figure:
    """Time against another metric, with the Pareto front large and pinned rows ringed."""
    plot, ringed = Plot(METRICS[across].label, METRICS["time_s"].label, 380), []
    hover = f"%{{y:.4g}} s, %{{x:.4g}} {METRICS[across].unit}<br>%{{hovertext}}"
    for protocol, some in _by_protocol(rows, "time_s", across).items():
        marker = _marker(protocol, some, size=[14 if row["pareto"] else 8 for row in some])
        marker["opacity"] = [1 if row["pareto"] else 0.65 for row in some]
        marker["line_width"] = [2 * (row["status"] == "broken") for row in some]
        points = [_point(row[across], row["time_s"], row) for row in some]
        plot.points(_label(protocol), points, marker, hovertemplate=hover, showlegend=False)
        # A legend takes its symbol from a trace's first point, which may be a hollow one.
        plot.points(_label(protocol), [(None, None)], protocol_look(protocol, size=9))
        ringed += [(row[across], row["time_s"]) for row in some if row["id"] in pinned]
    ring = {"symbol": "circle-open", "size": 24, "color": NEUTRAL, "line_width": 2}
    plot.points("Pinned", ringed, ring)
    return plot.finish(legend_itemclick=False)


def pinned_plot(rows: Sequence[Row], names: Mapping[str, str]) -> Figure:
    """The times of pinned combinations on one network. ``names`` gives each id's label."""
    plot = Plot.of_strips("", list(map(inert, names.values())), 30)
    timed = [row for row in rows if row["time_s"] is not None]
    bars = [(row["time_s"], list(names).index(row["id"])) for row in timed]
    colours = [protocol_colour(group_of(row)) for row in timed]
    plot.bars("", bars, colours, texttemplate="%{x:.3g} s", textposition="outside")
    longest_s = max((row["time_s"] for row in timed), default=1)
    plot.figure.update_xaxes(range=[0, 1.3 * longest_s], fixedrange=True)
    return plot.finish(height=50 + 30 * max(len(names), 2), margin_t=4)
