"""TCP's three-way handshake, and the retransmission timer that it starts."""

import math
from collections import deque
from typing import NamedTuple

from ..random_loss import Losses
from .path import UNLIMITED, Route, TcpStack

MSS_OPTION_B = 4
MAX_RTO_MS = 120_000.0
FALLBACK_RTO_MS = 3000.0
PROBE_SLACK_MS = 2.0


class Connection(NamedTuple):
    """The SYNs and SYN-ACKs as (sent, arrived), and the windows that the two ends start with."""

    connect_ms: float
    syns: tuple[tuple[float, float], ...]
    syn_acks: tuple[tuple[float, float], ...]
    client_window: int
    server_window: int
    rtt_error_ms: float
    """By how much the client overestimates the RTT."""
    out_of_retries_ms: float
    """When the client stopped waiting for an answer to its last SYN, or infinity."""
    gives_up: bool


def backed_off(timeout_ms: float, stack: TcpStack) -> float:
    """The RTO after a timeout."""
    return max(timeout_ms, min(timeout_ms * stack.rto_backoff, MAX_RTO_MS))


def connect(up: Route, losses: Losses | None = None, extra_retries: int = 0) -> Connection:
    """Retransmit SYN and SYN-ACK until one of each arrives.

    Without loss, a client that runs out of retries sets ``gives_up`` and keeps waiting.
    ``extra_retries`` also lifts the time limit of ``connect()``.
    """
    client, server = up.sender, up.receiver
    size_B = up.header_B + MSS_OPTION_B
    up_ms = up.delay_ms + size_B * up.ms_per_B
    down_ms = up.back_delay_ms + size_B * up.back_ms_per_B

    def send(log: list[tuple[float, float]], now_ms: float, delay_ms: float) -> float:
        if losses and losses.drops_next():
            delay_ms = math.inf
        log.append((now_ms, now_ms + delay_ms))
        return now_ms + delay_ms

    syns: list[tuple[float, float]] = []
    syn_acks: list[tuple[float, float]] = []
    arriving: deque[float] = deque()
    client_timer_ms, client_rto_ms = 0.0, client.median_rto_ms
    server_timer_ms, server_rto_ms = math.inf, server.median_rto_ms
    server_timeouts = 0
    connect_ms = out_of_retries_ms = math.inf
    while True:
        syn_ms = arriving[0] if arriving else math.inf
        now_ms = min(client_timer_ms, syn_ms, server_timer_ms)
        if now_ms >= connect_ms + up_ms:
            break
        if now_ms == client_timer_ms:
            client_timer_ms = math.inf
            if now_ms >= connect_ms:
                continue
            if len(syns) > client.syn_retries + extra_retries:
                out_of_retries_ms = now_ms
                continue
            if (arrival_ms := send(syns, now_ms, up_ms)) < math.inf:
                arriving.append(arrival_ms)
            client_timer_ms = now_ms + client_rto_ms
            if client.syn_backoff:
                client_rto_ms = backed_off(client_rto_ms, client)
            continue
        # A duplicate SYN is answered at once and restarts the timer, so it goes first in a tie.
        if syn_ms <= server_timer_ms + 1e-6:
            now_ms = arriving.popleft()
        else:
            server_timeouts += 1
            server_rto_ms = backed_off(server_rto_ms, server)
        connect_ms = min(connect_ms, send(syn_acks, now_ms, down_ms))
        may_retry = server_timeouts < server.syn_retries + extra_retries
        server_timer_ms = now_ms + server_rto_ms if may_retry else math.inf
    # Every SYN-ACK echoes the timestamp of the first SYN that the server saw.
    echoed_ms = next((sent_ms for sent_ms, arrival_ms in syns if arrival_ms < math.inf), 0.0)
    echo_is_old = up.timestamps and connect_ms < math.inf
    timed_out = 0 < client.connect_timeout_ms < connect_ms and not extra_retries
    return Connection(
        connect_ms,
        tuple(syns),
        tuple(syn_acks),
        _initial_window(client, syns, connect_ms),
        _initial_window(server, syn_acks, connect_ms + up_ms),
        round(connect_ms - echoed_ms - up_ms - down_ms) if echo_is_old else 0.0,
        out_of_retries_ms,
        out_of_retries_ms < math.inf or timed_out,
    )


def _initial_window(stack: TcpStack, sent: list[tuple[float, float]], answered_ms: float) -> int:
    """Linux starts with one segment if it retransmitted its SYN or SYN-ACK more than once."""
    if not stack.initial_window_segments:
        return UNLIMITED
    if len(sent) > 2 and answered_ms - sent[0][0] > stack.initial_rto_ms:
        return 1
    return stack.initial_window_segments


class RetransmissionTimer:
    """Computes the RTO from RTT samples. The connect gives the first, if the route knows one."""

    def __init__(self, route: Route, rtt_error_ms: float = 0.0) -> None:
        self._stack = stack = route.sender
        self._round_ends_ms = 0.0
        self._start(route.empty_rtt_ms + rtt_error_ms if route.knows_rtt else 0.0)
        self._known = route.knows_rtt
        if not stack.measures_rtt:
            self.timeout_ms = stack.median_rto_ms
        elif not self._known:
            self.timeout_ms = max(stack.median_rto_ms, FALLBACK_RTO_MS)

    def _start(self, rtt_ms: float) -> None:
        self._deviation_ms = self._peak_ms = self._variation_ms = rtt_ms / 2
        self._smoothed_ms = self.least_ms = rtt_ms
        self._set_timeout()
        self._known = True

    def sample(self, sent_ms: float, now_ms: float) -> None:
        """New data was acknowledged, which also ends any back-off."""
        if not self._stack.measures_rtt:
            self.timeout_ms = self._stack.median_rto_ms
        elif self._known:
            self._update(sent_ms, now_ms)
        else:
            self._start(now_ms - sent_ms)

    def _update(self, sent_ms: float, now_ms: float) -> None:
        self.least_ms = min(self.least_ms, now_ms - sent_ms)
        error_ms = now_ms - sent_ms - self._smoothed_ms
        self._smoothed_ms += error_ms / 8
        self._deviation_ms += (abs(error_ms) - self._deviation_ms) / 4
        # The variation rises at once, but falls only once a round trip.
        if self._deviation_ms > self._peak_ms:
            self._peak_ms = self._deviation_ms
            self._variation_ms = max(self._variation_ms, self._peak_ms)
        if sent_ms >= self._round_ends_ms:
            self._variation_ms -= (self._variation_ms - self._peak_ms) / 4
            self._peak_ms, self._round_ends_ms = 0.0, now_ms
        self._set_timeout()

    def _set_timeout(self) -> None:
        margin_ms = max(4 * self._variation_ms, self._stack.min_rto_ms)
        self.timeout_ms = min(self._smoothed_ms + margin_ms, MAX_RTO_MS)

    def probe_ms(self, in_flight: int) -> float:
        """When a tail-loss probe is due. The ACK of a single segment may be delayed."""
        if not self._known:
            return self._stack.median_rto_ms
        slack_ms = self._stack.min_rto_ms if in_flight == 1 else PROBE_SLACK_MS
        return 2 * self._smoothed_ms + slack_ms

    def back_off(self) -> None:
        """The timer expired."""
        self.timeout_ms = backed_off(self.timeout_ms, self._stack)
