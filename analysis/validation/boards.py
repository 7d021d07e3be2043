"""How fast each measured board is, and what the other boards say of a core.

The presets of the cores hold ``core_values`` of all boards. Leaving a board out shows their error.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from ...data.algorithms.basis import Basis
from ...data.algorithms.boards import (
    COMPILED,
    core_speed,
    is_fitted,
    kind_of,
    timings_of,
    typical,
)
from ...data.algorithms.builds import ACCELERATOR, ASSEMBLY
from ...data.algorithms.cores import ARMV6M, CORES, find_core
from ...data.algorithms.libraries import Benchmark, benchmarks
from ...planner.device_models import OwnBenchmarks
from ...planner.scenario import Scenario, load_scenario

_WITH_HANDSHAKES = ("efm32gg11", "stm32f439", "rw612")
_TYPICAL_HANDSHAKES_B = (2000, 7500, 14_000, 25_000)
_COST_KEYS = ("clock_MHz", "cycle_factor", "handshake_overhead_ms", "byte_us")


class Overheads(NamedTuple):
    """Cycles at a ``cycle_factor`` of 1."""

    of_handshake: float
    of_byte: float


@cache
def overheads() -> dict[str, Overheads]:
    """By board, as fitted to its handshakes."""
    found = {}
    for name in _WITH_HANDSHAKES:
        device = load_scenario({"device.preset": name}).device
        per_us = device.clock_MHz / device.cycle_factor
        found[name] = Overheads(
            1000 * device.handshake_overhead_ms * per_us, device.byte_us * per_us
        )
    return found


def typical_overheads(without: str = "") -> Overheads:
    """The medians of the boards other than ``without``."""
    others = [one for name, one in overheads().items() if name != without]
    return Overheads(*map(typical, zip(*others, strict=True)))


def core_values(core: str, clock_MHz: float, without: str = "") -> dict[str, float]:
    """The keys of ``[device]`` for a board of which only the core and the clock are known."""
    found = find_core(core)
    factor = core_speed(found, without).cycle_factor if found else 1.0
    of_handshake, of_byte = typical_overheads(without)
    return {
        "cycle_factor": factor,
        "handshake_overhead_ms": of_handshake * factor / clock_MHz / 1000,
        "byte_us": of_byte * factor / clock_MHz,
    }


@cache
def described(board: str) -> dict[str, Any]:
    """The keys of a board that is left out: its core's preset, as it would be without the board."""
    device = load_scenario({"device.preset": board}).device
    values = core_values(device.core, device.clock_MHz, without=board)
    return {
        "device.preset": None,
        "device.core": device.core,
        "device.clock_MHz": device.clock_MHz,
    } | {f"device.{key}": {"value": value, "evidence": "assumed"} for key, value in values.items()}


def benchmarks_of(
    board: str, scenario: Scenario, without: tuple[str, str] | None = None
) -> OwnBenchmarks:
    """A board's benchmark as a user would give it. ``without`` names one run, and an algorithm."""
    rows = [row for row in benchmarks() if row.platform == board]
    if without:
        rows = [row for row in rows if row.source == without[0] and row.algorithm != without[1]]
        rows = [row for row in rows if kind_of(row) != ACCELERATOR]
    wanted = scenario.handshake.implementation
    timings = timings_of(rows, scenario.device.clock_MHz, Basis.OWN)
    kept = {key: timing for key, timing in timings.items() if key[1] in wanted or not wanted}
    return OwnBenchmarks(kept, scenario.catalogue)


def _operation_row(row: Benchmark) -> dict[str, Any]:
    """What the board's owner knows: its core and clock, the library, and the build as stated."""
    names = (
        row.platform,
        *map(str, row.stated.values()),
        row.algorithm,
        row.implementation,
        row.operation,
    )
    return {
        "label": " ".join(filter(None, names)),
        "group": row.platform,
        "device.core": row.core.name,
        "device.clock_MHz": row.clock_MHz,
        "cycle_factor": core_speed(row.core, row.platform).cycle_factor,
        "handshake.library": row.code if row.code in ("mbedtls", "wolfssl-older") else "wolfssl",
        "handshake.implementation": row.implementation or "fast",
        **{f"build.{key}": value for key, value in row.stated.items()},
        "operations": f"{row.algorithm}:{'decaps' if row.operation == 'agree' else row.operation}",
        "time_ms": row.time_ms,
    }


def _trusted(usual: bool) -> list[Benchmark]:
    """The known libraries' software: that of usual builds, or else that which varies more."""
    rows = [
        row for row in benchmarks() if row.code and is_fitted(row) and kind_of(row) != ACCELERATOR
    ]
    return [
        row
        for row in rows
        if usual
        == (
            kind_of(row) in (ASSEMBLY, COMPILED) and (row.build.caches or not row.core.needs_caches)
        )
    ]


def _of_assembly() -> Iterator[dict[str, Any]]:
    return (_operation_row(row) for row in _trusted(True) if kind_of(row) == ASSEMBLY)


def _of_other_builds() -> Iterator[dict[str, Any]]:
    return (_operation_row(row) for row in benchmarks() if row.surveyed)


def _with_the_build_unstated() -> Iterator[dict[str, Any]]:
    for row in _of_other_builds():
        yield {key: value for key, value in row.items() if not key.startswith("build.")}


def _of_accelerators() -> Iterator[dict[str, Any]]:
    rows = (row for row in benchmarks() if row.stated.get("bignum") == ACCELERATOR)
    return (_operation_row(row) for row in rows if not row.doubt)


def _from_its_other_algorithms() -> Iterator[dict[str, Any]]:
    for row in _trusted(True):
        yield _operation_row(row) | {
            "benchmarks": _benchmarks_without(row.platform, row.source, row.algorithm)
        }


@cache
def _benchmarks_without(
    board: str, source: str, algorithm: str
) -> Callable[[Scenario], OwnBenchmarks]:
    return partial(benchmarks_of, board, without=(source, algorithm))


def _from_other_cores() -> Iterator[dict[str, Any]]:
    """A Cortex-M0+ has no long multiplication, so it says little about other cores."""
    cores = {
        core.preset: core for core in CORES if core.benchmarked and core.instruction_set != ARMV6M
    }
    for row in _trusted(True):
        if row.core.preset in cores:
            others = (
                core_speed(one).cycle_factor
                for name, one in cores.items()
                if name != row.core.preset
            )
            yield _operation_row(row) | {"cycle_factor": typical(others)}


def _overheads_from_other_boards() -> Iterator[dict[str, Any]]:
    for board, (of_handshake, of_byte) in overheads().items():
        device = load_scenario(described(board)).device
        for size_B in _TYPICAL_HANDSHAKES_B:
            yield {
                "label": f"{board}, {size_B:,} B",
                "group": board,
                **{f"device.{key}": getattr(device, key) for key in _COST_KEYS},
                "size_B": size_B,
                "cycles": round(of_handshake + of_byte * size_B),
            }


ROWS: dict[str, Callable[[], Iterator[dict[str, Any]]]] = {
    "of-other-builds": _of_other_builds,
    "with-the-build-unstated": _with_the_build_unstated,
    "of-usual-code": lambda: map(_operation_row, _trusted(True)),
    "of-assembly": _of_assembly,
    "of-varied-code": lambda: map(_operation_row, _trusted(False)),
    "of-accelerators": _of_accelerators,
    "from-its-other-algorithms": _from_its_other_algorithms,
    "from-other-cores": _from_other_cores,
    "overheads-from-other-boards": _overheads_from_other_boards,
}
"""The rows of ``board-speeds.toml``. Each predicts a board without the board's own speed."""
