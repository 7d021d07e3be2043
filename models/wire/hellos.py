"""The parts of a handshake that several protocols share."""

from functools import lru_cache

from ...data.algorithms import Algorithm
from . import Chain, Flight, Framing, Handshake, Message, Setup, messages
from .messages import (
    EXTENSION_B,
    GROUP_B,
    HEADER_B,
    IN_CLEAR,
    KEY_SHARE_ENTRY_B,
    SESSION_ID_B,
    bare,
    grown,
)

_KEY_SHARE_B = EXTENSION_B + KEY_SHARE_ENTRY_B
_KEY_SHARE_OFFER_B = _KEY_SHARE_B + 2
_SUPPORTED_GROUPS_B = EXTENSION_B + 2 + GROUP_B
_MAX_FRAGMENT_B = EXTENSION_B + 1
_OLDER_VERSION_B = 2 + 2
"""The version, and a cipher suite for it."""


@lru_cache(maxsize=4096)
def hellos(
    kex: Algorithm,
    framing: Framing,
    offer_B: int,
    accept_B: int,
    extensions_B: int = 0,
    stored_key: Algorithm | None = None,
) -> tuple[Flight, Flight]:
    """ClientHello, and the reply through EncryptedExtensions, each with further extensions."""
    session_id_B = SESSION_ID_B * framing.middlebox_mode
    client_B = client_hello_B(kex, framing) + session_id_B + offer_B
    server_B = framing.server_hello_B + session_id_B + accept_B
    return (messages.client_hello(kex, client_B, stored_key),), (
        messages.ciphertext("ServerHello", kex, server_B, IN_CLEAR),
        *middlebox_ccs(framing),
        bare("EncryptedExtensions", framing.encrypted_extensions_B + extensions_B),
    )


def through_certificate(setup: Setup, server: Chain, framing: Framing) -> tuple[Flight, Flight]:
    """ClientHello, and the reply through the server's Certificate."""
    hello, reply = hellos(setup.kex, framing, offer_B(setup, server, framing), 0, accept_B(setup))
    if setup.client:
        reply += (certificate_request(setup.client, framing),)
    return hello, (*reply, server_certificate(setup, server, framing))


def resumed(kex: Algorithm, framing: Framing, with_kex: bool) -> Handshake:
    """TLS 1.3's handshake from a ticket."""
    return from_psk(kex, framing, framing.ticket_B, with_kex)


def from_psk(kex: Algorithm, framing: Framing, identity_B: int, with_kex: bool = True) -> Handshake:
    """TLS 1.3's handshake from a pre-shared key, in which nobody sends a certificate."""
    psk_B = messages.psk_offer_B(identity_B, framing.hash_B) - framing.psk_modes_B
    (offer,), reply = hellos(kex, framing, psk_B, messages.PSK_ACCEPT_B)
    if not kex.components:
        unsent_B = _KEY_SHARE_OFFER_B + _SUPPORTED_GROUPS_B - framing.no_kex_groups_B
        offer = bare(offer.name, offer.body_B - unsent_B, IN_CLEAR)
        reply = (bare("ServerHello", reply[0].body_B - _KEY_SHARE_B, IN_CLEAR), *reply[1:])
    elif not with_kex:
        offer = bare(offer.name, offer.body_B - kex.public_key_B, IN_CLEAR)
        reply = (bare("ServerHello", reply[0].body_B - kex.output_B, IN_CLEAR), *reply[1:])
    last = finished(framing)
    return Handshake(((offer,), (*reply, last), (*middlebox_ccs(framing), last)), ready_after=2)


def negotiated(handshake: Handshake, kex: Algorithm, framing: Framing, is_13: bool) -> Handshake:
    """The handshake with ``framing.offer``, and with any max_fragment_length."""
    other, sends_other, sends_agreed, older_version = framing.offer
    asked_B = _MAX_FRAGMENT_B * bool(framing.fragment_B(is_13))
    if not (other or asked_B or older_version):
        return handshake
    (hello, *early), reply, *later = handshake.flights
    if asked_B and framing.honours_max_fragment:
        name = "EncryptedExtensions" if is_13 else "ServerHello"
        reply = tuple([grown(one, asked_B) if one.name == name else one for one in reply])
    hello = grown(hello, asked_B + older_version * _OLDER_VERSION_B)
    retry: tuple[Flight, ...] = ()
    if other:
        adds_curve = other.family == "ECDH" != kex.family
        hello = grown(hello, GROUP_B + adds_curve * framing.point_formats_B)
        if is_13 and not sends_agreed:
            first = messages.with_key_share(messages.without_key_shares(hello), other)
            request_B = EXTENSION_B + GROUP_B + SESSION_ID_B * framing.middlebox_mode
            retry = ((first,), (messages.retry_request(request_B),))
        elif sends_other:
            hello = messages.with_key_share(hello, other)
    flights = (*retry, (hello, *early), reply, *later)
    return Handshake(flights, handshake.ready_after + len(retry))


def client_hello_B(kex: Algorithm, framing: Framing) -> int:
    """ClientHello without its key share."""
    return round(framing.client_hello_B) + (kex.family == "ECDH") * framing.point_formats_B


def offer_B(setup: Setup, server: Chain, framing: Framing) -> int:
    """What the credentials add to ClientHello."""
    raw_keys_B = _raw_keys(setup) * messages.RAW_KEY_OFFER_B
    return schemes_B(server, framing) + setup.cached * messages.CACHED_OFFER_B + raw_keys_B


def accept_B(setup: Setup) -> int:
    """What the credentials add to the server's extensions."""
    return setup.cached * messages.CACHED_ACCEPT_B + _raw_keys(setup) * messages.RAW_KEY_ACCEPT_B


def _raw_keys(setup: Setup) -> int:
    return sum([chain.root is None for chain in (setup.server, setup.client) if chain])


def server_certificate(
    setup: Setup, server: Chain, framing: Framing, in_clear: bool = False
) -> Message:
    """The server's chain, or its fingerprint where the client has cached it."""
    if setup.cached:
        return messages.cached_certificate(in_clear)
    return messages.certificate(server, framing.verifies_chain, in_clear)


def certificate_request(client: Chain, framing: Framing) -> Message:
    """The server's request for the client's chain."""
    body_B = round(framing.certificate_request_B) + schemes_B(client, framing)
    return bare("CertificateRequest", body_B)


def encapsulation(receiver: Chain, framing: Framing) -> Message:
    """A ciphertext to the key in the receiver's certificate."""
    name = "KEMEncapsulation"
    return messages.ciphertext(name, receiver.leaf.key, framing.kem_header_B)


def finished(framing: Framing) -> Message:
    """TLS 1.3's Finished."""
    return bare("Finished", HEADER_B + framing.hash_B)


def middlebox_ccs(framing: Framing) -> Flight:
    """The ChangeCipherSpec that makes TLS 1.3 look like TLS 1.2 to a middlebox."""
    return (messages.CHANGE_CIPHER_SPEC,) if framing.middlebox_mode else ()


def schemes_B(chain: Chain, framing: Framing) -> int:
    """What the chain's further signature schemes add to a list of them."""
    if not framing.lists_only_needed_schemes:
        return 0
    return 2 * (len({chain.anchor.key, *(one.key for one in chain.below_root)}) - 1)
