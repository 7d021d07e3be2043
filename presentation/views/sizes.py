"""Where a build's flash or RAM goes."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable
from pathlib import PureWindowsPath

from ...data.row import Row
from ..plot import Plot
from ..theme import PALETTE, Figure, inert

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
_SMALLER = "(smaller ones)"


def size_treemap(sizes: Iterable[Row], memory: str = "flash_B") -> Figure:
    """Group, library, object and symbol, from one file's rows of the view ``sizes``.

    Tiles too small to see are merged, so the areas still add up. A tile's ``customdata`` is the
    line of its largest entry.
    """
    rows = sorted((row for row in sizes if (row[memory] or 0) > 0), key=lambda row: -row[memory])
    paths = [_path(row) for row in rows]
    size_B = _summed(paths, rows, memory)
    smallest_B = size_B[()] * _SMALLEST_SHARE
    paths = [_merged(path, size_B, smallest_B) for path in paths]
    size_B = _summed(paths, rows, memory)
    line_of: dict[tuple[str, ...], int | None] = {}
    for path, row in zip(paths, rows, strict=True):
        for depth in range(len(path) + 1):
            line_of.setdefault(path[:depth], row["line"])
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


def _path(row: Row) -> tuple[str, ...]:
    files = [
        PureWindowsPath(row[part]).name or row[part] for part in ("library", "object") if row[part]
    ]
    return (row["group"], *files, row["symbol"] or row["section"] or "(unnamed)")


def _summed(paths: list[tuple[str, ...]], rows: list[Row], memory: str) -> Counter[tuple[str, ...]]:
    size_B: Counter[tuple[str, ...]] = Counter()
    for path, row in zip(paths, rows, strict=True):
        for depth in range(len(path) + 1):
            size_B[path[:depth]] += row[memory]
    return size_B


def _merged(
    path: tuple[str, ...], size_B: Counter[tuple[str, ...]], smallest_B: float
) -> tuple[str, ...]:
    for depth in range(2, len(path) + 1):
        if size_B[path[:depth]] < smallest_B:
            return (*path[: depth - 1], _SMALLER)
    return path


def _wrapped(name: str) -> str:
    """A name in a few short lines, since Plotly hides a label that is wider than its tile."""
    lines = textwrap.wrap(_CRATE_HASH.sub("", name), _LETTERS_A_LINE)
    return "<br>".join(map(inert, lines[:2])) + ("…" if lines[2:] else "")


def _colour(path: tuple[str, ...]) -> str:
    return _COLOUR_OF_GROUP.get(path[0], PALETTE[5]) if path else "#E5E7EB"
