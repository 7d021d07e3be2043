"""The parts of a study, each as HTML, as text and as Jupyter output."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, Self

from ..data.evidence import MEANING
from ..data.formatting import counted, plain, printable, readable
from ..data.row import Row
from . import render
from .html import PART_STYLE, PLOTLY_MIME, plot_html

if TYPE_CHECKING:
    import plotly.graph_objects as go

Bundle = dict[str, Any]

_MEANING_OF = {str(grade): meaning for grade, meaning in MEANING.items()}
_WARNINGS_UNFOLDED = 8
_WIDE_FROM_COLUMNS = 10
_CELL_WRAPS_FROM = 36
_WORD = re.compile(r"\S+(?: \([\d.,]+–[\d.,]+\))?")
"""A value and its range stay together."""
_COMMAND = re.compile("`([^`]+)`")
_PHRASE_FROM, _WIDE_PROSE_FROM = 15, 60
"""In a wide table, a shorter cell must wrap too."""


def _inert(text: object) -> str:
    # Jupyter typesets whatever stands between two dollar signs, unless a tag parts them.
    escaped = escape(printable(str(text)))
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")


def paragraphs_html(text: str, tag: str = "p") -> str:
    """``text`` with each of its paragraphs in a ``tag``."""
    pieces = (_COMMAND.sub(r"<code>\1</code>", _inert(one)) for one in text.split("\n\n") if one)
    return "".join(f"<{tag}>{piece}</{tag}>" for piece in pieces)


def _list_html(items: Iterable[str]) -> str:
    listed = "".join(f"<li>{_inert(item)}</li>" for item in items)
    return f"<ul>{listed}</ul>" if listed else ""


def _badge_html(grade: str) -> str:
    if grade not in _MEANING_OF:
        return _inert(grade)
    return f'<span class="pqb-grade pqb-{grade}" title="{_MEANING_OF[grade]}">{grade}</span>'


def _section_html(title: str, caption: str, content: str) -> str:
    caption = f'<div class="pqb-caption">{paragraphs_html(caption)}</div>' if caption else ""
    return f'<div class="pqb">{paragraphs_html(title, "h2")}{caption}{content}</div>'


def _bundle(html: str, text: str) -> Bundle:
    return {"text/html": PART_STYLE + html, "text/plain": text}


def _lines(*pieces: str) -> str:
    return printable("\n".join(filter(None, pieces)))


class Answer(str):
    """A study's answer: a string that Jupyter shows with its warnings and evidence grades."""

    _warnings: Sequence[str]
    _evidence: Sequence[str]
    _folded: bool

    def __new__(
        cls,
        text: str,
        warnings: Sequence[str] = (),
        evidence: Sequence[str] = (),
        folded: bool = False,
    ) -> Self:
        answer = super().__new__(cls, text)
        answer._warnings = warnings
        answer._evidence = evidence
        answer._folded = folded or len(warnings) > _WARNINGS_UNFOLDED
        return answer

    def to_html(self) -> str:
        """The answer as a card."""
        grades = "".join(
            f"<div>{_badge_html(grade)} {_MEANING_OF.get(grade, '')}</div>"
            for grade in self._evidence
        )
        html = f'<div class="pqb-answer">{paragraphs_html(self)}'
        html += f'<div class="pqb-caption">{grades}</div></div>'
        if self._warnings:
            html += (
                f'<details class="pqb-warnings"{"" if self._folded else " open"}>'
                f"<summary>{counted(len(self._warnings), 'warning')}</summary>"
                f"{_list_html(self._warnings)}</details>"
            )
        return f'<div class="pqb">{html}</div>'

    def _repr_html_(self) -> str:
        return PART_STYLE + self.to_html()


@dataclass(frozen=True)
class Table:
    """Rows under a heading. ``columns`` picks keys, or maps them to their headings."""

    title: str
    rows: Sequence[Row]
    columns: Sequence[str] | Mapping[str, str] | None = None
    caption: str = ""
    empty: str = "Nothing to list."

    @property
    def headings(self) -> dict[str, str]:
        """The heading of each column shown."""
        if isinstance(self.columns, Mapping):
            return dict(self.columns)
        return {key: key for key in self.columns or render.columns_of(self.rows)}

    def to_html(self) -> str:
        """The table, in a box that scrolls where it is too large."""
        if not self.rows:
            return _section_html(self.title, self.caption, paragraphs_html(self.empty))
        kinds = {key: self._kind(key) for key in self.headings}
        head = "".join(
            f'<th class="{kinds[key]}">{_words_html(heading)}</th>'
            for key, heading in self.headings.items()
        )
        body = "\n".join(
            "<tr>" + "".join(_cell_html(row, key, kind) for key, kind in kinds.items()) + "</tr>"
            for row in self.rows
        )
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        wide = " pqb-wide" if len(kinds) >= _WIDE_FROM_COLUMNS else ""
        box = f'<div class="pqb-table{wide}" tabindex="0">{table}</div>'
        return _section_html(self.title, self.caption, box)

    def to_text(self) -> str:
        """The table in aligned columns."""
        content = render.to_text(self.rows, list(self.headings)) if self.rows else self.empty
        return _lines(self.title, self.caption, content)

    def bundles(self) -> list[Bundle]:
        """What Jupyter displays."""
        return [_bundle(self.to_html(), self.to_text())]

    def _kind(self, key: str) -> str:
        longest = max(len(readable(row.get(key))) for row in self.rows)
        if len(self.headings) >= _WIDE_FROM_COLUMNS and _PHRASE_FROM <= longest < _WIDE_PROSE_FROM:
            return "pqb-phrase"
        if render.is_numeric(self.rows, key):
            return "pqb-number"
        return "pqb-prose" if longest >= _CELL_WRAPS_FROM else "pqb-word"


def _words_html(text: str) -> str:
    """Text that wraps only between words, and wherever it holds a line break."""
    return "<br>".join(
        " ".join(
            f"<span>{_inert(word)}</span>" if {*word} & {*"-–"} else _inert(word) for word in words
        )
        for words in map(_WORD.findall, text.split("\n"))
    )


def _cell_html(row: Row, key: str, kind: str) -> str:
    text = "–" if plain(row.get(key)) is None else readable(row[key])
    as_html = _badge_html if key == "evidence" else _words_html if kind == "pqb-phrase" else _inert
    return f'<td class="{kind}">{as_html(text)}</td>'


@dataclass(frozen=True)
class Chart:
    """A Plotly figure under a heading."""

    title: str
    figure: "go.Figure"
    caption: str = ""
    instead: str = ""
    """Where there is nothing to draw, the reason, which is shown in place of the plot."""

    def to_html(self) -> str:
        """The plot, for a page made by :func:`standalone_page`."""
        if self.instead:
            return Note(self.title, self.instead).to_html()
        return _section_html(self.title, self.caption, plot_html(self._specification()))

    def to_text(self) -> str:
        """What stands for the plot where it cannot be drawn."""
        return _lines(self.title, self.instead or _lines(self.caption, "(a plot)"))

    def bundles(self) -> list[Bundle]:
        """What Jupyter displays."""
        if self.instead:
            return Note(self.title, self.instead).bundles()
        heading = _section_html(self.title, self.caption, "")
        return [
            _bundle(heading, _lines(self.title, self.caption)),
            {PLOTLY_MIME: self._specification(), "text/plain": "(a Plotly figure)"},
        ]

    def _specification(self) -> dict[str, Any]:
        from .theme import CONFIG

        return {**json.loads(self.figure.to_json()), "config": CONFIG}


@dataclass(frozen=True)
class Note:
    """Paragraphs and a list under a heading."""

    title: str
    text: str = ""
    items: Sequence[str] = ()
    is_small: bool = False

    def to_html(self) -> str:
        """The note as a section."""
        content = paragraphs_html(self.text) + _list_html(self.items)
        small = f'<div class="pqb-small">{content}</div>'
        return _section_html(self.title, "", small if self.is_small else content)

    def to_text(self) -> str:
        """The note as lines."""
        return _lines(self.title, self.text, *(f"- {item}" for item in self.items))

    def bundles(self) -> list[Bundle]:
        """What Jupyter displays."""
        return [_bundle(self.to_html(), self.to_text())]


Part = Table | Chart | Note
