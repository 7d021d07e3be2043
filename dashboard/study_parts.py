"""Shows a study's parts, so that a page and its notebook say the same."""

from dash import html

from ..presentation.parts import Chart, Part, Table
from . import widgets
from .grid import grid
from .page import Content

_MOST_UNPAGED_ROWS = 20


def _rows(table: Table) -> Content:
    if len(table.rows) > _MOST_UNPAGED_ROWS:
        return grid(table.title, table.rows, table.headings)
    return widgets.table(table.rows, table.headings, table.empty)


def part_card(part: Part, actions: Content = None) -> Content:
    """``part`` under its own heading."""
    if isinstance(part, Chart) and part.instead:
        content = [widgets.hint(part.instead)]
    elif isinstance(part, Chart):
        content = [widgets.hint(part.caption), widgets.plot(part.figure, part.title)]
    elif isinstance(part, Table):
        content = [widgets.hint(part.caption), _rows(part)]
    else:
        content = [widgets.hint(part.text), html.Ul([html.Li(item) for item in part.items])]
    return widgets.card(part.title, *content, actions=actions)
