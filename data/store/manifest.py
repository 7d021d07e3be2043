"""The manifest says which Parquet files make up the store. Replacing it is the commit."""

import json
import os
import re
import shlex
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..campaign import HARNESS_CLOCK_MHZ, HARNESS_CONSTANTS, Constants, constants_of
from ..errors import InputError
from ..evidence import Grade, weakest

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
PART_NAME = re.compile(r"[a-z_]+/part-\d{6,}\.parquet")

# An empty file that names a removed campaign by its first part, until a manifest can be written.
REMOVAL_MARKS = "removed-part-*"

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
    """The rows of some input files: a part for each table that they fill.

    ``read_with`` is a digest of the settings that shaped those rows.
    """

    evidence: str
    read_with: str
    harness_layout: bool
    parts: dict[str, Part]


@dataclass
class SourceEntry:
    """A folder or archive. A file's place is ``location`` and its path. An upload has none."""

    name: str
    location: str
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass
class CampaignEntry:
    """A campaign. ``kept_file_ids`` are earlier versions, whose place a newer file has taken."""

    name: str
    ingested_at: str | None = None
    sources: list[SourceEntry] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    kept_file_ids: list[int] = field(default_factory=list)

    def parts(self, table: str | None = None) -> list[Part]:
        """The parts of one table, or of all."""
        named = (each for segment in self.segments for each in segment.parts.items())
        return [part for name, part in named if table in (name, None)]

    def rows(self, table: str) -> int:
        return sum(part.rows for part in self.parts(table))

    @property
    def removal_mark(self) -> str:
        return REMOVAL_MARKS.replace("part-*", Path(self.parts("files")[0].path).stem)


@dataclass
class Manifest:
    """Campaigns stand in order of ingest. No number is ever given out twice."""

    next_part: int = 1
    next_file_id: int = 1
    next_run_id: int = 1
    campaigns: list[CampaignEntry] = field(default_factory=list)

    def parts(self) -> list[Part]:
        return [part for campaign in self.campaigns for part in campaign.parts()]


def load_manifest(folder: Path) -> Manifest:
    """The manifest of the store in ``folder``; an empty one if there is no store."""
    path = folder / MANIFEST
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, and a store is a folder", "Name a folder.", folder)
    # A writer puts the manifest first, so parts that were there before it was missed are orphans.
    has_parts = any(folder.glob("files/part-*.parquet"))
    # Likewise, a mark is deleted only after a manifest without its campaign is in place.
    marks = {mark.name for mark in folder.glob(REMOVAL_MARKS)}
    try:
        raw = path.read_bytes()
    except FileNotFoundError:
        if has_parts:
            raise InputError("the store's manifest is missing", _DAMAGED, path) from None
        return Manifest()
    try:
        manifest = _parse(json.loads(raw), path)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("the store's manifest is damaged", _DAMAGED, path) from None
    if marks:
        manifest.campaigns = [each for each in manifest.campaigns if each.removal_mark not in marks]
    return manifest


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
    for campaign in document["campaigns"] if version == 1 else ():
        # Each source listed its own segments, so those of two sources could not be merged.
        sources = campaign["sources"]
        campaign["segments"] = [segment for source in sources for segment in source.pop("segments")]
    manifest = Manifest(campaigns=list(map(_campaign, document.pop("campaigns"))), **document)
    if not all(PART_NAME.fullmatch(part.path) for part in manifest.parts()):
        raise ValueError("a part lies outside the store")
    return manifest


def _campaign(campaign: dict[str, Any]) -> CampaignEntry:
    for segment in campaign["segments"]:
        segment["parts"] = {table: Part(**part) for table, part in segment["parts"].items()}
    campaign["segments"] = [Segment(**segment) for segment in campaign["segments"]]
    campaign["sources"] = [SourceEntry(**source) for source in campaign["sources"]]
    return CampaignEntry(**campaign)


def _checksum(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def save_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace the manifest in one step that survives a crash. The caller holds the lock."""
    content = json.loads(json.dumps(manifest, default=vars))
    document = {"format_version": FORMAT_VERSION, "crc32": _checksum(content)} | content
    draft = folder / f"{MANIFEST}.draft"
    try:
        with draft.open("wb") as file:
            file.write(json.dumps(document, indent=1).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(folder / MANIFEST)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(folder)


def sync_folder(folder: Path) -> None:
    """Wait until the disk has the folder's entries, where the system offers that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def measure_file(path: Path) -> tuple[int, int]:
    """The size and the CRC-32 of a file."""
    crc32 = size_B = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc32, size_B = zlib.crc32(block, crc32), size_B + len(block)
    return size_B, crc32


def find_damage(folder: Path, campaign: str, part: Part) -> InputError | None:
    """The error for a file that is not what was committed: Parquet would misread a flipped bit."""
    try:
        if measure_file(folder / part.path) == (part.size_B, part.crc32):
            return None
        state = "damaged"
    except FileNotFoundError:
        state = "missing"
    except OSError as error:
        state = f"unreadable ({error.strerror})"
    return InputError(
        f"this file of the campaign {campaign!r} is {state}",
        f"Restore the file from a backup, or run `pqbudget remove {shlex.quote(campaign)}` and "
        "ingest the originals again. Other campaigns are not affected.",
        folder / part.path,
    )


@dataclass(frozen=True)
class Campaign:
    """A campaign in a store. ``settings`` is its campaign.toml.

    ``defaults_taken`` names what campaign.toml left unsaid and was filled in. ``files``,
    ``runs`` and ``sizes`` count the rows of those views.
    """

    name: str
    evidence: Grade
    board: str | None
    clock_MHz: float | None
    bundled: bool
    ingested_at: str | None
    files: int
    runs: int
    sizes: int
    settings: dict[str, Any]
    constants: Constants
    defaults_taken: list[str]


def describe_campaign(entry: CampaignEntry, bundled: bool = False) -> Campaign:
    """The campaign of ``entry``. Where its sources disagree, the later one counts."""
    settings = {key: value for source in entry.sources for key, value in source.settings.items()}
    evidence = weakest(Grade(segment.evidence) for segment in entry.segments)
    defaults_taken = [] if settings.get("evidence") else [f"evidence = {evidence}"]
    clock_MHz = settings.get("clock_MHz")
    defaults = Constants()
    if evidence is not Grade.EMULATED and any(part.harness_layout for part in entry.segments):
        defaults = HARNESS_CONSTANTS
        if clock_MHz is None:
            clock_MHz = HARNESS_CLOCK_MHZ
            defaults_taken.append(f"clock_MHz = {clock_MHz:g}")
        if missing := [key for key in vars(defaults) if key not in settings.get("constants", {})]:
            defaults_taken.append(f"the constants of the paper's firmware ({', '.join(missing)})")
    return Campaign(
        name=entry.name,
        evidence=evidence,
        board=settings.get("board"),
        clock_MHz=None if clock_MHz is None else float(clock_MHz),
        bundled=bundled,
        ingested_at=entry.ingested_at,
        files=entry.rows("files"),
        runs=entry.rows("runs"),
        sizes=entry.rows("sizes"),
        settings=settings,
        constants=constants_of(settings, defaults),
        defaults_taken=defaults_taken,
    )
