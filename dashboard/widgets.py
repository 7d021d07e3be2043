"""The pieces that pages are made of. Strings are always shown as text, never as markup."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
from dash import dcc, html
from dash.development.base_component import Component

from ..data.evidence import MEANING, Grade
from ..data.formatting import counted, readable
from ..data.row import Row
from ..presentation.key_labels import with_labels
from ..presentation.parts import Chart, Note, Part, Table
from ..presentation.render import is_numeric
from ..presentation.theme import CONFIG
from .address import url
from .grid import exportable, grid
from .page import Content

_SHORT_LETTERS = 22
_MOST_UNPAGED_ROWS = 20
_MOST_LISTED = 5000


def badge(grade: str | None, field: str = "") -> Content:
    """An evidence grade. It links to the values of that grade behind the prediction's ``field``."""
    if grade is None:
        return None
    href = url("/evidence", grade=str(grade), field=field)
    about = {"title": MEANING[Grade(grade)], "className": f"grade {grade}", "tabIndex": -1}
    return link(str(grade), f"{href}#values", (), True, **about)


def outcome(words: str, kind: str = "") -> Content:
    """An outcome in its colour and shape. ``kind`` is the prediction's, if ``words`` say more."""
    return html.Span(words, className="outcome", **_attributes(data_outcome=kind or words))


def answer(
    headline: str, *content: Content, grades: Iterable[str] = (), fails: bool = False
) -> Content:
    """The page's answer in one sentence, with its evidence, above the sentences that explain it."""
    badges = html.Span(list(map(badge, dict.fromkeys(grades))), className="grades")
    verdict = html.Div([html.P(headline, className="headline"), badges], className="verdict")
    below = (html.P(one) if isinstance(one, str) else one for one in content)
    return html.Div([verdict, *below], className="answer" + " fails" * fails, role="status")


def buttons(links: Mapping[str, str], *more: Content, **properties: Any) -> Content:
    """A row of links, by their text, that look like buttons."""
    row = [link(text, href, className="button", **properties) for text, href in links.items()]
    return html.Div([*row, *more], className="buttons") if row or more else None


def prose(sentence: str) -> list[Content]:
    """A sentence with labels for its keys, and its `commands` set as code."""
    pieces = enumerate(sentence.split("`"))
    return [html.Code(text) if index % 2 else with_labels(text) for index, text in pieces]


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
    summary = html.Summary(f"{counted(len(items), 'warning')} to read")
    return html.Details([summary, html.Ul(items)], className="warnings")


def link(
    text: Content, href: str, keeps: Sequence[str] = (), product: bool = False, **properties: Any
) -> Content:
    """A link inside the dashboard. It ``keeps`` these parameters as they are when it is clicked.

    With ``product``, the browser adds the product that the visitor last saw.
    """
    marks = _attributes(data_keeps=" ".join(keeps), data_scenario=href * product)
    return html.A(
        text, href=href, **{name: one for name, one in marks.items() if one}, **properties
    )


def tabs(label: str, links: Mapping[str, str], current: str, product: bool = False) -> Content:
    """Links to views that exclude each other, with the one on screen marked."""
    items = [
        link(text, href, product=product, **_attributes(aria_current=str(text == current).lower()))
        for text, href in links.items()
    ]
    named = _attributes(aria_label=label)
    return html.Div([html.Span(label), *items], className="segments", role="group", **named)


def download(file: str, label: str = "All data") -> Content:
    """A link to ``PAGE/FILE``, if any. The browser adds the address as it stands at the click."""
    href, title = f"/download/{file}", f"Download {file.partition('/')[2]}"
    return file and html.A(f"↓ {label}", href=href, download="", className="button", title=title)


def card(
    title: str, *content: Content, file: str = "", action: Content = None, **properties: Any
) -> Content:
    """A titled block, with the download of ``file``."""
    heading = html.Div(
        [html.H2(title), html.Div([action, download(file)])], className="card-heading"
    )
    return html.Section([heading, *content], className="card", **properties)


def listing(
    title: str,
    rows: Sequence[Row],
    headings: Mapping[str, str],
    file: str,
    *above: Content,
    cells: Callable[[Any], Row] = dict,
    **options: Any,
) -> Content:
    """A card with a grid, whose title says if it is cut short. ``cells`` adds to a shown row."""
    cut = f" (the first {_MOST_LISTED:,} of {len(rows):,})" * (len(rows) > _MOST_LISTED)
    shown = [{**row, **cells(row)} for row in rows[:_MOST_LISTED]]
    return card(title + cut, *above, grid(file, shown, headings, **options), file=file)


def fold(title: str, *content: Content) -> Content:
    """A block that is one click away."""
    return html.Details([html.Summary(title), *content], className="card")


def columns(*content: Content, width: str = "") -> Content:
    """Blocks side by side, stacked on a narrow screen."""
    return html.Div(list(content), className=f"columns {width}")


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


def table(rows: Sequence[Row], headings: Mapping[str, str], empty: str = "") -> Content:
    """A short table. A cell may be a component, and ``evidence`` shows as a badge."""
    if not rows:
        return hint(empty)
    texts = [
        {key: getattr(row.get(key), "children", row.get(key)) for key in headings} for row in rows
    ]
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
    if isinstance(part, Chart) and part.instead:
        return hint(part.instead)
    if isinstance(part, Chart):
        shown = plot(part.figure, part.title)
    elif len(part.rows) > _MOST_UNPAGED_ROWS:
        shown = grid(part.title, part.rows, part.headings)
    else:
        shown = table(part.rows, part.headings, part.empty)
    return html.Div([shown, part.caption and hint(part.caption)])


def data_of(part: Part) -> Sequence[Row]:
    """The unrounded rows behind a plot or a table."""
    if isinstance(part, Table) and part.data is None:
        return part.rows
    return getattr(part, "data", ())
