"""Gets one file from the disk to its reader, and spends no memory on one over a limit."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...data import limits
from ...data.errors import InputError
from ...data.text import decode_text
from .. import detect, serial_log
from ..layout import split_merged
from ..records import Reading
from ..settings import ReadSettings
from .rows import Found, ReadFile

SMALL_B = 16_384

_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_LARGEST_SIZE_B = 2**53


@contextmanager
def folder_handle(folder: Path) -> Iterator[int | None]:
    """A handle that spares :func:`load` the search for the folder, where the system has one."""
    try:
        handle = os.open(folder, os.O_RDONLY) if os.open in os.supports_dir_fd else None
    except OSError:
        handle = None
    try:
        yield handle
    finally:
        if handle is not None:
            os.close(handle)


def load(folder: Path, handle: int | None, name: str) -> tuple[bytes | None, int, str]:
    """The content of a file if it is small, its size and its SHA-256."""
    # Three system calls, where open() makes seven: most of a large campaign's time goes here.
    descriptor = os.open(folder / name if handle is None else name, _OPEN_FLAGS, dir_fd=handle)
    try:
        head = os.read(descriptor, SMALL_B)
    finally:
        os.close(descriptor)
    if len(head) < SMALL_B:
        return head, len(head), hashlib.sha256(head).hexdigest()
    with (folder / name).open("rb") as stream:
        size_B = os.fstat(stream.fileno()).st_size
        if size_B > limits.LOG_OR_MAP_B:
            if detect.is_power_trace(stream.read(detect.HEAD_B), name):
                remedy = "Export a shorter part."
                limits.check_size(size_B, limits.POWER_TRACE_B, "a power trace", remedy)
            else:
                limits.check_size(size_B, limits.LOG_OR_MAP_B, "a log or map", "Split the file.")
            stream.seek(0)
        return None, size_B, hashlib.file_digest(stream, "sha256").hexdigest()


def read_small(found: Found, raw: bytes, name: str, settings: ReadSettings) -> ReadFile:
    """Read a file that is in memory. Messages call it ``name``."""
    if found.run is not None and not raw.strip():
        # The harness opens a run's file before the board has printed anything.
        reading = serial_log.read("", name)
    else:
        reading = detect.read_bytes(raw, name, settings)
    return _for_the_store(found, decode_text(raw) if _has_text(reading) else None, reading, name)


def read_large(found: Found, path: Path, name: str, settings: ReadSettings) -> ReadFile:
    """Read a file from the disk. Its text is loaded only once a reader has accepted it."""
    reading = detect.read_file(path, settings, name)
    text, unchanged = None, path.stat().st_size == found.size_B
    if unchanged and _has_text(reading):
        raw = path.read_bytes()
        text, unchanged = decode_text(raw), hashlib.sha256(raw).hexdigest() == found.sha256
    if not unchanged:
        raise InputError("it changed while it was read", "Ingest it again once it is complete.")
    return _for_the_store(found, text, reading, name)


def _has_text(reading: Reading) -> bool:
    is_power_trace = "samples" in reading.totals
    return not (is_power_trace or detect.is_binary_format(reading.format))


def _for_the_store(found: Found, text: str | None, reading: Reading, name: str) -> ReadFile:
    for size in reading.sizes:
        if abs(size.flash_B or 0) + abs(size.ram_B or 0) > _LARGEST_SIZE_B:
            raise InputError("a size is impossibly large", "Make the file again.", line=size.line)
    runs = [split for run in reading.runs for split in split_merged(run)]
    merged = len(runs) > len(reading.runs)
    reading.runs = runs
    reading.warnings = [warning.replace(name, found.file) for warning in reading.warnings]
    return ReadFile(found, text, reading, merged)
