"""The order of predictions, and their Pareto front."""

from collections.abc import Sequence
from math import inf
from operator import attrgetter
from typing import Any

from ..fields import Prediction
from ..scenario import Scenario

Row = dict[str, Any]
Costs = tuple[float, ...]
RankKey = tuple[float, ...]

COSTS = ("total_p95_ms", "report_mJ", "data_MB", "ram_B", "flash_B")
"""The axes of the Pareto front. Every limit bounds one of them; an unknown one counts as worst."""
PASSING: RankKey = (1,)
"""The rows that pass have lower keys than this."""
_costs_of = attrgetter(*COSTS)


def objective_of(scenario: Scenario) -> str:
    """The cost that orders what passes: energy for a product with a battery, else time.

    A server checks a client only after that client may send, so its time runs until its reply.
    """
    if scenario.on_battery:
        return "report_mJ"
    checks_clients = scenario.device.role == "server" and scenario.handshake.mutual
    return "response_ms" if checks_clients else "total_p95_ms"


def rank_key(prediction: Prediction, objective: str) -> RankKey:
    """Sorts from best to worst.

    What clears every limit comes first, cheapest first. Then come the calls that are too close,
    safest first; what meets the limits but has an obstacle; the misses, nearest first; and last
    what a limit cannot be checked for.
    """
    cost = getattr(prediction, objective)
    return (*_standing(prediction), inf if cost is None else cost, *costs_of(prediction))


def costs_of(prediction: Prediction) -> Costs:
    """The prediction's ``COSTS``."""
    costs: Costs = _costs_of(prediction)
    return tuple([inf if cost is None else cost for cost in costs]) if None in costs else costs


def _shortfall_pct(row: Prediction) -> float:
    """By how much a row misses, summed over the limits that it misses."""
    return -sum([margin for margin in row.margins_pct.values() if margin and margin < 0], 0.0)


def _standing(row: Prediction) -> tuple[float, ...]:
    outcome, margins_pct = row.outcome, row.margins_pct
    if outcome == "fails":
        return (3 if None in margins_pct.values() else 1, _shortfall_pct(row), 0)
    if outcome == "unknown":
        return (2, 0, 0)
    close = row.too_close
    safety_pct = min([margins_pct[key] or 0 for key in close], default=0)
    return (0, len(close), -safety_pct)


def pareto_front(costs: Sequence[Costs]) -> set[Costs]:
    """The points, of five costs each, that no other equals or beats on every cost."""
    front: list[Costs] = []
    # In sorted order only an earlier point can beat a later one, and it has won the first cost.
    for point in sorted(set(costs)):
        _, b, c, d, e = point
        for place, other in enumerate(front):
            if other[3] <= d and other[4] <= e and other[1] <= b and other[2] <= c:
                if place:
                    # A point that beat one is likely to beat the next.
                    front.insert(0, front.pop(place))
                break
        else:
            front.insert(0, point)
    return set(front)
