"""One handshake, datagram by datagram, and what random loss adds to it."""

import math
from itertools import groupby
from typing import NamedTuple

from ..random_loss import Losses, LossGaps, TrialCache
from ..types import Event, Traffic
from .endpoint import Dtls12Endpoint, Dtls13Endpoint, Endpoint
from .path import ACK, Channel, DatagramPath, Fragment, Fragments

_TIMER_LAG_MS = 1.0
"""A datagram that is due together with the timer comes first, as no timer fires early."""


class Trial:
    """Runs until the link is quiet, an end gives up, or ``limit_ms`` has passed.

    Once the client is done it sends ``request_B``, and the server then sends ``reply_B``. They
    queue behind any retransmissions, but are neither lost nor counted.
    """

    def __init__(
        self,
        flights: tuple[Fragments, ...],
        path: DatagramPath,
        initial_rto_ms: float,
        limit_ms: float = math.inf,
        losses: Losses | None = None,
        exchange_B: tuple[int, int] = (0, 0),
        events: list[Event] | None = None,
    ) -> None:
        self.up, self.down = Channel(path, 0, losses, events), Channel(path, 1, losses, events)
        kind = Dtls13Endpoint if flights[-1][0].message == ACK else Dtls12Endpoint
        self.client: Endpoint = kind(0, flights, path, self.up, initial_rto_ms)
        self.server: Endpoint = kind(1, flights, path, self.down, initial_rto_ms)
        self.quiet_rto_ms = 0.0
        """Without timers: the least initial RTO with which none would have sent anything."""
        self.stopped_ms = 0.0
        self.response_ms = math.inf
        self._path, self._exchange_B = path, exchange_B
        self._request_due_ms: float | None = None
        self._run(limit_ms, initial_rto_ms == math.inf)

    @property
    def succeeded(self) -> bool:
        """Whether both ends finished the handshake."""
        return self.client.done_ms is not None and self.server.done_ms is not None

    def _run(self, limit_ms: float, measures_silence: bool) -> None:
        client, server = self.client, self.server
        client.start()
        inboxes = (self.down.arrivals, self.up.arrivals)
        while not (client.gave_up or server.gave_up):
            turns = self._next(client, self.down), self._next(server, self.up)
            side = turns[1][0] < turns[0][0]
            now_ms, arrives = turns[side]
            self._exchange(now_ms)
            if now_ms == math.inf:
                return
            self.stopped_ms = min(now_ms, limit_ms)
            if now_ms > limit_ms or (self.down.free_ms > limit_ms and server.done_ms is None):
                break
            end = server if side else client
            if measures_silence:
                silence_ms = now_ms - end.waits_from_ms()
                self.quiet_rto_ms = max(self.quiet_rto_ms, end.rto_to_outwait(silence_ms))
            end.now_ms = now_ms
            if arrives:
                end.receive(inboxes[side].popleft()[1])
            else:
                end.time_out()
        self._exchange(math.inf)

    @staticmethod
    def _next(end: Endpoint, inbox: Channel) -> tuple[float, bool]:
        """When the end acts next, and whether on a datagram rather than on its timer."""
        deadline_ms = end.deadline_ms()
        if inbox.arrivals and (due_ms := inbox.arrivals[0][0]) <= deadline_ms + _TIMER_LAG_MS:
            return max(due_ms, end.now_ms), True
        return deadline_ms, False

    def _exchange(self, until_ms: float) -> None:
        """Sends the request and the reply, if their time has come."""
        if self.client.done_ms is None or self.response_ms < math.inf:
            return
        if self._request_due_ms is None:
            self._request_due_ms = self._send(0, self.client.done_ms, "Request")
        if self.server.done_ms is not None:
            start_ms = max(self._request_due_ms, self.server.done_ms)
            if start_ms <= until_ms:
                self.response_ms = self._send(1, start_ms, "Reply")

    def _send(self, side: int, now_ms: float, name: str) -> float:
        size_B, channel = self._exchange_B[side], self.down if side else self.up
        if not size_B:
            return now_ms
        due_ms = channel.occupy(now_ms, self._path.ip_B(size_B))
        channel.note("segment", now_ms, due_ms, size_B, name)
        channel.note("message", now_ms, due_ms, size_B, name)
        return due_ms


_MOST_TRIALS = 400
_FEWEST_TRIALS = 10
_MOST_DATAGRAMS = 8_000
"""Trials stop at this much work, which only a flood of retransmissions reaches early."""
_EXACT_COUNT = 8
_NEGLIGIBLE_RTO_SHARE = 0.25


class Delays(NamedTuple):
    """Beyond the handshake without loss. A percentile is infinite where that many give up."""

    p50_ms: float
    p95_ms: float
    mean_ms: float
    mean_traffic: Traffic


def traffic_of(trial: Trial, path: DatagramPath) -> Traffic:
    """The IP traffic of a trial's handshake."""
    up, down, header_B = trial.up, trial.down, path.link.udp_header_B
    return Traffic(
        up.payload_B + up.datagrams * header_B,
        down.payload_B + down.datagrams * header_B,
        up.datagrams,
        down.datagrams,
    )


def shape_of(flights: tuple[Fragments, ...], path: DatagramPath) -> tuple[Fragments, ...]:
    """A rough copy of the flights, so that similar handshakes share their trials.

    What loss adds depends on the number of datagrams, and little on their sizes or on CPU times.
    """
    return tuple(_rough_flight(flight, path) for flight in flights)


def _rough_flight(flight: Fragments, path: DatagramPath) -> Fragments:
    least_ms = path.initial_rto_ms * _NEGLIGIBLE_RTO_SHARE
    rough: list[Fragment] = []
    for name, run in groupby(flight, key=_part):
        _, sizes_B, _, _, sends_ms, receives_ms = zip(*run, strict=True)
        start, count = len(rough), len(sizes_B)
        if count > _EXACT_COUNT:
            count = round(_rounded(count, 4))
        size_B = min(round(_rounded(max(sum(sizes_B) / count, 1), 2)), path.datagram_B)
        send_ms, receive_ms = (
            _rounded(total_ms, 1) if total_ms > least_ms else 0.0
            for total_ms in (sum(sends_ms), sum(receives_ms))
        )
        rough += [Fragment(name, size_B, start, start + count, 0.0, 0.0)] * count
        rough[start] = rough[start]._replace(send_ms=send_ms)
        rough[-1] = rough[-1]._replace(receive_ms=receive_ms)
    return tuple(rough)


def _part(fragment: Fragment) -> str:
    return "Certificate" if fragment.message == "CertificateVerify" else fragment.message


def _rounded(value: float, steps_per_octave: int) -> float:
    return 2 ** (round(math.log2(value) * steps_per_octave) / steps_per_octave)


def delays(
    flights: tuple[Fragments, ...], path: DatagramPath, gaps: LossGaps, limit_ms: float
) -> Delays | None:
    """What loss adds to the time until the client is done. None if it never is without loss."""
    work = 0

    def simulate(losses: Losses | None) -> tuple[float, Traffic]:
        nonlocal work
        trial = Trial(flights, path, path.initial_rto_ms, limit_ms, losses)
        work += trial.up.datagrams + trial.down.datagrams
        done_ms = trial.client.done_ms
        return math.inf if done_ms is None else done_ms, traffic_of(trial, path)

    lossless_ms, lossless = simulate(None)
    if lossless_ms == math.inf:
        return None
    cache = TrialCache(gaps, 0, simulate)
    results: list[tuple[float, Traffic]] = []
    while len(results) < (_MOST_TRIALS if work < _MOST_DATAGRAMS else _FEWEST_TRIALS):
        results.append(cache.result(len(results)))
    # A loss can thin out a flood of retransmissions, but no prediction counts on that.
    added_ms = sorted(max(0.0, time_ms - lossless_ms) for time_ms, _ in results)
    finite_ms = [one for one in added_ms if one < math.inf]
    columns = zip(*(traffic for _, traffic in results), strict=True)
    return Delays(
        added_ms[len(added_ms) // 2],
        added_ms[math.ceil(0.95 * len(added_ms)) - 1],
        sum(finite_ms) / len(finite_ms) if finite_ms else 0.0,
        Traffic._make(
            max(0.0, sum(column) / len(results) - base)
            for column, base in zip(columns, lossless, strict=True)
        ),
    )
