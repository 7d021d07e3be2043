"""Sweeps agree with ``predict``, and their crossings are where the lead really changes."""

import pytest

from pqbudget import InputError, load_scenario, network_cost_study, predict
from pqbudget.models.protocols import PROTOCOLS
from pqbudget.planner.handshakes import pinned, with_written
from pqbudget.planner.scenario import Combination
from pqbudget.planner.sweeps import MOMENTS, Race, Result, sweep, winner_map
from pqbudget.presentation.theme import protocol_colour
from pqbudget.presentation.views.sweeps import (
    colours_of,
    map_rows,
    names_of,
    who_leads_where,
    winner_plot,
)

KEMTLS = Combination("kemtls", "ML-KEM-768", "ML-KEM-768", "ML-DSA-44")
PQTLS = Combination("tls13", "ML-KEM-768", "ML-DSA-44", "ML-DSA-44")
METER = {"device.preset": "nrf9160", "network.preset": "nb-iot"}


def predicted(keys, field):
    rows = (
        predict(keys | {f"handshake.{name}": value for name, value in one._asdict().items()})
        for one in (KEMTLS, PQTLS)
    )
    return Result(*(row[field] for row in rows))


def race_of(keys):
    return Race(*(pinned(load_scenario(None, keys), one) for one in (KEMTLS, PQTLS)))


@pytest.fixture(scope="module")
def study():
    return network_cost_study()


def test_a_lead_is_a_share_of_the_slower_time():
    assert (Result(75, 100).lead_pct, Result(75, 100).winner) == (25, 0)
    assert (Result(100, 75).lead_pct, Result(100, 75).winner) == (-25, 1)
    assert Result(100, 100.1).winner is None
    assert Result(None, 100).lead_pct is None


@pytest.mark.parametrize("field", MOMENTS)
def test_the_map_holds_what_predict_gives(field):
    keys = METER | {"network.up_kbps": 23}
    winners = winner_map(race_of(keys), field)
    assert winners.own == predicted(keys, field)
    for row in map_rows(winners)[::41]:
        assert row["up_kbps"] == pytest.approx(row["down_kbps"] / 2)
        link = {f"network.{name}": row[name] for name in ("rtt_ms", "down_kbps", "up_kbps")}
        assert (row["first_ms"], row["second_ms"]) == pytest.approx(predicted(keys | link, field))


def test_the_map_reaches_the_scenarios_link_and_marks_it():
    race = race_of({"network": {"rtt_ms": 0.2, "down_kbps": 2}})
    winners = winner_map(race)
    assert winners.rtts_ms[0] <= 0.2 and winners.rates_kbps[0] <= 2
    (ring,) = winner_plot(winners, {"Here": race}).select_traces({"name": "Networks"})
    assert (ring.x, ring.y) == ((0.2,), (2,))


def test_nobody_wins_where_tcp_gives_up():
    winners = winner_map(race_of({"tcp.preset": "zephyr-2", "network.preset": "nb-iot"}))
    assert winners.own == (None, None)
    (crosses,) = winner_plot(winners, {}).select_traces({"name": "Connection fails"})
    assert 10_000 in crosses.x
    assert "the connection fails from" in who_leads_where(sweep(winners.race, "rtt_ms"), "ready_ms")


def test_two_combinations_never_share_a_colour_or_a_name():
    assert colours_of(race_of({})) == (protocol_colour("kemtls"), protocol_colour("tls13"))
    scenario = load_scenario()
    for protocol in PROTOCOLS:
        first = with_written(scenario, protocol).combination()
        for second in (first, first._replace(ca="RSA-2048")):
            race = Race(pinned(scenario, first), pinned(scenario, second))
            assert len({*colours_of(race)}) == len({*names_of(race)}) == 2


@pytest.mark.parametrize(
    ("key", "path"), [("rtt_ms", "network.rtt_ms"), ("receive_window_B", "tcp.receive_window_B")]
)
def test_the_lead_changes_hands_at_a_crossing(key, path):
    crossings = sweep(race_of(METER), key).crossings["authenticated_ms"]
    assert crossings
    for crossing in crossings:
        below, above = (
            predicted(METER | {path: round(crossing.at * factor)}, "authenticated_ms").lead_pct
            for factor in (0.99, 1.01)
        )
        assert below * above <= 0
        assert (above < 0) == (crossing.winner == 1)


def test_the_window_is_the_devices_also_as_the_server():
    keys = {"device.role": "server", "network.preset": "lte-m"}
    swept = sweep(race_of(keys), "receive_window_B")
    smallest = keys | {"tcp.receive_window_B": round(swept.values[0])}
    assert swept.results["ready_ms"][0] == predicted(smallest, "ready_ms")
    assert swept.results["ready_ms"][0] != swept.results["ready_ms"][-1]


def test_the_loss_sweep_holds_what_predict_gives(study):
    kemtls, pqtls = study.figure("loss").data[2:4]
    at = kemtls.x.index(10)
    expected = predicted(METER | {"network.loss_pct": 10}, "total_p95_ms")
    assert (1000 * kemtls.y[at], 1000 * pqtls.y[at]) == pytest.approx(expected)


def test_another_round_trip_changes_the_answer(study):
    near = network_cost_study(rtt_ms=20)
    assert "round trip of 3 s" in study.answer and "round trip of 20 ms" in near.answer
    for one, rtt_ms in ((study, 3000), (near, 20)):
        expected = predicted(METER | {"network.rtt_ms": rtt_ms}, "authenticated_ms")
        assert tuple(one.table("link")["authenticated_ms"]) == expected
        winner = ("KEMTLS", "PQTLS")[expected.winner]
        assert f"sooner with {winner}" in one.answer.split("server is authenticated")[1]


def test_a_bare_protocol_takes_what_suits_it_from_the_scenario():
    handshake = {"kex": "ML-KEM-512", "auth": "Falcon-512", "client_auth": "ML-DSA-44"}
    scenario = load_scenario({"handshake": handshake})
    assert with_written(scenario, "PQTLS").combination() == scenario.combination()
    kem = "ML-KEM-512"
    assert with_written(scenario, "kemtls").combination() == Combination(
        "kemtls", kem, kem, "Falcon-512", kem
    )
    assert with_written(scenario, "kemtls / mlkem768 // mldsa65").combination()[1:4:2] == (
        "ML-KEM-768",
        "ML-DSA-65",
    )


def test_an_unequal_comparison_is_called_one():
    study = network_cost_study(
        {"handshake": {"server_chain_B": [900]}, "tcp": {"preset": "linux"}},
        first="kemtls/ML-KEM-512",
        second="pqtls",
    )
    assert "same chains" in study.warnings[0]
    assert "differ in key exchange" in study.warnings[1]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rtt_ms": -1}, "rtt_ms"),
        ({"first": "kemtsl"}, "kemtls"),
        ({"first": "kemtls/ML-KEM-512/Falcon-512"}, "signature"),
        ({"second": "pqtls/a/b/c/d/e"}, "PROTOCOL/KEX"),
        ({"second": "pqtls/ML-KEM-513"}, "ML-KEM-512"),
    ],
)
def test_a_wrong_parameter_is_named(keys, words):
    with pytest.raises(InputError, match=words):
        network_cost_study(**keys)


@pytest.mark.parametrize("policy", ["nist", "bsi", "cnsa2"])
def test_a_handshake_past_a_policys_deadline_still_connects(policy):
    classical = Combination("tls13", "P-384", "ECDSA-P-384", "ECDSA-P-384")
    scenario = pinned(load_scenario(None, {"budget.policy": policy}), classical)
    race = Race(scenario, scenario)
    assert "past-deadline" in {one.code for one in race.rows[0]["obstacles"]}
    assert race.without_loss()["ready_ms"].first_ms == pytest.approx(predict(scenario)["ready_ms"])
