"""Verifying signed firmware at boot: its cost on the device, and the signatures to move to.

The time comes from the same operations, builds and ranges as a handshake's.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from math import ceil
from typing import Any, NamedTuple

from ..data.algorithms import Algorithm
from ..data.algorithms.builds import ACCELERATOR, ASSEMBLY
from ..data.algorithms.hash_based import BLOCK_B, hash_based
from ..data.algorithms.policies import objections
from ..data.evidence import Grade
from ..data.notice import Notice, caveat, obstacle, warning
from ..models.boot import ESP, code_B
from ..models.compute import operation_ms
from ..models.memory import workspace
from ..models.operation_memory import needs
from ..models.wire import Operation
from .costs import Costs
from .device_models import OwnBenchmarks
from .fields import Prediction
from .grades import speed_grade
from .ranges.cpu import CpuUncertainty
from .ranges.measured_errors import MeasuredError
from .ranges.uncertainty import EXACT, Spread, Uncertainty
from .scenario import Scenario
from .scenario.tables.update import parts_of

_OWN_STACK_B = 2048
_SIGNATURES_PER_RELEASE = 40
"""Room for variants, test builds and retries."""
_FLASH_ERROR = MeasuredError(("boot-flash",), 15)
_HASH_COUNT_ERROR = {False: MeasuredError((), 20), True: MeasuredError((), 60)}
"""By whether a hash engine is used, whose gain depends on how the code feeds it."""
# Judgements, where nothing was measured.
_OF_ASSUMED_FLASH, _TWOFOLD = Spread.of_factors(0.6, 1.6), Spread.of_factors(0.5, 2.0)
LIMITS = ("boot_s", "bootloader_KiB")
_ML_DSA = ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87")
_NOT_OF_THE_BOOTLOADER = ("handshake", "today", "library", "server", "energy", "budget")


class Time(NamedTuple):
    """A time and its spread, in ms at the device's clock."""

    time_ms: float
    spread: Spread
    of_count: Spread = EXACT
    """The error of deriving it from a count of hashes."""


class Boot:
    """The bootloader of a scenario that has ``[update]``."""

    def __init__(
        self, scenario: Scenario, own: OwnBenchmarks | None = None, left_out: str = ""
    ) -> None:
        self._scenario, self._update, self._left_out = scenario, scenario.update, left_out
        self.bootloader = scenario.update.loader
        self.parts = scenario.update.parts(scenario.catalogue)
        self._costs_of = cache(lambda name: Costs(_as_bootloader(scenario, name), own, left_out))

    @cached_property
    def values(self) -> dict[str, Any]:
        """The fields of a prediction."""
        bootloader, device_MHz = self.bootloader, self._scenario.device.clock_MHz
        boot_MHz = self._update.clock_MHz or min(bootloader.clock_MHz or device_MHz, device_MHz)
        slower = device_MHz / boot_MHz
        return {
            "update_signature": " + ".join(one.name for one in self.parts),
            "update_signature_B": sum(map(bootloader.signature_B, self.parts)),
            "update_header_B": bootloader.header_B(self.parts),
            **{name: slower * time.time_ms for name, time in self._times.items()},
            "bootloader_B": self._flash_B(),
            "boot_ram_B": self._ram_B(),
        }

    @cached_property
    def uncertainties(self) -> dict[str, Uncertainty]:
        """Of each value that is known."""
        is_measured = self.bootloader.evidence != Grade.ASSUMED or self._update.base_flash_B
        flash = _FLASH_ERROR.spread() if is_measured else _OF_ASSUMED_FLASH
        found = dict.fromkeys(("update_signature_B", "update_header_B"), Uncertainty.of())
        found |= {"bootloader_B": Uncertainty.of(model=flash)}
        found |= {"boot_ram_B": Uncertainty.of(model=_TWOFOLD)}
        for name, (time_ms, *spreads) in self._times.items():
            of_board, of_count = (spread.times(1 / time_ms) for spread in spreads)
            found[name] = Uncertainty.of(operations=of_board, model=of_count)
        return {name: one for name, one in found.items() if self.values[name] is not None}

    def add_ranges_and_grades(self, prediction: Prediction) -> None:
        """After the handshake's own."""
        for name, uncertainty in self.uncertainties.items():
            prediction.range[name] = uncertainty.range_of(self.values[name])
        flash = Grade.MODELLED if self._update.base_flash_B else Grade(self.bootloader.evidence)
        grades = dict.fromkeys(("verify_ms", "boot_ms"), speed_grade(self._scenario))
        if "image_KiB" not in self._scenario.given["update"]:
            grades |= dict.fromkeys(("boot_ms", "updates_MB", "updates_J"), Grade.ASSUMED)
        grades |= {"bootloader_B": flash, "boot_ram_B": Grade.ASSUMED}
        prediction.evidence = prediction.evidence | {key: one.value for key, one in grades.items()}

    @cached_property
    def obstacles(self) -> list[Notice]:
        """Why the product cannot use this signature. A classical one is only warned of."""
        name, releases = self.values["update_signature"], releases_of(self._scenario)
        found = []
        if not is_classical(self.parts) and (reason := objection(self._scenario, self.parts)):
            policy = self._scenario.budget.policy
            found.append(obstacle("boot-policy", signature=name, policy=policy, reason=reason))
        if (count := signature_count(self.parts)) is not None and count < releases:
            found += [obstacle("boot-key-runs-out", signature=name, count=count, releases=releases)]
        return found

    def _costs(self, algorithm: Algorithm | None = None) -> Costs:
        """wolfSSL's code stands for any post-quantum code, which Mbed TLS does not have."""
        is_own = algorithm is None or algorithm.classical
        return self._costs_of(self.bootloader.library if is_own else "wolfssl")

    @cached_property
    def _times(self) -> dict[str, Time]:
        """The errors of one board's times go together, so they add up."""
        found = [self._verify(one) for one in self.parts]
        hashing = self._hashing(self._costs(), str(self._update.hash), self._update.image_B)
        if None in found:
            return {}
        verify = _total(filter(None, found))
        return {"verify_ms": verify} | ({"boot_ms": _total([verify, hashing])} if hashing else {})

    def _verify(self, algorithm: Algorithm) -> Time | None:
        costs, implementation = self._costs(algorithm), self.bootloader.implementation
        processor, scheme = costs.device.processor, hash_based(algorithm)
        if cycles := self.bootloader.rom_cycles.get(algorithm.name):
            rom_ms = cycles / processor.clock_MHz / 1000
            return Time(rom_ms, _TWOFOLD.times(rom_ms))
        is_benchmarked = any(name == algorithm.name for name, _ in processor.own_timings)
        if scheme and processor.symmetric_us and not is_benchmarked:
            sizes_B = {name: blocks * BLOCK_B[name] for name, blocks in scheme.blocks.items()}
            times = (self._hashing(costs, *one) for one in sizes_B.items())
            total_ms, spread, _ = _total(filter(None, times))
            error = _HASH_COUNT_ERROR[costs.device.build.symmetric == ACCELERATOR].spread()
            return Time(total_ms, spread, error.times(total_ms))
        operation, cpu = Operation(algorithm, "verify"), CpuUncertainty(costs, self._left_out)
        time_ms = operation_ms(operation, implementation, processor)
        return Time(time_ms, cpu.of_operation(operation, implementation)) if time_ms else None

    def _hashing(self, costs: Costs, name: str, size_B: float) -> Time | None:
        if not (byte_us := costs.device.processor.symmetric_us.get(name)):
            return None
        spread_us = CpuUncertainty(costs, self._left_out).of_symmetric(name)
        return Time(size_B * byte_us / 1000, spread_us.times(size_B / 1000))

    def _flash_B(self) -> int | None:
        device = self._costs().device
        build = device.processor.build.build if device.processor.build else device.build
        total_B = self._update.base_flash_B or self.bootloader.base_flash_B
        total_B += code_B("hash_code_B", [str(self._update.hash)], build.symmetric == ASSEMBLY) or 0
        for one in self.parts:
            if one.name in self.bootloader.rom_cycles:
                continue
            own_B = code_B("verify_code_B", (one.name, one.family), build.bignum == ASSEMBLY)
            code = self.bootloader.implementation, self._costs(one).library
            if (added_B := own_B or workspace([Operation(one, "verify")], *code).code_B) is None:
                return None
            total_B += round(added_B) + one.public_key_B
        return total_B

    def _ram_B(self) -> int | None:
        """Signatures are verified in turn. A hash-based one needs what its relative does."""
        peaks_B = []
        for one in self.parts:
            like = "LMS_SHA256_H10_W4" if one.family == "LMS" else "SLH-DSA-SHA2-128s"
            relative = self._scenario.catalogue[like] if hash_based(one) else one
            operation = Operation(relative, "verify")
            (need,) = needs(operation, self.bootloader.implementation, self._costs(one).library)
            if need.stack_B is None:
                return None
            own_B = self.bootloader.ram_B.get(one.family)
            peaks_B.append(own_B or _OWN_STACK_B + need.heap_B + need.stack_B + need.static_B)
        return round(max(peaks_B))


def boot_warnings(scenario: Scenario, boot: Boot | None) -> Iterator[Notice]:
    """What to know about the firmware's signature."""
    if boot is None:
        if scenario.budget.boot_s or scenario.budget.bootloader_KiB:
            yield caveat("boot-limit-needs-update")
        return
    facts = {"signature": boot.values["update_signature"], "bootloader": boot.bootloader.label}
    if not boot.bootloader.verifies(boot.parts):
        yield caveat("boot-not-available", **facts)
    if is_classical(boot.parts):
        yield warning("boot-classical", **facts)
    if signature_count(boot.parts):
        yield warning("boot-stateful", **facts)
    if "boot_ms" not in boot.values:
        yield warning("boot-time-unknown", **facts)


def _as_bootloader(scenario: Scenario, library: str) -> Scenario:
    """The device and its stated build, with the bootloader's cryptography in place of TLS."""
    bare = scenario.vary({name: None for name in _NOT_OF_THE_BOOTLOADER if name in scenario.given})
    engine = {"symmetric": ACCELERATOR} if scenario.update.bootloader == ESP else {}
    build = engine | dict(scenario.given.get("build", {}))
    return bare.vary({"handshake.library": library, "build": build})


def _total(times: Iterable[Time]) -> Time:
    times_ms, *spreads = zip(*times, strict=True)
    return Time(sum(times_ms), *(Spread(*map(sum, zip(*one, strict=True))) for one in spreads))


def is_classical(parts: Sequence[Algorithm]) -> bool:
    """Whether a quantum computer could forge firmware."""
    return all(one.classical for one in parts)


def releases_of(scenario: Scenario) -> int:
    """The images that are signed in the product's life, with the first."""
    return 1 + ceil((scenario.update.per_year or 0) * scenario.usage.years)


def signature_count(parts: Sequence[Algorithm]) -> int | None:
    """How many signatures a stateful key can make. None where there is no limit."""
    counts = [scheme.signatures for one in parts if (scheme := hash_based(one))]
    return min(filter(None, counts), default=None)


def objection(scenario: Scenario, parts: Sequence[Algorithm]) -> str | None:
    """Why the policy forbids this post-quantum firmware signature, as words to follow its name."""
    budget = scenario.budget
    for one in (one for one in parts if not one.classical):
        scheme = hash_based(one)
        if budget.policy == "cnsa2":
            if one.name != _ML_DSA[-1] and not (one.stateful and scheme and scheme.layers == 1):
                return "is not ML-DSA-87, or LMS or XMSS with a single tree"
        elif budget.policy == "bsi" and not scheme and len(parts) == 1:
            return "is not hash-based, and not part of a hybrid"
        elif budget.policy == "bsi" and (one.level or 0) < 3:
            return "is below level 3"
        elif reason := objections(budget.policy.replace("bsi", "nist"), one, budget.min_level):
            return reason
    return None


def candidates(scenario: Scenario) -> Iterator[tuple[int, dict[str, Any]]]:
    """The level and the overrides of each allowed signature, in the order of preference.

    A tree is as low as the product's releases allow, and ML-DSA has the lowest allowed level.
    """
    today, catalogue = scenario.update.signature, scenario.catalogue
    needed = releases_of(scenario) * _SIGNATURES_PER_RELEASE
    lms, xmss = (
        next((height for height in heights if 2**height >= needed), heights[-1])
        for heights in ((10, 15, 20, 25), (10, 16, 20))
    )
    classical = [one.name for one in parts_of(today, catalogue) if one.classical] or ["ECDSA-P-256"]
    # Espressif's preview has only ML-DSA-65.
    lattices = _ML_DSA[1:] if scenario.update.bootloader == ESP else _ML_DSA
    kinds: list[list[tuple[str, ...]]] = [
        [(f"LMS_SHA256_H{lms}_W8",)],
        [(f"LMS_SHA256_H{lms}_W4",)],
        [(name,) for name in lattices],
        [(name, classical[0]) for name in lattices],
        [(f"XMSS-SHA2_{xmss}_256",)],
        [(f"SLH-DSA-SHA2-{bits}s",) for bits in (128, 192, 256)],
    ]
    is_cnsa2 = scenario.budget.policy == "cnsa2"
    for kind in kinds:
        each = (parts_of(names, catalogue) for names in kind)
        if parts := next((one for one in each if not objection(scenario, one)), None):
            keys = {"update.signature": [one.name for one in parts]}
            yield parts[0].level or 1, keys | ({"update.hash": "SHA-384"} if is_cnsa2 else {})


def has_moved(scenario: Scenario) -> bool:
    """Whether today's signature is post-quantum, and the policy allows it."""
    parts = scenario.update.parts(scenario.catalogue)
    return not is_classical(parts) and not objection(scenario, parts)


def drawbacks(scenario: Scenario, prediction: Prediction) -> tuple[bool, ...]:
    """Sorts first what is released, then what fits, and then what is at least proposed."""
    update, margins_pct = scenario.update, prediction.margins_pct
    parts = update.parts(scenario.catalogue)
    misses = any((margins_pct.get(key) or 0) < 0 for key in LIMITS)
    # Espressif's preview is always a hybrid.
    is_in_form = (len(parts) > 1) == (update.bootloader == ESP)
    is_proposed = is_in_form and parts[0].name in update.loader.proposed
    is_close = not {*prediction.too_close}.isdisjoint(LIMITS)
    return not prediction.available, misses, not is_proposed, is_close
