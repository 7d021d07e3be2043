"""A page that renders a product's study beside the form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from dash import html

from ...data.formatting import listed
from ...data.row import Row
from ...presentation.key_labels import with_labels
from ...presentation.parts import Part, Table
from ...presentation.study import Study
from .. import widgets
from ..address import Address
from ..page import Content, Page, Panel
from .files import with_stored_capture
from .form import Form
from .parameters import NEW_PRODUCT, example_parameters, scenario_of, with_scenario
from .picks import row_links

Layout = Callable[[Address, Content, Content, Content], Content]

_COMBINATION = ("protocol", "kex", "auth")


@dataclass(frozen=True)
class StudyPage:
    """Which parts of a study stand where. Each name is a part's.

    ``cards`` follow the answer, a row at a time, and the first row is the main picture.
    ``folded`` parts are one click away. ``drawn`` shows a part in a way of its own. ``downloads``
    gives a part's CSV file, and ``rows`` its content where that is not the part's own.
    """

    name: str
    title: str
    question: str
    study: Callable[[Address], Study]
    form: Form
    cards: Sequence[Sequence[str]]
    folded: Sequence[str] = ()
    drawn: Mapping[str, Callable[[Address], Content]] = field(default_factory=dict)
    downloads: Mapping[str, str] = field(default_factory=dict)
    rows: Mapping[str, Callable[[Address], Sequence[Row]]] = field(default_factory=dict)
    report: str = ""
    """The file name of the whole study as HTML."""
    complete: Callable[[Address], Address] = lambda address: address
    in_answer: Sequence[str] = ()
    """The parts that stand in the answer, under its headline."""
    on_request: Mapping[str, str] = field(default_factory=dict)
    """Parts that take long, each with its name for a button. They appear with ``more=yes``."""
    details_shown: int = 0
    """How many of the study's explaining paragraphs the answer shows. The others are folded."""

    def page(self, example: str = "", around: Layout | None = None) -> Page:
        """The page. Where its address holds no product, it opens on ``example`` or a new one.

        ``around`` lays out the answer, the main picture and the rest, in place of the form.
        """
        results = (
            Panel(self.name, self._answer, shows_errors=True),
            Panel(f"{self.name}-picture", lambda one: self._row(one, self.cards[0]), waiting=""),
            Panel(f"{self.name}-details", self._details, waiting=""),
        )
        start = example_parameters(example) if example else NEW_PRODUCT
        files = {"scenario.toml": lambda address: scenario_of(address).to_toml()}
        files |= {pick.file_name: pick.to_toml for pick in self.form.picks}
        if self.report:
            files[self.report] = lambda address: self.study(address).to_html()
        return Page(
            *(self.name, self.title, self.question),
            lambda one: (around or self.form.beside)(one, *(panel.slot(one) for panel in results)),
            (*results, *self.form.panels),
            {file: partial(self._rows, name) for name, file in self.downloads.items()},
            files,
            lambda address: self.complete(with_scenario(with_stored_capture(address), start)),
            has_scenario=True,
            unfold=self.form.unfold,
        )

    def _rows(self, name: str, address: Address) -> Sequence[Row]:
        if name in self.rows:
            return self.rows[name](address)
        return widgets.data_of(self.study(address).parts[name])

    def _content(self, address: Address, name: str) -> Content:
        if name in self.drawn:
            return self.drawn[name](address)
        return widgets.part_content(self.study(address).parts[name])

    def _file(self, name: str) -> str:
        return f"{self.name}/{self.downloads[name]}" if name in self.downloads else ""

    def _answer(self, address: Address) -> Content:
        study = self.study(address)
        caveats = [html.Li(widgets.prose(caveat)) for caveat in study.caveats]
        return widgets.answer(
            *map(with_labels, (study.headline, *study.details[: self.details_shown])),
            *(self._content(address, name) for name in self.in_answer),
            html.Ul(caveats, className="caveats") if caveats else None,
            grades=study.evidence,
            fails=not study.passes,
        )

    def _row(self, address: Address, names: Sequence[str]) -> Content:
        parts = self.study(address).parts
        shown = {name: self._content(address, name) for name in names if name in parts}
        cards = (widgets.card(parts[one].title, shown[one], file=self._file(one)) for one in shown)
        return widgets.columns(*cards)

    def _requested(self, address: Address) -> Content:
        if address.text("more"):
            return html.Div([self._row(address, [one]) for one in self.on_request], id="more")
        href = address.link(f"/{self.name}", more="yes") + "#more"
        return widgets.buttons({f"Show the {listed(list(self.on_request.values()))}": href})

    def _details(self, address: Address) -> Content:
        study = self.study(address)

        def fold(name: str) -> Content:
            content = (self._content(address, name), widgets.download(self._file(name)))
            return widgets.fold(study.parts[name].title, *content)

        reasons = [html.P(with_labels(text)) for text in study.details[self.details_shown :]]
        advice = study.measure_next
        return [
            advice and html.P(widgets.prose(advice), className="measure-next"),
            *(self._row(address, names) for names in self.cards[1:]),
            self._requested(address) if self.on_request else None,
            widgets.fold("The answer in more words", *reasons) if reasons else None,
            *(fold(name) for name in self.folded if name in study.parts),
            widgets.warnings(map(with_labels, study.warnings)),
            self.report and widgets.download(f"{self.name}/{self.report}", "Report"),
        ]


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
        outcome = widgets.outcome(line["outcome"], row["outcome"])
        lines.append({**line, **ranged, first: html.Div([heading, names]), "outcome": outcome})
    kept = {key: text for key, text in headings.items() if key not in (*others, *_COMBINATION)}
    return html.Div(widgets.table(lines, kept), className="linked")
