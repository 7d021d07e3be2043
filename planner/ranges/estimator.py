"""Gives each value of a prediction its range, and says what to measure next."""

from collections.abc import Mapping
from functools import cache, partial
from math import hypot

from ...data.combination import Combination
from ...data.evidence import Grade
from ...data.notice import Notice
from ...models.transports.types import Conversation
from ..budget import LIMITS
from ..costs import Costs, Full
from ..fields import Prediction
from ..lifetime import CAUSE_FIELDS
from ..lifetime.measured import Measured
from . import advice
from .cpu import NO_CPU, CpuTime, CpuUncertainty
from .lifetime import TRAFFIC, Lifetime, LifetimeUncertainty
from .link import TIMES, LinkUncertainty, Sensitivity
from .measured_errors import TIMES_UNDER_LOSS, transport_error
from .rounding import RoundedHandshake, Rounding
from .sizes import SizeUncertainty
from .uncertainty import EXACT, Spread, Uncertainty, combined

_UNDER_LOSS = ("total_p50_ms", "total_p95_ms")
_WITHOUT_LIMITS = LIMITS["handshake_s"]
_LEAST_FOR_TIMES, _LEAST_FOR_LIFE = 0.03, 0.08
"""Fractions of a handshake's time. Less CPU time than this hardly widens a range."""
_MOST_SCALE = 1.5
"""Beyond this, the row's time on the link only seems short, because the CPU works meanwhile."""
_PARTS = {
    "response_ms": ("ready_ms", "authenticated_ms"),
    "energy_J": [field for field in CAUSE_FIELDS if field.endswith("_J")],
    "data_MB": [field for field in CAUSE_FIELDS if field.endswith("_MB")],
}

Uncertainties = Mapping[str, Uncertainty]


class RangeEstimator:
    """Ranges for one scenario. The errors leave out the rows of the board ``left_out``.

    A search has thousands of rows, so a row takes the uncertainties of a rounded handshake, as
    fractions of its own values. The rounding depends only on the row itself.
    """

    def __init__(self, costs: Costs, measured: Measured, left_out: str = "") -> None:
        scenario, self._left_out = costs.scenario, left_out
        self._cpu = CpuUncertainty(costs, left_out)
        self._sizes = SizeUncertainty(costs, self._cpu.builds, left_out)
        self._link = LinkUncertainty(scenario, measured)
        self._lifetime = LifetimeUncertainty(scenario, self._link, left_out)
        self._of_life, self._scenario = cache(self._lifetime.of), scenario
        self._has_loss = bool(scenario.network.loss_pct)
        self._coarse, self._fine = Rounding(1), Rounding(3, self._link.base.evaluator.link.rtt_ms)
        self._of_model = cache(self._transport_errors)
        self._on_the_link = cache(self._times_and_life)
        is_captured = scenario.figure("network.rtt_ms").evidence is Grade.MEASURED
        is_captured &= "rtt_ms" in scenario.given.get("network", ())
        self._advice = cache(partial(advice.measure_next, is_captured=is_captured))

    def add_ranges(
        self, prediction: Prediction, full: Full, resumed: Conversation | None
    ) -> Uncertainties:
        """Fills in ``range`` and ``battery_driver``, and returns the sources of each range."""
        combination = prediction.combination
        cpu = self._cpu.of(full, combination.implementation)
        sizes = self._sizes.of_certificates(combination)
        conversation, coarse = full.timed.conversation, self._coarse.of
        handshake = RoundedHandshake(
            combination.protocol,
            combination.credential,
            conversation and coarse(conversation),
            resumed and coarse(resumed),
        )
        rounded = NO_CPU
        if prediction.ready_ms is not None and prediction.response_ms is not None:
            scale = self._rounding_scale(handshake, prediction.response_ms - cpu.total_ms)
            rounded = cpu.rounded(2, _LEAST_FOR_TIMES * prediction.ready_ms, scale)
        jump_B = self._sizes.of_first_hello(combination)
        sent_B = combined(sizes.both, jump_B) if any(jump_B) else sizes.both
        shared, battery_driver = self._on_the_link(handshake, rounded, sent_B)
        uncertainties = self._sizes.of(full, combination.implementation, sizes, jump_B) | shared
        if full.timed.crypto_ms is not None:
            uncertainties["crypto_ms"] = cpu.of_crypto(full.timed.crypto_ms)
        if conversation and self._link.checks_edges:
            edge = self._link.edge(handshake._replace(full=self._fine.of(conversation))) or {}
            for field in edge.keys() & uncertainties.keys():
                uncertainties[field] = uncertainties[field].with_timer_edge(*edge[field])
        values = vars(prediction)
        prediction.range = {
            field: uncertainty.range_of(values[field])
            for field, uncertainty in uncertainties.items()
            if values[field] is not None
        }
        if prediction.crypto_ms:
            _hold_the_cpu_time(prediction.range, values)
        if "battery_years" in prediction.range:
            prediction.battery_driver = battery_driver
        return uncertainties

    def narrowest(self, protocol: str) -> dict[str, tuple[float, float]]:
        """By field, a factor and an offset. Each row's range reaches that far to the worse side."""
        found = {
            "total_p95_ms": (1 + self._of_model(protocol)["total_p95_ms"].above, 0.0),
            "data_MB": (1 + TRAFFIC.spread().above, 0.0),
            "flash_B": (1.0, self._sizes.least_flash_above_B()),
        }
        if not self._scenario.energy.given:
            found["battery_years"] = (1 / self._lifetime.least_battery_divisor(), 0.0)
        return found

    def least_p95_factor(self, combination: Combination, full: Full) -> float:
        """The range of ``total_p95_ms`` reaches this multiple of it, whatever the value is."""
        conversation, field = full.timed.conversation, "total_p95_ms"
        handshake = RoundedHandshake(
            *(combination.protocol, combination.credential),
            *(conversation and self._coarse.of(conversation), None),
        )
        sensitivity = self._link.sensitivity(handshake)
        most_cpu_ms = _MOST_SCALE * 2**0.25 * self._cpu.total_ms(full.timed)
        spreads_ms = (sensitivity.spreads[one].get(field, EXACT) for one in ("link", "stack"))
        sizes_ms = self._sizes.of_certificates(combination).both.times(sensitivity.per_B[field])
        share = combined(*spreads_ms, sizes_ms).above / (sensitivity.values[field] + most_cpu_ms)
        return 1 + hypot(share, self._of_model(combination.protocol)[field].above)

    def of_sizes(self, combination: Combination, full: Full) -> Uncertainties:
        """The uncertainties that need no simulation. Those of RAM and flash are final."""
        sizes = self._sizes.of_certificates(combination)
        return self._sizes.of(full, combination.implementation, sizes, EXACT)

    def measure_next(
        self, prediction: Prediction, full: Full, uncertainties: Uncertainties
    ) -> Notice | None:
        """What would narrow the deciding limit most, or else the handshake's time."""
        key = prediction.binding_limit
        if prediction.outcome == "too close":
            key = min(prediction.too_close, key=lambda one: prediction.margins_pct[one] or 0)
        limit = LIMITS.get(key or "", _WITHOUT_LIMITS)
        if limit.field not in prediction.range:
            if how := advice.measure_unknown(limit.field, limit.label):
                return how
            if prediction.ready_ms is None:
                return advice.UNKNOWN_TIME
            limit = _WITHOUT_LIMITS._replace(field="ready_ms")
        to_state = self._cpu.builds.widest(limit.field, full, prediction.combination.implementation)
        return self._advice(limit.field, limit.label, uncertainties[limit.field], to_state)

    def _rounding_scale(self, handshake: RoundedHandshake, on_link_ms: float) -> float:
        """Rounding changed the time on the link. The CPU's must follow, to keep its share."""
        rounded_ms = self._link.sensitivity(handshake).values["response_ms"]
        return min(rounded_ms / on_link_ms, _MOST_SCALE) if on_link_ms > 0 else 1.0

    def _times_and_life(
        self, handshake: RoundedHandshake, cpu: CpuTime, sizes_B: Spread
    ) -> Lifetime:
        if handshake.full is None:
            return self._of_life(handshake, NO_CPU, sizes_B)
        sensitivity = self._link.sensitivity(handshake)
        # Energy and data are means over many handshakes, so rejection sampling drops out.
        mean = cpu._replace(signing=EXACT)
        least_ms = _LEAST_FOR_LIFE * (sensitivity.values["response_ms"] + cpu.total_ms)
        life = self._of_life(handshake, mean.rounded(1, least_ms), sizes_B)
        times = _of_times(sensitivity, cpu, sizes_B, self._of_model(handshake.protocol))
        return life._replace(uncertainties=times | life.uncertainties)

    def _transport_errors(self, protocol: str) -> dict[str, Spread]:
        plain = transport_error(protocol).spread(self._left_out)
        lossy = combined(plain, TIMES_UNDER_LOSS.spread()) if self._has_loss else plain
        return {field: lossy if field in _UNDER_LOSS else plain for field in TIMES}


def hold_the_parts(prediction: Prediction) -> None:
    """Neither end of a whole's range lies below the same end of a part's."""
    ranges, values = prediction.range, vars(prediction)
    for whole, parts in _PARTS.items():
        for part in parts if whole in ranges else ():
            if part in ranges and values[part] <= values[whole]:
                ranges[whole] = [*map(max, ranges[whole], ranges[part])]


def _hold_the_cpu_time(ranges: dict[str, list[float]], values: Mapping[str, float]) -> None:
    """The operations are part of each time, so a time's range cannot start before theirs."""
    low, high = (end / values["crypto_ms"] for end in ranges["crypto_ms"])
    for field in ranges.keys() & TIMES[1:]:
        cpu_ms, ends = min(values[field], values["crypto_ms"]), ranges[field]
        ranges[field] = [max(ends[0], low * cpu_ms), max(ends[1], high * cpu_ms)]


def _of_times(
    sensitivity: Sensitivity, cpu: CpuTime, sizes_B: Spread, of_model: Mapping[str, Spread]
) -> dict[str, Uncertainty]:
    """The time on the link and that on the CPU add, and each source acts on its own part."""
    found = {}
    for field in TIMES:
        cpu_ms, operations, overheads, signing = NO_CPU if field == "connect_ms" else cpu
        total_ms = sensitivity.values[field] + cpu_ms
        per_ms = 1 / total_ms if total_ms else 0.0
        found[field] = Uncertainty.of(
            link=sensitivity.spreads["link"].get(field, EXACT).times(per_ms),
            stack=sensitivity.spreads["stack"].get(field, EXACT).times(per_ms),
            sizes=sizes_B.times(sensitivity.per_B[field] * per_ms),
            operations=operations.times(per_ms),
            overheads=overheads.times(per_ms),
            signing=signing.times(per_ms),
            model=of_model[field],
        )
    return found
