"""How much other plausible links and transport settings would change a handshake's values."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ...data.combination import Combination
from ...data.errors import InputError
from ...models.transports.types import Link, Outcome, record_B
from ..evaluator import Evaluator, Session
from ..fields import VALUES, Prediction
from ..lifetime import Product
from ..lifetime.measured import Measured
from ..network import coverage_of, link_of
from ..scenario import Scenario, is_stated, plausible_factors
from .rounding import RoundedHandshake, emptied
from .uncertainty import EXACT, Spread, combined

Values = dict[str, float]
Edge = Mapping[str, tuple[Spread, Spread]]
"""By field: the jump as a share of the value, and as an offset."""

TIMES = (
    *("connect_ms", "ready_ms", "authenticated_ms", "finished_ms", "response_ms"),
    *("total_p50_ms", "total_p95_ms"),
)
_OF_AN_OUTCOME = [name for name in Outcome._fields if name in VALUES]
_JUMP_SHARE = 0.02
"""A change this much larger than that of the RTT is a timer's doing."""
EDGE_SHARE = 0.05
"""No RTT is steadier than this, so a timer's edge within it can go either way."""

# Judgements, for a value whose preset states no range.
_OF_A_LINK = (0.5, 2.0)
_OF_A_NAT = (0.5, 4.0)
_OF_A_RANDOM_RTO = (0.8, 1.2)
_ANY_SMALL_STACK = "cellular-modem"
"""Its ranges span the small stacks, so they also serve where the scenario names none."""

_RTT_KEYS = ("network.rtt_ms", "network.backhaul_rtt_ms")
_RATE_KEYS = {
    "down_kbps": ("network.down_kbps", "network.down_B_per_event"),
    "up_kbps": ("network.up_kbps", "network.up_B_per_event"),
}
_NAT_KEYS = ("network.nat_timeout_s", "network.tcp_nat_timeout_s")


class Sensitivity(NamedTuple):
    """A rounded handshake's values, and what moves them. All are by field, in the field's unit."""

    values: Values
    per_B: Values
    """The growth with each byte of the handshake."""
    spreads: Mapping[str, Mapping[str, Spread]]
    """By source."""


class Variant:
    """The scenario with one thing changed. It leaves loss out, which takes long to simulate."""

    def __init__(self, scenario: Scenario, measured: Measured, **link: Any) -> None:
        self.evaluator = Evaluator(scenario, replace(link_of(scenario), loss_pct=0.0, **link))
        self.product = Product(scenario, self.evaluator, measured)

    def sessions(self, handshake: RoundedHandshake) -> tuple[Session | None, Session | None]:
        """The full and the resumed handshake."""
        evaluator, protocol = self.evaluator, handshake.protocol
        full, resumed = (
            one and Session(evaluator.run(protocol, one), evaluator.under_loss(protocol, one), 0.0)
            for one in (handshake.full, handshake.resumed)
        )
        return full, resumed

    def values(self, handshake: RoundedHandshake) -> Values:
        """Every number that the transport and the product's life give."""
        return self.values_with(handshake, *self.sessions(handshake))

    def values_with(
        self, handshake: RoundedHandshake, full: Session | None, resumed: Session | None
    ) -> Values:
        """The same from sessions that are already simulated."""
        like = Combination(handshake.protocol, "", None, None, credential=handshake.credential)
        prediction = Prediction(like)
        self.product.add_life(prediction, full, resumed)
        known = vars(prediction)
        values = {name: known[name] for name in VALUES if known[name] is not None}
        if full:
            values |= {name: getattr(full.outcome, name) for name in _OF_AN_OUTCOME}
            total_ms = full.outcome.connect_ms + full.outcome.ready_ms
            values |= {"total_p50_ms": total_ms, "total_p95_ms": total_ms}
        return values


class LinkUncertainty:
    """Simulates a scenario's plausible variants, once for each rounded handshake."""

    def __init__(self, scenario: Scenario, measured: Measured) -> None:
        self.base = Variant(scenario, measured)
        link = self.base.evaluator.link
        # By source, the things that may differ independently of each other, each with its ends.
        self._models = {
            "link": [
                [Variant(scenario, measured, **end) for end in ends]
                for ends in _of_the_link(scenario, link)
            ],
            "stack": [_varied(scenario, measured, ends) for ends in _of_the_stack(scenario)],
            "nat": [_varied(scenario, measured, _of_the_nat(scenario))],
        }
        # A timer's edge beside the RTT needs a look only where the link's range does not hold it.
        low, high = _link_factors(scenario, _RTT_KEYS)
        is_held = low <= 1 - EDGE_SHARE and high >= 1 + EDGE_SHARE
        factors = () if is_held else (1 - EDGE_SHARE, 1 + EDGE_SHARE)
        self._beside = [Variant(scenario, measured, rtt_ms=link.rtt_ms * one) for one in factors]
        self.checks_edges = bool(self._beside)
        self.sensitivity = cache(self._sensitivity)
        self.edge = cache(self._edge)

    def _sensitivity(self, handshake: RoundedHandshake) -> Sensitivity:
        values = self.base.values(handshake)
        spreads = {}
        for source, things in self._models.items():
            each = [_spreads(values, ends, handshake) for ends in things]
            changed = {name for one in each for name in one}
            spreads[source] = {
                name: combined(*[one[name] for one in each if name in one]) for name in changed
            }
        per_B = {}
        if handshake.full:
            least = self.base.values(handshake._replace(full=emptied(handshake.full)))
            total_B = record_B(*handshake.full.flights)
            per_B = {name: max(values[name] - least[name], 0) / total_B for name in least}
        return Sensitivity(values, per_B, spreads)

    def _edge(self, handshake: RoundedHandshake) -> Edge | None:
        """The jump of a timer's edge beside the RTT, if there is one."""
        if handshake.full is None:
            return None
        shorter, longer = (
            model.evaluator.run(handshake.protocol, handshake.full) for model in self._beside
        )
        if not _jumps(shorter, longer):
            return None
        values = self.base.values(handshake)
        return {
            name: (EXACT, spread)
            if is_offset(name, values)
            else (spread.times(1 / values[name]), EXACT)
            for name, spread in _spreads(values, self._beside, handshake).items()
            if max(spread) > _JUMP_SHARE * values[name]
        }


def is_offset(name: str, values: Values) -> bool:
    """Whether a value's uncertainty cannot be a fraction of it: a similar row's may be zero."""
    return name == "retransmitted_B" or not values.get(name)


def _spreads(values: Values, ends: list[Variant], handshake: RoundedHandshake) -> dict[str, Spread]:
    """How far the furthest of ``ends`` moves each value that it moves at all."""
    found: dict[str, Spread] = {}
    for model in ends:
        try:
            others = model.values(handshake)
        except InputError:  # Such as too many segments, which the scenario's own settings avoid.
            continue
        for name, other in others.items():
            if change := other - values.get(name, other):
                below, above = found.get(name, (0.0, 0.0))
                found[name] = Spread(max(below, -change), max(above, change))
    return found


def _jumps(shorter: Outcome, longer: Outcome) -> bool:
    """Whether the times or the traffic change by more than the RTT alone explains."""
    most = (1 + EDGE_SHARE) / (1 - EDGE_SHARE) + _JUMP_SHARE
    for short_ms, long_ms in (
        (shorter.ready_ms, longer.ready_ms),
        (shorter.response_ms, longer.response_ms),
    ):
        if not (1 - _JUMP_SHARE) * short_ms <= long_ms <= most * short_ms:
            return True
    short_B, long_B = (one.traffic.up_B + one.traffic.down_B for one in (shorter, longer))
    return abs(long_B - short_B) > _JUMP_SHARE * short_B


def _link_factors(scenario: Scenario, keys: tuple[str, ...]) -> tuple[float, float]:
    if coverage_of(scenario):
        return _OF_A_LINK
    key = next(key for key in keys if scenario.figure(key).value is not None)
    return plausible_factors(scenario, key, _OF_A_LINK)


def _of_the_link(scenario: Scenario, link: Link) -> Iterator[list[dict[str, float]]]:
    """The two rates move together, as one signal sets both."""
    for keys_by_name in ({"rtt_ms": _RTT_KEYS}, _RATE_KEYS):
        factors = {name: _link_factors(scenario, keys) for name, keys in keys_by_name.items()}
        ends = (
            {name: getattr(link, name) * factors[name][end] for name in factors} for end in (0, 1)
        )
        yield [end for end in ends if replace(link, **end) != link]


def _of_the_stack(scenario: Scenario) -> Iterator[list[dict[str, Any]]]:
    ranges = {key: graded.range for key, graded in scenario.figures_of("tcp").items()}
    is_named = "preset" in scenario.given.get("tcp", {})
    if not (is_named or is_stated(scenario.figure("device.tcp_preset"), or_published=True)):
        for key, graded in scenario.presets.get("tcp_stacks", _ANY_SMALL_STACK).figures.items():
            if not is_stated(scenario.figure(f"tcp.{key}")):
                ranges[key] = ranges.get(key) or graded.range
    if scenario.tcp.randomized_rto and not ranges.get("initial_rto_ms"):
        low, high = (scenario.tcp.initial_rto_ms * factor for factor in _OF_A_RANDOM_RTO)
        ranges["initial_rto_ms"] = (low, high)
    for key, ends in ranges.items():
        yield [{f"tcp.{key}": end} for end in ends or ()]


def _of_the_nat(scenario: Scenario) -> list[dict[str, Any]]:
    keys = _NAT_KEYS if scenario.usage.keeps_session else ()
    timeouts_s = {key: value for key in keys if (value := scenario.figure(key).value)}
    return [
        {
            key: timeouts_s[key] * plausible_factors(scenario, key, _OF_A_NAT)[end]
            for key in timeouts_s
        }
        for end in (0, 1)
    ]


def _varied(scenario: Scenario, measured: Measured, ends: list[dict[str, Any]]) -> list[Variant]:
    """Leaves out what changes nothing, and what the other keys forbid."""
    found = []
    for end in ends:
        if any(scenario.figure(key).value != value for key, value in end.items()):
            with suppress(InputError):
                found.append(Variant(scenario.vary(end), measured))
    return found
