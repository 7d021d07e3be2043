"""Scores a model on a data set. A row is predicted with constants that it did not help to fit."""

import json
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import groupby
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from ...data.bundled import reference_path
from ...data.collector import collector_paused
from ...data.errors import InputError, suggest
from ...planner.scenario import Scenario
from .dataset import Constant, Dataset, Fit, Values
from .loading import all_datasets

FOLDS_FILE = "folds.json"


class Score(NamedTuple):
    """A data set with its predictions, and the constants that suit all of its rows."""

    dataset: Dataset
    predicted: Sequence[float]
    held_out: bool
    values: Values

    @property
    def errors_pct(self) -> list[float]:
        """Each row's signed error."""
        pairs = zip(self.predicted, self.dataset.observations, strict=True)
        return [100 * (predicted / row.observed - 1) for predicted, row in pairs]

    def coverage(self) -> dict[str, float | None]:
        """The share of rows inside their range, and the median of its high end over its low."""
        if not self.dataset.left_out:
            return {"inside_range_pct": None, "median_range_factor": None}
        board = self.dataset.board
        rows = [(row.observed, *row.case.range(board)) for row in self.dataset.observations]
        inside = [low <= observed <= high for observed, low, high in rows]
        return {
            "inside_range_pct": round(100 * fmean(inside), 1),
            "median_range_factor": round(median(high / low for _, low, high in rows), 2),
        }

    def summary(self) -> dict[str, Any]:
        """The row that ``validate`` prints."""
        dataset, errors_pct = self.dataset, sorted(map(abs, self.errors_pct))
        return {
            "dataset": dataset.name,
            "metric": dataset.metric,
            "n": len(errors_pct),
            "held_out": self.held_out,
            "median_error_pct": round(median(errors_pct), 3),
            "p90_error_pct": round(float(np.quantile(errors_pct, 0.9)), 3),
            "max_error_pct": round(errors_pct[-1], 3),
            "method": dataset.method if self.held_out else "not held out",
            "constants": len(dataset.constants),
            "evidence": dataset.evidence.value,
            "source": dataset.source,
            "note": dataset.note,
            "given": dataset.given,
            "chosen": dataset.chosen,
            "board": dataset.board or None,
            **self.coverage(),
            "title": dataset.title or dataset.name,
            "expect": dataset.expect or None,
        }

    def points(self) -> list[dict[str, Any]]:
        """Predicted against observed, a row each."""
        dataset = self.dataset
        rows = zip(dataset.observations, self.predicted, self.errors_pct, strict=True)
        return [
            {"dataset": dataset.name, "metric": dataset.metric}
            | {"label": row.label, "group": row.group, "observed": row.observed}
            | {"predicted": float(f"{predicted:.6g}"), "error_pct": round(error_pct, 3)}
            | {"board": dataset.board}
            for row, predicted, error_pct in rows
        ]


def score(datasets: Sequence[Dataset]) -> list[Score]:
    """Fit the constants that these data sets share, and score each of them."""
    fit = Fit(datasets) if datasets[0].constants else None
    values, folds = (fit.of_all_rows(), fit.without_each_fold()) if fit else ({}, {})
    return [_scored(dataset, folds, values) for dataset in datasets]


def _scored(dataset: Dataset, folds: Mapping[str, Values], values: Values) -> Score:
    predicted: list[float] = []
    for fold, run in groupby(dataset.observations, lambda row: row.fold if folds else ""):
        predicted += dataset.model([row.case for row in run], folds.get(fold, values))
    held_out = not dataset.in_sample and bool(folds or not dataset.constants)
    return Score(dataset, predicted, held_out, values)


def scores(names: Iterable[str] | None = None) -> list[Score]:
    """Fresh predictions of the bundled data sets whose names start with one of ``names``.

    Fitting is slow, so the constants without each fold are those that were stored.
    """
    return [_bundled_score(index) for index in _selected(names)]


def summaries(names: Iterable[str] | None, processes: int) -> list[dict[str, Any]]:
    """The rows of ``validate``. The scores of one file share their work, and so their process."""
    with collector_paused():
        selected, datasets = _selected(names), all_datasets()
        by_file: dict[str, list[int]] = {}
        # Trials under loss take longest, so they start first.
        for index in sorted(selected, key=lambda index: -_lossy_rows(datasets[index])):
            by_file.setdefault(datasets[index].rows, []).append(index)
        if min(processes, len(by_file)) == 1:
            return list(_summaries(selected).values())
        with ProcessPoolExecutor(min(processes, len(by_file))) as pool:
            found = ChainMap(*pool.map(_summaries, by_file.values()))
    return [found[index] for index in selected]


def _summaries(indices: Sequence[int]) -> dict[int, dict[str, Any]]:
    return {index: _bundled_score(index).summary() for index in indices}


def _lossy_rows(dataset: Dataset) -> int:
    return sum(row.case.scenario.network.loss_pct > 0 for row in dataset.observations)


def _selected(names: Iterable[str] | None) -> list[int]:
    wanted = tuple(name.casefold() for name in ([names] if isinstance(names, str) else names or ()))
    known = [dataset.name for dataset in all_datasets()]
    for name in wanted:
        if not any(one.startswith(name) for one in known):
            remedy = suggest(name[:80], dict.fromkeys(known), 30)
            raise InputError(f"Unknown data set {name[:80]!r}", remedy)
    return [index for index, name in enumerate(known) if name.startswith(wanted or "")]


def _bundled_score(index: int) -> Score:
    dataset = all_datasets()[index]
    return _scored(dataset, _without_each_fold(dataset), {})


def _without_each_fold(dataset: Dataset) -> dict[str, Values]:
    """Its own constants, and those that it uses which were fitted to another metric of its rows."""
    fits = {one.constants for one in all_datasets() if one.rows == dataset.rows and one.constants}
    scenario = dataset.observations[0].case.scenario
    found: dict[str, Values] = {}
    for constants in () if dataset.in_sample else sorted(fits):
        folds = stored_folds().get(fit_name(constants), {})
        is_own = constants == dataset.constants
        if is_own and not all(row.fold in folds for row in dataset.observations):
            problem = f"The stored fit of {dataset.name} is out of date"
            raise InputError(problem, "Run `pqbudget calibrate --update-package`.")
        used = [one for one in constants if is_own or _is_used(one, scenario)]
        for fold, values in folds.items() if used else ():
            fitted = dict(zip(constants, values, strict=True))
            found[fold] = {**found.get(fold, {}), **{one: fitted[one] for one in used}}
    return found


def _is_used(constant: Constant, scenario: Scenario) -> bool:
    stored = scenario.presets.get(constant.kind, constant.preset).figures.get(constant.key)
    return scenario.figure(constant.path) == stored


def fit_name(constants: Sequence[Constant]) -> str:
    """The name under which the fit of these constants is stored."""
    return " ".join(f"{constant.preset}:{constant.key}" for constant in constants)


@cache
def stored_folds() -> Mapping[str, Mapping[str, list[float]]]:
    """By fit and then by fold, the values of the constants without that fold."""
    text = reference_path("calibration", FOLDS_FILE).read_text(encoding="utf-8")
    return dict(json.loads(text))
