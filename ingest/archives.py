"""Unpacks zip and tar archives: plain files only, inside one folder only, within the limits."""

import lzma
import os
import re
import shutil
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, Self

from ..data import limits
from ..data.combination import find_protocol
from ..data.errors import InputError
from .settings import find_settings_file

_SUFFIX = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_DAMAGED = (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, struct.error)
_DEEPEST_PATH = 100
_SPLIT_IT = "Unpack it yourself and ingest the folder, or split it."


class _Member(NamedTuple):
    """``open`` is None for a link or a device."""

    name: str
    size_B: int
    open: Callable[[], IO[bytes] | None] | None


def archive_stem(name: str) -> str | None:
    """``name`` without its suffix, if that is an archive's."""
    suffix = _SUFFIX.search(name)
    return (name[: suffix.start()].strip(".") or "archive") if suffix else None


def unpack(archive: Path, folder: Path) -> list[InputError]:
    """Unpack ``archive`` into the new ``folder``, and return the members that were refused.

    An archive that is damaged or over a limit raises InputError.
    """
    folder.mkdir(parents=True)
    with archive.open("rb") as file:
        is_zip = file.read(2) == b"PK"
    refused = []
    try:
        for member in _zip_members(archive) if is_zip else _tar_members(archive):
            try:
                _write(member, folder)
            except InputError as error:
                refused.append(error.at(f"{archive}/{member.name}"))
    except InputError as error:
        raise error.at(archive) from None
    except (*_DAMAGED, EOFError, ValueError, RecursionError, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            remedy = "Check the free space of the temporary folder ($TMPDIR)."
            raise InputError(f"cannot unpack it: {error.strerror}", remedy, archive) from None
        problem = f"the archive is damaged, cut short or of another kind ({error})"
        raise InputError(problem, "Make or download it again, as zip or tar.", archive) from None
    return refused


def unpacked_root(folder: Path) -> Path:
    """The folder that was packed, if an archive unpacked into ``folder`` holds only that."""
    entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    if len(entries) == 1 and entries[0].is_dir():
        packed = entries[0]
        if not find_protocol(packed.name) or find_settings_file(packed):
            return packed
    return folder


def _write(member: _Member, folder: Path) -> None:
    name = member.name.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match(r"/|[A-Za-z]:", name):
        raise InputError("its path leads outside the archive", "Pack it with relative paths.")
    if len(parts) > _DEEPEST_PATH or any(len(os.fsencode(part)) > 255 for part in parts):
        raise InputError("its path is too long", "Pack it with a shorter one.")
    if member.open is None:
        raise InputError("it is a link or a device", "Pack the file itself.")
    remedy = "Split it, or leave it out."
    limits.check_size(member.size_B, limits.POWER_TRACE_B, "any one file", remedy)
    target = folder.joinpath(*parts)
    if not target.is_relative_to(folder):
        raise InputError("its path names a drive", "Pack it with relative paths.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        source = member.open()
        assert source is not None
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError("its path is both a file and a folder", "Pack it again.") from None
    except NotImplementedError:
        raise InputError("its compression is unsupported", "Pack it with deflate.") from None


def _check_totals(files: int, unpacked_B: int) -> None:
    if files > limits.ARCHIVE_FILES:
        problem = f"the archive holds more than the limit of {limits.ARCHIVE_FILES:,} files"
        raise InputError(problem, _SPLIT_IT)
    limits.check_size(unpacked_B, limits.ARCHIVE_UNPACKED_B, "an unpacked archive", _SPLIT_IT)


def _zip_members(archive: Path) -> Iterator[_Member]:
    _check_totals(_zip_entries(archive), 0)
    with zipfile.ZipFile(archive) as bundle:
        entries = [entry for entry in bundle.infolist() if not entry.filename.endswith(("/", "\\"))]
        # zipfile never inflates a member past its declared size.
        _check_totals(len(entries), sum(entry.file_size for entry in entries))
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError("the archive is encrypted", "Unpack it, and ingest the folder.")
        for entry in entries:
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            opener = None if is_link else partial(bundle.open, entry)
            yield _Member(entry.filename, entry.file_size, opener)


def _zip_entries(archive: Path) -> int:
    """How many entries zipfile would load, at 500 B of memory each, before it told us."""
    with archive.open("rb") as file:
        size_B = file.seek(0, 2)
        file.seek(max(0, size_B - 66_000))
        tail = file.read()
        declared = 0
        if (zip64_end := tail.rfind(b"PK\x06\x06")) >= 0 and len(tail) >= zip64_end + 56:
            declared = struct.unpack_from("<Q", tail, zip64_end + 32)[0]
        if declared > limits.ARCHIVE_FILES or size_B < 46 * limits.ARCHIVE_FILES:
            return declared
        # Large enough to hide more entries than it declares.
        file.seek(0)
        return sum(block.count(b"PK\x01\x02") for block in iter(lambda: file.read(1 << 22), b""))


class _CheckedHeader(tarfile.TarInfo):
    """tarfile would load an extended header of any size, and take a bad one for the end."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            header = super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise EOFError(error) from None
        if header.size < 0:
            raise ValueError("a size is negative")
        if header.type in b"xXgLK":
            limits.check_size(header.size, limits.LINE_B, "a member's header", "Pack it again.")
        return header


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive, tarinfo=_CheckedHeader) as bundle:
        files = unpacked_B = 0
        while entry := bundle.next():
            bundle.members.clear()  # type: ignore[attr-defined]
            files, unpacked_B = files + 1, unpacked_B + entry.size
            _check_totals(files, unpacked_B)
            if not entry.isdir():
                opener = partial(bundle.extractfile, entry) if entry.isfile() else None
                yield _Member(entry.name, entry.size, opener)
        # A compressed stream proves its checksum only at its end, past the padding.
        bundle.fileobj.read(1 << 20)
