"""One ingest: every path that was named, in one commit."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from ...data.campaign import FILE_NAME, check_campaign_name
from ...data.errors import InputError
from ...data.store.campaigns import describe_campaign
from ...data.store.manifest import CampaignEntry, SourceEntry
from ...data.store.reader import Store, store_path
from ...data.store.writer import Writer, writing
from ..archives import archive_stem, unpack
from .identity import find_entry
from .intake import Intake
from .sources import (
    Source,
    existing_paths,
    group_by_root,
    location_of,
    open_source,
    printable_name,
    unpacked_root,
)
from .summary import IngestSummary
from .unknown_names import UnknownNames
from .walk import Walk, unreadable

StrPath = str | os.PathLike[str]
Progress = Callable[[int, int], None]


def ingest_paths(
    paths: StrPath | Iterable[StrPath],
    store: Store | StrPath | None = None,
    campaign: str | None = None,
    progress: Progress | None = None,
    on_wait: Callable[[], None] | None = None,
) -> IngestSummary:
    """Add files, folders and archives to a store, which is created if need be.

    The campaign is called ``campaign``, else what its campaign.toml says, else after its folder.
    A bad file is listed in the summary's ``rejected``, and the good ones land. ``progress`` is
    told the files done and the files found so far; ``on_wait`` is called if another ingest holds
    the store. InputError means that nothing was changed.
    """
    named = existing_paths([paths] if isinstance(paths, str | os.PathLike) else paths)
    campaign = None if campaign is None else check_campaign_name(campaign)
    archives = [path for path in named if archive_stem(path.name) and path.is_file()]
    sources = [
        open_source(root, location_of(root), chosen, campaign)
        for root, chosen in group_by_root([path for path in named if path not in archives]).items()
    ]
    folder = store.path if isinstance(store, Store) else store_path(store)
    with writing(folder, on_wait) as writer:
        ingestion = Ingestion(writer, campaign, progress)
        for source in sources:
            ingestion.take_source(source)
        for archive in archives:
            ingestion.take_archive(archive, location_of(archive))
        summary = ingestion.finish()
        if not summary.campaigns:
            skipped = f" ({len(summary.skipped)} other files skipped)" if summary.skipped else ""
            raise InputError(
                f"found no log, size map or power trace{skipped}",
                "Name a folder that holds some; `pqbudget inspect FILE` tries a single file.",
                named[0] if len(named) == 1 else None,
            )
    return summary


class Ingestion:
    """Takes sources into an open transaction."""

    def __init__(self, writer: Writer, campaign: str | None, progress: Progress | None) -> None:
        self._writer, self._campaign, self._progress = writer, campaign, progress
        self._summary = IngestSummary()
        self._names = UnknownNames()
        self._taken: list[SourceEntry] = []
        self._files_done = self._files_found = 0

    def take_source(self, source: Source) -> None:
        """Take a folder's files, then the archives and other campaigns inside it."""
        campaign = self._campaign_entry(source.campaign)
        locations = {entry.location for entry in campaign.sources}
        walk = Walk(source, self._summary, lambda folder: source.locate(folder) in locations)
        listings = [listing for listing in walk if listing.names]
        self._summary.warnings += source.settings.warnings
        if listings or (source.settings.ignored and source.location in locations):
            self._files_found += sum(len(listing.names) for listing in listings)
            entry, base = find_entry(self._writer, campaign, source, self._taken)
            self._taken.append(entry)
            is_new = not entry.segments
            intake = Intake(self._writer, source, entry, base, self._summary, self._names)
            with closing(intake):
                while listings:
                    intake.take(listings.pop(0), self._advance if self._progress else None)
                changed = intake.finish()
            if changed:
                campaign.ingested_at = datetime.now(UTC).isoformat(timespec="seconds")
                if is_new:
                    self._warn_of_joining(campaign, entry)
            self._warn_of_other_clock(campaign, source, entry if not base else None)
            entry.settings = (entry.settings if base else {}) | source.settings.values
        for root in sorted(walk.other_roots):
            self._take_root(root, source.locate(root), source.unpacked, source)
        for archive in sorted(walk.archives):
            self.take_archive(archive, source.locate(archive), source)

    def take_archive(self, archive: Path, location: str, parent: Source | None = None) -> None:
        """Unpack an archive into a temporary folder, and take that."""
        stem = archive_stem(archive.name) or archive.name
        name = parent.campaign if parent else self._campaign or printable_name(stem)
        if parent and parent.unpacked:
            error = InputError("this archive is inside another", "Unpack the outer one.", location)
            self._summary.reject(name, error)
            return
        with TemporaryDirectory(prefix="pqbudget-") as scratch:
            folder = Path(scratch, stem)
            try:
                refused = unpack(archive, folder)
            except InputError as error:
                self._summary.reject(name, error)
                return
            except OSError as error:
                self._summary.reject(name, unreadable(error, location))
                return
            root = unpacked_root(folder)
            if root != folder:
                location += f"/{printable_name(root.name)}"
            name = self._take_root(root, location, True, parent) or name
            for member in refused:
                self._summary.reject(name, member)

    def _take_root(
        self, root: Path, location: str, unpacked: bool, parent: Source | None
    ) -> str | None:
        """Take a folder met on the way, unless its campaign.toml is bad. Returns its campaign."""
        try:
            source = open_source(root, location, [root], self._campaign, unpacked, parent)
        except InputError as error:
            remedy = f"{error.remedy} No file beside it was read."
            rejection = InputError(error.problem, remedy, error.path or location, error.line)
            self._summary.reject(self._campaign or printable_name(root.name), rejection)
            return None
        self.take_source(source)
        return source.campaign

    def _advance(self) -> None:
        self._files_done += 1
        if self._progress:
            self._progress(self._files_done, self._files_found)

    def _campaign_entry(self, name: str) -> CampaignEntry:
        campaigns = self._writer.manifest.campaigns
        if not any(entry.name == name for entry in campaigns):
            campaigns.append(CampaignEntry(name))
        return next(entry for entry in campaigns if entry.name == name)

    def _warn_of_joining(self, campaign: CampaignEntry, new: SourceEntry) -> None:
        earlier = [e for e in campaign.sources if not any(e is taken for taken in self._taken)]
        if earlier and self._campaign is None:
            self._summary.warnings.append(
                f"the campaign {campaign.name} already holds files from {earlier[-1].location}, "
                f"and those of {new.location} join them. --campaign NAME keeps folders apart."
            )

    def _warn_of_other_clock(
        self, campaign: CampaignEntry, source: Source, own: SourceEntry | None
    ) -> None:
        settings = [entry.settings for entry in campaign.sources if entry is not own]
        clocks = {each.get("clock_MHz") for each in (*settings, source.settings.values)} - {None}
        if len(clocks) > 1:
            self._summary.warnings.append(
                f"{campaign.name}: its folders give different values for clock_MHz, but a campaign "
                "has one clock, so some times will be wrong. Ingest each under its own name."
            )

    def finish(self) -> IngestSummary:
        """Drop what stayed empty, and move the campaigns that were read to the end."""
        manifest, summary = self._writer.manifest, self._summary
        summary.warnings += self._names.warnings()
        for entry in manifest.campaigns:
            entry.sources = [source for source in entry.sources if source.segments]
        entries = {entry.name: entry for entry in manifest.campaigns if entry.sources}
        summary.campaigns = [
            each for each in summary.campaigns if each.read or each.removed or each.rejected
        ]
        for counts in summary.campaigns:
            if counts.read:
                entries[counts.campaign] = entry = entries.pop(counts.campaign)
                counts.evidence = self._review(entry)
        manifest.campaigns = list(entries.values())
        return summary

    def _review(self, entry: CampaignEntry) -> str:
        """Warn of what the campaign's figures will rest on, and return its grade."""
        campaign = describe_campaign(entry)
        if campaign.defaults_taken:
            self._summary.warnings.append(
                f"{entry.name}: defaults taken: {'; '.join(campaign.defaults_taken)}. "
                f"A {FILE_NAME} in its folder can say otherwise."
            )
        if len(grades := sorted({segment.evidence for segment in entry.segments})) > 1:
            self._summary.warnings.append(
                f"{entry.name}: it mixes {' and '.join(grades)} files, so as a whole it counts "
                f"as {campaign.evidence}"
            )
        return str(campaign.evidence)
