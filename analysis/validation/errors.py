"""The stored errors that stand beside a prediction, and the ranges in which they were found."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ...data.bundled import reference_path

ERRORS_FILE = "errors.json"
POINTS_FILE = "points.csv"

_WEIGHTS = {"network": 4, "device": 3, "library": 3, "radio": 4}

Context = Mapping[str, str | float | None]


class ModelError(NamedTuple):
    """A field's error on the data set that is most like the prediction."""

    dataset: str
    median_error_pct: float
    p90_error_pct: float
    held_out: bool
    outside: tuple[str, ...]
    """How the prediction leaves what any data set of this field covers."""
    ranges: Mapping[str, tuple[float, float]]
    """The validated range of each input, over all data sets of this field."""


@cache
def stored_scores() -> tuple[Mapping[str, Any], ...]:
    """The rows of the last ``validate``, each with its ``fields``, ``scope`` and ``ranges``."""
    path = reference_path("calibration", ERRORS_FILE)
    return tuple(json.loads(path.read_text(encoding="utf-8")))


def model_errors(context: Context) -> dict[str, ModelError]:
    """Each field's error. ``context`` holds the names of presets, and inputs such as ``rtt_ms``."""
    by_field: dict[str, list[Mapping[str, Any]]] = {}
    for row in stored_scores():
        for field in row["fields"]:
            by_field.setdefault(field, []).append(row)
    return {field: _nearest(rows, context) for field, rows in by_field.items()}


def _nearest(rows: list[Mapping[str, Any]], context: Context) -> ModelError:
    def likeness(row: Mapping[str, Any]) -> tuple[int, float]:
        same = [name for name, value in row["scope"].items() if context.get(name) == value]
        strays = len(_beyond(row["ranges"], context))
        # Among equals the larger error is the safer one to show.
        return sum(_WEIGHTS.get(name, 1) for name in same) - 2 * strays, row["p90_error_pct"]

    best = max(rows, key=likeness)
    ranges: dict[str, tuple[float, float]] = {}
    for row in rows:
        for name, (low, high) in row["ranges"].items():
            lowest, highest = ranges.get(name, (low, high))
            ranges[name] = (min(low, lowest), max(high, highest))
    unmeasured = [
        f"{name} {context[name]} was never measured"
        for name in ("device", "library", "radio", "tcp")
        if context.get(name) is not None
        and all(name in row["scope"] and row["scope"][name] != context[name] for row in rows)
    ]
    return ModelError(
        best["dataset"],
        best["median_error_pct"],
        best["p90_error_pct"],
        best["held_out"],
        (*unmeasured, *_beyond(ranges, context)),
        ranges,
    )


def _beyond(ranges: Mapping[str, Any], context: Context) -> list[str]:
    return [
        f"{name} {value:,.10g} is outside the validated {low:,.10g} to {high:,.10g}"
        for name, (low, high) in ranges.items()
        if isinstance(value := context.get(name), int | float) and not low <= value <= high
    ]
