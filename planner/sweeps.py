"""Two combinations, timed while the link changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise, repeat
from typing import Any, NamedTuple

from ..data.errors import InputError
from ..data.notice import Notice
from ..data.row import Row
from ..data.store import StoreLike
from ..models.transports.types import Conversation, Link, Outcome
from .evaluator import Evaluator
from .prediction import Predictor
from .ranges.measured_errors import transport_error
from .scenario import Combination, Scenario

RTT_MS = (1.0, 10_000.0)
DOWN_KBPS = (10.0, 100_000.0)
_MOST_STEPS = 80


def log_steps(span: tuple[float, float], covered: Sequence[float], per_decade: int) -> list[float]:
    """Evenly spaced on a log axis, over ``span`` and as far beyond as ``covered`` lies."""
    low, *_, high = sorted(filter(None, (*span, *covered)))
    first = math.floor(per_decade * math.log10(low))
    last = math.ceil(per_decade * math.log10(high))
    stride = math.ceil((last - first) / _MOST_STEPS)
    steps = range(first, last + stride, stride)
    return [float(f"{10 ** (step / per_decade):.3g}") for step in steps]


Evaluators = Sequence[Evaluator]

MOMENTS = ("ready_ms", "authenticated_ms")
PERCENTILES = ("total_p50_ms", "total_p95_ms")
_OF_THE_PRODUCT = ("weak-cell", "shelf-life-too-short", "reports-overlap", "data-over-limit")
_OF_THE_POLICY = ("not-allowed", "suite-not-allowed", "past-deadline")
_OF_THE_BOOTLOADER = ("boot-policy", "boot-key-runs-out")
TIE_PCT = 0.5
"""A smaller lead counts as none."""


class Result(NamedTuple):
    """One time of each combination. It is None where the connection would fail."""

    first_ms: float | None
    second_ms: float | None

    @property
    def lead_pct(self) -> float | None:
        """What the faster saves of the slower's time: positive where the first is faster."""
        if self.first_ms is None or self.second_ms is None:
            return None
        slower_ms = max(self.first_ms, self.second_ms)
        return 100 * (self.second_ms - self.first_ms) / slower_ms if slower_ms else 0.0

    @property
    def winner(self) -> int | None:
        """0 for the first and 1 for the second. None for a tie, or where a time is missing."""
        lead_pct = self.lead_pct
        return None if lead_pct is None or abs(lead_pct) < TIE_PCT else int(lead_pct < 0)


class Race:
    """Two handshakes, each from a scenario of its own, on the first one's link or on any other."""

    def __init__(
        self, first: Scenario, second: Scenario, store: StoreLike = None, names: Sequence[str] = ()
    ) -> None:
        self.scenarios, self.names = (first, second), names
        self.combinations = (first.combination(), second.combination())
        self._predictors = (Predictor(first, store), Predictor(second, store))
        self.evaluators: Evaluators = [one.evaluator for one in self._predictors]
        self.link = self.evaluators[0].link
        self._handshakes = [
            (one.protocol, _conversation(evaluator, one))
            for evaluator, one in zip(self.evaluators, self.combinations, strict=True)
        ]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The two predictions."""
        return [one.predict().row() for one in self._predictors]

    def on(self, link: Link) -> Evaluators:
        """The two on another link."""
        return [one.on(link) for one in self.evaluators]

    def without_loss(self, evaluators: Evaluators = ()) -> dict[str, Result]:
        """Each of ``MOMENTS``, counted from the end of the connect if both have one."""
        both = zip(evaluators or self.evaluators, self._handshakes, strict=True)
        outcomes = [evaluator.run(*handshake) for evaluator, handshake in both]
        connects = all(one.connect_ms for one in outcomes)

        def time_ms(one: Outcome, limit_ms: float, field: str) -> float | None:
            fails = one.gives_up or one.finished_ms > limit_ms
            return None if fails else getattr(one, field) + one.connect_ms * (not connects)

        return {
            field: Result(*map(time_ms, outcomes, self._limits_ms, repeat(field)))
            for field in MOMENTS
        }

    def under_loss(self, evaluators: Evaluators = ()) -> dict[str, Result]:
        """Each of ``PERCENTILES``, with the connect."""
        both = zip(evaluators or self.evaluators, self._handshakes, strict=True)
        outcomes = [
            time_ms and one.under_loss(*run)
            for (one, run), time_ms in zip(
                both, self.without_loss(evaluators)["ready_ms"], strict=True
            )
        ]
        return {
            field: Result(*(getattr(one, field, None) for one in outcomes)) for field in PERCENTILES
        }

    def winner(self, result: Result) -> int | None:
        """The faster one's index. None where a connection fails, or the lead is within its error.

        That error is the transport model's, and what the lead loses when the device's crypto
        runs at the least favourable end of its range.
        """
        if (faster := result.winner) is None:
            return None
        fast_ms, slow_ms = sorted(filter(None, result))
        lost_ms = max(shifts[faster] - shifts[1 - faster] for shifts in self._cpu_shifts_ms)
        error_ms = math.hypot(self.error_pct / 100 * slow_ms, max(lost_ms, 0))
        return faster if slow_ms - fast_ms > error_ms else None

    @cached_property
    def error_pct(self) -> float:
        """The error that the transport's model adds to a lead."""
        return lead_error_pct([one.protocol for one in self.combinations])

    @cached_property
    def _limits_ms(self) -> list[float]:
        """How long each may take: its server's time-out, or 0 if no link would let it work."""
        limits_ms = []
        for evaluator, run, row in zip(self.evaluators, self._handshakes, self.rows, strict=True):
            server, of_link = evaluator.costs.server, evaluator.run(*run).advice
            lasting = [
                one
                for one in connection_obstacles(row)
                if one != of_link and one.code != "server-times-out"
            ]
            timeout_s = server.is_stated and server.table(run[0]).handshake_timeout_s
            limits_ms.append(0 if lasting else 1000 * (timeout_s or math.inf))
        return limits_ms

    @cached_property
    def _cpu_shifts_ms(self) -> list[list[float]]:
        """How much longer each handshake computes on a fast device, and on a slow one."""
        return [
            [
                ends[end] - row["crypto_ms"] if (ends := row["range"].get("crypto_ms")) else 0.0
                for row in self.rows
            ]
            for end in (0, 1)
        ]


def stops_handshake(obstacle: Notice) -> bool:
    """Every obstacle does, except those of the battery, the policy and the bootloader."""
    return obstacle.code not in (*_OF_THE_PRODUCT, *_OF_THE_POLICY, *_OF_THE_BOOTLOADER)


def connection_obstacles(row: Row) -> list[Notice]:
    """Why a prediction's connection would fail."""
    return list(filter(stops_handshake, row["obstacles"]))


def lead_error_pct(protocols: Sequence[str]) -> float:
    """The error of the transports' models. An uncertain link moves both times alike."""
    return 100 * max(transport_error(one).spread().above for one in protocols)


def _conversation(evaluator: Evaluator, combination: Combination) -> Conversation:
    conversation = evaluator.costs.timed(combination).conversation
    if conversation is None:
        raise InputError(
            f"The time of {' / '.join(combination.algorithms)} on this device is unknown",
            "Pick other algorithms, or give their cycles under [algorithms.NAME].",
        )
    return conversation


def with_rate(link: Link, down_kbps: float) -> Link:
    """``link`` with another rate down, and the rate up in proportion."""
    return replace(link, down_kbps=down_kbps, up_kbps=link.up_kbps * (down_kbps / link.down_kbps))


_PER_DECADE = 12
_SETTINGS = {
    "receive_window_B": ("tcp.receive_window_B", (600.0, 64_000.0)),
    "initial_rto_ms": ("dtls.initial_rto_ms", (250.0, 30_000.0)),
}
_LOSSES_PCT = (0.0, 1.0, 2.0, 3.0, 5.0, 7.5, 10.0, 15.0, 20.0)
_BISECTIONS = 12


class Crossing(NamedTuple):
    """Above ``at``, the combination with the index ``winner`` leads, where the other did."""

    at: float
    winner: int
    time_ms: float


@dataclass(frozen=True)
class Sweep:
    """For each field, a result at each of ``values``, among which is the scenario's ``own``."""

    race: Race
    key: str
    own: float
    values: list[float]
    results: dict[str, list[Result]]
    crossings: dict[str, list[Crossing]]


def sweep(race: Race, key: str) -> Sweep:
    """Both combinations' times while ``key`` changes and the rest of the scenario stays."""
    own, steps, evaluator_at = _steps(race, key)
    lossy = key == "loss_pct"

    def results_at(value: float) -> dict[str, Result]:
        return (race.under_loss if lossy else race.without_loss)(evaluator_at(value))

    values = sorted({*steps, own})
    points = list(map(results_at, values))
    results = {
        field: [point[field] for point in points] for field in (PERCENTILES if lossy else MOMENTS)
    }
    # Percentiles come from trials, and are too slow and too rough to search between two steps.
    bisections = 0 if lossy else _BISECTIONS
    crossings = {
        field: _crossings(values, line, field, results_at, bisections)
        for field, line in results.items()
    }
    return Sweep(race, key, own, values, results, crossings)


def _steps(race: Race, key: str) -> tuple[float, Sequence[float], Callable[[float], Evaluators]]:
    """The scenario's own value, the others to try, and the evaluators at each."""
    scenario, link = race.scenarios[0], race.link
    if key == "rtt_ms":
        steps = log_steps(RTT_MS, [link.rtt_ms], _PER_DECADE)
        return link.rtt_ms, steps, lambda rtt_ms: race.on(replace(link, rtt_ms=rtt_ms))
    if key == "down_kbps":
        steps = log_steps(DOWN_KBPS, [link.down_kbps], _PER_DECADE)
        return link.down_kbps, steps, lambda kbps: race.on(with_rate(link, kbps))
    if key == "loss_pct":
        return link.loss_pct, _LOSSES_PCT, lambda pct: race.on(replace(link, loss_pct=pct))
    path, span = _SETTINGS[key]
    own = scenario.figure(path).value
    steps = log_steps(span, [own], 2 * _PER_DECADE)
    return (
        own,
        steps,
        lambda value: [Evaluator(one.vary({path: round(value)})) for one in race.scenarios],
    )


def _crossings(
    values: Sequence[float],
    results: Sequence[Result],
    field: str,
    results_at: Callable[[float], dict[str, Result]],
    bisections: int,
) -> list[Crossing]:
    pairs = zip(values, results, strict=True)
    decided = [(value, one.winner, one) for value, one in pairs if one.winner is not None]
    found = []
    for (low, before, _), (high, after, result) in pairwise(decided):
        if before == after:
            continue
        for _step in range(bisections):
            middle = (low + high) / 2
            between = results_at(middle)[field]
            if between.lead_pct and int(between.lead_pct < 0) == after:
                high, result = middle, between
            else:
                low = middle
        found.append(Crossing(high, after, result[after] or 0.0))
    return found


class Zone(NamedTuple):
    """From ``low`` to ``high``, the same handshake wins, or none does."""

    low: float
    high: float
    winner: int | None
    fails: bool


def zones(race: Race, key: str, field: str) -> list[Zone]:
    """Who reaches ``field`` first while ``key`` changes, in order."""
    own, steps, evaluators_at = _steps(race, key)

    def outcome_at(value: float) -> tuple[int | None, bool]:
        result = race.without_loss(evaluators_at(value))[field]
        return race.winner(result), result.lead_pct is None

    runs = groupby(sorted({*steps[::2], own} - {0}), outcome_at)
    return [Zone(run[0], run[-1], *outcome) for outcome, values in runs for run in [list(values)]]


_MAP_PER_DECADE = 3


@dataclass(frozen=True)
class WinnerMap:
    """``results`` has a list for each rate, with a result for each round trip."""

    race: Race
    field: str
    rtts_ms: list[float]
    rates_kbps: list[float]
    results: list[list[Result]]
    own: Result
    """On the scenario's own link."""


def winner_map(race: Race, field: str = "ready_ms", links: Sequence[Link] = ()) -> WinnerMap:
    """Who reaches ``field`` first on a grid of links, which covers the race's own and ``links``."""
    covered = [race.link, *links]
    rtts_ms = log_steps(RTT_MS, [one.rtt_ms for one in covered], _MAP_PER_DECADE)
    rates_kbps = log_steps(DOWN_KBPS, [one.down_kbps for one in covered], _MAP_PER_DECADE)
    results = [
        [race.without_loss(race.on(replace(link, rtt_ms=ms)))[field] for ms in rtts_ms]
        for link in (with_rate(race.link, kbps) for kbps in rates_kbps)
    ]
    return WinnerMap(race, field, rtts_ms, rates_kbps, results, race.without_loss()[field])
