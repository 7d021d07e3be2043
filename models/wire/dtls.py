"""What both versions of DTLS add to TLS's handshake: a cookie and connection IDs."""

from dataclasses import replace
from functools import lru_cache

from ...data.errors import InputError
from ...data.notice import Notice, obstacle
from . import Flight, Framing, Handshake, Message
from .messages import EXTENSION_B, HEADER_B, grown
from .records import FRAGMENT_HEADER_B, Records

PLAIN_RECORD_B = 13
"""The type, version, epoch, sequence number and length."""
_EMPTY_COOKIE_B = 1
_LEAST_ROOM_B = 32


def records(
    framing: Framing, protected_B: int, connection_id_B: int, least_content_B: int = 0
) -> tuple[Records, Records]:
    """The client's and the server's records. Only the client's carry a connection ID."""
    client_B = protected_B + connection_id_B
    if framing.datagram_B < client_B + _LEAST_ROOM_B:
        raise InputError(
            f"A datagram of {framing.datagram_B} B leaves no room beside {client_B} B of record",
            "Raise dtls.max_datagram_B and network.mtu_B, or lower dtls.connection_id_B.",
        )
    server = Records(PLAIN_RECORD_B, protected_B, framing.datagram_B, least_content_B)
    return server._replace(protected_B=client_B), server


@lru_cache(maxsize=16_384)
def repeated(hello: Message, extra_B: int) -> Message:
    """The second ClientHello. The client has its key already, and the server now gets to work."""
    return replace(grown(hello, extra_B), before=())


def with_fields(tls: Handshake, framing: Framing) -> list[Flight]:
    """TLS's flights, with the fields that DTLS adds to the hellos (RFC 9146, section 3)."""
    extension_B = EXTENSION_B + 1 if framing.connection_id_B else 0
    added_B = {
        "ClientHello": _EMPTY_COOKIE_B + extension_B,
        "ServerHello": extension_B + framing.connection_id_B,
    }
    return [
        (grown(first, added_B[first.name]) if first.name in added_B else first, *rest)
        for first, *rest in tls.flights
    ]


def unfragmented_B(hello: Message) -> int:
    """A ClientHello in one record."""
    return PLAIN_RECORD_B + FRAGMENT_HEADER_B + hello.body_B - HEADER_B


def too_long(size_B: int, cookie_helps: bool = False) -> Notice:
    """The obstacle of a ClientHello that must not be fragmented, and needs ``size_B``."""
    return obstacle("hello-needs-cookie" if cookie_helps else "hello-too-long", size_B=size_B)
