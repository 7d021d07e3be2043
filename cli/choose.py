"""``pqbudget choose``."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import ExplainOption, FormatOption, SetOption, StoreOption, argument
from .output import Format, note, print_rows, print_study, progress


def command(
    scenario: Annotated[Path, argument("SCENARIO", "A scenario file.")],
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
    from ..planner.scenario.overrides import parse_assignments
    from ..presentation.render import json_pieces
    from ..presentation.value_tables import ranking_table
    from ..presentation.views.choice import Choice, decision_study

    if top is None and output_format.for_programs:
        top = 0
    overrides = parse_assignments(assignments or ())
    # The process ends with these rows, so a search for cycles among them would find nothing.
    gc.disable()
    with progress("Searching") as advance:
        loaded = load_scenario(scenario, overrides)
        choice = Choice(loaded, store, None if top == 0 else top or 1, advance)
        gc.freeze()
        rows = [] if top is None else choice.first_rows(top or choice.searched_count)
        study = decision_study(choice)
    print_study(study, output_format, explain)
    if output_format is Format.JSON:
        sys.stdout.writelines(json_pieces(rows))
    elif output_format is Format.CSV:
        print_rows(rows, output_format)
    elif rows:
        sys.stdout.write("\n" + ranking_table(choice.scenario, rows).to_text(output_format))
    if len(rows) < choice.searched_count:
        note(f"{choice.searched_count:,} combinations are ranked; --top N prints the first N.")
    if not study.passes:
        raise typer.Exit(1)
