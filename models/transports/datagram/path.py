"""A path for datagrams: its settings, its two directions, and a conversation cut to fit it."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ....data.errors import InputError
from ..types import SIDES, Conversation, Event, EventKind, Link, Message

ACK = "ACK"
COOKIE_REQUESTS = ("HelloRetryRequest", "HelloVerifyRequest")
HELLOS = ("ClientHello", "ServerHello", *COOKIE_REQUESTS)
_CHANGE_CIPHER_SPEC = "ChangeCipherSpec"
_NOTHING = Message("", 0)
_MAX_DATAGRAMS = 10_000


@dataclass(frozen=True)
class DatagramPath:
    """A link and the settings of both ends. Pairs are the client's, then the server's."""

    link: Link
    datagram_B: int
    """The largest UDP payload."""
    initial_rto_ms: float
    record_B: tuple[int, int]
    """What a protected record adds to its content."""
    packet_ms: tuple[float, float] = (0.0, 0.0)
    """The time to take in a packet."""

    def delay_ms(self, sender: int) -> float:
        """From the end of a datagram's transmission until the other end has it."""
        return self.link.delay_ms(sender) + self.packet_ms[1 - sender]

    def count(self, size_B: int) -> int:
        """How many datagrams carry ``size_B`` of records."""
        return -(-size_B // self.datagram_B)

    def ip_B(self, size_B: int) -> int:
        """``size_B`` of records with the headers of their datagrams."""
        return size_B + self.count(size_B) * self.link.udp_header_B


class Fragment(NamedTuple):
    """One datagram of a flight."""

    message: str
    size_B: int
    start: int
    """The place in the flight of its message's first fragment."""
    end: int
    """The place after its message's last fragment."""
    send_ms: float
    """The sender's CPU time before it."""
    receive_ms: float
    """The receiver's CPU time once it has this and all before it."""


Fragments = tuple[Fragment, ...]


def fragmented(conversation: Conversation, path: DatagramPath) -> tuple[Fragments, ...]:
    """Each flight's datagrams. A message starts a new one, but ChangeCipherSpec shares the next."""
    flights = []
    for flight in conversation.flights:
        fragments: list[Fragment] = []
        held = _NOTHING
        for message in flight:
            if (name := message.name) == _CHANGE_CIPHER_SPEC:
                held = message
                continue
            size_B, start = message.size_B + held.size_B, len(fragments)
            end = start + _datagrams(name, size_B, path)
            for place in range(start, end):
                send_ms = message.send_ms + held.send_ms if place == start else 0.0
                receive_ms = message.receive_ms + held.receive_ms if place == end - 1 else 0.0
                own_B = min(path.datagram_B, size_B - (place - start) * path.datagram_B)
                fragments.append(Fragment(name, own_B, start, end, send_ms, receive_ms))
            held = _NOTHING
        flights.append(tuple(fragments))
    return tuple(flights)


def _datagrams(name: str, size_B: int, path: DatagramPath) -> int:
    if (count := path.count(size_B) or 1) > _MAX_DATAGRAMS:
        raise InputError(
            f"A {name} of {size_B:,} B takes {count:,} datagrams, "
            f"and the limit is {_MAX_DATAGRAMS:,}",
            "Raise dtls.max_datagram_B and network.mtu_B, or send smaller keys.",
        )
    return count


RecordNumber = tuple[int, int, int]
"""A flight, a place in it, and which copy of that fragment."""


class Ack(NamedTuple):
    """DTLS 1.3's list of the records that have arrived."""

    records: tuple[RecordNumber, ...]
    protected: bool


Arrivals = deque[tuple[float, RecordNumber | Ack]]


class Channel:
    """What one end has sent, and what is still on its way."""

    def __init__(
        self,
        path: DatagramPath,
        sender: int,
        drops: Callable[[], bool] | None,
        events: list[Event] | None,
    ) -> None:
        self.arrivals: Arrivals = deque()
        self.free_ms = 0.0
        self.payload_B = self.datagrams = 0
        self._side = SIDES[sender]
        self._delay_ms, self._ms_per_B = path.delay_ms(sender), path.link.ms_per_B(sender)
        self._header_B = path.link.udp_header_B
        self._in_frames_B = path.link.in_frames_B
        self._drops, self._events = drops, events

    def send(
        self, now_ms: float, size_B: int, content: RecordNumber | Ack, kind: EventKind, label: str
    ) -> float:
        """Queues a datagram, and gives the time at which it is due."""
        self.payload_B += size_B
        self.datagrams += 1
        due_ms = self.occupy(now_ms, size_B + self._header_B)
        if not (self._drops and self._drops()):
            self.arrivals.append((due_ms, content))
        if self._events is not None:
            self.note(kind, now_ms, due_ms, size_B, label)
        return due_ms

    def occupy(self, now_ms: float, ip_B: int) -> float:
        """Takes the link for ``ip_B``, and gives the time at which the last byte is due."""
        start_ms = now_ms if now_ms > self.free_ms else self.free_ms
        self.free_ms = start_ms + self._in_frames_B(ip_B) * self._ms_per_B
        return self.free_ms + self._delay_ms

    def note(self, kind: EventKind, start_ms: float, end_ms: float, size_B: int, name: str) -> None:
        """Adds to the timeline, if one is kept."""
        if self._events is not None:
            self._events.append(Event(kind, self._side, start_ms, end_ms, size_B, name))
