"""The pieces that pages are made of. Strings are always shown as text, never as markup."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from ..data.evidence import MEANING, Grade
from ..data.formatting import number, readable
from ..data.row import Row
from ..presentation.parts import Chart, Note, Part, Table
from ..presentation.render import is_numeric
from ..presentation.theme import CONFIG
from .address import Address
from .grid import grid
from .page import Content, Panel

_SHORT_LETTERS = 22
_MOST_UNPAGED_ROWS = 20


def slot(panel: Panel, address: Address) -> Content:
    """The place where ``panel`` loads."""
    wanted = {"name": panel.name, "search": address.search, "ignores": panel.ignores}
    return html.Div(
        [
            dcc.Store(id={"type": "panel-view", "name": panel.name}, data=wanted),
            html.Div(
                html.P(panel.waiting, className="hint pending"),
                id={"type": "panel", "name": panel.name},
                className=f"panel {panel.name}",
                **_attributes(data_waiting=panel.waiting, data_answers=json.dumps(wanted)),
            ),
        ]
    )


def badge(grade: str | None) -> Content:
    """An evidence grade, which links to what it means."""
    if grade is None:
        return None
    return html.A(
        str(grade),
        href="/evidence#grades",
        title=MEANING[Grade(grade)],
        className=f"grade {grade}",
        tabIndex=-1,
    )


def answer(
    sentences: Sequence[str],
    grades: Iterable[str] = (),
    tone: str = "",
    buttons: Iterable[Content] = (),
) -> Content:
    """The page's answer: its first sentence large, the others below."""
    return html.Div(
        [
            html.P(sentences[0], className="headline"),
            *(html.P(sentence) for sentence in sentences[1:]),
            html.Div([*buttons, *map(badge, dict.fromkeys(grades))], className="grades"),
        ],
        className=f"answer {tone}",
        role="status",
    )


def prose(sentence: str) -> list[Content]:
    """A sentence with its `commands` set as code."""
    return [
        html.Code(text) if index % 2 else text for index, text in enumerate(sentence.split("`"))
    ]


def problem(text: str) -> Content:
    """Something that the visitor must put right."""
    return html.Div(text, className="problem", role="alert")


def hint(*content: Content) -> Content:
    """A caption, or what to do about an empty view."""
    return html.P(list(content), className="hint")


def warnings(texts: Iterable[str]) -> Content:
    """Warnings, folded away."""
    items = [html.Li(text) for text in dict.fromkeys(texts)]
    if not items:
        return None
    summary = f"{len(items)} {'warning' if len(items) == 1 else 'warnings'} to read"
    return html.Details([html.Summary(summary), html.Ul(items)], className="warnings")


def link(text: str, href: str, keeps: Sequence[str] = (), **properties: Any) -> Content:
    """A link inside the dashboard. It ``keeps`` these parameters as they are when it is clicked."""
    kept = _attributes(data_keeps=" ".join(keeps)) if keeps else {}
    return html.A(text, href=href, **kept, **properties)


def download(page: str, file_name: str, address: Address, label: str = "CSV") -> Content:
    """A link to one of a page's files, for the view as it stands when it is clicked."""
    return html.A(
        f"↓ {label}",
        href=address.link(f"/download/{page}/{file_name}"),
        download="",
        className="button",
        title=f"Download {file_name}",
    )


def card(title: str, *content: Content, actions: Content = None) -> Content:
    """A titled block."""
    heading = html.Div([html.H2(title), html.Div(actions)], className="card-heading")
    return html.Section([heading, *content], className="card")


def fold(title: str, *content: Content) -> Content:
    """A block that is one click away."""
    return html.Details([html.Summary(title), *content], className="card")


def columns(*content: Content, narrow: bool = False) -> Content:
    """Blocks side by side, stacked on a narrow screen."""
    return html.Div(list(content), className="columns narrow" if narrow else "columns")


def plot(figure: go.Figure, name: str, sets: str = "", toggles: bool = False) -> Content:
    """A figure. A click ``sets`` a parameter to the first custom datum of the point."""
    config: Any = CONFIG | {"displayModeBar": False}
    return html.Div(
        dcc.Graph(
            id={"plot": name, "sets": sets, "toggles": toggles},
            figure=figure,
            config=config,
            responsive=True,
            style={"height": "100%"},
        ),
        # The room is kept while Plotly loads, so that the page does not jump.
        style={"height": figure.layout.height or 400},
        role="figure",
        **_attributes(aria_label=name),
    )


def stat(label: str, value: float | None, unit: str, grade: str | None, note: str = "") -> Content:
    """One headline value. ``note`` stands below it."""
    figure = "unknown" if value is None else f"{number(value)} {unit}"
    parts = [
        html.Span(label),
        html.Strong(figure),
        html.Span(note),
        html.Div(badge(None if value is None else grade)),
    ]
    return html.Div(parts, className="stat")


def stats(*figures: Content) -> Content:
    """Headline figures in a row."""
    return html.Div(list(figures), className="stats")


def table(rows: Sequence[Row], headings: Mapping[str, str], empty: str = "") -> Content:
    """A short table. A cell may be a component, and ``evidence`` shows as a badge."""
    if not rows:
        return hint(empty)
    texts = [{key: _text_of(row.get(key)) for key in headings} for row in rows]
    aligned = {key: _kind_of(texts, key) for key in headings}
    head = html.Tr([html.Th(text, className=aligned[key]) for key, text in headings.items()])
    body = [
        html.Tr([html.Td(_cell(key, row.get(key)), className=aligned[key]) for key in headings])
        for row in rows
    ]
    return html.Div(html.Table([html.Thead(head), html.Tbody(body)]), className="table", tabIndex=0)


def _kind_of(rows: Sequence[Row], key: str) -> str:
    if is_numeric(rows, key):
        return "number"
    return "short" if all(len(str(row[key])) <= _SHORT_LETTERS for row in rows) else ""


def _text_of(value: Any) -> Any:
    return getattr(value, "children", None) if isinstance(value, Component) else value


def _cell(key: str, value: Any) -> Content:
    if isinstance(value, Component):
        return value
    if key == "evidence" and value in MEANING:
        return badge(value)
    return "–" if value is None else readable(value)


def _attributes(**attributes: str) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in attributes.items()}


def part_content(part: Part) -> Content:
    """A study's plot, table or note, without its title."""
    if isinstance(part, Note):
        return html.Div([hint(part.text), html.Ul([html.Li(item) for item in part.items])])
    if isinstance(part, Chart):
        if part.instead:
            return hint(part.instead)
        return html.Div([hint(part.caption), plot(part.figure, part.title)])
    if len(part.rows) > _MOST_UNPAGED_ROWS:
        return html.Div([hint(part.caption), grid(part.title, part.rows, part.headings)])
    return html.Div([hint(part.caption), table(part.rows, part.headings, part.empty)])


def data_of(part: Part) -> Sequence[Row]:
    """The unrounded rows behind a plot or a table."""
    if isinstance(part, Table) and part.data is None:
        return part.rows
    return getattr(part, "data", ())
