"""Turns a scenario's device and library into the plain values of the compute and memory models."""

from dataclasses import fields
from typing import NamedTuple

from ..data.algorithms import Catalogue, Timing, bundled_timings
from ..data.algorithms.basis import Basis
from ..data.algorithms.cores import WITH_DSP, find_core
from ..data.algorithms.libraries import CODES, Code, board_timings, instruction_set, library_code
from ..data.evidence import Grade
from ..data.notice import Notice
from ..models.benchmark_scaling import with_benchmark
from ..models.compute import Processor, Timings
from ..models.operation_memory import Library
from ..models.wire import Operation
from .scenario import Scenario
from .scenario.tables import build_table
from .scenario.tables.device import Device

_OVERHEADS = ("device.byte_us", "device.handshake_overhead_ms")


class OwnBenchmarks(NamedTuple):
    """A user's benchmarks: their times, and the catalogue with their stack and code sizes."""

    timings: Timings
    catalogue: Catalogue
    warnings: tuple[Notice, ...] = ()
    symmetric_us: float | None = None
    """The time to encrypt and hash one byte."""


def device_processor(scenario: Scenario, own: OwnBenchmarks | None = None) -> Processor:
    """The device, running its library's code."""
    named = any(scenario.figure(key).given for key in ("handshake.library", "library.code"))
    processor = _processor(scenario.device, scenario.library.code, named, _overhead_basis(scenario))
    if own is None:
        return processor
    library = CODES[scenario.library.code].library
    timings = {
        (algorithm, _build_of(scenario, build, timing)): timing
        for (algorithm, build), timing in own.timings.items()
    }
    same_code = all(_library_of(timing) == library for timing in timings.values())
    return with_benchmark(processor, timings, own.catalogue, same_code, own.symmetric_us)


def peer_processor(scenario: Scenario) -> Processor:
    """The x86 machine at the other end."""
    peer = build_table("device", scenario.presets.get("devices", "x86").figures)
    return _processor(peer, "pqm4", False, Basis.THIS_BOARD)


def library_memory(scenario: Scenario) -> Library:
    """The library's memory, which is taken to be the same on every core."""
    table = scenario.library
    typed = frozenset(
        name
        for key in ("full_code_B", "public_code_B")
        for name in getattr(table, key)
        if scenario.figure(f"library.{key}.{name}").given
    )
    keys = (getattr(table, one.name) for one in fields(Library)[2:])
    return Library(library_code(table.code, WITH_DSP), typed, *keys)


def heap_of_release_B(scenario: Scenario, operation: Operation, implementation: str) -> float:
    """How much more heap the library's release needs than the build whose values are used."""
    code = scenario.library.code
    release = next((name for name in CODES if CODES[name] == Code(CODES[code].library)), code)
    keys = [(part.name, implementation, operation.name) for part in operation.algorithm.components]
    used, released = (library_code(name, WITH_DSP) for name in (code, release))
    return max([released[key].heap_B - used[key].heap_B for key in keys if key in used], default=0)


def _processor(device: Device, code: str, named: bool, overhead_basis: Basis) -> Processor:
    """A paper's times of other code give way to the library's only where the user ``named`` it."""
    core, instructions = find_core(device.core), instruction_set(device.core, device.dsp)
    own_code = library_code(code, instructions) if instructions else {}
    platform, clock_MHz = device.timings or "", device.clock_MHz
    slower = (device.timings_clock_MHz or clock_MHz) / clock_MHz
    with_own_code = {algorithm for algorithm, _, _ in own_code if named}
    of_other_code = {
        (algorithm, "fast"): timing.scaled(slower)
        for algorithm, timing in bundled_timings().get(platform, {}).items()
        if timing.accelerator or algorithm not in with_own_code
    }
    return Processor(
        clock_MHz,
        device.cycle_factor,
        device.byte_us,
        device.handshake_overhead_ms,
        overhead_basis,
        own_code,
        Basis.SAME_CORE if core and core.benchmarked else Basis.OTHER_CORE,
        {**board_timings(platform, code, clock_MHz), **of_other_code},
        speedup=device.speedup,
    )


def _overhead_basis(scenario: Scenario) -> Basis:
    figures = [scenario.figure(key) for key in _OVERHEADS]
    if any(figure.given for figure in figures):
        return Basis.OWN
    borrowed = all(figure.evidence is Grade.ASSUMED for figure in figures)
    return Basis.OTHER_BOARD if borrowed else Basis.THIS_BOARD


def _library_of(timing: Timing) -> str:
    """The library that a benchmark's label names. Empty for pqm4 and the like."""
    names = (code.library for code in CODES.values() if code.library)
    return next((name for name in names if timing.note.startswith(name)), "")


def _build_of(scenario: Scenario, build: str, timing: Timing) -> str:
    """A library's benchmark does not name its build, so it counts as the scenario's."""
    named, library = scenario.handshake.implementation, _library_of(timing)
    is_the_scenarios = library and library == CODES[scenario.library.code].library
    return named[0] if is_the_scenarios and len(named) == 1 else build
