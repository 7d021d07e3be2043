"""What does this handshake cost? One prediction, beside the measurements of it."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from ...analysis.measurements import Measurements, compared
from ...data.formatting import listed, number
from ...data.row import Row
from ...data.store import StoreLike
from ...planner.budget import LIMITS, limits_of
from ...planner.explain import explain
from ...planner.fields import VALUES
from ...planner.lifetime import CAUSE_FIELDS, by_cause
from ...planner.network import link_of
from ...planner.policy import is_allowed
from ...planner.prediction import Predictor
from ...planner.scenario import Combination, Scenario, ScenarioSource, load_scenario
from ..notices import worded
from ..parts import Table
from ..study import Study
from ..wording import combination_words, missed_limits, range_words, rounded

_LABELS = {
    "up_B": "from the client",
    "down_B": "to the client",
    "total_B": "of traffic",
    "authenticated_ms": "for the handshake",
    "captured_ms": "for the handshake",
    "ram_B": "of RAM",
    "heap_B": "of heap alone",
}
_SAME_RTT_SHARE = 0.25
_WORKINGS = ("messages", "operations", "memory", "assumptions")


class WithMeasurements(Measurements):
    """Adds the warnings too."""

    def add_to(self, row: dict[str, Any]) -> dict[str, Any]:
        super().add_to(row)
        own = [self._warning(row, one) for one in row["measurements"] if one.get("outside")]
        row["warnings"] = own + row["warnings"]
        return worded(row)

    def _warning(self, row: Mapping[str, Any], found: Mapping[str, Any]) -> str:
        values = [
            f"{number(one.observed)} {one.field.rpartition('_')[2]} {_LABELS[one.field]} "
            f"(predicted {number(one.range[0])} to {number(one.range[1])})"
            for one in compared(row, found)
            if one.range and one.field in found["outside"]
        ]
        doubts = " It may have another CA." * ("ca" in found.get("unconfirmed", ()))
        rtt_ms, own_ms = found.get("rtt_ms"), link_of(self.scenario).rtt_ms
        if rtt_ms and abs(rtt_ms - own_ms) > _SAME_RTT_SHARE * own_ms:
            doubts += f" Its RTT is {number(rtt_ms)} ms, and the scenario's {number(own_ms)} ms."
        return (
            f"A measurement lies outside the predicted range: {found['source']} has "
            f"{listed(values)}.{doubts} If it is your product, trust the measurement, and run "
            f"`pqbudget calibrate --campaign {found['source']}`."
        )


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


def headline(row: Mapping[str, Any], scenario: Scenario) -> str:
    """The prediction in a sentence, and the budget's verdict if there is a budget."""
    time = "an unknown time" if row["ready_ms"] is None else f"{rounded(row, 'ready_ms', 1000)} s"
    sentence = (
        f"{combination_words(row)} takes {(row['up_B'] + row['down_B']) / 1000:,.1f} kB, and "
        f"{time} until the client may send ({scenario.device.preset} as {scenario.device.role}, "
        f"{scenario.network.preset})."
    )
    return " ".join((sentence, *standing(row, scenario), *row["obstacles"]))


def left_open(scenario: Scenario) -> list[str]:
    """The keys for which ``predict`` took a default, where ``choose`` would search."""
    used = scenario.combination()._replace(credential="", client_ca=None)._asdict()
    return [name for name, value in used.items() if value and not getattr(scenario.handshake, name)]


def standing(row: Mapping[str, Any], scenario: Scenario) -> Iterator[str]:
    """How the prediction stands against the budget and the policy, if there is a budget."""
    if row["binding_limit"] is None or (row["obstacles"] and not missed_limits(row)):
        return
    verdicts = {
        "passes": "It meets the limits, with the least margin on {}.",
        "too close": "It meets the limits, but too closely to call on {}.",
        "fails": "It misses the budget on {}.",
        "unknown": "It does not pass, because the value for {} is unknown.",
    }
    keys = row["too_close"] if row["outcome"] == "too close" else [row["binding_limit"]]
    if row["outcome"] == "fails":
        keys = [key for key, margin_pct in row["margins_pct"].items() if (margin_pct or 0) < 0]
    yield verdicts[row["outcome"]].format(listed([LIMITS[key].label for key in keys]))
    budget = scenario.budget
    if not is_allowed(scenario, Combination.of(row)):
        yield f"Policy {budget.policy} with min_level {budget.min_level} does not allow it."


def prediction_study(row: Row, predictor: Predictor) -> Study:
    """A prediction's values with their ranges and grades, its limits, and its workings."""
    scenario = predictor.scenario
    values = [
        {"field": field, "value": row[field], "range": range_words(row, field) or None}
        | {"evidence": None if row[field] is None else row["evidence"][field], "meaning": meaning}
        for field, meaning in VALUES.items()
        if field not in CAUSE_FIELDS
    ]
    limits = [
        {"limit": limit.key, "allowed": allowed}
        | {"predicted": row[limit.field] and row[limit.field] / limit.field_per_unit}
        | {"range": range_words(row, limit.field, limit.field_per_unit) or None}
        | {"margin_pct": row["margins_pct"][limit.key], "too_close": limit.key in row["too_close"]}
        for limit, allowed in limits_of(scenario.budget).items()
    ]
    tables = {
        "values": Table("Prediction", values),
        "causes": Table(f"{scenario.usage.years:g} years by cause", by_cause(row)),
        "budget": Table("Budget", limits),
        "measurements": Table("Measurements of this combination", measurement_table(row)),
    }
    brief = {name: table for name, table in tables.items() if table.rows}
    explained = cache(lambda: workings(predictor))

    def working(name: str) -> Table:
        return Table(name.capitalize(), explained()[name])

    left = left_open(scenario) if row["binding_limit"] else []
    return Study(
        "Prediction",
        "What does this handshake cost?",
        headline(row, scenario),
        brief | {name: partial(working, name) for name in _WORKINGS},
        row["warnings"],
        caveats=[f"Using defaults for {listed(left)}. `pqbudget choose` searches them."]
        * bool(left),
        measure_next=row["measure_next"],
        brief=list(brief),
        passes=row["passes"],
    )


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
