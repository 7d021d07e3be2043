"""A trace as a stream of batches, whatever file it comes from, and its integration over time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.errors import InputError

Floats = NDArray[np.float64]

# The PPK2 measures up to 1 A, and no other profiler for small devices above 10 A.
PPK2_MOST_A = 1.2
ANY_MOST_A = 10.0


@dataclass(frozen=True)
class Samples:
    """Consecutive samples. A value that could not be read is NaN.

    Bit N of ``pins`` is set while the trace's Nth pin is high.
    """

    time_s: Floats
    current_A: Floats
    voltage_V: Floats | None
    pins: NDArray[np.uint32] | None
    line: NDArray[np.int64] | None

    def take(self, selection: slice | NDArray[np.bool_]) -> "Samples":
        """Some of the samples."""
        taken: Any = [None if each is None else each[selection] for each in vars(self).values()]
        return Samples(*taken)

    def after(self, earlier: "Samples") -> "Samples":
        """These samples, with ``earlier`` in front."""
        pairs = zip(vars(earlier).values(), vars(self).values(), strict=True)
        joined: Any = [None if first is None else np.concatenate([first, b]) for first, b in pairs]
        return Samples(*joined)

    def line_at(self, index: int | np.intp) -> int | None:
        """A sample's line, in a trace that has lines."""
        return None if self.line is None else int(self.line[index])


@dataclass(frozen=True)
class Trace:
    """``batches`` reads the file from its start each time it is called."""

    format: str
    batches: Callable[[], Iterator[Samples]]
    pins: list[str]
    most_A: float
    warnings: list[str] = field(default_factory=list)


_LATEST_S = 1e13
_HIGHEST_V = 1000


@dataclass(frozen=True)
class Intervals:
    """The time from each of ``starts`` to the next sample. ``gap_s`` is the part not sampled."""

    starts: Samples
    end_s: float
    duration_s: Floats
    charge_C: Floats
    energy_J: Floats | None
    gap_s: Floats


@dataclass
class Tally:
    """How often something happened, and on which line first."""

    count: int = 0
    first_line: int | None = None

    def add(self, samples: Samples, where: NDArray[np.bool_]) -> None:
        """Count the samples for which ``where`` holds."""
        if not self.count and where.any():
            self.first_line = samples.line_at(where.argmax())
        self.count += int(np.count_nonzero(where))

    @property
    def place(self) -> str:
        """Where to look, for the end of a message."""
        return "" if self.first_line is None else f" (first on line {self.first_line})"


@dataclass
class Census:
    """What one pass saw of the samples themselves."""

    samples: int = 0
    sum_A: float = 0.0
    peak_A: float = -np.inf
    unreadable: Tally = field(default_factory=Tally)
    absurd: Tally = field(default_factory=Tally)
    repeated: Tally = field(default_factory=Tally)
    gaps: Tally = field(default_factory=Tally)


def intervals(trace: Trace, voltage_V: float | None, census: Census) -> Iterator[Intervals]:
    """Each sample holds until the next. A gap is bridged with the mean of its two ends."""
    last: Samples | None = None
    steps: tuple[float, float] | None = None
    for batch in trace.batches():
        samples = _usable(batch, trace.most_A, census)
        if not len(samples.time_s):
            continue
        if last is not None:
            samples = samples.after(last)
        last = samples.take(slice(-1, None))
        duration_s = np.diff(samples.time_s)
        if not len(duration_s):
            continue
        starts = samples.take(slice(-1))
        _check_order(samples, duration_s)
        census.repeated.add(starts, duration_s == 0)
        steps = steps or _usual_and_longest_step(duration_s)
        charge_C = starts.current_A * duration_s
        gap_s = np.zeros_like(duration_s)
        if steps and (is_gap := duration_s > steps[1]).any():
            census.gaps.add(starts, is_gap)
            gap_s[is_gap] = duration_s[is_gap] - steps[0]
            charge_C += np.diff(samples.current_A) / 2 * gap_s
        supply_V = voltage_V if starts.voltage_V is None else starts.voltage_V
        energy_J = None if supply_V is None else charge_C * supply_V
        yield Intervals(starts, float(last.time_s[0]), duration_s, charge_C, energy_J, gap_s)


def _usable(batch: Samples, most_A: float, census: Census) -> Samples:
    readable = (np.abs(batch.time_s) < _LATEST_S) & ~np.isnan(batch.current_A)
    if batch.voltage_V is not None:
        readable &= np.abs(batch.voltage_V) < _HIGHEST_V
    absurd = readable & (np.abs(batch.current_A) > most_A)
    census.unreadable.add(batch, ~readable)
    census.absurd.add(batch, absurd)
    usable = readable & ~absurd
    samples = batch if usable.all() else batch.take(usable)
    census.samples += len(samples.time_s)
    census.sum_A += float(samples.current_A.sum())
    census.peak_A = float(samples.current_A.max(initial=census.peak_A))
    return samples


def _check_order(samples: Samples, duration_s: Floats) -> None:
    if duration_s.min() < 0:
        index = int((duration_s < 0).argmax())
        before_s, after_s = samples.time_s[index : index + 2]
        raise InputError(
            f"time runs backwards, from {before_s:.9g} s to {after_s:.9g} s",
            "Sort the rows by time, or keep each recording in a file of its own.",
            line=samples.line_at(index + 1),
        )


def _usual_and_longest_step(duration_s: Floats) -> tuple[float, float] | None:
    """The sampling step, and the longest that is no gap. A jittery logger gets more room."""
    steps_s = duration_s[duration_s > 0]
    if not len(steps_s):
        return None
    short_s, usual_s, long_s = map(float, np.quantile(steps_s, [0.1, 0.5, 0.9], method="lower"))
    return usual_s, (1.5 if long_s < 1.2 * short_s else 3) * long_s
