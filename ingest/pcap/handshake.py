"""One handshake of a capture, as the readers of TLS and DTLS describe it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from . import hello
from .hello import Hello, Suite, cipher_suite
from .packets import Packet

CHANGE_CIPHER_SPEC, ALERT, HANDSHAKE, APPLICATION_DATA = 20, 21, 22, 23

# RFC 8446's limit, and those that max_fragment_length can ask for.
_FULL_FRAGMENTS_B = (512, 1024, 2048, 4096, 16384)
_MESSAGE_NAMES = {
    0: "HelloRequest",
    1: "ClientHello",
    2: "ServerHello",
    3: "HelloVerifyRequest",
    4: "NewSessionTicket",
    11: "Certificate",
    12: "ServerKeyExchange",
    13: "CertificateRequest",
    14: "ServerHelloDone",
    15: "CertificateVerify",
    16: "ClientKeyExchange",
    22: "CertificateStatus",
}
_LAST_OF_FLIGHT = ("ClientHello", "HelloRetryRequest", "HelloVerifyRequest", "ServerHelloDone")
_ALERTS = {
    0: "close_notify",
    10: "unexpected_message",
    20: "bad_record_mac",
    40: "handshake_failure",
    42: "bad_certificate",
    45: "certificate_expired",
    46: "certificate_unknown",
    47: "illegal_parameter",
    48: "unknown_ca",
    50: "decode_error",
    51: "decrypt_error",
    70: "protocol_version",
    71: "insufficient_security",
    80: "internal_error",
    112: "unrecognized_name",
    115: "unknown_psk_identity",
}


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

    def add_message(self, kind: int, body: bytes, packet: Packet, is_datagram: bool) -> str:
        """Take a whole message, and return its name."""
        name = self.take_start(kind, body, is_datagram)
        self.messages.append(Message(name, body, packet))
        if name in _LAST_OF_FLIGHT:
            self.flight += 2
        return name

    def take_start(self, kind: int, body: bytes, is_datagram: bool) -> str:
        """Take what the start of a message tells, and return its name."""
        if kind == hello.CLIENT_HELLO:
            self.hello = hello.client_hello(body, is_datagram)
        elif kind == hello.SERVER_HELLO:
            self.hello = hello.server_hello(body)
            if self.hello.is_retry:
                return "HelloRetryRequest"
        return message_name(kind)

    def add_record(self, record: Record, label: str) -> None:
        record.label, record.flight = label, self.flight
        self.records.append(record)

    def find(self, name: str) -> Message | None:
        """Its last message of this name."""
        for message in reversed(self.messages):
            if message.name == name:
                return message
        return None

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

    def stop(self, error: UnfinishedError) -> None:
        """Say why it did not finish."""
        if isinstance(error, FailedError):
            self.status, self.notes = "failed", [str(error)]
        elif cut := next((p for p in self.packets if len(p.data) < p.payload_B), None):
            self.status, self.notes = "cut-off", [f"the snap length cuts packet {cut.number}"]
        else:
            self.status, self.notes = "cut-off", [f"the capture lacks {error}"]


def message_name(kind: int) -> str:
    return _MESSAGE_NAMES.get(kind, f"message {kind}")


def fatal_alert(side: Side, record: Record) -> FailedError | None:
    """The failure that an alert record stands for. A warning is none."""
    number = record.packets[0].number
    if record.body_B != 2 or len(record.body) != 2:
        return FailedError(f"the {side.name} sent an encrypted alert in packet {number}")
    level, code = record.body
    if level == 1 and code:
        return None
    alert = _ALERTS.get(code, f"number {code}")
    return FailedError(f"the {side.name} sent the alert {alert} in packet {number}")


class Sizes(NamedTuple):
    """The sizes of an encrypted version 1.3 record's body that follow from the cipher suite."""

    overhead_B: int
    """The tag and the content type."""
    message_header_B: int
    hash_B: int

    @property
    def finished_B(self) -> int:
        return self.message_header_B + self.hash_B + self.overhead_B

    @property
    def alert_B(self) -> int:
        return 2 + self.overhead_B

    def is_full(self, record: Record) -> bool:
        """Whether a TLS record is as long as it may be, so that its message goes on."""
        return record.body_B - self.overhead_B in _FULL_FRAGMENTS_B


def sizes_of(handshake: Handshake) -> Sizes:
    """An unknown suite is taken to have the usual tag and hash."""
    suite = handshake.suite
    tag_B, hash_B = (suite.tag_B, suite.hash_B) if suite else (16, 32)
    return Sizes(tag_B + 1, 4 if handshake.first.is_tcp else 12, hash_B)
