"""Changes a store: all or nothing, one writer at a time.

New rows go into new files, which no reader sees until the manifest names them. What a
killed writer leaves behind, the next one sweeps away.
"""

import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from ..errors import InputError
from .arrays import from_values
from .manifest import (
    MANIFEST,
    PART_NAME,
    Manifest,
    Part,
    Segment,
    SourceEntry,
    check_part,
    load_manifest,
    save_manifest,
    sync_folder,
    write_durably,
)
from .schema import STORED

LOCK = "writer.lock"

# Showing one log reads one row group, so those that hold text are small.
_ROW_GROUP_ROWS = {"files": 8_192}
_MOSTLY_DISTINCT = {"text", "sha256", "value", "run_id", "file_id"}
_LOOKED_UP = ["campaign", "file_id", "run_id"]


class Writer:
    """An open transaction. Change ``manifest``; it is committed if the block ends well."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder = folder
        self.manifest = manifest

    def take_ids(self, files: int, runs: int) -> tuple[int, int]:
        """Reserve so many ids, and return the first of each kind."""
        first = self.manifest.next_file_id, self.manifest.next_run_id
        self.manifest.next_file_id += files
        self.manifest.next_run_id += runs
        return first

    def write_parts(self, tables: Mapping[str, pa.Table]) -> dict[str, Part]:
        """Write a Parquet file for each view that has rows."""
        number = self.manifest.next_part
        self.manifest.next_part += 1
        return {
            view: self._write_part(view, number, table)
            for view, table in tables.items()
            if table.num_rows
        }

    def _write_part(self, view: str, number: int, table: pa.Table) -> Part:
        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            compression="zstd",
            row_group_size=_ROW_GROUP_ROWS.get(view),
            use_dictionary=[name for name in table.column_names if name not in _MOSTLY_DISTINCT],
            dictionary_pagesize_limit=1 << 24,
            write_statistics=_LOOKED_UP,
            write_batch_size=1 << 16,
            store_schema=False,
        )
        content = memoryview(sink.getvalue())
        name = f"{view}/part-{number:06}.parquet"
        (self.folder / view).mkdir(exist_ok=True)
        write_durably(self.folder / name, content)
        sync_folder(self.folder / view)
        return Part(name, table.num_rows, len(content), zlib.crc32(content))

    def check(self, source: SourceEntry) -> None:
        """Refuse to build on a damaged file."""
        for segment in source.segments:
            for part in segment.parts.values():
                check_part(self.folder, part)

    def digests(self, segment: Segment) -> Iterator[tuple[str, str]]:
        """The path and SHA-256 of each input file in ``segment``."""
        table = self._read(segment.parts["files"], ["file", "sha256"])
        return zip(table["file"].to_pylist(), table["sha256"].to_pylist(), strict=True)

    def without(self, segments: list[Segment], files: Collection[str]) -> list[Segment]:
        """``segments`` less every row of ``files``. Only those that hold any are rewritten."""
        unwanted = from_values(list(files))
        remaining = []
        for segment in segments:
            index = self._read(segment.parts["files"], ["file", "file_id"])
            dropped_ids = index["file_id"].filter(pc.is_in(index["file"], unwanted))
            if len(dropped_ids) == 0:
                remaining.append(segment)
            elif len(dropped_ids) < len(index):
                tables = {}
                for view, part in segment.parts.items():
                    table = self._read(part)
                    tables[view] = table.filter(pc.invert(pc.is_in(table["file_id"], dropped_ids)))
                remaining.append(replace(segment, parts=self.write_parts(tables)))
        return remaining

    def _read(self, part: Part, columns: list[str] | None = None) -> pa.Table:
        with (self.folder / part.path).open("rb") as file:
            return pq.ParquetFile(pa.BufferReader(file.read())).read(columns)


@contextmanager
def writing(folder: Path, on_wait: Callable[[], None] | None = None) -> Iterator[Writer]:
    """A transaction on the store in ``folder``, which is created if need be."""
    load_manifest(folder)  # Not even a lock file may appear in a store that is refused.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder, on_wait):
            before = load_manifest(folder)
            if not (folder / MANIFEST).exists():
                save_manifest(folder, before)
            _sweep(folder)
            writer = Writer(folder, deepcopy(before))
            try:
                yield writer
                if writer.manifest != before:
                    sync_folder(folder)
                    save_manifest(folder, writer.manifest)
            finally:
                _sweep(folder)
    except OSError as error:
        raise InputError(
            f"cannot write the store: {error.strerror or error}",
            "It holds what it held before. Check the free disk space and the permissions, or "
            "name another store with --store.",
            folder,
        ) from error


@contextmanager
def _locked(folder: Path, on_wait: Callable[[], None] | None) -> Iterator[None]:
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _sweep(folder: Path) -> None:
    """Delete the parts that the committed manifest does not name."""
    named = {part.path for part in load_manifest(folder).parts()}
    for view in STORED:
        for path in (folder / view).glob("part-*.parquet"):
            name = f"{view}/{path.name}"
            if name not in named and PART_NAME.fullmatch(name):
                # Windows will not delete a file that a reader has open; the next writer will.
                with suppress(PermissionError):
                    path.unlink()
