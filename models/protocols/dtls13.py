"""DTLS 1.3 (RFC 9147). The cookie's size and the first ClientHello are wolfSSL's."""

from dataclasses import replace
from functools import lru_cache

from ..wire import Flight, Framing, Handshake, Message, dtls
from ..wire.messages import EXTENSION_B, GROUP_B, bare, grown, retry_request, without_key_shares
from ..wire.records import Records, limited
from .tls13 import TLS13

_UNIFIED_HEADER_B = 1 + 2 + 2
_LEAST_CIPHERTEXT_B = 16
_RECORD_NUMBER_B = 16
_MOST_ACKED = 128
_COOKIE_B = EXTENSION_B + 2 + 1 + 2 + 32
"""The extension holds the first ClientHello's hash, its length, the cipher suite and a MAC."""


@lru_cache(maxsize=1024)
def _records(framing: Framing) -> tuple[Records, Records]:
    sealed_B = 1 + framing.tag_B
    least_B = max(0, _LEAST_CIPHERTEXT_B - sealed_B)
    records = dtls.records(framing, _UNIFIED_HEADER_B + sealed_B, framing.connection_id_B, least_B)
    return limited(records, framing, is_13=True)


def _needed_B(first_hello: Message) -> int:
    """The datagram that wolfSSL wants for a first ClientHello: it counts one header twice."""
    return dtls.unfragmented_B(first_hello) + dtls.PLAIN_RECORD_B


@lru_cache(maxsize=4096)
def _cookie_exchange(first: Message, hello: Message, framing: Framing) -> tuple[Flight, ...]:
    """One HelloRetryRequest carries the cookie, and asks for any key share that ``first`` lacks.

    A first ClientHello that would not fit a datagram has no key share.
    """
    is_repeated = asks_for_nothing = first is hello
    if first.parts.keys_B and _needed_B(first) > framing.datagram_B:
        first, asks_for_nothing = replace(without_key_shares(first), before=first.before), False
    cookie_B = _COOKIE_B + framing.hash_B + (0 if asks_for_nothing else GROUP_B)
    request = retry_request(cookie_B + (0 if asks_for_nothing else EXTENSION_B + GROUP_B))
    second = dtls.repeated(hello, cookie_B) if is_repeated else grown(hello, cookie_B)
    return (first,), (request,), (second,)


def _in_datagrams(tls: Handshake, framing: Framing) -> Handshake:
    """The client sends no data until an ACK lists each record of its last flight."""
    *opening, reply, last = dtls.with_fields(tls, framing)
    if framing.cookie:
        opening = [*_cookie_exchange(opening[0][0], opening[-1][0], framing)]
    client = _records(framing)[0]
    count = sum([-(-client.message_B(one) // framing.datagram_B) for one in last])
    ack = bare("ACK", 2 + _RECORD_NUMBER_B * min(count, _MOST_ACKED))
    obstacle = None
    if (size_B := _needed_B(opening[0][0])) > framing.datagram_B:
        obstacle = dtls.too_long(size_B, cookie_helps=not framing.cookie)
    return Handshake((*opening, reply, last, (ack,)), len(opening) + 2, obstacle)


DTLS13 = replace(
    TLS13,
    name="dtls13",
    label="DTLS 1.3",
    post_quantum_label="",
    records=_records,
    adapted=_in_datagrams,
    transport="udp",
    has_connection_ids=True,
    searched=False,
)
