"""The tables of four papers, as printed."""

import csv
from typing import Any

from .bundled import reference_path, reference_toml
from .errors import InputError, suggest

_INDEX = reference_toml("published", "papers.toml")
TABLES: dict[str, dict[str, str]] = _INDEX["tables"]
"""Each table's name, and what its caption says of all its rows."""


def citation_of(table: str) -> str:
    """The paper that printed one of ``TABLES``."""
    return str(_INDEX["papers"][table.partition("-")[0]]["citation"])


def published_rows(table: str) -> list[dict[str, Any]]:
    """The rows of one of ``TABLES``, in the paper's spellings, each with its ``line``.

    Numbers are int or float, and a cell that the paper leaves empty is None.
    """
    if table not in TABLES:
        raise InputError(f"{table!r} is no published table", suggest(table, TABLES))
    with reference_path("published", f"{table}.csv").open(encoding="utf-8", newline="") as file:
        reader = csv.DictReader(file)
        return [
            {column: _typed(cell) for column, cell in row.items()} | {"line": reader.line_num}
            for row in reader
        ]


def _typed(cell: str) -> int | float | str | None:
    if cell.isdigit():
        return int(cell)
    if cell.replace(".", "", 1).isdigit():
        return float(cell)
    return cell or None
