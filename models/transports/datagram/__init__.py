"""A datagram-level simulation of a DTLS handshake over UDP."""

from .path import DatagramPath, udp_header_B
from .simulator import DatagramSimulator

__all__ = ["DatagramPath", "DatagramSimulator", "udp_header_B"]
