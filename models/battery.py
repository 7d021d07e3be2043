"""How long a battery lasts, and how far uncertain inputs move that."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import NamedTuple

DAYS_PER_YEAR = 365.25
SECONDS_PER_DAY = 86_400


class Spread(NamedTuple):
    """The least and the most that an input may plausibly be, as multiples of its value."""

    low: float
    high: float


Doubt = tuple[str, int | None, Spread]
"""An uncertain input: its name, the part of the drain that it scales (None: all), its spread."""


def stored_mJ(capacity_mAh: float, voltage_V: float) -> float:
    """The nominal energy of a cell."""
    return capacity_mAh * voltage_V * 3600


def sleep_mJ_per_day(sleep_uA: float, voltage_V: float) -> float:
    """What a current that never stops takes from the cell."""
    return sleep_uA * voltage_V * SECONDS_PER_DAY / 1000


def self_discharge_mJ_per_day(nominal_mJ: float, pct_per_year: float) -> float:
    """Self-discharge as a constant share of the nominal energy, which errs on the safe side."""
    return nominal_mJ * pct_per_year / 100 / DAYS_PER_YEAR


def lifetime_years(usable_mJ: float, drain_mJ_per_day: float) -> float:
    """Usable energy over the daily drain: reports, sleep and self-discharge."""
    return usable_mJ / drain_mJ_per_day / DAYS_PER_YEAR


def lifetime_range(
    years: float, drain: Sequence[float], doubts: Iterable[Doubt], model_error: float = 0.0
) -> tuple[float, float, str | None]:
    """The shortest and the longest likely lifetime, and the input that alone moves it most.

    Inputs err independently, so their effects on the drain add as a root sum of squares.
    ``model_error`` is the share of the drain by which the model itself may be off. It was found
    with the same inputs, so it sets the least width of the range instead of adding to it.
    """
    total = sum(drain)
    more = less = widest = 0.0
    driver = None
    for name, part, (low, high) in doubts:
        share = 1.0 if part is None else drain[part] / total
        up, down = share * (high - 1), share * (1 - low)
        more += up * up
        less += down * down
        swing = 1 / (1 - down) - 1 / (1 + up)
        if swing > widest:
            widest, driver = swing, name
    more, less = max(sqrt(more), model_error), max(sqrt(less), model_error / (1 + model_error))
    return years / (1 + more), years / (1 - less), driver
