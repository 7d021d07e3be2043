"""The retransmission timer (RFC 6298, as Linux has it)."""

from .connect import backed_off
from .types import TcpStack


class RoundTripTimer:
    """Estimates the round trip from ACKs, starting from that of the connect."""

    def __init__(self, stack: TcpStack, rtt_ms: float) -> None:
        self._stack = stack
        self._deviation_ms = self._peak_ms = self._variation_ms = rtt_ms / 2
        self._round_ends_ms = 0.0
        self.smoothed_ms = self.least_ms = rtt_ms
        self.timeout_ms = stack.initial_rto_ms
        if stack.measures_rtt:
            self.timeout_ms = rtt_ms + max(2 * rtt_ms, stack.min_rto_ms)

    def sample(self, sent_ms: float, now_ms: float) -> None:
        """New data was acknowledged, which also ends any back-off."""
        if not self._stack.measures_rtt:
            self.timeout_ms = self._stack.initial_rto_ms
            return
        self.least_ms = min(self.least_ms, now_ms - sent_ms)
        error_ms = now_ms - sent_ms - self.smoothed_ms
        self.smoothed_ms += error_ms / 8
        self._deviation_ms += (abs(error_ms) - self._deviation_ms) / 4
        # The variation rises at once, but falls only once a round trip.
        if self._deviation_ms > self._peak_ms:
            self._peak_ms = self._deviation_ms
            self._variation_ms = max(self._variation_ms, self._peak_ms)
        if sent_ms >= self._round_ends_ms:
            self._variation_ms -= (self._variation_ms - self._peak_ms) / 4
            self._peak_ms, self._round_ends_ms = 0.0, now_ms
        self.timeout_ms = self.smoothed_ms + max(4 * self._variation_ms, self._stack.min_rto_ms)

    def back_off(self) -> None:
        """The timer expired."""
        self.timeout_ms = backed_off(self.timeout_ms, self._stack)
