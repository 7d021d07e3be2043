"""The size of each message: RFC 8446 for TLS 1.3, RFC 5246 for TLS 1.2, RFC 7924 for caching.

They are without records, which each protocol adds. The builders are cached, so that a search meets
the same few objects again and again.
"""

from dataclasses import replace
from functools import lru_cache

from ...data.algorithms import Algorithm
from . import Chain, Message, Operation, Parts

HEADER_B = 4
RECORD_CONTENT_B = 16_384
EXTENSION_B = 4
"""An extension's type and length."""
GROUP_B = 2
KEY_SHARE_ENTRY_B = GROUP_B + 2

IN_CLEAR = True

SESSION_ID_B = 32
_FINGERPRINT_B = 1 + 32
CACHED_OFFER_B = 4 + 2 + 1 + _FINGERPRINT_B
CACHED_ACCEPT_B = 4 + 2 + 1
PSK_ACCEPT_B = 4 + 2
RAW_KEY_OFFER_B = 4 + 1 + 1
RAW_KEY_ACCEPT_B = 4 + 1
_STORED_KEY_OFFER_B = 39
_SIGNATURE_HEADER_B = 2 + 2

_cached = lru_cache(maxsize=16_384)
_NOTHING = Parts()


def _message(
    name: str,
    in_clear: bool,
    framing_B: int,
    content: Parts = _NOTHING,
    before: tuple[Operation, ...] = (),
    after: tuple[Operation, ...] = (),
) -> Message:
    body_B = framing_B + sum(content)
    parts = content._replace(framing_B=framing_B)
    return Message(name, body_B, body_B, parts, not in_clear, before, after)


@_cached
def bare(name: str, body_B: int, in_clear: bool = False) -> Message:
    """A message that carries no key, ciphertext or signature."""
    return _message(name, in_clear, body_B)


CHANGE_CIPHER_SPEC = bare("ChangeCipherSpec", 1, IN_CLEAR)


@_cached
def grown(message: Message, extra_B: int) -> Message:
    """The same message with further fields."""
    parts = message.parts._replace(framing_B=message.parts.framing_B + extra_B)
    body_B = message.body_B + extra_B
    return replace(message, body_B=body_B, size_B=body_B, parts=parts)


@_cached
def with_key_share(hello: Message, kex: Algorithm) -> Message:
    """A ClientHello with one more key share."""
    body_B = hello.body_B + kex.public_key_B
    parts = hello.parts._replace(keys_B=hello.parts.keys_B + kex.public_key_B)
    before = (*hello.before, Operation(kex, "keygen"))
    return grown(replace(hello, body_B=body_B, parts=parts, before=before), KEY_SHARE_ENTRY_B)


@_cached
def without_key_shares(hello: Message) -> Message:
    """A ClientHello that only lists its groups."""
    shares = sum([one.name == "keygen" for one in hello.before])
    body_B = hello.body_B - hello.parts.keys_B - shares * KEY_SHARE_ENTRY_B
    return _message(hello.name, IN_CLEAR, body_B)


def retry_request(extensions_B: int) -> Message:
    """The fields of a ServerHello, supported_versions, and further extensions."""
    fields_B = HEADER_B + 2 + 32 + 1 + 2 + 1 + 2 + (EXTENSION_B + 2)
    return bare("HelloRetryRequest", fields_B + extensions_B, IN_CLEAR)


def psk_offer_B(ticket_B: int, hash_B: int) -> int:
    """The extensions psk_key_exchange_modes and pre_shared_key, with one ticket and its binder."""
    return (4 + 2) + (4 + 2 + 2 + ticket_B + 4 + 2 + 1 + hash_B)


def session_ticket(ticket_B: int) -> Message:
    """NewSessionTicket: a lifetime, an age, a nonce of 8 B, the ticket and no extension."""
    return bare("NewSessionTicket", HEADER_B + 4 + 4 + 1 + 8 + 2 + ticket_B + 2)


@_cached
def client_hello(kex: Algorithm, framing_B: int, stored_key: Algorithm | None = None) -> Message:
    """With the ephemeral key and, in KEMTLS-PDK, a ciphertext to the server's ``stored_key``."""
    keygen = Operation(kex, "keygen")
    if stored_key is None:
        return _message("ClientHello", IN_CLEAR, framing_B, Parts(kex.public_key_B), (keygen,))
    return _message(
        "ClientHello",
        IN_CLEAR,
        framing_B + _STORED_KEY_OFFER_B,
        Parts(kex.public_key_B, stored_key.output_B),
        (keygen, Operation(stored_key, "encaps")),
        (Operation(stored_key, "decaps"),),
    )


@_cached
def ciphertext(name: str, kem: Algorithm, framing_B: int, in_clear: bool = False) -> Message:
    """A message whose sender encapsulates and whose receiver decapsulates."""
    work = (Operation(kem, "encaps"),), (Operation(kem, "decaps"),)
    return _message(name, in_clear, framing_B, Parts(ciphertexts_B=kem.output_B), *work)


@_cached
def certificate(chain: Chain, verified: bool, in_clear: bool = False) -> Message:
    """The receiver verifies every certificate but the root. ``in_clear`` is TLS 1.2's form."""
    keys_B = signatures_B = 0
    for one in chain.sent:
        # A size that was typed may be too small for what the certificate should hold.
        key_B = min(one.key.public_key_B, one.size_B)
        keys_B += key_B
        signatures_B += min(one.issuer.output_B, one.size_B - key_B) if one.issuer else 0
    content = Parts(keys_B, 0, signatures_B, chain.sent_B - keys_B - signatures_B)
    list_B, entry_B = (3, 3) if in_clear else (1 + 3, 3 + 2)
    if in_clear and chain.root is None:
        list_B = 0  # RFC 7250 puts the key in place of the list.
    issuers = [one.issuer for one in chain.below_root if one.issuer and verified]
    checks = tuple(Operation(issuer, "verify") for issuer in issuers)
    framing_B = HEADER_B + list_B + entry_B * len(chain.sent)
    return _message("Certificate", in_clear, framing_B, content, after=checks)


def cached_certificate(in_clear: bool = False) -> Message:
    """A fingerprint in place of the chain."""
    return bare("Certificate", HEADER_B + _FINGERPRINT_B, in_clear)


@_cached
def certificate_verify(signer: Algorithm, in_clear: bool = False) -> Message:
    """A signature of the transcript."""
    return _message(
        "CertificateVerify",
        in_clear,
        HEADER_B + _SIGNATURE_HEADER_B,
        Parts(signatures_B=signer.output_B),
        (Operation(signer, "sign"),),
        (Operation(signer, "verify"),),
    )


@_cached
def server_key_exchange(kex: Algorithm, signer: Algorithm | None) -> Message:
    """TLS 1.2's ephemeral key, after three bytes that name its group.

    It is signed, or with a pre-shared key it follows an empty identity hint.
    """
    framing_B = HEADER_B + 3 + _length_B(kex.public_key_B)
    name, keygen = "ServerKeyExchange", Operation(kex, "keygen")
    if signer is None:
        return _message(name, IN_CLEAR, framing_B + 2, Parts(kex.public_key_B), (keygen,))
    return _message(
        name,
        IN_CLEAR,
        framing_B + _SIGNATURE_HEADER_B,
        Parts(keys_B=kex.public_key_B, signatures_B=signer.output_B),
        (keygen, Operation(signer, "sign")),
        (Operation(signer, "verify"),),
    )


def client_key_exchange(kex: Algorithm, identity_B: int = 0) -> Message:
    """TLS 1.2's ciphertext, after the identity of any pre-shared key."""
    framing_B = HEADER_B + identity_B + _length_B(kex.output_B)
    return ciphertext("ClientKeyExchange", kex, framing_B, IN_CLEAR)


def _length_B(size_B: int) -> int:
    return 1 if size_B < 256 else 2
