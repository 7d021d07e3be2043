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


@dataclass(frozen=True, slots=True)
class Route:
    """The path from a sender to a receiver, and back for the ACKs."""

    sender: TcpStack
    receiver: TcpStack
    delay_ms: float
    ms_per_B: float
    back_delay_ms: float
    back_ms_per_B: float
    header_B: int
    mss_B: int
    window_segments: int
    """What the receive window and the send buffer allow in flight."""
    recovery: str
    loss_burst_segments: int
    timer_waits_for_link: bool
    knows_rtt: bool = True
    """False for the first flight after a connect that gave no RTT sample."""

    @property
    def timestamps(self) -> bool:
        """Whether ACKs tell which copy of a segment they answer."""
        return self.sender.timestamps and self.receiver.timestamps

    @property
    def empty_rtt_ms(self) -> float:
        """The RTT of packets without data."""
        serialisation_ms = self.header_B * (self.ms_per_B + self.back_ms_per_B)
        return self.delay_ms + self.back_delay_ms + serialisation_ms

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


def routes(path: NetworkPath) -> tuple[Route, Route]:
    """The routes up and down."""
    link = path.link
    down_ms = link.rtt_ms * link.down_delay_pct / 100
    up = (link.rtt_ms - down_ms + path.server.packet_ms, 8 / link.up_kbps)
    down = (down_ms + path.client.packet_ms, 8 / link.down_kbps)

    def route(
        sender: TcpStack, receiver: TcpStack, out: tuple[float, float], back: tuple[float, float]
    ) -> Route:
        offered_B = receiver.receive_window_B
        largest_B = min(
            sender.mss_B,
            receiver.mss_B,
            link.mtu_B - link.header_B,
            sender.send_buffer_B,
            offered_B // 2 if sender.half_window_segments else offered_B,
        )
        mss_B = max(1, largest_B)
        window = max(1, min(offered_B, sender.send_buffer_B) // mss_B)
        # RACK and tail-loss probes need selective ACKs, which most small stacks do not send.
        without_sack = sender.recovery == "rack" and not receiver.selective_acks
        recovery = "dupack" if without_sack else sender.recovery
        # A fixed RTO that ran while the sender's packets were queued would flood a slow link.
        timer_waits = link.flow_control or not sender.measures_rtt
        return Route(
            sender,
            receiver,
            *out,
            *back,
            link.header_B,
            mss_B,
            window,
            recovery,
            link.loss_burst_segments,
            timer_waits,
        )

    return route(path.client, path.server, up, down), route(path.server, path.client, down, up)
