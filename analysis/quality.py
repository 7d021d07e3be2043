"""Finds what is suspect in a set of handshake times. A flag never removes a run."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from .statistics import quantile

COUNTER_RANGE = 2**32
ENOUGH_RUNS = 5
WIDEST_INTERVAL_PCT = 10


class Flag(NamedTuple):
    """A kind of finding: how to count it, what it does to the tables, and what to do."""

    counted: str
    effect: str
    remedy: str


_LEFT_OUT = "counted, and left out of the means"
_KEPT = "kept in the means"
FLAGS = {
    "failed": Flag("that failed", _LEFT_OUT, "Read the error in the log."),
    "cut-off": Flag("cut off before the end", _LEFT_OUT, "Check the cable and the time-out."),
    "reset": Flag("ended by a reset", _LEFT_OUT, "Look for a watchdog, a brown-out or a fault."),
    "wrapped-counter": Flag(
        "with a wrapped 32-bit counter", f"{_KEPT}, which are then wrong", "Count in 64 bits."
    ),
    "outlier": Flag("far from the other runs", _KEPT, "Set the median beside the mean."),
    "no-time": Flag(
        "without a handshake time", "counted, and missing from the times", "Print one in each run."
    ),
    "repeated": Flag(
        "sharing a file and a number", _KEPT, "Remove those of an earlier firmware, if any."
    ),
    "two-humps": Flag(
        "with two-humped times", "the mean lies between the humps", "Look for retransmissions."
    ),
    "too-few-runs": Flag(
        "with too few runs for a firm mean", "shown all the same", "Record more runs."
    ),
    "mixed-builds": Flag(
        "with sizes of several builds", "the largest is shown", "Give each build a campaign."
    ),
}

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
    findings = []
    if counter_floor is not None:
        findings += _wrapped(ordered, counter_floor)
        for finding in findings:
            ordered = [time for time in ordered if time not in finding.times]
    humps = split_humps(ordered)
    if len(humps) == 2:
        low, high = (quantile(hump, 0.5) for hump in humps)
        detail = f"{len(humps[1])} of {len(ordered)} runs take about {high / low - 1:.0%} longer"
        findings.append(Finding("two-humps", len(ordered), detail))
    outliers = [time for hump in humps for time in _outliers(hump)]
    if outliers:
        median = quantile(ordered, 0.5)
        farthest = max(outliers, key=lambda time: abs(time - median))
        detail = f"the farthest takes {farthest / median:.2f} times the median"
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
        low, high = (quantile(hump, 0.5) for hump in humps)
    width = sum(quantile(hump, 0.75) - quantile(hump, 0.25) for hump in humps) / 2 / _IQR_IN_SD
    # One hump cut in two has halves 2 to 3 widths apart, and a small sample's by chance more.
    apart = high - low > (4 + 120 / count) * width
    return humps if apart and low > 0 and high > low * (1 + _HUMPS_APART_AT_LEAST) else [ordered]


def _outliers(ordered: Sequence[float]) -> list[float]:
    if len(ordered) < 3 or (median := quantile(ordered, 0.5)) <= 0:
        return []
    reach = median * _OUTLIER_AT_LEAST
    if median - reach <= ordered[0] and ordered[-1] <= median + reach:
        return []
    robust_sd = quantile(sorted(abs(time - median) for time in ordered), 0.5) / _MAD_IN_SD
    reach = max(reach, robust_sd * (4.5 + 15 / len(ordered)))
    fast = ordered[: bisect_left(ordered, median - reach)]
    return [*fast, *ordered[bisect_right(ordered, median + reach) :]]


def _wrapped(ordered: Sequence[float], floor: float) -> list[Finding]:
    if not ordered:
        return []
    median, upper = quantile(ordered, 0.5), ordered[-1]
    too_low = [(max(floor, 1), "is less than its own public-key operations took")]
    if median > COUNTER_RANGE / 16:
        # A stall can make a slow handshake last a whole range longer. Nothing makes it quick.
        too_low.append((median / 3, "is a fraction of the others, as if it had passed 2^32"))
    near_the_top = ordered[bisect_left(ordered, 0.9 * COUNTER_RANGE) :]
    underflowed = median < COUNTER_RANGE / 4 and len(near_the_top) * 5 <= max(len(ordered), 5)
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
