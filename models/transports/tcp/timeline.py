"""A simulated conversation as spans of time, for message ladders."""

from typing import Literal

from ..types import Event, Flight, record_B
from .connect import MSS_OPTION_B, Connection
from .flights import Direction
from .path import Route

SIDES: tuple[Literal["client", "server"], ...] = ("client", "server")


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
