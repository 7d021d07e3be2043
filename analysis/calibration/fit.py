"""Calibrates a scenario from whatever was measured. Each kind of file gives what it can show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ...planner.own_benchmarks import own_benchmarks
from ...planner.scenario import Scenario
from ..observed import REAL, Observed, Run
from .captures import fit_captures, report_capture
from .draft import Draft, Finding, source_of
from .firmware import read_firmware
from .logged import board_keys, grouped
from .logged_sizes import fit_flash, fit_ram, fit_traffic
from .logged_times import LoggedTimes
from .traces import fit_energy


def fit(
    observed: Observed, scenario: Scenario, store: StoreLike, firmware: dict[Path, str]
) -> Draft:
    """``scenario`` with the measured values. It tells what the files do not.

    ``firmware`` holds the kind of each configuration and certificate.
    The order matters: these settle the device, and a capture settles the link, before
    the logs' times go to the CPU.
    """
    draft = Draft(scenario)
    if firmware:
        read_firmware(draft, firmware)
    likely = {key: one for key, one in draft.findings.items() if one.evidence is Grade.ASSUMED}
    if observed.campaigns:
        _fit_measurements(draft, observed, store)
    if unproved := tuple(key for key, one in likely.items() if draft.findings.get(key) is one):
        draft.note("likely-settings", keys=unproved)
    return draft


def _fit_measurements(draft: Draft, observed: Observed, store: StoreLike) -> None:
    real = _without_made_up_data(draft, observed)
    full = [run for run in real.runs if run.ok and not run.resumed]
    logged = [run for run in full if not run.captured]
    timed = [run for run in logged if (run.handshake_ms or 0) > 0]
    captured = [run for run in full if run.captured and run.labels.protocol in PROTOCOLS]
    _note_unused(draft, real.runs, len(logged) + len(captured))
    if logged and not timed:
        draft.note("no-times")
    first = logged[0].campaign if logged else real.campaigns[0]
    draft.change(board_keys(first, draft.base, refits_cpu=bool(timed)))
    _name_benchmarks(draft, real, store)

    def source(files: Sequence[str]) -> str:
        if real.stored:
            return f"Fitted to the {first.evidence} campaign {real.name}"
        return f"Fitted to {source_of(list(files))}" if files else ""

    logs = source([run.file for run in logged])
    may_fit_cpu = not (timed or draft.own_benchmarks)
    capture = fit_captures(draft, captured, may_fit_cpu) if captured else None
    fit_traffic(draft, logged, logs)
    LoggedTimes(draft, grouped(draft, timed, by_network=True), logs).fit()
    fit_ram(draft, logged, real.builds, logs)
    fit_flash(draft, real.builds, source([build.file for build in real.builds]))
    fit_energy(draft, real.bursts, store)
    if capture:
        report_capture(draft, capture)
    if any(one.evidence is Grade.EMULATED for one in draft.findings.values()):
        draft.note("emulated")


def _without_made_up_data(draft: Draft, observed: Observed) -> Observed:
    real = replace(
        observed,
        runs=[run for run in observed.runs if run.evidence in REAL],
        builds=[build for build in observed.builds if build.evidence in REAL],
        bursts=[burst for burst in observed.bursts if burst.evidence in REAL],
    )
    grades = [one.evidence for one in observed.campaigns if one.evidence not in REAL]
    if grades and not (real.runs or real.builds or real.bursts or real.benchmarks):
        raise InputError(
            f"the data of {observed.name} is {grades[0]}, so it cannot calibrate a model",
            "Give measurements of a real board.",
        )
    if grades:
        draft.note("made-up", grade=grades[0])
    return real


def _note_unused(draft: Draft, runs: Sequence[Run], used: int) -> None:
    failed = sum(not run.ok for run in runs)
    resumed = sum(run.ok and run.resumed for run in runs)
    counts = {"failed": failed, "resumed": resumed, "old": len(runs) - used - failed - resumed}
    for kind, count in counts.items():
        if count:
            draft.note(f"{kind}-runs", count=count)


def _name_benchmarks(draft: Draft, observed: Observed, store: StoreLike) -> None:
    """Benchmarks need no fit: the scenario names them, and their times replace the model's."""
    on_disk = [path for path in observed.benchmarks.values() if path]
    if observed.benchmarks and (observed.stored or on_disk):
        key = "device.timings_campaign" if observed.stored else "device.timings_file"
        name = observed.name if observed.stored else on_disk[0].as_posix()
        trial = draft.scenario.vary({"device.timings_file": None, "device.timings_campaign": None})
        try:
            own_benchmarks(trial.vary({key: name}), store)
        except InputError as error:
            draft.note("unusable-benchmark", reason=f"{error.problem}. {error.remedy}")
        else:
            draft.scenario = trial
            source = source_of(list(observed.benchmarks)[: None if observed.stored else 1])
            draft.put({key: Finding(name, observed.campaigns[0].evidence, source)})
    if not observed.stored and len(observed.benchmarks) > len(on_disk[:1]):
        draft.note("several-benchmarks", count=len(observed.benchmarks))
    draft.own_benchmarks = own_benchmarks(draft.scenario, store)
