"""Tables with a row for each algorithm: pqm4's ``benchmarks.csv`` and ``.md``, or a user's own.

The header says what each column holds, so columns may come in any order or be left out.
"""

import re
from collections import Counter
from typing import NamedTuple

from ...data.algorithms import canonical_name
from ..delimited import DELIMITERS, decimal_mark, is_summary_row, parse_number, split_row
from ..faults import shown
from ..records import Primitive, Reading
from ..terminal import clean_lines, lines_holding
from .names import OPERATIONS, operation_name
from .prefixes import without_prefixes, without_tags
from .results import MS_IN, Results

_PQM4_HEADER = re.compile(r'(?:\| *)?"?\bscheme"? *[,;\t|] *"?implementation\b(?=.*\[)', re.I)
_HINTS = ("cheme", "CHEME", "lgorithm", "LGORITHM", "rimitive", "alg", "Alg")
_NAMES = {
    **dict.fromkeys(("scheme", "algorithm", "alg", "algo", "primitive"), "algorithm"),
    **dict.fromkeys(("implementation", "impl", "variant", "library"), "implementation"),
    **dict.fromkeys(("operation", "op", "function"), "operation"),
}
_SIZES = {".text": "text_B", ".data": "data_B", ".bss": "bss_B", "total": "code_B"}
_OTHER_SIZE = re.compile(r"\b(?:size|code|flash|rom)\b|^\.")
_PQM4_METRICS = {"cycles": "cycles", "bytes": "stack_B", "%": "hash_pct"}
_PQM4_COLUMN = re.compile(r"([^\[\]]{1,60}?) ?\[(cycles|bytes|%)\](?: ?\((\w+)\))?")
_UNITS = {
    **{unit: ("time_ms", ms) for unit, ms in MS_IN.items()},
    **{f"{prefix}cycles": ("cycles", 1e3**power) for power, prefix in enumerate(("", "k", "m"))},
    **{f"stack{unit}": ("stack_B", 1.0) for unit in ("", " b", " bytes")},
}
_FILLERS = {"mean", "avg", "average", "time", "duration", "cpu", "clock", "per", "op", "count"}
_STATISTICS = ("min", "max", "median")
_TABLE_OF_METRIC = {"cycles": "speed_rows", "stack_B": "stack_rows", "hash_pct": "hashing_rows"}
_STATISTIC = re.compile(r"(AVG|MIN|MAX): *([^\s<]*)\s*(?:<br ?/?>\s*)?")
_EXECUTIONS = re.compile(r" *\((\d{1,12}) executions?\)$")
_NO_VALUE = re.compile(r"[-:]*|n/a", re.IGNORECASE)


class _Column(NamedTuple):
    operation: str | None
    metric: str
    factor: float = 1.0
    suffix: str = ""


class _Header(NamedTuple):
    """By position: the algorithm, implementation and operation, and the columns of values."""

    names: dict[str, int]
    columns: dict[int, _Column]
    width: int


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` holds the header of such a table."""
    lines = map(without_tags, lines_holding(text, *_HINTS))
    return any(_PQM4_HEADER.search(line) or _delimiter(line) for line in lines)


def read(text: str, name: str) -> Reading:
    """Every value of every table."""
    lines = list(map(without_tags, clean_lines(text, name)))
    # What stands before Scheme is a logger's prefix if the rows have it too, and else a column.
    bare = without_prefixes(lines, _PQM4_HEADER)
    shortened = (one for one, line in zip(bare, lines, strict=True) if one != line)
    if not all(map(_PQM4_HEADER.match, shortened)):
        lines = bare
    first = next(filter(_delimiter, lines), "")
    delimiter = _delimiter(first) or ","
    is_markdown = delimiter == "|" and (first.startswith("|") or "AVG:" in text)
    is_pqm4 = any(_PQM4_COLUMN.fullmatch(cell.casefold()) for cell in _cells(first, delimiter))
    format_name = "pqm4-markdown" if is_markdown else "pqm4-csv"
    results = Results(format_name if is_pqm4 else "benchmark-csv", "the table", name)
    rows = []
    for line, printed in enumerate(lines, 1):
        cells = _cells(printed, delimiter := _delimiter(printed) or delimiter)
        filled = sum(not _NO_VALUE.fullmatch(cell) for cell in cells)
        if filled > 1 and not printed.startswith("#") and not is_summary_row(cells):
            rows.append((line, cells))
    samples = ((line, cell) for line, cells in rows for cell in cells)
    mark = "." if is_markdown else decimal_mark(samples, delimiter, name)
    counts = Counter(speed_rows=0, stack_rows=0, hashing_rows=0, size_rows=0)
    header, first_names = None, _header(_cells(first, _delimiter(first) or delimiter)).names
    for line, cells in rows:
        if (found := _header(cells)).columns or "algorithm" in found.names:
            # All of pqm4's tables name a row alike, so any other header is damaged.
            is_whole = _delimiter(lines[line - 1]) and (not is_pqm4 or found.names == first_names)
            header = found if is_whole else None
        elif header is None:
            if is_pqm4 and any(parse_number(c, mark) or _STATISTIC.match(c) for c in cells[2:]):
                results.report(line, f"the row of {shown(cells[0])} has no readable header")
        elif _add_row(results, header, cells, mark, line):
            counts[_TABLE_OF_METRIC.get(next(iter(header.columns.values()))[1], "size_rows")] += 1
    reading = results.reading("Give a row of numbers for each algorithm, below the header.")
    reading.totals = dict(counts) if is_pqm4 else {"rows": counts.total()}
    return reading


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip("*` ") for cell in split_row(line.removeprefix("|"), delimiter)]


def _delimiter(line: str) -> str | None:
    """The delimiter, if ``line`` is a header. One with ops/sec is wolfSSL's."""
    if any(hint in line for hint in _HINTS) and not re.search("ops/.?sec", line, re.IGNORECASE):
        for delimiter in DELIMITERS:
            names, columns, _ = _header(_cells(line, delimiter))
            says_what = "operation" in names or any(
                column.operation or column.metric in _SIZES.values() for column in columns.values()
            )
            if "algorithm" in names and columns and says_what:
                return delimiter
    return None


def _header(cells: list[str]) -> _Header:
    headings = list(enumerate(map(str.casefold, cells)))
    names = {_NAMES[heading]: at for at, heading in reversed(headings) if heading in _NAMES}
    columns = {at: column for at, heading in headings if (column := _column(heading))}
    return _Header(names, columns, len(cells))


def _column(heading: str) -> _Column | None:
    """What a heading such as ``Sign [cycles] (min)``, ``cycles`` or ``verify_ms`` holds."""
    words = re.findall(r"[^\W_]+", heading)
    suffix = next((f"_{word}" for word in words if word in _STATISTICS), "")
    words = [word for word in words if word not in _FILLERS and word not in _STATISTICS]
    for split in range(min(len(words), 3)):
        operation, unit = " ".join(words[:split]), _UNITS.get(" ".join(words[split:]))
        if unit and (not operation or operation in OPERATIONS):
            return _Column(operation_name(operation) or None, *unit, suffix)
    if not (found := _PQM4_COLUMN.fullmatch(heading)) or found[3] in ("sd", "stdev", "stddev"):
        return None
    if found[1] in _SIZES:
        return _Column(None, _SIZES[found[1]])
    if found[2] == "bytes" and _OTHER_SIZE.search(found[1]):
        return None
    return _Column(operation_name(found[1]), _PQM4_METRICS[found[2]], 1.0, suffix)


def _add_row(results: Results, header: _Header, cells: list[str], mark: str, line: int) -> bool:
    named = {kind: cells[at] for kind, at in header.names.items() if at < len(cells)}
    scheme, implementation = named.get("algorithm", ""), named.get("implementation") or None
    is_shifted = '"' in scheme or any(parse_number(c, mark) is not None for c in named.values())
    if not scheme or is_shifted or len(cells) <= max(header.columns) or any(cells[header.width :]):
        results.report(line, f"the row of {shown(scheme)} does not have its header's columns")
        return False
    algorithm, values = canonical_name(_EXECUTIONS.sub("", scheme)), []
    for at, cell in enumerate(cells):
        column = header.columns.get(at)
        # Markdown puts the mean, minimum and maximum into one cell.
        statistics = [] if _STATISTIC.sub("", cell) else _STATISTIC.findall(cell)
        for label, text in statistics or [("AVG", cell)]:
            value = parse_number(text.removesuffix("%"), mark)
            if column and value is not None and value >= 0:
                operation = column.operation or operation_name(named.get("operation", "")) or None
                suffix = column.suffix if label == "AVG" else f"_{label.lower()}"
                values.append((operation, column.metric + suffix, value * column.factor))
            elif not _NO_VALUE.fullmatch(cell) and (column or value is not None):
                results.report(line, f"{shown(cell)} is not a value of a known column")
    if values and (executions := _EXECUTIONS.search(scheme)):
        values.append((None, "executions", float(executions[1])))
    results.found.primitives += [Primitive(algorithm, implementation, *one, line) for one in values]
    return bool(values)
