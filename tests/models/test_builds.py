"""The build decides each family's speed, the cost of a byte, RAM and flash."""

import pytest

from pqbudget import predict
from pqbudget.data.algorithms.boards import accelerator_timings, core_speed
from pqbudget.data.algorithms.cores import find_core
from pqbudget.planner.ranges.measured_errors import stored_scores

M4 = {"core": "Cortex-M4", "clock_MHz": 80}
P256 = {"kex": "P-256", "auth": "ECDSA-P-256"}
X25519 = {"kex": "X25519", "auth": "Ed25519"}
LATTICE = {"kex": "ML-KEM-768", "auth": "ML-DSA-44"}
RSA = {"protocol": "tls12", "kex": "P-256", "auth": "RSA-2048", "mutual": True}
STATED = {"optimisation": "size", "caches": True} | dict.fromkeys(
    ("bignum", "curve25519", "lattice", "symmetric"), "c"
)


def row(handshake, device=M4, budget=None, **build):
    tables = {"handshake": handshake, "device": device, "build": build, "budget": budget or {}}
    return predict(tables | {"network": {"preset": "ethernet"}})


def crypto_ms(*arguments, **build):
    return row(*arguments, **build)["crypto_ms"]


@pytest.mark.parametrize(
    ("family", "handshake", "variants", "least_factor"),
    [
        ("bignum", P256, ("assembly", "c", "generic"), 20),
        ("curve25519", X25519, ("assembly", "c", "small"), 50),
        ("lattice", LATTICE, ("assembly", "c"), 1),
    ],
)
def test_a_key_changes_its_own_family_alone(family, handshake, variants, least_factor):
    times_ms = [crypto_ms(handshake, **{family: variant}) for variant in variants]
    assert times_ms == sorted(set(times_ms))
    assert times_ms[-1] > least_factor * times_ms[0]
    for other in (P256, X25519, LATTICE):
        if other is not handshake:
            assert crypto_ms(other, **{family: "assembly"}) == crypto_ms(other)


def test_the_build_can_reverse_which_handshake_is_faster():
    assert crypto_ms(P256, bignum="generic") > 5 * crypto_ms(LATTICE)
    assert crypto_ms(P256, bignum="assembly") < crypto_ms(LATTICE)


def test_optimisation_slows_c_but_hardly_assembly():
    assert crypto_ms(P256, optimisation="none") > 4 * crypto_ms(P256)
    assembly_ms = crypto_ms(P256, bignum="assembly")
    assert crypto_ms(P256, bignum="assembly", optimisation="none") < 1.3 * assembly_ms
    assert row(P256, optimisation="none")["flash_B"] > 1.5 * row(P256)["flash_B"]


def test_a_cortex_m7_needs_its_caches():
    m7 = {"core": "M7", "clock_MHz": 480}
    assert crypto_ms(LATTICE, m7, caches=False) > 2 * crypto_ms(LATTICE, m7)


def test_small_ciphers_make_each_byte_slow():
    usual, small = row(LATTICE), row(LATTICE, symmetric="small")
    more_ms = small["ready_ms"] - usual["ready_ms"] - (small["crypto_ms"] - usual["crypto_ms"])
    # wolfSSL's GCM_SMALL ran at 48 KB/s on an STM32U585, whose clock is twice as fast.
    assert more_ms == pytest.approx(2 * (usual["up_B"] + usual["down_B"]) / 48, rel=0.5)


def test_the_code_has_its_own_memory():
    assert row(P256, bignum="generic")["ram_B"] > row(P256)["ram_B"] + 20_000
    assert row(X25519, curve25519="small")["flash_B"] < row(X25519)["flash_B"] - 10_000


@pytest.mark.parametrize("field", ["crypto_ms", "ready_ms", "ram_B", "flash_B"])
def test_an_unstated_build_has_a_range_that_covers_the_others(field):
    low, high = row(P256)["range"][field]
    for key, values in {"bignum": ("assembly", "generic"), "optimisation": ("debug",)}.items():
        for value in values:
            assert low <= row(P256, **{key: value})[field] <= high


def test_stating_the_usual_build_narrows_the_range_and_keeps_the_value():
    unstated, stated = row(P256), row(P256, **STATED)
    assert stated["crypto_ms"] == unstated["crypto_ms"]
    (low, high), (least, most) = stated["range"]["crypto_ms"], unstated["range"]["crypto_ms"]
    assert high / low < 3 < 10 < most / least
    assert "build." not in stated["measure_next"]


@pytest.mark.parametrize(
    ("handshake", "budget", "key"),
    [
        (P256, {}, "bignum"),
        (X25519, {}, "curve25519"),
        (LATTICE, {}, "symmetric"),
        (P256, {"ram_KiB": 20}, "bignum"),
    ],
)
def test_the_answer_asks_for_the_key_that_matters_most(handshake, budget, key):
    assert f"build.{key}" in row(handshake, M4, budget)["measure_next"]


@pytest.mark.parametrize("preset", ["stm32f439", "stm32h7", "esp32"])
def test_a_known_chip_does_not_make_the_build_known(preset):
    found = row(P256, {"preset": preset})
    assert found["range"]["crypto_ms"][1] > 2 * found["crypto_ms"]


def test_an_esp32_has_the_speed_of_its_benchmarks():
    """An ESP32-S3 takes 131 ms for a key and an agreement on P-256, in wolfSSL's C."""
    psk = {"kex": "P-256", "credential": "psk"}
    s3_ms = crypto_ms(psk, {"preset": "esp32-s3"}, optimisation="speed")
    assert s3_ms == pytest.approx(65.625 + 65.5)
    assert crypto_ms(psk, {"preset": "esp32"}) == pytest.approx(131, rel=0.3)


def test_xtensa_has_no_assembly_and_only_the_small_curve25519():
    s3 = {"preset": "esp32-s3"}
    assert crypto_ms(P256, s3, bignum="assembly") == crypto_ms(P256, s3)
    assert crypto_ms(X25519, s3) == crypto_ms(X25519, s3, curve25519="small")


def test_esp_idf_signs_rsa_on_the_accelerator_by_default():
    keys, esp32 = RSA | {"library": "mbedtls"}, {"preset": "esp32"}
    assert crypto_ms(keys, esp32) == crypto_ms(keys, esp32, bignum="accelerator")
    assert crypto_ms(keys, esp32) != crypto_ms(keys, esp32, bignum="generic")


def test_an_accelerator_has_its_own_times_and_an_unknown_one_a_wide_range():
    cryptocell = row(P256, {"preset": "nrf52840"}, bignum="accelerator")
    assert cryptocell["crypto_ms"] == pytest.approx(18.5 + 18.2 + 2 * 21.4)
    low, high = row(P256, bignum="accelerator")["range"]["crypto_ms"]
    assert low < cryptocell["crypto_ms"] and high > 113.8 + 112.9 + 160.3


def test_tls_in_the_modem_takes_no_memory_of_the_application():
    found = row(P256 | {"protocol": "dtls12", "library": "nrf91-modem"}, {"preset": "nrf9151"})
    assert (found["ram_B"], found["flash_B"]) == (0, 0)
    assert "build." not in found["measure_next"]


def test_a_board_that_is_left_out_gives_nothing_to_its_own_prediction():
    core = find_core("M7")
    assert core_speed(core, "stm32h753").cycle_factor != core_speed(core).cycle_factor
    own, borrowed = (accelerator_timings("stm32wb55", "wolfssl", one) for one in ("", "stm32wb55"))
    assert own["P-256", "fast"].time_ms[0] == pytest.approx(113.778)
    assert borrowed["P-256", "fast"].time_ms[0] < 50


def test_the_error_on_other_peoples_boards():
    (score,) = (one for one in stored_scores() if one["dataset"] == "board-operations")
    assert (score["n"], score["held_out"]) == (333, True)
    assert score["median_error_pct"] < 30
    assert score["inside_range_pct"] > 80
