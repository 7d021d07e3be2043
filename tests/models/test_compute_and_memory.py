"""The models with pqm4's code. test_libraries.py covers a library's own."""

import pytest

from pqbudget.planner.costs import Costs
from pqbudget.planner.scenario import load_scenario

BOARD = {"preset": "stm32l4r5", "clock_MHz": 100, "cycle_factor": 1}


def costs_of(device=None, more=None, **keys):
    handshake = {"kex": "ML-KEM-512", "library": "tasopoulos2022"} | keys
    given = {"handshake": handshake, "device": BOARD | (device or {})}
    given["library"] = {"certificate_overhead_B": 520}
    scenario = load_scenario(given, more)
    return Costs(scenario), scenario.combination()


def crypto_ms(*arguments, **keys):
    costs, combination = costs_of(*arguments, **keys)
    return costs.timed(combination).crypto_ms


def footprint(*arguments, **keys):
    costs, combination = costs_of(*arguments, **keys)
    return costs.full(combination).footprint


def test_time_is_cycles_over_the_clock():
    assert crypto_ms() == pytest.approx((392_423 + 428_167 + 2 * 1_421_623) / 100_000)
    assert crypto_ms({"role": "server"}) == pytest.approx((390_881 + 3_943_121) / 100_000)
    assert crypto_ms({"cycle_factor": 3, "clock_MHz": 50}) == pytest.approx(6 * crypto_ms())


def test_a_speedup_touches_only_its_algorithm_even_inside_a_hybrid():
    quicker = crypto_ms({"speedup": {"ML-KEM-768": 2}}, kex="X25519MLKEM768")
    saved_ms = crypto_ms(kex="X25519MLKEM768") - quicker
    assert saved_ms == pytest.approx((642_096 + 707_827) / 2 / 100_000)


def test_a_boards_own_timings_go_first_and_follow_its_clock():
    board = {"preset": "stm32f439", "clock_MHz": 90}
    expected_ms = 2 * (8.133 + 3.419 + 2 * 9.569)
    assert crypto_ms(board, kex="Kyber512", auth="Dilithium2") == pytest.approx(expected_ms)


def test_a_users_cycles_go_before_the_boards_timings():
    own = {"algorithms.Dilithium2.verify_cycles": 100_000}
    time_ms = crypto_ms({"preset": "stm32f439"}, own, kex="Kyber512", auth="Dilithium2")
    assert time_ms == pytest.approx(1.8 * (8.133 + 3.419) + 2)


def test_an_unknown_figure_is_none():
    assert crypto_ms(ca="XMSS-SHA2_10_256") is None
    assert footprint(ca="XMSS-SHA2_10_256")[:2] == (None, None)
    assert footprint(library="openssl")[:2] == (None, None)


def test_small_stack_trades_time_for_ram():
    fast, small = ({"mutual": True, "implementation": name} for name in ("fast", "small-stack"))
    assert (footprint(**fast).stack_B, footprint(**small).stack_B) == (44_816, 5080)
    assert crypto_ms(**small) > 2 * crypto_ms(**fast)


def test_a_static_buffer_adds_to_another_algorithms_stack():
    assert footprint(ca="Falcon-512").stack_B == 39_936 + 8912


def test_code_that_roles_share_counts_once():
    same = footprint(auth="ML-KEM-512", mutual=True)
    assert same.code_B == footprint(auth="ML-KEM-512").code_B == footprint().code_B
    assert footprint(auth="ML-KEM-768").code_B > same.code_B
    assert footprint(kex="P-256", auth="P-256").code_B == 8900


def test_signing_links_more_than_verifying():
    assert 5000 < footprint(mutual=True).code_B - footprint().code_B < 19_592


def test_what_each_end_stores():
    certificate_B = 1312 + 2420 + 520
    assert footprint().stored_B == certificate_B
    assert footprint(cached=True).stored_B == 2 * certificate_B
    assert footprint({"role": "server"}).stored_B == certificate_B + 2560
    assert footprint(mutual=True).stored_B == 2 * certificate_B + 2560
    assert footprint(protocol="kemtls-pdk").stored_B == 1184 + 2420 + 520


def test_a_cached_chain_must_still_fit():
    assert footprint(cached=True, auth="ML-KEM-512")[2:5] == footprint(auth="ML-KEM-512")[2:5]


def test_the_heap_holds_a_whole_chain():
    short, long = (footprint(server_chain_B=[size_B]).ram_B for size_B in (4000, 24_000))
    assert long - short >= 20_000
