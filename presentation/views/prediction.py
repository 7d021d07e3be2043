"""What does this handshake cost? One prediction, beside the measurements of it."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from ...analysis.measurements import Measurements, compared
from ...data.formatting import listed, number
from ...data.notice import Notice, Severity, caveat
from ...data.row import Row
from ...data.store import StoreLike
from ...planner.budget import limits_of
from ...planner.explain import explain
from ...planner.fields import VALUES
from ...planner.lifetime import CAUSE_FIELDS, by_cause
from ...planner.network import link_of
from ...planner.prediction import Predictor
from ...planner.scenario import Scenario, ScenarioSource, load_scenario
from ..notices import first_caveats, notices_of, sentence, worded
from ..parts import Table, Words
from ..render import titled
from ..study import Study
from ..value_tables import HEADINGS, TIME_CAPTION, limit_outcome, shelf_life_caption, shown_limits
from ..wording import (
    combination_words,
    cost_words,
    handshake_words,
    one_sentence,
    range_words,
    rounded,
    standing_words,
    within_shelf_life,
)

_WORDS = Words(__file__)

_SAME_RTT_SHARE = 0.25
_AGAINST_SHIPPING = ("broken", "not-allowed")
_WORKINGS = ("messages", "operations", "memory", "assumptions")


class WithMeasurements(Measurements):
    """Also warns where the user's own measurement lies outside the range, and words the notices."""

    def add_to(self, row: dict[str, Any]) -> dict[str, Any]:
        super().add_to(row)
        own = [self._caveat(row, one) for one in row["measurements"] if one.get("outside")]
        row["warnings"] = own + row["warnings"]
        return worded(row)

    def _caveat(self, row: Row, found: Row) -> Notice:
        labels = _WORDS["measured"]
        values = tuple(
            f"{number(one.observed)} {one.field.rpartition('_')[2]} {labels[one.field]} "
            f"(predicted {number(one.range[0])} to {number(one.range[1])})"
            for one in compared(row, found)
            if one.range and one.field in found["outside"]
        )
        doubts = " It may have another CA." * ("ca" in found.get("unconfirmed", ()))
        rtt_ms, own_ms = found.get("rtt_ms"), link_of(self.scenario).rtt_ms
        if rtt_ms and abs(rtt_ms - own_ms) > _SAME_RTT_SHARE * own_ms:
            doubts += f" Its RTT is {number(rtt_ms)} ms, and the scenario's {number(own_ms)} ms."
        return caveat("measured-outside", source=found["source"], values=values, doubts=doubts)


def measurement_table(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each measured value beside the predicted one."""
    table = [
        {name: found[name] for name in ("source", "evidence", "device", "network")}
        | {"field": one.field, "observed": one.observed, "predicted": one.predicted}
        | {"note": _note(found, one.field)}
        for found in row["measurements"]
        for one in compared(row, found)
    ]
    has_notes = any(line["note"] for line in table)
    return [{k: v for k, v in line.items() if has_notes or k != "note"} for line in table]


def _note(found: Mapping[str, Any], field: str) -> str:
    notes = ["outside the range"] * (field in found.get("outside", ()))
    if field == "captured_ms":
        notes.append(f"at the {found['taken_at']}")
    if unconfirmed := found.get("unconfirmed"):
        notes.append(f"{listed(unconfirmed)} not known to match")
    return "; ".join(notes)


def prediction_study(row: Row, predictor: Predictor) -> Study:
    """A prediction's main values against its limits. Every field and the workings follow."""
    scenario, explained = predictor.scenario, cache(lambda: workings(predictor))
    fields = [
        {"field": field, **_cells(row, field), "meaning": meaning}
        for field, meaning in VALUES.items()
        if field not in CAUSE_FIELDS and field in row
    ]
    tables = {
        "values": _values_table(row, scenario),
        "measurements": Table("Measurements of this combination", measurement_table(row)),
        "fields": Table("Every field", fields),
        "causes": Table(f"{scenario.usage.years:g} years by cause", by_cause(row)),
    }
    tables = {name: table for name, table in tables.items() if table.rows}

    def working(name: str) -> Table:
        return Table(name.capitalize(), explained()[name])

    study = Study(
        "Prediction",
        "What does this handshake cost?",
        _headline(row, scenario),
        tables | {name: partial(working, name) for name in _WORKINGS},
        row["warnings"],
        caveats=first_caveats(_caveats(row, scenario)),
        measure_next=row["measure_next"],
        brief=[name for name in ("values", "measurements") if name in tables],
        passes=row["passes"],
    )
    # Where a value is missing, the warnings say why.
    is_missing = None in (row["total_p95_ms"], row["ram_B"], row["flash_B"])
    study.folds_warnings = not is_missing and row["outcome"] != "unknown"
    return study


def _headline(row: Row, scenario: Scenario) -> str:
    subject, standing = handshake_words(row), standing_words(row)
    if falls_back := row["agreed_kex"] not in (None, row["kex"]):
        subject = f"The server falls back to {row['agreed_kex']}, and that handshake"
    cost = f"{subject} takes {cost_words(row, scenario, False, brief=falls_back)}"
    if not standing:
        return f"{cost}."
    return one_sentence(f"{cost}, and {standing}.", f"{subject} {standing}.")


def _cells(row: Row, field: str, per_unit: float = 1) -> Row:
    if row[field] is None:
        return {"value": None, "range": None, "evidence": None}
    is_number = isinstance(row[field], int | float)
    value = rounded(row, field, per_unit) if is_number else row[field]
    ends = range_words(row, field, per_unit) or None
    return {"value": value, "range": ends, "evidence": row["evidence"].get(field)}


def _values_table(row: Row, scenario: Scenario) -> Table:
    row, bounds = within_shelf_life(row, scenario), limits_of(scenario.budget)
    lines = [
        {"name": name, **_cells(row, field, 1000 if field.endswith("_ms") else 1)}
        for field, name in _WORDS["main_values"].items()
        if row[field] is not None
    ]
    for limit in shown_limits(scenario, [row]):
        line = {"name": HEADINGS[limit.key], **_cells(row, limit.field, limit.field_per_unit)}
        outcome = limit_outcome(row, limit) if limit in bounds else None
        lines.append(line | {"limit": bounds.get(limit), "outcome": outcome})
    keys = "name value range limit outcome evidence" if bounds else "name value range evidence"
    caption = (
        f"{combination_words(row)}; {scenario.device.preset} as {scenario.device.role}, on "
        f"{scenario.network.preset}. {TIME_CAPTION} {shelf_life_caption(scenario, [row])}"
    )
    return Table("", lines, titled(keys, name=" ", range="Likely range"), caption.strip())


def _caveats(row: Row, scenario: Scenario) -> Iterator[str]:
    yield from row["obstacles"]
    for notice in notices_of(row):
        if notice.severity is Severity.CAVEAT or notice.code in _AGAINST_SHIPPING:
            yield sentence(notice)
    used = scenario.combination()._replace(credential="", client_ca=None)._asdict()
    left = [name for name, value in used.items() if value and not getattr(scenario.handshake, name)]
    if left and row["binding_limit"]:
        yield f"Using defaults for {listed(left)}. `pqbudget choose` searches them."


def workings(predictor: Predictor) -> dict[str, list[Row]]:
    """The rows behind a prediction that suit a terminal or JSON."""
    explanation = explain(predictor)
    found = {name: getattr(explanation, name) for name in _WORKINGS}
    columns = ("key", "value", "unit", "evidence", "source")
    found["assumptions"] = [{name: row[name] for name in columns} for row in found["assumptions"]]
    return found


def predict(
    scenario: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
) -> dict[str, Any]:
    """The prediction for a scenario file, a mapping of its tables, or a loaded scenario.

    A value that cannot be known is None, and ``warnings`` says why. Measurements of the same
    combination, published or in ``store``, are in ``measurements``.
    """
    loaded = load_scenario(scenario, overrides)
    return WithMeasurements(loaded, store).add_to(Predictor(loaded, store).predict().row())
