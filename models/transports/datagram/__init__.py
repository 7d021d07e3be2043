"""A datagram-level simulation of a DTLS handshake over UDP."""

from .path import DatagramPath
from .simulator import DatagramSimulator

__all__ = ["DatagramPath", "DatagramSimulator"]
