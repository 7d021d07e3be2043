"""Branch and bound: predictions in rank order, each made only when it could come next."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from math import inf

import numpy as np
from numpy.typing import NDArray

from ...data.combination import Combination
from ..budget import limits_of
from ..checks import Checks
from ..costs import Full
from ..fields import Prediction
from ..prediction import Predictor
from .bounds import MEMORY, Array, bounds_by_field, cost_of, far_ends, least_ready_ms
from .ranking import COSTS, Costs, RankKey, objective_of, rank_key
from .space import Space

_FIRST_BATCH = 32
_TIME = "total_p95_ms"
_WIDEST = 3
"""A range seldom reaches this multiple of a time, so a limit further off is not worth a look."""

Places = NDArray[np.intp]
Predict = Callable[[Combination], Prediction]


class BestFirst:
    """A search of one space. ``predict`` is ``estimate`` with ranges, if close calls count."""

    def __init__(
        self, predictor: Predictor, space: Space, estimate: Predict, predict: Predict | None
    ) -> None:
        self._space, self._objective = space, objective_of(predictor.scenario)
        self._estimate, self._predict = estimate, predict or estimate
        self._costs, self._checks = predictor.costs, Checks(predictor.costs)
        self._limits = limits_of(predictor.scenario.budget)
        self._least = bounds_by_field(predictor, space)
        self._is_checked, self._is_evaluated = np.zeros((2, space.size), dtype=bool)
        self._ranges = predictor.ranges if predict else None
        limited = {limit.field for limit in self._limits}
        self._far = far_ends(self._ranges, space, self._least, limited) if self._ranges else {}
        self._evaluator = predictor.evaluator
        self._time_decides = _TIME in {*limited, self._objective}
        self._most_ms = 1000 * (predictor.scenario.budget.handshake_s or inf)

    def ranked(self, until: RankKey = (inf,)) -> Iterator[Prediction]:
        """The rows whose key is below ``until``, best first."""
        # Each entry has a row's key and place, and its prediction once that has its ranges.
        waiting: list[tuple[RankKey, int, Prediction | None]] = []
        is_new = np.ones(self._space.size, dtype=bool)
        count = _FIRST_BATCH
        while is_new.any():
            places = np.flatnonzero(is_new)
            keys = self._least_keys(places)
            lowest = _lowest(keys, count + 1)
            beyond = (inf,) if len(lowest) <= count else tuple(key[lowest[-1]] for key in keys)
            batch = places[lowest[:count]]
            self._check(batch)
            batch_keys = zip(*(key.tolist() for key in self._least_keys(batch)), strict=True)
            for key, place in sorted(zip(batch_keys, batch.tolist(), strict=True)):
                yield from self._settled(waiting, min(key, beyond, until))
                if min(key, beyond) >= until:
                    return
                if key > beyond:
                    break
                is_new[place] = False
                heappush(waiting, (self._estimated_key(place), place, None))
            count *= 2
        yield from self._settled(waiting, until)

    def is_beaten(self, costs: Costs) -> bool:
        """Whether any combination of the space beats these costs."""
        limit, count = np.array(costs)[:, None], _FIRST_BATCH
        places = np.flatnonzero(
            (np.array([self._least[name] for name in COSTS]) <= limit).all(axis=0)
        )
        while True:
            least = np.array([self._least[field][places] for field in COSTS])
            is_rival = (least <= limit).all(axis=0) & (least < limit).any(axis=0)
            if (is_rival & self._is_evaluated[places]).any():
                return True
            if not is_rival.any():
                return False
            rivals = places[is_rival]
            batch = rivals[_lowest([self._least[self._objective][rivals]], count)]
            if not self._check(batch):
                for place in batch.tolist():
                    self._evaluate(place)
                count *= 2

    def _check(self, places: Places) -> bool:
        """Finds the memory, and the obstacles that need no simulation. False if done already."""
        new = places[~self._is_checked[places]]
        for place in new.tolist():
            full = self._costs.full(combination := self._space.at(place))
            for field in MEMORY:
                self._least[field][place] = cost_of(full.footprint, field)
            if self._ranges and (limited := self._far.keys() & MEMORY):
                of_sizes = self._ranges.of_sizes(combination, full)
                for field in limited & of_sizes.keys():
                    self._far[field][place] = of_sizes[field].range_of(self._least[field][place])[1]
            if any(self._checks.obstacles(combination, full, None)):
                self._least["obstacles"][place] = 1
            if self._time_decides:
                self._bound_time(place, combination, full)
        self._is_checked[new] = True
        return bool(len(new))

    def _bound_time(self, place: int, combination: Combination, full: Full) -> None:
        """Tightens the bounds on the time and its range, for far less than a simulation costs."""
        conversation, least = full.timed.conversation, self._least[_TIME]
        if conversation is None or least[place] == inf:
            return
        evaluator, protocol = self._evaluator, combination.protocol
        least_ms = least_ready_ms(evaluator, protocol, conversation)
        least_ms += evaluator.least_p95_delay_ms(protocol, conversation)
        least[place] = least_ms = max(least[place], least_ms)
        if self._ranges and least_ms <= self._most_ms < _WIDEST * least_ms:
            self._far[_TIME][place] = least_ms * self._ranges.least_p95_factor(combination, full)

    def _estimated_key(self, place: int) -> RankKey:
        """The best that a row could be, once its values are known but its ranges are not."""
        least_ms = self._least[_TIME][place]
        key = rank_key(self._evaluate(place), self._objective)
        if key[0] or _TIME not in self._far or not least_ms:
            return key
        # A time's range is a multiple of the time, so it grows as the bound did.
        self._far[_TIME][place] *= self._least[_TIME][place] / least_ms
        if self._far[_TIME][place] < self._most_ms:
            return key
        return tuple([term.item() for term in self._least_keys(np.array([place]))])

    def _evaluate(self, place: int) -> Prediction:
        estimate, self._is_evaluated[place] = self._estimate(self._space.at(place)), True
        for field, least in self._least.items():
            least[place] = cost_of(estimate, field)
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
                prediction = self._predict(self._space.at(place))
                heappush(waiting, (rank_key(prediction, self._objective), place, prediction))

    def _least_keys(self, places: Places) -> list[Array]:
        """``rank_key`` of the best that each row could be, as one array for each of its terms."""
        least = {field: bound[places] for field, bound in self._least.items()}
        shortfall_pct, close_calls = np.zeros((2, len(places)))
        danger_pct = np.full(len(places), -inf)
        is_unknown = np.zeros(len(places), dtype=bool)
        for limit, value in self._limits.items():
            size, cost = value * limit.field_per_unit, least[limit.field]
            most = -size if limit.is_minimum else size
            over_pct = 100 * (cost - most) / size
            is_unknown |= cost == inf
            shortfall_pct += np.where((over_pct > 0) & (cost < inf), over_pct, 0)
            if limit.field in self._far:
                # Such a row misses the limit, or else has it inside its range.
                is_close = self._far[limit.field][places] >= most
                close_calls += is_close
                danger_pct = np.where(is_close, np.maximum(danger_pct, over_pct), danger_pct)
        misses = shortfall_pct > 0
        standing = np.where(is_unknown, 2 + misses, misses | (least["obstacles"] > 0))
        costs = (least[field] for field in (self._objective, *COSTS))
        is_close = (standing == 0) & (close_calls > 0)
        doubts = np.where(is_close, close_calls, shortfall_pct), np.where(is_close, danger_pct, 0)
        return [standing, *doubts, *costs]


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
