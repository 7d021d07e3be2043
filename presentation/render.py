"""Rows as JSON, CSV, Markdown or LaTeX. Text from a log stays text in each."""

import csv
import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ..data.formatting import plain, printable, readable
from ..data.row import Row

ASSETS = Path(__file__).parent / "assets"
Columns = Sequence[str] | Mapping[str, str] | None
"""The keys to show, or a heading for each of them. Default: all keys."""

_MARKDOWN = re.compile(r"[\\`*|\[\]~$@]|(?<![0-9A-Za-z])_|_(?![0-9A-Za-z])")
_BLOCK_MARKER = re.compile(r"^(\d+(?=[.)] )|(?=[#+-]))")
_NUMERAL = re.compile(r"[-+−]?\d[\d,.]*%?(?: [(±t].*)?|–")
_UNIT = re.compile(r"_(B|MB|J|mJ|mC|mA|V|s|ms|pct)$")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"–": "--", "−": "$-$", "±": r"$\pm$", "×": r"$\times$", "µ": r"$\mu$", "\ufffd": "?"}
)


@cache
def read_asset(file_name: str) -> dict[str, Any]:
    """A TOML file of words from ``assets/``."""
    return tomllib.loads((ASSETS / file_name).read_text("utf-8"))


def titled(keys: str, **own: str) -> dict[str, str]:
    """A heading for each of the space-separated ``keys``: its own, the usual one, or its name."""
    usual = read_asset("columns.toml") | own

    def from_name(key: str) -> str:
        name, unit = _UNIT.split(key)[:2] if _UNIT.search(key) else (key, "")
        return name.replace("_", " ").capitalize() + (unit and f" ({unit.replace('pct', '%')})")

    return {key: usual.get(key) or from_name(key) for key in keys.split()}


def escape_markdown(text: str) -> str:
    """``text`` as one inert line of Markdown."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def escape_latex(text: str) -> str:
    """``text`` as one inert line of LaTeX."""
    return " ".join(printable(text).split()).translate(_LATEX)


def paragraph(text: str, output_format: str) -> str:
    """``text`` as a line of a document in that format, with any markup in it escaped."""
    if output_format == "markdown":
        return _BLOCK_MARKER.sub(r"\1\\", escape_markdown(text)) + "\n"
    return (escape_latex(text) if output_format == "latex" else printable(text)) + "\n"


def heading(title: str, output_format: str) -> str:
    """The title of a section, if it has one."""
    layouts = {"table": "%s\n", "markdown": "#### %s\n\n", "latex": "\\paragraph{%s}\\mbox{}\n\n"}
    return title and layouts[output_format] % paragraph(title, output_format).rstrip()


def items(texts: Sequence[str], output_format: str) -> str:
    """A bulleted list."""
    lines = [paragraph(text, output_format) for text in texts]
    if lines and output_format == "latex":
        return "\\item ".join(["\\begin{itemize}\n", *lines]) + "\\end{itemize}\n"
    return "".join(f"- {line}" for line in lines)


def code(lines: Sequence[str], output_format: str) -> str:
    """Lines to copy."""
    if output_format == "latex":
        return "".join(f"\\noindent\\texttt{{{escape_latex(line)}}}\\par\n" for line in lines)
    return "".join(f"    {' '.join(printable(line).splitlines())}\n" for line in lines)


def headings_of(rows: Iterable[Row], columns: Columns) -> dict[str, str]:
    """The heading of each column shown."""
    if isinstance(columns, Mapping):
        return dict(columns)
    return {key: key for key in columns or columns_of(rows)}


def columns_of(rows: Iterable[Row]) -> list[str]:
    """Every key of ``rows``, in order of first appearance."""
    return list(dict.fromkeys(key for row in rows for key in row))


def is_numeric(rows: Sequence[Row], column: str) -> bool:
    """Whether a column is all numbers, and so aligns right."""
    values = [value for row in rows if (value := plain(row.get(column))) is not None]
    return bool(values) and all(
        type(value) in (int, float) or (isinstance(value, str) and _NUMERAL.fullmatch(value))
        for value in values
    )


def to_json(rows: Iterable[Row]) -> str:
    """A list of objects, one a line."""
    objects = ",\n".join(map(_json_object, rows))
    return f"[\n{objects}\n]\n" if objects else "[]\n"


def _json_object(row: Row) -> str:
    try:
        return json.dumps(row, allow_nan=False, default=plain)
    except ValueError:
        return json.dumps(plain(row))


def to_csv(rows: Sequence[Row], columns: Columns = None) -> str:
    """CSV in which a spreadsheet finds no formula."""
    columns = headings_of(rows, columns)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_cell, columns.values()))
    writer.writerows([_csv_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _csv_cell(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, bool | list | dict):
        return json.dumps(value)
    if isinstance(value, str):
        value = printable(value)
        return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value


def to_markdown(rows: Sequence[Row], columns: Columns = None) -> str:
    """A pipe table."""
    columns = headings_of(rows, columns)
    lines = [
        [escape_markdown(title) for title in columns.values()],
        ["---:" if is_numeric(rows, column) else "---" for column in columns],
        *([escape_markdown(readable(row.get(column))) for column in columns] for row in rows),
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def to_latex(rows: Sequence[Row], columns: Columns = None) -> str:
    """A ``tabular`` that needs no package."""
    columns = headings_of(rows, columns)
    alignment = "".join("r" if is_numeric(rows, column) else "l" for column in columns)
    lines = [map(_latex_heading, columns.values())]
    lines += [map(escape_latex, [readable(row.get(key)) for key in columns]) for row in rows]
    head, *body = (" & ".join(cells) + " \\\\\n" for cells in lines)
    sections = (f"\\begin{{tabular}}{{{alignment}}}\n", head, "".join(body), "\\end{tabular}\n")
    return "\\hline\n".join(sections)


def _latex_heading(column: str) -> str:
    stacked = "\\\\".join(escape_latex(line) for line in column.split("\n"))
    return f"\\shortstack[r]{{\\strut {stacked}}}" if "\n" in column else stacked


def to_text(rows: Sequence[Row], columns: Columns = None) -> str:
    """Aligned columns for a terminal. Nothing is cut or wrapped, so ``grep`` finds whole rows."""
    columns = headings_of(rows, columns)
    heading_lines = max((title.count("\n") + 1 for title in columns.values()), default=1)
    padded = []
    for column, title in columns.items():
        head = ([""] * heading_lines + printable(title).split("\n"))[-heading_lines:]
        cells = [*head, *(readable(row.get(column)) for row in rows)]
        cells = [cell.replace("\n", "\\n").replace("\t", " ") for cell in cells]
        width = max(map(len, cells))
        cells.insert(heading_lines, "-" * width)
        pad = str.rjust if is_numeric(rows, column) else str.ljust
        padded.append([pad(cell, width) for cell in cells])
    return "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*padded, strict=True))


TABLES = {"table": to_text, "csv": to_csv, "markdown": to_markdown, "latex": to_latex}


def json_pieces(rows: Iterable[Row]) -> Iterator[str]:
    """A list of objects, one a line, in ASCII.

    The standard encoder would take a fifth of a search's time, and one string as much memory again.
    """
    from pydantic_core import to_json as encode

    yield "["
    separator = "\n"
    for row in rows:
        text = encode(row, inf_nan_mode="null").decode()
        yield separator + (text if text.isascii() else json.dumps(json.loads(text)))
        separator = ",\n"
    yield "\n]\n"
