"""The output of ESP-IDF's ``idf.py size``, ``size-components`` and ``size-files``."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from ...data.errors import InputError
from ..delimited import DELIMITERS, parse_number, split_row
from ..records import Reading
from ..terminal import clean_line, clean_lines, split_lines
from . import espressif, names
from .groups import Kind, Rules, Share
from .layout import recogniser, refusing_bad_json
from .shares import add_remainder, sum_of, to_reading

RUN_AGAIN = "Run idf.py size again, and save all its output."
SAVE_AS_CSV = "Save it with idf.py size --format csv --output-file FILE."
_MOST_PADDING_B = 64
is_flash = re.compile("flash", re.IGNORECASE).search

# A section, or its part in one memory type: name, size in bytes and line.
Part = tuple[str, int, int | None]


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
        padding_B = used_B - sum(size_B for _, size_B, _ in parts)
        if not 0 <= padding_B <= _MOST_PADDING_B:
            raise InputError(
                f"the sections of {memory} do not add up to {used_B:,} B: the output is cut off, "
                "or a narrow terminal folded its numbers",
                SAVE_AS_CSV,
                line=parts[-1][2] if parts else None,
            )
        self.summary += [share(memory, *part) for part in parts]
        self.summary.append(share(memory, None, padding_B, None))
        if used_B and not is_flash(memory) and not re.search("RAM|RTC|TCM|SPM", memory.upper()):
            self.warnings.append(f"the unknown memory type {memory!r} is counted as RAM")
        if espressif.is_external_ram(memory):
            self.external_ram_B += used_B
        elif used_B and not is_flash(memory):
            self.ram_capacity_B += capacity_B

    def add_owner(
        self, owner: str, section: str, size_B: int, line: int | None, memory: str | None = None
    ) -> None:
        """Add a section of an archive or object. Older versions tell the memory in its name."""
        if memory is not None or not section.lower().endswith("total"):
            self.owners.append(share(memory or section, section, int(size_B), line, owner))


def share(
    memory: str, section: str | None, size_B: int, line: int | None, owner: str = ""
) -> Share:
    """A section's bytes in one memory type."""
    name = section or ""
    # Older versions list the variables in PSRAM under the flash that shares their addresses.
    in_ram = not is_flash(memory) or bool(re.search(r"(?<!t)bss|noinit", name))
    in_flash = espressif.has_content(name)
    kind = Kind.CODE if names.is_code(name) else Kind.DATA
    # A map writes archive:object as archive(object).
    member = re.fullmatch(r"(.*\.a)(?::(.*))?", owner)
    source = owner.removeprefix("(exe)").removeprefix(":")
    source = f"{member[1]}({member[2] or ''})" if member else source
    return source, None, section, kind, size_B * in_flash, size_B * in_ram, line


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


TITLE = "the output of idf.py size"

_JSON_KEY = re.compile(
    r'"(?:used_dram|size_diff|ram_st_total|flash_text)": ?\d'
    r'|"free": ?-?\d+,[^{}]{0,300}"(?:parts|name)"'
)
_TEXT_OR_JSON = re.compile(
    r"Used stat(?:ic [DI]| D/I)RAM[:,] *\d+ bytes|Used \[bytes\]|Memory Type Usage Summary"
    r"|Memory Types.{0,20}\n.{0,300}?[─-]{2} "
    r"|(?:Archive|Object) File(?:\W{1,200}Total\b| DRAM )|Symbols within archive: "
    rf"|Per-(?:archive|file) contributions to ELF file|{_JSON_KEY.pattern}"
)
_HINTS = (
    "Used stat", "Used [bytes]", "Memory Type", "Archive File", "Object File", "Symbols within",
    "contributions to ELF",
    '"used_dram"', '"size_diff"', '"ram_st_total"', '"flash_text"', '"parts"',
)  # fmt: skip
HEADING = re.compile(
    r"Total sizes|DRAM \.data size|Used stat(?:ic| D/)|[┏└]|Memory Type(?: Usage|s\b)"
    r'|(?:[|┃] |")(?:Memory Type/Section|Archive File|Object File)|' + _JSON_KEY.pattern
)
_IMAGE = re.compile(r"Total image size: (\d{1,12}) bytes")
recognises = recogniser(dict.fromkeys(_HINTS, _TEXT_OR_JSON))


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in the last report. Where it gives the image's size, that is ``flash_B``."""
    *earlier, report = _reports(text, name)
    shares = [share for share in report.owners or report.summary if share[4] or share[5]]
    if report.summary:
        flash_B, ram_B = sum_of(report.summary)
        flash_B = flash_B if report.image_B is None else report.image_B
        add_remainder(shares, (flash_B, ram_B), "(not listed)", None)
    else:
        report.warnings.append("the totals add up the rows, and so leave out padding between them")
    reading = to_reading("idf-size", shares, rules, report.warnings)
    reading.totals["ram_capacity_B"] = report.ram_capacity_B or None
    if report.external_ram_B:
        reading.warnings.append(espressif.external_ram_warning(report.external_ram_B))
    if earlier:
        reading.warnings.append(f"the log holds {len(earlier) + 1} reports; the last is read")
    return reading


def _reports(text: str, name: str) -> list[Report]:
    rows = clean_lines(text, name)
    reports = read_text(rows) or read_tables(rows)
    if not reports and "Memory Types" in text:
        reports = read_tree([clean_line("|" + row) for row in split_lines(text, name)])
    if reports:
        last_line = max((share[6] or 0 for share in reports[-1].summary), default=len(rows))
        if image := _IMAGE.search("\n".join(rows[last_line:])):
            reports[-1].image_B = reports[-1].image_B or int(image[1])
        return reports
    if key := _JSON_KEY.search(text):
        return [read_json(text, key.start())]
    if "Symbols within archive" in text:
        raise symbols_error()
    raise InputError("the output of idf.py size is cut off, or in an unknown layout", RUN_AGAIN)


# A console that takes UTF-8 for a Windows code page prints three characters for each bar.
_BAR = re.compile("[│┃|]|\u0393\u00f6[\u00e9\u00e2]|\u00e2\u201d[\u201a\u0192]")
_RULE = re.compile("[┡└+|]?[─━-]{3}|\u0393\u00f6|\u00e2\u201d")
_TITLES = {"memorytype/section": "summary", "archivefile": "owners", "objectfile": "owners"}
_BRANCH = re.compile(r"\|([│| ]*)[├└+`][─-]{2} (.*?) (\d{1,12})(?: / (\d{1,12}))?( +[+-]?\d+.*)?")
_TREE_INDENT = 4


class _Row(NamedTuple):
    line: int
    cells: list[str]


def diff_error(line: int | None = None) -> InputError:
    """A comparison leaves out whatever did not change, so it has no totals."""
    problem = "this is a comparison of two builds, which leaves out what did not change"
    return InputError(problem, "Run idf.py size without --diff.", line=line)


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


_KEY = re.compile(r'"([^"\n]+)":')
_OPENING = re.compile(r'\{\s*"')
_OWNER = re.compile(r"\.(?:a|o|obj)$|^\(exe\)")


def symbols_error() -> InputError:
    """The refusal of ``--archive-details``."""
    remedy = "Give the build's map, or the output of idf.py size or idf.py size-components."
    return InputError("this lists the symbols of one archive, not the sizes of a build", remedy)


def read_json(text: str, inside: int) -> Report:
    """The document that holds position ``inside``. Build messages may surround it."""
    start = end = 0
    document: Any = None
    with refusing_bad_json("the JSON is in no known layout of idf.py size", RUN_AGAIN):
        while end <= inside and (opening := _OPENING.search(text, end)):
            start = opening.start()
            document, end = json.JSONDecoder().raw_decode(text, start)
        lines: dict[str, int] = {}
        for line, row in enumerate(text[start:end].split("\n"), text.count("\n", 0, start) + 1):
            if key := _KEY.search(row):
                lines.setdefault(key[1], line)
        return _report(document.get("current", document), lines)


def _report(document: dict[str, Any], lines: dict[str, int]) -> Report:
    if "used_dram" in document:
        return read_summary(document, lines)
    if "layout" in document:
        report = Report(image_B=int(document["total_size"]) if "total_size" in document else None)
        for memory in document["layout"]:
            sections = _sections(memory["parts"], lines)
            report.add_memory(memory["name"], int(memory["used"]), int(memory["total"]), sections)
        return report
    if "memory_types" in document:
        return _raw(document, lines)
    if not any(map(_OWNER.search, document)):
        raise symbols_error()
    report = Report()
    for owner, entry in document.items():
        if "memory_types" not in entry:
            for section, size_B in entry.items():
                report.add_owner(owner, section, size_B, lines.get(owner))
        elif entry["size_diff"]:
            raise diff_error(lines.get(owner))
        for memory, held in entry.get("memory_types", {}).items():
            for section, part in held["sections"].items():
                report.add_owner(owner, section, part["size"], lines.get(owner), memory)
    return report


def _sections(parts: dict[str, Any], lines: dict[str, int]) -> list[Part]:
    return [(name, int(part["size"]), lines.get(name)) for name, part in parts.items()]


def _raw(document: dict[str, Any], lines: dict[str, int]) -> Report:
    if document.get("project_path_diff"):
        raise diff_error()
    report = Report(image_B=int(document["image_size"]))
    for memory, held in document["memory_types"].items():
        sections = _sections(held["sections"], lines)
        report.add_memory(memory, int(held["used"]), int(held["size"]), sections)
        for section, part in held["sections"].items():
            for archive, members in part["archives"].items():
                for name, member in members["object_files"].items():
                    owner = f"{archive}:{name}"
                    report.add_owner(owner, section, member["size"], lines.get(section), memory)
    return report
