"""Reads the new and changed files of one source into segments of the store."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from ...data import limits
from ...data.errors import InputError
from ...data.store.manifest import Segment
from ...data.store.writer import NewParts, WriteFailedError
from ...data.text import decode_text, text_pieces
from .. import detect, serial_log
from ..labels import labels_in_path
from ..layout import Folder, read_folder, read_name, split_merged
from ..records import Reading, RunLabels
from ..settings import SHAPING_KEYS
from . import rows
from .campaign_update import CampaignUpdate
from .rows import Found, Heading, ReadFile, overlay
from .sources import Listing, Source, printable_name, unreadable

# A segment is rewritten whole when one of its files changes, and is built in memory.
SEGMENT_FILES = 32_768
SEGMENT_B = 16_000_000
SEGMENT_ROWS = 300_000

_SMALL_B = 16_384
_PIECE_B = 1 << 22
_LARGEST_SIZE_B = 2**53
_UNNAMED = RunLabels()
_OPEN_AT_ONCE = 48
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_advise = getattr(os, "posix_fadvise", None)


@dataclass
class _Batch:
    """``plain`` files look like plain logs, and are still unparsed."""

    plain: list[tuple[Found, bytes]] = field(default_factory=list)
    read: list[ReadFile] = field(default_factory=list)
    size_B: int = 0
    rows: int = 0


class Intake:
    """Reads files on one thread, while a second one writes the batch before.

    Only one batch is written at a time, so ids and memory do not depend on which is faster.
    """

    def __init__(
        self, source: Source, update: CampaignUpdate, advance: Callable[[float], None]
    ) -> None:
        self._source, self._update, self._advance = source, update, advance
        self._writer, self._summary = update.writer, update.summary
        self._entry, self._base = update.entry_for(source)
        self._settings = settings = source.settings
        shaping = json.dumps([settings.values.get(key) for key in SHAPING_KEYS])
        self._read_with = hashlib.sha256(shaping.encode()).hexdigest()[:16]
        self._batch = _Batch()
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[list[tuple[Found, bytes]]] | None = None
        self._has_merged = self._has_network_folders = False

    def run(self) -> None:
        """Returns only when nothing is being written, so that the lock can be given up."""
        with self._thread:
            for listing in self._source.listings:
                self._take(listing)
            self._drain()
        if self._has_merged and self._has_network_folders:
            self._summary.warnings.append(
                f"{self._source.location} holds both merged and per-network logs. If they are the "
                "same runs, each now counts twice: ingest one kind alone, under a new name."
            )

    def _take(self, listing: Listing) -> None:
        folder = read_folder(listing.folder.parent.name, listing.folder.name)
        self._has_network_folders |= folder.sure_network is not None
        prefix = self._base + listing.prefix
        heads = read_ahead(listing.folder, listing.names, _SMALL_B)
        for name, head in zip(listing.names, heads, strict=True):
            file, batch = prefix + printable_name(name), self._batch
            try:
                if isinstance(head, OSError):
                    raise head
                self._take_file(listing.folder, name, file, folder, head)
            except (InputError, MemoryError, OSError) as error:
                self._reject(error, file)
            self._advance(1)
            is_large = batch.size_B > SEGMENT_B or batch.rows > SEGMENT_ROWS
            if is_large or len(batch.plain) >= SEGMENT_FILES:
                self._flush()

    def _take_file(self, parent: Path, name: str, file: str, folder: Folder, head: bytes) -> None:
        if is_whole := len(head) < _SMALL_B:
            size_B, sha256 = len(head), hashlib.sha256(head).hexdigest()
        else:
            size_B, sha256 = _measure(parent / name)
        if self._update.confirm(self._entry.name, file, sha256, self._read_with):
            return
        found = Found(file, size_B, sha256, *self._labels(folder, file, name))
        has_patterns = self._settings.for_readers.patterns
        if is_whole and not has_patterns and head.endswith(rows.PLAIN_ENDINGS):
            self._batch.plain.append((found, head))
            self._batch.size_B += size_B
            return
        with BytesIO(head) if is_whole else (parent / name).open("rb") as stream:
            self._read(found, stream)

    def _locate(self, file: str) -> str:
        return f"{self._source.location}/{file.removeprefix(self._base)}"

    def _reject(self, error: InputError | MemoryError | OSError, file: str) -> None:
        if isinstance(error, MemoryError):
            error = InputError("there is too little memory to read it", "Split the file.")
        elif isinstance(error, OSError):
            error = unreadable(error, file)
        remedy = error.remedy
        if self._update.holds(self._entry.name, file):
            remedy += " The store keeps the file's earlier version."
        placed = InputError(error.problem, remedy, self._locate(file), error.line)
        self._summary.reject(self._source.campaign, placed)

    def _labels(self, folder: Folder, file: str, name: str) -> tuple[RunLabels, int | None]:
        """What a file's path says of it, over campaign.toml's defaults and under its rules."""
        if in_layout := read_name(folder, name):
            combination, run = in_layout
        else:
            combination, run = RunLabels(folder.protocol, network=folder.sure_network), None
        if "=" in file or "=" in self._source.location:
            combination = overlay(RunLabels(**labels_in_path(self._locate(file))), combination)
        for matches, named in self._settings.rules:
            if matches.match(file.removeprefix(self._base)):
                combination = overlay(named, combination)
        if self._settings.labels != _UNNAMED:
            combination = overlay(combination, self._settings.labels)
        return combination, run

    def _read(self, found: Found, stream: BinaryIO) -> None:
        name, positions = self._locate(found.file), Counter[RunLabels]()
        readings = detect.read_batches(stream, found.size_B, name, self._settings.for_readers)
        if found.run is not None and found.size_B < _SMALL_B and not stream.read().strip():
            # The harness opens a run's file before the board has printed anything.
            readings = iter([serial_log.read("", name)])
        batches = (ReadFile(found, self._checked(found, each), positions) for each in readings)
        read = next(batches)
        if not (reading := read.reading).is_last:
            self._write_alone(chain([read], batches), stream)
            return
        if reading.is_text:
            stream.seek(0)
            raw = stream.read(found.size_B + 1)
            _check_unchanged(hashlib.sha256(raw).hexdigest() == found.sha256)
            text = decode_text(raw)
            read = read._replace(text=text, original=None if text.encode() == raw else raw)
        else:
            _check_unchanged(stream.seek(0, os.SEEK_END) == found.size_B)
            read = read._replace(text=reading.listing)
        self._batch.read.append(read)
        self._batch.size_B += len(read.text or "") + len(read.original or b"")
        self._batch.rows += len(reading.sizes) + len(reading.primitives) + 10
        self._batch.rows += sum(len(run.measurements) + 1 for run in reading.runs)

    def _checked(self, found: Found, reading: Reading) -> Reading:
        """``reading`` with a run for each network of a merged log, after noting its warnings."""
        for size in reading.sizes:
            if abs(size.flash_B or 0) + abs(size.ram_B or 0) > _LARGEST_SIZE_B:
                problem = "a size is impossibly large"
                raise InputError(problem, "Make the file again.", line=size.line)
        runs = [split for run in reading.runs for split in split_merged(run)]
        self._has_merged |= len(runs) > len(reading.runs)
        file, places = found.file, self._update.places
        reading.runs = runs
        reading.warnings = [each.replace(self._locate(file), file) for each in reading.warnings]
        placed = (each if each.startswith(file) else f"{file}: {each}" for each in reading.warnings)
        self._summary.warnings += placed
        places.setdefault(found.combination, file)
        # A capture's names come from code points, so they are never mistyped.
        for run in runs if reading.is_text else ():
            if run.combination not in places:
                places[run.combination] = f"{file}: line {run.line}"
        return reading

    def _write_alone(self, batches: Iterator[ReadFile], stream: BinaryIO) -> None:
        """Write a long file into a segment of its own, a batch at a time."""
        # Not an OSError, which would reject this file and go on: a full disk ends the ingest.
        try:
            self._drain()
            heading, shown = self._heading(), 0.0
            with self._writer.new_parts() as parts:
                for read in batches:
                    tables = rows.reading_tables(heading, [read])
                    file_row = tables.pop("files")
                    for name, table in tables.items():
                        parts.append(name, _without_dictionaries(table))
                    share = stream.tell() / read.found.size_B
                    self._advance(share - shown)
                    shown = share
                self._advance(-shown)
                parts.append("files", file_row)
                if (listing := read.reading.listing) is not None:
                    _write_text(parts, heading.file_id, BytesIO(listing.encode()))
                elif _write_text(parts, heading.file_id, stream) != read.found.sha256:
                    sha256 = _write_original(parts, heading.file_id, stream)
                    _check_unchanged(sha256 == read.found.sha256)
                self._add_segment(parts, heading, has_runs=True)
        except OSError as error:
            raise WriteFailedError(error.strerror or error) from error

    def _drain(self) -> None:
        self._flush()
        while self._batch.read or self._writing:
            self._flush()

    def _flush(self) -> None:
        """Wait for the batch before, and start on this one."""
        batch, self._batch = self._batch, _Batch()
        not_plain = self._writing.result() if self._writing else []
        is_empty = not (batch.plain or batch.read)
        self._writing = None if is_empty else self._thread.submit(self._write, batch)
        for found, _ in batch.plain:
            self._update.places.setdefault(found.combination, found.file)
        for found, raw in not_plain:
            try:
                self._read(found, BytesIO(raw))
            except InputError as error:
                self._reject(error, found.file)

    def _write(self, batch: _Batch) -> list[tuple[Found, bytes]]:
        """Returns the files that only looked like plain logs."""
        logs = rows.parse_plain_logs([raw for _, raw in batch.plain])
        if taken := logs.taken.tolist():
            found, contents = zip(*(batch.plain[position] for position in taken), strict=True)
            heading = self._heading()
            self._write_tables(heading, rows.plain_log_tables(heading, found, contents, logs))
        if batch.read:
            heading = self._heading()
            self._write_tables(heading, rows.reading_tables(heading, batch.read))
        return [batch.plain[n] for n in sorted(set(range(len(batch.plain))).difference(taken))]

    def _heading(self) -> Heading:
        manifest = self._writer.manifest
        ids = manifest.next_file_id, manifest.next_run_id
        return Heading(self._source.campaign, self._entry.name, self._settings.evidence.value, *ids)

    def _write_tables(self, heading: Heading, tables: rows.Tables) -> None:
        with self._writer.new_parts() as parts:
            for name, table in tables.items():
                parts.append(name, table)
            self._add_segment(parts, heading, has_runs="runs" in tables)

    def _add_segment(self, parts: NewParts, heading: Heading, has_runs: bool) -> None:
        manifest, finished = self._writer.manifest, parts.finish()
        manifest.next_file_id = heading.file_id + finished["files"].rows
        manifest.next_run_id = heading.run_id
        shape = heading.evidence, self._read_with, has_runs and heading.in_layout
        self._update.segments.append(Segment(*shape, finished))


def _measure(path: Path) -> tuple[int, str]:
    """The size and the SHA-256 of a file. No time is spent on one that is over its limit."""
    with path.open("rb") as stream:
        size_B = os.fstat(stream.fileno()).st_size
        if size_B > limits.LOG_OR_MAP_B:
            detect.kind_of(stream.read(detect.HEAD_B), size_B, path.name)
            stream.seek(0)
        return size_B, hashlib.file_digest(stream, "sha256").hexdigest()


def _check_unchanged(unchanged: bool) -> None:
    """Refuse a file whose rows may not be those of its checksum."""
    if not unchanged:
        raise InputError("it changed while it was read", "Ingest it again once it is complete.")


def _without_dictionaries(table: pa.Table) -> pa.Table:
    """``table`` in plain types, which are the same for every batch of a view."""
    types = [(each.name, getattr(each.type, "value_type", each.type)) for each in table.schema]
    return table.cast(pa.schema(types))


def _write_text(parts: NewParts, file_id: int, stream: BinaryIO) -> str:
    """Returns the SHA-256 of the text in UTF-8."""
    digest, first_line = hashlib.sha256(), 1
    for piece, text in enumerate(text_pieces(stream, _PIECE_B)):
        last_line = first_line + text.count("\n")
        row = file_id, piece, first_line, last_line, text
        parts.append("texts", rows.table_from_rows("texts", [row]))
        digest.update(text.encode())
        first_line = last_line
    return digest.hexdigest()


def _write_original(parts: NewParts, file_id: int, stream: BinaryIO) -> str:
    """Returns the SHA-256 of the bytes."""
    digest = hashlib.sha256()
    stream.seek(0)
    for piece, content in enumerate(iter(lambda: stream.read(_PIECE_B), b"")):
        parts.append("originals", rows.table_from_rows("originals", [(file_id, piece, content)]))
        digest.update(content)
    return digest.hexdigest()


def read_ahead(folder: Path, names: list[str], head_B: int) -> Iterator[bytes | OSError]:
    """The first bytes of each file, or why it cannot be read.

    Files are opened ahead of their turn, so that the disk works on many at once. It avoids open(),
    which makes seven system calls: most of a large campaign's time goes here.
    """
    prefix = f"{folder}{os.sep}"
    for start in range(0, len(names), _OPEN_AT_ONCE):
        opened: list[int | OSError] = []
        for name in names[start : start + _OPEN_AT_ONCE]:
            try:
                opened.append(descriptor := os.open(prefix + name, _OPEN_FLAGS))
            except OSError as error:
                opened.append(error)
                continue
            if _advise:
                with suppress(OSError):
                    _advise(descriptor, 0, head_B, os.POSIX_FADV_WILLNEED)
        yield from [_read_and_close(each, head_B) for each in opened]


def _read_and_close(opened: int | OSError, size_B: int) -> bytes | OSError:
    if isinstance(opened, OSError):
        return opened
    try:
        return os.read(opened, size_B)
    except OSError as error:
        return error
    finally:
        os.close(opened)
