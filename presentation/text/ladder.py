"""Two handshakes on one link, taken apart: where their time and bytes go."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...analysis.labels import protocol_label
from ...data.formatting import listed, number
from ...data.store import Store
from ...models.transports.types import Event
from ...planner.prediction import Explanation, Predictor, explain
from ...planner.scenario import Scenario
from ...planner.sweeps import Result
from .wording import combination_words

_MOMENTS = ("ready_ms", "authenticated_ms", "finished_ms", "response_ms")


class Ladder(NamedTuple):
    """One handshake: its prediction, and the workings behind it."""

    name: str
    row: dict[str, Any]
    workings: Explanation

    @property
    def flights(self) -> list[list[Event]]:
        """The timeline's messages, in runs that one side sends."""
        messages = (event for event in self.workings.timeline if event.kind == "message")
        return [list(flight) for _, flight in groupby(messages, key=lambda event: event.side)]

    @property
    def connects(self) -> bool:
        """Whether a TCP connect comes first. Datagrams have neither that nor a window."""
        return any(event.kind == "syn" for event in self.workings.timeline)

    @property
    def finishes(self) -> bool:
        """Whether it has times, and does not give up before its end."""
        gives_up = self.row["obstacles"] and self.row["total_p95_ms"] is None
        return self.row["ready_ms"] is not None and not gives_up

    @property
    def stalled_ms(self) -> float | None:
        """How long data waits for a window to open."""
        timeline = self.workings.timeline
        return (
            _covered_ms(event for event in timeline if event.kind == "stall") if timeline else None
        )

    def summary(self) -> dict[str, float | None]:
        """The prediction's times and bytes, with those that only the timeline tells."""
        unreached = {} if self.finishes else dict.fromkeys(_MOMENTS)
        return self.row | {"stalled_ms": self.stalled_ms} | unreached


def _covered_ms(events: Iterable[Event]) -> float:
    covered_ms = reached_ms = 0.0
    for event in sorted(events, key=lambda event: event.start_ms):
        covered_ms += max(0, event.end_ms - max(event.start_ms, reached_ms))
        reached_ms = max(reached_ms, event.end_ms)
    return covered_ms


def ladder_of(letter: str, scenario: Scenario, store: Store | None = None) -> Ladder:
    """The ladder of a scenario's one combination."""
    predictor, combination = Predictor(scenario, store), scenario.combination()
    name = f"{letter}: {protocol_label(combination._asdict(), scenario.catalogue)}"
    return Ladder(name, predictor.predict().row(), explain(predictor, combination))


def _race(ladders: Sequence[Ladder], field: str, achievement: str) -> str:
    """Where only one of the two connects, that counts against it."""
    both_connect = all(one.connects for one in ladders)

    def time_ms(ladder: Ladder) -> float:
        return float(ladder.row[field] + (0 if both_connect else ladder.row["connect_ms"]))

    fast, slow = sorted(ladders, key=time_ms)
    fast_s, slow_s = time_ms(fast) / 1000, time_ms(slow) / 1000
    if Result(fast_s, slow_s).winner is None:
        return f"Both {achievement} after {number(fast_s)} s."
    return (
        f"{_called(fast)} is the first to {achievement}: after {number(fast_s)} s, "
        f"against {number(slow_s)} s for {_called(slow)}."
    )


def _called(ladder: Ladder) -> str:
    letter, _, protocol = ladder.name.partition(": ")
    return f"{protocol} ({letter})"


def _spending(ladder: Ladder) -> str:
    row = ladder.row
    costs = [f"moves {number((row['up_B'] + row['down_B']) / 1000)} kB"]
    if row["crypto_ms"]:
        costs.append(f"computes for {number(row['crypto_ms'] / 1000)} s on the device")
    if ladder.stalled_ms:
        costs.append(f"waits {number(ladder.stalled_ms / 1000)} s for a window to open")
    if row["retransmitted_B"]:
        costs.append(f"retransmits {number(row['retransmitted_B'] / 1000)} kB without any loss")
    return f"{ladder.name[0]} is {combination_words(row)}. It {listed(costs)}."


def _start(ladders: Sequence[Ladder]) -> str:
    connects_s = [number(one.row["connect_ms"] / 1000) for one in ladders if one.connects]
    if len(connects_s) == len(ladders):
        return f"The times start after the TCP connect, which takes another {connects_s[0]} s."
    included = f", so one includes a TCP connect of {connects_s[0]} s" if connects_s else ""
    return f"The times start at the first packet{included}."


def answer_of(ladders: Sequence[Ladder]) -> list[str]:
    """Which of two handshakes is faster, and what each spends. The first sentence stands alone."""
    untimed = [_called(ladder) for ladder in ladders if ladder.row["ready_ms"] is None]
    if untimed:
        return [f"The time of {' and '.join(untimed)} is unknown; the warnings say why."]
    obstacles = dict.fromkeys(obstacle for one in ladders for obstacle in one.row["obstacles"])
    if unfinished := [_called(ladder) for ladder in ladders if not ladder.finishes]:
        return [f"On this link, {listed(unfinished)} cannot finish the handshake.", *obstacles]
    return [
        _race(ladders, "ready_ms", "let the client send"),
        f"{_race(ladders, 'authenticated_ms', 'authenticate the server')} {_start(ladders)}",
        *map(_spending, ladders),
        *obstacles,
    ]
