"""Recovery from chosen losses, and the percentiles of random ones."""

import math
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.network import conversation, paths, simulator

from pqbudget.models.transports.random_loss import Losses, LossGaps, TrialCache
from pqbudget.models.transports.tcp import NetworkPath
from pqbudget.models.transports.tcp.connect import MAX_RTO_MS, connect
from pqbudget.models.transports.tcp.path import Route
from pqbudget.models.transports.tcp.transfer import Transfer
from pqbudget.models.transports.types import Link


def losing(*packets):
    """Drops these packets, counted from 0 in both directions."""
    numbers = count()
    return SimpleNamespace(drops_next=lambda: next(numbers) in packets)


def delivered_ms(stack, segments, *lost):
    """Each segment that arrives is followed by its ACK in the count."""
    down = Route(simulator(stack, receive_window_B=65_535, delayed_ack_ms=0).path, 1)
    result = Transfer(down, segments, down.mss_B, 10, losing(*lost))
    return pytest.approx(result.delivered_ms[-1], abs=1e-3)


def test_a_lone_lost_segment_waits_for_the_timer():
    assert delivered_ms("linux", 1) == 50
    assert delivered_ms("linux", 1, 0) == 300 + 50


def test_three_later_segments_reveal_a_loss_at_once():
    assert delivered_ms("linux", 4, 0) == 100 + 50
    assert delivered_ms("lwip", 4, 0) == 100 + 50


def test_rack_waits_a_quarter_round_trip_where_duplicate_acks_are_too_few():
    assert delivered_ms("linux", 2, 0) == 100 + 25 + 50
    assert delivered_ms("lwip", 2, 0) == 300 + 50


def test_a_probe_uncovers_a_lost_tail():
    probe_ms = 100 + 2 * 100 + 2
    assert delivered_ms("linux", 4, 4, 5) == probe_ms + 100 + 25 + 50


def test_segments_that_are_sent_together_may_be_lost_together():
    down = Route(NetworkPath(Link(100, 1e12, 1e12, loss_burst_segments=2)), 1)
    packets = Transfer(down, 5, down.mss_B, 10, losing(0)).packets
    assert [packet.segment for packet in packets if packet.arrival_ms == math.inf] == [0, 1]


def test_lost_acks_cannot_inflate_the_timer_without_end():
    outcome = simulator(loss_pct=30).under_loss(conversation(300, 128 * 1460, 58))
    assert outcome.total_p95_ms < 128 * MAX_RTO_MS


def test_a_lost_ack_is_covered_by_the_next():
    assert delivered_ms("linux", 4, 1) == 50


def test_a_lost_syn_ack_inflates_the_clients_rtt_estimate():
    up = Route(simulator().path, 0)
    lost_syn, lost_answer = connect(up, losing(0)), connect(up, losing(1))
    assert (lost_syn.connect_ms, lost_answer.connect_ms) == pytest.approx((1100, 1100))
    assert (lost_syn.rtt_error_ms, lost_answer.rtt_error_ms) == (0, 1000)


@given(paths(), st.integers(1, 40), st.integers(1, 12), st.floats(1, 60), st.integers(0, 999))
@settings(max_examples=200)
def test_every_flight_arrives_or_its_sender_gives_up(path, segments, window, loss_pct, trial):
    up = Route(path, 0)
    result = Transfer(up, segments, up.mss_B, window, Losses(LossGaps(loss_pct), 1, trial))
    assert result.gives_up or len(result.acknowledged_ms) == len(result.delivered_ms) == segments
    assert result.delivered_ms == sorted(result.delivered_ms)


def test_losses_are_uniform_and_caching_changes_no_trial():
    loss_gaps = LossGaps(20)

    def pattern(losses):
        return [losses.drops_next() for _ in range(6)]

    cached = list(map(TrialCache(loss_gaps, 1, pattern).result, range(2000)))
    assert cached == [pattern(Losses(loss_gaps, 1, trial)) for trial in range(2000)]
    for packet in zip(*cached, strict=True):
        assert sum(packet) / 2000 == pytest.approx(0.2, abs=0.03)


def test_percentiles_move_once_enough_connections_meet_a_loss():
    """Four packets matter here, so 1% loss touches 3.9% of connections and 2% touches 7.8%."""
    handshake = conversation(300, 900, 58)
    low, some, much = (simulator(loss_pct=pct).under_loss(handshake) for pct in (1, 2, 18))
    assert (low.total_p50_ms, low.total_p95_ms, some.total_p50_ms) == pytest.approx((200,) * 3)
    assert some.total_p95_ms == pytest.approx(200 + 300)
    assert much.total_p50_ms > 200
    assert 0 < low.mean_delay_ms < some.mean_delay_ms < much.mean_delay_ms


def test_a_result_repeats_whatever_was_asked_before():
    handshake, used = conversation(900, 14 * 536, 58), simulator("lwip", loss_pct=5)
    used.under_loss(conversation(900, 13 * 536, 58))
    assert used.under_loss(handshake) == simulator("lwip", loss_pct=5).under_loss(handshake)
    assert used.under_loss(handshake) != simulator("lwip", loss_pct=5, seed=1).under_loss(handshake)


def test_interpolated_lengths_lie_between_their_neighbours():
    sim = simulator("lwip", loss_pct=5)
    means_ms = [sim.under_loss(conversation(300, n * 536, 58)).mean_delay_ms for n in (16, 20, 24)]
    assert means_ms == sorted(set(means_ms))


@pytest.mark.parametrize("stack", ["linux", "zephyr-2"])
def test_hopeless_loss_has_no_percentiles(stack):
    outcome = simulator(stack, loss_pct=99.9).under_loss(conversation(1_044_992, 9000, 58))
    assert (outcome.total_p50_ms, outcome.total_p95_ms) == (None, None)


def test_lost_syns_can_use_up_the_time_that_connect_allows():
    def total_p95_ms(timeout_ms):
        device = simulator("zephyr-4", 2900, loss_pct=10, connect_timeout_ms=timeout_ms)
        return device.under_loss(conversation(300, 900, 58)).total_p95_ms

    assert total_p95_ms(3000) is None
    assert total_p95_ms(0) > 2 * 2900
