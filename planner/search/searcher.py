"""Branch and bound: predictions in rank order, each made only when it could come next."""

from collections.abc import Callable, Iterator
from functools import cache
from heapq import heappop, heappush
from math import inf

import numpy as np

from ...data.combination import Combination
from ..budget import limits_of
from ..fields import Prediction
from ..prediction import Predictor
from .bounds import Array, Bounds, Places
from .ranking import COSTS, PASSING, Costs, RankKey, objective_of, rank_key
from .space import Space

Progress = Callable[[int, int], None]
"""Takes how many combinations are done, and of how many."""

_PROGRESS_STEP = 200
_FIRST_BATCH = 32

Predict = Callable[[Combination], Prediction]


class BestFirst:
    """A search of the space of ``bounds``. ``estimate`` is ``predict`` without the ranges."""

    def __init__(self, bounds: Bounds, estimate: Predict, predict: Predict, objective: str) -> None:
        self._bounds, self._objective = bounds, objective
        self._estimate, self._predict = estimate, predict
        self._limits = limits_of(bounds.scenario.budget)

    def ranked(self, until: RankKey = (inf,)) -> Iterator[Prediction]:
        """The rows whose key is below ``until``, best first."""
        # Each entry has a row's key and place, and its prediction once that has its ranges.
        waiting: list[tuple[RankKey, int, Prediction | None]] = []
        is_new = np.ones(self._bounds.size, dtype=bool)
        count = _FIRST_BATCH
        while is_new.any():
            places = np.flatnonzero(is_new)
            keys = self._least_keys(places)
            lowest = _lowest(keys, count + 1)
            beyond = (inf,) if len(lowest) <= count else tuple(key[lowest[-1]] for key in keys)
            batch = places[lowest[:count]]
            self._bounds.measure_memory(batch)
            batch_keys = zip(*(key.tolist() for key in self._least_keys(batch)), strict=True)
            for key, place in sorted(zip(batch_keys, batch.tolist(), strict=True)):
                yield from self._settled(waiting, min(key, beyond, until))
                if min(key, beyond) >= until:
                    return
                if key > beyond:
                    break
                is_new[place] = False
                heappush(waiting, (rank_key(self._evaluate(place), self._objective), place, None))
            count *= 2
        yield from self._settled(waiting, until)

    def is_beaten(self, costs: Costs) -> bool:
        """Whether any combination of the space beats these costs."""
        bounds, limit = self._bounds, np.array(costs)[:, None]
        places = bounds.within(dict(zip(COSTS, costs, strict=True)))
        count = _FIRST_BATCH
        while True:
            least = np.array([bounds.least(field, places) for field in COSTS])
            is_rival = (least <= limit).all(axis=0) & (least < limit).any(axis=0)
            if (is_rival & bounds.is_evaluated[places]).any():
                return True
            if not is_rival.any():
                return False
            rivals = places[is_rival]
            batch = rivals[_lowest([bounds.least(self._objective, rivals)], count)]
            if not bounds.measure_memory(batch):
                for place in batch.tolist():
                    self._evaluate(place)
                count *= 2

    def _evaluate(self, place: int) -> Prediction:
        estimate = self._estimate(self._bounds.combination(place))
        self._bounds.record(place, estimate)
        return estimate

    def _settled(
        self, waiting: list[tuple[RankKey, int, Prediction | None]], later: RankKey
    ) -> Iterator[Prediction]:
        """The rows that rank before anything whose key is ``later`` or worse."""
        while waiting and waiting[0][0] < later:
            _, place, prediction = heappop(waiting)
            if prediction:
                yield prediction
            else:
                prediction = self._predict(self._bounds.combination(place))
                heappush(waiting, (rank_key(prediction, self._objective), place, prediction))

    def _least_keys(self, places: Places) -> list[Array]:
        """``rank_key`` of the best that each row could be, as one array for each of its terms."""
        bounds = self._bounds
        fields = {self._objective, *COSTS, *(limit.field for limit in self._limits)}
        least = {field: bounds.least(field, places) for field in fields}
        shortfall_pct = np.zeros(len(places))
        is_unknown = np.zeros(len(places), dtype=bool)
        for limit, value in self._limits.items():
            size, cost = value * limit.field_per_unit, least[limit.field]
            most = -size if limit.is_minimum else size
            over_pct = 100 * (cost - most) / size
            is_unknown |= cost == inf
            shortfall_pct += np.where((over_pct > 0) & (cost < inf), over_pct, 0)
        misses = shortfall_pct > 0
        standing = np.where(is_unknown, 2 + misses, misses | bounds.is_blocked(places, least))
        return [
            standing,
            shortfall_pct,
            np.zeros(len(places)),
            *(least[field] for field in (self._objective, *COSTS)),
        ]


def _lowest(keys: list[Array], count: int) -> Places:
    """Where the ``count`` lowest keys are, in order. Sorting all would take too long."""
    tied, lower = np.arange(len(keys[0])), []
    for key in keys:
        if len(tied) <= count:
            break
        terms = key[tied]
        edge = np.partition(terms, count - 1)[count - 1]
        lower.append(tied[terms < edge])
        count, tied = count - len(lower[-1]), tied[terms == edge]
    chosen = np.concatenate([*lower, tied[:count]])
    return chosen[np.lexsort([key[chosen] for key in reversed(keys)])]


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

    def bounded(self, space: Space) -> BestFirst:
        """The ranking of ``space``, each prediction made only when it could come next."""
        bounds = Bounds(self.predictor, space)
        return BestFirst(bounds, self.estimate, self.predict, self.objective)

    def best(self, space: Space, until: RankKey = (inf,)) -> Prediction | None:
        """The first of the ranking, passing or not, if its key is below ``until``."""
        if self._whole is not None:
            first = next((one for one in self._whole if space.holds(one.combination)), None)
            return first if first and rank_key(first, self.objective) < until else None
        return next(self.bounded(space).ranked(until), None) if space.grids else None

    def any_passes(self, space: Space) -> bool:
        """Whether a row passes. Any such row settles that, so no ranges are needed."""
        if self._whole is not None or not space.grids:
            return self.best(space, PASSING) is not None
        search = BestFirst(
            Bounds(self.predictor, space), self.estimate, self.estimate, self.objective
        )
        return next(search.ranked(PASSING), None) is not None
