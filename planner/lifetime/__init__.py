"""A product's energy, battery life and data, from the evaluator's account of a handshake."""

from collections.abc import Mapping
from copy import copy
from functools import cache
from math import inf
from operator import add
from typing import Any

from ...data.evidence import Grade, weakest
from ...data.notice import Notice, warning
from ...models import battery as cell
from ...models import daily_use
from ...models.daily_use import Activities, ByPart, DailyEnergy
from ...models.data_plan import lifetime_MB
from ...models.energy import exchange_energy
from ...models.protocols import default_protocol
from ..evaluator import Evaluator, Session
from ..fields import Prediction
from ..scenario import Combination, Scenario, grade_of_keys
from .activity import Exchanges, Routine, dialogue_of, nat_timeout_key, nat_timeout_s, schedule_of
from .checks import BUSY, battery_notices, radio_notices, session_notices
from .draw import battery_inputs, draw_of, paging_uA, sleep_current
from .measured import Measured

_CAUSES = {
    "Handshakes": ("handshakes_J", "handshakes_MB"),
    "Reports": ("reports_J", "reports_MB"),
    "Keep-alives": ("keep_alives_J", "keep_alives_MB"),
    "Updates": ("updates_J", "updates_MB"),
    "Sleep": ("sleep_J", None),
    "Self-discharge": ("self_discharge_J", None),
}
CAUSE_FIELDS = {field for fields in _CAUSES.values() for field in fields if field}


class Product:
    """Everything about a scenario's energy and data that no combination changes."""

    def __init__(self, scenario: Scenario, evaluator: Evaluator, measured: Measured) -> None:
        self._scenario, self._evaluator = scenario, evaluator
        self._usage = usage = scenario.usage
        self._battery = battery = scenario.battery
        self.draw = draw_of(scenario, evaluator.link)
        self.routine = cache(self._routine)
        self._J_per_daily_mJ = usage.years * cell.DAYS_PER_YEAR / 1000
        self._MB_per_daily_B = lifetime_MB(1, usage.years)
        self.measured = measured

        nominal_mJ = cell.stored_mJ((battery.capacity_mAh or 0) * battery.cells, battery.voltage_V)
        self._knows_sleep = scenario.device.sleep_uA is not None
        known = nominal_mJ and self._knows_sleep
        self.usable_mJ = nominal_mJ * battery.usable_pct / 100 if known else None
        self._sleep_mJ = cell.sleep_mJ_per_day(sleep_current(scenario)[0], battery.voltage_V)
        lost_pct = battery.self_discharge_pct_per_year
        self._self_discharge_mJ = cell.self_discharge_mJ_per_day(nominal_mJ, lost_pct)
        self._paging_mW = usage.keeps_session * paging_uA(scenario) * battery.voltage_V / 1000
        self.inputs = battery_inputs(scenario)
        self._most_mA = (battery.max_continuous_mA or inf) * battery.cells
        self.evidence = _grades(scenario, measured)
        self.notices = (*radio_notices(scenario), *battery_notices(scenario), *measured.notices)

    def measuring(self, measured: Measured) -> "Product":
        """The same product with another measurement."""
        other = copy(self)
        other.measured = measured
        return other

    def _routine(self, protocol: str) -> Routine:
        scenario = self._scenario
        schedule = schedule_of(scenario, protocol)
        exchanges = Exchanges(self._evaluator, protocol, dialogue_of(scenario, protocol))
        return Routine(schedule, exchanges, tuple(session_notices(scenario, protocol, schedule)))

    def energy(self, routine: Routine, activities: Activities | None) -> DailyEnergy:
        """The energy of each cause. Without ``activities``, what needs no modelled handshake."""
        handshake_mJ, report_mJ, _, _ = self.measured
        draw, schedule = self.draw, routine.schedule
        if activities is not None:
            return daily_use.daily_energy(draw, schedule, activities, handshake_mJ, report_mJ)
        keep_alives = daily_use.keep_alive_energy(draw, schedule, routine.exchanges.keep_alive)
        unknown = DailyEnergy(None, None, None, keep_alives)
        return daily_use.with_measurements(unknown, schedule, handshake_mJ, report_mJ)

    def updates_mJ(self, routine: Routine) -> ByPart | None:
        """A day's share of the firmware downloads. Each wakes the radio, and has its tail."""
        if not (routine.exchanges.updates and self.draw):
            return None
        per_day, download = routine.exchanges.updates
        return (*[per_day * mJ for mJ in exchange_energy(self.draw, download, inf)], 0.0)

    def drain(
        self, routine: Routine, activities: Activities | None, energy: DailyEnergy
    ) -> list[float] | None:
        """A day's energy in mJ, by ``inputs.PARTS``."""
        if energy.report is None or energy.keep_alives is None:
            return None
        reports = self._usage.reports_per_day
        drain = [part_mJ * reports for part_mJ in energy.report]
        for more in filter(None, (energy.keep_alives, self.updates_mJ(routine))):
            drain = list(map(add, drain, more))
        sleep_mJ = self._sleep_mJ
        if self._paging_mW and self.draw and activities:
            # A radio that is connected does not also listen for paging.
            connected_s = daily_use.connected_s(self.draw, routine.schedule, activities)
            sleep_mJ -= self._paging_mW * connected_s
        return [*drain, sleep_mJ, self._self_discharge_mJ]

    def at_best(self, like: Combination, sums: Any, measured: Prediction | None) -> dict[str, Any]:
        """The energy, battery life and data that a mean handshake of this size cannot beat.

        ``sums`` has arrays of lower bounds on the bytes up and down, CPU time and duration, for
        combinations with the protocol and credential of ``like``. ``measured`` is the model's
        prediction of what ``[energy]`` describes. The results need no simulation of a handshake.
        """
        from ...models import least_use  # It needs NumPy, which a single prediction does not.

        schedule, exchanges, _ = self.routine(like.protocol)
        up_B, down_B, cpu_ms, duration_ms = sums
        bare = exchanges.least_connection(duration_ms, cpu_ms, up_B, down_B)
        report = least_use.least_report(schedule, bare, exchanges.report)
        daily_B = least_use.least_daily_B(schedule, report, exchanges.keep_alive)
        best = {"data_MB": daily_B * self._MB_per_daily_B, "report_mJ": 0 * up_B}
        if self.draw is None and not self._scenario.energy.given:
            # No row's energy is known, so it ties, and the other costs decide.
            return best | {"report_mJ": best["report_mJ"] + inf}
        if self.draw is None or (measured and not (measured.handshake_mJ and measured.report_mJ)):
            return best
        report_mJ = least_use.least_report_mJ(self.draw, schedule, report)
        if measured and (own_mJ := self.measured.report_mJ):
            report_mJ = least_use.least_shifted_mJ(report_mJ, own_mJ, measured.report_mJ)
        elif measured and (own_mJ := self.measured.handshake_mJ):
            full = schedule.full_share * schedule.handshakes_per_day / schedule.reports_per_day
            rest_mJ = least_use.least_rest_mJ(self.draw, schedule, exchanges.report)
            report_mJ = rest_mJ + least_use.least_shifted_mJ(
                report_mJ - rest_mJ, full * own_mJ, full * (measured.handshake_mJ or 0)
            )
        best["report_mJ"] = report_mJ
        if self.usable_mJ is not None:
            day_mJ = least_use.least_daily_mJ(
                self.draw, schedule, report_mJ, exchanges.keep_alive, self._paging_mW
            )
            day_mJ += self._sleep_mJ + self._self_discharge_mJ
            best["battery_years"] = cell.lifetime_years(self.usable_mJ, day_mJ + 1e-12)
        return best

    def add_life(
        self, prediction: Prediction, full: Session | None, resumed: Session | None
    ) -> tuple[Notice, ...]:
        """Fills in energy, battery life and data, and returns the notices on them."""
        routine = self.routine(prediction.combination.protocol)
        prediction.handshakes_per_day = routine.schedule.handshakes_per_day
        too_lossy = full and full.loss.total_p95_ms is None and not full.outcome.gives_up
        if full is None or too_lossy or (routine.resumes and resumed is None):
            notices = routine.notices + self._add_energy(prediction, routine, None)
            if prediction.report_mJ is None:
                notices += (warning("too-lossy-for-energy" if too_lossy else "no-time-for-energy"),)
            return notices
        activities = routine.activities(full, resumed)
        daily_B = daily_use.daily_bytes(routine.schedule, activities)
        by_cause_MB = [one * self._MB_per_daily_B for one in daily_B]
        prediction.handshakes_MB, prediction.reports_MB, prediction.keep_alives_MB = by_cause_MB
        if routine.exchanges.updates:
            per_day, download = routine.exchanges.updates
            daily_updates_B = per_day * (download.sent_B + download.received_B)
            prediction.updates_MB = daily_updates_B * self._MB_per_daily_B
        prediction.data_MB = data_MB = sum(by_cause_MB) + (prediction.updates_MB or 0)
        prediction.data_cost = data_MB * self._usage.price_per_MB
        return routine.notices + self._add_energy(prediction, routine, activities)

    def _add_energy(
        self, prediction: Prediction, routine: Routine, activities: Activities | None
    ) -> tuple[Notice, ...]:
        handshake, report, share_mJ, keep_alives = energy = self.energy(routine, activities)
        if handshake is not None:
            prediction.handshake_mJ = sum(handshake)
        if report is None:
            return ()
        prediction.report_mJ = report_mJ = sum(report)
        if share_mJ is not None:
            J_per_report_mJ = self._usage.reports_per_day * self._J_per_daily_mJ
            prediction.handshakes_J = share_mJ * J_per_report_mJ
            prediction.reports_J = (report_mJ - share_mJ) * J_per_report_mJ
        if keep_alives is not None:
            prediction.keep_alives_J = sum(keep_alives) * self._J_per_daily_mJ
        if updates := self.updates_mJ(routine):
            prediction.updates_J = sum(updates) * self._J_per_daily_mJ
        drain = self.drain(routine, activities, energy)
        notices = self._add_years(prediction, drain) if drain and self._knows_sleep else ()
        if activities is not None:
            schedule = routine.schedule
            mean = daily_use.mean_report(schedule, activities.connection, activities.report)
            busy_ms = mean.duration_ms * schedule.reports_per_day
            busy_ms += activities.keep_alive.duration_ms * schedule.keep_alives_per_day
            if busy_ms > 1000 * cell.SECONDS_PER_DAY:
                notices += (BUSY,)
            if 1000 * sum(report[:4]) > self._most_mA * self._battery.voltage_V * mean.duration_ms:
                notices += (warning("over-continuous-current", most_mA=self._most_mA),)
        return notices

    def _add_years(self, prediction: Prediction, drain: list[float]) -> tuple[Notice, ...]:
        total_mJ = sum(drain)
        prediction.sleep_J = drain[-2] * self._J_per_daily_mJ
        prediction.self_discharge_J = drain[-1] * self._J_per_daily_mJ
        prediction.energy_J = total_mJ * self._J_per_daily_mJ
        if self.usable_mJ is None or not total_mJ:
            return ()
        prediction.battery_years = years = cell.lifetime_years(self.usable_mJ, total_mJ)
        shelf_years = self._battery.shelf_life_years or inf
        return (warning("past-shelf-life", shelf_years=shelf_years),) if years > shelf_years else ()


def _grades(scenario: Scenario, measured: Measured) -> Mapping[str, Grade]:
    handshake = radio = grade_of_keys(scenario, "radio.waiting_mA", "radio.transmit_mA")
    if scenario.radio.wake_mJ:
        radio = weakest([radio, grade_of_keys(scenario, "radio.wake_mJ")])
    # The count is assumed where a preset's NAT timeout decides whether a kept session lasts.
    usage, protocols = scenario.usage, scenario.handshake.protocol or (default_protocol().name,)
    timed_out = [one for one in protocols if usage.keeps_session and nat_timeout_s(scenario, one)]
    count = grade_of_keys(scenario, *map(nat_timeout_key, timed_out))
    report = weakest([radio, count])
    if measured.handshake_mJ is not None:
        handshake = measured.evidence
        report = weakest([report, handshake])
    if measured.report_mJ is not None:
        report = measured.evidence
    keep_alives = [radio] if usage.keeps_session and usage.keep_alive_s else []
    life = weakest([report, *keep_alives, grade_of_keys(scenario, "battery.capacity_mAh")])
    return {
        "handshake_mJ": handshake,
        "report_mJ": report,
        **dict.fromkeys(("battery_years", "energy_J"), life),
        **dict.fromkeys(("handshakes_J", "reports_J"), weakest([report, radio])),
        **dict.fromkeys(("data_MB", "handshakes_MB", "handshakes_per_day"), count),
        "data_cost": weakest([count, grade_of_keys(scenario, "usage.price_per_MB")]),
        **dict.fromkeys(("keep_alives_J", "updates_J"), radio),
        "sleep_J": grade_of_keys(scenario, sleep_current(scenario)[1]),
        "self_discharge_J": grade_of_keys(scenario, "battery.self_discharge_pct_per_year"),
        "reports_MB": Grade.MODELLED,
        "keep_alives_MB": Grade.MODELLED,
    }


def by_cause(row: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A row for each cause that occurs, with its share of the energy."""
    total_J, rows = row["energy_J"], []
    for cause, (energy, data) in _CAUSES.items():
        energy_J, data_MB = row[energy], data and row[data]
        if energy_J or data_MB:
            share_pct = 100 * energy_J / total_J if total_J and energy_J is not None else None
            values = {"energy_J": energy_J, "share_pct": share_pct, "data_MB": data_MB}
            evidence = row["evidence"][data if energy_J is None else energy]
            rows.append({"cause": cause, **values, "evidence": evidence})
    return rows
