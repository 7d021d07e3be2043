"""Reads the new and changed files of one source into segments of the store."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from ...data import limits
from ...data.campaign import COMBINATION_KEYS
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store.manifest import Segment
from ...data.store.writer import NewParts, WriteFailedError
from ...data.text import decode_text, text_pieces
from .. import detect, serial_log
from ..labels import canonical_label, labels_in_path
from ..layout import Folder, read_folder, read_name, split_merged
from ..records import Reading, RunLabels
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
_SHAPING_KEYS = ("evidence", *COMBINATION_KEYS, "files", "patterns", "groups", "power")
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
        settings = source.settings
        self._evidence = str(settings.evidence or Grade.MEASURED)
        shaping = json.dumps([settings.values.get(key) for key in _SHAPING_KEYS])
        self._read_with = hashlib.sha256(shaping.encode()).hexdigest()[:16]
        self._default = _combination(settings.combination)
        self._rules = [(rule.matches, _combination(rule.combination)) for rule in settings.rules]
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
        prefix, may_be_plain = self._base + listing.prefix, not self._source.read_settings.patterns
        heads = read_ahead(listing.folder, listing.names, _SMALL_B)
        for name, head in zip(listing.names, heads, strict=True):
            file, batch = prefix + printable_name(name), self._batch
            try:
                if isinstance(head, OSError):
                    raise head
                is_whole = len(head) < _SMALL_B
                size_B, sha256 = (
                    (len(head), hashlib.sha256(head).hexdigest())
                    if is_whole
                    else _measure(listing.folder / name)
                )
                if not self._update.confirm(self._entry.name, file, sha256, self._read_with):
                    found = Found(file, size_B, sha256, *self._labels(folder, file, name))
                    if is_whole and may_be_plain and head.endswith(rows.PLAIN_ENDINGS):
                        batch.plain.append((found, head))
                        batch.size_B += size_B
                    else:
                        with (
                            BytesIO(head)
                            if is_whole
                            else (listing.folder / name).open("rb") as stream
                        ):
                            self._read(found, stream)
            except InputError as error:
                self._reject(error, file)
            except MemoryError:
                self._reject(
                    InputError("there is too little memory to read it", "Split the file."), file
                )
            except OSError as error:
                self._reject(unreadable(error, self._locate(file)), file)
            self._advance(1)
            if (
                len(batch.plain) >= SEGMENT_FILES
                or batch.size_B > SEGMENT_B
                or batch.rows > SEGMENT_ROWS
            ):
                self._flush()

    def _locate(self, file: str) -> str:
        return f"{self._source.location}/{file.removeprefix(self._base)}"

    def _reject(self, error: InputError, file: str) -> None:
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
        for matches, named in self._rules:
            if matches.match(file.removeprefix(self._base)):
                combination = overlay(named, combination)
        if self._default != _UNNAMED:
            combination = overlay(combination, self._default)
        return combination, run

    def _read(self, found: Found, stream: BinaryIO) -> None:
        name, positions = self._locate(found.file), Counter[RunLabels]()
        readings: Iterable[Reading] = detect.read_batches(
            stream, found.size_B, name, self._source.read_settings
        )
        if found.run is not None and found.size_B < _SMALL_B and not stream.read().strip():
            # The harness opens a run's file before the board has printed anything.
            readings = [serial_log.read("", name)]
        batches = (ReadFile(found, self._checked(found, each), positions) for each in readings)
        read = next(batches)
        if following := next(batches, None):
            self._write_alone(chain([read, following], batches), stream)
            return
        reading = read.reading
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
                raise InputError(
                    "a size is impossibly large", "Make the file again.", line=size.line
                )
        runs = [split for run in reading.runs for split in split_merged(run)]
        self._has_merged |= len(runs) > len(reading.runs)
        file, places = found.file, self._update.places
        reading.runs = runs
        reading.warnings = [each.replace(self._locate(file), file) for each in reading.warnings]
        self._summary.warnings += [
            each if each.startswith(file) else f"{file}: {each}" for each in reading.warnings
        ]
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
                    _check_unchanged(
                        _write_original(parts, heading.file_id, stream) == read.found.sha256
                    )
                self._add_segment(parts, heading, [read.found], has_runs=True)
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
        self._writing = (
            self._thread.submit(self._write, batch) if batch.plain or batch.read else None
        )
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
            self._write_tables(
                heading, found, rows.plain_log_tables(heading, found, contents, logs)
            )
        if batch.read:
            heading, found = self._heading(), tuple(file.found for file in batch.read)
            self._write_tables(heading, found, rows.reading_tables(heading, batch.read))
        return [batch.plain[n] for n in sorted(set(range(len(batch.plain))).difference(taken))]

    def _heading(self) -> Heading:
        manifest = self._writer.manifest
        ids = manifest.next_file_id, manifest.next_run_id
        return Heading(self._source.campaign, self._entry.name, self._evidence, *ids)

    def _write_tables(self, heading: Heading, found: Sequence[Found], tables: rows.Tables) -> None:
        with self._writer.new_parts() as parts:
            for name, table in tables.items():
                parts.append(name, table)
            self._add_segment(parts, heading, found, has_runs="runs" in tables)

    def _add_segment(
        self, parts: NewParts, heading: Heading, found: Sequence[Found], has_runs: bool
    ) -> None:
        manifest = self._writer.manifest
        manifest.next_file_id, manifest.next_run_id = heading.file_id + len(found), heading.run_id
        in_layout = has_runs and any(file.run is not None for file in found)
        self._update.segments.append(
            Segment(self._evidence, self._read_with, in_layout, parts.finish())
        )


def _combination(parts: dict[str, str]) -> RunLabels:
    return RunLabels(**{key: canonical_label(key, text) for key, text in parts.items()})


def _measure(path: Path) -> tuple[int, str]:
    """The size and the SHA-256 of a file. No time is spent on one that is over its limit."""
    with path.open("rb") as stream:
        size_B = os.fstat(stream.fileno()).st_size
        if size_B > limits.LOG_OR_MAP_B:
            detect.check_size(stream.read(detect.HEAD_B), size_B, path.name)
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
        parts.append(
            "texts", rows.table_from_rows("texts", [(file_id, piece, first_line, last_line, text)])
        )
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
