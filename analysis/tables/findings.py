"""The quality flags of a campaign's cells."""

from collections.abc import Collection, Iterable
from statistics import median_low

from ..quality import COUNTER_RANGE, ENOUGH_RUNS, WIDEST_INTERVAL_PCT, Finding, check_times
from .cells import TIME_CYCLES, Cell, Metric
from .formulas import OPERATION_CYCLES, operations, time_metric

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
        if counter and other and other.sample.mean > 0:
            ratios.append(counter.sample.mean / other.sample.mean)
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
    metric = time_metric(cell)
    times = cell.times[metric] if metric else []
    findings += check_times(times, _crypto_floor(cell) if metric in TIME_CYCLES else None)
    if all(finding.flag != "wrapped-counter" for finding in findings):
        findings += _wrapped_elsewhere(cell, second_clocks)
    if times and len(times) < cell.good_runs:
        findings.append(Finding("no-time", cell.good_runs - len(times), f"{metric} is missing"))
    if cell.repeated:
        findings.append(
            Finding("repeated", cell.repeated, "a run's number comes again in its file")
        )
    findings += _too_few(cell, metric, explained=any(finding.times for finding in findings))
    differing = [name for name, (least, greatest) in cell.sizes.items() if least != greatest]
    if differing:
        findings.append(Finding("mixed-builds", 0, f"{', '.join(sorted(differing))} varies"))
    return findings


def _crypto_floor(cell: Cell) -> float:
    return sum(max(cell.metrics[name].low, 0) for name in operations(cell, OPERATION_CYCLES))


def _wrapped_elsewhere(cell: Cell, second_clocks: dict[str, float]) -> list[Finding]:
    """Wraps that the times alone do not show: in an operation's count, or in every run."""
    counter = _counter(cell)
    if counter is None or counter.high >= COUNTER_RANGE:
        return []
    for name in operations(cell, OPERATION_CYCLES):
        if cell.metrics[name].low < 0 or cell.metrics[name].high > counter.high:
            detail = f"{name} is negative, or longer than any handshake, in at least one run"
            return [Finding("wrapped-counter", 1, detail)]
    for name, rate in second_clocks.items():
        longest = cell.metrics[name].high * rate if name in cell.metrics else 0
        if longest > max(COUNTER_RANGE, 1.01 * counter.high):
            lost = cell.metrics[name].sample.mean * rate - counter.sample.mean
            runs = min(max(round(lost / COUNTER_RANGE * counter.sample.n), 1), counter.sample.n)
            return [Finding("wrapped-counter", runs, f"{name} shows more than 2^32 cycles")]
    return []


def _too_few(cell: Cell, metric: str | None, explained: bool) -> list[Finding]:
    runs = cell.good_runs
    if runs < ENOUGH_RUNS:
        return [Finding("too-few-runs", runs, f"{runs} good, where {ENOUGH_RUNS} are the least")]
    if metric and not explained:
        sample = cell.metrics[metric].sample
        if (
            sample.mean > 0
            and (pct := 100 * (sample.ci95 or 0) / sample.mean) > WIDEST_INTERVAL_PCT
        ):
            return [
                Finding("too-few-runs", runs, f"{runs:,} runs fix the mean only to ±{pct:.0f}%")
            ]
    return []
