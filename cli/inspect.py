"""pqbudget inspect"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..data.errors import InputError
from ..presentation import render
from .options import FormatOption, argument, option
from .output import Format, note, print_rows, progress, say, warn

if TYPE_CHECKING:
    from ..ingest.records import Reading


By = Literal["group", "library", "object", "symbol", "section"]
_SETTINGS = "TOML with [groups], [power] or [patterns]. Default: the nearest campaign.toml."


def _power(flag: str, metavar: str, help_text: str) -> Any:
    return option(metavar, f"Power traces: {help_text}", flag)


def command(
    files: Annotated[list[Path], argument("FILE...", "Files, folders or archives.")],
    by: Annotated[
        By | None, typer.Option(case_sensitive=False, help="Break sizes down. Default: group.")
    ] = None,
    settings_file: Annotated[Path | None, option("FILE", _SETTINGS, "--settings")] = None,
    voltage_V: Annotated[float | None, _power("--voltage", "V", "the supply voltage.")] = None,
    marker: Annotated[
        str | None, _power("--marker", "PIN", "the pin that is high in a handshake; !PIN if low.")
    ] = None,
    threshold_mA: Annotated[
        float | None, _power("--threshold", "mA", "the current above which a handshake runs.")
    ] = None,
    merge_gap_s: Annotated[
        float | None, _power("--merge-gap", "s", "the longest pause within one handshake.")
    ] = None,
    min_duration_s: Annotated[
        float | None, _power("--min-duration", "s", "the shortest burst that is a handshake.")
    ] = None,
    sample_rate_Hz: Annotated[
        float | None, _power("--sample-rate", "Hz", "the rate, if there is no time column.")
    ] = None,
    time_unit: Annotated[
        str | None, _power("--time-unit", "UNIT", "s, ms, us or ns, if the header names none.")
    ] = None,
    current_unit: Annotated[
        str | None, _power("--current-unit", "UNIT", "A, mA, uA or nA, if the header names none.")
    ] = None,
    output_format: FormatOption = Format.TABLE,
    store: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Read logs, size maps and power traces, and print what they hold without storing it."""
    from ..data.toml_file import read_toml
    from ..ingest.inspection import inspect_paths
    from ..ingest.settings import PowerSettings, ReadSettings, settings_from

    flags = PowerSettings(
        voltage_V=voltage_V,
        marker=marker,
        threshold_mA=threshold_mA,
        merge_gap_s=merge_gap_s,
        min_duration_s=min_duration_s,
        sample_rate_Hz=sample_rate_Hz,
        time_unit=time_unit,
        current_unit=current_unit,
    )
    chosen = settings_file and settings_from(read_toml(settings_file, "a settings file"))

    def adjust(nearest: ReadSettings) -> ReadSettings:
        settings = chosen or nearest
        return replace(settings, power=settings.power.overridden_by(flags))

    readings, rejected = [], 0
    with progress("Reading"):
        outcomes = list(inspect_paths(files, adjust))
    for name, outcome in outcomes:
        if isinstance(outcome, InputError):
            note(f"error: {outcome}")
            rejected += 1
        else:
            readings.append((name, outcome))
            for warning in outcome.warnings:
                warn(f"{name}: {warning}")
            if outcome.totals.get("energy_mJ", 0) is None:
                warn(f"{name}: the trace has no voltage, so its energy is unknown. Give --voltage.")
            if "events" in outcome.totals and outcome.warnings:
                note("`pqbudget inspect --help` lists the settings for power traces.")
    if not readings:
        raise typer.Exit(2)
    _print(readings, by, output_format)
    raise typer.Exit(1 if rejected else 0)


def _print(readings: list[tuple[str, "Reading"]], by: By | None, output_format: Format) -> None:
    from ..ingest.inspection import describe, records_of

    if output_format is Format.JSON:
        print_rows([describe(*entry, by or "group") for entry in readings], output_format)
    elif output_format is Format.TABLE:
        for position, (name, reading) in enumerate(readings):
            say("\n" * bool(position) + f"{name} ({reading.format})")
            for rows in ([reading.totals], *records_of(reading, by or "group").values()):
                _print_known(rows)
    else:
        table = []
        for name, reading in readings:
            records = records_of(reading, by or "group")
            if by is None:
                del records["sizes"]
            listed = [row for rows in records.values() for row in rows] or [reading.totals]
            table += [{"file": name, "format": reading.format} | row for row in listed]
        print_rows(table, output_format)


def _print_known(rows: list[dict[str, Any]]) -> None:
    """Leave out empty columns, and stand a lone wide row upright."""
    columns = [c for c in render.columns_of(rows) if any(row.get(c) is not None for row in rows)]
    if not columns:
        return
    say("")
    if len(rows) == 1 and len(columns) > 6:
        print_rows([{"figure": c, "value": rows[0][c]} for c in columns], Format.TABLE)
    else:
        print_rows(rows, Format.TABLE, columns)
