"""Conversations on one path."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

from ....data.notice import Notice, obstacle, warning
from ..random_loss import SEED
from ..types import (
    NO_TRAFFIC,
    SIDES,
    Conversation,
    Event,
    Exchange,
    Flight,
    LossOutcome,
    Message,
    Outcome,
    Traffic,
    record_B,
)
from .connect import MSS_OPTION_B, Connection, connect
from .flights import Direction, TimedFlight
from .loss import Trials
from .path import NetworkPath, Route

MAX_FLIGHTS = 16

CLOSING_PACKETS = 2


class Simulator:
    """The TCP ``Transport`` for stacks of the ``standard`` model."""

    def __init__(self, path: NetworkPath, seed: int = SEED) -> None:
        self.path, self.link = path, path.link
        self._seed = seed
        self.run = lru_cache(maxsize=1)(self._run)
        up, down = Route(path, 0), Route(path, 1)
        self._connection = connection = connect(up)
        # Without timestamps, Linux gets no RTT sample from a retransmitted SYN or SYN-ACK.
        self._routes = [
            Route(path, route.side, knows_rtt=False)
            if len(sent) > 1 and route.sender.recovery == "rack" and not route.timestamps
            else route
            for route, sent in ((up, connection.syns), (down, connection.syn_acks))
        ]
        later = (up, down) * (MAX_FLIGHTS // 2 - 1)
        self._directions = tuple(map(cache(Direction), (*self._routes, *later)))
        self._windows = (
            connection.client_window,
            path.server_initial_window_segments or connection.server_window,
        )
        self._third_ack_ms = up.header_B * up.ms_per_B
        syns, syn_acks = len(connection.syns), len(connection.syn_acks)
        syn_B = up.header_B + MSS_OPTION_B
        # The client acknowledges every SYN-ACK.
        self._connect_traffic = Traffic(
            syns * syn_B + syn_acks * up.header_B, syn_acks * syn_B, syns + syn_acks, syn_acks
        )

    def _run(self, conversation: Conversation) -> Outcome:
        flights, ready_after, *_ = conversation
        timings = self._time_flights(flights)
        now_ms = ready_ms = authenticated_ms = 0.0
        retransmissions, gives_up = 0, self._connection.gives_up
        for index, timing in enumerate(timings):
            if index == ready_after:
                ready_ms = now_ms + (timing.done_ms if index % 2 else timing.written_ms)
            now_ms += timing.done_ms
            if index % 2:
                authenticated_ms = now_ms
            retransmissions += timing.retransmissions
            gives_up = gives_up or timing.gives_up
        shared = ready_after + ready_after % 2
        exchange = self._time_flights(conversation.with_exchange(), timings[:shared])
        return Outcome(
            self._connection.connect_ms,
            ready_ms,
            authenticated_ms,
            now_ms,
            sum([timing.done_ms for timing in exchange]),
            self._traffic(timings, 0),
            self._traffic(exchange, CLOSING_PACKETS),
            retransmissions,
            gives_up,
            advice(self._routes, self._connection, retransmissions, gives_up),
            sum([one.sent_B - one.packets * self.link.header_B - one.size_B for one in timings]),
        )

    def under_loss(self, conversation: Conversation) -> LossOutcome:
        """Percentiles of connect plus ``ready_ms``, and the mean cost of loss."""
        total_ms = self._connection.connect_ms + self.run(conversation).ready_ms
        if not self.path.link.loss_pct:
            return LossOutcome(total_ms, total_ms, 0.0, NO_TRAFFIC)
        flights, ready_after, *_ = conversation
        timings = self._time_flights(flights)
        windows = self._start_windows(timings)
        shapes = tuple(
            self._directions[index].shape(timing.size_B, windows[index])
            for index, timing in enumerate(timings)
        )
        awaited = shapes[: ready_after + ready_after % 2]
        # Of its own last flight, the client waits only for what does not fit its send buffer.
        unbuffered_B = timings[ready_after].size_B - self.path.client.send_buffer_B
        if ready_after % 2 == 0 and unbuffered_B > 0:
            up = self._directions[0].route
            awaited += ((up.segments(unbuffered_B), up.mss_B, windows[ready_after]),)
        delays_ms = self._trials.percentiles(awaited)
        p50_ms, p95_ms = [total_ms + one if one < math.inf else None for one in delays_ms]
        return LossOutcome(p50_ms, p95_ms, *self._trials.means(shapes))

    def timeline(self, conversation: Conversation) -> list[Event]:
        """Every packet, message, computation and stall without loss, in order of start."""
        # The request and the reply share the handshake's last segments, but do not delay it.
        handshake = [one for one in self._events(conversation.flights) if one.label]
        whole = self._events(conversation.with_exchange())
        others = [one for one in whole if one.label in ("", "Request", "Reply")]
        up = self._routes[0]
        acks = [
            Event("ack", "client", at_ms, at_ms + (up.delay_ms + self._third_ack_ms), up.header_B)
            for _, at_ms in self._connection.syn_acks
        ]
        events = [*self._syn_events(), *acks, *handshake, *others]
        return sorted(events, key=lambda event: event.start_ms)

    def _syn_events(self) -> Iterator[Event]:
        size_B, connection = self.link.header_B + MSS_OPTION_B, self._connection
        for side, packets in enumerate((connection.syns, connection.syn_acks)):
            for copy, span_ms in enumerate(packets):
                label = "SYN-ACK" if side else "SYN"
                yield Event(
                    "retransmission" if copy else "syn", SIDES[side], *span_ms, size_B, label
                )

    def _events(self, flights: Sequence[Flight]) -> Iterator[Event]:
        timings, now_ms = self._time_flights(flights), self._connection.connect_ms
        for index, window in enumerate(self._start_windows(timings)):
            link_free_ms = 0.0 if index else self._third_ack_ms
            for one in self._directions[index].events(flights[index], window, link_free_ms):
                yield one._replace(start_ms=now_ms + one.start_ms, end_ms=now_ms + one.end_ms)
            now_ms += timings[index].done_ms

    def least_ms(self, conversation: Conversation) -> float:
        """The connect, and each flight that the client waits for, at the link's rate."""
        link, last = self.link, conversation.ready_after
        total_ms, with_headers = self._connection.connect_ms, 1 + link.header_B / link.mtu_B
        for index, flight in enumerate(conversation.flights[: last + last % 2]):
            size_B = record_B(flight) * with_headers
            total_ms += link.delay_ms(index % 2) + size_B * link.ms_per_B(index % 2)
        return total_ms

    def least_p95_delay_ms(self, conversation: Conversation) -> float:
        """Nothing, as a bound would take about as long as ``under_loss`` does."""
        return 0.0

    def exchange(self, request_B: int, reply_B: int) -> Exchange:
        """One request and its reply after a pause, which restarts slow start (RFC 5681, 4.1)."""
        time_ms, sizes_B, packets = 0.0, [0.0, 0.0], [0.0, 0.0]
        for side, size_B in enumerate((request_B, reply_B)):
            if not size_B:
                continue
            direction, window = self._directions[2 + side], self._windows[side]
            timing = direction.timed((Message("", size_B),), window, 0.0)
            delay_ms = extra_packets = extra_acks = 0.0
            if self.link.loss_pct:
                shape = direction.shape(size_B, window)
                _, delay_ms, extra_packets, extra_acks = self._trials.flight(2 + side, shape)
            time_ms += timing.done_ms + delay_ms
            sizes_B[side] += timing.sent_B * (1 + extra_packets / timing.packets)
            packets[side] += timing.packets + extra_packets
            sizes_B[1 - side] += (timing.acks + extra_acks) * self.link.header_B
            packets[1 - side] += timing.acks + extra_acks
        return Exchange(time_ms, Traffic(*sizes_B, *packets))

    def _time_flights(
        self, flights: Sequence[Flight], known: Sequence[TimedFlight] = ()
    ) -> list[TimedFlight]:
        timings = list(known)
        for index in range(len(timings), len(flights)):
            window = timings[index - 2].window if index > 1 else self._windows[index]
            link_free_ms = 0.0 if index else self._third_ack_ms
            timings.append(self._directions[index].timed(flights[index], window, link_free_ms))
        return timings

    def _start_windows(self, timings: Sequence[TimedFlight]) -> list[int]:
        return [*self._windows, *(timing.window for timing in timings)][: len(timings)]

    def _traffic(self, timings: Sequence[TimedFlight], closing_packets: int) -> Traffic:
        up_B, down_B, up_packets, down_packets = self._connect_traffic
        up_empty = down_empty = closing_packets
        for timing in timings[::2]:
            up_B += timing.sent_B
            up_packets += timing.packets
            down_empty += timing.acks
        for timing in timings[1::2]:
            down_B += timing.sent_B
            down_packets += timing.packets
            up_empty += timing.acks
        header_B = self.path.link.header_B
        return Traffic(
            up_B + up_empty * header_B,
            down_B + down_empty * header_B,
            up_packets + up_empty,
            down_packets + down_empty,
        )

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self._directions, self._connection, self.path.link.loss_pct, self._seed)


def advice(
    routes: Sequence[Route], connection: Connection, retransmissions: int, gives_up: bool
) -> Notice | None:
    """``Outcome.advice``."""
    if connection.gives_up:
        return _connect_fails(routes[0], connection)
    if gives_up:
        return obstacle("tcp-out-of-retries")
    has_fixed_rto = not (routes[0].sender.measures_rtt and routes[1].sender.measures_rtt)
    if not (has_fixed_rto and retransmissions) and any(map(_has_slow_segments, routes)):
        return warning("tcp-slow-segments")
    return warning("tcp-early-timer") if retransmissions else None


def _has_slow_segments(route: Route) -> bool:
    """Whether an RTO that was learned from the short SYN may be too short for a full segment."""
    rtt_ms = route.delay_ms + route.back_delay_ms
    segment_ms = (route.mss_B + route.header_B) * route.ms_per_B
    return not route.timer_waits_for_link and segment_ms > max(rtt_ms, route.sender.min_rto_ms)


def _connect_fails(up: Route, connection: Connection) -> Notice:
    timeout_ms, needed_ms = up.sender.connect_timeout_ms, connection.connect_ms
    retries_ms, code = connection.out_of_retries_ms, "syn-out-of-retries"
    if 0 < timeout_ms < needed_ms:
        code = "connect-and-syn-give-up" if retries_ms < needed_ms else "connect-times-out"
    return obstacle(code, needed_ms=needed_ms, timeout_ms=timeout_ms, retries_ms=retries_ms)
