"""A prediction against the product's limits."""

from typing import NamedTuple

from .fields import Prediction
from .scenario.tables.product import Budget


class Limit(NamedTuple):
    """A key of ``[budget]``, and the field of a prediction that it bounds."""

    key: str
    label: str
    unit: str
    field: str
    field_per_unit: float
    is_minimum: bool = False


LIMITS = {
    limit.key: limit
    for limit in (
        Limit("ram_KiB", "RAM", "KiB", "ram_B", 1024),
        Limit("flash_KiB", "flash", "KiB", "flash_B", 1024),
        Limit("handshake_s", "handshake time", "s", "total_p95_ms", 1000),
        Limit("battery_years", "battery life", "years", "battery_years", 1, is_minimum=True),
        Limit("data_MB", "data", "MB", "data_MB", 1),
        Limit("boot_s", "boot time", "s", "boot_ms", 1000),
        Limit("bootloader_KiB", "bootloader", "KiB", "bootloader_B", 1024),
    )
}


def limits_of(budget: Budget) -> dict[Limit, float]:
    """The limits that are set, each with its value."""
    values = {limit: getattr(budget, key) for key, limit in LIMITS.items()}
    return {limit: value for limit, value in values.items() if value is not None}


class BudgetCheck:
    """Holds predictions to one budget."""

    def __init__(self, budget: Budget) -> None:
        self._bounds = [
            (limit.key, limit.field, value * limit.field_per_unit, limit.is_minimum)
            for limit, value in limits_of(budget).items()
        ]

    def judge(self, prediction: Prediction) -> None:
        """Fills in whether it passes, its margins, and the limits that are too close to call.

        A margin is the distance to the limit, in percent of the limit, and negative past it. It is
        too close where the limit lies inside the value's range.
        """
        margins_pct: dict[str, float | None] = {}
        known, too_close, ranges = {}, [], prediction.range or {}
        for key, field, bound, is_minimum in self._bounds:
            margins_pct[key] = value = getattr(prediction, field)
            if value is not None:
                room = value - bound if is_minimum else bound - value
                margins_pct[key] = known[key] = 100 * room / bound
                if field in ranges and ranges[field][0] <= bound <= ranges[field][1]:
                    too_close.append(key)
        binding = min(known, key=known.__getitem__, default=None)
        unknown = [key for key in margins_pct if key not in known]
        if binding and known[binding] < 0:
            outcome = "fails"
        elif unknown:
            outcome, binding = "unknown", unknown[0]
        else:
            outcome = "fails" if prediction.obstacles else "too close" if too_close else "passes"
        prediction.passes = outcome in ("passes", "too close")
        prediction.binding_limit, prediction.outcome = binding, outcome
        prediction.margin_pct = margins_pct[binding] if binding else None
        prediction.margins_pct, prediction.too_close = margins_pct, too_close
