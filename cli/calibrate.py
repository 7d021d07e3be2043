"""``pqbudget calibrate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..data.errors import InputError
from .options import FormatOption, StoreOption, argument, option
from .output import Format, note, print_rows, progress, say, warn

if TYPE_CHECKING:
    from ..presentation.views.calibration import Calibration

_COLUMNS = ("kind", "preset", "constant", "value", "stored_value", "evidence", "source")
_FOR_PEOPLE = {"key": "Key", "value": "New value", "stored_value": "Before", "evidence": "Evidence"}


def command(
    files: Annotated[
        list[Path] | None,
        argument(
            "[FILE...]",
            "Captures, build configurations, certificates, logs, benchmarks, maps, traces.",
        ),
    ] = None,
    campaign: Annotated[
        str | None, option("NAME", "Use this campaign of the store instead.")
    ] = None,
    scenario: Annotated[
        Path | None, option("FILE", "The scenario to start from: device, radio and limits.")
    ] = None,
    out: Annotated[Path | None, option("FILE", "Save the result as a new scenario file.")] = None,
    update_package: Annotated[
        bool,
        typer.Option(
            "--update-package", help="Store the constants and their errors in the package itself."
        ),
    ] = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Write a scenario from your measurements. Without any, refit the models' own constants."""
    measured = bool(files) or campaign is not None
    if out and out.exists():
        raise InputError("the file exists already", "Remove it, or give --out a new name.", out)
    if measured and update_package:
        raise InputError("your measurements are not stored in the package", "Use --out FILE.")
    if scenario and not measured:
        raise InputError("--scenario describes measurements", "Name files, or give --campaign.")
    if measured:
        from ..presentation.views.calibration import calibrate

        with progress("Calibrating"):
            folder = out.parent if out else Path()
            result = calibrate(files or (), campaign, scenario, store, folder)
        _show(result, output_format, with_text=not out)
        text = result.scenario_text
    else:
        text = _refit(update_package, output_format)
    if out:
        save_new(out, text)
        note(f"Wrote {out}.")


def save_new(out: Path, text: str) -> None:
    """Write the whole file, or none."""
    out.parent.mkdir(parents=True, exist_ok=True)
    try:
        out.write_text(text, encoding="utf-8")
    except OSError:  # A part of a file, as on a full disk, would block the next attempt.
        out.unlink(missing_ok=True)
        raise


def _refit(update_package: bool, output_format: Format) -> str:
    from ..analysis.calibration import bundled

    if update_package:
        fitted, folder = bundled.update_package()
        note(f"Updated {folder}.")
    else:
        fitted = bundled.refit()
    print_rows(bundled.constant_rows(fitted), output_format, _COLUMNS)
    return bundled.constants_text(fitted)


def _show(result: "Calibration", output_format: Format, with_text: bool) -> None:
    is_table = output_format is Format.TABLE
    (say if is_table else note)(result.verdict + "\n" * is_table)
    print_rows(result.rows, output_format, _FOR_PEOPLE if is_table else _COLUMNS)
    if is_table and with_text:
        say("\nTo use it, put this in a scenario, or save it with --out FILE:\n")
        say(result.scenario_text)
    for warning in result.warnings:
        warn(warning)
