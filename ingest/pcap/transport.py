"""What a finished handshake shows of the link, of each end's TCP or DTLS, and of its computing."""

import struct
from collections.abc import Iterator
from itertools import pairwise

from dpkt import tcp

from .facts import Fact
from .handshake import Handshake, Side, carriers
from .packets import ACK, SYN, Packet
from .path import SMALL_PACKET_B, Path
from .tcp_stream import distance

_IPV6_ENDPOINT_B = 18
_REORDERING_S = 0.005
_SHORTEST_RTT_FOR_WINDOW_S = 0.005


def observed(handshake: Handshake, path: Path) -> Iterator[Fact]:
    """The metrics that a scenario's link and transport need."""
    first = handshake.first
    yield Fact("ip_version", 6 if len(first.source) == _IPV6_ENDPOINT_B else 4, first)
    if path.far and path.taken_at:
        yield Fact("taken_at", path.taken_at, path.far.answer)
    for from_client, rate in path.rates.items():
        direction = "up" if from_client else "down"
        yield Fact(f"{direction}_kbps", round(rate.kbps, 1), rate.packet)
        yield Fact(f"{direction}_rate_basis_B", rate.basis_B, rate.packet)
    yield from _tcp(handshake, path) if first.is_tcp else _datagrams(handshake)
    yield from _think_times(handshake, path)
    yield from _late_packets(handshake)


def _ms(seconds: float) -> float:
    return round(max(seconds, 0) * 1e3, 3)


def _options(syn: Packet) -> dict[int, bytes] | None:
    try:
        options = tcp.parse_opts(syn.options)
    except (struct.error, IndexError):
        return None
    is_whole = (syn.header_B - len(syn.options)) % 20 == 0 and None not in options
    return dict(options) if is_whole else None


def _tcp(handshake: Handshake, path: Path) -> Iterator[Fact]:
    syns = [p for p in handshake.packets if p.flags & (SYN | ACK) == SYN]
    answers = [p for p in handshake.packets if p.flags & (SYN | ACK) == SYN | ACK]
    if not syns or not answers:
        return
    # From the SYN to the client's ACK of the answer, which is the same at either end.
    acks = (p for p in handshake.packets if p.from_client and p.flags & (SYN | ACK) == ACK)
    yield Fact("connect_ms", _ms(next(acks, answers[0]).time_s - syns[0].time_s), answers[0])
    for side, own in zip(handshake.sides, (syns, answers), strict=True):
        yield Fact(f"{side.name}_receive_window_B", own[0].window, own[0])
        # A SYN-ACK is also repeated as the answer to a repeated SYN.
        if len(own) > 1 and (own is syns or len(syns) == 1):
            yield Fact(f"{side.name}_initial_rto_ms", _ms(own[1].time_s - own[0].time_s), own[1])
    offered, agreed = _options(syns[0]), _options(answers[0])
    if offered is None or agreed is None:
        return
    yield Fact("tcp_timestamps", tcp.TCP_OPT_TIMESTAMP in agreed, answers[0])
    yield Fact("tcp_sack", tcp.TCP_OPT_SACKOK in agreed, answers[0])
    if tcp.TCP_OPT_MSS in offered and tcp.TCP_OPT_MSS in agreed:
        mss_B = min(int.from_bytes(options[tcp.TCP_OPT_MSS]) for options in (offered, agreed))
        yield Fact("mss_B", mss_B, answers[0])
        segment_B = mss_B - 12 * (tcp.TCP_OPT_TIMESTAMP in agreed)
        if segment_B > 0 and path.rtt_s and path.rtt_s > _SHORTEST_RTT_FOR_WINDOW_S:
            for side in handshake.sides:
                yield from _initial_window(side, segment_B, path, path.rtt_s)


def _initial_window(side: Side, segment_B: int, path: Path, rtt_s: float) -> Iterator[Fact]:
    """It shows only where a side's first flight stops after a full segment, for an ACK."""
    flight = side.records[0].flight
    packets = carriers([record for record in side.records if record.flight == flight])
    segments = 0
    for last, following in pairwise(packets):
        segments += -(-last.payload_B // segment_B)
        gap_s, since_s = following.time_s - last.time_s, following.time_s - packets[0].time_s
        sending_s = path.sending_s(following) or 0
        if gap_s > max(0.4 * rtt_s, 2 * sending_s * (path.taken_at != side.name)):
            is_next = distance(following.seq, last.seq) == last.payload_B
            is_full = last.payload_B % segment_B == 0
            if is_next and is_full and 0.9 * rtt_s < since_s < 1.6 * rtt_s + 2 * sending_s:
                yield Fact(f"{side.name}_initial_window", segments, following)
            return


def _datagrams(handshake: Handshake) -> Iterator[Fact]:
    client, server = handshake.sides
    packets = [record.packets[0] for side in handshake.sides for record in side.records]
    largest = max(packets, key=lambda packet: packet.payload_B)
    yield Fact("largest_datagram_B", largest.payload_B, largest)
    last = max(packets, key=lambda packet: packet.time_s)
    if last.from_client or handshake.server.records[-1].flight > client.records[-1].flight:
        yield Fact("last_flight_ms", _ms(last.time_s - handshake.first.time_s), last)
    # Only a ClientHello that is repeated before any answer is sure to come from the timer.
    answer_s = server.records[0].time_s
    repeats = [r.packets[0] for r in client.extra if r.label == "ClientHello"]
    if repeats and repeats[0].time_s < answer_s:
        timer_s = repeats[0].time_s - handshake.first.time_s
        yield Fact("client_initial_rto_ms", _ms(timer_s), repeats[0])


def _late_packets(handshake: Handshake) -> Iterator[Fact]:
    """A packet that is lost before the capture point shows only as a gap that is filled late."""
    late = []
    for side in handshake.sides:
        if handshake.first.is_tcp:
            arrivals = pairwise(carriers(side.records))
            pairs = [(b, a) for a, b in arrivals if distance(b.seq, a.seq) < 0]
        else:
            pairs = list(pairwise(record.packets[0] for record in side.records))
        late += [due for due, following in pairs if due.time_s > following.time_s + _REORDERING_S]
    if late:
        yield Fact("late_packets", len(set(late)), late[0])


def _think_times(handshake: Handshake, path: Path) -> Iterator[Fact]:
    """From the end of the flight with the peer's key share to the first packet of the answer."""
    numbered = handshake.flights()
    hello_flight = 2 * handshake.client.count("ClientHello") - 1
    for side, number in ((handshake.server, hello_flight), (handshake.client, hello_flight + 1)):
        question = numbered.get(number)
        # A TLS 1.3 client may send its ChangeCipherSpec before it computes.
        answers = [r for r in numbered.get(number + 1, []) if r.label != "ChangeCipherSpec"]
        if question and answers:
            answer = answers[0].packets[0]
            if (think_s := _think_s(handshake, path, carriers(question), answer)) is not None:
                yield Fact(f"{side.name}_think_ms", _ms(think_s), answer)


def _think_s(handshake: Handshake, path: Path, sent: list[Packet], answer: Packet) -> float | None:
    if path.rtt_s is None or path.taken_at == "between":
        return None
    if path.taken_at in ("client" if answer.from_client else "server", None):
        return answer.time_s - sent[-1].time_s
    # At the far end, the link's share must be known to take it away.
    if any(packet.retransmitted_B for packet in handshake.packets):
        return None
    arrived_s = sent[0].time_s
    for packet in (*sent, answer):
        sending_s = path.sending_s(packet)
        if sending_s is None and packet.ip_B > SMALL_PACKET_B:
            return None
        if packet is not answer:
            arrived_s = max(arrived_s, packet.time_s)
        arrived_s += sending_s or 0
    return answer.time_s - arrived_s - path.rtt_s
