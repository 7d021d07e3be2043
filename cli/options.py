"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from .output import Format

FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store",
        metavar="DIR",
        help="The store's folder. Default: $PQBUDGET_STORE, else ./pqbudget-store.",
    ),
]
