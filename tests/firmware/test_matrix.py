import subprocess
import sys

import pytest

pytest.importorskip("fcntl")

from recorder.build import FIRMWARE
from recorder.matrix import load_matrix

from pqbudget.data.errors import InputError

GOOD = """name = "mine"
runs = 2

[links.lte-m]
rtt_ms = 120
down_kbps = 1000
up_kbps = 1000

[[combinations]]
kex = "ML-KEM-512"
auth = "ML-KEM-768"
ca = "Falcon-512"
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "complaint"),
    [
        ('"Falcon-512"', '"ML-KEM-512"', 12, "ca: Input should be .*ML-DSA-44"),
        ("runs = 2", "runs = 0", 2, "runs"),
        ("rtt_ms = 120", "rtt_ms = -1", 5, "rtt_ms"),
        ("links.lte-m", 'links."../up"', 4, "should match"),
        ("runs = 2", "runs = 2\nloss_pct = 1", 3, "loss_pct"),
        ("ca =", 'client_auth = "ML-DSA-44"\nca =', 9, "both be KEMs"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, line, complaint):
    (tmp_path / "matrix.toml").write_text(GOOD.replace(old, new))
    with pytest.raises(InputError, match=complaint) as caught:
        load_matrix(tmp_path / "matrix.toml")
    assert caught.value.line == line


def test_a_kem_as_the_servers_key_means_kemtls(tmp_path):
    (tmp_path / "matrix.toml").write_text(GOOD, encoding="utf-16", newline="\r\n")
    (combination,) = load_matrix(tmp_path / "matrix.toml").combinations
    assert combination.stem == "kemtls_ML-KEM-512_ML-KEM-768_Falcon-512"
    assert not combination.openssl_can_serve


def test_a_folder_of_other_files_is_not_recorded_into(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    command = [sys.executable, FIRMWARE / "record.py", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert "holds other files" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
