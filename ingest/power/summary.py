"""A trace's totals and events, in two passes: one to learn its levels, one to cut it up.

An event is a handshake, found by a marker pin or where the current passes a threshold.
"""

from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ...data.errors import InputError, suggest
from ..records import PowerEvent, Reading
from .samples import Census, Floats, Intervals, Trace, intervals
from .settings import PowerSettings

MOST_EVENTS = 100_000

_BINS_A_DECADE = 50
_FLOOR_DECADE = -7
_DECADES = _FLOOR_DECADE + (np.arange(9 * _BINS_A_DECADE) + 0.5) / _BINS_A_DECADE
_LEAST_STEP_DECADES = 0.08
_LEAST_SEPARATION = 2.0
_LEAST_SIGNAL_TO_NOISE = 2.8
_LEAST_SHARE = 0.01
_MERGE_GAP_S = 0.01
_OUTLINE_ROWS = 2000
# Against the largest burst: a regulator's refresh or a timer's wake-up is no handshake.
_LEAST_CHARGE_SHARE = 0.01
_VOLTAGE_TOLERANCE = 0.05
_SUSPECT_MEAN_A = 1.0

_Activity = Callable[[Intervals], NDArray[np.bool_]]


class Levels:
    """How long the current spent at each level of a logarithmic scale, and how restlessly."""

    def __init__(self) -> None:
        self.time_s, self.jumps_As = np.zeros((2, len(_DECADES)))

    def add(self, batch: Intervals) -> None:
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


class _Survey:
    """The first pass, and what it learns. ``voltage_V`` is the trace's own, if it has one."""

    def __init__(self, trace: Trace, given_V: float | None) -> None:
        self.census, self.levels = Census(), Levels()
        self.charge_C = self.gap_s = total_J = 0.0
        stretches, volt_seconds, ever_high, ever_low = [], [], 0, 0
        for batch in intervals(trace, given_V or 0, self.census):
            self.levels.add(batch)
            starts, end_s, duration_s, charge_C, energy_J, gap_s = batch
            stretches.append(_coarse(starts.time_s, duration_s, charge_C, starts.current_A))
            self.charge_C += float(charge_C.sum())
            total_J += float(energy_J.sum())
            self.gap_s += float(gap_s.sum())
            if starts.voltage_V is not None:
                volt_seconds.append(float((starts.voltage_V * duration_s).sum()))
            if starts.pins is not None:
                ever_high |= int(np.bitwise_or.reduce(starts.pins))
                ever_low |= int(np.bitwise_or.reduce(~starts.pins))
        self.start_s = float(stretches[0][0, 0]) if stretches else 0.0
        self.duration_s = end_s - self.start_s if stretches else 0.0
        _refuse_if_unusable(trace, self.census, self.duration_s)
        self.outline = _outline(stretches)
        self.voltage_V = sum(volt_seconds) / self.duration_s if volt_seconds else given_V
        both_levels = ever_high & ever_low
        self.changing_pins = [pin for bit, pin in enumerate(trace.pins) if both_levels >> bit & 1]
        self.totals: dict[str, float | None] = {
            "samples": self.census.samples,
            "duration_s": self.duration_s,
            "charge_mC": self.charge_C * 1e3,
            "energy_mJ": None if self.voltage_V is None else total_J * 1e3,
            "mean_current_uA": self.charge_C / self.duration_s * 1e6,
            "sample_mean_uA": self.census.sum_A / self.census.samples * 1e6,
            "peak_mA": self.census.peak_A * 1e3,
            "voltage_V": self.voltage_V,
            "gaps": self.census.faults["gap"],
            "gap_s": self.gap_s,
        }


def _coarse(start_s: Floats, duration_s: Floats, charge_C: Floats, peak_A: Floats) -> Floats:
    """The same four columns for at most ``_OUTLINE_ROWS`` stretches of equal length."""
    edges_s = np.linspace(start_s[0], start_s[-1], _OUTLINE_ROWS)
    firsts = np.unique(np.searchsorted(start_s, edges_s).clip(max=len(start_s) - 1))
    sums = (np.add.reduceat(column, firsts) for column in (duration_s, charge_C))
    return np.array([start_s[firsts], *sums, np.maximum.reduceat(peak_A, firsts)])


def _outline(stretches: list[Floats]) -> str:
    """What the store keeps in place of the samples, to draw the trace."""
    rows = [
        f"{start_s:.6f},{1e3 * charge_C / duration_s:.5g},{1e3 * peak_A:.5g}"
        for start_s, duration_s, charge_C, peak_A in _coarse(*np.hstack(stretches)).T
        if duration_s
    ]
    return "\n".join(["start_s,mean_mA,peak_mA", *rows, ""])


def summarise(trace: Trace | Reading, settings: PowerSettings) -> Reading:
    """Integrate ``trace`` and find its handshakes, unless the instrument has done both."""
    if isinstance(trace, Reading):
        trace.totals |= {"events": len(trace.power_events), **_means(trace.power_events)}
        return trace
    marker = _marker(settings.marker, trace.pins) if settings.marker else None
    with np.errstate(over="ignore", invalid="ignore"):
        survey = _Survey(trace, settings.voltage_V)
        reading = Reading(trace.format, totals=survey.totals, listing=survey.outline)
        reading.warnings = [*trace.warnings, *_doubts(survey, trace, settings.voltage_V)]
        if not marker and not settings.threshold_mA and (pins := survey.changing_pins):
            marker = _marker(pins[0], trace.pins)
            if len(pins) > 1:
                warning = f"the pins {', '.join(pins)} all change; {pins[0]} is taken as the marker"
                reading.warnings.append(warning)
        reading.power_events = _find_events(trace, settings, survey, marker, reading)
    _add_handshake_totals(reading, survey)
    return reading


def _refuse_if_unusable(trace: Trace, census: Census, duration_s: float) -> None:
    if census.faults["absurd"] > census.samples / 10:
        problem = f"{census.faults['absurd']:,} currents are above {trace.most_A:g} A"
        remedy = "Check the unit of the current column."
        raise InputError(problem, remedy, line=census.first_line["absurd"])
    if census.faults["unreadable"] > census.samples:
        problem = "most rows hold no readable time and current"
        remedy = "Give plain numbers, or times in ISO 8601, and put the units in the header."
        raise InputError(problem, remedy, line=census.first_line["unreadable"])
    if duration_s < 1e-12:
        raise InputError("the trace holds no two samples at different times", "Export it again.")


def _doubts(survey: _Survey, trace: Trace, given_V: float | None) -> Iterator[str]:
    for fault, what in (
        ("gap", f"gaps in the samples, {survey.gap_s:.4g} s in all, were bridged"),
        ("absurd", f"absurd currents, above {trace.most_A:g} A, were left out"),
        ("unreadable", "samples that are no numbers were left out"),
        ("repeated", "samples with the same time as the next count for nothing"),
    ):
        if count := survey.census.faults[fault]:
            line = survey.census.first_line[fault]
            yield f"{what}: {count:,}" + (f" (first on line {line})" if line else "")
    if survey.charge_C < 0:
        yield "the mean current is negative: check the probe's polarity"
    if survey.charge_C / survey.duration_s > _SUSPECT_MEAN_A:
        yield f"the mean current is above {_SUSPECT_MEAN_A:g} A: check its unit"
    if given_V and abs((survey.voltage_V or 0) / given_V - 1) > _VOLTAGE_TOLERANCE:
        yield f"the trace's {survey.voltage_V:.3g} V is used, not {given_V:g} V"


def _marker(asked: str, pins: list[str]) -> _Activity:
    """``!`` before a pin's name makes it active low."""
    name = asked.removeprefix("!").strip()
    folded = [pin.casefold() for pin in pins]
    if name.casefold() not in folded:
        remedy = "Export the digital channels, or give a threshold."
        problem = f"the trace has no marker pin {name!r}"
        raise InputError(problem, suggest(name, pins) if pins else remedy)
    bit, active_level = folded.index(name.casefold()), 0 if asked.startswith("!") else 1
    return lambda batch: np.equal(np.asarray(batch.starts.pins) >> bit & 1, active_level)


def _bursts(
    batches: Iterator[Intervals], activity: _Activity, merge_gap_s: float
) -> list[PowerEvent] | None:
    """The stretches in which the device is active, or None if there are too many to keep.

    A stretch is kept as running totals (time, charge, energy, gaps) at its start and its end,
    so that joining two takes in the pause between them.
    """
    found: list[tuple[Floats, Floats, float, int | None]] = []
    running = np.zeros((4, 1))
    for batch in batches:
        before, running = running[:, -1].copy(), np.zeros((4, len(batch.gap_s) + 1))
        running[0] = np.append(batch.starts.time_s, batch.end_s)
        for row, values in enumerate((batch.charge_C, batch.energy_J, batch.gap_s), 1):
            running[row, 1:] = np.cumsum(values)
            running[row] += before[row]
        edges = np.flatnonzero(np.diff(activity(batch), prepend=False, append=False))
        if not len(edges):
            continue
        starts, ends = edges[::2], edges[1::2]
        is_apart = running[0, starts[1:]] - running[0, ends[:-1]] > merge_gap_s
        starts, ends = starts[np.append(True, is_apart)], ends[np.append(is_apart, True)]
        if len(found) + len(starts) > MOST_EVENTS:
            return None
        for start, end in zip(starts, ends, strict=True):
            opened, line = running[:, start].copy(), batch.starts.line_at(start)
            peak_A = float(batch.starts.current_A[start:end].max())
            if found and opened[0] - found[-1][1][0] <= merge_gap_s:
                opened, _, earlier_peak_A, line = found.pop()
                peak_A = max(peak_A, earlier_peak_A)
            found.append((opened, running[:, end].copy(), peak_A, line))
    return [_event(*stretch) for stretch in found]


def _event(opened: Floats, closed: Floats, peak_A: float, line: int | None) -> PowerEvent:
    duration_s, charge_C, energy_J, gap_s = map(float, closed - opened)
    start_s, peak_mA = float(opened[0]), peak_A * 1e3
    return PowerEvent(start_s, duration_s, charge_C * 1e3, energy_J * 1e3, peak_mA, gap_s, line)


def _find_events(
    trace: Trace, settings: PowerSettings, survey: _Survey, marker: _Activity | None, into: Reading
) -> list[PowerEvent]:
    given_A = settings.threshold_mA and settings.threshold_mA / 1e3
    threshold_A = None if marker else given_A or survey.levels.threshold_A()
    threshold_mA = into.totals["threshold_mA"] = threshold_A and threshold_A * 1e3
    if marker is None and threshold_A is None:
        return []
    activity = marker or (lambda batch: batch.starts.current_A > (threshold_A or 0))
    usual_gap_s = 0.0 if marker else _MERGE_GAP_S
    merge_gap_s = usual_gap_s if settings.merge_gap_s is None else settings.merge_gap_s
    events = _bursts(intervals(trace, settings.voltage_V or 0, Census()), activity, merge_gap_s)
    if events is None:
        into.warnings.append(f"the trace has over {MOST_EVENTS:,} bursts, too many to list")
        return []
    if settings.min_duration_s is not None or marker:
        kept = [event for event in events if event.duration_s >= (settings.min_duration_s or 0)]
    else:
        least_mC = _LEAST_CHARGE_SHARE * max((event.charge_mC for event in events), default=0)
        kept = [event for event in events if event.charge_mC >= least_mC]
    if len(kept) < len(events):
        into.warnings.append(f"small bursts that count as idle: {len(events) - len(kept):,}")
    if kept and not marker and not given_A:
        above = f"each burst above {threshold_mA:.3g} mA"
        into.warnings.append(f"no marker pin changes, so {above} counts as a handshake")
    return [each._replace(energy_mJ=None) for each in kept] if survey.voltage_V is None else kept


def _add_handshake_totals(reading: Reading, survey: _Survey) -> None:
    events = reading.power_events
    margin_s = survey.duration_s / survey.census.samples / 4
    start_s, length_s = survey.start_s, survey.duration_s
    whole = [
        e for e in events if margin_s < e.start_s - start_s < length_s - e.duration_s - margin_s
    ]
    if not events:
        reading.warnings.append("no handshake was found: set a marker pin or a current threshold")
    elif len(whole) < len(events):
        treatment = "the means leave it out" if whole else "its figures are lower bounds"
        reading.warnings.append(f"a handshake runs into the trace's start or end; {treatment}")
    idle_s = survey.duration_s - sum(event.duration_s for event in events)
    idle_mC = survey.charge_C * 1e3 - sum(event.charge_mC for event in events)
    reading.totals |= {"events": len(events), **_means(whole or events)}
    has_idle = events and idle_s > margin_s
    reading.totals["idle_current_uA"] = idle_mC / idle_s * 1e3 if has_idle else None


def _means(events: list[PowerEvent]) -> dict[str, float | None]:
    energies_mJ = [event.energy_mJ for event in events if event.energy_mJ is not None]
    return {
        "handshake_ms": fmean(event.duration_s for event in events) * 1e3 if events else None,
        "handshake_mC": fmean(event.charge_mC for event in events) if events else None,
        "handshake_mJ": fmean(energies_mJ) if energies_mJ else None,
    }
