"""IPv6 over Bluetooth Low Energy (RFC 7668)."""

from .types import Link

IPV6_MTU_B = 1280
IPV6_TCP_HEADER_B = 60


def ble_link(
    connection_interval_ms: float,
    down_B_per_event: float,
    up_B_per_event: float,
    backhaul_rtt_ms: float = 0.0,
) -> Link:
    """The link as TCP sees it on average.

    The radios meet once a connection interval, and each meeting moves a limited number of bytes.
    A packet and its answer wait for one meeting each, so a round trip is two intervals.
    """
    return Link(
        rtt_ms=2 * connection_interval_ms + backhaul_rtt_ms,
        down_kbps=8 * down_B_per_event / connection_interval_ms,
        up_kbps=8 * up_B_per_event / connection_interval_ms,
        mtu_B=IPV6_MTU_B,
        header_B=IPV6_TCP_HEADER_B,
    )
