"""A scenario is the same product in every command."""

import json
from operator import ge
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import CHECKOUT

from pqbudget import InputError, choose, load_scenario, plan, predict
from pqbudget.data.combination import Combination
from pqbudget.planner.fields import VALUES
from pqbudget.planner.handshakes import pinned, today_of
from pqbudget.planner.prediction import Predictor
from pqbudget.planner.scenario import scenario_keys
from pqbudget.planner.scenario.overrides import grid_of
from pqbudget.planner.search.bounds import bounds_by_field
from pqbudget.planner.search.space import search_space
from pqbudget.presentation.notices import notices_of

SCENARIOS = Path(__file__).parent / "scenarios"
TRACKER = CHECKOUT / "examples" / "tracker.toml"
GATEWAY = CHECKOUT / "examples" / "gateway.toml"


def values(row):
    return {name: row[name] for name in VALUES}


def codes(row):
    return {notice.code for notice in notices_of(row)}


def estimate(scenario):
    return values(Predictor(scenario).estimate(scenario.combination()).row())


def test_the_target_keeps_todays_client_certificate_and_intermediate():
    path = SCENARIOS / "today-mutual.toml"
    stated = predict(path, {"handshake.mutual": True, "handshake.intermediates": ["ca"]})
    assert values(predict(path)) == values(stated)
    choice = choose(path, {"budget.policy": "nist"}, top=1)
    assert choice.shippable["client_auth"] and not choice.passes


def test_where_both_tables_state_a_key_each_keeps_its_own():
    steps = plan(SCENARIOS / "new-mutual.toml")
    first, full = steps.leads["key-exchange"], steps.leads["full"]
    assert (steps[0]["client_auth"], first["client_auth"]) == (None, None)
    assert full["client_auth"] and steps.scenario_of(full).handshake.intermediates == ("ca",)
    assert not full["passes"]


def test_the_number_of_sizes_gives_the_depth_but_the_sizes_stay_in_their_table():
    steps = plan(SCENARIOS / "chain.toml")
    today = steps.scenarios[0].handshake
    assert (today.intermediates, today.server_chain_B) == (("ca", "ca"), ())
    assert steps.leads["full"]["down_B"] > 3 * 4500 > 2 * steps.leads["key-exchange"]["down_B"]


def test_one_key_in_today_does_not_change_the_products_shape():
    path = SCENARIOS / "dtls-psk.toml"
    steps = plan(path, {"today.kex": "P-256"})
    shipped = [row for row in steps if row["stage"] != "research"]
    assert {(row["protocol"], row["credential"]) for row in shipped} == {("dtls13", "psk")}
    assert values(steps[0]) == values(plan(path)[0])


@pytest.mark.parametrize(
    ("handshake", "expected"),
    [
        ({}, ("dtls13", "psk", "wolfssl")),
        ({"auth": "ML-DSA-44"}, ("dtls13", "x509", "wolfssl")),
        ({"auth": "ML-KEM-512"}, ("kemtls", "x509", "wolfssl")),
        ({"protocol": "kemtls"}, ("kemtls", "x509", "wolfssl")),
        ({"protocol": "dtls12"}, ("dtls12", "psk", "mbedtls")),
    ],
)
def test_what_is_stated_beats_what_is_inherited(handshake, expected):
    today = {"protocol": "dtls12", "credential": "psk", "kex": "none", "library": "mbedtls"}
    row = predict({"today": today, "handshake": handshake})
    assert (row["protocol"], row["credential"], row["library"]) == expected


def test_a_list_to_search_is_not_inherited_and_implementation_passes_one_way():
    lists = {"protocol": ["dtls13", "tls13"], "credential": ["psk", "x509"]}
    today = today_of(load_scenario({"handshake": lists | {"implementation": "small-stack"}}))
    assert today.combination() == Combination(
        "tls13", "P-256", "ECDSA-P-256", "ECDSA-P-256", implementation="small-stack"
    )
    assert predict({"today.implementation": "small-stack"})["implementation"] == "fast"


def test_a_measured_energy_is_todays_and_others_add_the_modelled_difference():
    fast = {"handshake.implementation": "fast"}
    modelled, measured = plan(TRACKER, fast), plan(TRACKER, fast | {"energy.report_mJ": 20_000})
    assert (measured[0]["report_mJ"], measured[0]["evidence"]["report_mJ"]) == (20_000, "measured")
    assert measured[0]["battery_years"] == pytest.approx(1.2, abs=0.1)
    for row, model in zip(measured[1:], modelled[1:], strict=True):
        assert row["report_mJ"] == pytest.approx(20_000 + model["against_today"]["report_mJ"])
        low_mJ, high_mJ = row["range"]["report_mJ"]
        assert low_mJ < row["report_mJ"] < high_mJ and row["evidence"]["report_mJ"] != "measured"


def test_without_today_a_measured_energy_is_of_the_named_key_exchange():
    keys = {"network.preset": "lte-m", "handshake.kex": "ML-KEM-768"}
    measured = keys | {"energy.handshake_mJ": 5000}
    assert predict(measured)["handshake_mJ"] == 5000
    offset_mJ = 5000 - predict(keys)["handshake_mJ"]
    for row, model in zip(plan(measured), plan(keys), strict=True):
        assert row["handshake_mJ"] == pytest.approx(model["handshake_mJ"] + offset_mJ)


def test_a_named_algorithm_limits_the_stages_that_change_it():
    steps = plan(TRACKER, {"handshake.kex": "ML-KEM-1024", "handshake.auth": "ML-DSA-65"})
    assert {row["kex"] for row in steps[1:]} == {"ML-KEM-1024"}
    assert [steps.leads[stage]["auth"] for stage in ("key-exchange", "full")] == [
        "ECDSA-P-256",
        "ML-DSA-65",
    ]


def test_without_today_classical_algorithms_describe_today():
    path = SCENARIOS / "lpc.toml"
    assert values(plan(path)[0]) == values(predict(path))
    assert plan({"handshake.auth": "RSA-2048"})[0]["ca"] == "RSA-2048"


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        (SCENARIOS / "f439.toml", {"handshake.library": "wolfssl"}),
        (TRACKER, {"network.nat_timeout_s": 30}),
    ],
)
def test_stating_a_value_that_a_key_has_changes_no_number(path, keys):
    assert values(predict(path, keys)) == values(predict(path))


def test_a_mistyped_core_is_refused_with_the_near_match():
    with pytest.raises(InputError, match=r"line 2.*Cortex-M0\+"):
        predict(SCENARIOS / "core.toml")


def test_a_cell_that_cannot_supply_the_pulse_is_an_obstacle():
    path = SCENARIOS / "coin.toml"
    steps = plan(path)
    assert not steps.passes and all("weak-cell" in codes(row) for row in steps)
    assert plan(path, {"battery.max_pulse_mA": 400}).passes


def test_a_server_is_judged_when_it_has_finished():
    keys = {"network.rtt_ms": 70, "budget.handshake_s": 1}
    row = choose(GATEWAY, keys, top=1).shippable
    assert row["total_p95_ms"] == pytest.approx(row["connect_ms"] + row["finished_ms"])
    assert row["connect_ms"] + row["ready_ms"] < row["total_p95_ms"] and not row["passes"]


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"handshake.kex": "SIKEp434", "budget.policy": "nist"}, "not-allowed"),
        ({"handshake.kex": "SIKEp434"}, "not-allowed"),
        ({"handshake.kex": "ML-KEM-512", "budget.min_level": 3}, "not-allowed"),
        ({"usage.reports_per_day": 20_000, "network.preset": "nb-iot"}, "reports-overlap"),
        (
            {"handshake": {"credential": "psk", "kex": "ML-KEM-1024", "tag_B": 8}}
            | {"budget.policy": "cnsa2"},
            "suite-not-allowed",
        ),
    ],
)
def test_what_cannot_be_shipped_does_not_pass(keys, code):
    row = predict(keys)
    assert not row["passes"] and code in {one.notice.code for one in row["obstacles"]}


def test_classical_and_outdated_algorithms_can_still_be_predicted_for_comparison():
    assert predict({"handshake": {"kex": "Kyber512", "auth": "RSA-2048"}})["passes"]


def optional(**choices):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in choices.items()})


SHAPE = {"mutual": [True, False], "root_sent": [True, False], "intermediates": [["ca"], []]}
PRODUCTS = st.fixed_dictionaries(
    {
        "today": optional(protocol=["tls12", "dtls12"], auth=["RSA-2048"], **SHAPE)
        | optional(protocol=["dtls12"], credential=["psk"], library=["mbedtls"])
        | optional(server_chain_B=[[900, 800]], library=["mbedtls"]),
        "handshake": optional(
            protocol=["tls13", "dtls13"],
            kex=["ML-KEM-768", "X25519MLKEM768"],
            implementation=["small-stack"],
            **SHAPE,
        ),
        "device": optional(preset=["stm32f439", "nrf52840", "esp32"]),
        "network": optional(preset=["lte-m-live", "ble", "wifi"]),
        "usage": optional(session=["kept"], full_handshake_every=[4]),
        "energy": optional(handshake_mJ=[3000]),
        "server": optional(preset=["openssl-3.5", "aws-iot"]),
    }
)


@settings(max_examples=6, phases=[Phase.generate])
@given(PRODUCTS)
def test_predict_gives_each_row_of_a_plan_from_its_overrides(tables):
    for row in plan(tables).leads.values():
        again = predict(tables, row["overrides"])
        assert (values(again), again["range"]) == (values(row), row["range"])


@settings(max_examples=6, phases=[Phase.generate])
@given(PRODUCTS)
def test_choose_plan_and_predict_agree_on_a_handshake(tables):
    scenario = load_scenario(tables)
    combination = scenario.combination()
    single = pinned(scenario, combination)
    choice = choose(single)
    assert values(choice.rows[0]) == values(predict(scenario))
    assert values(choice.baseline) == values(plan(single)[0])


@settings(max_examples=25, phases=[Phase.generate])
@given(PRODUCTS)
def test_restating_any_resolved_value_changes_no_number(tables):
    scenario = load_scenario(tables)
    today = today_of(scenario)
    # These change more than their own value: core selects a preset, kex can move [energy] to the
    # target, and a first key in [today] or [server] states that table.
    skipped = {"device.core", *["handshake.kex"] * bool(scenario.energy.given)}
    unstated = {name for name in ("today", "server", "update") if not tables.get(name)}
    stated = {
        key.path: value
        for key in scenario_keys()
        if key.path not in skipped and key.table not in unstated
        if (value := (today if key.table == "build" else scenario).figure(key.path).value)
        not in (None, (), {}, "")
    }
    again = scenario.vary(stated)
    assert estimate(again) == estimate(scenario)
    assert estimate(today_of(again)) == estimate(today)


@pytest.mark.parametrize("energy", [{"handshake_mJ": 20}, {"handshake_mJ": 900}, {"report_mJ": 90}])
def test_a_measured_energy_still_bounds_the_search(energy):
    names = {"kex": ["ML-KEM-512", "ML-KEM-1024"], "auth": ["ML-DSA-44", "Falcon-512"]}
    keys = {"today.auth": "RSA-2048", "handshake": names | {"ca": "ML-DSA-65"}, "energy": energy}
    scenario = load_scenario(TRACKER, keys)
    predictor, space = Predictor(scenario), search_space(scenario)
    least_mJ = bounds_by_field(predictor, space)["report_mJ"]
    for bound_mJ, combination in zip(least_mJ, space.combinations(), strict=True):
        assert 0 < bound_mJ <= predictor.estimate(combination).report_mJ


def test_restating_a_value_of_the_default_server_does_not_state_a_server():
    scenario = load_scenario({"usage.full_handshake_every": 4, "handshake.protocol": "kemtls"})
    keys = {one["key"]: one["value"] for one in scenario.figures()}
    keys = {key: value for key, value in keys.items() if key.startswith("server.")}
    assert keys and predict(scenario, keys)["passes"]
    assert estimate(scenario.vary(keys)) == estimate(scenario)
    assert not predict(scenario, {"server.preset": "openssl-3.5"})["passes"]


@pytest.mark.parametrize(
    ("today", "target", "library"),
    [
        ("mbedtls", {"kex": ["P-256", "X25519MLKEM768"], "auth": "ECDSA-P-256"}, "wolfssl"),
        ("mbedtls", {"kex": "P-256", "auth": "Falcon-512"}, "wolfssl"),
        ("wolfssl-5.9.4", {"auth": "Falcon-512"}, "wolfssl-5.9.4"),
        ("frauschi2026", {"protocol": "kemtls", "ca": "MAYO-1"}, "frauschi2026"),
    ],
)
def test_an_inherited_library_is_left_only_where_that_helps(today, target, library):
    assert load_scenario({"today.library": today, "handshake": target}).handshake.library == library


def test_a_product_that_outlives_the_policys_date_does_not_pass_with_classical_keys():
    keys = {"handshake.auth": "ECDSA-P-256", "budget.policy": "nist", "usage.years": 30}
    row = predict(keys, {"battery.preset": "mains"})
    assert not row["passes"] and {one.notice.code for one in row["obstacles"]} == {"past-deadline"}
    assert predict(keys, {"battery.preset": "mains", "budget.post_quantum": "key-exchange"})[
        "passes"
    ]


def test_set_takes_a_rows_overrides_as_json_has_them():
    graded = {"value": [900, 800], "evidence": "measured", "source": "chain.pem"}
    keys = {"handshake.tag_B": None, "handshake.kex": "P-256", "today.server_chain_B": graded}
    assert grid_of(f"{key}={json.dumps(value)}" for key, value in keys.items()) == [keys]


def test_a_wholes_range_holds_its_parts():
    keys = {"today.auth": "RSA-4096", "today.mutual": True, "energy.handshake_mJ": 5000}
    ranges = predict(TRACKER, keys | {"build.bignum": "generic"})["range"]
    for whole, part in (("energy_J", "self_discharge_J"), ("response_ms", "ready_ms")):
        assert all(map(ge, ranges[whole], ranges[part]))
