"""DTLS 1.3 (RFC 9147). The cookie's size and the first ClientHello are wolfSSL's."""

from dataclasses import replace
from functools import lru_cache

from ...data.algorithms import Algorithm
from ..wire import Flight, Framing, Handshake, Message, Parts, Records, Setup, dtls
from ..wire.hellos import KEY_SHARE_ENTRY_B
from ..wire.messages import EXTENSION_B, HEADER_B, IN_CLEAR, bare
from .tls13 import TLS13

_UNIFIED_HEADER_B = 1 + 2 + 2
_LEAST_CIPHERTEXT_B = 16
_RECORD_NUMBER_B = 16
_MOST_ACKED = 128
_GROUP_B = 2
_RETRY_REQUEST_B = HEADER_B + 2 + 32 + 1 + 2 + 1 + 2 + (EXTENSION_B + 2)
"""The fields of a ServerHello, and supported_versions."""
_COOKIE_B = EXTENSION_B + 2 + 1 + 2 + 32
"""The extension holds the first ClientHello's hash, its length, the cipher suite and a MAC."""


def _records(framing: Framing) -> tuple[Records, Records]:
    sealed_B = 1 + framing.tag_B
    least_B = max(0, _LEAST_CIPHERTEXT_B - sealed_B)
    return dtls.records(framing, _UNIFIED_HEADER_B + sealed_B, framing.connection_id_B, least_B)


def _needed_B(first_hello: Message) -> int:
    """The datagram that wolfSSL wants for a first ClientHello: it counts one header twice."""
    return dtls.unfragmented_B(first_hello) + dtls.PLAIN_RECORD_B


@lru_cache(maxsize=4096)
def _cookie_exchange(hello: Message, framing: Framing) -> tuple[Flight, ...]:
    """A first ClientHello that would not fit has no key share, and the server asks for one."""
    first, cookie_B, request_B = hello, _COOKIE_B + framing.hash_B, _RETRY_REQUEST_B
    if hello.parts.keys_B and _needed_B(hello) > framing.datagram_B:
        body_B = hello.body_B - hello.parts.keys_B - KEY_SHARE_ENTRY_B
        first = replace(hello, body_B=body_B, size_B=body_B, parts=Parts(framing_B=body_B))
        cookie_B += _GROUP_B
        request_B += EXTENSION_B + _GROUP_B
    request = bare("HelloRetryRequest", request_B + cookie_B, IN_CLEAR)
    return (first,), (request,), (dtls.repeated(hello, cookie_B),)


def _in_datagrams(tls: Handshake, framing: Framing) -> Handshake:
    """The client sends no data until an ACK lists each record of its last flight."""
    hello, reply = dtls.hellos(tls.flights, framing)
    opening = _cookie_exchange(hello, framing) if framing.cookie else ((hello,),)
    last, client = tls.flights[2], _records(framing)[0]
    count = sum([-(-client.message_B(one) // framing.datagram_B) for one in last])
    ack = bare("ACK", 2 + _RECORD_NUMBER_B * min(count, _MOST_ACKED))
    obstacle = None
    if (size_B := _needed_B(opening[0][0])) > framing.datagram_B:
        obstacle = dtls.too_long(size_B, cookie_helps=not framing.cookie)
    return Handshake((*opening, reply, last, (ack,)), len(opening) + 2, obstacle)


def _without_middlebox_mode(framing: Framing) -> Framing:
    return framing._replace(middlebox_mode=False) if framing.middlebox_mode else framing


def _full(setup: Setup, framing: Framing) -> Handshake:
    return _in_datagrams(TLS13.flights(setup, _without_middlebox_mode(framing)), framing)


def _resumed(kex: Algorithm, framing: Framing, with_kex: bool) -> Handshake:
    tls = TLS13.resumed_flights(kex, _without_middlebox_mode(framing), with_kex)
    return _in_datagrams(tls, framing)


DTLS13 = replace(
    TLS13,
    name="dtls13",
    label="DTLS 1.3",
    post_quantum_label="",
    flights=_full,
    resumed_flights=_resumed,
    records=_records,
    transport="udp",
    has_connection_ids=True,
    searched=False,
)
