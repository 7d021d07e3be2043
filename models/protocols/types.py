"""What the rest of the code may ask of a protocol."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from ...data.algorithms import Algorithm
from ...data.combination import X509
from ..wire import Framing, Handshake, Message, Setup, hellos, messages
from ..wire.records import Records, framed, limited

_TLS_RECORD_B = 5
EXPLICIT_NONCE_B = 8


@lru_cache(maxsize=1024)
def tls_records(framing: Framing, is_13: bool = True) -> tuple[Records, Records]:
    """A header, TLS 1.3's inner content type or TLS 1.2's explicit nonce, and the tag."""
    either = Records(
        _TLS_RECORD_B, _TLS_RECORD_B + (1 if is_13 else EXPLICIT_NONCE_B) + framing.tag_B
    )
    return limited((either, either), framing, is_13)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A handshake protocol."""

    name: str
    label: str
    post_quantum_label: str = ""
    """Its name with post-quantum algorithms, where the literature has another: PQTLS."""
    auth_kind: str
    """What each end authenticates with: a ``signature`` or a ``kem``."""
    flights: Callable[[Setup, Framing], Handshake]
    """The handshake through the last Finished, without tickets or application data."""
    resumed_flights: Callable[[Algorithm, Framing, bool], Handshake]
    """The handshake from a ticket, with or without a fresh key exchange."""
    records: Callable[[Framing], tuple[Records, Records]] = tls_records
    """The client's and the server's."""
    ticket: Callable[[int], Message] = messages.session_ticket
    is_13: bool = True
    """Whether it builds on TLS 1.3, and so has key shares and HelloRetryRequest."""
    transport: str = "tcp"
    adapted: Callable[[Handshake, Framing], Handshake] = lambda handshake, _: handshake
    """What its transport adds to the flights."""
    has_connection_ids: bool = False
    credentials: tuple[str, ...] = (X509,)
    searched: bool = True
    """Whether ``choose`` tries it where the scenario names no protocol."""
    classical_only: bool = False
    """Whether no library gives it post-quantum algorithms, not even for research."""
    successor: str = ""
    """The version that a product moves to for post-quantum algorithms."""
    standard: bool = True
    post_quantum_standard: bool = False
    """Whether standards give it post-quantum algorithms, so that a product can ship them."""
    caveat: str = ""
    """What to know before shipping it with post-quantum algorithms."""
    stores_server_key: bool = False
    """Whether the client holds the server's key beforehand, and so needs no root."""

    @property
    def on_datagrams(self) -> bool:
        """Whether datagrams carry it, and not a byte stream."""
        return self.transport == "udp"

    def full(self, setup: Setup, framing: Framing) -> Handshake:
        """``flights`` in their records."""
        framing = self._own(framing)
        return self._on_the_wire(self.flights(setup, framing), setup.kex, framing)

    def resumed(self, kex: Algorithm, framing: Framing, with_kex: bool) -> Handshake:
        """``resumed_flights`` in their records."""
        framing = self._own(framing)
        return self._on_the_wire(self.resumed_flights(kex, framing, with_kex), kex, framing)

    def _own(self, framing: Framing) -> Framing:
        """DTLS has no middlebox mode (RFC 9147, section 5)."""
        is_dropped = framing.middlebox_mode and self.on_datagrams
        return framing._replace(middlebox_mode=False) if is_dropped else framing

    def _on_the_wire(self, handshake: Handshake, kex: Algorithm, framing: Framing) -> Handshake:
        handshake = hellos.negotiated(handshake, kex, framing, self.is_13)
        return framed(self.adapted(handshake, framing), self.records(framing))

    def request_B(self, payload_B: int, framing: Framing) -> int:
        """Application data from the client, in its records."""
        return self.records(framing)[0].size_B(payload_B)

    def reply_B(self, payload_B: int, framing: Framing) -> int:
        """Application data from the server, in its records."""
        return self.records(framing)[1].size_B(payload_B)

    def ticket_message_B(self, ticket_B: int, framing: Framing) -> int:
        """NewSessionTicket with a ticket of ``ticket_B``, in its records."""
        return self.records(framing)[1].message_B(self.ticket(ticket_B))

    def survives_new_address(self, framing: Framing) -> bool:
        """Whether the server still finds the session after the client's address has changed."""
        return self.has_connection_ids and framing.connection_id_B > 0
