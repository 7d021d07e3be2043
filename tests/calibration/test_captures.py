"""A starting scenario from a capture."""

import tomllib

import pytest
from support import CHECKOUT
from support.captures import FOLDER, as_pcap, index, packets_in, path_of, runs_of

from pqbudget import InputError, choose, ingest_paths, load_scenario, open_store, plan, predict
from pqbudget.planner.handshakes import today_of
from pqbudget.presentation.views.calibration import calibrate, scenario_of_run, starting_scenario


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for row in index("captures"):
        ingest_paths(FOLDER / "captures" / row["file"], folder, row["file"])
    return open_store(folder)


@pytest.mark.parametrize("truth", index("captures"), ids=lambda row: row["file"])
def test_the_scenario_has_the_captures_handshake_and_link(truth, store):
    result = starting_scenario(truth["file"], store)
    scenario = load_scenario(tomllib.loads(result.scenario_text))
    today = predict(today_of(scenario))
    assert (today["protocol"], today["kex"]) == (truth["protocol"], truth["kex"])
    if truth["up_B"] and "retry" not in truth["file"]:
        assert (today["up_B"], today["down_B"]) == (int(truth["up_B"]), int(truth["down_B"]))
    assert scenario.figure("network.rtt_ms").evidence == "measured"
    for row in result.rows:
        if row["kind"] == "networks" and row["range"]:
            low, high = row["range"]
            assert low <= float(truth[row["constant"]]) <= high
            assert row["value"] == pytest.approx(float(truth[row["constant"]]), rel=0.12)
    assert predict(scenario)["ready_ms"] > float(truth["rtt_ms"])


def test_guesses_are_named_in_the_file_and_on_the_terminal(cli, tmp_path):
    result = cli("calibrate", path_of("tls13-mldsa44-mutual-server-side"), "--out", "start.toml")
    text = (tmp_path / "start.toml").read_text()
    assert "Encryption hides" in result.stderr
    assert "# - Encryption hides" in text
    assert 'ca = { value = "ML-DSA-44", evidence = "assumed"' in text
    assert not (tmp_path / "store").exists()
    assert choose(tmp_path / "start.toml", top=1).shippable["client_auth"]
    assert plan(tmp_path / "start.toml")[0]["up_B"] == 7968


def test_the_users_scenario_tells_what_the_packets_do_not():
    capture = path_of("tls13-hybrid-ecdsa-client-side")
    meter = load_scenario(CHECKOUT / "examples/water-meter.toml", {"today.ca": "Ed25519"})
    result = calibrate(capture, scenario=meter)
    assert result.scenario.today.ca == ("Ed25519",)
    assert (result.scenario.device.preset, result.scenario.network.link) == ("nrf9160", "nb-iot")
    assert result.scenario.network.up_kbps == pytest.approx(200, rel=0.1)
    assert any("taken for a computer" in text for text in result.warnings)

    other = calibrate(capture, scenario={"today": {"protocol": "tls12"}})
    assert other.scenario.today.protocol == ("tls12",)


def test_the_packets_overrule_a_chain_that_cannot_fit_them():
    capture = path_of("tls13-hybrid-ecdsa-client-side")
    result = calibrate(capture, scenario={"today": {"intermediates": ["ca", "ca"]}})
    assert len(result.scenario.today.intermediates) < 2
    assert sum(result.scenario.today.server_chain_B) == pytest.approx(371, abs=10)
    assert predict(today_of(result.scenario))["down_B"] == 1830


def test_one_run_of_a_capture_becomes_a_scenario(store):
    name = "dtls13-psk-mlkem512-cid.pcap"
    last = store.rows("SELECT max(run_id) AS id FROM runs WHERE campaign = ?", [name])[0]["id"]
    row = predict(scenario_of_run(name, last, store).scenario)
    assert (row["credential"], row["up_B"], row["down_B"]) == ("psk", 2103, 1152)
    assert row["ready_ms"] == pytest.approx(2573, rel=0.03)


@pytest.mark.parametrize("name", ["failed-no-group", "tls10-rsa"])
def test_a_capture_without_a_usable_handshake_says_why(name):
    with pytest.raises(InputError, match="Left out runs"):
        calibrate(path_of(name))


def test_ranges_narrow_only_where_the_capture_shows_something():
    before = load_scenario(CHECKOUT / "examples/water-meter.toml")
    result = calibrate(path_of("tls13-mldsa44-mutual-server-side"), scenario=before)
    wide, narrow = (
        predict(one)["error_pct"] for one in (before, tomllib.loads(result.scenario_text))
    )
    for field in ("ready_ms", "down_B"):
        assert narrow[field] < wide[field] / 2
    for field in ("crypto_ms", "flash_B"):
        assert narrow[field] == pytest.approx(wide[field], rel=0.1)


def test_a_slow_server_on_loopback_is_no_slow_link(shared):
    for name in ("illustrated_tls13.pcap", "illustrated_dtls13.pcap"):
        rate = calibrate(shared / "samples/pcap" / name).scenario.figure("network.down_kbps")
        assert rate.value >= 1000
        assert rate.evidence not in ("measured", "modelled")


def test_a_flight_without_a_stall_rules_out_a_small_send_buffer():
    modem = {"device": {"preset": "x86"}, "tcp": {"preset": "cellular-modem"}}
    result = calibrate(path_of("tls13-mldsa44-mutual-server-side"), scenario=modem)
    low_B, _ = result.scenario.figure("tcp.send_buffer_B").range
    assert 2144 < low_B < 7968


def with_pause(pause_s, path):
    """A client-side capture in which the client computes for longer before each Finished."""
    packets = packets_in("tls13-hybrid-ecdsa-client-side")
    values = (value for run in runs_of(packets) for value in run.measurements)
    answers = [value.line for value in values if value.metric == "client_think_ms"]
    path.write_bytes(
        as_pcap(
            (time_s + pause_s * sum(number >= answer for answer in answers), packet)
            for number, (time_s, packet) in enumerate(packets, 1)
        )
    )
    return path


def test_the_devices_pause_goes_to_its_cpu_and_not_to_the_link(tmp_path):
    result = calibrate(with_pause(0.6, tmp_path / "slow.pcap"))
    assert result.scenario.device.preset == "nrf9160"
    assert predict(today_of(result.scenario))["ready_ms"] > 1020
    assert result.scenario.device.cycle_factor > 2 * load_scenario().device.cycle_factor
    assert result.scenario.network.up_kbps == pytest.approx(200, rel=0.15)
    with pytest.raises(InputError, match="another device, or one that waits"):
        calibrate(with_pause(20, tmp_path / "asleep.pcap"))
