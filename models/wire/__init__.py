"""The bytes of the messages from which the protocols build their flights."""

from .records import Records
from .types import (
    SIDES,
    Chain,
    Flight,
    Framing,
    Handshake,
    Message,
    Offer,
    Operation,
    Parts,
    Setup,
    build_chain,
    raw_key,
)

__all__ = [
    "SIDES",
    "Chain",
    "Flight",
    "Framing",
    "Handshake",
    "Message",
    "Offer",
    "Operation",
    "Parts",
    "Records",
    "Setup",
    "build_chain",
    "raw_key",
]
