"""Which of two combinations is faster on which link, in words."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...analysis.labels import combination_label, protocol_label
from ...data.formatting import listed, number
from ...planner.sweeps import TIE_PCT, Race, Result, Sweep, WinnerMap, with_rate

UNTIL = {
    "ready_ms": "the client may send",
    "authenticated_ms": "the server is authenticated",
    "total_p50_ms": "half of the clients may send",
    "total_p95_ms": "95% of the clients may send",
}
_CROSSINGS_NAMED = 4


def duration(time_ms: float) -> str:
    """A time in ms or s."""
    return f"{number(time_ms)} ms" if time_ms < 999.5 else f"{number(time_ms / 1000)} s"


def rate(kbps: float) -> str:
    """A rate in kbit/s or Mbit/s."""
    return f"{number(kbps)} kbit/s" if kbps < 999.5 else f"{number(kbps / 1000)} Mbit/s"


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
