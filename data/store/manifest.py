"""The manifest says which Parquet files make up the store. Replacing it is the commit."""

import json
import os
import re
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
PART_NAME = re.compile(r"[a-z_]+/part-\d{6,}\.parquet")

_DAMAGED = "Restore it from a backup, or ingest the originals into a new store."


@dataclass
class Part:
    """One Parquet file, by its path inside the store."""

    path: str
    rows: int
    size_B: int
    crc32: int


@dataclass
class Segment:
    """The rows of some input files: a part for each view that they fill.

    ``read_with`` is a digest of the settings that shaped those rows.
    """

    evidence: str
    read_with: str
    harness_layout: bool
    parts: dict[str, Part]


@dataclass
class SourceEntry:
    """A folder or archive. A path names one file within it."""

    name: str
    location: str
    settings: dict[str, Any] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)


@dataclass
class CampaignEntry:
    """A campaign, and the sources of its files."""

    name: str
    ingested_at: str | None = None
    sources: list[SourceEntry] = field(default_factory=list)

    @property
    def segments(self) -> list[Segment]:
        return [segment for source in self.sources for segment in source.segments]

    def parts(self, view: str) -> list[Part]:
        return [segment.parts[view] for segment in self.segments if view in segment.parts]


@dataclass
class Manifest:
    """Campaigns stand in order of ingest. No number is ever given out twice."""

    next_part: int = 1
    next_file_id: int = 1
    next_run_id: int = 1
    campaigns: list[CampaignEntry] = field(default_factory=list)

    def parts(self) -> list[Part]:
        segments = (segment for campaign in self.campaigns for segment in campaign.segments)
        return [part for segment in segments for part in segment.parts.values()]


def load_manifest(folder: Path) -> Manifest:
    """The manifest of the store in ``folder``; an empty one if there is no store."""
    path = folder / MANIFEST
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and a store is a folder", "Name a folder.", folder)
    # A writer puts the manifest first, so parts that were there before it was missed are orphans.
    has_parts = any(folder.glob("files/part-*.parquet"))
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        if has_parts:
            raise InputError("the store's manifest is missing", _DAMAGED, path) from None
        return Manifest()
    try:
        return _parse(json.loads(raw), path)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("the store's manifest is damaged", _DAMAGED, path) from None


def _parse(document: dict[str, Any], path: Path) -> Manifest:
    version = document.pop("format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"the store has the newer format version {version}, and this pqbudget reads up to "
            f"version {FORMAT_VERSION}",
            "Upgrade pqbudget, or name another store with --store. Nothing was changed.",
            path,
        )
    if version < 1 or document.pop("crc32") != _checksum(document):
        raise ValueError("wrong version or checksum")
    for campaign in document["campaigns"]:
        campaign["sources"] = list(map(_source, campaign["sources"]))
    document["campaigns"] = [CampaignEntry(**campaign) for campaign in document["campaigns"]]
    manifest = Manifest(**document)
    if not all(PART_NAME.fullmatch(part.path) for part in manifest.parts()):
        raise ValueError("a part lies outside the store")
    return manifest


def _source(source: dict[str, Any]) -> SourceEntry:
    for segment in source["segments"]:
        segment["parts"] = {view: Part(**part) for view, part in segment["parts"].items()}
    source["segments"] = [Segment(**segment) for segment in source["segments"]]
    return SourceEntry(**source)


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def save_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace the manifest in one step that survives a crash. The caller holds the lock."""
    content = asdict(manifest)
    document = {"format_version": FORMAT_VERSION, "crc32": _checksum(content)} | content
    draft = folder / f"{MANIFEST}.draft"
    try:
        write_durably(draft, (json.dumps(document, indent=1) + "\n").encode())
        draft.replace(folder / MANIFEST)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(folder)


def write_durably(path: Path, content: bytes | memoryview) -> None:
    """Write a file, and wait until the disk has it."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Wait until the disk has the folder's entries, where the system offers that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def check_part(folder: Path, part: Part) -> None:
    """Refuse a file that is not what was committed: Parquet would misread a flipped bit."""
    path = folder / part.path
    crc32 = size_B = 0
    try:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                crc32, size_B = zlib.crc32(block, crc32), size_B + len(block)
    except FileNotFoundError:
        raise InputError("this file of the store is missing", _DAMAGED, path) from None
    if (size_B, crc32) != (part.size_B, part.crc32):
        raise InputError("this file of the store is damaged", _DAMAGED, path)
