"""One committed state of a store, with the bundled campaigns, as views in DuckDB."""

import glob
import json
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..bundled import reference_path
from .campaigns import describe_campaign
from .manifest import Manifest, Part, check_part, load_manifest
from .schema import VIEWS, column_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

BUNDLED_STORE = reference_path("bundled-store")


def connect(**settings: str | int | bool) -> "DuckDBPyConnection":
    """An in-memory DuckDB that downloads nothing, spills nothing and ignores Python's names."""
    import duckdb

    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "temp_directory": "",
    }
    return _silenced(duckdb.connect(":memory:", config=config | settings))


def _silenced(connection: "DuckDBPyConnection") -> "DuckDBPyConnection":
    """Without the progress bar, which would land in the middle of a result."""
    import duckdb

    # In Jupyter without ipywidgets there is no bar, and touching the setting is an error.
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    """``text`` as an SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


@cache
def _bundled_manifest(folder: Path) -> Manifest:
    return load_manifest(folder)


class Snapshot:
    """Nothing in it changes. A view is checked and defined when a query first needs it."""

    def __init__(self, folder: Path, version: str) -> None:
        self.version = version
        own = load_manifest(folder).campaigns
        taken = {entry.name for entry in own}
        bundled = _bundled_manifest(BUNDLED_STORE).campaigns
        self._entries = [(BUNDLED_STORE, entry) for entry in bundled if entry.name not in taken]
        self._entries += [(folder, entry) for entry in own]
        self.campaigns = [
            describe_campaign(entry, bundled=entry.name not in taken) for _, entry in self._entries
        ]
        self._lock = threading.Lock()
        self._connection: DuckDBPyConnection | None = None
        self._defined: set[str] = set()
        self._checked: dict[Path, tuple[int, int]] = {}

    def paths(self, view: str) -> list[Path]:
        """The Parquet files behind ``view``."""
        return [folder / part.path for folder, part in self._parts(view)]

    def _parts(self, view: str) -> list[tuple[Path, Part]]:
        return [(folder, part) for folder, entry in self._entries for part in entry.parts(view)]

    def cursor(self, views: Iterable[str]) -> "DuckDBPyConnection":
        """A connection for one thread, in which ``views`` exist."""
        with self._lock:
            if self._connection is None:
                self._connection = connect()
            for view in views:
                self.check(view)
                if view not in self._defined:
                    self._connection.execute(self.definition(view))
                    self._defined.add(view)
            return _silenced(self._connection.cursor())

    def check(self, view: str) -> None:
        """Refuse a view with a damaged file. A file is read again only if it was touched."""
        for folder, part in self._parts(view):
            path = folder / part.path
            try:
                status = path.stat()
                stamp = (status.st_size, status.st_ctime_ns)
            except FileNotFoundError:
                stamp = (-1, -1)
            if self._checked.get(path) != stamp:
                check_part(folder, part)
                self._checked[path] = stamp

    def definition(self, view: str) -> str:
        """The statement that creates ``view``."""
        if paths := self.paths(view):
            # DuckDB takes every path for a glob, and a folder such as a=b for a column.
            files = ", ".join(literal(glob.escape(str(path))) for path in paths)
            names = ", ".join(f'"{name}"' for name in column_names(view))
            source = f"read_parquet([{files}], hive_partitioning = false)"
            return f"CREATE VIEW {view} AS SELECT {names} FROM {source}"
        return f"CREATE VIEW {view} AS {_select_rows(view, self._computed_rows(view))}"

    def _computed_rows(self, view: str) -> list[dict[str, Any]]:
        if view == "published":
            from .published_view import published_figures

            return published_figures()
        if view == "campaigns":
            return [
                vars(campaign)
                | {"campaign": campaign.name, "settings": json.dumps(campaign.settings)}
                for campaign in self.campaigns
            ]
        return []


def _select_rows(view: str, rows: Iterable[Mapping[str, Any]]) -> str:
    """A query for ``rows``. One JSON text parses far faster than a long VALUES list."""
    types = {column.name: column.type for column in VIEWS[view].columns}
    document = json.dumps([{name: row.get(name) for name in types} for row in rows])
    parsed = f"from_json({literal(document)}, {literal(json.dumps([types]))})"
    return f"SELECT unnest({parsed}, recursive := true)"
