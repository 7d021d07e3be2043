"""What the boards' benchmarks add to the emulator: real cycles, caches and accelerators.

Every function can leave a board out, so that the same code predicts a board that it never saw.
"""

from collections.abc import Iterable
from functools import cache
from math import exp, log
from statistics import median
from typing import NamedTuple

from ..evidence import Grade
from ..row import group_by
from .basis import Basis
from .builds import ACCELERATOR, ASSEMBLY, GENERIC, Build, instruction_factor, relative
from .bundled import Timing, bundled_catalogue
from .cores import ARMV6M, WITH_DSP, Core
from .libraries import CODES, Benchmark, benchmarks, library_code
from .types import OPERATIONS

COMPILED, OLDER_ASSEMBLY = "compiled", "older-assembly"
Timings = dict[tuple[str, str], Timing]
"""By algorithm and implementation."""
_NRF52840_CYCLE_FACTOR = 1.3
"""For a core with no benchmark of assembly. From Schöffel et al., Table A1, against pqm4."""


class CoreSpeed(NamedTuple):
    """A core's cycles for each of the emulator's."""

    cycle_factor: float
    """With the current assembly."""
    by_kind: dict[str, float]
    """Each kind of code, relative to that."""
    without_caches: float


def typical(values: Iterable[float]) -> float:
    """The median of ratios: between two middle values, their geometric mean."""
    return exp(median(map(log, values)))


def kind_of_code(algorithm: str, variant: str, code: str, instruction_set: str) -> str:
    """Code of one kind takes about the same cycles for an instruction.

    RSA spends its time in one multiplication loop, which differs little between releases and
    between big-number libraries. The curves differ much.
    """
    is_curve = algorithm.startswith(("P-", "ECDSA", "X25519", "Ed25519"))
    if variant == ASSEMBLY:
        is_older = CODES[code or "wolfssl"].older_assembly and instruction_set != ARMV6M
        return OLDER_ASSEMBLY if is_older and is_curve else ASSEMBLY
    return variant if variant == ACCELERATOR or (variant == GENERIC and is_curve) else COMPILED


def variant_of(row: Benchmark) -> tuple[str, str]:
    """The row's family, and the variant of its code."""
    family, _ = relative(row.algorithm) or ("", "")
    return family, row.stated[family]


def kind_of(row: Benchmark) -> str:
    """The row's kind of code."""
    return kind_of_code(row.algorithm, variant_of(row)[1], row.code, row.instruction_set)


def is_fitted(row: Benchmark) -> bool:
    """Whether a speed may rest on the row. A few ML-DSA signatures say little about their mean."""
    is_random = row.algorithm.startswith("ML-DSA") and row.operation == "sign"
    caches_known = "caches" in row.stated or not row.core.needs_caches
    return caches_known and not (is_random or row.doubt)


@cache
def core_speed(core: Core, left_out: str = "") -> CoreSpeed:
    """The medians of the core's boards. What all cores say of a kind counts as one more board."""
    factors = _board_factors(left_out)

    def on(preset: str, kind: str, cached: bool = True) -> list[float]:
        return [value for key, value in factors.items() if key[1:] == (preset, kind, cached)]

    presets = {core.preset, *(key[1] for key in factors)}
    base = {one: typical(on(one, ASSEMBLY) or [_NRF52840_CYCLE_FACTOR]) for one in presets}
    by_kind = {ASSEMBLY: 1.0}
    for kind in (COMPILED, GENERIC, OLDER_ASSEMBLY, ACCELERATOR):
        ratios = {one: [value / base[one] for value in on(one, kind)] for one in base}
        everywhere = [ratio for values in ratios.values() for ratio in values] or [1.0]
        by_kind[kind] = typical([*ratios[core.preset], typical(everywhere)])
    slower = {
        one: [value / base[one] / by_kind[COMPILED] for value in on(one, COMPILED, False)]
        for one in base
    }
    uncached = slower[core.preset] or [ratio for one in slower.values() for ratio in one]
    return CoreSpeed(base[core.preset], by_kind, typical(uncached) if core.needs_caches else 1.0)


def board_timings(platform: str, code: str, build: Build, clock_MHz: float) -> Timings:
    """The board's own times with the same library and variant, scaled to the optimisation."""
    counted = CODES[code]
    rows = [
        row._replace(
            time_ms=row.time_ms * _instructions(row, build) / _instructions(row, row.build)
        )
        for row in _on_platform(platform)
        if row.code and CODES[row.code] == counted and kind_of(row) != ACCELERATOR
        if variant_of(row)[1] == build.variant(variant_of(row)[0])
        and (row.build.caches == build.caches or not row.core.needs_caches)
        and (counted.board or is_fitted(row))
    ]
    return timings_of(rows, clock_MHz, Basis.THIS_BOARD if counted.board else Basis.SAME_CORE)


@cache
def accelerator_timings(platform: str, library: str, left_out: str = "") -> Timings:
    """The times of the chip's accelerator for big numbers, or else the median of other chips'.

    They do not follow the core's clock. Other key sizes keep the proportions of the software.
    """
    rows = [row for row in benchmarks() if variant_of(row) == ("bignum", ACCELERATOR)]
    rows = [row for row in rows if row.platform != left_out]
    own = [row for row in rows if row.platform == platform]
    chosen = []
    for alike in group_by(own or rows, lambda row: (row.algorithm, row.operation)).values():
        alike = [row for row in alike if own and row.library == library] or alike
        time_ms, source = typical(row.time_ms for row in alike), alike[0].source
        chosen.append(alike[0]._replace(time_ms=time_ms, source=source if own else "accelerators"))
    found, is_measured = {}, bool(own) and not chosen[0].doubt
    grade = Grade.PUBLISHED if is_measured else Grade.ASSUMED
    basis = Basis.SAME_CORE if is_measured else Basis.VARIED_CODE if own else Basis.ACCELERATOR
    for (name, implementation), timing in timings_of(chosen, None, basis).items():
        for larger, factor in _key_sizes(name):
            found[larger, implementation] = timing.scaled(factor)._replace(evidence=grade)
    return found


def timings_of(rows: Iterable[Benchmark], clock_MHz: float | None, basis: Basis) -> Timings:
    """One board's rows, at ``clock_MHz`` if that is given."""
    found: dict[tuple[str, str], tuple[str, dict[str, float]]] = {}
    for row in rows:
        for algorithm, implementation, operation in row.keys:
            _, times_ms = found.setdefault((algorithm, implementation), (row.source, {}))
            times_ms[operation] = row.time_ms * row.clock_MHz / (clock_MHz or row.clock_MHz)
    timings = {}
    for (algorithm, implementation), (source, times_ms) in found.items():
        if agree_ms := times_ms.get("agree"):
            times_ms |= {"encaps": times_ms["keygen"] + agree_ms, "decaps": agree_ms}
        first, second, third = map(times_ms.get, OPERATIONS[bundled_catalogue()[algorithm].kind])
        timings[algorithm, implementation] = Timing(
            (first, second, third), Grade.PUBLISHED, source, basis=basis
        )
    return timings


@cache
def _board_factors(left_out: str) -> dict[tuple[str, str, str, bool], float]:
    """By board, core's preset, kind of code, and whether the caches were on."""
    rows = [
        row
        for row in benchmarks()
        if is_fitted(row)
        and row.platform != left_out
        and variant_of(row) != ("bignum", ACCELERATOR)
    ]

    def cell(row: Benchmark) -> tuple[str, str, str, bool]:
        cached = row.build.caches or not row.core.needs_caches
        return row.platform, row.core.preset, kind_of(row), cached

    cells = group_by(rows, cell)
    return {key: typical(row.cycle_factor for row in alike) for key, alike in cells.items()}


@cache
def _on_platform(platform: str) -> list[Benchmark]:
    return [row for row in benchmarks() if row.platform == platform]


def _instructions(row: Benchmark, build: Build) -> float:
    return instruction_factor(row.library, row.instruction_set, build, row.algorithm, row.operation)


def _key_sizes(name: str) -> list[tuple[str, float]]:
    """Each key size of the algorithm, with its cycles over those of ``name`` in Mbed TLS."""
    catalogue, costs = bundled_catalogue(), library_code("mbedtls", WITH_DSP)
    operation, start = ("decaps" if name.startswith("P-") else "sign"), name.rpartition("-")[0]
    cycles = {
        one.name: cost.cycles
        for one in catalogue
        if one.name.startswith(start) and (cost := costs.get((one.name, "fast", operation)))
    }
    return [(other, count / cycles[name]) for other, count in cycles.items()]
