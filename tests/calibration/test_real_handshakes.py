"""Calibrated on one real OpenSSL handshake, pqbudget predicts the time of another."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import CHECKOUT
from support.captures import metrics

from pqbudget import predict
from pqbudget.ingest.detect import read_file
from pqbudget.presentation.views.calibration import calibrate

HERE = Path(__file__).parent
IN_OWN_NETWORK = ("unshare", "--net", "--map-root-user")


def record(folder):
    openssl = shutil.which(os.environ.get("OPENSSL", "openssl"))
    trial = [*IN_OWN_NETWORK, "ip", "tuntap", "add", "trial", "mode", "tun"]
    if not (openssl and shutil.which("unshare")) or subprocess.run(trial).returncode:
        pytest.skip("needs OpenSSL, a network namespace and a TUN device")
    paths = [str(CHECKOUT / "tests"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    command = [*IN_OWN_NETWORK, sys.executable, HERE / "record.py", openssl, folder]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    subprocess.run(command, env=environment, check=True, timeout=120)
    return folder


@pytest.mark.parametrize("recording", ["stored", "fresh"])
def test_another_combination_is_predicted_within_5_pct(recording, tmp_path):
    folder = HERE / "recording" if recording == "stored" else record(tmp_path)
    scenario = tomllib.loads(calibrate(folder / "server.pcap").scenario_text)
    other = json.loads((folder / "client.json").read_text())
    assert other["kex"] != scenario["today"]["kex"]["value"]
    row = predict(scenario, {"handshake": other})
    # A busy machine can only add time.
    time_ms = min(metrics(run)["handshake_ms"] for run in read_file(folder / "client.pcap").runs)
    assert row["ready_ms"] == pytest.approx(time_ms, rel=0.05)
    print(f"predicted {row['ready_ms']:.0f} ms, measured {time_ms:.0f} ms")
