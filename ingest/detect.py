"""Recognises a file by its content, and hands it to its reader.

Text is kept in the store. ELF files, captures and power traces are read straight from the disk, and
only their results are kept.
"""

import io
import os
import stat
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from ..data import limits
from ..data.errors import InputError
from ..data.text import decode_text
from . import firmware
from .pcap import is_capture
from .power.columns import find_trace_header
from .records import Reading
from .settings import ReadSettings
from .unknown import UnknownFormatError, foreign_binary

HEAD_B = 65_536
BATCH_RUNS = 4000

_SESSION_MEMBERS = (b"session.raw", b"minimap.raw", b"metadata.json")
_DEFAULTS = ReadSettings()
# For each kind of file: its limit, its name in a refusal, and the remedy.
_LIMITS = {
    "elf": (limits.LOG_OR_MAP_B, "an ELF file", "Strip its debug sections."),
    "capture": (limits.CAPTURE_B, "a packet capture", "Split it with `editcap -c`."),
    "trace": (limits.POWER_TRACE_B, "a power trace", "Export a shorter part."),
    "text": (limits.LOG_OR_MAP_B, "a log or map", "Split the file."),
}


def kind_of(head: bytes, size_B: int, name: str) -> str:
    """The kind of a file that starts with ``head``. One that is foreign or too large is refused."""
    # Formats with a signature come first: a power trace is known only by its header line.
    if head.startswith(b"\x7fELF"):
        kind = "elf"
    elif is_capture(head):
        kind = "capture"
    elif _is_session(head, name) or find_trace_header(_lines_of(head)) is not None:
        kind = "trace"
    elif secret := firmware.kind_of(head, name):
        problem = f"this is {secret}, which may hold secrets, so it is not read or stored here"
        raise UnknownFormatError(problem, "Give it to `pqbudget calibrate`.", name)
    elif refusal := foreign_binary(head, name):
        raise refusal
    else:
        kind = "text"
    limits.check_size(size_B, *_LIMITS[kind], name)
    return kind


def _is_session(head: bytes, name: str) -> bool:
    """A .ppk2 file is a zip, whose first member's name starts at byte 30."""
    has_its_members = head.startswith(_SESSION_MEMBERS, 30)
    return head.startswith(b"PK") and (has_its_members or name.lower().endswith(".ppk2"))


def _lines_of(head: bytes) -> list[str]:
    if head.startswith(b"PK\x03\x04") or head.startswith(b"ustar", 257):
        return []
    lines = decode_text(head[:HEAD_B]).split("\n")
    return lines[:-1] if len(head) >= HEAD_B else lines


def read_file(
    path: str | PathLike[str], settings: ReadSettings = _DEFAULTS, name: str | None = None
) -> Reading:
    """Everything in the file at ``path``, which messages call ``name``."""
    name = name or Path(path).as_posix()
    try:
        with Path(path).open("rb") as stream:
            status = os.fstat(stream.fileno())
            if stat.S_ISREG(status.st_mode):
                return _read_whole(stream, status.st_size, name, settings)
            return read_bytes(_drain(stream, name), name, settings)
    except OSError as error:
        problem = error.strerror or str(error)
        raise InputError(problem, "Check the path and its permissions.", name) from error


def read_bytes(raw: bytes, name: str, settings: ReadSettings = _DEFAULTS) -> Reading:
    """Everything in a file's bytes."""
    return _read_whole(io.BytesIO(raw), len(raw), name, settings)


def _read_whole(stream: BinaryIO, size_B: int, name: str, settings: ReadSettings) -> Reading:
    runs = []
    try:
        for batch in read_batches(stream, size_B, name, settings):
            runs += batch.runs + (batch.rows.runs() if batch.rows else [])
    except InputError as error:
        raise error if error.path else error.at(name) from None
    return replace(batch, runs=runs)


def read_batches(
    stream: BinaryIO, size_B: int, name: str, settings: ReadSettings
) -> Iterator[Reading]:
    """A seekable stream's content, in bounded memory. Only the last batch holds more than runs."""
    from .text_file import TextFile

    stream.seek(0)
    head = stream.read(HEAD_B)
    stream.seek(0)
    if (kind := kind_of(head, size_B, name)) == "text":
        yield from TextFile(stream, name, settings).batches()
        return
    reading = _read_binary(kind, stream, head, name, settings)
    runs, reading.is_text = reading.runs, False
    # The store's rows take more memory than the runs that they come from.
    *starts, last = range(0, len(runs) or 1, BATCH_RUNS)
    for start in starts:
        batch = runs[start : start + BATCH_RUNS]
        yield Reading(reading.format, batch, is_text=False, is_last=False)
    yield replace(reading, runs=runs[last:])


def _read_binary(
    kind: str, stream: BinaryIO, head: bytes, name: str, settings: ReadSettings
) -> Reading:
    if kind == "elf":
        from .sizes import elf

        return elf.read(stream, settings.groups)
    if kind == "capture":
        from .pcap import reader

        return reader.read(stream)
    from .power import csv_trace, profilers, summary

    if _is_session(head, name):
        return summary.summarise(profilers.open_session(stream), settings.power)
    trace = csv_trace.open_trace(stream, _lines_of(head), name, settings.power)
    return summary.summarise(trace, settings.power)


def _drain(pipe: BinaryIO, name: str) -> bytes:
    """A pipe tells no size and cannot be read twice."""
    held = io.BytesIO()
    while chunk := pipe.read(HEAD_B):
        held.write(chunk)
        limits.check_size(held.tell(), *_LIMITS["text"], name)
    return held.getvalue()
