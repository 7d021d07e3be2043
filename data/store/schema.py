"""The store's tables and columns, as ``store-schema.toml`` declares them."""

from typing import Any, NamedTuple

from ..bundled import reference_toml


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


def _view(
    description: str, columns: list[str], own: dict[str, Any] | None = None, **flags: bool
) -> View:
    known = _SCHEMA["shared"] | (own or {})
    return View(description, tuple(Column(name, **known[name]) for name in columns), **flags)


_SCHEMA = reference_toml("store-schema.toml")
TABLES = {name: _view(**table) for name, table in _SCHEMA["tables"].items()}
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
