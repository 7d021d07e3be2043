"""``pqbudget choose``."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import ExplainOption, FormatOption, SetOption, StoreOption
from .output import Format, note, offer_details, print_rows, print_table, say, warn

_ROWS_FOR_PEOPLE = 20
_LONG_SEARCH = 100_000


def command(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file.")],
    top: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Print the first N rows; 0 for all. Default: all as JSON or CSV.",
        ),
    ] = None,
    assignments: SetOption = None,
    explain: ExplainOption = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Rank every allowed combination against the limits. Exit 1 if none passes."""
    from ..planner.scenario import load_scenario
    from ..planner.scenario.assignments import parse_assignments
    from ..planner.search import search_space
    from ..presentation.value_tables import filled_columns, summary_row
    from ..presentation.views.choice import choose

    for_programs = output_format in (Format.JSON, Format.CSV)
    if top is None and (for_programs or explain):
        top = 0 if for_programs else _ROWS_FOR_PEOPLE
    loaded = load_scenario(scenario, parse_assignments(assignments or ()))
    if (size := search_space(loaded).size) > _LONG_SEARCH:
        note(f"Searching {size:,} combinations. A policy, lists or --top N make that quicker.")
    # The process ends with these rows, so a search for cycles among them would find nothing.
    gc.disable()
    choice = choose(loaded, store=store, top=None if top == 0 else top or 1)
    gc.freeze()
    rows = [] if top is None else choice.first_rows(top or choice.searched_count)

    if for_programs:
        note("\n".join(choice.verdict))
    else:
        answer, *rest = choice.verdict
        say(answer, output_format)
        if choice.shippable:
            print_table(*choice.choices_table(), output_format)
        for sentence in rest:
            say(sentence, output_format)
    if output_format is Format.JSON:
        from ..presentation.render import json_pieces

        sys.stdout.writelines(json_pieces(rows))
    elif for_programs:
        print_rows(rows, output_format)
    elif rows:
        print()
        summaries = [summary_row(row) for row in rows]
        print_rows(summaries, output_format, filled_columns(summaries))
    if len(rows) < choice.searched_count:
        note(f"{choice.searched_count:,} combinations are ranked; --top N prints the first N.")
    for warning in choice.search_warnings():
        warn(warning)
    offer_details(choice.shippable["warnings"] if choice.shippable else (), explain or for_programs)
    if not choice.passes:
        raise typer.Exit(1)
