"""A scenario's link, and the framing of its records."""

from dataclasses import fields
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
    keys = {one.name: getattr(network, one.name) for one in fields(Link)}
    interval_ms = network.connection_interval_ms or 0.0
    if network.rtt_ms is None:
        keys["rtt_ms"] = ble_rtt_ms(interval_ms, network.backhaul_rtt_ms)
    coverage = coverage_of(scenario)
    per_event_B = {"down_kbps": network.down_B_per_event, "up_kbps": network.up_B_per_event}
    for name, size_B in per_event_B.items():
        kbps = keys[name] or ble_kbps(interval_ms, size_B or 0.0)
        keys[name] = min(kbps, coverage.most_kbps) if coverage else kbps
    if coverage:
        keys["rtt_ms"] = max(keys["rtt_ms"], coverage.least_rtt_ms)
    return Link(**keys)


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
