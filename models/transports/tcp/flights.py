"""A flight's time, with the work that each end does on its messages.

The event simulation runs once for each number of segments. Sizes and CPU times are added to
that schedule: a message arrives at the latest of (an earlier write + the schedule's time for the
bytes since that write).
"""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from operator import sub
from typing import NamedTuple

from ..types import SIDES, Event, EventKind, Flight, Message, record_B
from .path import UNLIMITED, Route
from .transfer import Transfer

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
        self.transfer = cache(partial(Transfer, route))
        """The schedule of a ``shape`` without loss."""
        self.timed = lru_cache(maxsize=16_384)(self._time_flight)

    def shape(self, size_B: int, window: int) -> tuple[int, int, int]:
        """All that a flight's schedule depends on: segments, size of the last, and window."""
        route = self.route
        segments = route.segments(size_B)
        last_B = route.mss_B
        if segments == 1:
            last_B = min(last_B, -(-size_B // _SHORT_SEGMENT_STEP_B) * _SHORT_SEGMENT_STEP_B)
        return segments, last_B, window

    def steps(self, flight: Flight, window: int, link_free_ms: float) -> list[Step]:
        """When each message is written and arrives."""
        route = self.route
        mss_B, ms_per_B, buffer_B = route.mss_B, route.ms_per_B, route.sender.send_buffer_B
        write_ends_B = _write_ends_B(flight)
        segments, last_B, _ = self.shape(write_ends_B[-1], window)
        schedule = self.transfer(segments, last_B, window)
        writes: list[tuple[float, int, list[float], list[float]]] = []
        steps = []
        now_ms, end_B = 0.0, 0
        for _, size_B, send_ms, _ in flight:
            if send_ms or not writes:
                now_ms += send_ms
                # Slow start delays only the first write; by the next one the window has opened.
                if len(writes) == 1 and window < min(segments, route.window_segments):
                    schedule = self.transfer(segments, last_B, UNLIMITED)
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
        schedule = self.transfer(*shape)
        packets = len(schedule.packets)
        unused_B = segments * route.mss_B - size_B
        last_copies = sum([packet.segment == segments - 1 for packet in schedule.packets])
        sent_B = packets * (route.mss_B + route.header_B) - last_copies * unused_B
        counts = packets, schedule.ack_count, packets - segments, int(schedule.cwnd)
        return TimedFlight(written_ms, done_ms, size_B, sent_B, *counts, schedule.gives_up)

    def events(self, flight: Flight, window: int, link_free_ms: float) -> Iterator[Event]:
        """One flight's messages, computations, packets and stalls, from its own start."""
        sender, receiver = SIDES[self.route.side], SIDES[1 - self.route.side]
        steps, busy_until_ms = self.steps(flight, window, link_free_ms), 0.0
        for (name, size_B, send_ms, receive_ms), step in zip(flight, steps, strict=True):
            prepared_ms, _, arrived_ms = step
            if send_ms:
                yield Event("compute", sender, prepared_ms - send_ms, prepared_ms, 0, name)
            yield Event("message", sender, prepared_ms, arrived_ms, size_B, name)
            began_ms = max(busy_until_ms, arrived_ms)
            busy_until_ms = began_ms + receive_ms
            if receive_ms:
                yield Event("compute", receiver, began_ms, busy_until_ms, 0, name)
        arrivals_ms = self.segment_arrivals_ms(flight, window, link_free_ms)
        yield from self._packet_events(record_B(flight), window, arrivals_ms)

    def _packet_events(self, size_B: int, window: int, arrivals_ms: list[float]) -> Iterator[Event]:
        """The schedule's packets, each moved to the time at which its last byte arrives."""
        route, shape = self.route, self.shape(size_B, window)
        sender, receiver = SIDES[route.side], SIDES[1 - route.side]
        schedule, simulated_last_B = self.transfer(*shape), shape[1]
        shifts_ms = list(map(sub, arrivals_ms, schedule.delivered_ms))
        fresh, link_idle_ms, previous_ms = 0, 0.0, 0.0
        for segment, sent_ms, arrival_ms in schedule.packets:
            payload_B = min(route.mss_B, size_B - segment * route.mss_B)
            shift_ms = shifts_ms[segment]
            begin_ms = sent_ms + shift_ms + (simulated_last_B - payload_B) * route.ms_per_B
            kind: EventKind = "retransmission"
            if segment == fresh:
                kind, fresh = "segment", fresh + 1
                if segment and sent_ms > link_idle_ms:
                    since_ms = begin_ms - (sent_ms - link_idle_ms)
                    yield Event("stall", sender, max(since_ms, previous_ms), begin_ms)
                link_idle_ms, previous_ms = arrival_ms - route.delay_ms, begin_ms
            yield Event(kind, sender, begin_ms, arrival_ms + shift_ms, payload_B + route.header_B)
        for ack in schedule.acks[: schedule.ack_count]:
            shift_ms = shifts_ms[ack.cumulative - 1]
            span_ms = ack.sent_ms + shift_ms, ack.arrival_ms + shift_ms
            yield Event("ack", receiver, *span_ms, route.header_B)
