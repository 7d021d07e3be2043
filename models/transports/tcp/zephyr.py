"""The TCP of Zephyr 3.7 and 4, after the rules of its subsys/net/ip/tcp.c."""

import math

from .endpoint import Endpoint, Segment
from .path import UNLIMITED, Route
from .transfer import DUPLICATE_THRESHOLD


class ZephyrEndpoint(Endpoint):
    """Its windows count bytes, and its RTO ignores the RTT.

    On a long path it therefore times out in every round trip. That costs less than one would
    expect: the ACKs of the first copies still arrive, and each one opens the window again.
    """

    def __init__(self, route: Route, peer_mss_B: int, initial_window_segments: int) -> None:
        super().__init__(route, peer_mss_B)
        self._mss_B = route.mss_B
        self._controls_congestion = bool(self.stack.initial_window_segments)
        self._cwnd_B = initial_window_segments * route.mss_B
        self._ssthresh_B = (self.stack.slow_start_threshold_segments or UNLIMITED) * route.mss_B
        self._in_flight_B = self._duplicate_acks = self._recovery_B = 0

    def _usable_B(self) -> int:
        window_B = min(self.peer_window_B, self.stack.send_buffer_B)
        return min(window_B, self._cwnd_B) if self._controls_congestion else window_B

    def write(self, now_ms: float, size_B: int) -> int:
        """``send()`` blocks while the queued data fills the congestion window.

        Otherwise it takes as much as the send window holds. So the application cannot sign its
        next message early.
        """
        queued_B = self.written_B - self.acked_B
        if queued_B >= self._usable_B():
            return 0
        size_B = min(size_B, min(self.peer_window_B, self.stack.send_buffer_B) - queued_B)
        self.written_B += size_B
        self._send(now_ms)
        return size_B

    def _next_size_B(self) -> int:
        sendable_B = min(self.written_B - self.acked_B, self._usable_B())
        return min(sendable_B - self._in_flight_B, self._mss_B)

    def _send(self, now_ms: float) -> None:
        if self.timeouts:
            return  # After a timeout, only an ACK of new data lets more go out.
        while (size_B := self._next_size_B()) > 0:
            if self.stack.nagle and self._in_flight_B and size_B < self._mss_B:
                break
            self.transmit(now_ms, self.acked_B + self._in_flight_B, size_B)
            self._in_flight_B += size_B
        if self._in_flight_B and self.rto_due_ms == math.inf:
            self.start_timer(now_ms)

    def _retransmit(self, now_ms: float) -> None:
        size_B = min(self.written_B - self.acked_B, self._usable_B(), self._mss_B)
        self.transmit(now_ms, self.acked_B, size_B)

    def on_ack(self, segment: Segment) -> None:
        """New Reno (RFC 6582), except that every duplicate ACK adds a segment to the window."""
        now_ms, _, _, size_B, ack_B, self.peer_window_B = segment
        if new_B := ack_B - self.acked_B:
            self._grow(new_B)
            # A timeout makes it forget what is in flight, so that all of it is sent again.
            self._in_flight_B = 0 if self.timeouts else max(0, self._in_flight_B - new_B)
            self.timer.sample(now_ms - self.route.empty_rtt_ms, now_ms)
            self.acked_B, self.timeouts, self._duplicate_acks = ack_B, 0, 0
            self.rto_due_ms = math.inf
            self._send(now_ms)
        elif not self._in_flight_B:
            self._send(now_ms)
        elif not size_B:
            self._duplicate_acks += 1
            self._cwnd_B += self._mss_B
            is_third = self._duplicate_acks == DUPLICATE_THRESHOLD
            if is_third and not self.timeouts and self.route.recovery != "timeout":
                self._fast_retransmit(now_ms)

    def _grow(self, acked_B: int) -> None:
        step_B = min(acked_B, self._mss_B)
        if self._recovery_B > acked_B:
            self._recovery_B -= acked_B
            self._cwnd_B = max(self._cwnd_B - acked_B, self._mss_B)
        elif self._recovery_B:
            self._recovery_B, self._cwnd_B = 0, self._ssthresh_B
        elif self._cwnd_B < self._ssthresh_B:
            self._cwnd_B += step_B
        else:
            self._cwnd_B += math.ceil(step_B * step_B / self._cwnd_B)

    def _halve_threshold(self) -> None:
        self._ssthresh_B = max(2 * self._mss_B, self._in_flight_B // 2)

    def _fast_retransmit(self, now_ms: float) -> None:
        self._retransmit(now_ms)
        if not self._recovery_B:
            self._halve_threshold()
            self._cwnd_B = self._ssthresh_B + DUPLICATE_THRESHOLD * self._mss_B
            self._recovery_B = self._in_flight_B

    def on_timeout(self, now_ms: float) -> None:
        """Retransmit one segment. Only the first timeout in a row shrinks the window."""
        if self.timeouts == 1:
            self._halve_threshold()
            self._cwnd_B = self._mss_B
        self._retransmit(now_ms)

    def delays_ack(self, now_ms: float) -> bool:
        """It acknowledges every segment at once, unless its window is nearly closed."""
        return self.window_B <= self.short_window_B
