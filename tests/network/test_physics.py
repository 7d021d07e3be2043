"""What must hold for any conversation on any path."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.network import conversation, conversations, paths, simulator

from pqbudget.models.transports.tcp import simulator_for

PACKETS = ("syn", "segment", "retransmission", "ack")
ROUNDING_MS = 1e-6


def size_of(flight):
    return sum(message.size_B for message in flight)


@given(paths(), conversations())
@settings(max_examples=150)
def test_nothing_is_faster_than_the_link_or_the_processors(path, handshake):
    link = path.link
    least_ms = 0.0
    for index, flight in enumerate(handshake.flights):
        wire_ms = 8 * size_of(flight) / (link.down_kbps if index % 2 else link.up_kbps)
        sending_ms = sum(message.send_ms for message in flight)
        receiving_ms = sum(message.receive_ms for message in flight)
        least_ms += link.rtt_ms / 2 + max(wire_ms, sending_ms, receiving_ms)
    outcome = simulator_for(path).run(handshake)
    assert outcome.connect_ms >= link.rtt_ms
    assert outcome.finished_ms >= least_ms - ROUNDING_MS


@given(paths(), conversations())
def test_the_milestones_come_in_order(path, handshake):
    outcome = simulator_for(path).run(handshake)
    assert min(outcome.ready_ms, outcome.authenticated_ms) > 0
    assert outcome.client_finished_ms <= outcome.finished_ms
    assert outcome.finished_ms <= outcome.response_ms + ROUNDING_MS


@given(paths(), conversations())
def test_the_timeline_adds_up_to_the_outcome(path, handshake):
    outcome = simulator_for(path).run(handshake._replace(request_B=300, reply_B=40))
    events = simulator_for(path).timeline(handshake._replace(request_B=300, reply_B=40))
    header_B = path.link.header_B
    for side, flights, extra_B, total_B, packets in (
        ("client", handshake.flights[::2], 300, outcome.traffic.up_B, outcome.traffic.up_packets),
        (
            "server",
            handshake.flights[1::2],
            40,
            outcome.traffic.down_B,
            outcome.traffic.down_packets,
        ),
    ):
        sent = [event for event in events if event.side == side and event.kind in PACKETS]
        payload_B = sum(event.size_B - header_B for event in sent if event.kind == "segment")
        written_B = sum(map(size_of, flights)) + extra_B
        if getattr(path, side).model == "zephyr":  # Its segments may mix old and new bytes.
            assert payload_B >= written_B
        else:
            assert payload_B == written_B
        closing = 2
        assert len(sent) + closing == packets
        assert sum(event.size_B for event in sent) + closing * header_B == total_B
    assert all(0 <= event.start_ms <= event.end_ms + ROUNDING_MS for event in events)
    (reply,) = (event for event in events if event.label == "Reply")
    assert reply.end_ms <= outcome.connect_ms + outcome.response_ms + ROUNDING_MS


@given(paths(), st.integers(1, 3000), st.integers(1, 20_000), st.integers(1, 5000))
@settings(max_examples=100)
def test_more_bytes_are_never_faster(path, hello_B, answer_B, more_B):
    run = simulator_for(path).run
    assert (
        run(conversation(hello_B, answer_B + more_B, 58)).ready_ms
        >= run(conversation(hello_B, answer_B, 58)).ready_ms - ROUNDING_MS
    )


@given(conversations(), st.floats(0, 400), st.floats(500, 1e5), st.floats(1, 2))
def test_a_worse_link_is_never_faster(handshake, rtt_ms, kbps, factor):
    """On links where no timer fires early: a needless retransmission has its own luck."""
    good_ms = simulator("lwip", rtt_ms, kbps).run(handshake).finished_ms - ROUNDING_MS
    assert simulator("lwip", rtt_ms * factor, kbps).run(handshake).finished_ms >= good_ms
    assert simulator("lwip", rtt_ms, kbps / factor).run(handshake).finished_ms >= good_ms


@given(paths(), conversations(), conversations())
def test_the_cache_changes_no_result(path, first, second):
    used = simulator_for(path)
    used.run(first)
    assert used.run(second) == simulator_for(path).run(second)


@given(paths(lossy=True), conversations(largest_B=1500))
@settings(max_examples=10)
def test_loss_only_adds(path, handshake):
    lossless = simulator_for(replace(path, link=replace(path.link, loss_pct=0)))
    outcome, lossy = lossless.run(handshake), simulator_for(path).under_loss(handshake)
    total_ms = outcome.connect_ms + outcome.ready_ms
    assert lossless.under_loss(handshake).total_p95_ms == pytest.approx(total_ms)
    assert total_ms - ROUNDING_MS <= lossy.total_p50_ms <= (lossy.total_p95_ms or float("inf"))
    assert min(lossy.mean_delay_ms, *lossy.mean_extra_traffic) >= 0
