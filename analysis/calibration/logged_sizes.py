"""Fits the certificates to logged traffic, RAM to logged heap and stack, and flash to maps."""

from collections.abc import Sequence
from statistics import fmean

from ..observed import Run
from ..observed.matching import Item
from ..tables.builds import SizeFile
from ..validation.dataset import Constant
from .draft import NO_FIT_PCT, POOR_FIT_PCT, Draft, Finding, RefusedFitError
from .logged import Case, Group, fitted_grade, grouped, predictions, scored

_MOST_CERTIFICATE_OVERHEAD_B = 5000
_MOST_BASE_B = {"RAM": 512 * 1024, "flash": 2048 * 1024}
_KEYS = {"traffic": "certificate_overhead_B", "RAM": "base_heap_B", "flash": "base_flash_B"}
_START_B = 4000
"""Large enough that a step of the fit changes a size in whole bytes."""
_UNCONFIRMED_SHARE = {"traffic": 0.01, "RAM": 0.1, "flash": 0.05}
"""A judgement of what one measured combination leaves open for the others."""


def fit_traffic(draft: Draft, runs: Sequence[Run], source: str) -> None:
    """Where real sizes are given or captured, there is nothing to fit."""
    if "library.certificate_overhead_B" in draft.findings:
        return
    rows = [
        (group, "total_B", fmean(run.traffic_B or 0 for run in group.items))
        for group in grouped(draft, (run for run in runs if run.traffic_B))
        if group.subject.combination.ca
        and not group.subject.within(draft.scenario).handshake.server_chain_B
    ]
    _fit(draft, "traffic", rows, source)


def fit_ram(draft: Draft, runs: Sequence[Run], builds: Sequence[SizeFile], source: str) -> None:
    """The library's fixed heap takes whatever the algorithms and chains do not explain."""
    groups = grouped(draft, (run for run in runs if sum(run.memory_B.values()) > 0))
    static_B = {
        group.subject: max(build.tls_ram_B for build in group.items)
        for group in grouped(draft, (build for build in builds if groups and build.tls_ram_B > 0))
    }
    rows = []
    for group in groups:
        worst = max(group.items, key=lambda run: sum(run.memory_B.values())).memory_B
        if set(worst) == {"stack"}:
            draft.note("stack-alone")
            continue
        field = "heap_B" if set(worst) == {"heap"} else "ram_B"
        rows.append((group, field, sum(worst.values()) + static_B.get(group.subject, 0)))
    _fit(draft, "RAM", rows, source)


def fit_flash(draft: Draft, builds: Sequence[SizeFile], source: str) -> None:
    """The library's fixed code takes whatever the algorithms and certificates do not explain."""
    if builds and not any(build.tls_flash_B > 0 for build in builds):
        draft.note("no-tls-share", file=builds[0].file)
    groups = grouped(draft, (build for build in builds if build.tls_flash_B > 0))
    rows = [(one, "flash_B", max(build.tls_flash_B for build in one.items)) for one in groups]
    _fit(draft, "flash", rows, source)


def _fit(
    draft: Draft, what: str, rows: Sequence[tuple[Group[Item], str, float]], source: str
) -> None:
    """One key of the library. Rows that the model has no value for are left out."""
    most_B = 60_000 if what == "traffic" else 1e9
    key = Constant("libraries", "", _KEYS[what], _START_B, high=most_B)
    cases = [Case(draft.scenario, group.subject, field) for group, field, _ in rows]
    known = predictions(draft, cases, {key: _START_B})
    observations = [
        cases[index].observed(size_B, index)
        for index, (_, _, size_B) in enumerate(rows)
        if known[index] is not None
    ]
    if len(observations) < len(rows):
        draft.note("no-memory-model", key=key.path)
    if not observations:
        return
    result, errors = scored(draft, (key,), observations)
    size_B = result.values[key]
    if what in _MOST_BASE_B and size_B > _MOST_BASE_B[what]:
        raise RefusedFitError("too-much-memory", what=what, base_B=size_B)
    if what == "traffic" and size_B > _MOST_CERTIFICATE_OVERHEAD_B:
        raise RefusedFitError("too-many-bytes", overhead_B=size_B)
    if what == "traffic" and not size_B and min(result.errors_pct) > NO_FIT_PCT:
        raise RefusedFitError("too-few-bytes")
    share = errors["p90_error_pct"] / 100 + (0 if errors["held_out"] else _UNCONFIRMED_SHARE[what])
    margin_B = share * fmean(row.observed for row in observations)
    ends = (max(round(size_B - margin_B), 0), min(round(size_B + margin_B + 1), most_B))
    grade = fitted_grade(group for group, _, _ in rows)
    draft.put({key.path: Finding(size_B, grade, source, ends, errors)})
    draft.result("sizes" if errors["held_out"] else "one-size", what=what, **errors)
    if errors["p90_error_pct"] > POOR_FIT_PCT:
        draft.note("poor-size-fit", what=what, error_pct=errors["p90_error_pct"])
