"""How long does it last? One combination's battery life, taken apart."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

from ..data.notice import Notice
from ..data.store import StoreLike
from . import levers
from .handshakes import pinned, today_of, without
from .levers import RESUMING_EVERY, Change
from .lifetime import by_cause
from .lifetime.checks import BUSY
from .lifetime.draw import PARTS
from .prediction import Predictor
from .scenario import Scenario, ScenarioSource, evidence_of, load_scenario
from .scenario.tables import table_keys
from .scenario.tables.handshake import with_defaults
from .scenario.tables.network import CELLULAR

Row = dict[str, Any]

_LINK_INPUTS = {
    "network.rtt_ms": "round trip",
    "network.up_kbps": "uplink rate",
    "network.down_kbps": "downlink rate",
}
_OF_AN_OPTION = ("battery_years", "report_mJ", "data_MB", "handshakes_per_day")
_RATE_FACTORS = tuple(10 ** (step / 4) for step in range(-4, 7))


class Outlook:
    """A prediction, and the tables behind its battery life. A table is empty where unknown."""

    def __init__(self, given: Scenario, store: StoreLike = None) -> None:
        combination, self._store = with_defaults(given.handshake, given.catalogue), store
        self.scenario = pinned(given, combination)
        """Narrowed to the one combination."""
        predictor = Predictor(self.scenario, store)
        prediction = predictor.predict()
        self.row, self._product = prediction.row(), predictor.product_of(prediction)
        full, resumed = predictor.sessions(combination)
        routine = self._product.routine(combination.protocol)
        activities = routine.activities(full, resumed) if full and prediction.data_MB else None
        self._energy = self._product.energy(routine, activities)
        self._day = self._product.drain(routine, activities, self._energy) or []
        # A trace is read once, not for each variation.
        handshake_mJ, report_mJ, _, _ = predictor.product.measured
        measured = without(given, "energy")
        measured |= {"energy.handshake_mJ": handshake_mJ, "energy.report_mJ": report_mJ}
        self._typed, self._today = self.scenario.vary(measured), today_of(given.vary(measured))
        self.baseline = Predictor(self._today, store).predict().row()
        """``[today]``, or else classical algorithms in the same product."""
        self.causes = by_cause(self.row)
        """``cause``, ``energy_J``, ``share_pct`` and ``data_MB``, over the product's life."""

    @cached_property
    def measure_next(self) -> Notice | None:
        """What would narrow the battery life most, or on mains the data, whichever limit binds."""
        key = "battery_years" if self.row["battery_years"] else "data_MB"
        alone = self.scenario.vary({"budget": None}).vary({f"budget.{key}": 1})
        return Predictor(alone, self._store).predict().measure_next

    @cached_property
    def parts(self) -> list[Row]:
        """Where a handshake's, a report's and a day's energy goes."""
        handshake = dict(zip(PARTS, self._energy.handshake or (), strict=False))
        report = dict(zip(PARTS, self._energy.report or (), strict=False))
        return [
            {"part": part, "handshake_mJ": handshake.get(part) or None}
            | {"report_mJ": report.get(part), "day_mJ": mJ, "share_pct": 100 * mJ / sum(self._day)}
            for part, mJ in zip(PARTS, self._day, strict=False)
            if mJ
        ]

    @cached_property
    def sensitivities(self) -> list[Row]:
        """The battery life at both ends of each input, widest first."""
        scenario, years, ends = self.scenario, self.row["battery_years"], {}
        for one in self._product.inputs if years else ():
            share = 1.0 if one.part is None else self._day[one.part] / sum(self._day)
            ends[one.key, one.label] = [years / (1 + share * (f - 1)) for f in one.spread]
        for key, label in _LINK_INPUTS.items():
            if years and (value := scenario.figure(key).value) and not scenario.energy.given:
                rows = (self._estimate({key: _within(key, value * f)}) for f in (0.5, 2))
                ends[key, label] = [row["battery_years"] or years for row in rows]
        found = [
            {"key": key, "label": label, "value": scenario.figure(key).value}
            | {"evidence": evidence_of(scenario, key), "low_years": low, "high_years": high}
            for (key, label), both in ends.items()
            if (low := min(years, *both)) < (high := max(years, *both))
        ]
        return sorted(found, key=lambda one: one["low_years"] - one["high_years"])

    @cached_property
    def rates(self) -> list[Row]:
        """The battery life at other rates of reports. Each scales the planned range."""
        if (planned := self.row["battery_years"]) is None:
            return []
        low, high = (end / planned for end in self.row["range"]["battery_years"])
        usage, rows = self.scenario.usage, []
        may_resume = usage.full_handshake_every == 1 and self.scenario.energy.report_mJ is None
        for factor in _RATE_FACTORS:
            per_day = _within("usage.reports_per_day", usage.reports_per_day * factor)
            row = self._estimate(rate := {"usage.reports_per_day": per_day})
            if factor > 1 and BUSY in row["warnings"]:
                break
            resumes = may_resume and levers.resumption(self.scenario.vary(rate), row)
            resuming = rate | {"usage.full_handshake_every": RESUMING_EVERY}
            years = row["battery_years"]
            rows.append(
                {"reports_per_day": per_day, "battery_years": years, "data_MB": row["data_MB"]}
                | {"low_years": years and low * years, "high_years": years and high * years}
                | {"resuming_years": self._estimate(resuming)["battery_years"] if resumes else None}
                | {"classical_years": self._estimate(rate, self._today)["battery_years"]}
            )
        return rows

    @cached_property
    def options(self) -> list[Row]:
        """The product as planned, with each lever, and in other conditions."""
        if self.scenario.energy.given or self.row["report_mJ"] is None:
            return []
        timers = levers.longer_timer(self.scenario, self.row)
        cures = (one for one in timers if not self._estimate(one.overrides)["retransmitted_B"])
        steps = levers.steps_to_meet(self.scenario, self.row, {"battery_years"})
        options = [Change("As planned", {}), *islice(cures, 1)]
        options += [one for of_lever in steps for one in of_lever if one.is_example]
        return [
            {"change": text[0].upper() + text[1:]} | {name: row[name] for name in _OF_AN_OPTION}
            for text, changes, _ in (*options, *_other_conditions(self.scenario))
            for row in [self._estimate(changes)]
        ]

    def _estimate(self, changes: Mapping[str, Any], base: Scenario | None = None) -> Row:
        varied = (base or self._typed).vary(changes)
        return Predictor(varied, self._store).estimate(varied.combination()).row()


def battery_outlook(
    source: ScenarioSource = None,
    overrides: Mapping[str, Any] | None = None,
    store: StoreLike = None,
) -> Outlook:
    """The battery life of the scenario's combination: the first of each list, or the default."""
    return Outlook(load_scenario(source, overrides), store)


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
