"""The output of ``size``, in its Berkeley, GNU and System V formats."""

import re

from ...data.errors import InputError
from ..records import Reading
from ..terminal import clean_lines
from .groups import Kind, Rules, Share
from .layout import Layout, Section, cut_off_error
from .placement import place, place_unlinked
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


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` holds such output, alone or in a build log."""
    return ("filename" in text and _BERKELEY_HEADER.search(text) is not None) or (
        " addr" in text and _SYSV_HEADER.search(text) is not None
    )


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes of every file listed. A file that is listed again counts once."""
    text = "\n".join(clean_lines(text, name))
    if _SYSV_HEADER.search(text):
        warnings: list[str] = []
        files = _sysv_files(text, warnings)
        shares = [share for shares in files.values() for share in shares]
        reading = to_reading("size-sysv", shares, rules, warnings)
        listed = list(files)
    else:
        rows = _berkeley_rows(text)
        reading = _berkeley_reading(rows, rules)
        listed = list(rows)
    programs = [file for file in listed if not file.endswith((".o", ".obj", ")"))]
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


def _berkeley_rows(text: str) -> dict[str, tuple[int, int, int, int]]:
    """Text, data, bss and line, by file."""
    rows = {}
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
                rows[_source(label)] = text_B, data_B, bss_B, line
    if not rows:
        raise cut_off_error(text, "the first row of sizes")
    return rows


def _berkeley_reading(rows: dict[str, tuple[int, int, int, int]], rules: Rules) -> Reading:
    shares: list[Share] = [
        (_owner(source, len(rows)), None, None, Kind.UNKNOWN, text_B + data_B, data_B + bss_B, line)
        for source, (text_B, data_B, bss_B, line) in rows.items()
    ]
    reading = to_reading("size-berkeley", shares, rules)
    for column, total in enumerate(("text_B", "data_B", "bss_B")):
        reading.totals[total] = sum(row[column] for row in rows.values())
    reading.warnings.append(
        "RAM is data + bss, which is too much if writable sections stay in flash. "
        "The map, the ELF file or size -A is exact"
    )
    return reading


def _owner(source: str, files: int) -> str:
    """A lone program's name, such as kyber_test.elf, must not decide its group."""
    return source if files > 1 or source.endswith((".o", ".obj", ")")) else ""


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
        layout = Layout(table, may_be_lld=True, warnings=warnings)
        is_linked = any(section.address for section in table)
        shares = shares_of(place(layout) if is_linked else place_unlinked(table))
        files[source] = [(_owner(source, len(tables)), *share[1:]) for share in shares]
    return files
