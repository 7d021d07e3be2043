"""``pqbudget list``."""

from pathlib import Path
from typing import Annotated

import typer

from .options import FormatOption, StoreOption
from .output import Format, print_rows

_KINDS = (
    "algorithms, implementations, devices, libraries, servers, networks, tcp-stacks, radios, "
    "batteries, protocols, policies, keys, sources, or the store's columns."
)


def command(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=_KINDS)],
    scenario: Annotated[
        Path | None,
        typer.Option("--scenario", metavar="FILE", help="Also list what this scenario adds."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """List algorithms or presets. JSON and CSV give every value, with its grade and source."""
    if kind == "columns":
        from ..data.store.schema import describe_columns

        print_rows(describe_columns(), output_format)
        return
    from ..planner.scenario import load_scenario
    from ..presentation.views.listing import brief_listing, listing

    in_full = output_format in (Format.JSON, Format.CSV)
    print_rows(
        (listing if in_full else brief_listing)(kind, load_scenario(scenario)), output_format
    )
