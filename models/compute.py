"""How long a processor takes over a handshake's operations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..data.algorithms import Algorithm, Timing, bundled_catalogue
from ..data.algorithms.basis import Basis
from ..data.algorithms.boards import COMPILED, OLDER_ASSEMBLY, CoreSpeed, kind_of_code
from ..data.algorithms.builds import (
    ACCELERATOR,
    GENERIC,
    Build,
    family_of,
    instruction_factor,
    instructions_per_B,
)
from ..data.algorithms.libraries import CODES, CYCLES_PER_INSTRUCTION, LibraryCode
from ..data.algorithms.types import IMPLEMENTATIONS, POSITION
from ..data.evidence import Grade
from .wire import Operation

Timings = Mapping[tuple[str, str], Timing]
"""By algorithm and implementation."""


class BuildOnCore(NamedTuple):
    """A library's build on a core, and how its cycles differ from the reference build's."""

    code: str
    build: Build
    instruction_set: str
    speed: CoreSpeed

    def kind(self, algorithm: Algorithm) -> str:
        """The kind of code that runs ``algorithm``. Empty where the build has no say in it."""
        family = family_of(algorithm)
        if family is None:
            return ""
        variant = self.build.variant(family)
        if family == "symmetric" and algorithm.uses_keccak and variant == ACCELERATOR:
            return COMPILED  # Hash engines have SHA-2 only.
        return self._kind(algorithm.name, variant)

    def varies(self, algorithm: Algorithm) -> bool:
        """Whether boards with such a build differ much from each other."""
        uncached = not self.build.caches and self.speed.without_caches > 1
        return uncached or self.kind(algorithm) in (GENERIC, OLDER_ASSEMBLY, ACCELERATOR)

    def factor(self, algorithm: Algorithm, operation: str) -> float:
        """An operation's cycles over those of the reference build."""
        about = self._library, self.instruction_set, self.build, algorithm.name, operation
        return instruction_factor(*about) * self._cycle_factor(self.kind(algorithm))

    def cycles_per_B(self, name: str) -> float:
        """One byte through a cipher or a hash, at a ``cycle_factor`` of 1."""
        kind = COMPILED if name.startswith("SHA3") else self._kind(name, self.build.symmetric)
        count = instructions_per_B(self._library, self.instruction_set, self.build, name)
        return count * CYCLES_PER_INSTRUCTION[self.instruction_set] * self._cycle_factor(kind)

    @property
    def _library(self) -> str:
        return CODES[self.code].library

    def _kind(self, name: str, variant: str) -> str:
        # Mbed TLS has one big-number library, whatever a scenario calls it.
        if self._library == "mbedtls" and variant == GENERIC:
            return COMPILED
        return kind_of_code(name, variant, self.code, self.instruction_set)

    def _cycle_factor(self, kind: str) -> float:
        uncached = 1.0 if self.build.caches else self.speed.without_caches
        return self.speed.by_kind.get(kind, 1.0) * uncached


@dataclass(frozen=True, eq=False)
class Processor:
    """A clock, and what is known of the algorithms on it. All times are at that clock."""

    clock_MHz: float
    cycle_factor: float = 1.0
    """Its cycles for each Cortex-M4 cycle of the catalogue."""
    byte_us: float = 0.0
    handshake_overhead_ms: float = 0.0
    overhead_basis: Basis = Basis.OTHER_BOARD
    """Of ``byte_us`` and ``handshake_overhead_ms``."""
    library_code: LibraryCode = field(default_factory=dict)
    library_basis: Basis = Basis.SAME_CORE
    build: BuildOnCore | None = None
    """None on a core that runs none of the emulated builds."""
    symmetric_us: Mapping[str, float] = field(default_factory=dict)
    """The time of one byte, by cipher or hash."""
    board_timings: Timings = field(default_factory=dict)
    own_timings: Timings = field(default_factory=dict)
    slowdown: Mapping[str, float] = field(default_factory=dict)
    """What the user's benchmark suggests for an algorithm's operations that it does not list."""
    speedup: Mapping[str, float] = field(default_factory=dict)


class Duration(NamedTuple):
    """The time of one algorithm's operation, or None, and the value that it rests on."""

    algorithm: Algorithm
    time_ms: float | None
    evidence: Grade
    source: str
    basis: Basis
    cycles: float | None = None
    """At a ``cycle_factor`` of 1. None where the time was measured."""


def durations(operation: Operation, implementation: str, processor: Processor) -> list[Duration]:
    """The time of each algorithm in ``operation``: one, or a hybrid's several.

    The first that is known counts: the user's own timing, the board's published timing, or

        time = cycles × build's factor × cycle_factor / clock,

    with the cycles of the library's own code, or else the catalogue's. A speed-up divides it,
    whether it names the algorithm or the hybrid that holds it.
    """
    algorithm, name = operation
    of_hybrid = processor.speedup.get(algorithm.name, 1.0) if algorithm.hybrid else 1.0
    found = []
    for part in algorithm.components:
        plain = _duration(part, name, implementation, processor)
        speedup = of_hybrid * processor.speedup.get(part.name, 1.0)
        found.append(plain._replace(time_ms=plain.time_ms and plain.time_ms / speedup))
    return found


def operation_ms(operation: Operation, implementation: str, processor: Processor) -> float | None:
    """The time of ``operation``, or None if that of any part is unknown."""
    times = [one.time_ms for one in durations(operation, implementation, processor)]
    known = [time_ms for time_ms in times if time_ms is not None]
    return sum(known) if len(known) == len(times) else None


def _duration(
    algorithm: Algorithm, operation: str, implementation: str, processor: Processor
) -> Duration:
    by_implementation = {
        name: _from_cycles(algorithm, operation, name, processor) for name in IMPLEMENTATIONS
    }
    found = by_implementation[implementation]
    if own := _measured(processor.own_timings, operation, implementation, by_implementation):
        return own
    if by_implementation["fast"].basis is Basis.OWN:
        return found
    board = processor.board_timings
    found = _measured(board, operation, implementation, by_implementation) or found
    if found.time_ms and (slowdown := processor.slowdown.get(algorithm.name)):
        return found._replace(time_ms=found.time_ms * slowdown, basis=Basis.OWN_SCALED)
    return found


def _measured(
    timings: Timings,
    operation: str,
    implementation: str,
    by_implementation: Mapping[str, Duration],
) -> Duration | None:
    """A timing of the other implementation stands for this one, in proportion to their cycles."""
    wanted = by_implementation[implementation]
    for name in (implementation, *IMPLEMENTATIONS):
        timing = timings.get((wanted.algorithm.name, name))
        if timing and (time_ms := timing.time_ms[POSITION[operation]]) is not None:
            timed_cycles = by_implementation[name].cycles
            scale = wanted.cycles / timed_cycles if wanted.cycles and timed_cycles else 1.0
            return Duration(
                wanted.algorithm, time_ms * scale, timing.evidence, timing.source, timing.basis
            )
    return None


def _from_cycles(
    algorithm: Algorithm, operation: str, implementation: str, processor: Processor
) -> Duration:
    code = algorithm.implementation(implementation)
    cycles, evidence, source = code.cycles[POSITION[operation]], code.evidence, code.source
    basis = Basis.PQM4
    if code.own_cycles and cycles != _bundled_cycles(algorithm, operation):
        basis = Basis.OWN
    elif cost := processor.library_code.get((algorithm.name, implementation, operation)):
        cycles, evidence, source = cost.cycles, Grade.EMULATED, cost.source
        basis = processor.library_basis
    if cycles and processor.build and basis is not Basis.OWN:
        cycles *= processor.build.factor(algorithm, operation)
        if basis is not Basis.PQM4 and processor.build.varies(algorithm):
            basis = Basis.VARIED_CODE
    time_ms = cycles and cycles * processor.cycle_factor / (processor.clock_MHz * 1000)
    return Duration(algorithm, time_ms, evidence, source, basis, cycles)


def _bundled_cycles(algorithm: Algorithm, operation: str) -> float | None:
    bundled = bundled_catalogue().find(algorithm.name)
    return bundled.implementation("fast").cycles[POSITION[operation]] if bundled else None
