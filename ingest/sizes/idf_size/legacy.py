"""The older layout of ``idf.py size``: a list of used bytes, as text or with JSON's keys."""

import re
from typing import Any

from ....data.errors import InputError
from .. import espressif
from ..shares import sum_of
from .report import RUN_AGAIN, Report, share

_ROW = re.compile(
    r"([\w./ ]{1,20}?) *[:,][ ~]*(\d{1,12}) bytes(?: \( *(-?\d{1,12}) (?:remain|available))?"
)
_MEMORIES = {"Used static DRAM": "dram", "Used static IRAM": "iram", "Used stat D/IRAM": "diram"}
_KEYS = {
    "DRAM .data size": "dram_data",
    "DRAM .bss size": "dram_bss",
    "Used Flash size": "used_flash_non_ram",
    "Flash code": "flash_code",
    ".text": "flash_code",
    "Flash rodata": "flash_rodata",
    ".rodata": "flash_rodata",
    "Total image size": "total_size",
}
_SECTIONS = ("data", "bss", "rodata", "text", "vectors")
_OWNER_HEADER = re.compile(r"(?:Archive|Object) File[ ,](.*DRAM.*|.*Flash.*)")
# A memory's name stands before its first section, and "&" before each further one.
_COLUMN = re.compile(r"(?:(&|DRAM\S*|Flash|IRAM\S*(?= \.)) )?(\S+)")


def read_text(rows: list[str]) -> list[Report]:
    """Each summary in ``rows``, with the table of archives or objects below it."""
    summaries: list[tuple[dict[str, int], dict[str, int]]] = []
    memory, is_open = "dram", False
    for line, row in enumerate(rows, 1):
        if not (match := _ROW.match(row)):
            continue
        label = " ".join(match[1].split())
        if not is_open:
            if label not in _MEMORIES and label != "DRAM .data size":
                continue
            summaries.append(({}, {}))
        values, lines = summaries[-1]
        if label in _MEMORIES:
            memory = _MEMORIES[label]
            key = f"used_{memory}"
            values[f"{memory}_remain"] = int(match[3] or -int(match[2]))
        else:
            key = _KEYS.get(label) or f"{memory}_{label.removesuffix(' size').lstrip('.')}"
        values[key], lines[key] = int(match[2]), line
        is_open = key != "total_size"
    if is_open:
        problem = "the output of idf.py size is cut off: it ends before the total image size"
        raise InputError(problem, RUN_AGAIN, line=max(summaries[-1][1].values()))
    reports = [read_summary(values, lines) for values, lines in summaries]
    report = reports[-1] if reports else Report()
    _add_legacy_owners(report, rows, summaries[-1][1]["total_size"] if summaries else 0)
    return reports or ([report] if report.owners else [])


def read_summary(values: dict[str, Any], lines: dict[str, int]) -> Report:
    """The summary, by its keys in JSON. ``lines`` has the line of each key."""

    def each_B(pattern: str) -> list[int]:
        return [int(values.get(pattern.format(memory), 0)) for memory in _MEMORIES.values()]

    def line_of(pattern: str) -> int | None:
        keys = map(pattern.format, _MEMORIES.values())
        return next((lines.get(key) for key in keys if values.get(key)), None)

    report, image_B = Report(), int(values["total_size"])
    dram_B, iram_B, diram_B = each_B("used_{}")
    if dram_B and iram_B and diram_B == dram_B + iram_B:
        # ESP-IDF 4.4.0 repeats them, and may add their initial values to the image twice.
        copied_B = diram_B - int(values.get("diram_bss", 0))
        values = {key: each for key, each in values.items() if "diram" not in key}
        if copied_B and image_B == int(values.get("used_flash_non_ram", 0)) + 2 * copied_B:
            image_B -= copied_B
            report.warnings.append(
                "this version of idf_size.py lists DRAM and IRAM again as D/IRAM; they count once"
            )
    sizes_B = zip(*map(each_B, ("used_{}", "{}_remain", "available_{}")), strict=True)
    dram_B, iram_B, diram_B = (used_B + (left_B or free_B) for used_B, left_B, free_B in sizes_B)
    # Some versions print all of the S3's SRAM under IRAM, and again under D/IRAM.
    diram_B = 0 if espressif.are_one_memory(iram_B, diram_B) else diram_B
    report.ram_capacity_B = dram_B + iram_B + diram_B
    for section in _SECTIONS:
        key = "{}_" + section
        report.summary.append(share("RAM", f".{section}", sum(each_B(key)), line_of(key)))
    used_B, bss_B = sum(each_B("used_{}")), sum(each_B("{}_bss"))
    other_B = used_B - sum_of(report.summary)[1]
    report.summary.append(share("RAM", None, other_B, line_of("used_{}")))
    for key, section in (("flash_code", ".text"), ("flash_rodata", ".rodata")):
        used_B += (size_B := int(values.get(key, 0)))
        report.summary.append(share("flash", section, size_B, lines.get(key)))
    if bss_B and "used_flash_non_ram" not in values and image_B == used_B:
        image_B -= bss_B
        report.warnings.append(
            f"this version of idf_size.py counts .bss ({bss_B:,} B) in its image size; "
            "flash leaves it out"
        )
    report.image_B = image_B
    return report


def _add_legacy_owners(report: Report, rows: list[str], start: int) -> None:
    columns: list[str] = []
    for line, row in enumerate(rows[start:], start + 1):
        if header := _OWNER_HEADER.match(row):
            columns = _columns(header[1])
            report.owners = []
        elif columns:
            owner, *cells = row.replace(",", " ").split() or [""]
            if len(cells) != len(columns) or not all(map(str.isdecimal, cells)):
                if not report.owners:
                    report.warnings.append(f"the table on line {line} is not understood")
                columns = []
            variables_B = 0
            for column, size_B in zip(columns, map(int, cells), strict=False):
                variables_B += size_B * (column in (".data", ".bss"))
                # Before 4.4, this column holds the variables again.
                size_B -= variables_B * (column == "D/IRAM" and size_B >= variables_B)
                report.add_owner(owner, column, size_B, line)


def _columns(header: str) -> list[str]:
    """The section in each column. Versions differ in the order of the memories."""
    columns, in_flash = [], False
    for memory, section in _COLUMN.findall(" ".join(header.replace(",", " ").split())):
        in_flash = in_flash if memory == "&" else memory == "Flash"
        section = re.sub(r"^\d(?=\.)", "", section)
        columns.append(f".flash.{section.lstrip('.')}" if in_flash else section)
    return columns
