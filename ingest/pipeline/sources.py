"""Turns the paths that a user names into sources: a folder, its files and its settings."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ...data.campaign import (
    FILE_NAME,
    RESERVED_NAME,
    CampaignSettings,
    check_campaign_name,
    find_settings_file,
    load_campaign_settings,
    stored_settings,
)
from ...data.combination import find_protocol
from ...data.errors import InputError
from ..archives import archive_stem
from ..labels import labels_in_path
from ..layout import read_folder, read_name
from ..settings import ReadSettings, settings_from

_LEVELS_SEARCHED_FOR_SETTINGS = 3
_NAMES_SAMPLED = 50


@dataclass
class Source:
    """Files to ingest, and the folder from which their paths count.

    ``location`` is where the user keeps ``root``; the two differ for an unpacked archive.
    ``chosen`` are the files and folders to take, at or under ``root``.
    """

    root: Path
    location: str
    chosen: list[Path]
    campaign: str
    settings: CampaignSettings
    read_settings: ReadSettings
    unpacked: bool = False
    listings: list["Listing"] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    rejected: list[InputError] = field(default_factory=list)

    @property
    def name(self) -> str:
        return printable_name(self.root.name) or "root"

    @property
    def has_own_settings(self) -> bool:
        return self.settings.file is not None

    def inherit(self, values: dict[str, Any]) -> None:
        """Take those of a stored campaign's settings that this source does not state."""
        if values.keys() - self.settings.values.keys():
            self.settings = stored_settings(values | self.settings.values)
            assert self.settings.file is not None
            self.read_settings = settings_from(self.settings.file)

    def locate(self, path: Path) -> str:
        """Where the user keeps ``path``."""
        inside = path.relative_to(self.root).as_posix()
        return self.location if inside == "." else f"{self.location}/{printable_name(inside)}"


def printable_name(name: str) -> str:
    """A file name as text, even if the file system's bytes are no UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def location_of(path: Path) -> str:
    """How the store and the messages spell an absolute ``path``."""
    return printable_name(path.as_posix())


def existing_paths(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """``paths`` made absolute, each once. A link to a file elsewhere keeps its own name."""
    found = []
    for path in (Path(given).expanduser() for given in paths):
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", path)
        is_resolved = path.is_dir() or is_shortcut(path)
        found.append(path.resolve() if is_resolved else path.parent.resolve() / path.name)
    if not found:
        raise InputError("there is nothing to ingest", "Name a file, a folder or an archive.")
    return list(dict.fromkeys(found))


def is_shortcut(path: Path) -> bool:
    """Whether ``path`` only points at a file beside or below it, as ``latest.log`` often does.

    A link that adds labels, or leads into a hidden folder as git-annex's do, is the file itself.
    """
    if not path.is_symlink() or labels_in_path(path.name):
        return False
    folder, target = path.parent.resolve(), path.resolve()
    return folder in target.parents and "/." not in f"/{target.relative_to(folder).as_posix()}"


def group_by_root(paths: list[Path]) -> dict[Path, list[Path]]:
    """The root of each of ``paths``, leaving out those that another one contains."""
    given = set(paths)
    roots: dict[Path, Path] = {}
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        if given.isdisjoint(path.parents):
            folder = path if path.is_dir() else path.parent
            if folder not in roots:
                roots[folder] = _root_of(folder)
            whole_campaign = path.name.lower() == FILE_NAME
            groups.setdefault(roots[folder], []).append(folder if whole_campaign else path)
    return {root: [root] if root in chosen else chosen for root, chosen in groups.items()}


def _root_of(folder: Path) -> Path:
    """The campaign's folder, where ``folder`` is plainly a part of one."""
    for candidate in islice((folder, *folder.parents), _LEVELS_SEARCHED_FOR_SETTINGS + 1):
        if find_settings_file(candidate):
            return candidate
    for candidate in (folder, folder.parent):
        if find_protocol(candidate.name) and _in_layout(folder, deeper=candidate is folder):
            return candidate.parent
    return folder


def _in_layout(folder: Path, deeper: bool) -> bool:
    meaning = read_folder(folder.parent.name, folder.name)
    try:
        with os.scandir(folder) as entries:
            return any(
                (deeper and _in_layout(Path(entry), deeper=False))
                if entry.is_dir()
                else read_name(meaning, entry.name)
                for entry in islice(entries, _NAMES_SAMPLED)
            )
    except OSError:
        return False


def unpacked_root(folder: Path) -> Path:
    """The folder that was packed, if an archive unpacked into ``folder`` holds only that."""
    entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    if len(entries) == 1 and entries[0].is_dir():
        packed = entries[0]
        if not find_protocol(packed.name) or find_settings_file(packed):
            return packed
    return folder


def open_source(
    root: Path,
    location: str,
    chosen: list[Path],
    campaign: str | None,
    unpacked: bool = False,
    parent: Source | None = None,
) -> Source:
    """The source at ``root``. With no campaign.toml of its own, it belongs to ``parent``."""
    if file := find_settings_file(root):
        name = f"{location}/{file.name}"
        settings = load_campaign_settings(file, name)
        assert settings.file is not None
        try:
            read_settings = settings_from(settings.file)
        except InputError as error:
            raise InputError(error.problem, error.remedy, name, error.line) from None
    elif parent:
        settings, read_settings, campaign = parent.settings, parent.read_settings, parent.campaign
    else:
        settings, read_settings = CampaignSettings(), ReadSettings()
    folder_name = printable_name(root.name).strip() or "root"
    if folder_name == RESERVED_NAME:
        folder_name += "-logs"
    campaign = check_campaign_name(campaign or settings.name or folder_name)
    return Source(root, location, chosen, campaign, settings, read_settings, unpacked)


_SUFFIXES = {
    "a document": "md rst pdf html htm tex doc docx ipynb",
    "an image": "png jpg jpeg gif svg",
    "source code": "c h cc cpp hpp s rs py pyc sh bat ps1 ld cmake ninja mk dts",
    "a build product": "o obj a d su bin hex uf2",
    "a key or certificate": "pem der crt key",
    "a settings file": "toml yaml yml ini cfg conf lock",
    "a backup": "bak orig swp tmp",
    "a file of a store": "parquet duckdb",
}
_KIND_OF_SUFFIX = {suffix: kind for kind, names in _SUFFIXES.items() for suffix in names.split()}
_RESULTS_IN_MARKDOWN = re.compile(r"(?:bench|pqm4).*\.md$", re.IGNORECASE)
_NO_DATA_NAME = re.compile(
    r"(?:readme|licen[cs]e|copying|changelog|notes|makefile|cmakelists|cmakecache)(?:\.txt)?$"
    r"|thumbs\.db$|desktop\.ini$|__MACOSX$|__pycache__$",
    re.IGNORECASE,
)


@dataclass
class Listing:
    """Files of one folder. ``prefix`` leads there from the source's root."""

    folder: Path
    prefix: str
    names: list[str]


@dataclass
class Walk:
    """Iterating gives the listings, and fills ``archives`` and ``other_roots`` on the way."""

    source: Source
    archives: list[Path] = field(default_factory=list)
    other_roots: list[Path] = field(default_factory=list)

    def __iter__(self) -> Iterator[Listing]:
        named_files: dict[Path, list[str]] = {}
        root, ignored = self.source.root, self.source.settings.ignored
        for path in self.source.chosen:
            if ignored and path != root and ignored.match(path.relative_to(root).as_posix()):
                self._skip(path, f"ignored by {FILE_NAME}")
            elif path.is_dir():
                yield from self._descend(path)
            elif path.is_file():
                named_files.setdefault(path.parent, []).append(path.name)
            else:
                remedy = "Save it to a file first; for a serial port, use `pqbudget capture`."
                error = InputError("this is not a regular file", remedy, self.source.locate(path))
                self.source.rejected.append(error)
        for folder, names in named_files.items():
            yield Listing(folder, self._prefix(folder), names)

    def _prefix(self, folder: Path) -> str:
        parts = folder.relative_to(self.source.root).parts
        return printable_name("".join(f"{part}/" for part in parts))

    def _descend(self, top: Path) -> Iterator[Listing]:
        pending = [top]
        while pending:
            folder = pending.pop()
            if (folder / "manifest.json").is_file() and (folder / "writer.lock").is_file():
                self._skip(folder, "a store")
                continue
            try:
                listing, subfolders = self._list(folder)
            except OSError as error:
                self.source.rejected.append(unreadable(error, self.source.locate(folder)))
                continue
            yield listing
            pending += sorted(subfolders, reverse=True)

    def _list(self, folder: Path) -> tuple[Listing, list[Path]]:
        listing, subfolders = Listing(folder, self._prefix(folder), []), []
        ignored = self.source.settings.ignored
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or name[-1] == "~":
                    self._skip(Path(entry), "hidden" if name[0] == "." else "a backup")
                elif _NO_DATA_NAME.match(name):
                    self._skip(Path(entry), "not a log, map or trace")
                elif ignored and ignored.match(listing.prefix + name):
                    self._skip(Path(entry), f"ignored by {FILE_NAME}")
                elif not entry.is_file():
                    subfolders += self._not_a_file(Path(entry))
                elif entry.is_symlink() and is_shortcut(Path(entry)):
                    self._skip(Path(entry), "a link to another file of this folder")
                elif name.endswith(".txt") or self._may_be_data(Path(entry)):
                    listing.names.append(name)
        listing.names.sort()
        return listing, subfolders

    def _not_a_file(self, path: Path) -> list[Path]:
        if not path.is_dir():
            self._skip(path, "not a regular file")
        elif path.is_symlink():
            self._skip(path, "a link to a folder; name it to read it")
        elif find_settings_file(path):
            self.other_roots.append(path)
        else:
            return [path]
        return []

    def _may_be_data(self, path: Path) -> bool:
        if path.name.lower() == FILE_NAME and path == find_settings_file(path.parent):
            return False
        kind = _KIND_OF_SUFFIX.get(path.suffix[1:].lower())
        if kind and not _RESULTS_IN_MARKDOWN.search(path.name):
            self._skip(path, kind)
            return False
        if archive_stem(path.name):
            self.archives.append(path)
            return False
        return True

    def _skip(self, path: Path, reason: str) -> None:
        self.source.skipped.append((self.source.locate(path), reason))


def unreadable(error: OSError, place: str) -> InputError:
    """The rejection of a file or folder that the system would not open."""
    return InputError(f"cannot read it: {error.strerror or error}", "Check its permissions.", place)
