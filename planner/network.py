"""A scenario's link, and the framing of its records."""

from dataclasses import replace

from ..models.ble import ble_kbps, ble_rtt_ms
from ..models.energy import COVERAGE, Coverage
from ..models.transports.types import Link
from ..models.wire import Framing
from .scenario import Scenario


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


def framing_of(scenario: Scenario) -> Framing:
    """What the library and the scenario's settings add to keys and signatures."""
    link, dtls = link_of(scenario), scenario.dtls
    settings = {
        "tag_B": scenario.handshake.tag_B,
        "connection_id_B": dtls.connection_id_B,
        "cookie": dtls.cookie,
        "datagram_B": min(dtls.max_datagram_B, link.mtu_B - link.udp_header_B),
    }
    return Framing._make(
        settings[name] if name in settings else getattr(scenario.library, name)
        for name in Framing._fields
    )
