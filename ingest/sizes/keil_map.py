"""Maps of Arm's armlink (Keil MDK), and the size line of its build log."""

import re
from bisect import bisect_right

from ..records import Reading
from .groups import COMPRESSION, PADDING, Kind, Rules, Share
from .layout import Piece, Section, Symbol, cut_off_error
from .placement import Placed
from .shares import shares_of, to_reading

FORMAT = "keil-map"
TITLE = "the sizes of armlink"
HEADING = re.compile(r"Component: |Memory Map of the image|Image component sizes")

_MARKS = ("Tool: armlink", "Image component sizes", "Memory Map of the image", "Total ROM Size (")
_NUMBER = r"(\d{1,12})"
_HEX = r"0x([0-9a-fA-F]{1,16})"
_ROM_TOTAL = re.compile(rf"Total ROM Size \(.*?\) +{_NUMBER} +\(")
_RW_TOTAL = re.compile(rf"Total RW +Size \(.*?\) +{_NUMBER} +\(")
_BUILD_LOG = re.compile(
    rf"Program Size: Code={_NUMBER} RO-data={_NUMBER} RW-data={_NUMBER} ZI-data={_NUMBER}\s"
)
_SYMBOL = re.compile(rf"\s+(\S.*?) +{_HEX} +(?:\w+ +)??(?:\w+ Code|(Data)) +{_NUMBER} +\S")
_REGION = re.compile(r"\s*Execution Region (\S+)")
_INPUT = re.compile(
    rf"\s*{_HEX} +(?:(?:0x\w+|-|COMPRESSED) +)?{_HEX} +(Code|Data|Zero|Ven) +(RO|RW) +\d+ +"
    r"(?:\* +)?(\S+) +(\S.*)"
)
_COMPONENT = re.compile(rf"\s*{_NUMBER} +\d+ +{_NUMBER} +{_NUMBER} +{_NUMBER} +\d+ +(\S.*\.o)\s*$")


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` is such a map or log."""
    return any(mark in text for mark in _MARKS) or (
        "Program Size: Code=" in text and _BUILD_LOG.search(text + "\n") is not None
    )


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in a map. The totals are armlink's own."""
    rom, rw = _ROM_TOTAL.search(text), _RW_TOTAL.search(text)
    if not (rom and rw):
        return _read_build_log(text, rules)
    lines = text.split("\n")
    shares = _shares_by_section(lines) or _shares_by_object(lines)
    flash_left_B = int(rom[1]) - sum(share[4] or 0 for share in shares)
    ram_left_B = int(rw[1]) - sum(share[5] or 0 for share in shares)
    if flash_left_B or ram_left_B:
        label = COMPRESSION if flash_left_B < 0 else PADDING if shares else None
        line = text.count("\n", 0, rom.start()) + 1
        shares.append(("", label, None, Kind.FILLER, flash_left_B, ram_left_B, line))
    return to_reading(FORMAT, shares, rules)


def _read_build_log(text: str, rules: Rules) -> Reading:
    builds = list(_BUILD_LOG.finditer(text + "\n"))
    if not builds:
        raise cut_off_error(text, "armlink's Total ROM Size (--info totals)")
    code_B, constant_B, initialised_B, zeroed_B = map(int, builds[-1].groups())
    line = text.count("\n", 0, builds[-1].start()) + 1
    flash_B, ram_B = code_B + constant_B + initialised_B, initialised_B + zeroed_B
    warning = "flash is an upper bound, as armlink may compress initial values. The map is exact"
    return to_reading(
        FORMAT, [("", None, None, Kind.FILLER, flash_B, ram_B, line)], rules, [warning]
    )


def _shares_by_section(lines: list[str]) -> list[Share]:
    symbols: list[Symbol] = []
    placed: list[Placed] = []
    region = ""
    for line, row in enumerate(lines, 1):
        if heading := _REGION.match(row):
            region = heading[1]
        elif "0x" not in row:
            continue
        elif match := _INPUT.match(row):
            address, size_B, content = int(match[1], 16), int(match[2], 16), match[3]
            in_flash, in_ram = content != "Zero", match[4] == "RW"
            piece: Piece = (address, size_B, match[5], match[6].strip(), line, [])
            reserved = not in_flash and match[5].upper() in ("HEAP", "STACK")
            section = Section(
                match[5] if reserved else region, address, size_B, line, None, [piece]
            )
            if size_B:
                placed.append(Placed(section, in_flash, in_ram))
        elif not region and (match := _SYMBOL.match(row)) and int(match[4]):
            address = int(match[2], 16) if match[3] else int(match[2], 16) & ~1
            symbols.append((address, int(match[4]), match[1], line))
    _hand_out(symbols, [piece for entry in placed for piece in entry.section.pieces or ()])
    return shares_of(placed)


def _hand_out(symbols: list[Symbol], pieces: list[Piece]) -> None:
    lists = {address: own_symbols for address, *_, own_symbols in pieces}
    starts = sorted(lists)
    for symbol in symbols:
        if position := bisect_right(starts, symbol[0]):
            lists[starts[position - 1]].append(symbol)


def _shares_by_object(lines: list[str]) -> list[Share]:
    shares: list[Share] = []
    for line, row in enumerate(lines, 1):
        if match := _COMPONENT.match(row):
            code_B, constant_B, initialised_B, zeroed_B = map(int, match.groups()[:4])
            flash_B, ram_B = code_B + constant_B + initialised_B, initialised_B + zeroed_B
            if flash_B or ram_B:
                shares.append((match[5], None, None, Kind.UNKNOWN, flash_B, ram_B, line))
    return shares
