"""Which measurement would narrow a range most, and where nothing was ever measured."""

from typing import NamedTuple

from ...data.formatting import readable
from ...data.notice import Notice, warning
from ...models.transports.types import Link
from ..scenario import Scenario, is_stated
from .measured_errors import measured_boards, validated_extremes
from .uncertainty import Uncertainty

_LINK_KEYS = ("rtt_ms", "down_kbps", "up_kbps", "loss_pct")
_ROUNDING = 1e-4


class Measurement(NamedTuple):
    """What to do, and the sources of uncertainty that it removes."""

    how: str
    sources: tuple[str, ...]


_CAPTURE = "capture a few real handshakes with tcpdump at the server"
_THEN_CALIBRATE = "and run `pqbudget calibrate` on the file"
_MEASUREMENTS = (
    Measurement(
        f"{_CAPTURE}, {_THEN_CALIBRATE} to learn your link",
        ("link", "timer_edge", "stack"),
    ),
    Measurement("ask the operator for its NAT timeout, and set network.nat_timeout_s", ("nat",)),
    Measurement(
        "give the DER sizes of your certificates as server_chain_B and client_chain_B", ("sizes",)
    ),
    Measurement(
        "run your library's benchmark on the board, and give its output as device.timings_file",
        ("operations",),
    ),
    Measurement(
        "time a few handshakes on the board over a fast link, and run `pqbudget calibrate` on the "
        "logs",
        ("overheads",),
    ),
    Measurement(
        "record a power trace of one report, from sleep to sleep, and give it in [energy] with "
        'covers = "report"',
        ("currents",),
    ),
    Measurement(
        "measure the board's current asleep, and set device.sleep_uA and radio.sleep_uA",
        ("sleep",),
    ),
    Measurement(
        "get the cell's capacity, usable share and self-discharge at your load and temperature "
        "from its maker, and set them in [battery]",
        ("cell",),
    ),
)
_OF_THE_BUILD = ("operations", "overheads")
_OF_THE_VALUE = {
    "boot_ms": "time the bootloader on the board, log it as boot_ms, and run `pqbudget check`",
    "bootloader_B": "build the bootloader without a signature, and set update.base_flash_B",
    "ram_B": f"log the peak heap and stack of a handshake on the board, {_THEN_CALIBRATE}",
    "flash_B": f"build the firmware with a linker map, {_THEN_CALIBRATE}",
}
"""How to measure a value itself, which removes every source at once. By default, a capture."""

UNKNOWN_TIME = (
    "The handshake's time is unknown: run your library's benchmark on the board, and give its "
    "output as device.timings_file."
)


def measure_next(
    field: str, label: str, uncertainty: Uncertainty, key: str | None, is_captured: bool = False
) -> str | None:
    """None where no measurement would narrow the range. ``key`` is the build's to ask for."""
    direct = _OF_THE_VALUE.get(field, f"{_CAPTURE}, and run `pqbudget check` on the file")
    widths = {one.how: uncertainty.width(one.sources) for one in _MEASUREMENTS}
    if field in _OF_THE_VALUE:
        widths = {
            one.how: widths[one.how] for one in _MEASUREMENTS if "operations" not in one.sources
        }
    widths[direct] = uncertainty.width(["model"])
    if is_captured:
        widths[_MEASUREMENTS[0].how] = 0
        widths[direct] *= field in _OF_THE_VALUE
    best = max(widths, key=widths.__getitem__)
    sentence = f"To narrow the range of {label} most, {best}." if widths[best] else None
    if not key or not uncertainty.width(_OF_THE_BUILD):
        return sentence
    state = f"set build.{key}, or run `pqbudget calibrate` on your build's configuration"
    if uncertainty.width(_OF_THE_BUILD) >= widths[best]:
        return f"To narrow the range of {label} most, {state}."
    return f"To narrow the range of {label} most, {best}, and set build.{key}."


def measure_unknown(field: str, label: str) -> str | None:
    """The sentence for a limit whose value the model cannot give."""
    how = _OF_THE_VALUE.get(field)
    return how and f"To learn the {label}, {how}."


class Extrapolation:
    """Warns of a prediction that lies outside everything that was measured."""

    def __init__(self, scenario: Scenario, link: Link) -> None:
        calibrated = is_stated(scenario.figure("device.handshake_overhead_ms"))
        unseen = not calibrated and scenario.device.preset not in measured_boards()
        self._reasons = [f"the device {scenario.device.preset}"] * unseen + [
            f"{name} = {readable(value)}"
            for name in _LINK_KEYS
            if (value := getattr(link, name)) and _is_beyond(name, value)
        ]
        self._most_B = validated_extremes("total_B")[1]
        self._usual = _warning(self._reasons)
        self._large = _warning([*self._reasons, f"a handshake of over {self._most_B:,.0f} B"])

    def of(self, total_B: int) -> tuple[Notice, ...]:
        """One warning, or none."""
        return self._large if total_B > self._most_B else self._usual


def _is_beyond(name: str, value: float) -> bool:
    """A link that is faster than any measured only leaves more of the time to the CPU."""
    low, high = validated_extremes(name)
    return value < low * (1 - _ROUNDING) if "kbps" in name else value > high * (1 + _ROUNDING)


def _warning(reasons: list[str]) -> tuple[Notice, ...]:
    return (warning("extrapolated", reasons=tuple(reasons)),) if reasons else ()
