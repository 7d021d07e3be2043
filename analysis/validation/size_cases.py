"""Predicts a measured size the way ``predict`` would, from a scenario and algorithm names."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ...planner.costs import Costs
from ...planner.scenario import Combination, Scenario
from ...planner.scenario.tables import table_keys
from ..labels import combination_label
from .dataset import Constant, Observation, Values

Measure = Callable[[Costs, Combination], float | None]

_WHOLE_BYTES = ("client_hello_B", "certificate_request_B", "certificate_overhead_B")


class SizeCase(NamedTuple):
    """One value of one combination. Cases that share a ``scenario`` object share their work."""

    scenario: Scenario
    combination: Combination
    measure: Measure


def total_B(costs: Costs, combination: Combination) -> float:
    """The handshake's bytes, both ways."""
    handshake = costs.handshake(combination)
    return handshake.up_B + handshake.down_B


def ram_B(costs: Costs, combination: Combination) -> float | None:
    """Not rounded, so that a fit can follow its slope."""
    footprint = costs.full(combination).footprint
    return footprint.heap_B and footprint.stack_B and footprint.heap_B + footprint.stack_B


def library_constants(library: str, starts: Mapping[str, float]) -> tuple[Constant, ...]:
    """Keys of a library's preset to fit, each from its start."""
    keys = {name: table_keys("library")[name.partition(".")[0]] for name in starts}
    return tuple(
        Constant("libraries", library, name, starts[name], key.minimum)
        for name, key in keys.items()
    )


def size_observation(observed: float, case: SizeCase, label: str = "") -> Observation:
    """A measurement, with the size of handshake that it validates."""
    inputs = {"total_B": total_B(Costs(case.scenario), case.combination)}
    label = label or combination_label(case.combination._asdict())
    return Observation(label, observed, case, inputs=inputs)


def predict_sizes(cases: Sequence[SizeCase], values: Values) -> list[float]:
    """Each case's value, with the constants in place of its library's own.

    The wire model counts whole bytes, which would leave a fit no slope to follow. So a constant
    that lies between two whole numbers is interpolated.
    """
    fractions = {key: value % 1 for key, value in values.items() if key.key in _WHOLE_BYTES}
    whole = {key: value - fractions.get(key, 0) for key, value in values.items()}
    below = _sizes(cases, whole)
    predicted = below
    for key, fraction in fractions.items():
        above = _sizes(cases, whole | {key: whole[key] + 1})
        steps = zip(predicted, below, above, strict=True)
        predicted = [size + fraction * (high - low) for size, low, high in steps]
    return predicted


def _sizes(cases: Sequence[SizeCase], values: Values) -> list[float]:
    overrides = {key.path: value for key, value in values.items()}

    @cache
    def costs(scenario: Scenario) -> Costs:
        return Costs(scenario.vary(overrides))

    sizes = [case.measure(costs(case.scenario), case.combination) for case in cases]
    known = [size for size in sizes if size is not None]
    if len(known) < len(sizes):
        raise ValueError("a data set holds a size that the model cannot know")
    return known
