"""Turns a scenario's device, library and build into the compute and memory models' plain values."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import NamedTuple

from ..data.algorithms import Catalogue, Timing, bundled_timings
from ..data.algorithms.basis import Basis
from ..data.algorithms.boards import accelerator_timings, board_timings, core_speed
from ..data.algorithms.builds import ACCELERATOR, SYMMETRIC, VARIANTS, Build, compiled_code_factor
from ..data.algorithms.cores import WITH_DSP, find_core
from ..data.algorithms.libraries import CODES, LibraryCode, library_code
from ..data.evidence import Grade
from ..data.notice import Notice
from ..models.benchmark_scaling import mismatch, slowdowns
from ..models.compute import BuildOnCore, Processor, Timings
from ..models.operation_memory import Library, RecordBuffers
from .scenario import Scenario, is_stated
from .scenario.tables import build_table
from .scenario.tables.build import BuildTable
from .scenario.tables.device import Device

_OVERHEADS = ("device.byte_us", "device.handshake_overhead_ms")
_SUITE = ("AES-128-GCM", "SHA-256")
"""What each byte of a handshake passes through."""
_LEAST_BYTE_SHARE = 0.35
"""Of ``byte_us``, for copying and parsing: 24% on the STM32F439, and 49% on the STM32H753."""
_SHIPPED = VARIANTS | {"optimisation": ("debug", "size", "speed"), "caches": (True, False)}
"""The values of each key that products ship with."""


class OwnBenchmarks(NamedTuple):
    """A user's benchmarks: their times, and the catalogue with their stack and code sizes."""

    timings: Timings
    catalogue: Catalogue
    warnings: tuple[Notice, ...] = ()
    symmetric_us: Mapping[str, float] = {}
    """The time of one byte, by cipher or hash."""


class DeviceModel:
    """The device's processor, and the other builds that it may have where a key is unstated.

    Nothing that was measured on the board ``left_out`` is used.
    """

    def __init__(
        self, scenario: Scenario, own: OwnBenchmarks | None = None, left_out: str = ""
    ) -> None:
        self._scenario, self._own, self._left_out = scenario, own, left_out
        self._core = find_core(scenario.device.core)
        self.build = _build_of(scenario.build)
        usual = scenario.presets.get("builds", BuildTable.default_preset(scenario))
        self._usual = _build_of(build_table("build", usual.figures))
        self.unstated = [key for key in _SHIPPED if self._core and not _is_known(scenario, key)]
        self._timings = self._own_timings(own) if own else {}
        self._slowdowns: tuple[dict[str, float], float | None] = ({}, None)
        if own:
            self._learn_from(own)
        self.processor = self.processor_of(self.build)

    def other_builds(self, key: str) -> Iterator[Build]:
        """The builds that people ship, and that differ from this one in ``key`` alone."""
        for value in _SHIPPED[key]:
            # Unless the chip's SDK turns it on, a user with an accelerator says so.
            if value not in (getattr(self.build, key), ACCELERATOR):
                yield self.build.with_key(key, value)

    def processor_of(self, build: Build) -> Processor:
        """The device with ``build``, and with the user's benchmark if there is one.

        ``device.byte_us`` holds for the library's usual build, so another adds its difference.
        """
        by_algorithm, of_board = self._slowdowns
        processor = replace(self._plain(build), own_timings=self._timings, slowdown=by_algorithm)
        if not processor.build:
            return processor
        us_per_cycle = processor.cycle_factor * (of_board or 1) / processor.clock_MHz
        usual_us, symmetric_us = (
            {name: one.cycles_per_B(name) * us_per_cycle for name in SYMMETRIC}
            for one in (self._on_core(self._usual), processor.build)
            if one
        )
        own_us = dict(self._own.symmetric_us) if self._own else {}
        built_us = symmetric_us if processor.overhead_basis is Basis.OWN else symmetric_us | own_us
        slower = (of_board or 1) if processor.overhead_basis is Basis.OTHER_BOARD else 1
        byte_us = processor.byte_us * slower
        more_us = sum(built_us[name] - usual_us[name] for name in _SUITE)
        return replace(
            processor,
            symmetric_us=symmetric_us | own_us,
            byte_us=max(byte_us + more_us, _LEAST_BYTE_SHARE * byte_us),
            handshake_overhead_ms=processor.handshake_overhead_ms * slower,
        )

    def _on_core(self, build: Build) -> BuildOnCore | None:
        core, code = self._core, self._scenario.library.code
        if core is None:
            return None
        instructions = core.instructions(self._scenario.device.dsp)
        speed = core_speed(core, self._left_out)
        return BuildOnCore(code, build.on(core, CODES[code].library), instructions, speed)

    def _plain(self, build: Build) -> Processor:
        scenario, core = self._scenario, self._core
        device, code = scenario.device, scenario.library.code
        library, platform = CODES[code].library, device.timings or ""
        on_core, timings = self._on_core(build), {}
        own_code: LibraryCode = {}
        if on_core:
            own_code = library_code(code, on_core.instruction_set)
            timings = board_timings(platform, code, on_core.build, device.clock_MHz)
        accelerated = build.bignum == ACCELERATOR
        if accelerated:
            timings |= accelerator_timings(platform, library, self._left_out)
        with_own_code = {algorithm for algorithm, _, _ in own_code}
        is_the_papers = core is None or scenario.library.code == "pqm4"
        for (name, _), timing in _papers_timings(device).items():
            if name not in with_own_code and (accelerated or not timing.accelerator):
                basis = Basis.THIS_BOARD if is_the_papers else Basis.PQM4
                timings.pop((name, "small-stack"), None)
                timings[name, "fast"] = timing._replace(basis=basis)
        return Processor(
            device.clock_MHz,
            device.cycle_factor,
            device.byte_us,
            device.handshake_overhead_ms,
            _overhead_basis(scenario),
            own_code,
            Basis.SAME_CORE if core and core.benchmarked else Basis.OTHER_CORE,
            on_core,
            board_timings=timings,
            speedup=device.speedup,
        )

    def _learn_from(self, own: OwnBenchmarks) -> None:
        """Each unstated family takes the variant that is nearest to the benchmark."""
        library = CODES[self._scenario.library.code].library
        same_code = all(_library_of(timing) in (library, None) for timing in self._timings.values())
        for family in [key for key in self.unstated if key in VARIANTS]:
            errors = {
                build: mismatch(self._plain(build), self._timings, own.catalogue, family)
                for build in (self.build, *self.other_builds(family))
            }
            if errors[self.build] is not None:
                self.build = min(errors, key=lambda build: errors[build] or 0)
                self.unstated.remove(family)
        plain = self._plain(self.build)
        self._slowdowns = slowdowns(plain, self._timings, own.catalogue, same_code)
        known = {"optimisation", "caches"} if self._slowdowns[1] else set()
        known |= {"symmetric"} if own.symmetric_us.keys() >= set(_SUITE) else set()
        self.unstated = [key for key in self.unstated if key not in known]

    def _own_timings(self, own: OwnBenchmarks) -> Timings:
        """A library's benchmark names no implementation, so it counts as the scenario's."""
        named = self._scenario.handshake.implementation
        library = CODES[self._scenario.library.code].library
        timings = {}
        for (algorithm, implementation), timing in own.timings.items():
            is_the_scenarios = library and library == _library_of(timing) and len(named) == 1
            role = named[0] if is_the_scenarios else implementation
            timings[algorithm, role] = timing._replace(basis=Basis.OWN)
        return timings


def peer_processor(scenario: Scenario) -> Processor:
    """The x86 machine at the other end."""
    peer = build_table("device", scenario.presets.get("devices", "x86").figures)
    costs = peer.clock_MHz, peer.cycle_factor, peer.byte_us, peer.handshake_overhead_ms
    return Processor(*costs, Basis.THIS_BOARD, board_timings=_papers_timings(peer))


def library_memory(scenario: Scenario, build: Build | None = None) -> Library:
    """The library's memory, which is taken to be the same on every core."""
    table, core = scenario.library, find_core(scenario.device.core)
    typed = frozenset(
        name
        for key in ("full_code_B", "public_code_B")
        for name in getattr(table, key)
        if scenario.figure(f"library.{key}.{name}").given
    )
    build, library = build or _build_of(scenario.build), CODES[table.code].library
    own_code = library_code(table.code, WITH_DSP, build.on(core, library) if core else build)
    keys = {one.name: getattr(table, one.name) for one in fields(Library)[3:]}
    if library and table.base_flash_B:
        keys["base_flash_B"] *= compiled_code_factor(build.optimisation)
    sizes_B = (scenario.build.record_in_B or 0, scenario.build.record_out_B or 0)
    return Library(own_code, typed, RecordBuffers(*sizes_B, scenario.build.dynamic_buffers), **keys)


def _build_of(table: BuildTable) -> Build:
    return Build._make(getattr(table, key) for key in Build._fields)


def _is_known(scenario: Scenario, key: str) -> bool:
    """A speed that the user gives or fits holds whatever the build is."""
    figure, speed = scenario.figure(f"build.{key}"), scenario.figure("device.cycle_factor")
    is_set = is_stated(figure) or figure.evidence is not Grade.ASSUMED
    return is_set or (key in ("optimisation", "caches") and is_stated(speed))


def _papers_timings(device: Device) -> Timings:
    """A paper's times of its own code on this board, at the device's clock."""
    slower = (device.timings_clock_MHz or device.clock_MHz) / device.clock_MHz
    timings = bundled_timings().get(device.timings or "", {})
    return {(name, "fast"): timing.scaled(slower) for name, timing in timings.items()}


def _overhead_basis(scenario: Scenario) -> Basis:
    figures = [scenario.figure(key) for key in _OVERHEADS]
    if any(map(is_stated, figures)):
        return Basis.OWN
    borrowed = all(figure.evidence is Grade.ASSUMED for figure in figures)
    return Basis.OTHER_BOARD if borrowed else Basis.THIS_BOARD


def _library_of(timing: Timing) -> str | None:
    """The library that a benchmark's label names: empty for pqm4's code, None without a label."""
    names = (code.library for code in CODES.values() if code.library)
    named = next((name for name in names if timing.note.startswith(name)), "")
    return named if timing.note else None
