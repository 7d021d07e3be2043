"""The table that ``--print-memory-usage`` prints, alone or in a build log."""

import re
from typing import NamedTuple

from ...data.errors import InputError
from ..records import Reading
from ..terminal import clean_lines
from . import espressif, names
from .groups import Kind, Rules, Share
from .layout import cut_off_error
from .shares import to_reading

TITLE = "the linker's table of memory regions"

_AMOUNT = r"(\d{1,15}) ?([KMG]?)B"
_ROW = re.compile(rf"([\w.$-]+): +{_AMOUNT} +{_AMOUNT}(?: +(?:[\d.,]+|-?nan|inf)%)?\s*$")
_WHOLE_ROW = re.compile(rf": +{_AMOUNT} +{_AMOUNT} +[\d.,]+%")
HEADING = re.compile(r"Memory region +Used Size")
_UNIT_B = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_HOLDS_CODE = re.compile(r"text|code|interrupts|vector|boot|app|prog|config|header|ivt|meta", re.I)
_HOLDS_DATA = re.compile(r"(?<!meta)data|heap|stack|bss|noinit|retain|^(?:rtc|lp)_", re.IGNORECASE)


class _Usage(NamedTuple):
    region: str
    used_B: int
    capacity_B: int
    line: int


def recognises(text: str) -> bool:
    """Whether ``text`` holds such a table. Its heading may be translated."""
    return "%" in text and bool(HEADING.search(text) or ("B " in text and _WHOLE_ROW.search(text)))


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in the last table. Where regions are named FLASH and RAM, those are the totals."""
    tables = _tables(clean_lines(text, name))
    if not tables:
        raise cut_off_error(text, "the first memory region")
    table = [usage for usage in tables[-1] if not names.is_bookkeeping(usage.region)]
    warnings: list[str] = []
    table = _with_flash_once(_with_ram_once(table, warnings), warnings)
    known = [usage for usage in table if not espressif.is_external_ram(usage.region)]
    flash, other_flash = _main([u for u in known if _is_ram(u.region) is False], "flash")
    ram, other_ram = _main([usage for usage in known if _is_ram(usage.region)], "ram")
    if not flash and not ram:
        listed = ", ".join(usage.region for usage in table)
        problem = f"the regions' names do not tell flash from RAM: {listed}"
        raise InputError(problem, "Give the map or the ELF file.", line=tables[-1][0].line)
    no_flash, no_ram = (0 if flash else None), (0 if ram else None)
    shares: list[Share] = []
    shares += [("", None, u.region, Kind.FILLER, u.used_B, no_ram, u.line) for u in flash]
    shares += [("", None, u.region, Kind.FILLER, no_flash, u.used_B, u.line) for u in ram]
    reading = to_reading("memory-regions", shares, rules, warnings)
    for memory, main, others in (("flash", flash, other_flash), ("ram", ram, other_ram)):
        reading.totals[f"{memory}_capacity_B"] = sum(usage.capacity_B for usage in main) or None
        if other_B := sum(usage.used_B for usage in others):
            reading.totals[f"other_{memory}_B"] = other_B
    if apart := [usage for usage in table if usage.used_B and usage not in flash + ram]:
        listed = ", ".join(f"{usage.region} ({usage.used_B:,} B)" for usage in apart)
        reading.warnings.append(f"the totals leave out what other regions hold: {listed}")
    if len(tables) > 1:
        reading.warnings.append(f"the log holds {len(tables)} links; the last is read")
    return reading


def _tables(rows: list[str]) -> list[list[_Usage]]:
    tables: list[dict[str, _Usage]] = [{}]
    for line, row in enumerate(rows, 1):
        match = _ROW.search(row[-200:])
        if HEADING.search(row) or (match and match[1] in tables[-1]):
            tables.append({})
        if match and not HEADING.search(row):
            used_B, capacity_B = (int(match[at]) * _UNIT_B[match[at + 1]] for at in (2, 4))
            tables[-1][match[1]] = _Usage(match[1], used_B, capacity_B, line)
    return [list(table.values()) for table in tables if table]


def _with_ram_once(table: list[_Usage], warnings: list[str]) -> list[_Usage]:
    """Where an ESP32's IRAM and DRAM are one memory, DRAM's use includes the code in it."""
    usages = {usage.region: usage for usage in table}
    for pair in (("iram0_0_seg", "dram0_0_seg"), ("rtc_iram_seg", "rtc_data_seg")):
        code, data = map(usages.get, pair)
        if not (code and data and espressif.are_one_memory(code.capacity_B, data.capacity_B)):
            continue
        shared_B = min(data.used_B, max(0, code.used_B - (code.capacity_B - data.capacity_B)))
        usages[data.region] = data._replace(used_B=data.used_B - shared_B, capacity_B=0)
        if shared_B:
            warnings.append(
                f"{code.region} and {data.region} are taken as one memory, by their sizes, so "
                f"{shared_B:,} B count once. The map is exact"
            )
    # Zephyr's name for the ESP32's SRAM1.
    if (code := usages.get("iram0_0_seg")) and (data := usages.get("dram1_0_seg")):
        shared_B = min(data.capacity_B, espressif.in_sram1_B(code.capacity_B))
        usages[data.region] = data._replace(capacity_B=data.capacity_B - shared_B)
    return list(usages.values())


def _with_flash_once(table: list[_Usage], warnings: list[str]) -> list[_Usage]:
    """An ESP32's flash has a window for code and one for constants."""
    windows = [usage for usage in table if espressif.is_flash_window(usage.region)]
    rest = [usage for usage in table if usage not in windows]
    if not windows or any(usage.region in ("FLASH", "ROM") for usage in rest):
        return rest
    code, constants = windows[0], windows[-1]
    # Except on the ESP32 and S2, the window for constants starts by skipping the code.
    skips_code = constants.capacity_B == code.capacity_B or constants.capacity_B > 1 << 24
    used_B = max(u.used_B for u in windows) if skips_code else sum(u.used_B for u in windows)
    warnings.append(
        "flash is approximate: it lacks what is copied to RAM, and may include padding to a "
        "64 KB page. The map and idf.py size are exact"
    )
    capacity_B = max(usage.capacity_B for usage in windows)
    return [*rest, _Usage("flash", used_B, capacity_B, code.line)]


def _is_ram(region: str) -> bool | None:
    if (named := names.names_ram(region)) is not None:
        return named
    return True if _HOLDS_DATA.search(region) else False if _HOLDS_CODE.search(region) else None


def _main(usages: list[_Usage], name: str) -> tuple[list[_Usage], list[_Usage]]:
    """The region called ``name`` and the others, or else all of them and none."""
    main = [usage for usage in usages if usage.region.lower() == name and usage.used_B] or usages
    return main, [usage for usage in usages if usage not in main]
