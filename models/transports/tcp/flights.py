"""A flight's time, with the work that each end does on its messages.

The event simulation runs once for each number of segments. Sizes and CPU times are added to
that schedule: a message arrives at the latest of (an earlier write + the schedule's time for the
bytes since that write).
"""

from functools import cache, lru_cache
from typing import Literal, NamedTuple

from ..types import SIDES, Event, Flight, Message, record_B
from .connect import MSS_OPTION_B, Connection
from .path import UNLIMITED, Route
from .transfer import Transfer, transfer

_SHORT_SEGMENT_STEP_B = 128


class TimedFlight(NamedTuple):
    """One flight. Times run from when its sender starts to compute it."""

    written_ms: float
    done_ms: float
    """Until the receiver has processed the last message."""
    size_B: int
    sent_B: int
    packets: int
    acks: int
    retransmissions: int
    window: int
    gives_up: bool


Step = tuple[float, float, float]
"""One message: when it was ready to write, in the send buffer, and whole at the receiver."""


def _write_ends_B(flight: Flight) -> list[int]:
    """Where each write ends. Messages with no computation between them are written as one."""
    ends_B = [flight[0].size_B]
    for _, size_B, send_ms, _ in flight[1:]:
        if send_ms:
            ends_B.append(ends_B[-1] + size_B)
        else:
            ends_B[-1] += size_B
    return ends_B


class Direction:
    """Times the flights that one end sends, and caches the results."""

    def __init__(self, route: Route) -> None:
        self.route = route
        self._transfer = cache(self._simulate)
        self.timed = lru_cache(maxsize=16_384)(self._time_flight)

    def shape(self, size_B: int, window: int) -> tuple[int, int, int]:
        """All that a flight's schedule depends on: segments, size of the last, and window."""
        route = self.route
        segments = route.segments(size_B)
        last_B = route.mss_B
        if segments == 1:
            last_B = min(last_B, -(-size_B // _SHORT_SEGMENT_STEP_B) * _SHORT_SEGMENT_STEP_B)
        return segments, last_B, window

    def _simulate(self, segments: int, last_B: int, window: int) -> Transfer:
        return transfer(self.route, segments, last_B, window)

    def transfer(self, shape: tuple[int, int, int]) -> Transfer:
        """The schedule of a flight without loss."""
        return self._transfer(*shape)

    def steps(self, flight: Flight, window: int, link_free_ms: float) -> list[Step]:
        """When each message is written and arrives."""
        route = self.route
        mss_B, ms_per_B, buffer_B = route.mss_B, route.ms_per_B, route.sender.send_buffer_B
        write_ends_B = _write_ends_B(flight)
        segments, last_B, _ = self.shape(write_ends_B[-1], window)
        schedule = self._transfer(segments, last_B, window)
        writes: list[tuple[float, int, list[float], list[float]]] = []
        steps = []
        now_ms, end_B = 0.0, 0
        for _, size_B, send_ms, _ in flight:
            if send_ms or not writes:
                now_ms += send_ms
                # Slow start delays only the first write; by the next one the window has opened.
                if len(writes) == 1 and window < min(segments, route.window_segments):
                    schedule = self._transfer(segments, last_B, UNLIMITED)
                write_end_B = write_ends_B[len(writes)]
                start_ms = now_ms if now_ms > link_free_ms else link_free_ms
                writes.append((start_ms, end_B, schedule.delivered_ms, schedule.acknowledged_ms))
            end_B += size_B
            prepared_ms = arrived_ms = now_ms
            for start_ms, start_B, delivered_ms, acknowledged_ms in writes:
                segment = (end_B - start_B - 1) // mss_B if end_B > start_B else 0
                at_ms = start_ms + delivered_ms[segment]
                if (unused_B := segment * mss_B + last_B + start_B - write_end_B) > 0:
                    at_ms -= unused_B * ms_per_B
                if at_ms > arrived_ms:
                    arrived_ms = at_ms
                if (excess_B := end_B - start_B - buffer_B) > 0:
                    now_ms = max(now_ms, start_ms + acknowledged_ms[(excess_B - 1) // mss_B])
            steps.append((prepared_ms, now_ms, arrived_ms))
        return steps

    def segment_arrivals_ms(self, flight: Flight, window: int, link_free_ms: float) -> list[float]:
        """When each segment of the flight arrives: ``steps`` with the messages cut to fit."""
        mss_B = self.route.mss_B
        pieces: list[Message] = []
        last_piece: dict[int, int] = {}
        end_B = 0
        for name, left_B, send_ms, _ in flight:
            while True:
                size_B = min(left_B, mss_B - end_B % mss_B)
                end_B, left_B = end_B + size_B, left_B - size_B
                last_piece[max(end_B - 1, 0) // mss_B] = len(pieces)
                pieces.append(Message(name, size_B, send_ms))
                send_ms = 0.0
                if not left_B:
                    break
        steps = self.steps(tuple(pieces), window, link_free_ms)
        return [steps[piece][2] for piece in last_piece.values()]

    def _time_flight(self, flight: Flight, window: int, link_free_ms: float) -> TimedFlight:
        steps = self.steps(flight, window, link_free_ms)
        done_ms, size_B = 0.0, 0
        for (_, message_B, _, receive_ms), (_, _, arrived_ms) in zip(flight, steps, strict=True):
            done_ms = (arrived_ms if arrived_ms > done_ms else done_ms) + receive_ms
            size_B += message_B
        _, written_ms, _ = steps[-1]
        route = self.route
        segments, _, _ = shape = self.shape(size_B, window)
        schedule = self._transfer(*shape)
        packets = len(schedule.packets)
        unused_B = segments * route.mss_B - size_B
        return TimedFlight(
            written_ms,
            done_ms,
            size_B,
            packets * (route.mss_B + route.header_B) - schedule.last_segment_copies * unused_B,
            packets,
            schedule.ack_count,
            packets - segments,
            schedule.window,
            schedule.gives_up,
        )


def syn_events(connection: Connection, up: Route) -> list[Event]:
    """The SYNs and SYN-ACKs."""
    size_B = up.header_B + MSS_OPTION_B
    events = []
    for side, label, packets in zip(
        SIDES, ("SYN", "SYN-ACK"), (connection.syns, connection.syn_acks), strict=True
    ):
        for copy, (sent_ms, arrival_ms) in enumerate(packets):
            kind: Literal["syn", "retransmission"] = "retransmission" if copy else "syn"
            events.append(Event(kind, side, sent_ms, arrival_ms, size_B, label))
    return events


def connect_events(connection: Connection, up: Route) -> list[Event]:
    """The SYNs, the SYN-ACKs and the ACK of each."""
    ack_ms = up.delay_ms + up.header_B * up.ms_per_B
    events = syn_events(connection, up)
    for _, arrival_ms in connection.syn_acks:
        events.append(Event("ack", "client", arrival_ms, arrival_ms + ack_ms, up.header_B))
    return events


def flight_events(
    direction: Direction,
    index: int,
    flight: Flight,
    window: int,
    link_free_ms: float,
    start_ms: float,
) -> list[Event]:
    """One flight's messages, computations, packets and stalls."""
    sender, receiver = SIDES[index % 2], SIDES[1 - index % 2]
    steps = direction.steps(flight, window, link_free_ms)
    events = []
    busy_until_ms = 0.0
    for (name, size_B, send_ms, receive_ms), step in zip(flight, steps, strict=True):
        prepared_ms, _, arrived_ms = step
        if send_ms:
            began_ms = prepared_ms - send_ms
            events.append(Event("compute", sender, began_ms, prepared_ms, 0, name))
        events.append(Event("message", sender, prepared_ms, arrived_ms, size_B, name))
        began_ms = max(busy_until_ms, arrived_ms)
        busy_until_ms = began_ms + receive_ms
        if receive_ms:
            events.append(Event("compute", receiver, began_ms, busy_until_ms, 0, name))
    events += _packet_events(direction, index, flight, window, link_free_ms)
    return [
        event._replace(start_ms=start_ms + event.start_ms, end_ms=start_ms + event.end_ms)
        for event in events
    ]


def _packet_events(
    direction: Direction, index: int, flight: Flight, window: int, link_free_ms: float
) -> list[Event]:
    """The schedule's packets, each moved to the time at which its last byte arrives."""
    route = direction.route
    sender, receiver = SIDES[index % 2], SIDES[1 - index % 2]
    size_B = record_B(flight)
    schedule = direction.transfer(direction.shape(size_B, window))
    arrivals_ms = direction.segment_arrivals_ms(flight, window, link_free_ms)
    shifts_ms = [
        late - early for late, early in zip(arrivals_ms, schedule.delivered_ms, strict=True)
    ]
    _, simulated_last_B, _ = direction.shape(size_B, window)
    events = []
    fresh = 0
    link_idle_ms = previous_ms = 0.0
    for segment, sent_ms, arrival_ms in schedule.packets:
        payload_B = min(route.mss_B, size_B - segment * route.mss_B)
        shift_ms = shifts_ms[segment]
        begin_ms = sent_ms + shift_ms + (simulated_last_B - payload_B) * route.ms_per_B
        kind: Literal["segment", "retransmission"] = "retransmission"
        if segment == fresh:
            kind, fresh = "segment", fresh + 1
            if segment and sent_ms > link_idle_ms:
                since_ms = begin_ms - (sent_ms - link_idle_ms)
                events.append(Event("stall", sender, max(since_ms, previous_ms), begin_ms))
            link_idle_ms, previous_ms = arrival_ms - route.delay_ms, begin_ms
        end_ms = arrival_ms + shift_ms
        events.append(Event(kind, sender, begin_ms, end_ms, payload_B + route.header_B))
    for ack in schedule.acks[: schedule.ack_count]:
        shift_ms = shifts_ms[ack.cumulative - 1]
        events.append(
            Event(
                "ack", receiver, ack.sent_ms + shift_ms, ack.arrival_ms + shift_ms, route.header_B
            )
        )
    return events
