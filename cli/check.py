"""``pqbudget check``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from .options import FormatOption, SetOption, StoreOption, argument, option
from .output import Format, note, print_rows, progress, warn


def command(
    scenario: Annotated[Path, argument("SCENARIO", "Holds the limits.")],
    files: Annotated[
        list[Path] | None, argument("[FILE...]", "Logs, captures, maps, ELF files, power traces.")
    ] = None,
    campaign: Annotated[
        str | None, option("NAME", "Check this campaign of the store instead.")
    ] = None,
    allow_unmeasured: Annotated[
        bool, typer.Option("--allow-unmeasured", help="Pass if one limit passes and none fails.")
    ] = False,
    assignments: SetOption = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Judge measurements against the limits, for CI. Exit 1 unless all pass."""
    from ..planner.scenario.overrides import parse_assignments
    from ..presentation.views.check import check

    with progress("Checking"):
        result = check(
            scenario,
            files or (),
            campaign=campaign,
            allow_unmeasured=allow_unmeasured,
            overrides=parse_assignments(assignments or ()),
            store=store,
        )
    for warning in result.warnings:
        warn(warning)
    if output_format.for_programs:
        print_rows(result, output_format)
        for sentence in (result.answer, *result.notes):
            note(sentence)
    else:
        sys.stdout.write(result.report(output_format))
    if not result.passes:
        raise typer.Exit(1)
