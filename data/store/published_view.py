"""The papers' tables in one shape: a row a value, under the names that the other views use."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ..algorithms import canonical_name
from ..combination import protocol_name
from ..evidence import Grade
from ..published import TABLES, paper_of, published_rows

Row = dict[str, Any]

_ALGORITHM_COLUMNS = ("kex", "auth", "client_auth", "ca", "algorithm")
_NETWORK_OF_PREFIX = {"bb": "broadband", "ltem": "lte-m", "nbiot": "nb-iot"}


def _signed_throughout(algorithm: str) -> Row:
    return dict.fromkeys(("auth", "client_auth", "ca"), algorithm)


# What each table's caption says of a row, and its columns under the common names.
_SCHOEFFEL = {"protocol": "tls12", "network": "ble", "platform": "nrf52840", "role": "client"}
_CONTEXT: dict[str, Callable[[Row], Row]] = {
    "gonzalez2022-handshakes": lambda row: {
        "protocol": protocol_name(row["protocol"]),
        "platform": "efm32gg11",
        "role": "client",
    },
    "tasopoulos2022-handshakes": lambda row: (
        {"protocol": "tls13", "network": "ethernet", "platform": "stm32f439"}
        | _signed_throughout(row["signature"])
    ),
    "tasopoulos2022-primitives": lambda row: {"platform": "stm32f439"},
    "schoeffel2022-kems": lambda row: _SCHOEFFEL | _signed_throughout("ECDSA"),
    "schoeffel2022-pkis": lambda row: (
        _SCHOEFFEL
        | _signed_throughout(row["server_and_ca"])
        | {"kex": "Kyber512", "client_auth": row["client"]}
    ),
    "buerstinghaus2020-handshakes": lambda row: {"protocol": "tls12", "auth": row["signature"]},
}


@cache
def published_values() -> list[Row]:
    """The rows of the ``published`` view."""
    return [
        value for table in TABLES for row in published_rows(table) for value in _values(table, row)
    ]


def _values(table: str, row: Row) -> list[Row]:
    paper = paper_of(table)
    context = row | (_CONTEXT[table](row) if table in _CONTEXT else {})
    context |= {key: _algorithm(context[key]) for key in _ALGORITHM_COLUMNS if key in context}
    context |= {
        "paper": paper.key,
        "table": table,
        "file": f"data/reference/published/{table}.csv",
        "evidence": Grade.PUBLISHED,
        "citation": paper.citation,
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
