"""Long tables that sort, page and select."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_ag_grid as dag

from ..analysis.render import Row, is_numeric, plain
from .page import Content

_PAGE_ROWS = 12
_LETTER_PX = 7.4
_PADDING_PX = 26
_WIDEST_PX = 520


def _column(index: int, key: str, heading: str, rows: Sequence[Row]) -> dict[str, Any]:
    numeric = is_numeric(rows, key)
    letters = 8 if numeric else max((len(str(row.get(key) or "")) for row in rows), default=0)
    letters = max(letters, *(len(word) + 2 for word in heading.split() or [""]))
    return {
        # Columns go by position: the grid would read a dot in a name as a path.
        "field": f"c{index}",
        "headerName": heading,
        "cellRenderer": "Grade" if key == "evidence" else "Cell",
        "cellDataType": False,
        "minWidth": min(round(letters * _LETTER_PX) + _PADDING_PX, _WIDEST_PX),
        "flex": 1,
        "tooltipField": None if numeric else f"c{index}",
    } | ({"type": "rightAligned"} if numeric else {})


def grid(
    name: str,
    rows: Sequence[Row],
    headings: Mapping[str, str],
    selects: str = "",
    selected: Sequence[str] = (),
) -> Content:
    """A grid of ``rows``.

    A row's ``links`` map its keys to addresses. With ``selects``, ticking rows sets that parameter
    to their ``id``.
    """
    keys = list(headings)
    data = [
        {f"c{index}": plain(row.get(key)) for index, key in enumerate(keys)}
        | {
            "id": str(row["id"] if selects else position),
            "links": {
                f"c{keys.index(key)}": link
                for key, link in (row.get("links") or {}).items()
                if key in headings
            }
            if "links" not in headings
            else {},
        }
        for position, row in enumerate(rows)
    ]
    options: dict[str, Any] = {
        "domLayout": "autoHeight",
        "pagination": len(rows) > _PAGE_ROWS,
        "paginationPageSize": _PAGE_ROWS,
        "paginationPageSizeSelector": False,
        "enableCellTextSelection": True,
        "enableBrowserTooltips": True,
        "suppressColumnVirtualisation": True,
        "rowHeight": 34,
    }
    if selects:
        options["rowSelection"] = {"mode": "multiRow", "headerCheckbox": False}
        options["selectionColumnDef"] = {"width": 40, "pinned": "left"}
    return dag.AgGrid(
        id={"grid": name, "selects": selects},
        rowData=data,
        columnDefs=[
            _column(index, key, heading, rows[:500])
            for index, (key, heading) in enumerate(headings.items())
        ],
        defaultColDef={"wrapHeaderText": True, "autoHeaderHeight": True},
        getRowId="params.data.id",
        selectedRows=[row for row in data if row["id"] in selected] if selects else None,
        dashGridOptions=options,
        style={"height": None},
    )
