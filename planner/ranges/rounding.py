"""Handshakes rounded to a grid, so that the similar rows of a search share their simulations."""

from functools import cache
from typing import NamedTuple

from ...models.transports.types import Conversation, Flight, record_B
from .uncertainty import on_grid

_TAIL_B = 64
"""A flight ends with a short write, which Nagle's algorithm may hold back."""
_LEAST_CPU_SHARE = 0.05
"""Of the RTT. Less CPU time hardly moves a timer's edge."""


class RoundedHandshake(NamedTuple):
    """A rounded handshake, and the one that resumes it. None where the time is unknown."""

    protocol: str
    credential: str
    full: Conversation | None
    resumed: Conversation | None


class Rounding:
    """Rounds each flight's bytes, and its CPU time where ``rtt_ms`` is given."""

    def __init__(self, steps_per_doubling: int, rtt_ms: float | None = None) -> None:
        self._steps, self._rtt_ms = steps_per_doubling, rtt_ms
        self._flight = cache(self._round_flight)

    def of(self, conversation: Conversation) -> Conversation:
        """A similar conversation, with only each flight's first and last message."""
        return conversation._replace(flights=tuple(map(self._flight, conversation.flights)))

    def _round_flight(self, flight: Flight) -> Flight:
        if not flight:
            return flight
        size_B = round(on_grid(record_B(flight), self._steps))
        whole = flight[0]._replace(
            size_B=size_B,
            send_ms=self._round_ms(sum([one.send_ms for one in flight])),
            receive_ms=self._round_ms(sum([one.receive_ms for one in flight])),
        )
        if len(flight) == 1:
            return (whole,)
        tail_B = min(_TAIL_B, size_B // 2)
        tail = flight[-1]._replace(size_B=tail_B, send_ms=0.0, receive_ms=whole.receive_ms)
        return whole._replace(size_B=size_B - tail_B, receive_ms=0.0), tail

    def _round_ms(self, cpu_ms: float) -> float:
        if self._rtt_ms is None:
            return 0.0
        # Timers see the sum of the RTT and the CPU time, so that is what must stay close.
        rtt_ms = max(self._rtt_ms, 1.0)
        if cpu_ms < _LEAST_CPU_SHARE * rtt_ms:
            return 0.0
        return rtt_ms * (on_grid(1 + cpu_ms / rtt_ms, 2 * self._steps) - 1)


def emptied(conversation: Conversation) -> Conversation:
    """The same round trips, with almost no bytes."""
    flights = (
        tuple(one._replace(size_B=min(one.size_B, _TAIL_B)) for one in flight)
        for flight in conversation.flights
    )
    return conversation._replace(flights=tuple(flights))
