"""One combination, predicted again under changes that could alter the decision."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ...data.combination import Combination
from ...data.store import StoreLike
from .. import levers
from ..budget import Limit, limits_of
from ..fields import Prediction
from ..handshakes import pinned
from ..levers import Change, Overrides
from ..prediction import Predictor
from ..scenario import Scenario
from ..scenario.tables import table_keys
from ..scenario.tables.network import CELLULAR
from .ranking import Row

_RTT_STEPS = (0.9, 1.1)
_JUMP_RATIO = 1.2
"""A smooth time changes by no more than the RTT does."""


class NearestMiss(NamedTuple):
    """The row that misses by least. Each change alone makes it pass; the first moves the limits."""

    row: Row
    changes: list[Change]


class Jump(NamedTuple):
    """The prediction at a nearby RTT, on the other side of a retransmission timer's edge."""

    rtt_ms: float
    row: Row


class WhatIf:
    """Variations on one row of a scenario's search or plan."""

    def __init__(self, scenario: Scenario, row: Row, store: StoreLike = None) -> None:
        self.scenario, self.row, self._store = scenario, row, store
        self.on_battery = scenario.on_battery

    def predict(self, changes: Overrides) -> Row:
        """The row's combination with other keys."""
        return self._predictor(changes).predict().row()

    def _predictor(self, changes: Overrides) -> Predictor:
        return Predictor(pinned(self.scenario, Combination.of(self.row)).vary(changes), self._store)

    def _estimate(self, changes: Overrides) -> Prediction:
        return self._predictor(changes).estimate(Combination.of(self.row))

    @cached_property
    def nearest_miss(self) -> NearestMiss | None:
        """The changes that make it pass, if it misses a limit and no limited value is unknown."""
        margins_pct = list(self.row["margins_pct"].values())
        if None in margins_pct or min(margins_pct, default=0) >= 0:
            return None
        scenario, row = self.scenario, self.row
        limits = limits_of(scenario.budget)
        missed = {limit: limits[limit] for limit in limits if row["margins_pct"][limit.key] < 0}
        changes, keys = [_looser_limits(row, missed)], {limit.key for limit in missed}
        for steps in () if scenario.energy.given else levers.steps_to_meet(scenario, row, keys):
            changes += islice((one for one in steps if self._estimate(one.overrides).passes), 1)
        return NearestMiss(row, changes)

    @cached_property
    def in_poor_coverage(self) -> Row | None:
        """The row at coverage level 1, for a cellular product on a battery at level 0."""
        radio = self.scenario.radio
        is_settled = radio.coverage_level or self.scenario.energy.given
        if is_settled or not self.on_battery or radio.link not in CELLULAR:
            return None
        return self.predict({"radio.coverage_level": 1})

    @cached_property
    def jump(self) -> Jump | None:
        """Set where a tenth more or less RTT gives a far different time."""
        network, ready_ms = self.scenario.network, self.row["ready_ms"]
        if not (network.rtt_ms and ready_ms and self.row["total_p95_ms"]):
            return None
        for step in _RTT_STEPS:
            rtt_ms = min(network.rtt_ms * step, table_keys("network")["rtt_ms"].maximum)
            changes = {"network.rtt_ms": rtt_ms}
            outcome = self._predictor(changes).evaluator.outcome(Combination.of(self.row))
            is_smooth = not outcome or 1 / _JUMP_RATIO < outcome.ready_ms / ready_ms < _JUMP_RATIO
            if not is_smooth and (there := self.predict(changes))["total_p95_ms"]:
                return Jump(rtt_ms, there)
        return None


def _looser_limits(row: Row, missed: dict[Limit, float]) -> Change:
    words, overrides = [], {}
    for limit, value in missed.items():
        rounding = ROUND_FLOOR if limit.is_minimum else ROUND_CEILING
        digits = Context(prec=3, rounding=rounding)
        needed = float(digits.create_decimal(row[limit.field] / limit.field_per_unit))
        overrides[f"budget.{limit.key}"] = needed
        verb = "lower" if limit.is_minimum else "raise"
        words.append(f"{verb} {limit.key} from {value:g} to {needed:g}")
    return Change(" and ".join(words), overrides)
