"""Turns the paths that a user names into sources: a folder, its files and its settings."""

import os
import re
from collections.abc import Container, Iterable
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...data.bundled import reference_toml
from ...data.campaign import FILE_NAME, RESERVED_NAME, check_campaign_name
from ...data.combination import find_protocol
from ...data.errors import InputError
from ...data.toml_file import TomlFile, read_toml
from ..archives import archive_stem
from ..labels import labels_in_path
from ..layout import read_folder, read_name
from ..settings import LEVELS_SEARCHED, CampaignSettings, find_settings_file

_NAMES_SAMPLED = 50
_SUFFIXES = reference_toml("foreign-formats.toml")["suffixes"]
_KIND_OF_SUFFIX = {suffix: kind for kind, names in _SUFFIXES.items() for suffix in names}
_RESULTS_IN_MARKDOWN = re.compile(r"(?:bench|pqm4).*\.md$", re.IGNORECASE)
_NO_DATA_NAME = re.compile(
    r"(?:readme|licen[cs]e|copying|changelog|notes|makefile|cmakelists|cmakecache)(?:\.txt)?$"
    r"|thumbs\.db$|desktop\.ini$|__MACOSX$|__pycache__$",
    re.IGNORECASE,
)


class Listing(NamedTuple):
    """Files of one folder. ``prefix`` leads there from the source's root."""

    folder: Path
    prefix: str
    names: list[str]


class Source:
    """Files to ingest, and the folder ``root`` from which their paths count.

    ``location`` is where the user keeps ``root``; the two differ for an unpacked archive. With no
    campaign.toml of its own, a source belongs to its ``parent``.
    """

    def __init__(
        self, root: Path, location: str, campaign: str | None, parent: "Source | None" = None
    ) -> None:
        self.root, self.location = root, location
        self.name = printable_name(root.name) or "root"
        self.unpacked, self.chosen = False, [root]
        if file := find_settings_file(root):
            self.settings = _load_settings(file, f"{location}/{file.name}")
        elif parent:
            self.settings, campaign = parent.settings, parent.campaign
        else:
            self.settings = CampaignSettings()
        own_name = self.name.strip() or "root"
        own_name += "-logs" if own_name == RESERVED_NAME else ""
        self.campaign: str = check_campaign_name(campaign or self.settings.name or own_name)
        self.listings: list[Listing] = []
        self.archives: list[Path] = []
        self.other_roots: list[Path] = []
        self.skipped: list[tuple[str, str]] = []
        self.rejected: list[InputError] = []

    def inherit(self, values: dict[str, Any]) -> None:
        """Take those of a stored campaign's settings that this source does not state."""
        if values.keys() - self.settings.values.keys():
            self.settings = CampaignSettings(TomlFile(FILE_NAME, "", values | self.settings.values))

    def locate(self, path: Path) -> str:
        """Where the user keeps ``path``."""
        inside = path.relative_to(self.root).as_posix()
        return self.location if inside == "." else f"{self.location}/{printable_name(inside)}"

    def list_files(self) -> None:
        """Sort what lies at or under the ``chosen`` paths into the five lists."""
        named_files: dict[Path, list[str]] = {}
        root, ignored = self.root, self.settings.ignored
        for path in self.chosen:
            if ignored and path != root and ignored.match(path.relative_to(root).as_posix()):
                self._skip(path, f"ignored by {FILE_NAME}")
            elif path.is_dir():
                self._descend(path)
            elif path.is_file():
                named_files.setdefault(path.parent, []).append(path.name)
            else:
                remedy = "Save it to a file first; for a serial port, use `pqbudget capture`."
                error = InputError("this is not a regular file", remedy, self.locate(path))
                self.rejected.append(error)
        self.listings += [Listing(f, self._prefix(f), names) for f, names in named_files.items()]

    def _prefix(self, folder: Path) -> str:
        return printable_name("".join(f"{part}/" for part in folder.relative_to(self.root).parts))

    def _descend(self, top: Path) -> None:
        pending = [top]
        while pending:
            folder = pending.pop()
            try:
                if (folder / "manifest.json").is_file() and (folder / "writer.lock").is_file():
                    self._skip(folder, "a store")
                else:
                    pending += sorted(self._list(folder), reverse=True)
            except OSError as error:
                self.rejected.append(unreadable(error, self.locate(folder)))

    def _list(self, folder: Path) -> list[Path]:
        """Returns the subfolders that belong to this source."""
        prefix, names, subfolders = self._prefix(folder), [], list[Path]()
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                if reason := self._why_skipped(entry, prefix):
                    self._skip(Path(entry), reason)
                elif entry.is_dir():
                    path = Path(entry)
                    (self.other_roots if find_settings_file(path) else subfolders).append(path)
                elif name.endswith(".txt") or self._may_be_data(Path(entry)):
                    names.append(name)
        if names:
            self.listings.append(Listing(folder, prefix, sorted(names)))
        return subfolders

    def _why_skipped(self, entry: os.DirEntry[str], prefix: str) -> str | None:
        name, ignored = entry.name, self.settings.ignored
        if name[0] == "." or name[-1] == "~":
            return "hidden" if name[0] == "." else "a backup"
        if _NO_DATA_NAME.match(name):
            return "not a log, map or trace"
        if ignored and ignored.match(prefix + name):
            return f"ignored by {FILE_NAME}"
        if entry.is_file():
            is_link = entry.is_symlink() and _is_shortcut(Path(entry))
            return "a link to another file of this folder" if is_link else None
        if not entry.is_dir():
            return "not a regular file"
        return "a link to a folder; name it to read it" if entry.is_symlink() else None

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
        self.skipped.append((self.locate(path), reason))


def _load_settings(path: Path, name: str) -> CampaignSettings:
    try:
        return CampaignSettings(read_toml(path, "a campaign.toml"))
    except InputError as error:
        raise InputError(error.problem, error.remedy, name, error.line) from None


def unused_name(name: str, taken: Container[str]) -> str:
    """``name``, or else the first of ``name (2)``, ``name (3)`` and so on that is free."""
    names = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(each for each in names if each not in taken)


def printable_name(name: str) -> str:
    """A file name as text, even if the file system's bytes are no UTF-8."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def existing_paths(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """``paths`` made absolute, each once. A link to a file elsewhere keeps its own name."""
    found = []
    for path in (Path(given).expanduser() for given in paths):
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", path)
        is_resolved = path.is_dir() or _is_shortcut(path)
        found.append(path.resolve() if is_resolved else path.parent.resolve() / path.name)
    if not found:
        raise InputError("there is nothing to ingest", "Name a file, a folder or an archive.")
    return list(dict.fromkeys(found))


def _is_shortcut(path: Path) -> bool:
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
    for candidate in islice((folder, *folder.parents), LEVELS_SEARCHED):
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


def unreadable(error: OSError, place: str) -> InputError:
    """The rejection of a file or folder that the system would not open."""
    return InputError(f"cannot read it: {error.strerror or error}", "Check its permissions.", place)
