"""One combination, predicted again under changes that could alter the decision."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from functools import cached_property
from typing import Any, NamedTuple

from ...data.combination import Combination
from ...data.store import StoreLike
from .. import levers
from ..availability import CACHED_CHAIN, offers
from ..baseline import pinned
from ..budget import Limit, limits_of
from ..levers import Change, Overrides
from ..lifetime.routine import on_datagrams
from ..prediction import Predictor
from ..scenario import Scenario
from ..scenario.tables import table_keys
from ..scenario.tables.network import CELLULAR
from .ranking import Row, objective_of

_WINDOW_STEPS_B = (4096, 8192, 16_384)
_CELL_STEPS = (2, 3, 4)
_REPORT_SHARES = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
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
        self.on_battery = objective_of(scenario) == "report_mJ"

    def predict(self, changes: Mapping[str, Any]) -> Row:
        """The row's combination with other keys."""
        varied = pinned(self.scenario, Combination.of(self.row)).vary(changes)
        return Predictor(varied, self._store).predict().row()

    @cached_property
    def nearest_miss(self) -> NearestMiss | None:
        """The changes that make it pass, if it misses a limit and no limited value is unknown."""
        margins_pct = list(self.row["margins_pct"].values())
        if None in margins_pct or min(margins_pct, default=0) >= 0:
            return None
        return nearest_miss(self.scenario, self.row, lambda keys: self.predict(keys)["passes"])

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
            there = self.predict({"network.rtt_ms": rtt_ms})
            is_smooth = 1 / _JUMP_RATIO < (there["ready_ms"] or ready_ms) / ready_ms < _JUMP_RATIO
            if there["total_p95_ms"] and not is_smooth:
                return Jump(rtt_ms, there)
        return None


def nearest_miss(scenario: Scenario, row: Row, passes: Callable[[Overrides], bool]) -> NearestMiss:
    """What would make ``row`` pass. ``passes`` predicts it again under other keys."""
    missed = {
        limit: value
        for limit, value in limits_of(scenario.budget).items()
        if row["margins_pct"][limit.key] < 0
    }
    changes = [_looser_limits(row, missed)]
    for steps in _levers(scenario, row, {limit.key for limit in missed}):
        if change := next((step for step in steps if passes(step.overrides)), None):
            changes.append(change)
    return NearestMiss(row, changes)


def _three_digits(value: float, rounding: str) -> float:
    return float(Context(prec=3, rounding=rounding).create_decimal(value))


def _looser_limits(row: Row, missed: dict[Limit, float]) -> Change:
    words, overrides = [], {}
    for limit, value in missed.items():
        rounding = ROUND_FLOOR if limit.is_minimum else ROUND_CEILING
        needed = _three_digits(row[limit.field] / limit.field_per_unit, rounding)
        overrides[f"budget.{limit.key}"] = needed
        verb = "lower" if limit.is_minimum else "raise"
        words.append(f"{verb} {limit.key} from {value:g} to {needed:g}")
    return Change(" and ".join(words), overrides)


def _levers(scenario: Scenario, row: Row, missed: set[str]) -> Iterator[Sequence[Change]]:
    """For each thing that a designer can change, its steps from the mildest on."""
    usage, handshake, protocol = scenario.usage, scenario.handshake, row["protocol"]
    if scenario.energy.given:
        return
    if "ram_KiB" in missed and handshake.implementation == ("fast",):
        yield [Change("use small-stack code", {"handshake.implementation": "small-stack"})]
    if missed & {"ram_KiB", "flash_KiB"}:
        return
    if row["ca"] and not handshake.cached and offers(scenario, CACHED_CHAIN):
        yield [Change("cache the server's chain (cached = true)", {"handshake.cached": True})]
    yield [
        Change(f"open the TCP receive window to {size_B:,} B", {"tcp.receive_window_B": size_B})
        for size_B in _WINDOW_STEPS_B
        if size_B > scenario.tcp.receive_window_B and not on_datagrams(protocol)
    ]
    yield levers.longer_timer(scenario, row)
    if "handshake_s" in missed:
        return
    if scenario.radio.tail_s and not scenario.radio.release_assistance:
        yield [Change("use release assistance", {"radio.release_assistance": True})]
    yield levers.keep_alive(scenario, protocol)
    yield levers.connection_id(scenario, protocol)
    yield levers.keep_the_session(scenario, protocol)
    yield levers.resumption(scenario, Combination.of(row))
    rates = [float(f"{usage.reports_per_day * share:.3g}") for share in _REPORT_SHARES]
    yield [
        Change(f"report {rate:g} times a day", {"usage.reports_per_day": rate})
        for rate in rates
        if rate >= 1e-6
    ]
    yield [
        Change(f"fit {cells} cells in parallel", {"battery.cells": cells})
        for cells in _CELL_STEPS
        if cells > scenario.battery.cells
    ]
