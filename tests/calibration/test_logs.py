"""A scenario from logs, benchmarks, maps and traces."""

import json
import tomllib

import pytest
from support import CHECKOUT
from support.campaigns import log_text, write_campaign
from support.captures import path_of

from pqbudget import InputError, check, ingest_paths, load_scenario, predict
from pqbudget.presentation.views.calibration import calibrate

BOARD = {"clock_MHz": 48, "cycle_factor": 2.5, "byte_us": 6, "handshake_overhead_ms": 20}
LINKS = {"bench": (4, 2000), "field": (90, 300)}
BUILDS = [
    ("tls13", "ML-KEM-512", "ML-DSA-44", "ML-DSA-44"),
    ("tls13", "ML-KEM-1024", "ML-DSA-87", "ML-DSA-87"),
    ("tls13", "ML-KEM-768", "Falcon-512", "Falcon-512"),
    ("kemtls", "ML-KEM-512", "ML-KEM-512", "ML-DSA-65"),
    ("kemtls", "ML-KEM-1024", "ML-KEM-1024", "Falcon-512"),
]

LABELS = dict(zip(("protocol", "kex", "auth", "ca"), BUILDS[0], strict=True))


def write_log(path, *runs):
    path.write_text("".join(log_text(LABELS | run, "serial") for run in runs))
    return path


def saved(calibration, **overrides):
    return load_scenario(tomllib.loads(calibration.scenario_text), overrides)


def keys_of(calibration):
    return {row["key"] for row in calibration.rows}


def truth(build, link):
    """A board that follows the model exactly, with constants that no preset has."""
    rtt_ms, kbps = link
    return predict(
        {
            "handshake": dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)),
            "device": {"preset": "stm32l4r5", "packet_ms": 0, **BOARD},
            "library": {"certificate_overhead_B": 400},
            "network": {"rtt_ms": rtt_ms, "down_kbps": kbps, "up_kbps": kbps},
        }
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    root = tmp_path_factory.mktemp("calibration")
    for name, described in (("my board", True), ("vague", False)):
        manifest = 'evidence = "measured"\nboard = "stm32l4r5"\nclock_MHz = 48\n'
        for network, link in LINKS.items():
            (root / name / network).mkdir(parents=True)
            figures = "rtt_ms = {0}\ndown_kbps = {1}\nup_kbps = {1}\n".format(*link)
            manifest += f"[links.{network}]\n{figures}" * described
            for index, build in enumerate([*BUILDS, ("tls13", "Unheard-Of", *BUILDS[0][2:])]):
                row = truth(BUILDS[index % len(BUILDS)], link)
                metrics = dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)) | {
                    "network": network,
                    "cycles_connect": round(row["authenticated_ms"] * 48e3),
                    "bytes_send": row["up_B"],
                    "bytes_received": row["down_B"],
                }
                (root / name / network / f"{index}.log").write_text(log_text(metrics, "serial"))
        (root / name / "campaign.toml").write_text(manifest)
        ingest_paths([root / name], root / "store", name)
    ingest_paths([write_campaign(root / "made-up", 1, combinations=1)], root / "store")
    return root / "store"


def test_a_campaign_gives_a_preset_that_predicts_an_unmeasured_handshake(store, cli, tmp_path):
    arguments = ("--campaign", "my board", "--store", store, "--out", "board.toml")
    result = cli("calibrate", *arguments, "--format", "json")
    values = {row["constant"]: row["value"] for row in json.loads(result.stdout)}
    assert values["cycle_factor"] == pytest.approx(BOARD["cycle_factor"], rel=0.05)
    assert values["certificate_overhead_B"] == pytest.approx(400, abs=1)
    assert "Unheard-Of" in result.stderr

    build = ("tls13", "ML-KEM-768", "ML-DSA-65", "ML-DSA-65")
    overrides = {
        "handshake": dict(zip(("protocol", "kex", "auth", "ca"), build, strict=True)),
        "network": {"rtt_ms": 30, "down_kbps": 800, "up_kbps": 800},
    }
    predicted_ms = predict(tmp_path / "board.toml", overrides)["ready_ms"]
    assert predicted_ms == pytest.approx(truth(build, (30, 800))["ready_ms"], rel=0.01)

    saved = (tmp_path / "board.toml").read_text()
    assert "exists" in cli("calibrate", *arguments, status=2).stderr
    assert (tmp_path / "board.toml").read_text() == saved


def test_a_scenario_describes_the_links_and_may_hold_an_earlier_fit(store):
    with pytest.raises(InputError, match=r"links\.NAME"):
        calibrate(campaign="vague", store=store)
    links = {
        name: {"rtt_ms": rtt_ms, "down_kbps": kbps, "up_kbps": kbps}
        for name, (rtt_ms, kbps) in LINKS.items()
    }
    first = calibrate((), "vague", {"networks": links}, store)
    assert first.rows[0]["held_out"]
    assert first.rows[0]["max_error_pct"] < 1
    again = calibrate((), "vague", tomllib.loads(first.scenario_text), store)
    earlier, later = (
        tomllib.loads(one.scenario_text)["devices"]["vague"] for one in (first, again)
    )
    assert later["based_on"] == earlier["based_on"] == "stm32l4r5"
    assert later["cycle_factor"]["value"] == pytest.approx(
        earlier["cycle_factor"]["value"], rel=0.01
    )


def test_synthetic_data_is_refused(store):
    with pytest.raises(InputError, match="synthetic"):
        calibrate(campaign="made-up", store=store)


def test_3_s_on_the_default_lte_m_link_is_refused(cli, tmp_path):
    runs = [{"network": "lte-m", "handshake_ms": 3000 + step} for step in range(5)]
    log = write_log(tmp_path / "field.log", *runs)
    ingest_paths(log, tmp_path / "store", "field")
    for data in ((log,), ("--campaign", "field")):
        refusal = cli("calibrate", *data, "--out", "board.toml", status=2).stderr
        assert "likely cause is a link that is slower" in refusal
        assert not (tmp_path / "board.toml").exists()


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([{"handshake_ms": 3000, "kex": kex} for _, kex, *_ in BUILDS], "link that is slower"),
        ([{"handshake_ms": 60}], "link that is faster"),
        ([{"handshake_ms": 600_000, "crypto_ms": 590_000}], "wrong unit"),
        ([{"bytes_send": 900, "bytes_received": 30_000}], "longer chain"),
        ([{"bytes_send": 300, "bytes_received": 900}], "wrong label"),
        ([{"peak_mem": 4_000_000}], "application's memory"),
    ],
)
def test_an_implausible_fit_names_its_likely_cause(runs, cause, tmp_path):
    log = write_log(tmp_path / "a.log", *({"network": "lte-m"} | run for run in runs))
    with pytest.raises(InputError, match=cause):
        calibrate(log)


def test_a_slow_link_hides_the_cpu_unless_the_log_times_it(tmp_path):
    scenario = {"handshake": LABELS, "network": {"preset": "nb-iot"}}
    usual = predict(scenario)
    run = {"handshake_ms": 1.1 * usual["authenticated_ms"]}
    hidden = calibrate(write_log(tmp_path / "a.log", run), scenario=scenario)
    assert not keys_of(hidden)
    assert any("CPU is not fitted" in text for text in hidden.warnings)

    run = {"handshake_ms": usual["authenticated_ms"] + usual["crypto_ms"]}
    log = write_log(tmp_path / "b.log", run | {"crypto_ms": 2 * usual["crypto_ms"]})
    timed = saved(calibrate(log, scenario=scenario))
    assert predict(timed)["crypto_ms"] == pytest.approx(2 * usual["crypto_ms"], rel=0.03)


def test_a_capture_settles_the_link_so_that_the_log_gives_the_cpu(tmp_path):
    capture = path_of("tls13-mldsa44-mutual-server-side")
    scenario = {"device": {"preset": "nrf9160"}, "handshake": LABELS | {"mutual": False}}
    slow = saved(calibrate(capture, scenario=scenario), **{"device.cycle_factor": 9})
    log = write_log(tmp_path / "a.log", {"handshake_ms": predict(slow)["authenticated_ms"]})
    both = saved(calibrate([capture, log], scenario=scenario))
    assert both.device.cycle_factor == pytest.approx(9, rel=0.02)


def test_logs_give_ram_and_a_map_gives_flash(tmp_path):
    labels = LABELS | {"kex": "ML-KEM-768"}
    build = CHECKOUT / "firmware-logs/qemu-cortex-m4/maps/tls13_ML-KEM-768_ML-DSA-44_ML-DSA-44.map"
    scenario = {"handshake": labels, "budget": {"ram_KiB": 32, "flash_KiB": 1000}}
    log = write_log(tmp_path / "a.log", labels | {"peak_mem": 44_000, "peak_stack": 6000})
    row = predict(saved(calibrate([log, build], scenario=scenario)))
    assert row["ram_B"] == pytest.approx(50_000, abs=10)
    assert row["flash_B"] == pytest.approx(1024 * check(scenario, build)[1]["measured"], abs=10)
    assert not row["passes"]


def test_a_benchmark_is_named_from_the_new_scenarios_folder(cli, tmp_path):
    benchmark = tmp_path / "pqm4_benchmarks.md"
    benchmark.write_bytes((CHECKOUT / "tests/logs/inputs" / benchmark.name).read_bytes())
    cli("calibrate", benchmark.name, "--out", "products/board.toml")
    scenario = load_scenario(tmp_path / "products/board.toml")
    assert scenario.device.timings_file == "../pqm4_benchmarks.md"
    assert any(benchmark.name in text for text in predict(scenario)["warnings"])


def test_a_trace_scales_the_energy_of_every_combination(tmp_path):
    def calibrated(energy_mJ, scenario):
        level_mA = energy_mJ / 2 / 3.6
        samples = (f"{ms / 1e3},{level_mA * (1000 <= ms < 3000)},3.6" for ms in range(0, 9000, 5))
        (tmp_path / "a.csv").write_text("\n".join(["time_s,current_mA,voltage_V", *samples]))
        return saved(calibrate(tmp_path / "a.csv", scenario=scenario))

    scenario = {"handshake": LABELS, "network": {"preset": "lte-m"}}
    usual_mJ = predict(scenario)["handshake_mJ"]
    scaled, other = calibrated(2 * usual_mJ, scenario), {"handshake.kex": "ML-KEM-1024"}
    for keys in ({}, other):
        expected_mJ = 2 * predict(scenario, keys)["handshake_mJ"]
        assert predict(scaled, keys)["handshake_mJ"] == pytest.approx(expected_mJ, rel=0.01)
    assert calibrated(70, None).energy.handshake_mJ == pytest.approx(70, rel=0.01)
    with pytest.raises(InputError, match="another radio"):
        calibrated(30 * usual_mJ, scenario)
