"""The gate passes only what it has seen."""

import json

import pytest
from support import CHECKOUT
from support.campaigns import log_text, write_campaign
from support.captures import path_of

from pqbudget import InputError, check, ingest_paths, predict

BUILD = {"protocol": "tls13", "kex": "ML-KEM-768", "auth": "ML-DSA-44", "ca": "ML-DSA-44"}
MAP = CHECKOUT / "firmware-logs/qemu-cortex-m4/maps/tls13_ML-KEM-768_ML-DSA-44_ML-DSA-44.map"


def write_log(path, *runs, failed=()):
    texts = [log_text(BUILD | run, "serial") for run in runs]
    texts += [log_text(BUILD | run, "serial", "n") for run in failed]
    path.write_text("".join(texts))
    return path


def only(budget, files, **tables):
    (row,) = check({"budget": budget, **tables}, files)
    return row


def test_a_heap_of_44000_B_fails_a_limit_of_32_KiB(cli, tmp_path):
    log = write_log(tmp_path / "a|b.log", {"peak_mem": 20_000}, {"peak_mem": 44_000})
    (tmp_path / "product.toml").write_text("[budget]\nram_KiB = 32\n")
    (row,) = json.loads(cli("check", "product.toml", log, "--format", "json", status=1).stdout)
    assert (row["limit"], row["allowed"], row["measured"]) == ("ram_KiB", 32, 44_000 / 1024)
    assert (row["outcome"], row["evidence"]) == ("fails", "measured")

    relaxed = ("--set", "budget.ram_KiB=48", "--format", "markdown")
    comment = cli("check", "product.toml", log, *relaxed).stdout
    assert comment.startswith("The check passes")
    assert r"| RAM | 48 KiB | 43 KiB |" in comment
    assert r"| passes | measured | a\|b.log, line " in comment
    assert "- RAM: Not measured: stack and static data." in comment


def test_time_is_the_95th_percentile_of_connect_and_handshake(tmp_path):
    runs = [{"handshake_ms": 10 * step, "tcp_connect_ms": 100} for step in range(1, 102)]
    log = write_log(tmp_path / "a.log", *runs, failed=[{"handshake_ms": 60_000}])
    result = check({"budget": {"handshake_s": 1.07}}, log)
    assert result.passes
    assert result.rows[0]["measured"] == pytest.approx(1.0695)  # The failed run is the longest.
    assert "1 of 102 runs did not succeed" in result.notes[0]


def test_other_combinations_and_networks_are_left_out(tmp_path):
    log = write_log(
        tmp_path / "a.log",
        {"handshake_ms": 900, "peak_mem": 1024, "network": "lte-m"},
        {"handshake_ms": 9000, "peak_mem": 2048, "network": "nb-iot"},
        {"handshake_ms": 5000, "peak_mem": 99_000, "network": "lte-m", "kex": "mlkem1024"},
    )
    scenario = {"network": {"preset": "lte-m"}, "budget": {"ram_KiB": 32, "handshake_s": 1}}
    result = check(scenario, log, overrides={"handshake.kex": "mlkem768"})
    assert [row["measured"] for row in result] == [2, 0.9]
    assert "ML-KEM-1024" in result.notes[0]
    assert "nb-iot" in result.notes[1]
    assert [row["measured"] for row in check(scenario, log)] == [99_000 / 1024, 5]


def test_an_unmeasured_limit_passes_only_if_allowed(tmp_path):
    log = write_log(tmp_path / "a.log", {"handshake_ms": 900})
    scenario = {"budget": {"flash_KiB": 100, "handshake_s": 1, "policy": "nist"}}
    strict = check(scenario, log)
    assert [row["outcome"] for row in strict] == ["unmeasured", "passes"]
    assert not strict.passes
    assert check(scenario, log, allow_unmeasured=True).passes


def test_failed_runs_alone_or_an_unreadable_file_never_pass(tmp_path):
    scenario = {"budget": {"handshake_s": 1}}
    failed = write_log(tmp_path / "failed.log", failed=[{"handshake_ms": 5}])
    assert not check(scenario, failed, allow_unmeasured=True).passes
    good = write_log(tmp_path / "good.log", {"handshake_ms": 5})
    (tmp_path / "bad.log").write_text("Hello, world\n")
    result = check(scenario, [good, tmp_path / "bad.log"], allow_unmeasured=True)
    assert not result.passes
    assert "bad.log" in result.notes[0]


def test_synthetic_data_never_passes(tmp_path, own_store):
    folder = write_campaign(tmp_path / "made-up", 1, combinations=1)
    ingest_paths(folder, own_store)
    scenario = {"budget": {"handshake_s": 1e6}}
    one_log = next(folder.rglob("*.txt"))
    for result in (check(scenario, one_log), check(scenario, campaign="made-up")):
        assert (result[0]["outcome"], result[0]["evidence"]) == ("unmeasured", "synthetic")
        assert not result.passes


def test_a_capture_gives_time_and_data():
    capture = path_of("tls13-hybrid-ecdsa-client-side")
    scenario = {"budget": {"handshake_s": 0.5, "data_MB": 100}, "usage": {"reports_per_day": 4}}
    time, data = check(scenario, capture)
    assert (time["outcome"], time["measured"]) == ("fails", pytest.approx(0.73, abs=0.02))
    assert data["measured"] == pytest.approx((1548 + 1830) * 4 * 3652.5 / 1e6, rel=1e-3)
    for other in ({"auth": "ML-DSA-44"}, {"mutual": True}, {"credential": "psk"}):
        assert check(scenario | {"handshake": other}, capture)[0]["outcome"] == "unmeasured"


def test_flash_is_that_of_tls_and_a_whole_image_can_only_pass(tmp_path):
    row = only({"flash_KiB": 1}, MAP)
    assert (row["outcome"], row["evidence"]) == ("fails", "emulated")
    size = tmp_path / "size.txt"
    size.write_text("text data bss dec hex filename\n102400 0 10 102410 1900a app.elf\n")
    assert only({"flash_KiB": 100}, size)["outcome"] == "passes"
    assert only({"flash_KiB": 99}, size)["outcome"] == "unmeasured"


def test_a_trace_bounds_the_battery_life(tmp_path):
    trace = tmp_path / "trace.csv"
    samples = (f"{ms / 1000},{50 if 1000 <= ms < 3000 else 0.002},3.6" for ms in range(0, 9000, 5))
    trace.write_text("\n".join(["time_s,current_mA,voltage_V", *samples]))
    battery = {"capacity_mAh": 1000, "voltage_V": 3.6, "usable_pct": 100}
    tables = {"battery": battery | {"self_discharge_pct_per_year": 0}}
    row = only({"battery_years": 10}, trace, usage={"reports_per_day": 24}, **tables)
    assert row["outcome"] == "fails"
    assert row["measured"] == pytest.approx(1000 * 3600 / (100 * 24) / 365.25, rel=0.01)
    asleep = {"usage": {"reports_per_day": 24}, "device": {"sleep_uA": 2}, **tables}
    assert only({"battery_years": 1}, trace, **asleep)["outcome"] == "passes"
    asleep["device"] = {"sleep_uA": 500}
    assert only({"battery_years": 1}, trace, **asleep)["outcome"] == "unmeasured"


@pytest.mark.parametrize(
    ("budget", "arguments", "problem"),
    [
        ({}, {"files": MAP}, "no numeric limit"),
        ({"ram_KiB": 1}, {}, "no measurement is named"),
        ({"ram_KiB": 1}, {"files": MAP, "campaign": "x"}, "both"),
        ({"ram_KiB": 1}, {"files": "missing.log"}, "no such file"),
    ],
)
def test_a_check_that_could_judge_nothing_is_refused(budget, arguments, problem):
    with pytest.raises(InputError, match=problem):
        check({"budget": budget}, **arguments)


INPUTS = CHECKOUT / "tests/check/inputs"


def outcomes(scenario, files, **options):
    result = check(INPUTS / scenario, INPUTS / files, **options)
    return result.passes, {row["limit"]: (row["outcome"], row["measured"]) for row in result}


def test_runs_that_time_out_are_infinitely_long_and_their_memory_counts():
    expected = {"ram_KiB": ("fails", 120_000 / 1024), "handshake_s": ("fails", None)}
    assert outcomes("limits.toml", "timeouts.csv") == (False, expected)
    assert (
        "too many handshakes fail" in check(INPUTS / "limits.toml", INPUTS / "timeouts.csv").answer
    )


@pytest.mark.parametrize(("failures", "outcome"), [(4, "passes"), (6, "fails")])
def test_failures_without_labels_count_among_the_runs_that_they_may_be_of(
    tmp_path, failures, outcome
):
    rows = ["mlkem768,ok,900"] * (100 - failures) + [",failed,"] * failures
    (tmp_path / "runs.csv").write_text("\n".join(["kex,status,handshake_ms", *rows, ""]))
    assert only({"handshake_s": 10}, tmp_path / "runs.csv")["outcome"] == outcome


def test_only_the_last_run_of_a_log_may_be_cut_off(tmp_path):
    good = log_text(BUILD | {"handshake_ms": 900}, "serial")
    unfinished = "*** Booting Zephyr OS build v2.6.0 ***\n[benchmark]kex:mlkem768\n"
    (tmp_path / "end.log").write_text(good * 3 + unfinished)
    (tmp_path / "middle.log").write_text(good + unfinished + good * 2)
    assert only({"handshake_s": 10}, tmp_path / "end.log")["outcome"] == "passes"
    assert only({"handshake_s": 10}, tmp_path / "middle.log")["outcome"] == "fails"


def test_a_sliver_of_a_limit_does_not_pass_it():
    passes, rows = outcomes("data.toml", "bytes.csv", allow_unmeasured=True)
    assert (passes, rows) == (False, {"data_MB": ("unmeasured", pytest.approx(0.0094))})
    (row,) = check(INPUTS / "data.toml", INPUTS / "bytes.csv")
    assert row["worst_case"] > predict(INPUTS / "data.toml")["data_MB"] > 6000


@pytest.mark.parametrize(
    ("limit", "run", "tight", "roomy"),
    [
        ("ram_KiB", {"peak_stack": 4000}, 8, 200),
        ("ram_KiB", {"peak_mem": 4000}, 5, 200),
        ("flash_KiB", {"rom_size_ca_cert": 4000}, 20, 500),
        ("handshake_s", {"handshake_ms": 900, "network": "nb-iot"}, 1, 30),
    ],
)
def test_an_unmeasured_part_counts_at_the_top_of_its_range(tmp_path, limit, run, tight, roomy):
    log = write_log(tmp_path / "a.log", run)
    row = only({limit: tight}, log)
    assert row["outcome"] == "unmeasured"
    assert row["measured"] < tight < row["worst_case"]
    assert only({limit: roomy}, log)["outcome"] == "passes"
    unknown = write_log(tmp_path / "b.log", run | {"auth": "HAWK-512"})
    assert only({limit: roomy}, unknown)["outcome"] == "unmeasured"


def test_files_that_settle_no_limit_fail_even_if_unmeasured_limits_are_allowed(cli):
    cli("check", INPUTS / "flash.toml", INPUTS / "size.txt", "--allow-unmeasured", status=1)


def test_a_log_on_lte_m_is_of_the_live_network():
    passes, rows = outcomes("live.toml", "slow-ltem.csv", allow_unmeasured=True)
    assert (passes, rows) == (False, {"handshake_s": ("fails", pytest.approx(30, abs=0.1))})


@pytest.mark.parametrize("heading", ["peak_heap_KiB", "Peak heap (KiB)"])
def test_a_column_is_read_in_its_unit(tmp_path, heading):
    runs = tmp_path / "runs.csv"
    runs.write_text((INPUTS / "kib.csv").read_text().replace("peak_heap_KiB", heading))
    assert outcomes("limits.toml", runs)[1]["ram_KiB"] == ("fails", 120 + 4000 / 1024)


def test_a_column_of_failures_counts():
    assert outcomes("limits.toml", "failedcol.csv")[1]["handshake_s"] == ("fails", None)


def test_a_handshake_that_fell_back_from_the_planned_group_fails(tmp_path):
    planned = {"handshake": {"kex": "X25519MLKEM768"}, "budget": {"handshake_s": 10}}
    hybrid = path_of("tls13-hybrid-ecdsa-client-side")
    result = check(planned, hybrid)
    assert result.passes
    assert "3 runs used X25519MLKEM768." in result.notes
    offered = {"kex": "P-256", "offered_groups": "X25519MLKEM768 P-256", "handshake_ms": 5}
    result = check(planned, [hybrid, write_log(tmp_path / "a.log", offered)])
    assert not result.passes
    assert "agreed on P-256" in result.answer
