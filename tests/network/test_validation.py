"""The stored constants and errors are those of a fresh run, and meet their targets."""

import json

import pytest

from pqbudget import InputError, predict, validate
from pqbudget.analysis.calibration.bundled import bundled_fits, constant_rows, refit
from pqbudget.analysis.papers import observed_handshakes
from pqbudget.analysis.validation import stored_scores, validation_points
from pqbudget.analysis.validation.loading import all_datasets
from pqbudget.analysis.validation.scores import scores
from pqbudget.planner.evaluator import Evaluator

STALE = "Run: pqbudget calibrate --update-package"
ERRORS = ("median_error_pct", "p90_error_pct", "max_error_pct")
TARGETS_PCT = [
    ("gonzalez2022-times", "authenticated_ms", 117, 2, 6),
    ("linux-tcp-times", "handshake_ms", 13, 1, 3),
    ("wiggers2024-times", "client_sent_request_ms", 54, 3, None),
    ("wiggers2024-times", "client_recv_response_ms", 54, 3, None),
    ("paquin2020-loss", "total_p50_ms", 66, 5, None),
    ("paquin2020-loss", "total_p95_ms", 150, 10, None),
    ("tasopoulos2022-times-client", "as_client_ms", 22, 5, 15),
    ("tasopoulos2022-times-server", "as_server_ms", 22, 5, 15),
    ("schoeffel2022-times", "authenticated_ms", 41, 3, 15),
    ("buerstinghaus2020-times", "crypto_ms", 18, 2, 8),
    ("mbedtls-buffers", "heap_B", 68, 8, 20),
    ("mbedtls-memory", "memory_B", 6, 10, 20),
    ("wolfssl-x86-heap", "heap_B", 14, 10, 20),
]


@pytest.mark.parametrize(("name", "metric", "n", "median_pct", "p90_pct"), TARGETS_PCT)
def test_errors_meet_their_targets(name, metric, n, median_pct, p90_pct):
    (row,) = (row for row in validate(name) if (row["dataset"], row["metric"]) == (name, metric))
    assert (row["n"], row["held_out"]) == (n, True)
    assert row["median_error_pct"] <= median_pct
    assert p90_pct is None or row["p90_error_pct"] <= p90_pct


def test_gonzalez_is_held_out_in_seven_groups():
    (dataset,) = (one for one in all_datasets() if one.name == "gonzalez2022-times")
    assert len({row.group for row in dataset.observations}) == 7


def test_what_is_stored_is_what_a_fresh_run_gives():
    fresh = list(scores())
    assert len(fresh) == len(stored_scores()), STALE
    for score, stored in zip(fresh, stored_scores(), strict=True):
        for key, value in score.summary().items():
            wanted = pytest.approx(value, rel=0.02, abs=0.05) if key in ERRORS else value
            assert stored[key] == wanted, STALE
        assert stored["fields"] == list(score.dataset.tests), STALE
    predicted = [figure for score in fresh for figure in score.predicted]
    stored = [point["predicted"] for point in validation_points()]
    assert stored == pytest.approx(predicted, rel=0.005), STALE
    rows = [row for score in fresh for row in score.dataset.observations]
    assert [point["label"] for point in validation_points()] == [row.label for row in rows], STALE


def test_the_stored_constants_are_those_of_a_fresh_fit():
    for row in constant_rows(refit()):
        assert row["stored_value"] == pytest.approx(row["value"], rel=0.01, abs=0.01), STALE
    for fit in bundled_fits():
        folds = fit.without_each_fold()
        for dataset in fit.datasets:
            (stored,) = (one for one in scores(dataset.name) if one.dataset is dataset)
            fresh = [dataset.model([row.case], folds[row.fold])[0] for row in dataset.observations]
            assert stored.predicted == pytest.approx(fresh, rel=0.02), STALE


def test_validate_computes_its_predictions(monkeypatch):
    monkeypatch.setattr(Evaluator, "value", lambda *_: 1.0)
    assert all(row["median_error_pct"] > 99 for row in validate("openssl-bytes"))


def test_the_papers_rows_are_those_of_their_tables():
    fields = {"gonzalez2022-times": "authenticated_ms", "gonzalez2022-memory": "ram_B"}
    fields |= {"gonzalez2022-traffic": "total_B", "tasopoulos2022-traffic": "total_B"}
    fields |= {
        "tasopoulos2022-times-client": "ready_ms",
        "tasopoulos2022-times-server": "finished_ms",
    }
    fields |= {"schoeffel2022-times": "authenticated_ms", "schoeffel2022-energy": "handshake_mJ"}
    fields |= {"buerstinghaus2020-times": "crypto_ms"}
    for dataset in (one for one in all_datasets() if one.name in fields):
        for row in dataset.observations:
            printed = [
                one.values.get(fields[dataset.name])
                for one in observed_handshakes()
                if dataset.name.startswith(one.paper) and one.combination == row.case.combination
            ]
            assert pytest.approx(row.observed, abs=0.06) in printed, row.label


@pytest.mark.parametrize(
    ("scenario", "field", "observed_ms", "tolerance"),
    [
        (
            'handshake = {protocol = "kemtls", kex = "kyber512", auth = "kyber512", '
            'ca = "dilithium2", library = "gonzalez2022"}\n'
            'device.preset = "efm32gg11"\nnetwork.preset = "gonzalez2022-nb-iot"',
            "authenticated_ms",
            593.6e3 / 72,
            0.02,
        ),
        (
            'handshake = {kex = "MLKEM512", auth = "mldsa44", library = "openssl"}\n'
            'device.preset = "x86"\ntcp = {preset = "linux", receive_window_B = 2920}\n'
            "network = {rtt_ms = 1500, down_kbps = 46, up_kbps = 46}",
            "ready_ms",
            5499.9,
            0.01,
        ),
        (
            'handshake = {kex = "P-256", auth = "ECDSA-P-256", library = "openssl"}\n'
            'device.preset = "x86"\n'
            "network = {rtt_ms = 195.7, down_kbps = 1e6, up_kbps = 1e6, loss_pct = 5}",
            "total_p95_ms",
            1411.9,
            0.05,
        ),
        (
            'handshake = {kex = "kyber768", auth = "falcon1024", mutual = true, '
            'library = "tasopoulos2022"}\n'
            'device.preset = "stm32f439"\nnetwork.preset = "ethernet"',
            "ready_ms",
            594.5,
            0.05,
        ),
        (
            'handshake = {protocol = "tls12", kex = "kyber768", auth = "ECDSA-P-256", '
            'mutual = true, root_sent = true, library = "mbedtls"}\n'
            'device.preset = "nrf52840"\nnetwork.preset = "ble"\nbuild.bignum = "accelerator"',
            "ready_ms",
            1819.0,
            0.03,
        ),
    ],
    ids=["gonzalez", "linux", "paquin", "tasopoulos", "schoeffel"],
)
def test_a_scenario_file_reproduces_a_measurement(
    tmp_path, scenario, field, observed_ms, tolerance
):
    path = tmp_path / "scenario.toml"
    path.write_text(scenario)
    assert predict(path)[field] == pytest.approx(observed_ms, rel=tolerance)


def test_the_command_prints_the_contracts_fields(cli):
    rows = json.loads(cli("validate", "linux", "--format", "json").stdout)
    assert list(rows[0])[:7] == ["dataset", "metric", "n", "held_out", *ERRORS]
    assert {row["dataset"] for row in rows} == {"linux-tcp-times"}


def test_a_wrong_data_set_gets_the_nearest_name():
    with pytest.raises(InputError, match="linux-tcp-times"):
        validate(["linus-tcp-times"])
