"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .output import Format


def option(metavar: str, help_text: str, *flags: str) -> Any:
    """An option that takes a value. Without ``flags``, it is named after its parameter."""
    return typer.Option(*flags, metavar=metavar, help=help_text)


def argument(metavar: str, help_text: str) -> Any:
    """A positional argument."""
    return typer.Argument(metavar=metavar, help=help_text)


_STORE = "The store's folder. Default: $PQBUDGET_STORE, else ./pqbudget-store."
_SET = "Replace a scenario key, as in network.rtt_ms=600. Repeatable."

FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
StoreOption = Annotated[Path | None, option("DIR", _STORE, "--store")]
SetOption = Annotated[list[str] | None, option("KEY=VALUE", _SET, "--set")]
ExplainOption = Annotated[bool, option("", "Add the details behind the answer.", "--explain")]
