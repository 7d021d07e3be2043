"""Whatever happens to a log, a reader gives a result or an InputError."""

import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.logs import EVERY_FORMAT, HARNESS_SERIAL, read_log, values

from pqbudget.data.errors import InputError
from pqbudget.data.text import decode_text
from pqbudget.ingest import run_table, serial_log
from pqbudget.ingest.line_patterns import LinePatterns, PatternReader
from pqbudget.ingest.text_file import BENCHMARK_READERS

PATTERNS = LinePatterns.from_table({"lines": ["took {handshake_s} sec", "{kex} cycles: {n}"]})
DEBRIS = st.binary(max_size=4) | st.sampled_from(
    [b"\n", b",", b";", b"\t", b'"', b":", b"0", b"9" * 400, b"e308", b"-", b"\x1b[", "²".encode()]
)
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 30), DEBRIS), max_size=6)


def read_table(text, name):
    return next(run_table.read_blocks([(1, text)], name))


def read_patterns(text, name):
    return next(PatternReader(PATTERNS, name).read_blocks([(1, text)]))


READERS = [(module.recognises, module.read) for module in (*BENCHMARK_READERS, serial_log)]
READERS += [(lambda text, _: run_table.recognises(text), read_table)]
READERS += [(PATTERNS.recognises, read_patterns)]


def check_every_reader(text):
    for recognises, read in READERS:
        with suppress(InputError):
            recognises(text, "a.log")
            reading = read(text, "a.log")
            assert reading.runs or reading.primitives or any(reading.totals.values())
            rows = reading.primitives + [m for run in reading.runs for m in run.measurements]
            for row in rows:
                assert 1 <= row.line <= text.count("\n") + 1
                assert row.value is None or math.isfinite(row.value)


@pytest.mark.parametrize("kind", EVERY_FORMAT)
@given(edits=EDITS, kept_per_mille=st.integers(0, 2000))
def test_cut_and_mangled(kind, edits, kept_per_mille):
    raw = bytearray(EVERY_FORMAT[kind].encode())
    for per_mille, length, debris in edits:
        start = len(raw) * per_mille // 1000
        raw[start : start + length] = debris
    check_every_reader(decode_text(bytes(raw[: len(raw) * kept_per_mille // 1000])))


def test_no_cut_of_a_harness_log_gives_a_good_run_with_a_wrong_value():
    whole = values(read_log(HARNESS_SERIAL).runs[0])
    readings = [read_log(HARNESS_SERIAL[:length]) for length in range(len(HARNESS_SERIAL) + 1)]
    good = [run for each in readings if each for run in each.runs if run.status == "ok"]
    assert [values(run) for run in good] == [whole, whole]


@pytest.mark.parametrize("filler", [" ", "1", "1,", "[0", "00> ", '"', "a took ", "crypto_kem_"])
def test_long_lines_do_not_stall_a_reader(filler):
    line = filler * (100_000 // len(filler))
    for start in ("[benchmark]", "Client A-", "Side Cipher ", "sign cycles"):
        with suppress(InputError):
            assert read_log(f"{start}{line}x\n{EVERY_FORMAT['wolfssl']}").format
