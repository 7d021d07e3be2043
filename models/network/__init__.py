"""A segment-level simulation of a handshake over TCP."""

from .types import (
    Conversation,
    Event,
    Flight,
    Link,
    LossOutcome,
    Message,
    NetworkPath,
    Outcome,
    TcpStack,
    Traffic,
)

__all__ = [
    "Conversation",
    "Event",
    "Flight",
    "Link",
    "LossOutcome",
    "Message",
    "NetworkPath",
    "Outcome",
    "TcpStack",
    "Traffic",
]
