"""The RTT, the rates and the place of the capture, from the times of a connection's packets.

Each packet is paired with the answer that it caused. From where the capture was taken, one kind of
pair goes to the server and back, and the other to the client and back. Their sum is the RTT.
"""

from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from .handshake import Handshake, Record, carriers
from .hello import DTLS_RECORD_NUMBER, server_hello
from .packets import ACK, FIN, RST, SYN, Packet
from .tcp_stream import distance

SMALL_PACKET_B = 200

_NEAR_SHARE = 0.15
_SHORTEST_PATH_S = 0.001
_SHORTEST_GAP_S = 0.0002
_TIMER_NOISE_S = 0.005
_LARGE_PACKET_B = 400
_LARGEST_SEGMENT_B = 1460
_JITTER = 1.3
_LOCAL_ACK_SHARE = 0.25
_TURNS_AFTER_HANDSHAKE = 7
_TIMER_S = 0.1
"""A quicker answer did not wait for a retransmission."""


class Exchange(NamedTuple):
    """A packet, and the answer that it caused."""

    sent: Packet
    answer: Packet
    includes_computing: bool = False

    @property
    def elapsed_s(self) -> float:
        return self.answer.time_s - self.sent.time_s

    @property
    def bits(self) -> int:
        return ip_bits(self.sent) + ip_bits(self.answer)


def quickest(exchanges: list[Exchange]) -> Exchange | None:
    valid = (exchange for exchange in exchanges if exchange.elapsed_s >= 0)
    return min(valid, key=lambda exchange: exchange.elapsed_s, default=None)


def acknowledged_segments(packets: list[Packet], from_client: bool) -> list[Exchange]:
    """For each ACK of new data, the newest segment that it covers."""
    unacknowledged: deque[tuple[int, Packet]] = deque()
    exchanges, highest = [], None
    for packet in packets:
        if packet.from_client == from_client:
            if (packet.payload_B or packet.flags & FIN) and not packet.flags & (SYN | RST):
                end = packet.seq + packet.payload_B + (packet.flags & FIN)
                if highest is None or distance(end, highest) > 0:
                    highest = end
                    unacknowledged.append((end, packet))
        elif unacknowledged and packet.flags & ACK:
            newest = None
            while unacknowledged and distance(packet.ack, unacknowledged[0][0]) >= 0:
                end, newest = unacknowledged.popleft()
            # An ACK beyond it also answers a segment that the capture missed.
            if newest and (unacknowledged or not distance(packet.ack, end)):
                exchanges.append(Exchange(newest, packet))
    return exchanges


def _end_to_end_acks(handshake: Handshake, from_client: bool) -> list[Exchange]:
    """Without the ACKs that a NAT or a proxy sends long before the peer can have the data."""
    packets = handshake.packets
    acks = acknowledged_segments(packets, from_client)
    connect = syn_exchanges(packets, from_client, [])
    replies = [exchange for exchange in _turns(packets) if exchange.sent.from_client == from_client]
    if not (connect and (reply := quickest(replies))):
        return acks
    # A SYN that waited for the radio to wake takes longer than later data and its reply.
    if not _TIMER_NOISE_S < connect[0].elapsed_s <= reply.elapsed_s * _JITTER:
        return acks
    kept = [ack for ack in acks if ack.elapsed_s > connect[0].elapsed_s * _LOCAL_ACK_SHARE]
    if len(kept) < len(acks):
        handshake.notes.append("a NAT or proxy acknowledges data early, so those ACKs give no RTT")
    return kept


def _turns(packets: list[Packet]) -> list[Exchange]:
    """The last packet of each burst of data, with the first one that the peer sends next."""
    data = (packet for packet in packets if packet.payload_B and not packet.retransmitted_B)
    return [Exchange(a, b) for a, b in pairwise(data) if a.from_client != b.from_client]


def syn_exchanges(packets: list[Packet], from_client: bool, data: list[Exchange]) -> list[Exchange]:
    """One side's SYN with its answer, if the capture has both."""
    syns: list[Packet] = []
    for packet in packets:
        if packet.from_client == from_client and packet.flags & SYN:
            syns.append(packet)
        elif packet.from_client != from_client and syns and packet.flags & ACK:
            # The answer to a repeated SYN may be for any copy. The data shows which is possible.
            options = [Exchange(syn, packet) for syn in syns]
            if len(options) > 1:
                best = quickest(data)
                options = [o for o in options if best and o.elapsed_s <= best.elapsed_s * _JITTER]
            return options[:1]
    return []


def dtls_exchanges(handshake: Handshake, from_client: bool) -> list[Exchange]:
    """One side's flights, and its first data after the handshake, with their answers."""
    numbered, exchanges = handshake.flights(), []
    is_whole = handshake.status == "ok"
    side = handshake.client if from_client else handshake.server
    retry = handshake.server.find("HelloRetryRequest")
    asks_for_share = retry is not None and server_hello(retry.body).group is not None
    for number, records in numbered.items():
        if number % 2 != from_client or not (answers := numbered.get(number + 1)):
            continue
        answer = carriers(answers)[0]
        before = [packet for packet in carriers(records) if packet.time_s <= answer.time_s]
        repeats = [r for r in side.extra if r.label == records[-1].label]
        copies = [packet for packet in carriers(repeats) if packet.time_s < answer.time_s]
        copies = [packet for packet in copies if before and packet.time_s > before[-1].time_s]
        # A cookie comes with the record number of the hello that it answers (RFC 6347, 4.2.1).
        number_B = answer.data[DTLS_RECORD_NUMBER] if _is_cookie(answers) else None
        answered = [packet for packet in copies if packet.data[DTLS_RECORD_NUMBER] == number_B]
        # A client answers a bare cookie at once, but must compute to answer anything else.
        computes = not from_client and (not _is_cookie(records) or asks_for_share)
        if before and (is_whole or not (computes or (copies and not answered))):
            exchanges.append(Exchange((answered or before)[-1], answer, computes))
    best = quickest(exchanges)
    if not best or not is_whole:
        return exchanges
    # Application data may cross on the way, so a much quicker answer needs a second one like it.
    had_repeats = bool(handshake.client.extra or handshake.server.extra)
    later = _first_turns(handshake, from_client, had_repeats)
    times_s = sorted(exchange.elapsed_s for exchange in later)
    is_confirmed = len(times_s) > 1 and times_s[1] <= times_s[0] * _JITTER + 0.001
    if had_repeats:
        # An answer to a flight that may have been lost includes the wait for a timer.
        exchanges = [e for e in exchanges if not e.includes_computing or e.elapsed_s < _TIMER_S]
    return exchanges + [e for e in later if is_confirmed or e.elapsed_s > best.elapsed_s / 2]


def _is_cookie(flight: list[Record]) -> bool:
    return flight[0].label.startswith(("HelloVerify", "HelloRetry"))


def _first_turns(handshake: Handshake, from_client: bool, had_repeats: bool) -> list[Exchange]:
    """After repeats, late answers may still come, so only single datagrams count."""
    end_s = max(r.time_s for r in handshake.records)
    after = (packet for packet in handshake.packets if packet.time_s >= end_s)
    turns = [list(turn) for _, turn in groupby(after, lambda packet: packet.from_client)]
    return [
        Exchange(sent[0], answers[0])
        for sent, answers in pairwise(turns[:_TURNS_AFTER_HANDSHAKE])
        if sent[0].from_client == from_client and not (had_repeats and len(sent + answers) > 2)
    ]


class Rate(NamedTuple):
    """A rate in IP bits, the bytes whose spacing shows it, and one of their packets."""

    kbps: float
    basis_B: int
    packet: Packet


@dataclass(slots=True)
class Path:
    """What the capture does not show is None, or missing."""

    rtt_s: float | None = None
    far: Exchange | None = None
    """The pair of packets that gives most of the RTT."""
    taken_at: str | None = None
    rates: dict[bool, Rate] = field(default_factory=dict)
    """By whether the packets come from the client."""

    def sending_s(self, packet: Packet) -> float | None:
        """How long the link takes to send a packet. For a small one, either rate will do."""
        rate = self.rates.get(packet.from_client)
        if not rate and packet.ip_B <= SMALL_PACKET_B:
            rate = self.rates.get(not packet.from_client)
        return ip_bits(packet) / rate.kbps / 1e3 if rate else None


# The bits that passed, the time that they took, and the packet that shows it.
_Spacing = tuple[int, float, Packet]


def ip_bits(packet: Packet) -> int:
    """With offloading, one captured segment is several on the link."""
    segments = -(-packet.payload_B // _LARGEST_SEGMENT_B) if packet.is_tcp else 1
    return 8 * (packet.payload_B + packet.header_B * max(segments, 1))


def measure(handshake: Handshake) -> Path:
    """The path that a handshake took."""
    packets, acks = handshake.packets, {}
    if handshake.first.is_tcp:
        acks = {up: _end_to_end_acks(handshake, up) for up in (True, False)}
        pairs = {up: syn_exchanges(packets, up, acks[up]) + acks[up] for up in acks}
    else:
        pairs = {up: dtls_exchanges(handshake, up) for up in (True, False)}
    halves = [quickest(exchanges) for exchanges in pairs.values()]
    if not halves[0] or not halves[1]:
        return Path()
    near, far = sorted((halves[0], halves[1]), key=lambda half: half.elapsed_s)
    path = Path(near.elapsed_s + far.elapsed_s, far)
    if far.elapsed_s < _SHORTEST_PATH_S:
        return path
    near_is_client = far.sent.from_client
    is_at_end = near.elapsed_s <= _NEAR_SHARE * (near.elapsed_s + far.elapsed_s)
    path.taken_at = "between" if not is_at_end else "client" if near_is_client else "server"
    if handshake.status == "ok":
        arrivals = _arrivals(handshake, not near_is_client, far.elapsed_s)
        answers = _ack_spacings(acks.get(near_is_client, []), far.elapsed_s)
        rates = {not near_is_client: _rate(arrivals, far), near_is_client: _rate(answers, far)}
        path.rates = {from_client: rate for from_client, rate in rates.items() if rate}
    path.rtt_s = near.elapsed_s + far.elapsed_s - _sending_s(far, pairs[near_is_client], path)
    if far.includes_computing or (near.includes_computing and not is_at_end):
        handshake.notes.append("rtt_ms includes the client's computing, so the path may be quicker")
    return path


def _sending_s(far: Exchange, others: list[Exchange], path: Path) -> float:
    """The part of a pair's time in which the link sends its two packets."""
    if path.rates:
        either = next(iter(path.rates.values()))
        sending_s = sum(
            ip_bits(packet) / path.rates.get(packet.from_client, either).kbps / 1e3
            for packet in (far.sent, far.answer)
        )
        return sending_s if sending_s < 0.8 * far.elapsed_s else 0
    # Without a rate, a much larger pair shows what each bit adds. TCP may delay an ACK too.
    bits = far.bits
    least_bits = bits * (8 if far.sent.is_tcp else 2.5)
    estimates_s = (
        (other.elapsed_s - far.elapsed_s) * bits / (other.bits - bits)
        for other in others
        if other.bits > least_bits and not other.includes_computing
    )
    sending_s = min(estimates_s, default=0)
    return sending_s if 0 < sending_s < 0.25 * far.elapsed_s else 0


def _arrivals(handshake: Handshake, from_client: bool, rtt_s: float) -> list[_Spacing]:
    """Packets that the far end sent together arrive spaced by the link's rate."""
    side = handshake.client if from_client else handshake.server
    flight_of = {packet: record.flight for record in side.records for packet in record.packets}
    sent = [p for p in handshake.packets if p.from_client == from_client and p.payload_B]
    full_B = max((packet.payload_B for packet in flight_of), default=0)
    is_symmetric = handshake.suite is not None and handshake.suite.key_exchange == "PSK"
    # After a short packet a device may have stopped to compute. A server is quicker.
    is_quick = not handshake.first.is_tcp and (is_symmetric or not from_client)
    spacings = []
    for first, second in pairwise(sent):
        if first not in flight_of or flight_of[first] != flight_of.get(second):
            continue
        is_together = is_quick or first.payload_B >= max(full_B, _LARGE_PACKET_B)
        gap_s = second.time_s - first.time_s
        # A gap of a round trip is TCP waiting for an ACK.
        if is_together and (gap_s < 0.9 * rtt_s or not first.is_tcp):
            spacings.append((ip_bits(second), gap_s, second))
    return spacings


def _ack_spacings(acks: list[Exchange], rtt_s: float) -> list[_Spacing]:
    """ACKs for segments that the near end sent together come back spaced by the link's rate."""
    spacings = []
    for first, second in pairwise(acks):
        gap_s = second.answer.time_s - first.answer.time_s
        acked_B = (second.answer.ack - first.answer.ack) % 2**32
        is_together = second.sent.time_s - first.sent.time_s < min(gap_s / 4, rtt_s)
        is_bare = not (first.answer.payload_B or second.answer.payload_B)
        if is_together and is_bare and second.sent.payload_B >= _LARGE_PACKET_B:
            bits = ip_bits(second.sent) * acked_B // second.sent.payload_B
            spacings.append((bits, gap_s, second.answer))
    return spacings


def _rate(spacings: list[_Spacing], far: Exchange) -> Rate | None:
    """The median by bits, so that large packets count most."""
    if len(spacings) < 3 and sum(gap_s for _, gap_s, _ in spacings) < _TIMER_NOISE_S:
        return None
    spacings.sort(key=lambda spacing: spacing[1] / max(spacing[0], 1))
    totals = list(accumulate(bits for bits, _, _ in spacings))
    bits, gap_s, packet = spacings[bisect_left(totals, totals[-1] / 2)]
    if gap_s < _SHORTEST_GAP_S or not bits:
        return None
    # At a true rate, the quickest pair of packets had time to be sent.
    if min(ip_bits(far.sent), ip_bits(far.answer)) * gap_s / bits > far.elapsed_s:
        return None
    return Rate(bits / gap_s / 1e3, totals[-1] // 8, packet)
