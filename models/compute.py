"""How long a processor takes over a handshake's operations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..data.algorithms import Algorithm, Timing
from ..data.algorithms.types import POSITION
from ..data.evidence import Grade
from .wire import Operation


@dataclass(frozen=True, eq=False)
class Processor:
    """A clock, and what is known of the algorithms on it."""

    clock_MHz: float
    cycle_factor: float = 1.0
    """Its cycles for each Cortex-M4 cycle of the catalogue."""
    board_timings: Mapping[str, Timing] = field(default_factory=dict)
    """Published times of the fast implementations, by algorithm."""
    board_clock_MHz: float | None = None
    own_timings: Mapping[tuple[str, str], Timing] = field(default_factory=dict)
    """The user's times, by algorithm and implementation."""
    speedup: Mapping[str, float] = field(default_factory=dict)


class Duration(NamedTuple):
    """The time of one algorithm's operation, or None, and the figure that it rests on."""

    algorithm: Algorithm
    time_ms: float | None
    evidence: Grade
    source: str
    from_cycles: bool


def durations(operation: Operation, implementation: str, processor: Processor) -> list[Duration]:
    """The time of each algorithm in ``operation``: one, or a hybrid's several.

    The first that is known counts: the user's own timing, the board's published timing, or

        time = Cortex-M4 cycles × cycle_factor / clock.

    A speed-up divides it, whether it names the algorithm or the hybrid that holds it.
    """
    algorithm, name = operation
    of_hybrid = processor.speedup.get(algorithm.name, 1.0) if algorithm.hybrid else 1.0
    found = []
    for part in algorithm.components:
        plain = _duration(part, POSITION[name], implementation, processor)
        speedup = of_hybrid * processor.speedup.get(part.name, 1.0)
        found.append(plain._replace(time_ms=plain.time_ms and plain.time_ms / speedup))
    return found


def operation_ms(operation: Operation, implementation: str, processor: Processor) -> float | None:
    """The time of ``operation``, or None if that of any part is unknown."""
    times = [one.time_ms for one in durations(operation, implementation, processor)]
    known = [time_ms for time_ms in times if time_ms is not None]
    return sum(known) if len(known) == len(times) else None


def _duration(
    algorithm: Algorithm, place: int, implementation: str, processor: Processor
) -> Duration:
    code, fast = algorithm.implementation(implementation), algorithm.implementation("fast")
    cycles, fast_cycles = code.cycles[place], fast.cycles[place]
    # A timing of the fast code stands for the small-stack code in the catalogue's proportion.
    slower = cycles / fast_cycles if cycles and fast_cycles else 1.0
    reclocked = (processor.board_clock_MHz or processor.clock_MHz) / processor.clock_MHz
    board = (
        None
        if fast.own_cycles and cycles is not None
        else processor.board_timings.get(algorithm.name)
    )
    for timing, scale in (
        (processor.own_timings.get((algorithm.name, implementation)), 1.0),
        (processor.own_timings.get((algorithm.name, "fast")), slower),
        (board, slower * reclocked),
    ):
        if timing and (time_ms := timing.time_ms[place]) is not None:
            return Duration(algorithm, time_ms * scale, timing.evidence, timing.source, False)
    per_cycle_ms = processor.cycle_factor / (processor.clock_MHz * 1000)
    return Duration(algorithm, cycles and cycles * per_cycle_ms, code.evidence, code.source, True)
