"""Turns frames of any link type into TCP segments and UDP datagrams."""

import struct
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import Any

import dpkt
from dpkt.ip import IP
from dpkt.ip6 import IP6

from .frames import Frame

ETHERNET, RAW_IP, LINUX_COOKED, LINUX_COOKED_V2 = 1, 101, 113, 276
TCP, UDP = dpkt.ip.IP_PROTO_TCP, dpkt.ip.IP_PROTO_UDP

_DECODERS = {
    ETHERNET: dpkt.ethernet.Ethernet,
    LINUX_COOKED: dpkt.sll.SLL,
    LINUX_COOKED_V2: dpkt.sll2.SLL2,
}
# Where the link header has its EtherType, and where it ends. Loopback and raw IP have none.
_HEADERS: dict[int, tuple[int | None, int]] = {
    ETHERNET: (12, 14),
    LINUX_COOKED: (14, 16),
    LINUX_COOKED_V2: (0, 20),
    **dict.fromkeys((0, 108), (None, 4)),
    **dict.fromkeys((12, 14, RAW_IP, 228, 229), (None, 0)),
}
_IP_ETHERTYPES = (b"\x08\x00", b"\x86\xdd")
_LONGEST_LINK_HEADER_B = 256
_IPV4 = struct.Struct("!2xHHHBB2x4s4s")
_IPV6 = struct.Struct("!4xHBB16s16s")
# What dpkt raises on a malformed header, besides its own errors.
_MALFORMED = (dpkt.Error, struct.error, LookupError, AttributeError, ValueError, TypeError)
FIN, SYN, RST, ACK = 1, 2, 4, 16

_TCP = struct.Struct("!4xIIBBH")
_MOST_OPEN_DATAGRAMS = 256
_FRAGMENT_LIFETIME_S = 30
# A cooked header's direction, and in version 2 its interface too.
_COOKED_PLACE = {LINUX_COOKED: slice(0, 2), LINUX_COOKED_V2: slice(4, 11)}


class Coverage:
    """A set of offsets from 0 up, kept as the edges of its ranges: 0, end, start, end."""

    def __init__(self) -> None:
        self._edges = [0, 0]

    def add(self, start: int, end: int) -> list[tuple[int, int]]:
        """Add ``start`` up to ``end``. Returns the ranges in it that are new."""
        edges = self._edges
        if start >= end:
            return []
        if edges[-1] == start:
            edges[-1] = end
            return [(start, end)]
        low, high = bisect_left(edges, start), bisect_right(edges, end)
        opening, closing = [start] * (1 - low % 2), [end] * (1 - high % 2)
        gaps = opening + edges[low:high] + closing
        edges[low:high] = opening + closing
        return [gap for gap in zip(gaps[::2], gaps[1::2], strict=True) if gap[0] < gap[1]]

    @property
    def contiguous_B(self) -> int:
        """How many bytes have arrived from offset 0 without a gap."""
        return self._edges[1]


class Fragments(Coverage):
    """Puts a whole of ``size_B`` together from parts that come in any order, and more than once."""

    def __init__(self, size_B: int | None = None) -> None:
        super().__init__()
        self.size_B = size_B
        self._parts: list[tuple[int, bytes]] = []

    def put(self, offset: int, data: bytes) -> bool:
        """Returns whether any of the bytes are new."""
        new = self.add(offset, offset + len(data))
        self._parts += [(start, data[start - offset : end - offset]) for start, end in new]
        return bool(new)

    def joined(self) -> bytes:
        """The bytes up to the first gap."""
        return b"".join(data for _, data in sorted(self._parts))[: self.contiguous_B]


IpPacket = tuple[bytes, bytes, int, int, int, int, int, bytes, tuple[int, bool] | None]
"""Source, destination, protocol, ID, hop limit, header size, payload size, the saved part of the
payload, and for a fragment its offset and whether it is the last."""


def ip_packet(link_type: int, frame: bytes, original_B: int) -> IpPacket | None:
    """The innermost IP packet of a frame that was ``original_B`` long before the snap length."""
    ethertype_at, start = _HEADERS.get(link_type) or (None, _search(frame, original_B))
    if ethertype_at is not None and frame[ethertype_at : ethertype_at + 2] not in _IP_ETHERTYPES:
        return _decoded(_DECODERS[link_type], frame, original_B)
    if start < 0 or len(frame) < start + 20:
        return None
    # Plain TCP and UDP bypass dpkt, which takes several times as long. A length of 0 stands for
    # a segment that the network card has yet to split.
    first = frame[start]
    if first == 0x45:
        size_B, identifier, flags, hops, protocol, source, target = _IPV4.unpack_from(frame, start)
        if protocol in (TCP, UDP) and not flags & 0x3FFF:
            size_B = size_B or original_B - start
            data = frame[start + 20 : start + size_B]
            return source, target, protocol, identifier, hops, 20, size_B - 20, data, None
    elif first >> 4 == 6 and len(frame) >= start + 40:
        size_B, protocol, hops, source, target = _IPV6.unpack_from(frame, start)
        if protocol in (TCP, UDP):
            size_B = size_B or original_B - start - 40
            data = frame[start + 40 : start + 40 + size_B]
            return source, target, protocol, 0, hops, 40, size_B, data, None
    decoder = {4: IP, 6: IP6}.get(first >> 4)
    return _decoded(decoder, frame[start:], original_B - start) if decoder else None


def tunnelled(port: int, payload: bytes) -> tuple[int, bytes] | None:
    """The link type and frame inside a datagram of VXLAN or of a mobile core's GTP-U."""
    if port == 4789 and payload.startswith(b"\x08"):
        return ETHERNET, payload[8:]
    if port == 2152 and len(payload) > 12 and payload[0] >> 4 == 3 and payload[1] == 0xFF:
        start = 12 if payload[0] & 7 else 8
        while payload[0] & 4 and start < len(payload) and payload[start - 1] and payload[start]:
            start += 4 * payload[start]
        return RAW_IP, payload[start:]
    return None


def _decoded(decoder: Any, frame: bytes, original_B: int) -> IpPacket | None:
    """Through dpkt: VLAN tags, MPLS, PPPoE, tunnels, IP options and extension headers."""
    try:
        layer, ip = decoder(frame), None
        if isinstance(layer, dpkt.sll.SLL | dpkt.sll2.SLL2) and isinstance(layer.data, bytes):
            layer = dpkt.ethernet.Ethernet(bytes(12) + layer.ethtype.to_bytes(2) + layer.data)
        while isinstance(layer, dpkt.Packet):
            ip = layer if isinstance(layer, IP | IP6) else ip
            layer = layer.data
        return None if ip is None else _fields(ip, max(original_B - len(frame), 0))
    except (*_MALFORMED, RecursionError):
        return None


def _fields(ip: Any, unsaved_B: int) -> IpPacket:
    data, fragment, identifier = bytes(ip.data), None, 0
    if isinstance(ip, IP):
        hops, header_B, total_B, identifier = ip.ttl, ip.hl * 4, ip.len, ip.id
        if ip.mf or ip.offset:
            fragment = ip.offset * 8, not ip.mf
    else:
        hops, total_B = ip.hlim, ip.plen and ip.plen + 40
        header_B = 40 + sum(header.length for header in ip.all_extension_headers)
        if header := ip.extension_hdrs.get(dpkt.ip.IP_PROTO_FRAGMENT):
            identifier, fragment = header.id, (header.frag_off * 8, not header.m_flag)
    size_B = total_B - header_B if total_B else len(data) + unsaved_B
    return ip.src, ip.dst, ip.p, identifier, hops, header_B, size_B, data, fragment


def _search(frame: bytes, original_B: int) -> int:
    """Where an IP header starts whose length fits the frame, or -1.

    This serves the many rarer link types: PPP, open Wi-Fi, NFLOG, PKTAP and modem traces.
    """
    for start in range(min(len(frame) - 27, _LONGEST_LINK_HEADER_B)):
        if frame[start] == 0x45:
            size_B, protocol = int.from_bytes(frame[start + 2 : start + 4]), frame[start + 9]
        elif frame[start] >> 4 == 6:
            size_B, protocol = int.from_bytes(frame[start + 4 : start + 6]) + 40, frame[start + 6]
        else:
            continue
        is_carried = protocol in (TCP, UDP, dpkt.ip.IP_PROTO_FRAGMENT)
        if is_carried and 0 <= original_B - start - size_B <= 8:
            return start
    return -1


@dataclass(slots=True, eq=False)
class Packet:
    """A segment or datagram. ``data`` is shorter than ``payload_B`` if the snap length cut it."""

    number: int
    time_s: float
    source: bytes
    """The address, then the port."""
    target: bytes
    is_tcp: bool
    ip_id: int
    place: tuple[int, int, bytes]
    """Differs between the copies of a packet that was captured at several points of its path."""
    header_B: int
    payload_B: int
    data: bytes
    seq: int = 0
    ack: int = 0
    flags: int = 0
    window: int = 0
    options: bytes = b""
    from_client: bool = False
    retransmitted_B: int = 0

    @property
    def ip_B(self) -> int:
        return self.header_B + self.payload_B


class Decoder:
    """Keeps IP fragments until their datagram is whole. It gets the last fragment's number."""

    def __init__(self) -> None:
        self._open: dict[tuple[bytes, bytes, int], tuple[float, Fragments]] = {}

    def decode(self, frame: Frame, may_be_tunnel: bool = True) -> Packet | None:
        """The packet in a frame, if it is TCP or UDP."""
        number, time_s, interface, link_type, saved, original_B = frame
        if not (ip := ip_packet(link_type, saved, original_B)):
            return None
        source, target, protocol, ip_id, hops, header_B, size_B, data, fragment = ip
        if fragment:
            data = self._reassemble(ip, time_s, *fragment)
            size_B = len(data)
        place = interface, hops, saved[where] if (where := _COOKED_PLACE.get(link_type)) else b""
        source, target = source + data[:2], target + data[2:4]
        if protocol == TCP and len(data) >= _TCP.size:
            seq, ack, words, flags, window = _TCP.unpack_from(data)
            start = words >> 4 << 2
            if not 20 <= start <= size_B:
                return None
            return Packet(
                number, time_s, source, target, True, ip_id, place, header_B + start,
                size_B - start, data[start:], seq, ack, flags, window, data[20:start],
            )  # fmt: skip
        if protocol != UDP or len(data) < 8:
            return None
        if may_be_tunnel and (inner := tunnelled(int.from_bytes(data[2:4]), data[8:])):
            inner_B = len(inner[1]) + size_B - len(data)
            return self.decode((number, time_s, interface, *inner, inner_B), may_be_tunnel=False)
        return Packet(
            number, time_s, source, target, False, ip_id, place, header_B + 8, size_B - 8, data[8:]
        )

    def _reassemble(self, ip: IpPacket, time_s: float, offset: int, is_last: bool) -> bytes:
        source, target, _, ip_id, _, _, size_B, data, _ = ip
        key = source, target, ip_id
        if key not in self._open or abs(time_s - self._open[key][0]) > _FRAGMENT_LIFETIME_S:
            self._open[key] = time_s, Fragments()
            if len(self._open) > _MOST_OPEN_DATAGRAMS:
                del self._open[next(iter(self._open))]
        _, parts = self._open[key]
        parts.put(offset, data)
        if is_last:
            parts.size_B = offset + size_B
        return self._open.pop(key)[1].joined() if parts.contiguous_B == parts.size_B else b""
