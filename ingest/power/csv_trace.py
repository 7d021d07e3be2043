"""Any CSV of time and current. Arrow parses regular blocks, and Python the others."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, BinaryIO

import numpy as np

from ...data.errors import InputError
from ..blocks import line_blocks
from ..delimited import Header, decimal_mark, is_summary_row, parse_number, rows_below, split_row
from ..records import Reading
from ..unknown import UnknownFormatError
from . import columns, profilers
from .columns import Column, columns_of, names_unit_of_current, seconds_since, split_unit
from .samples import ANY_MOST_A, NO_TIMES, PPK2_MOST_A, Floats, Samples, Trace
from .settings import UNITS, PowerSettings, scale_of

_ROWS_SAMPLED = 2000
# Below this size, importing Arrow takes longer than parsing without it.
_WORTH_ARROW_B = 200_000
_MOST_PINS = 32
_FOOTER_B = 1000
_HIGH_WORDS = ("true", "high", "h", "on", "x", "yes")
_LOGIC_HIGH = 0.5

# The numbers of each quantity in its column's unit, the pins, and the lines.
_Parsed = tuple[dict[str, Floats], Any, Any]


def open_trace(
    stream: BinaryIO, head: list[str], name: str, settings: PowerSettings
) -> Trace | Reading:
    """The trace in ``stream``, whose first lines are ``head`` and hold its header.

    A file that lists handshakes in place of samples gives a reading of them.
    """
    header = columns.find_trace_header(head)
    assert header is not None
    match columns.identify(header.cells)[0]:
        case columns.PPK2_API:
            return profilers.open_ppk2_api(stream, header, settings)
        case columns.JOULESCOPE_TRIGGER:
            return profilers.read_trigger_windows(stream, header)
        case columns.JOULESCOPE:
            header = _joulescope_header(header, head)
            settings = PowerSettings(time_unit="s", current_unit="A").overridden_by(settings)
        case columns.OTII:
            _check_otii_channel(name)
    return _Table(stream, head, header, settings).trace


def _joulescope_header(header: Header, head: list[str]) -> Header:
    """``header``, with the delimiter of the rows below it."""
    line, cells = next(rows_below(head, header), (0, header.cells))
    named = len(list(filter(None, header.cells)))
    if len(cells) == 1 and len(cells[0].split()) == named > 1:
        # jls_export_points.py puts commas in the header, and spaces in the rows.
        return header._replace(delimiter=" ")
    if header.cells[0] == "# time" and len(cells) < named:
        raise InputError(
            "the header names a signal that has no data, so the columns cannot be told apart",
            "Hide the empty plots in the Joulescope UI, and export again.",
            line=line,
        )
    return header


def _check_otii_channel(name: str) -> None:
    """Otii exports a file for each channel, and only its name tells the quantity."""
    stem = PurePosixPath(name.replace("\\", "/")).stem.lower()
    if "current" not in stem or re.search(r"(?:main|adc)[ _-]*(?:voltage|power|energy)", stem):
        raise UnknownFormatError(
            "unknown format: the columns are Timestamp and Value, as in an export from Otii, "
            "but the file's name does not say that the value is a current",
            "Give the file 'Main current - Arc.csv', or change the header to time_s,current_A.",
        )


class _Table:
    """Learns the columns' units from the first rows, and then turns lines into samples."""

    def __init__(
        self, stream: BinaryIO, head: list[str], header: Header, settings: PowerSettings
    ) -> None:
        self._stream, self._header, self._last_header_line = stream, header, header.line
        rows = list(islice(rows_below(head, header), _ROWS_SAMPLED))
        names = header.cells
        if rows and not any(re.search(r"\d", cell) for cell in rows[0][1]):
            # Oscilloscopes and data loggers give the units in a row of their own.
            joined = [f"{name} {unit}" for name, unit in zip(names, rows[0][1], strict=False)]
            adds_unit = names_unit_of_current(joined) and not names_unit_of_current(names)
            if len(joined) == len(names) and adds_unit:
                names, self._last_header_line = joined, rows.pop(0)[0]
        found = columns_of(names)
        assert found is not None
        # Where the header names no unit, the first row may.
        first_row = rows[0][1] if rows else []
        self._numeric = {
            kind: column._replace(scale=column.scale or split_unit(column.cell(first_row))[1])
            for kind, column in found.quantities.items()
        }
        self._pins = found.pins[:_MOST_PINS]
        pins = [pin.name for pin in self._pins]
        self._is_packed = pins == [columns.PACKED_PINS]
        self._warnings: list[str] = []
        if found.has_several_currents:
            name = self._numeric["current"].name
            self._warnings.append(f"of several currents, only {name!r} is read")
        self._learn_layout(rows)
        self._first_clock: str | None = None
        self._scales = {kind: column.scale or 1.0 for kind, column in self._numeric.items()}
        self._scales["current"] = self._scale("current", settings.current_unit)
        self._scales["time"] = self._time_scale(rows, settings)
        rate_Hz = None if "time" in self._numeric else settings.sample_rate_Hz
        most_A = PPK2_MOST_A if found.format == columns.PPK2 else ANY_MOST_A
        pins = profilers.PPK2_PINS if self._is_packed else pins
        self.trace = Trace(found.format, self._batches, rate_Hz, pins, most_A, self._warnings)

    def _learn_layout(self, rows: list[tuple[int, list[str]]]) -> None:
        named, _, delimiter = self._header
        cells = [(line, each.cell(row)) for line, row in rows for each in self._numeric.values()]
        self._mark = decimal_mark(((n, split_unit(cell)[0]) for n, cell in cells), delimiter, "")
        self._width = max((len(row) for _, row in rows[:5]), default=len(named))
        split = [line for line, row in rows if any(map(str.isdigit, row[len(named) :]))]
        if delimiter == "," and len(split) > len(rows) / 4:
            raise InputError(
                "the rows have more cells than the header, as if decimal commas split the numbers",
                "Export with decimal points, or with semicolons between the columns.",
                line=split[0],
            )

    def _scale(self, kind: str, given: str | None) -> float:
        _, name, scale = self._numeric[kind]
        if scale := scale or scale_of(f"{kind}_unit", given or ""):
            return scale
        remedy = f"Add one to its name, as in {name} ({list(UNITS[f'{kind}_unit'])[1]})."
        raise InputError(f"the column {name!r} names no unit", remedy, line=self._header.line)

    def _time_scale(self, rows: list[tuple[int, list[str]]], settings: PowerSettings) -> float:
        if not (time := self._numeric.get("time")):
            if settings.sample_rate_Hz:
                return 1.0
            remedy = "Export it with timestamps, or set its sample rate."
            raise InputError("the trace has no time column", remedy, line=self._header.line)
        times = [time.cell(cells) for _, cells in rows]
        first = times[0] if times else ""
        if parse_number(first, self._mark) is None and seconds_since(first, first) == 0:
            self._first_clock = first
            return 1.0
        if not (time.scale or settings.time_unit) and self._mark in "".join(times):
            self._warnings.append(f"{time.name!r} names no unit, and is taken as seconds")
            return 1.0
        return self._scale("time", settings.time_unit)

    def _batches(self) -> Iterator[Samples]:
        for line, block in line_blocks(self._stream, skip=self._last_header_line):
            is_regular = len(block) > _WORTH_ARROW_B and not self._first_clock
            parsed = self._parse_regular(block, line) if is_regular else None
            values, pins, lines = parsed or self._parse_rows(block, line)
            si = {kind: numbers * self._scales[kind] for kind, numbers in values.items()}
            yield Samples(si["current"], pins, lines, si.get("voltage"), si.get("time", NO_TIMES))

    def _parse_regular(self, block: bytes, first_line: int) -> _Parsed | None:
        import pyarrow as pa
        from pyarrow import csv

        pin_type = pa.binary(8) if self._is_packed else pa.float64()
        types = {str(column.position): pa.float64() for column in self._numeric.values()}
        types |= {str(pin.position): pin_type for pin in self._pins}
        # Arrow would take a total for a sample, if its title stands in a column that is unread.
        footer = block[-_FOOTER_B:].decode(errors="replace").split("\n")
        delimiter = self._header.delimiter
        if self._mark == delimiter or any(is_summary_row(split_row(r, delimiter)) for r in footer):
            return None
        names = list(map(str, range(self._width)))
        read = csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1)
        convert = csv.ConvertOptions(
            column_types=types, include_columns=[*types], decimal_point=self._mark, null_values=[]
        )
        try:
            parse = csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False)
            table = csv.read_csv(pa.BufferReader(block), read, parse, convert)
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
        values = {kind: array(column)[:count] for kind, column in self._numeric.items()}
        return values, pins, np.arange(first_line, first_line + count)

    def _parse_rows(self, block: bytes, first_line: int) -> _Parsed:
        rows = {}
        for line, row in enumerate(block.decode(errors="replace").split("\n"), first_line):
            cells = split_row(row, self._header.delimiter)
            is_data = any(cells) and not row.startswith("#") and cells != self._header.cells
            if is_data and not is_summary_row(cells):
                rows[line] = cells
        values = {
            kind: np.array([self._number(column.cell(row), kind) for row in rows.values()])
            for kind, column in self._numeric.items()
        }
        if rows and (voltage := self._numeric.get("voltage")):
            # A channel that is sampled more slowly than the current keeps its last value.
            is_empty = np.array([row[voltage.position :][:1] == [""] for row in rows.values()])
            filled = np.where(is_empty, is_empty.argmin(), np.arange(len(rows)))
            values["voltage"] = values["voltage"][np.maximum.accumulate(filled)]
        pins = np.fromiter(map(self._pins_in, rows.values()), np.uint32) if self._pins else None
        return values, pins, np.array(list(rows), np.int64)

    def _number(self, cell: str, kind: str) -> float:
        """The cell's value in its column's unit."""
        if self._first_clock and kind == "time":
            return seconds_since(self._first_clock, cell)
        number = parse_number(cell, self._mark)
        if number is not None:
            return number
        digits, scale = split_unit(cell)
        number = parse_number(digits, self._mark)
        unit = self._numeric[kind].scale
        return number * scale / unit if number is not None and scale and unit else math.nan

    def _pins_in(self, cells: list[str]) -> int:
        if self._is_packed:
            # A spreadsheet takes them for a number: it drops leading zeros, and may add decimals.
            digits = self._pins[0].cell(cells).partition(self._mark)[0]
            levels = [level in "1X" for level in digits.zfill(8)[:8]]
        else:
            levels = [
                cell.lower() in _HIGH_WORDS or (parse_number(cell, self._mark) or 0) > _LOGIC_HIGH
                for cell in (pin.cell(cells) for pin in self._pins)
            ]
        return sum(level << bit for bit, level in enumerate(levels))
