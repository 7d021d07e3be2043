"""One handshake of a capture, as the readers of TLS and DTLS describe it."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from . import hello
from .hello import Hello, Suite, cipher_suite, message_name
from .packets import FIN, RST, Packet

# RFC 8446's limit, and those that max_fragment_length can ask for.
_FULL_FRAGMENTS_B = (512, 1024, 2048, 4096, 16384)
_PADDING_BLOCK_B = 16
_LAST_OF_FLIGHT = ("ClientHello", "HelloRetryRequest", "HelloVerifyRequest", "ServerHelloDone")
_STALLED_AFTER_S, _GIVEN_UP_AFTER_S, _STALLED_AFTER_SENDINGS = 20, 1, 3
"""A peer has stopped if it is silent this long, or until a close, or for this many sendings."""


class UnfinishedError(Exception):
    """The capture does not show a finished handshake. The argument says what it lacks."""


class MissedError(UnfinishedError):
    """The capture lacks something that was surely sent."""


class FailedError(UnfinishedError):
    """The capture shows that the handshake failed."""


@dataclass(slots=True, eq=False)
class Record:
    """A record. ``size_B`` counts its header, and ``body_B`` does not."""

    content_type: int
    size_B: int
    body_B: int
    body: bytes
    packets: list[Packet]
    """Those that first carried it, in order of time."""
    end: int = 0
    """Over TCP, the offset in the stream after it."""
    epoch: int = 0
    label: str = ""
    flight: int = 0

    @property
    def time_s(self) -> float:
        return self.packets[0].time_s


class Message(NamedTuple):
    """A handshake message in the clear. ``packet`` completed it."""

    name: str
    body: bytes
    packet: Packet


@dataclass(slots=True)
class Side:
    """What the client or the server sent."""

    name: str
    flight: int
    """The number of the flight that it sends next."""
    hello: Hello = field(default_factory=Hello)
    """Its last hello."""
    messages: list[Message] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    """Its part of the handshake, without retransmissions."""
    encrypted: list[Record] = field(default_factory=list)
    """In version 1.3, the encrypted ones among them, through Finished."""
    later: list[Record] = field(default_factory=list)
    """What it sent after its part."""
    extra: list[Record] = field(default_factory=list)
    """DTLS retransmissions, and the ACKs that they cause."""
    is_size_known: bool = True
    is_missed: bool = False
    """Whether it surely sent something that the capture lacks."""
    is_unfinished: bool = False
    """Over TCP, whether its last record is incomplete."""

    def add_message(self, kind: int, body: bytes, packet: Packet | None, is_datagram: bool) -> str:
        """Take a message, or its start if no ``packet`` completed it. Returns its name."""
        name = message_name(kind)
        if kind == hello.CLIENT_HELLO:
            self.hello = hello.client_hello(body, is_datagram)
        elif kind == hello.SERVER_HELLO:
            self.hello = hello.server_hello(body)
            name = "HelloRetryRequest" if self.hello.is_retry else name
        if packet:
            self.messages.append(Message(name, body, packet))
            self.flight += 2 * (name in _LAST_OF_FLIGHT)
        return name

    def add(self, label: str, *records: Record) -> None:
        """Take records into its flight."""
        for record in records:
            record.label, record.flight = label, self.flight
        self.records += records

    def add_extra(self, label: str, *records: Record) -> None:
        for record in records:
            record.label = label
        self.extra += records

    def failure(self, alert: Record) -> FailedError | None:
        """The failure that an alert in the clear, or an encrypted one, is. A warning is none."""
        what = "an encrypted alert"
        if alert.body_B == len(alert.body) == 2:
            level, code = alert.body
            if level == 1 and code:
                return None
            what = f"the alert {hello.code_points('alerts').get(code, f'number {code}')}"
        return FailedError(f"the {self.name} sent {what} in packet {alert.packets[0].number}")

    def refuse_alert(self, records: list[Record], sizes: "Sizes") -> None:
        """Raise if the first of its encrypted ``records`` has the size of an alert."""
        if records and records[0].body_B == sizes.alert_B and (failure := self.failure(records[0])):
            raise failure

    def find(self, name: str) -> Message | None:
        """Its last message of this name."""
        return next((one for one in reversed(self.messages) if one.name == name), None)

    def count(self, *names: str) -> int:
        return len([message for message in self.messages if message.name in names])


@dataclass(slots=True)
class Handshake:
    """``packets`` are all that were kept of its connection, in order of time."""

    packets: list[Packet]
    first: Packet
    """The first packet of the first hello."""
    client: Side = field(default_factory=lambda: Side("client", 1))
    server: Side = field(default_factory=lambda: Side("server", 2))
    status: str = "ok"
    notes: list[str] = field(default_factory=list)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.client, self.server

    @property
    def suite(self) -> Suite | None:
        code = self.server.hello.suite
        return None if code is None else cipher_suite(code)

    @property
    def uses_psk_13(self) -> bool:
        return hello.PRE_SHARED_KEY in self.server.hello.extensions

    def check_hellos(self) -> None:
        """Raise unless the capture holds every hello, from the first one on."""
        retries = self.server.count("HelloRetryRequest", "HelloVerifyRequest")
        if not self.client.count("ClientHello"):
            raise MissedError("a whole ClientHello")
        if not self.server.count("ServerHello"):
            raise UnfinishedError("the ServerHello")
        has_cookie = hello.COOKIE in self.client.hello.extensions
        if self.client.count("ClientHello") != retries + 1 or (has_cookie and not retries):
            raise MissedError("one of the hellos")

    @property
    def sizes(self) -> "Sizes":
        """An unknown suite is taken to have the usual tag and hash."""
        tag_B, hash_B = (suite.tag_B, suite.hash_B) if (suite := self.suite) else (16, 32)
        overhead_B, header_B = tag_B + 1, 4 if self.first.is_tcp else 12
        return Sizes(overhead_B, header_B, header_B + hash_B + overhead_B, 2 + overhead_B)

    @property
    def records(self) -> list[Record]:
        """Those of both sides, with retransmissions."""
        return [record for side in self.sides for record in side.records + side.extra]

    def flights(self) -> dict[int, list[Record]]:
        """The records of each flight, by its number."""
        numbered: dict[int, list[Record]] = {}
        for side in self.sides:
            for record in side.records:
                if record.label not in ("Alert", "early data"):
                    numbered.setdefault(record.flight, []).append(record)
        return numbered

    def stop(self, error: UnfinishedError, now_s: float) -> None:
        """Say why it did not finish. The capture goes on until ``now_s``."""
        cut = next((p for p in self.packets if len(p.data) < p.payload_B), None)
        is_seen_whole = not (cut or self.client.is_missed or self.server.is_missed)
        stall = self._stall(now_s) if is_seen_whole and not isinstance(error, MissedError) else None
        failure = str(error) if isinstance(error, FailedError) else None
        if stall or failure:
            self.status, self.notes = "failed", [", and ".join(filter(None, (stall, failure)))]
        else:
            lack = f"the snap length cuts packet {cut.number}" if cut else None
            self.status, self.notes = "cut-off", [lack or f"the capture lacks {error}"]

    def _stall(self, now_s: float) -> str | None:
        """Who stopped, if the other side waited for it in vain."""
        # A TLS 1.3 client may send its ChangeCipherSpec long before its flight.
        flights = self.flights()
        number = max((n for n in flights if flights[n][-1].label != "ChangeCipherSpec"), default=0)
        if not number or (number > 1 and number - 1 not in flights):
            return None
        sender, peer = self.sides if number % 2 else self.sides[::-1]
        flight = carriers(flights[number])
        since = [packet for packet in self.packets if packet.time_s >= flight[0].time_s]
        alerts = carriers([record for record in self.records if record.label == "Alert"])
        known = set(carriers(self.records))
        if not self.first.is_tcp and any(packet not in known for packet in since):
            return None
        own = [p for p in since if p.from_client == number % 2 and p.payload_B and p not in alerts]
        # TCP repeats single segments, and DTLS whole flights, whose last datagram is short.
        counts = Counter(p.seq if p.is_tcp else p.payload_B for p in own).values() or [1]
        sendings = max(counts) if self.first.is_tcp else median_low(counts)
        is_waiting = sendings > 1 or peer.is_unfinished or self._is_whole(flights[number], sender)
        stopped = peer if is_waiting else sender
        closing = next((p for p in since if p.flags & (FIN | RST) or p in alerts), None)
        if closing and closing.from_client == (stopped is self.client):
            return None
        wait_s = (closing.time_s if closing else now_s) - flight[-1].time_s
        patience_s = _GIVEN_UP_AFTER_S if closing else _STALLED_AFTER_S
        if wait_s < patience_s and sendings < _STALLED_AFTER_SENDINGS:
            return None
        if stopped is sender or peer.is_unfinished:
            return f"the {stopped.name}'s flight never arrived whole"
        what = "ClientHello" if flights[number][0].label == "ClientHello" else "flight"
        story = f"the {peer.name} never answered the {sender.name}'s {what}"
        if len(flight) > 1 and what == "ClientHello":
            story += f" in {len(flight)} {'segments' if self.first.is_tcp else 'datagrams'}"
        if sendings > 1:
            return f"{story}; the {sender.name} sent its {what} {sendings} times"
        return f"{story} for {wait_s:.0f} s"

    def _is_whole(self, flight: list[Record], sender: Side) -> bool:
        if sender.is_unfinished or not flight[-1].label.endswith("encrypted"):
            return flight[-1].label.endswith((*_LAST_OF_FLIGHT, "Finished"))
        # A library that joins its messages sends them all in one record.
        sizes_B = [record.body_B for record in flight if record.label == "encrypted"]
        return self.sizes.finished_B in sizes_B or sizes_B[0] > hello.LARGEST_EXTENSIONS_B


def carriers(records: list[Record]) -> list[Packet]:
    """The packets that first carried the records, in order of time."""
    packets = {packet for record in records for packet in record.packets}
    return sorted(packets, key=lambda packet: (packet.time_s, packet.number))


class Sizes(NamedTuple):
    """The sizes of an encrypted version 1.3 record's body that follow from the cipher suite."""

    overhead_B: int
    """The tag and the content type."""
    message_header_B: int
    finished_B: int
    alert_B: int

    def is_full(self, record: Record) -> bool:
        """Whether a TLS record is as long as it may be, so that its message goes on."""
        return record.body_B - self.overhead_B in _FULL_FRAGMENTS_B

    def is_padded(self, records: list[Record]) -> bool:
        """Padding makes the text with its content type a multiple of a block."""
        texts_B = [record.body_B - self.overhead_B + 1 for record in records]
        return len(records) > 1 and not any(size_B % _PADDING_BLOCK_B for size_B in texts_B)
