"""Decides whether a folder is one that its campaign has seen before.

A wrong yes would replace one set of runs with another, and a wrong no would count runs twice.
"""

import hashlib
from itertools import count, islice
from pathlib import Path

from ...data import limits
from ...data.store.manifest import CampaignEntry, SourceEntry
from ...data.store.writer import Writer
from ..archives import archive_stem
from .sources import Source

_FILES_COMPARED = 32


def find_entry(
    writer: Writer, campaign: CampaignEntry, source: Source, taken: list[SourceEntry]
) -> tuple[SourceEntry, str]:
    """The entry that ``source`` updates, and the path from that entry's root to its own.

    ``taken`` are the entries of this ingest's other sources: two folders that are named side by
    side are two, however alike.
    """
    for entry in sorted(campaign.sources, key=lambda entry: -len(entry.location)):
        if (base := _path_inside(entry, source)) is not None:
            return entry, base
    for entry in campaign.sources:
        if any(entry is other for other in taken) and not source.unpacked:
            continue
        gone = _is_gone(entry.location)
        if (gone and entry.name == source.name) or _holds_the_same(writer, entry, source):
            if gone:
                entry.location = source.location
            return entry, ""
    names = {entry.name for entry in campaign.sources}
    candidates = (source.name if n == 1 else f"{source.name} ({n})" for n in count(1))
    campaign.sources.append(
        SourceEntry(next(name for name in candidates if name not in names), source.location)
    )
    return campaign.sources[-1], ""


def _path_inside(entry: SourceEntry, source: Source) -> str | None:
    """The path from ``entry`` down to ``source``, if there is one that enters no archive."""
    outer, inner = f"{entry.location.rstrip('/')}/", f"{source.location.rstrip('/')}/"
    path = inner.removeprefix(outer)
    enters_archive = source.unpacked and any(map(archive_stem, path.split("/")))
    return path if inner.startswith(outer) and not enters_archive else None


def _is_gone(location: str) -> bool:
    """Whether neither the folder nor an archive that held it is still there."""
    path = Path(location)
    try:
        return not path.exists() and not any(parent.is_file() for parent in path.parents)
    except OSError:
        return False


def _holds_the_same(writer: Writer, entry: SourceEntry, source: Source) -> bool:
    """Whether, of the files at the same paths in both, at least half are identical."""
    writer.check(entry)
    stored = (pair for segment in entry.segments for pair in writer.digests(segment))
    in_both = ((source.root / file, sha256) for file, sha256 in stored)
    present = ((path, sha256) for path, sha256 in in_both if path.is_file())
    same = [_has_digest(path, sha256) for path, sha256 in islice(present, _FILES_COMPARED)]
    return any(same) and 2 * sum(same) >= len(same)


def _has_digest(path: Path, sha256: str) -> bool:
    try:
        if path.stat().st_size > limits.POWER_TRACE_B:
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
