"""Read-only SQL over the store's views."""

from dash import html

from ....data.store.guarded_sql import QueryResult
from ....data.store.sandbox import run_sandboxed
from ....data.store.schema import VIEWS
from ... import controls, widgets
from ...grid import grid
from ...page import Content, Panel
from ...view import View

_EXAMPLE = """SELECT campaign, protocol, network, evidence, count(*) AS runs
FROM runs
GROUP BY ALL
ORDER BY ALL"""


def result_of(view: View) -> QueryResult:
    """The first rows of the address's query."""
    return run_sandboxed(view.store, view.text("sql", _EXAMPLE))


def _result(view: View) -> Content:
    result = result_of(view)
    if not result.rows:
        return widgets.hint("The query ran, and found no row.")
    count = f"{len(result.rows):,} row{'s' * (len(result.rows) > 1)}"
    return widgets.card(
        f"The first {count}; the query command prints them all" if result.truncated else count,
        grid("result", result.rows, {column: column for column in result.columns}, exact=True),
        actions=widgets.download("raw", "query.csv", view),
    )


PANEL = Panel("result", _result, shows_errors=True)


def layout(view: View) -> Content:
    """The query, its result, and the views that it may name."""
    views = [
        {"view": name, "description": one.description}
        | {"columns": ", ".join(column.name for column in one.columns)}
        for name, one in VIEWS.items()
    ]
    return [
        controls.paragraph(view, "sql", "Query", _EXAMPLE),
        # The box hands over its text when it loses the focus, which this button takes.
        html.Div(html.Button("Run", className="button"), className="buttons"),
        widgets.slot(PANEL, view),
        widgets.card(
            "Views",
            widgets.table(views, {"view": "View", "description": "Holds", "columns": "Columns"}),
        ),
    ]
