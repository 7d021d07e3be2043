"""``pqbudget validate``."""

from typing import Annotated

import typer

from .options import FormatOption, StoreOption
from .output import Format, print_rows, say


def command(
    datasets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATASET]...", help="Data sets, by the start of their names."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Score each model against each bundled data set, and say what it was given."""
    from ..analysis.validation import validate
    from ..presentation.views.validation import tables

    rows = validate(datasets)
    if output_format in (Format.JSON, Format.CSV):
        print_rows(rows, output_format)
        return
    for place, (title, table) in enumerate(tables(rows).items()):
        say("\n" * bool(place) + f"{title}\n", output_format)
        print_rows(table, output_format)
