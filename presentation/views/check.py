"""``check``: do the measurements meet the limits?"""

import math
from collections.abc import Mapping
from typing import Any

from ...analysis.check import FAILS, PASSES, UNMEASURED, Judgement, Result, Value, judge
from ...analysis.observed import REAL, Paths, Run, observe
from ...data.formatting import counted, listed, number
from ...data.store import StoreLike
from ...planner.scenario import ScenarioSource, load_scenario
from ..notices import say
from ..parts import Note, Part, Table, Words
from ..study import Study
from ..wording import capitalised, first_few

_WORDS = Words(__file__)

Row = dict[str, Any]


class Check(list[Row]):
    """One row for each numeric limit of ``[budget]``."""

    def __init__(self, result: Result, allow_unmeasured: bool, warnings: list[str]) -> None:
        super().__init__(map(_row, result.judgements))
        self._judgements = result.judgements
        outcomes = {row["outcome"] for row in self} - ({UNMEASURED} if allow_unmeasured else set())
        self.passes = result.usable and not result.fallbacks and outcomes == {PASSES}
        self.answer = _answer(result, self.passes)
        self.notes = [_left_out(note.code, **dict(note.facts)) for note in result.notes]
        """Failed runs, and what was left out."""
        self.warnings = warnings
        """What the readers remarked."""

    @property
    def rows(self) -> list[Row]:
        """The rows as a plain list."""
        return list(self)

    def report(self, output_format: str = "markdown") -> str:
        """The answer, a table and the notes. The Markdown suits a pull request's comment."""
        table = list(map(_for_people, self._judgements, self))
        pairs = zip(table, self, strict=True)
        notes = [f"{shown['Limit']}: {row['note']}" for shown, row in pairs if row["note"]]
        parts: dict[str, Part] = {
            "limits": Table("", table),
            "notes": Note("", items=notes + self.notes),
        }
        study = Study("Check", "Are the limits met?", self.answer, parts, brief=list(parts))
        return study.to_text(output_format)


def check(
    scenario: ScenarioSource,
    files: Paths = (),
    *,
    campaign: str | None = None,
    allow_unmeasured: bool = False,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
) -> Check:
    """Judges ``files``, or a ``campaign`` of the store, against the scenario's limits.

    Each row has ``limit``, ``allowed``, ``measured``, ``worst_case``, ``evidence``, ``source``,
    ``outcome`` and ``note``. The list has ``passes``.
    """
    loaded = load_scenario(scenario, overrides)
    observed = observe(files, campaign, store)
    return Check(judge(loaded, observed, store), allow_unmeasured, observed.warnings)


def _row(one: Judgement) -> Row:
    value = one.value
    measured = value and value.measured
    if value and measured is None and one.outcome == PASSES:
        measured = value.worst_case
    return {
        "limit": one.limit.key,
        "allowed": one.allowed,
        "measured": _finite(measured),
        "worst_case": _finite(value and value.worst_case),
        "evidence": value and value.evidence.value,
        "source": value and _source(value, one.limit.key),
        "outcome": one.outcome,
        "note": _note(one),
    }


def _left_out(code: str, **facts: Any) -> str:
    if statuses := facts.get("statuses"):
        facts |= {"failed": sum(statuses.values()), "first": _place(facts["first"])}
        facts["statuses"] = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    return say(code, **facts)


def _finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def _for_people(one: Judgement, row: Row) -> Row:
    return {
        "Limit": capitalised(one.limit.label),
        "Allowed": _amount(one.allowed, one),
        "Measured": _amount(row["measured"], one),
        "Worst case": _amount(row["worst_case"], one),
        "Outcome": one.outcome.upper() if one.outcome == FAILS else one.outcome,
        "Evidence": row["evidence"],
        "Source": row["source"],
    }


def _place(run: Run) -> str:
    return f"{run.file}, {'packet' if run.captured else 'line'} {run.line}"


def _source(value: Value, limit_key: str) -> str:
    """The files behind a value, the parts that were measured, and the statistic."""
    worst = value.worst_run
    files = [_place(worst)] if worst else []
    files += [item.file for item in value.basis if not (worst and isinstance(item, Run))]
    runs = sum(isinstance(item, Run) for item in value.basis)
    statistic = {"handshake_s": "95th percentile", "data_MB": "mean"}.get(limit_key, "maximum")
    how = f", {statistic} of {counted(runs, 'run')}" if runs else ""
    return f"{first_few(files, 2 if worst else 1)}: {listed(value.parts)}{how}"


def _note(one: Judgement) -> str | None:
    """What a row does not show, and what to do about it."""
    value = one.value
    if value is None:
        return str(_WORDS["how_to_measure"][one.limit.key])
    if value.evidence not in REAL:
        return f"The data is {value.evidence}, so it cannot pass as a measurement."
    if value.measured == math.inf:
        return "Too many runs failed: the 95th percentile is a handshake that never finished."
    if value.measured is None and one.outcome == UNMEASURED:
        return "`check` cannot tell TLS from the rest of the image without a map. Give it the map."
    if not value.unmeasured:
        return None
    missing = f"Not measured: {listed(value.unmeasured)}."
    if one.outcome != UNMEASURED:
        return missing
    if math.isnan(value.worst_case):
        return f"{missing} The scenario cannot predict that either, so the limit may not hold."
    return f"{missing} At the top of the predicted range, that breaks the limit."


def _amount(value: float | None, one: Judgement) -> str:
    """``value`` with the limit's unit, and enough digits to tell it from the limit."""
    if value is None:
        return "–"
    alike = number(value) == number(one.allowed)
    return f"{f'{value:,.7g}' if alike else number(value)} {one.limit.unit}"


def _answer(result: Result, passes: bool) -> str:
    """The outcome in one sentence."""
    judgements, _, usable, fallbacks = result
    if fallbacks:
        first = fallbacks[0]
        return say(
            "check-fell-back", count=len(fallbacks), kex=first.labels.kex, place=_place(first)
        )
    failures = [_failure(one) for one in judgements if one.outcome == FAILS]
    unmeasured = listed([one.limit.label for one in judgements if one.outcome == UNMEASURED])
    met = listed([one.limit.label for one in judgements if one.outcome == PASSES])
    if failures:
        return f"The check fails: {'; '.join(failures)}."
    if not usable:
        return "The check fails: a file could not be read, or no handshake succeeded."
    if not passes:
        return f"The check fails: the measurements are not enough to judge {unmeasured}."
    rest = f", but are not enough to judge {unmeasured}" if unmeasured else ""
    return f"The check passes: the measurements meet the limit on {met}{rest}."


def _failure(one: Judgement) -> str:
    measured, allowed = one.value.measured if one.value else None, _amount(one.allowed, one)
    if measured == math.inf:
        return f"too many handshakes fail to meet the limit of {allowed}"
    side = "under" if one.limit.is_minimum else "over"
    return f"{one.limit.label} is {_amount(measured, one)}, {side} the limit of {allowed}"
