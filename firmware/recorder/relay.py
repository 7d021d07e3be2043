"""Carries IP packets between the emulated board and a TUN device, at a link's delay and rate.

The board keeps its own time: instructions run, plus the waits that the relay grants it. The
server's kernel keeps the wall clock's. The link's clock follows the wall clock, but stands still
rather than pass a packet that is due, or one that the board may yet send. So a busy host makes a
run take longer without making its recorded times longer.
"""

import os
import select
import struct
import time
from collections import deque
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

# The frames of client/src/board.rs
REQUEST = struct.Struct("<QQQ")  # kind, the board's time in ns, a length or a deadline
REPLY = struct.Struct("<QQ")  # ns waited, length of the packet that follows
NEVER_NS = 2**63
LONGEST_SLEEP_NS = 10**9


class Kind(IntEnum):
    START = 0
    SEND = 1
    RECEIVE = 2


class Request(NamedTuple):
    kind: Kind
    at_ns: int
    deadline_ns: int


class Direction:
    """A first-in, first-out bottleneck followed by a fixed delay."""

    def __init__(self, delay_ms: float, rate_kbps: float) -> None:
        self.delay_ns = round(delay_ms * 1e6)
        self._byte_ns = 8e6 / rate_kbps
        self._free_ns = 0
        self.in_flight: deque[tuple[int, bytes]] = deque()

    def send(self, at_ns: int, packet: bytes) -> None:
        self._free_ns = max(self._free_ns, at_ns) + round(len(packet) * self._byte_ns)
        self.in_flight.append((self._free_ns + self.delay_ns, packet))

    @property
    def next_arrival_ns(self) -> int:
        return self.in_flight[0][0] if self.in_flight else NEVER_NS


class Relay:
    """``tun`` must not block. ``from_board`` and ``to_board`` are pipes."""

    def __init__(
        self, up: Direction, down: Direction, tun: int, from_board: int, to_board: int
    ) -> None:
        self._up, self._down = up, down
        self._tun, self._from_board, self._to_board = tun, from_board, to_board
        self._now_ns = 0
        self._wall_ns = time.monotonic_ns()
        self._board_ns = 0
        self._pending: Request | None = None
        self._announced_B = 0

    def run(self, runs: int, watched: Sequence[int], on_run: Callable[[], None]) -> None:
        """Relays ``runs`` handshakes, or until one of the ``watched`` descriptors is readable."""
        start = self._serve_until_start(watched)
        for _ in range(runs):
            if not start or not self._empty_link(watched):
                return
            self._reply(start, self._now_ns)
            if start := self._serve_until_start(watched):
                on_run()

    def _serve_until_start(self, watched: Sequence[int]) -> Request | None:
        """Gives the board's request to start a run, which also ends the one before."""
        while not self._pending or self._pending.kind is Kind.RECEIVE:
            if self._pending:
                self._serve_receive(self._pending)
            if not self._step(watched):
                return None
        return self._pending

    def _empty_link(self, watched: Sequence[int]) -> bool:
        """What the last run left on the link would otherwise slow the next."""
        while self._up.in_flight or self._down.in_flight:
            if not self._step(watched):
                return False
            while self._down.next_arrival_ns <= self._now_ns:
                self._down.in_flight.popleft()
        return True

    def _step(self, watched: Sequence[int]) -> bool:
        limit_ns = self._limit_ns()
        sleep_ns = min(limit_ns - self._now_ns, LONGEST_SLEEP_NS)
        if sleep_ns <= 0 and not self._pending and self._up.next_arrival_ns > self._now_ns:
            sleep_ns = LONGEST_SLEEP_NS  # the link waits for the emulator
        sources = [self._tun, self._from_board, *watched]
        readable = select.select(sources, [], [], max(sleep_ns, 0) / 1e9)[0]

        wall_ns = time.monotonic_ns()
        self._now_ns = max(self._now_ns, min(self._now_ns + wall_ns - self._wall_ns, limit_ns))
        self._wall_ns = wall_ns

        self._take_from_server()
        while self._up.next_arrival_ns <= self._now_ns:
            os.write(self._tun, self._up.in_flight.popleft()[1])
            self._take_from_server()
        if self._from_board in readable:
            self._take_from_board()
            return True
        return not any(descriptor in readable for descriptor in watched)

    def _limit_ns(self) -> int:
        """How far the link's clock may run before the relay has to act."""
        if self._pending is None:
            board_ns = self._board_ns + self._up.delay_ns
        elif self._pending.kind is Kind.RECEIVE:
            board_ns = self._pending.deadline_ns - self._down.delay_ns
        else:
            board_ns = self._down.next_arrival_ns
        return min(self._up.next_arrival_ns, board_ns)

    def _serve_receive(self, request: Request) -> None:
        """Answers as soon as the answer is certain, which gives the emulator a head start."""
        arrival_ns = self._down.next_arrival_ns
        if arrival_ns <= max(request.at_ns, request.deadline_ns):
            self._reply(request, arrival_ns, self._down.in_flight.popleft()[1])
        elif self._down.in_flight or self._now_ns + self._down.delay_ns >= request.deadline_ns:
            self._reply(request, request.deadline_ns)

    def _reply(self, request: Request, at_ns: int, packet: bytes = b"") -> None:
        self._pending = None
        self._board_ns = max(request.at_ns, at_ns)
        os.write(self._to_board, REPLY.pack(self._board_ns - request.at_ns, len(packet)) + packet)

    def _take_from_server(self) -> None:
        while True:
            try:
                self._down.send(self._now_ns, os.read(self._tun, 65_536))
            except BlockingIOError:
                return

    def _take_from_board(self) -> None:
        # The board writes less than PIPE_BUF at a time, so a read gets all of a write.
        if self._announced_B:
            self._up.send(self._board_ns, os.read(self._from_board, self._announced_B))
            self._announced_B = 0
            return
        kind, self._board_ns, argument = REQUEST.unpack(os.read(self._from_board, REQUEST.size))
        if kind == Kind.SEND:
            self._announced_B = argument
        else:
            self._pending = Request(Kind(kind), self._board_ns, argument)
