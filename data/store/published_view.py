"""The papers' tables in one shape: a row a value, under the names that the other views use."""

from functools import cache
from typing import Any

from ..algorithms import canonical_name
from ..combination import protocol_name
from ..evidence import Grade
from ..published import TABLES, citation_of, published_rows

Row = dict[str, Any]

_ALGORITHM_COLUMNS = ("kex", "auth", "client_auth", "ca", "algorithm")
_NETWORK_OF_PREFIX = {"bb": "broadband", "ltem": "lte-m", "nbiot": "nb-iot"}


@cache
def published_values() -> list[Row]:
    """The rows of the ``published`` view."""
    return [
        value for table in TABLES for row in published_rows(table) for value in _values(table, row)
    ]


def _values(table: str, row: Row) -> list[Row]:
    context = row | {key: text.format_map(row) for key, text in TABLES[table].items()}
    if "protocol" in row:
        context["protocol"] = protocol_name(context["protocol"])
    context |= {key: _algorithm(context[key]) for key in _ALGORITHM_COLUMNS if key in context}
    context |= {
        "paper": table.partition("-")[0],
        "table": table,
        "file": f"data/reference/published/{table}.csv",
        "evidence": Grade.PUBLISHED,
        "citation": citation_of(table),
    }
    return [
        context | _metric(column) | {"value": value}
        for column, value in row.items()
        if isinstance(value, int | float) and column != "line"
    ]


def _algorithm(spelling: str) -> str:
    name = canonical_name(spelling)
    # The bare name has since passed to a version with other sizes.
    return canonical_name("HQC-128-round3") if name == canonical_name("hqc128") else name


def _metric(column: str) -> Row:
    prefix, _, rest = column.partition("_")
    if prefix not in _NETWORK_OF_PREFIX:
        return {"metric": column}
    metric = "handshake_Mcycles" if rest == "Mcycles" else rest
    return {"metric": metric, "network": _NETWORK_OF_PREFIX[prefix]}
