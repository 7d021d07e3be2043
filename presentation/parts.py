"""The tables, plots and notes of a study, each as HTML, as text and as Jupyter output."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.evidence import MEANING, Grade
from ..data.formatting import plain, printable, readable
from ..data.row import Row
from . import render
from .html import PART_STYLE, PLOTLY_MIME, plot_html

if TYPE_CHECKING:
    import plotly.graph_objects as go

Bundle = dict[str, Any]

_LATEX_ROWS_A_PAGE = 54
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


def _with_code(text: str) -> str:
    return _COMMAND.sub(r"<code>\1</code>", _inert(text))


def paragraphs_html(text: str, tag: str = "p") -> str:
    """``text`` with each of its paragraphs in a ``tag``."""
    return "".join(f"<{tag}>{_with_code(one)}</{tag}>" for one in text.split("\n\n") if one)


def list_html(items: Iterable[str]) -> str:
    listed = "".join(f"<li>{_with_code(item)}</li>" for item in items)
    return f"<ul>{listed}</ul>" if listed else ""


def badge_html(grade: str) -> str:
    if grade not in MEANING:
        return _inert(grade)
    return f'<span class="pqb-grade pqb-{grade}" title="{MEANING[Grade(grade)]}">{grade}</span>'


def _section_html(title: str, caption: str, content: str) -> str:
    caption = f'<div class="pqb-caption">{paragraphs_html(caption)}</div>' if caption else ""
    return f'<div class="pqb">{paragraphs_html(title, "h2")}{caption}{content}</div>'


def _bundle(html: str, text: str) -> Bundle:
    return {"text/html": PART_STYLE + html, "text/plain": text}


@dataclass(frozen=True)
class Table:
    """Rows under a heading. ``columns`` picks keys, or maps them to their headings."""

    title: str
    rows: Sequence[Row]
    columns: render.Columns = None
    caption: str = ""
    empty: str = "Nothing to list."
    data: Sequence[Row] | None = None
    """The unrounded rows, for CSV, where ``rows`` hold cells for people."""
    label: str = ""
    """Its name for LaTeX's references. With one, a command prints it as a float."""

    @property
    def headings(self) -> dict[str, str]:
        """The heading of each column shown."""
        return render.headings_of(self.rows, self.columns)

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

    def to_text(self, output_format: str = "table") -> str:
        """The table with its title and caption: for a terminal, or in Markdown or LaTeX."""
        if not self.rows:
            return Note(self.title, self.empty).to_text(output_format)
        if output_format == "latex" and self.label:
            return self.to_latex()
        return (
            render.heading(self.title, output_format)
            + render.TABLES[output_format](self.rows, self.headings)
            + (self.caption and "\n" + render.paragraph(self.caption, output_format))
        )

    def to_csv(self) -> str:
        """The values for a spreadsheet, under their keys."""
        return render.to_csv(self.rows if self.data is None else self.data)

    def to_latex(self) -> str:
        """Floats that need no package. With graphicx, a wide one shrinks to the line."""
        floats = []
        for start in range(0, len(self.rows), _LATEX_ROWS_A_PAGE):
            title = self.title.removeprefix(f"Table {self.label}. ")  # LaTeX numbers it.
            title += " (continued)" if start else ""
            caption = f"{title}{'' if title.endswith('?') else '.'} {self.caption}"
            tabular = render.to_latex(self.rows[start : start + _LATEX_ROWS_A_PAGE], self.headings)
            floats.append(
                "\\begin{table*}[tp]\n\\centering\n"
                f"\\caption{{{render.escape_latex(caption.lstrip('. ').rstrip())}}}\n"
                + (f"\\label{{tab:pqbudget-{self.label}}}\n" if self.label and not start else "")
                + "\\smallskip\\scriptsize\\setlength{\\tabcolsep}{3pt}"
                "\\providecommand{\\resizebox}[3]{#3}\n"
                "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
                f"{tabular.rstrip()}}}\n\\end{{table*}}\n"
            )
        return "\n".join(floats)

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

    def unbroken(word: str) -> str:
        return f"<span>{_inert(word)}</span>" if {*word} & {*"-–"} else _inert(word)

    return "<br>".join(" ".join(map(unbroken, _WORD.findall(line))) for line in text.split("\n"))


def _cell_html(row: Row, key: str, kind: str) -> str:
    text = "–" if plain(row.get(key)) is None else readable(row[key])
    as_html = badge_html if key == "evidence" else _words_html if kind == "pqb-phrase" else _inert
    return f'<td class="{kind}">{as_html(text)}</td>'


@dataclass(frozen=True)
class Chart:
    """A plot under a heading. It is drawn on first use, so that a command needs no Plotly."""

    title: str
    draw: Callable[[], "go.Figure"]
    caption: str = ""
    instead: str = ""
    """Where there is nothing to draw, the reason, which is shown in place of the plot."""
    data: Sequence[Row] = ()
    """The rows that it draws, for CSV."""

    @cached_property
    def figure(self) -> "go.Figure":
        """The Plotly figure."""
        return self.draw()

    def to_html(self) -> str:
        """The plot, for a page made by :func:`standalone_page`."""
        if self.instead:
            return Note(self.title, self.instead).to_html()
        return _section_html(self.title, self.caption, plot_html(self._specification()))

    def to_text(self, output_format: str = "table") -> str:
        """What stands for the plot where it cannot be drawn."""
        return Note(self.title, self.instead or f"{self.caption} (a plot)").to_text(output_format)

    def bundles(self) -> list[Bundle]:
        """What Jupyter displays."""
        if self.instead:
            return Note(self.title, self.instead).bundles()
        return [
            _bundle(_section_html(self.title, self.caption, ""), self.to_text()),
            {PLOTLY_MIME: self._specification(), "text/plain": printable(self.title)},
        ]

    def _specification(self) -> dict[str, Any]:
        from .theme import CONFIG

        return {**json.loads(self.figure.to_json()), "config": CONFIG}


@dataclass(frozen=True)
class Note:
    """Paragraphs, a list and lines to copy, under a heading."""

    title: str
    text: str = ""
    items: Sequence[str] = ()
    code: Sequence[str] = ()
    is_small: bool = False

    def to_html(self) -> str:
        """The note as a section."""
        content = paragraphs_html(self.text) + list_html(self.items)
        if self.code:
            content += f"<pre>{'<br>'.join(map(_inert, self.code))}</pre>"
        small = f'<div class="pqb-small">{content}</div>'
        return _section_html(self.title, "", small if self.is_small else content)

    def to_text(self, output_format: str = "table") -> str:
        """The note for a terminal, or in Markdown or LaTeX."""
        blocks = [render.paragraph(one, output_format) for one in self.text.split("\n\n") if one]
        blocks += [render.items(self.items, output_format), render.code(self.code, output_format)]
        return render.heading(self.title, output_format) + "\n".join(filter(None, blocks))

    def bundles(self) -> list[Bundle]:
        """What Jupyter displays."""
        return [_bundle(self.to_html(), self.to_text())]


Part = Table | Chart | Note
LazyParts = dict[str, Part | Callable[[], Part]]


class Words:
    """A view's fixed words, from the TOML file beside its module.

    Each part has a table there, with its ``title``, its ``caption``, what to say if it is
    ``empty``, its ``columns``, and those ``headings`` that are not the usual ones. The texts are
    ``str.format`` templates, in which line breaks count as spaces.
    """

    def __init__(self, module_file: str) -> None:
        self._file = tomllib.loads(Path(module_file).with_suffix(".toml").read_text("utf-8"))

    def __getitem__(self, name: str) -> Any:
        return self._file[name]

    def columns(self, name: str) -> dict[str, str]:
        """The heading of each column of a table."""
        return render.titled(self[name].get("columns", ""), **self[name].get("headings", {}))

    def table(
        self, name: str, rows: Sequence[Row], data: Sequence[Row] | None = None, **facts: object
    ) -> Table:
        """``rows`` as the table of that name."""
        title, caption, empty = self._texts(name, facts)
        return Table(title, rows, self.columns(name) or None, caption, empty or Table.empty, data)

    def chart(
        self,
        name: str,
        draw: Callable[[], "go.Figure"],
        data: Sequence[Row] | None = None,
        **facts: object,
    ) -> Chart:
        """The chart of that name. It is empty if ``data`` is given and has no rows."""
        title, caption, empty = self._texts(name, facts)
        return Chart(title, draw, caption, "" if data is None or data else empty, data or ())

    def _texts(self, name: str, facts: Mapping[str, object]) -> list[str]:
        texts = (self[name].get(key, "") for key in ("title", "caption", "empty"))
        return [" ".join(text.split()).format(**facts).strip() for text in texts]
