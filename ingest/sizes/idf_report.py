"""What every layout of ``idf.py size`` comes down to, and the layouts of ESP-IDF up to 5.2."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...data.errors import InputError
from . import espressif, names
from .groups import Kind, Share

RUN_AGAIN = "Run idf.py size again, and save all its output."
SAVE_AS_CSV = "Save it with idf.py size --format csv --output-file FILE."
_MOST_PADDING_B = 64


class Part(NamedTuple):
    """A section, or its part in one memory type."""

    section: str
    size_B: int
    line: int | None


@dataclass
class Report:
    """``summary`` has a share for each section, and ``owners`` for each archive or object."""

    summary: list[Share] = field(default_factory=list)
    owners: list[Share] = field(default_factory=list)
    image_B: int | None = None
    ram_capacity_B: int = 0
    external_ram_B: int = 0
    warnings: list[str] = field(default_factory=list)

    def add_memory(self, memory: str, used_B: int, capacity_B: int, parts: list[Part]) -> None:
        """Add a memory type. Some versions count the padding between its sections as used."""
        padding_B = used_B - sum(part.size_B for part in parts)
        if not 0 <= padding_B <= _MOST_PADDING_B:
            raise InputError(
                f"the sections of {memory} do not add up to {used_B:,} B: the output is cut off, "
                "or a narrow terminal folded its numbers",
                SAVE_AS_CSV,
                line=parts[-1].line if parts else None,
            )
        self.summary += [share(memory, *part) for part in parts]
        self.summary.append(share(memory, None, padding_B, None))
        if used_B and not is_flash(memory) and not re.search("RAM|RTC|TCM|SPM", memory.upper()):
            self.warnings.append(f"the unknown memory type {memory!r} is counted as RAM")
        if espressif.is_external_ram(memory):
            self.external_ram_B += used_B
        elif used_B and not is_flash(memory):
            self.ram_capacity_B += capacity_B


def is_flash(memory: str) -> bool:
    """Whether this memory type is flash."""
    return "flash" in memory.lower()


def share(
    memory: str, section: str | None, size_B: int, line: int | None, owner: str = ""
) -> Share:
    """A section's bytes in one memory type."""
    name = section or ""
    # Older versions list the variables in PSRAM under the flash that shares their addresses.
    in_ram = not is_flash(memory) or bool(re.search(r"(?<!t)bss|noinit", name))
    in_flash = espressif.has_content(name)
    kind = Kind.CODE if names.is_code(name) else Kind.DATA
    return _source(owner), None, section, kind, size_B * in_flash, size_B * in_ram, line


def _source(owner: str) -> str:
    """``archive:object`` or an archive alone, as a map writes it."""
    if member := re.fullmatch(r"(.*\.a)(?::(.*))?", owner):
        return f"{member[1]}({member[2] or ''})"
    return owner.removeprefix("(exe)").removeprefix(":")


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
        match = _ROW.match(row)
        if match is None:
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
    _add_owners(report, rows, summaries[-1][1]["total_size"] if summaries else 0)
    return reports or ([report] if report.owners else [])


def read_summary(values: dict[str, Any], lines: dict[str, int]) -> Report:
    """The summary, by its keys in JSON. ``lines`` has the line of each key."""

    values, repeated_B = _without_repeated_ram(values)

    def total_B(pattern: str) -> int:
        return sum(int(values.get(pattern.format(memory), 0)) for memory in _MEMORIES.values())

    def line_of(pattern: str) -> int | None:
        keys = map(pattern.format, _MEMORIES.values())
        return next((lines.get(key) for key in keys if values.get(key)), None)

    report = Report(image_B=int(values["total_size"]) - repeated_B)
    report.ram_capacity_B = _ram_capacity_B(values)
    if repeated_B:
        report.warnings.append(
            "this version of idf_size.py lists DRAM and IRAM again as D/IRAM; they count once"
        )
    other_B = used_B = total_B("used_{}")
    for section in _SECTIONS:
        size_B = total_B("{}_" + section)
        report.summary.append(share("RAM", f".{section}", size_B, line_of("{}_" + section)))
        other_B -= size_B
    report.summary.append(share("RAM", None, other_B, line_of("used_{}")))
    flash_B = 0
    for key, section in (("flash_code", ".text"), ("flash_rodata", ".rodata")):
        flash_B += (size_B := int(values.get(key, 0)))
        report.summary.append(share("flash", section, size_B, lines.get(key)))
    bss_B = total_B("{}_bss")
    if bss_B and "used_flash_non_ram" not in values and report.image_B == used_B + flash_B:
        report.image_B -= bss_B
        report.warnings.append(
            f"this version of idf_size.py counts .bss ({bss_B:,} B) in its image size; "
            "flash leaves it out"
        )
    return report


def _without_repeated_ram(values: dict[str, Any]) -> tuple[dict[str, Any], int]:
    """The summary with each byte once, and what ESP-IDF 4.4.0 adds twice to the image's size."""
    dram_B, iram_B, diram_B = (int(values.get(f"used_{each}", 0)) for each in _MEMORIES.values())
    if not (dram_B and iram_B and diram_B == dram_B + iram_B):
        return values, 0
    copied_B = diram_B - int(values.get("diram_bss", 0))
    is_twice = int(values["total_size"]) == int(values.get("used_flash_non_ram", 0)) + 2 * copied_B
    return {key: each for key, each in values.items() if "diram" not in key}, copied_B * is_twice


def _ram_capacity_B(values: dict[str, Any]) -> int:
    dram_B, iram_B, diram_B = (
        int(values.get(f"used_{memory}", 0))
        + int(values.get(f"{memory}_remain", values.get(f"available_{memory}", 0)))
        for memory in _MEMORIES.values()
    )
    # Some versions print all of the S3's SRAM under IRAM, and again under D/IRAM.
    return dram_B + iram_B + (0 if espressif.are_one_memory(iram_B, diram_B) else diram_B)


def owner_shares(owner: str, sizes_B: dict[str, int], line: int | None) -> list[Share]:
    """An archive's or object's sections. The name of one in flash says so."""
    return [
        share(section, section, int(size_B), line, owner)
        for section, size_B in sizes_B.items()
        if not section.lower().endswith("total")
    ]


def _add_owners(report: Report, rows: list[str], start: int) -> None:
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
                report.owners += owner_shares(owner, {column: size_B}, line)


def _columns(header: str) -> list[str]:
    """The section in each column. Versions differ in the order of the memories."""
    columns, in_flash = [], False
    for memory, section in _COLUMN.findall(" ".join(header.replace(",", " ").split())):
        in_flash = in_flash if memory == "&" else memory == "Flash"
        section = re.sub(r"^\d(?=\.)", "", section)
        columns.append(f".flash.{section.lstrip('.')}" if in_flash else section)
    return columns
