"""A page that renders a product's study beside the form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import TypeVar

from dash import html

from ...data.errors import InputError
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
from .picks import Pick, row_links

Result = TypeVar("Result")
Rows = Callable[[Address], Sequence[Row]]

_COMBINATION = ("protocol", "kex", "auth")


@dataclass(frozen=True)
class StudyPage:
    """Which parts of a study stand where. Each name is a part's.

    ``cards`` follow the answer, a row at a time, and the first row is the main picture.
    ``folded`` parts are one click away. ``drawn`` shows a part in a way of its own. ``downloads``
    gives a part's CSV file, and its rows where they are not the part's own.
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
    complete: Callable[[Address], Address] = lambda address: address
    in_answer: Sequence[str] = ()
    """The parts that stand in the answer, under its headline."""
    on_request: Mapping[str, str] = field(default_factory=dict)
    """Parts that take long, each with its name for a button. They appear with ``more=yes``."""
    details_shown: int = 0
    """How many of the study's explaining paragraphs the answer shows. The others are folded."""

    @property
    def panels(self) -> tuple[Panel, Panel, Panel]:
        """The answer, the main picture, and the rest, which load in that order."""
        return (
            Panel(self.name, self._answer, shows_errors=True),
            Panel(f"{self.name}-picture", self._picture, waiting=""),
            Panel(f"{self.name}-details", self._details, waiting=""),
        )

    def page(self, example: str = "") -> Page:
        """The page. Where its address holds no product, it opens on ``example`` or a new one."""
        stages = [
            Panel(f"{self.name}-{one.heading}", partial(self._stages, one))
            for one in self.form.picks
        ]

        def layout(address: Address) -> Content:
            answer, picture, rest = (widgets.slot(panel, address) for panel in self.panels)
            picks = [
                html.Div(
                    [widgets.slot(panel, address), self.form.picked(address, pick)],
                    className="pick",
                )
                for pick, panel in zip(self.form.picks, stages, strict=True)
            ]
            return self.form.beside(address, html.Div([*picks, answer, picture]), rest)

        def complete(address: Address) -> Address:
            start = example_parameters(example) if example else NEW_PRODUCT
            return self.complete(with_scenario(with_stored_capture(address), start))

        files = {"scenario.toml": lambda address: scenario_of(address).to_toml()}
        files |= {pick.file_name: pick.to_toml for pick in self.form.picks}
        if self.report:
            files[self.report] = lambda address: self.study(address).to_html()
        panels = [replace(one, render=_labelling(one.render)) for one in (*self.panels, *stages)]
        return Page(
            *(self.name, self.title, self.question, layout, (*panels, self.form.panel)),
            tables={name: _labelling(rows) for name, rows in map(self._csv, self.downloads)},
            files={name: _labelling(make) for name, make in files.items()},
            complete=complete,
            has_scenario=True,
            unfold=self.form.unfold,
        )

    def _stages(self, pick: Pick, address: Address) -> Content:
        stages = pick.stages(address)
        links = {
            label: address.link(f"/{self.name}", **pick.at_stage(stage))
            for stage, label in stages.items()
        }
        return widgets.tabs(pick.heading, links, stages.get(pick.stage(address), ""))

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
        caveats = [html.Li(widgets.prose(with_labels(caveat))) for caveat in study.caveats]
        badges = html.Span(list(map(widgets.badge, study.evidence)), className="grades")
        content = [
            html.Div(
                [html.P(with_labels(study.headline), className="headline", role="status"), badges],
                className="verdict",
            ),
            *(html.P(with_labels(text)) for text in study.details[: self.details_shown]),
            *(self._content(address, name) for name in self.in_answer),
            html.Ul(caveats, className="caveats") if caveats else None,
        ]
        return html.Div(content, className="answer" if study.passes else "answer fails")

    def _row(self, address: Address, names: Sequence[str]) -> Content:
        parts = self.study(address).parts
        cards = (
            widgets.card(
                parts[name].title,
                self._content(address, name),
                actions=self._download(address, name),
            )
            for name in names
            if name in parts
        )
        return widgets.columns(*cards)

    def _picture(self, address: Address) -> Content:
        return [self._row(address, names) for names in self.cards[:1]]

    def _requested(self, address: Address) -> list[Content]:
        if not self.on_request:
            return []
        if address.text("more"):
            return [html.Div([self._row(address, [one]) for one in self.on_request], id="more")]
        href = address.link(f"/{self.name}", more="yes") + "#more"
        return [
            html.Div(
                widgets.link(
                    f"Show the {listed(list(self.on_request.values()))}", href, className="button"
                ),
                className="buttons",
            )
        ]

    def _details(self, address: Address) -> Content:
        study = self.study(address)

        def fold(name: str) -> Content:
            content = (self._content(address, name), self._download(address, name))
            return widgets.fold(study.parts[name].title, *content)

        reasons = [html.P(with_labels(text)) for text in study.details[self.details_shown :]]
        advice = study.measure_next and widgets.prose(with_labels(study.measure_next))
        report = self.report and widgets.download(self.name, self.report, address, "Report")
        return [
            html.P(advice, className="measure-next") if advice else None,
            *(self._row(address, names) for names in self.cards[1:]),
            *self._requested(address),
            widgets.fold("The answer in more words", *reasons) if reasons else None,
            *(fold(name) for name in self.folded if name in study.parts),
            widgets.warnings(map(with_labels, study.warnings)),
            html.Div(report, className="buttons") if report else None,
        ]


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
