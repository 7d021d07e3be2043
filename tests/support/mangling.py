"""Cuts and damages files, for property tests of the readers."""

import json

from hypothesis import strategies as st

from pqbudget.data.errors import InputError
from pqbudget.ingest.detect import read_bytes
from pqbudget.ingest.inspection import describe

INSERTS = [
    b"",
    b"\n",
    b" ",
    b"\0",
    b"\xff\xff",
    b"9" * 30,
    b"-",
    b",",
    b'"',
    b"0x",
    b"1e999",
    b"nan",
]


def mangle(raw, edits, kept=1.0):
    for place, length, insert in edits:
        start = int(place * len(raw))
        # An insert of the same length keeps a binary file's offsets.
        raw = raw[:start] + insert + raw[start + (len(insert) if length is None else length) :]
    return raw[: int(kept * len(raw))]


def mangled():
    """Functions from a file's bytes to damaged ones."""
    fraction = st.integers(0, 9999).map(lambda n: n * 7919 % 10_000 / 10_000)
    edit = st.tuples(fraction, st.none() | st.integers(0, 200), st.sampled_from(INSERTS))
    return st.builds(
        lambda edits, kept: lambda raw: mangle(raw, edits, kept),
        st.lists(edit, max_size=5),
        st.just(1.0) | fraction,
    )


def read_or_refuse(raw, name):
    """A refusal names the file. A result is not empty, is finite, and adds up."""
    try:
        reading = read_bytes(raw, name)
    except InputError as error:
        assert error.path == name
        return
    assert any(total is not None for total in reading.totals.values())
    json.dumps(describe(name, reading), allow_nan=False)
    for column in ("flash_B", "ram_B"):
        rows_B = sum(getattr(size, column) or 0 for size in reading.sizes)
        assert rows_B == (reading.totals.get(column) or 0)
