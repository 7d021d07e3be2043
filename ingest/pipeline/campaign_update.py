"""What one ingest does to one campaign: which files come, and which leave."""

import os
import shlex
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.campaign import FILE_NAME
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.formatting import counted
from ...data.store.manifest import CampaignEntry, Segment, SourceEntry, describe_campaign
from ...data.store.snapshot import bundled_campaigns
from ...data.store.writer import Writer
from ..archives import archive_stem
from ..records import RunLabels
from . import contents
from .contents import COPY_MARK, Files, Ids, StoredFile, segments_of, stored_files
from .identity import Matcher, Matches
from .report import IngestSummary
from .sources import Source, unused_name

_CONDITIONS = ("clock_MHz", "board", "evidence")
_OF_ONE_FOLDER = (*RunLabels._fields, "files", "ignore", "name")
_MEASURED = ("runs", "measurements", "primitives")


class Options(NamedTuple):
    """``asks``: an upload with other contents under a stored name raises NameClashError."""

    replace: bool = False
    uploaded: bool = False
    asks: bool = False


class NameClashError(InputError):
    """An upload has other contents under a stored file's name, so the user must choose."""


class CampaignUpdate:
    """New and changed files are written first. Only :meth:`finish` decides what each one is.

    ``segments`` takes their rows, and ``places`` the first place that names each combination.
    """

    def __init__(self, writer: Writer, name: str, options: Options, summary: IngestSummary) -> None:
        self.writer, self.summary, self._options = writer, summary, options
        self.segments: list[Segment] = []
        self.places: dict[RunLabels, str] = {}
        self._counts = summary.of(name)
        campaigns = writer.manifest.campaigns
        self._entry = entry = next((c for c in campaigns if c.name == name), CampaignEntry(name))
        if entry not in campaigns:
            campaigns.append(entry)
        writer.check(entry)
        self._before = describe_campaign(entry) if entry.segments else None
        self._earlier_sources = [] if options.replace else list(entry.sources)
        self._stored = list(stored_files(writer, entry, entry.segments))
        self._kept_ids = set(entry.kept_file_ids)
        current = (file for file in self._stored if file.file_id not in self._kept_ids)
        self._by_name = {(file.source, file.file): file for file in current}
        self._seen_ids: set[int] = set()
        self._ignored_ids: set[int] = set()
        self._archives: set[str] = set()

    def entry_for(self, source: Source) -> tuple[SourceEntry, str]:
        """The entry of the folder or archive that holds ``source``, and the path down to it.

        ``source`` takes the stored settings that no campaign.toml of its own overrides.
        """
        entries, uploaded = self._entry.sources, self._options.uploaded
        if uploaded:
            unused = (each for each in entries if each.name not in self._archives)
            holders = [(e, "") for e in unused if (e.name, e.location) == (source.name, "")]
        else:
            holders = [(e, base) for e in entries if (base := _path_inside(e, source)) is not None]
        if not holders:
            name = unused_name(source.name, {each.name for each in entries})
            entries.append(SourceEntry(name, "" if uploaded else source.location))
        entry, base = min(holders, key=lambda holder: len(holder[1]), default=(entries[-1], ""))
        self._inherit(source, entry)
        outer = entry.settings if base else {}
        self._check_clocks([outer, source.settings.values])
        entry.settings = outer | source.settings.values
        if source.unpacked:
            self._archives.add(entry.name)
        return entry, base

    def _inherit(self, source: Source, entry: SourceEntry) -> None:
        if not (self._before and self._earlier_sources):
            return
        stored = self._before.settings
        if source.settings.is_stated:
            source.inherit({key: stored[key] for key in _CONDITIONS if key in stored})
            return
        # Labels and globs describe one folder, or an archive that is downloaded again.
        name = COPY_MARK.sub("", source.name) if source.unpacked or self._options.uploaded else None
        same = [e for e in self._earlier_sources if e is entry or COPY_MARK.sub("", e.name) == name]
        shared = {key: value for key, value in stored.items() if key not in _OF_ONE_FOLDER}
        source.inherit(shared | (same[-1].settings if same else {}))

    def apply_ignore(self, source: Source) -> None:
        """Take out the stored files that the campaign.toml of ``source`` now ignores."""
        if ignored := source.settings.ignored:
            root = "" if self._options.uploaded else f"{source.location.rstrip('/')}/"
            own = (file for file in self._stored if file.place.startswith(root))
            self._ignored_ids |= _ids(f for f in own if ignored.match(f.place.removeprefix(root)))

    def holds(self, source: str, file: str) -> bool:
        return (source, file) in self._by_name

    def confirm(self, source: str, file: str, sha256: str, read_with: str) -> bool:
        """Whether the file is stored with these bytes and settings already."""
        old = None if self._options.replace else self._by_name.get((source, file))
        if old is None or old.sha256 != sha256 or old.segment.read_with != read_with:
            return False
        self._seen_ids.add(old.file_id)
        return True

    def finish(self, is_named: bool) -> None:
        """Apply the rules, count and compact. ``is_named``: the user chose the campaign."""
        entry, counts, writer = self._entry, self._counts, self.writer
        read = list(stored_files(writer, entry, self.segments))
        is_replaced = self._options.replace and bool(read)
        leaving = _ids(self._stored) if is_replaced else self._ignored_ids - self._seen_ids
        staying = [file for file in self._stored if file.file_id not in leaving]
        current = [file for file in staying if file.file_id not in self._kept_ids]
        matches = Matches()
        if read:
            matches = Matcher(writer, staying, read, self._is_gone).match(
                [file for file in current if file.file_id not in self._seen_ids],
                [file for file in staying if file.file_id in self._kept_ids],
                keeps_builds=self._options.uploaded,
            )
        if self._options.asks and matches.earlier_versions:
            raise self._question(matches.earlier_versions, read)
        runs_before = entry.rows("runs")
        self._count(matches, [file for file in self._stored if file.file_id in leaving])

        dropped = leaving | matches.dropped_file_ids
        segments = self._without([*self._stored, *read], dropped, matches.repeated_keys)
        if segments != entry.segments:
            entry.segments = segments
            entry.ingested_at = datetime.now(UTC).isoformat(timespec="seconds")
        entry.kept_file_ids = sorted((self._kept_ids | _ids(matches.earlier_versions)) - dropped)
        names = {file.source for file in (*staying, *read) if file.file_id not in dropped}
        entry.sources = [source for source in entry.sources if source.name in names]
        counts.new_runs = entry.rows("runs") - runs_before + counts.displaced_runs
        writer.compact(entry)
        if counts.read:
            self._report(matches, is_named)

    def _is_gone(self, file: StoredFile) -> bool:
        # An archive is always read whole, so a member that was not confirmed has left it.
        if file.source in self._archives or not file.folder:
            return file.source in self._archives and file.file_id not in self._seen_ids
        path = Path(file.place)
        return not contents.starts_with(path, file) and not any(map(os.path.isfile, path.parents))

    def _count(self, matches: Matches, leaving: Files) -> None:
        counts, added, changed = self._counts, matches.new, matches.changed
        counts.unchanged = len(self._seen_ids) + len(matches.moved) + len(matches.copies)
        counts.moved = sum((a.place, a.file) != (b.place, b.file) for a, b in matches.moved)
        if self._options.replace:
            digests, places = {file.sha256 for file in leaving}, {file.place for file in leaving}
            given = {file.sha256 for file in added}
            leaving = [file for file in leaving if file.sha256 not in given]
            different = [file for file in added if file.sha256 not in digests]
            counts.unchanged += len(added) - len(different)
            changed = [file for file in different if file.place in places]
            added = [file for file in different if file.place not in places]
        counts.added, counts.replaced = len(added), len(changed)
        counts.removed = len(leaving) - len(changed) * self._options.replace
        counts.runs = self._runs_in([*added, *changed])
        counts.failed_runs = self._runs_in([*added, *changed], failed=True)
        counts.displaced_runs = self._runs_in(leaving)

    def _runs_in(self, files: Files, failed: bool = False) -> int:
        runs = contents.count_runs(self.writer, segments_of(files), failed)
        return sum(runs[file.file_id] for file in files)

    def _without(self, files: Files, file_ids: set[int], keys: dict[int, Ids]) -> list[Segment]:
        """The segments of ``files``, less some files and measurements. Few need to be rewritten."""
        touched = segments_of(f for f in files if f.file_id in file_ids or f.file_id in keys)
        dropped_ids = np.fromiter(file_ids, np.int64)
        dropped_keys = np.concatenate([[0], *(keys[each] for each in keys.keys() - file_ids)])

        def remaining(table: str, rows: pa.Table) -> pa.Table:
            leaves = np.isin(rows["file_id"], dropped_ids)
            if table in _MEASURED:
                leaves |= np.isin(contents.keys_of(table, rows), dropped_keys)
            return rows.filter(~leaves)

        kept = segments_of(file for file in files if file.file_id not in file_ids)
        return [self.writer.rewrite([one], remaining) if one in touched else one for one in kept]

    def _question(self, clashes: Files, read: Files) -> NameClashError:
        given = {file.sha256 for file in read}
        unseen = (file for file in self._stored if file.file_id not in self._seen_ids)
        going = [file for file in unseen if file.sha256 not in given]
        return NameClashError(
            f"The campaign {self._entry.name} already has {_some(clashes)}, with other contents",
            f"Nothing was changed. Keep both, type another name, or replace the campaign. "
            f"Replacing deletes {counted(len(going), 'file')} "
            f"with {counted(self._runs_in(going), 'run')}: {_some(going)}.",
        )

    def _check_clocks(self, settings: Iterable[dict[str, object]]) -> None:
        if len({each.get("clock_MHz") for each in settings} - {None}) > 1:
            self._warn(
                "its folders give different values for clock_MHz, but a campaign has one clock, so "
                "some times will be wrong. Ingest each under its own name."
            )

    def _report(self, matches: Matches, is_named: bool) -> None:
        """Say what the user could not expect, and what the campaign's results will rest on."""
        entry, before, campaign = self._entry, self._before, describe_campaign(self._entry)
        self._counts.evidence = str(campaign.evidence)
        for key in _CONDITIONS if before else ():
            values = (getattr(each, key) or "unknown" for each in (before, campaign))
            old, new = (str(value).removesuffix(".0") for value in values)
            if old != new:
                self._warn(f"{key} changed from {old} to {new}, for the stored runs too.")
        if earlier := matches.earlier_versions:
            self._warn(
                f"what {_some(earlier)} held before stays in the store. --replace keeps only the "
                f"files that you give."
            )
        if matches.copies:
            copy, original = matches.copies[0]
            self._warn(
                f"files that add nothing, because they are copies: {len(matches.copies):,}. For "
                f"example, {copy.file} repeats {original.source}/{original.file}."
            )
        if not before and (bundled := bundled_campaigns().get(entry.name)):
            self._warn(
                f"this is the name of a bundled campaign, whose "
                f"{bundled.rows('runs'):,} runs are now hidden in this store. "
                f"`pqbudget remove {shlex.quote(entry.name)}` brings them back; then ingest with "
                f"another --campaign."
            )
        self._check_clocks(source.settings for source in entry.sources)
        if campaign.defaults_taken:
            self._warn(
                f"using defaults for: {'; '.join(campaign.defaults_taken)}. A {FILE_NAME} in its "
                f"folder can say otherwise."
            )
            if campaign.defaults_taken == [f"evidence = {Grade.MEASURED}"]:
                self.summary.routine.add(self.summary.warnings[-1])
        if len(grades := sorted({segment.evidence for segment in entry.segments})) > 1:
            self._warn(
                f"it mixes {' and '.join(grades)} files, so as a whole it counts as "
                f"{campaign.evidence}"
            )
        old_sources = [each for each in entry.sources if each in self._earlier_sources]
        if matches.new and not is_named and 0 < len(old_sources) < len(entry.sources):
            self._warn(
                f"it already holds files from {old_sources[-1].location or 'an upload'}, and "
                f"those of {entry.sources[-1].location} join them. --campaign NAME keeps folders "
                f"apart, and --replace drops the earlier files."
            )

    def _warn(self, warning: str) -> None:
        self.summary.warnings.append(f"{self._entry.name}: {warning}")


def _ids(files: Iterable[StoredFile]) -> set[int]:
    return {file.file_id for file in files}


def _some(files: Files) -> str:
    names = ", ".join(file.file for file in files[:10])
    return names + (f" and {len(files) - 10:,} more" if len(files) > 10 else "")


def _path_inside(entry: SourceEntry, source: Source) -> str | None:
    """The path from ``entry`` down to ``source``, if there is one that enters no archive."""
    outer, inner = f"{entry.location.rstrip('/')}/", f"{source.location.rstrip('/')}/"
    if not entry.location or not inner.startswith(outer):
        return None
    path = inner.removeprefix(outer)
    return None if source.unpacked and any(map(archive_stem, path.split("/"))) else path
