"""``pqbudget list``."""

from pathlib import Path
from typing import Annotated

from .options import FormatOption, StoreOption, argument, option
from .output import Format, print_rows

_KINDS = (
    "algorithms, implementations, devices, libraries, servers, networks, tcp-stacks, radios, "
    "batteries, protocols, policies, keys, sources, or the store's columns."
)


def command(
    kind: Annotated[str, argument("KIND", _KINDS)],
    scenario: Annotated[
        Path | None, option("FILE", "Also list what this scenario adds.", "--scenario")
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

    rows_of = listing if output_format.for_programs else brief_listing
    print_rows(rows_of(kind, load_scenario(scenario)), output_format)
