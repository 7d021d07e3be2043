"""A starting scenario from a capture."""

import resource
import tomllib
from statistics import median

import pytest
from support import CHECKOUT
from support.captures import FOLDER, as_pcap, index, metrics, packets_in, path_of, read_raw, runs_of

from pqbudget import InputError, choose, ingest_paths, load_scenario, open_store, plan, predict
from pqbudget.analysis.observed.capture_point import at_capture
from pqbudget.cli.calibrate import save_new
from pqbudget.planner.handshakes import today_of
from pqbudget.planner.prediction import Predictor
from pqbudget.presentation.views.calibration import calibrate, starting_scenario


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    for row in index("captures"):
        ingest_paths(FOLDER / "captures" / row["file"], folder, row["file"])
    return open_store(folder)


REFUSED = {
    "dtls13-client-fragment-lost": "the server sent 3,342 B",
    "dtls_lost_hellos_cut": "is cut off",
    "dtls_over_6lowpan": "6LoWPAN",
    "early_data_reply": "resume a session",
    "split_hello_unanswered_then_closed": "the server never answered",
    "stalled_slow_device_dtls13": "the client never answered",
    "failed-client-certificate": "encrypted alert",
    "failed-no-group": "handshake_failure",
    "failed-server-certificate": "unknown_ca",
    "tls10-rsa": "older than 1.2",
    "tls11-ecdhe": "older than 1.2",
}
EVERY_CAPTURE = sorted([*FOLDER.parent.rglob("*.pcap*"), *CHECKOUT.glob("examples/*.pcap*")])


@pytest.mark.parametrize("path", EVERY_CAPTURE, ids=lambda path: path.stem)
def test_every_capture_is_reproduced_or_refused_with_the_cause(path):
    if path.stem in REFUSED:
        with pytest.raises(InputError, match=REFUSED[path.stem]):
            calibrate(path)
        return
    predictor = Predictor(today_of(load_scenario(tomllib.loads(calibrate(path).scenario_text))))
    row = predictor.predict().row()
    runs = [metrics(run) for run in read_raw(path.read_bytes()).runs]
    runs = [run for run in runs if not run["resumed"]]
    for field, metric in (("up_B", "bytes_send"), ("down_B", "bytes_received")):
        assert row[field] == pytest.approx(median(run[metric] for run in runs), rel=0.02)
    place, time_ms = runs[0]["taken_at"], median(run["handshake_ms"] for run in runs)
    model = at_capture(predictor.evaluator, predictor.scenario.combination(), place)
    low_ms, high_ms = (
        model.handshake_ms * end / row["ready_ms"] for end in row["range"]["ready_ms"]
    )
    assert low_ms <= time_ms
    assert time_ms <= high_ms or runs[0]["retransmitted_B"] or runs[0]["late_packets"]


def today_from(name, **scenario):
    return plan(calibrate(path_of(name), scenario=scenario).scenario)[0]


def test_a_proxys_acks_do_not_shorten_the_handshake():
    today = today_from("local_ack_tls13")
    assert today["connect_ms"] + today["ready_ms"] == pytest.approx(1200, rel=0.02)


def test_a_proxy_that_ends_the_connection_is_refused(tmp_path):
    (syn_s, syn), *rest = packets_in("local_ack_tls13")
    (tmp_path / "proxy.pcap").write_bytes(as_pcap([(syn_s + 0.5995, syn), *rest]))
    with pytest.raises(InputError, match=r"server took 60\d ms to answer.*proxy"):
        calibrate(tmp_path / "proxy.pcap")


def test_joined_records_keep_their_size():
    today = today_from("joined_records_rsa")
    assert today["up_B"] + today["down_B"] == 4813


def test_an_ocsp_staple_stays_in_later_steps():
    scenario = calibrate(path_of("ocsp_staple_1500")).scenario
    later = {"handshake.kex": "ML-KEM-768", "handshake.auth": "RSA-2048"}
    without = later | {"library.encrypted_extensions_B": None}
    assert (
        predict(scenario.vary(later))["down_B"] > predict(scenario.vary(without))["down_B"] + 1500
    )


@pytest.mark.parametrize(
    ("name", "kex"),
    [
        ("kyber_draft_group", "X25519Kyber768Draft00"),
        ("rsa_key_transport", "RSA-key-transport"),
        ("tls12-dhe", "FFDHE-2048"),
    ],
)
def test_a_visible_key_exchange_is_never_guessed(name, kex):
    today = today_from(name)
    assert (today["kex"], today["auth"]) == (kex, "RSA-2048")


def test_a_hello_retry_request_becomes_a_fallback_without_a_share():
    scenario = calibrate(path_of("tls13-hello-retry")).scenario
    today = scenario.today
    assert (today.kex, today.fallback_kex, today.fallback_share) == (
        ("X25519",),
        "X25519MLKEM768",
        False,
    )
    assert plan(scenario)[0]["up_B"] == 1848


def test_a_second_key_share_becomes_the_fallback():
    scenario = calibrate(path_of("tls13-psk")).scenario
    assert (scenario.today.fallback_kex, scenario.today.fallback_share) == ("X25519", True)


def test_the_next_measurement_is_not_another_capture():
    assert "tcpdump" in plan({"network": {"preset": "nb-iot"}})[0]["measure_next"]
    result = calibrate(path_of("tls12-ecdsa"), scenario={"device": {"preset": "nrf9160"}})
    assert "tcpdump" not in plan(result.scenario)[0]["measure_next"]


def test_a_guess_never_replaces_a_stated_value():
    result = calibrate(path_of("tls12-ecdsa"), scenario={"network": {"preset": "nb-iot"}})
    assert (
        result.scenario.network.down_kbps
        == result.scenario.vary({"network": None, "network.preset": "nb-iot"}).network.down_kbps
        < 100
    )
    assert result.scenario.network.rtt_ms == pytest.approx(150, rel=0.05)
    assert any("but the capture shows 163 ms" in text for text in result.warnings)


def test_no_warning_is_about_a_guess_that_the_scenario_overrules():
    today = {"protocol": "tls12", "auth": "RSA-2048", "mutual": True}
    product = {"today": today, "device": {"preset": "esp32"}, "network": {"preset": "wifi"}}
    told = " ".join(calibrate(path_of("tls12-ecdsa"), scenario=product).warnings)
    assert "much faster than esp32" in told and "guessed" not in told and "radio" not in told


def test_a_capture_of_another_handshake_changes_nothing_stated():
    before = load_scenario(CHECKOUT / "examples/meter.toml")
    after = calibrate(path_of("dtls12-mutual"), scenario=before).scenario
    assert after.dtls.connection_id_B == before.dtls.connection_id_B > 0
    assert after.network.rtt_ms == before.network.rtt_ms
    for table, keys in before.given.items():
        assert {key: after.given[table][key] for key in keys} == keys


def test_a_full_disk_leaves_no_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_new(tmp_path / "new.toml", "[device]")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("truth", index("captures"), ids=lambda row: row["file"])
def test_the_scenario_has_the_captures_handshake_and_link(truth, store):
    result = starting_scenario(truth["file"], store)
    scenario = load_scenario(tomllib.loads(result.scenario_text))
    today = predict(today_of(scenario))
    assert (today["protocol"], today["agreed_kex"]) == (truth["protocol"], truth["kex"])
    if truth["up_B"]:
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
    row = predict(today_of(starting_scenario(name, store, run_id=last).scenario))
    assert (row["credential"], row["up_B"], row["down_B"]) == ("psk", 2103, 1152)
    assert row["ready_ms"] == pytest.approx(2573, rel=0.03)


def test_ranges_narrow_only_where_the_capture_shows_something():
    before = load_scenario(CHECKOUT / "examples/water-meter.toml", {"tcp.preset": "linux"})
    result = calibrate(path_of("tls13-mldsa44-mutual-server-side"), scenario=before)
    wide, narrow = (
        {field: (high - low) / (high + low) for field, (low, high) in ranges.items() if high}
        for ranges in (predict(one)["range"] for one in (before, result.scenario))
    )
    for field in ("ready_ms", "down_B"):
        assert narrow[field] < wide[field] / 2
    for field in ("crypto_ms", "flash_B"):
        assert narrow[field] == pytest.approx(wide[field], rel=0.1)


def test_a_guess_does_not_replace_the_tcp_stack_of_a_named_device():
    result = calibrate(path_of("tls12-ecdsa"), scenario=CHECKOUT / "examples/water-meter.toml")
    assert result.scenario.tcp.preset == "cellular-modem"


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
    assert predict(today_of(result.scenario))["crypto_ms"] > 600
    assert result.scenario.network.up_kbps == pytest.approx(200, rel=0.15)
    with pytest.raises(InputError, match="another device, or one that waits"):
        calibrate(with_pause(200, tmp_path / "asleep.pcap"))
