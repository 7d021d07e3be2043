import json
from statistics import median

import pytest
from support.campaigns import write_campaign

from pqbudget import InputError, ingest_paths, load_scenario, paper_tables, predict
from pqbudget.analysis.validation import validate
from pqbudget.analysis.validation.loading import read_rows
from pqbudget.data.evidence import Grade
from pqbudget.data.published import published_rows
from pqbudget.data.store.manifest import MANIFEST
from pqbudget.planner.explain import explain
from pqbudget.planner.fields import VALUES
from pqbudget.planner.prediction import Predictor

PAPER = {
    "handshake": {"library": "gonzalez2022", "kex": "kyber512", "auth": "kyber512"},
    "device": {"preset": "efm32gg11"},
    "network": {"preset": "gonzalez2022-lte-m"},
}
PQM4 = """Speed Evaluation,,,,,,,,,,
Signature Schemes,,,,,,,,,,
Scheme,Implementation,Key Generation [cycles] (mean),Sign [cycles] (mean),Verify [cycles] (mean)
ml-dsa-44 (10 executions),clean,9,9000000,6400000
ml-dsa-44 (10 executions),m4f,9,3200000,640000
ml-dsa-44 (10 executions),m4fstack,9,9600000,1280000
Memory Evaluation,,,,,,,,,,
Signature Schemes,,,,,,,,,,
Scheme,Implementation,Key Generation [bytes],Sign [bytes],Verify [bytes]
ml-dsa-44,m4f,1000,50000,30000
"""


def warns(row, *words):
    return any(all(word in warning for word in words) for warning in row["warnings"])


def test_every_figure_has_a_grade_and_none_is_called_measured():
    update = {"bootloader": "wolfboot", "signature": "ECDSA-P-256", "image_KiB": 400, "per_year": 2}
    row = predict({"network": {"preset": "nb-iot"}, "update": update})
    assert all(row[field] > 0 for field in VALUES if not field.startswith("keep_alives"))
    assert {row["evidence"][field] for field in VALUES} == {Grade.MODELLED, Grade.ASSUMED}
    assert (row["evidence"]["up_B"], row["evidence"]["crypto_ms"]) == ("modelled", "assumed")
    assert {"up_B", "ready_ms", "ram_B", "flash_B"} <= set(row["range"])
    assert max(row["ready_ms"], row["authenticated_ms"]) < row["response_ms"]


def test_the_papers_own_set_up_is_modelled_and_its_sizes_do_not_extrapolate():
    row = predict(PAPER, {"handshake.ca": "dilithium2"})
    fields = ("down_B", "authenticated_ms", "crypto_ms", "ram_B", "flash_B")
    assert {row["evidence"][field] for field in fields} == {"modelled"}
    assert not any(warns(row, "validated range", field) for field in fields)
    assert predict(PAPER, {"network.preset": "wifi"})["evidence"]["ready_ms"] == "assumed"


def test_openssl_bytes_come_out_within_8_bytes():
    for row in read_rows("openssl-bytes"):
        keys = {key: cell for key, cell in row.items() if "." in key}
        predicted = predict({"handshake.library": "openssl"}, keys)
        assert predicted["up_B"] == pytest.approx(int(row["up_B"]), abs=8)
        assert predicted["down_B"] == pytest.approx(int(row["down_B"]), abs=8)


def test_the_papers_sizes_come_out_of_a_scenario():
    errors = {"traffic": [], "flash": [], "ram": []}
    for printed in published_rows("gonzalez2022-handshakes"):
        keys = {key: printed[key] for key in ("protocol", "kex", "auth", "ca")}
        row = predict(PAPER, {"handshake": keys})
        flash_kB = 111.216 + printed["pqc_code_kB"] + printed["ca_cert_kB"]
        errors["traffic"].append((row["up_B"] + row["down_B"]) / 1000 / printed["traffic_kB"] - 1)
        errors["flash"].append(row["flash_B"] / 1000 / flash_kB - 1)
        errors["ram"].append(row["ram_B"] / 1000 / printed["peak_memory_kB"] - 1)
    for name, most in (("traffic", 0.01), ("flash", 0.005), ("ram", 0.015)):
        assert median(map(abs, errors[name])) < most
        assert max(map(abs, errors[name])) < 0.05


@pytest.mark.parametrize(
    ("name", "median_pct", "p90_pct"),
    [
        ("gonzalez2022-traffic", 1, 2),
        ("gonzalez2022-code", 0.5, 2),
        ("gonzalez2022-memory", 1.5, 5),
        ("wolfssl-zephyr-bytes", 0.1, 0.2),
        ("wiggers2024-bytes", 0.1, 1),
    ],
)
def test_held_out_errors(name, median_pct, p90_pct):
    for row in validate([name]):
        assert row["held_out"]
        assert row["median_error_pct"] <= median_pct
        assert row["p90_error_pct"] <= p90_pct


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"handshake.protocol": "kemtls-pdk"}, ["not a standard"]),
        ({"handshake.ca": "rainbowIclassic"}, ["broken", "2022/214"]),
        ({"handshake.intermediates": ["dilithium2"]}, ["Dilithium2", "superseded"]),
        ({"handshake.kex": "x25519"}, ["X25519", "classical"]),
        ({"handshake.auth": "falcon512", "budget.policy": "nist"}, ["nist", "Falcon-512"]),
        ({"handshake.protocol": "tls12", "budget.policy": "cnsa2"}, ["cnsa2", "TLS 1.2"]),
        ({"handshake.auth": "XMSS-SHA2_10_256"}, ["stateful"]),
        ({"handshake.kex": "McEliece348864"}, ["65,535"]),
        ({"handshake.mutual": True}, ["ML-DSA-44", "its mean"]),
        ({"handshake.kex": "HQC-1"}, ["older specification"]),
        ({"handshake.server_chain_B": [900]}, ["server_chain_B", "cannot hold"]),
        ({"handshake.auth": "MAYO-3"}, ["256 KiB of RAM"]),
        ({"handshake.library": "openssl"}, ["ram_B is unknown"]),
        ({"network.rtt_ms": 20_000}, ["validated range", "ready_ms", "rtt_ms"]),
    ],
)
def test_warnings(overrides, words):
    assert warns(predict(None, overrides), *words)
    assert not warns(predict(), *words)


def test_a_limit_on_an_unknown_figure_does_not_pass():
    row = predict({"handshake": {"ca": "XMSS-SHA2_10_256"}, "budget": {"handshake_s": 1000}})
    assert (row["ready_ms"], row["crypto_ms"], row["passes"]) == (None, None, False)
    assert row["down_B"] > 2500
    assert warns(row, "XMSS-SHA2_10_256", "verify_cycles")


def test_an_added_algorithm_is_predicted_and_graded_as_assumed():
    own = {"public_key_B": 1000, "signature_B": 500, "verify_cycles": 1e6, "level": 1}
    own |= {"stack_B": 20_000, "code_B": 9000}
    row = predict({"algorithms": {"Mine": own}, "handshake": {"auth": "mine"}})
    assert predict()["down_B"] - row["down_B"] == (1312 - 1000) + 2 * (2420 - 500)
    assert (row["auth"], row["evidence"]["down_B"]) == ("Mine", "assumed")
    assert None not in (row["ram_B"], row["flash_B"], row["ready_ms"])


def test_a_published_measurement_stands_beside_the_model():
    row = predict(PAPER, {"handshake.ca": "falcon512"})
    (found,) = row["measurements"]
    assert (found["source"], found["evidence"]) == ("gonzalez2022", "published")
    assert found["authenticated_ms"] == pytest.approx(25.7 / 72 * 1000, abs=0.1)
    assert row["authenticated_ms"] != found["authenticated_ms"]
    (elsewhere,) = predict(PAPER, {"handshake.ca": "falcon512", "network.preset": "ble"})[
        "measurements"
    ]
    assert elsewhere["total_B"] == 4500
    assert "authenticated_ms" not in elsewhere


@pytest.mark.parametrize(("evidence", "shown"), [("measured", True), ("synthetic", False)])
def test_a_campaign_stands_beside_the_model_unless_it_is_synthetic(tmp_path, evidence, shown):
    folder = write_campaign(tmp_path / "bench", runs=2, combinations=1)
    (folder / "campaign.toml").write_text(f'name = "bench"\nevidence = "{evidence}"\n')
    ingest_paths([folder], tmp_path / "own")
    first = paper_tables("bench", tmp_path / "own")[0]
    keys = {key: first[key] for key in ("protocol", "kex", "auth", "ca")}
    row = predict(
        {"handshake": keys, "network": {"preset": first["network"]}}, store=tmp_path / "own"
    )
    times_ms = [one["authenticated_ms"] for one in row["measurements"] if one["source"] == "bench"]
    assert times_ms == [first["handshake_ms"]] * shown


def test_a_damaged_store_costs_only_its_measurements(own_store):
    expected = predict()
    own_store.mkdir()
    (own_store / MANIFEST).write_text("{")
    row = predict()
    assert row["ready_ms"] == expected["ready_ms"]
    assert warns(row, "measurements are left out")


@pytest.mark.parametrize("key", ["timings_file", "timings_campaign"])
def test_own_benchmarks_replace_the_catalogues(tmp_path, key):
    (tmp_path / "bench.csv").write_text(PQM4)
    if key == "timings_campaign":
        ingest_paths([tmp_path / "bench.csv"], campaign="bench.csv")
    (tmp_path / "own.toml").write_text(f'[device]\n{key} = "bench.csv"\n')
    for implementation, verify_ms, stack_B in (("fast", 10, 30_000), ("small-stack", 20, 1500)):
        scenario = load_scenario(
            tmp_path / "own.toml", {"handshake.implementation": implementation}
        )
        workings = explain(Predictor(scenario))
        checks = [one for one in workings.operations if one["operation"] == "verify"]
        assert [(one["time_ms"], one["evidence"]) for one in checks] == [
            (verify_ms, "measured")
        ] * 2
        assert workings.memory[1]["size_B"] == stack_B


@pytest.mark.parametrize("content", [None, "[benchmark]x:1\n[benchmark_cmd]finish_success:y\n"])
def test_a_timings_file_without_benchmarks_is_refused_at_its_key(tmp_path, content):
    if content:
        (tmp_path / "bench.log").write_text(content)
    (tmp_path / "own.toml").write_text('[device]\ntimings_file = "bench.log"\n')
    with pytest.raises(InputError, match=r"own\.toml, line 2: device\.timings_file: bench\.log"):
        predict(tmp_path / "own.toml")


def test_the_explanation_adds_up_to_the_prediction():
    predictor = Predictor(load_scenario({"handshake": {"mutual": True, "kex": "X25519MLKEM768"}}))
    row, workings = predictor.predict(predictor.scenario.combination()).row(), explain(predictor)
    sent = [one["size_B"] for one in workings.messages if one["sender"] == "client"]
    own_ms = [one["time_ms"] for one in workings.operations if one["on_device"]]
    assert sum(sent) == row["up_B"]
    assert sum(own_ms) == pytest.approx(row["crypto_ms"])
    for memory, field in (("RAM", "ram_B"), ("flash", "flash_B")):
        assert (
            sum(one["size_B"] for one in workings.memory if one["memory"] == memory) == row[field]
        )
    assert workings.timeline[-1].end_ms >= row["connect_ms"] + row["authenticated_ms"]
    cycles = next(one for one in workings.assumptions if one["key"] == "ML-DSA-44.sign_cycles")
    assert (cycles["value"], cycles["evidence"]) == (6_589_423, "emulated")
    assert all(one["source"] for one in workings.assumptions)


def test_command(cli, tmp_path):
    (tmp_path / "a.toml").write_text('[handshake]\nprotocol = "kemtls"\n')
    (tmp_path / "b.toml").write_text("[budget]\nram_KiB = 1\n")
    result = cli("predict", "a.toml", "b.toml", "--format", "json", status=1)
    assert json.loads(result.stdout) == [predict(tmp_path / name) for name in ("a.toml", "b.toml")]
    assert "a.toml: KEMTLS is not a standard" in result.stderr
    shown = cli("predict", "a.toml", "--explain").stdout
    assert shown.startswith("KEMTLS with ML-KEM-768")
    assert "KEMEncapsulation" in shown
    (tmp_path / "c.toml").write_text('[handshake]\nca = "mlkem512"\n')
    refused = cli("predict", "a.toml", "c.toml", status=2)
    assert (refused.stdout, "c.toml, line 2" in refused.stderr) == ("", True)


@pytest.mark.parametrize(("device", "grade"), [("nrf9160", "assumed"), ("efm32gg11", "modelled")])
def test_an_operation_is_graded_no_better_than_the_devices_speed(device, grade):
    scenario = load_scenario({"device": {"preset": device}})
    operations = explain(Predictor(scenario)).operations
    assert {one["evidence"] for one in operations if one["on_device"]} == {grade}
    assert predict(scenario)["evidence"]["crypto_ms"] == grade
