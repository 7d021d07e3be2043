"""Reads the algorithms, and their timings on particular boards, that ship with the package."""

import csv
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ..bundled import reference_path
from ..evidence import Grade
from .basis import Basis
from .catalogue import Catalogue
from .types import Algorithm, Implementation, PerOperation, hybrid_sizes

_Row = dict[str, str]


class Timing(NamedTuple):
    """How long an algorithm's three operations take on one board."""

    time_ms: PerOperation
    evidence: Grade
    source: str
    note: str = ""
    accelerator: bool = False
    """Whether hardware does the work, so that the time holds for any library."""
    basis: Basis = Basis.THIS_BOARD

    def scaled(self, factor: float) -> "Timing":
        """The same, ``factor`` times as long."""
        first, second, third = (one and one * factor for one in self.time_ms)
        return self._replace(time_ms=(first, second, third))


@cache
def bundled_catalogue() -> Catalogue:
    """Every algorithm of ``data/reference/algorithms``."""
    implementations: dict[str, dict[str, Implementation]] = {}
    for row in read_table("cortex-m4.csv"):
        of_algorithm = implementations.setdefault(row["algorithm"], {})
        of_algorithm[row["implementation"]] = _implementation(row)
    rows = read_table("algorithms.csv")
    known: dict[str, Algorithm] = {}
    for row in sorted(rows, key=lambda row: bool(row["parts"])):
        parts = tuple(known[name] for name in _items(row["parts"]))
        known[row["name"]] = _algorithm(row, parts, implementations.get(row["name"], {}))
    return Catalogue(known[row["name"]] for row in rows)


@cache
def bundled_timings() -> Mapping[str, Mapping[str, Timing]]:
    """Timings by platform, then by algorithm."""
    platforms: dict[str, dict[str, Timing]] = {}
    for row in read_table("timings.csv"):
        platforms.setdefault(row["platform"], {})[row["algorithm"]] = Timing(
            _per_operation(row, "ms"),
            Grade(row["evidence"]),
            row["source"],
            row["note"],
            bool(row["accelerator"]),
        )
    return platforms


def read_table(name: str) -> list[_Row]:
    """The rows of a file in ``data/reference/algorithms``."""
    with reference_path("algorithms", name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _items(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("|")) if cell else ()


def _whole(cell: str) -> int | None:
    return int(cell) if cell else None


def _per_operation(row: _Row, suffix: str) -> PerOperation:
    def figure(operation: str) -> float | None:
        cell = row[f"{operation}_{suffix}"]
        return float(cell) if "." in cell else _whole(cell)

    return figure("keygen"), figure("encaps_or_sign"), figure("decaps_or_verify")


def _implementation(row: _Row) -> Implementation:
    return Implementation(
        cycles=_per_operation(row, "cycles"),
        stack_B=_per_operation(row, "stack_B"),
        code_B=_whole(row["code_B"]),
        static_B=int(row["static_B"]),
        label=row["label"],
        shares_code_with=row["shares_code_with"],
        evidence=Grade(row["evidence"]),
        source=row["source"],
        note=row["note"],
    )


def _algorithm(
    row: _Row, parts: tuple[Algorithm, ...], implementations: Mapping[str, Implementation]
) -> Algorithm:
    public_key_B, secret_key_B, output_B = (
        hybrid_sizes(parts)
        if parts
        else (int(row["public_key_B"]), _whole(row["secret_key_B"]), int(row["output_B"]))
    )
    traits = _items(row["traits"])
    return Algorithm(
        name=row["name"],
        family=row["family"],
        kind=row["kind"],
        level=_whole(row["level"]),
        status=row["status"],
        public_key_B=public_key_B,
        secret_key_B=secret_key_B,
        output_B=output_B,
        standard=row["standard"],
        stateful="stateful" in traits,
        uses_keccak="sha2" not in traits and "classical" not in traits,
        parts=parts,
        code_like=row["code_like"],
        spellings=_items(row["spellings"]),
        implementations=implementations,
        evidence=Grade(row["evidence"]),
        source=row["source"],
        note=row["note"],
    )
