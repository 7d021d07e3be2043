"""The formats that are read straight from the disk, and whose content the store does not keep.

Listing a format in ``STREAMED_FORMATS`` is all that ``ingest`` and ``inspect`` need.
"""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from ..data import limits
from ..data.text import decode_text
from .pcap import is_capture
from .power.columns import find_trace_header
from .records import Reading
from .settings import ReadSettings

HEAD_B = 65_536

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


def streamed_format(head: bytes, name: str) -> StreamedFormat | None:
    """The format of a file that starts with ``head``; None for text, which the store keeps."""
    return next((each for each in STREAMED_FORMATS if each.recognises(head, name)), None)
