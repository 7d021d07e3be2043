"""Conversations on one path."""

import math
from dataclasses import replace
from functools import lru_cache
from operator import add

from ....data.notice import obstacle, warning
from ..random_loss import SEED
from ..types import NO_TRAFFIC, Conversation, Event, Exchange, LossOutcome, Outcome, Traffic
from .loss import Trials
from .path import ACK, DatagramPath, Fragments, fragmented
from .trial import Trial

_PATIENCE_MS = 150_000
_PATIENCE_RTOS = 32
"""A handshake that takes this much longer than it need, by the larger measure, never ends."""
_BY_FAR = 1.5
_RTO_MARGIN = 1.1
_ALERT_B = 2
_APPLICATION_RETRIES = 4
"""CoAP's MAX_RETRANSMIT (RFC 7252, 4.8)."""


class DatagramSimulator:
    """The UDP ``Transport``, with the timers that DTLS adds to it."""

    def __init__(self, path: DatagramPath, seed: int = SEED) -> None:
        self.path, self.link = path, path.link
        self._trials = Trials(path, seed, self._limit_ms)
        self._patience_ms = max(_PATIENCE_MS, _PATIENCE_RTOS * path.initial_rto_ms)
        self.run = lru_cache(maxsize=1)(self._run)
        self._hopeless = lru_cache(maxsize=4096)(self._fails_by_far)

    def under_loss(self, conversation: Conversation) -> LossOutcome:
        """Percentiles of ``ready_ms``, and the mean cost of loss."""
        outcome = self.run(conversation)
        if outcome.gives_up:
            return LossOutcome(None, None, 0.0, NO_TRAFFIC)
        if not self.link.loss_pct:
            return LossOutcome(outcome.ready_ms, outcome.ready_ms, 0.0, NO_TRAFFIC)
        delays_ms, mean_ms, traffic = self._trials.added(fragmented(conversation, self.path))
        p50_ms, p95_ms = (outcome.ready_ms + one if one < math.inf else None for one in delays_ms)
        return LossOutcome(p50_ms, p95_ms, mean_ms, traffic)

    def timeline(self, conversation: Conversation) -> list[Event]:
        """Every datagram, message and computation without loss, in order of start."""
        flights, events = fragmented(conversation, self.path), list[Event]()
        exchange_B = conversation.request_B, conversation.reply_B
        limit_ms = self._limit_ms(flights)
        Trial(flights, self.path, self.path.initial_rto_ms, limit_ms, None, exchange_B, events)
        return sorted(events, key=lambda event: event.start_ms)

    def least_ms(self, conversation: Conversation) -> float:
        """Each flight that the client waits for, at the link's rate. An ACK's size may shrink."""
        path, last = self.path, conversation.ready_after
        with_headers = 1 + (self.link.udp_header_B - self.link.compressed_B) / path.datagram_B
        total_ms = 0.0
        for index, flight in enumerate(conversation.flights[: last + last % 2]):
            size_B = sum([one.size_B for one in flight if one.name != ACK])
            total_ms += path.delay_ms(index % 2) + size_B * with_headers * self.link.ms_per_B(
                index % 2
            )
        return total_ms

    def least_p95_delay_ms(self, conversation: Conversation) -> float:
        """What loss adds to the hellos alone, which thousands of handshakes have in common."""
        if not self.link.loss_pct:
            return 0.0
        return self._trials.added(fragmented(conversation, self.path), stages=1)[0][1]

    def exchange(self, request_B: int, reply_B: int) -> Exchange:
        """One request and its reply in an open session, with the mean cost of loss.

        DTLS does not retransmit application data. A client that awaits a reply does, as in CoAP:
        each datagram until it is answered, on a timer that doubles and never fires too early.
        """
        path, sizes_B = self.path, (request_B, reply_B)
        time_ms = sum(
            path.delay_ms(side)
            + self.link.in_frames_B(path.ip_B(size_B)) * self.link.ms_per_B(side)
            for side, size_B in enumerate(sizes_B)
            if size_B
        )
        up, down = map(path.count, sizes_B)
        up_copies = down_copies = 1.0
        if up and down:
            delivered = 1 - self.link.loss_pct / 100
            unanswered, timer_ms = 1 - delivered**2, max(path.initial_rto_ms, time_ms)
            for retry in range(_APPLICATION_RETRIES):
                needed = unanswered ** (retry + 1)
                up_copies += needed
                time_ms += (1 - (1 - needed) ** max(up, down)) * timer_ms * 2**retry
            down_copies = max(1.0, up_copies * delivered)
        up_B, down_B = path.ip_B(request_B) * up_copies, path.ip_B(reply_B) * down_copies
        return Exchange(time_ms, Traffic(up_B, down_B, up * up_copies, down * down_copies))

    def _limit_ms(self, flights: tuple[Fragments, ...]) -> float:
        return Trial(flights, self.path, math.inf).stopped_ms + self._patience_ms

    def _run(self, conversation: Conversation) -> Outcome:
        """Where it never ends, the times and traffic are those at which the simulation stops."""
        path, exchange_B = self.path, (conversation.request_B, conversation.reply_B)
        flights = fragmented(conversation, path)
        trial = needed = Trial(flights, path, math.inf, exchange_B=exchange_B)
        if needed.quiet_rto_ms > path.initial_rto_ms or needed.stopped_ms > _PATIENCE_MS / 3:
            trial = self._hopeless(self._trials.rough(flights)) or Trial(
                flights,
                path,
                path.initial_rto_ms,
                needed.stopped_ms + self._patience_ms,
                None,
                exchange_B,
            )
        client, server = trial.client, trial.server
        needed_B = needed.up.payload_B + needed.down.payload_B
        extra_B = max(0, trial.up.payload_B + trial.down.payload_B - needed_B)
        handshake = trial.traffic
        if trial.succeeded:
            ready_ms, authenticated_ms = client.done_ms or 0.0, client.read_ms
            finished_ms, response_ms = max(ready_ms, server.done_ms or 0.0), trial.response_ms
        else:
            ready_ms = max(trial.stopped_ms, needed.response_ms)
            authenticated_ms = finished_ms = response_ms = ready_ms
        # wolfSSL takes its timer in whole seconds.
        cure_s = math.ceil(max(needed.quiet_rto_ms, path.initial_rto_ms) * _RTO_MARGIN / 1000)
        advice = None if trial.succeeded else obstacle("dtls-never-ends", rto_ms=1000 * cure_s)
        if trial.succeeded and extra_B:
            advice = warning(
                "dtls-early-timer", extra_B=extra_B, needed_B=needed_B, rto_ms=1000 * cure_s
            )
        times_ms = (0.0, ready_ms, authenticated_ms, finished_ms, response_ms)
        traffic = self._with_exchange_and_close(handshake, exchange_B)
        repeats = client.retransmissions + server.retransmissions
        return Outcome(*times_ms, handshake, traffic, repeats, not trial.succeeded, advice, extra_B)

    def _fails_by_far(self, shape: tuple[Fragments, ...]) -> Trial | None:
        """The failed trial of a shape that fails even with a faster link and a longer timer.

        Such floods are slow to simulate, and a search meets thousands that are much alike.
        """
        link, rto_ms = self.link, self.path.initial_rto_ms
        faster = replace(link, up_kbps=link.up_kbps * _BY_FAR, down_kbps=link.down_kbps * _BY_FAR)
        limit_ms = self._limit_ms(shape)
        if Trial(shape, replace(self.path, link=faster), rto_ms * _BY_FAR, limit_ms).succeeded:
            return None
        trial = Trial(shape, self.path, rto_ms, limit_ms)
        return None if trial.succeeded else trial

    def _with_exchange_and_close(self, handshake: Traffic, exchange_B: tuple[int, int]) -> Traffic:
        """Each end closes with one alert."""
        path = self.path
        up_B, down_B = (
            path.ip_B(size_B) + path.ip_B(record_B + _ALERT_B)
            for size_B, record_B in zip(exchange_B, path.record_B, strict=True)
        )
        up, down = (path.count(size_B) + 1 for size_B in exchange_B)
        return Traffic._make(map(add, handshake, (up_B, down_B, up, down)))
