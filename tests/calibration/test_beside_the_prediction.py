"""A measurement of the predicted combination is shown, and overrules it with a warning."""

import tomllib

import pytest
from support.campaigns import log_text
from support.captures import path_of

from pqbudget import ingest_paths, predict
from pqbudget.presentation.views.calibration import calibrate

MUTUAL = {"kex": "ML-KEM-768", "auth": "ML-DSA-44", "mutual": True}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beside")
    ingest_paths(path_of("tls13-mldsa44-mutual-server-side"), folder / "store", "field")
    labels = {"protocol": "tls13", "kex": "ML-KEM-512", "auth": "Falcon-512"}
    (folder / "a.log").write_text(log_text(labels | {"peak_mem": 144_000}, "serial"))
    ingest_paths(folder / "a.log", folder / "store", "bench")
    return folder / "store"


def own(row):
    return [one for one in row["measurements"] if one["evidence"] == "measured"]


def warned(row):
    return [text for text in row["warnings"] if "outside the predicted range" in text]


def test_a_capture_warns_until_the_scenario_is_calibrated(store):
    row = predict({"handshake": MUTUAL}, store=store)
    (found,) = own(row)
    assert (found["up_B"], found["down_B"]) == (7968, 7820)
    assert (found["unconfirmed"], found["outside"]) == (["ca"], ["captured_ms"])
    assert "Its RTT is 602 ms" in warned(row)[0]

    calibrated = tomllib.loads(calibrate(campaign="field", store=store).scenario_text)
    row = predict(calibrated, store=store)
    assert own(row)[0]["predicted_captured_ms"] == pytest.approx(found["captured_ms"], rel=0.02)
    assert not warned(row)


@pytest.mark.parametrize(
    "other",
    [
        {"mutual": False},
        {"auth": "ML-DSA-65"},
        {"client_auth": "Falcon-512"},
        {"ca": "ML-DSA-87"},
        {"credential": "raw-key"},
        {"credential": "psk", "auth": None, "mutual": None},
    ],
    ids=str,
)
def test_a_capture_of_another_handshake_is_not_shown(other, store):
    assert not own(predict({"handshake": MUTUAL}, {"handshake": other}, store))


def test_a_heap_above_the_predicted_ram_warns(store, cli, tmp_path):
    (tmp_path / "a.toml").write_text('[handshake]\nkex = "ML-KEM-512"\nauth = "Falcon-512"\n')
    result = cli("predict", "a.toml", "--store", store)
    assert "bench has 144,000 B of heap alone" in result.stdout
    assert "outside the range; ca not known to match" in result.stdout
