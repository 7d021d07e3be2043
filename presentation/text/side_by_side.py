"""KEMTLS or PQTLS, in sentences and one small table."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ...analysis.labels import algorithms_label, group_label
from ...analysis.side_by_side.leaders import RIVALS, Pair, leaders, like_for_like, pairs_of
from ...analysis.side_by_side.rows import METRICS, Row, algorithms_of, by_network, network_label
from ...analysis.side_by_side.sources import MODELLED, link_of, with_linux_tcp
from ...analysis.tables import PUBLISHED
from ...data.evidence import Grade
from ...data.formatting import listed, number
from ...planner.sweeps import lead_error_pct

Pairs = Mapping[str | None, Pair]

_NAMES = tuple(map(group_label, RIVALS))
_ORIGINS = {
    Grade.PUBLISHED: "Its times fit round trips half the stated ones; see the audit notebook.",
    Grade.MODELLED: (
        "Predicted for the paper's 72 MHz Cortex-M4; the live links are assumed. "
        "Evidence has the model's errors."
    ),
    Grade.EMULATED: "An emulator counts instructions, not cycles, so a board's times will differ.",
    Grade.SYNTHETIC: "These values were made up for a test, and measure nothing.",
}


def source_label(source: str) -> str:
    """What people call a source of rows."""
    return {PUBLISHED: "Gonzalez and Wiggers", MODELLED: "Today's algorithms"}.get(source, source)


def origin_of(source: str, grade: Grade) -> str:
    """Where a source's values come from."""
    return f"Data: {source_label(source)}. {_ORIGINS.get(grade, '')}".strip()


def headline_of(rows: Sequence[Row], network: str | None = None) -> str:
    """The answer for one source's rows: on ``network``, or else across all of theirs."""
    rows = [row for row in rows if network in (None, row["network"])]
    pairs = pairs_of(rows)
    if len(pairs) > 1:
        basis = _basis(pairs)
        return f"{basis[0].upper()}{basis[1:]}, {_across(pairs)}."
    for one, pair in pairs.items():
        times = sorted(row["time_s"] for row in pair)
        if (winner := pair.result().winner) is None:
            race = f"{listed(_NAMES)} tie at {number(times[0])} s"
        else:
            race = (
                f"{_NAMES[winner]} takes {_lead(pair)} less time than {_NAMES[1 - winner]} "
                f"({number(times[0])} s against {number(times[1])} s)"
            )
        return f"On {network_label(one)}, {_basis(pairs)}, {race}."
    for one, some in by_network(rows).items():
        for row in leaders(some):
            return (
                f"On {network_label(one)}, the fastest {group_label(row['protocol'])} takes "
                f"{number(row['time_s'])} s ({algorithms_label(row)}); the other protocol has no "
                "row to compare."
            )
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
        *_within_error(pairs),
        *_left_out(rows, pairs),
        *_with_large_windows(pairs),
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
    basis = "with standard algorithms" if is_standard else "each at its best"
    # The windows can decide the winner, so the headline names them.
    return f"{basis} on Zephyr's TCP" if rows[0]["campaign"] == MODELLED else basis


def _lead(pair: Pair, key: str = "time_s") -> str:
    return f"{max(1, abs(pair.result(key).lead_pct or 0)):.0f}%"


def _faster(pair: Pair, key: str = "time_s") -> str:
    winner = pair.result(key).winner
    return "Tie" if winner is None else f"{_NAMES[winner]} by {_lead(pair, key)}"


def _across(pairs: Pairs) -> str:
    """Who wins where, with the protocol that wins more often first."""
    won: dict[int | None, dict[str, Pair]] = {}
    for network, pair in pairs.items():
        won.setdefault(pair.result().winner, {})[network_label(network)] = pair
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


def _within_error(pairs: Pairs) -> Iterator[str]:
    """Only a prediction has the model's error. A tie needs no such remark."""
    predicted = {one: pair for one, pair in pairs.items() if pair.kemtls["campaign"] == MODELLED}
    error_pct = lead_error_pct(RIVALS)
    close = [
        network_label(network)
        for network, pair in predicted.items()
        if pair.result().winner is not None and abs(pair.result().lead_pct or 0) < error_pct
    ]
    if close:
        yield (
            f"On {listed(close)}, the lead is smaller than the model's error of "
            f"{error_pct:.1f}%, so either protocol may be faster."
        )


def _left_out(rows: Sequence[Row], pairs: Pairs) -> Iterator[str]:
    if broken := _names(rows, "broken"):
        yield f"This answer leaves out {listed(broken)}: a broken algorithm never counts."
    wider = pairs_of(rows, standards_first=False)
    if wider != pairs:
        used = {one for pair in wider.values() for row in pair for one in algorithms_of(row)}
        names = sorted(one.name for one in used if one.status != "standard")
        yield f"With {listed(names) or 'other algorithms'} (not a standard), {_across(wider)}."


def _with_large_windows(pairs: Pairs) -> Iterator[str]:
    if pairs and all(pair.kemtls["campaign"] == MODELLED for pair in pairs.values()):
        linux = {network: Pair(*map(with_linux_tcp, pair)) for network, pair in pairs.items()}
        yield f"With Linux's larger TCP windows on the client, {_across(linux)}."


def _names(rows: Sequence[Row], status: str) -> list[str]:
    return sorted({one.name for row in rows for one in algorithms_of(row) if one.status == status})


def _like_for_like(rows: Sequence[Row]) -> Iterator[str]:
    counts = [
        f"{METRICS[key].name.replace('PQ ', '').lower()} in {wins} of {pairs}"
        for key, (wins, pairs) in like_for_like(rows).items()
    ]
    if counts:
        yield (
            f"In pairs with the same network, key exchange and CA, {_NAMES[0]} needs less "
            f"{listed(counts)}. {_NAMES[0]} is a research protocol, not a standard."
        )
