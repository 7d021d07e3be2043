"""What every transport takes and gives.

"Up" is from the client to the server and "down" the reverse, whichever of them is the device.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from ...data.notice import Notice

SIDES: tuple[Literal["client", "server"], ...] = ("client", "server")

SHORT_MESSAGE_B = 86
"""A request or reply of 64 B in its TLS record."""
_TCP_BEYOND_UDP_B = 20 - 8


class Message(NamedTuple):
    """Record bytes, and the CPU time spent before sending and after receiving them."""

    name: str
    size_B: int
    send_ms: float = 0.0
    receive_ms: float = 0.0


Flight = tuple[Message, ...]


def record_B(*flights: Flight) -> int:
    """The record bytes of these flights together."""
    return sum([message.size_B for flight in flights for message in flight])


class Conversation(NamedTuple):
    """A handshake as flights that alternate, the client's first.

    The client may send its request once it has written, or read, ``flights[ready_after]``.
    """

    flights: tuple[Flight, ...]
    ready_after: int
    request_B: int = SHORT_MESSAGE_B
    reply_B: int = SHORT_MESSAGE_B

    def with_exchange(self) -> list[Flight]:
        """The flights with the request as early as it may go, and the reply straight after."""
        flights, index = list(self.flights), self.ready_after + self.ready_after % 2
        flights += [()] * (index + 2 - len(flights))
        flights[index] += (Message("Request", self.request_B),)
        flights[index + 1] += (Message("Reply", self.reply_B),)
        return flights


@dataclass(frozen=True)
class Link:
    """A first-in, first-out bottleneck each way. Rates count IP bytes."""

    rtt_ms: float
    down_kbps: float
    up_kbps: float
    loss_pct: float = 0.0
    down_delay_pct: float = 50.0
    """The share of the RTT that is spent on the downlink."""
    mtu_B: int = 1500
    header_B: int = 40
    """IP and TCP headers of one packet."""
    loss_burst_segments: int = 1
    """Up to this many TCP segments that are sent together are lost together."""
    flow_control: bool = False
    """Whether the link blocks a sender, so that its RTO starts only when its queue is empty."""
    frame_B: int = 0
    """6LoWPAN: the IP bytes in a fragment. A datagram takes the time of whole fragments."""
    compressed_B: int = 0
    """What header compression takes off a datagram before that."""

    @property
    def udp_header_B(self) -> int:
        """IP and UDP headers of one packet."""
        return max(0, self.header_B - _TCP_BEYOND_UDP_B)

    def delay_ms(self, sender: int) -> float:
        """The delay from the client (0) or the server (1) to the other end."""
        down_ms = self.rtt_ms * self.down_delay_pct / 100
        return down_ms if sender else self.rtt_ms - down_ms

    def ms_per_B(self, sender: int) -> float:
        """The time for an IP byte from that end."""
        return 8 / (self.down_kbps if sender else self.up_kbps)

    def in_frames_B(self, ip_B: int) -> int:
        """As how many bytes a datagram counts on the link."""
        if not self.frame_B:
            return ip_B
        return self.frame_B * max(-(-(ip_B - self.compressed_B) // self.frame_B), 1)


class Traffic(NamedTuple):
    """IP bytes and packets, with ACKs and retransmissions."""

    up_B: float
    down_B: float
    up_packets: float
    down_packets: float


NO_TRAFFIC = Traffic(0, 0, 0, 0)


class Outcome(NamedTuple):
    """A conversation without loss. The other times start where ``connect_ms`` ends."""

    connect_ms: float
    ready_ms: float
    authenticated_ms: float
    """Until the client has verified the server's Finished."""
    finished_ms: float
    """Until both ends have processed their last handshake message."""
    response_ms: float
    handshake_traffic: Traffic
    """Connect and handshake."""
    traffic: Traffic
    """Connect, handshake, request, reply and close."""
    retransmissions: int
    """Packets of the handshake that were retransmitted although nothing was lost."""
    gives_up: bool
    """Whether a stack would run out of retries before an ACK could reach it."""
    advice: Notice | None
    """Why it gives up or may retransmit without loss."""
    retransmitted_B: int = 0
    """The handshake's payload beyond one copy of each message, both ways."""

    @property
    def client_finished_ms(self) -> float:
        """Until the client's handshake call returns, which is what a log on the client times."""
        return max(self.ready_ms, self.authenticated_ms)


class Exchange(NamedTuple):
    """A request and its reply in an open session, with the mean cost of loss."""

    time_ms: float
    traffic: Traffic


class LossOutcome(NamedTuple):
    """What loss does. A percentile is None where that many connections give up."""

    total_p50_ms: float | None
    total_p95_ms: float | None
    mean_delay_ms: float
    """What loss adds to connect and handshake, over the connections that succeed."""
    mean_extra_traffic: Traffic


EventKind = Literal["syn", "segment", "retransmission", "ack", "message", "compute", "stall"]


class Event(NamedTuple):
    """A span of a timeline, in ms from the first packet.

    A packet or message starts when ``side`` sends it and ends when it arrives. ``compute`` and
    ``stall`` (data waits for the window to open) take place at ``side``.
    """

    kind: EventKind
    side: Literal["client", "server"]
    start_ms: float
    end_ms: float
    size_B: int = 0
    label: str = ""


class Transport(Hashable, Protocol):
    """Carries conversations over one link. It caches its work, so keep one for a whole search."""

    link: Link

    @property
    def run(self) -> Callable[[Conversation], Outcome]:
        """The handshake without loss, and the request and reply that follow it."""

    def under_loss(self, conversation: Conversation) -> LossOutcome:
        """Percentiles of connect plus ``ready_ms``, and the mean cost of loss."""

    def timeline(self, conversation: Conversation) -> list[Event]:
        """Every packet, message, computation and stall without loss, in order of start."""

    def least_ms(self, conversation: Conversation) -> float:
        """A lower bound on connect plus ``ready_ms``, which needs no simulation."""

    def least_p95_delay_ms(self, conversation: Conversation) -> float:
        """A lower bound on what loss adds to the 95th percentile."""

    def exchange(self, request_B: int, reply_B: int) -> Exchange:
        """One request and its reply, as record bytes. A size of 0 means no message that way."""
