"""The sources of uncertainty in a value, and how they combine into a range."""

from collections.abc import Iterable
from math import hypot, log2
from typing import NamedTuple

_MOST_BELOW = 0.99


class Spread(NamedTuple):
    """How far one source may move a value, down and up. Both numbers are positive."""

    below: float = 0.0
    above: float = 0.0

    @classmethod
    def of_factors(cls, low: float, high: float) -> "Spread":
        """As fractions of a value that may be ``low`` to ``high`` times as large."""
        return cls(1 - low, high - 1)

    def times(self, factor: float) -> "Spread":
        """Scaled, such as from a fraction of a part to a fraction of the whole."""
        return Spread(self.below * factor, self.above * factor)


EXACT = Spread()


def combined(*spreads: Spread) -> Spread:
    """Independent spreads as one: the root sum of squares."""
    return Spread(hypot(*[one.below for one in spreads]), hypot(*[one.above for one in spreads]))


class BySource(NamedTuple):
    """How far each source alone may move a value in one direction, as a fraction of the value."""

    link: float = 0.0
    """The RTT and the rates."""
    timer_edge: float = 0.0
    """A retransmission timer that may or may not fire, because it is so close to the RTT."""
    stack: float = 0.0
    """The settings of the device's TCP."""
    nat: float = 0.0
    sizes: float = 0.0
    """The sizes of the certificates."""
    operations: float = 0.0
    overheads: float = 0.0
    """The CPU time of a handshake and its bytes, beyond the public-key operations."""
    signing: float = 0.0
    """Rejection sampling, which no measurement removes."""
    model: float = 0.0
    """The error that remains on measured handshakes."""
    currents: float = 0.0
    sleep: float = 0.0
    cell: float = 0.0


_INDEX = {source: index for index, source in enumerate(BySource._fields)}


class Uncertainty:
    """How far below and above a prediction the true value may lie, by source.

    ``low`` and ``high`` are the ends of the range, as multiples of the value.
    """

    __slots__ = ("above", "below", "high", "low", "offset")

    def __init__(self, below: BySource, above: BySource, offset: Spread = EXACT) -> None:
        self.below, self.above = below, above
        self.offset = offset
        """In the value's unit, for a value that may be zero now but need not be."""
        # The sources are independent, so they add as a root sum of squares. Below the value they
        # add as divisors, which cannot take it past zero.
        self.low = 1 / (1 + hypot(*map(as_divisor, filter(None, below))))
        self.high = 1 + hypot(*above)

    @classmethod
    def of(cls, offset: Spread = EXACT, **spreads: Spread) -> "Uncertainty":
        """From each source's spread, as fractions of the value."""
        below, above = [0.0] * len(_INDEX), [0.0] * len(_INDEX)
        for source, spread in spreads.items():
            below[_INDEX[source]], above[_INDEX[source]] = spread
        return cls(BySource._make(below), BySource._make(above), offset)

    def with_timer_edge(self, jump: Spread, offset: Spread) -> "Uncertainty":
        """With the jump that a timer causes when it fires."""
        below = self.below._replace(timer_edge=jump.below)
        above = self.above._replace(timer_edge=jump.above)
        return Uncertainty(below, above, combined(self.offset, offset))

    def range_of(self, value: float) -> list[float]:
        """The low and the high end."""
        below, above = self.offset
        return [max(value * self.low - below, 0.0), value * self.high + above]

    def width(self, sources: Iterable[str]) -> float:
        """The width of the range from these sources alone, as a fraction of the value."""
        indices = [_INDEX[source] for source in sources]
        return sum([hypot(*[side[one] for one in indices]) for side in (self.below, self.above)])


def as_divisor(below: float) -> float:
    """Losing the fraction ``below`` is the same as dividing by 1 plus this."""
    return below / (1 - below) if below < _MOST_BELOW else _MOST_BELOW / (1 - _MOST_BELOW)


def on_grid(value: float, steps_per_doubling: float) -> float:
    """The nearest power of a root of two. Rounded rows of a search can share one uncertainty."""
    if value <= 0:
        return 0.0
    nearest: float = 2 ** (round(log2(value) * steps_per_doubling) / steps_per_doubling)
    return nearest
