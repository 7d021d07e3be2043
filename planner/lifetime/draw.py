"""The power of each state, and how wrong each input of a battery estimate may be."""

from typing import NamedTuple

from ...data.evidence import Grade
from ...models.energy import Draw, transmit_current_mA
from ...models.transports.types import Link
from ..network import coverage_of
from ..scenario import Scenario, grade_of_keys, plausible_factors
from ..scenario.tables.network import CELLULAR, Radio

_NEEDED = (
    "device.active_mA",
    "device.supply_V",
    "radio.transmit_mA",
    "radio.receive_mA",
    "radio.waiting_mA",
    "radio.air_up_kbps",
    "radio.air_down_kbps",
)
PARTS = (
    "CPU",
    "Transmit",
    "Receive",
    "Waiting",
    "Waking",
    "Connected tail",
    "Measured",
    "Sleep",
    "Self-discharge",
)
"""Where a day's energy goes, in the order of ``Product.drain``."""

# These spreads are judgements. Currents of silicon vary little; what an operator's network or a
# board's leakage decides varies severalfold between the published measurements.
_OF_SILICON = (0.75, 1.25)
_OF_THE_FIELD = (0.5, 2.0)
_OF_A_LISTENING_RADIO = (0.5, 1.25)
"""A radio that waits with its receiver on can hardly draw more, but may well draw less."""
_OF_CAPACITY = (1 / 1.1, 1 / 0.9)
_OF_USABLE_SHARE = (1 / 1.15, 1 / 0.8)


def missing_figures(scenario: Scenario) -> list[str]:
    """The keys without which energy cannot be modelled."""
    return [name for name in _NEEDED if scenario.figure(name).value is None]


def draw_of(scenario: Scenario, link: Link) -> Draw | None:
    """The device's draw on ``link``, or None where a value is missing."""
    figures = [scenario.figure(name).value for name in _NEEDED]
    if None in figures:
        return None
    active_mA, device_V, transmit_mA, receive_mA, waiting_mA, up_kbps, down_kbps = figures
    radio = scenario.radio
    if radio.link in CELLULAR:
        # A slow cellular link is slow because it repeats itself, with the radio on.
        rates = (link.up_kbps, link.down_kbps)
        sending_kbps, receiving_kbps = rates if scenario.device.role == "client" else rates[::-1]
        up_kbps, down_kbps = min(up_kbps, sending_kbps), min(down_kbps, receiving_kbps)
    coverage = coverage_of(scenario)
    return Draw(
        cpu_mW=active_mA * device_V,
        transmit_mW=transmit_mA * _power_factor(radio) * radio.supply_V,
        receive_mW=receive_mA * radio.supply_V,
        waiting_mW=waiting_mA * radio.supply_V,
        transmit_kbps=up_kbps,
        receive_kbps=down_kbps,
        packet_overhead_B=radio.packet_overhead_B,
        wake_mJ=radio.wake_mJ * (coverage.wake_factor if coverage else 1),
        tail_s=0.0 if radio.release_assistance else radio.tail_s,
        tail_mW=radio.tail_mA * radio.supply_V,
    )


def sleep_current(scenario: Scenario) -> tuple[float, str]:
    """The current between reports in µA, and the key that sets most of it."""
    radio = scenario.radio
    radio_uA, radio_key = radio.sleep_uA, "radio.sleep_uA"
    if radio.sleep == "edrx" and radio.edrx_uA is not None:
        radio_uA, radio_key = radio.edrx_uA, "radio.edrx_uA"
    is_radios = radio_uA >= (scenario.device.sleep_uA or 0.0)
    return _with_device_uA(scenario, radio_uA), radio_key if is_radios else "device.sleep_uA"


def paging_uA(scenario: Scenario) -> float:
    """What eDRX adds to the sleep current."""
    return max(sleep_current(scenario)[0] - _with_device_uA(scenario, scenario.radio.sleep_uA), 0)


def _with_device_uA(scenario: Scenario, radio_uA: float) -> float:
    chip, device_uA = scenario.radio.chip, scenario.device.sleep_uA or 0.0
    one_chip = chip and scenario.device.preset.startswith(chip)
    return max(radio_uA, device_uA) if one_chip else radio_uA + device_uA


def pulse_mA(scenario: Scenario) -> float | None:
    """The highest current that the cell must supply."""
    radio = scenario.radio
    rated_mA = max(radio.peak_mA or 0.0, radio.transmit_mA or 0.0)
    radio_mA = max(rated_mA * _power_factor(radio), radio.receive_mA or 0.0)
    return max(radio_mA, scenario.device.active_mA or 0.0) or None


def _power_factor(radio: Radio) -> float:
    """The transmit current at ``tx_dBm``, as a multiple of that at the rated power."""
    if radio.tx_dBm is None or not radio.transmit_mA:
        return 1.0
    current_mA = transmit_current_mA(
        radio.tx_dBm, radio.rated_dBm, radio.transmit_mA, radio.transmit_floor_mA
    )
    return current_mA / radio.transmit_mA


class Input(NamedTuple):
    """An input, and the factors by which its error would scale a part of the daily drain."""

    key: str
    label: str
    part: int | None
    """An index into ``PARTS``; None for an input that scales the whole."""
    spread: tuple[float, float]
    in_doubt: bool
    """Whether it is assumed, or states a range."""


def battery_inputs(scenario: Scenario) -> list[Input]:
    """Every input that a battery estimate is proportional to, in whole or in part."""

    def input_of(key: str, label: str, part: str | None, spread: tuple[float, float]) -> Input:
        index = PARTS.index(part) if part else None
        if not scenario.figure(key).range:
            return Input(
                key, label, index, spread, grade_of_keys(scenario, key) is not Grade.MODELLED
            )
        low, high = plausible_factors(scenario, key, spread)
        # More of the cell is the same as less drain.
        return Input(key, label, index, (low, high) if part else (1 / high, 1 / low), True)

    radio = scenario.radio
    always_listens = (radio.waiting_mA or 0) >= 0.9 * (radio.receive_mA or 0)
    waiting = _OF_A_LISTENING_RADIO if always_listens else _OF_THE_FIELD
    inputs = [
        ("device.active_mA", "CPU current", "CPU", _OF_SILICON),
        ("radio.transmit_mA", "transmit current", "Transmit", _OF_SILICON),
        ("radio.receive_mA", "receive current", "Receive", _OF_SILICON),
        ("radio.waiting_mA", "current while waiting", "Waiting", waiting),
        ("radio.wake_mJ", "energy to wake the radio", "Waking", _OF_THE_FIELD),
        ("radio.tail_mA", "current in the connected tail", "Connected tail", _OF_THE_FIELD),
        (sleep_current(scenario)[1], "sleep current", "Sleep", _OF_THE_FIELD),
        ("battery.self_discharge_pct_per_year", "self-discharge", "Self-discharge", _OF_THE_FIELD),
        ("battery.capacity_mAh", "cell's capacity", None, _OF_CAPACITY),
        ("battery.usable_pct", "usable share of the cell", None, _OF_USABLE_SHARE),
    ]
    return [input_of(*one) for one in inputs]
