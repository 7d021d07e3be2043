"""Copies every view into one DuckDB database, or into a folder of Parquet files."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from ..errors import InputError
from .manifest import MANIFEST
from .reader import Store
from .schema import VIEWS
from .snapshot import Snapshot, connect, literal

_DATABASE_SUFFIXES = (".duckdb", ".ddb", ".db")
_OTHER_FORMATS = (".csv", ".json", ".xlsx", ".sqlite", ".zip")


def export_store(store: Store, destination: Path) -> list[dict[str, Any]]:
    """Write the views to ``destination``, and return each with its number of rows.

    An earlier export is replaced, once the new one is whole. Nothing else is.
    """
    destination = destination.expanduser().resolve()
    is_database = destination.suffix.lower() in _DATABASE_SUFFIXES
    _check_destination(store, destination, is_database)
    folder = destination.parent if is_database else destination
    folder.mkdir(parents=True, exist_ok=True)

    def work(snapshot: Snapshot) -> list[dict[str, Any]]:
        with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
            database = Path(scratch, destination.name) if is_database else None
            try:
                counts = _copy_views(snapshot, Path(scratch), database)
            except duckdb.Error as error:
                remedy = "Check the free disk space and the permissions."
                raise InputError(f"cannot export: {error}", remedy, destination) from None
            for path in Path(scratch).iterdir():
                path.replace(folder / path.name)
        return counts

    return store.with_snapshot(work)


def _copy_views(snapshot: Snapshot, folder: Path, database: Path | None) -> list[dict[str, Any]]:
    counts = []
    snapshot.warn_of_damage()
    with connect() as connection:
        if database:
            connection.execute(f"ATTACH {literal(str(database))} AS exported")
        for view in VIEWS:
            connection.execute(snapshot.definition(view))
            file = literal(str(folder / f"{view}.parquet"))
            [(rows,)] = connection.execute(
                f"CREATE TABLE exported.{view} AS FROM {view}"
                if database
                else f"COPY {view} TO {file} (FORMAT parquet, COMPRESSION zstd)"
            ).fetchall()
            counts.append({"view": view, "rows": rows})
        if database:
            connection.execute("CHECKPOINT exported; DETACH exported")
    return counts


def _check_destination(store: Store, destination: Path, is_database: bool) -> None:
    if destination.is_relative_to(store.path) and (store.path / MANIFEST).exists():
        raise InputError("this is inside the store", "Export to another place.", destination)
    if destination.suffix.lower() in _OTHER_FORMATS and not destination.is_dir():
        problem = "an export is a .duckdb file or a folder of Parquet files"
        remedy = 'For CSV or JSON, use `pqbudget query "FROM runs" --format csv`.'
        raise InputError(problem, remedy, destination)
    is_export = _is_exported_database if is_database else Path.is_dir
    if destination.exists() and not is_export(destination):
        problem = "this exists, and is not an earlier export or is in use"
        raise InputError(problem, "Close or remove it, or name another place.", destination)


def _is_exported_database(path: Path) -> bool:
    """Whether it holds the views and nothing that a user has added."""
    try:
        with connect() as connection:
            connection.execute(f"ATTACH {literal(str(path))} AS old (TYPE duckdb, READ_ONLY)")
            tables = connection.execute(
                "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'old'"
            ).fetchall()
    except duckdb.Error:
        return False
    return {"campaigns", "measurements"} <= {name for (name,) in tables} <= set(VIEWS)
