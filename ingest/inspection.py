"""Reads files, folders and archives without storing them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..data.campaign import FILE_NAME
from ..data.errors import InputError
from ..data.toml_file import read_toml
from .archives import archive_stem, unpack
from .detect import read_file
from .records import Reading, Run
from .settings import LEVELS_SEARCHED, ReadSettings, find_settings_file, settings_from
from .sizes.shares import break_down

Outcome = tuple[str, Reading | InputError]


def inspect_paths(
    paths: Iterable[Path], adjust: Callable[[ReadSettings], ReadSettings] = lambda given: given
) -> Iterator[Outcome]:
    """Each file's name, with its reading or the reason why it has none.

    A file is read with the nearest campaign.toml above it, as changed by ``adjust``.
    """

    @cache
    def settings_in(folder: Path) -> ReadSettings:
        for candidate in islice((folder, *folder.parents), LEVELS_SEARCHED):
            if found := find_settings_file(candidate):
                return adjust(settings_from(read_toml(found, "a campaign.toml")))
        return adjust(ReadSettings())

    def read(path: Path, name: str) -> Outcome:
        try:
            return name, read_file(path, settings_in(path.absolute().parent), name)
        except InputError as error:
            return name, error

    def read_folder(folder: Path, name: str) -> Iterator[Outcome]:
        files = _files_in(folder)
        if not files:
            yield name, InputError("there is no file in it", "Check the path.", name)
        for file in files:
            yield read(folder / file, f"{name}/{file.as_posix()}")

    for path in paths:
        name = path.as_posix()
        if path.is_dir():
            yield from read_folder(path, name)
        elif archive_stem(path.name) and path.is_file():
            with TemporaryDirectory(prefix="pqbudget-") as scratch:
                folder = Path(scratch, *["unpacked"] * LEVELS_SEARCHED)
                try:
                    refused = unpack(path, folder)
                except InputError as error:
                    yield name, error
                    continue
                yield from ((name, error) for error in refused)
                yield from read_folder(folder, name)
        else:
            yield read(path, name)


def _files_in(folder: Path) -> list[Path]:
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (f for f in files if not any(part.startswith((".", "__MACOSX")) for part in f.parts))
    return sorted(file for file in shown if file.name.lower() != FILE_NAME)


def describe(name: str, reading: Reading, by: str = "group") -> dict[str, Any]:
    """A file as one object: its totals, and a list for each kind of record that it holds."""
    records = {kind: rows for kind, rows in records_of(reading, by).items() if rows}
    about: dict[str, Any] = {"file": name, "format": reading.format}
    return about | reading.totals | records | {"warnings": reading.warnings}


def records_of(reading: Reading, by: str = "group") -> dict[str, list[dict[str, Any]]]:
    """A reading's records as flat rows, with its sizes summed ``by`` group, object or the like."""
    return {
        "sizes": break_down(reading.sizes, by),
        "runs": list(map(_run_row, reading.runs)),
        "primitives": [primitive._asdict() for primitive in reading.primitives],
        "power_events": [event._asdict() for event in reading.power_events],
    }


def _run_row(run: Run) -> dict[str, Any]:
    row: dict[str, Any] = {"line": run.line, "run": run.run, "status": run.status}
    row |= {"ok": run.status == "ok", **run.combination._asdict(), "note": run.note}
    for metric, value, text, _ in run.measurements:
        whole = value is not None and float(value).is_integer() and abs(value) < 2**53
        row.setdefault(metric, text if value is None else int(value) if whole else value)
    return row
