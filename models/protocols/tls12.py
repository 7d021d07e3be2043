"""TLS 1.2 (RFC 5246), with RFC 5077's tickets."""

from functools import partial

from ...data.algorithms import Algorithm
from ...data.combination import CREDENTIALS
from ..wire import Flight, Framing, Handshake, Message, Setup, hellos, messages
from ..wire.messages import HEADER_B, IN_CLEAR, SESSION_ID_B, bare
from .types import Protocol, tls_records

_FINISH = (messages.CHANGE_CIPHER_SPEC, bare("Finished", HEADER_B + 12))
_SERVER_HELLO_DONE = bare("ServerHelloDone", HEADER_B, IN_CLEAR)


def _full(setup: Setup, framing: Framing) -> Handshake:
    if (server := setup.server) is None:
        return _from_psk(setup, framing)
    hello_B = _client_hello_B(setup.kex, framing) + hellos.offer_B(setup, server, framing)
    accept_B = _server_hello_B(framing) + hellos.accept_B(setup)
    reply: Flight = (
        bare("ServerHello", accept_B, IN_CLEAR),
        hellos.server_certificate(setup, server, framing, in_clear=True),
    )
    if setup.kex.public_key_B:  # With RSA key transport, the certificate holds the only key.
        reply += (messages.server_key_exchange(setup.kex, server.leaf.key),)
    answer: Flight = (messages.client_key_exchange(setup.kex),)
    if client := setup.client:
        request_B = framing.tls12_certificate_request_B or round(framing.certificate_request_B)
        request_B += hellos.schemes_B(client, framing)
        reply += (bare("CertificateRequest", request_B, IN_CLEAR),)
        answer = (
            messages.certificate(client, framing.verifies_chain, in_clear=True),
            *answer,
            messages.certificate_verify(client.leaf.key, in_clear=True),
        )
    hello = (bare("ClientHello", hello_B, IN_CLEAR),)
    flights = (hello, (*reply, _SERVER_HELLO_DONE), answer + _FINISH, _FINISH)
    return Handshake(flights, ready_after=3)


def _from_psk(setup: Setup, framing: Framing) -> Handshake:
    """RFC 4279, or RFC 5489 with a key exchange."""
    kex, identity_B = setup.kex, 2 + setup.psk_identity_B
    hello = bare(
        "ClientHello", framing.tls12_psk_hello_B or _client_hello_B(kex, framing), IN_CLEAR
    )
    reply: Flight = (bare("ServerHello", _server_hello_B(framing), IN_CLEAR),)
    answer = bare("ClientKeyExchange", HEADER_B + identity_B, IN_CLEAR)
    if kex.components:
        reply += (messages.server_key_exchange(kex, None),)
        answer = messages.client_key_exchange(kex, identity_B)
    flights = ((hello,), (*reply, _SERVER_HELLO_DONE), (answer, *_FINISH), _FINISH)
    return Handshake(flights, ready_after=3)


def _resumed(kex: Algorithm, framing: Framing, _with_kex: bool) -> Handshake:
    """The abbreviated handshake, which has no way to add a fresh key exchange."""
    hello_B = _client_hello_B(kex, framing) + SESSION_ID_B + framing.ticket_B
    offer = bare("ClientHello", hello_B, IN_CLEAR)
    accept_B = framing.tls12_server_hello_B or framing.server_hello_B + SESSION_ID_B
    accept = bare("ServerHello", accept_B, IN_CLEAR)
    return Handshake(((offer,), (accept, *_FINISH), _FINISH), ready_after=2)


def _client_hello_B(kex: Algorithm, framing: Framing) -> int:
    return framing.tls12_client_hello_B or hellos.client_hello_B(kex, framing)


def _server_hello_B(framing: Framing) -> int:
    return framing.tls12_server_hello_B or framing.server_hello_B


def _ticket(ticket_B: int) -> Message:
    return bare("NewSessionTicket", HEADER_B + 4 + 2 + ticket_B, IN_CLEAR)


TLS12 = Protocol(
    name="tls12",
    label="TLS 1.2",
    auth_kind="signature",
    flights=_full,
    resumed_flights=_resumed,
    records=partial(tls_records, is_13=False),
    is_13=False,
    ticket=_ticket,
    credentials=CREDENTIALS,
    successor="tls13",
    caveat="Post-quantum TLS 1.2 is not a standard: only research libraries offer it.",
)
