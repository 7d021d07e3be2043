"""``pqbudget report``."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from ..data.errors import InputError
from .options import FormatOption, StoreOption, argument, option
from .output import Format, note, print_rows, progress

_PARAMETER_FLAGS = ("-p", "--parameter")


class Command(TyperCommand):
    """Reads ``-p NAME VALUE`` as Papermill does. Typer cannot repeat an option of two words."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined, words = [], iter(args)
        for word in words:
            joined.append(word)
            if word in _PARAMETER_FLAGS:
                name = next(words, "")
                value = None if "=" in name else next(words, None)
                has_value = value is not None and not value.startswith("--")
                joined.append(f"{name}={value}" if has_value else name)
                if value is not None and not has_value:
                    joined.append(value)
        return super().parse_args(ctx, joined)


def command(
    out: Annotated[Path, option("DIR", "Where to write the reports.", "--out")],
    notebooks: Annotated[
        list[str] | None,
        argument("NOTEBOOK", "Names of bundled notebooks, or paths. Default: all."),
    ] = None,
    parameters: Annotated[
        list[str] | None,
        option(
            "NAME VALUE",
            "Set a parameter in every notebook that has it. May be repeated.",
            *_PARAMETER_FLAGS,
        ),
    ] = None,
    plots: Annotated[
        Literal["svg", "pdf"] | None,
        typer.Option(case_sensitive=False, help="Also write each plot as a file in this format."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Run notebooks through Papermill, and write each as .ipynb and as offline HTML."""
    from ..presentation.report.images import can_export
    from ..presentation.report.notebooks import plan_jobs
    from ..presentation.report.run import run_job

    if plots and not can_export():
        remedy = "Install the extra: pip install '.[plots]'"
        raise InputError("--plots needs Plotly's exporter", remedy)
    jobs = plan_jobs(notebooks or [], dict(map(_pair, parameters or [])), out)
    written = []
    for number, job in enumerate(jobs, 1):
        note(f"Running {job.name} ({number} of {len(jobs)})")
        try:
            with progress(job.name):
                written.append(run_job(job, out, store, plots))
        except InputError as error:
            note(f"error: {error}")
    if written:
        print_rows(written, output_format)
    if len(written) < len(jobs):
        raise typer.Exit(2)


def _pair(joined: str) -> tuple[str, str]:
    name, equals, value = joined.partition("=")
    if not equals:
        raise InputError(f"The parameter {name!r} has no value", "Write -p NAME VALUE.")
    return name, value
