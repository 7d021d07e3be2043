"""``pqbudget plan``."""

from pathlib import Path
from typing import Annotated

import typer

from .options import ExplainOption, FormatOption, SetOption, StoreOption, argument
from .output import Format, print_rows, print_study, progress


def command(
    scenario: Annotated[Path, argument("SCENARIO", "A scenario file.")],
    assignments: SetOption = None,
    explain: ExplainOption = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Plan the migration from what you ship today. Exit 1 if no step passes."""
    from ..planner.scenario.overrides import parse_assignments
    from ..presentation.views.plan import plan, plan_study

    with progress("Planning"):
        steps = plan(scenario, parse_assignments(assignments or ()), store)
        study = plan_study(steps)
    if output_format.for_programs:
        print_rows(steps, output_format)
    print_study(study, output_format, explain)
    if not study.passes:
        raise typer.Exit(1)
