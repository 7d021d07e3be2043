"""``pqbudget calibrate``."""

from pathlib import Path
from typing import Annotated

import typer

from ..data.errors import InputError
from .options import FormatOption, StoreOption
from .output import Format, note, print_rows, say, warn

_COLUMNS = ("kind", "preset", "constant", "value", "stored_value", "evidence", "source")


def command(
    campaign: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Fit a preset to this campaign of the store instead."),
    ] = None,
    scenario: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The campaign's library, TCP stack and networks."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the result as a new scenario file."),
    ] = None,
    update_package: Annotated[
        bool,
        typer.Option(
            "--update-package", help="Store the constants and their errors in the package itself."
        ),
    ] = False,
    output_format: FormatOption = Format.TABLE,
    store: StoreOption = None,
) -> None:
    """Refit the models' constants, or fit a preset to your own board."""
    if out and out.exists():
        raise InputError("the file exists already", "Remove it, or give --out a new name.", out)
    if campaign is not None and update_package:
        raise InputError("a campaign's preset is not stored in the package", "Use --out FILE.")
    if campaign is None and scenario:
        raise InputError("--scenario describes a campaign", "Name it with --campaign.")
    if campaign is None:
        text = _refit(update_package, output_format)
    else:
        text = _fit_campaign(campaign, scenario, store, output_format, show_preset=not out)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, encoding="utf-8")
        note(f"Wrote {out}.")


def _refit(update_package: bool, output_format: Format) -> str:
    from ..analysis.calibration import bundled

    if update_package:
        fitted, folder = bundled.update_package()
        note(f"Updated {folder}.")
    else:
        fitted = bundled.refit()
    print_rows(bundled.constant_rows(fitted), output_format, _COLUMNS)
    return bundled.constants_text(fitted)


def _fit_campaign(
    campaign: str,
    scenario: Path | None,
    store: Path | None,
    output_format: Format,
    show_preset: bool,
) -> str:
    from ..analysis.calibration.campaign import fit_campaign

    fit = fit_campaign(campaign, scenario, store)
    for warning in fit.warnings:
        warn(warning)
    (say if output_format is Format.TABLE else note)(fit.verdict)
    print_rows(fit.rows, output_format, _COLUMNS)
    if output_format is Format.TABLE and show_preset:
        say("\nTo use it, put this in a scenario, or save it with --out FILE:\n")
        say(fit.scenario_text)
    return fit.scenario_text
