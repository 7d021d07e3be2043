"""Every benchmark's timings can replace the catalogue's."""

import pytest
from support.logs import EVERY_FORMAT, INPUTS

import pqbudget
from pqbudget.data.errors import InputError
from pqbudget.planner.own_benchmarks import own_benchmarks
from pqbudget.planner.scenario import load_scenario

TIMED = " 4 ops took 1.000 sec, avg 250.000 ms, 4.000 ops/sec\n"


@pytest.fixture
def scenario_with(tmp_path):
    def write(text):
        (tmp_path / "bench.txt").write_text(text)
        (tmp_path / "a.toml").write_text('[device]\nclock_MHz = 100\ntimings_file = "bench.txt"\n')
        return tmp_path / "a.toml"

    return write


@pytest.mark.parametrize(
    ("text", "algorithm", "times_ms"),
    [
        (EVERY_FORMAT["mbedtls"], "ECDSA-P-256", (None, 1000 / 12, None)),
        (EVERY_FORMAT["mbedtls"], "RSA-2048", (None, None, 20)),
        (EVERY_FORMAT["mbedtls"], "P-256", (62.5, 125, 62.5)),
        (
            "ECDHE-x25519 : 10 ephemeral handshake/s\nECDH-x25519 : 25 static handshake/s\n",
            "X25519",
            (60, 100, 40),
        ),
        (EVERY_FORMAT["mlkem-native"], "ML-KEM-512", (0.3, 0.36, 0.47)),
        (EVERY_FORMAT["liboqs"], "ML-KEM-768", (0.015, 0.016, 0.02)),
        (EVERY_FORMAT["openssl"], "Ed25519", (None, 1000 / 22249.1, 1000 / 6538)),
        (EVERY_FORMAT["pqm4-markdown"], "ML-KEM-768", (6.4, 6.6, 7)),
        ((INPUTS / "wolfssl_slh_dsa.txt").read_text(), "SLH-DSA-SHA2-128f", (None, None, 200)),
        ("LMS/HSS_L1_H10_W4 2512 verify" + TIMED, "LMS_SHA256_H10_W4", (None, None, 250)),
        ("ML-DSA 3 sign" + TIMED, "ML-DSA-65", (None, 250, None)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_times_by_operation(scenario_with, text, algorithm, times_ms):
    own = own_benchmarks(load_scenario(scenario_with(text)))
    assert own.timings[algorithm, "fast"].time_ms == pytest.approx(times_ms)


def test_what_is_not_used_is_named(scenario_with):
    rows = ["ML-KEM 512 128 key gen", "NEWHOPE 512 encap", "kyber_level3-ed"]
    text = "".join(row + TIMED for row in rows) + "ML-DSA 44 sign 4 ops took 1."
    warnings = " ".join(pqbudget.predict(scenario_with(text))["warnings"])
    assert "Ignoring NEWHOPE-512 in bench.txt: not in the catalogue" in warnings
    assert "Ignoring Kyber768" in warnings
    assert "bench.txt: line 4" in warnings


def test_a_file_of_unknown_names_lists_them(scenario_with):
    with pytest.raises(InputError, match="only NEWHOPE-512"):
        pqbudget.predict(scenario_with("NEWHOPE 512 encap" + TIMED))


@pytest.mark.parametrize(
    ("text", "caveat"),
    [
        ("ECDHE-x25519 : 10 handshake/s\n", "each is assumed to take half"),
        ("ECDHE-x25519 : 10 full handshake/s\n", "each is assumed to take half"),
        ("ECDHE-x25519 : 10 handshake/s\nECDH-x25519 : 25 handshake/s\n", None),
        (f"kyber_level3-kg{TIMED}kyber_level3-ed{TIMED}", "which is not used"),
    ],
)
def test_a_prediction_names_steps_that_were_timed_together(scenario_with, text, caveat):
    warnings = [w for w in pqbudget.predict(scenario_with(text))["warnings"] if "one time" in w]
    assert [caveat in warning for warning in warnings] == [True] * bool(caveat)
