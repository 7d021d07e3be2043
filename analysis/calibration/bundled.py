"""Refits the constants that ship with the package, and renders the files that hold them."""

import json
from collections.abc import Sequence
from typing import Any

from ...data.evidence import Grade
from ...data.presets import Figure, bundled_presets
from ..render import to_csv
from ..validation.dataset import Constant, Dataset
from ..validation.errors import ERRORS_FILE, POINTS_FILE
from ..validation.fitting import Problem
from ..validation.scores import Score, all_datasets
from .preset_text import preset_text

CONSTANTS_FILE = "constants.toml"
_HEADING = "# Written by `pqbudget calibrate --update-package`. These go before ../presets/.\n"

Fitted = dict[Constant, Figure]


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
            fitted[constant] = Figure(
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
    presets: dict[tuple[str, str], dict[str, Figure | str]] = {}
    for constant, figure in fitted.items():
        presets.setdefault((constant.kind, constant.preset), {})[constant.key] = figure
    return "\n".join([_HEADING, *(preset_text(*name, presets[name]) for name in sorted(presets))])


def score_files(scores: Sequence[Score]) -> dict[str, str]:
    """The stored errors and points, by file name."""
    rows = ",\n".join(json.dumps(_stored_score(score), ensure_ascii=False) for score in scores)
    points = [point for score in scores for point in score.points()]
    return {ERRORS_FILE: f"[\n{rows}\n]\n", POINTS_FILE: to_csv(points)}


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
