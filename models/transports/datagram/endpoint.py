"""What an end does when a datagram arrives or its timer fires.

The rules are those of RFC 6347 (4.2.4) and RFC 9147 (5.8 and 7). Where these leave a choice,
the choice is wolfSSL 5.9.4's. Its timer measures silence: any datagram restarts it.
"""

import math
from abc import ABC, abstractmethod

from .path import ACK, COOKIE_REQUESTS, HELLOS, Ack, Channel, DatagramPath, Fragments, RecordNumber

_LONGEST_RTO_MS = 64_000
_LEAST_BACKOFF = 8
"""An end gives up when a timer of 64 s runs out, or of this many initial RTOs if that is longer."""
_ACK_TIMER_SHARE = 0.25
_RETRANSMISSION_GAP_MS = 1000
_COPIES_REMEMBERED = 3
_HOPELESS_COPIES = 40
"""wolfSSL would go on, but by then each ACK comes later than the one before."""
_MOST_ACKED = 128
_RECORD_NUMBER_B = 16
_PLAIN_RECORD_B = 13


class Endpoint(ABC):
    """A client (side 0) or a server (side 1). It does one thing at a time."""

    def __init__(
        self,
        side: int,
        flights: tuple[Fragments, ...],
        path: DatagramPath,
        out: Channel,
        initial_rto_ms: float,
    ) -> None:
        self.side, self.out = side, out
        self.now_ms = 0.0
        """When it last began to wait."""
        self.done_ms: float | None = None
        self.read_ms = 0.0
        """When it had processed the last whole flight of the other end."""
        self.gave_up = False
        self.retransmissions = 0
        self._flights, self._path = flights, path
        self._initial_rto_ms = self._rto_ms = initial_rto_ms
        self.awaited = 1 - side
        """The flight that it needs next."""
        self._arrived: set[int] = set()
        self._processed = 0
        self._unconfirmed: dict[int, int] = {}
        """The places in its last flight that it would send again, with the latest copy of each."""
        self._stateless = bool(side) and flights[1][0].message in COOKIE_REQUESTS
        self._cookies_sent = 0
        self._sent = -1

    def start(self) -> None:
        """The client's first flight."""
        self._send_flight(0)

    def deadline_ms(self) -> float:
        """When the timer fires if nothing arrives."""
        if self.done_ms is not None or self._stateless or (self.side and self.awaited == 0):
            return math.inf
        return self.waits_from_ms() + self._timer_ms()

    def waits_from_ms(self) -> float:
        """A link with flow control holds a sender until its queue is empty."""
        return max(self.now_ms, self.out.free_ms) if self._path.link.flow_control else self.now_ms

    def rto_to_outwait(self, silence_ms: float) -> float:
        """The least initial RTO with which it would send nothing in this much silence."""
        return silence_ms if self._unconfirmed and self.done_ms is None else 0.0

    def receive(self, content: RecordNumber | Ack) -> None:
        """Takes a datagram at ``now_ms``."""
        if self._stateless:
            if isinstance(content, Ack):
                return
            flight, place, _ = content
            if flight == 0 and place == len(self._flights[0]) - 1:
                self._ask_for_cookie()
            if (flight, place) != (2, 0):
                return
            self._stateless, self.awaited = False, 2
        self._receive(content)

    def time_out(self) -> None:
        """Doubles the timer and retransmits, or gives up."""
        if self._rto_ms >= max(_LONGEST_RTO_MS, _LEAST_BACKOFF * self._initial_rto_ms):
            self.gave_up = True
        else:
            self._rto_ms *= 2
            self._retransmit()

    @abstractmethod
    def _receive(self, content: RecordNumber | Ack) -> None: ...

    def _timer_ms(self) -> float:
        return self._rto_ms

    def _ask_for_cookie(self) -> None:
        """A server without state answers every first ClientHello, and runs no timer."""
        if self._cookies_sent:
            self._unconfirmed = dict.fromkeys(range(len(self._flights[1])), self._cookies_sent - 1)
            Endpoint._retransmit(self)
        else:
            self._compute(self._flights[0][-1].receive_ms, self._flights[0][-1].message)
            self._send_flight(1)
        self._cookies_sent += 1
        self._unconfirmed = {}

    def _is_old(self, flight: int, place: int) -> bool:
        """Whether the fragment belongs to a message that it has processed."""
        if flight != self.awaited:
            return flight < self.awaited
        return self._flights[flight][place].end <= self._processed

    def _store(self, place: int) -> None:
        """Processes every message that is now whole and in order, and answers a whole flight."""
        self._arrived.add(place)
        flight = self._flights[self.awaited]
        while self._processed in self._arrived:
            fragment = flight[self._processed]
            self._processed += 1
            self._compute(fragment.receive_ms, fragment.message)
        if self._processed < len(flight):
            return
        answer = self.awaited + 1
        self.awaited, self._arrived, self._processed = answer + 1, set(), 0
        self.read_ms = self.now_ms
        self._unconfirmed = {}
        if answer < len(self._flights):
            self._send_flight(answer)
        if answer + 1 >= len(self._flights):
            self.done_ms = self.now_ms

    def _send_flight(self, flight: int) -> None:
        fragments, size_B = self._flights[flight], 0
        for place, fragment in enumerate(fragments):
            name = fragment.message
            self._compute(fragment.send_ms, name)
            due_ms = self.out.send(
                self.now_ms, fragment.size_B, (flight, place, 0), "segment", name
            )
            size_B += fragment.size_B
            if place + 1 == fragment.end:
                self.out.note("message", self.now_ms, due_ms, size_B, name)
                size_B = 0
        self._sent = flight
        self._unconfirmed = dict.fromkeys(range(len(fragments)), 0)

    def _retransmit(self) -> None:
        for place in self._unconfirmed:
            self._unconfirmed[place] += 1
            fragment = self._flights[self._sent][place]
            number = (self._sent, place, self._unconfirmed[place])
            self.out.send(self.now_ms, fragment.size_B, number, "retransmission", fragment.message)
        self.retransmissions += len(self._unconfirmed)

    def _compute(self, time_ms: float, message: str) -> None:
        if time_ms:
            self.out.note("compute", self.now_ms, self.now_ms + time_ms, 0, message)
            self.now_ms += time_ms


class Dtls12Endpoint(Endpoint):
    """DTLS 1.2: only the next flight confirms a flight, so a flight is retransmitted whole."""

    def _receive(self, content: RecordNumber | Ack) -> None:
        assert not isinstance(content, Ack)
        flight, place, _ = content
        fragment = self._flights[flight][place]
        if fragment.message == "Finished" and flight == self.awaited and place > self._processed:
            return  # Its keys come from a message that is missing.
        self._rto_ms = self._initial_rto_ms
        if self._is_old(flight, place):
            if place == 0 and fragment.message not in (*COOKIE_REQUESTS, "Finished"):
                self._retransmit()
            return
        if fragment.message == "ServerHelloDone" and place > self._processed:
            self._retransmit()
        self._store(place)


class Dtls13Endpoint(Endpoint):
    """DTLS 1.3: ACKs confirm single records, and an ACK that leaves a gap asks for the rest."""

    _to_acknowledge: tuple[RecordNumber, ...] = ()
    _ack_timer_runs = _saw_protected = False
    _retransmitted_ms = -math.inf

    def rto_to_outwait(self, silence_ms: float) -> float:
        """The least initial RTO with which it would send nothing in this much silence."""
        if not self._ack_timer_runs:
            return super().rto_to_outwait(silence_ms)
        if self._may_acknowledge():
            return silence_ms / _ACK_TIMER_SHARE
        return super().rto_to_outwait(silence_ms) / (1 + _ACK_TIMER_SHARE)

    def time_out(self) -> None:
        """A short timer follows each handshake record, and only acknowledges."""
        only_acknowledges, self._ack_timer_runs = self._ack_timer_runs, False
        if self._may_acknowledge():
            self._acknowledge()
        elif only_acknowledges:
            return
        super().time_out()

    def _timer_ms(self) -> float:
        return self._rto_ms * (_ACK_TIMER_SHARE if self._ack_timer_runs else 1)

    def _has_keys(self) -> bool:
        hello = len(self._flights) - 3  # The client's last flight and the ACK follow ServerHello's.
        if self.awaited != hello:
            return self.awaited > hello
        return self._processed >= self._flights[hello][0].end

    def _may_acknowledge(self) -> bool:
        return bool(self._to_acknowledge) and (self._saw_protected or self._has_keys())

    def _receive(self, content: RecordNumber | Ack) -> None:
        if isinstance(content, Ack):
            self._take_ack(content)
            return
        flight, place, _ = content
        protected = self._flights[flight][place].message not in HELLOS
        if protected != self._has_keys():
            if protected:
                # ServerHello is missing, and an ACK says so sooner than the server's timer.
                self._saw_protected = True
                self._acknowledge()
            return
        self._rto_ms, self._ack_timer_runs = self._initial_rto_ms, True
        self._to_acknowledge += (content,)
        if self._is_old(flight, place):
            self._acknowledge()
            self._retransmit()
        else:
            self._unconfirmed = {}
            self._store(place)

    def _take_ack(self, ack: Ack) -> None:
        if self.done_ms is not None or (ack.protected and not self._has_keys()):
            return
        for flight, place, copy in ack.records:
            # The list of a fragment's copies starts afresh when it is full. An ACK that is
            # several retransmissions late thus confirms nothing, and the handshake may never end.
            latest = self._unconfirmed.get(place, -1) if flight == self._sent else -1
            if latest // _COPIES_REMEMBERED == copy // _COPIES_REMEMBERED:
                del self._unconfirmed[place]
        if self._unconfirmed:
            self.gave_up = next(iter(self._unconfirmed.values())) >= _HOPELESS_COPIES
            self._retransmit()
        elif self.awaited == len(self._flights) - 1:
            self._compute(self._flights[-1][-1].receive_ms, ACK)
            self.done_ms = self.now_ms

    def _send_flight(self, flight: int) -> None:
        if flight == len(self._flights) - 1:
            self._compute(self._flights[flight][0].send_ms, ACK)
            self.out.note("message", self.now_ms, *self._acknowledge(), ACK)
        else:
            self._to_acknowledge = ()
            super()._send_flight(flight)

    def _retransmit(self) -> None:
        gap_ms = min(_RETRANSMISSION_GAP_MS, self._initial_rto_ms)
        if self.now_ms - self._retransmitted_ms >= gap_ms - 1e-6:
            self._retransmitted_ms = self.now_ms
            super()._retransmit()

    def _acknowledge(self) -> tuple[float, int]:
        """Sends an ACK, and gives the time at which it is due and its size."""
        ack = Ack(self._to_acknowledge[:_MOST_ACKED], self._has_keys())
        self._to_acknowledge = ()
        record_B = self._path.record_B[self.side] if ack.protected else _PLAIN_RECORD_B
        size_B = record_B + 2 + _RECORD_NUMBER_B * len(ack.records)
        return self.out.send(self.now_ms, size_B, ack, "ack", ACK), size_B
