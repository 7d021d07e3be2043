"""A build's sizes, summed by group, library, object, symbol or section."""

from collections.abc import Iterable
from typing import Any

from ...data.errors import InputError, suggest
from ..records import Size

KEYS = {
    "group": ("group",),
    "library": ("library",),
    "object": ("library", "object"),
    "symbol": ("symbol", "group", "library", "object"),
    "section": ("section",),
}


def break_down(sizes: Iterable[Size], by: str) -> list[dict[str, Any]]:
    """One row for each value of ``by``, largest first. The rows add up to the build's totals."""
    if by not in KEYS:
        raise InputError(f"sizes cannot be broken down by {by!r}", suggest(by, KEYS))
    rows: dict[tuple[str | None, ...], dict[str, Any]] = {}
    for size in sizes:
        key = tuple(getattr(size, field) for field in KEYS[by])
        if key not in rows:
            rows[key] = dict(zip(KEYS[by], key, strict=True), flash_B=None, ram_B=None)
            if by == "symbol":
                rows[key]["line"] = size.line
        for column, size_B in (("flash_B", size.flash_B), ("ram_B", size.ram_B)):
            if size_B is not None:
                rows[key][column] = (rows[key][column] or 0) + size_B
    return sorted(rows.values(), key=lambda row: -(row["flash_B"] or 0) - (row["ram_B"] or 0))
