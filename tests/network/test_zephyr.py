"""Each rule of Zephyr 4's TCP, and of Linux as its peer, on a case that can be worked by hand."""

from dataclasses import replace

import pytest
from support.network import INSTANT_KBPS, STACKS

from pqbudget import InputError, predict
from pqbudget.models.transports.tcp import NetworkPath, simulator_for
from pqbudget.models.transports.types import Conversation, Link, Message

MSS_B = 1460
RTO_MS = 250
LARGE_WINDOWS = {"receive_window_B": 32_768, "send_buffer_B": 32_768}


def zephyr(role, rtt_ms, loss_pct=0, **tcp):
    link = Link(rtt_ms, INSTANT_KBPS, INSTANT_KBPS, loss_pct)
    device = replace(STACKS["zephyr-4"], **LARGE_WINDOWS | tcp)
    return simulator_for(NetworkPath(link, **{role: device}))


def handshake(*answer):
    """The server's flight is these messages, or messages of these sizes."""
    flight = tuple(Message("m", one) if isinstance(one, int) else one for one in answer)
    return Conversation(((Message("hello", 300),), flight, (Message("finished", 58),)), 2)


def ready_ms(simulator, *answer):
    return pytest.approx(simulator.run(handshake(*answer)).ready_ms, abs=1e-3)


def test_the_congestion_window_counts_bytes_and_not_packets():
    assert ready_ms(zephyr("server", 100), 500, 500, 460) == 100
    assert ready_ms(zephyr("server", 100), 500, 500, 461) == 200


@pytest.mark.parametrize(("segments", "round_trips"), [(3, 2), (4, 3), (6, 3), (7, 4)])
def test_slow_start_ends_at_three_segments(segments, round_trips):
    assert ready_ms(zephyr("server", 100), segments * MSS_B) == 100 * round_trips


def test_a_full_congestion_window_blocks_send_and_delays_the_signature():
    signed = Message("signature", 100, send_ms=80)
    assert ready_ms(zephyr("server", 100), MSS_B, signed) == 200
    assert ready_ms(zephyr("server", 100), MSS_B, 100, signed) == 280


def test_the_answer_to_a_duplicate_syn_ack_opens_the_window():
    """The SYN-ACK's second copy leaves one RTO after the first, and so does Linux's answer."""
    answer = Message("hello", MSS_B, send_ms=10), MSS_B
    assert ready_ms(zephyr("server", 600), *answer) == 600 + RTO_MS
    assert ready_ms(zephyr("server", 600, randomized_rto=False), *answer) == 600 + 200
    assert ready_ms(zephyr("server", 600, initial_rto_ms=1000), *answer) == 10 + 2 * 600


def test_linux_counts_short_packets_and_sends_one_more_for_a_duplicate_ack():
    assert ready_ms(zephyr("client", 100), *[100] * 10) == 100
    assert ready_ms(zephyr("client", 100), *[100] * 11) == 200
    assert ready_ms(zephyr("client", 600), *[100] * 11) == 600 + RTO_MS


def test_a_timeout_in_every_round_trip_still_lets_the_window_grow():
    answer = Message("hello", 1178, send_ms=40), 28, 8500, 2450, 58
    outcome = zephyr("server", 600).run(handshake(*answer))
    assert outcome.ready_ms == pytest.approx(40 + 4 * 600, abs=1e-3)
    assert outcome.retransmissions > 3
    assert outcome.advice.code == "tcp-early-timer"


def test_the_rto_grows_by_half_until_the_retries_run_out():
    events = zephyr("client", 1500).timeline(handshake(100))
    copies = [one for one in events if one.side == "client" and one.size_B == 340]
    assert [one.start_ms - 1500 for one in copies] == pytest.approx([0, 250, 625, 1187.5], abs=1e-3)
    assert not zephyr("client", 1500, retries=3).run(handshake(100)).gives_up
    assert zephyr("server", 1500, retries=2).run(handshake(100)).gives_up


def test_nagle_holds_a_short_message_back():
    assert ready_ms(zephyr("server", 100), 200, 200) == 100
    assert ready_ms(zephyr("server", 100, nagle=True), 200, 200) == 200
    with pytest.raises(InputError, match="nagle"):
        predict({"tcp": {"preset": "lwip", "nagle": True}})


def test_the_receive_window_stays_closed_while_the_application_computes():
    device = zephyr("client", 100, receive_window_B=1536)
    assert ready_ms(device, 768, 4 * 768) == 300
    assert ready_ms(device, Message("hello", 768, receive_ms=1000), 4 * 768) == 100 + 1000 + 100


def test_loss_adds_to_the_packet_level_time():
    long_answer = handshake(*[100] * 11)
    lossy = zephyr("client", 100, loss_pct=2).under_loss(long_answer)
    assert lossy.total_p50_ms == pytest.approx(100 + 200, abs=1e-3)
    assert lossy.total_p95_ms >= lossy.total_p50_ms + RTO_MS - 1e-3
