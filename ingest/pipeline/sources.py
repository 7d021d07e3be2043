"""Turns the paths that a user names into sources: a folder, its settings and its campaign."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ...data.campaign import (
    FILE_NAME,
    RESERVED_NAME,
    CampaignSettings,
    check_campaign_name,
    find_settings_file,
    load_campaign_settings,
)
from ...data.combination import find_protocol
from ...data.errors import InputError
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

    @property
    def name(self) -> str:
        return printable_name(self.root.name) or "root"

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
