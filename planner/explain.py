"""What lies behind a prediction: messages, operations, timeline, memory and assumptions."""

from collections.abc import Iterator
from contextlib import suppress
from math import floor
from typing import Any, NamedTuple

from ..data.algorithms import Algorithm
from ..data.algorithms.basis import Basis
from ..data.errors import InputError
from ..data.evidence import Grade, weakest
from ..data.sources import cite
from ..data.store import StoreLike
from ..models import wire
from ..models.compute import durations
from ..models.operation_memory import needs
from ..models.transports.types import Event
from .costs import Costs
from .grades import speed_grade
from .policy import intermediates_of
from .prediction import Predictor
from .scenario import Combination, Scenario, scenario_keys
from .scenario.tables.handshake import with_defaults

Row = dict[str, Any]


class Explanation(NamedTuple):
    """The workings of one handshake, as plain rows."""

    messages: list[Row]
    """``flight`` (from 1), ``sender``, ``message``, ``size_B``, and the size by part."""
    parts: dict[str, int]
    """All bytes by part."""
    operations: list[Row]
    """``side``, ``on_device``, ``message``, ``algorithm``, ``operation``, ``time_ms``,
    ``evidence``, ``source``."""
    memory: list[Row]
    """``memory`` (RAM or flash), ``part``, ``size_B``."""
    timeline: list[Event]
    """Empty where the times are unknown."""
    assumptions: list[Row]
    """``key``, ``value``, ``unit``, ``evidence``, ``source``, ``note``, ``description``."""


def explain(
    predictor: Predictor, combination: Combination | None = None, resumed: bool = False
) -> Explanation:
    """The workings of ``combination``, by default the scenario's own."""
    costs = predictor.costs
    combination = combination or predictor.scenario.combination()
    handshake = costs.handshake(combination, resumed)
    return Explanation(
        [
            {"flight": index + 1, "sender": wire.SIDES[index % 2], "message": message.name}
            | {"size_B": message.size_B, **message.parts._asdict()}
            for index, flight in enumerate(handshake.flights)
            for message in flight
        ],
        handshake.parts._asdict(),
        list(_operations(costs, handshake, combination.implementation)),
        _memory(costs, combination),
        predictor.evaluator.timeline(combination, resumed),
        assumptions(costs, combination),
    )


def assumptions(costs: Costs, combination: Combination) -> list[Row]:
    """Every value that the prediction rests on: the algorithms', then the scenario's."""
    names = dict.fromkeys((*combination.algorithms, *intermediates_of(costs.scenario)))
    rows = [row for name in names for row in _sizes(costs.catalogue[name])]
    for operation in costs.timed(combination).operations:
        rows += _costs(costs, operation, combination.implementation)
    used = {part.name for name in names for part in costs.catalogue[name].components}
    used |= {costs.catalogue[name].code_like for name in used}
    rows += [
        row
        for row in costs.scenario.figures()
        if "_code_B." not in row["key"] or row["key"].split(".", 2)[2] in used
    ]
    return list({row["key"]: row for row in rows if row["value"] is not None}.values())


def sensitivities(
    scenario: Scenario, field: str, grade: str = "", store: StoreLike = None
) -> list[Row]:
    """The inputs that move a predicted field, most first. ``grade`` keeps only those with it.

    ``effect_pct`` is the field's change when the input falls by a tenth. Loss is left out, because
    it takes long to simulate.
    """
    combination = with_defaults(scenario.handshake, scenario.catalogue)
    lossless = scenario.vary({"network.loss_pct": 0})

    def value_with(overrides: dict[str, float]) -> float:
        predictor = Predictor(lossless.vary(overrides), store)
        return getattr(predictor.estimate(combination), field) or 0.0

    rows, before = [], value_with({})
    whole_keys = {key.path for key in scenario_keys() if key.type is int}
    for row in scenario.figures() if before else ():
        key, value = row["key"], row["value"]
        is_wanted = not grade or (grade == row["evidence"] and not scenario.figure(key).given)
        if is_wanted and type(value) in (int, float) and value:
            lower = floor(0.9 * value) if key in whole_keys else 0.9 * value
            with suppress(InputError):  # Another key forbids the lower value.
                slope = (value_with({key: lower}) / before - 1) / (1 - lower / value)
                rows.append(row | {"effect_pct": round(10 * slope, 1)})
    rows.sort(key=lambda row: -abs(row["effect_pct"]))
    return [row for row in rows if row["effect_pct"]]


def _operations(costs: Costs, handshake: wire.Handshake, implementation: str) -> Iterator[Row]:
    device = (implementation, costs.endpoints.processor, speed_grade(costs.scenario))
    peer = ("fast", costs.endpoints.peer, Grade.MODELLED)
    for index, flight in enumerate(handshake.flights):
        for message in flight:
            for turn, operations in enumerate((message.before, message.after)):
                side = wire.SIDES[(index + turn) % 2]
                on_device = side == costs.scenario.device.role
                code, processor, of_cycles = device if on_device else peer
                yield from (
                    {"side": side, "on_device": on_device, "message": message.name}
                    | {"algorithm": one.algorithm.name, "operation": operation.name}
                    | {"time_ms": one.time_ms, "source": cite(one.source)}
                    | {"evidence": weakest([one.evidence, *[of_cycles] * bool(one.cycles)]).value}
                    for operation in operations
                    for one in durations(operation, code, processor)
                )


def _memory(costs: Costs, combination: Combination) -> list[Row]:
    _, flash_B, heap_B, stack_B, code_B, stored_B = costs.full(combination).footprint
    library_B = costs.scenario.library.base_flash_B
    if flash_B is not None:
        library_B = flash_B - round(code_B or 0) - (stored_B or 0)
    return [
        {"memory": memory, "part": part, "size_B": None if size_B is None else round(size_B)}
        for memory, part, size_B in (
            ("RAM", "heap", heap_B),
            ("RAM", "stack and static buffers", stack_B),
            ("flash", "TLS library", library_B),
            ("flash", "algorithms", code_B),
            ("flash", "keys and certificates", stored_B),
        )
    ]


def _assumption(key: str, value: Any, unit: str, description: str, basis: Any) -> Row:
    row = {"key": key, "value": value, "unit": unit, "evidence": basis.evidence}
    note = getattr(basis, "note", "")
    return row | {"source": cite(basis.source), "note": note, "description": description}


def _sizes(algorithm: Algorithm) -> Iterator[Row]:
    output = "ciphertext" if algorithm.kind == "kem" else "signature"
    sizes_B = {"public_key": algorithm.public_key_B, "secret_key": algorithm.secret_key_B}
    for name, size_B in (sizes_B | {output: algorithm.output_B}).items():
        description = f"Its {name.replace('_', ' ')}."
        yield _assumption(f"{algorithm.name}.{name}_B", size_B, "B", description, algorithm)


def _costs(costs: Costs, operation: wire.Operation, implementation: str) -> Iterator[Row]:
    times = durations(operation, implementation, costs.endpoints.processor)
    for time, need in zip(times, needs(operation, implementation, costs.library), strict=True):
        key = f"{time.algorithm.name}.{operation.name}"
        if time.cycles and time.basis is not Basis.OWN_SCALED:
            cycles = round(time.cycles)
            yield _assumption(f"{key}_cycles", cycles, "cycles", "Before cycle_factor.", time)
        else:
            yield _assumption(f"{key}_ms", time.time_ms, "ms", "On this device.", time)
        for name, size_B, description in (
            ("heap_B", need.heap_B or None, "Work space and key object."),
            ("stack_B", need.stack_B, "Without keys."),
        ):
            yield _assumption(f"{key}_{name}", size_B and round(size_B), "B", description, need)
        code_B = need.code_B and round(need.code_B)
        row = _assumption(f"{key}_code_B", code_B, "B", "Linked code.", need)
        listed_B = time.algorithm.implementation(implementation).code_B
        is_derived = need.basis is Basis.PQM4 and code_B != listed_B
        yield row | {"evidence": weakest([need.evidence, Grade.MODELLED])} if is_derived else row
