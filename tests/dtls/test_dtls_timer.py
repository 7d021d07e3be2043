"""The datagram transport: its timer, loss, lower bound and exchanges."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.network import simulator

from pqbudget import load_scenario, predict
from pqbudget.analysis.validation import validate
from pqbudget.planner.costs import Costs
from pqbudget.planner.evaluator import Evaluator

HANDSHAKES = (
    {"protocol": "dtls13", "credential": "psk", "kex": "ML-KEM-1024"},
    {"protocol": "dtls13", "auth": "ML-DSA-44"},
    {"protocol": "dtls13", "auth": "ML-DSA-65", "mutual": True},
    {"protocol": "dtls12", "credential": "psk", "kex": "none"},
    {"protocol": "dtls12", "mutual": True},
)


def scenario(handshake, rtt_ms, kbps, loss_pct=0, device="x86", **dtls):
    link = {"rtt_ms": rtt_ms, "up_kbps": kbps, "down_kbps": kbps, "loss_pct": loss_pct}
    return load_scenario(
        {"handshake": handshake, "network": link, "dtls": dtls, "device": {"preset": device}}
    )


def carried(setup, resumed=False):
    combination = setup.combination()
    conversation = Costs(setup).timed(combination, resumed).conversation
    return Evaluator(setup)._transport(combination.protocol), conversation


def cure_ms(advice):
    return dict(getattr(advice, "notice", advice).facts)["rto_ms"]


setups = st.builds(
    scenario,
    st.sampled_from(HANDSHAKES),
    st.floats(0, 5000),
    st.floats(5, 1000),
    device=st.sampled_from(["x86", "efm32gg11"]),
    cookie=st.booleans(),
    connection_id_B=st.sampled_from([0, 8]),
    max_datagram_B=st.sampled_from([512, 1400]),
    initial_rto_ms=st.sampled_from([400, 1000, 8000]),
)


def test_the_measured_handshakes_are_predicted():
    rows = {
        (row["dataset"].removeprefix("wolfssl-dtls-"), row["metric"]): row
        for row in validate(["wolfssl-dtls-times", "wolfssl-dtls-loss"])
    }
    assert rows["times-8s-timer", "finished_ms"]["p90_error_pct"] < 2
    assert rows["times-1s-timer", "finished_ms"]["median_error_pct"] < 5
    assert rows["times-1s-timer", "udp_B"]["median_error_pct"] < 20
    assert rows["loss", "finished_p95_ms"]["median_error_pct"] < 25


def test_the_captured_flood_takes_as_long_as_it_did():
    sizes = {"server_chain_B": [3967], "client_chain_B": [3967]}
    handshake = {"protocol": "dtls13", "library": "wolfssl-minimal"} | sizes
    row = predict(scenario(handshake, 1400, 46, connection_id_B=8))
    assert (row["up_B"], row["down_B"], row["connect_ms"]) == (9373, 8171, 0)
    assert row["ready_ms"] == pytest.approx(14_000, rel=0.05)
    assert row["retransmitted_B"] > 3 * (9373 + 8171)


def test_a_handshake_that_never_ends_fails_and_names_its_cure():
    stuck = scenario(HANDSHAKES[2], 1400, 46)
    row = predict(stuck)
    (obstacle,) = row["obstacles"]
    assert not row["passes"] and row["total_p95_ms"] is None
    cured = predict(stuck.vary({"dtls.initial_rto_ms": cure_ms(obstacle)}))
    assert not cured["obstacles"] and cured["retransmitted_B"] == 0


@settings(max_examples=40)
@given(setups, st.booleans())
def test_the_named_timer_cures_and_the_bound_holds(setup, resumed):
    transport, conversation = carried(setup, resumed)
    outcome = transport.run(conversation)
    empty = conversation._replace(flights=((),) * len(conversation.flights))
    assert transport.least_ms(empty) < transport.least_ms(conversation) <= outcome.ready_ms
    assert outcome.ready_ms <= outcome.finished_ms <= outcome.response_ms
    assert bool(outcome.advice) == (outcome.gives_up or outcome.retransmitted_B > 0)
    if outcome.advice:
        patient, _ = carried(setup.vary({"dtls.initial_rto_ms": cure_ms(outcome.advice)}))
        assert not patient.run(conversation).advice


@settings(max_examples=25)
@given(setups)
def test_the_timeline_holds_every_message_and_byte(setup):
    transport, conversation = carried(setup)
    outcome, events = transport.run(conversation), transport.timeline(conversation)
    needed_B = sum(one.size_B for flight in conversation.flights for one in flight)
    handshake = [one for one in events if one.label not in ("Request", "Reply")]
    sent_B = sum(one.size_B for one in handshake if one.kind != "message")
    assume(not outcome.gives_up)
    assert sent_B == needed_B + outcome.retransmitted_B
    assert sent_B + 28 * sum(outcome.handshake_traffic[2:]) == sum(outcome.handshake_traffic[:2])


@pytest.mark.parametrize("handshake", HANDSHAKES)
def test_loss_is_seeded_and_more_of_it_costs_more(handshake):
    def under(loss_pct):
        transport, conversation = carried(scenario(handshake, 200, 300, loss_pct))
        return transport.under_loss(conversation)

    none, some, much = map(under, (0, 2, 10))
    assert some == under(2)
    assert none.total_p95_ms < some.total_p95_ms < much.total_p95_ms
    assert none.mean_extra_traffic.up_B < some.mean_extra_traffic.up_B


def test_a_link_that_loses_nearly_everything_gives_up():
    assert predict(scenario(HANDSHAKES[0], 200, 300, 95))["total_p95_ms"] is None


def test_an_exchange_in_datagrams():
    lossless, lossy = (carried(scenario(HANDSHAKES[0], 200, 8, loss))[0] for loss in (0, 10))
    assert lossless.exchange(100, 50) == (200 + 128 + 78, (128, 78, 1, 1))
    assert lossless.exchange(1500, 0) == lossy.exchange(1500, 0) == (100 + 1556, (1556, 0, 2, 0))
    assert lossless.exchange(0, 0) == (0, (0, 0, 0, 0))
    assert lossy.exchange(100, 50).traffic.up_packets == pytest.approx(1 / 0.9**2, rel=1e-3)


def test_an_exchange_over_tcp_is_acknowledged_and_pays_for_loss():
    lossless, lossy = (simulator(loss_pct=loss) for loss in (0, 10))
    time_ms, traffic = lossless.exchange(100, 0)
    assert (time_ms, traffic) == (pytest.approx(50), (140, 40, 1, 1))
    assert lossy.exchange(100, 50).time_ms > lossless.exchange(100, 50).time_ms + 10
    assert lossy.exchange(100, 50).traffic.up_B > lossless.exchange(100, 50).traffic.up_B


@pytest.mark.parametrize("stack", ["lwip", "zephyr-4"])
def test_tcp_counts_what_it_retransmits(stack):
    def retransmitted_B(rtt_ms):
        tcp = {"tcp.preset": stack, "tcp.initial_rto_ms": 1000}
        return predict(scenario({}, rtt_ms, 1000).vary(tcp))["retransmitted_B"]

    assert retransmitted_B(20) == 0 < retransmitted_B(4000)
