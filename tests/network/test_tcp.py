"""Cases small enough to work out by hand."""

import pytest
from support.network import STACKS, conversation, simulator

from pqbudget import InputError, load_scenario, predict
from pqbudget.models.transports.tcp import NetworkPath
from pqbudget.models.transports.tcp.simulator import Simulator
from pqbudget.models.transports.types import Conversation, Link, Message
from pqbudget.planner.evaluator import Evaluator
from pqbudget.planner.network import link_of


def ready_ms(sim, *sizes_B):
    return pytest.approx(sim.run(conversation(*sizes_B)).ready_ms, abs=1e-3)


def test_each_direction_has_its_own_rate():
    outcome = Simulator(NetworkPath(Link(100, down_kbps=80, up_kbps=800))).run(
        conversation(960, 960, 58)
    )
    assert outcome.connect_ms == pytest.approx(100 + 4.4 + 0.44)
    assert outcome.ready_ms == pytest.approx(100 + 0.4 + 10 + 100)


@pytest.mark.parametrize(("segments", "round_trips"), [(10, 1), (11, 2), (30, 2), (31, 3)])
def test_slow_start_doubles_from_ten_segments(segments, round_trips):
    assert ready_ms(simulator(), 300, segments * 1460, 58) == 100 * round_trips


@pytest.mark.parametrize(("size_B", "round_trips"), [(1280, 1), (1281, 2), (5120, 4)])
def test_a_small_window_takes_a_round_trip_to_refill(size_B, round_trips):
    sim = simulator("zephyr-2")
    assert ready_ms(sim, 300, size_B, 58) == 100 * round_trips
    events = sim.timeline(conversation(300, size_B, 58))
    assert sum(event.kind == "stall" for event in events) == round_trips - 1


def test_linux_keeps_segments_to_half_the_window():
    events = simulator("zephyr-2").timeline(conversation(300, 1280, 58))
    sizes_B = [one.size_B for one in events if one.kind == "segment" and one.side == "server"]
    assert sizes_B[:2] == [680, 680]


def test_a_lone_segment_waits_for_the_delayed_ack():
    path = NetworkPath(Link(100, 1e12, 1e12), STACKS["lwip"], server_initial_window_segments=1)
    assert ready_ms(Simulator(path), 300, 537, 58) == 100 + 125 + 100


@pytest.mark.parametrize(
    ("stack", "rtt_ms", "round_trips"),
    [("linux", 1500, 1), ("linux", 3100, 2), ("zephyr-2", 900, 1), ("zephyr-2", 1500, 2)],
)
def test_two_syn_ack_retransmissions_leave_a_window_of_one_segment(stack, rtt_ms, round_trips):
    sim = simulator(stack, rtt_ms, mss_B=600)
    assert ready_ms(sim, 300, 1200, 58) == rtt_ms * round_trips


def test_linux_probes_after_a_second_where_it_could_not_time_the_connect():
    handshake = conversation(300, 2 * 1460, 58)
    untimed, timed = (simulator(rtt_ms=3100, timestamps=on).run(handshake) for on in (False, True))
    assert (untimed.ready_ms, timed.ready_ms) == pytest.approx((3100 + 1000, 2 * 3100))


def test_flow_control_prevents_the_retransmission_of_a_slow_segment():
    def repeats(flow_control):
        link = Link(40, 20, 1e6, flow_control=flow_control)
        return Simulator(NetworkPath(link)).run(conversation(300, 3000, 58)).retransmissions

    assert repeats(False) > 0 == repeats(True)


def test_a_fixed_rto_retransmits_what_was_never_lost():
    handshake = conversation(900, 500, 58)
    in_time, early, hopeless = (
        simulator("zephyr-2", rtt).run(handshake) for rtt in (150, 700, 3000)
    )
    assert (in_time.retransmissions, in_time.gives_up) == (0, False)
    # Three more copies each of the hello and the Finished.
    assert (early.retransmissions, early.gives_up) == (6, False)
    assert early.handshake_traffic.up_B > in_time.handshake_traffic.up_B + 3 * 900
    assert hopeless.gives_up


def test_crypto_overlaps_the_wait_but_not_the_last_byte():
    def ready(early_ms, late_ms):
        answer = (Message("hello", 1280, 0, early_ms), Message("rest", 2560, 0, late_ms))
        flights = ((Message("hello", 300),), answer, (Message("finished", 58),))
        return simulator("zephyr-2").run(Conversation(flights, 2)).ready_ms

    assert ready(150, 0) == pytest.approx(300)
    assert ready(250, 0) == pytest.approx(350)
    assert ready(0, 150) == pytest.approx(450)


def test_the_client_waits_for_room_in_its_send_buffer():
    assert ready_ms(simulator("linux"), 300, 500, 3000) == 100
    assert ready_ms(simulator("lwip"), 300, 500, 3000) == 300


def test_a_later_finished_delays_authentication_but_not_the_request():
    outcome = simulator().run(conversation(900, 3000, 850, 58))
    times_ms = outcome.ready_ms, outcome.authenticated_ms, outcome.response_ms
    assert times_ms == pytest.approx((100, 200, 200))
    tls12 = simulator().run(conversation(200, 3000, 850, 58, ready_after=3))
    assert (tls12.ready_ms, tls12.response_ms) == pytest.approx((200, 300))


def test_traffic_counts_headers_acks_and_the_close():
    outcome = simulator().run(conversation(300, 2000, 58)._replace(request_B=100, reply_B=50))
    assert outcome.handshake_traffic == (44 + 358 + 5 * 40, 44 + 2000 + 4 * 40, 6, 5)
    assert outcome.traffic == (44 + 458 + 8 * 40, 44 + 2050 + 7 * 40, 9, 8)


def test_a_huge_key_is_simulated_and_an_absurd_one_refused():
    sim = simulator("zephyr-4", 3000, 0.5)
    assert sim.run(conversation(1_044_992, 3000, 58)).ready_ms > 8 * 1_044_992 / 0.5
    with pytest.raises(InputError, match=r"tcp\.mss_B"):
        simulator(mss_B=48).run(conversation(16_000_000, 3000, 58))


def test_a_scenario_puts_the_device_at_its_end():
    given = {"device": {"role": "server"}, "tcp": {"preset": "lwip", "mss_B": 1000}}
    path = Evaluator(load_scenario(given))._transport("tls13").path
    assert (path.server.mss_B, path.server.send_buffer_B) == (1000, 2000)
    assert path.client == STACKS["linux"]


def test_ble_follows_its_connection_interval_unless_told_otherwise():
    ble = {"preset": "ble", "down_B_per_event": 100, "backhaul_rtt_ms": 5}
    link = link_of(load_scenario({"network": ble | {"connection_interval_ms": 50}}))
    assert (link.rtt_ms, link.down_kbps, link.header_B) == (105, 16, 60)
    link = link_of(load_scenario({"network": ble | {"rtt_ms": 0, "down_kbps": 7}}))
    assert (link.rtt_ms, link.down_kbps) == (0, 7)


def test_zephyrs_connect_times_out_after_three_seconds():
    scenario = {"network": {"preset": "nb-iot"}, "tcp": {"preset": "zephyr-4"}}
    (obstacle,) = predict(scenario)["obstacles"]
    assert "connect() times out after 3,000 ms" in obstacle
    assert "tcp.connect_timeout_ms" in obstacle
    for timeout_ms in (0, 10_000):
        scenario["tcp"]["connect_timeout_ms"] = timeout_ms
        assert not predict(scenario)["obstacles"]
    assert not simulator("zephyr-4", 2900).run(conversation(300, 900, 58)).gives_up


def test_lwip_retransmits_its_syn_without_backoff_and_gives_up_after_18_s():
    handshake = conversation(300, 900, 58)
    events = simulator("lwip", 10_000).timeline(handshake)
    assert [one.start_ms for one in events if one.label == "SYN"] == [0, 3000, 6000, 9000]
    assert not simulator("lwip", 17_900).run(handshake).gives_up
    outcome = simulator("lwip", 19_000).run(handshake)
    assert outcome.gives_up
    assert outcome.advice.code == "syn-out-of-retries"
    assert dict(outcome.advice.facts)["retries_ms"] == 18_000
    assert not simulator("lwip", 19_000, syn_retries=7).run(handshake).gives_up


def test_a_link_on_which_a_longer_rtt_saves_battery_says_so():
    def meter(rtt_ms, down_kbps=5, up_kbps=2):
        network = {"preset": "nb-iot", "rtt_ms": rtt_ms, "down_kbps": down_kbps, "up_kbps": up_kbps}
        row = predict({"handshake": {"mutual": True}, "network": network})
        return row["data_MB"], any("A longer RTT can then save" in one for one in row["warnings"])

    (near_MB, near_warns), (far_MB, far_warns) = meter(20), meter(1460)
    assert near_MB > far_MB
    assert near_warns
    assert far_warns
    assert not meter(3000, 46, 46)[1]
