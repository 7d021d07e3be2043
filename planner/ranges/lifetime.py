"""The uncertainty in energy, battery life and data."""

from collections.abc import Mapping, Sequence
from math import hypot
from typing import NamedTuple

from ...models.daily_use import ByPart
from ..evaluator import Session
from ..fields import DECLARED, OF_THE_BOOTLOADER, VALUES
from ..lifetime.draw import PARTS, Input
from ..scenario import Scenario, plausible_factors
from .cpu import CpuTime
from .link import TIMES, LinkUncertainty, Sensitivity, Values, is_offset
from .measured_errors import MeasuredError
from .rounding import RoundedHandshake
from .uncertainty import EXACT, BySource, Spread, Uncertainty, as_divisor, combined

TRAFFIC = MeasuredError((), 5)
RETRANSMISSIONS = MeasuredError((), 33)
"""The p90 error of the bytes in wolfssl-dtls-times-1s-timer."""
BLE_ENERGY = MeasuredError(("schoeffel2022-energy",))
ANY_RADIO_ENERGY = MeasuredError(("nrf9160-energy-unseen",))

_OF_THE_DEVICE = ("up_B", "down_B", "crypto_ms", "ram_B", "flash_B", *OF_THE_BOOTLOADER)
_LIFE = [name for name in VALUES if name not in (*TIMES, "battery_years", *_OF_THE_DEVICE)]
_ON_THE_LINK = ("link", "stack", "nat")
_OF_A_PRICE = (0.5, 2.0)
_MEASURED, _SLEEP, _SELF_DISCHARGE = map(PARTS.index, ("Measured", "Sleep", "Self-discharge"))


class Lifetime(NamedTuple):
    """The uncertainties of a similar handshake, which a prediction takes over as fractions."""

    uncertainties: dict[str, Uncertainty]
    battery_driver: str | None


class LifetimeUncertainty:
    """Adds the uncertainties in currents, cell, CPU time and sizes to those of the link."""

    def __init__(self, scenario: Scenario, link: LinkUncertainty, left_out: str) -> None:
        self._link, self._product = link, link.base.product
        self._inputs = [one for one in self._product.inputs if one.in_doubt]
        error = BLE_ENERGY if scenario.radio.preset == "nrf52840-ble" else ANY_RADIO_ENERGY
        self._of_energy = error.spread(left_out)
        traffic = TRAFFIC.spread()
        price = Spread.of_factors(*plausible_factors(scenario, "usage.price_per_MB", _OF_A_PRICE))
        self._of_model = {name: traffic for name in _LIFE if DECLARED[name]["unit"] == "MB"}
        self._of_model["retransmitted_B"] = RETRANSMISSIONS.spread()
        self._of_model["data_cost"] = combined(traffic, price)
        keys = ("energy.handshake_mJ", "energy.report_mJ")
        stated = [Spread.of_factors(*plausible_factors(scenario, key, (1, 1))) for key in keys]
        self._of_measured = max(stated)

    def of(self, handshake: RoundedHandshake, cpu: CpuTime, sizes_B: Spread) -> Lifetime:
        """For a handshake with this CPU time."""
        model, sensitivity = self._link.base, self._link.sensitivity(handshake)
        idle, resumed = model.sessions(handshake)
        full = idle and _computing(idle, cpu.total_ms)
        values = model.values_with(handshake, full, resumed) if cpu.total_ms else sensitivity.values
        parts = self._parts(handshake, full, resumed)
        uncertainties = {}
        for name in _LIFE:
            value = values.get(name)
            spreads = {
                source: sensitivity.spreads[source].get(name, EXACT) for source in _ON_THE_LINK
            }
            if not value or is_offset(name, values):
                offset = combined(*spreads.values())
                uncertainties[name] = Uncertainty.of(offset, model=self._of_model.get(name, EXACT))
                continue
            per_cpu_ms = _per_cpu_ms(name, values, sensitivity, cpu) / value
            uncertainties[name] = Uncertainty.of(
                **{source: spread.times(1 / value) for source, spread in spreads.items()},
                sizes=sizes_B.times(sensitivity.per_B.get(name, 0.0) / value),
                operations=cpu.operations.times(per_cpu_ms),
                overheads=cpu.overheads.times(per_cpu_ms),
                model=self._of_model.get(name, EXACT),
                **self._of_inputs(parts.get(name, ())),
            )
        if "battery_years" not in values:
            return Lifetime(uncertainties, None)
        uncertainties["battery_years"] = self._of_battery(uncertainties["energy_J"])
        return Lifetime(uncertainties, _driver(self._inputs, parts["energy_J"]))

    def least_battery_divisor(self) -> float:
        """Every handshake's battery life is at least this many times its range's low end.

        The drain's shares are unknown, so this takes those that give the least sum of squares.
        """
        above = {one.part: one.spread[1] - 1 for one in self._inputs}
        of_parts = (self._of_energy.above, above.get(_SLEEP, 0), above.get(_SELF_DISCHARGE, 0))
        of_drain = 1 / hypot(*[1 / one for one in of_parts]) if min(of_parts) > 0 else 0.0
        return 1 + hypot(of_drain, *[one.spread[1] - 1 for one in self._inputs if one.part is None])

    def _parts(
        self, handshake: RoundedHandshake, full: Session | None, resumed: Session | None
    ) -> Mapping[str, Sequence[float]]:
        """Each energy by ``PARTS``, in any unit."""
        routine = self._product.routine(handshake.protocol)
        known = full and (resumed or not routine.resumes)
        activities = routine.activities(full, resumed) if full and known else None
        energy = self._product.energy(routine, activities)
        found: dict[str, ByPart | list[float] | None] = {
            "handshake_mJ": energy.handshake,
            "handshakes_J": energy.handshake,
            "report_mJ": energy.report,
            "reports_J": energy.report,
            "keep_alives_J": energy.keep_alives,
            "updates_J": self._product.updates_mJ(routine),
            "sleep_J": [*[0.0] * _SLEEP, 1.0],
            "self_discharge_J": [*[0.0] * _SELF_DISCHARGE, 1.0],
            "energy_J": self._product.drain(routine, activities, energy),
        }
        return {name: parts for name, parts in found.items() if parts}

    def _of_inputs(self, parts: Sequence[float]) -> dict[str, Spread]:
        """The radio model's error was found with assumed currents, so only the larger counts."""
        if not (total := sum(parts)):
            return {}
        by_source: dict[str, list[Spread]] = {"currents": [], "sleep": [], "cell": []}
        for one in self._inputs:
            if one.part is not None and one.part < len(parts) and parts[one.part]:
                source = {_SLEEP: "sleep", _SELF_DISCHARGE: "cell"}.get(one.part, "currents")
                by_source[source].append(
                    Spread.of_factors(*one.spread).times(parts[one.part] / total)
                )
        found = {source: combined(*spreads) for source, spreads in by_source.items()}
        modelled = self._of_energy.times(sum(parts[:_MEASURED]) / total)
        measured = self._of_measured.times(sum(parts[_MEASURED : _MEASURED + 1]) / total)
        found["currents"] = combined(Spread(*map(max, found["currents"], modelled)), measured)
        return found

    def _of_battery(self, drain: Uncertainty) -> Uncertainty:
        """Life is the cell's energy over the drain, so each end comes from the drain's other."""
        of_whole = [Spread.of_factors(*one.spread) for one in self._inputs if one.part is None]
        less, more = (
            side._replace(cell=combined(Spread(side.cell, side.cell), *of_whole)[place])
            for place, side in enumerate((drain.below, drain.above))
        )
        shorter = BySource._make(one / (1 + one) for one in more)
        return Uncertainty(shorter, BySource._make(map(as_divisor, less)))


def _computing(session: Session, cpu_ms: float) -> Session:
    """``session`` with CPU time, during which the radio waits."""
    outcome = session.outcome
    later = outcome._replace(
        finished_ms=outcome.finished_ms + cpu_ms, response_ms=outcome.response_ms + cpu_ms
    )
    return session._replace(outcome=later, crypto_ms=cpu_ms)


def _per_cpu_ms(name: str, values: Values, sensitivity: Sensitivity, cpu: CpuTime) -> float:
    return abs(values[name] - sensitivity.values[name]) / cpu.total_ms if cpu.total_ms else 0.0


def _driver(inputs: Sequence[Input], drain: Sequence[float]) -> str | None:
    """The input of device, radio or cell that alone moves battery life most."""

    def width(one: Input) -> float:
        share = 1.0 if one.part is None else drain[one.part] / sum(drain)
        below, above = Spread.of_factors(*one.spread).times(share)
        return 1 / (1 - below) - 1 / (1 + above)

    widest = max(inputs, key=width, default=None)
    return widest.key if widest and width(widest) else None
