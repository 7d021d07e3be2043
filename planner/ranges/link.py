"""How much other plausible links and transport settings would change a handshake's values."""

from collections.abc import Iterator, Mapping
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


class Variant(NamedTuple):
    """The scenario with one thing changed."""

    scenario: Scenario
    link: Link


Alternatives = list[Variant]
"""The ends of one thing's plausible values."""


class Sensitivity(NamedTuple):
    """A rounded handshake's values, and what moves them. All are by field, in the field's unit."""

    values: Values
    per_B: Values
    """The growth with each byte of the handshake."""
    spreads: Mapping[str, Mapping[str, Spread]]
    """By source."""


class VariantModel:
    """Runs rounded handshakes through the models of one variant of the scenario."""

    def __init__(self, variant: Variant, measured: Measured) -> None:
        self.evaluator = Evaluator(*variant)
        self.product = Product(variant.scenario, self.evaluator, measured)

    def sessions(self, handshake: RoundedHandshake) -> tuple[Session | None, Session | None]:
        """The full and the resumed handshake."""
        protocol, run, under_loss = (
            handshake.protocol,
            self.evaluator.run,
            self.evaluator.under_loss,
        )
        full, resumed = (
            Session(run(protocol, one), under_loss(protocol, one), 0.0) if one else None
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
        self.base = VariantModel(lossless(scenario), measured)
        self._models = {
            source: [[VariantModel(one, measured) for one in ends] for ends in things]
            for source, things in alternatives(scenario).items()
        }
        self._beside = [VariantModel(one, measured) for one in beside_the_rtt(scenario)]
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


def _spreads(
    values: Values, ends: list[VariantModel], handshake: RoundedHandshake
) -> dict[str, Spread]:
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


def lossless(scenario: Scenario) -> Variant:
    """The scenario as it is. Variants leave loss out, because it takes long to simulate."""
    return Variant(scenario, replace(link_of(scenario), loss_pct=0.0))


def alternatives(scenario: Scenario) -> dict[str, list[Alternatives]]:
    """For each source of uncertainty, the things that may differ independently of each other."""
    nat_values = [
        {key: value * plausible_factors(scenario, key, _OF_A_NAT)[end] for key, value in timeouts}
        for timeouts in [_nat_timeouts(scenario)]
        for end in (0, 1)
    ]
    found = {
        "link": list(_of_the_link(scenario)),
        "stack": [_varied(scenario, changes) for changes in _of_the_stack(scenario)],
        "nat": [_varied(scenario, nat_values)],
    }
    return {source: [one for one in things if one] for source, things in found.items()}


def beside_the_rtt(scenario: Scenario) -> Alternatives:
    """A slightly shorter and longer RTT. Empty where the link's range already holds them."""
    low, high = _link_factors(scenario, _RTT_KEYS)
    if low <= 1 - EDGE_SHARE and high >= 1 + EDGE_SHARE:
        return []
    link = lossless(scenario).link
    rtts_ms = (link.rtt_ms * (1 - EDGE_SHARE), link.rtt_ms * (1 + EDGE_SHARE))
    return [Variant(scenario, replace(link, rtt_ms=rtt_ms)) for rtt_ms in rtts_ms]


def _link_factors(scenario: Scenario, keys: tuple[str, ...]) -> tuple[float, float]:
    if coverage_of(scenario):
        return _OF_A_LINK
    key = next(key for key in keys if scenario.figure(key).value is not None)
    return plausible_factors(scenario, key, _OF_A_LINK)


def _of_the_link(scenario: Scenario) -> Iterator[Alternatives]:
    """The two rates move together, as one signal sets both."""
    link = lossless(scenario).link
    for keys_by_name in ({"rtt_ms": _RTT_KEYS}, _RATE_KEYS):
        factors = {name: _link_factors(scenario, keys) for name, keys in keys_by_name.items()}
        links = (
            replace(link, **{name: getattr(link, name) * factors[name][end] for name in factors})
            for end in (0, 1)
        )
        yield [Variant(scenario, one) for one in links if one != link]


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


def _nat_timeouts(scenario: Scenario) -> list[tuple[str, float]]:
    keys = _NAT_KEYS if scenario.usage.keeps_session else ()
    return [(key, value) for key in keys if (value := scenario.figure(key).value)]


def _varied(scenario: Scenario, changes: list[dict[str, Any]]) -> Alternatives:
    """Leaves out what changes nothing, and what the other keys forbid."""
    found = []
    for change in changes:
        if any(scenario.figure(key).value != value for key, value in change.items()):
            try:
                found.append(lossless(scenario.vary(change)))
            except InputError:
                continue
    return found
