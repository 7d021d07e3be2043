"""Any CSV of time and current. Arrow parses regular blocks, and Python the others."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from ...data.errors import InputError
from ..blocks import line_blocks
from ..delimited import Header, decimal_mark, is_summary_row, parse_number, rows_below, split_row
from ..records import Reading
from . import profilers
from .columns import (
    JOULESCOPE,
    JOULESCOPE_TRIGGER,
    OTII,
    PACKED_PINS,
    PPK2,
    PPK2_API,
    Column,
    Columns,
    check_otii_channel,
    clock_reader,
    columns_of,
    find_trace_header,
    identify,
    joulescope_header,
    split_unit,
)
from .samples import ANY_MOST_A, PPK2_MOST_A, Floats, Samples, Trace
from .settings import UNITS, PowerSettings, scale_of

_ROWS_SAMPLED = 2000
# Below this size, importing Arrow takes longer than parsing without it.
_WORTH_ARROW_B = 200_000
_MOST_PINS = 32
_FOOTER_B = 1000
_HIGH_WORDS = ("true", "high", "h", "on", "x", "yes")
_LOGIC_HIGH = 0.5


def open_trace(
    stream: BinaryIO, head: list[str], name: str, settings: PowerSettings
) -> Trace | Reading:
    """The trace in ``stream``, whose first lines are ``head`` and hold its header.

    A file that lists handshakes in place of samples gives a reading of them.
    """
    header = find_trace_header(head)
    assert header is not None
    format_name, _ = identify(header.cells)
    if format_name == PPK2_API:
        return profilers.open_ppk2_api(stream, header, settings)
    if format_name == JOULESCOPE_TRIGGER:
        return profilers.read_trigger_windows(stream, header)
    if format_name == JOULESCOPE:
        header = joulescope_header(header, head)
        settings = PowerSettings(time_unit="s", current_unit="A").overridden_by(settings)
    if format_name == OTII:
        check_otii_channel(name)
    return _open_table(stream, head, header, name, settings)


def _open_table(
    stream: BinaryIO, head: list[str], header: Header, name: str, settings: PowerSettings
) -> Trace:
    rows = list(islice(rows_below(head, header), _ROWS_SAMPLED))
    cells, last_header_line = header.cells, header.line
    if rows and not any(re.search(r"\d", cell) for cell in rows[0][1]):
        # Oscilloscopes and data loggers give the units in a row of their own.
        with_units = [f"{cell} {unit}" for cell, unit in zip(cells, rows[0][1], strict=False)]
        if len(with_units) == len(cells) and _has_more_units(with_units, cells):
            cells, last_header_line = with_units, rows.pop(0)[0]
    columns = columns_of(cells)
    assert columns is not None
    if rows:
        columns = _with_units_of(rows[0][1], columns)
    parser = _Parser(columns, header, rows, name, settings)

    def batches() -> Iterator[Samples]:
        count = 0
        for first_line, block in line_blocks(stream, skip=last_header_line):
            samples = parser.parse(block, first_line, count)
            count += len(samples.time_s)
            yield samples

    most_A = PPK2_MOST_A if columns.format == PPK2 else ANY_MOST_A
    return Trace(columns.format, batches, parser.pin_names, most_A, parser.warnings)


def _with_units_of(cells: list[str], columns: Columns) -> Columns:
    """Where the header names no unit, the first row may."""

    def completed(column: Column) -> Column:
        return column._replace(scale=column.scale or split_unit(_cell(cells, column))[1])

    return replace(
        columns,
        time=columns.time and completed(columns.time),
        currents=list(map(completed, columns.currents)),
        voltage=columns.voltage and completed(columns.voltage),
    )


def _has_more_units(with_units: list[str], cells: list[str]) -> bool:
    joined, plain = columns_of(with_units), columns_of(cells)
    return bool(joined and plain and joined.currents[0].scale and not plain.currents[0].scale)


class _Parser:
    """Turns blocks of whole lines into samples."""

    def __init__(
        self,
        columns: Columns,
        header: Header,
        rows: list[tuple[int, list[str]]],
        name: str,
        settings: PowerSettings,
    ) -> None:
        self.warnings: list[str] = []
        self._header = header
        self._time, self._current, self._voltage = (
            columns.time,
            columns.currents[0],
            columns.voltage,
        )
        self._pins = columns.pins[:_MOST_PINS]
        self._is_packed = [pin.name for pin in self._pins] == [PACKED_PINS]
        self.pin_names = [pin.name for pin in self._pins]
        if self._is_packed:
            self.pin_names = [f"D{pin}" for pin in range(8)]
        if len(columns.currents) > 1:
            self.warnings.append(f"of several currents, only {self._current.name!r} is read")
        self._numeric = [column for column in (self._time, self._current, self._voltage) if column]
        self._mark = _decimal_mark(rows, self._numeric, header, name)
        self._width = max((len(cells) for _, cells in rows[:5]), default=len(header.cells))
        self._check_width(rows)
        self._current_scale = self._scale(self._current, "current_unit", settings.current_unit)
        self._rate_Hz = settings.sample_rate_Hz
        self._read_clock: Callable[[str], float] | None = None
        self._time_scale = self._choose_time(rows, settings)

    def _check_width(self, rows: list[tuple[int, list[str]]]) -> None:
        named = len(self._header.cells)
        split = [line for line, cells in rows if any(map(str.isdigit, cells[named:]))]
        if self._header.delimiter == "," and len(split) > len(rows) / 4:
            raise InputError(
                "the rows have more cells than the header, as if decimal commas split the numbers",
                "Export with decimal points, or with semicolons between the columns.",
                line=split[0],
            )

    def _scale(self, column: Column, key: str, given: str | None) -> float:
        scale = column.scale or (scale_of(key, given) if given else None)
        if scale is None:
            raise InputError(
                f"the column {column.name!r} names no unit",
                f"Add one to its name, as in {column.name} ({list(UNITS[key])[1]}).",
                line=self._header.line,
            )
        return scale

    def _choose_time(self, rows: list[tuple[int, list[str]]], settings: PowerSettings) -> float:
        if self._time is None:
            if self._rate_Hz is None:
                raise InputError(
                    "the trace has no time column",
                    "Export it with timestamps, or set its sample rate.",
                    line=self._header.line,
                )
            return 1.0
        times = [_cell(cells, self._time) for _, cells in rows]
        if times and parse_number(times[0], self._mark) is None:
            self._read_clock = clock_reader(times[0])
            if self._read_clock:
                return 1.0
        has_fractions = any(self._mark in time for time in times)
        if self._time.scale is None and settings.time_unit is None and has_fractions:
            self.warnings.append(f"{self._time.name!r} names no unit, and is taken as seconds")
            return 1.0
        return self._scale(self._time, "time_unit", settings.time_unit)

    def parse(self, block: bytes, first_line: int, samples_before: int) -> Samples:
        """The samples in ``block``."""
        regular = len(block) > _WORTH_ARROW_B and self._read_clock is None
        values, pins, lines = (regular and self._parse_regular(block, first_line)) or (
            self._parse_rows(block, first_line)
        )
        if self._time:
            time_s = values[self._time] * self._time_scale
        else:
            time_s = (np.arange(len(lines), dtype=np.float64) + samples_before) / (
                self._rate_Hz or 1
            )
        voltage_V = values[self._voltage] * (self._voltage.scale or 1.0) if self._voltage else None
        return Samples(time_s, values[self._current] * self._current_scale, voltage_V, pins, lines)

    def _parse_regular(
        self, block: bytes, first_line: int
    ) -> tuple[dict[Column, Floats], Any, Any] | None:
        import pyarrow as pa
        from pyarrow import csv

        types = {str(column.position): pa.float64() for column in self._numeric}
        types |= {
            str(p.position): pa.binary(8) if self._is_packed else pa.float64() for p in self._pins
        }
        if self._mark == self._header.delimiter or self._ends_in_summary(block):
            return None
        try:
            table = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(
                    column_names=list(map(str, range(self._width))),
                    use_threads=False,
                    block_size=len(block) + 1,
                ),
                csv.ParseOptions(delimiter=self._header.delimiter, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    decimal_point=self._mark,
                    null_values=[],
                ),
            )
        except (pa.ArrowException, ValueError):
            return None
        count = table.num_rows
        if count != block.count(b"\n"):
            return None

        def array(column: Column, kind: Any = np.float64) -> Any:
            # Arrow's own conversion would import pandas.
            return np.frombuffer(table[str(column.position)].combine_chunks().buffers()[1], kind)

        pins = np.zeros(count, np.uint32) if self._pins else None
        if self._is_packed:
            levels = array(self._pins[0], np.uint8)[: count * 8]
            if (levels == ord(self._mark)).any():
                return None
            is_high = (levels == ord("1")) | (levels == ord("X"))
            pins = np.packbits(is_high, bitorder="little").astype(np.uint32)
        else:
            for bit, pin in enumerate(self._pins):
                pins |= (array(pin)[:count] > _LOGIC_HIGH).astype(np.uint32) << bit
        values = {column: array(column)[:count] for column in self._numeric}
        return values, pins, np.arange(first_line, first_line + count)

    def _ends_in_summary(self, block: bytes) -> bool:
        """Arrow would take a total for a sample, if its title stands in a column that is unread."""
        rows = block[-_FOOTER_B:].decode(errors="replace").split("\n")
        return any(is_summary_row(split_row(row, self._header.delimiter)) for row in rows)

    def _parse_rows(self, block: bytes, first_line: int) -> tuple[dict[Column, Floats], Any, Any]:
        values: dict[Column, list[float]] = {column: [] for column in self._numeric}
        pins, lines, without_voltage = [], [], []
        for line, row in enumerate(block.decode(errors="replace").split("\n"), first_line):
            cells = split_row(row, self._header.delimiter)
            if not any(cells) or row.startswith("#") or cells == self._header.cells:
                continue
            if is_summary_row(cells):
                continue
            lines.append(line)
            if self._voltage:
                without_voltage.append(cells[self._voltage.position :][:1] == [""])
            for column, numbers in values.items():
                cell = _cell(cells, column)
                if self._read_clock and column is self._time:
                    numbers.append(self._read_clock(cell))
                else:
                    numbers.append(self._number(cell, column))
            if self._pins:
                pins.append(self._pins_in(cells))
        arrays = {column: np.array(numbers, np.float64) for column, numbers in values.items()}
        if self._voltage and any(without_voltage):
            arrays[self._voltage] = _held(arrays[self._voltage], np.array(without_voltage))
        return arrays, np.array(pins, np.uint32) if self._pins else None, np.array(lines, np.int64)

    def _number(self, cell: str, column: Column) -> float:
        """The cell's value in its column's unit."""
        number = parse_number(cell, self._mark)
        if number is not None:
            return number
        digits, scale = split_unit(cell)
        number = parse_number(digits, self._mark)
        if number is None or scale is None or column.scale is None:
            return math.nan
        return number * scale / column.scale

    def _pins_in(self, cells: list[str]) -> int:
        if self._is_packed:
            # A spreadsheet takes them for a number: it drops leading zeros, and may add decimals.
            digits = _cell(cells, self._pins[0]).partition(self._mark)[0]
            levels = [level in "1X" for level in digits.zfill(8)[:8]]
        else:
            levels = [
                cell.lower() in _HIGH_WORDS or (parse_number(cell, self._mark) or 0) > _LOGIC_HIGH
                for cell in (_cell(cells, pin) for pin in self._pins)
            ]
        return sum(level << bit for bit, level in enumerate(levels))


def _held(values: Floats, is_empty: Any) -> Floats:
    """A channel that is sampled more slowly than the current keeps its last value."""
    filled = np.where(is_empty, is_empty.argmin(), np.arange(len(values)))
    return values[np.maximum.accumulate(filled)]


def _cell(cells: list[str], column: Column) -> str:
    return cells[column.position] if column.position < len(cells) else ""


def _decimal_mark(
    rows: list[tuple[int, list[str]]], columns: list[Column], header: Header, name: str
) -> str:
    cells = [(line, split_unit(_cell(row, column))[0]) for line, row in rows for column in columns]
    return decimal_mark(cells, header.delimiter, name)
