"""A scenario's link, and the framing of its records."""

from dataclasses import replace
from typing import Any

from ..models.ble import ble_kbps, ble_rtt_ms
from ..models.energy import COVERAGE, Coverage
from ..models.transports.types import Link
from ..models.wire import Framing
from .scenario import Scenario
from .scenario.tables.server import MAX_FRAGMENT
from .server import is_stated, need_of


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
        network.frame_B,
        network.compressed_B,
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
    link, dtls, asked_B = link_of(scenario), scenario.dtls, scenario.build.max_fragment_B
    settings: dict[str, Any] = {
        "max_fragment_B": asked_B if scenario.library.max_fragment_in_tls13 else None,
        "tls12_max_fragment_B": asked_B,
        "tag_B": scenario.handshake.tag_B,
        "connection_id_B": dtls.connection_id_B,
        "cookie": dtls.cookie,
        "datagram_B": min(dtls.max_datagram_B, link.mtu_B - link.udp_header_B),
    }
    if is_stated(scenario):
        server = scenario.server
        settings |= {"max_record_B": server.max_record_B, "joins_records": server.joins_records}
        settings["honours_max_fragment"] = need_of(server, MAX_FRAGMENT).support == "default"
    shared = (name for name in Framing._fields if hasattr(scenario.library, name))
    return Framing(**{name: getattr(scenario.library, name) for name in shared} | settings)
