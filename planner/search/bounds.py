"""Values that no combination can beat, for a whole grid at once and without simulation.

Bytes and CPU time are sums over a combination's parts. So one handshake for each choice on each
axis gives them for the whole grid.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...data.combination import Combination
from ...models.transports.types import Conversation, Message
from ...models.wire import SIDES
from ..lifetime.activity import on_datagrams
from ..lifetime.checks import outlives_cell
from ..prediction import Predictor
from .space import Grid

Array = NDArray[np.float64]

_SLACK = 0.97
"""Record headers and lists of signature schemes are not quite sums over the parts."""
_IMPLEMENTATION = Combination._fields.index("implementation")
_NEVER_MS = 1e30
"""Stands for an unknown time, which ranks last. Unlike infinity, it survives arithmetic."""


class _Sums(NamedTuple):
    up_B: Any
    down_B: Any
    crypto_ms: Any
    on_link_ms: Any
    """Connect and ready, if the CPUs took no time."""
    on_cpu_ms: Any
    """The same, if the link had no limit on its rate."""


def bounds_of(predictor: Predictor, grid: Grid) -> dict[str, Array]:
    """Bounds on some fields of each combination's prediction, in the grid's order."""
    up_B, down_B, crypto_ms, on_link_ms, on_cpu_ms = _grid_sums(predictor, grid) * _SLACK
    total_ms = np.maximum(on_link_ms, on_cpu_ms)
    link = predictor.network.link
    response_ms = np.maximum(crypto_ms, 8 * (up_B / link.up_kbps + down_B / link.down_kbps))
    first = Combination._make(axis[0] for axis in grid)
    mean = np.array([up_B, down_B, crypto_ms, total_ms])
    if (full_share := predictor.product.routine(first.protocol).schedule.full_share) < 1:
        mean = full_share * mean + (1 - full_share) * _resumed(predictor, grid, first.protocol)
    life = predictor.product.at_best(first, *mean)
    blocked = np.full(len(total_ms), float(_is_blocked(predictor, first.protocol)))
    return {"obstacles": blocked, "total_p95_ms": total_ms, "response_ms": response_ms, **life}


def _is_blocked(predictor: Predictor, protocol: str) -> bool:
    """Whether even the smallest handshake has an obstacle, as when a connect times out."""
    smallest = Conversation(((Message("", 1),),) * 2, ready_after=1)
    gives_up = predictor.network.transport(protocol).run(smallest).gives_up
    return gives_up or any(outlives_cell(predictor.scenario))


def _resumed(predictor: Predictor, grid: Grid, protocol: str) -> Any:
    """A resumed handshake's bytes up and down, CPU time and duration."""
    if on_datagrams(protocol):
        # A hello that outgrows its datagram leaves out the key share, so its size is no sum.
        return 0.0
    up_B, down_B, crypto_ms, *times_ms = _grid_sums(predictor, grid, resumed=True) * _SLACK
    return np.array([up_B, down_B, crypto_ms, np.maximum(*times_ms)])


def _grid_sums(predictor: Predictor, grid: Grid, resumed: bool = False) -> Array:
    """One row for each field of ``_Sums``, and one column for each combination."""
    first = Combination._make(axis[0] for axis in grid)
    sums = np.empty((len(_Sums._fields), *map(len, grid)))
    for place, implementation in enumerate(grid[_IMPLEMENTATION]):
        reference = first._replace(implementation=str(implementation))
        base = np.array(_sums(predictor, reference, resumed))
        total = base.reshape(-1, *[1] * len(grid))
        for index, axis in enumerate(grid):
            if len(axis) > 1 and index != _IMPLEMENTATION:
                varied = ((*reference[:index], name, *reference[index + 1 :]) for name in axis)
                each = [_sums(predictor, Combination._make(one), resumed) for one in varied]
                steps = np.array(each) - base
                shape = [len(axis) if other == index else 1 for other in range(len(grid))]
                total = total + steps.T.reshape(-1, *shape)
        # Steps from an unknown time say nothing.
        total[base >= _NEVER_MS] = 0
        sums[(slice(None),) * (1 + _IMPLEMENTATION) + (slice(place, place + 1),)] = total
    return sums.reshape(len(sums), -1)


def _sums(predictor: Predictor, combination: Combination, resumed: bool) -> _Sums:
    timed = predictor.costs.timed(combination, resumed)
    if resumed:
        timed = timed._replace(down_B=timed.down_B + predictor.costs.ticket_B(combination))
    if timed.conversation is None:
        return _Sums(timed.up_B, timed.down_B, _NEVER_MS, _NEVER_MS, _NEVER_MS)
    transport = predictor.network.transport(combination.protocol)
    empty = timed.conversation._replace(flights=((),) * len(timed.conversation.flights))
    cpu_ms = _device_ms(timed.conversation, SIDES.index(predictor.scenario.device.role))
    on_link_ms = transport.least_ms(timed.conversation)
    return _Sums(
        timed.up_B, timed.down_B, timed.crypto_ms, on_link_ms, transport.least_ms(empty) + cpu_ms
    )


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
