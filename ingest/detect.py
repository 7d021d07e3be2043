"""Recognises a file by its content, and hands it to its reader.

Text is kept in the store. The formats in ``STREAMED_FORMATS`` are read straight from the disk, and
only their results are kept.
"""

import io
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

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


class StreamedFormat(NamedTuple):
    """``recognises`` gets a file's first ``HEAD_B`` bytes and its name.

    ``read`` gets the seekable stream at its start, those bytes, the name and the settings.
    ``what`` and ``remedy`` word the refusal of a file over ``limit_B``.
    """

    what: str
    limit_B: int
    remedy: str
    recognises: Callable[[bytes, str], bool]
    read: Callable[[BinaryIO, bytes, str, ReadSettings], Reading]


def _is_elf(head: bytes, name: str) -> bool:
    return head.startswith(b"\x7fELF")


def _read_elf(stream: BinaryIO, head: bytes, name: str, settings: ReadSettings) -> Reading:
    from .sizes import elf

    return elf.read(stream, settings.groups)


def _is_capture(head: bytes, name: str) -> bool:
    return is_capture(head)


def _read_capture(stream: BinaryIO, head: bytes, name: str, settings: ReadSettings) -> Reading:
    from .pcap import reader

    return reader.read(stream)


def _is_power_trace(head: bytes, name: str) -> bool:
    return _is_session(head, name) or find_trace_header(_lines_of(head)) is not None


def _read_power_trace(stream: BinaryIO, head: bytes, name: str, settings: ReadSettings) -> Reading:
    from .power import csv_trace, profilers
    from .power.summary import summarise

    if _is_session(head, name):
        return summarise(profilers.open_session(stream), settings.power)
    trace = csv_trace.open_trace(stream, _lines_of(head), name, settings.power)
    return summarise(trace, settings.power)


def _is_session(head: bytes, name: str) -> bool:
    """A .ppk2 file is a zip, whose first member's name starts at byte 30."""
    return head.startswith(b"PK") and (
        name.lower().endswith(".ppk2") or head.startswith(_SESSION_MEMBERS, 30)
    )


def _lines_of(head: bytes) -> list[str]:
    if head.startswith(b"PK\x03\x04") or head.startswith(b"ustar", 257):
        return []
    lines = decode_text(head[:HEAD_B]).split("\n")
    return lines[:-1] if len(head) >= HEAD_B else lines


# Formats with a signature come first: a power trace is known only by its header line.
STREAMED_FORMATS = (
    StreamedFormat(
        "an ELF file", limits.LOG_OR_MAP_B, "Strip its debug sections.", _is_elf, _read_elf
    ),
    StreamedFormat(
        "a packet capture",
        limits.CAPTURE_B,
        "Split it with `editcap -c`.",
        _is_capture,
        _read_capture,
    ),
    StreamedFormat(
        "a power trace",
        limits.POWER_TRACE_B,
        "Export a shorter part.",
        _is_power_trace,
        _read_power_trace,
    ),
)


def _streamed_format(head: bytes, name: str) -> StreamedFormat | None:
    """The format of a file that starts with ``head``; None for text, which the store keeps."""
    return next((each for each in STREAMED_FORMATS if each.recognises(head, name)), None)


_DEFAULTS = ReadSettings()


def read_file(
    path: str | PathLike[str], settings: ReadSettings = _DEFAULTS, name: str | None = None
) -> Reading:
    """Everything in the file at ``path``, which messages call ``name``."""
    name = name or Path(path).as_posix()
    try:
        with Path(path).open("rb") as stream:
            status = os.fstat(stream.fileno())
            if stat.S_ISREG(status.st_mode):
                return read_stream(stream, status.st_size, name, settings)
            return read_bytes(_drain(stream, name), name, settings)
    except OSError as error:
        problem = error.strerror or str(error)
        raise InputError(problem, "Check the path and its permissions.", name) from error


def read_bytes(raw: bytes, name: str, settings: ReadSettings = _DEFAULTS) -> Reading:
    """Everything in a file's bytes."""
    return read_stream(io.BytesIO(raw), len(raw), name, settings)


def read_stream(
    stream: BinaryIO, size_B: int, name: str, settings: ReadSettings = _DEFAULTS
) -> Reading:
    """Everything in a seekable stream of ``size_B`` bytes."""
    runs = []
    try:
        for batch in read_batches(stream, size_B, name, settings):
            runs += batch.runs + (batch.rows.runs() if batch.rows else [])
    except InputError as error:
        if error.path:
            raise
        raise error.at(name) from error
    return replace(batch, runs=runs)


def check_size(head: bytes, size_B: int, name: str) -> StreamedFormat | None:
    """Refuse a file over the limit of its format. Returns the format, if it is a streamed one."""
    if streamed := _streamed_format(head, name):
        limits.check_size(size_B, streamed.limit_B, streamed.what, streamed.remedy)
    elif kind := firmware.kind_of(head, name):
        problem = f"this is {kind}, which may hold secrets, so it is not read or stored here"
        raise UnknownFormatError(problem, "Give it to `pqbudget calibrate`.", name)
    elif refusal := foreign_binary(head, name):
        raise refusal
    else:
        _check_text_size(size_B, name)
    return streamed


def read_batches(
    stream: BinaryIO, size_B: int, name: str, settings: ReadSettings
) -> Iterator[Reading]:
    """Like :func:`read_stream`, in bounded memory. Only the last batch holds more than runs."""
    from .text_file import read_text

    stream.seek(0)
    head = stream.read(HEAD_B)
    stream.seek(0)
    if not (streamed := check_size(head, size_B, name)):
        yield from read_text(stream, name, settings)
        return
    reading = streamed.read(stream, head, name, settings)
    runs, reading.is_text = reading.runs, False
    # The store's rows take more memory than the runs that they come from.
    starts = range(0, len(runs), BATCH_RUNS)
    yield from (
        replace(reading, runs=runs[n : n + BATCH_RUNS], totals={}, warnings=[]) for n in starts[:-1]
    )
    yield replace(reading, runs=runs[starts[-1] if runs else 0 :])


def _check_text_size(size_B: int, name: str) -> None:
    limits.check_size(size_B, limits.LOG_OR_MAP_B, "a log or map", "Split the file.", name)


def _drain(pipe: BinaryIO, name: str) -> bytes:
    """A pipe tells no size and cannot be read twice."""
    held = io.BytesIO()
    while chunk := pipe.read(HEAD_B):
        held.write(chunk)
        _check_text_size(held.tell(), name)
    return held.getvalue()
