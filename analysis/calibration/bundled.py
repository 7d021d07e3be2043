"""Refits the constants that ship with the package, and renders the files that hold them."""

import csv
import io
import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from ...data.bundled import reference_path
from ...data.evidence import Grade
from ...data.presets import GradedValue, bundled_presets
from ...data.row import group_by
from ...planner.ranges.measured_errors import ERRORS_FILE, POINTS_FILE, p90_factor, stored_points
from ..validation.dataset import Constant, Fit
from ..validation.loading import all_datasets
from ..validation.scores import FOLDS_FILE, Score, fit_name, scores
from .draft import preset_text, rounded

CONSTANTS_FILE = "constants.toml"
_HEADING = "# Written by `pqbudget calibrate --update-package`. These go before ../presets/.\n"

_MOST_ROUNDS = 4

Fitted = dict[Constant, GradedValue]


@cache
def bundled_fits() -> list[Fit]:
    """One for each set of constants that data sets share."""
    sharing = group_by(all_datasets(), lambda dataset: dataset.constants)
    return [
        Fit(datasets, [_stored(one) or one.start for one in constants])
        for constants, datasets in sharing.items()
        if constants
    ]


def _stored(constant: Constant) -> float | None:
    stored = bundled_presets().get(constant.kind, constant.preset).figures.get(constant.key)
    return stored.value if stored else None


def refit() -> Fitted:
    """Every bundled constant, fitted afresh to all rows of its data sets."""
    fitted = {}
    for fit in bundled_fits():
        note = f"Fitted to {' and '.join(dict.fromkeys(one.name for one in fit.datasets))}."
        for constant, value in fit.of_all_rows().items():
            fitted[constant] = GradedValue(value, Grade.MODELLED, fit.datasets[0].source, note)
    return fitted


def _refit_folds() -> dict[str, dict[str, list[float]]]:
    """The constants without each fold, with which ``validate`` predicts that fold."""
    return {
        fit_name(fit.datasets[0].constants): {
            fold: [rounded(value, 7) for value in values.values()]
            for fold, values in fit.without_each_fold().items()
        }
        for fit in bundled_fits()
    }


def constant_rows(fitted: Fitted) -> list[dict[str, Any]]:
    """Each fitted constant beside the stored one."""
    return [
        {"kind": constant.kind, "preset": constant.preset, "constant": constant.key}
        | {"value": figure.value, "stored_value": _stored(constant)}
        | {"evidence": figure.evidence.value, "source": figure.source, "note": figure.note}
        for constant, figure in fitted.items()
    ]


def constants_text(fitted: Fitted) -> str:
    """The constants as presets in TOML, which a scenario may also hold."""
    presets: dict[tuple[str, str], dict[str, GradedValue | str]] = {}
    for constant, figure in fitted.items():
        presets.setdefault((constant.kind, constant.preset), {})[constant.key] = figure
    return "\n".join([_HEADING, *(preset_text(*name, presets[name]) for name in sorted(presets))])


def update_package() -> tuple[Fitted, Path]:
    """Store fresh constants, then the errors that they give, in the package's own folder.

    One fit may read another's constants, so they are refitted until none moves. Presets are
    loaded once a process, so each round gets a new one.
    """
    folder = reference_path("calibration")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for _ in range(_MOST_ROUNDS):
            fitted = fresh.submit(refit).result()
            if not _store(folder / CONSTANTS_FILE, constants_text(fitted)):
                break
        fresh.submit(_store_scores, folder).result()
    return fitted, folder


def _store(path: Path, text: str) -> bool:
    """Whether that changed the file. A reader sees the old text or the new, never a part."""
    if path.exists() and path.read_text(encoding="utf-8") == text:
        return False
    partial = path.with_suffix(".partial")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
    return True


def _store_scores(folder: Path) -> None:
    """The points come first, because the ranges that the rows score are made from them."""
    folds = json.dumps(_refit_folds(), ensure_ascii=False)
    _store(folder / FOLDS_FILE, folds.replace("], ", "],\n").replace("}, ", "},\n") + "\n")
    scored = scores()
    points = [point for score in scored for point in score.points()]
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([points[0], *map(dict.values, points)])
    _store(folder / POINTS_FILE, table.getvalue())
    stored_points.cache_clear()
    p90_factor.cache_clear()
    rows = ",\n".join(json.dumps(_stored_score(score), ensure_ascii=False) for score in scored)
    _store(folder / ERRORS_FILE, f"[\n{rows}\n]\n")


def _stored_score(score: Score) -> dict[str, Any]:
    dataset = score.dataset
    seen: dict[str, list[float]] = {}
    for row in dataset.observations:
        for name, value in row.case.inputs().items():
            seen.setdefault(name, []).append(rounded(value, 6))
    ranges = {name: [min(values), max(values)] for name, values in seen.items()}
    reach = {"fields": dataset.tests, "scope": {**dataset.scope}, "ranges": ranges}
    return score.summary() | reach
