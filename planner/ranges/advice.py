"""Which measurement would narrow a range most, and where nothing was ever measured."""

from ...data.formatting import readable
from ...data.notice import Notice, warning
from ...models.transports.types import Link
from ..scenario import Scenario, is_stated
from .measured_errors import measured_boards, validated_extremes
from .uncertainty import Uncertainty

_LINK_KEYS = ("rtt_ms", "down_kbps", "up_kbps", "loss_pct")
_ROUNDING = 1e-4

_LINK, _BENCHMARK, _HANDSHAKE = "measure-link", "measure-operations", "measure-handshake"
_SOURCES = {_LINK: ("link", "timer_edge", "stack")} | {
    f"measure-{source}": (source,)
    for source in ("nat", "sizes", "operations", "overheads", "currents", "sleep", "cell")
}
"""By the code of a measurement's notice: the sources of uncertainty that it removes."""
_OF_THE_BUILD = ("operations", "overheads")
_OF_THE_VALUE = {
    "boot_ms": "measure-boot",
    "bootloader_B": "measure-bootloader",
    "ram_B": "measure-ram",
    "flash_B": "measure-flash",
}
"""How to measure a value itself, which removes every source at once. By default, a capture."""

UNKNOWN_TIME = warning("to-learn-the-time", how=warning(_BENCHMARK))


def measure_next(
    field: str, label: str, uncertainty: Uncertainty, key: str | None, is_captured: bool = False
) -> Notice | None:
    """None where no measurement would narrow the range. ``key`` is the build's to ask for."""
    widths = {code: uncertainty.width(sources) for code, sources in _SOURCES.items()}
    widths[_OF_THE_VALUE.get(field, _HANDSHAKE)] = uncertainty.width(["model"])
    if field in _OF_THE_VALUE:
        del widths[_BENCHMARK]
    if is_captured:
        widths[_LINK] = widths[_HANDSHAKE] = 0
    best = max(widths, key=widths.__getitem__)
    if not key or not (of_build := uncertainty.width(_OF_THE_BUILD)):
        return warning("to-narrow", label=label, how=warning(best)) if widths[best] else None
    if of_build >= widths[best]:
        return warning("to-narrow", label=label, how=warning("state-build", key=key))
    return warning("to-narrow-and-state", label=label, how=warning(best), key=key)


def measure_unknown(field: str, label: str) -> Notice | None:
    """How to measure a value that the model cannot give."""
    code = _OF_THE_VALUE.get(field)
    return warning("to-learn", label=label, how=warning(code)) if code else None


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
