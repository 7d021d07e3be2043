"""The bytes of each message and flight of TLS 1.3, KEMTLS, KEMTLS-PDK and TLS 1.2."""

from .chains import build_chain
from .flights import full_handshake, resumed_handshake
from .messages import ENCRYPTED_RECORD_B, in_records, session_ticket
from .types import SIDES, Certificate, Chain, Flight, Handshake, Message, Operation, Parts, Setup

__all__ = [
    "ENCRYPTED_RECORD_B",
    "SIDES",
    "Certificate",
    "Chain",
    "Flight",
    "Handshake",
    "Message",
    "Operation",
    "Parts",
    "Setup",
    "build_chain",
    "full_handshake",
    "in_records",
    "resumed_handshake",
    "session_ticket",
]
