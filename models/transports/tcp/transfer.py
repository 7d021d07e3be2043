"""The event simulation: one flight, from its first segment until its last is acknowledged."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ..random_loss import Losses
from .connect import RetransmissionTimer
from .path import UNLIMITED, Route


class Ack(NamedTuple):
    """An ACK as the sender gets it."""

    arrival_ms: float
    cumulative: int
    """How many segments have arrived in order."""
    reported: int
    """How many of ``Receiver.arrivals`` a selective ACK reports."""
    answers_ms: float
    """When the segment that it answers was sent."""
    echo_ms: float
    """When the last segment that arrived in order was sent: the echoed timestamp."""
    sent_ms: float


class Packet(NamedTuple):
    """One transmission of a segment. A lost one never arrives."""

    segment: int
    sent_ms: float
    arrival_ms: float


class Receiver:
    """Carries segments across the link, and answers them.

    The link keeps packets in order, so each arrival time is known when it is sent. Only a
    delayed ACK has to wait, because a later segment may arrive before its timer expires.
    """

    def __init__(self, route: Route, segments: int, last_B: int, losses: Losses | None) -> None:
        self._route = route
        self._last = segments - 1
        self._full_ms = (route.mss_B + route.header_B) * route.ms_per_B
        self._last_ms = (last_B + route.header_B) * route.ms_per_B
        self._ack_ms = route.header_B * route.back_ms_per_B
        self._lost: Callable[[], bool] = losses.drops_next if losses else lambda: False
        delays_acks = route.receiver.delayed_ack_ms and route.receiver.model != "zephyr"
        self._quick_acks = route.receiver.quick_acks if delays_acks else math.inf
        self._out_of_order: set[int] = set()
        self._burst_room = 0
        self._back_free_ms = 0.0
        self._echo_ms = 0.0
        self.link_free_ms = 0.0
        self.delayed_until_ms = math.inf
        self.packets: list[Packet] = []
        self.arrivals: list[int] = []
        self.delivered_ms: list[float] = []
        """When each segment could be read, in order."""
        self.acks: deque[Ack] = deque()
        self.acks_sent = 0

    def carry(self, segment: int, now_ms: float) -> None:
        """Put a segment on the link."""
        start_ms = now_ms if now_ms > self.link_free_ms else self.link_free_ms
        self.link_free_ms = start_ms + (self._last_ms if segment == self._last else self._full_ms)
        if self._burst_room and self.packets[-1][:2] == (segment - 1, now_ms):
            self._burst_room -= 1
            lost = self.packets[-1].arrival_ms == math.inf
        else:
            self._burst_room, lost = self._route.loss_burst_segments - 1, self._lost()
        arrival_ms = math.inf if lost else self.link_free_ms + self._route.delay_ms
        self.packets.append(Packet(segment, now_ms, arrival_ms))
        if arrival_ms == math.inf:
            return
        if self.delayed_until_ms < arrival_ms:
            self.send_delayed_ack()
        delivered, waiting = self.delivered_ms, self._out_of_order
        if segment == len(delivered):
            self.arrivals.append(segment)
            delivered.append(arrival_ms)
            self._echo_ms = now_ms
            may_delay = not waiting and len(delivered) > self._quick_acks
            if may_delay and self.delayed_until_ms == math.inf:
                self.delayed_until_ms = arrival_ms + self._route.receiver.delayed_ack_ms
                return
            while len(delivered) in waiting:
                waiting.remove(len(delivered))
                delivered.append(arrival_ms)
        elif segment > len(delivered) and segment not in waiting:
            self.arrivals.append(segment)
            waiting.add(segment)
        self._acknowledge(arrival_ms, now_ms)

    def send_delayed_ack(self) -> None:
        """The delayed ACK's timer expires."""
        self._acknowledge(self.delayed_until_ms, self._echo_ms)
        if len(self.delivered_ms) > self._last:
            self.acks_sent -= 1  # The next flight carries this ACK.

    def _acknowledge(self, now_ms: float, answers_ms: float) -> None:
        self.delayed_until_ms = math.inf
        self.acks_sent += 1
        start_ms = now_ms if now_ms > self._back_free_ms else self._back_free_ms
        self._back_free_ms = start_ms + self._ack_ms
        if not self._lost():
            arrival_ms = self._back_free_ms + self._route.back_delay_ms
            in_order = len(self.delivered_ms)
            self.acks.append(
                Ack(arrival_ms, in_order, len(self.arrivals), answers_ms, self._echo_ms, now_ms)
            )


DUPLICATE_THRESHOLD = 3
CUBIC_DECREASE = 0.7
RENO_DECREASE = 0.5


class Transfer:
    """Sends ``segments``, all full but the last and all written at time zero.

    It follows slow start and congestion avoidance (RFC 5681) from a congestion window of
    ``window``, with RACK-TLP (RFC 8985) where the stack has them. Segments are numbered from 0.
    Without loss, a sender that runs out of retries sets ``gives_up`` and keeps waiting.
    """

    def __init__(
        self,
        route: Route,
        segments: int,
        last_B: int,
        window: int,
        losses: Losses | None = None,
        extra_retries: int = 0,
        rtt_error_ms: float = 0.0,
    ) -> None:
        self.route = route
        self.stack = route.sender
        self.receiver = receiver = Receiver(route, segments, last_B, losses)
        self.packets, self.delivered_ms = receiver.packets, receiver.delivered_ms
        self.segments = segments
        self.retries = self.stack.retries + extra_retries
        self.rack = route.recovery == "rack"
        self.rtt = RetransmissionTimer(route, rtt_error_ms)
        self.cwnd: float = window
        self.ssthresh: float = self.stack.slow_start_threshold_segments or UNLIMITED
        self.max_in_flight = 0
        self.acknowledged_ms: list[float] = []
        self.next_segment = 0
        self.in_flight: dict[int, int] = {}  # segment: index of its latest packet, oldest first
        self.lost: set[int] = set()
        self.recover_until = 0
        self.reducing = False
        self.reported = 0
        self.newest_delivered = -1
        self.duplicates = 0
        self.timeouts = 0
        self.probed = False
        self.before_timeout: tuple[float, float, float, dict[int, int]] | None = None
        self.timer_ms = math.inf
        self.on_timer: Callable[[Transfer, float], None] = Transfer._time_out
        self.gives_up = False
        self.acks: list[Ack] = []
        self._run(may_fail=losses is not None)

    def _run(self, may_fail: bool) -> None:
        receiver, acks = self.receiver, self.receiver.acks
        self._send(0.0)
        self._restart_timer(0.0)
        while len(self.acknowledged_ms) < self.segments and not (self.gives_up and may_fail):
            ack_ms = acks[0].arrival_ms if acks else math.inf
            if not acks and receiver.delayed_until_ms < self.timer_ms + self.route.delay_ms:
                receiver.send_delayed_ack()
            elif ack_ms <= self.timer_ms:
                self.acks.append(acks.popleft())
                self._on_ack(self.acks[-1])
            else:
                self.on_timer(self, self.timer_ms)
        self.acks += acks
        self.ack_count = receiver.acks_sent

    def _transmit(self, segment: int, now_ms: float) -> None:
        self.in_flight[segment] = len(self.packets)
        self.receiver.carry(segment, now_ms)

    def _sendable(self) -> int:
        return min(self.segments, len(self.acknowledged_ms) + self.route.window_segments)

    def _send(self, now_ms: float) -> None:
        """Fill the window: lost segments first, then new ones."""
        sendable = self._sendable()
        while len(self.in_flight) + 1 <= self.cwnd:
            if self.lost:
                segment = min(self.lost)
                self.lost.remove(segment)
            elif self.next_segment < sendable:
                segment = self.next_segment
                self.next_segment += 1
            else:
                break
            self._transmit(segment, now_ms)
        if len(self.in_flight) > self.max_in_flight:
            self.max_in_flight = len(self.in_flight)

    def _restart_timer(self, now_ms: float) -> None:
        if self.route.timer_waits_for_link:
            now_ms = max(now_ms, self.receiver.link_free_ms)
        self.timer_ms, self.on_timer = now_ms + self.rtt.timeout_ms, Transfer._time_out
        if self.rack and not self.probed and len(self.acknowledged_ms) >= self.recover_until:
            self.timer_ms = min(self.timer_ms, now_ms + self.rtt.probe_ms(len(self.in_flight)))
            self.on_timer = Transfer._probe

    def _on_ack(self, ack: Ack) -> None:
        now_ms, cumulative, reported, answers_ms, echo_ms, _ = ack
        first = len(self.acknowledged_ms)
        advanced = cumulative - first
        if advanced and self.before_timeout:
            self._undo_spurious_timeout(echo_ms)
        sacked = self.receiver.arrivals[self.reported : reported] if self.rack else None
        delivered = range(first, cumulative) if sacked is None else sacked
        self.reported = reported
        for segment in delivered:
            self.lost.discard(segment)
            packet = self.in_flight.pop(segment, -1)
            if packet > self.newest_delivered and self.packets[packet][1] <= answers_ms:
                self.newest_delivered = packet
        if advanced:
            self.acknowledged_ms += [now_ms] * advanced
            self.rtt.sample(echo_ms if self.route.timestamps else answers_ms, now_ms)
            self.timeouts = self.duplicates = 0
            self.probed = False
        if self.reducing:
            self._continue_recovery(len(delivered), advanced)
        elif delivered:
            self._grow(len(delivered))
        if not advanced and self.route.recovery == "dupack":
            self._count_duplicate(reported)
        wait_ms = self._detect_losses(now_ms) if self.rack else 0.0
        self._send(now_ms)
        if wait_ms:
            self.timer_ms, self.on_timer = now_ms + wait_ms, Transfer._end_reordering
        elif advanced or (self.reducing and delivered):
            self._restart_timer(now_ms)

    def _grow(self, delivered: int) -> None:
        if not self.stack.initial_window_segments:
            self.cwnd = UNLIMITED
        elif self.cwnd >= self.ssthresh:
            self.cwnd += delivered / self.cwnd
        elif self.cwnd < 2 * self.max_in_flight:
            self.cwnd += delivered

    def _reduce_threshold(self) -> None:
        if len(self.acknowledged_ms) >= self.recover_until:
            decrease = CUBIC_DECREASE if self.stack.recovery == "rack" else RENO_DECREASE
            self.ssthresh = max(2, int(self.cwnd * decrease))
        self.recover_until = self.next_segment

    def _mark_lost(self, segment: int) -> None:
        self.in_flight.pop(segment, None)
        self.lost.add(segment)
        if len(self.acknowledged_ms) >= self.recover_until:
            self._reduce_threshold()
            self.reducing = True
        if self.reducing:
            self.cwnd = len(self.in_flight) + 1

    def _continue_recovery(self, delivered: int, advanced: int) -> None:
        """Send as much as was delivered, as proportional rate reduction does (RFC 6937)."""
        first = len(self.acknowledged_ms)
        if first >= self.recover_until:
            self.reducing, self.cwnd = False, self.ssthresh
        elif self.rack:
            self.cwnd = min(self.ssthresh, len(self.in_flight) + delivered + bool(advanced))
        elif advanced:
            self._mark_lost(first)  # A partial ACK names the next hole (RFC 6582).

    def _count_duplicate(self, reported: int) -> None:
        first = len(self.acknowledged_ms)
        if reported > first:
            self.duplicates += 1
            if self.duplicates == DUPLICATE_THRESHOLD and first >= self.recover_until:
                self._mark_lost(first)

    def _detect_losses(self, now_ms: float, waited: bool = False) -> float:
        """Mark what was sent before a segment that has arrived; or say how long to wait first."""
        overtaken = []
        for segment, packet in self.in_flight.items():
            if packet >= self.newest_delivered:
                break
            overtaken.append(segment)
        if not overtaken:
            return 0.0
        first = len(self.acknowledged_ms)
        certain = first < self.recover_until or self.reported - first >= DUPLICATE_THRESHOLD
        if not (certain or waited):
            waiting = self.on_timer == Transfer._end_reordering
            return max(self.timer_ms - now_ms if waiting else self.rtt.least_ms / 4, 1e-9)
        for segment in overtaken:
            self._mark_lost(segment)
        self._send(now_ms)
        self._restart_timer(now_ms)
        return 0.0

    def _end_reordering(self, now_ms: float) -> None:
        self._restart_timer(now_ms)
        self._detect_losses(now_ms, waited=True)

    def _probe(self, now_ms: float) -> None:
        """Send one segment past the window, so that its ACK shows a tail loss."""
        self.probed = True
        if self.next_segment < self._sendable():
            self.next_segment += 1
        self.in_flight.pop(self.next_segment - 1, None)
        self._transmit(self.next_segment - 1, now_ms)
        self._restart_timer(now_ms)

    def _time_out(self, now_ms: float) -> None:
        if self.timeouts >= self.retries:
            self.gives_up, self.timer_ms = True, math.inf
            return
        if not self.timeouts and self.stack.recovery == "rack" and not self.reducing:
            self.before_timeout = (now_ms, self.cwnd, self.ssthresh, dict(self.in_flight))
        self.timeouts += 1
        self._reduce_threshold()
        self.lost.update(self.in_flight)
        self.in_flight.clear()
        self.cwnd, self.reducing = 1, False
        self.rtt.back_off()
        self._send(now_ms)
        self._restart_timer(now_ms)

    def _undo_spurious_timeout(self, echo_ms: float) -> None:
        """Linux undoes a timeout if the original segment did arrive (RFC 5682)."""
        assert self.before_timeout is not None
        timeout_ms, window, threshold, in_flight = self.before_timeout
        self.before_timeout = None
        if echo_ms < timeout_ms:
            self.cwnd, self.ssthresh, self.recover_until = window, threshold, 0
            unsettled = self.lost | self.in_flight.keys()
            self.in_flight = {key: value for key, value in in_flight.items() if key in unsettled}
            self.lost = unsettled - self.in_flight.keys()
