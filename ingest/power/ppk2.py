"""The .ppk2 sessions that Nordic's Power Profiler saves."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np

from ...data import limits
from ...data.errors import InputError
from .samples import PPK2_MOST_A, Samples, Trace

_SAMPLE = np.dtype([("current_uA", "<f4"), ("levels", ">u2")])
_BATCH = 500_000
_PINS = 8
_FORMAT_VERSION = 2
_REMEDY = "Save the session again, or export it as CSV."

# Two bits a pin, D0 lowest: 1 is low, 2 high, 3 both within the sample, and 0 unknown.
_HIGH_PINS = np.bitwise_or.reduce(
    [(np.arange(1 << 16, dtype=np.uint32) >> (2 * pin + 1) & 1) << pin for pin in range(_PINS)]
)


def open_trace(stream: BinaryIO) -> Trace:
    """The trace in a session file."""
    with _refusing_damage():
        archive = ZipFile(stream)
        size_B = archive.getinfo("session.raw").file_size
        limits.check_size(size_B, limits.POWER_TRACE_B, "a power trace", "Save a shorter part.")
        with archive.open("metadata.json") as file:
            described = json.loads(file.read(limits.LINE_B))
        version = described.get("formatVersion", _FORMAT_VERSION)
        rate_Hz = float(described["metadata"]["samplesPerSecond"])
    if version != _FORMAT_VERSION:
        raise InputError(f"the session is of format {version}, not {_FORMAT_VERSION}", _REMEDY)
    if not 1e-6 < rate_Hz < 1e9:
        raise InputError(f"the session's sample rate is {rate_Hz}", _REMEDY)

    def batches() -> Iterator[Samples]:
        count = 0
        with _refusing_damage(), archive.open("session.raw") as raw:
            while block := raw.read(_BATCH * _SAMPLE.itemsize):
                rows = np.frombuffer(block, _SAMPLE, len(block) // _SAMPLE.itemsize)
                time_s = np.arange(count, count + len(rows), dtype=np.float64) / rate_Hz
                current_A = rows["current_uA"].astype(np.float64) * 1e-6
                yield Samples(time_s, current_A, None, _HIGH_PINS[rows["levels"]], None)
                count += len(rows)

    warnings = ["the last sample is cut off"] if size_B % _SAMPLE.itemsize else []
    return Trace("ppk2", batches, [f"D{pin}" for pin in range(_PINS)], PPK2_MOST_A, warnings)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError,
        AttributeError, KeyError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"the .ppk2 file is damaged or cut off ({error})", _REMEDY) from error
