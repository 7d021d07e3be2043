"""Time and memory follow the library, its build, the core and the clock."""

import pytest

from pqbudget import predict
from pqbudget.analysis.validation.boards import core_values
from pqbudget.data.algorithms.basis import Basis
from pqbudget.models.compute import durations
from pqbudget.models.operation_memory import needs
from pqbudget.planner.costs import Costs
from pqbudget.planner.own_benchmarks import own_benchmarks
from pqbudget.planner.ranges.measured_errors import stored_scores
from pqbudget.planner.scenario import load_scenario

M33 = {"core": "Cortex-M33", "clock_MHz": 200}
RW612 = {"preset": "rw612"}
CLASSICAL = {"kex": "P-256", "auth": "ECDSA-P-256"}
ASSEMBLY = {"build": dict.fromkeys(("bignum", "curve25519", "lattice", "symmetric"), "assembly")}
CPU_COSTS = ("byte_us", "handshake_overhead_ms", "packet_ms")


def costs_of(device=M33, more=None, **handshake):
    scenario = load_scenario({"device": device, "handshake": handshake}, more)
    return Costs(scenario, own_benchmarks(scenario)), scenario.combination()


def crypto_ms(*arguments, **handshake):
    costs, combination = costs_of(*arguments, **handshake)
    return costs.timed(combination).crypto_ms


def footprint(*arguments, **handshake):
    costs, combination = costs_of(*arguments, **handshake)
    return costs.full(combination).footprint


def device_of(presets=None, **keys):
    return load_scenario({"device": keys, "devices": presets or {}}).device


def test_the_clock_scales_every_cpu_cost_of_a_preset():
    presets = {"mine": {"based_on": "nrf9160", "packet_ms": 2}}
    stock, fast = (
        device_of(presets, preset="mine"),
        device_of(presets, preset="mine", clock_MHz=256),
    )
    for key in CPU_COSTS:
        assert getattr(fast, key) == pytest.approx(getattr(stock, key) / 4) != 0
    assert fast.active_mA == pytest.approx(4 * stock.active_mA)


def test_a_typed_cost_is_not_scaled():
    typed = dict.fromkeys((*CPU_COSTS, "active_mA"), 7)
    presets = {"mine": {"based_on": "nrf9160", "clock_MHz": 256, **typed}}
    for device in (device_of(clock_MHz=256, **typed), device_of(presets, preset="mine")):
        assert [getattr(device, key) for key in typed] == [7] * 4


def test_a_preset_with_another_clock_scales_what_it_inherits():
    presets = {"mine": {"based_on": "nrf9160", "clock_MHz": 128}}
    assert device_of(presets, preset="mine").byte_us == device_of().byte_us / 2


@pytest.mark.parametrize(
    ("spelling", "preset"),
    [
        ("cortex-m33", "cortex-m33"),
        ("M33", "cortex-m33"),
        ("Arm® Cortex®-M33F", "cortex-m33"),
        ("Cortex-M4F", "cortex-m4"),
        ("cm7", "cortex-m7"),
        ("M0+", "cortex-m0plus"),
        ("cortex_m0plus", "cortex-m0plus"),
    ],
)
def test_a_core_alone_inherits_nothing_from_the_default_board(spelling, preset):
    scenario = load_scenario({"device": {"core": spelling, "clock_MHz": 64}})
    assert scenario.device.preset == preset
    assert (scenario.device.ram_KiB, scenario.device.flash_KiB) == (None, None)
    assert scenario.tcp.preset == "lwip"


@pytest.mark.parametrize("core", ["Cortex-M4", "Cortex-M33", "Cortex-M7"])
def test_a_cores_preset_is_what_the_boards_give(core):
    device = device_of(core=core, clock_MHz=100)
    for key, value in core_values(core, 100).items():
        assert getattr(device, key) == pytest.approx(value, rel=0.05)


def test_cores_rank_by_speed():
    times = [crypto_ms(M33 | {"core": core}) for core in ("M7", "M33", "M4", "M0+")]
    assert times == sorted(set(times))


@pytest.mark.parametrize("core", ["Cortex-M55", "RV32IMC", "AVR"])
def test_a_core_without_benchmarks_is_flagged(core):
    row = predict({"device": {"core": core, "clock_MHz": 100}})
    assert row["crypto_ms"] > 0
    assert any(f"The core is a {core}" in warning for warning in row["warnings"])


def test_a_cortex_m0plus_takes_what_others_measured():
    # An RP2040 at 133 MHz takes 35.7 ms for all three operations of ML-KEM-512.
    costs, combination = costs_of({"preset": "lpc11u68", "clock_MHz": 133}, kex="ML-KEM-512")
    kem_alone = costs.timed(combination, resumed=True).crypto_ms
    assert 10 < kem_alone < 35.7
    # An STM32G071 at 64 MHz: key generation, agreement and two verifications.
    stm32g071 = crypto_ms({"core": "M0+", "clock_MHz": 64}, ASSEMBLY, **CLASSICAL)
    assert stm32g071 == pytest.approx(112.2 + 250 + 2 * 349, rel=0.03)


@pytest.mark.parametrize("name", ["nRF54L", "STM32U5", "STM32H7", "RP2350", "RW612", "ESP32-C3"])
def test_each_new_board_gives_every_value(name):
    row = predict({"device": {"preset": name}})
    assert all(row[field] > 0 for field in ("ready_ms", "ram_B", "flash_B", "battery_years"))


def test_time_follows_the_library():
    pqm4, wolfssl, mbedtls = (
        crypto_ms(library=name, **CLASSICAL) for name in ("gonzalez2022", "frauschi2026", "mbedtls")
    )
    assert 1.5 * pqm4 < wolfssl < mbedtls / 5


def test_pqm4_stands_in_where_the_library_has_no_code():
    assert crypto_ms(M33, ASSEMBLY, library="mbedtls") == crypto_ms(library="gonzalez2022")


def test_a_papers_times_hold_only_for_its_library():
    f439 = {"preset": "stm32f439"}
    by_wolfssl = crypto_ms(f439 | {"clock_MHz": 168}, ASSEMBLY, **CLASSICAL)
    assert by_wolfssl == pytest.approx(5.556 + 11.767 + 2 * 16.8)
    assert crypto_ms(f439, **CLASSICAL) == crypto_ms(f439, library="wolfssl", **CLASSICAL)
    as_published = crypto_ms(f439, library="tasopoulos2022", **CLASSICAL)
    assert as_published == pytest.approx(8.428 + 17.687 + 2 * 25.193)
    server = {"preset": "nrf52840", "role": "server"}
    assert crypto_ms(server, library="schoeffel2022", **CLASSICAL) == pytest.approx(37.844 + 20.579)


def test_the_small_memory_build_trades_time_for_heap():
    fast, small = ({"mutual": True, "implementation": name} for name in ("fast", "small-stack"))
    assert footprint(**fast).heap_B - footprint(**small).heap_B > 30_000
    assert footprint(**fast).stack_B < 3000
    assert crypto_ms(**small) > 1.5 * crypto_ms(**fast)


@pytest.mark.parametrize(
    ("auth", "chain_B", "measured_B"),
    [("ML-DSA-44", [4254, 4202], 43_081), ("Falcon-512", [2063, 2010], 32_409)],
)
def test_ram_of_a_mutual_handshake_on_the_rw612(auth, chain_B, measured_B):
    chains = {"server_chain_B": chain_B, "client_chain_B": chain_B}
    build = {"library": "frauschi2026", "implementation": "small-stack"}
    found = footprint(RW612, kex="ML-KEM-768", auth=auth, **build, **chains)
    assert found.ram_B == pytest.approx(measured_B, rel=0.03)


@pytest.mark.parametrize("library", ["wolfssl", "mbedtls", "gonzalez2022"])
@pytest.mark.parametrize("ca", ["RSA-2048", "RSA-3072", "ECDSA-P-384", "LMS_SHA256_H20_W8"])
def test_todays_cloud_chains_have_time_and_memory(library, ca):
    keys = {"library": library, "kex": "P-384", "auth": "RSA-2048", "ca": ca, "mutual": True}
    assert crypto_ms(**keys) > 0
    assert 10_000 < footprint(**keys).ram_B < 70_000 < footprint(**keys).flash_B


def test_flash_holds_only_the_operations_that_the_device_does():
    server, kem_B = RW612 | {"role": "server"}, 13_408 + 5536
    keys = {"kex": "ML-KEM-768", "library": "frauschi2026"}
    assert footprint(server, **keys).code_B - kem_B == 10_444
    assert footprint(server, **keys, mutual=True).code_B - kem_B == 13_244


def test_the_default_library_is_the_release():
    keys = {"kex": "ML-KEM-512", "auth": "Falcon-512", "mutual": True}
    keys |= {"implementation": "small-stack"}
    assert footprint(**keys) == footprint(library="wolfssl-5.9.4", **keys)
    assert footprint(**keys).ram_B == pytest.approx(77 * 1024, rel=0.03)
    assert footprint(library="frauschi2026", **keys).ram_B == pytest.approx(28 * 1024, rel=0.03)


def test_typed_values_override_the_librarys():
    typed = {"algorithms.ML-DSA-44.verify_cycles": 1}
    server = M33 | {"role": "server"}
    assert crypto_ms(M33, typed) < crypto_ms() / 2
    assert crypto_ms(server, typed) == crypto_ms(server)
    on_the_stack = footprint(M33, {"algorithms.ML-DSA-44.stack_B": 9000})
    assert on_the_stack.stack_B == 9000
    assert on_the_stack.heap_B < footprint().heap_B - 10_000
    smaller = footprint(M33, {"library.public_code_B": {"ML-DSA-44": 1140}})
    assert footprint().code_B - smaller.code_B == 8936 - 1140


@pytest.fixture
def benchmarked(tmp_path):
    def device(*lines):
        path = tmp_path / "benchmark.txt"
        path.write_text("\n".join(["wolfCrypt Benchmark (block bytes 1024)", *lines, ""]))
        return M33 | {"timings_file": str(path)}

    return device


def line(name, time_ms):
    took = f"10 ops took {time_ms / 100:.3f} sec"
    return f"{name} {took}, avg {time_ms:.3f} ms, {1000 / time_ms:.3f} ops/sec"


def test_a_benchmark_is_of_the_scenarios_build(benchmarked):
    server = benchmarked(line("ML-DSA    44     sign", 90), line("ML-KEM 768    192    encap", 6))
    for build in ("fast", "small-stack"):
        keys = {"kex": "ML-KEM-768", "implementation": build}
        assert crypto_ms(server | {"role": "server"}, **keys) == pytest.approx(96)


def test_a_benchmark_scales_what_it_does_not_list(benchmarked):
    server = {"role": "server"}
    costs, combination = costs_of(M33 | server, kex="ML-KEM-768")
    slow_ms = 1.5 * costs.timed(combination, resumed=True).crypto_ms
    device = benchmarked(line("ML-KEM 768    192    encap", slow_ms))
    for keys in ({"kex": "ML-KEM-1024"}, CLASSICAL):
        assert crypto_ms(device, **keys) == pytest.approx(1.5 * crypto_ms(**keys), rel=0.01)
    processor = costs_of(device)[0].endpoints.processor
    assert processor.byte_us == pytest.approx(1.5 * device_of(**M33).byte_us, rel=0.01)


def test_a_benchmark_shows_which_code_a_family_has(benchmarked):
    generic = {"build.bignum": "generic"}
    costs, combination = costs_of(M33, generic, **CLASSICAL)
    (verify,) = durations(costs.timed(combination).operations[-1], "fast", costs.device.processor)
    device = benchmarked(line("ECDSA [      SECP256R1]   256   verify", verify.time_ms))
    assert costs_of(device)[0].device.build.bignum == "generic"
    rsa = {"auth": "RSA-2048", "mutual": True}
    assert crypto_ms(device, **rsa) == pytest.approx(crypto_ms(M33, generic, **rsa), rel=0.01)
    assert crypto_ms(device) == pytest.approx(crypto_ms(), rel=0.01)


def test_symmetric_speed_sets_a_borrowed_cost_of_a_byte_but_not_a_typed_one(benchmarked):
    device = benchmarked(
        "AES-128-GCM-enc     50 KiB took 1.000 seconds,   50.000 KiB/s",
        "SHA-256              2 MiB took 1.000 seconds,    2.000 MiB/s",
        line("ML-KEM 768    192    encap", 5),
    )
    assert 20 < costs_of(device)[0].endpoints.processor.byte_us < 21
    assert costs_of(device | {"byte_us": 3})[0].endpoints.processor.byte_us == 3


@pytest.mark.parametrize(
    ("device", "keys", "of_time", "of_memory"),
    [
        (RW612, {"library": "frauschi2026"}, {Basis.THIS_BOARD}, Basis.THIS_BUILD),
        (M33, {"auth": "ML-DSA-65"}, {Basis.SAME_CORE, Basis.OTHER_BOARD}, Basis.EMULATED),
        ({"preset": "esp32-c3"}, {}, {Basis.OTHER_CORE, Basis.OTHER_BOARD}, Basis.EMULATED),
        (M33, {"library": "mbedtls"}, {Basis.PQM4, Basis.OTHER_BOARD}, Basis.PQM4),
    ],
)
def test_each_value_names_its_basis(device, keys, of_time, of_memory):
    costs, combination = costs_of(device, kex="ML-KEM-768", **keys)
    processor, build = costs.endpoints.processor, combination.implementation
    operations = costs.timed(combination).operations
    timed = {one.basis for each in operations for one in durations(each, build, processor)}
    assert timed | {processor.overhead_basis} == of_time
    sized = {one.basis for each in operations for one in needs(each, build, costs.library)}
    assert sized - {Basis.THIS_BUILD} == {of_memory} - {Basis.THIS_BUILD}


def test_memory_errors_score_the_whole_ram_and_more_than_two_sizes():
    rows = stored_scores()
    assert "ram_B" in {row["metric"] for row in rows if "ram_B" in row["fields"]}
    assert min(row["n"] for row in rows if "flash_B" in row["fields"]) >= 12


@pytest.mark.parametrize(
    ("name", "median_pct", "p90_pct"),
    [("rw612-times", 3, 12), ("rw612-ram", 5, 12), ("wolfssl-zephyr-heap", 3, 11)],
)
def test_held_out_errors(name, median_pct, p90_pct):
    (row,) = (row for row in stored_scores() if row["dataset"] == name)
    assert row["held_out"]
    assert row["median_error_pct"] <= median_pct
    assert row["p90_error_pct"] <= p90_pct
