"""What does not fit a buffer, a heap or a library's limit is an obstacle, with its remedy."""

import pytest

from pqbudget import load_scenario, plan, predict
from pqbudget.analysis.validation.loading import read_rows
from pqbudget.planner.buffers import raised_buffers
from pqbudget.planner.costs import Costs
from pqbudget.planner.prediction import Predictor
from pqbudget.presentation.notices import notices_of

MBEDTLS = {"handshake.library": "mbedtls", "handshake.kex": "P-256", "device.preset": "stm32h7"}
ECDSA = MBEDTLS | {"handshake.auth": "ECDSA-P-256", "handshake.protocol": "tls12"}
SMALL = {"build.record_in_B": 4096, "build.record_out_B": 4096}
PSK = MBEDTLS | {"handshake.protocol": "dtls12", "handshake.credential": "psk"}
PSK |= {"handshake.kex": "none", "usage.application": "coap"}
MODEM = ECDSA | {"handshake.library": "nrf91-modem", "device.preset": "nrf9160"}


def obstacles(keys):
    scenario = load_scenario(keys)
    found = Predictor(scenario).estimate(scenario.combination()).obstacles
    return {one.code: dict(one.facts) for one in found}


def raised(keys):
    scenario = load_scenario(keys)
    return raised_buffers(Costs(scenario), scenario.combination())


def test_each_recorded_run_of_mbed_tls_works_or_fails_as_it_did():
    judged = 0
    for row in read_rows("mbedtls-buffers"):
        # A message may overflow into the room for padding, which depends on the configuration.
        is_in_the_margin = row["outcome"] == "ok" and int(row.get("over_buffer_B", 0)) > 0
        if row["group"] == "version-offer" or (is_in_the_margin and row["group"] != "reply"):
            continue
        keys = MBEDTLS | {key: cell for key, cell in row.items() if "." in key}
        assert bool(obstacles(keys)) == (row["outcome"] == "fails"), row["label"]
        if row["server.preset"] == "openssl-3.5" and "server.max_record_B" not in row:
            unstated = {key: cell for key, cell in keys.items() if not key.startswith("server.")}
            assert bool(obstacles(unstated)) == (row["outcome"] == "fails"), row["label"]
        if row["outcome"] == "fails" and row["error"] != "-0x7080":
            is_too_long = "message-over-limit" in obstacles(keys)
            assert is_too_long or not obstacles(keys | raised(keys)), row["label"]
        judged += 1
    assert judged > 100


def test_an_obstacle_names_the_setting_and_its_value():
    keys = SMALL | {"handshake.library": "mbedtls", "handshake.server_chain_B": [3978, 3976]}
    row = predict(keys)
    assert not row["passes"]
    assert "Certificate of 7,972 B. Raise build.record_in_B to 8192." in row["obstacles"][0]
    assert raised(keys) == {"build.record_in_B": 8192}


def test_no_buffer_lets_mbed_tls_take_a_chain_over_16_kib():
    keys = ECDSA | {"handshake.auth": "RSA-2048", "handshake.server_chain_B": [17000, 1200]}
    for more in ({}, {"build.record_in_B": 32_768}, {"handshake.cached": True}):
        assert obstacles(keys | more)["message-over-limit"]["limit_B"] == 16_384


def test_wolfssl_grows_its_buffers_up_to_a_limit_that_ml_dsa_lifts():
    keys = {"handshake.auth": "ECDSA-P-256", "device.preset": "stm32h7"}
    assert not obstacles(keys | {"handshake.server_chain_B": [18_466 - 13]})
    assert "message-over-limit" in obstacles(keys | {"handshake.server_chain_B": [18_467 - 13]})
    ml_dsa = {"handshake.auth": "ML-DSA-87", "handshake.intermediates": ["ca", "ca"]}
    assert not obstacles(keys | ml_dsa)


def test_a_device_that_is_the_server_sends_the_chain_and_receives_the_request():
    keys = ECDSA | SMALL | {"device.role": "server"}
    assert raised(keys | {"handshake.server_chain_B": [5000]}) == {"build.record_out_B": 5120}
    assert raised(keys | {"usage.payload_B": 5000}) == {"build.record_in_B": 5120}


def test_each_buffer_adds_its_size_to_ram_unless_it_is_dynamic():
    stock, small = predict(ECDSA)["ram_B"], predict(ECDSA | SMALL)["ram_B"]
    assert stock - small == 2 * (16_384 - 4096)
    assert predict(ECDSA | {"build.dynamic_buffers": True})["ram_B"] < small
    assert predict(ECDSA)["range"]["ram_B"][0] < small, "unstated buffers may be small"
    assert "build.record_in_B" in predict(ECDSA | {"budget.ram_KiB": 40})["measure_next"]


def test_the_heap_is_raised_for_the_raised_buffers():
    keys = ECDSA | SMALL | {"build.heap_B": 28_000, "handshake.server_chain_B": [9000]}
    assert {"buffer-too-small", "heap-too-small"} <= set(obstacles(keys))
    assert set(raised(keys)) == {"build.record_in_B", "build.heap_B"}
    assert not notices_of(predict(keys | raised(keys)))[0].code.startswith(("heap", "buffer"))


def test_a_heap_with_little_room_left_gets_a_caveat():
    need_B = obstacles(ECDSA | {"build.heap_B": 1000})["heap-too-small"]["need_B"]
    row = predict(ECDSA | {"build.heap_B": need_B + 100})
    assert row["passes"] and "heap-tight" in {one.code for one in notices_of(row)}


@pytest.mark.parametrize(("heap_B", "record_B"), [(10_240, 2048), (8192, 768)])
def test_the_heaps_that_golioth_and_lwm2m_ship_hold_their_handshakes(heap_B, record_B):
    build = {"heap_B": heap_B, "record_in_B": record_B, "record_out_B": record_B}
    row = predict(PSK | {"build": build, "budget.ram_KiB": 16})
    assert row["outcome"] == "passes" and not row["obstacles"]


def test_a_fragment_length_does_nothing_in_mbed_tls_1_3():
    keys = ECDSA | SMALL | {"build.max_fragment_B": 1024, "usage.reply_B": 12_000}
    assert not obstacles(keys)
    row = predict(keys | {"handshake.protocol": "tls13"})
    assert {"buffer-too-small", "fragment-length-ignored"} <= {one.code for one in notices_of(row)}


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"handshake.server_chain_B": [1800, 1800, 1679]}, "message-over-limit"),
        ({"usage.reply_B": 2400}, "data-over-limit"),
        ({"handshake.protocol": "dtls12", "usage.payload_B": 1100}, "data-over-limit"),
    ],
)
def test_the_nrf91_modem_has_limits_of_its_own(keys, code):
    assert not obstacles(MODEM | {"handshake.server_chain_B": [1500, 1500], "usage.reply_B": 2000})
    assert list(obstacles(MODEM | keys)) == [code]


def test_a_plan_costs_a_step_with_the_buffers_and_heap_that_it_needs():
    product = {"today.protocol": "tls13", "handshake.library": "wolfssl", "build.heap_B": 30_000}
    rows = [row for row in plan(product | SMALL) if row["auth"] == "ML-DSA-44"]
    assert rows
    for row in rows:
        assert row["overrides"]["build.record_in_B"] > 4096 and not row["obstacles"]
        assert row["overrides"]["build.heap_B"] > 30_000
