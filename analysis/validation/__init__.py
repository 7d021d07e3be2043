"""Scores each model against measurements."""

from collections.abc import Iterable
from typing import Any

from ...planner.ranges.measured_errors import stored_points, stored_scores

__all__ = ["stored_scores", "validate", "validation_points"]


def validate(names: Iterable[str] | None = None, processes: int = 1) -> list[dict[str, Any]]:
    """Run each model on each data set, or on those whose names start with one of ``names``.

    A row gives the median, 90th-percentile and largest absolute error. Where ``held_out`` is
    true, no row was predicted with constants that it had helped to fit. ``given`` and ``chosen``
    say what else it knew. A board that was left out also has ``inside_range_pct`` and
    ``median_range_factor``. Several ``processes`` share the work.
    """
    from .scores import summaries

    return summaries(names, processes)


def validation_points() -> list[dict[str, Any]]:
    """Predicted against observed for every row, as stored with the constants."""
    return [dict(point) for point in stored_points()]
