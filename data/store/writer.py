"""Changes a store: all or nothing, one writer at a time.

New rows go into new files, which no reader sees until the manifest names them. What a
killed writer leaves behind, the next one sweeps away.
"""

import errno
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from ..errors import InputError
from . import manifest as disk
from .manifest import MANIFEST, CampaignEntry, Manifest, Part, Segment, load_manifest, sync_folder
from .schema import TABLES

LOCK = "writer.lock"

SMALL_SEGMENT_B = 1_000_000
MOST_SMALL_SEGMENTS = 4

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_REWRITTEN_AT_ONCE_B = 16_000_000


Change = Callable[[str, pa.Table], pa.Table]
"""Gets the name of a table and some of its rows, and returns the rows to keep."""


class WriteFailedError(Exception):
    """Carries a failed write past a caller's handling of OSError, and ends the transaction."""


class Writer:
    """An open transaction. Change ``manifest``; it is committed if the block ends well."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest

    def new_parts(self) -> "closing[NewParts]":
        """The files of a new segment."""
        self.manifest.next_part += 1
        return closing(NewParts(self.folder, self.manifest.next_part - 1))

    def check(self, campaign: CampaignEntry) -> None:
        """Refuse to build on a damaged file."""
        for part in campaign.parts():
            if damage := disk.find_damage(self.folder, campaign.name, part):
                raise damage

    def read(
        self, segments: Iterable[Segment], name: str, columns: list[str] | None = None
    ) -> Iterator[pa.Table]:
        """The rows that ``segments`` have in the table ``name``, as they were batched."""
        for part in (segment.parts[name] for segment in segments if name in segment.parts):
            with (self.folder / part.path).open("rb") as file:
                parquet = pq.ParquetFile(file, pre_buffer=False)
                for group in range(parquet.num_row_groups):
                    yield parquet.read_row_group(group, columns, use_threads=False)

    def rewrite(self, segments: list[Segment], change: Change = lambda name, rows: rows) -> Segment:
        """One new segment with the rows of ``segments``, which must have the same settings."""
        with self.new_parts() as parts:
            for name in dict.fromkeys(name for segment in segments for name in segment.parts):
                held: list[pa.Table] = []
                for table in self.read(segments, name):
                    held.append(change(name, table))
                    if sum(each.nbytes for each in held) > _REWRITTEN_AT_ONCE_B:
                        parts.append(name, pa.concat_tables(held))
                        held = []
                if held:
                    parts.append(name, pa.concat_tables(held))
            return replace(segments[0], parts=parts.finish())

    def compact(self, campaign: CampaignEntry) -> None:
        """Merge small segments, since a query pays for every file that it opens."""
        alike: dict[tuple[str, str, bool], list[Segment]] = {}
        for segment in campaign.segments:
            if sum(part.size_B for part in segment.parts.values()) < SMALL_SEGMENT_B:
                key = (segment.evidence, segment.read_with, segment.harness_layout)
                alike.setdefault(key, []).append(segment)
        for small in alike.values():
            if len(small) > MOST_SMALL_SEGMENTS:
                others = [each for each in campaign.segments if each not in small]
                campaign.segments = [*others, self.rewrite(small)]

    def remove(self, campaigns: Collection[CampaignEntry]) -> None:
        """Commit the removal of ``campaigns`` at once, even on a full disk."""
        names = {campaign.name for campaign in campaigns}
        self.manifest.campaigns = [one for one in self.manifest.campaigns if one.name not in names]
        if self._save_if_there_is_space():
            return
        for campaign in campaigns:
            (self.folder / campaign.removal_mark).touch()
        os.utime(self.folder / MANIFEST)  # Open readers watch this file.
        sync_folder(self.folder)
        _sweep(self.folder, self.manifest)
        self._save_if_there_is_space()

    def _save_if_there_is_space(self) -> bool:
        try:
            _commit(self.folder, self.manifest)
        except OSError as error:
            if error.errno not in _NO_SPACE:
                raise
            return False
        return True

    def roll_back(self) -> None:
        """Forget every change of this transaction."""
        self.manifest = load_manifest(self.folder)


@contextmanager
def writing(folder: Path, on_wait: Callable[[], None] | None = None) -> Iterator[Writer]:
    """A transaction on the store in ``folder``, which is created if need be."""
    load_manifest(folder)  # Not even a lock file may appear in a store that is refused.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder, on_wait):
            writer = Writer(folder, load_manifest(folder))
            if not (folder / MANIFEST).exists():
                disk.save_manifest(folder, writer.manifest)
            _sweep(folder, writer.manifest)
            try:
                yield writer
                if writer.manifest != load_manifest(folder):
                    _commit(folder, writer.manifest)
            finally:
                _sweep(folder, load_manifest(folder))
    except (OSError, WriteFailedError) as error:
        raise InputError(
            f"cannot write the store: {getattr(error, 'strerror', None) or error}",
            "It holds what it held before. Check the free disk space and the permissions, or "
            "name another store with --store.",
            folder,
        ) from error


def _locked(folder: Path, on_wait: Callable[[], None] | None) -> AbstractContextManager[object]:
    lock = FileLock(folder / LOCK)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        if on_wait:
            on_wait()
        return lock.acquire()


def _commit(folder: Path, manifest: Manifest) -> None:
    sync_folder(folder)
    disk.save_manifest(folder, manifest)
    for mark in folder.glob(disk.REMOVAL_MARKS):
        mark.unlink()


def _sweep(folder: Path, committed: Manifest) -> None:
    """Delete the parts that the committed manifest does not name."""
    named = {part.path for part in committed.parts()}
    for view in TABLES:
        for path in (folder / view).glob("part-*.parquet"):
            name = f"{view}/{path.name}"
            if name not in named and disk.PART_NAME.fullmatch(name):
                # Windows will not delete a file that a reader has open; the next writer will.
                with suppress(PermissionError):
                    path.unlink()


# Showing one log reads one row group, so those that hold text are small.
_ROW_GROUP_ROWS = {"files": 8_192, "originals": 8_192}
_MOSTLY_DISTINCT = {"text", "content", "sha256", "value", "run_id", "file_id"}
_LOOKED_UP = ["campaign", "file_id", "run_id", "first_line", "last_line"]


class NewParts:
    """Call :meth:`append` with the rows, then :meth:`finish`, and always :meth:`close`."""

    def __init__(self, folder: Path, number: int) -> None:
        self._folder, self._number = folder, number
        self._open: dict[str, tuple[BinaryIO, pq.ParquetWriter]] = {}
        self._rows: dict[str, int] = {}

    def append(self, name: str, table: pa.Table) -> None:
        """Add rows to the part of the table ``name``. They must have its first rows' types."""
        if not table.num_rows:
            return
        if name not in self._open:
            (self._folder / name).mkdir(exist_ok=True)
            file = (self._folder / self._path(name)).open("wb")
            self._open[name] = file, _parquet_writer(file, table.schema)
        self._open[name][1].write_table(table, _ROW_GROUP_ROWS.get(name))
        self._rows[name] = self._rows.get(name, 0) + table.num_rows

    def finish(self) -> dict[str, Part]:
        """Wait until the disk has every part, and describe them for the manifest."""
        parts = {}
        for name, (file, writer) in self._open.items():
            writer.close()
            file.flush()
            os.fsync(file.fileno())
            sync_folder(self._folder / name)
            path = self._path(name)
            parts[name] = Part(path, self._rows[name], *disk.measure_file(self._folder / path))
        return parts

    def close(self) -> None:
        """After a failure, such as a full disk, the unfinished files are left for the sweep."""
        for file, writer in self._open.values():
            with suppress(OSError, pa.ArrowException):
                writer.close()
            writer.is_open = False
            with suppress(OSError):
                file.close()

    def _path(self, name: str) -> str:
        return f"{name}/part-{self._number:06}.parquet"


def _parquet_writer(file: BinaryIO, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=[name for name in schema.names if name not in _MOSTLY_DISTINCT],
        dictionary_pagesize_limit=1 << 24,
        write_statistics=_LOOKED_UP,
        write_batch_size=1 << 16,
        store_schema=False,
    )
