"""The two ends of a TCP connection, and what they and the link agree on in each direction."""

from dataclasses import dataclass

from ....data.errors import InputError
from ..types import Link


@dataclass(frozen=True)
class TcpStack:
    """One end's TCP. The defaults are Linux's."""

    mss_B: int = 1460
    receive_window_B: int = 65535
    send_buffer_B: int = 4_194_304
    initial_window_segments: int = 10
    """0 for a stack without congestion control."""
    slow_start_threshold_segments: int = 0
    """0 where slow start lasts until the first loss."""
    initial_rto_ms: float = 1000.0
    min_rto_ms: float = 200.0
    rto_backoff: float = 2.0
    measures_rtt: bool = True
    """False for a stack whose RTO stays at ``initial_rto_ms`` whatever the RTT."""
    retries: int = 15
    syn_retries: int = 6
    delayed_ack_ms: float = 40.0
    quick_acks: int = 16
    """Segments at the start of a connection that are acknowledged at once."""
    recovery: str = "rack"
    """``rack`` with tail-loss probes, ``dupack`` (three duplicate ACKs) or ``timeout`` alone."""
    selective_acks: bool = True
    timestamps: bool = True
    half_window_segments: bool = True
    """Whether it keeps its segments to half the peer's window."""
    model: str = "standard"
    """``standard`` follows the RFCs in whole segments; ``zephyr`` follows Zephyr 4's source."""
    nagle: bool = False
    """Whether a short segment waits for all ACKs. Only the ``zephyr`` model has this."""
    randomized_rto: bool = False
    """Whether the RTO is drawn between 1 and 1.5 times ``initial_rto_ms``."""
    syn_backoff: bool = True
    """Whether ``rto_backoff`` also applies to the client's SYN."""
    connect_timeout_ms: float = 0.0
    """When a blocking ``connect()`` gives up; 0 for no limit."""
    packet_ms: float = 0.0
    """CPU time from a packet's arrival until the stack has processed it."""

    @property
    def median_rto_ms(self) -> float:
        """The initial RTO of the median connection."""
        return self.initial_rto_ms * (1.25 if self.randomized_rto else 1)


@dataclass(frozen=True)
class NetworkPath:
    """Two TCP stacks and the link between them."""

    link: Link
    client: TcpStack = TcpStack()
    server: TcpStack = TcpStack()
    server_initial_window_segments: int | None = None
    """Sets the server's initial congestion window, even after SYN-ACK retransmissions."""


MAX_SEGMENTS = 100_000
UNLIMITED = 1 << 30


class Route:
    """The path from the sender (0 is the client) to the receiver, and back for the ACKs."""

    def __init__(self, path: NetworkPath, side: int, knows_rtt: bool = True) -> None:
        link, stacks = path.link, (path.client, path.server)
        self.side, self.header_B = side, link.header_B
        self.sender, self.receiver = sender, receiver = stacks[side], stacks[1 - side]
        self.delay_ms = link.delay_ms(side) + receiver.packet_ms
        self.back_delay_ms = link.delay_ms(1 - side) + sender.packet_ms
        self.ms_per_B, self.back_ms_per_B = link.ms_per_B(side), link.ms_per_B(1 - side)
        serialisation_ms = link.header_B * (self.ms_per_B + self.back_ms_per_B)
        self.empty_rtt_ms = self.delay_ms + self.back_delay_ms + serialisation_ms
        """The RTT of packets without data."""
        self.knows_rtt = knows_rtt
        """False for the first flight after a connect that gave no RTT sample."""
        self.timestamps = sender.timestamps and receiver.timestamps
        """Whether ACKs tell which copy of a segment they answer."""
        offered_B, buffer_B = receiver.receive_window_B, sender.send_buffer_B
        allowed_B = offered_B // 2 if sender.half_window_segments else offered_B
        room_B = link.mtu_B - link.header_B
        self.mss_B = max(1, min(sender.mss_B, receiver.mss_B, room_B, buffer_B, allowed_B))
        self.window_segments = max(1, min(offered_B, buffer_B) // self.mss_B)
        """What the receive window and the send buffer allow in flight."""
        # RACK and tail-loss probes need selective ACKs, which most small stacks do not send.
        without_sack = sender.recovery == "rack" and not receiver.selective_acks
        self.recovery = "dupack" if without_sack else sender.recovery
        self.loss_burst_segments = link.loss_burst_segments
        # A fixed RTO that ran while the sender's packets were queued would flood a slow link.
        self.timer_waits_for_link = link.flow_control or not sender.measures_rtt

    def segments(self, size_B: int) -> int:
        """How many segments carry ``size_B``."""
        count = -(-size_B // self.mss_B) or 1
        if count > MAX_SEGMENTS:
            raise InputError(
                f"A flight of {size_B:,} B takes {count:,} segments of {self.mss_B:,} B, "
                f"and the limit is {MAX_SEGMENTS:,}",
                "Raise tcp.mss_B and tcp.receive_window_B, or send smaller keys and payloads.",
            )
        return count
