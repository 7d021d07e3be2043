"""Long tables that sort, page and select, and the buttons that save a table or a plot."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_ag_grid as dag
from dash import html

from ..data.formatting import plain, readable
from ..data.row import Row
from ..presentation.render import is_numeric
from .page import Content

_FORMATS = {"svg": "SVG", "csv": "CSV", "tex": "LaTeX"}
_RENDERERS = {"evidence": "Grade", "outcome": "Outcome"}
_PAGE_ROWS = 12
_WIDE_LETTER_PX, _LETTER_PX = 9, 7
_PADDING_PX = 22
_BADGE_PX = 106
_WIDEST_PX = (230, 190, 160, 130, 110)
_LAPTOP_PX = 1170


def exportable(content: Content, *suffixes: str) -> Content:
    """A plot or a table, with buttons that save what it shows."""
    buttons = [html.Button(_FORMATS[suffix], value=suffix) for suffix in suffixes]
    return html.Div(
        [content, html.Div(["Save as", *buttons], className="export")], className="exportable"
    )


def _width_px(text: str) -> int:
    return sum(_WIDE_LETTER_PX if one.isupper() or one in "mw%" else _LETTER_PX for one in text)


def _needed_px(key: str, heading: str, rows: Sequence[Row], exact: bool) -> int:
    if key in _RENDERERS:
        return _BADGE_PX
    values = (row.get(key) for row in rows)
    texts = {f"{one:,}" if exact and type(one) is float else readable(one)[:100] for one in values}
    return max(map(_width_px, texts | set(heading.rsplit(" ", 1)))) + _PADDING_PX


def _columns(
    rows: Sequence[Row], headings: Mapping[str, str], exact: bool, room_px: float
) -> list[dict[str, Any]]:
    """Each column as wide as its text. Long text wraps, and sooner where there are many columns."""
    needed_px = {key: _needed_px(key, heading, rows, exact) for key, heading in headings.items()}
    widest_px = next(
        (px for px in _WIDEST_PX if sum(min(one, px) for one in needed_px.values()) <= room_px),
        _WIDEST_PX[-1],
    )
    columns = []
    for index, (key, width_px) in enumerate(needed_px.items()):
        numeric = is_numeric(rows, key)
        wraps = width_px > widest_px and not numeric
        columns.append(
            {
                # Columns go by position: the grid would read a dot in a name as a path.
                "field": f"c{index}",
                "headerName": headings[key],
                "cellRenderer": _RENDERERS.get(key, "Cell"),
                "cellRendererParams": {"exact": exact},
                "cellDataType": False,
                "minWidth": widest_px if wraps else width_px,
                "flex": width_px,
                "wrapText": wraps,
                "autoHeight": wraps,
            }
            | ({"type": "rightAligned"} if numeric else {})
        )
    return columns


def _value(value: Any) -> Any:
    value = plain(value)
    # A browser's numbers would round a 64-bit id.
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value


def _links(row: Row, keys: Sequence[str]) -> dict[str, str]:
    # A query may name a column "links", and its text must not become addresses.
    links = {} if "links" in keys else row.get("links", {})
    return {f"c{index}": links[key] for index, key in enumerate(keys) if key in links}


def grid(
    name: str,
    rows: Sequence[Row],
    headings: Mapping[str, str],
    selects: str = "",
    exact: bool = False,
    share: float = 1,
    empty: str = "",
) -> Content:
    """A grid of ``rows``.

    A row's ``links`` map its keys to addresses. With ``selects``, that parameter holds the ``id``
    of each ticked row. Numbers are rounded for reading, unless ``exact``. ``share`` is the
    grid's part of the page's width. ``empty`` stands in for a grid without rows.
    """
    if empty and not rows:
        return html.P(empty, className="hint")
    keys = list(headings)
    data = [
        {f"c{index}": _value(row.get(key)) for index, key in enumerate(keys)}
        | {"id": str(row["id"] if selects else position), "links": _links(row, keys)}
        for position, row in enumerate(rows)
    ]
    options: dict[str, Any] = {
        "domLayout": "autoHeight",
        "pagination": len(rows) > _PAGE_ROWS,
        "paginationPageSize": _PAGE_ROWS,
        "paginationPageSizeSelector": False,
        "enableCellTextSelection": True,
        "suppressColumnVirtualisation": True,
        "rowHeight": 34,
        "animateRows": False,
        # Tab leaves the table; the arrow keys move inside it.
        "tabToNextCell": {"function": "false"},
        "tabToNextHeader": {"function": "false"},
    }
    if selects:
        options["rowSelection"] = {"mode": "multiRow", "headerCheckbox": False}
        options["selectionColumnDef"] = {"width": 40, "pinned": "left"}
    table = dag.AgGrid(
        id={"grid": name, "selects": selects},
        rowData=data,
        columnDefs=_columns(rows, headings, exact, share * _LAPTOP_PX),
        defaultColDef={"wrapHeaderText": True, "autoHeaderHeight": True},
        getRowId="params.data.id",
        dashGridOptions=options,
        style={"height": None},
    )
    return exportable(
        html.Div(table, id={"holds": name, "selects": selects}, className="grid"), "csv", "tex"
    )
