"""A handshake as messages, with the work that each one causes, and its certificate chains."""

from dataclasses import dataclass
from typing import NamedTuple

from ...data.algorithms import Algorithm
from ...data.notice import Notice

SIDES = ("client", "server")

# What DER adds to a key: an algorithm identifier, and the headers of a sequence and a bit string.
_USUAL_KEY_INFO_B = 22
_KEY_INFO_B = {"ECDSA": 26, "EdDSA": 12}


class Operation(NamedTuple):
    """``name`` is keygen, encaps, decaps, sign or verify."""

    algorithm: Algorithm
    name: str


class Parts(NamedTuple):
    """What bytes are spent on. Certificates' keys and signatures count as keys and signatures."""

    keys_B: int = 0
    ciphertexts_B: int = 0
    signatures_B: int = 0
    certificate_overhead_B: int = 0
    framing_B: int = 0


@dataclass(frozen=True, eq=False, slots=True)
class Message:
    """One handshake message. It hashes by identity, which keeps the caches of a search cheap."""

    name: str
    body_B: int
    """The message with its 4 B header."""
    size_B: int
    """The same in its records, once a protocol has framed it."""
    parts: Parts
    protected: bool
    """Whether its records are encrypted."""
    before: tuple[Operation, ...] = ()
    """What the sender must do before it can write the message."""
    after: tuple[Operation, ...] = ()
    """What the receiver does once it has read it."""


Flight = tuple[Message, ...]


class Handshake(NamedTuple):
    """Flights that alternate, the client's first."""

    flights: tuple[Flight, ...]
    ready_after: int
    """The flight after which the client may send its request."""
    obstacle: Notice | None = None
    """Why it cannot work as it is set up, and the remedy."""

    @property
    def up_B(self) -> int:
        """Record bytes from the client."""
        return sum([message.size_B for flight in self.flights[::2] for message in flight])

    @property
    def down_B(self) -> int:
        """Record bytes to the client."""
        return sum([message.size_B for flight in self.flights[1::2] for message in flight])

    @property
    def parts(self) -> Parts:
        """The bytes of both directions, by what they are spent on."""
        each = (message.parts for flight in self.flights for message in flight)
        return Parts(*map(sum, zip(*each, strict=True)))


class Certificate(NamedTuple):
    """A key, the algorithm that signed it, and the DER size. Nobody signs a raw key."""

    key: Algorithm
    issuer: Algorithm | None
    size_B: int


@dataclass(frozen=True, eq=False, slots=True)
class Chain:
    """The certificates that one end sends, leaf first, and the root that they lead to."""

    below_root: tuple[Certificate, ...]
    root: Certificate | None
    """None for a raw public key, which the other end holds in its place."""
    root_sent: bool
    sent_B: int

    @property
    def leaf(self) -> Certificate:
        """The certificate of the key that authenticates."""
        return self.below_root[0]

    @property
    def anchor(self) -> Certificate:
        """What the other end must hold to trust this chain."""
        return self.root or self.leaf

    @property
    def sent(self) -> tuple[Certificate, ...]:
        """What goes on the wire."""
        return (*self.below_root, self.root) if self.root and self.root_sent else self.below_root


def build_chain(
    leaf: Algorithm,
    root: Algorithm,
    overhead_B: int,
    intermediates: tuple[Algorithm, ...] = (),
    sizes_B: tuple[int, ...] = (),
    root_sent: bool = False,
) -> Chain:
    """The chain from ``leaf`` through ``intermediates`` (its issuer first) to ``root``.

    A certificate takes its key, its issuer's signature and ``overhead_B``, unless ``sizes_B``
    (leaf first) reaches it. Spare sizes are the root's if that is sent, and before it those of
    further intermediates with the root's algorithm.
    """
    spare = len(sizes_B) - 1 - len(intermediates) - root_sent
    keys = (leaf, *intermediates, *[root] * max(spare, 0), root)
    certificates = [
        Certificate(
            key,
            issuer,
            sizes_B[place]
            if place < len(sizes_B)
            else key.public_key_B + issuer.output_B + overhead_B,
        )
        for place, (key, issuer) in enumerate(zip(keys, (*keys[1:], root), strict=True))
    ]
    sent_B = sum(one.size_B for one in (certificates if root_sent else certificates[:-1]))
    return Chain(tuple(certificates[:-1]), certificates[-1], root_sent, sent_B)


def raw_key(key: Algorithm, size_B: int | None = None) -> Chain:
    """A raw public key (RFC 7250): a SubjectPublicKeyInfo, of ``size_B`` if that is known."""
    size_B = size_B or key.public_key_B + _KEY_INFO_B.get(key.family, _USUAL_KEY_INFO_B)
    return Chain((Certificate(key, None, size_B),), None, False, size_B)


class Setup(NamedTuple):
    """What the two ends negotiate. A chain is None unless that end has a key pair."""

    kex: Algorithm
    server: Chain | None
    client: Chain | None = None
    cached: bool = False
    server_key_stored: bool = False
    psk_identity_B: int = 0
    """Used where there is no server chain."""


class Offer(NamedTuple):
    """What ClientHello offers beside the key exchange that the server agrees to."""

    other_kex: Algorithm | None = None
    sends_other: bool = False
    """Whether it has a key share for ``other_kex``."""
    sends_agreed: bool = True
    """If not, the server asks for that key share with a HelloRetryRequest."""
    older_version: bool = False


class Framing(NamedTuple):
    """What is added to keys and signatures. The scenario's keys describe each field."""

    client_hello_B: float
    point_formats_B: int
    server_hello_B: int
    encrypted_extensions_B: int
    certificate_request_B: float
    lists_only_needed_schemes: bool
    hash_B: int
    middlebox_mode: bool
    kem_header_B: int
    ticket_B: int
    verifies_chain: bool
    psk_modes_B: int
    no_kex_groups_B: int
    tls12_client_hello_B: int | None
    tls12_psk_hello_B: int | None
    tls12_server_hello_B: int | None
    tls12_certificate_request_B: int | None
    tag_B: int
    connection_id_B: int
    cookie: bool
    datagram_B: int
    """The largest UDP payload that both ``dtls.max_datagram_B`` and the MTU allow."""
    max_fragment_B: int | None = None
    """The max_fragment_length that the client asks for in version 1.3."""
    tls12_max_fragment_B: int | None = None
    honours_max_fragment: bool = True
    max_record_B: int | None = None
    """The server's own limit."""
    joins_records: bool = False
    offer: Offer = Offer()

    def fragment_B(self, is_13: bool) -> int | None:
        """The max_fragment_length that the client asks for."""
        return self.max_fragment_B if is_13 else self.tls12_max_fragment_B
