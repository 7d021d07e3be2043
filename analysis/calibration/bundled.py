"""Refits the constants that ship with the package, and renders the files that hold them."""

import csv
import io
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from ...data.bundled import reference_path
from ...data.evidence import Grade
from ...data.presets import GradedValue, bundled_presets
from ...planner.ranges.measured_errors import ERRORS_FILE, POINTS_FILE, p90_factor, stored_points
from ..validation.dataset import Constant, Dataset
from ..validation.fitting import Problem
from ..validation.scores import Score, all_datasets, scores
from .draft import preset_text

CONSTANTS_FILE = "constants.toml"
_HEADING = "# Written by `pqbudget calibrate --update-package`. These go before ../presets/.\n"

_MOST_ROUNDS = 4

Fitted = dict[Constant, GradedValue]


def refit() -> Fitted:
    """Every bundled constant, fitted afresh to all rows of its data sets."""
    sharing: dict[tuple[Constant, ...], list[Dataset]] = {}
    for dataset in all_datasets():
        if dataset.constants:
            sharing.setdefault(dataset.constants, []).append(dataset)
    fitted = {}
    for datasets in sharing.values():
        names = " and ".join(dict.fromkeys(dataset.name for dataset in datasets))
        for constant, value in Problem(datasets).values().items():
            fitted[constant] = GradedValue(
                value, Grade.MODELLED, datasets[0].source, f"Fitted to {names}."
            )
    return fitted


def constant_rows(fitted: Fitted) -> list[dict[str, Any]]:
    """Each fitted constant beside the stored one."""
    rows = []
    for constant, figure in fitted.items():
        stored = bundled_presets().get(constant.kind, constant.preset).figures.get(constant.key)
        rows.append(
            {"kind": constant.kind, "preset": constant.preset, "constant": constant.key}
            | {"value": figure.value, "stored_value": stored.value if stored else None}
            | {"evidence": figure.evidence.value, "source": figure.source, "note": figure.note}
        )
    return rows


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
        for name, value in row.inputs.items():
            seen.setdefault(name, []).append(float(f"{value:.6g}"))
    ranges = {name: [min(values), max(values)] for name, values in seen.items()}
    return score.summary() | {
        "fields": dataset.fields,
        "scope": {**dataset.scope},
        "ranges": ranges,
    }
