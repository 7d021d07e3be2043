"""What a TLS library's own code costs: counted in an emulator, and measured on boards."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from statistics import median
from typing import Any, NamedTuple

from ..evidence import Grade
from .basis import Basis
from .builds import Build, instruction_factor, memory_change, relative
from .bundled import read_table
from .cores import ARMV6M, WITH_DSP, WITHOUT_DSP, Core, find_core
from .types import IMPLEMENTATIONS

CYCLES_PER_INSTRUCTION = {WITH_DSP: 1.5, WITHOUT_DSP: 1.5, ARMV6M: 1.43 / 3.9}
"""At a ``cycle_factor`` of 1.

The STM32F439 takes 1.9 cycles for an instruction of wolfSSL, and 1.25 for a cycle of pqm4. A
Cortex-M0+ takes 1.43 and 3.9, because its factor includes the longer code that it needs.
"""
_SIZES = ("heap_B", "key_B", "stack_B", "code_B", "whole_code_B")
_Key = tuple[str, str, str]
"""Algorithm, implementation and operation."""


class Code(NamedTuple):
    """A value of ``library.code``."""

    library: str
    """The library that was counted in the emulator."""
    board: str = ""
    """The board whose measurements correct the emulator's."""
    older_assembly: bool = False
    """Whether it is a release before 5.6.6, whose Thumb-2 assembly is slower."""


CODES = {
    "pqm4": Code(""),
    "wolfssl": Code("wolfssl"),
    "wolfssl-5.9.4": Code("wolfssl"),
    "wolfssl-older": Code("wolfssl", older_assembly=True),
    "frauschi2026": Code("wolfssl", "rw612"),
    "mbedtls": Code("mbedtls"),
}


class OperationCost(NamedTuple):
    """One operation of one build."""

    cycles: float
    """At a ``cycle_factor`` of 1."""
    heap_B: float
    key_B: float
    """The key object, which is on the heap too."""
    stack_B: float
    code_B: float
    whole_code_B: float
    """With the algorithm's other operations."""
    shared_code: str
    """Operations that give the same name are linked once."""
    source: str
    basis: Basis = Basis.EMULATED
    """Of the sizes."""

    @property
    def evidence(self) -> Grade:
        """The grade of the sizes."""
        return Grade.PUBLISHED if self.basis is Basis.THIS_BUILD else Grade.EMULATED


LibraryCode = Mapping[_Key, OperationCost]


class Benchmark(NamedTuple):
    """One operation on a real board. Diffie-Hellman's are ``keygen`` and ``agree``."""

    platform: str
    core: Core
    instruction_set: str
    clock_MHz: float
    code: str
    """A name in ``CODES``. Empty for another library, which is compared with wolfSSL's C."""
    stated: Mapping[str, Any]
    """The keys of ``[build]`` that the source states."""
    implementation: str
    """Empty where both implementations have the same code."""
    algorithm: str
    operation: str
    time_ms: float
    sizes_B: Mapping[str, int]
    doubt: str
    """Why nothing is fitted to it, if so."""
    surveyed: bool
    """Whether it belongs to the survey of builds that ``board-operations`` scores."""
    source: str

    @property
    def keys(self) -> list[_Key]:
        """The operation in each implementation that it stands for."""
        names = [self.implementation] if self.implementation else IMPLEMENTATIONS
        return [(self.algorithm, name, self.operation) for name in names]

    @property
    def library(self) -> str:
        """The counted library that it is compared with."""
        return CODES[self.code or "wolfssl"].library

    @property
    def build(self) -> Build:
        """As far as it concerns this operation."""
        return Build(**self.stated)

    @property
    def cycle_factor(self) -> float:
        """Its cycles for each of the emulator's, in the same build."""
        library, instructions = self.library, self.instruction_set
        factor = instruction_factor(
            library, instructions, self.build, self.algorithm, self.operation
        )
        emulated = _emulated(library, instructions)[self.keys[0]]
        return self.time_ms * self.clock_MHz * 1000 / (factor * emulated.cycles)


@cache
def benchmarks() -> tuple[Benchmark, ...]:
    """Every row of ``library-boards.csv``."""
    return tuple(map(_benchmark, read_table("library-boards.csv")))


def _benchmark(row: Mapping[str, str]) -> Benchmark:
    core, family = find_core(row["core"]), relative(row["algorithm"])
    assert core and family
    stated: dict[str, Any] = {family[0]: row["variant"]}
    if row["optimisation"]:
        stated["optimisation"] = row["optimisation"]
    if row["caches"]:
        stated["caches"] = row["caches"] == "yes"
    return Benchmark(
        row["platform"],
        core,
        core.instructions(row["dsp"] == "yes"),
        float(row["clock_MHz"]),
        row["library"],
        stated,
        row["implementation"],
        row["algorithm"],
        row["operation"],
        float(row["time_ms"]),
        {name: int(row[name]) for name in _SIZES if row[name]},
        row["doubt"],
        row["surveyed"] == "yes",
        row["source"],
    )


def cycle_factor(rows: Iterable[Benchmark]) -> float:
    """The speed of a board, or of a core's boards: the median over their operations."""
    return median(row.cycle_factor for row in rows)


@cache
def library_code(code: str, instruction_set: str, build: Build | None = None) -> LibraryCode:
    """Each operation that the library has its own code for. ``build`` changes only the sizes."""
    library, board, _ = CODES[code]
    if build:
        costs = library_code(code, instruction_set)
        return {key: _resized(library, build, key, cost) for key, cost in costs.items()}
    costs = _emulated(library, instruction_set)
    if measured := board and [row for row in benchmarks() if row.platform == board]:
        costs = {key: _corrected(key, cost, measured) for key, cost in costs.items()}
    return dict(_as_catalogued(costs))


@cache
def _emulated(library: str, instruction_set: str) -> LibraryCode:
    """Code with one implementation has it under both names."""
    costs = {}
    for row in read_table("library-emulated.csv"):
        if row["library"] == library:
            heap_B, key_B, stack_B, code_B, whole_B = (int(row[name]) for name in _SIZES)
            cycles = int(row[instruction_set]) * CYCLES_PER_INSTRUCTION[instruction_set]
            shared, source = row["shared_code"], f"{library}-emulated"
            cost = OperationCost(cycles, heap_B, key_B, stack_B, code_B, whole_B, shared, source)
            costs[row["algorithm"], row["implementation"], row["operation"]] = cost
            costs.setdefault((row["algorithm"], "small-stack", row["operation"]), cost)
    return costs


def _resized(library: str, build: Build, key: _Key, cost: OperationCost) -> OperationCost:
    heap_B, stack_B, code_factor = memory_change(library, build, key[0], key[2])
    return cost._replace(
        heap_B=max(cost.heap_B + heap_B, 0),
        stack_B=max(cost.stack_B + stack_B, 0),
        code_B=cost.code_B * code_factor,
        whole_code_B=cost.whole_code_B * code_factor,
    )


def _corrected(key: _Key, cost: OperationCost, board: list[Benchmark]) -> OperationCost:
    """``cost``, scaled as the board differs from the emulator in the same code."""
    emulated = _emulated(board[0].library, board[0].instruction_set)
    for row in board:
        alike = row.algorithm, *key[1:]
        if alike in row.keys and emulated[alike].shared_code == cost.shared_code:
            break
    else:
        return cost
    sizes_B = {
        name: size_B * (getattr(cost, name) or 1) / (getattr(emulated[alike], name) or 1)
        for name, size_B in row.sizes_B.items()
    }
    code_B = sizes_B.get("code_B", cost.code_B)
    # A few runs of rejection sampling say less about its mean than the emulator's 300.
    is_random = cost.shared_code == "ML-DSA" and row.operation == "sign"
    return cost._replace(
        cycles=cost.cycles * (1 if is_random else row.cycle_factor / cycle_factor(board)),
        heap_B=sizes_B["heap_B"],
        key_B=sizes_B.get("key_B", cost.key_B) if alike == key else cost.key_B,
        stack_B=sizes_B["stack_B"],
        code_B=code_B,
        whole_code_B=sizes_B.get("whole_code_B", code_B + cost.whole_code_B - cost.code_B),
        source=f"{row.source}; {cost.source}",
        basis=Basis.THIS_BUILD if alike == key else Basis.EMULATED,
    )


def _as_catalogued(costs: LibraryCode) -> Iterator[tuple[_Key, OperationCost]]:
    """Diffie-Hellman as a KEM. LMS at any height, since each further level adds only one hash."""
    for (algorithm, implementation, operation), cost in costs.items():
        if operation == "agree":
            keygen = costs[algorithm, implementation, "keygen"]
            both = cost._replace(
                cycles=keygen.cycles + cost.cycles,
                heap_B=max(keygen.heap_B, cost.heap_B),
                stack_B=max(keygen.stack_B, cost.stack_B),
            )
            yield (algorithm, implementation, "encaps"), both
            yield (algorithm, implementation, "decaps"), cost
        else:
            for height in ("_H10_", "_H15_", "_H20_"):
                yield (algorithm.replace("_H10_", height), implementation, operation), cost
