"""The tables of four papers, as printed."""

import csv
from functools import cache
from typing import Any, NamedTuple

from .bundled import reference_path
from .errors import InputError, suggest


class Paper(NamedTuple):
    """Who measured a table, and on what."""

    key: str
    authors: str
    title: str
    venue: str | None
    tables: str
    setup: str

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, (self.authors, self.title, self.venue, self.tables)))


PAPERS = {
    paper.key: paper
    for paper in (
        Paper(
            "gonzalez2022",
            "Gonzalez and Wiggers",
            "KEMTLS vs. Post-Quantum TLS: Performance on Embedded Systems",
            None,
            "Tables 1, 5 and 6",
            "The client is a 72 MHz Cortex-M4F (EFM32GG11) running Zephyr and wolfSSL. Only the "
            "server authenticates. Each figure averages 1,000 runs.",
        ),
        Paper(
            "tasopoulos2022",
            "Tasopoulos et al.",
            "Performance Evaluation of Post-Quantum TLS 1.3 on Resource-Constrained Embedded "
            "Systems",
            None,
            "Tables 1 to 4",
            "A 180 MHz Cortex-M4 (NUCLEO-F439ZI) with lwIP and wolfSSL takes either role over "
            "Ethernet. Both sides authenticate, with the same signature scheme as the CA.",
        ),
        Paper(
            "schoeffel2022",
            "Schöffel, Lauer, Rheinländer and Wehn",
            "Secure IoT in the Era of Quantum Computers: Where Are the Bottlenecks?",
            "Sensors 22, 2484",
            "Tables 3, A1 and A2",
            "The client is an nRF52840 that speaks TLS 1.2 through mbed TLS over Bluetooth LE. "
            "Both sides authenticate. Each figure averages 10 runs.",
        ),
        Paper(
            "buerstinghaus2020",
            "Bürstinghaus-Steinbach, Krauß, Niederhagen and Schneider",
            "Post-Quantum TLS on Embedded Systems",
            "ASIA CCS 2020",
            "Tables 2 to 6",
            "TLS 1.2 through mbed TLS on four platforms. Only the server authenticates. Times are "
            "the best of several runs, and count the CPU alone.",
        ),
    )
}

TABLES = (
    "gonzalez2022-handshakes",
    "gonzalez2022-primitives",
    "tasopoulos2022-handshakes",
    "tasopoulos2022-primitives",
    "schoeffel2022-kems",
    "schoeffel2022-pkis",
    "buerstinghaus2020-handshakes",
    "buerstinghaus2020-primitives",
)


def paper_of(table: str) -> Paper:
    """The paper that printed one of ``TABLES``."""
    return PAPERS[table.partition("-")[0]]


def published_rows(table: str) -> list[dict[str, Any]]:
    """The rows of one of ``TABLES``, in the paper's spellings, each with its ``line``.

    Numbers are int or float, and a cell that the paper leaves empty is None.
    """
    if table not in TABLES:
        raise InputError(f"{table!r} is no published table", suggest(table, TABLES))
    return [dict(row) for row in _load(table)]


@cache
def _load(table: str) -> tuple[dict[str, Any], ...]:
    with reference_path("published", f"{table}.csv").open(encoding="utf-8", newline="") as file:
        reader = csv.DictReader(file)
        return tuple(
            {column: _typed(cell) for column, cell in row.items()} | {"line": reader.line_num}
            for row in reader
        )


def _typed(cell: str) -> int | float | str | None:
    if cell.isdigit():
        return int(cell)
    if cell.replace(".", "", 1).isdigit():
        return float(cell)
    return cell or None
