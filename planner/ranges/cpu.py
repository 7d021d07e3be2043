"""The uncertainty of the device's CPU time in a handshake."""

from functools import cache, lru_cache
from math import ceil, exp, hypot, log, log1p, sqrt
from typing import NamedTuple

from ...data.algorithms import Algorithm
from ...data.algorithms.basis import Basis
from ...data.evidence import Grade
from ...data.presets import bundled_presets
from ...models.compute import Duration, durations, operation_ms
from ...models.wire import Operation
from ..costs import Costs, Full, Timed
from ..scenario import is_stated, plausible_factors
from .builds import BuildUncertainty
from .measured_errors import MeasuredError, measured_boards, share_of_groups
from .uncertainty import EXACT, Spread, Uncertainty, as_divisor, combined, on_grid

_OWN_OPERATIONS = MeasuredError(("buerstinghaus2020-times", "gonzalez2022-crypto"))
ERROR_BY_BASIS = {
    Basis.OWN: _OWN_OPERATIONS,
    Basis.THIS_BOARD: _OWN_OPERATIONS,
    Basis.OWN_SCALED: MeasuredError(("operations-own-scaled",)),
    Basis.SAME_CORE: MeasuredError(("operations-same-core",)),
    Basis.OTHER_CORE: MeasuredError(("operations-other-core",)),
    Basis.VARIED_CODE: MeasuredError(("operations-varied-code",)),
    Basis.ACCELERATOR: MeasuredError(("operations-accelerator",)),
    Basis.PQM4: MeasuredError(("operations-pqm4",)),
    Basis.OTHER_BOARD: MeasuredError(("overheads-other-board",)),
}

_REJECTION_SAMPLING = ("ML-DSA", "Dilithium")
_MEAN_ATTEMPTS = {2: 4.25, 3: 5.1, 5: 3.85}
"""By NIST level, from FIPS 204's Table 1."""
_ONCE_PER_SIGNATURE = 0.3
"""The share of a mean signature's time that comes before the attempts."""
_NO_OPERATION = (0.0,) * 4
_MARGIN = 2**0.25
"""Half a step of the times' grid, so that rounding does not shrink a spread."""


class CpuTime(NamedTuple):
    """The device's CPU time in a handshake, and its spreads in ms."""

    total_ms: float
    operations: Spread
    overheads: Spread
    signing: Spread

    def rounded(self, steps_per_doubling: float, least_ms: float, scale: float = 1.0) -> "CpuTime":
        """Scaled onto a grid, and without the spreads that stay under ``least_ms``."""
        total_ms, *spreads = self

        def round_ms(time_ms: float, margin: float = 1.0) -> float:
            return on_grid(margin * scale * time_ms, steps_per_doubling) * (time_ms > least_ms)

        def round_below_ms(below_ms: float) -> float:
            # What remains of the total must stay close, however little that is.
            divisor = on_grid(_MARGIN * as_divisor(below_ms / total_ms), steps_per_doubling)
            return round_ms(total_ms) * divisor / (1 + divisor)

        rounded = (
            Spread(round_below_ms(below) if below > least_ms else 0.0, round_ms(above, _MARGIN))
            for below, above in spreads
        )
        return CpuTime(round_ms(total_ms), *rounded)

    def of_crypto(self, crypto_ms: float) -> Uncertainty:
        """The uncertainty of the public-key operations alone, rounded to whole percent."""
        per_ms = 100 / crypto_ms if crypto_ms else 0.0
        return _of_crypto(*[round(end * per_ms) for end in self.operations + self.signing])


NO_CPU = CpuTime(0.0, EXACT, EXACT, EXACT)


class CpuUncertainty:
    """For one scenario. The measured errors leave out the rows of the board ``left_out``."""

    def __init__(self, costs: Costs, left_out: str) -> None:
        self._scenario, self._left_out = costs.scenario, left_out
        self._processor = costs.endpoints.processor
        self._links_pqm4 = costs.scenario.library.code == "pqm4"
        self._of_byte = self._of_overhead("device.byte_us")
        self._of_fixed_ms = self._of_fixed_cost_ms()
        self._of_operation = cache(self._time_operation)
        self.builds = BuildUncertainty(costs)
        self._boards_share = share_of_groups(ERROR_BY_BASIS[Basis.SAME_CORE].datasets)

    def of(self, full: Full, implementation: str) -> CpuTime:
        """The device's CPU time in a full handshake."""
        timed, processor = full.timed, self._processor
        each = [self._of_operation(operation, implementation) for operation in timed.operations]
        below_ms, above_ms, sooner_ms, later_ms = zip(_NO_OPERATION, *each, strict=True)
        bytes_ms = (timed.up_B + timed.down_B) * processor.byte_us / 1000
        overheads = Spread(
            bytes_ms * self._of_byte.below + self._of_fixed_ms.below,
            bytes_ms * self._of_byte.above + self._of_fixed_ms.above,
        )
        total_ms = self.total_ms(timed)
        of_code, of_bytes = self.builds.of_time(timed, implementation)
        of_board = Spread(self._partly_correlated(below_ms), self._partly_correlated(above_ms))
        return CpuTime(
            total_ms,
            _widened(timed.crypto_ms or 0.0, of_board, of_code),
            _widened(total_ms - (timed.crypto_ms or 0.0), overheads, of_bytes),
            Spread(sum(sooner_ms), sum(later_ms)),
        )

    def total_ms(self, timed: Timed) -> float:
        """The public-key operations, and what a handshake and its bytes cost beyond them."""
        bytes_ms = (timed.up_B + timed.down_B) * self._processor.byte_us / 1000
        return (timed.crypto_ms or 0.0) + bytes_ms + self._processor.handshake_overhead_ms

    def of_operation(self, operation: Operation, implementation: str) -> Spread:
        """The time of one operation, in ms."""
        below_ms, above_ms, *signing = self._of_operation(operation, implementation)
        of_code = combined(*self.builds.of_operation(operation, implementation))
        time_ms = operation_ms(operation, implementation, self._processor) or 0.0
        of_mean = _widened(time_ms, Spread(below_ms, above_ms), of_code)
        return _widened(time_ms, of_mean, Spread(*signing))

    def of_symmetric(self, name: str) -> Spread:
        """The time of one byte through a cipher or hash, in µs."""
        time_us = self._processor.symmetric_us.get(name, 0.0)
        of_board = self._error(self._processor.library_basis).times(time_us)
        return _widened(time_us, of_board, combined(*self.builds.of_symmetric(name)))

    def _partly_correlated(self, spreads_ms: tuple[float, ...]) -> float:
        """The board's share of the errors adds up. Each operation's own share partly cancels."""
        share = self._boards_share
        return sqrt(share * sum(spreads_ms) ** 2 + (1 - share) * hypot(*spreads_ms) ** 2)

    def _error(self, basis: Basis) -> Spread:
        return ERROR_BY_BASIS[basis].spread(self._left_out)

    def _of_overhead(self, key: str) -> Spread:
        """A cost that was fitted on this board leaves only the error of whole handshakes."""
        borrowed = self._scenario.figure(key).evidence is Grade.ASSUMED
        below, above = self._error(Basis.OTHER_BOARD) if borrowed else EXACT
        return Spread.of_factors(*plausible_factors(self._scenario, key, (1 - below, 1 + above)))

    def _of_fixed_cost_ms(self) -> Spread:
        key, fixed_ms = "device.handshake_overhead_ms", self._processor.handshake_overhead_ms
        below_ms, above_ms = self._of_overhead(key).times(fixed_ms)
        graded = self._scenario.figure(key)
        if graded.evidence is Grade.ASSUMED and not (graded.given or graded.range):
            above_ms = max(above_ms, longest_fixed_cost_ms(self._left_out) - fixed_ms)
        return Spread(below_ms, above_ms)

    def _time_operation(self, operation: Operation, implementation: str) -> tuple[float, ...]:
        """In ms: the spread of its mean time, and then that of one run about the mean."""
        ends = list(_NO_OPERATION)
        for one in durations(operation, implementation, self._processor):
            signs = operation.name == "sign" and one.algorithm.family in _REJECTION_SAMPLING
            chance = _of_one_signature(one.algorithm) if signs else EXACT
            shares = (*self._of_duration(one), *chance)
            ends = [
                end + share * (one.time_ms or 0) for end, share in zip(ends, shares, strict=True)
            ]
        return tuple(ends)

    def _of_duration(self, duration: Duration) -> Spread:
        basis, factor = duration.basis, self._scenario.figure("device.cycle_factor")
        if basis is Basis.PQM4 and self._links_pqm4:
            # pqm4's code is what runs, so only the board's speed is uncertain.
            fitted = self._processor.overhead_basis is Basis.THIS_BOARD and not factor.own
            basis = Basis.THIS_BOARD if fitted else self._processor.library_basis
        if duration.cycles is None or basis in (Basis.OWN, Basis.OWN_SCALED):
            return self._error(basis)
        if factor.range:
            stated = plausible_factors(self._scenario, "device.cycle_factor", (1, 1))
            return combined(Spread.of_factors(*stated), self._error(Basis.OWN))
        spread = self._error(basis)
        if is_stated(factor) and basis is not Basis.PQM4:
            return min(spread, self._error(Basis.OWN_SCALED))
        return spread


@cache
def longest_fixed_cost_ms(left_out: str = "") -> float:
    """The most ``handshake_overhead_ms`` of any measured board.

    Part of it may be a wait, such as for random numbers, which a faster clock does not shorten.
    """
    presets = (bundled_presets().get("devices", name) for name in measured_boards() - {left_out})
    costs = (preset.figures.get("handshake_overhead_ms") for preset in presets)
    return max(float(cost.value) for cost in costs if cost and cost.evidence is Grade.MODELLED)


def _widened(value: float, one: Spread, other: Spread) -> Spread:
    """Two independent spreads that multiply the value, so their logarithms add in squares."""
    if not value or other == EXACT:
        return one
    below = hypot(*[log1p(as_divisor(spread.below / value)) for spread in (one, other)])
    above = hypot(*[log1p(spread.above / value) for spread in (one, other)])
    return Spread.of_factors(exp(-below), exp(above)).times(value)


@lru_cache(maxsize=4096)
def _of_crypto(below_pct: int, above_pct: int, sooner_pct: int, later_pct: int) -> Uncertainty:
    operations, signing = Spread(below_pct, above_pct), Spread(sooner_pct, later_pct)
    return Uncertainty.of(operations=operations.times(0.01), signing=signing.times(0.01))


def _of_one_signature(algorithm: Algorithm) -> Spread:
    """The attempts are geometric: from one, up to the count that 95% of signatures stay within."""
    mean = _MEAN_ATTEMPTS.get(algorithm.level or 0, _MEAN_ATTEMPTS[2])
    most = ceil(log(0.05) / log(1 - 1 / mean))
    return Spread.of_factors(1 / mean, most / mean).times(1 - _ONCE_PER_SIGNATURE)
