"""One handshake, datagram by datagram."""

import math
from collections.abc import Callable
from functools import partial
from weakref import proxy

from ..types import Event, Traffic
from .endpoint import Dtls12Endpoint, Dtls13Endpoint, Endpoint
from .path import ACK, Arrivals, Channel, DatagramPath, Fragments

_TIMER_LAG_MS = 1.0
"""A datagram that is due together with the timer comes first, as no timer fires early."""


class Trial:
    """Runs until the link is quiet, an end gives up, or ``limit_ms`` has passed.

    Once the client is done it sends ``request_B``, and the server then sends ``reply_B``. They
    queue behind any retransmissions, but are neither lost nor counted.
    """

    def __init__(
        self,
        flights: tuple[Fragments, ...],
        path: DatagramPath,
        initial_rto_ms: float,
        limit_ms: float = math.inf,
        is_lost: Callable[["Trial"], bool] | None = None,
        exchange_B: tuple[int, int] = (0, 0),
        events: list[Event] | None = None,
    ) -> None:
        drops = is_lost and partial(is_lost, proxy(self))  # A cycle would outlive a search.
        self.up, self.down = Channel(path, 0, drops, events), Channel(path, 1, drops, events)
        kind = Dtls13Endpoint if flights[-1][0].message == ACK else Dtls12Endpoint
        self.client: Endpoint = kind(0, flights, path, self.up, initial_rto_ms)
        self.server: Endpoint = kind(1, flights, path, self.down, initial_rto_ms)
        self.quiet_rto_ms = 0.0
        """Without timers: the least initial RTO with which none would have sent anything."""
        self.stopped_ms = 0.0
        self.response_ms = math.inf
        self._path, self._exchange_B = path, exchange_B
        self._request_due_ms: float | None = None
        self._run(limit_ms, initial_rto_ms == math.inf)

    @property
    def succeeded(self) -> bool:
        """Whether both ends finished the handshake."""
        return self.client.done_ms is not None and self.server.done_ms is not None

    @property
    def traffic(self) -> Traffic:
        """The IP traffic of the handshake."""
        up, down, header_B = self.up, self.down, self._path.link.udp_header_B
        up_B, down_B = (one.payload_B + one.datagrams * header_B for one in (up, down))
        return Traffic(up_B, down_B, up.datagrams, down.datagrams)

    def _run(self, limit_ms: float, measures_silence: bool) -> None:
        client, server = self.client, self.server
        client.start()
        down, up = self.down.arrivals, self.up.arrivals
        # Only its own turn moves an end's timer.
        deadlines_ms = [client.deadline_ms(), server.deadline_ms()]
        while not (client.gave_up or server.gave_up):
            now_ms, arrives = _next_turn(client, down, deadlines_ms[0])
            servers_ms, arrives_there = _next_turn(server, up, deadlines_ms[1])
            end, inbox = client, down
            if servers_ms < now_ms:
                end, inbox, now_ms, arrives = server, up, servers_ms, arrives_there
            if client.done_ms is not None:
                self._exchange(now_ms)
            if now_ms == math.inf:
                return
            self.stopped_ms = limit_ms if now_ms > limit_ms else now_ms
            if now_ms > limit_ms or (self.down.free_ms > limit_ms and server.done_ms is None):
                break
            if measures_silence:
                silence_ms = now_ms - end.waits_from_ms()
                self.quiet_rto_ms = max(self.quiet_rto_ms, end.rto_to_outwait(silence_ms))
            end.now_ms = now_ms
            if arrives:
                end.receive(inbox.popleft()[1])
            else:
                end.time_out()
            deadlines_ms[end.side] = end.deadline_ms()
        self._exchange(math.inf)

    def _exchange(self, until_ms: float) -> None:
        """Sends the request and the reply, if their time has come."""
        if self.client.done_ms is None or self.response_ms < math.inf:
            return
        if self._request_due_ms is None:
            self._request_due_ms = self._send(0, self.client.done_ms, "Request")
        if self.server.done_ms is not None:
            start_ms = max(self._request_due_ms, self.server.done_ms)
            if start_ms <= until_ms:
                self.response_ms = self._send(1, start_ms, "Reply")

    def _send(self, side: int, now_ms: float, name: str) -> float:
        size_B, channel = self._exchange_B[side], self.down if side else self.up
        if not size_B:
            return now_ms
        due_ms = channel.occupy(now_ms, self._path.ip_B(size_B))
        channel.note("segment", now_ms, due_ms, size_B, name)
        channel.note("message", now_ms, due_ms, size_B, name)
        return due_ms


def _next_turn(end: Endpoint, inbox: Arrivals, deadline_ms: float) -> tuple[float, bool]:
    """When the end acts next, and whether on a datagram rather than on its timer."""
    if inbox and (due_ms := inbox[0][0]) <= deadline_ms + _TIMER_LAG_MS:
        return due_ms if due_ms > end.now_ms else end.now_ms, True
    return deadline_ms, False
