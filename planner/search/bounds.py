"""Values that no combination can beat, for a whole space at once and without simulation.

Bytes and CPU time are sums over a combination's parts. So one handshake for each choice on each
axis gives them for a whole grid, and the link's rate and RTT turn them into times and energy.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data.algorithms import Algorithm
from ...data.algorithms.types import IMPLEMENTATIONS
from ...data.combination import Combination
from ...models.protocols import PROTOCOLS
from ...models.transports.types import Conversation, Message
from ...models.wire import SIDES
from ..budget import limits_of
from ..checks import Checks
from ..evaluator import Evaluator
from ..prediction import Predictor
from ..ranges.estimator import RangeEstimator
from ..scenario.product_shape import ROLES
from .space import Grid, Space, first_of

Array = NDArray[np.float64]

_SLACK = 0.97
"""Record headers and lists of signature schemes are not quite sums over the parts."""
_MEMORY_SLACK = 0.995
_ROUNDING = 1 - 1e-9
_IMPLEMENTATION = Combination._fields.index("implementation")
_NEVER_MS = 1e30
"""Stands for an unknown time, which ranks last. Unlike infinity, it survives arithmetic."""
_SUMS = 5
_LONGEST_YEARS = 1000.0
MEMORY = ("ram_B", "flash_B")


def bounds_by_field(predictor: Predictor, space: Space) -> dict[str, Array]:
    """The least ``cost_of`` each row, in the space's order."""
    each = [bounds_of(predictor, grid) for grid in space.grids]
    least = {field: np.concatenate([one[field] for one in each]) for field in each[0]}
    for field in {limit.field for limit in limits_of(predictor.scenario.budget)} - set(least):
        # The bootloader's values are the same in every row.
        least[field] = np.full(space.size, float(cost_of(predictor.estimate(space.at(0)), field)))
    device = predictor.scenario.device
    for field, size_KiB in zip(MEMORY, (device.ram_KiB, device.flash_KiB), strict=True):
        least["obstacles"][(least[field] > (size_KiB or inf) * 1024) & (least[field] < inf)] = 1
    return least


def far_ends(
    ranges: RangeEstimator, space: Space, least: dict[str, Array], fields: set[str]
) -> dict[str, Array]:
    """For each row, a cost that the worse end of the field's range is sure to reach."""
    each = [ranges.narrowest(first_of(grid).protocol) for grid in space.grids]
    counts = [prod(map(len, grid)) for grid in space.grids]
    found = {}
    for field in fields & {*each[0], *MEMORY}:
        factor, offset = np.repeat([one.get(field, (1, 0)) for one in each], counts, axis=0).T
        # A value of zero, as where nothing is linked, has an exact range.
        found[field] = np.where(least[field] == 0, 0, least[field] * factor + offset)
    return found


def cost_of(values: object, field: str) -> float:
    """A field such that less is better. Years are negated, and unknown is infinite."""
    value = getattr(values, field)
    if field == "obstacles":
        return bool(value)
    return inf if value is None else -value if field == "battery_years" else value


def bounds_of(predictor: Predictor, grid: Grid) -> dict[str, Array]:
    """Bounds on some fields of each combination's prediction, in the grid's order."""
    up_B, down_B, crypto_ms, on_link_ms, on_cpu_ms = _grid_sums(predictor, grid) * _SLACK
    total_ms = np.maximum(on_link_ms, on_cpu_ms)
    link = predictor.evaluator.link
    response_ms = np.maximum(crypto_ms, 8 * (up_B / link.up_kbps + down_B / link.down_kbps))
    first = first_of(grid)
    mean = np.array([up_B, down_B, crypto_ms, total_ms])
    if (full_share := predictor.product.routine(first.protocol).schedule.full_share) < 1:
        mean = full_share * mean + (1 - full_share) * _resumed(predictor, grid, first.protocol)
    life = predictor.product.at_best(first, mean, predictor.measured_handshake)
    blocked = np.full(len(total_ms), float(_is_blocked(predictor, first)))
    # Only a measurement can give a battery life that the model cannot.
    unmodelled_years = _LONGEST_YEARS if predictor.scenario.energy.given else -inf
    life["battery_years"] = -life.get("battery_years", np.full(len(up_B), unmodelled_years))
    timed = {"total_p95_ms": total_ms, "response_ms": response_ms, **life}
    is_unknown = crypto_ms > _NEVER_MS / 2
    return {
        **{field: np.where(is_unknown, inf, bound) for field, bound in timed.items()},
        **dict(zip(MEMORY, _memory(predictor, grid), strict=True)),
        "obstacles": blocked,
    }


def _memory(predictor: Predictor, grid: Grid) -> Array:
    """RAM and flash. Relatives share code, so these are no sums over the parts.

    Each family of algorithms on an axis is replaced by its smallest member, which leaves few
    enough combinations to evaluate. Where another member needs less of one, that is subtracted.
    """
    first = first_of(grid)

    def memory_B(combination: Combination) -> list[float]:
        footprint = predictor.costs.full(combination).footprint
        return [min(cost_of(footprint, field), _NEVER_MS) for field in MEMORY]

    handshake, catalogue = predictor.scenario.handshake, predictor.costs.catalogue
    kept = [
        handshake.fallback_kex,
        *predictor.costs.server.today.algorithms * handshake.keeps_today,
    ]
    smallest, families, savings_B = [], [], np.zeros((*[1] * len(grid), len(MEMORY)))
    for index, (role, axis) in enumerate(zip(Combination._fields, grid, strict=True)):
        sizes_B = np.array([memory_B(_varied(first, index, name)) for name in axis])
        members: dict[object, list[int]] = {}
        algorithms = [catalogue[name] if name and role in ROLES else None for name in axis]
        for place, (name, one) in enumerate(zip(axis, algorithms, strict=True)):
            is_known = tuple(sizes_B[place] < _NEVER_MS)
            family = (_code_of(predictor, one), is_known) if one else name
            # What the image has anyway shares its code and its root.
            family = name if name in kept else family
            members.setdefault(family, []).append(place)
        # Every axis gets the same leaders, since a row that uses one algorithm twice shares it.
        sent_B = [one.public_key_B + one.output_B if one else 0 for one in algorithms]
        leaders = [min(some, key=sent_B.__getitem__) for some in members.values()]
        family_of = {place: at for at, some in enumerate(members.values()) for place in some}
        families.append([family_of[place] for place in range(len(axis))])
        smallest.append([axis[place] for place in leaders])
        saved_B = np.minimum(sizes_B - sizes_B[leaders][families[-1]], 0)
        savings_B = savings_B + saved_B.reshape(-1, *[1] * (len(grid) - 1 - index), len(MEMORY))
    least_B = np.array([memory_B(Combination._make(one)) for one in product(*smallest)])
    least_B = least_B.reshape(*map(len, smallest), len(MEMORY))[np.ix_(*families)] + savings_B
    least_B = np.where(least_B > _NEVER_MS / 2, inf, _MEMORY_SLACK * least_B)
    return least_B.reshape(-1, len(MEMORY)).T


def _code_of(predictor: Predictor, algorithm: Algorithm) -> tuple[object, ...]:
    """What relatives must have in common for the smallest to stand in for the others.

    Code works on the heap, on the stack or in a static buffer, and each of these combines with the
    other algorithms' in its own way. So which of two unlike relatives needs less depends on those.
    """
    own = {name for name, *_ in predictor.costs.library.own_code}
    return tuple(
        (one.family, one.uses_keccak, one.name in own, one.implementation(kind).static_B > 0)
        for one in algorithm.components
        for kind in IMPLEMENTATIONS
    )


def _varied(combination: Combination, index: int, name: str | None) -> Combination:
    return Combination._make((*combination[:index], name, *combination[index + 1 :]))


def _is_blocked(predictor: Predictor, like: Combination) -> bool:
    """Whether a whole grid has an obstacle, as when a connect times out or the server refuses."""
    smallest = Conversation(((Message("", 1),),) * 2, ready_after=1)
    gives_up = predictor.evaluator.run(like.protocol, smallest).gives_up
    is_refused = predictor.costs.server.agreed(like) is None
    return gives_up or is_refused or Checks(predictor.costs).blocks_any_algorithm(like)


def _resumed(predictor: Predictor, grid: Grid, protocol: str) -> Any:
    """A resumed handshake's bytes up and down, CPU time and duration."""
    if PROTOCOLS[protocol].on_datagrams:
        # A hello that outgrows its datagram leaves out the key share, so its size is no sum.
        return 0.0
    up_B, down_B, crypto_ms, *times_ms = _grid_sums(predictor, grid, resumed=True) * _SLACK
    return np.array([up_B, down_B, crypto_ms, np.maximum(*times_ms)])


def _grid_sums(predictor: Predictor, grid: Grid, resumed: bool = False) -> Array:
    """One row for each of ``_sums``, and one column for each combination."""
    first = first_of(grid)
    sums = np.empty((_SUMS, *map(len, grid)))
    for place, implementation in enumerate(grid[_IMPLEMENTATION]):
        reference = first._replace(implementation=str(implementation))
        base = np.array(_sums(predictor, reference, resumed))
        total = base.reshape(-1, *[1] * len(grid))
        for index, axis in enumerate(grid):
            if len(axis) > 1 and index != _IMPLEMENTATION:
                each = [_sums(predictor, _varied(reference, index, name), resumed) for name in axis]
                steps = np.array(each) - base
                shape = [len(axis) if other == index else 1 for other in range(len(grid))]
                total = total + steps.T.reshape(-1, *shape)
        # Steps from an unknown time say nothing.
        total[base >= _NEVER_MS] = 0
        sums[(slice(None),) * (1 + _IMPLEMENTATION) + (slice(place, place + 1),)] = total
    return sums.reshape(len(sums), -1)


def _sums(predictor: Predictor, combination: Combination, resumed: bool) -> tuple[float, ...]:
    """Bytes up and down, CPU time, and the time to ready: on the link, and without bytes."""
    timed = predictor.costs.timed(combination, resumed)
    if resumed:
        timed = timed._replace(down_B=timed.down_B + predictor.costs.ticket_B(combination))
    if timed.conversation is None or timed.crypto_ms is None:
        return (timed.up_B, timed.down_B, _NEVER_MS, _NEVER_MS, _NEVER_MS)
    least_ms = partial(predictor.evaluator.least_ms, combination.protocol)
    empty = timed.conversation._replace(flights=((),) * len(timed.conversation.flights))
    cpu_ms = _device_ms(timed.conversation, SIDES.index(predictor.scenario.device.role))
    on_link_ms = _serial_ms(least_ms, timed.conversation)
    return (timed.up_B, timed.down_B, timed.crypto_ms, on_link_ms, least_ms(empty) + cpu_ms)


def least_ready_ms(evaluator: Evaluator, protocol: str, conversation: Conversation) -> float:
    """No more than connect plus ``ready_ms``."""
    return _ROUNDING * _serial_ms(partial(evaluator.least_ms, protocol), conversation)


def _serial_ms(least_ms: Callable[[Conversation], float], conversation: Conversation) -> float:
    """The time on the link, and the CPU time that cannot overlap it.

    A flight starts once its first message is made. Its last two messages are checked only after
    all but the last have arrived.
    """
    last, flights = conversation.ready_after, conversation.flights
    cpu_ms = 0.0
    for index, flight in enumerate(flights[: last + 1]):
        if index < last or index % 2:
            cpu_ms += sum([one.send_ms for one in flight[:1]])
            cpu_ms += sum([one.receive_ms for one in flight[-2:]])
        else:
            cpu_ms += sum([one.send_ms for one in flight])
    shorter = tuple(flight[:-1] or flight for flight in flights)
    return least_ms(conversation._replace(flights=shorter)) + cpu_ms


def _device_ms(conversation: Conversation, side: int) -> float:
    """The device's CPU time before the client may send."""
    last = conversation.ready_after
    total_ms = 0.0
    for index, flight in enumerate(conversation.flights[: last + 1]):
        if index % 2 == side:
            total_ms += sum([message.send_ms for message in flight])
        elif index < last or index % 2:
            total_ms += sum([message.receive_ms for message in flight])
    return total_ms
