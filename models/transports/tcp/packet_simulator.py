"""Conversations with Zephyr 4, simulated as one whole connection.

Its times depend on where each write ends, and on duplicate ACKs that the connect leaves behind.
A schedule for each number of segments, as ``Simulator`` caches them, cannot show either.
"""

import math
from collections.abc import Iterator, Sequence

from ..random_loss import SEED
from ..types import SIDES, Conversation, Event, EventKind, Flight, Outcome, Traffic, record_B
from .connect import MSS_OPTION_B
from .endpoint import SYN_ACK, Endpoint, LinuxEndpoint, Segment
from .path import NetworkPath
from .simulator import CLOSING_PACKETS, Simulator, advice
from .zephyr import ZephyrEndpoint


class Application:
    """Writes each message on its own, as wolfSSL does, and reads only when it is not computing."""

    def __init__(
        self, endpoint: Endpoint, side: int, flights: Sequence[Flight], start_ms: float
    ) -> None:
        self.endpoint = endpoint
        self.now_ms = self.wake_ms = start_ms
        self.spans_ms: list[list[tuple[float, float]]] = []
        """For each message of each flight: how long it took to write, or to process."""
        self._steps = self._run(side, flights)

    def resume(self, now_ms: float) -> None:
        """Run until it has to compute or wait."""
        self.now_ms = now_ms
        self.wake_ms = next(self._steps, math.inf)

    def _run(self, side: int, flights: Sequence[Flight]) -> Iterator[float]:
        """Yields when to go on, or infinity to wait for the next packet."""
        endpoint, expected_B = self.endpoint, 0
        for index, flight in enumerate(flights):
            spans_ms = []
            for _, size_B, send_ms, receive_ms in flight:
                if index % 2 == side:
                    if send_ms:
                        yield self.now_ms + send_ms
                    start_ms = self.now_ms
                    while size_B := size_B - endpoint.write(self.now_ms, size_B):
                        yield math.inf
                else:
                    expected_B += size_B
                    while not endpoint.read(self.now_ms, expected_B):
                        yield math.inf
                    start_ms = self.now_ms
                    if receive_ms:
                        yield self.now_ms + receive_ms
                spans_ms.append((start_ms, self.now_ms))
            self.spans_ms.append(spans_ms)


def run_both(client: Application, server: Application) -> None:
    """Handle events in order of time, until none is left."""
    ends = (
        (client, client.endpoint, server.endpoint.on_link),
        (server, server.endpoint, client.endpoint.on_link),
    )
    while True:
        now_ms, due = math.inf, None
        for end in ends:
            application, endpoint, packets = end
            arrival_ms = packets[0].arrival_ms if packets else math.inf
            due_ms = min(application.wake_ms, arrival_ms, endpoint.ack_due_ms, endpoint.rto_due_ms)
            if due_ms < now_ms:
                now_ms, due = due_ms, end
        if due is None:
            return
        application, endpoint, packets = due
        if application.wake_ms == now_ms:
            application.resume(now_ms)
        elif packets and packets[0].arrival_ms == now_ms:
            endpoint.receive(packets.popleft())
            if application.wake_ms == math.inf:
                application.resume(now_ms)
        elif endpoint.ack_due_ms == now_ms:
            endpoint.acknowledge(now_ms)
        else:
            endpoint.expire(now_ms)


def simulator_for(path: NetworkPath, seed: int = SEED) -> Simulator:
    """The ``Transport`` that can simulate this path's stacks."""
    has_zephyr = "zephyr" in (path.client.model, path.server.model)
    return (PacketSimulator if has_zephyr else Simulator)(path, seed)


class PacketSimulator(Simulator):
    """Replaces the times without loss. What loss adds still comes from the segment-level trials."""

    def timeline(self, conversation: Conversation) -> list[Event]:
        """Every packet, message, computation and stall without loss, in order of start."""
        flights = conversation.with_exchange()
        events = list(self._syn_events())
        for side, application in enumerate(self._simulate(flights)):
            events += _events(application, side, flights)
        return sorted(events, key=lambda event: event.start_ms)

    def _endpoint(self, side: int) -> Endpoint:
        route, peer_mss_B = self._routes[side], self._routes[1 - side].mss_B
        if route.sender.model != "zephyr":
            return LinuxEndpoint(route, peer_mss_B, self._windows[side])
        chosen = self.path.server_initial_window_segments if side else None
        return ZephyrEndpoint(route, peer_mss_B, chosen or route.sender.initial_window_segments)

    def _simulate(self, flights: Sequence[Flight]) -> tuple[Application, Application]:
        for index, flight in enumerate(flights):
            self._routes[index % 2].segments(record_B(flight))  # Refuses an absurd size.
        connect_ms = self._connection.connect_ms
        client = Application(self._endpoint(0), 0, flights, connect_ms)
        server = Application(self._endpoint(1), 1, flights, connect_ms)
        client.endpoint.acknowledge(connect_ms)
        for sent_ms, arrival_ms in self._connection.syn_acks[1:]:
            server.endpoint.on_link.append(Segment(arrival_ms, sent_ms, SYN_ACK, 0, 0, 0))
        run_both(client, server)
        return client, server

    def _run(self, conversation: Conversation) -> Outcome:
        flights, ready_after, *_ = conversation
        ends = client, server = self._simulate(conversation.with_exchange())
        connect_ms = self._connection.connect_ms

        def done_ms(application: Application, flight: int) -> float:
            return application.spans_ms[flight][len(flights[flight]) - 1][1] - connect_ms

        last = len(flights) - 1
        up_B, down_B = record_B(*flights[::2]), record_B(*flights[1::2])
        up = _handshake_packets(client.endpoint.sent, up_B, down_B)
        down = _handshake_packets(server.endpoint.sent, down_B, up_B)
        retransmissions = _retransmissions(up) + _retransmissions(down)
        gives_up = self._connection.gives_up or any(end.endpoint.gives_up for end in ends)
        return Outcome(
            connect_ms,
            done_ms(client, ready_after),
            done_ms(client, last - 1 + last % 2),
            max(done_ms(client, last), done_ms(server, last)),
            client.spans_ms[-1][-1][1] - connect_ms,
            self._count(up, down, 0),
            self._count(client.endpoint.sent, server.endpoint.sent, CLOSING_PACKETS),
            retransmissions,
            gives_up,
            advice(self._routes, self._connection, retransmissions, gives_up),
            max(0, sum([packet.size_B for packet in up + down]) - up_B - down_B),
        )

    def _count(self, up: list[Segment], down: list[Segment], closing_packets: int) -> Traffic:
        sizes_B, counts = [], []
        for syns, packets in ((self._connection.syns, up), (self._connection.syn_acks, down)):
            count = len(syns) + len(packets) + closing_packets
            payload_B = len(syns) * MSS_OPTION_B + sum([packet.size_B for packet in packets])
            sizes_B.append(count * self.link.header_B + payload_B)
            counts.append(count)
        return Traffic(*sizes_B, *counts)


def _handshake_packets(sent: list[Segment], own_B: int, peer_B: int) -> list[Segment]:
    """The packets without the request or reply, and without the ACKs of these."""
    return [
        one if one.start_B + one.size_B <= own_B else one._replace(size_B=own_B - one.start_B)
        for one in sent
        if (one.start_B < own_B if one.size_B else one.ack_B <= peer_B)
    ]


def _retransmissions(packets: list[Segment]) -> int:
    count = highest_B = 0
    for _, _, start_B, size_B, _, _ in packets:
        if size_B:
            count += start_B < highest_B
            highest_B = max(highest_B, start_B + size_B)
    return count


def _events(application: Application, side: int, flights: Sequence[Flight]) -> Iterator[Event]:
    """What one end computes and sends."""
    route, name = application.endpoint.route, SIDES[side]
    unsent = []
    end_B = 0
    for index, (flight, spans_ms) in enumerate(zip(flights, application.spans_ms, strict=True)):
        for message, (start_ms, end_ms) in zip(flight, spans_ms, strict=True):
            if index % 2 == side:
                end_B += message.size_B
                unsent.append((end_B, start_ms, message))
                start_ms, end_ms = start_ms - message.send_ms, start_ms
            if end_ms > start_ms:
                yield Event("compute", name, start_ms, end_ms, 0, message.name)
    highest_B, link_idle_ms = 0, 0.0
    for arrival_ms, sent_ms, start_B, size_B, _, _ in application.endpoint.sent:
        kind: EventKind = "retransmission" if size_B else "ack"
        if start_B + size_B > highest_B:
            waiting_since_ms = max(unsent[0][1], link_idle_ms)
            if sent_ms > waiting_since_ms:
                yield Event("stall", name, waiting_since_ms, sent_ms)
            kind, highest_B, link_idle_ms = "segment", start_B + size_B, arrival_ms - route.delay_ms
        yield Event(kind, name, sent_ms, arrival_ms, size_B + route.header_B)
        while size_B and unsent and unsent[0][0] <= highest_B:
            _, written_ms, message = unsent.pop(0)
            yield Event("message", name, written_ms, arrival_ms, message.size_B, message.name)
