"""The tables and the tree that newer versions of ``idf.py size`` print."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ....data.errors import InputError
from ...delimited import DELIMITERS, parse_number, split_row
from .report import SAVE_AS_CSV, Part, Report, diff_error, share

# A console that takes UTF-8 for a Windows code page prints three characters for each bar.
_BAR = re.compile("[│┃|]|\u0393\u00f6[\u00e9\u00e2]|\u00e2\u201d[\u201a\u0192]")
_RULE = re.compile("[┡└+|]?[─━-]{3}|\u0393\u00f6|\u00e2\u201d")
_TITLES = {"memorytype/section": "summary", "archivefile": "owners", "objectfile": "owners"}
_BRANCH = re.compile(r"\|([│| ]*)[├└+`][─-]{2} (.*?) (\d{1,12})(?: / (\d{1,12}))?( +[+-]?\d+.*)?")
_TREE_INDENT = 4


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_tables(rows: list[str]) -> list[Report]:
    """Each summary in ``rows``. A table of archives or objects joins the summary before it."""
    reports: list[Report] = []
    for block, is_whole in _tables(rows):
        header, *body = (row for row in block if row.cells)
        if not (kind := _kind(header.cells)):
            continue
        if kind == "summary" or not reports:
            reports.append(Report())
        if kind == "summary":
            _add_summary(reports[-1], body)
        else:
            _add_owners(reports[-1], header.cells, body)
        if not is_whole:
            reports[-1].warnings.append("the table may be cut off, so the totals are lower bounds")
    return reports


def _tables(rows: list[str]) -> Iterator[tuple[list[_Row], bool]]:
    """Each table's rows, and whether it reaches its closing rule."""
    block: list[_Row] = []
    delimiter = None
    filled = [(line, row) for line, row in enumerate(rows, 1) if row.strip(",; \t")]
    for line, row in [*filled, (len(rows), "")]:
        if not block:
            delimiter = next((each for each in DELIMITERS if _kind(split_row(row, each))), None)
        is_rule = bool(_RULE.match(row)) and not re.search(r"[a-z0-9]", row)
        if is_rule and block and not _has_numbers(block[-1].cells) and len(block) < 9:
            block.append(_Row(line, []))
            continue
        cells = split_row(row, delimiter) if delimiter else _BAR.split(row)[1:-1]
        if block and _has_numbers(block[-1].cells) and cells and _kind(cells):
            yield block, delimiter is not None
            block = []
        cells = [cell.strip() for cell in cells]
        if len(cells) <= 1 or is_rule:
            if block:
                yield block, is_rule or delimiter is not None
            block = []
        elif block and len(block[-1].cells) == len(cells) and not _has_numbers(cells):
            # A narrow terminal folds a cell onto the next line.
            block[-1].cells[:] = map(str.__add__, block[-1].cells, cells)
        else:
            block.append(_Row(line, cells))


def _kind(header: list[str]) -> str | None:
    is_wide = len(header) > 1 and header[1].replace(" ", "").startswith(("Used", "Total"))
    return _TITLES.get(header[0].replace(" ", "").lower()) if is_wide else None


def _has_numbers(cells: list[str]) -> bool:
    return any(cell[:1].isdigit() for cell in cells[1:])


def _size_B(row: _Row, column: int) -> int:
    cell = row.cells[column] if column < len(row.cells) else ""
    if re.fullmatch(r"\d+ +(?:[+-]\d+|0)", cell):
        raise diff_error(row.line)
    size_B = parse_number(cell)
    if size_B is None or not size_B.is_integer():
        raise InputError(f"{cell!r} is not a size in bytes", SAVE_AS_CSV, line=row.line)
    return int(size_B)


def _add_summary(report: Report, body: list[_Row]) -> None:
    """A memory's row stands above those of its sections."""
    starts = [at for at, row in enumerate(body) if not at or not row.cells[0].startswith(".")]
    for start, end in pairwise([*starts, len(body)]):
        row, *sections = body[start:end]
        capacity_B = _size_B(row, 4) if any(row.cells[4:5]) else 0
        parts: list[Part] = [(each.cells[0], _size_B(each, 1), each.line) for each in sections]
        report.add_memory(row.cells[0], _size_B(row, 1), capacity_B, parts)


def _add_owners(report: Report, header: list[str], body: list[_Row]) -> None:
    report.owners = []
    for row in body:
        memory, sections_B = "", 0
        for column, title in enumerate(header[2:], 2):
            if title.startswith("."):
                sections_B += (size_B := _size_B(row, column))
                report.owners.append(share(memory, title, size_B, row.line, row.cells[0]))
            else:
                memory = title
        if sections_B != _size_B(row, 1):
            problem = f"the sections of {row.cells[0]} do not add up to its total size"
            raise InputError(problem, SAVE_AS_CSV, line=row.line)


def read_tree(rows: list[str]) -> list[Report]:
    """Each tree in ``rows``, which keep their indentation behind a leading ``|``."""
    trees: list[tuple[Report, list[tuple[str, int, int, list[Part]]]]] = []
    path: list[str] = []
    for line, row in enumerate(rows, 1):
        if row == "|Memory Types":
            trees.append((Report(), []))
        elif trees and (branch := _BRANCH.fullmatch(row)):
            if branch[5]:
                raise diff_error(line)
            (report, memories), size_B = trees[-1], int(branch[3])
            path[len(branch[1]) // _TREE_INDENT if memories else 0 :] = [branch[2]]
            if len(path) == 1:
                memories.append((path[0], size_B, int(branch[4] or 0), []))
            elif len(path) == 2:
                memories[-1][3].append((path[1], size_B, line))
            elif len(path) == 4:
                report.owners.append(share(path[0], path[1], size_B, line, ":".join(path[2:])))
    for report, memories in trees:
        for memory in memories:
            report.add_memory(*memory)
    return [report for report, _ in trees]
