"""A trace as a stream of batches, whatever file it comes from, and its integration over time."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.errors import InputError

Floats = NDArray[np.float64]

# The PPK2 measures up to 1 A, and no other profiler for small devices above 10 A.
PPK2_MOST_A = 1.2
ANY_MOST_A = 10.0
NO_TIMES = np.empty(0)
_LATEST_S = 1e13
_HIGHEST_V = 1000


class Samples(NamedTuple):
    """Consecutive samples. A value that could not be read is NaN.

    Bit N of ``pins`` is set while the trace's Nth pin is high.
    """

    current_A: Floats
    pins: NDArray[np.uint32] | None
    line: NDArray[np.int64] | None = None
    voltage_V: Floats | None = None
    time_s: Floats = NO_TIMES

    def take(self, selection: slice | NDArray[np.bool_]) -> "Samples":
        """Some of the samples."""
        return Samples._make(None if each is None else each[selection] for each in self)

    def after(self, earlier: "Samples") -> "Samples":
        """These samples, with ``earlier`` in front."""
        pairs: Any = zip(earlier, self, strict=True)
        return Samples._make(None if pair[0] is None else np.concatenate(pair) for pair in pairs)

    def line_at(self, index: int | np.intp) -> int | None:
        """A sample's line, in a trace that has lines."""
        return None if self.line is None else int(self.line[index])


class Trace(NamedTuple):
    """``batches`` reads the file from its start. Samples without times come at ``rate_Hz``."""

    format: str
    batches: Callable[[], Iterator[Samples]]
    rate_Hz: float | None
    pins: list[str]
    most_A: float
    warnings: list[str]


class Intervals(NamedTuple):
    """The time from each of ``starts`` to the next sample. ``gap_s`` is the part not sampled."""

    starts: Samples
    end_s: float
    duration_s: Floats
    charge_C: Floats
    energy_J: Floats
    gap_s: Floats


class Census:
    """What one pass saw of the samples. Faults are "unreadable", "absurd", "repeated" or "gap"."""

    def __init__(self) -> None:
        self.samples, self.sum_A, self.peak_A = 0, 0.0, -np.inf
        self.faults: Counter[str] = Counter()
        self.first_line: dict[str, int | None] = {}

    def note(self, fault: str, samples: Samples, where: NDArray[np.bool_]) -> None:
        """Count the samples for which ``where`` holds."""
        if count := int(np.count_nonzero(where)):
            self.first_line.setdefault(fault, samples.line_at(where.argmax()))
            self.faults[fault] += count


def intervals(trace: Trace, voltage_V: float, census: Census) -> Iterator[Intervals]:
    """Each sample holds until the next. A gap is bridged with the mean of its two ends."""
    last: Samples | None = None
    steps: tuple[float, float] | None = None
    for batch in trace.batches():
        samples = _usable(batch, trace, census)
        if last is not None:
            samples = samples.after(last)
        last = samples.take(slice(-1, None))
        duration_s = np.diff(samples.time_s)
        if not len(duration_s):
            continue
        starts = samples.take(slice(-1))
        if duration_s.min() < 0:
            index = int((duration_s < 0).argmax())
            before_s, after_s = samples.time_s[index : index + 2]
            problem = f"time runs backwards, from {before_s:.9g} s to {after_s:.9g} s"
            remedy = "Sort the rows by time, or keep each recording in a file of its own."
            raise InputError(problem, remedy, line=samples.line_at(index + 1))
        census.note("repeated", starts, duration_s == 0)
        steps = steps or _usual_and_longest_step(duration_s)
        charge_C = starts.current_A * duration_s
        gap_s = np.zeros_like(duration_s)
        if steps and (is_gap := duration_s > steps[1]).any():
            census.note("gap", starts, is_gap)
            gap_s[is_gap] = duration_s[is_gap] - steps[0]
            charge_C += np.diff(samples.current_A) / 2 * gap_s
        energy_J = charge_C * (voltage_V if starts.voltage_V is None else starts.voltage_V)
        yield Intervals(starts, float(last.time_s[0]), duration_s, charge_C, energy_J, gap_s)


def _usable(batch: Samples, trace: Trace, census: Census) -> Samples:
    if trace.rate_Hz:
        before = census.samples + census.faults["unreadable"] + census.faults["absurd"]
        numbers = np.arange(before, before + len(batch.current_A), dtype=np.float64)
        batch = batch._replace(time_s=numbers / trace.rate_Hz)
    readable = (np.abs(batch.time_s) < _LATEST_S) & ~np.isnan(batch.current_A)
    if batch.voltage_V is not None:
        readable &= np.abs(batch.voltage_V) < _HIGHEST_V
    absurd = readable & (np.abs(batch.current_A) > trace.most_A)
    census.note("unreadable", batch, ~readable)
    census.note("absurd", batch, absurd)
    usable = readable & ~absurd
    samples = batch if usable.all() else batch.take(usable)
    census.samples += len(samples.time_s)
    census.sum_A += float(samples.current_A.sum())
    census.peak_A = float(samples.current_A.max(initial=census.peak_A))
    return samples


def _usual_and_longest_step(duration_s: Floats) -> tuple[float, float] | None:
    """The sampling step, and the longest that is no gap. A jittery logger gets more room."""
    steps_s = duration_s[duration_s > 0]
    if not len(steps_s):
        return None
    short_s, usual_s, long_s = map(float, np.quantile(steps_s, [0.1, 0.5, 0.9], method="lower"))
    return usual_s, (1.5 if long_s < 1.2 * short_s else 3) * long_s
