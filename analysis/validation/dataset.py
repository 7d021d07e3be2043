"""Observations, the model that should reproduce them, and the fit of its constants."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.collector import collector_paused
from ...data.evidence import Grade
from ...planner.scenario.tables import PRESET_KIND

NOT_STATED = "not stated"
_OUTLIER_ERROR = 0.02
"""Relative errors beyond this count linearly, so that one odd row cannot steer a constant."""
_PULL_TO_START = 1e-4
"""A constant that no row bears on stays at its start."""
_STEP = 1e-3
_LINEAR_ERROR = 5e-3
_DIGITS = 4

Vector = NDArray[np.float64]
_Function = Callable[[Vector], Vector]


class Constant(NamedTuple):
    """A fitted value: one key of one preset, such as ``devices.efm32gg11.cycle_factor``."""

    kind: str
    preset: str
    key: str
    start: float
    """Where the fit begins, and the scale of its steps: the right order of magnitude, not 0."""
    low: float = 0.0
    high: float = math.inf

    @property
    def path(self) -> str:
        """The scenario key that overrides it."""
        table = next(table for table, kind in PRESET_KIND.items() if kind == self.kind)
        return f"{table}.{self.key}"


Values = Mapping[Constant, float]
Model = Callable[[Sequence[Any], Values], Sequence[float]]
"""Predicts each case, given the constants."""


class Observation(NamedTuple):
    """One measured value."""

    label: str
    observed: float
    case: Any
    """Whatever the model needs to predict it."""
    group: str = ""

    @property
    def fold(self) -> str:
        """Rows of one group are held out together. Without groups, a row at a time."""
        return self.group or self.label


@dataclass(frozen=True, eq=False)
class Dataset:
    """One metric of one source. ``data/reference/validation/README.md`` describes the labels.

    Data sets with equal ``constants`` are fitted together, and a group is held out of them all.
    """

    name: str
    metric: str
    source: str
    observations: Sequence[Observation]
    model: Model
    constants: tuple[Constant, ...] = ()
    title: str = ""
    expect: str = ""
    rows: str = ""
    evidence: Grade = Grade.PUBLISHED
    given: str = NOT_STATED
    chosen: str = NOT_STATED
    method: str = NOT_STATED
    note: str = ""
    board: str = ""
    tests: Sequence[str] = ()
    scope: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    in_sample: bool = False
    left_out: bool = False


class Fit:
    """Fits the constants that data sets share. A constant is handled in units of its start."""

    def __init__(self, datasets: Sequence[Dataset], near: Sequence[float] = ()) -> None:
        """``near`` are the constants of an earlier fit, from which this one is much quicker."""
        self.datasets, self._constants = datasets, datasets[0].constants
        self._scale, low, high = np.array([constant[3:] for constant in self._constants], float).T
        self._bounds = (low / self._scale, high / self._scale)
        self._start = np.clip(np.divide(near, self._scale) if near else 1.0, *self._bounds)
        rows = [row for dataset in datasets for row in dataset.observations]
        self._observed = np.array([row.observed for row in rows], dtype=float)
        self._folds = np.array([row.fold for row in rows])

    def of_all_rows(self) -> dict[Constant, float]:
        """The constants that suit all rows, rounded as they are stored."""
        best = np.where(abs(self._best) < 1e-4, 0.0, self._best)
        return {key: float(f"{value:.{_DIGITS}g}") for key, value in self._values(best).items()}

    def without_each_fold(self) -> dict[str, Values]:
        """By fold, the constants that suit the other rows. Empty if there is only one fold."""
        folds = dict.fromkeys(self._folds.tolist())
        if len(folds) < 2:
            return {}
        best = self._best
        errors, slopes = self._errors(best), self._slopes(best)

        def linear(point: Vector) -> Vector:
            return errors + slopes @ (point - best)

        def without(fold: str) -> Vector:
            # Running the model costs most of a fit, and close to the best point it is linear.
            kept = self._folds != fold
            point = self._minimise(kept, best, linear, lambda _: slopes)
            if max(abs(self._errors(point) - linear(point))) < _LINEAR_ERROR:
                return point
            return self._minimise(kept, point, self._errors, self._slopes, tolerance=1e-3)

        return {fold: self._values(without(fold)) for fold in folds}

    @cached_property
    def _best(self) -> Vector:
        return self._minimise(slice(None), self._start, self._errors, self._slopes)

    def _minimise(
        self,
        kept: Any,
        start: Vector,
        errors: _Function,
        slopes: _Function,
        tolerance: float = 1e-9,
    ) -> Vector:
        from scipy.optimize import least_squares

        pull = _PULL_TO_START * np.eye(len(start))

        def residuals(point: Vector) -> Vector:
            return np.concatenate([errors(point)[kept], pull @ (point - 1)])

        def jacobian(point: Vector) -> Vector:
            return np.vstack([slopes(point)[kept], pull])

        found = least_squares(
            residuals,
            start,
            jacobian,
            bounds=self._bounds,
            loss="soft_l1",
            f_scale=_OUTLIER_ERROR,
            ftol=tolerance,
            xtol=1e-6,
            gtol=1e-12,
            max_nfev=60,
        )
        return np.asarray(found.x, dtype=float)

    def _values(self, point: Vector) -> dict[Constant, float]:
        pairs = zip(self._constants, (point * self._scale).tolist(), strict=True)
        return {key: float(min(max(value, key.low), key.high)) for key, value in pairs}

    def _errors(self, point: Vector) -> Vector:
        values = self._values(point)
        with collector_paused():
            each = [
                one.model([row.case for row in one.observations], values) for one in self.datasets
            ]
        errors: Vector = np.concatenate(each) / self._observed - 1
        return errors

    def _slopes(self, point: Vector) -> Vector:
        base = self._errors(point)
        steps = np.where(point + _STEP <= self._bounds[1], _STEP, -_STEP)
        moved = (point + step for step in np.diag(steps))
        return np.column_stack([self._errors(other) - base for other in moved]) / steps
