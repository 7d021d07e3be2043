"""DTLS 1.2 (RFC 6347), with RFC 9146's connection IDs."""

from dataclasses import replace

from ...data.algorithms import Algorithm
from ..wire import Framing, Handshake, Records, Setup, dtls
from ..wire.messages import HEADER_B, IN_CLEAR, bare
from .tls12 import EXPLICIT_NONCE_B, TLS12

_COOKIE_B = 32
_HELLO_VERIFY_REQUEST = bare("HelloVerifyRequest", HEADER_B + 2 + 1 + _COOKIE_B, IN_CLEAR)


def _records(framing: Framing) -> tuple[Records, Records]:
    """A record with a connection ID also has an inner content type."""
    protected_B = dtls.PLAIN_RECORD_B + EXPLICIT_NONCE_B + framing.tag_B
    return dtls.records(
        framing, protected_B, framing.connection_id_B and framing.connection_id_B + 1
    )


def _in_datagrams(tls: Handshake, framing: Framing) -> Handshake:
    hello, reply = dtls.hellos(tls.flights, framing)
    flights, ready_after = ((hello,), reply, *tls.flights[2:]), tls.ready_after
    if framing.cookie:
        first, hello = hello, dtls.repeated(hello, _COOKIE_B)
        flights, ready_after = (
            ((first,), (_HELLO_VERIFY_REQUEST,), (hello,), *flights[1:]),
            ready_after + 2,
        )
    size_B = dtls.unfragmented_B(hello)
    return Handshake(
        flights, ready_after, dtls.too_long(size_B) if size_B > framing.datagram_B else None
    )


def _full(setup: Setup, framing: Framing) -> Handshake:
    return _in_datagrams(TLS12.flights(setup, framing), framing)


def _resumed(kex: Algorithm, framing: Framing, with_kex: bool) -> Handshake:
    return _in_datagrams(TLS12.resumed_flights(kex, framing, with_kex), framing)


DTLS12 = replace(
    TLS12,
    name="dtls12",
    label="DTLS 1.2",
    flights=_full,
    resumed_flights=_resumed,
    records=_records,
    transport="udp",
    has_connection_ids=True,
    searched=False,
    classical_only=True,
    successor="dtls13",
    caveat="",
)
