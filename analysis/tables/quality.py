"""The quality flags: what is suspect in a campaign's runs. A flag never removes a run."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from statistics import median, median_low, quantiles
from typing import NamedTuple

from .cells import TIME_CYCLES, Cell, Metric

COUNTER_RANGE = 2**32
ENOUGH_RUNS = 5
WIDEST_INTERVAL_PCT = 10

ROW_FLAGS = frozenset({"two-humps", "too-few-runs", "mixed-builds"})
"""Flags of a whole row. The others mark single runs."""

_OUTLIER_AT_LEAST = 0.10
_HUMPS_APART_AT_LEAST = 0.05
_HUMP_SHARE_AT_LEAST = 0.10
_HUMP_RUNS_AT_LEAST = 3
_IQR_IN_SD = 1.349
_MAD_IN_SD = 0.6745


class Finding(NamedTuple):
    """One flag on one row. ``times`` are the values that it singles out, if it does."""

    flag: str
    runs: int
    detail: str
    times: frozenset[float] = frozenset()


def check_times(ordered: Sequence[float], counter_floor: float | None = None) -> list[Finding]:
    """Findings in sorted times.

    Give ``counter_floor`` if they are a counter's readings: the least that one can truly be.
    """
    findings = _wrapped(ordered, counter_floor) if ordered and counter_floor is not None else []
    for finding in findings:
        ordered = [time for time in ordered if time not in finding.times]
    humps = split_humps(ordered)
    if len(humps) == 2:
        low, high = map(median, humps)
        detail = f"{len(humps[1])} of {len(ordered)} runs take about {high / low - 1:.0%} longer"
        findings.append(Finding("two-humps", len(ordered), detail))
    outliers = [time for hump in humps for time in _outliers(hump)]
    if outliers:
        middle = median(ordered)
        farthest = max(outliers, key=lambda time: abs(time - middle))
        detail = f"the farthest takes {farthest / middle:.2f} times the median"
        findings.append(Finding("outlier", len(outliers), detail, frozenset(outliers)))
    return findings


def split_humps(ordered: Sequence[float]) -> list[Sequence[float]]:
    """Sorted times as two well-separated groups, or else as one."""
    count = len(ordered)
    fewest = max(_HUMP_RUNS_AT_LEAST, round(count * _HUMP_SHARE_AT_LEAST))
    if count < 2 * fewest:
        return [ordered]
    low, high = ordered[fewest - 1], ordered[-fewest]
    for _ in range(4):  # Two-medians clustering, which outliers cannot drag away.
        split = bisect_right(ordered, (low + high) / 2)
        if min(split, count - split) < fewest:
            return [ordered]
        humps = [ordered[:split], ordered[split:]]
        low, high = map(median, humps)
    quartiles = (quantiles(hump, method="inclusive") for hump in humps)
    width = sum(upper - lower for lower, _, upper in quartiles) / 2 / _IQR_IN_SD
    # One hump cut in two has halves 2 to 3 widths apart, and a small sample's by chance more.
    apart = high - low > (4 + 120 / count) * width
    return humps if apart and low > 0 and high > low * (1 + _HUMPS_APART_AT_LEAST) else [ordered]


def _outliers(ordered: Sequence[float]) -> list[float]:
    if len(ordered) < 3 or (middle := median(ordered)) <= 0:
        return []
    reach = middle * _OUTLIER_AT_LEAST
    if middle - reach <= ordered[0] and ordered[-1] <= middle + reach:
        return []
    robust_sd = median(abs(time - middle) for time in ordered) / _MAD_IN_SD
    reach = max(reach, robust_sd * (4.5 + 15 / len(ordered)))
    fast = ordered[: bisect_left(ordered, middle - reach)]
    return [*fast, *ordered[bisect_right(ordered, middle + reach) :]]


def _wrapped(ordered: Sequence[float], floor: float) -> list[Finding]:
    middle, upper = median(ordered), ordered[-1]
    too_low = [(max(floor, 1), "is less than its own public-key operations took")]
    if middle > COUNTER_RANGE / 16:
        # A stall can make a slow handshake last a whole range longer. Nothing makes it quick.
        too_low.append((middle / 3, "is a fraction of the others, as if it had passed 2^32"))
    near_the_top = ordered[bisect_left(ordered, 0.9 * COUNTER_RANGE) :]
    underflowed = middle < COUNTER_RANGE / 4 and len(near_the_top) * 5 <= max(len(ordered), 5)
    if near_the_top and upper < COUNTER_RANGE and not underflowed:
        too_low.append((COUNTER_RANGE / 4, "is small, while other runs come close to 2^32"))
    limit, why = max(too_low)
    times = list(ordered[: bisect_left(ordered, limit)])
    reasons = [f"the count {why}"] if times else []
    if near_the_top and underflowed:
        times += near_the_top
        reasons.append("the count is near 2^32 or above, as from a subtraction across a wrap")
    if not times:
        return []
    return [Finding("wrapped-counter", len(times), "; ".join(reasons), frozenset(times))]


_SECOND_CLOCKS = ("ticks_connect", "handshake_ms")
# Over fewer steps, a clock's own resolution would distort the slope.
_STEPS_FOR_A_SLOPE = 20


def counts_per_unit(cells: Collection[Cell], clock_MHz: float | None) -> dict[str, float]:
    """Cycles to one unit of each slower clock that the campaign's runs read as well."""
    rates = {name: _rate_against(name, cells) for name in _SECOND_CLOCKS}
    if clock_MHz:
        rates["handshake_ms"] = clock_MHz * 1000
    return {name: rate for name, rate in rates.items() if rate}


def _rate_against(clock: str, cells: Iterable[Cell]) -> float:
    """A wrap in every run lowers the ratio of two clocks, but leaves the slope between them."""
    ratios, slopes = [], []
    for cell in cells:
        counter, other = _counter(cell), cell.metrics.get(clock)
        if counter and other and other.mean > 0:
            ratios.append(counter.mean / other.mean)
            cycles, steps = counter.high - counter.low, other.high - other.low
            if steps >= _STEPS_FOR_A_SLOPE and cycles < COUNTER_RANGE / 2:
                slopes.append(cycles / steps)
    return max(median_low(ratios or [0]), median_low(slopes or [0]))


def _counter(cell: Cell) -> Metric | None:
    return next((cell.metrics[name] for name in TIME_CYCLES if name in cell.metrics), None)


def findings_of(cell: Cell, second_clocks: dict[str, float]) -> list[Finding]:
    """Everything that is suspect in ``cell``."""
    findings = [
        Finding(status, runs, f"{runs:,} of {cell.statuses.total():,} runs")
        for status, runs in sorted(cell.statuses.items())
        if status != "ok"
    ]
    metric = cell.time_metric
    times = cell.times[metric] if metric else []
    crypto_cycles = sum(max(cell.metrics[name].low, 0) for name in cell.operations)
    findings += check_times(times, crypto_cycles if metric in TIME_CYCLES else None)
    if all(finding.flag != "wrapped-counter" for finding in findings):
        findings += _wrapped_elsewhere(cell, second_clocks)
    if times and len(times) < cell.good_runs:
        findings.append(Finding("no-time", cell.good_runs - len(times), f"{metric} is missing"))
    if cell.repeated:
        again = "a run's number comes again in its file"
        findings.append(Finding("repeated", cell.repeated, again))
    if detail := _too_few(cell, explained=any(finding.times for finding in findings)):
        findings.append(Finding("too-few-runs", cell.good_runs, detail))
    differing = [name for name, (least, greatest) in cell.sizes.items() if least != greatest]
    if differing:
        findings.append(Finding("mixed-builds", 0, f"{', '.join(sorted(differing))} varies"))
    return findings


def _wrapped_elsewhere(cell: Cell, second_clocks: dict[str, float]) -> list[Finding]:
    """Wraps that the times alone do not show: in an operation's count, or in every run."""
    counter = _counter(cell)
    if counter is None or counter.high >= COUNTER_RANGE:
        return []
    for name in cell.operations:
        if cell.metrics[name].low < 0 or cell.metrics[name].high > counter.high:
            detail = f"{name} is negative, or longer than any handshake, in at least one run"
            return [Finding("wrapped-counter", 1, detail)]
    for name, rate in second_clocks.items():
        longest = cell.metrics[name].high * rate if name in cell.metrics else 0
        if longest > max(COUNTER_RANGE, 1.01 * counter.high):
            lost = cell.metrics[name].mean * rate - counter.mean
            runs = min(max(round(lost / COUNTER_RANGE * counter.n), 1), counter.n)
            return [Finding("wrapped-counter", runs, f"{name} shows more than 2^32 cycles")]
    return []


def _too_few(cell: Cell, explained: bool) -> str | None:
    if (runs := cell.good_runs) < ENOUGH_RUNS:
        return f"{runs} good, where {ENOUGH_RUNS} are the least"
    time = cell.metrics.get(cell.time_metric or "")
    if explained or time is None or time.mean <= 0:
        return None
    pct = 100 * (time.ci95 or 0) / time.mean
    return f"{runs:,} runs fix the mean only to ±{pct:.0f}%" if pct > WIDEST_INTERVAL_PCT else None
