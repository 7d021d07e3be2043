"""Zephyr's ROM and RAM reports: the three styles of text, and JSON."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ...data.errors import InputError
from ..records import Reading
from ..terminal import clean_line
from . import names
from .groups import UNNAMED, Kind, Rules, Share
from .layout import cut_off_error, refusing_bad_json
from .shares import to_reading

TITLE = "a Zephyr ROM or RAM report"

HEADING = re.compile(r"Path +Size +%")
_ROW = re.compile(r"(.*?\S)\s++(-?\d{1,12})\s++-?\d++\.\d++%(?:\s++(?:-|0x\w++)(?:\s++(\S++))?)?$")
_NAME_START = re.compile(r"(?<![^ ])[\w(<.:/~$@]")
# A console that takes UTF-8 for a Windows code page prints three characters for each line piece.
_GARBLED = re.compile("\u0393\u00f6.|\u00e2\u201d.")
_LONGEST_ROW = 2000
_TARGET = re.compile(r"(?<![a-z])(rom|ram)(?:_report|\.json|[ \t]*$)", re.MULTILINE)
_MEMORY_IN_NAME = re.compile(r"(?<![a-z])(rom|flash|ram)(?![a-z])|^(rom|ram)|(rom|ram)_?report")
_SOURCE_FILE = re.compile(r".\.(?:c|cc|cpp|cxx|h|hpp|inc|rs|s|S)$")
_NO_FOLDERS = ("Root", "root", "(no paths)", ":", "/", "ZEPHYR_BASE", "WORKSPACE", "OUTPUT_DIR")
# The module or subsystem that a source file belongs to.
_LIBRARY = re.compile(
    r"(?:^|/)(?:modules/(?:crypto/|hal/|lib/|fs/|debug/|tee/)?|subsys/|lib/)([^/]+)/"
    r"|(?:^|/)(kernel|drivers|arch|soc)/"
)
_ONLY_IN_RAM = {"z_main_stack", "z_idle_stacks", "z_interrupt_stacks", "_kernel", "_main_stack"}
_ONLY_IN_ROM = {"main", "z_cstart", "_Cstart", "bg_thread_main", "z_thread_entry", "memcpy"}
_STACK_OR_HEAP = re.compile(r"_stacks?(?:_area)?$|^kheap_|^malloc_arena$")
_DEEPEST = 200


@dataclass(slots=True)
class _Node:
    name: str
    size_B: int
    section: str | None = None
    line: int | None = None
    children: list["_Node"] = field(default_factory=list)


def recognises(text: str) -> bool:
    return _is_json(text) or ("Path  " in text and HEADING.search(text) is not None)


def read(text: str, name: str, rules: Rules) -> Reading:
    """The sizes in a report, or in a log that holds both the ROM and the RAM report."""
    is_json = _is_json(text)
    reports = [(_json_tree(text), "")] if is_json else list(_text_trees(text))
    latest = {_memory(root, lead, name): root for root, lead in reports}
    shares: list[Share] = []
    for memory, root in latest.items():
        unknown = None if len(latest) == 1 else 0
        for source, symbol, section, kind, size_B, line in _leaves(root, ""):
            is_variable = memory == "ram" and (section is None or names.is_zeroed(section))
            kind = Kind.RESERVED if is_variable and _STACK_OR_HEAP.search(symbol) else kind
            flash_B, ram_B = (size_B, unknown) if memory == "rom" else (unknown, size_B)
            shares.append((source, symbol, section, kind, flash_B, ram_B, line))
    reading = to_reading("zephyr-json" if is_json else "zephyr-report", shares, rules)
    for index, size in enumerate(reading.sizes):
        module = _LIBRARY.search(size.object or "")
        reading.sizes[index] = size._replace(library=(module[1] or module[2]) if module else None)
    if len(reports) > len(latest):
        reading.warnings.append(f"the file holds {len(reports)} reports; the last are read")
    return reading


def _is_json(text: str) -> bool:
    return text.lstrip().startswith("{") and '"symbols"' in text and '"identifier"' in text


def _json_tree(text: str) -> _Node:
    lines: dict[str, deque[int]] = defaultdict(deque)
    for line, row in enumerate(text.split("\n"), 1):
        for name in re.findall(r'"name": ?"([^"]*)"', row):
            lines[name].append(line)

    def node(entry: dict[str, Any]) -> Any:
        if "name" not in entry or "size" not in entry:
            return entry
        children, section = entry.get("children", []), entry.get("section")
        if not all(isinstance(child, _Node) for child in children):
            raise ValueError("a node lacks its name or size")
        name = str(entry["name"])
        line = lines[name].popleft() if lines[name] else None
        return _Node(name, int(entry["size"]), section and str(section), line, children)

    remedy = "Copy the whole file, or run the report again."
    with refusing_bad_json("the JSON holds no tree of names and sizes", remedy):
        report = json.loads(text, object_hook=node)
        root = report["symbols"]
        return _Node("Root", int(report.get("total_size", root.size_B)), None, root.line, [root])


def _text_trees(text: str) -> Iterator[tuple[_Node, str]]:
    """Each report's tree, with the text that leads up to it."""
    lead: list[str] = []
    parents: list[tuple[int, _Node]] = []
    rows = text.split("\n")
    for line, raw in enumerate(rows, 1):
        row = clean_line(raw[:_LONGEST_ROW])
        if not parents:
            lead.append(row)
            if HEADING.search(row):
                parents = [(-1, _Node("Root", 0))]
        elif match := _ROW.match(row):
            # Behind a mark, a line loses its colour codes but keeps its indentation.
            indent = len(clean_line("|" + raw[:_LONGEST_ROW])) - len(row)
            _attach(parents, indent, match, line)
        elif row.isascii() and row.isdigit() and len(row) <= 12:
            root = parents[0][1]
            root.size_B, root.line = int(row), line
            if line == len(rows) and root.size_B < sum(top.size_B for top in root.children) / 2:
                break
            yield root, "\n".join(lead)
            lead, parents = [], []
    if parents:
        raise cut_off_error(text, "the end of the report's total")


def _attach(parents: list[tuple[int, _Node]], indent: int, row: re.Match[str], line: int) -> None:
    label = _GARBLED.sub("-", row[1])
    if start := _NAME_START.search(label):
        node = _Node(label[start.start() :], int(row[2]), row[3], line)
        depth = max(0, indent + start.start())
        while parents[-1][0] >= depth or len(parents) > _DEEPEST:
            parents.pop()
        parents[-1][1].children.append(node)
        parents.append((depth, node))


def _memory(root: _Node, lead: str, name: str) -> str:
    """Whether a report is of "rom" or of "ram", which it does not say itself."""
    leaves = list(_leaves(root, ""))
    sections = {section for _, _, section, *_ in leaves if section}
    symbols = {symbol for _, symbol, *_ in leaves}
    if sections & {"bss", "noinit", ".bss"} or symbols & _ONLY_IN_RAM:
        return "ram"
    if sections & {"text", "rodata", ".text"}:
        return "rom"
    if targets := _TARGET.findall(lead):
        return str(targets[-1])
    if named := _MEMORY_IN_NAME.search(PurePath(name).name.lower()):
        return "ram" if "ram" in named[0] else "rom"
    if symbols & _ONLY_IN_ROM:
        return "rom"
    problem = "nothing tells whether this Zephyr report is of ROM or of RAM"
    raise InputError(problem, "Put rom or ram in the file's name, as in rom_report.txt.")


def _leaves(node: _Node, path: str) -> Iterator[tuple[str, str, str | None, Kind, int, int | None]]:
    """Every symbol, and what is left where the symbols do not add up to their parent."""
    if node.name not in _NO_FOLDERS:
        path = f"{path}/{node.name}".lstrip("/")
    for child in node.children:
        if child.children or child.name in _NO_FOLDERS or _SOURCE_FILE.search(child.name):
            yield from _leaves(child, path)
        elif child.size_B:
            kind = Kind.UNKNOWN
            if child.section:
                kind = Kind.CODE if names.is_code(child.section) else Kind.DATA
            yield path, child.name, child.section, kind, child.size_B, child.line
    if left_B := node.size_B - sum(child.size_B for child in node.children):
        yield path, UNNAMED, None, Kind.UNKNOWN, left_B, node.line
