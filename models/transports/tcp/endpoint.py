"""One end of a connection that is simulated packet by packet and byte by byte, without loss."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple

from .connect import RetransmissionTimer
from .path import Route

INVALID_PACKET_INTERVAL_MS = 500.0
"""Linux's ``tcp_invalid_ratelimit``: it answers one duplicate SYN-ACK in this time."""

SYN_ACK = -1
"""The ``start_B`` of a SYN-ACK, whose sequence number comes before the first byte."""


class Segment(NamedTuple):
    """A packet. Offsets count from the connection's first byte."""

    arrival_ms: float
    sent_ms: float
    start_B: int
    size_B: int
    ack_B: int
    window_B: int


class Endpoint(ABC):
    """What all stacks share: the link's queue, the receive window and the timers."""

    def __init__(self, route: Route, peer_mss_B: int) -> None:
        self.route = route
        self.stack = route.sender
        self.on_link: deque[Segment] = deque()
        self.sent: list[Segment] = []
        self.link_free_ms = 0.0
        self.written_B = self.acked_B = 0
        self.peer_window_B = route.receiver.receive_window_B
        self.peer_mss_B = peer_mss_B
        self.received_B = self.read_B = self.ack_sent_B = 0
        self.short_window_B = min(peer_mss_B, self.stack.receive_window_B - 1)
        """Up to this size the window counts as closed, and opening it sends a window update."""
        self.timer = RetransmissionTimer(route)
        self.rto_due_ms = self.ack_due_ms = math.inf
        self.timeouts = 0
        self.gives_up = False

    @property
    def window_B(self) -> int:
        """The receive window, which data takes up until the application reads it."""
        return self.stack.receive_window_B - self.received_B + self.read_B

    def transmit(self, now_ms: float, start_B: int, size_B: int) -> None:
        """Put a segment on the link. It also acknowledges all that has arrived."""
        route = self.route
        start_ms = now_ms if now_ms > self.link_free_ms else self.link_free_ms
        self.link_free_ms = start_ms + (size_B + route.header_B) * route.ms_per_B
        arrival_ms = self.link_free_ms + route.delay_ms
        segment = Segment(arrival_ms, now_ms, start_B, size_B, self.received_B, self.window_B)
        self.on_link.append(segment)
        self.sent.append(segment)
        self.ack_sent_B, self.ack_due_ms = self.received_B, math.inf

    def acknowledge(self, now_ms: float) -> None:
        """Send an ACK without data."""
        self.transmit(now_ms, self.acked_B, 0)

    def start_timer(self, now_ms: float) -> None:
        """Start the retransmission timer."""
        if self.route.timer_waits_for_link and self.link_free_ms > now_ms:
            now_ms = self.link_free_ms
        self.rto_due_ms = now_ms + self.timer.timeout_ms

    def read(self, now_ms: float, until_B: int) -> bool:
        """Read as far as ``until_B``, and say whether all of it had arrived."""
        was_short = self.window_B <= self.short_window_B
        self.read_B = min(until_B, self.received_B)
        if was_short and self.window_B > self.short_window_B:
            self.acknowledge(now_ms)
        return self.read_B == until_B

    def receive(self, segment: Segment) -> None:
        """A packet from the peer arrives."""
        now_ms, _, start_B, size_B, _, _ = segment
        if start_B == SYN_ACK:
            self.on_duplicate_syn_ack(now_ms)
            return
        self.on_ack(segment)
        if start_B + size_B > self.received_B and size_B:
            is_partly_old = start_B < self.received_B
            self.received_B = start_B + size_B
            if is_partly_old or not self.delays_ack(now_ms):
                self.acknowledge(now_ms)
            elif self.ack_due_ms == math.inf:
                self.ack_due_ms = now_ms + self.stack.delayed_ack_ms
        elif size_B:
            self.on_duplicate_data(now_ms)

    def expire(self, now_ms: float) -> None:
        """The retransmission timer expires. A stack that runs out of retries goes on waiting."""
        if self.timeouts >= self.stack.retries:
            self.gives_up, self.rto_due_ms = True, math.inf
        else:
            self.timeouts += 1
            self.on_timeout(now_ms)
            self.timer.back_off()
            self.start_timer(now_ms)

    def on_duplicate_syn_ack(self, now_ms: float) -> None:
        """The peer's SYN-ACK arrives again."""
        self.acknowledge(now_ms)

    def on_duplicate_data(self, now_ms: float) -> None:
        """Data arrives again."""
        self.acknowledge(now_ms)

    @abstractmethod
    def write(self, now_ms: float, size_B: int) -> int:
        """Take data from the application, and return how much fitted."""

    @abstractmethod
    def on_ack(self, segment: Segment) -> None:
        """Act on a packet's acknowledgement and window."""

    @abstractmethod
    def on_timeout(self, now_ms: float) -> None:
        """Retransmit."""

    @abstractmethod
    def delays_ack(self, now_ms: float) -> bool:
        """Whether the ACK of the data that has just arrived may wait."""


class LinuxEndpoint(Endpoint):
    """Linux with a peer that has no SACK. Its congestion window counts packets, however short.

    Nothing is lost, so F-RTO (RFC 5682) is taken to undo every timeout after one retransmission.
    """

    def __init__(self, route: Route, peer_mss_B: int, cwnd: int) -> None:
        super().__init__(route, peer_mss_B)
        self._cwnd = cwnd
        self._in_flight: deque[Segment] = deque()
        self._next_B = self._most_in_flight = self._duplicate_acks = 0
        self._quick_acks = self.stack.quick_acks
        self._is_interactive = False
        self._last_data_ms = self._last_invalid_ms = -math.inf

    def write(self, now_ms: float, size_B: int) -> int:
        """Take what fits the send buffer."""
        size_B = min(size_B, self.stack.send_buffer_B - self.written_B + self.acked_B)
        self.written_B += size_B
        self._send(now_ms)
        return size_B

    def _send(self, now_ms: float) -> None:
        in_flight = self._in_flight
        while self._next_B < self.written_B and len(in_flight) - self._duplicate_acks < self._cwnd:
            size_B = min(self.route.mss_B, self.written_B - self._next_B)
            if self._next_B + size_B > self.acked_B + self.peer_window_B:
                break
            self.transmit(now_ms, self._next_B, size_B)
            in_flight.append(self.sent[-1])
            self._next_B += size_B
            self._most_in_flight = max(self._most_in_flight, len(in_flight))
            if now_ms - self._last_data_ms < self.stack.delayed_ack_ms:
                self._is_interactive = True
            if self.rto_due_ms == math.inf:
                self.start_timer(now_ms)

    def on_ack(self, segment: Segment) -> None:
        """Slow start. Each duplicate ACK lets one more packet out (RFC 3042)."""
        now_ms, _, _, size_B, ack_B, window_B = segment
        in_flight = self._in_flight
        if ack_B > self.acked_B:
            if not self.timeouts:
                self.timer.sample(in_flight[0].sent_ms, now_ms)
            while in_flight and in_flight[0].start_B < ack_B:
                in_flight.popleft()
                self._cwnd += self._cwnd < 2 * self._most_in_flight
            self.acked_B, self.timeouts, self._duplicate_acks = ack_B, 0, 0
            self.rto_due_ms = math.inf
            if in_flight:
                self.start_timer(now_ms)
        elif in_flight and not size_B and window_B == self.peer_window_B:
            self._duplicate_acks += 1
        self.peer_window_B = window_B
        self._send(now_ms)

    def on_timeout(self, now_ms: float) -> None:
        """Retransmit the oldest segment."""
        oldest = self._in_flight[0]
        self.transmit(now_ms, oldest.start_B, oldest.size_B)

    def delays_ack(self, now_ms: float) -> bool:
        """Quick ACKs end once it has answered data with data. Then every second segment has one."""
        self._last_data_ms = now_ms
        if self._quick_acks and not self._is_interactive:
            self._quick_acks -= 1
            return False
        return self.received_B - self.ack_sent_B <= self.peer_mss_B

    def on_duplicate_data(self, now_ms: float) -> None:
        """The peer is retransmitting, so quick ACKs start again."""
        self._quick_acks, self._is_interactive = self.stack.quick_acks, False
        self.acknowledge(now_ms)

    def on_duplicate_syn_ack(self, now_ms: float) -> None:
        """Answer, at a limited rate."""
        if now_ms - self._last_invalid_ms >= INVALID_PACKET_INTERVAL_MS:
            self._last_invalid_ms = now_ms
            self.acknowledge(now_ms)
