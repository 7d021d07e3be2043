"""Sorts packets into connections, and holds each only until its handshake is known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from . import dtls, hello, tls
from .handshake import Handshake
from .packets import ACK, FIN, RST, SYN, Packet

_Key = tuple[bytes, bytes, bool]

_PACKET_COST_B = 450
"""The memory that a held packet takes besides its payload."""
_HELD_B = 24_000_000
_WAITING_B = 8_000_000
_FIRST_CHECK_B = 128_000
_LARGEST_HANDSHAKE_B = 8_000_000
_PACKETS_BEFORE_HELLO = 8
_IDLE_S = 300
_COPY_WITHIN_S = 0.002
_DTLS_POSITION, _DTLS_RANDOM = slice(17, 22), slice(27, 59)


@dataclass(slots=True)
class _Connection:
    client: bytes
    first: Packet
    packets: list[Packet]
    size_B: int = 0
    check_at_B: int = _FIRST_CHECK_B
    closed_by: set[bytes] = field(default_factory=set)

    def follow(self, now_s: float) -> Handshake:
        packets = _without_copies(sorted(self.packets, key=attrgetter("time_s")))
        for packet in (self.first, *packets):
            packet.from_client = packet.source == self.client
        follow = tls.follow if self.first.is_tcp else dtls.follow
        return follow(packets, self.first, now_s)


def handshakes_in(packets: Iterable[Packet]) -> Iterator[Handshake]:
    """Every handshake, on any port and at any point of a connection, in no fixed order."""
    tracker, now_s = _Tracker(), 0.0
    for packet in packets:
        now_s = packet.time_s
        tracker.take(packet)
        if tracker.done:
            yield from tracker.done
            tracker.done.clear()
    for connection in tracker.open.values():
        yield connection.follow(now_s)


class _Tracker:
    def __init__(self) -> None:
        self.open: dict[_Key, _Connection] = {}
        self.done: list[Handshake] = []
        self._held_B = 0
        # The last packets of connections without a hello so far, in two generations.
        self._waiting: dict[_Key, list[Packet]] = {}
        self._waited: dict[_Key, list[Packet]] = {}
        self._waiting_B = 0

    def take(self, packet: Packet) -> None:
        source, target, is_tcp = packet.source, packet.target, packet.is_tcp
        key = (source, target, is_tcp) if source < target else (target, source, is_tcp)
        connection = self.open.get(key)
        if connection and _starts_anew(connection, packet):
            self._close(key, connection.follow(packet.time_s))
            connection = None
        if connection := connection or self._wait_for_hello(key, packet):
            self._add(key, connection, packet)

    def _wait_for_hello(self, key: _Key, packet: Packet) -> _Connection | None:
        earlier = self._waiting.get(key)
        if earlier is None:
            earlier = self._waiting[key] = self._waited.pop(key, [])
        first = packet
        client = _client_of(packet, earlier)
        if not client and (start := _start_of_split_hello(packet, earlier)):
            first, client = start, start.source
        if client:
            del self._waiting[key]
            if not packet.is_tcp:
                # Some were only written to the file before the hello, and not sent before it.
                earlier = [each for each in earlier if each.time_s > packet.time_s]
            connection = self.open[key] = _Connection(client, first, earlier)
            return connection
        if _is_syn(packet) and earlier:
            is_closed = any(each.flags & (FIN | RST) for each in earlier)
            if is_closed or not _repeats_syn(earlier, packet):
                earlier.clear()
        earlier.append(packet)
        self._waiting_B += len(packet.data) + _PACKET_COST_B
        if len(earlier) > _PACKETS_BEFORE_HELLO:
            # The SYNs and their ACK stay, because they give the RTT.
            syns = sum(each.flags & SYN > 0 for each in earlier) if earlier[0].flags & SYN else -1
            dropped = earlier.pop(min(syns + 1, _PACKETS_BEFORE_HELLO - 1))
            self._waiting_B -= len(dropped.data) + _PACKET_COST_B
        if self._waiting_B > _WAITING_B:
            self._waited, self._waiting, self._waiting_B = self._waiting, {}, 0
        return None

    def _add(self, key: _Key, connection: _Connection, packet: Packet) -> None:
        connection.packets.append(packet)
        cost_B = len(packet.data) + _PACKET_COST_B
        connection.size_B += cost_B
        self._held_B += cost_B
        is_due = connection.size_B > connection.check_at_B
        if is_due:
            connection.check_at_B *= 2
        elif packet.flags & (FIN | RST) and packet.source not in connection.closed_by:
            connection.closed_by.add(packet.source)
            is_due = len(connection.closed_by) == 2
        if is_due:
            handshake = connection.follow(packet.time_s)
            if handshake.status == "ok" or connection.size_B > _LARGEST_HANDSHAKE_B:
                self._close(key, handshake)
        if self._held_B > _HELD_B:
            self._make_room(packet.time_s)

    def _close(self, key: _Key, handshake: Handshake) -> None:
        self._held_B -= self.open.pop(key).size_B
        self.done.append(handshake)

    def _make_room(self, now_s: float) -> None:
        """Close the connections that have been quiet longest, the unfinished ones last."""
        unfinished = []
        for key, connection in sorted(self.open.items(), key=lambda c: c[1].packets[-1].time_s):
            if self._held_B < _HELD_B / 2:
                return
            handshake = connection.follow(now_s)
            if handshake.status != "cut-off" or now_s - connection.packets[-1].time_s > _IDLE_S:
                self._close(key, handshake)
            else:
                unfinished.append((key, handshake))
        for key, handshake in unfinished:
            if self._held_B < _HELD_B * 3 / 4:
                return
            handshake.notes.append("too many handshakes were open at once to wait for more")
            self._close(key, handshake)


def _is_syn(packet: Packet) -> bool:
    return packet.flags & (SYN | ACK) == SYN


def _repeats_syn(earlier: list[Packet], syn: Packet) -> bool:
    return any(p.flags & SYN and syn.seq in (p.seq, p.ack - 1) for p in earlier)


def _client_of(packet: Packet, earlier: list[Packet]) -> bytes | None:
    """The client, if the packet starts with a hello."""
    data = packet.data
    if not data:
        return None
    if not packet.is_tcp:
        kind = hello.dtls_hello_type(data)
    elif len(data) > 5:
        kind = hello.tls_hello_type(data)
    else:
        is_first = any(_is_syn(p) and p.seq + 1 == packet.seq for p in earlier)
        kind = hello.CLIENT_HELLO if is_first and b"\x16\x03".startswith(data[:2]) else None
    if kind is None:
        return None
    return packet.source if kind == hello.CLIENT_HELLO else packet.target


def _start_of_split_hello(packet: Packet, earlier: list[Packet]) -> Packet | None:
    """The segment before this one, if only the two together show a ClientHello."""
    for start in earlier[-2:]:
        if (
            0 < len(start.data) <= 5
            and (start.source, start.seq + len(start.data)) == (packet.source, packet.seq)
            and hello.tls_hello_type(start.data + packet.data) == hello.CLIENT_HELLO
        ):
            return start
    return None


def _starts_anew(connection: _Connection, packet: Packet) -> bool:
    """Whether a packet starts another handshake between the same ports."""
    if packet.is_tcp:
        if not _is_syn(packet):
            return False
        return bool(connection.closed_by) or not _repeats_syn(connection.packets[:20], packet)
    data = packet.data
    if not _opens_dtls(data):
        return False
    opening = next((p.data for p in connection.packets[:20] if _opens_dtls(p.data)), None)
    if opening is None:
        return packet.time_s - connection.first.time_s > 1
    if data[_DTLS_RANDOM] != opening[_DTLS_RANDOM]:
        return True
    is_replay = data[hello.DTLS_RECORD_NUMBER] == opening[hello.DTLS_RECORD_NUMBER]
    is_long = len(connection.packets) > 4
    return is_replay and is_long and connection.follow(packet.time_s).status == "ok"


def _opens_dtls(data: bytes) -> bool:
    """Whether a datagram has the first fragment of a handshake's first message."""
    return hello.dtls_hello_type(data) == hello.CLIENT_HELLO and not any(data[_DTLS_POSITION])


def _without_copies(packets: list[Packet]) -> list[Packet]:
    """Leave out what only the capture doubled, as `tcpdump -i any` does on a bridge or router."""
    seen: dict[tuple[object, ...], Packet] = {}
    openers: dict[bytes, Packet] = {}
    doubled: set[bytes] = set()
    kept = []
    for packet in packets:
        source = packet.source
        identity = (source, packet.ip_id, packet.seq, packet.ack, packet.flags, packet.data[:64])
        opener = openers.setdefault(source, packet)
        if original := seen.get(identity):
            if original.place != packet.place:
                continue
            # At one place, a copy is the capture's work if that side's first packet has one too.
            if packet.time_s - original.time_s < _COPY_WITHIN_S:
                if original is opener:
                    doubled.add(source)
                if source in doubled:
                    continue
        seen[identity] = packet
        kept.append(packet)
    return kept
