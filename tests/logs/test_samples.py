"""Other people's real files, against the true values in their index."""

import csv

import pytest
from support.logs import read_log

from pqbudget.data.text import decode_text


def samples(shared, *prefixes):
    with (shared / "samples/index.csv").open(newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["file"].startswith(prefixes)]
    assert rows
    for row in rows:
        text = decode_text((shared / "samples" / row["file"]).read_bytes())
        expected = dict(pair.split("=") for pair in row["expected"].split())
        yield read_log(text, row["file"]), {key: float(value) for key, value in expected.items()}


def observed(reading, key):
    timed = [row.algorithm for row in reading.primitives if row.metric == "time_ms"]
    if key.startswith("768."):
        wanted = ("m4fspeed", key.removeprefix("768.m4fspeed.").removesuffix("_mean"), "cycles")
        rows = (row for row in reading.primitives if row.algorithm in ("ML-KEM-768", "Kyber768"))
        (value,) = (row.value for row in rows if row[1:4] == wanted)
        return value
    return {
        "mlkem_rows": sum(name.startswith("ML-KEM-") for name in timed),
        "mldsa_rows": sum(name.startswith("ML-DSA-") for name in timed),
        "ops_lines": reading.totals.get("operations"),
        "throughput_lines": reading.totals.get("throughputs"),
        **reading.totals,
    }[key]


@pytest.mark.parametrize("prefix", ["pqm4/", "generated/wolfssl", "generated/minicom"])
def test_benchmarks_give_their_totals(shared, prefix):
    for reading, expected in samples(shared, prefix):
        assert {key: observed(reading, key) for key in expected} == expected
        assert not reading.warnings or "error_keys" in expected


def test_no_reader_claims_other_captures_or_private_formats(shared):
    others = samples(shared, "serial/", "wolfssl/")
    assert [reading for reading, _ in others if reading] == []
