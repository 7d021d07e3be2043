"""DTLS 1.2 (RFC 6347), with RFC 9146's connection IDs."""

from dataclasses import replace
from functools import lru_cache

from ..wire import Flight, Framing, Handshake, dtls
from ..wire.messages import HEADER_B, IN_CLEAR, bare
from ..wire.records import Records, limited
from .tls12 import TLS12
from .types import EXPLICIT_NONCE_B

_COOKIE_B = 32
_HELLO_VERIFY_REQUEST = bare("HelloVerifyRequest", HEADER_B + 2 + 1 + _COOKIE_B, IN_CLEAR)


@lru_cache(maxsize=1024)
def _records(framing: Framing) -> tuple[Records, Records]:
    """A record with a connection ID also has an inner content type."""
    protected_B = dtls.PLAIN_RECORD_B + EXPLICIT_NONCE_B + framing.tag_B
    connection_id_B = framing.connection_id_B and framing.connection_id_B + 1
    return limited(dtls.records(framing, protected_B, connection_id_B), framing, is_13=False)


def _in_datagrams(tls: Handshake, framing: Framing) -> Handshake:
    (hello,), *later = dtls.with_fields(tls, framing)
    cookie: tuple[Flight, ...] = ()
    if framing.cookie:
        cookie, hello = ((hello,), (_HELLO_VERIFY_REQUEST,)), dtls.repeated(hello, _COOKIE_B)
    size_B = dtls.unfragmented_B(hello)
    obstacle = dtls.too_long(size_B) if size_B > framing.datagram_B else None
    return Handshake((*cookie, (hello,), *later), tls.ready_after + len(cookie), obstacle)


DTLS12 = replace(
    TLS12,
    name="dtls12",
    label="DTLS 1.2",
    adapted=_in_datagrams,
    records=_records,
    transport="udp",
    has_connection_ids=True,
    searched=False,
    classical_only=True,
    successor="dtls13",
    caveat="",
)
