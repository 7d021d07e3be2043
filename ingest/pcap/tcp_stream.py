"""Puts one direction of a TCP connection in order, and splits it into TLS records."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter, itemgetter

from .handshake import Record
from .hello import APPLICATION_DATA, CHANGE_CIPHER_SPEC, HANDSHAKE, sslv2_hello_size
from .packets import ACK, FIN, RST, SYN, Coverage, Packet

SSLV2_HELLO = 0x80

_HEADER_B = 5
_HEARTBEAT = 24
_LARGEST_RECORD_B = 2**14 + 2048


def distance(seq: int, base: int) -> int:
    """``seq - base`` for sequence numbers, which wrap around."""
    return (seq - base + 2**31) % 2**32 - 2**31


def data_seq(packet: Packet) -> int:
    """The sequence number of a segment's first byte. With Fast Open, a SYN has data."""
    return packet.seq + 1 if packet.flags & SYN else packet.seq


class Stream:
    """The bytes of ``packets`` from the sequence number ``base`` up to the first gap."""

    def __init__(self, packets: list[Packet], answers: list[Packet], base: int) -> None:
        self.base = base
        self._answers = answers
        self._repeats: list[tuple[Packet, int, int, list[tuple[int, int]]]] = []
        coverage, pieces, self._sent_B = Coverage(), [], 0
        for packet in packets:
            if packet.flags & RST or not (packet.payload_B or packet.flags & FIN):
                continue
            start = distance(data_seq(packet), base)
            end = start + packet.payload_B
            self._sent_B = max(self._sent_B, end)
            new = coverage.add(max(start, 0), end)
            pieces += [(low, packet.data[low - start : high - start], packet) for low, high in new]
            if start >= 0 and new != [(start, end)]:
                self._repeats.append((packet, start, end, new))
        self._starts: list[int] = []
        self._packets: list[Packet] = []
        joined = bytearray()
        for start, data, packet in sorted(pieces, key=itemgetter(0)):
            if start != len(joined):
                break
            self._starts.append(start)
            self._packets.append(packet)
            joined += data
        self._data = bytes(joined)
        self.is_damaged, self._read_B = False, 0
        self.unfinished_body = b""
        """What there is of a last, incomplete handshake record."""

    @property
    def is_missed(self) -> bool:
        """Whether the peer acknowledged bytes that the capture lacks."""
        acknowledged = (self.acknowledged_B(p) for p in self._answers if p.flags & ACK)
        # A FIN takes a sequence number too.
        return len(self._data) < max(acknowledged, default=0) - 1

    @property
    def is_unfinished(self) -> bool:
        """Whether more was sent than the records that were read."""
        return self._read_B < self._sent_B

    def acknowledged_B(self, peer_packet: Packet) -> int:
        """How much of this stream the peer had when it sent a packet."""
        return distance(peer_packet.ack, self.base)

    def records(self) -> Iterator[Record]:
        """Each whole record, up to a gap or to bytes that are not TLS."""
        data, start = self._data, sslv2_hello_size(self._data)
        if 0 < start <= len(data):
            yield Record(SSLV2_HELLO, start, start - 2, b"", self._carrying(0, start), start)
        while start + _HEADER_B <= len(data):
            kind, body_B = data[start], data[start + 3] << 8 | data[start + 4]
            is_known = CHANGE_CIPHER_SPEC <= kind <= _HEARTBEAT and data[start + 1] == 3
            if not is_known or body_B > _LARGEST_RECORD_B:
                self.is_damaged = True
                return
            end = start + _HEADER_B + body_B
            body = b"" if kind == APPLICATION_DATA else data[start + _HEADER_B : end]
            if end > len(data):
                self.unfinished_body = body if kind == HANDSHAKE else b""
                return
            self._read_B = end
            yield Record(kind, end - start, body_B, body, self._carrying(start, end), end)
            start = end

    def mark_retransmissions(self, handshake_B: int) -> None:
        """Note on each packet how much of the stream's first ``handshake_B`` bytes it repeats."""
        for packet, start, end, new in self._repeats:
            new_B = sum(max(min(high, handshake_B) - low, 0) for low, high in new)
            packet.retransmitted_B = max(min(end, handshake_B) - start - new_B, 0)

    def _carrying(self, start: int, end: int) -> list[Packet]:
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)
        packets = self._packets[first:last]
        return sorted(packets, key=attrgetter("time_s")) if len(packets) > 1 else packets
