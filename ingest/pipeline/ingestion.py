"""One ingest: every path that was named, in one commit."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from ...data.campaign import check_campaign_name
from ...data.errors import InputError
from ...data.store.manifest import CampaignEntry
from ...data.store.reader import Store, StoreLike, store_path
from ...data.store.snapshot import bundled_campaigns
from ...data.store.writer import Writer, writing
from ..archives import archive_stem, unpack, unpacked_root
from .campaign_update import CampaignUpdate, Options
from .contents import COPY_MARK, starts_with, stored_files
from .intake import Intake
from .report import IngestSummary, unknown_names
from .sources import Source, existing_paths, group_by_root, printable_name, unreadable, unused_name

StrPath = str | os.PathLike[str]
Progress = Callable[[float, int], None]

_FILES_SAMPLED = 20


def ingest_paths(
    paths: StrPath | Iterable[StrPath],
    store: StoreLike = None,
    campaign: str | None = None,
    progress: Progress | None = None,
    on_wait: Callable[[], None] | None = None,
    *,
    replace: bool = False,
) -> IngestSummary:
    """Add files, folders and archives to a store, which is created if need be.

    The campaign is called ``campaign``, else what its campaign.toml says, else after its folder.
    A bad file is listed in the summary's ``rejected``, and the good ones land. ``progress`` is
    told the files done and the files found so far; ``on_wait`` is called if another ingest holds
    the store. InputError means that nothing was changed.

    With ``replace``, the campaign ends up with these files alone; if one is rejected, nothing
    changes. Otherwise no measurement leaves the store, and none counts twice.
    """
    return _ingest(paths, store, campaign, Options(replace), progress, on_wait)


def ingest_upload(
    paths: Iterable[StrPath], store: Store, campaign: str | None = None, answer: str | None = None
) -> IngestSummary:
    """Like :func:`ingest_paths`, for temporary copies of files whose own place is unknown.

    Without ``campaign``, different files never join an earlier campaign. With it, other contents
    under a stored name raise NameClashError, until the ``answer`` is keep-both or replace.
    """
    is_typed = campaign is not None
    options = Options(is_typed and answer == "replace", uploaded=True, asks=is_typed and not answer)
    return _ingest(paths, store, campaign, options)


def _ingest(
    paths: StrPath | Iterable[StrPath],
    store: StoreLike,
    campaign: str | None,
    options: Options,
    progress: Progress | None = None,
    on_wait: Callable[[], None] | None = None,
) -> IngestSummary:
    named = existing_paths([paths] if isinstance(paths, str | os.PathLike) else paths)
    campaign = None if campaign is None else check_campaign_name(campaign)
    archives = [path for path in named if archive_stem(path.name) and path.is_file()]
    sources = []
    for root, chosen in group_by_root([path for path in named if path not in archives]).items():
        sources.append(Source(root, printable_name(root.as_posix()), campaign))
        sources[-1].chosen = chosen
    with writing(store_path(store), on_wait) as writer:
        summary = Ingestion(writer, campaign, options, progress).run(sources, archives)
        if not summary.campaigns:
            skipped = f" ({len(summary.skipped)} other files skipped)" if summary.skipped else ""
            remedy = "Name a folder that holds some; `pqbudget inspect FILE` tries a single file."
            path = named[0] if len(named) == 1 else None
            raise InputError(f"found no log, size map or power trace{skipped}", remedy, path)
    return summary


class Ingestion:
    """Takes sources into an open transaction."""

    def __init__(
        self, writer: Writer, campaign: str | None, options: Options, progress: Progress | None
    ) -> None:
        self._writer, self._campaign = writer, campaign
        self._options, self._progress = options, progress
        self._summary = IngestSummary()
        self._sources: list[Source] = []
        self._scratch = ExitStack()
        self._files_done, self._files_found = 0.0, 0

    def run(self, sources: Iterable[Source], archives: Iterable[Path] = ()) -> IngestSummary:
        """List and unpack everything, choose the campaigns, read the files, and settle."""
        updates: dict[str, CampaignUpdate] = {}
        with self._scratch:
            for source in sources:
                self._add_source(source)
            for archive in archives:
                self._add_archive(archive, printable_name(archive.as_posix()))
            groups = defaultdict(list)
            for source in self._sources:
                groups[source.campaign].append(source)
            for group in groups.values():
                name = self._campaign_for(group)
                if name not in updates:
                    updates[name] = CampaignUpdate(self._writer, name, self._options, self._summary)
                for source in group:
                    self._read(source, name, updates[name])
        return self._finish(updates)

    def _read(self, source: Source, campaign: str, update: CampaignUpdate) -> None:
        source.campaign = campaign
        self._summary.of(campaign).skipped += len(source.skipped)
        self._summary.skipped += source.skipped
        self._summary.warnings += source.settings.warnings
        for error in source.rejected:
            self._summary.reject(campaign, error)
        update.apply_ignore(source)
        if source.listings:
            Intake(source, update, self._advance).run()

    def _campaign_for(self, sources: list[Source]) -> str:
        """The campaign that ``sources`` continue, else their own name, numbered if it is taken."""
        first, uploaded = sources[0], self._options.uploaded
        name, own = first.campaign, {each.name: each for each in self._writer.manifest.campaigns}
        bundled = bundled_campaigns().keys() - own.keys()
        if uploaded and self._campaign and name in bundled:
            raise InputError(f"the campaign {name!r} ships with pqbudget", "Type another name.")
        if self._campaign or (not uploaded and (name in own or first.settings.name)):
            return name
        for entry in reversed(own.values()):
            is_renamed = first.settings.name and COPY_MARK.sub("", entry.name) != name
            if not is_renamed and self._continues(entry, sources):
                return entry.name
        return unused_name(name, {*own, *bundled}) if uploaded else name

    def _continues(self, entry: CampaignEntry, sources: list[Source]) -> bool:
        """Whether ``sources`` are a folder of ``entry`` again: moved, packed or downloaded."""
        names = {COPY_MARK.sub("", each) for one in sources for each in (one.name, one.campaign)}
        whole = [one.location for one in sources if one.chosen == [one.root]]
        if any(stored.location in whole for stored in entry.sources):
            return True
        related = {
            stored.name
            for stored in entry.sources
            if names & {COPY_MARK.sub("", stored.name), COPY_MARK.sub("", entry.name)}
            or (stored.location and not os.path.exists(stored.location))  # noqa: PTH110 (never raises)
        }
        if not related or len(whole) < len(sources):
            return False
        try:
            self._writer.check(entry)
        except InputError:
            return False
        given = [listing for source in sources for listing in source.listings]
        held = stored_files(self._writer, entry, entry.segments)
        files = (file for file in held if file.source in related and file.size_B)
        found = [
            any(starts_with(at.folder / file.name, file) for at in given if file.name in at.names)
            for file in islice(files, _FILES_SAMPLED)
            if file.file_id not in entry.kept_file_ids
        ]
        return sum(found) > len(found) / 2

    def _add_source(self, source: Source) -> None:
        """List a folder's files, then the archives and other campaigns inside it."""
        source.list_files()
        self._files_found += sum(len(listing.names) for listing in source.listings)
        self._sources.append(source)
        for root in sorted(source.other_roots):
            self._add_root(root, source.locate(root), source.unpacked, source)
        for archive in sorted(source.archives):
            self._add_archive(archive, source.locate(archive), source)

    def _add_archive(self, archive: Path, location: str, parent: Source | None = None) -> None:
        """Unpack an archive into a temporary folder, and list that."""
        stem = archive_stem(archive.name) or archive.name
        name = parent.campaign if parent else self._campaign or printable_name(stem)
        if parent and parent.unpacked:
            error = InputError("this archive is inside another", "Unpack the outer one.", location)
            self._summary.reject(name, error)
            return
        folder = Path(self._scratch.enter_context(TemporaryDirectory(prefix="pqbudget-")), stem)
        try:
            refused = unpack(archive, folder)
        except InputError as error:
            refused = [error]
        except OSError as error:
            refused = [unreadable(error, location)]
        else:
            root = unpacked_root(folder)
            location += "" if root == folder else f"/{printable_name(root.name)}"
            if source := self._add_root(root, location, True, parent):
                source.rejected += refused
                return
        for each in refused:
            self._summary.reject(name, each)

    def _add_root(
        self, root: Path, location: str, unpacked: bool, parent: Source | None
    ) -> Source | None:
        """List a folder met on the way, unless its campaign.toml is bad."""
        try:
            source = Source(root, location, self._campaign, parent)
        except InputError as error:
            remedy = f"{error.remedy} No file beside it was read."
            rejection = InputError(error.problem, remedy, error.path or location, error.line)
            self._summary.reject(self._campaign or printable_name(root.name), rejection)
            return None
        source.unpacked = unpacked
        self._add_source(source)
        return source

    def _advance(self, files: float) -> None:
        self._files_done += files
        if self._progress:
            self._progress(self._files_done, self._files_found)

    def _finish(self, updates: dict[str, CampaignUpdate]) -> IngestSummary:
        """Settle each campaign, drop the empty ones, and move those that were read to the end."""
        manifest, summary = self._writer.manifest, self._summary
        if self._options.replace and summary.rejected:
            self._writer.roll_back()
            summary.warnings = [
                "nothing was changed, because a campaign is replaced only if no file is rejected. "
                "Correct those files, or list them under ignore in campaign.toml."
            ]
        else:
            entries = {entry.name: entry for entry in manifest.campaigns}
            for name, update in updates.items():
                summary.warnings += unknown_names(update.places)
                update.finish(is_named=self._campaign is not None or self._options.uploaded)
                if summary.of(name).read:
                    entries[name] = entries.pop(name)
            manifest.campaigns = [entry for entry in entries.values() if entry.segments]
        summary.campaigns = [c for c in summary.campaigns if c.read or c.removed or c.rejected]
        return summary
