"""What one ingest does to one campaign: which files come, and which leave."""

import os
import shlex
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...data.campaign import COMBINATION_KEYS, FILE_NAME
from ...data.errors import InputError
from ...data.store.manifest import CampaignEntry, Segment, SourceEntry, describe_campaign
from ...data.store.snapshot import bundled_campaigns
from ...data.store.writer import Writer
from ..archives import archive_stem
from ..records import RunLabels
from .contents import COPY_MARK, Ids, StoredFile, count_runs, keys_of, starts_with, stored_files
from .identity import Matcher, Matches
from .report import IngestSummary
from .sources import Source

_CONDITIONS = ("clock_MHz", "board", "evidence")
_OF_ONE_FOLDER = (*COMBINATION_KEYS, "files", "ignore", "name")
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
        if not any(entry.name == name for entry in campaigns):
            campaigns.append(CampaignEntry(name))
        self._entry = entry = next(entry for entry in campaigns if entry.name == name)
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
        inside = [(entry, _path_inside(entry, source)) for entry in entries if not uploaded]
        inside += [
            (entry, "")
            for entry in entries
            if uploaded
            and (entry.name, entry.location) == (source.name, "")
            and entry.name not in self._archives
        ]
        if holders := [(entry, base) for entry, base in inside if base is not None]:
            entry, base = min(holders, key=lambda holder: len(holder[1]))
        else:
            taken = {entry.name for entry in entries}
            names = (source.name if n == 1 else f"{source.name} ({n})" for n in count(1))
            entry, base = (
                SourceEntry(
                    next(n for n in names if n not in taken), "" if uploaded else source.location
                ),
                "",
            )
            entries.append(entry)
        self._inherit(source, entry)
        self._check_clocks([entry.settings if base else {}, source.settings.values])
        entry.settings = (entry.settings if base else {}) | source.settings.values
        if source.unpacked:
            self._archives.add(entry.name)
        return entry, base

    def _inherit(self, source: Source, entry: SourceEntry) -> None:
        if not (self._before and self._earlier_sources):
            return
        stored = self._before.settings
        if source.has_own_settings:
            source.inherit({key: stored[key] for key in _CONDITIONS if key in stored})
            return
        # Labels and globs describe one folder, or an archive that is downloaded again.
        name = COPY_MARK.sub("", source.name) if source.unpacked or self._options.uploaded else None
        same = [
            each
            for each in self._earlier_sources
            if each is entry or COPY_MARK.sub("", each.name) == name
        ]
        shared = {key: value for key, value in stored.items() if key not in _OF_ONE_FOLDER}
        source.inherit(shared | (same[-1].settings if same else {}))

    def apply_ignore(self, source: Source) -> None:
        """Take out the stored files that the campaign.toml of ``source`` now ignores."""
        if ignored := source.settings.ignored:
            root = "" if self._options.uploaded else f"{source.location.rstrip('/')}/"
            own = (file for file in self._stored if file.place.startswith(root))
            self._ignored_ids |= _ids(
                file for file in own if ignored.match(file.place[len(root) :])
            )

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
        runs_before = sum(part.rows for part in entry.parts("runs"))
        self._count(matches, [file for file in self._stored if file.file_id in leaving])

        dropped = leaving | matches.dropped_file_ids
        segments = self._without([*self._stored, *read], dropped, matches.repeated_keys)
        if segments != entry.segments:
            entry.segments, entry.ingested_at = (
                segments,
                datetime.now(UTC).isoformat(timespec="seconds"),
            )
        entry.kept_file_ids = sorted((self._kept_ids | _ids(matches.earlier_versions)) - dropped)
        names = {file.source for file in (*staying, *read) if file.file_id not in dropped}
        entry.sources = [source for source in entry.sources if source.name in names]
        counts.new_runs = (
            sum(part.rows for part in entry.parts("runs")) - runs_before + counts.displaced_runs
        )
        writer.compact(entry)
        if counts.read:
            self._report(matches, is_named)

    def _is_gone(self, file: StoredFile) -> bool:
        # An archive is always read whole, so a member that was not confirmed has left it.
        if file.source in self._archives or not file.folder:
            return file.source in self._archives and file.file_id not in self._seen_ids
        path = Path(file.place)
        return not starts_with(path, file) and not any(map(os.path.isfile, path.parents))

    def _count(self, matches: Matches, leaving: list[StoredFile]) -> None:
        counts, added, changed = self._counts, matches.new, matches.changed
        counts.unchanged = len(self._seen_ids) + len(matches.moved) + len(matches.copies)
        counts.moved = sum(
            (new.place, new.file) != (old.place, old.file) for new, old in matches.moved
        )
        if self._options.replace:
            digests, places = {file.sha256 for file in leaving}, {file.place for file in leaving}
            given = {file.sha256 for file in added}
            leaving = [file for file in leaving if file.sha256 not in given]
            counts.unchanged += sum(file.sha256 in digests for file in added)
            changed = [
                file for file in added if file.sha256 not in digests and file.place in places
            ]
            added = [
                file for file in added if file.sha256 not in digests and file.place not in places
            ]
        counts.added, counts.replaced = len(added), len(changed)
        counts.removed = len(leaving) - len(changed) * self._options.replace
        counts.runs = self._runs_in([*added, *changed])
        counts.failed_runs = self._runs_in([*added, *changed], only_failed=True)
        counts.displaced_runs = self._runs_in(leaving)

    def _runs_in(self, files: list[StoredFile], only_failed: bool = False) -> int:
        segments = {id(file.segment): file.segment for file in files}.values()
        runs = count_runs(self.writer, segments, only_failed)
        return sum(runs[file.file_id] for file in files)

    def _without(
        self, files: list[StoredFile], file_ids: Collection[int], keys: dict[int, Ids]
    ) -> list[Segment]:
        """The segments of ``files``, less some files and measurements. Few need to be rewritten."""
        kept = {id(file.segment): file.segment for file in files if file.file_id not in file_ids}
        touched = {
            id(file.segment) for file in files if file.file_id in file_ids or file.file_id in keys
        }
        repeated = [each for file_id, each in keys.items() if file_id not in file_ids]
        dropped_ids, dropped_keys = (
            np.fromiter(file_ids, np.int64),
            np.concatenate([[0], *repeated]),
        )

        def remaining(table: str, rows: pa.Table) -> pa.Table:
            leaves = np.isin(rows["file_id"], dropped_ids)
            if table in _MEASURED:
                leaves |= np.isin(keys_of(table, rows), dropped_keys)
            return rows.filter(~leaves)

        return [
            self.writer.rewrite([segment], remaining) if key in touched else segment
            for key, segment in kept.items()
        ]

    def _question(self, clashes: list[StoredFile], read: list[StoredFile]) -> NameClashError:
        given = {file.sha256 for file in read}
        going = [
            file
            for file in self._stored
            if file.file_id not in self._seen_ids and file.sha256 not in given
        ]
        return NameClashError(
            f"The campaign {self._entry.name} already has {_some(clashes)}, with other contents",
            f"Nothing was changed. Keep both, type another name, or replace the campaign. "
            f"Replacing deletes {_count(len(going), 'file')} "
            f"with {_count(self._runs_in(going), 'run')}: {_some(going)}.",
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
                f"example, "
                f"{copy.file} repeats {original.source}/{original.file}."
            )
        if not before and (bundled := bundled_campaigns().get(entry.name)):
            self._warn(
                f"this is the name of a bundled campaign, whose "
                f"{describe_campaign(bundled).runs:,} runs are now hidden in this store. "
                f"`pqbudget remove {shlex.quote(entry.name)}` brings them back; then ingest with "
                f"another --campaign."
            )
        self._check_clocks(source.settings for source in entry.sources)
        if campaign.defaults_taken:
            self._warn(
                f"using defaults for: {'; '.join(campaign.defaults_taken)}. A {FILE_NAME} in its "
                f"folder can say otherwise."
            )
        if len(grades := sorted({segment.evidence for segment in entry.segments})) > 1:
            self._warn(
                f"it mixes {' and '.join(grades)} files, so as a whole it counts as "
                f"{campaign.evidence}"
            )
        old_sources = [each for each in entry.sources if each in self._earlier_sources]
        if matches.new and not is_named and 0 < len(old_sources) < len(entry.sources):
            self._warn(
                f"it already holds files from {old_sources[-1].location or 'an upload'}, and "
                f"those of "
                f"{entry.sources[-1].location} join them. --campaign NAME keeps folders apart, "
                f"and --replace drops the earlier files."
            )

    def _warn(self, warning: str) -> None:
        self.summary.warnings.append(f"{self._entry.name}: {warning}")


def _ids(files: Iterable[StoredFile]) -> set[int]:
    return {file.file_id for file in files}


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _some(files: list[StoredFile]) -> str:
    names = ", ".join(file.file for file in files[:10])
    return names + (f" and {len(files) - 10:,} more" if len(files) > 10 else "")


def _path_inside(entry: SourceEntry, source: Source) -> str | None:
    """The path from ``entry`` down to ``source``, if there is one that enters no archive."""
    outer, inner = f"{entry.location.rstrip('/')}/", f"{source.location.rstrip('/')}/"
    if not entry.location or not inner.startswith(outer):
        return None
    path = inner.removeprefix(outer)
    return None if source.unpacked and any(map(archive_stem, path.split("/"))) else path
