"""Searches of one scenario, which share their predictions."""

from collections.abc import Callable
from functools import cache
from math import inf
from typing import TYPE_CHECKING

from ..fields import Prediction
from ..prediction import Predictor
from .ranking import RankKey, objective_of, rank_key
from .space import Space

if TYPE_CHECKING:
    from .best_first import BestFirst

Progress = Callable[[int, int], None]
"""Takes how many combinations are done, and of how many."""

_PROGRESS_STEP = 200


class Searcher:
    """Ranks the combinations of any part of a scenario's space."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.objective = objective_of(predictor.scenario)
        self.estimate, self.predict = cache(predictor.estimate), cache(predictor.predict)
        self._whole: list[Prediction] | None = None

    def rank_whole(self, space: Space, progress: Progress | None = None) -> list[Prediction]:
        """Predicts and ranks the scenario's whole space, from which later searches only pick."""
        rows = []
        for done, combination in enumerate(space.combinations()):
            rows.append(self.predictor.predict(combination))
            if progress and not done % _PROGRESS_STEP:
                progress(done, space.size)
        self._whole = sorted(rows, key=lambda one: rank_key(one, self.objective))
        return self._whole

    def best(self, space: Space, until: RankKey = (inf,), ranged: bool = True) -> Prediction | None:
        """The first of the ranking if its key is below ``until``. Close calls need ``ranged``."""
        if self._whole is not None or not space.grids:
            first = next((one for one in self._whole or () if space.holds(one.combination)), None)
            return first if first and rank_key(first, self.objective) < until else None
        return next(self.bounded(space, ranged).ranked(until), None)

    def bounded(self, space: Space, ranged: bool = True) -> "BestFirst":
        """The quick search of ``space``."""
        from .best_first import BestFirst  # It needs NumPy, which a whole ranking does not.

        return BestFirst(self.predictor, space, self.estimate, self.predict if ranged else None)
