"""How long a battery lasts, and how far uncertain inputs move that."""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

DAYS_PER_YEAR = 365.25
SECONDS_PER_DAY = 86_400


class Spread(NamedTuple):
    """The least and the most that an input may plausibly be, as multiples of its value."""

    low: float
    high: float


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


def lifetime_swing(share: float, spread: Spread) -> float:
    """How far one input alone moves the lifetime from end to end, as a share of the lifetime."""
    low, high = spread
    return 1 / (1 + share * (low - 1)) - 1 / (1 + share * (high - 1))


def lifetime_range(years: float, shares: Iterable[tuple[float, Spread]]) -> tuple[float, float]:
    """The shortest and longest lifetime, given each uncertain input's share of the drain.

    Inputs err independently, so their effects on the drain add as a root sum of squares.
    """
    more = less = 0.0
    for share, (low, high) in shares:
        more += (share * (high - 1)) ** 2
        less += (share * (1 - low)) ** 2
    return years / (1 + sqrt(more)), years / (1 - sqrt(less))
