"""A scenario's link, and the transport that a protocol uses on it."""

from collections.abc import Callable
from dataclasses import fields, replace

from ..models.ble import ble_kbps, ble_rtt_ms
from ..models.energy import COVERAGE, Coverage
from ..models.protocols import PROTOCOLS, Protocol
from ..models.transports.datagram import DatagramPath, DatagramSimulator, udp_header_B
from ..models.transports.tcp import NetworkPath, TcpStack, simulator_for
from ..models.transports.types import Link, Transport
from ..models.wire import Framing
from .scenario import Scenario

_LINUX = TcpStack()
_STACK_KEYS = [one.name for one in fields(TcpStack) if one.name != "packet_ms"]


def coverage_of(scenario: Scenario) -> Coverage | None:
    """The scenario's coverage, or None where it is normal or the radio is not cellular."""
    return COVERAGE.get((scenario.radio.link, scenario.radio.coverage_level))


def link_of(scenario: Scenario) -> Link:
    """The link, no faster than the coverage allows. On BLE, connection events fill the gaps."""
    network = scenario.network
    interval_ms = network.connection_interval_ms or 0.0
    rtt_ms = network.rtt_ms
    link = Link(
        ble_rtt_ms(interval_ms, network.backhaul_rtt_ms) if rtt_ms is None else rtt_ms,
        network.down_kbps or ble_kbps(interval_ms, network.down_B_per_event or 0.0),
        network.up_kbps or ble_kbps(interval_ms, network.up_B_per_event or 0.0),
        network.loss_pct,
        network.down_delay_pct,
        network.mtu_B,
        network.header_B,
        network.loss_burst_segments,
        network.flow_control,
    )
    if (coverage := coverage_of(scenario)) is None:
        return link
    return replace(
        link,
        rtt_ms=max(link.rtt_ms, coverage.least_rtt_ms),
        down_kbps=min(link.down_kbps, coverage.most_kbps),
        up_kbps=min(link.up_kbps, coverage.most_kbps),
    )


def stack_of(scenario: Scenario) -> TcpStack:
    """The device's TCP."""
    tcp = scenario.tcp
    values = {name: getattr(tcp, name) for name in _STACK_KEYS}
    values["send_buffer_B"] = tcp.send_buffer_B or tcp.send_buffer_segments * tcp.mss_B
    return TcpStack(**values, packet_ms=scenario.device.packet_ms)


def framing_of(scenario: Scenario) -> Framing:
    """What the library and the scenario's settings add to keys and signatures."""
    link, dtls = link_of(scenario), scenario.dtls
    settings = {
        "tag_B": scenario.handshake.tag_B,
        "connection_id_B": dtls.connection_id_B,
        "cookie": dtls.cookie,
        "datagram_B": min(dtls.max_datagram_B, link.mtu_B - udp_header_B(link)),
    }
    return Framing._make(
        settings[name] if name in settings else getattr(scenario.library, name)
        for name in Framing._fields
    )


def _tcp(scenario: Scenario, link: Link, _protocol: Protocol) -> Transport:
    device = stack_of(scenario)
    client, server = (device, _LINUX) if scenario.device.role == "client" else (_LINUX, device)
    return simulator_for(
        NetworkPath(link, client, server, scenario.tcp.server_initial_window_segments)
    )


def _udp(scenario: Scenario, link: Link, protocol: Protocol) -> Transport:
    framing, device = framing_of(scenario), scenario.device
    client, server = protocol.records(framing)
    path = DatagramPath(
        link,
        framing.datagram_B,
        scenario.dtls.initial_rto_ms,
        (client.protected_B, server.protected_B),
        (device.packet_ms, 0.0) if device.role == "client" else (0.0, device.packet_ms),
    )
    return DatagramSimulator(path)


_TRANSPORTS: dict[str, Callable[[Scenario, Link, Protocol], Transport]] = {"tcp": _tcp, "udp": _udp}


class Network:
    """One link and its transports, each made when a protocol first needs it."""

    def __init__(self, scenario: Scenario, link: Link | None = None) -> None:
        self._scenario = scenario
        self.link = link or link_of(scenario)
        self._transports: dict[tuple[str, object], Transport] = {}

    def transport(self, protocol: str) -> Transport:
        """What carries ``protocol``."""
        carried = PROTOCOLS[protocol]
        kind = carried.transport, carried.records
        if kind not in self._transports:
            self._transports[kind] = _TRANSPORTS[carried.transport](
                self._scenario, self.link, carried
            )
        return self._transports[kind]
