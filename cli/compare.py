"""``pqbudget compare``."""

import sys
from typing import Annotated

import typer

from ..data.errors import InputError
from .options import FormatOption, StoreOption
from .output import Format, note, print_rows, warn

_SIDE = "a campaign's name, 'published', or the path of a size file or of logs."


def command(
    a: Annotated[str, typer.Argument(metavar="A", help=f"The baseline: {_SIDE}")],
    b: Annotated[
        str, typer.Argument(metavar="B", help="What to compare with it, in the same form.")
    ],
    threshold: Annotated[
        str,
        typer.Option(
            metavar="PERCENT", help="Exit 1 if a cost rises by more than this, beyond the noise."
        ),
    ] = "5",
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Compare two campaigns or two builds. Exit 1 on a regression."""
    from ..analysis.compare import COLUMNS, compare
    from ..presentation.views import changes as layout

    comparison = compare(a, b, _percentage(threshold), store)
    if output_format in (Format.JSON, Format.CSV):
        note(layout.summary_of(comparison))
        print_rows(comparison.rows, output_format, COLUMNS)
    else:
        sys.stdout.write(layout.comparison_text(comparison, output_format))
    for warning in layout.warnings_of(comparison):
        warn(warning)
    if comparison.regressions:
        raise typer.Exit(1)


def _percentage(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        remedy = "Give a percentage, such as 5 or 2.5."
        raise InputError(f"--threshold is {text!r}, not a number", remedy) from None
