"""The store's tables and columns, as ``store-schema.toml`` declares them."""

import tomllib
from typing import NamedTuple

from ..bundled import reference_path


class Column(NamedTuple):
    """A column of a view. ``type`` is DuckDB's name for it."""

    name: str
    type: str
    description: str
    unit: str | None = None


class View(NamedTuple):
    """A table, which SQL can name unless it is hidden. A stored one is a set of Parquet files."""

    description: str
    columns: tuple[Column, ...]
    stored: bool = True
    hidden: bool = False


def _load() -> dict[str, View]:
    schema = tomllib.loads(reference_path("store-schema.toml").read_text(encoding="utf-8"))
    tables = {}
    for name, table in schema["tables"].items():
        known = schema["shared"] | table.pop("own", {})
        columns = tuple(Column(each, **known[each]) for each in table.pop("columns"))
        tables[name] = View(columns=columns, **table)
    return tables


TABLES = _load()
VIEWS = {name: table for name, table in TABLES.items() if not table.hidden}
STORED = tuple(name for name, view in VIEWS.items() if view.stored)


def column_names(view: str) -> list[str]:
    """The names of the columns of ``view``, in order."""
    return [column.name for column in TABLES[view].columns]


def describe_columns() -> list[dict[str, str | None]]:
    """Each view with its description, followed by its columns."""
    return [
        {"view": name, "column": column, "type": kind, "unit": unit, "description": description}
        for name, view in VIEWS.items()
        for column, kind, description, unit in ((None, None, view.description, None), *view.columns)
    ]
