"""Finds the handshakes in a trace: by a marker pin, or where the current passes a threshold."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..records import PowerEvent
from .intervals import Intervals
from .samples import Floats

MOST_EVENTS = 100_000

_BINS_A_DECADE = 50
_FLOOR_DECADE = -7
_DECADES = _FLOOR_DECADE + (np.arange(9 * _BINS_A_DECADE) + 0.5) / _BINS_A_DECADE
_LEAST_STEP_DECADES = 0.08
_LEAST_SEPARATION = 2.0
_LEAST_SIGNAL_TO_NOISE = 2.8
_LEAST_SHARE = 0.01


@dataclass
class Levels:
    """How long the current spent at each level of a logarithmic scale, and how restlessly."""

    time_s: Floats = field(default_factory=lambda: np.zeros(len(_DECADES)))
    jumps_As: Floats = field(default_factory=lambda: np.zeros(len(_DECADES)))

    def add(self, batch: Intervals) -> None:
        """Count a batch in."""
        current_A = batch.starts.current_A
        decades = np.log10(np.maximum(current_A, 10.0**_FLOOR_DECADE))
        bins = ((decades - _FLOOR_DECADE) * _BINS_A_DECADE).astype(np.intp)
        jumps_A = np.abs(np.diff(current_A, append=current_A[-1]))
        self.time_s += np.bincount(bins, batch.duration_s, len(_DECADES))
        self.jumps_As += np.bincount(bins, jumps_A * batch.duration_s, len(_DECADES))

    def threshold_A(self) -> float | None:
        """The current that parts idle from active, or None where there are no two such levels.

        This is Otsu's split, among those whose sides stand clear of each other's spread and of
        the noise from one idle sample to the next.
        """
        weights = self.time_s / self.time_s.sum()
        moments = [weights * _DECADES**power for power in range(3)]
        below = np.cumsum([*moments, weights * 10**_DECADES], axis=1)
        above = below[:, -1:] - below
        with np.errstate(divide="ignore", invalid="ignore"):
            (idle, idle_spread), (active, active_spread) = map(_mean_and_spread, (below, above))
            step = active - idle
            noise_A = np.cumsum(self.jumps_As) / np.cumsum(self.time_s)
            is_clear = (
                (step > _LEAST_STEP_DECADES)
                & (step > _LEAST_SEPARATION * (idle_spread + active_spread))
                & (10**active - below[3] / below[0] > _LEAST_SIGNAL_TO_NOISE * noise_A)
                & (below[0] > _LEAST_SHARE)
                & (above[3] > _LEAST_SHARE * below[3, -1])
            )
            best = np.argmax(np.where(is_clear, below[0] * above[0] * step**2, 0))
        return float(10 ** ((idle[best] + active[best]) / 2)) if is_clear.any() else None


def _mean_and_spread(moments: Floats) -> tuple[Floats, Floats]:
    mean = moments[1] / moments[0]
    return mean, np.sqrt(np.maximum(moments[2] / moments[0] - mean**2, 0))


@dataclass
class Bursts:
    """Collects the stretches in which the device is active, across batches.

    A stretch is kept as running totals (time, charge, energy, gaps) at its start and its end,
    so that joining two takes in the pause between them.
    """

    merge_gap_s: float
    overflowed: bool = False
    _totals: Floats = field(default_factory=lambda: np.zeros(4))
    _opened: list[Floats] = field(default_factory=list)
    _closed: list[Floats] = field(default_factory=list)
    _peaks_A: list[float] = field(default_factory=list)
    _lines: list[int | None] = field(default_factory=list)

    def add(self, batch: Intervals, is_active: NDArray[np.bool_]) -> None:
        """Take in the next batch."""
        if self.overflowed:
            return
        energy_J = np.zeros_like(batch.charge_C) if batch.energy_J is None else batch.energy_J
        running = np.zeros((4, len(is_active) + 1))
        running[0] = np.append(batch.starts.time_s, batch.end_s)
        for row, values in enumerate((batch.charge_C, energy_J, batch.gap_s), 1):
            running[row, 1:] = np.cumsum(values)
            running[row] += self._totals[row]
        self._totals = running[:, -1].copy()
        edges = np.flatnonzero(np.diff(is_active, prepend=False, append=False))
        if not len(edges):
            return
        starts, ends = edges[::2], edges[1::2]
        is_apart = running[0, starts[1:]] - running[0, ends[:-1]] > self.merge_gap_s
        starts, ends = starts[np.append(True, is_apart)], ends[np.append(is_apart, True)]
        self.overflowed = len(self._opened) + len(starts) > MOST_EVENTS
        for start, end in () if self.overflowed else zip(starts, ends, strict=True):
            peak_A = float(batch.starts.current_A[start:end].max())
            if self._closed and running[0, start] - self._closed[-1][0] <= self.merge_gap_s:
                self._closed[-1] = running[:, end].copy()
                self._peaks_A[-1] = max(self._peaks_A[-1], peak_A)
            else:
                self._opened.append(running[:, start].copy())
                self._closed.append(running[:, end].copy())
                self._peaks_A.append(peak_A)
                self._lines.append(batch.starts.line_at(start))

    def events(self, has_energy: bool) -> list[PowerEvent]:
        """The stretches found, or none if there were too many to keep."""
        events = []
        stretches = zip(self._opened, self._closed, self._peaks_A, self._lines, strict=True)
        for opened, closed, peak_A, line in () if self.overflowed else stretches:
            duration_s, charge_C, energy_J, gap_s = map(float, closed - opened)
            energy_mJ = energy_J * 1e3 if has_energy else None
            start_s = float(opened[0])
            events.append(
                PowerEvent(
                    start_s, duration_s, charge_C * 1e3, energy_mJ, peak_A * 1e3, gap_s, line
                )
            )
        return events
