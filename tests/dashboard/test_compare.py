"""Compare on a product: its numbers, its verdicts and its words, without a browser."""

import pytest
from support import CHECKOUT

import pqbudget
from pqbudget.planner.rivals import heat_on, networks_of, rival_keys
from pqbudget.planner.sweeps import MOMENTS, Result, zones
from pqbudget.presentation.views.rivals import rivals_study
from pqbudget.presentation.views.sweeps import crossover_words

TRACKER = {
    "device.preset": "nrf9160",
    "network": {"preset": "lte-m-live", "rtt_ms": 320},
    "today": {"protocol": "tls12", "mutual": True, "server_chain_B": [700, 650]},
}


def product(keys):
    return pqbudget.load_scenario(None, keys)


def own_race(keys):
    return heat_on(product(keys), networks_of(product(keys))[0]).race


@pytest.fixture(scope="module")
def study():
    return rivals_study(product(TRACKER))


def test_every_network_has_the_numbers_of_predict(study):
    rows = study.parts["networks"].data
    assert [row["network"] for row in rows[:2]] == ["Your link"] * 2
    assert {"LTE-M", "NB-IoT", "Bluetooth LE", "Paper's NB-IoT"} < {row["network"] for row in rows}
    for row in rows:
        predicted = pqbudget.predict(product(TRACKER), row["overrides"])
        assert [row[field] for field in MOMENTS] == [predicted[field] for field in MOMENTS]
        assert [row["low_ms"], row["high_ms"]] == list(predicted["range"]["authenticated_ms"])
    assert {row["rtt_ms"] for row in rows if row["network"] == "LTE-M"} == {200}


def test_naming_the_protocol_alone_gives_the_same_times(study):
    for row, protocol in zip(study.parts["networks"].data, ("kemtls", "tls13"), strict=False):
        predicted = pqbudget.predict(product(TRACKER), {"handshake.protocol": protocol})
        assert row["authenticated_ms"] == predicted["authenticated_ms"]


def test_the_picture_draws_those_numbers_and_the_map_marks_each_network(study):
    rows, figure = study.parts["networks"].data, study.figure("networks")
    for trace in figure.data:
        own = [row for row in rows if row["handshake"] == trace.name]
        assert list(trace.x) == [row["authenticated_ms"] / 1000 for row in own]
        highs_ms = [1000 * sum(pair) for pair in zip(trace.x, trace.error_x.array, strict=True)]
        assert highs_ms == pytest.approx([row["high_ms"] for row in own])
    (marks,) = study.figure("map").select_traces({"name": "Networks"})
    assert {*zip(marks.x, marks.y, strict=True)} == {(r["rtt_ms"], r["down_kbps"]) for r in rows}
    assert len(study.headline.split()) <= 25


@pytest.mark.parametrize(
    "keys",
    [
        TRACKER,
        {"today.library": "openssl"},
        {"today.library": "mbedtls", "build.record_in_B": 2048, "server.preset": "aws-iot"},
        {"handshake": {"auth": "ECDSA-P-256", "server_chain_B": [600, 500], "mutual": True}},
        {"handshake": {"protocol": "kemtls", "kex": "X25519MLKEM768", "client_auth": "ML-KEM-512"}},
        {"budget.policy": "cnsa2"},
    ],
)
def test_the_two_differ_only_in_how_they_authenticate(keys):
    loaded = product(keys)
    kemtls, pqtls = (loaded.vary(overrides) for overrides in rival_keys(loaded))
    one, other = kemtls.combination(), pqtls.combination()
    assert (one.protocol, other.protocol) == ("kemtls", "tls13")
    assert (one.kex, one.ca, one.client_ca) == (other.kex, other.ca, other.client_ca)
    assert bool(one.client_auth) == bool(other.client_auth) == loaded.handshake.mutual
    for key in ("library", "intermediates", "server_chain_B", "root_sent", "cached"):
        assert getattr(kemtls.handshake, key) == getattr(pqtls.handshake, key)
    has_intermediate = "server_chain_B" in str(keys)
    assert len(pqtls.handshake.intermediates) == has_intermediate
    assert not any(loaded.catalogue[name].classical for name in other.algorithms)
    assert None not in own_race(keys).without_loss()["ready_ms"]
    if "budget.policy" in keys:
        assert (other.kex, other.auth) == ("ML-KEM-1024", "ML-DSA-87")


def test_a_product_on_dtls_with_a_psk_is_compared_over_tcp_and_told_so():
    found = rivals_study(pqbudget.load_scenario(CHECKOUT / "examples" / "meter.toml"))
    assert "DTLS 1.2 with a pre-shared key" in found.caveats[0]
    assert "over TCP with certificates" in found.caveats[0]
    both = [one.combination() for one in found.scenarios.values()]
    assert [(one.protocol, one.credential) for one in both] == [
        ("kemtls", "x509"),
        ("tls13", "x509"),
    ]


def test_a_connection_that_would_time_out_has_no_winner():
    found = rivals_study(product({"device.preset": "efm32gg11", "network.preset": "nb-iot"}))
    assert found.headline.endswith("would fail with KEMTLS and PQTLS, so there is no winner.")
    assert "connect() times out" in found.caveats[0] and not found.passes
    own = found.parts["networks"].data[:2]
    assert [(row["verdict"], row["authenticated_ms"]) for row in own] == [
        ("connection fails", None)
    ] * 2
    assert "the connection fails from" in found.details[0]


def test_an_obstacle_that_no_link_removes_leaves_no_winner_anywhere():
    race = own_race({"device": {"preset": "nrf9160", "ram_KiB": 8}})
    assert [(zone.winner, zone.fails) for zone in zones(race, "rtt_ms", "ready_ms")] == [
        (None, True)
    ]


def test_a_lead_within_its_error_names_no_winner():
    race = own_race({"device.preset": "nrf9160"})
    assert race.winner(Result(100_000, 100_000 * (1 + 0.009 * race.error_pct))) is None
    assert race.winner(Result(100_000, 100_000 * (1 + 0.02 * race.error_pct))) == 0
    # PQTLS computes longer, so a fast device takes away a small lead of KEMTLS.
    kemtls, pqtls = (row["crypto_ms"] - row["range"]["crypto_ms"][0] for row in race.rows)
    assert race.winner(Result(1, 1 + 0.9 * (pqtls - kemtls))) is None


def test_the_crossover_in_words_is_where_predict_changes_its_mind():
    keys = {"device.preset": "nrf9160", "network.preset": "wifi"}
    race = own_race(keys)
    won = [zone for zone in zones(race, "rtt_ms", "authenticated_ms") if zone.winner is not None]
    assert {zone.winner for zone in won} == {0, 1}
    for zone in won:
        for rtt_ms in (zone.low, zone.high):
            rows = (pqbudget.predict(one, {"network.rtt_ms": rtt_ms}) for one in race.scenarios)
            assert Result(*(row["authenticated_ms"] for row in rows)).winner == zone.winner
    expected = f"Over RTT, at 10 Mbit/s: KEMTLS wins up to {won[0].high:.2g} ms; PQTLS wins "
    assert crossover_words(race, "authenticated_ms").startswith(expected)
