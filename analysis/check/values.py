"""The measured values that each limit is judged on, in the unit of the limit's field."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...data.evidence import Grade, weakest
from ...models import battery as cell
from ...models.data_plan import lifetime_MB
from ...models.protocols import PROTOCOLS
from ...planner.lifetime.activity import schedule_of
from ...planner.scenario import Scenario
from ...planner.scenario.tables.handshake import with_defaults
from ..observed import Build, Burst, Run
from ..observed.matching import Item, compatible, label_of

_FLASH_LINES = {
    "public-key code": ("rom_size_public_key_code", "pqc_code_B"),
    "CA certificate": ("rom_size_ca_cert", "ca_cert_B"),
}


class Value(NamedTuple):
    """What one combination gave."""

    value: float
    parts: tuple[str, ...]
    """What was measured."""
    lacks: tuple[str, ...]
    """What the limit also counts."""
    basis: Sequence[Run | Build | Burst]
    worst: Run | None = None
    is_ceiling: bool = False
    """Whether it holds more than the limit counts, so that it can pass but never fail."""

    @property
    def evidence(self) -> Grade:
        return weakest(item.evidence for item in self.basis)


class Selection(NamedTuple):
    """The good measurements of the scenario's handshake."""

    scenario: Scenario
    runs: list[Run]
    timed_runs: list[Run]
    """The full handshakes on the scenario's network."""
    builds: list[Build]
    bursts: list[Burst]


def _groups(items: Iterable[Item]) -> Iterable[list[Item]]:
    """By combination and network, so that a quick one cannot hide a slow one."""
    groups: dict[tuple[object, ...], list[Item]] = {}
    for item in items:
        kind = (label_of(item), item.labels.network, item.evidence, getattr(item, "captured", 0))
        groups.setdefault(kind, []).append(item)
    return groups.values()


def _ram(found: Selection) -> Iterator[Value]:
    static = [build for build in found.builds if build.tls_ram_B > 0]
    for build in static:
        yield Value(build.tls_ram_B, ("static data",), ("heap", "stack"), [build])
    for runs in _groups(run for run in found.runs if run.memory_B):
        worst = max(runs, key=lambda run: sum(run.memory_B.values()))
        peaks = [run.memory_B for run in runs]
        names = {"heap and stack"} & set(worst.memory_B) or {"heap", "stack"}.intersection(
            chain(*peaks)
        )
        parts = {name: max(peak.get(name, 0) for peak in peaks) for name in sorted(names)}
        basis = list[Run | Build](runs)
        own = [build for build in static if compatible(build.labels, worst.labels)]
        if largest := max(own, key=lambda build: build.tls_ram_B, default=None):
            parts["static data"] = largest.tls_ram_B
            basis.append(largest)
        lacks = [name for name in ("heap", "stack", "static data") if name not in " ".join(parts)]
        yield Value(sum(parts.values()), tuple(parts), tuple(lacks), basis, worst)


def _flash(found: Selection) -> Iterator[Value]:
    detailed = [build for build in found.builds if build.tls_flash_B > 0]
    for build in detailed:
        yield Value(build.tls_flash_B, ("TLS code", "algorithms", "certificates"), (), [build])
    for build in found.builds:
        if build.image_B and not any(compatible(build.labels, one.labels) for one in detailed):
            yield Value(build.image_B, ("the whole image",), (), [build], is_ceiling=True)
    for runs in _groups(run for run in found.runs if _flash_lines_B(run)):
        worst = max(runs, key=lambda run: sum(_flash_lines_B(run).values()))
        parts = _flash_lines_B(worst)
        yield Value(sum(parts.values()), tuple(parts), ("TLS code",), runs, worst)


def _flash_lines_B(run: Run) -> dict[str, float]:
    return {part: size_B for part, names in _FLASH_LINES.items() if (size_B := run.number(*names))}


def _time(found: Selection) -> Iterator[Value]:
    for runs in _groups(run for run in found.timed_runs if _until_ready_ms(run)):
        connects_ms = [run.number("tcp_connect_ms", "connect_ms") for run in runs]
        times_ms = [
            (connect_ms or 0) + _until_ready_ms(run)
            for run, connect_ms in zip(runs, connects_ms, strict=True)
        ]
        connected = None not in connects_ms
        on_datagrams = runs[0].number("largest_datagram_B") is not None
        yield Value(
            float(np.quantile(times_ms, 0.95)),
            ("connect", "handshake") if connected else ("handshake",),
            () if connected or on_datagrams else ("connect",),
            runs,
        )


def _until_ready_ms(run: Run) -> float:
    """A DTLS client also waits for the server's last flight."""
    return max(run.handshake_ms or 0, run.number("ready_ms", "last_flight_ms") or 0)


def _per_day(scenario: Scenario, item: Run | Burst, covers: str | None = None) -> float:
    """How often the scenario's product does what ``item`` measured."""
    if covers == "report":
        return scenario.usage.reports_per_day
    usual = with_defaults(scenario.handshake, scenario.catalogue).protocol
    schedule = schedule_of(
        scenario, own if (own := item.labels.protocol or "") in PROTOCOLS else usual
    )
    return schedule.handshakes_per_day * schedule.full_share


def _data(found: Selection) -> Iterator[Value]:
    scenario = found.scenario
    for runs in _groups(run for run in found.runs if run.traffic_B and not run.resumed):
        size_B = fmean((run.traffic_B or 0) + (run.number("retransmitted_B") or 0) for run in runs)
        data_MB = lifetime_MB(size_B * _per_day(scenario, runs[0]), scenario.usage.years)
        yield Value(data_MB, ("full handshakes' payload",), ("headers", "reports"), runs)


def _battery(found: Selection) -> Iterator[Value]:
    scenario, battery = found.scenario, found.scenario.battery
    supply_V, covers = scenario.energy.supply_V, scenario.energy.covers
    nominal_mJ = cell.stored_mJ((battery.capacity_mAh or 0) * battery.cells, battery.voltage_V)
    leak_mJ = cell.self_discharge_mJ_per_day(nominal_mJ, battery.self_discharge_pct_per_year)
    for bursts in _groups(found.bursts if nominal_mJ else ()):
        # Without a voltage, the charge is taken to come straight from the cell.
        event_mJ = fmean(burst.at(supply_V or battery.voltage_V) or 0 for burst in bursts)
        if event_mJ > 0 and (per_day := _per_day(scenario, bursts[0], covers)):
            usable_mJ = nominal_mJ * battery.usable_pct / 100
            years = cell.lifetime_years(usable_mJ, event_mJ * per_day + leak_mJ)
            if covers == "report":
                yield Value(years, ("reports' energy",), ("sleep",), bursts)
            else:
                yield Value(years, ("full handshakes' energy",), ("reports", "sleep"), bursts)


VALUES_OF: Mapping[str, Callable[[Selection], Iterator[Value]]] = {
    "ram_KiB": _ram,
    "flash_KiB": _flash,
    "handshake_s": _time,
    "battery_years": _battery,
    "data_MB": _data,
}
"""By the key of ``[budget]``."""
