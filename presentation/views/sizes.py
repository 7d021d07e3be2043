"""Where a build's flash or RAM goes."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import PureWindowsPath

from ...data.row import Row
from ..plot import Figure, Plot, inert
from ..theme import PALETTE

_COLOUR_OF_GROUP = {
    "post-quantum": PALETTE[3],
    "tls": PALETTE[4],
    "certificates": PALETTE[2],
    "other": "#B8BDC7",
    "heap-stack": PALETTE[1],
}
_BORDER = {"width": 1, "color": "rgba(255,255,255,0.85)"}
_SMALLEST_SHARE = 0.0005
_LETTERS_A_LINE = 18
_CRATE_HASH = re.compile(r"[-.][0-9a-f]{16}\b")
Tile = tuple[str, ...]


def size_treemap(sizes: Iterable[Row], memory: str = "flash_B") -> Figure:
    """Group, library, object and symbol, from one file's rows of the view ``sizes``.

    Tiles too small to see are merged, so the areas still add up. A tile's ``customdata`` is the
    line of its largest entry.
    """
    rows = sorted((row for row in sizes if (row[memory] or 0) > 0), key=lambda row: -row[memory])
    whole_B = _summed(rows, map(_path, rows), memory)
    paths = [_merged(_path(row), whole_B) for row in rows]
    size_B = _summed(rows, paths, memory)
    # From the smallest entry up, so that the largest has the last word.
    smallest_first = zip(paths[::-1], rows[::-1], strict=True)
    line_of = {tile: row["line"] for path, row in smallest_first for tile in _tiles(path)}
    id_of = {path: str(number) for number, path in enumerate(size_B)}
    root = "Flash" if memory == "flash_B" else "RAM"
    figure = Plot().figure
    figure.add_treemap(
        ids=list(id_of.values()),
        parents=[id_of[path[:-1]] if path else "" for path in size_B],
        labels=[inert(path[-1]) if path else root for path in size_B],
        values=list(size_B.values()),
        branchvalues="total",
        maxdepth=3,
        marker={"colors": [_colour(path) for path in size_B], "line": _BORDER},
        textfont={"color": "#111827"},
        customdata=[line_of[path] for path in size_B],
        text=[_wrapped(path[-1]) if path else root for path in size_B],
        texttemplate="%{text}<br>%{value:,} B",
        hovertemplate="%{label}<br>%{value:,} B, %{percentRoot:.1%}<extra></extra>",
    )
    return figure.update_layout(
        margin={"l": 0, "r": 0, "t": 24, "b": 0}, uniformtext={"minsize": 11, "mode": "hide"}
    )


def _path(row: Row) -> Tile:
    files = [PureWindowsPath(one).name or one for one in (row["library"], row["object"]) if one]
    return (row["group"], *files, row["symbol"] or row["section"] or "(unnamed)")


def _tiles(path: Tile) -> list[Tile]:
    """The tile, and those that hold it."""
    return [path[:depth] for depth in range(len(path) + 1)]


def _summed(rows: list[Row], paths: Iterable[Tile], memory: str) -> Counter[Tile]:
    size_B: Counter[Tile] = Counter()
    for path, row in zip(paths, rows, strict=True):
        size_B.update(dict.fromkeys(_tiles(path), row[memory]))
    return size_B


def _merged(path: Tile, size_B: Counter[Tile]) -> Tile:
    small = (tile for tile in _tiles(path)[2:] if size_B[tile] < size_B[()] * _SMALLEST_SHARE)
    return next(((*tile[:-1], "(smaller ones)") for tile in small), path)


def _wrapped(name: str) -> str:
    """A name in a few short lines, since Plotly hides a label that is wider than its tile."""
    lines = textwrap.wrap(_CRATE_HASH.sub("", name), _LETTERS_A_LINE)
    return "<br>".join(map(inert, lines[:2])) + ("…" if lines[2:] else "")


def _colour(path: Tile) -> str:
    return _COLOUR_OF_GROUP.get(path[0], PALETTE[5]) if path else "#E5E7EB"
