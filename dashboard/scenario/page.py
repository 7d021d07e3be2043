"""What the pages of a scenario share: how they are declared, and the shape of an answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar

from dash import html

from ...data.errors import InputError
from ...data.row import Row
from ...presentation.key_labels import with_labels
from ...presentation.text.caveats import Verdict
from .. import widgets
from ..address import Address
from ..page import Content, Page
from .form import Form
from .parameters import with_scenario
from .picks import row_links

Result = TypeVar("Result")

_COMBINATION = ("protocol", "kex", "auth")


def scenario_page(page: Page, form: Form, example: str = "water-meter") -> Page:
    """``page`` with its form, starting on ``example``. Its errors use the form's labels."""
    panels = [replace(panel, render=_labelling(panel.render)) for panel in page.panels]
    return replace(
        page,
        panels=(*panels, form.panel),
        tables={name: _labelling(make) for name, make in page.tables.items()},
        files={name: _labelling(make) for name, make in page.files.items()},
        complete=lambda address: page.complete(with_scenario(address, example)),
        has_scenario=True,
    )


def _labelling(make: Callable[[Address], Result]) -> Callable[[Address], Result]:
    def labelled(address: Address) -> Result:
        try:
            return make(address)
        except InputError as error:
            # An error with a place is about TOML, where the visitor typed the keys themselves.
            if error.path:
                raise
            raise InputError(with_labels(error.problem), with_labels(error.remedy)) from None

    return labelled


def at_a_glance(verdict: Verdict, table: Content, passes: bool, *buttons: Content) -> Content:
    """One sentence, a small table, the caveats, and the measurement to take next."""
    caveats = [html.Li(with_labels(caveat)) for caveat in verdict.caveats]
    return html.Div(
        [
            html.P(with_labels(verdict.answer), className="headline", role="status"),
            table,
            html.Ul(caveats, className="caveats") if caveats else None,
            measure_next(verdict.measure_next),
            html.Div(list(buttons), className="grades"),
        ],
        className="answer" if passes else "answer fails",
    )


def measure_next(advice: str | None) -> Content:
    """The measurement that would narrow the answer most."""
    return advice and html.P(widgets.prose(with_labels(advice)), className="measure-next")


def warnings(texts: Iterable[str]) -> Content:
    """Every warning, one click away."""
    return widgets.warnings(map(with_labels, texts))


def links_cell(address: Address, row: Row) -> Content:
    """A table's cell that leads to the row's battery life and handshake."""
    links = [widgets.link(text, href) for text, href in row_links(address, row).items()]
    return html.Span(links, className="links")


def _unbroken(text: str) -> Content:
    """``text``, whose names and ranges do not break at their dashes."""
    words = (html.Span(word, className="name") for word in text.split())
    return html.Span([piece for word in words for piece in (" ", word)][1:])


def linked_table(
    address: Address, cells: Sequence[Row], headings: Mapping[str, str], rows: Sequence[Row]
) -> Content:
    """One line for each of ``rows``. All that names it shares the first cell with its links."""
    first, *others = takewhile(lambda key: key not in _COMBINATION, headings)
    lines = []
    for line, row in zip(cells, rows, strict=True):
        title = [line[first], *(f"{key} {line[key]}" for key in others if line[key])]
        names = _unbroken(" · ".join(line[part] for part in _COMBINATION))
        ranged = {key: _unbroken(cell) for key, cell in line.items() if "–" in str(cell)}
        heading = html.Div([html.Strong(", ".join(title)), " ", links_cell(address, row)])
        lines.append({**line, **ranged, first: html.Div([heading, names])})
    kept = {key: text for key, text in headings.items() if key not in (*others, *_COMBINATION)}
    return html.Div(widgets.table(lines, kept), className="linked")
