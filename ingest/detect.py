"""Recognises a file by its content, and hands it to its reader."""

import io
import os
import stat
from collections import deque
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from ..data import limits
from ..data.errors import InputError
from ..data.text import decode_text
from .blocks import line_blocks
from .faults import as_warnings
from .power.columns import find_trace_header
from .records import Reading
from .settings import ReadSettings
from .terminal import lines_ending_in_doubt, without_ci_stamps
from .unknown import UnknownFormatError, foreign_binary, unknown_text

__all__ = [
    "HEAD_B",
    "UnknownFormatError",
    "is_binary_format",
    "is_power_trace",
    "read_bytes",
    "read_file",
    "read_stream",
]

HEAD_B = 65_536

_DEFAULTS = ReadSettings()
_SESSION_MEMBERS = (b"session.raw", b"minimap.raw")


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
    try:
        return _read(stream, size_B, name, settings)
    except InputError as error:
        if error.path:
            raise
        raise error.at(name) from error


def is_power_trace(head: bytes, name: str) -> bool:
    """Whether a file that starts with ``head`` is a power trace, and so must be streamed."""
    return _is_session(head, name) or find_trace_header(_lines_of(head)) is not None


def is_binary_format(format_name: str) -> bool:
    """Whether files of a format have no text and no lines."""
    return format_name in ("elf", "ppk2")


def _read(stream: BinaryIO, size_B: int, name: str, settings: ReadSettings) -> Reading:
    head = stream.read(HEAD_B)
    stream.seek(0)
    if head.startswith(b"\x7fELF"):
        from .sizes import elf

        limits.check_size(size_B, limits.LOG_OR_MAP_B, "an ELF file", "Strip its debug sections.")
        return elf.read(stream, settings.groups)
    if is_power_trace(head, name):
        limits.check_size(size_B, limits.POWER_TRACE_B, "a power trace", "Export a shorter part.")
        return _read_trace(stream, head, name, settings)
    if refusal := foreign_binary(head, name):
        raise refusal
    _check_text_size(size_B, name)
    if size_B > limits.LINE_B:
        deque(line_blocks(stream), maxlen=0)
        stream.seek(0)
    return _read_text(without_ci_stamps(decode_text(stream.read(size_B))), name, settings)


def _read_text(text: str, name: str, settings: ReadSettings) -> Reading:
    from .log_readers import READERS
    from .sizes.readers import read_map, read_summary

    if reading := read_map(text, name, settings.groups):
        return reading
    readers: list[Any] = [settings.patterns, *READERS]
    for reader in filter(None, readers):
        if reader.recognises(text, name):
            log: Reading = reader.read(text, name)
            _warn_of_lost_digits(log, text)
            _add_sizes(log, text, name, settings)
            return log
    if reading := read_summary(text, name, settings.groups):
        return reading
    raise unknown_text(text, name)


def _warn_of_lost_digits(log: Reading, text: str) -> None:
    if doubtful := set(lines_ending_in_doubt(text)):
        read = {each.line for run in log.runs for each in run.measurements}
        read |= {each.line for each in log.primitives}
        problem = "a stray byte follows the value, and may have been one of its digits"
        log.warnings += as_warnings([(line, problem) for line in sorted(doubtful & read)])


def _add_sizes(log: Reading, text: str, name: str, settings: ReadSettings) -> None:
    """One terminal session may hold a build and then a run."""
    from .sizes.readers import read_summary

    try:
        sizes = read_summary(text, name, settings.groups)
    except InputError as error:
        log.warnings.append(f"the sizes in this log are left out: {error}")
        return
    if sizes:
        log.sizes += sizes.sizes
        log.totals |= sizes.totals
        log.warnings += sizes.warnings


def _read_trace(stream: BinaryIO, head: bytes, name: str, settings: ReadSettings) -> Reading:
    from .power import csv_trace, ppk2
    from .power.summary import summarise

    if _is_session(head, name):
        return summarise(ppk2.open_trace(stream), settings.power)
    trace = csv_trace.open_trace(stream, _lines_of(head), name, settings.power)
    return summarise(trace, settings.power)


def _is_session(head: bytes, name: str) -> bool:
    """A .ppk2 file is a zip, whose first member's name starts at byte 30."""
    return head.startswith(b"PK") and (
        name.lower().endswith(".ppk2") or head.startswith(_SESSION_MEMBERS, 30)
    )


def _lines_of(head: bytes) -> list[str]:
    if head.startswith((b"PK\x03\x04", b"\x7fELF")) or head.startswith(b"ustar", 257):
        return []
    lines = decode_text(head[:HEAD_B]).split("\n")
    return lines[:-1] if len(head) >= HEAD_B else lines


def _check_text_size(size_B: int, name: str) -> None:
    limits.check_size(size_B, limits.LOG_OR_MAP_B, "a log or map", "Split the file.", name)


def _drain(pipe: BinaryIO, name: str) -> bytes:
    """A pipe tells no size and cannot be read twice."""
    held = io.BytesIO()
    while chunk := pipe.read(HEAD_B):
        held.write(chunk)
        _check_text_size(held.tell(), name)
    return held.getvalue()
