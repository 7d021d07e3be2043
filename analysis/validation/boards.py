"""How fast each measured board is, and what the other boards say of a core.

The presets of the cores hold ``core_values`` of all boards. Leaving a board out shows their error.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from math import exp, log
from statistics import median
from typing import Any, NamedTuple

from ...data.algorithms.libraries import Benchmark, benchmarks, cycle_factor, timings_of
from ...planner.device_models import OwnBenchmarks
from ...planner.scenario import Scenario, load_scenario

_WITH_HANDSHAKES = ("efm32gg11", "stm32f439", "rw612")
_WITH_PQM4_TIMES = ("efm32gg11", "nrf52840")
_WITHOUT_MULTIPLIER = "Cortex-M0+"
"""It has no long multiplication, so it says little about other cores."""
_TYPICAL_HANDSHAKES_B = (2000, 7500, 14_000, 25_000)
_COST_KEYS = ("clock_MHz", "cycle_factor", "handshake_overhead_ms", "byte_us")


class Speed(NamedTuple):
    """A board's core and ``cycle_factor``."""

    core: str
    cycle_factor: float


class Overheads(NamedTuple):
    """Cycles at a ``cycle_factor`` of 1."""

    of_handshake: float
    of_byte: float


def typical(values: Iterable[float]) -> float:
    """The median of ratios: between two middle values, their geometric mean."""
    return exp(median(map(log, values)))


@cache
def speeds() -> dict[str, Speed]:
    """By board: from wolfSSL's benchmarks, or else from a paper's times of pqm4."""
    devices = (load_scenario({"device.preset": name}).device for name in _WITH_PQM4_TIMES)
    return {device.preset: Speed(device.core, device.cycle_factor) for device in devices} | {
        row.platform: Speed(
            row.core, cycle_factor(one for one in benchmarks() if one.platform == row.platform)
        )
        for row in benchmarks()
    }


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


def core_factor(core: str, without: str = "") -> float | None:
    """The median ``cycle_factor`` of a core's boards. None if it has no other than ``without``."""
    others = [one for name, one in speeds().items() if one.core == core and name != without]
    return typical(one.cycle_factor for one in others) if others else None


def core_values(core: str, clock_MHz: float, without: str = "") -> dict[str, float]:
    """The keys of ``[device]`` for a board of which only the core and the clock are known."""
    factor = core_factor(core, without) or 1.0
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


def benchmarks_of(board: str, scenario: Scenario, without: str = "") -> OwnBenchmarks:
    """A board's benchmark as a user would give it: of the scenario's build, if it names one."""
    rows = [row for row in benchmarks() if row.platform == board and row.algorithm != without]
    builds = scenario.handshake.implementation
    timings = {
        (algorithm, build): timing._replace(note="wolfssl")
        for (algorithm, build), timing in timings_of(rows, rows[0].clock_MHz).items()
        if build in builds or not builds
    }
    return OwnBenchmarks(timings, scenario.catalogue)


def _operation_row(row: Benchmark, factor: float | None) -> dict[str, Any]:
    names = (row.platform, row.algorithm, row.implementation, row.operation)
    return {
        "label": " ".join(filter(None, names)),
        "group": row.platform,
        "device.core": row.core,
        "device.clock_MHz": row.clock_MHz,
        "device.cycle_factor": factor,
        "handshake.implementation": row.implementation or "fast",
        "operations": f"{row.algorithm}:{'decaps' if row.operation == 'agree' else row.operation}",
        "time_ms": row.time_ms,
    }


def _from_the_same_core(benchmarked: bool = False) -> Iterator[dict[str, Any]]:
    """``benchmarked`` also gives the board's times of the other algorithms."""
    for row in benchmarks():
        if factor := core_factor(row.core, without=row.platform):
            own = partial(benchmarks_of, row.platform, without=row.algorithm)
            yield _operation_row(row, factor) | {"benchmarks": own if benchmarked else None}


def _from_other_cores() -> Iterator[dict[str, Any]]:
    for row in benchmarks():
        if row.core != _WITHOUT_MULTIPLIER:
            skipped = (row.core, _WITHOUT_MULTIPLIER)
            others = [one.cycle_factor for one in speeds().values() if one.core not in skipped]
            yield _operation_row(row, typical(others))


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
    "from-the-same-core": _from_the_same_core,
    "from-its-other-algorithms": partial(_from_the_same_core, benchmarked=True),
    "from-other-cores": _from_other_cores,
    "overheads-from-other-boards": _overheads_from_other_boards,
}
"""The rows of ``board-speeds.toml``. Each predicts a board without the board's own speed."""
