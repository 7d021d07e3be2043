"""How fast each measured board is, and what the other boards say of a core.

The presets of the cores hold ``core_values`` of all boards. Leaving a board out shows their error.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from ...data.algorithms.basis import Basis
from ...data.algorithms.boards import COMPILED, core_speed, is_fitted, kind_of, timings_of, typical
from ...data.algorithms.builds import ACCELERATOR, ASSEMBLY
from ...data.algorithms.cores import ARMV6M, CORES, find_core
from ...data.algorithms.libraries import Benchmark, benchmarks
from ...planner.device_models import OwnBenchmarks
from ...planner.scenario import Scenario, load_scenario

_WITH_HANDSHAKES = ("efm32gg11", "stm32f439", "rw612")
_TYPICAL_HANDSHAKES_B = (2000, 7500, 14_000, 25_000)
_COST_KEYS = ("clock_MHz", "cycle_factor", "handshake_overhead_ms", "byte_us")


@cache
def _overhead_cycles(board: str) -> tuple[float, float]:
    """Of a handshake and of a byte, as fitted to the board, at a ``cycle_factor`` of 1."""
    device = load_scenario({"device.preset": board}).device
    per_us = device.clock_MHz / device.cycle_factor
    return 1000 * device.handshake_overhead_ms * per_us, device.byte_us * per_us


def core_values(core: str, clock_MHz: float, without: str = "") -> dict[str, float]:
    """The keys of ``[device]`` for a board of which only the core and the clock are known."""
    found = find_core(core)
    factor = core_speed(found, without).cycle_factor if found else 1.0
    others = [_overhead_cycles(board) for board in _WITH_HANDSHAKES if board != without]
    of_handshake, of_byte = map(typical, zip(*others, strict=True))
    return {
        "cycle_factor": factor,
        "handshake_overhead_ms": of_handshake * factor / clock_MHz / 1000,
        "byte_us": of_byte * factor / clock_MHz,
    }


def described(board: str) -> dict[str, Any]:
    """The keys of a board that is left out: its core's preset, as it would be without the board."""
    device = load_scenario({"device.preset": board}).device
    keys = {"device.preset": None, "device.core": device.core, "device.clock_MHz": device.clock_MHz}
    values = core_values(device.core, device.clock_MHz, without=board)
    return keys | {f"device.{key}": {"value": values[key], "evidence": "assumed"} for key in values}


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
    names = (row.platform, *row.stated.values(), row.algorithm, row.implementation, row.operation)
    return {
        "label": " ".join(filter(None, map(str, names))),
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


def _trusted(usual: bool) -> Iterator[Benchmark]:
    """The known libraries' software: that of usual builds, or else that which varies more."""
    for row in benchmarks():
        is_cached = row.build.caches or not row.core.needs_caches
        is_usual = kind_of(row) in (ASSEMBLY, COMPILED) and is_cached
        if row.code and is_fitted(row) and kind_of(row) != ACCELERATOR and is_usual == usual:
            yield row


def _of_other_builds(stated: bool) -> Iterator[dict[str, Any]]:
    for row in (_operation_row(one) for one in benchmarks() if one.surveyed):
        yield {key: value for key, value in row.items() if stated or not key.startswith("build.")}


def _of_accelerators() -> Iterator[dict[str, Any]]:
    rows = (row for row in benchmarks() if row.stated.get("bignum") == ACCELERATOR)
    return (_operation_row(row) for row in rows if not row.doubt)


def _from_its_other_algorithms() -> Iterator[dict[str, Any]]:
    # Rows share their evaluator only if they share this object.
    shared = cache(lambda board, *without: partial(benchmarks_of, board, without=without))
    for row in _trusted(True):
        yield _operation_row(row) | {"benchmarks": shared(row.platform, row.source, row.algorithm)}


def _from_other_cores() -> Iterator[dict[str, Any]]:
    """A Cortex-M0+ has no long multiplication, so it says little about other cores."""
    cores = [core for core in CORES if core.benchmarked and core.instruction_set != ARMV6M]
    factors = {core.preset: core_speed(core).cycle_factor for core in cores}
    for row in _trusted(True):
        if row.core.preset in factors:
            others = (factor for name, factor in factors.items() if name != row.core.preset)
            yield _operation_row(row) | {"cycle_factor": typical(others)}


def _overheads_from_other_boards() -> Iterator[dict[str, Any]]:
    for board in _WITH_HANDSHAKES:
        of_handshake, of_byte = _overhead_cycles(board)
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
    "of-other-builds": partial(_of_other_builds, stated=True),
    "with-the-build-unstated": partial(_of_other_builds, stated=False),
    "of-usual-code": lambda: map(_operation_row, _trusted(True)),
    "of-assembly": lambda: (
        _operation_row(one) for one in _trusted(True) if kind_of(one) == ASSEMBLY
    ),
    "of-varied-code": lambda: map(_operation_row, _trusted(False)),
    "of-accelerators": _of_accelerators,
    "from-its-other-algorithms": _from_its_other_algorithms,
    "from-other-cores": _from_other_cores,
    "overheads-from-other-boards": _overheads_from_other_boards,
}
"""The rows of ``board-speeds.toml``. Each predicts a board without the board's own speed."""
