"""Where do the time and bytes of two handshakes go?"""

from collections.abc import Iterator, Sequence
from typing import Any

from ...data.combination import PSK, RAW_KEY, X509
from ...data.evidence import Grade, weakest
from ...data.formatting import listed, number
from ...data.row import Row
from ...data.store import Store
from ...planner.scenario import Combination, Scenario
from ...planner.sweeps import Race
from ..notices import first_caveats
from ..parts import Chart, LazyParts, Note, Table, Words
from ..study import Study
from ..wording import capitalised, combination_words, duration, with_range
from .ladder import MOMENTS, Ladder, bytes_plot, ladder_of, ladder_plot
from .sweeps import map_chart, who_leads

_WORDS = Words(__file__)

QUESTION = "Where do the time and bytes go?"

_CREDENTIALS = {X509: "certificates", RAW_KEY: "raw public keys", PSK: "a pre-shared key"}


def handshake_study(
    first: Scenario, second: Scenario, store: Store | None = None, until: str = "ready_ms"
) -> Study:
    """Handshake A beside handshake B. The map of the winner is timed to ``until``."""
    ladders = [ladder_of("A", first, store), ladder_of("B", second, store)]
    is_timed = all(one.row["ready_ms"] is not None for one in ladders)
    race = Race(first, second, store, list(map(_called, ladders))) if is_timed else None
    obstacles = [obstacle for one in ladders for obstacle in one.obstacles]
    timeline, operations = (_workings(ladders, name) for name in ("timeline", "operations"))
    on_device = [row for row in operations if row["on_device"]]
    no_map = Note("Who is faster", "A time is unknown; the warnings say why.")
    parts: LazyParts = {
        "ladders": _WORDS.chart("ladders", lambda: ladder_plot(ladders), timeline),
        "bytes": Chart("Bytes by part", lambda: bytes_plot(ladders)),
        "values": _values_table(ladders),
        "map": lambda: map_chart(race, until) if race else no_map,
        "messages": _WORDS.table("messages", _workings(ladders, "messages")),
        "operations": _WORDS.table("operations", on_device, operations),
    }
    return Study(
        "Two handshakes",
        QUESTION,
        "\n\n".join([*_answer(ladders, race), *map(_spending, ladders)]),
        parts,
        (warning for one in ladders for warning in one.row["warnings"]),
        filter(None, (one.row["evidence"].get("ready_ms") for one in ladders)),
        caveats=first_caveats(obstacles),
        passes=not obstacles,
    )


def _called(ladder: Ladder) -> str:
    letter, _, protocol = ladder.name.partition(": ")
    return f"{protocol} ({letter})"


def _answer(ladders: Sequence[Ladder], race: Race | None) -> Iterator[str]:
    if race is None:
        untimed = [_called(one) for one in ladders if one.row["ready_ms"] is None]
        yield f"The time of {listed(untimed)} is unknown; the warnings say why."
        return
    first, second = (who_leads(race, one, field) for field, one in race.without_loss().items())
    if not all(one.finishes for one in ladders):
        yield f"On this link, {first}."
        return
    unlike = listed(list(_differences(ladders, *race.combinations)))
    yield f"{capitalised(first)}." + (unlike and f" They differ: {unlike}.")
    yield f"{capitalised(second)}. {_start(ladders)}"


def _differences(ladders: Sequence[Ladder], a: Combination, b: Combination) -> Iterator[str]:
    """What makes a lead more than a matter of protocol and algorithms."""
    if a.credential != b.credential:
        yield f"A uses {_CREDENTIALS[a.credential]} and B {_CREDENTIALS[b.credential]}"
    elif bool(a.client_auth) != bool(b.client_auth):
        yield f"only {'A' if a.client_auth else 'B'} authenticates the client"
    if ladders[0].connects != ladders[1].connects:
        yield f"only {'A' if ladders[0].connects else 'B'} needs a TCP connect"


def _start(ladders: Sequence[Ladder]) -> str:
    connects = [duration(one.row["connect_ms"]) for one in ladders if one.connects]
    if len(connects) == len(ladders):
        return f"The times start after the TCP connect, which takes another {connects[0]}."
    included = f", so one includes a TCP connect of {connects[0]}" if connects else ""
    return f"The times start at the first packet{included}."


def _spending(ladder: Ladder) -> str:
    row = ladder.row
    costs = [f"moves {number((row['up_B'] + row['down_B']) / 1000)} kB"]
    if row["crypto_ms"]:
        costs.append(f"computes for {duration(row['crypto_ms'])} on the device")
    if ladder.stalled_ms:
        costs.append(f"waits {duration(ladder.stalled_ms)} for a window to open")
    if row["retransmitted_B"]:
        costs.append(f"retransmits {number(row['retransmitted_B'] / 1000)} kB without any loss")
    return f"{ladder.name[0]} is {combination_words(row)}. It {listed(costs)}."


def _workings(ladders: Sequence[Ladder], part: str) -> list[Row]:
    return [
        {"handshake": one.name, "evidence": one.row["evidence"].get("up_B")}
        | (row if isinstance(row, dict) else row._asdict())
        for one in ladders
        for row in getattr(one.workings, part)
    ]


def _on_one_clock(ladder: Ladder, both_connect: bool) -> dict[str, Any]:
    """A ladder's values as the answer counts them: with its connect, if the other has none."""
    row, added_ms = ladder.summary(), 0 if both_connect else ladder.row["connect_ms"]
    moments = [field for field in MOMENTS if row[field] is not None]
    ranges = {field: [end + added_ms for end in row["range"].get(field, ())] for field in moments}
    return row | {one: row[one] + added_ms for one in moments} | {"range": row["range"] | ranges}


def _cell(row: Row, field: str, unit: int) -> str | None:
    if row[field] is None:
        return None
    # The answer names the moments to three digits, and a reader looks for the same number here.
    return with_range(row, field, unit, number(row[field] / unit) if field in MOMENTS else "")


def _values_table(ladders: Sequence[Ladder]) -> Table:
    both_connect = all(one.connects for one in ladders)
    rows = {one.name: _on_one_clock(one, both_connect) for one in ladders}
    lines, data = [], []
    for field, label in _WORDS["values"].items():
        unit = 1024 if field in ("ram_B", "flash_B") else 1000
        basis = "ready_ms" if field == "stalled_ms" else field
        grades = [Grade(grade) for row in rows.values() if (grade := row["evidence"].get(basis))]
        evidence = {"evidence": weakest(grades) if grades else None}
        values = {name: row[field] and row[field] / unit for name, row in rows.items()}
        data.append({"figure": label, **values, **evidence})
        if any(values.values()):
            cells = {name: _cell(row, field, unit) for name, row in rows.items()}
            lines.append({"value": label, "field": basis, **cells, **evidence})
    columns = {"value": "Value (likely range)", **{name: name for name in rows}}
    caption = _start(ladders) if any(one.connects for one in ladders) else ""
    return Table("Values", lines, columns | {"evidence": "Evidence"}, caption, data=data)
