"""``pqbudget validate``."""

from typing import Annotated

import typer

from .options import FormatOption, StoreOption
from .output import Format, print_rows

COLUMNS_FOR_PEOPLE = (
    *("dataset", "metric", "n", "held_out"),
    *("median_error_pct", "p90_error_pct", "max_error_pct", "method", "evidence"),
)


def command(
    datasets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATASET]...", help="Data sets, by the start of their names."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Score each model against each bundled data set."""
    from ..analysis.validation import validate

    columns = None if output_format is Format.CSV else COLUMNS_FOR_PEOPLE
    print_rows(validate(datasets), output_format, columns)
