"""Results to standard output, everything else to standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from threading import Event, Thread
from typing import TYPE_CHECKING

from ..data.formatting import counted, printable
from ..data.row import Row
from ..presentation import render

if TYPE_CHECKING:
    from ..presentation.study import Study

_PROGRESS_AFTER_S, _PROGRESS_EVERY_S = 1.0, 0.1


class Format(StrEnum):
    """The values of ``--format``."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"

    @property
    def for_programs(self) -> bool:
        """Whether standard output holds rows alone."""
        return self in (Format.JSON, Format.CSV)


def print_rows(rows: Sequence[Row], output_format: Format, columns: render.Columns = None) -> None:
    """Print ``rows``. ``columns`` picks and orders them in every format but JSON."""
    if output_format is Format.JSON:
        sys.stdout.write(render.to_json(rows))
    else:
        sys.stdout.write(render.TABLES[output_format](rows, columns))


def say(text: str, output_format: Format = Format.TABLE) -> None:
    """Print text that is part of the result. In Markdown and LaTeX it is an escaped paragraph."""
    line = render.paragraph(text, output_format)
    sys.stdout.write(line if output_format is Format.TABLE else f"\n{line}\n")


def note(text: str) -> None:
    """Tell the user something that is not part of the result."""
    print(printable(text), file=sys.stderr)


def warn(text: str) -> None:
    """Tell the user of something that may make the result wrong."""
    note(f"warning: {text}")


def print_study(study: "Study", output_format: Format, explain: bool = False) -> None:
    """Print an answer for people. Beside JSON or CSV, only its sentences, on standard error."""
    if output_format.for_programs:
        note("\n".join([study.headline, *study.caveats, *filter(None, [study.measure_next])]))
    else:
        sys.stdout.write(study.to_text(output_format, explain))
    if explain or output_format.for_programs or not study.folds_warnings:
        for warning in study.warnings:
            warn(warning)
    elif study.warnings:
        note(f"--explain adds the details, with {counted(len(study.warnings), 'warning')}.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, int], None]]:
    """At a terminal, show that long work is going on. Call the result with (done, total) for a bar.

    Nothing appears in the first second, so quick work does not even import Rich.
    """
    counts: dict[str, float | None] = {"completed": 0, "total": None}
    finished = Event()

    def draw() -> None:
        if finished.wait(_PROGRESS_AFTER_S):
            return
        from rich.console import Console
        from rich.progress import Progress, TimeElapsedColumn

        columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            while not finished.wait(_PROGRESS_EVERY_S):
                bar.update(task, completed=counts["completed"], total=counts["total"])

    drawing = Thread(target=draw, daemon=True)
    if sys.stderr.isatty():
        drawing.start()
    try:
        yield lambda done, total: counts.update(completed=done, total=total)
    finally:
        finished.set()
        if drawing.is_alive():
            drawing.join()
