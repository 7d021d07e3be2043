"""The profilers' files that are not a plain table of samples."""

import json
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import numpy as np

from ...data import limits
from ...data.errors import InputError
from ..blocks import line_blocks
from ..delimited import Header, decimal_mark, is_summary_row, parse_number, rows_below, split_row
from ..faults import as_warnings
from ..records import PowerEvent, Reading
from .columns import JOULESCOPE_TRIGGER, PPK2_API, clock_reader
from .samples import PPK2_MOST_A, Samples, Trace
from .settings import PowerSettings

_SAMPLE = np.dtype([("current_uA", "<f4"), ("levels", ">u2")])
_BATCH = 500_000
_PIN_COUNT = 8
_FORMAT_VERSION = 2
_REMEDY = "Save the session again, or export it as CSV."

# Two bits a pin, D0 lowest: 1 is low, 2 high, 3 both within the sample, and 0 unknown.
_HIGH_PINS = np.bitwise_or.reduce(
    [(np.arange(1 << 16, dtype=np.uint32) >> (2 * pin + 1) & 1) << pin for pin in range(_PIN_COUNT)]
)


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
        count = 0
        with _refusing_damage(), archive.open("session.raw") as raw:
            while block := raw.read(_BATCH * _SAMPLE.itemsize):
                rows = np.frombuffer(block, _SAMPLE, len(block) // _SAMPLE.itemsize)
                time_s = np.arange(count, count + len(rows), dtype=np.float64) / rate_Hz
                current_A = rows["current_uA"].astype(np.float64) * 1e-6
                yield Samples(time_s, current_A, None, _HIGH_PINS[rows["levels"]], None)
                count += len(rows)

    warnings = ["the last sample is cut off"] if size_B % _SAMPLE.itemsize else []
    return Trace("ppk2", batches, _PINS, PPK2_MOST_A, warnings)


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
_PINS = [f"D{pin}" for pin in range(8)]
_LIST = re.compile(r"\[[^]]*+]?")


def open_ppk2_api(stream: BinaryIO, header: Header, settings: PowerSettings) -> Trace:
    """The CSV that the PowerProfiler class of ppk2-api-python writes.

    Its ``ts`` is when a row was saved, after the measurement, so time comes from the sample rate.
    Its ``avg1000`` is no average: it holds one sample in microamps, or in version 0.9.2 a list of
    samples, with the list of their digital inputs on the next row.
    """
    rate_Hz = settings.sample_rate_Hz or _RATE_HZ

    def batches() -> Iterator[Samples]:
        count = 0
        for current_uA, pins, lines in _api_columns(stream, header):
            time_s = np.arange(count, count + len(lines), dtype=np.float64) / rate_Hz
            current_A = np.array(current_uA, np.float64) * 1e-6
            yield Samples(
                time_s, current_A, None, np.array(pins, np.uint32), np.array(lines, np.int64)
            )
            count += len(lines)

    warning = (
        f"ppk2-api saves no sample times, so the rate is taken as {rate_Hz:,g} Hz. "
        "Lost samples and pauses between measurements do not show"
    )
    return Trace(PPK2_API, batches, _PINS, PPK2_MOST_A, [warning])


def _api_columns(
    stream: BinaryIO, header: Header
) -> Iterator[tuple[list[float], list[int], list[int]]]:
    """Batches of currents, digital inputs and lines."""
    current_uA: list[float] = []
    pins: list[int] = []
    lines: list[int] = []
    awaiting_pins = 0
    position = [cell.lower() for cell in header.cells].index("avg1000")
    for first_line, block in line_blocks(stream, skip=header.line):
        for line, row in enumerate(block.decode(errors="replace").split("\n"), first_line):
            cell = _cell(row, position, header.delimiter)
            if cell in ("", "[]", header.cells[position]) or (
                row[:1].isalpha() and is_summary_row(row.split(header.delimiter))
            ):
                continue
            is_list = cell.startswith("[")
            items = cell.strip("[]").split(", ") if is_list else [cell]
            if len(items) == awaiting_pins and all(len(i) < 4 and i.isdecimal() for i in items):
                pins[-awaiting_pins:] = map(int, items)
                awaiting_pins = 0
                continue
            if len(lines) >= _BATCH:
                yield current_uA, pins, lines
                current_uA, pins, lines = [], [], []
            current_uA += [_number(item, header.delimiter) for item in items]
            pins += [0] * len(items)
            lines += [line] * len(items)
            awaiting_pins = len(items) if is_list else 0
    yield current_uA, pins, lines


def _cell(row: str, position: int, delimiter: str) -> str:
    """A list is longer than the csv module allows a cell to be."""
    if listed := _LIST.search(row):
        return listed[0]
    cells = split_row(row, delimiter)
    return cells[position] if position < len(cells) else ""


def _number(text: str, delimiter: str) -> float:
    try:
        return float(text)
    except ValueError:
        number = parse_number(text, "." if delimiter == "," else ",")
        return math.nan if number is None else number


_NUMBERS = (
    "start_time(samples)", "end_time(samples)", "current_length(samples)", "current_mean(A)",
    "current_max(A)", "charge(C)", "energy(J)",
)  # fmt: skip


def read_trigger_windows(stream: BinaryIO, header: Header) -> Reading:
    """The CSV of trigger.py by Joulescope has no samples: each row is one event."""
    titles = [cell.lstrip("# ") for cell in header.cells]
    lines = [
        row
        for _, block in line_blocks(stream)
        for row in block.decode(errors="replace").split("\n")[:-1]
    ]
    rows = [
        (line, dict(zip(titles, cells, strict=False))) for line, cells in rows_below(lines, header)
    ]
    charges = [(line, row.get("charge(C)", "")) for line, row in rows]
    mark = decimal_mark(charges, header.delimiter, "")
    read_clock = clock_reader(rows[0][1].get("start_time(iso)", "")) if rows else None
    reading = Reading(JOULESCOPE_TRIGGER)
    skipped, samples = [], 0
    for line, row in rows:
        numbers = [n for key in _NUMBERS if (n := parse_number(row.get(key, ""), mark)) is not None]
        start_s = read_clock(row.get("start_time(iso)", "")) if read_clock else math.nan
        if len(numbers) < len(_NUMBERS) or not (numbers[2] and numbers[3]) or math.isnan(start_s):
            skipped.append((line, "a window without readable values is left out"))
            continue
        first, last, count, mean_A, peak_A, charge_C, energy_J = numbers
        # The times are the computer's, so the instrument's own values give a better duration.
        step_s = charge_C / mean_A / count
        duration_s, gap_s = (last - first) * step_s, max(0, last - first - count) * step_s
        reading.power_events.append(
            PowerEvent(
                start_s, duration_s, charge_C * 1e3, energy_J * 1e3, peak_A * 1e3, gap_s, line
            )
        )
        samples += int(count)
    if not reading.power_events:
        raise InputError("the file holds no readable trigger window", "Record it again.")
    reading.totals["samples"] = samples
    reading.warnings = as_warnings(skipped)
    if any(event.gap_s for event in reading.power_events):
        reading.warnings.append("some windows lack samples, so their charge is a lower bound")
    return reading
