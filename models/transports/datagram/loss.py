"""What random loss adds to a handshake, from seeded trials.

A handshake has three stages: the hellos until the server answers, the server's flight, and the
rest. Each is simulated on its own, with loss in that stage only, and a trial's delays are summed.
So similar handshakes share their trials.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import groupby, starmap

from ..random_loss import Losses, LossGaps, TrialCache, percentiles_ms
from ..types import NO_TRAFFIC, Traffic
from .path import COOKIE_REQUESTS, DatagramPath, Fragment, Fragments
from .trial import Trial

_MOST_TRIALS = 400
_FEWEST_TRIALS = 20
_MOST_DATAGRAMS = 4_000
"""Trials stop at this much work, which only a flood of retransmissions reaches early."""
_EXACT_COUNT = 8
_NEGLIGIBLE_RTO_SHARE = 0.25
_SHORT_B = 100
_USUAL_FILL = 0.8

Flights = tuple[Fragments, ...]
Stage = tuple[list[float], float, Traffic]
"""Each trial's delay (infinite where an end gave up), their mean, and the mean extra traffic."""


class Trials:
    """The lossy trials of one path. ``limit_ms`` says when a handshake counts as never ending."""

    def __init__(self, path: DatagramPath, seed: int, limit_ms: Callable[[Flights], float]) -> None:
        self._path, self._limit_ms = path, limit_ms
        self._gaps = LossGaps(path.link.loss_pct, seed)
        self._rough = lru_cache(maxsize=4096)(self._rough_flight)
        self._stage, self._sum = cache(self._simulate), cache(self._summed)
        self._stages = cache(self._split)

    def rough(self, flights: Flights) -> Flights:
        """The flights with rounded sizes and CPU times, on which loss hardly depends."""
        return tuple(map(self._rough, flights))

    def added(self, flights: Flights, stages: int = 3) -> tuple[list[float], float, Traffic]:
        """The median and 95th percentile of the delay, its mean, and the mean extra traffic."""
        return self._sum(self._stages(self.rough(flights))[:stages])

    def _split(self, flights: Flights) -> tuple[Flights, ...]:
        main, stages = _main_of(flights), []
        for stage, own in enumerate((range(main), [main], range(main + 1, len(flights)))):
            # The server's timer runs on while the client checks its flight.
            others = (_shortest(one, stage == 2 and at == main) for at, one in enumerate(flights))
            alone = tuple(flights[at] if at in own else one for at, one in enumerate(others))
            stages.append(alone)
        return tuple(stages)

    def _summed(self, stages: tuple[Flights, ...]) -> tuple[list[float], float, Traffic]:
        delays_ms, means_ms, traffics = zip(*starmap(self._stage, enumerate(stages)), strict=True)
        traffic = Traffic._make(map(sum, zip(*traffics, strict=True)))
        return percentiles_ms(delays_ms), sum(means_ms), traffic

    def _simulate(self, stage: int, flights: Flights) -> Stage:
        path, main, limit_ms, work = self._path, _main_of(flights), self._limit_ms(flights), 0

        def simulate(losses: Losses | None) -> tuple[float, Traffic]:
            nonlocal work

            def is_lost(trial: Trial) -> bool:
                now = (trial.server.awaited > main) + (trial.client.awaited > main)
                return now == stage and losses is not None and losses.drops_next()

            trial = Trial(flights, path, path.initial_rto_ms, limit_ms, is_lost)
            work += trial.up.datagrams + trial.down.datagrams
            done_ms = trial.client.done_ms
            return math.inf if done_ms is None else done_ms, trial.traffic

        lossless_ms, lossless = simulate(None)
        if lossless_ms == math.inf:
            # Rounding has tipped a flood of retransmissions into one that never ends.
            return [0.0] * _MOST_TRIALS, 0.0, NO_TRAFFIC
        trials = TrialCache(self._gaps, stage, simulate)
        results: list[tuple[float, Traffic]] = []
        while len(results) < (_MOST_TRIALS if work < _MOST_DATAGRAMS else _FEWEST_TRIALS):
            results.append(trials.result(len(results)))
        # A loss can thin out a flood of retransmissions, but no prediction counts on that.
        added_ms = [max(0.0, time_ms - lossless_ms) for time_ms, _ in results]
        finite_ms = [one for one in added_ms if one < math.inf] or [0.0]
        columns = zip(*(traffic for _, traffic in results), strict=True)
        extra = (
            sum(column) / len(results) - base
            for column, base in zip(columns, lossless, strict=True)
        )
        repeated_ms = (added_ms * math.ceil(_MOST_TRIALS / len(results)))[:_MOST_TRIALS]
        return (
            repeated_ms,
            sum(finite_ms) / len(finite_ms),
            Traffic._make(max(0.0, one) for one in extra),
        )

    def _rough_flight(self, flight: Fragments) -> Fragments:
        least_ms = self._path.initial_rto_ms * _NEGLIGIBLE_RTO_SHARE
        long_B = round(_USUAL_FILL * self._path.datagram_B)
        rough: list[Fragment] = []
        for name, run in groupby(flight, key=_part):
            _, sizes_B, _, _, sends_ms, receives_ms = zip(*run, strict=True)
            start, count = len(rough), len(sizes_B)
            if count > _EXACT_COUNT:
                count = round(_rounded(count, 3))
            size_B = long_B if 3 * max(sizes_B) > long_B else min(_SHORT_B, long_B)
            send_ms, receive_ms = (
                _rounded(total_ms, 1) if total_ms > least_ms else 0.0
                for total_ms in (sum(sends_ms), sum(receives_ms))
            )
            rough += [Fragment(name, size_B, start, start + count, 0.0, 0.0)] * count
            rough[start] = rough[start]._replace(send_ms=send_ms)
            rough[-1] = rough[-1]._replace(receive_ms=receive_ms)
        return tuple(rough)


def _main_of(flights: Flights) -> int:
    """The place of the server's flight."""
    return 3 if flights[1][0].message in COOKIE_REQUESTS else 1


def _shortest(flight: Fragments, keeps_cpu: bool) -> Fragments:
    """One short datagram for the flight's first message, and one for its last."""
    names = dict.fromkeys((flight[0].message, flight[-1].message))
    *first, last = (Fragment(name, _SHORT_B, at, at + 1, 0.0, 0.0) for at, name in enumerate(names))
    return (*first, last._replace(receive_ms=keeps_cpu * sum([one.receive_ms for one in flight])))


def _part(fragment: Fragment) -> str:
    return "Certificate" if fragment.message == "CertificateVerify" else fragment.message


def _rounded(value: float, steps_per_doubling: int) -> float:
    return 2 ** (round(math.log2(value) * steps_per_doubling) / steps_per_doubling)
