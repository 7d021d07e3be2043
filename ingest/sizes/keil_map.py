"""Maps of Arm's armlink (Keil MDK), and the size line of its build log."""

import re
from bisect import bisect_right

from ..records import Reading
from .groups import COMPRESSION, PADDING, Kind, Rules, Share
from .layout import Piece, Section, Symbol, cut_off_error, recogniser
from .shares import add_remainder, shares_of, sum_of, to_reading

TITLE = "the sizes of armlink"
HEADING = re.compile(r"Component: |Memory Map of the image|Image component sizes")

_MARKS = ("Tool: armlink", "Image component sizes", "Memory Map of the image", "Total ROM Size (")
_NUMBER = r"(\d{1,12})"
_HEX = r"0x([0-9a-fA-F]{1,16})"
_ROM_TOTAL = re.compile(rf"Total ROM Size \(.*?\) +{_NUMBER} +\(")
_RW_TOTAL = re.compile(rf"Total RW +Size \(.*?\) +{_NUMBER} +\(")
_BUILD_LOG = re.compile(
    rf"Program Size: Code={_NUMBER} RO-data={_NUMBER} RW-data={_NUMBER} ZI-data={_NUMBER}(?!\S)"
)
_SYMBOL = re.compile(rf"\s+(\S.*?) +{_HEX} +(?:\w+ +)??(?:\w+ Code|(Data)) +{_NUMBER} +\S")
_REGION = re.compile(r"\s*Execution Region (\S+)")
_INPUT = re.compile(
    rf"\s*{_HEX} +(?:(?:0x\w+|-|COMPRESSED) +)?{_HEX} +(Code|Data|Zero|Ven) +(RO|RW) +\d+ +"
    r"(?:\* +)?(\S+) +(\S.*)"
)
_COMPONENT = re.compile(rf"\s*{_NUMBER} +\d+ +{_NUMBER} +{_NUMBER} +{_NUMBER} +\d+ +(\S.*\.o)\s*$")
recognises = recogniser(dict.fromkeys(_MARKS) | {"Program Size: Code=": _BUILD_LOG})


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in a map. The totals are armlink's own."""
    rom, rw = _ROM_TOTAL.search(text), _RW_TOTAL.search(text)
    if not (rom and rw):
        return _read_build_log(text, rules)
    lines = text.split("\n")
    shares = _shares_by_section(lines) or _shares_by_object(lines)
    is_compressed = int(rom[1]) < sum_of(shares)[0]
    label = COMPRESSION if is_compressed else PADDING if shares else None
    add_remainder(shares, (int(rom[1]), int(rw[1])), label, text.count("\n", 0, rom.start()) + 1)
    return to_reading("keil-map", shares, rules)


def _read_build_log(text: str, rules: Rules) -> Reading:
    builds = list(_BUILD_LOG.finditer(text))
    if not builds:
        raise cut_off_error(text, "armlink's Total ROM Size (--info totals)")
    line = text.count("\n", 0, builds[-1].start()) + 1
    share = ("", None, None, Kind.FILLER, *_flash_and_ram_B(builds[-1]), line)
    warning = "flash is an upper bound, as armlink may compress initial values. The map is exact"
    return to_reading("keil-map", [share], rules, [warning])


def _flash_and_ram_B(row: re.Match[str]) -> tuple[int, int]:
    code_B, constant_B, initialised_B, zeroed_B = map(int, row.groups()[:4])
    return code_B + constant_B + initialised_B, initialised_B + zeroed_B


def _shares_by_section(lines: list[str]) -> list[Share]:
    symbols: list[Symbol] = []
    placed: list[Section] = []
    symbols_at: dict[int, list[Symbol]] = {}
    region = ""
    for line, row in enumerate(lines, 1):
        if heading := _REGION.match(row):
            region = heading[1]
        elif "0x" not in row:
            continue
        elif (match := _INPUT.match(row)) and (size_B := int(match[2], 16)):
            address, in_flash, in_ram = int(match[1], 16), match[3] != "Zero", match[4] == "RW"
            piece: Piece = (address, size_B, match[5], match[6].strip(), line, [])
            name = match[5] if not in_flash and match[5].upper() in ("HEAP", "STACK") else region
            placed.append(section := Section(name, address, size_B, line, pieces=[piece]))
            section.has_content, section.in_ram, symbols_at[address] = in_flash, in_ram, piece[5]
        elif not region and (match := _SYMBOL.match(row)) and int(match[4]):
            address = int(match[2], 16) if match[3] else int(match[2], 16) & ~1
            symbols.append((address, int(match[4]), match[1], line))
    starts = sorted(symbols_at)
    for symbol in symbols:
        if position := bisect_right(starts, symbol[0]):
            symbols_at[starts[position - 1]].append(symbol)
    return shares_of(placed)


def _shares_by_object(lines: list[str]) -> list[Share]:
    return [
        (row[5], None, None, Kind.UNKNOWN, *_flash_and_ram_B(row), line)
        for line, row in enumerate(map(_COMPONENT.match, lines), 1)
        if row and any(_flash_and_ram_B(row))
    ]
