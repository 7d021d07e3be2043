import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pqbudget import InputError, choose, load_scenario, plan, predict
from pqbudget.data.bundled import bundled_path
from pqbudget.models.applications import APPLICATIONS, Turn
from pqbudget.planner.outlook import battery_outlook
from pqbudget.planner.prediction import Predictor
from pqbudget.planner.search.bounds import bounds_of
from pqbudget.planner.search.space import search_space

METER = load_scenario({"handshake.mutual": True, "network.preset": "nb-iot"})
HOURLY = load_scenario(
    {"network.preset": "lte-m", "usage": {"session": "kept", "reports_per_day": 24}}
)
EXAMPLE = bundled_path("examples", "meter.toml")
ONCE_IN_TEN_YEARS = 1 / 3652.5
ENERGY = ("handshakes_J", "reports_J", "keep_alives_J", "sleep_J", "self_discharge_J")
DATA = ("handshakes_MB", "reports_MB", "keep_alives_MB")

seeded = settings(max_examples=30, derandomize=True, phases=[Phase.generate])
products = st.fixed_dictionaries(
    {
        "usage.session": st.sampled_from(["kept", "kept", "per-report"]),
        "usage.reports_per_day": st.sampled_from([0.05, 1, 6, 96, 5000]),
        "network.preset": st.sampled_from(["nb-iot-live", "lte-m-live", "lte-m", "ble"]),
        "dtls.initial_rto_ms": st.just(20_000),
    },
    optional={
        "usage.keep_alive_s": st.sampled_from([5, 25, 600, 4000]),
        "usage.reconnects_per_day": st.sampled_from([0.01, 1, 50]),
        "usage.application": st.sampled_from(["mqtt", "coap"]),
        "usage.payload_B": st.sampled_from([0, 3000]),
        "usage.reply_B": st.sampled_from([0, 1500]),
        "network.nat_timeout_s": st.sampled_from([30, 1000]),
        "network.loss_pct": st.just(2),
        "handshake.mutual": st.just(True),
        "radio.sleep": st.just("edrx"),
        "handshake.protocol": st.just("dtls13"),
        "dtls.connection_id_B": st.just(4),
    },
)


def hourly(**keys):
    keys = {"handshake__kex": "ML-KEM-768"} | keys  # So that [energy] measures this handshake.
    return predict(HOURLY, {name.replace("__", "."): value for name, value in keys.items()})


def warned(row, words):
    return any(words in warning for warning in row["warnings"])


@pytest.mark.parametrize(
    ("keys", "handshakes"),
    [
        ({"usage__session": "per-report"}, 24),
        ({}, ONCE_IN_TEN_YEARS),
        ({"usage__reconnects_per_day": 0.1}, 0.1),
        ({"usage__reconnects_per_day": 100}, 24),
        ({"network__nat_timeout_s": 120}, 24),
        ({"network__nat_timeout_s": 120, "usage__reconnects_per_day": 2}, 24),
        ({"network__nat_timeout_s": 3600}, ONCE_IN_TEN_YEARS),
        ({"network__nat_timeout_s": 120, "usage__keep_alive_s": 100}, ONCE_IN_TEN_YEARS),
        ({"network__nat_timeout_s": 120, "usage__keep_alive_s": 1800}, 48),
        ({"network__preset": "lte-m-live", "usage__keep_alive_s": 900}, ONCE_IN_TEN_YEARS),
        ({"network__preset": "lte-m-live", "network__nat_timeout_s": 4000}, ONCE_IN_TEN_YEARS),
    ],
)
def test_handshakes_per_day(keys, handshakes):
    assert hourly(**keys)["handshakes_per_day"] == pytest.approx(handshakes)


def test_a_session_that_always_times_out_costs_what_a_new_one_does():
    lost, new = hourly(network__nat_timeout_s=60), hourly(usage__session="per-report")
    for field in ("report_mJ", "battery_years", "data_MB"):
        assert lost[field] == pytest.approx(new[field])
    assert hourly()["report_mJ"] < new["report_mJ"] - new["handshake_mJ"]


def test_a_report_stands_in_for_a_keep_alive():
    one, five = hourly(usage__keep_alive_s=1800), hourly(usage__keep_alive_s=600)
    assert five["keep_alives_MB"] == pytest.approx(5 * one["keep_alives_MB"])
    assert five["keep_alives_J"] == pytest.approx(5 * one["keep_alives_J"])
    assert five["report_mJ"] == pytest.approx(hourly()["report_mJ"])
    each_mJ = 1000 * one["keep_alives_J"] / (24 * 3652.5)
    assert each_mJ == pytest.approx(348 + 10 * 5.4 * 3.7, rel=0.05)
    assert hourly(usage__keep_alive_s=3600)["keep_alives_J"] == 0


def test_a_radio_that_stays_connected_pays_for_no_waking_and_no_paging():
    edrx, psm = (hourly(usage__keep_alive_s=5, radio__sleep=mode) for mode in ("edrx", "psm"))
    assert edrx["sleep_J"] == pytest.approx(psm["sleep_J"])
    always_in_tail_J = 5.4e-3 * 3.7 * 86_400 * 3652.5
    assert always_in_tail_J < psm["reports_J"] + psm["keep_alives_J"] < 1.3 * always_in_tail_J


def test_mqtt_packets_have_their_specified_sizes():
    small, large = (APPLICATIONS["mqtt"](size_B, 0, 5, False) for size_B in (118, 119))
    assert (small.report, large.report) == ((Turn(2 + 127, 4),), (Turn(3 + 128, 4),))
    assert (small.opening, small.keep_alive) == ((Turn(14 + 23, 4),), Turn(2, 2))


def test_coap_messages_have_their_specified_sizes():
    coap = APPLICATIONS["coap"]
    # Header, token, Uri-Path, Content-Format and the payload marker.
    assert coap(100, 0, 5, True).report == (Turn(4 + 4 + 6 + 2 + 1 + 100, 4 + 4),)
    assert coap(100, 0, 5, True).keep_alive == Turn(4, 4)
    assert coap(100, 0, 5, False).report == (Turn(3 + 4 + 6 + 2 + 1 + 100, 2 + 4),)
    assert [sum(turn.times for turn in coap(n, 0, 5, True).report) for n in (1024, 2049)] == [1, 3]


def test_mqtt_connects_once_a_session():
    def more_mJ(session):
        rows = (
            hourly(usage__session=session, usage__application=name, network__rtt_ms=1000)
            for name in ("mqtt", "none")
        )
        return next(rows)["report_mJ"] - next(rows)["report_mJ"]

    round_trip_mJ = 35 * 3.7
    assert more_mJ("per-report") == pytest.approx(round_trip_mJ, rel=0.05)
    assert 0 < more_mJ("kept") < 1


def test_a_ticket_may_hold_the_clients_certificate():
    def resuming(keys):
        keys = (
            keys
            if "library.ticket_B" in keys
            else keys | {"library.ticket_holds_certificate": True}
        )
        return predict(METER, {"usage.full_handshake_every": 10} | keys)["data_MB"]

    leaf_B = 1312 + 2420 + 520
    assert resuming({}) == resuming({"library.ticket_B": 160 + leaf_B})
    assert resuming({}) > 2 * resuming({"library.ticket_B": 160})
    assert resuming({"library.tickets_after_full": 2}) > resuming({})


@pytest.mark.parametrize(
    "keys",
    [
        {"handshake.ticket_lifetime_s": 7200},
        {"usage.reports_per_day": 0.1},
        {"usage.session": "kept", "usage.reconnects_per_day": 0.1},
    ],
)
def test_no_session_resumes_from_an_expired_ticket(keys):
    scenario = METER.vary(keys)
    plain, resuming = predict(scenario), predict(scenario, {"usage.full_handshake_every": 10})
    assert resuming["data_MB"] > plain["data_MB"]
    assert resuming["handshakes_per_day"] == plain["handshakes_per_day"]
    assert warned(resuming, "handshake.ticket_lifetime_s") and warned(resuming, "No session")
    assert not any("Resume" in one["change"] for one in battery_outlook(scenario).options)


@seeded
@given(products, st.integers(2, 100), st.floats(0, 0.99))
def test_an_expired_ticket_never_saves_a_byte(keys, every, share):
    plain = predict(keys)
    lifetime_s = min(share * 86_400 / plain["handshakes_per_day"], 604_800)
    tickets = {"usage.full_handshake_every": every, "handshake.ticket_lifetime_s": lifetime_s}
    expired = predict(keys | tickets)
    assert expired["data_MB"] >= plain["data_MB"]
    assert expired["handshakes_per_day"] == plain["handshakes_per_day"]


@seeded
@given(
    products,
    st.sampled_from([{}, {"handshake_mJ": 70}, {"report_mJ": 90}]),
    st.sampled_from([1, 4]),
)
def test_the_causes_add_up_to_the_whole(keys, energy, every):
    scenario = load_scenario(keys | {"energy": energy, "usage.full_handshake_every": every})
    row, usage, cell = predict(scenario), scenario.usage, scenario.battery
    assert all(row[field] >= 0 for field in ENERGY + DATA)
    assert sum(row[field] for field in ENERGY) == pytest.approx(row["energy_J"])
    assert sum(row[field] for field in DATA) == pytest.approx(row["data_MB"])
    reports = usage.reports_per_day * 365.25 * usage.years
    assert row["handshakes_J"] + row["reports_J"] == pytest.approx(
        reports * row["report_mJ"] / 1000
    )
    usable_J = cell.capacity_mAh * cell.voltage_V * 3.6 * cell.usable_pct / 100
    assert row["battery_years"] == pytest.approx(usage.years * usable_J / row["energy_J"])


@seeded
@given(products, st.sampled_from(["tls13", "dtls13", "dtls12"]), st.integers(1, 20))
def test_a_connection_id_never_adds_a_handshake(keys, protocol, size_B):
    without, with_id = (
        predict(keys | {"handshake.protocol": protocol, "dtls.connection_id_B": one})
        for one in (0, size_B)
    )
    assert with_id["handshakes_per_day"] <= without["handshakes_per_day"]


def test_a_connection_id_outlives_the_nat_in_dtls_alone():
    meter = load_scenario(EXAMPLE)
    assert predict(meter)["handshakes_per_day"] == 0.03
    assert predict(meter, {"dtls.connection_id_B": 0})["handshakes_per_day"] == 12
    assert predict(meter, {"handshake.protocol": "tls13"})["handshakes_per_day"] == 12
    assert warned(predict(meter, {"usage.application": "mqtt"}), "needs TCP")
    assert warned(predict(meter, {"network.rtt_ms": 3000}), "ACK_TIMEOUT")


def test_coap_over_tcp_waits_for_leave_to_send_over_1152_bytes():
    coap = APPLICATIONS["coap"]
    assert (coap(1000, 0, 5, False).opening, coap(1000, 0, 5, False).unanswered_B) == ((), (2, 2))
    assert coap(3000, 0, 5, False).opening == (Turn(2, 2 + 3),)
    assert coap(10, 3000, 5, False).unanswered_B == (2 + 3, 2)


def test_a_coap_report_is_one_datagram_each_way():
    row = predict(EXAMPLE, {"handshake": {"protocol": "dtls12", "kex": "none", "tag_B": 8}})
    request_B = 28 + (29 + 8 + 1) + (4 + 4 + 18 + 3 + 300)
    reply_B = 28 + 29 + (4 + 4 + 3 + 16)
    assert row["reports_MB"] == pytest.approx((request_B + reply_B) * 12 * 365.25 * 10 / 1e6)


@pytest.mark.parametrize(
    ("keys", "offered", "not_offered"),
    [
        ({"dtls.connection_id_B": 0}, "dtls.connection_id_B", "tcp.receive_window_B"),
        ({"usage.session": "per-report"}, "usage.session", "usage.full_handshake_every"),
        ({"handshake.protocol": "tls13"}, "usage.reports_per_day", "dtls.connection_id_B"),
        (
            {"dtls.initial_rto_ms": 300, "usage.reconnects_per_day": 1, "budget.data_MB": 35},
            "dtls.initial_rto_ms",
            "tcp.receive_window_B",
        ),
        (
            {"dtls.connection_id_B": 0, "library.offers": ["dtls13", "psk", "ML-KEM"]},
            "usage.reports_per_day",
            "dtls.connection_id_B",
        ),
    ],
)
def test_a_remedy_suits_the_library_and_the_transport(keys, offered, not_offered):
    one = {"handshake.kex": "ML-KEM-512", "handshake.implementation": "fast"}
    scenario = load_scenario(EXAMPLE, one | keys)
    changes = choose(scenario).nearest_miss.changes
    changed = {key for change in changes for key in change.overrides}
    assert offered in changed and not_offered not in changed
    assert all(predict(scenario, change.overrides)["passes"] for change in changes)


def test_the_outlook_offers_a_keep_alive_that_outlasts_the_nat():
    scenario = HOURLY.vary({"network.nat_timeout_s": 1000})
    options = {one["change"]: one for one in battery_outlook(scenario).options}
    assert options["As planned"]["handshakes_per_day"] == 24
    assert options["Send a keep-alive every 900 s"]["handshakes_per_day"] < 0.001


def test_the_meter_gets_a_post_quantum_key_exchange_for_next_to_nothing():
    today, step, *_ = plan(EXAMPLE)
    assert (today["protocol"], today["kex"], step["protocol"]) == ("dtls12", "none", "dtls13")
    assert today["passes"] and step["passes"] and step["available"]
    assert step["battery_years"] == pytest.approx(today["battery_years"], rel=0.01)


def bounds_and_row(keys):
    one = {"kex": "ML-KEM-512", "auth": "ML-DSA-44", "ca": "ML-DSA-44", "implementation": "fast"}
    scenario = load_scenario({"handshake": one | {"protocol": "tls13"}}).vary(keys)
    if scenario.handshake.mutual:
        scenario = scenario.vary({"handshake.client_auth": "ML-DSA-44"})
    predictor = Predictor(scenario)
    (grid,) = search_space(scenario).grids
    bounds = {field: values[0] for field, values in bounds_of(predictor, grid).items()}
    return bounds | {"battery_years": -bounds["battery_years"]}, predictor.predict().row()


@settings(seeded, max_examples=60)
@given(products, st.sampled_from([1, 4]), st.booleans(), st.sampled_from(["client", "server"]))
def test_the_searchs_bounds_hold(keys, every, assisted, role):
    more = {"usage.full_handshake_every": every, "radio.release_assistance": assisted}
    bounds, row = bounds_and_row(keys | more | {"device.role": role})
    assert bounds["report_mJ"] <= row["report_mJ"] and bounds["data_MB"] <= row["data_MB"]
    assert bounds["battery_years"] >= row["battery_years"]


def test_the_bounds_are_tight_where_handshakes_are_rare():
    bounds, row = bounds_and_row(HOURLY.given | {"usage.keep_alive_s": 900, "radio.sleep": "edrx"})
    for field in ("report_mJ", "data_MB", "battery_years"):
        assert bounds[field] == pytest.approx(row[field], rel=0.01)


def test_a_measured_handshake_counts_as_often_as_it_is_made():
    modelled = hourly(usage__reconnects_per_day=6)
    measured = hourly(usage__reconnects_per_day=6, energy__handshake_mJ=1000)
    more_mJ = (1000 - modelled["handshake_mJ"]) * 6 / 24
    assert measured["report_mJ"] == pytest.approx(modelled["report_mJ"] + more_mJ)
    assert measured["reports_J"] == pytest.approx(modelled["reports_J"])


def test_keep_alives_come_on_top_of_a_measured_report():
    quiet, pinging = (hourly(energy__report_mJ=200, usage__keep_alive_s=s) for s in (0, 600))
    assert quiet["report_mJ"] == pinging["report_mJ"] == 200
    assert pinging["battery_years"] < quiet["battery_years"] / 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"usage__session": "per-report", "usage__keep_alive_s": 60}, "keep_alive_s has no effect"),
        ({"usage__session": "per-report", "usage__reconnects_per_day": 1}, 'session = "kept"'),
        ({"network__nat_timeout_s": 60, "usage__keep_alive_s": 90}, "keep_alive_s below 60"),
        ({}, "Set network.nat_timeout_s"),
        ({"usage__reconnects_per_day": 30}, "reconnects_per_day counts as 24"),
        ({"usage__reconnects_per_day": 2, "usage__full_handshake_every": 5}, "last 43,200 s"),
        ({"usage__keep_alive_s": 1, "network__rtt_ms": 2000}, "overlap"),
    ],
)
def test_keys_that_defeat_each_other_get_a_remedy(keys, words):
    assert warned(hourly(**keys), words)
    assert not warned(hourly(network__nat_timeout_s=4000), words)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("handshake.ticket_lifetime_s", 604_801),
        ("usage.keep_alive_s", 0.01),
        ("usage.session", "on"),
    ],
)
def test_impossible_values_are_refused(key, value):
    with pytest.raises(InputError, match=key):
        load_scenario({key: value})
