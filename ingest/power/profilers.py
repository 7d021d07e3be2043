"""The profilers' files that are not a plain table of samples."""

import json
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np

from ...data import limits
from ...data.errors import InputError
from ..blocks import line_blocks
from ..delimited import Header, decimal_mark, is_summary_row, parse_number, rows_below, split_row
from ..faults import as_warnings
from ..records import PowerEvent, Reading
from .columns import JOULESCOPE_TRIGGER, PPK2_API, Column, seconds_since
from .samples import PPK2_MOST_A, Samples, Trace
from .settings import PowerSettings

PPK2_PINS = [f"D{pin}" for pin in range(8)]
_SAMPLE = np.dtype([("current_uA", "<f4"), ("levels", ">u2")])
_BATCH = 500_000
_FORMAT_VERSION = 2
_REMEDY = "Save the session again, or export it as CSV."

# Two bits a pin, D0 lowest: 1 is low, 2 high, 3 both within the sample, and 0 unknown.
_LEVELS = np.arange(1 << 16, dtype=np.uint32)
_HIGH_PINS: Any = sum((_LEVELS >> (2 * n + 1) & 1) << n for n in range(8))


def open_session(stream: BinaryIO) -> Trace:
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
        with _refusing_damage(), archive.open("session.raw") as raw:
            while block := raw.read(_BATCH * _SAMPLE.itemsize):
                rows = np.frombuffer(block, _SAMPLE, len(block) // _SAMPLE.itemsize)
                current_A = rows["current_uA"].astype(np.float64) * 1e-6
                yield Samples(current_A, _HIGH_PINS[rows["levels"]])

    warnings = ["the last sample is cut off"] if size_B % _SAMPLE.itemsize else []
    return Trace("ppk2", batches, rate_Hz, PPK2_PINS, PPK2_MOST_A, warnings)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (
        BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError,
        AttributeError, KeyError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise InputError(f"the .ppk2 file is damaged or cut off ({error})", _REMEDY) from error


_RATE_HZ = 100_000
_LIST = re.compile(r"\[[^]]*+]?")


def open_ppk2_api(stream: BinaryIO, header: Header, settings: PowerSettings) -> Trace:
    """The CSV that the PowerProfiler class of ppk2-api-python writes.

    Its ``ts`` is when a row was saved, after the measurement, so time comes from the sample rate.
    Its ``avg1000`` is no average: it holds one sample in microamps, or in version 0.9.2 a list of
    samples, with the list of their digital inputs on the next row.
    """
    rate_Hz = settings.sample_rate_Hz or _RATE_HZ
    batches = partial(_api_batches, stream, header)
    warning = (
        f"ppk2-api saves no sample times, so the rate is taken as {rate_Hz:,g} Hz. "
        "Lost samples and pauses between measurements do not show"
    )
    return Trace(PPK2_API, batches, rate_Hz, PPK2_PINS, PPK2_MOST_A, [warning])


def _api_batches(stream: BinaryIO, header: Header) -> Iterator[Samples]:
    current_uA: list[float] = []
    pins: list[int] = []
    lines: list[int] = []
    awaiting_pins = 0
    position = [cell.lower() for cell in header.cells].index("avg1000")
    column = Column(position, header.cells[position], None)
    for first_line, block in line_blocks(stream, skip=header.line):
        for line, row in enumerate(block.decode(errors="replace").split("\n"), first_line):
            # A list is longer than the csv module allows a cell to be.
            listed = _LIST.search(row)
            cell = listed[0] if listed else column.cell(split_row(row, header.delimiter))
            is_summary = row[:1].isalpha() and is_summary_row(row.split(header.delimiter))
            if is_summary or cell in ("", "[]", column.name):
                continue
            is_list = cell.startswith("[")
            items = cell.strip("[]").split(", ") if is_list else [cell]
            if len(items) == awaiting_pins and all(len(i) < 4 and i.isdecimal() for i in items):
                pins[-awaiting_pins:] = map(int, items)
                awaiting_pins = 0
                continue
            if len(lines) >= _BATCH:
                yield Samples(np.array(current_uA) * 1e-6, np.array(pins), np.array(lines))
                current_uA, pins, lines = [], [], []
            current_uA += [_number(item, header.delimiter) for item in items]
            pins += [0] * len(items)
            lines += [line] * len(items)
            awaiting_pins = len(items) if is_list else 0
    yield Samples(np.array(current_uA) * 1e-6, np.array(pins), np.array(lines))


def _number(text: str, delimiter: str) -> float:
    try:
        return float(text)
    except ValueError:
        number = parse_number(text, "." if delimiter == "," else ",")
        return math.nan if number is None else number


_START = "start_time(iso)"
_NUMBERS = (
    "start_time(samples)", "end_time(samples)", "current_length(samples)", "current_mean(A)",
    "current_max(A)", "charge(C)", "energy(J)",
)  # fmt: skip


def read_trigger_windows(stream: BinaryIO, header: Header) -> Reading:
    """The CSV of trigger.py by Joulescope has no samples: each row is one event."""
    titles = [cell.lstrip("# ") for cell in header.cells]
    text = b"".join(block for _, block in line_blocks(stream)).decode(errors="replace")
    below = rows_below(text.split("\n")[:-1], header)
    rows = [(line, dict(zip(titles, cells, strict=False))) for line, cells in below]
    charges = [(line, row.get("charge(C)", "")) for line, row in rows]
    mark = decimal_mark(charges, header.delimiter, "")
    reading = Reading(JOULESCOPE_TRIGGER)
    skipped, samples = [], 0
    for line, row in rows:
        numbers = [n for key in _NUMBERS if (n := parse_number(row.get(key, ""), mark)) is not None]
        start_s = seconds_since(rows[0][1].get(_START, ""), row.get(_START, ""))
        if len(numbers) < len(_NUMBERS) or not (numbers[2] and numbers[3]) or math.isnan(start_s):
            skipped.append((line, "a window without readable values is left out"))
            continue
        first, last, count, mean_A, peak_A, charge_C, energy_J = numbers
        # The times are the computer's, so the instrument's own values give a better duration.
        step_s = charge_C / mean_A / count
        duration_s, gap_s = (last - first) * step_s, max(0, last - first - count) * step_s
        in_milli = charge_C * 1e3, energy_J * 1e3, peak_A * 1e3
        reading.power_events.append(PowerEvent(start_s, duration_s, *in_milli, gap_s, line))
        samples += int(count)
    if not reading.power_events:
        raise InputError("the file holds no readable trigger window", "Record it again.")
    reading.totals["samples"] = samples
    reading.warnings = as_warnings(skipped)
    if any(event.gap_s for event in reading.power_events):
        reading.warnings.append("some windows lack samples, so their charge is a lower bound")
    return reading
