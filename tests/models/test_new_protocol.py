"""A protocol is one file and its registration."""

import json
import os
import shutil
import subprocess
import sys

from support import CHECKOUT

MADE_UP = """
from ..wire import Handshake, hellos, messages
from .types import Protocol


def _full(setup, framing):
    hello, reply = hellos.through_certificate(setup, setup.server, framing)
    proof = (messages.certificate_verify(setup.server.leaf.key), messages.bare("Padding", 1000))
    return Handshake((hello, reply + proof, (hellos.finished(framing),)), ready_after=2)


PADDED = Protocol(
    name="padded", label="Padded TLS", auth_kind="signature", flights=_full,
    resumed_flights=hellos.resumed,
    standard=False, caveat="Padded TLS is made up.",
)
"""
USE = """
import json, pqbudget
from pqbudget.dashboard.app import PAGES
from pqbudget.dashboard.address import Address

keys = {"kex": "ML-KEM-512", "auth": "ML-DSA-44", "ca": "ML-DSA-44"}
rows = [pqbudget.predict({"handshake": keys | {"protocol": name}}) for name in ("tls13", "padded")]
choice = pqbudget.choose({"handshake": keys})
view = Address(pqbudget.open_store(), {})
listed = [page.name for page in PAGES if "Padded TLS" in repr(page.unfold(view, "handshake"))]
print(json.dumps([rows, [row["protocol"] for row in choice.rows], listed]))
"""


def test_a_new_protocol_reaches_predict_choose_and_the_dashboard(tmp_path):
    package = tmp_path / "pqbudget"
    unused = shutil.ignore_patterns(".*", "build", "docs", "target", "tests", "__pycache__")
    shutil.copytree(CHECKOUT, package, ignore=unused)
    protocols = package / "models" / "protocols"
    (protocols / "padded.py").write_text(MADE_UP)
    listing = (protocols / "__init__.py").read_text()
    listing = listing.replace("from .types", "from .padded import PADDED\nfrom .types")
    (protocols / "__init__.py").write_text(listing.replace("TLS12)", "TLS12, PADDED)", 1))

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (tls13, padded), searched, listed = json.loads(done.stdout)
    assert padded["down_B"] - tls13["down_B"] == 1000 - 36
    assert padded["ready_ms"] > 0 and padded["battery_years"] > 0
    assert "Padded TLS is made up." in padded["warnings"]
    assert set(searched) == {"tls13", "tls12", "padded"}
    assert {"choose", "plan", "handshake"} <= set(listed)
