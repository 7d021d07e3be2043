"""A stored file's text, around one line."""

from typing import Any, NamedTuple

from dash import html

from ....analysis.tables.trace import error_line
from ....data.errors import InputError
from ....data.formatting import printable
from ... import widgets
from ...address import Address
from ...page import Content

MARK = "#line"
"""Ends a link that takes the visitor to the marked line."""
_LINES_AROUND = 12
_LONGEST_LINE = 400
_ERROR = ":error"
_GONE = ("The store holds no such file", "It may have been replaced; pick a run again.")


class Place(NamedTuple):
    """A line of a stored file. With ``is_error``, the line where that line's run went wrong."""

    file_id: int
    line: int
    is_error: bool = False


def place_of(row: dict[str, Any]) -> str:
    """The parameter ``at`` that shows a row's line."""
    suffix = "" if row.get("status", "ok") == "ok" else _ERROR
    return f"{row['file_id']}:{row['line'] or 1}{suffix}"


def line_link(address: Address, row: dict[str, Any]) -> str:
    """This view's address, with a row's line in sight."""
    return address.link("/raw", at=place_of(row)) + MARK


def parse_place(place: str) -> Place:
    """The place that the parameter ``at`` names."""
    try:
        file_id, line = map(int, place.removesuffix(_ERROR).split(":"))
    except ValueError:
        raise InputError(*_GONE) from None
    if max(abs(file_id), abs(line)) >= 2**63 - _LINES_AROUND:
        raise InputError(*_GONE)
    return Place(file_id, line, place.endswith(_ERROR))


def log_card(address: Address, place: Place) -> Content:
    """The lines around ``place``, with that one marked."""
    sql = "SELECT file, format, size_B, sha256, evidence FROM files WHERE file_id = ?"
    found = address.store.rows(sql, [place.file_id])
    if not found:
        raise InputError(*_GONE)
    file = found[0]
    line = error_line(address.store, place.file_id, place.line) if place.is_error else place.line
    lines = address.store.lines(place.file_id, max(1, line - _LINES_AROUND), line + _LINES_AROUND)
    is_capture = file["format"].startswith("pcap")
    if is_capture:
        lines = [(number, text) for number, text in lines if text]
    instead = "This file is not text." if file["size_B"] else "This file is empty."
    label = "Packet list" if is_capture else "File"
    download = widgets.download(f"raw/files/{place.file_id}", label)
    download.title = "Download log.txt"
    return widgets.card(
        f"{printable(file['file'])}, {'packet' if is_capture else 'line'} {line}",
        widgets.hint(f"As stored. SHA-256 {file['sha256']} ", widgets.badge(file["evidence"])),
        marked_lines(lines, line) if lines else widgets.hint(instead),
        action=download if lines else None,
    )


def marked_lines(lines: list[tuple[int, str]], marked: int) -> Content:
    """Numbered lines, as text."""

    def shown(number: int, text: str) -> Content:
        numbered: dict[str, Any] = {"data-line": number}
        cut = printable(text[:_LONGEST_LINE]) + "…" * (len(text) > _LONGEST_LINE)
        if number == marked:
            return html.Mark(cut, id=MARK[1:], **numbered)
        return html.Span(cut, **numbered)

    return html.Pre([shown(*line) for line in lines], className="log", tabIndex=0)
