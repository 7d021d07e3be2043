"""``pqbudget ingest``."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from .options import FormatOption, StoreOption, argument, option
from .output import Format, note, print_rows, progress

_MOST_LISTED = 20


def command(
    paths: Annotated[list[Path], argument("PATH...", "Files, folders, zip or tar archives.")],
    campaign: Annotated[
        str | None,
        option("NAME", "The campaign's name. Default: campaign.toml's, else the folder's."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Keep only these files in the campaign.")
    ] = False,
    store: StoreOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Add logs, size maps and power traces to the store. Exit 1 if a file is rejected."""
    # NumPy would start a spinning thread a core, for linear algebra that an ingest never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ..ingest.pipeline import ingest_paths

    # A large campaign makes millions of tuples and no cycles, so collecting often is wasted.
    gc.set_threshold(200_000)
    with progress("Reading files") as advance:
        summary = ingest_paths(
            paths,
            store,
            campaign,
            advance,
            lambda: note("Waiting for another ingest to finish."),
            replace=replace,
        )
    _list_some([f"{file}: {reason}" for file, reason in summary.skipped], "skipped")
    _list_some(summary.warnings, "warning")
    for error in summary.rejected:
        note(f"rejected: {error}")
    print_rows(summary.rows(), output_format)
    if summary.rejected:
        raise typer.Exit(1)


def _list_some(lines: Sequence[str], label: str) -> None:
    """List both ends of ``lines``: remarks on whole campaigns come last."""
    left_out = len(lines) - _MOST_LISTED
    if left_out > 1:
        half = _MOST_LISTED // 2
        lines = [*lines[:half], f"... and {left_out:,} more ...", *lines[-half:]]
    for line in lines:
        note(f"{label}: {line}")
