"""Two combinations, timed while the link changes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from ..data.errors import InputError
from ..models.transports.types import Conversation, Link, Outcome
from .evaluator import Evaluator
from .prediction import Predictor
from .ranges.measured_errors import transport_error
from .scenario import Combination, Scenario

RTT_MS = (1.0, 10_000.0)
DOWN_KBPS = (10.0, 100_000.0)
_MOST_STEPS = 80


def log_steps(span: tuple[float, float], own: float, per_decade: int) -> list[float]:
    """Evenly spaced on a log axis, over ``span`` and as far beyond as ``own`` lies."""
    low, high = (min(span[0], own), max(span[1], own)) if own else span
    first = math.floor(per_decade * math.log10(low))
    last = math.ceil(per_decade * math.log10(high))
    stride = math.ceil((last - first) / _MOST_STEPS)
    steps = range(first, last + stride, stride)
    return [float(f"{10 ** (step / per_decade):.3g}") for step in steps]


MOMENTS = ("ready_ms", "authenticated_ms")
PERCENTILES = ("total_p50_ms", "total_p95_ms")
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
    """The bytes and computation of two combinations, which no link changes.

    The second may have a scenario of its own, for another library or other chains.
    """

    def __init__(
        self,
        scenario: Scenario,
        first: Combination,
        second: Combination,
        second_scenario: Scenario | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self.predictor, self.names = Predictor(scenario), names
        predictors = (
            self.predictor,
            Predictor(second_scenario) if second_scenario else self.predictor,
        )
        self.link = self.predictor.evaluator.link
        self.combinations = (first, second)
        self._handshakes = [
            (one.protocol, _conversation(predictor, one))
            for predictor, one in zip(predictors, self.combinations, strict=True)
        ]

    def on(self, link: Link) -> Evaluator:
        """The scenario's transports on another link."""
        return Evaluator(self.predictor.scenario, link)

    def without_loss(self, evaluator: Evaluator) -> dict[str, Result]:
        """Each of ``MOMENTS``, counted from the end of the connect if both have one."""
        outcomes = [evaluator.run(name, one) for name, one in self._handshakes]
        connects = all(one.connect_ms for one in outcomes)

        def time_ms(one: Outcome, field: str) -> float | None:
            return None if one.gives_up else getattr(one, field) + one.connect_ms * (not connects)

        return {field: Result(*(time_ms(one, field) for one in outcomes)) for field in MOMENTS}

    def under_loss(self, evaluator: Evaluator) -> dict[str, Result]:
        """Each of ``PERCENTILES``, with the connect."""
        outcomes = [
            None if evaluator.run(name, one).gives_up else evaluator.under_loss(name, one)
            for name, one in self._handshakes
        ]
        return {
            field: Result(*(getattr(one, field, None) for one in outcomes)) for field in PERCENTILES
        }

    def error_pct(self) -> float:
        """The error of the lead."""
        return lead_error_pct([one.protocol for one in self.combinations])


def lead_error_pct(protocols: Sequence[str]) -> float:
    """The error of the transports' models. The other uncertainties move both times alike."""
    return 100 * max(transport_error(one).spread().above for one in protocols)


def _conversation(predictor: Predictor, combination: Combination) -> Conversation:
    conversation = predictor.costs.timed(combination).conversation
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


def _steps(race: Race, key: str) -> tuple[float, Sequence[float], Callable[[float], Evaluator]]:
    """The scenario's own value, the others to try, and the network at each."""
    scenario, link = race.predictor.scenario, race.link
    if key == "rtt_ms":
        steps = log_steps(RTT_MS, link.rtt_ms, _PER_DECADE)
        return link.rtt_ms, steps, lambda rtt_ms: race.on(replace(link, rtt_ms=rtt_ms))
    if key == "down_kbps":
        steps = log_steps(DOWN_KBPS, link.down_kbps, _PER_DECADE)
        return link.down_kbps, steps, lambda kbps: race.on(with_rate(link, kbps))
    if key == "loss_pct":
        return link.loss_pct, _LOSSES_PCT, lambda pct: race.on(replace(link, loss_pct=pct))
    path, span = _SETTINGS[key]
    own = scenario.figure(path).value
    steps = log_steps(span, own, 2 * _PER_DECADE)
    return own, steps, lambda value: Evaluator(scenario.vary({path: round(value)}))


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


_MAP_PER_DECADE = 4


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


def winner_map(
    scenario: Scenario, first: Combination, second: Combination, field: str = "ready_ms"
) -> WinnerMap:
    """Which combination reaches ``field`` first, on links around the scenario's."""
    return map_of(Race(scenario, first, second), field)


def map_of(race: Race, field: str) -> WinnerMap:
    """The same for a race that is already set up."""
    rtts_ms = log_steps(RTT_MS, race.link.rtt_ms, _MAP_PER_DECADE)
    rates_kbps = log_steps(DOWN_KBPS, race.link.down_kbps, _MAP_PER_DECADE)
    links = [with_rate(race.link, kbps) for kbps in rates_kbps]
    results = [
        [race.without_loss(race.on(replace(link, rtt_ms=ms)))[field] for ms in rtts_ms]
        for link in links
    ]
    own = race.without_loss(race.predictor.evaluator)[field]
    return WinnerMap(race, field, rtts_ms, rates_kbps, results, own)
