"""The pieces that pages are made of. Strings are always shown as text, never as markup."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from ..data.evidence import MEANING, Grade
from ..data.formatting import readable
from ..data.row import Row
from ..presentation.parts import Chart, Note, Part, Table
from ..presentation.render import is_numeric
from ..presentation.theme import CONFIG
from .address import Address, url
from .grid import exportable, grid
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


def badge(grade: str | None, field: str = "") -> Content:
    """An evidence grade. It links to the values of that grade behind the prediction's ``field``."""
    if grade is None:
        return None
    href = url("/evidence", grade=str(grade), field=field)
    return product_link(
        str(grade), href, title=MEANING[Grade(grade)], className=f"grade {grade}", tabIndex=-1
    )


def outcome(words: str, kind: str = "") -> Content:
    """An outcome in its colour and shape. ``kind`` is the prediction's, if ``words`` say more."""
    return html.Span(words, className="outcome", **_attributes(data_outcome=kind or words))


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


def link(text: Content, href: str, keeps: Sequence[str] = (), **properties: Any) -> Content:
    """A link inside the dashboard. It ``keeps`` these parameters as they are when it is clicked."""
    kept = _attributes(data_keeps=" ".join(keeps)) if keeps else {}
    return html.A(text, href=href, **kept, **properties)


def product_link(content: Content, path: str, **properties: Any) -> Content:
    """A link to a page, to which the browser adds the product that the visitor last saw."""
    return html.A(content, href=path, **_attributes(data_scenario=path), **properties)


def tabs(
    label: str, links: Mapping[str, str], current: str, linked: Callable[..., Content] = link
) -> Content:
    """Links to views that exclude each other, with the one on screen marked."""
    items = [
        linked(text, href, **_attributes(aria_current=str(text == current).lower()))
        for text, href in links.items()
    ]
    named = _attributes(aria_label=label)
    return html.Div([html.Span(label), *items], className="segments", role="group", **named)


def download(page: str, file_name: str, address: Address, label: str = "All data") -> Content:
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
    least_px = (figure.layout.meta or {}).get("min_width_px")
    drawing = html.Div(
        dcc.Graph(
            id={"plot": name, "sets": sets, "toggles": toggles},
            figure=figure,
            config=config,
            responsive=True,
            style={"height": "100%"},
        ),
        # The room is kept while Plotly loads, so that the page does not jump.
        style={"height": figure.layout.height or 400, "minWidth": least_px},
        role="figure",
        **_attributes(aria_label=name),
    )
    return exportable(html.Div(drawing, className="scrolls") if least_px else drawing, "svg")


def stat(label: str, value: str, grade: str | None, note: str = "", field: str = "") -> Content:
    """One headline value of a prediction's ``field``. ``note`` stands below it."""
    parts = [html.Span(label), html.Strong(value), html.Span([note, " ", badge(grade, field)])]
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
        html.Tr([html.Td(_cell(key, row), className=aligned[key]) for key in headings])
        for row in rows
    ]
    content = html.Table([html.Thead(head), html.Tbody(body)])
    return exportable(html.Div(content, className="table", tabIndex=0), "csv", "tex")


def _kind_of(rows: Sequence[Row], key: str) -> str:
    if is_numeric(rows, key):
        return "number"
    return "short" if all(len(str(row[key])) <= _SHORT_LETTERS for row in rows) else ""


def _text_of(value: Any) -> Any:
    return getattr(value, "children", None) if isinstance(value, Component) else value


def _cell(key: str, row: Row) -> Content:
    value = row.get(key)
    if isinstance(value, Component):
        return value
    if key == "evidence" and value in MEANING:
        return badge(value, row.get("field", ""))
    if key == "outcome" and value:
        return outcome(value)
    return "–" if value is None else readable(value)


def _attributes(**attributes: str) -> dict[str, Any]:
    return {name.replace("_", "-"): value for name, value in attributes.items()}


def part_content(part: Part) -> Content:
    """A study's plot, table or note, without its title."""
    if isinstance(part, Note):
        paragraphs = (html.P(prose(text)) for text in part.text.split("\n\n") if text)
        items = html.Ul([html.Li(prose(item)) for item in part.items]) if part.items else None
        code = html.Pre("\n".join(part.code), className="lines", tabIndex=0) if part.code else None
        return html.Div([*paragraphs, items, code], className="note")
    if isinstance(part, Chart):
        if part.instead:
            return hint(part.instead)
        return html.Div([plot(part.figure, part.title), part.caption and hint(part.caption)])
    is_long = len(part.rows) > _MOST_UNPAGED_ROWS
    rows = (
        grid(part.title, part.rows, part.headings)
        if is_long
        else table(part.rows, part.headings, part.empty)
    )
    return html.Div([rows, part.caption and hint(part.caption)])


def data_of(part: Part) -> Sequence[Row]:
    """The unrounded rows behind a plot or a table."""
    if isinstance(part, Table) and part.data is None:
        return part.rows
    return getattr(part, "data", ())
