"""``[network]``, ``[radio]``, ``[tcp]`` and ``[dtls]``: what carries the handshake."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..keys import Known, Problem, Table, key

CELLULAR = ("nb-iot", "lte-m")
SMALLEST_SEGMENT_B = 48
LONGEST_RTT_MS = 600_000
_LINKS = ("wired", *CELLULAR, "ble", "thread", "wifi")


@dataclass(frozen=True)
class Network(Table):
    """``[network]``: the link between the device and its peer."""

    preset_kind = "networks"

    preset: str = key("broadband", "Network preset.")
    link: str = key("wired", "Picks the default radio.", choices=_LINKS)
    rtt_ms: float | None = key(None, "Round-trip time.", maximum=LONGEST_RTT_MS)
    down_kbps: float | None = key(None, "Rate towards the client.", minimum=0.01)
    up_kbps: float | None = key(None, "Rate from the client.", minimum=0.01)
    loss_pct: float = key(0.0, "Packet loss, each way.", maximum=99.99)
    loss_burst_segments: int = key(1, "The most TCP segments lost together.", minimum=1, maximum=64)
    flow_control: bool = key(False, "The link blocks senders, so queueing runs no timer.")
    down_delay_pct: float = key(50.0, "Share of the RTT towards the client.", maximum=100)
    mtu_B: int = key(1500, "Largest IP packet.", minimum=88, maximum=65_535)
    header_B: int = key(40, "IP and TCP headers: 40 for IPv4, 60 for IPv6.", maximum=1000)
    frame_B: int = key(0, "6LoWPAN: IP bytes in a fragment; 0 for none.", maximum=65_535)
    compressed_B: int = key(0, "6LoWPAN: what header compression saves.", maximum=48)
    connection_interval_ms: float | None = key(
        None, "BLE: time between events. Gives the default RTT and rates.", minimum=1, maximum=4000
    )
    down_B_per_event: float | None = key(None, "BLE: IP bytes towards the client.", minimum=5)
    up_B_per_event: float | None = key(None, "BLE: IP bytes from the client.", minimum=5)
    backhaul_rtt_ms: float = key(0.0, "BLE: RTT from the gateway on.", maximum=LONGEST_RTT_MS)
    server_delay_ms: float = key(0.0, "A busy server's wait before it answers.", maximum=1e6)
    nat_timeout_s: float | None = key(
        None, "An idle session dies after this, unless it has a connection ID.", above=0
    )
    tcp_nat_timeout_s: float | None = key(None, "The same, where TCP's differs.", above=0)

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"tcp_nat_timeout_s": typed["nat_timeout_s"]} if "nat_timeout_s" in typed else {}

    def problems(self, known: Known) -> Iterator[Problem]:
        if self.mtu_B < (least_B := self.header_B + SMALLEST_SEGMENT_B):
            yield "mtu_B", "network.mtu_B leaves no room for data", f"Give at least {least_B}."
        for name, per_event in (
            ("rtt_ms", self.connection_interval_ms),
            ("down_kbps", self.down_B_per_event),
            ("up_kbps", self.up_B_per_event),
        ):
            if getattr(self, name) is None and not (self.connection_interval_ms and per_event):
                yield name, f"the network has no {name}", "Give it, or name a preset that has one."


_RADIO_FOR = {
    "nb-iot": "nrf9160-nb-iot",
    "lte-m": "nrf9160-lte-m",
    "ble": "nrf52840-ble",
    "thread": "nrf52840-thread",
    "wifi": "esp32-c3-wifi",
    "wired": "ethernet",
}
_power = partial(key, minimum=-50, maximum=36)


@dataclass(frozen=True)
class Radio(Table):
    """``[radio]``: the device's radio."""

    preset_kind = "radios"

    preset: str = key("", "Radio preset. Default: follows the network.")
    sleep: str = key("psm", "Cellular sleep mode.", choices=("psm", "edrx"))
    release_assistance: bool = key(False, "The modem disconnects at once, skipping the tail.")
    coverage_level: int = key(0, "Cellular coverage: 0 normal, 1 extended, 2 extreme.", maximum=2)
    tx_dBm: float | None = _power(None, "Transmit power. Default: rated_dBm.")
    link: str = key("wired", "Kind of radio.", choices=tuple(_RADIO_FOR))
    chip: str = key("", "Name prefix of devices that contain this radio and share its sleep_uA.")
    supply_V: float = key(3.3, "Voltage for the currents.", above=0)
    rated_dBm: float = _power(0.0, "Transmit power for transmit_mA.")
    max_dBm: float | None = _power(None, "Highest transmit power.")
    transmit_mA: float | None = key(None, "Transmit current.")
    transmit_floor_mA: float = key(0.0, "Transmit current at the lowest power.")
    receive_mA: float | None = key(None, "Receive current.")
    waiting_mA: float | None = key(None, "Mean current between packets.")
    peak_mA: float | None = key(None, "Highest pulse at rated_dBm.")
    air_up_kbps: float | None = key(None, "Rate while transmitting.", above=0)
    air_down_kbps: float | None = key(None, "Rate while receiving.", above=0)
    packet_overhead_B: float = key(0.0, "A packet's framing on the air.")
    wake_mJ: float = key(0.0, "Waking and joining the network.")
    tail_s: float = key(0.0, "Time connected after a report.")
    tail_mA: float = key(0.0, "Mean current during the tail.")
    sleep_uA: float = key(0.0, "Current asleep, or in PSM.")
    edrx_uA: float | None = key(None, "Mean current in eDRX.")

    @staticmethod
    def default_preset(earlier: Any) -> str:
        return _RADIO_FOR[earlier.network.link]


_buffer = partial(key, minimum=SMALLEST_SEGMENT_B)
_window = partial(key, maximum=1_000_000)
_timeout = partial(key, minimum=10, maximum=120_000)


@dataclass(frozen=True)
class Tcp(Table):
    """``[tcp]``: the device's TCP stack. Its peer runs Linux."""

    preset_kind = "tcp_stacks"

    preset: str = key("lwip", "TCP stack preset. Default: the device's.")
    mss_B: int = _buffer(1460, "Maximum segment size.", maximum=65_495)
    receive_window_B: int = _buffer(65_535, "Receive window.")
    server_initial_window_segments: int | None = _window(
        None, "The server's initial window. Default: its stack's, or 1 after 3 SYN-ACKs.", minimum=1
    )
    send_buffer_B: int | None = _buffer(None, "Send buffer. Default: send_buffer_segments.")
    send_buffer_segments: int = key(2, "Send buffer, if sized by the MSS.", minimum=1)
    initial_window_segments: int = _window(10, "Initial congestion window; 0 for unlimited.")
    slow_start_threshold_segments: int = _window(0, "End of slow start; 0 for the first loss.")
    initial_rto_ms: float = _timeout(1000.0, "Initial retransmission timeout (RTO).")
    min_rto_ms: float = _timeout(200.0, "The RTO's least margin over the RTT.")
    rto_backoff: float = key(2.0, "RTO multiplier after a timeout.", minimum=1, maximum=10)
    measures_rtt: bool = key(True, "The RTO follows the measured RTT.")
    retries: int = key(15, "Retransmission limit of a segment.", maximum=100)
    syn_retries: int = key(6, "Retransmission limit of a SYN or SYN-ACK.", maximum=100)
    delayed_ack_ms: float = key(40.0, "ACK delay for a single segment.", maximum=10_000)
    quick_acks: int = key(0, "A flight's first segments, acknowledged at once.", unit="segments")
    recovery: str = key("dupack", "Loss detection.", choices=("rack", "dupack", "timeout"))
    selective_acks: bool = key(False, "Sends SACKs, which the peer's RACK needs.")
    timestamps: bool = key(False, "Times retransmitted segments by timestamp.")
    half_window_segments: bool = key(False, "Limits segments to half the peer's window.")
    model: str = key("standard", "The RFCs' rules, or Zephyr 4's.", choices=("standard", "zephyr"))
    nagle: bool = key(False, "Nagle's algorithm; only with the zephyr model.")
    randomized_rto: bool = key(False, "The RTO is 1 to 1.5 times initial_rto_ms.")
    syn_backoff: bool = key(True, "rto_backoff also applies to the SYN.")
    connect_timeout_ms: float = key(0.0, "When connect() gives up; 0 for no limit.")

    def problems(self, known: Known) -> Iterator[Problem]:
        if self.nagle and self.model != "zephyr":
            yield "nagle", "tcp.nagle is simulated only for Zephyr 4", "Remove it, or use zephyr-4."

    @staticmethod
    def default_preset(earlier: Any) -> str:
        return str(earlier.device.tcp_preset)


@dataclass(frozen=True)
class Dtls(Table):
    """``[dtls]``: the settings of both ends. TLS ignores them."""

    connection_id_B: int = key(0, "What the client puts on each record; 0 for none.", maximum=255)
    cookie: bool = key(True, "The server asks for a second ClientHello.")
    max_datagram_B: int = key(
        1400, "Largest UDP payload, if the MTU allows it.", minimum=64, maximum=16_384
    )
    initial_rto_ms: float = key(
        1000.0, "Initial retransmission timeout (RTO).", minimum=10, maximum=600_000
    )
