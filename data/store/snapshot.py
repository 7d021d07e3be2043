"""One committed state of a store, with the bundled campaigns, as views in DuckDB."""

import glob
import json
import logging
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..bundled import reference_path
from ..errors import InputError
from .manifest import CampaignEntry, Part, describe_campaign, find_damage, load_manifest
from .schema import TABLES, column_names

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

BUNDLED_STORE = reference_path("bundled-store")
_bundled_manifest = cache(load_manifest)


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


def bundled_campaigns() -> dict[str, CampaignEntry]:
    """The campaigns that ship with pqbudget, by name."""
    return {entry.name: entry for entry in _bundled_manifest(BUNDLED_STORE).campaigns}


class Snapshot:
    """One commit. A view is defined when a query first needs it, without damaged campaigns."""

    def __init__(self, folder: Path, version: str) -> None:
        self.version = version
        own = load_manifest(folder).campaigns
        taken = {entry.name for entry in own}
        bundled = bundled_campaigns().values()
        self._entries = [(BUNDLED_STORE, entry) for entry in bundled if entry.name not in taken]
        self._entries += [(folder, entry) for entry in own]
        self.campaigns = [
            describe_campaign(entry, bundled=entry.name not in taken) for _, entry in self._entries
        ]
        self._lock = threading.RLock()
        self._connection: DuckDBPyConnection | None = None
        self._defined: set[str] = set()
        self._checked: dict[tuple[Path, str, int, int], InputError | None] = {}
        self._damage: dict[str, InputError] = {}
        self._warned_of: set[str] = set()

    def find_damage(self) -> dict[str, InputError]:
        """The error of each damaged campaign. A file is read again only if it was touched."""
        with self._lock:
            found = {
                entry.name: error
                for folder, entry in self._entries
                for part in entry.parts()
                if (error := self._check(folder, entry.name, part))
            }
            if found.keys() != self._damage.keys():
                self._connection, self._defined = None, set()
            self._damage = found
            return found

    def _check(self, folder: Path, campaign: str, part: Part) -> InputError | None:
        try:
            status = (folder / part.path).stat()
            stamp = (status.st_size, status.st_ctime_ns)
        except OSError:
            stamp = (-1, -1)
        if (key := (folder, part.path, *stamp)) not in self._checked:
            self._checked[key] = find_damage(folder, campaign, part)
        return self._checked[key]

    def named_campaigns(self, sql: str, params: Sequence[Any] = ()) -> list[str]:
        """The campaigns that a query names, as a string or a parameter. None may be damaged."""
        texts = [param for param in params if isinstance(param, str)]
        names = [c.name for c in self.campaigns if c.name in texts or literal(c.name) in sql]
        for name in names:
            if name in self._damage:
                raise self._damage[name].with_traceback(None)
        return names

    def warn_of_damage(self) -> None:
        """Say once which campaigns the views leave out."""
        for name, error in self._damage.items():
            if name not in self._warned_of:
                self._warned_of.add(name)
                logging.getLogger("pqbudget").warning("warning: %r is left out: %s", name, error)

    def paths(self, view: str) -> list[Path]:
        """The Parquet files behind ``view``."""
        return self._paths(view) + (self._paths("texts") if view == "files" else [])

    def _paths(self, table: str) -> list[Path]:
        intact = (each for each in self._entries if each[1].name not in self._damage)
        return [folder / part.path for folder, entry in intact for part in entry.parts(table)]

    def cursor(self, views: Iterable[str]) -> "DuckDBPyConnection":
        """A connection for one thread, in which ``views`` exist."""
        with self._lock:
            if self._connection is None:
                self._connection = connect()
            for view in views:
                if view not in self._defined:
                    self._connection.execute(self.definition(view))
                    self._defined.add(view)
            return _silenced(self._connection.cursor())

    def definition(self, view: str) -> str:
        """The statement that creates ``view``."""
        select = self._select(view)
        if view == "files" and self._paths("texts"):
            select = f"""
                SELECT f.* REPLACE (coalesce(f.text, t.text) AS text) FROM ({select}) AS f
                LEFT JOIN (
                    SELECT file_id, string_agg(text, '' ORDER BY piece) AS text
                    FROM ({self._select("texts")}) GROUP BY file_id
                ) AS t ON f.file_id = t.file_id"""
        return f"CREATE VIEW {view} AS {select}"

    def _select(self, table: str) -> str:
        if not (paths := self._paths(table)):
            return _select_rows(table, self._computed_rows(table))
        # DuckDB takes every path for a glob, and a folder such as a=b for a column.
        files = ", ".join(literal(glob.escape(str(path))) for path in paths)
        names = ", ".join(f'"{name}"' for name in column_names(table))
        return f"SELECT {names} FROM read_parquet([{files}], hive_partitioning = false)"

    def _computed_rows(self, view: str) -> list[dict[str, Any]]:
        if view == "published":
            from .published_view import published_values

            return published_values()
        if view == "campaigns":
            return [
                vars(campaign)
                | {"campaign": campaign.name, "settings": json.dumps(campaign.settings)}
                for campaign in self.campaigns
            ]
        return []


def _select_rows(view: str, rows: Iterable[Mapping[str, Any]]) -> str:
    """A query for ``rows``. One JSON text parses far faster than a long VALUES list."""
    types = {column.name: column.type for column in TABLES[view].columns}
    document = json.dumps([{name: row.get(name) for name in types} for row in rows])
    parsed = f"from_json({literal(document)}, {literal(json.dumps([types]))})"
    return f"SELECT unnest({parsed}, recursive := true)"
