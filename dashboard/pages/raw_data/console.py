"""Read-only SQL over the store's views."""

from datetime import datetime
from typing import Any

from dash import html

from ....data.errors import InputError
from ....data.formatting import counted
from ....data.store.guarded_sql import run_sandboxed
from ....data.store.schema import VIEWS
from ....presentation.render import titled
from ... import controls, widgets
from ...address import Address
from ...grid import grid
from ...page import Content, Page, Panel

_EXAMPLE = """SELECT campaign, protocol, network, evidence, count(*) AS runs
FROM runs
GROUP BY ALL
ORDER BY ALL"""
_MOST_DOWNLOADED = 100_000
_DOWNLOAD_TIMEOUT_S = 60
_DOWNLOAD_LIMIT = f" A download works for a result of at most {_MOST_DOWNLOADED:,} rows."


def all_rows(address: Address) -> list[dict[str, Any]]:
    """Every row of the address's query. A file is never cut short."""
    sql = address.text("sql", _EXAMPLE)
    result = run_sandboxed(
        address.store, sql, _MOST_DOWNLOADED, _DOWNLOAD_TIMEOUT_S, whole_cells=True
    )
    if result.truncated:
        raise InputError(
            f"Only the first {len(result.rows):,} rows would fit a download",
            "Narrow the query, or run it with `pqbudget query --format csv`.",
        )
    return result.rows


def _result(address: Address) -> Content:
    result, now = run_sandboxed(address.store, address.text("sql", _EXAMPLE)), datetime.now()
    if not result.rows:
        return widgets.hint(f"The query ran at {now:%X}, and found no row.")
    count = counted(len(result.rows), "row")
    table = grid("result", result.rows, {column: column for column in result.columns}, exact=True)
    return widgets.card(
        f"The first {count} of a longer result" if result.truncated else count,
        widgets.hint(f"Run at {now:%X}." + _DOWNLOAD_LIMIT * result.truncated),
        # A new key gives a new grid, without the last result's sort and page.
        html.Div(table, key=now.isoformat()),
        file="raw/query.csv",
    )


def _layout(address: Address) -> Content:
    views = [
        {"view": name, "holds": one.description, "columns": ", ".join(c.name for c in one.columns)}
        for name, one in VIEWS.items()
    ]
    # The box hands over its text when it loses the focus, which this button takes.
    run = html.Button("Run", className="button run-query", title="Ctrl+Enter")
    return [
        controls.paragraph(address, "sql", "Query", _EXAMPLE),
        widgets.buttons({}, run),
        _PANEL.slot(address),
        widgets.card("Views", widgets.table(views, titled("view holds columns"))),
    ]


_PANEL = Panel("result", _result, shows_errors=True)
TAB = Page("sql", "SQL", "", _layout, [_PANEL], {"query.csv": all_rows})
