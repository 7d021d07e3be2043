"""Fits the certificates to logged traffic, RAM to logged heap and stack, and flash to maps."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ...models.memory import Footprint
from ...planner.costs import Costs
from ..observed import Build, Run
from ..observed.matching import Item
from ..validation.dataset import Constant, Dataset, Observation, Values
from ..validation.scores import Score, score
from .draft import Draft, Finding, RefusedFitError
from .logged import Group, Subject, fitted_grade, grouped
from .logged_times import errors_of

_MOST_CERTIFICATE_OVERHEAD_B = 5000
_NO_FIT_PCT = 25
_POOR_FIT_PCT = 10
_MOST_BASE_B = {"base_heap_B": 512 * 1024, "base_flash_B": 2048 * 1024}
_MOST_FOLDS = 8
_START_B = 4000
"""Large enough that a step of the fit changes a size in whole bytes."""
_UNCONFIRMED_SHARE = {"traffic": 0.01, "RAM": 0.1, "flash": 0.05}
"""A judgement of what one measured combination leaves open for the others."""

Measure = Callable[[Costs, Subject], float | None]


def fit_traffic(draft: Draft, runs: Sequence[Run], source: str) -> None:
    """Where real sizes are given or captured, there is nothing to fit."""
    if "library.certificate_overhead_B" in draft.findings:
        return
    groups = [
        group
        for group in grouped(draft, (run for run in runs if run.traffic_B))
        if group.subject.combination.ca
        and not group.subject.within(draft.scenario).handshake.server_chain_B
    ]

    def total_B(costs: Costs, subject: Subject) -> float:
        timed = costs.timed(subject.combination)
        return timed.up_B + timed.down_B

    rows = [
        (one.subject, total_B, fmean(run.traffic_B or 0 for run in one.items)) for one in groups
    ]
    if result := _fit(draft, "certificate_overhead_B", 60_000, rows):
        (overhead_B,) = result.values.values()
        if overhead_B > _MOST_CERTIFICATE_OVERHEAD_B:
            raise RefusedFitError("too-many-bytes", overhead_B=overhead_B)
        if not overhead_B and min(result.errors_pct) > _NO_FIT_PCT:
            raise RefusedFitError("too-few-bytes")
        _keep(draft, result, groups, source, "traffic")


def fit_ram(draft: Draft, runs: Sequence[Run], builds: Sequence[Build], source: str) -> None:
    """The library's fixed heap takes whatever the algorithms and chains do not explain."""
    groups = grouped(draft, (run for run in runs if sum(run.memory_B.values()) > 0))
    static_B = {
        group.subject: max(build.tls_ram_B for build in group.items)
        for group in grouped(draft, (build for build in builds if groups and build.tls_ram_B > 0))
    }
    rows: list[tuple[Subject, Measure, float]] = []
    for subject, _, items in groups:
        worst = max(items, key=lambda run: sum(run.memory_B.values())).memory_B
        if set(worst) == {"stack"}:
            draft.note("stack-alone")
            continue
        part = "heap_B" if set(worst) == {"heap"} else "ram_B"
        rows.append((subject, _of_footprint(part), sum(worst.values()) + static_B.get(subject, 0)))
    _fit_base(draft, "base_heap_B", rows, groups, source, "RAM")


def fit_flash(draft: Draft, builds: Sequence[Build], source: str) -> None:
    """The library's fixed code takes whatever the algorithms and certificates do not explain."""
    if builds and not any(build.tls_flash_B > 0 for build in builds):
        draft.note("no-tls-share", file=builds[0].file)
    groups = grouped(draft, (build for build in builds if build.tls_flash_B > 0))
    rows = [
        (subject, _of_footprint("flash_B"), max(build.tls_flash_B for build in items))
        for subject, _, items in groups
    ]
    _fit_base(draft, "base_flash_B", rows, groups, source, "flash")


def _of_footprint(part: str) -> Measure:
    def measure(costs: Costs, subject: Subject) -> Any:
        footprint: Footprint = costs.full(subject.combination).footprint
        return getattr(footprint, part)

    return measure


def _fit_base(
    draft: Draft,
    key: str,
    rows: Sequence[tuple[Subject, Measure, float]],
    groups: Sequence[Group[Item]],
    source: str,
    what: str,
) -> None:
    if result := _fit(draft, key, 1e9, rows):
        (base_B,) = result.values.values()
        if base_B > _MOST_BASE_B[key]:
            raise RefusedFitError("too-much-memory", what=what, base_B=base_B)
        _keep(draft, result, groups, source, what)


def _fit(
    draft: Draft, key: str, most_B: float, rows: Sequence[tuple[Subject, Measure, float]]
) -> Score | None:
    """One key of the library. Rows that the model has no value for are left out."""
    constant = Constant("libraries", "", key, _START_B, high=most_B)

    def predict(cases: Sequence[tuple[Subject, Measure]], values: Values) -> list[Any]:
        scenario = draft.scenario.vary({constant.path: values[constant]})
        subjects = {subject.is_today: subject for subject, _ in cases}
        costs = {
            key: Costs(one.within(scenario), draft.own_benchmarks) for key, one in subjects.items()
        }
        return [measure(costs[subject.is_today], subject) for subject, measure in cases]

    known = predict([row[:2] for row in rows], {constant: _START_B})
    observations = [
        Observation("", size_B, (subject, measure), str(index % _MOST_FOLDS))
        for index, ((subject, measure, size_B), value) in enumerate(zip(rows, known, strict=True))
        if value is not None
    ]
    if len(observations) < len(rows):
        draft.note("no-memory-model", key=constant.path)
    dataset = Dataset("", "", "", observations, predict, (constant,))
    return score([dataset])[0] if observations else None


def _keep(
    draft: Draft, result: Score, groups: Sequence[Group[Item]], source: str, what: str
) -> None:
    ((key, size_B),) = result.values.items()
    errors = errors_of(result)
    share = errors["p90_error_pct"] / 100 + (0 if errors["held_out"] else _UNCONFIRMED_SHARE[what])
    margin_B = share * fmean(row.observed for row in result.dataset.observations)
    ends = (max(round(size_B - margin_B), 0), min(round(size_B + margin_B + 1), key.high))
    draft.put({key.path: Finding(size_B, fitted_grade(groups), source, ends, errors)})
    draft.result("sizes" if errors["held_out"] else "one-size", what=what, **errors)
    if errors["p90_error_pct"] > _POOR_FIT_PCT:
        draft.note("poor-size-fit", what=what, error_pct=errors["p90_error_pct"])
