"""CSV as people and spreadsheets save it: its delimiter, its header and its numbers."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..data.errors import InputError

DELIMITERS = (",", ";", "\t", "|")
LINES_SEARCHED = 200
_LONGEST_NUMBER = 64
_LINES_IN_A_CELL = 20

_SUMMARY = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|mean|average|avg|median|min|max|std ?dev|sd):?", re.IGNORECASE
)
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)', re.IGNORECASE)
_GROUPING_BLANKS = " '’_\u00a0\u2009\u202f"
_NUMBER_WITH = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}([{other}{_GROUPING_BLANKS}])(?:\d{{3}}\1)*\d{{3}}"
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
# Not 1,000, which is whole either way.
_GROUPED_ONCE = re.compile(r"[1-9]\d{0,2}([.,])(?!000)\d{3}")
_TO_PLAIN_NUMBER = {
    mark: str.maketrans(mark, ".", other + _GROUPING_BLANKS) for mark, other in (".,", ",.")
}


class Header(NamedTuple):
    """The row that names the columns. ``line`` counts from 1."""

    cells: list[str]
    line: int
    delimiter: str


def split_row(line: str, delimiter: str) -> list[str]:
    """The cells of one row, unquoted and without surrounding blanks."""
    cells = line.split(delimiter)
    if '"' in line:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = [cell.strip('"') for cell in cells]
    return [cell.strip() for cell in cells]


def find_header(lines: Sequence[str], is_header: Callable[[list[str]], bool]) -> Header | None:
    """The first row that ``is_header`` accepts, below any titles.

    Where several delimiters give an accepted row, the one that gives most cells wins.
    """
    delimiters: tuple[str, ...] = DELIMITERS
    for number, line in enumerate(lines[:LINES_SEARCHED], 1):
        declared = _DECLARED_DELIMITER.match(line)
        if declared and declared[1] not in '"\r':
            delimiters = (declared[1],)
            continue
        readings = (Header(split_row(line, each), number, each) for each in delimiters)
        accepted = [header for header in readings if is_header(header.cells)]
        if accepted:
            return max(accepted, key=lambda header: len(header.cells))
    return None


def rows_below(lines: Sequence[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Each row's line and cells, leaving out blank rows, comments and repeats of the header."""
    index = header.line
    while index < len(lines):
        end = _end_of_row(lines, index)
        cells = split_row(" ".join(lines[index:end]), header.delimiter)
        if any(cells) and cells != header.cells and not lines[index].startswith("#"):
            yield index + 1, cells
        index = end


def is_summary_row(cells: Sequence[str]) -> bool:
    """Whether the row is a total or a mean that someone added below the data."""
    return _SUMMARY.fullmatch(next(filter(None, cells), "")) is not None


def _end_of_row(lines: Sequence[str], start: int) -> int:
    """The index after the row's last line: a quoted cell may hold line breaks."""
    if lines[start].count('"') % 2 and re.search(r'(?:^|[,;\t|])"[^"]*$', lines[start]):
        for index in range(start + 1, min(start + _LINES_IN_A_CELL, len(lines))):
            if lines[index].count('"') % 2:
                return index + 1
    return start + 1


def parse_number(cell: str, mark: str = ".") -> float | None:
    """The finite number in ``cell``, whose decimal mark is ``mark``, or else None."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    if cell.isascii() and cell.isdigit():
        return float(cell)
    cell = cell.strip().replace("−", "-")
    if not _NUMBER_WITH[mark].fullmatch(cell):
        return None
    try:
        value = float(cell.translate(_TO_PLAIN_NUMBER[mark]))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def has_doubtful_comma(cell: str) -> bool:
    """Whether ``cell`` is like ``1,234``: a number with either decimal mark."""
    return "," in cell and all(parse_number(cell, mark) is not None for mark in ".,")


def decimal_mark(
    cells: Iterable[tuple[int, str]], delimiter: str, name: str, counts: Iterable[str] = ()
) -> str:
    """The decimal mark of a table, from its ``(line, cell)`` pairs.

    A value such as ``12,5`` or ``1,234,567`` settles it. Failing that, ``1,234`` is in doubt, and
    so is ``1.234`` between semicolons. The table is then refused, unless ``counts``, the cells
    that can only be whole numbers, show how it groups thousands.
    """
    proof: dict[str, tuple[int, str]] = {}
    undecided: dict[str, tuple[int, str]] = {}
    for line, cell in cells:
        if "." not in cell and "," not in cell:
            continue
        marks = [mark for mark in ".," if parse_number(cell, mark) is not None]
        if len(marks) == 1:
            proof.setdefault(marks[0], (line, cell))
        elif marks:
            undecided.setdefault("," if "," in cell else ".", (line, cell))
    if len(proof) == 2:
        (first_line, first), (line, cell) = sorted(proof.values())
        problem = f"{cell!r} and {first!r} on line {first_line} have different decimal marks"
        raise InputError(problem, "Write every number with a decimal point.", name, line)
    if proof:
        return next(iter(proof))
    doubtful = undecided.get(",") or (undecided.get(".") if delimiter == ";" else None)
    if not doubtful:
        return "."
    grouping = {grouped[1] for cell in counts if (grouped := _GROUPED_ONCE.fullmatch(cell))}
    if len(grouping) == 1:
        return "." if "," in grouping else ","
    line, cell = doubtful
    problem = f"{cell!r} is ambiguous: its separator may be a decimal mark or may group thousands"
    remedy = "Save the file comma-separated, with decimal points and no thousands separators."
    raise InputError(problem, remedy, name, line)
