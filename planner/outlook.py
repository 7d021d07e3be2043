"""How long does it last? One combination's battery life, taken apart."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..data.store import StoreLike
from ..models.daily_use import DailyEnergy
from . import levers
from .handshakes import pinned, today_of, without
from .levers import RESUMING_EVERY, Change
from .lifetime import Product, by_cause
from .lifetime.checks import BUSY
from .lifetime.draw import PARTS
from .prediction import Predictor
from .scenario import Scenario, ScenarioSource, evidence_of, load_scenario
from .scenario.tables import table_keys
from .scenario.tables.handshake import with_defaults
from .scenario.tables.network import CELLULAR

Row = dict[str, Any]
Predict = Callable[[Mapping[str, Any]], Row]

_LINK_INPUTS = {
    "network.rtt_ms": "round trip",
    "network.up_kbps": "uplink rate",
    "network.down_kbps": "downlink rate",
}
_RATE_FACTORS = tuple(10 ** (step / 4) for step in range(-4, 7))


@dataclass(frozen=True)
class Outlook:
    """A prediction, and the tables behind its battery life. A table is empty where unknown."""

    scenario: Scenario
    """Narrowed to the one combination."""
    row: Row
    baseline: Row
    """``[today]``, or else classical algorithms in the same product."""
    parts: list[Row]
    """``part``, ``handshake_mJ``, ``report_mJ``, ``day_mJ`` and ``share_pct`` of the day."""
    sensitivities: list[Row]
    """``key``, ``label``, ``value``, ``evidence``, ``low_years``, ``high_years``; widest first."""
    rates: list[Row]
    """``reports_per_day``, ``battery_years``, ``low_years``, ``high_years``,
    ``resuming_years``, ``classical_years`` and ``data_MB``."""
    options: list[Row]
    """``change``, ``battery_years``, ``report_mJ``, ``data_MB`` and ``handshakes_per_day``."""

    @property
    def causes(self) -> list[Row]:
        """``cause``, ``energy_J``, ``share_pct`` and ``data_MB``, over the product's life."""
        return by_cause(self.row)


def battery_outlook(
    source: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
) -> Outlook:
    """The battery life of the scenario's combination: the first of each list, or the default."""
    given = load_scenario(source, overrides)
    combination = with_defaults(given.handshake, given.catalogue)
    scenario = pinned(given, combination)
    predictor = Predictor(scenario, store)
    prediction = predictor.predict()
    row, product = prediction.row(), predictor.product_of(prediction)
    full, resumed = predictor.sessions(combination)
    routine = product.routine(combination.protocol)
    activities = routine.activities(full, resumed) if full and row["data_MB"] is not None else None
    energy = product.energy(routine, activities)
    day = product.drain(routine, activities, energy) or []
    # A trace is read once, not for each variation.
    handshake_mJ, report_mJ, _, _ = predictor.product.measured
    measured = without(given, "energy")
    measured |= {"energy.handshake_mJ": handshake_mJ, "energy.report_mJ": report_mJ}
    typed = scenario.vary(measured)

    def estimate(base: Scenario, changes: Mapping[str, Any]) -> Row:
        varied = base.vary(changes)
        return Predictor(varied, store).estimate(varied.combination()).row()

    today = today_of(given.vary(measured))
    predict, predict_classical = partial(estimate, typed), partial(estimate, today)
    has_life = row["battery_years"] is not None
    return Outlook(
        scenario,
        row,
        Predictor(today, store).predict().row(),
        _parts(energy, day),
        _sensitivities(scenario, row, product, day, predict) if has_life else [],
        _rates(scenario, row, predict, predict_classical) if has_life else [],
        []
        if scenario.energy.given or row["report_mJ"] is None
        else _options(scenario, row, predict),
    )


def _parts(energy: DailyEnergy, day: list[float]) -> list[Row]:
    handshake = dict(zip(PARTS, energy.handshake or (), strict=False))
    report = dict(zip(PARTS, energy.report or (), strict=False))
    return [
        {
            "part": part,
            "handshake_mJ": handshake.get(part) or None,
            "report_mJ": report.get(part),
            "day_mJ": day_mJ,
            "share_pct": 100 * day_mJ / sum(day),
        }
        for part, day_mJ in zip(PARTS, day, strict=False)
        if day_mJ
    ]


def _sensitivities(
    scenario: Scenario, row: Row, product: Product, day: list[float], predict: Predict
) -> list[Row]:
    years, found = row["battery_years"], []

    def add(key: str, label: str, ends: list[float | None]) -> None:
        known = [years, *(end for end in ends if end is not None)]
        value, evidence = scenario.figure(key).value, evidence_of(scenario, key)
        if max(known) > min(known):
            found.append(
                {"key": key, "label": label, "value": value, "evidence": evidence}
                | {"low_years": min(known), "high_years": max(known)}
            )

    for one in product.inputs:
        share = 1.0 if one.part is None else day[one.part] / sum(day)
        add(one.key, one.label, [years / (1 + share * (f - 1)) for f in one.spread])
    for key, label in _LINK_INPUTS.items():
        if (value := scenario.figure(key).value) and not scenario.energy.given:
            ends = [predict({key: _within(key, value * f)})["battery_years"] for f in (0.5, 2)]
            add(key, label, ends)
    return sorted(found, key=lambda one: one["low_years"] - one["high_years"])


def _rates(scenario: Scenario, planned: Row, predict: Predict, classical: Predict) -> list[Row]:
    """Each rate takes the planned rate's range, in proportion."""
    low, high = (end / planned["battery_years"] for end in planned["range"]["battery_years"])
    may_resume = scenario.usage.full_handshake_every == 1 and scenario.energy.report_mJ is None
    rows = []
    for factor in _RATE_FACTORS:
        per_day = _within("usage.reports_per_day", scenario.usage.reports_per_day * factor)
        rate = {"usage.reports_per_day": per_day}
        row = predict(rate)
        if factor > 1 and BUSY in row["warnings"]:
            break
        resumes = may_resume and levers.resumption(scenario.vary(rate), row)
        resuming = rate | {"usage.full_handshake_every": RESUMING_EVERY}
        years = row["battery_years"]
        rows.append(
            {"reports_per_day": per_day, "battery_years": years, "data_MB": row["data_MB"]}
            | {"low_years": years and low * years, "high_years": years and high * years}
            | {"resuming_years": predict(resuming)["battery_years"] if resumes else None}
            | {"classical_years": classical(rate)["battery_years"]}
        )
    return rows


def _options(scenario: Scenario, planned: Row, predict: Predict) -> list[Row]:
    timers = levers.longer_timer(scenario, planned)
    cure = next((one for one in timers if not predict(one.overrides)["retransmitted_B"]), None)
    rows = []
    steps = levers.steps_to_meet(scenario, planned, {"battery_years"})
    examples = [one for of_lever in steps for one in of_lever if one.is_example]
    options = (Change("As planned", {}), cure, *examples, *_other_conditions(scenario))
    for text, changes, _ in filter(None, options):
        row = predict(changes)
        fields = ("battery_years", "report_mJ", "data_MB", "handshakes_per_day")
        rows.append({"change": text[0].upper() + text[1:]} | {name: row[name] for name in fields})
    return rows


def _other_conditions(scenario: Scenario) -> Iterator[Change]:
    """What the product could meet in the field, and the levers that it uses, undone."""
    radio, usage = scenario.radio, scenario.usage
    if usage.keeps_session:
        yield Change("A new session for each report", {"usage.session": "per-report"})
    if usage.full_handshake_every > 1:
        yield Change("No resumption", {"usage.full_handshake_every": 1})
    if not scenario.network.loss_pct:
        yield Change("5% of packets lost", {"network.loss_pct": 5})
    if radio.link not in CELLULAR:
        return
    if radio.release_assistance:
        yield Change("Without release assistance", {"radio.release_assistance": False})
    if radio.sleep == "psm":
        yield Change("Sleep in eDRX instead of PSM", {"radio.sleep": "edrx"})
    else:
        yield Change("Sleep in PSM instead of eDRX", {"radio.sleep": "psm"})
    for level in {0, 1, 2} - {radio.coverage_level}:
        yield Change(f"Coverage level {level}", {"radio.coverage_level": level})


def _within(dotted_key: str, value: float) -> float:
    """``value``, kept to what its key allows."""
    table, name = dotted_key.split(".")
    key = table_keys(table)[name]
    return min(max(value, key.minimum), key.maximum)
