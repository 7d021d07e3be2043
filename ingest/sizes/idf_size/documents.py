"""The JSON documents of ``idf.py size``."""

import json
import re
from typing import Any

from ..layout import refusing_bad_json
from .legacy import read_summary
from .report import RUN_AGAIN, Part, Report, diff_error, symbols_error

_KEY = re.compile(r'"([^"\n]+)":')
_OPENING = re.compile(r'\{\s*"')
_OWNER = re.compile(r"\.(?:a|o|obj)$|^\(exe\)")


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
