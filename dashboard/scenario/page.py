"""A page that renders a product's study beside the form."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TypeVar

from dash import html

from ...data.errors import InputError
from ...data.row import Row
from ...presentation.key_labels import with_labels
from ...presentation.notices import sentence
from ...presentation.parts import Part, Table
from ...presentation.study import Study
from .. import widgets
from ..address import Address
from ..page import Content, Page, Panel
from .form import Form
from .parameters import scenario_of, with_scenario
from .picks import row_links

Result = TypeVar("Result")
Rows = Callable[[Address], Sequence[Row]]

_COMBINATION = ("protocol", "kex", "auth")


@dataclass(frozen=True)
class StudyPage:
    """Which parts of a study stand where. Each name is a part's.

    ``cards`` follow the answer, a row at a time, and ``folded`` parts are one click away.
    ``drawn`` shows a part in a way of its own. ``downloads`` gives a part's CSV file, and its
    rows where they are not the part's own.
    """

    name: str
    title: str
    question: str
    study: Callable[[Address], Study]
    form: Form
    cards: Sequence[Sequence[str]]
    folded: Sequence[str] = ()
    drawn: Mapping[str, Callable[[Address], Content]] = field(default_factory=dict)
    downloads: Mapping[str, str | tuple[str, Rows]] = field(default_factory=dict)
    report: str = ""
    """The file name of the whole study as HTML."""
    files: Mapping[str, Callable[[Address], str]] = field(default_factory=dict)
    complete: Callable[[Address], Address] = lambda address: address

    def page(self, example: str = "water-meter") -> Page:
        """The page, which opens on ``example``."""
        answer = Panel(self.name, self._answer, shows_errors=True)
        details = Panel(f"{self.name}-details", self._details, waiting="")
        files = {"scenario.toml": lambda address: scenario_of(address).to_toml(), **self.files}
        if self.report:
            files[self.report] = lambda address: self.study(address).to_html()

        def layout(address: Address) -> Content:
            return self.form.beside(address, *(widgets.slot(p, address) for p in (answer, details)))

        tables = dict(map(self._csv, self.downloads))
        page = Page(self.name, self.title, self.question, layout, (answer, details), tables, files)
        return scenario_page(replace(page, complete=self.complete), self.form, example)

    def _csv(self, name: str) -> tuple[str, Rows]:
        download = self.downloads[name]
        if isinstance(download, tuple):
            return download
        return download, lambda address: widgets.data_of(self.study(address).parts[name])

    def _content(self, address: Address, name: str) -> Content:
        if name in self.drawn:
            return self.drawn[name](address)
        return widgets.part_content(self.study(address).parts[name])

    def _download(self, address: Address, name: str) -> Content:
        if name not in self.downloads:
            return None
        return widgets.download(self.name, self._csv(name)[0], address)

    def _answer(self, address: Address) -> Content:
        study = self.study(address)
        caveats = [html.Li(with_labels(caveat)) for caveat in study.caveats]
        advice = study.measure_next and widgets.prose(with_labels(study.measure_next))
        report = self.report and widgets.download(self.name, self.report, address, "Report")
        content = [
            html.P(with_labels(study.headline), className="headline", role="status"),
            *(self._content(address, name) for name in study.brief[:1]),
            html.Ul(caveats, className="caveats") if caveats else None,
            html.P(advice, className="measure-next") if advice else None,
            html.Div([report, *map(widgets.badge, study.evidence)], className="grades"),
        ]
        return html.Div(content, className="answer" if study.passes else "answer fails")

    def _details(self, address: Address) -> Content:
        study = self.study(address)

        def card(name: str) -> Content:
            actions = self._download(address, name)
            return widgets.card(
                study.parts[name].title, self._content(address, name), actions=actions
            )

        def fold(name: str) -> Content:
            content = (self._content(address, name), self._download(address, name))
            return widgets.fold(study.parts[name].title, *content)

        reasons = [html.P(with_labels(text)) for text in study.details]
        return [
            *(widgets.columns(*map(card, row)) for row in self.cards),
            widgets.fold("What it depends on", *reasons) if reasons else None,
            *map(fold, self.folded),
            warnings(study.warnings),
        ]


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


def warnings(texts: Iterable[str]) -> Content:
    """Every warning, one click away."""
    return widgets.warnings(with_labels(sentence(one)) for one in texts)


def links_cell(address: Address, row: Row) -> Content:
    """A table's cell that leads to the row's battery life and handshake."""
    links = [widgets.link(text, href) for text, href in row_links(address, row).items()]
    return html.Span(links, className="links")


def _unbroken(text: str) -> Content:
    """``text``, whose names and ranges do not break at their dashes."""
    words = (html.Span(word, className="name") for word in text.split())
    return html.Span([piece for word in words for piece in (" ", word)][1:])


def linked_table(address: Address, table: Part, rows: Sequence[Row]) -> Content:
    """One line for each of ``rows``. All that names it shares the first cell with its links."""
    assert isinstance(table, Table)
    headings = table.headings
    first, *others = takewhile(lambda key: key not in _COMBINATION, headings)
    lines = []
    for line, row in zip(table.rows, rows, strict=True):
        title = [line[first], *(f"{key} {line[key]}" for key in others if line[key])]
        names = _unbroken(" · ".join(line[part] for part in _COMBINATION))
        ranged = {key: _unbroken(cell) for key, cell in line.items() if "–" in str(cell)}
        heading = html.Div([html.Strong(", ".join(title)), " ", links_cell(address, row)])
        lines.append({**line, **ranged, first: html.Div([heading, names])})
    kept = {key: text for key, text in headings.items() if key not in (*others, *_COMBINATION)}
    return html.Div(widgets.table(lines, kept), className="linked")
