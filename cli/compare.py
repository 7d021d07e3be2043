"""``pqbudget compare``."""

import sys
from typing import Annotated

import typer

from ..data.errors import InputError
from .options import ExplainOption, FormatOption, StoreOption, argument, option
from .output import Format, print_rows, print_study, progress

_SIDE = "a campaign's name, 'published', or the path of a size file or of logs."


def command(
    a: Annotated[str, argument("A", f"The baseline: {_SIDE}")],
    b: Annotated[str, argument("B", "What to compare with it, in the same form.")],
    threshold: Annotated[
        str, option("PERCENT", "Exit 1 if a cost rises by more than this, beyond the noise.")
    ] = "5",
    explain: ExplainOption = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Compare two campaigns or two builds. Exit 1 on a regression."""
    from ..analysis.compare import COLUMNS, compare
    from ..presentation.render import escape_markdown
    from ..presentation.views.changes import changes_study

    with progress("Comparing"):
        comparison = compare(a, b, _percentage(threshold), store)
    study = changes_study(comparison)
    if output_format is Format.MARKDOWN:
        print(f"### pqbudget: {study.title}\n")
        sys.stdout.writelines(f"> Warning: {escape_markdown(one)}\n\n" for one in study.warnings)
    elif output_format.for_programs:
        print_rows(comparison.rows, output_format, COLUMNS)
    print_study(study, output_format, explain)
    if not study.passes:
        raise typer.Exit(1)


def _percentage(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        remedy = "Give a percentage, such as 5 or 2.5."
        raise InputError(f"--threshold is {text!r}, not a number", remedy) from None
