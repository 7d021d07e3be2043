import json
from datetime import date
from pathlib import Path

import pytest
from support import CHECKOUT

from pqbudget import load_scenario, plan, plan_study, predict

WATER_METER = CHECKOUT / "examples" / "water-meter.toml"
PRODUCTS = Path(__file__).parent / "products"
LTE_M = {"network.preset": "lte-m", "budget.policy": "nist"}
CLOUD = {
    "protocol": "tls12",
    "auth": "RSA-2048",
    "server_chain_B": [1500, 1100],
    "client_auth": "ECDSA-P-256",
}


@pytest.fixture(scope="module")
def cloud():
    return plan({"today": CLOUD, **LTE_M})


def stage(steps, name):
    return [row for row in steps if row["stage"] == name]


def test_each_stage_has_each_level_and_a_hybrid(cloud):
    catalogue = cloud.scenario.catalogue
    assert [row["protocol"] for row in stage(cloud, "today")] == ["tls12"]
    for name in ("key-exchange", "full", "research"):
        for level in (1, 3, 5):
            rows = [row for row in stage(cloud, name) if row["level"] == level]
            assert [catalogue[row["kex"]].hybrid for row in rows] in ([False, True], [True])
            roles = ("kex",) if name == "key-exchange" else ("kex", "auth", "ca", "client_auth")
            assert all(catalogue[row[role]].level >= level for row in rows for role in roles)
            assert {row["available"] for row in rows} == {name != "research"}


def test_each_row_is_what_predict_gives_for_its_scenario(cloud):
    for row, scenario in zip(cloud, cloud.scenarios, strict=True):
        predicted = predict(scenario)
        assert {name: row[name] for name in predicted} == predicted
        assert row["against_today"]["up_B"] == row["up_B"] - cloud[0]["up_B"]


def test_the_key_exchange_keeps_the_pki_and_moves_to_version_1_3(cloud):
    row = stage(cloud, "key-exchange")[0]
    assert (row["protocol"], row["auth"], row["client_auth"]) == (
        "tls13",
        "RSA-2048",
        "ECDSA-P-256",
    )
    assert cloud.scenario_of(row).handshake.server_chain_B == (1500, 1100)
    assert row["pki_change"] == "None." and "TLS 1.3" in row["server_change"]
    assert not any("does not allow" in warning for warning in row["warnings"])


def test_new_certificates_keep_todays_depth_and_content(cloud):
    row = stage(cloud, "full")[0]
    scenario = cloud.scenario_of(row)
    assert scenario.handshake.intermediates == ("ca",)
    assert scenario.library.certificate_overhead_B == (1500 + 1100) / 2 - 272 - 256
    assert row["ca"] in row["pki_change"]


def test_a_pre_shared_key_needs_no_second_step():
    steps = plan({"today": {"protocol": "tls12", "credential": "psk", "kex": "none"}, **LTE_M})
    assert not stage(steps, "full")
    assert {(row["credential"], row["auth"]) for row in stage(steps, "key-exchange")} == {
        ("psk", None)
    }
    assert "already post-quantum" in steps.verdict[0]


def test_a_library_that_lacks_the_step_is_switched_and_the_wait_is_named():
    steps = plan({"handshake.library": "mbedtls", "build.record_in_B": 2048, **LTE_M})
    row = steps.next_step
    assert (steps[0]["library"], row["library"], row["available"]) == ("mbedtls", "wolfssl", True)
    assert steps.scenario_of(row).build.record_in_B != 2048
    assert "Replace mbedtls with wolfssl" in row["firmware_change"]
    assert "wait until mbedtls" in steps.advice(row).switch and "2026" in steps.advice(row).switch


def test_one_row_of_each_stage_that_can_ship_is_recommended(cloud):
    assert [(row["stage"], row["kex"], row["auth"]) for row in cloud if row["recommended"]] == [
        ("key-exchange", "X25519MLKEM768", "RSA-2048"),
        ("full", "X25519MLKEM768", "ML-DSA-44"),
    ]
    assert "KEMTLS" not in cloud.verdict[0]
    research, twin = cloud.kemtls
    assert (twin["protocol"], twin["kex"]) == ("tls13", research["kex"])


@pytest.mark.parametrize(
    ("keys", "kex", "auth", "support"),
    [
        ({}, "X25519MLKEM768", "ML-DSA-44", "default"),
        ({"today.protocol": "dtls12"}, "SecP256r1MLKEM768", "ML-DSA-44", "default"),
        ({"server.preset": "java-17"}, "X25519MLKEM768", "ML-DSA-44", "no"),
        ({"budget.min_level": 5}, "SecP384r1MLKEM1024", "ML-DSA-87", "setting"),
        ({"budget.policy": "cnsa2"}, "ML-KEM-1024", "ML-DSA-87", "setting"),
        ({"budget.policy": "bsi"}, "SecP256r1MLKEM768", "SLH-DSA-SHA2-192s", "setting"),
        (
            {"handshake": {"kex": "ML-KEM-512", "auth": "Falcon-512"}},
            "ML-KEM-512",
            "Falcon-512",
            "setting",
        ),
    ],
)
def test_the_recommendation_follows_the_server_the_policy_and_what_is_named(
    keys, kex, auth, support
):
    first, full = (row for row in plan(keys) if row["recommended"])
    assert (first["kex"], full["kex"], full["auth"]) == (kex, kex, auth)
    assert (first["server_support"], first["agreed_kex"]) == (support, kex)
    assert full["available"] == (auth != "Falcon-512")


def test_a_step_is_costed_with_its_fallback_and_says_what_retiring_it_saves(cloud):
    row = cloud.leads["full"]
    table = cloud.scenario_of(row).handshake
    assert (table.keeps_today, table.fallback_kex) == (True, "P-256")
    alone = plan({"today": CLOUD, "handshake.keeps_today": False, **LTE_M}).leads["full"]
    assert alone["up_B"] < row["up_B"]
    saved_KiB = (row["flash_B"] - alone["flash_B"]) / 1024
    assert saved_KiB > 5 and f"{saved_KiB:.1f} KiB of flash" in cloud.advice(row).retire


def test_buffers_are_raised_to_what_a_step_needs():
    steps = plan({"build": {"record_in_B": 2048, "record_out_B": 2048}, "handshake.mutual": True})
    row = steps.leads["full"]
    size_B = row["overrides"]["build.record_in_B"]
    assert not row["obstacles"] and f"build.record_in_B to {size_B:,}" in row["firmware_change"]
    assert predict(steps.scenario, row["overrides"] | {"build.record_in_B": size_B - 1024})[
        "obstacles"
    ]


def test_dtls_1_3_leaves_ccm_8_behind():
    today = {"protocol": "dtls12", "credential": "psk", "kex": "none", "tag_B": 8}
    steps = plan({"today": today, "handshake.tag_B": 8})
    assert steps.scenario_of(steps.next_step).handshake.tag_B == 16
    assert "RFC 9147" in " ".join(predict(steps.scenario)["warnings"])
    assert predict({"handshake": today | {"kex": "P-256"}})["available"] is False


@pytest.mark.parametrize(("years", "is_late"), [(30, True), (0.5, date.today().year >= 2035)])
def test_the_policys_date_is_set_against_the_products_life(years, is_late):
    steps = plan({**LTE_M, "usage.years": years})
    when = steps.advice(steps.leads["full"]).when
    assert "2035" in when and ("needs this step" in when) == is_late
    assert (
        any("only until the end of 2035" in one for one in steps.next_step["warnings"]) == is_late
    )


@pytest.mark.parametrize(
    ("library", "parts", "available"),
    [
        ("wolfssl", {"auth": "Falcon-512"}, False),
        ("wolfssl", {"ca": "LMS_SHA256_H10_W4"}, True),
        ("wolfssl", {"auth": "LMS_SHA256_H10_W4"}, False),
        ("openssl", {"ca": "SLH-DSA-SHA2-128s"}, True),
        ("openssl", {"auth": "SLH-DSA-SHA2-128s"}, False),
        ("openssl", {"protocol": "dtls13"}, True),
    ],
)
def test_a_library_may_offer_a_signature_only_as_a_cas_key(library, parts, available):
    assert predict({"handshake": {"library": library, **parts}})["available"] is available


@pytest.mark.parametrize("path", sorted(PRODUCTS.glob("*.toml")), ids=lambda path: path.stem)
def test_a_real_product_works_today_and_is_told_to_wait_with_what_to_reserve(path):
    steps = plan(path)
    headline, advice = steps.verdict[0], steps.advice(steps.next_step)
    assert steps[0]["passes"] and steps[0]["available"]
    assert steps.next_step["server_support"] == "no" and not steps.next_step["obstacles"]
    assert advice.wait and min(advice.reserve.values()) > 0
    assert "wait" in headline.lower() and "reserve" in headline and len(headline.split()) <= 25


def test_a_server_with_a_newer_release_is_upgraded_and_not_waited_for():
    steps = plan({"server.preset": "openssl-3.0"})
    assert not steps.advice(steps.next_step).wait
    assert "openssl-3.5" in steps.next_step["server_change"]


def test_a_timer_that_multiplies_the_traffic_is_a_caveat_with_its_cure():
    steps = plan(
        {"handshake": {"protocol": "dtls13", "credential": "psk"}, "network.preset": "nb-iot"}
    )
    assert any("dtls.initial_rto_ms" in caveat for caveat in steps.glance.caveats)


def test_the_policy_never_judges_today():
    steps = plan({"budget": {"policy": "cnsa2", "handshake_s": 60}})
    assert steps[0]["passes"] and not any("does not allow" in one for one in steps[0]["warnings"])
    assert {row["kex"] for row in steps[1:]} == {"ML-KEM-1024"}


def test_the_command_prints_the_plan_and_fails_where_no_step_passes(cli):
    keys = {"budget.ram_KiB": 1, "handshake.kex": "X25519MLKEM768"}
    sets = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
    printed = cli("plan", WATER_METER, *sets, "--format", "json", status=1).stdout
    steps = plan(load_scenario(WATER_METER), keys)
    assert json.loads(printed) == json.loads(json.dumps(steps))
    assert "misses on RAM" in steps.verdict[0] and len(steps.glance.caveats) <= 3


def test_set_spans_a_grid_and_each_row_echoes_its_values(cli):
    sets = (
        "network.rtt_ms=100,600",
        "handshake.kex=ML-KEM-512,X25519",
        "handshake.server_chain_B=[4300,4200]",
    )
    words = [word for one in sets for word in ("--set", one)]
    rows = json.loads(cli("predict", WATER_METER, *words, "--format", "json", status=None).stdout)
    points = [(row["network.rtt_ms"], row["handshake.kex"]) for row in rows]
    assert points == [(100, "ML-KEM-512"), (100, "X25519"), (600, "ML-KEM-512"), (600, "X25519")]
    keys = {
        name: rows[3][name]
        for name in ("network.rtt_ms", "handshake.kex", "handshake.server_chain_B")
    }
    assert keys["handshake.server_chain_B"] == [4300, 4200]
    assert rows[3]["ready_ms"] == predict(WATER_METER, keys)["ready_ms"]
    assert "KEY=VALUE" in cli("predict", WATER_METER, "--set", "rtt_ms", status=2).stderr


def test_a_product_with_a_hybrid_is_not_told_to_weaken_it():
    steps = plan({"today": {"kex": "X25519MLKEM768"}, **LTE_M})
    assert {row["kex"] for row in steps.leads.values()} == {"X25519MLKEM768"}
    assert "already post-quantum" in steps.verdict[0]
    assert [row["stage"] for row in steps if row["recommended"]] == ["full"]


def test_a_product_that_has_moved_has_nothing_to_do():
    steps = plan(PRODUCTS.parent / "scenarios" / "already-pq.toml")
    assert steps.reached == {"key-exchange", "full"} and steps.passes
    assert not any(row["recommended"] for row in steps)
    assert {row["auth"] for row in stage(steps, "full")} == {"ML-DSA-65", "ML-DSA-87"}


def test_the_caveats_name_the_defaults_that_flatter():
    keys = {"usage.session": "kept", "budget": {"battery_years": 1}, "network.preset": "lte-m"}
    *_, session, battery = plan(keys).glance.caveats
    assert "usage.reconnects_per_day" in session
    assert "default cell, ls33600" in battery


@pytest.mark.parametrize(("key", "value"), [("battery.preset", "mains"), ("device.preset", "x86")])
def test_an_unknown_battery_life_names_the_key_to_change(key, value):
    assert key in plan({key: value, **LTE_M, "budget.battery_years": 5}).glance.caveats[0]


def test_every_step_names_the_build_that_the_server_needs_for_dtls():
    steps = plan({"today.protocol": "dtls12"})
    assert all("--enable-dtls13" in row["server_change"] for row in steps if row["recommended"])


def test_the_second_step_does_not_repeat_the_work_of_the_first():
    steps = plan(PRODUCTS / "esp32-aws-iot.toml", {"server.preset": "wolfssl"})
    first, full = steps.leads["key-exchange"], steps.leads["full"]
    lines = dict(item.split(": ", 1) for item in plan_study(steps).parts["changes_full"].items[:-1])
    for topic in ("Firmware", "Server"):
        assert full["auth"] in lines[topic]
        assert not [one for one in (first["kex"], "TLS 1.3", "Replace") if one in lines[topic]]
    assert "Keep today's root and keys as the fallback." in lines["Firmware"]
    assert "--enable-mldsa" in lines["Server"]
    # A row stands alone, so it holds all the work from today.
    assert "Replace mbedtls" in full["firmware_change"] and full["kex"] in full["server_change"]


MBEDTLS_PSK = {
    "today": {"protocol": "dtls12", "credential": "psk", "kex": "none", "library": "mbedtls"},
    "budget": {"ram_KiB": 24},
}


def test_a_step_on_another_library_does_not_ask_for_todays_build_keys():
    steps = plan(MBEDTLS_PSK)
    assert steps.next_step["library"] == "wolfssl"
    assert "build.bignum" not in steps.next_step["measure_next"]


def test_a_product_that_seems_not_to_fit_today_learns_which_default_to_replace():
    assert any("build.record_in_B" in text for text in plan(MBEDTLS_PSK).glance.caveats)
    stated = plan(MBEDTLS_PSK, {"build.record_in_B": 2048, "build.record_out_B": 2048})
    assert not any("Today's handshake" in text for text in stated.glance.caveats)
