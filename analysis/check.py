"""Judges measurements against a scenario's limits.

A measured part that alone exceeds a limit fails it. The limit passes only if it also holds with
each unmeasured part at the top of its predicted range. So a model can prevent a pass, but it can
neither cause a failure nor replace a measurement.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from ..data.errors import InputError
from ..data.evidence import Grade, weakest
from ..data.notice import Notice, warning
from ..data.row import group_by
from ..data.store import StoreLike
from ..models import battery as cell
from ..models.data_plan import lifetime_MB
from ..models.operation_memory import needs
from ..models.protocols import PROTOCOLS
from ..planner.budget import Limit, limits_of
from ..planner.lifetime.activity import schedule_of
from ..planner.prediction import Predictor
from ..planner.scenario import Scenario
from ..planner.scenario.tables.handshake import with_defaults
from .observed import REAL, Burst, Observed, Run, matching
from .observed.matching import Item, Subject, known_parts, label_of, match
from .tables.builds import SizeFile
from .tables.cells import CA_LINES, CODE_LINES

PASSES, FAILS, UNMEASURED = "passes", "fails", "unmeasured"
_FEW_RUNS = 20
_QUANTILE = 0.95
_BOOTLOADER = re.compile(r"mcuboot|wolfboot|bootloader", re.IGNORECASE)
_FLASH_LINES = {"public-key code": CODE_LINES, "CA certificate": CA_LINES}


class Value(NamedTuple):
    """What one combination gave, in the unit of the limit's field."""

    measured: float | None
    """None where the file shows only a whole that holds more than the limit counts."""
    worst_case: float
    """With the unmeasured parts at the top of their ranges. NaN where they cannot be predicted."""
    parts: tuple[str, ...]
    unmeasured: tuple[str, ...]
    basis: Sequence[Run | SizeFile | Burst]
    worst_run: Run | None = None

    @property
    def evidence(self) -> Grade:
        return weakest(item.evidence for item in self.basis)


class Judgement(NamedTuple):
    """One limit, with the worst value in the limit's unit."""

    limit: Limit
    allowed: float
    outcome: str
    value: Value | None


class Result(NamedTuple):
    """Every limit. ``usable`` is False where a file was rejected, or every handshake failed."""

    judgements: list[Judgement]
    notes: list[Notice]
    usable: bool
    fallbacks: list[Run]
    """The captured handshakes that offered the planned key exchange, but agreed on another."""


def judge(scenario: Scenario, observed: Observed, store: StoreLike = None) -> Result:
    """Each numeric limit of ``[budget]`` against what was measured."""
    limits = limits_of(scenario.budget)
    if not limits:
        remedy = "Add one, such as ram_KiB = 64 or handshake_s = 10."
        raise scenario.error("[budget] has no numeric limit to check", remedy, "budget")
    found = _Selection(scenario, observed, store)
    judgements = [
        _judgement(limit, allowed, list(_VALUES_OF[limit.key](found)))
        for limit, allowed in limits.items()
    ]
    notes = [
        warning("check-rejected", error=str(error)) for error in observed.rejected
    ] + found.notes
    for one in judgements:
        if one.limit.key == "handshake_s" and one.value and len(one.value.basis) < _FEW_RUNS:
            notes.append(warning("check-few-runs", count=len(one.value.basis), enough=_FEW_RUNS))
        elif one.limit.key == "handshake_s" and not one.value and found.timed_runs:
            notes.append(warning("check-no-times"))
    succeeded = not found.runs or any(run.ok for run in found.runs)
    fallbacks = [run for run in observed.runs if _fell_back(run, scenario.handshake.kex)]
    return Result(judgements, notes, succeeded and not observed.rejected, fallbacks)


def _fell_back(run: Run, planned: Sequence[str]) -> bool:
    offered = str(run.metrics.get("offered_groups")).split()
    return run.ok and run.labels.kex not in (None, *planned) and bool({*offered} & {*planned})


def _judgement(limit: Limit, allowed: float, values: Sequence[Value]) -> Judgement:
    sign = -1 if limit.is_minimum else 1

    def judged(value: Value) -> Judgement:
        measured = value.measured and value.measured / limit.field_per_unit
        worst_case = value.worst_case / limit.field_per_unit
        outcome = UNMEASURED
        if measured is not None and sign * measured > sign * allowed:
            outcome = FAILS
        elif sign * worst_case <= sign * allowed and value.evidence in REAL:
            outcome = PASSES
        value = value._replace(measured=measured, worst_case=worst_case)
        return Judgement(limit, allowed, outcome, value)

    def badness(one: Judgement) -> tuple[int, float]:
        assert one.value is not None
        size = one.value.measured or one.value.worst_case
        return (PASSES, UNMEASURED, FAILS).index(one.outcome), sign * size

    real = [value for value in values if value.evidence in REAL]
    nothing = Judgement(limit, allowed, UNMEASURED, None)
    return max(map(judged, real or values), key=badness, default=nothing)


class _Predicted(dict[str, float]):
    """The top of the predicted range of each field, and of each part of RAM and flash."""

    def sum_of(self, *names: str) -> float:
        return sum(self.get(name, math.nan) for name in names)


class _Selection:
    """The measurements of the scenario's handshake, and notes on those that are left out."""

    def __init__(self, scenario: Scenario, observed: Observed, store: StoreLike) -> None:
        self.scenario, self._store = scenario, store
        self.notes: list[Notice] = []
        self._predict = cache(self._prediction)
        runs = self._of_handshake(observed.runs, "run")
        self.runs = [run for run in runs if not run.outlasted_recording]
        self.bootloaders = [one for one in observed.builds if _BOOTLOADER.search(one.file)]
        builds = [one for one in observed.builds if one not in self.bootloaders]
        self.builds = self._of_handshake(builds, "size file")
        bursts = self._of_handshake(observed.bursts, "power event")
        if failed := [run for run in self.runs if not run.ok]:
            facts: dict[str, Any] = {"statuses": Counter(run.status for run in failed)}
            facts |= {"runs": len(self.runs), "first": failed[0]}
            self.notes.insert(0, warning("check-failed-runs", **facts))
        agreed = [run.labels.kex for run in self.runs if run.ok and run.labels.kex]
        full = [run for run in self.runs if not (run.ok and run.resumed)]
        self.timed_runs, runs_elsewhere = matching.on_network(full, scenario)
        whole = [one for one in bursts if not one.has_gap]
        self.bursts, elsewhere = matching.on_network(whole, scenario)
        networks = [run.labels.network for run in runs_elsewhere]
        networks += [burst.labels.network for burst in elsewhere]
        self._note("other-network", len(networks), names=networks)
        self._note("cut-off", len(runs) - len(self.runs))
        self._note("resumed", len(self.runs) - len(full))
        self._note("planned-kex", len(agreed) * bool(scenario.handshake.kex), names=agreed)
        self._note("gaps", sum(one.has_gap for one in bursts))

    def predicted(self, item: Run | SizeFile | Burst) -> _Predicted:
        """The prediction of the handshake that ``item`` measured."""
        try:
            subject = matching.subject_of(self.scenario, item, by_default=True)
            return self._predict(subject, item.labels.network)
        except InputError:  # Such as an algorithm that the catalogue lacks.
            return _Predicted()

    def sum_of_parts(
        self, parts: Mapping[str, float], needed: Iterable[str], basis: Sequence[Run | SizeFile]
    ) -> Value:
        """The measured ``parts``, with a prediction of the other ``needed`` ones."""
        unmeasured = tuple(name for name in needed if name not in parts)
        measured = sum(parts.values())
        rest = self.predicted(basis[0]).sum_of(*unmeasured) if unmeasured else 0
        return Value(measured, measured + rest, tuple(parts), unmeasured, basis)

    def per_day(self, item: Run | Burst, covers: str | None = None) -> float:
        """How often the scenario's product does what ``item`` measured."""
        scenario, protocol = self.scenario, item.labels.protocol or ""
        if covers == "report":
            return scenario.usage.reports_per_day
        usual = with_defaults(scenario.handshake, scenario.catalogue).protocol
        schedule = schedule_of(scenario, protocol if protocol in PROTOCOLS else usual)
        return schedule.handshakes_per_day * schedule.full_share

    def _prediction(self, subject: Subject, network: str | None) -> _Predicted:
        scenario, combination = subject.within(self.scenario), subject.combination
        if "network" not in scenario.given and scenario.presets.find("networks", network or ""):
            scenario = scenario.vary({"network.preset": network})
        predictor = Predictor(scenario, self._store)
        prediction, full = predictor.predict(combination), predictor.costs.full(combination)
        top = {name: high for name, (_, high) in prediction.range.items()}
        ram_B, flash_B, heap_B, stack_B, code_B, stored_B = full.footprint[:6]
        if ram_B and heap_B is not None and stack_B is not None:
            buffers_B = {
                need.shared_code: need.static_B
                for operation in full.linked
                for need in needs(operation, combination.implementation, predictor.costs.library)
            }
            static_B = sum(buffers_B.values())
            parts = {"heap": heap_B, "stack": stack_B - static_B, "static data": static_B}
            top |= {name: size_B * top["ram_B"] / ram_B for name, size_B in parts.items()}
        if flash_B and code_B is not None and stored_B is not None:
            parts = {"public-key code": code_B, "CA certificate": stored_B}
            parts["TLS code"] = flash_B - code_B - stored_B
            top |= {name: size_B * top["flash_B"] / flash_B for name, size_B in parts.items()}
        return _Predicted(top)

    def _of_handshake(self, items: Sequence[Item], what: str) -> list[Item]:
        kept, others = matching.of_handshake(items, self.scenario)
        self._note("other-combination", len(others), what=what, names=list(map(label_of, others)))
        return kept

    def _note(self, kind: str, count: int, **facts: Any) -> None:
        if count:
            self.notes.append(warning(f"check-{kind}", count=count, **facts))


def _groups(items: Iterable[Item]) -> list[list[Item]]:
    """By combination and network, so that a quick one cannot hide a slow one.

    A run that failed early lacks some labels. It joins the largest group that it may be of.
    """

    def kind(item: Run | SizeFile | Burst) -> tuple[object, ...]:
        about = label_of(item), item.labels.network, item.evidence
        if isinstance(item, Run):
            return about, item.captured, item.link, item.ok
        return about, True

    kinds = group_by(items, kind)
    groups = sorted((group for key, group in kinds.items() if key[-1]), key=len, reverse=True)
    for failed in (group for key, group in kinds.items() if not key[-1]):
        fitting = [group for group in groups if _may_be_alike(failed[0], group[0])]
        same = [group for group in fitting if group[0].labels == failed[0].labels]
        if fitting:
            (same or fitting)[0].extend(failed)
        else:
            groups.append(failed)
    return groups


def _may_be_alike(one: Run | SizeFile | Burst, other: Run | SizeFile | Burst) -> bool:
    networks = {one.labels.network, other.labels.network} - {None}
    is_as_real = (one.evidence in REAL) == (other.evidence in REAL)
    links = {item.link for item in (one, other) if isinstance(item, Run)} - {None}
    is_same_path = len(networks) < 2 and len(links) < 2
    return is_same_path and is_as_real and not match(one, known_parts(other)).differs


def _ram(found: _Selection) -> Iterator[Value]:
    builds = [build for build in found.builds if build.tls_ram_B or build.tls_flash_B]
    groups = _groups(run for run in found.runs if run.memory_B)
    for runs in groups:
        worst = max(runs, key=lambda run: sum(run.memory_B.values()))
        peaks = [run.memory_B for run in runs]
        names = [name for name in ("heap", "stack") if any(name in peak for peak in peaks)]
        needed = ["heap", "stack", "static data"]
        if "heap and stack" in worst.memory_B:
            names, needed = ["heap and stack"], ["static data"]
        parts = {name: max(peak.get(name, 0) for peak in peaks) for name in names}
        own = [build for build in builds if _may_be_alike(build, worst)]
        largest = sorted(own, key=lambda build: build.tls_ram_B)[-1:]
        if largest:
            parts["static data"] = largest[0].tls_ram_B
        yield found.sum_of_parts(parts, needed, [*runs, *largest])._replace(worst_run=worst)
    for build in builds:
        if build.tls_ram_B and not any(_may_be_alike(build, runs[0]) for runs in groups):
            yield found.sum_of_parts({"static data": build.tls_ram_B}, ("heap", "stack"), [build])


def _flash(found: _Selection) -> Iterator[Value]:
    """A map shows all of TLS. Without one, a whole image is an upper bound, and a log a part."""
    maps = [build for build in found.builds if build.tls_flash_B]
    for build in maps:
        parts = ("TLS code", "algorithms", "certificates")
        if "tls" in build.flash_B_of_group | build.ram_B_of_group:
            yield Value(build.tls_flash_B, build.tls_flash_B, parts, (), [build])
        else:
            value = found.sum_of_parts({"algorithms": build.tls_flash_B}, parts[:1], [build])
            yield value._replace(worst_case=np.fmin(value.worst_case, build.flash_B or math.nan))

    def without_map(item: Run | SizeFile) -> bool:
        return not any(_may_be_alike(item, build) for build in maps)

    images = [build for build in found.builds if build.flash_B and without_map(build)]
    for build in images:
        yield Value(None, build.flash_B or 0, ("the whole image",), (), [build])
    for runs in _groups(run for run in found.runs if _flash_lines_B(run)):
        worst = max(runs, key=lambda run: sum(_flash_lines_B(run).values()))
        value = found.sum_of_parts(_flash_lines_B(worst), (*_FLASH_LINES, "TLS code"), runs)
        if any(_may_be_alike(worst, build) for build in (*maps, *images)):
            value = value._replace(worst_case=value.measured or 0)  # The size file bounds it.
        yield value._replace(worst_run=worst)


def _flash_lines_B(run: Run) -> dict[str, float]:
    return {part: size_B for part, names in _FLASH_LINES.items() if (size_B := run.number(*names))}


def _time(found: _Selection) -> Iterator[Value]:
    """A failed run is infinitely long, so the percentile lies higher among the good ones."""
    for runs in _groups(found.timed_runs):
        good = [run for run in runs if run.ok]
        rank = _QUANTILE * (len(runs) - 1)
        if rank > len(good) - 1 + 1e-9:
            yield Value(math.inf, math.inf, ("handshake",), (), runs)
        elif timed := [run for run in good if _until_ready_ms(run)]:
            connects_ms = [run.number("tcp_connect_ms", "connect_ms") for run in timed]
            times_ms = np.add([ms or 0 for ms in connects_ms], list(map(_until_ready_ms, timed)))
            time_ms = float(np.quantile(times_ms, min(rank / max(len(good) - 1, 1), 1)))
            basis = timed + runs[len(good) :]
            protocol = PROTOCOLS.get(timed[0].labels.protocol or "")
            if None not in connects_ms:
                yield Value(time_ms, time_ms, ("connect", "handshake"), (), basis)
            elif protocol and protocol.transport == "udp":
                yield Value(time_ms, time_ms, ("handshake",), (), basis)
            else:
                worst_ms = time_ms + found.predicted(timed[0]).sum_of("connect_ms")
                yield Value(time_ms, worst_ms, ("handshake",), ("connect",), basis)


def _until_ready_ms(run: Run) -> float:
    """A DTLS client also waits for the server's last flight."""
    return max(run.handshake_ms or 0, run.number("ready_ms", "last_flight_ms") or 0)


def _data(found: _Selection) -> Iterator[Value]:
    for runs in _groups(run for run in found.runs if run.ok and run.traffic_B and not run.resumed):
        size_B = fmean((run.traffic_B or 0) + (run.number("retransmitted_B") or 0) for run in runs)
        MB_per_B = lifetime_MB(found.per_day(runs[0]), found.scenario.usage.years)
        predicted = found.predicted(runs[0])
        rest_MB = predicted.sum_of("data_MB") - predicted.sum_of("up_B", "down_B") * MB_per_B
        data_MB, unmeasured = size_B * MB_per_B, ("headers", "reports", "keep-alives")
        worst_MB = data_MB + np.maximum(rest_MB, 0)
        yield Value(data_MB, worst_MB, ("full handshakes' payload",), unmeasured, runs)


def _battery(found: _Selection) -> Iterator[Value]:
    scenario, battery = found.scenario, found.scenario.battery
    supply_V, covers = scenario.energy.supply_V, scenario.energy.covers or "handshake"
    nominal_mJ = cell.stored_mJ((battery.capacity_mAh or 0) * battery.cells, battery.voltage_V)
    usable_mJ = nominal_mJ * battery.usable_pct / 100
    leak_mJ = cell.self_discharge_mJ_per_day(nominal_mJ, battery.self_discharge_pct_per_year)
    daily_mJ_per_J = 1000 / (scenario.usage.years * cell.DAYS_PER_YEAR)
    for bursts in _groups(found.bursts if nominal_mJ else ()):
        # Without a voltage, the charge is taken to come straight from the cell.
        event_mJ = fmean(burst.at(supply_V or battery.voltage_V) or 0 for burst in bursts)
        if event_mJ <= 0 or not (per_day := found.per_day(bursts[0], covers)):
            continue
        predicted, traced_mJ = found.predicted(bursts[0]), event_mJ * per_day
        rest_mJ = predicted.sum_of("keep_alives_J", "sleep_J", "self_discharge_J") * daily_mJ_per_J
        rest_mJ += predicted.get("updates_J", 0) * daily_mJ_per_J
        parts, unmeasured = ("reports' energy",), ["keep-alives", "sleep"]
        if covers == "handshake":
            untraced_mJ = predicted.sum_of("handshakes_J", "reports_J") * daily_mJ_per_J
            rest_mJ += np.maximum(untraced_mJ - predicted.sum_of("handshake_mJ") * per_day, 0)
            parts, unmeasured = ("full handshakes' energy",), ["reports", *unmeasured]
        years, least_years = (
            cell.lifetime_years(usable_mJ, traced_mJ + other_mJ) for other_mJ in (leak_mJ, rest_mJ)
        )
        yield Value(years, least_years, parts, tuple(unmeasured), bursts)


def _boot_time(found: _Selection) -> Iterator[Value]:
    if runs := [run for run in found.runs if run.number("boot_ms")]:
        worst = max(runs, key=lambda run: run.number("boot_ms") or 0)
        time_ms = worst.number("boot_ms") or 0
        yield Value(time_ms, time_ms, ("boot",), (), runs, worst)


def _bootloader(found: _Selection) -> Iterator[Value]:
    for build in found.bootloaders:
        if build.flash_B:
            yield Value(build.flash_B, build.flash_B, ("the whole image",), (), [build])


_VALUES_OF: Mapping[str, Callable[[_Selection], Iterator[Value]]] = {
    "ram_KiB": _ram,
    "flash_KiB": _flash,
    "handshake_s": _time,
    "battery_years": _battery,
    "data_MB": _data,
    "boot_s": _boot_time,
    "bootloader_KiB": _bootloader,
}
"""By the key of ``[budget]``."""
