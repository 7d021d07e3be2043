"""Maps of GNU ld and gold. Headings are translated, so only the shape of lines is relied on."""

import re
from itertools import pairwise

from ..records import Reading
from . import names
from .groups import Rules
from .layout import Layout, Piece, Region, Section, Symbol, check_unfinished, cut_off_error
from .shares import read_layout

_HEX = r"0x([0-9a-fA-F]{1,16})\b"
HEADING = re.compile(r"\*default\*[ \t]+0x0+[ \t]+0x[fF]+")
_DEFAULT_REGION = re.compile(rf"\n{HEADING.pattern}")
_START_WITHOUT_REGIONS = re.compile(r"(?:Linker script and memory|Memory) map[ \t]*\n")
_OPENINGS = ("Archive member included", "Discarded input sections", "Memory Configuration")
_REGION = re.compile(rf"(\S+)[ \t]+{_HEX}[ \t]+{_HEX}[ \t]*(.*)")
_UNINDENTED = re.compile(r"\n(?=\S)")
_OUTPUT = re.compile(rf"(\S++)\s++{_HEX}[ \t]++{_HEX}(?:[^\n]*?{_HEX})?")
# An input section or a data statement; or an address and a symbol; or any other line.
_ENTRY = re.compile(
    r" (?:([^\s*]\S*+)[ \t]*+(\n?))?+[ \t]*+0x([0-9a-fA-F]{1,16}+)[ \t]++"
    r"(?:0x([0-9a-fA-F]{1,16}+)[ \t]*+)?+([^\n]*+)\n|[^\n]*+\n"
)
_DATA_STATEMENTS = ("BYTE ", "SHORT ", "LONG ", "QUAD ", "SQUAD ")
_NO_SYMBOLS = ("PROVIDE", "ASSERT ", "HIDDEN ", "(", "[")
_LOADED = re.compile(r"LOADADDR \(([^\s)]+)\)")


def recognises(text: str) -> bool:
    """Whether ``text`` is such a map, or the start of one."""
    if HEADING.search(text) and (_DEFAULT_REGION.search(text) or "OUTPUT(" in text):
        return True
    return text.lstrip().startswith(_OPENINGS) or (
        "emory map" in text and "0x" in text and bool(_START_WITHOUT_REGIONS.search(text))
    )


def read(text: str, name: str, rules: Rules) -> Reading:
    start = _DEFAULT_REGION.search(text) or _START_WITHOUT_REGIONS.search(text)
    if start is None:
        raise cut_off_error(text, "its memory map")
    layout = Layout(_sections(text, start.end() - 1), _regions(text, start.start()))
    by_gold = start[0].startswith("Memory map")
    if ("\n.shstrtab" if by_gold else "\nOUTPUT(") not in text:
        check_unfinished(layout, text, "the linker's OUTPUT line")
    return read_layout("gnu-map", layout, rules)


def _regions(text: str, end: int) -> list[Region]:
    regions = []
    while end > 0:
        start = text.rfind("\n", 0, end)
        line = text[start + 1 : end].strip()
        if match := _REGION.fullmatch(line):
            regions.append(Region(match[1], int(match[2], 16), int(match[3], 16), match[4]))
        elif line:
            break
        end = start
    return [region for region in reversed(regions) if region.length_B]


def _sections(text: str, start: int) -> list[Section]:
    sections = []
    copied_at_start = set(_LOADED.findall(text, start))
    line, counted_to = 1, 0
    starts = [match.end() for match in _UNINDENTED.finditer(text, start)]
    for begin, end in pairwise([*starts, len(text)]):
        header = _OUTPUT.match(text, begin, end)
        if header is None or names.is_never_allocated(header[1]):
            continue
        line += text.count("\n", counted_to, begin)
        counted_to = begin
        section = Section(header[1], int(header[2], 16), int(header[3], 16), line)
        if header[4] and int(header[4], 16) != section.address:
            section.load_address = int(header[4], 16)
        body = text.find("\n", header.end(), end) + 1 or end
        section.pieces = _pieces(text, body, end, line + text.count("\n", begin, body))
        if not section.pieces and text.find(" ** ", body, end) >= 0:
            # gold lists what it made itself under no input section.
            section.pieces = None
        # Start-up code asks where initial values are, but a script also measures padding so.
        is_asked_for = section.load_address is not None and section.name in copied_at_start
        if is_asked_for and not section.has_only_zeros and not names.is_zeroed(section.name):
            section.has_content = True
        sections.append(section)
    return sections


def _pieces(text: str, start: int, end: int, line: int) -> list[Piece]:
    pieces: list[Piece] = []
    symbols: list[Symbol] = []
    whole_lines_end = max(start, text.rfind("\n", start, end) + 1)
    for name, wrapped, address, size, rest in _ENTRY.findall(text, start, whole_lines_end):
        if not address:
            pass
        elif not size:
            if not name and "= " not in rest and not rest.startswith(_NO_SYMBOLS):
                symbols.append((int(address, 16), None, rest.rstrip(), line))
        elif name:
            symbols = []
            pieces.append((int(address, 16), int(size, 16), name, rest.rstrip(), line, symbols))
        elif rest.startswith(_DATA_STATEMENTS):
            pieces.append((int(address, 16), int(size, 16), "", "", line, []))
        line += 2 if wrapped else 1
    return pieces
