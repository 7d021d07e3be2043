"""Finds a benchmark's lines behind whatever a logger has put before them.

``terminal`` removes the prefixes of known terminals. Any other prefix is either an obvious tag,
or is learnt from a line on which the tool's own text has a fixed start.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from ..terminal import clean_line, clean_lines, lines_holding

LONGEST_LINE = 500
_MOST_PREFIXES = 32
_HEAD_CHARACTERS = 16_384
_PIECE = re.compile(r"\d+|\s+|.")
_HARNESS_LINE = re.compile(r"\[benchmark(?:_cmd|_error)?\]\S")
_PART_OF_A_NAME = re.compile(r"[A-Za-z][\w +()-]*")
_TAGS = re.compile(
    r"(?:(?:\[[^\[\]]{0,80}\]|<[\w ./:-]{1,40}>|\([\w ./:-]{1,40}\))[:>]?\s*+"
    r"|(?:[^\s,;|\"]{1,80}[:>]|INFO|DEBUG|TRACE|[-=]?>{1,3})(?:\s++|$)){1,12}+"
)


def recogniser(pattern: re.Pattern[str], *hints: str) -> Callable[[str, str], bool]:
    """A reader's test for ``pattern`` on a line. For speed, only lines with a hint are tried."""
    return lambda text, _name: any(map(pattern.search, candidates(text, *hints)))


def candidates(text: str, *hints: str) -> Iterator[str]:
    """The cleaned lines that hold one of ``hints`` and could be a benchmark's."""
    return filter(_could_be_a_result, lines_holding(text, *hints))


def benchmark_lines(text: str, name: str) -> list[str]:
    """The cleaned lines of ``text``. Those that cannot be a benchmark's are empty."""
    return [line if _could_be_a_result(line) else "" for line in clean_lines(text, name)]


def without_tags(line: str) -> str:
    """``line`` without leading tags, such as ``[BENCH]:``, ``<main>`` or ``uart0:``."""
    tags = _TAGS.match(line)
    return line[tags.end() :] if tags else line


def without_shared_prefix(text: str, starts_table: Callable[[str], bool]) -> str:
    """``text`` without the prefix, if any, that a table's first line shares with the next.

    This is for tables of runs, whose first column has no fixed name. A cell may look like a
    prefix, but the header and a row would not share it.
    """
    head = text[:_HEAD_CHARACTERS]
    if "[benchmark" in head:
        return text
    lines = (clean_line(line) for line in head.split("\n")[:-1] if len(line) <= LONGEST_LINE)
    for first, second in pairwise(filter(None, lines)):
        prefix = _shared_prefix(first, second)
        if starts_table(first[len(prefix) :]):
            if not prefix:
                break
            shared = re.compile(f"^{_shape(prefix)}")
            return "\n".join(shared.sub("", clean_line(line)) for line in text.split("\n"))
    return text


def _shared_prefix(first: str, second: str) -> str:
    """The start of ``first`` that ``second`` repeats with any numbers, up to a blank or a mark."""
    shared = ""
    for one, other in zip(_PIECE.finditer(first), _PIECE.finditer(second), strict=False):
        if one[0].strip() != other[0].strip() and not (one[0][0] + other[0][0]).isdigit():
            break
        if one[0].isspace() or one[0] in "])>:;":
            shared = first[: one.end()]
    # Bars and empty cells are the table's own.
    return shared if re.search(r"[^\s|,;\"#]", shared) else ""


def without_prefixes(
    lines: list[str], heading: re.Pattern[str] | None = None, row: re.Pattern[str] | None = None
) -> list[str]:
    """``lines`` as the tool printed them.

    Whatever stands before ``heading`` is a prefix, and so is a stamp before ``row``, the usual
    start of a result. Plain words before a row may be a part of a name: they count as a prefix
    only if every such row has them, and there is no heading.
    """
    lines = list(map(without_tags, lines))
    prefixes = _text_before(heading, lines)
    before_rows = _text_before(row, lines)
    if prefixes or not all(before_rows):
        before_rows = [each for each in before_rows if not _PART_OF_A_NAME.fullmatch(each)]
    prefixes += before_rows
    shapes = list(dict.fromkeys(map(_shape, filter(None, prefixes))))[:_MOST_PREFIXES]
    if not shapes:
        return lines
    learnt = re.compile("|".join(sorted(shapes, key=len, reverse=True)))
    return [
        without_tags(line[prefix.end() :]) if (prefix := learnt.match(line)) else line
        for line in lines
    ]


def _could_be_a_result(line: str) -> bool:
    return len(line) <= LONGEST_LINE and not _HARNESS_LINE.search(line)


def _text_before(start: re.Pattern[str] | None, lines: list[str]) -> list[str]:
    found = map(start.search, lines) if start else ()
    # A quote before the tool's text belongs to a CSV cell.
    return [each.string[: each.start()].removesuffix('"') for each in found if each]


def _shape(prefix: str) -> str:
    """A pattern for ``prefix`` with any numbers in it, since stamps and counters change."""
    parts = re.findall(r"\d+|\S", prefix)
    shape = r"\s*+".join(r"\d++" if part.isdigit() else re.escape(part) for part in parts)
    return shape + (r"(?:\s+|$)" if prefix[-1].isspace() else r"\s*")
