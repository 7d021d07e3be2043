"""Splits sections into shares that add up exactly, and sums the shares of a build."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter, sub
from typing import Any

from ...data.errors import InputError, suggest
from ..records import Reading, Size
from . import names
from .groups import COMPRESSION, HEAP_STACK, PADDING, Kind, Rules, Share, assign_groups
from .layout import Layout, Piece, Section
from .placement import capacities, place

_LARGEST_B = 2**48
_address = itemgetter(0)

# A part of a section: source, symbol, kind, size in bytes and line.
_Part = tuple[str, str | None, Kind, int, int | None]


def read_layout(format_name: str, layout: Layout, rules: Rules, gaps: str = PADDING) -> Reading:
    """The sizes of a linked program. ``gaps`` labels the bytes between its pieces."""
    placed = place(layout)
    reading = to_reading(format_name, shares_of(placed, gaps), rules, layout.warnings)
    if layout.regions:
        reading.totals |= capacities(placed, layout.regions)
    return reading


def shares_of(placed: list[Section], gaps: str = PADDING) -> list[Share]:
    """Every byte of ``placed``, once, with its owner."""
    shares: list[Share] = []
    for section in placed:
        name, in_flash, in_ram = section.name, bool(section.has_content), bool(section.in_ram)
        if in_ram and not in_flash and names.is_heap_or_stack(name):
            shares.append(("", None, name, Kind.RESERVED, 0, section.size_B, section.line))
            continue
        shares += [
            (source, symbol, name, kind, size_B * in_flash, size_B * in_ram, line)
            for source, symbol, kind, size_B, line in _parts(section, gaps)
        ]
        if section.saved_B:
            shares.append(("", COMPRESSION, name, Kind.FILLER, -section.saved_B, 0, section.line))
    return shares


def sum_of(shares: list[Share]) -> tuple[int, int]:
    """Flash and RAM, in bytes."""
    return sum(share[4] or 0 for share in shares), sum(share[5] or 0 for share in shares)


def add_remainder(
    shares: list[Share], totals_B: tuple[int, int], label: str | None, line: int | None
) -> None:
    """Make ``shares`` add up to the flash and RAM that a tool prints as its totals."""
    flash_B, ram_B = map(sub, totals_B, sum_of(shares))
    if flash_B or ram_B:
        shares.append(("", label, None, Kind.FILLER, flash_B, ram_B, line))


def to_reading(
    format_name: str, shares: list[Share], rules: Rules, warnings: list[str] | None = None
) -> Reading:
    """Group ``shares`` and total them."""
    if not shares:
        remedy = "Check that the file is whole, and comes from a link that succeeded."
        raise InputError("no section or symbol in this file takes any memory", remedy)
    reading = Reading(format_name, sizes=assign_groups(shares, rules), warnings=warnings or [])
    for total, column in (("flash_B", 4), ("ram_B", 5)):
        known_B = [size_B for size_B in map(itemgetter(column), shares) if size_B is not None]
        if known_B and max(max(known_B), -min(known_B)) > _LARGEST_B:
            raise InputError("a size is too large to be real", "Check that the file is undamaged.")
        reading.totals[total] = sum(known_B) if known_B else None
    reserved_B = [size.ram_B or 0 for size in reading.sizes if size.group == HEAP_STACK]
    reading.totals["heap_stack_B"] = sum(reserved_B) if reserved_B else None
    merged = set(filter(names.is_link_time_object, set(map(itemgetter(0), shares))))
    if merged:
        merged_B = sum(share[4] or 0 for share in shares if share[0] in merged)
        reading.warnings.append(
            f"link-time optimisation (LTO) lost the library and object of {merged_B:,} B of "
            "flash, which is grouped by symbol name alone. Link without -flto for a full breakdown"
        )
    return reading


def _parts(section: Section, gaps: str) -> Iterator[_Part]:
    """Merged strings are listed at their old sizes, so a piece ends where the next begins."""
    start, end = section.address, section.end
    pieces = [piece for piece in section.pieces or () if piece[1] and start <= piece[0] < end]
    pieces.sort(key=_address)
    if not pieces:
        yield "", None, Kind.UNKNOWN, section.size_B, section.line
        return
    left_B = section.size_B
    for piece, limit in zip(pieces, [*map(_address, pieces[1:]), end], strict=True):
        address, size_B, name, source, line, symbols = piece
        size_B = min(size_B, limit - address)
        if not size_B:
            continue
        left_B -= size_B
        kind = Kind.CODE if names.is_code(name) else Kind.DATA
        if not symbols:
            # A function's string literals are in a section named after it, and count with it.
            owner = Kind.CODE if ".str1." in name else kind
            yield source, names.symbol_of(name), owner, size_B, line
        elif len(symbols) == 1 and symbols[0][0] == address and symbols[0][1] in (None, size_B):
            yield source, symbols[0][2], kind, size_B, line
        else:
            yield from _split_by_symbol(piece, size_B, kind)
    if left_B:
        yield "", gaps, Kind.FILLER, left_B, section.line


def _split_by_symbol(piece: Piece, size_B: int, kind: Kind) -> Iterator[_Part]:
    start, _, name, source, line, symbols = piece
    end = start + size_B
    # Of several names for one address, the first stands for all.
    by_address = {symbol[0]: symbol for symbol in reversed(symbols) if start <= symbol[0] < end}
    for address, limit in pairwise([*sorted(by_address), end]):
        _, told_B, symbol, symbol_line = by_address[address]
        own_B = min(limit - address, told_B or end - start)
        size_B -= own_B
        yield source, symbol, kind, own_B, symbol_line
    if size_B:
        yield source, names.symbol_of(name), kind, size_B, line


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
