"""Reads the new and changed files of one source into segments of the store."""

import hashlib
import json
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ...data.campaign import COMBINATION_KEYS
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store.manifest import Segment, SourceEntry
from ...data.store.writer import Writer
from ..labels import canonical_label, labels_in_path
from ..layout import Folder, read_folder, read_name
from ..records import Combination
from . import bulk
from .loading import SMALL_B, load, read_large, read_small
from .read_ahead import ReadAhead
from .rows import Found, overlay
from .segments import Batch, SegmentWriter
from .sources import Source, printable_name
from .summary import IngestSummary
from .unknown_names import UnknownNames
from .walk import Listing, unreadable

# A segment is rewritten whole when one of its files changes, and is built in memory.
SEGMENT_FILES = 32_768
SEGMENT_B = 16_000_000
SEGMENT_ROWS = 300_000

_SHAPING_KEYS = ("evidence", *COMBINATION_KEYS, "files", "patterns", "groups", "power")
_UNNAMED = Combination()


class Intake:
    """Call :meth:`take` with each listing, then :meth:`finish`, and always :meth:`close`."""

    def __init__(
        self,
        writer: Writer,
        source: Source,
        entry: SourceEntry,
        base: str,
        summary: IngestSummary,
        names: UnknownNames,
    ) -> None:
        self._writer, self._source, self._entry, self._base = writer, source, entry, base
        self._summary, self._names = summary, names
        self._counts = summary.of(source.campaign)
        settings = source.settings
        evidence = str(settings.evidence or Grade.MEASURED)
        shaping = json.dumps([settings.values.get(key) for key in _SHAPING_KEYS])
        read_with = hashlib.sha256(shaping.encode()).hexdigest()[:16]
        self._default = _combination(settings.combination)
        self._rules = [(rule.matches, _combination(rule.combination)) for rule in settings.rules]
        self._has_patterns = "patterns" in settings.values
        writer.check(entry)
        # A file that was read with other settings counts as changed.
        self._stored = {
            file: sha256 if segment.read_with == read_with else ""
            for segment in entry.segments
            for file, sha256 in writer.digests(segment)
        }
        self._replaced: list[str] = []
        self._segments: list[Segment] = []
        self._batch = Batch()
        self._output = SegmentWriter(writer, source.campaign, entry.name, evidence, read_with)
        self._has_merged = self._has_network_folders = False

    def take(self, listing: Listing, advance: Callable[[], None] | None) -> None:
        """Read the files of one folder, calling ``advance`` after each."""
        with closing(ReadAhead(listing.folder, listing.names, SMALL_B)) as files:
            self._take(listing, files, advance)

    def _take(self, listing: Listing, files: ReadAhead, advance: Callable[[], None] | None) -> None:
        folder = read_folder(listing.folder.parent.name, listing.folder.name)
        self._has_network_folders |= folder.sure_network is not None
        prefix = self._base + listing.prefix
        for name in listing.names:
            file, batch = prefix + printable_name(name), self._batch
            try:
                raw, size_B, sha256 = load(listing.folder, name, files.head(name))
                if self._stored.get(file) == sha256:
                    self._counts.unchanged += 1
                else:
                    found = Found(file, size_B, sha256, *self._place(folder, file, name))
                    if raw and raw.endswith(bulk.ENDINGS) and not self._has_patterns:
                        batch.plain.append(found)
                        batch.plain_contents.append(raw)
                        batch.size_B += size_B
                    else:
                        self._read_one(found, listing.folder / name if raw is None else raw)
            except InputError as error:
                self._reject(error, file)
            except OSError as error:
                self._reject(unreadable(error, self._locate(file)), file)
            if advance:
                advance()
            if (
                len(batch.plain) >= SEGMENT_FILES
                or batch.size_B > SEGMENT_B
                or batch.rows > SEGMENT_ROWS
            ):
                self._flush()

    def finish(self) -> bool:
        """Put the new segments in the source's entry. Returns whether any row changed."""
        self._flush()
        while self._batch.read or not self._output.is_idle:
            self._flush()
        removed = self._now_ignored()
        self._counts.removed += len(removed)
        if unwanted := self._replaced + removed:
            self._entry.segments = self._writer.without(self._entry.segments, unwanted)
        self._entry.segments += self._segments
        if self._has_merged and self._has_network_folders:
            self._summary.warnings.append(
                f"{self._source.location} holds both merged and per-network logs. If they are the "
                "same runs, each now counts twice: ingest one kind alone, under a new name."
            )
        return bool(self._segments or removed)

    def close(self) -> None:
        self._output.close()

    def _now_ignored(self) -> list[str]:
        """The stored files that campaign.toml has since disowned."""
        if not (ignored := self._source.settings.ignored):
            return []
        inside = (file for file in self._stored if file.startswith(self._base))
        return [file for file in inside if ignored.match(file.removeprefix(self._base))]

    def _locate(self, file: str) -> str:
        return f"{self._source.location}/{file.removeprefix(self._base)}"

    def _reject(self, error: InputError, file: str) -> None:
        remedy = error.remedy
        if file in self._stored:
            remedy += " The store keeps the file's earlier version."
        placed = InputError(error.problem, remedy, self._locate(file), error.line)
        self._summary.reject(self._source.campaign, placed)

    def _place(self, folder: Folder, file: str, name: str) -> tuple[Combination, int | None]:
        """What a file's path says of it, over campaign.toml's defaults and under its rules."""
        if in_layout := read_name(folder, name):
            combination, run = in_layout
        else:
            combination, run = Combination(folder.protocol, network=folder.sure_network), None
        if "=" in file or "=" in self._source.location:
            combination = overlay(Combination(**labels_in_path(self._locate(file))), combination)
        for matches, named in self._rules:
            if matches.match(file.removeprefix(self._base)):
                combination = overlay(named, combination)
        if self._default != _UNNAMED:
            combination = overlay(combination, self._default)
        return combination, run

    def _read_one(self, found: Found, content: bytes | Path) -> None:
        name, settings = self._locate(found.file), self._source.read_settings
        try:
            if isinstance(content, Path):
                read = read_large(found, content, name, settings)
            else:
                read = read_small(found, content, name, settings)
        except MemoryError:
            raise InputError("there is too little memory to read it", "Split the file.") from None
        reading = read.reading
        self._summary.warnings += [
            warning if warning.startswith(found.file) else f"{found.file}: {warning}"
            for warning in reading.warnings
        ]
        self._counts.failed_runs += sum(run.status != "ok" for run in reading.runs)
        self._batch.read.append(read)
        self._has_merged |= read.merged
        self._batch.size_B += len(read.text or "")
        self._batch.rows += len(reading.sizes) + len(reading.primitives) + 10
        self._batch.rows += sum(len(run.measurements) + 1 for run in reading.runs)

    def _flush(self) -> None:
        batch, self._batch = self._batch, Batch()
        written = self._output.exchange(batch)
        self._names.note(batch)
        replaced = [file for file in written.files if file in self._stored]
        self._segments += written.segments
        self._replaced += replaced
        self._counts.replaced += len(replaced)
        self._counts.added += len(written.files) - len(replaced)
        self._counts.runs += written.runs
        for found, raw in written.not_plain:
            try:
                self._read_one(found, raw)
            except InputError as error:
                self._reject(error, found.file)


def _combination(parts: dict[str, str]) -> Combination:
    return Combination(**{key: canonical_label(key, text) for key, text in parts.items()})
