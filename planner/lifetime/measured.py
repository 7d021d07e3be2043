"""A scenario's measured energy: typed, read from a power trace, or taken from a campaign."""

from statistics import fmean
from typing import NamedTuple

from ...data.errors import InputError, suggest
from ...data.evidence import Grade, weakest
from ...data.notice import Notice, warning
from ...data.store import StoreLike, open_store
from ...models.battery import DAYS_PER_YEAR
from ..fields import Prediction
from ..scenario import Scenario
from ..scenario.tables.product import Usage

_NO_VOLTAGE = "records current but no voltage", "Add supply_V to [energy]."
_CAMPAIGNS = "SELECT DISTINCT campaign FROM power_events"
_NAMED_BY = ("protocol", "kex", "auth", "client_auth", "ca")


class Measured(NamedTuple):
    """What replaces the model."""

    handshake_mJ: float | None = None
    report_mJ: float | None = None
    evidence: Grade = Grade.MEASURED
    notices: tuple[Notice, ...] = ()

    def shifted(self, measured: Prediction, other: Prediction) -> "Measured":
        """For another handshake: the measurement plus the difference between the two models."""

        def shift(field: str) -> float | None:
            own_mJ, before_mJ, after_mJ = (getattr(one, field) for one in (self, measured, other))
            if None in (own_mJ, before_mJ, after_mJ):
                return None
            # Where the model is far too high, its saving would leave nothing of the measurement.
            least_mJ = own_mJ * min(after_mJ / before_mJ, 1) / 2
            return float(max(own_mJ + after_mJ - before_mJ, least_mJ))

        return self._replace(handshake_mJ=shift("handshake_mJ"), report_mJ=shift("report_mJ"))

    def add_difference(self, prediction: Prediction, usage: Usage) -> None:
        """Grades a prediction from a ``shifted`` measurement, and widens its ranges.

        The true difference is taken to be half to twice the modelled one.
        """
        prediction.evidence = {
            field: Grade.MODELLED.value if grade == Grade.MEASURED else grade
            for field, grade in prediction.evidence.items()
        }
        difference_mJ = {}
        if self.handshake_mJ and prediction.handshake_mJ:
            each_mJ = abs(prediction.handshake_mJ - self.handshake_mJ)
            per_report = prediction.handshakes_per_day / usage.reports_per_day
            difference_mJ = {"handshake_mJ": each_mJ, "report_mJ": each_mJ * per_report}
        if self.report_mJ and prediction.report_mJ:
            difference_mJ["report_mJ"] = abs(prediction.report_mJ - self.report_mJ)
        reports = usage.reports_per_day * usage.years * DAYS_PER_YEAR
        life_J, ranges = difference_mJ.get("report_mJ", 0) * reports / 1000, prediction.range
        for field, more in (difference_mJ | {"energy_J": life_J, "handshakes_J": life_J}).items():
            if field in ranges:
                ranges[field] = [max(ranges[field][0] - more / 2, 0), ranges[field][1] + more]
        if prediction.energy_J and "battery_years" in ranges:
            (low, high), share = ranges["battery_years"], life_J / prediction.energy_J
            ranges["battery_years"] = [low / (1 + share), high / max(1 - share / 2, 0.5)]


def measured_energy(scenario: Scenario, store: StoreLike = None) -> Measured:
    """The energies that the scenario's ``[energy]`` table gives or points to."""
    energy = scenario.energy
    if energy.trace is not None:
        event_mJ, grade, warnings = _from_trace(scenario, energy.trace)
    elif energy.campaign is not None:
        event_mJ, grade, warnings = _from_campaign(scenario, energy.campaign, store)
    else:
        return Measured(energy.handshake_mJ, energy.report_mJ)
    if not event_mJ > 0:
        problem = f"the measured events hold {event_mJ:.3g} mJ"
        raise scenario.error(problem, "Check the probe's polarity.", "energy", energy.given[0])
    if energy.covers == "report":
        return Measured(None, event_mJ, grade, tuple(warnings))
    if energy.covers is None and scenario.radio.wake_mJ:
        warnings.append(warning("events-count-as-handshakes"))
    return Measured(event_mJ, None, grade, tuple(warnings))


def _from_trace(scenario: Scenario, name: str) -> tuple[float, Grade, list[Notice]]:
    from ...ingest.detect import read_file
    from ...ingest.settings import PowerSettings, ReadSettings

    def refusal(problem: str, remedy: str) -> InputError:
        return scenario.error(f"{name} {problem}", remedy, "energy", "trace")

    path = scenario.folder / name
    if not path.is_file():
        raise refusal("was not found", "Give the trace's path from the scenario's folder.")
    energy = scenario.energy
    power = PowerSettings(energy.supply_V, energy.marker, energy.threshold_mA, energy.merge_gap_s)
    reading = read_file(path, ReadSettings(power=power))
    if "handshake_mC" not in reading.totals:
        raise refusal(f"is not a power trace: it is {reading.format}", "Name a trace of current.")
    if reading.totals["handshake_mC"] is None:
        raise refusal("holds no whole handshake", "Give marker or threshold_mA in [energy].")
    event_mJ = reading.totals["handshake_mJ"]
    if event_mJ is None:
        raise refusal(*_NO_VOLTAGE)
    warnings = [warning("in-file", file=name, text=text.rstrip(".")) for text in reading.warnings]
    return float(event_mJ), Grade.MEASURED, warnings


def _from_campaign(
    scenario: Scenario, name: str, store: StoreLike
) -> tuple[float, Grade, list[Notice]]:
    def refusal(problem: str, remedy: str) -> InputError:
        return scenario.error(f"campaign {name!r} {problem}", remedy, "energy", "campaign")

    store = open_store(store)
    events = store.rows("SELECT * FROM power_events WHERE campaign = ?", [name])
    if not events:
        known = [row["campaign"] for row in store.rows(_CAMPAIGNS)]
        remedy = suggest(name, known) if known else "Add one with `pqbudget ingest`."
        raise refusal("holds no power trace", remedy)
    wanted = scenario.combination()._asdict()
    events = [e for e in events if all(e[key] in (None, wanted[key]) for key in _NAMED_BY)]
    if not events:
        raise refusal("measured other combinations only", "Name one of them in [handshake].")
    whole = [event for event in events if not event["gap_s"]]
    if not whole:
        raise refusal("has a gap in every event", "Record the trace again.")
    supply_V = scenario.energy.supply_V
    if supply_V is None and any(event["energy_mJ"] is None for event in whole):
        raise refusal(*_NO_VOLTAGE)
    energies_mJ = [
        one["charge_mC"] * supply_V if one["energy_mJ"] is None else one["energy_mJ"]
        for one in whole
    ]
    left_out = len(events) - len(whole)
    warnings = [warning("events-have-gaps", campaign=name, count=left_out)] if left_out else []
    grade = weakest(Grade(event["evidence"]) for event in whole)
    return fmean(energies_mJ), grade, warnings
