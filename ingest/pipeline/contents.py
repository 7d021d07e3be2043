"""Compares what stored files hold: their text, and their measurements.

A measurement is known by a fingerprint of its values. Equal values can be chance, so between files
of different names it takes several in a row to show that they are the same measurements.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...data.store.manifest import CampaignEntry, Segment
from ...data.store.writer import Writer
from ..archives import archive_stem
from ..records import RunLabels

Ids = NDArray[np.int64]

COPY_MARK = re.compile(r" ?\(\d+\)|[ _-]*(?:copy|kopie|copie|copia|backup)(?: of |[ _-]?\d*)", re.I)
_NUMBER_IN_NAME = re.compile(r"(\d+)Z?(?:\.[A-Za-z]\w*)?$")
# Measurements in a row that cannot be equal by chance: each of its own value, or of any values.
_ENOUGH_UNIQUE, _ENOUGH = 3, 30
# Different values in a file that is known again by less: by its times alone, or in another order.
_ENOUGH_FOR_A_FILE = 5
_TIMES = ("handshake_ms", "cycles_connect")
MOST_COMPARED = 16
# For each table of measurements, the columns that give one its key, its labels and its values.
_KINDS = {
    "runs": ("run_id", RunLabels._fields, ("metric", "value")),
    "primitives": ("line", ("algorithm", "implementation"), ("operation", "metric", "value")),
    "power_events": ("start_s", RunLabels._fields, ("duration_s", "charge_mC", "peak_mA")),
}


class StoredFile(NamedTuple):
    """A row of the view ``files``. ``folder`` is the location of its source; an upload has none."""

    file_id: int
    source: str
    file: str
    sha256: str
    size_B: int
    folder: str
    segment: Segment

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]

    @property
    def place(self) -> str:
        return f"{self.folder.rstrip('/')}/{self.file}" if self.folder else self.file

    @property
    def is_packed(self) -> bool:
        return any(map(archive_stem, self.folder.split("/")))


Files = list[StoredFile]
ById = dict[int, StoredFile]


def segments_of(files: Iterable[StoredFile]) -> list[Segment]:
    """The segments that hold ``files``, each once."""
    return list({id(file.segment): file.segment for file in files}.values())


def stored_files(
    writer: Writer, campaign: CampaignEntry, segments: Iterable[Segment]
) -> Iterator[StoredFile]:
    """The files in some segments of ``campaign``."""
    folders = {source.name: source.location for source in campaign.sources}
    for segment in segments:
        for batch in writer.read([segment], "files", list(StoredFile._fields[:5])):
            for file_id, source, *rest in zip(*batch.to_pydict().values(), strict=True):
                yield StoredFile._make((file_id, intern(source), *rest, folders[source], segment))


def starts_with(path: Path, file: StoredFile) -> bool:
    """Whether ``path`` is a file that starts with the bytes of ``file``."""
    digest, left_B = hashlib.sha256(), file.size_B
    with suppress(OSError), path.open("rb") as stream:
        while block := stream.read(min(left_B, 1 << 20)):
            digest.update(block)
            left_B -= len(block)
    return digest.hexdigest() == file.sha256


class Measurements(NamedTuple):
    """Runs, benchmark results and power events, by file and in order. ``key`` finds their rows."""

    file_id: Ids
    key: Ids
    fingerprint: Ids
    labels: Ids


def keys_of(table: str, rows: pa.Table) -> Ids:
    """A run's key is its id. Any other measurement's is negative, and made of its file and line."""
    if table in ("runs", "measurements"):
        return np.asarray(rows["run_id"])
    position = rows["line"] if table == "primitives" else pc.multiply(rows["start_s"], 100)
    file_ids: Ids = np.asarray(rows["file_id"])
    return -(file_ids << 29) + np.asarray(position, float).astype(np.int64) % (1 << 29)


def _hashes(rows: pa.Table, columns: Iterable[str]) -> Ids:
    hashes = np.zeros(len(rows), np.int64)
    for column in (rows[name].combine_chunks() for name in columns):
        if column.type == pa.string():
            coded = column.fill_null("").dictionary_encode()
            codes = [zlib.crc32(text.encode()) for text in coded.dictionary.to_pylist()]
            bits = np.array(codes, np.int64)[coded.indices.to_numpy()]
        else:
            bits = column.fill_null(0).to_numpy().view(np.int64)
        for value in (bits, bits >> 32):
            hashes = (hashes ^ value) * np.int64(0x2545F4914F6CDD1D)
            hashes ^= hashes >> 29
    return hashes


def _measurements(writer: Writer, segments: list[Segment], only_times: bool) -> Measurements:
    """Takes 32 bytes a measurement, and a campaign may have millions, so it makes no copies."""
    parts = [part for each in segments for name, part in each.parts.items() if name in _KINDS]
    whole, end = np.zeros((4, sum(part.rows for part in parts)), np.int64), 0
    for segment, (table, (key, labels, values)) in product(segments, _KINDS.items()):
        start = end
        for rows in writer.read([segment], table, ["file_id", key, *labels]):
            keys, first = np.unique(keys_of(table, rows), return_index=True)
            columns = np.asarray(rows["file_id"])[first], keys, _hashes(rows, labels)[first]
            whole[[0, 1, 3], end : end + len(keys)] = columns
            end += len(keys)
        own = whole[:, start:end]
        _sort_by(own, 1)
        value_table = "measurements" if table == "runs" else table
        for rows in writer.read([segment], value_table, ["file_id", key, *values]):
            numbers = rows.drop_null() if table == "runs" else rows
            if only_times and table == "runs":
                numbers = numbers.filter(pc.is_in(numbers["metric"], pa.array(_TIMES)))
            positions = np.searchsorted(own[1], keys_of(table, numbers))
            np.add.at(own[2], positions, _hashes(numbers, values))
    _sort_by(whole[:, :end], 0)
    return Measurements(*whole[:, :end])


def _sort_by(columns: Ids, key: int) -> None:
    if (columns[key, 1:] < columns[key, :-1]).any():
        order = np.argsort(columns[key], kind="stable")
        for column in columns:
            column[:] = column[order]


class Contents:
    """What the files of some segments hold. Each kind of fact is loaded when it is first needed."""

    def __init__(self, writer: Writer, segments: list[Segment]) -> None:
        self._writer, self._segments = writer, segments
        self._texts = lru_cache(maxsize=4)(lambda n: self._by_file([segments[n]], "files", "text"))

    def _by_file(self, segments: list[Segment], table: str, *columns: str) -> dict[int, Any]:
        """Some columns of each file's first row."""
        firsts: dict[int, Any] = {}
        for rows in self._writer.read(segments, table, ["file_id", *columns]):
            for row in zip(*rows.to_pydict().values(), strict=True):
                firsts.setdefault(row[0], row[1:])
        return firsts

    @cached_property
    def labels(self) -> dict[int, tuple[str | None, ...]]:
        """What its path and campaign.toml say of each file, and what it benchmarks."""
        paths = self._by_file(self._segments, "files", *RunLabels._fields)
        timed = self._by_file(self._segments, "primitives", "algorithm", "implementation")
        return {each: paths[each] + timed.get(each, (None, None)) for each in paths}

    @cached_property
    def _run_counts(self) -> Counter[int]:
        return count_runs(self._writer, self._segments)

    def run_number(self, file: StoredFile) -> str | None:
        """The number that ends the name of one run's file."""
        count, number = self._run_counts[file.file_id], _NUMBER_IN_NAME.search(file.name)
        is_one_run = count == 1 or (count and file.segment.harness_layout)
        return number[1] if number and is_one_run and not COPY_MARK.search(file.name) else None

    @cached_property
    def measured_ids(self) -> set[int]:
        """The files that hold any measurement."""
        others = (self._by_file(self._segments, name) for name in _KINDS if name != "runs")
        return set(self._run_counts).union(*others)

    @cached_property
    def build_ids(self) -> set[int]:
        """The files that hold only sizes."""
        return self._by_file(self._segments, "sizes").keys() - self.measured_ids

    def extends(self, file: StoredFile, other: StoredFile) -> bool:
        """Whether the text of ``file`` starts with all of the text of ``other``."""
        if file.size_B < other.size_B:
            return False
        own, start = self._pieces(file), ""
        for piece in self._pieces(other):
            while piece and len(start) < len(piece) and (more := next(own, None)):
                start += more
            if piece is None or not start.startswith(piece):
                return False
            start = start[len(piece) :]
        return True

    def _start_alike(self, one: StoredFile, other: StoredFile, lines: int) -> bool:
        starts = ((next(self._pieces(each)) or "").split("\n", lines) for each in (one, other))
        return next(starts)[:lines] == next(starts)[:lines]

    def _pieces(self, file: StoredFile) -> Iterator[str | None]:
        """None for a file whose text is not kept."""
        (text,) = self._texts(self._segments.index(file.segment))[file.file_id]
        is_long = False
        for rows in self._writer.read([file.segment] if text is None else [], "texts"):
            for piece in rows.filter(pc.equal(rows["file_id"], file.file_id))["text"].to_pylist():
                is_long = True
                yield piece
        if not is_long:
            yield text

    @cached_property
    def all(self) -> Measurements:
        return _measurements(self._writer, self._segments, only_times=False)

    @cached_property
    def _times(self) -> Ids:
        return _measurements(self._writer, self._segments, only_times=True).fingerprint.copy()

    @cached_property
    def is_taken(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.all.key), bool)

    def _span(self, file_id: int) -> Ids:
        return np.arange(*np.searchsorted(self.all.file_id, [file_id, file_id + 1]))

    def of(self, file: StoredFile) -> Ids:
        """The positions in :attr:`all` of the measurements that ``file`` still holds."""
        span = self._span(file.file_id)
        return span[~self.is_taken[span]]

    def taken_keys(self, file: StoredFile) -> Ids:
        return self.all.key[np.setdiff1d(self._span(file.file_id), self.of(file))]

    @cached_property
    def _order(self) -> Ids:
        return np.argsort(self.all.fingerprint, kind="stable")

    def _equal_to(self, position: int) -> Ids:
        """Other files' measurements with the same values. If those are many, only files' first."""
        file_ids, _, prints, _ = self.all
        first = np.searchsorted(prints, prints[position], "left", self._order)
        last = np.searchsorted(prints, prints[position], "right", self._order)
        equal = self._order[first:last]
        equal = equal[(file_ids[equal] != file_ids[position]) & ~self.is_taken[equal]]
        if len(equal) > MOST_COMPARED:
            equal = equal[file_ids[equal] != file_ids[equal - 1]]
        return np.asarray(equal, np.int64)

    def files_starting_like(self, new: Ids) -> list[int]:
        equal = self._equal_to(new[0])[:MOST_COMPARED] if len(new) else new
        return list(dict.fromkeys(self.all.file_id[equal].tolist()))

    def repeated(self, file: StoredFile, own: Files, versions: Files, live: ById) -> Ids:
        """The stored measurements that ``file`` repeats.

        ``own`` are the same file as it was stored last, and ``versions`` as it was before that.
        """
        new = self.of(file)
        found, unused = new[:0], {each.file_id: each for each in (*own, *versions)}
        while len(rest := new[len(found) :]):
            stretches = [
                self._start_or_end(rest, each, only_start=len(found) > 0 or each not in own)
                for each in unused.values()
            ]
            for start in self._equal_to(rest[0])[:MOST_COMPARED]:
                if (other := live.get(self.all.file_id[start])) and start not in found:
                    # A file that began like this one may have given its first measurements away.
                    goes_on = len(found) > 0 and self._start_alike(file, other, len(found) + 1)
                    stretches.append(self._sure_stretch(rest, file, other, start, goes_on))
            unclaimed = (each[~np.isin(each, found)] for each in stretches)
            if not len(longest := max(unclaimed, key=len, default=rest[:0])):
                break
            found = np.concatenate([found, longest])
            unused.pop(self.all.file_id[longest[0]], None)
        if own and len(rest):
            found = np.union1d(found, self._edited(self.of(own[0]), new, found))
        if len(rest) > _ENOUGH_UNIQUE:
            found = np.union1d(found, self._enclosed(rest, file, live))
        # Runs that printed no value are all alike, so alone they show nothing.
        return found if self.all.fingerprint[found].any() else found[:0]

    def _edited(self, old: Ids, new: Ids, found: Ids) -> Ids:
        """The measurements of ``old`` that are still in its file, beyond those ``found``."""
        prints, left, rest = self.all.fingerprint, np.setdiff1d(old, found), new[len(found) :]
        different = len(np.unique(prints[old]))
        # Rows were sorted, or a column came or went.
        if len(old) <= len(new) and different >= _ENOUGH_FOR_A_FILE:
            if np.array_equal(np.sort(prints[old]), np.sort(prints[new[: len(old)]])):
                return old
            is_varied = len(np.unique(times := self._times[old])) >= _ENOUGH_FOR_A_FILE
            if is_varied and np.array_equal(times, self._times[new[: len(old)]]):
                return old
        # Rows were deleted, added or corrected: most are still there, in their order.
        _, at_old, at_new = np.intersect1d(prints[left], prints[rest], return_indices=True)
        in_order = np.array_equal(np.argsort(at_old), np.argsort(at_new))
        is_most = len(old) - len(left) + len(at_old) >= max(_ENOUGH_UNIQUE, 0.6 * len(old))
        return left[at_old] if in_order and is_most and different == len(old) else left[:0]

    @cached_property
    def _firsts(self) -> tuple[Ids, Ids]:
        """The sorted fingerprints that files start with, and where each comes first."""
        firsts = np.flatnonzero(np.diff(self.all.file_id, prepend=0))
        prints, at = np.unique(self.all.fingerprint[firsts], return_index=True)
        return prints, firsts[at]

    def _enclosed(self, new: Ids, file: StoredFile, live: ById) -> Ids:
        """The measurements of files that lie whole inside ``new``, such as an earlier excerpt."""
        prints, found = self.all.fingerprint, [new[:0]]
        values, at, counts = np.unique(prints[new], return_index=True, return_counts=True)
        values, at = values[counts == 1], at[counts == 1]
        firsts = self._firsts[1].take(np.searchsorted(self._firsts[0], values), mode="clip")
        for n in np.flatnonzero(prints[firsts] == values):
            if other := live.get(self.all.file_id[firsts[n]]):
                stretch = self._sure_stretch(new[at[n] :], file, other, firsts[n], goes_on=False)
                is_rare = np.isin(prints[stretch], values).sum() >= _ENOUGH_UNIQUE
                found += [stretch] if is_rare and len(stretch) == len(self.of(other)) else []
        return np.concatenate(found)

    def _start_or_end(self, new: Ids, file: StoredFile, only_start: bool) -> Ids:
        """The longest start or end of ``file`` that ``new`` starts with."""
        old, prints = self.of(file), self.all.fingerprint
        start = old[: self._common_length(old, new)]
        for at in () if only_start else np.flatnonzero(prints[old] == prints[new[0]]):
            if len(old) - at <= len(start):
                break
            if self._common_length(old[at:], new) == len(old) - at:
                return old[at:]
        return start

    def _sure_stretch(
        self, new: Ids, file: StoredFile, other: StoredFile, start: int, goes_on: bool
    ) -> Ids:
        """The measurements from ``start`` on that ``new`` repeats, if that cannot be chance."""
        old, labels = self.of(other), self.all.labels
        stretch = old[old >= start]
        stretch = stretch[: self._common_length(stretch, new)]
        is_relabelled = not np.array_equal(labels[stretch], labels[new[: len(stretch)]])
        if is_relabelled and not (self.is_backup(file, other) or self.is_backup(other, file)):
            return stretch[:0]
        values, counts = np.unique(self.all.fingerprint[old], return_counts=True)
        repeats = self.all.fingerprint[stretch]
        is_sure = (
            np.isin(repeats, values[counts == 1]).sum() >= _ENOUGH_UNIQUE
            or (len(stretch) >= _ENOUGH and len(np.unique(repeats)) >= _ENOUGH_UNIQUE)
            or (goes_on and start == old[0])
        )
        return stretch if is_sure else stretch[:0]

    def is_backup(self, file: StoredFile, of: StoredFile) -> bool:
        """Whether its path shows ``file`` to be a backup, which may lack a corrected label."""
        unmarked = {COPY_MARK.sub("", each.place) for each in (file, of)}
        is_marked = len(unmarked) == 1 and len(file.place) > len(of.place)
        is_packed = file.name == of.name and file.is_packed and not of.is_packed
        return (is_marked or is_packed) and self.labels[file.file_id] == self.labels[of.file_id]

    def _common_length(self, one: Ids, other: Ids) -> int:
        shorter, prints = min(len(one), len(other)), self.all.fingerprint
        for length in (min(shorter, 64), shorter):
            if len(unequal := np.flatnonzero(prints[one[:length]] != prints[other[:length]])):
                return int(unequal[0])
        return shorter


def count_runs(writer: Writer, segments: list[Segment], failed: bool = False) -> Counter[int]:
    """How many runs each file holds, by its id; or how many that ``failed``."""
    counts: Counter[int] = Counter()
    for rows in writer.read(segments, "runs", ["file_id", "ok"]):
        ids = np.asarray(rows["file_id"])
        ids, each = np.unique(ids[~np.asarray(rows["ok"])] if failed else ids, return_counts=True)
        counts.update(dict(zip(ids.tolist(), each.tolist(), strict=True)))
    return counts
