"""Seeded, independent packet loss.

A trial is a list of gaps between losses. Trial ``i`` uses the same random numbers at every loss
rate and flight size, so that comparisons between them are not changed by chance.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Generic, TypeVar

SEED = 2022
_POOL = 8191
_STRIDE = 37
_LONGEST_GAP = 1e15
_MAX_CACHED_LOSSES = 4
_IRRATIONALS = tuple(math.sqrt(prime) for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23))

Result = TypeVar("Result")


class LossGaps:
    """The gaps of each trial of each stage (the connect, then each flight)."""

    def __init__(self, loss_pct: float, seed: int = SEED) -> None:
        self._log_delivered = math.log1p(-loss_pct / 100) if loss_pct < 100 else -math.inf
        self._shift, *self._pool = _uniforms(seed)

    def gap(self, stage: int, trial: int, losses: int) -> float:
        """How many packets get through after this many losses, before the next.

        First gaps are spread evenly over the trials (a Kronecker sequence), which makes the
        percentiles stable.
        """
        if not self._log_delivered:
            return math.inf
        if losses:
            uniform = self._pool[(trial * _STRIDE + stage * 1009 + losses) % _POOL]
        else:
            uniform = (self._shift + trial * _IRRATIONALS[stage % len(_IRRATIONALS)]) % 1
        gap = math.log1p(-uniform) / self._log_delivered
        return gap // 1 if gap < _LONGEST_GAP else _LONGEST_GAP


@cache
def _uniforms(seed: int) -> list[float]:
    draw = random.Random(seed).random
    return [draw() for _ in range(1 + _POOL)]


class Losses:
    """Decides which packets of one trial are lost."""

    def __init__(self, loss_gaps: LossGaps, stage: int, trial: int) -> None:
        self._loss_gaps, self._stage, self._trial = loss_gaps, stage, trial
        self._gap = loss_gaps.gap(stage, trial, 0)
        self.gaps: list[float] = []
        self.since_last = 0

    def drops_next(self) -> bool:
        """Whether the next packet is lost."""
        if self.since_last < self._gap:
            self.since_last += 1
            return False
        self.gaps.append(self._gap)
        self._gap = self._loss_gaps.gap(self._stage, self._trial, len(self.gaps))
        self.since_last = 0
        return True


class TrialCache(Generic[Result]):
    """Simulates only once for all trials that lose the same packets."""

    def __init__(
        self, loss_gaps: LossGaps, stage: int, simulate: Callable[[Losses], Result]
    ) -> None:
        self._loss_gaps, self._stage, self._simulate = loss_gaps, stage, simulate
        self._seen: dict[tuple[float, ...], tuple[int, Result]] = {}

    def result(self, trial: int) -> Result:
        """The outcome of a trial."""
        gaps: tuple[float, ...] = ()
        for count in range(_MAX_CACHED_LOSSES + 1):
            gap = self._loss_gaps.gap(self._stage, trial, count)
            seen = self._seen.get(gaps)
            if seen and gap >= seen[0]:
                return seen[1]
            gaps += (gap,)
        losses = Losses(self._loss_gaps, self._stage, trial)
        result = self._simulate(losses)
        if len(losses.gaps) <= _MAX_CACHED_LOSSES:
            self._seen[tuple(losses.gaps)] = (losses.since_last, result)
        return result


def percentiles_ms(stages: Iterable[Sequence[float]]) -> list[float]:
    """The median and 95th percentile of the trials' delays, each summed over the stages."""
    totals_ms = sorted(map(sum, zip(*stages, strict=False)))
    return [totals_ms[math.ceil(share * len(totals_ms)) - 1] for share in (0.5, 0.95)]
