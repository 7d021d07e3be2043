"""What a power trace may leave untold."""

from dataclasses import dataclass, fields, replace

from ...data.errors import InputError, suggest
from ...data.toml_file import TomlFile

UNITS = {
    "time_unit": {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0},
    "current_unit": {"A": 1.0, "mA": 1e-3, "uA": 1e-6, "nA": 1e-9},
}
_MAY_BE_ZERO = ("merge_gap_s", "min_duration_s")
_HIGHEST_SUPPLY_V = 100


@dataclass(frozen=True)
class PowerSettings:
    """The ``[power]`` table of a campaign.toml. What is None is taken from the trace."""

    voltage_V: float | None = None
    marker: str | None = None
    threshold_mA: float | None = None
    merge_gap_s: float | None = None
    min_duration_s: float | None = None
    sample_rate_Hz: float | None = None
    time_unit: str | None = None
    current_unit: str | None = None

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            if value is not None:
                _check(key, value)
        if self.marker is not None and self.threshold_mA is not None:
            raise InputError("both a marker and a threshold are given", "Give one of them.")

    def overridden_by(self, other: "PowerSettings") -> "PowerSettings":
        """These settings, but for what ``other`` sets."""
        changes = {key: value for key, value in vars(other).items() if value is not None}
        if other.marker or other.threshold_mA:
            changes |= {"marker": other.marker, "threshold_mA": other.threshold_mA}
        return replace(self, **changes)


def power_settings_in(file: TomlFile) -> PowerSettings:
    """The checked ``[power]`` table of a campaign.toml."""
    table = file.data.get("power", {})
    if not isinstance(table, dict):
        raise file.error("power is not a table", "Write [power], then voltage_V = 3.3", "power")
    known = [field.name for field in fields(PowerSettings)]
    checked = {}
    for key, value in table.items():
        if key not in known:
            raise file.error(f"[power] has no key {key!r}", suggest(key, known), "power", key)
        checked[key] = value
        try:
            PowerSettings(**checked)
        except InputError as error:
            raise error.at(file.name, file.line_of("power", key)) from error
    return PowerSettings(**checked)


def scale_of(kind: str, unit: str) -> float | None:
    """Seconds or amperes in one ``unit``. ``kind`` is a key of ``UNITS``."""
    plain = unit.lower().replace("\u00b5", "u").replace("\u03bc", "u")
    return next((scale for name, scale in UNITS[kind].items() if name.lower() == plain), None)


def _check(key: str, value: object) -> None:
    if key == "marker":
        if not isinstance(value, str):
            raise InputError("marker is not a name", 'Name the pin, as in marker = "D0".')
    elif key in UNITS:
        if not isinstance(value, str) or scale_of(key, value) is None:
            raise InputError(f"{value!r} is no {key}", f"Use one of: {', '.join(UNITS[key])}.")
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{key} is not a number", "Write it without quotes or a unit.")
    elif not 0 <= value < 1e12 or (value == 0 and key not in _MAY_BE_ZERO):
        raise InputError(f"{key} cannot be {value}", "Give a positive number.")
    elif key == "voltage_V" and value > _HIGHEST_SUPPLY_V:
        raise InputError(f"{value} V is no device's supply", "Give volts, not millivolts.")
