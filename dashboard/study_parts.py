"""Shows a study's parts, so that a page and its notebook say the same."""

from dash import html

from ..analysis.studies.parts import Chart, Part, Table
from . import widgets
from .page import Content


def part_card(part: Part, actions: Content = None) -> Content:
    """``part`` under its own heading."""
    if isinstance(part, Chart):
        content = [widgets.hint(part.caption), widgets.plot(part.figure, part.title)]
    elif isinstance(part, Table):
        content = [widgets.hint(part.caption), widgets.table(part.rows, part.headings, part.empty)]
    else:
        content = [widgets.hint(part.text), html.Ul([html.Li(item) for item in part.items])]
    return widgets.card(part.title, *content, actions=actions)
