"""wolfCrypt's benchmark: its text, its ``-csv`` output, and the machine-parseable form of both."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...data.errors import InputError
from ..delimited import Header, decimal_mark, find_header, is_summary_row, parse_number, split_row
from ..faults import Fault, as_warnings, shown
from ..records import Primitive, Reading
from ..terminal import clean_lines, lines_holding
from .wolfssl_names import algorithm_and_operation, split_device

_LONGEST_LINE = 400
_NUMBER = r"(\d{1,20}(?:[.,]\d{1,12})?)"
_OPERATIONS = re.compile(
    rf"(\S.*?) (\d{{1,12}}) ops took {_NUMBER} sec, avg {_NUMBER} ms, ?{_NUMBER} ops/sec"
)
_THROUGHPUT = re.compile(
    rf"(\S.*?) {_NUMBER} \w+ took {_NUMBER} seconds, ?{_NUMBER} ([kKmMG]i?B|bytes)/s"
)
_CYCLES_AN_OPERATION = re.compile(rf"{_NUMBER} Cycles/op")
_CYCLES_IN_ALL = re.compile(r"(\d{1,20}) cycles")
_CYCLES_A_BYTE = re.compile(rf"Cycles per byte = ?{_NUMBER}")
_VERSION = re.compile(r"wolfSSL version (\d{1,3})\.(\d{1,3})")
_RATE_COLUMN = re.compile(r"([kmg]i?b|bytes)/s")
_FAILURE = re.compile(r"\bfailed\b|^!!!", re.IGNORECASE)
_MARKED = re.compile(r"^(?:###|!!!),")
# From this version on, powers of 1,024 are printed as KiB and MiB, so KB and MB are decimal.
_FIRST_WITH_BINARY_UNITS = (5, 6)


class _Result(NamedTuple):
    line: int
    description: str
    figures: dict[str, float | None]


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` holds the benchmark's banner, one of its results or its CSV header."""
    return any(
        "wolfCrypt Benchmark (" in line or _text_result(line, 0, 1024) or _header(line)
        for line in lines_holding(text, "wolfCrypt", "took", "/sec", "B/s", "/SEC")
    )


def read(text: str, name: str) -> Reading:
    """The time and cycles of each operation, and the throughput of each symmetric algorithm."""
    lines = clean_lines(text, name)
    faults: list[Fault] = []
    results = sorted([*_text_results(lines, faults), *_csv_results(lines, name, faults)])
    faults.sort()
    if not results:
        line, problem = faults[0] if faults else (None, "wolfSSL's benchmark printed no result")
        raise InputError(problem, "Record it again, up to 'Benchmark complete'.", name, line)
    reading = Reading("wolfssl-benchmark", warnings=as_warnings(faults))
    # On AArch64 the benchmark counts the system timer, prints its frequency, and says "cycles".
    counts_a_timer = any(line.startswith("Clock frequency:") for line in lines)
    unit = "ticks" if counts_a_timer else "cycles"
    for result in results:
        algorithm, implementation = split_device(result.description)
        operation = None
        if "time_ms" in result.figures:
            algorithm, operation = algorithm_and_operation(algorithm)
        figures = {metric.replace("cycles", unit): each for metric, each in result.figures.items()}
        reading.primitives += [
            Primitive(algorithm, implementation, operation, metric, value, result.line)
            for metric, value in figures.items()
            if value and 0 < value < math.inf
        ]
    timed = sum("time_ms" in result.figures for result in results)
    reading.totals = {"operations": timed, "throughputs": len(results) - timed}
    return reading


def _time_ms(
    average_ms: float | None, per_s: float | None, count: float | None, total_s: float | None
) -> float | None:
    """All are printed to three decimals, so the largest figure gives the time most exactly."""
    ways = [(average_ms, average_ms)] if average_ms else []
    if per_s:
        ways.append((per_s, 1000 / per_s))
    if count and total_s:
        ways.append((total_s, 1000 * total_s / count))
    return max(ways)[1] if ways else None


def _unit_B(unit: str, kilo: int) -> int:
    if unit == "bytes":
        return 1
    kilo = 1024 if "i" in unit else kilo
    return int(kilo ** ("kmg".index(unit[0].lower()) + 1))


def _printed(number: str) -> float:
    return float(number.replace(",", "."))


def _found(pattern: re.Pattern[str], text: str) -> float | None:
    found = pattern.search(text)
    return _printed(found[1]) if found else None


def _text_result(line: str, number: int, kilo: int) -> _Result | None:
    line = " ".join(_MARKED.sub("", line[:_LONGEST_LINE]).split())
    if timed := _OPERATIONS.match(line):
        count, total_s, average_ms, per_s = map(_printed, timed.groups()[1:])
        cycles_in_all = _found(_CYCLES_IN_ALL, line)
        figures = {
            "time_ms": _time_ms(average_ms, per_s, count, total_s),
            "cycles": _found(_CYCLES_AN_OPERATION, line)
            or (cycles_in_all / count if cycles_in_all and count else None),
            "executions": count,
        }
        return _Result(number, timed[1], figures)
    if bulk := _THROUGHPUT.match(line):
        unit_B = _unit_B(bulk[5], 1000 if bulk[5] in ("kB", "mB") else kilo)
        figures = {
            "throughput_B_per_s": _printed(bulk[4]) * unit_B,
            "cycles_per_B": _found(_CYCLES_A_BYTE, line),
        }
        return _Result(number, bulk[1], figures)
    return None


def _text_results(lines: list[str], faults: list[Fault]) -> Iterator[_Result]:
    kilo = 1024
    for number, line in enumerate(lines, 1):
        if version := _VERSION.search(line):
            newer = (int(version[1]), int(version[2])) >= _FIRST_WITH_BINARY_UNITS
            kilo = 1000 if newer else 1024
        elif " took " in line:
            result = _text_result(line, number, kilo)
            if result and any(result.figures.values()):
                yield result
            else:
                faults.append((number, f"{shown(line)} is cut off, garbled or not timed"))
        elif _FAILURE.search(line):
            faults.append((number, f"the benchmark reports {shown(line)}"))


def _header(line: str) -> Header | None:
    if len(line) > _LONGEST_LINE or "algorithm" not in line.casefold():
        return None
    header = find_header([line.casefold()], lambda cells: "algorithm" in cells)
    if header and ("ops/sec" in header.cells or any(map(_RATE_COLUMN.fullmatch, header.cells))):
        return header
    return None


def _csv_results(lines: list[str], name: str, faults: list[Fault]) -> Iterator[_Result]:
    rows = list(_csv_rows(lines))
    if not rows:
        return
    cells = ((number, cell) for number, _, row in rows for cell in row.values())
    mark = decimal_mark(cells, rows[0][1].delimiter, name)
    for number, header, row in rows:
        values = {column: parse_number(cell, mark) for column, cell in row.items()}
        if key_size := values.get("key size"):
            row["key size"] = f"{key_size:.0f}"
        naming = ("algorithm", "key size", "operation", "hw/sw")
        description = " ".join(row.get(column, "") for column in naming)
        rate = next(filter(None, map(_RATE_COLUMN.fullmatch, header.cells)), None)
        per_s = values.get(rate[0] if rate else "ops/sec")
        if per_s is None or per_s <= 0 or (not rate and values.get("avg ms") is None):
            faults.append((number, f"{shown(lines[number - 1])} is cut off or garbled"))
        elif rate:
            total_B, total_s = values.get("bytes_total"), values.get("seconds_total")
            printed_B_per_s = per_s * _unit_B(rate[1], 1024)
            figures = {
                "throughput_B_per_s": total_B / total_s if total_B and total_s else printed_B_per_s,
                "cycles_per_B": values.get("cycles per byte"),
            }
            yield _Result(number, description, figures)
        else:
            count = values.get("ops")
            figures = {
                "time_ms": _time_ms(values["avg ms"], per_s, count, values.get("secs")),
                "cycles": values.get("cycles/op"),
                "stack_B": values.get("stack_bytes"),
                "heap_B": values.get("heap_bytes"),
                "executions": count,
            }
            yield _Result(number, description, figures)


def _csv_rows(lines: list[str]) -> Iterator[tuple[int, Header, dict[str, str]]]:
    """Each row with its header. A header is printed once, though its kind of row may return."""
    headers: list[Header] = []
    for number, line in enumerate(lines, 1):
        if header := _header(line):
            headers = [header, *headers[:3]]
            continue
        if not headers or line.startswith(("#", "!!!")) or " took " in line:
            continue
        cells = split_row(line, headers[0].delimiter)
        if is_summary_row(cells) or not any(cell[:1].isdigit() for cell in cells[1:]):
            continue
        header = next(
            (each for each in headers if each.cells[0] == cells[0]),
            next((each for each in headers if _fits(each, cells)), headers[0]),
        )
        fits = _filled(cells) <= _filled(header.cells) or cells[0] in ("sym", "asym")
        yield number, header, dict(zip(header.cells, cells, strict=False)) if fits else {}


def _filled(cells: list[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell), default=0)


def _fits(header: Header, cells: list[str]) -> bool:
    """A row that a cut has shortened must not pass for one of a narrower table."""
    width = _filled(header.cells)
    second_is_a_rate = "." in cells[1] or "," in cells[1]
    is_symmetric = "ops/sec" not in header.cells
    return width == _filled(cells) and (not is_symmetric or second_is_a_rate)
