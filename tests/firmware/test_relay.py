"""The relay between a scripted board and a socket that stands where the TUN device would."""

import os
import socket
import time
from threading import Thread

import pytest

pytest.importorskip("fcntl")

from recorder.relay import REPLY, REQUEST, Direction, Kind, Relay

MS = 1_000_000


class Rig:
    """20 ms each way; 100 B take 1 ms up and 10 ms down."""

    def __init__(self):
        self.server, self.tun = socket.socketpair(type=socket.SOCK_DGRAM)
        self.server.settimeout(30)
        self.tun.setblocking(False)
        self.requests, self.replies, self.stop = os.pipe(), os.pipe(), os.pipe()
        ends = self.tun.fileno(), self.requests[0], self.replies[1]
        relay = Relay(Direction(20, 800), Direction(20, 80), *ends)
        self.thread = Thread(target=relay.run, args=(2, [self.stop[0]], lambda: None))
        self.thread.start()
        self.now_ns = 0

    def send(self, packet):
        os.write(self.requests[1], REQUEST.pack(Kind.SEND, self.now_ns, len(packet)) + packet)

    def ask(self, kind, within_ms=0):
        os.write(self.requests[1], REQUEST.pack(kind, self.now_ns, self.now_ns + within_ms * MS))
        waited_ns, length = REPLY.unpack(os.read(self.replies[0], REPLY.size))
        self.now_ns += waited_ns
        return os.read(self.replies[0], length) if length else b""

    def close(self):
        os.write(self.stop[1], b".")
        self.thread.join()
        for descriptor in (*self.requests, *self.replies, *self.stop):
            os.close(descriptor)
        self.server.close()
        self.tun.close()


@pytest.fixture
def rig():
    made = Rig()
    made.ask(Kind.START)
    yield made
    made.close()


def test_packets_queue_at_the_rate_and_then_travel():
    direction = Direction(delay_ms=1500, rate_kbps=46)
    for at_ms in (0, 0, 5000):
        direction.send(at_ms * MS, bytes(1150))
    assert [arrival_ns / MS for arrival_ns, _ in direction.in_flight] == [1700, 1900, 6700]


def test_a_slow_emulator_adds_nothing_to_the_time(rig):
    start_ns = rig.now_ns
    time.sleep(0.2)
    rig.now_ns += 5 * MS
    rig.send(bytes(100))
    # The board is still computing, so the link stands still once this packet has arrived.
    rig.now_ns += MS
    rig.send(bytes(100))
    rig.server.recv(2000)
    time.sleep(0.2)
    rig.server.send(b"x" * 200)
    time.sleep(0.05)
    assert rig.ask(Kind.RECEIVE, within_ms=1000) == b"x" * 200
    assert (rig.now_ns - start_ns) / MS == 5 + (1 + 20) + (20 + 20)


def test_a_silent_link_wakes_the_board_at_its_deadline(rig):
    start_ns = rig.now_ns
    assert rig.ask(Kind.RECEIVE, within_ms=50) == b""
    assert rig.now_ns - start_ns == 50 * MS


def test_a_packet_after_the_deadline_waits_for_the_next_request(rig):
    rig.server.send(b"x" * 1000)
    assert rig.ask(Kind.RECEIVE, within_ms=100) == b""
    assert rig.ask(Kind.RECEIVE, within_ms=5000) == b"x" * 1000


def test_a_run_starts_on_an_empty_link(rig):
    rig.server.send(b"left over")
    rig.ask(Kind.START)
    assert rig.ask(Kind.RECEIVE, within_ms=50) == b""
