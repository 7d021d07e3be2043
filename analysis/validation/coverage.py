"""The ranges that ``predict`` gives to the rows of a board that is left out."""

from collections.abc import Callable, Sequence
from functools import cache

from ...planner.device_models import OwnBenchmarks
from ...planner.prediction import Predictor
from ...planner.scenario import Scenario
from .cases import Case
from .size_cases import SizeCase

Ranges = Callable[[Sequence[Case | SizeCase]], list[list[float]]]


def ranges_without(
    board: str, field: str = "", benchmark: Callable[[Scenario], OwnBenchmarks] | None = None
) -> Ranges:
    """The ranges of ``field``, or of each case's own, from the errors on the other boards."""

    @cache
    def predictor(scenario: Scenario) -> Predictor:
        return Predictor(scenario, own=benchmark(scenario) if benchmark else None, left_out=board)

    def range_of(case: Case | SizeCase) -> list[float]:
        name = case.field if isinstance(case, Case) else field
        return predictor(case.scenario).predict(case.combination).range[name]

    return lambda cases: list(map(range_of, cases))
