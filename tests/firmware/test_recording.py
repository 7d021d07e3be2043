"""record.py as a user runs it: from the emulator through `capture` to `tables`."""

import json
import signal
import subprocess
import sys
import tomllib

import pytest
from recorder.build import FIRMWARE

pytestmark = pytest.mark.firmware

MATRIX = """
name = "trial"
runs = 2
combinations = [
    { kex = "ML-KEM-512", auth = "ML-DSA-44", ca = "ML-DSA-44" },
    { kex = "ML-KEM-768", auth = "ML-KEM-768", ca = "Falcon-512" },
    { kex = "X25519MLKEM768", auth = "ECDSA-P-256", ca = "ML-DSA-65", client_auth = "ML-DSA-44" },
    { kex = "X25519", auth = "ML-KEM-512", ca = "ECDSA-P-256", client_auth = "ML-KEM-768" },
    { kex = "ML-KEM-512", auth = "Falcon-512", ca = "Falcon-512", client_auth = "Falcon-512" },
]
links.lte-m = { rtt_ms = 120, down_kbps = 1000, up_kbps = 1000 }
links.broadband = { rtt_ms = 26, down_kbps = 1000, up_kbps = 1000 }
"""


def command(folder, matrix="matrix.toml"):
    flags = ["--matrix", folder / matrix, "--out", folder / "trial"]
    return [sys.executable, FIRMWARE / "record.py", *flags]


def record(folder, matrix="matrix.toml"):
    return subprocess.run(command(folder, matrix), capture_output=True, text=True, timeout=900)


def heed_ctrl_c():
    """A script's background job, as in CI, ignores SIGINT and hands that down."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def logs(folder):
    return {path: path.read_bytes() for path in folder.glob("trial/logs/*/*.log")}


@pytest.fixture(scope="module")
def recording(openssl, tmp_path_factory):
    """A campaign that was interrupted after its first log, misresumed, and then resumed."""
    folder = tmp_path_factory.mktemp("recording")
    (folder / "matrix.toml").write_text(MATRIX)
    (folder / "longer.toml").write_text(MATRIX.replace("runs = 2", "runs = 3"))
    with subprocess.Popen(
        command(folder), stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as first:
        said = []
        for line in first.stderr:
            if line.startswith("recorded") and not any(s.startswith("recorded") for s in said):
                first.send_signal(signal.SIGINT)
            said.append(line)
    assert first.returncode == 130, "".join(said)
    early = logs(folder)
    refused = record(folder, "longer.toml")
    resumed = record(folder)
    assert resumed.returncode == 0, resumed.stderr
    return {"folder": folder, "early": early, "refused": refused, "resumed": resumed}


def test_resuming_keeps_what_was_recorded(recording):
    early, final = recording["early"], logs(recording["folder"])
    assert 0 < len(early) < len(final) == 10
    assert early.items() <= final.items()
    assert recording["resumed"].stderr.count("recorded ") == len(final) - len(early)


def test_resuming_under_other_conditions_is_refused(recording):
    assert recording["refused"].returncode == 2
    assert "was begun with other runs" in recording["refused"].stderr


def test_a_finished_campaign_is_left_alone(recording):
    folder = recording["folder"]
    before = logs(folder)
    assert record(folder).returncode == 0
    assert record(folder, "longer.toml").returncode == 2
    assert logs(folder) == before
    assert {path.name for path in folder.glob("trial/*")} == {"campaign.toml", "logs", "maps"}


def test_openssl_serves_wherever_it_has_the_algorithms(recording):
    manifest = tomllib.loads((recording["folder"] / "trial/campaign.toml").read_text())
    servers = [build["server"] == "openssl" for build in manifest["builds"]]
    assert servers == [True, False, True, False, False]
    assert manifest["versions"]["openssl"].startswith(("3.", "4."))


def test_a_build_links_only_its_own_algorithms(recording):
    text = (recording["folder"] / "trial/maps/tls13_ML-KEM-512_ML-DSA-44_ML-DSA-44.map").read_text()
    assert "PQCLEAN_MLDSA44_CLEAN_crypto_sign_verify" in text
    for stranger in ("MLKEM768", "FALCON", "p256", "25519", "crypto_sign_signature", "/"):
        assert stranger not in text


def test_the_logs_reach_the_tables(recording, cli):
    cli("ingest", recording["folder"] / "trial")
    rows = json.loads(cli("tables", "--campaign", "trial", "--format", "json").stdout)
    assert len(rows) == 10
    assert {(row["evidence"], row["runs"], row["handshake_cycles"]) for row in rows} == {
        ("emulated", 2, None)
    }

    manifest = tomllib.loads((recording["folder"] / "trial/campaign.toml").read_text())
    tls, kemtls = (build["server_chain_B"][0] for build in manifest["builds"][:2])
    by_auth = {row["auth"]: row for row in rows if row["network"] == "lte-m"}
    # Hellos, EncryptedExtensions, Certificate, the proof of the key, and two Finished
    assert by_auth["ML-DSA-44"]["traffic_B"] == 903 + 831 + 28 + (35 + tls) + 2450 + 2 * 58
    assert by_auth["ML-KEM-768"]["traffic_B"] == 1289 + 1151 + 28 + (35 + kemtls) + 1114 + 2 * 58
    # The server is authenticated after one round trip in TLS 1.3, two in KEMTLS, three if mutual.
    assert 120 < by_auth["ML-DSA-44"]["handshake_ms"] < 120 + 250
    assert 240 < by_auth["ML-KEM-768"]["handshake_ms"] < 240 + 200
    assert by_auth["ML-KEM-512"]["handshake_ms"] > 360
