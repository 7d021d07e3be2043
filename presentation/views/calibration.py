"""``calibrate``: a scenario from a user's measurements, with its rows and sentences."""

from os import PathLike
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

from ...analysis.calibration.draft import Draft, RefusedFitError, preset_keys, scenario_text
from ...analysis.calibration.firmware import firmware_files
from ...analysis.calibration.fit import fit
from ...analysis.observed import Observed, Paths, observe, read_runs
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.formatting import counted, printable
from ...data.store import StoreLike, open_store
from ...planner.scenario import Scenario, ScenarioSource, load_scenario
from ...planner.scenario.tables import PRESET_KIND
from ..notices import sentence

_NO_FIT = dict.fromkeys(("n", "held_out", "median_error_pct", "p90_error_pct", "max_error_pct"))
_COMMENT_WIDTH = 100
_WHAT_TO_GIVE = "Give a capture, a build's configuration, logs, a benchmark, a map or a trace."


class Calibration(NamedTuple):
    """The measured and fitted values, how well they predict, and a scenario that uses them."""

    verdict: str
    rows: list[dict[str, Any]]
    scenario: Scenario
    scenario_text: str
    warnings: list[str]
    """What was guessed or left out. The text's comments repeat them."""


def calibrate(
    files: Paths = (),
    campaign: str | None = None,
    scenario: ScenarioSource = None,
    store: StoreLike = None,
    folder: Path = Path(),
) -> Calibration:
    """Calibrates ``scenario`` from ``files`` or a ``campaign``, for a file saved in ``folder``."""
    loaded = load_scenario(scenario)
    paths = list(map(Path, [files] if isinstance(files, str | PathLike) else files))
    firmware = firmware_files(paths)
    measured = [path for path in paths if path not in firmware]
    observed = Observed(paths[0].name if len(paths) == 1 else "the files", stored=False)
    try:
        if measured or campaign or not firmware:
            observed = observe(measured, campaign, store)
    except InputError:
        # A project's folder need not hold any measurement.
        if not (firmware and measured and all(path.is_dir() for path in measured)):
            raise
    return _calibration(observed, loaded, store, folder, firmware)


def starting_scenario(
    campaign: str,
    store: StoreLike = None,
    file_id: int | None = None,
    scenario: ScenarioSource = None,
    run_id: int | None = None,
) -> Calibration:
    """``scenario`` calibrated from the captures of a campaign, or from one file or run of them."""
    opened = open_store(store)
    found = opened.campaign(campaign)
    chosen = "file_id = coalesce($2, file_id) AND run_id = coalesce($3, run_id)"
    runs = [run for run in read_runs(opened, found, chosen, file_id, run_id) if run.captured]
    name = runs[0].file if file_id and runs else found.name
    observed = Observed(name, stored=True, runs=runs, campaigns=[found])
    return _calibration(observed, load_scenario(scenario), opened, Path(), {})


def _calibration(
    observed: Observed,
    scenario: Scenario,
    store: StoreLike,
    folder: Path,
    firmware: dict[Path, str],
) -> Calibration:
    try:
        draft = fit(observed, scenario, store, firmware)
    except RefusedFitError as error:
        remedy = sentence(error.notice._replace(code=f"{error.notice.code}-remedy"))
        raise InputError(f"the fit is refused: {sentence(error.notice)}", remedy) from None
    if not (draft.findings or draft.results):
        reasons = " ".join([*map(sentence, draft.notes[:2]), *observed.warnings[:1]])
        raise InputError(
            f"nothing in {observed.name} can calibrate a scenario", reasons or _WHAT_TO_GIVE
        )
    has_logs = observed.stored and any(not run.captured for run in observed.runs)
    remarks = [*observed.warnings, *(f"Left out a file: {one}" for one in observed.rejected)]
    remarks += map(sentence, draft.own_benchmarks.warnings if draft.own_benchmarks else ())
    return _described(draft, folder, observed.name if has_logs else None, remarks)


def _described(draft: Draft, folder: Path, preset: str | None, remarks: list[str]) -> Calibration:
    verdict, notes = _verdict(draft), list(map(sentence, draft.notes))
    comments = [_comment("# ", verdict), *(_comment("# - ", note) for note in notes)]
    text = "\n".join([*comments, "", scenario_text(draft, folder, preset)])
    in_presets = preset_keys(draft) if preset else []
    rows = []
    for key, finding in draft.findings.items():
        table, _, name = key.partition(".")
        rows.append(
            {"kind": PRESET_KIND.get(table, table), "preset": preset if key in in_presets else None}
            | {"constant": name, "value": finding.value, "stored_value": draft.before[key]}
            | {"evidence": finding.evidence.value, "source": finding.source}
            | _NO_FIT
            | {**finding.errors, "key": key, "range": finding.range}
        )
    rows.sort(key=lambda row: row["kind"] != "devices")
    return Calibration(verdict, rows, draft.scenario, text, [*remarks, *notes])


def _comment(start: str, text: str) -> str:
    line, indent = printable(" ".join(text.split())), "#".ljust(len(start))
    return fill(line, _COMMENT_WIDTH, initial_indent=start, subsequent_indent=indent)


def _verdict(draft: Draft) -> str:
    guessed = sum(one.evidence is Grade.ASSUMED for one in draft.findings.values())
    first = f"The scenario takes {counted(len(draft.findings) - guessed, 'value')} from your files"
    first += f", and guesses {guessed} more." if guessed else "."
    return " ".join([first, *map(sentence, draft.results)])
