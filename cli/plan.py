"""``pqbudget plan``."""

from pathlib import Path
from typing import Annotated

import typer

from .options import ExplainOption, FormatOption, SetOption, StoreOption
from .output import Format, note, offer_details, print_rows, print_table, say


def command(
    scenario: Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file.")],
    assignments: SetOption = None,
    explain: ExplainOption = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Plan the migration from what you ship today. Exit 1 if no step passes."""
    from ..planner.scenario.assignments import parse_assignments
    from ..presentation.views.plan import plan

    steps = plan(scenario, parse_assignments(assignments or ()), store)
    answer, *rest = steps.verdict
    if output_format in (Format.JSON, Format.CSV):
        print_rows(steps, output_format)
        note(answer)
    else:
        say(answer, output_format)
        print_table(*steps.summary_table(), output_format)
        for sentence in rest:
            say(sentence, output_format)
        say("\nEvery level:", output_format)
        print_table(*steps.steps_table(with_ranges=explain), output_format)
        for row in steps.changes_table().rows:
            say(
                f"{row['stage']}. Server: {row['server_change']} PKI: {row['pki_change']}",
                output_format,
            )
    offer_details(steps.warnings, explain)
    if not steps.passes:
        raise typer.Exit(1)
