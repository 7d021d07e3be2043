"""What loss adds, from seeded trials of the same event simulation.

Each stage (the connect, then each flight) is simulated on its own, and a trial's delays are summed.
So every conversation whose flights have the same numbers of segments shares its trials.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple

from ..random_loss import Losses, LossGaps, TrialCache, percentiles_ms
from ..types import Traffic
from .connect import MSS_OPTION_B, Connection, connect
from .flights import Direction
from .transfer import Transfer

TRIALS = 2000
PACKETS_PER_STAGE = 12_000
"""Long flights get fewer trials: their many losses average out."""
_MIN_TRIALS = ((128, 200), (256, 100), (1024, 40), (math.inf, 20))
_SIMULATED_LENGTHS = (*range(1, 11), 12, 16, 24, 32, 48, 64, 128, 256, 1024)
_EXTRA_RETRIES = 100

Shape = tuple[int, int, int]
Cost = tuple[float, float, float]
"""A trial's delay in ms, and its extra packets out and back."""


class Stage(NamedTuple):
    """Each trial's delay (infinite where a stack gave up), and the means of the others."""

    delays_ms: list[float]
    mean_delay_ms: float
    extra_packets: float
    extra_acks: float


def _stage(results: list[Cost]) -> Stage:
    finished = [result for result in results if result[0] < math.inf] or [(0.0, 0.0, 0.0)]
    delay_ms, packets, acks = (max(0.0, fmean(column)) for column in zip(*finished, strict=True))
    return Stage([result[0] for result in results], delay_ms, packets, acks)


def _interpolate(short: Stage, long: Stage, weight: float) -> Stage:
    def mix(low: float, high: float) -> float:
        return low * (1 - weight) + high * weight

    delays_ms = list(map(mix, short.delays_ms, long.delays_ms))
    return Stage(delays_ms, *map(mix, short[1:], long[1:]))


class Trials:
    """The lossy trials of one path."""

    def __init__(
        self, directions: Sequence[Direction], lossless: Connection, loss_pct: float, seed: int
    ) -> None:
        self._directions = directions
        self._lossless = lossless
        self._loss_gaps = LossGaps(loss_pct, seed)
        self._connections = list(
            map(TrialCache(self._loss_gaps, 0, self._simulate_connect).result, range(TRIALS))
        )
        self.connect = _stage([self._connect_cost(lossy) for lossy in self._connections])
        self.flight = cache(self._flight)
        self.percentiles = cache(self._percentiles)
        self.means = cache(self._means)

    def _simulate_connect(self, losses: Losses) -> Connection:
        # A stack that gives up even without loss is simulated as if its limit had been raised.
        extra = _EXTRA_RETRIES if self._lossless.gives_up else 0
        lossy = connect(self._directions[0].route, losses, extra)
        return lossy._replace(connect_ms=math.inf) if lossy.gives_up else lossy

    def _connect_cost(self, lossy: Connection) -> Cost:
        lossless = self._lossless
        return (
            lossy.connect_ms - lossless.connect_ms,
            len(lossy.syns) - len(lossless.syns),
            len(lossy.syn_acks) - len(lossless.syn_acks),
        )

    def _flight(self, index: int, shape: Shape) -> Stage:
        """A flight's trials; between the lengths that are simulated, they are interpolated."""
        segments, last_B, window = shape
        place = bisect_left(_SIMULATED_LENGTHS, segments)
        if place == len(_SIMULATED_LENGTHS):
            longest = self.flight(index, (_SIMULATED_LENGTHS[-1], last_B, window))
            scale = segments / _SIMULATED_LENGTHS[-1]
            delays_ms = [delay_ms * scale for delay_ms in longest.delays_ms]
            return Stage(delays_ms, *(mean * scale for mean in longest[1:]))
        if _SIMULATED_LENGTHS[place] == segments:
            return self._simulate_flight(index, shape)
        short, long = _SIMULATED_LENGTHS[place - 1 : place + 1]
        return _interpolate(
            self.flight(index, (short, last_B, window)),
            self.flight(index, (long, last_B, window)),
            (segments - short) / (long - short),
        )

    def _simulate_flight(self, index: int, shape: Shape) -> Stage:
        segments, last_B, window = shape
        direction = self._directions[index]
        lossless = direction.transfer(*shape)
        extra = _EXTRA_RETRIES if lossless.gives_up else 0

        def cost(start: int, rtt_error_ms: float, losses: Losses) -> Cost:
            lossy = Transfer(direction.route, segments, last_B, start, losses, extra, rtt_error_ms)
            if len(lossy.delivered_ms) < segments:
                return math.inf, 0, 0
            return (
                max(0.0, lossy.delivered_ms[-1] - lossless.delivered_ms[-1]),
                len(lossy.packets) - len(lossless.packets),
                lossy.ack_count - lossless.ack_count,
            )

        @cache
        def trial_cache(start: int, rtt_error_ms: float) -> TrialCache[Cost]:
            return TrialCache(self._loss_gaps, index + 1, partial(cost, start, rtt_error_ms))

        packets = len(lossless.packets)
        fewest = next(trials for most, trials in _MIN_TRIALS if packets <= most)
        trials = max(fewest, PACKETS_PER_STAGE // packets)
        costs: list[Cost] = []
        for trial, connection in enumerate(self._connections[:trials]):
            if connection.connect_ms == math.inf:
                costs.append((math.inf, 0, 0))
                continue
            start = self._initial_window(index, connection, window)
            rtt_error_ms = 0.0 if index else connection.rtt_error_ms
            costs.append(trial_cache(start, rtt_error_ms).result(trial))
        return _stage(costs)

    def _initial_window(self, index: int, connection: Connection, window: int) -> int:
        """Retransmissions during the connect shrink each end's initial congestion window."""
        lossless = self._lossless
        if index == 0 and connection.client_window < lossless.client_window:
            return connection.client_window
        if index == 1 and connection.server_window < lossless.server_window:
            return connection.server_window
        return window

    def _percentiles(self, shapes: tuple[Shape, ...]) -> list[float]:
        """The median and 95th percentile of the summed delay."""
        stages = [self.connect, *(self.flight(*flight) for flight in enumerate(shapes))]
        return percentiles_ms(stage.delays_ms for stage in stages)

    def _means(self, shapes: tuple[Shape, ...]) -> tuple[float, Traffic]:
        """The mean delay and extra traffic of the connect and these flights."""
        header_B = self._directions[0].route.header_B
        _, delay_ms, *packets = self.connect
        size_B = [count * (header_B + MSS_OPTION_B) for count in packets]
        for index, shape in enumerate(shapes):
            _, flight_delay_ms, extra_packets, extra_acks = self.flight(index, shape)
            out, back = index % 2, 1 - index % 2
            delay_ms += flight_delay_ms
            size_B[out] += extra_packets * (shape[1] + header_B)
            size_B[back] += extra_acks * header_B
            packets[out] += extra_packets
            packets[back] += extra_acks
        return delay_ms, Traffic(*size_B, *packets)
