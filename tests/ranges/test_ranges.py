"""Every predicted number has a range, which follows what the scenario states."""

import pytest
from support import CHECKOUT

from pqbudget import InputError, choose, load_scenario, predict
from pqbudget.data.combination import Combination
from pqbudget.planner.budget import LIMITS
from pqbudget.planner.fields import VALUES
from pqbudget.planner.prediction import Predictor
from pqbudget.planner.ranges.uncertainty import Spread, Uncertainty
from pqbudget.presentation.notices import sentence

METER = CHECKOUT / "examples" / "water-meter.toml"
LINK = {"network.rtt_ms": 600, "network.down_kbps": 46, "network.up_kbps": 46}
MODEM = {"tcp.mss_B": 708, "tcp.receive_window_B": 8192, "tcp.send_buffer_B": 8192}
MODEM |= {"tcp.initial_window_segments": 4, "tcp.initial_rto_ms": 3000, "tcp.min_rto_ms": 1000}
MODEM |= {"tcp.delayed_ack_ms": 100, "tcp.selective_acks": False}
CHAINS = {"handshake.server_chain_B": [4252], "handshake.client_chain_B": [4252]}
BOARD = {"device.core": "Cortex-M33", "device.clock_MHz": 100, "network.preset": "ethernet"}
PSK = {"handshake.protocol": "dtls13", "handshake.credential": "psk"}
KEPT = {"usage.session": "kept", "network.preset": "nb-iot-live"}
UNTIMED = {"algorithms.X": {"public_key_B": 99, "ciphertext_B": 99}, "handshake.kex": "X"}
SCENARIOS = {
    "default": (None, {}),
    "meter": (METER, {}),
    "typed link": (METER, LINK),
    "lossy": (METER, {"network.loss_pct": 3}),
    "resuming": (METER, {"usage.full_handshake_every": 10}),
    "measured report": (METER, {"energy.report_mJ": 900}),
    "poor coverage": (METER, {"radio.coverage_level": 2}),
    "ble": (CHECKOUT / "examples" / "ble-sensor.toml", {}),
    "zephyr server": (None, BOARD | {"device.role": "server", "tcp.preset": "zephyr-4"}),
    "no delay": (None, {"network.rtt_ms": 0}),
    "unknown time": (METER, UNTIMED),
    "dtls": (None, PSK | LINK),
    "dtls 1.2": (None, PSK | {"handshake.protocol": "dtls12", "handshake.kex": "none"}),
    "kept": (None, KEPT | {"usage.keep_alive_s": 900, "usage.reconnects_per_day": 0.1}),
    "kept dtls": (None, KEPT | PSK | {"dtls.connection_id_B": 8}),
}


def span(row, field):
    low, high = row["range"][field]
    return high / low


def furthest_pct(row, field):
    return 100 * max(abs(end / row[field] - 1) for end in row["range"][field])


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_known_value_lies_in_a_range(name):
    row = predict(*SCENARIOS[name])
    assert set(row["range"]) == {field for field in VALUES if row[field] is not None}
    for field, (low, high) in row["range"].items():
        value = row[field]
        assert 0 <= low <= value <= high, field
    assert row["measure_next"].endswith(".") and ". " not in row["measure_next"]


def test_independent_causes_add_as_squares_and_never_reach_zero():
    assert Uncertainty.of(link=Spread(0, 0.3), stack=Spread(0, 0.4)).high == pytest.approx(1.5)
    assert Uncertainty.of(link=Spread(0.8, 0)).low == pytest.approx(0.2)
    assert 0 < Uncertainty.of(link=Spread(0.8, 0), stack=Spread(0.8, 0)).low < 0.2


@pytest.mark.parametrize("key", LIMITS)
def test_too_close_is_a_limit_inside_the_range(key):
    limit, product = LIMITS[key], load_scenario(METER, {"update.bootloader": "wolfboot"})
    low, high = (end / limit.field_per_unit for end in predict(product)["range"][limit.field])
    for bound, close in ((0.999 * low, False), (1.001 * low, True), (0.999 * high, True)):
        assert (key in predict(product, {f"budget.{key}": bound})["too_close"]) is close
    assert key not in predict(product, {f"budget.{key}": 1.001 * high})["too_close"]


@pytest.mark.parametrize(
    ("before", "stated", "field"),
    [
        ({}, {"network.rtt_ms": 3000}, "connect_ms"),
        (LINK, MODEM, "ready_ms"),
        (LINK | MODEM, CHAINS, "up_B"),
        ({}, {"energy.report_mJ": 5000}, "battery_years"),
        ({}, {"energy.handshake_mJ": 4100}, "report_mJ"),
        ({"energy.report_mJ": 5000}, {"battery.usable_pct": 70}, "battery_years"),
        ({}, {"library.base_flash_B": 47_000}, "flash_B"),
        ({}, {"library.base_heap_B": 5000}, "ram_B"),
        (
            {"handshake.implementation": "small-stack", "handshake.library": "frauschi2026"},
            {"device.preset": "rw612"},
            "ram_B",
        ),
    ],
)
def test_stating_more_narrows_a_range(before, stated, field):
    assert span(predict(METER, before | stated), field) < span(predict(METER, before), field)


def test_a_guess_that_is_typed_as_assumed_narrows_nothing():
    guess = {"network.rtt_ms": {"value": 120, "evidence": "assumed"}, "network.preset": "lte-m"}
    assert predict(None, guess)["range"] == predict(None, {"network.preset": "lte-m"})["range"]


def test_a_benchmark_narrows_the_operations_but_not_the_link(tmp_path):
    keys = BOARD | {"handshake.kex": "P-256", "handshake.auth": "ECDSA-P-256"}
    (path := tmp_path / "bench.txt").write_text(
        "".join(
            f"{name} [      SECP256R1]   256  {operation}  100 ops took 1.000 sec, "
            "avg 10.000 ms, 100.000 ops/sec\n"
            for name, operation in (("ECC", "key gen"), ("ECDHE", "agree"), ("ECDSA", "verify"))
        )
    )
    before, after = predict(None, keys), predict(None, keys | {"device.timings_file": str(path)})
    assert span(after, "crypto_ms") < 1.2 < 1.6 < span(before, "crypto_ms")
    assert after["range"]["connect_ms"] == before["range"]["connect_ms"]


def test_a_keys_own_range_carries_over():
    def connect_span(share):
        rtt = {"value": 600, "range": [600 * (1 - share), 600 * (1 + share)]}
        return span(predict(METER, LINK | {"network.rtt_ms": rtt}), "connect_ms")

    assert connect_span(0) < connect_span(0.1) < connect_span(0.5) == pytest.approx(3, rel=0.05)
    cell = {"battery.capacity_mAh": {"value": 17_000, "range": [8500, 17_000]}}
    row = predict(METER, cell | {"energy.report_mJ": 5000})
    assert row["range"]["battery_years"][0] < row["battery_years"] / 2


@pytest.mark.parametrize(
    ("key", "written", "words"),
    [
        ("network.rtt_ms", {"value": 600, "range": [700, 800]}, "outside its range"),
        ("network.rtt_ms", {"value": 600, "range": 5}, "not two values"),
        ("network.rtt_ms", {"value": 600, "range": ["a", 800]}, "not a number"),
        ("network.rtt_ms", {"value": 600, "range": [-1, 800]}, "cannot be -1"),
        ("tcp.recovery", {"value": "rack", "range": ["dupack", "rack"]}, "cannot have a range"),
    ],
)
def test_a_wrong_range_is_refused(key, written, words):
    with pytest.raises(InputError, match=words):
        load_scenario({key: written})


def test_rejection_sampling_widens_one_handshake_but_not_a_mean():
    keys = {"device.preset": "rw612", "network.preset": "ethernet", "handshake.mutual": True}
    keys |= {"tcp.preset": "linux", "handshake.library": "frauschi2026"}
    row = predict(None, keys | {"handshake.implementation": "small-stack"})
    assert row["range"]["crypto_ms"][1] > 1.5 * row["crypto_ms"]
    assert span(predict(None, keys | {"handshake.mutual": False}), "crypto_ms") < 1.15
    assert furthest_pct(row, "handshake_mJ") < 70 < furthest_pct(row, "crypto_ms")


def test_rejection_sampling_gets_a_warning_only_where_it_shows_in_the_time():
    def warns(scenario):
        row = predict(scenario, {"handshake.mutual": True})
        return any("rejection sampling" in one for one in row["warnings"])

    assert warns(None) and not warns(METER)


def test_an_assumed_nat_timeout_makes_the_handshakes_uncertain():
    keys = KEPT | {"usage.keep_alive_s": 900}
    row = predict(None, keys | {"budget.data_MB": 500})
    assert row["range"]["handshakes_per_day"][1] > 6 > row["handshakes_per_day"]
    assert "NAT" in row["measure_next"]
    known = predict(None, keys | {"network.nat_timeout_s": 1200})
    assert span(known, "handshakes_per_day") == 1


def test_a_limit_that_is_too_close_decides_what_to_measure():
    keys = KEPT | {"usage.keep_alive_s": 900}
    plain = predict(None, keys)
    limits = {"budget.data_MB": 2 * plain["data_MB"], "budget.ram_KiB": 1.5 * plain["ram_B"] / 1024}
    row = predict(None, keys | limits)
    assert (row["binding_limit"], row["too_close"]) == ("ram_KiB", ["data_MB"])
    assert "NAT" in row["measure_next"]


def test_the_edge_of_a_datagram_timer_lies_in_the_range():
    fast = {"network.down_kbps": 10_000, "network.up_kbps": 10_000, "device.preset": "x86"}
    before, beyond, far = (
        predict(None, PSK | fast | {"network.rtt_ms": rtt_ms}) for rtt_ms in (980, 1020, 500)
    )
    assert before["retransmitted_B"] == 0 < beyond["retransmitted_B"]
    assert before["range"]["retransmitted_B"][1] > 0.8 * beyond["retransmitted_B"]
    assert far["range"]["retransmitted_B"] == [0, 0]


@pytest.mark.parametrize(
    ("scenario", "keys", "words"),
    [
        (METER, {}, ["RAM", "heap"]),
        (None, {"budget.flash_KiB": 100}, ["flash", "linker map"]),
        (None, {"network.preset": "nb-iot"}, ["handshake time", "tcpdump", "calibrate"]),
        (None, BOARD | {"handshake.auth": "SLH-DSA-SHA2-128f"}, ["timings_file"]),
        (None, BOARD | {"handshake.credential": "psk", "handshake.kex": "none"}, ["logs"]),
        (
            METER,
            LINK | MODEM | {"budget.ram_KiB": None, "budget.battery_years": 30},
            ["battery life", "[energy]"],
        ),
        (
            None,
            LINK | MODEM | {"budget.data_MB": 100, "handshake.auth": "ECDSA-P-256"},
            ["server_chain_B"],
        ),
    ],
)
def test_measure_next_names_the_widest_uncertainty_of_the_binding_limit(scenario, keys, words):
    sentence = predict(scenario, keys | {"library.build": "as-measured"})["measure_next"]
    assert all(word in sentence for word in words), sentence


def test_a_rows_range_does_not_depend_on_the_rows_before_it():
    keys = LINK | {"handshake.protocol": ["tls13", "dtls13"], "handshake.kex": "ML-KEM-768"}
    keys |= {"handshake.auth": ["ML-DSA-44", "ML-DSA-65"], "handshake.client_auth": "Falcon-512"}
    scenario = load_scenario(METER, keys | {"handshake.ca": ["ML-DSA-44", "ML-DSA-65"]})
    for row in choose(scenario, {"budget.policy": "secure"}).rows:
        alone = Predictor(scenario).predict(Combination.of(row))
        assert (row["range"], row["measure_next"]) == (alone.range, sentence(alone.measure_next))
