"""Maps of IAR's ILINK, and the size lines of its build log."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..records import Reading
from . import names
from .groups import Kind, Rules, Share
from .layout import cut_off_error, recogniser
from .shares import add_remainder, to_reading

TITLE = "the sizes of IAR ILINK"
HEADING = re.compile(r"\*\*\* (?:PLACEMENT|MODULE) SUMMARY")

# Digits are grouped by a space up to version 7, and by an apostrophe since.
_NUMBER = r"\d{1,3}(?:[ '’,]\d{3}){1,3}|\d{1,12}"
_HEX = r"0x([0-9a-fA-F][0-9a-fA-F']{0,19})"
_TOTAL = re.compile(rf"(?<![\d'])({_NUMBER}) bytes of read(only|write) +(code|data) memory")
_CHAPTER = re.compile(r"\*\*\* ([A-Z][A-Z ]+)")
_PLACED = re.compile(
    rf"\s+(\S.*?) +(ro code|rw code|const|inited|zero|uninit|rw data)?"
    rf" +{_HEX} +(?:\d+ +)?{_HEX} +(.*)"
)
_COLUMN = re.compile(r"r[ow] (?:code|data)")
_SOURCE = re.compile(r"(\S.*): \[(\d+)\]\s*$")
_MODULE = re.compile(r"    (\S.*?\.(?:o|obj))(?= |$)")
_ENTRY = re.compile(rf"(.*?)\s+{_HEX} +(0x[0-9a-fA-F']+|\d+) +(Code|Data) +\w\w +(\S.*?)\s*$")
recognises = recogniser({"IAR ELF Linker": None, " bytes of readonly ": _TOTAL})

# A symbol: name, kind, flash_B, ram_B and line.
_Entry = tuple[str, Kind, int, int, int]


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in a map. The totals are ILINK's own."""
    totals = {(match[2], match[3]): match for match in _TOTAL.finditer(text)}
    if ("write", "data") not in totals and not (totals and "\nErrors: " in text):
        raise cut_off_error(text, "ILINK's closing totals")
    flash_B = sum(_number(match[1]) for match in totals.values() if match[2] == "only")
    ram_B = sum(_number(match[1]) for match in totals.values() if match[2] == "write")
    chapters = _chapters(text)
    shares, ram = _reserved_and_ram(chapters["PLACEMENT SUMMARY"])
    shares += _modules(chapters["MODULE SUMMARY"], _entries(chapters["ENTRY LIST"], ram))
    line = text.count("\n", 0, min(match.start() for match in totals.values())) + 1
    add_remainder(shares, (flash_B, ram_B), "(linker created)" if shares else None, line)
    return to_reading("iar-map", shares, rules)


def _number(text: str) -> int:
    digits = re.sub(r"[ '’,]", "", text)
    return int(digits[2:] or "0", 16) if digits.startswith("0x") else int(digits)


def _chapters(text: str) -> dict[str, list[tuple[int, str]]]:
    chapters = defaultdict(list)
    title = ""
    for line, row in enumerate(text.split("\n"), 1):
        if heading := _CHAPTER.match(row):
            title = heading[1].strip()
        elif len(row) < 1000:
            chapters[title].append((line, row))
    return chapters


def _reserved_and_ram(rows: list[tuple[int, str]]) -> tuple[list[Share], range]:
    """The heap and stack blocks, and the addresses that variables span."""
    reserved: list[Share] = []
    bounds = []
    for line, row in rows:
        if match := _PLACED.match(row):
            address, size_B = _number("0x" + match[3]), _number("0x" + match[4])
            if match[5].strip() == "<Block>" and size_B and names.is_heap_or_stack(match[1]):
                reserved.append(("", None, match[1], Kind.RESERVED, 0, size_B, line))
            if match[2] not in (None, "ro code", "const"):
                bounds += [address, address + size_B]
    return reserved, range(min(bounds, default=0), max(bounds, default=0))


def _entries(rows: list[tuple[int, str]], ram: range) -> dict[str, dict[int, _Entry]]:
    """Symbols by ``module [n]`` and address."""
    entries: dict[str, dict[int, _Entry]] = defaultdict(dict)
    previous = ""
    for line, row in rows:
        if match := _ENTRY.match(row):
            address, size_B = _number("0x" + match[2]), _number(match[3])
            kind = Kind.CODE if match[4] == "Code" else Kind.DATA
            sizes_B = (0, size_B) if address in ram else (size_B, 0)
            entries[match[5]].setdefault(address, (match[1] or previous, kind, *sizes_B, line))
        previous = row.strip()
    return entries


def _modules(rows: list[tuple[int, str]], entries: dict[str, dict[int, _Entry]]) -> Iterator[Share]:
    columns: list[re.Match[str]] = []
    folder, number = "", ""
    for line, row in rows:
        if row.lstrip().startswith("Module ") and not columns:
            columns = list(_COLUMN.finditer(row))
        elif source := _SOURCE.match(row):
            folder, number = source.groups()
        elif columns and (module := _MODULE.match(row)):
            sizes_B = {"ro": 0, "rw": 0}
            for cell in re.compile(_NUMBER).finditer(row, module.end()):
                column = min(columns, key=lambda heading: abs(heading.end() - cell.end()))
                # A repeated heading is of absolute data, which the totals leave out.
                if column is next(first for first in columns if first[0] == column[0]):
                    sizes_B[column[0][:2]] += _number(cell[0])
            is_archive = folder.endswith(".a")
            owner = f"{folder}({module[1]})" if is_archive else f"{folder}/{module[1]}"
            left_flash_B, left_ram_B = sizes_B.values()
            for symbol, kind, flash_B, ram_B, at in entries[f"{module[1]} [{number}]"].values():
                if flash_B <= left_flash_B and ram_B <= left_ram_B:
                    left_flash_B, left_ram_B = left_flash_B - flash_B, left_ram_B - ram_B
                    yield owner, symbol, None, kind, flash_B, ram_B, at
            if left_flash_B or left_ram_B:
                yield owner, None, None, Kind.UNKNOWN, left_flash_B, left_ram_B, line
