"""A segment-level simulation of a handshake over TCP."""

from .packet_simulator import simulator_for
from .path import NetworkPath, TcpStack

__all__ = ["NetworkPath", "TcpStack", "simulator_for"]
