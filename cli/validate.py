"""``pqbudget validate``."""

import os
from typing import Annotated

from .options import FormatOption, StoreOption, argument
from .output import Format, print_rows, print_study, progress


def command(
    datasets: Annotated[
        list[str] | None, argument("[DATASET]...", "Data sets, by the start of their names.")
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Score each model against each bundled data set, and say what it was given."""
    from ..analysis.validation import validate
    from ..presentation.views.validation import scores_study

    with progress("Validating"):
        rows = validate(datasets, processes=os.cpu_count() or 1)
    if output_format.for_programs:
        print_rows(rows, output_format)
    else:
        print_study(scores_study(rows), output_format)
