"""The output of ``size``, in its Berkeley, GNU and System V formats."""

import re

from ...data.errors import InputError
from ..records import Reading
from ..terminal import clean_lines
from .groups import Kind, Rules, Share
from .layout import Layout, Section, cut_off_error, recogniser
from .placement import place
from .shares import shares_of, to_reading

TITLE = "the output of size"

_NUMBER = r"(0x[0-9a-fA-F]{1,16}|\d{1,20})"
_BERKELEY_HEADER = re.compile(r"text\s+data\s+bss\s+(?:(dec|oct)\s+hex|total)\s+filename")
_BERKELEY_ROW = re.compile(rf"\s*{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}\s+{_NUMBER}\s+(\S.*?)\s*$")
_SYSV_HEADER = re.compile(r"section[ \t]+size[ \t]+addr\b")
_SYSV_ROW = re.compile(rf"\s*(\S+)\s+{_NUMBER}\s+{_NUMBER}\s*$")
_SYSV_TOTAL = re.compile(rf"\s*Total\s+{_NUMBER}\s*$")
HEADING = re.compile(f"{_BERKELEY_HEADER.pattern}|{_SYSV_HEADER.pattern}")
_MEMBER = re.compile(r"(.*\S)\s+\(ex (.+)\)")
recognises = recogniser({"filename": _BERKELEY_HEADER, " addr": _SYSV_HEADER})


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes of every file listed. A file that is listed again counts once."""
    text = "\n".join(clean_lines(text, name))
    warnings: list[str] = []
    totals: dict[str, int] = {}
    if _SYSV_HEADER.search(text):
        format_name, files = "size-sysv", _sysv_files(text, warnings)
    else:
        format_name, files = "size-berkeley", _berkeley_files(text, totals)
    programs = [file for file in files if not file.endswith((".o", ".obj", ")"))]
    # A lone program's name, such as kyber_test.elf, must not decide its group.
    is_lone = len(programs) == len(files) == 1
    shares = [("" if is_lone else file, *share[1:]) for file in files for share in files[file]]
    reading = to_reading(format_name, shares, rules, warnings)
    reading.totals |= totals
    if totals:
        reading.warnings.append(
            "RAM is data + bss, which is too much if writable sections stay in flash. "
            "The map, the ELF file or size -A is exact"
        )
    if len(programs) > 1:
        reading.warnings.append(
            f"the totals are the sum of {len(programs)} programs; --by object lists each"
        )
    return reading


def _number(text: str) -> int:
    if text.startswith("0x"):
        return int(text, 16)
    return int(text, 8) if re.fullmatch(r"0[0-7]+", text) else int(text)


def _source(label: str) -> str:
    member = _MEMBER.fullmatch(label)
    return f"{member[2]}({member[1]})" if member else label


def _berkeley_files(text: str, totals: dict[str, int]) -> dict[str, list[Share]]:
    """Each file's share. ``totals`` gets the sums of the three columns."""
    rows, files = {}, dict[str, list[Share]]()
    header = None
    for line, row in enumerate(text.split("\n"), 1):
        if "filename" in row and (found := _BERKELEY_HEADER.search(row)):
            header = found
        elif header and (match := _BERKELEY_ROW.match(row)):
            text_B, data_B, bss_B = map(_number, match.groups()[:3])
            total = f"0{match[4]}" if header[1] == "oct" else match[4]
            if text_B + data_B + bss_B != _number(total):
                problem = f"text, data and bss do not add up to {match[4]}"
                raise InputError(problem, "Run size again, and save its output.", line=line)
            label = match[5].split(None, 1)[-1] if header[1] else match[5]
            if "(TOTALS)" not in label:
                rows[source := _source(label)] = text_B, data_B, bss_B
                flash_B, ram_B = text_B + data_B, data_B + bss_B
                files[source] = [(source, None, None, Kind.UNKNOWN, flash_B, ram_B, line)]
    if not rows:
        raise cut_off_error(text, "the first row of sizes")
    for column, total in enumerate(("text_B", "data_B", "bss_B")):
        totals[total] = sum(row[column] for row in rows.values())
    return files


def _sysv_files(text: str, warnings: list[str]) -> dict[str, list[Share]]:
    tables: dict[str, list[Section]] = {}
    sections: list[Section] | None = None
    label = ""
    for line, row in enumerate(text.split("\n"), 1):
        if _SYSV_HEADER.search(row):
            sections = []
        elif sections is None:
            label = row.strip().removesuffix(":").rstrip() or label
        elif match := _SYSV_ROW.match(row):
            sections.append(Section(match[1], _number(match[3]), _number(match[2]), line))
        elif total := _SYSV_TOTAL.match(row):
            if sum(section.size_B for section in sections) != _number(total[1]):
                problem = f"the sections do not add up to the total of {total[1]}"
                raise InputError(problem, "Run size again, and save all its output.", line=line)
            tables[_source(label)], sections = sections, None
    if sections is not None:
        raise cut_off_error(text, "the Total line")
    files = {}
    for source, table in tables.items():
        is_linked = any(section.address for section in table)
        layout = Layout(table, may_be_lld=True, is_linked=is_linked, warnings=warnings)
        files[source] = shares_of(place(layout))
    return files
