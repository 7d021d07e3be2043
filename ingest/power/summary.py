"""A trace's totals and events, in two passes: one to learn its levels, one to cut it up.

An event is a handshake, found by a marker pin or where the current passes a threshold.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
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


_MERGE_GAP_S = 0.01
_OUTLINE_ROWS = 2000
# Against the largest burst: a regulator's refresh or a timer's wake-up is no handshake.
_LEAST_CHARGE_SHARE = 0.01
_VOLTAGE_TOLERANCE = 0.05
_SUSPECT_MEAN_A = 1.0

_Activity = Callable[[Intervals], NDArray[np.bool_]]


@dataclass
class _Survey:
    """What the first pass learns."""

    census: Census = field(default_factory=Census)
    levels: Levels = field(default_factory=Levels)
    start_s: float | None = None
    duration_s: float = 0.0
    charge_C: float = 0.0
    energy_J: float | None = None
    volt_seconds: float | None = None
    gap_s: float = 0.0
    pins_ever_high: int = 0
    pins_ever_low: int = 0
    outline: list[Floats] = field(default_factory=list)
    """For each batch: the start, duration, charge and peak of some stretches."""

    def add(self, batch: Intervals) -> None:
        self.levels.add(batch)
        starts = batch.starts
        self.outline.append(
            _coarse(starts.time_s, batch.duration_s, batch.charge_C, starts.current_A)
        )
        if self.start_s is None:
            self.start_s = float(batch.starts.time_s[0])
        self.duration_s = batch.end_s - self.start_s
        self.charge_C += float(batch.charge_C.sum())
        self.gap_s += float(batch.gap_s.sum())
        if batch.energy_J is not None:
            self.energy_J = (self.energy_J or 0) + float(batch.energy_J.sum())
        if (voltage_V := batch.starts.voltage_V) is not None:
            self.volt_seconds = (self.volt_seconds or 0) + float(
                (voltage_V * batch.duration_s).sum()
            )
        if (pins := batch.starts.pins) is not None:
            self.pins_ever_high |= int(np.bitwise_or.reduce(pins))
            self.pins_ever_low |= int(np.bitwise_or.reduce(~pins))


def _coarse(start_s: Floats, duration_s: Floats, charge_C: Floats, peak_A: Floats) -> Floats:
    """The same four columns for at most ``_OUTLINE_ROWS`` stretches of equal length."""
    edges_s = np.linspace(start_s[0], start_s[-1], _OUTLINE_ROWS)
    firsts = np.unique(np.searchsorted(start_s, edges_s).clip(max=len(start_s) - 1))
    sums = (np.add.reduceat(column, firsts) for column in (duration_s, charge_C))
    return np.array([start_s[firsts], *sums, np.maximum.reduceat(peak_A, firsts)])


def _outline(survey: _Survey) -> str:
    """What the store keeps in place of the samples, to draw the trace."""
    rows = [
        f"{start_s:.6f},{1e3 * charge_C / duration_s:.5g},{1e3 * peak_A:.5g}"
        for start_s, duration_s, charge_C, peak_A in _coarse(*np.hstack(survey.outline)).T
        if duration_s
    ]
    return "\n".join(["start_s,mean_mA,peak_mA", *rows, ""])


def summarise(trace: Trace | Reading, settings: PowerSettings) -> Reading:
    """Integrate ``trace`` and find its handshakes, unless the instrument has done both."""
    if isinstance(trace, Reading):
        trace.totals |= {"events": len(trace.power_events), **_means(trace.power_events)}
        return trace
    asked_marker = _marker(settings.marker, trace.pins) if settings.marker else None
    survey = _Survey()
    with np.errstate(over="ignore", invalid="ignore"):
        for batch in intervals(trace, settings.voltage_V, survey.census):
            survey.add(batch)
        _refuse_if_unusable(survey, trace)
        reading = Reading(trace.format, totals=_totals(survey, settings), listing=_outline(survey))
        reading.warnings = [*trace.warnings, *_doubts(survey, trace, settings)]
        marker = asked_marker
        if marker is None and settings.threshold_mA is None:
            marker = _changing_pin(survey, trace.pins, reading.warnings)
        reading.power_events = _find_events(trace, settings, survey, marker, reading)
    _add_handshake_totals(reading, survey)
    return reading


def _refuse_if_unusable(survey: _Survey, trace: Trace) -> None:
    census = survey.census
    if census.absurd.count > census.samples / 10:
        raise InputError(
            f"{census.absurd.count:,} currents are above {trace.most_A:g} A",
            "Check the unit of the current column.",
            line=census.absurd.first_line,
        )
    if census.unreadable.count > census.samples:
        raise InputError(
            "most rows hold no readable time and current",
            "Give plain numbers, or times in ISO 8601, and put the units in the header.",
            line=census.unreadable.first_line,
        )
    if survey.duration_s < 1e-12:
        raise InputError("the trace holds no two samples at different times", "Export it again.")


def _totals(survey: _Survey, settings: PowerSettings) -> dict[str, float | None]:
    census = survey.census
    measured_V = None if survey.volt_seconds is None else survey.volt_seconds / survey.duration_s
    return {
        "samples": census.samples,
        "duration_s": survey.duration_s,
        "charge_mC": survey.charge_C * 1e3,
        "energy_mJ": None if survey.energy_J is None else survey.energy_J * 1e3,
        "mean_current_uA": survey.charge_C / survey.duration_s * 1e6,
        "sample_mean_uA": census.sum_A / census.samples * 1e6,
        "peak_mA": census.peak_A * 1e3,
        "voltage_V": settings.voltage_V if measured_V is None else measured_V,
        "gaps": census.gaps.count,
        "gap_s": survey.gap_s,
    }


def _doubts(survey: _Survey, trace: Trace, settings: PowerSettings) -> list[str]:
    census = survey.census
    doubts = [
        f"{what}: {tally.count:,}{tally.place}"
        for tally, what in (
            (census.gaps, f"gaps in the samples, {survey.gap_s:.4g} s in all, were bridged"),
            (census.absurd, f"absurd currents, above {trace.most_A:g} A, were left out"),
            (census.unreadable, "samples that are no numbers were left out"),
            (census.repeated, "samples with the same time as the next count for nothing"),
        )
        if tally.count
    ]
    if survey.charge_C < 0:
        doubts.append("the mean current is negative: check the probe's polarity")
    if survey.charge_C / survey.duration_s > _SUSPECT_MEAN_A:
        doubts.append(f"the mean current is above {_SUSPECT_MEAN_A:g} A: check its unit")
    if survey.volt_seconds is not None and settings.voltage_V:
        measured_V = survey.volt_seconds / survey.duration_s
        if abs(measured_V / settings.voltage_V - 1) > _VOLTAGE_TOLERANCE:
            doubts.append(f"the trace's {measured_V:.3g} V is used, not {settings.voltage_V:g} V")
    return doubts


def _marker(asked: str, pins: list[str]) -> _Activity:
    """``!`` before a pin's name makes it active low."""
    name = asked.removeprefix("!").strip()
    folded = [pin.casefold() for pin in pins]
    if name.casefold() not in folded:
        remedy = (
            suggest(name, pins) if pins else "Export the digital channels, or give a threshold."
        )
        raise InputError(f"the trace has no marker pin {name!r}", remedy)
    bit, active_level = folded.index(name.casefold()), 0 if asked.startswith("!") else 1
    return lambda batch: np.equal(np.asarray(batch.starts.pins) >> bit & 1, active_level)


def _changing_pin(survey: _Survey, pins: list[str], warnings: list[str]) -> _Activity | None:
    both_levels = survey.pins_ever_high & survey.pins_ever_low
    changing = [pin for bit, pin in enumerate(pins) if both_levels >> bit & 1]
    if len(changing) > 1:
        warnings.append(
            f"the pins {', '.join(changing)} all change; {changing[0]} is taken as the marker"
        )
    return _marker(changing[0], pins) if changing else None


def _find_events(
    trace: Trace,
    settings: PowerSettings,
    survey: _Survey,
    marker: _Activity | None,
    reading: Reading,
) -> list[PowerEvent]:
    given_A = settings.threshold_mA and settings.threshold_mA / 1e3
    threshold_A = None if marker else given_A or survey.levels.threshold_A()
    reading.totals["threshold_mA"] = threshold_A and threshold_A * 1e3
    if marker is None and threshold_A is None:
        return []
    usual_gap_s = 0.0 if marker else _MERGE_GAP_S
    bursts = Bursts(usual_gap_s if settings.merge_gap_s is None else settings.merge_gap_s)
    for batch in intervals(trace, settings.voltage_V, Census()):
        bursts.add(batch, marker(batch) if marker else batch.starts.current_A > (threshold_A or 0))
    if bursts.overflowed:
        reading.warnings.append(f"the trace has over {MOST_EVENTS:,} bursts, too many to list")
    events = bursts.events(has_energy=survey.energy_J is not None)
    if settings.min_duration_s is not None or marker:
        kept = [event for event in events if event.duration_s >= (settings.min_duration_s or 0)]
    else:
        least_mC = _LEAST_CHARGE_SHARE * max((event.charge_mC for event in events), default=0)
        kept = [event for event in events if event.charge_mC >= least_mC]
    if len(kept) < len(events):
        reading.warnings.append(f"small bursts that count as idle: {len(events) - len(kept):,}")
    if kept and not marker and not given_A:
        reading.warnings.append(
            f"no marker pin changes, so each burst above {reading.totals['threshold_mA']:.3g} mA "
            "counts as a handshake"
        )
    return kept


def _add_handshake_totals(reading: Reading, survey: _Survey) -> None:
    events = reading.power_events
    start_s = survey.start_s or 0.0
    margin_s = survey.duration_s / survey.census.samples / 4
    whole = [
        event
        for event in events
        if margin_s < event.start_s - start_s < survey.duration_s - event.duration_s - margin_s
    ]
    if not events:
        reading.warnings.append("no handshake was found: set a marker pin or a current threshold")
    elif len(whole) < len(events):
        treatment = "the means leave it out" if whole else "its figures are lower bounds"
        reading.warnings.append(f"a handshake runs into the trace's start or end; {treatment}")
    idle_s = survey.duration_s - sum(event.duration_s for event in events)
    idle_mC = survey.charge_C * 1e3 - sum(event.charge_mC for event in events)
    reading.totals |= {
        "events": len(events),
        **_means(whole or events),
        "idle_current_uA": idle_mC / idle_s * 1e3 if events and idle_s > margin_s else None,
    }


def _means(events: list[PowerEvent]) -> dict[str, float | None]:
    energies_mJ = [event.energy_mJ for event in events if event.energy_mJ is not None]
    return {
        "handshake_ms": fmean(event.duration_s for event in events) * 1e3 if events else None,
        "handshake_mC": fmean(event.charge_mC for event in events) if events else None,
        "handshake_mJ": fmean(energies_mJ) if energies_mJ else None,
    }
