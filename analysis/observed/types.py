"""Handshakes, builds and bursts of current, in the terms that a scenario uses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store import Campaign
from ...ingest.records import RunLabels
from ..tables.builds import SizeFile
from ..tables.cells import OPERATION_CYCLES, TIME_CYCLES
from ..tables.formulas import HEAP, STACK, TRAFFIC

REAL = (Grade.MEASURED, Grade.PUBLISHED, Grade.EMULATED)
"""The grades of data that some firmware really gave."""


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """One handshake of a log or a capture. A metric is text where it is no number."""

    labels: RunLabels
    file: str
    evidence: Grade
    line: int
    status: str
    campaign: Campaign
    captured: bool
    metrics: Mapping[str, Any]
    outlasted_recording: bool = False
    """Whether it is cut off only because the recording stopped, which is no failure."""
    link: str | None = None
    """What tells its link from those of the campaign's other captures."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def resumed(self) -> bool:
        return bool(self.number("resumed"))

    def number(self, *names: str) -> float | None:
        """The first of these metrics that the run has as a number."""
        values = (self.metrics.get(name) for name in names)
        return next((value for value in values if isinstance(value, float)), None)

    @property
    def handshake_ms(self) -> float | None:
        """As logged or captured, or from cycles at the campaign's clock."""
        time_ms = self.number("handshake_ms")
        return self._cycles_ms(self.number(*TIME_CYCLES)) if time_ms is None else time_ms

    @property
    def crypto_ms(self) -> float | None:
        """The time of its public-key operations."""
        parts = [self.number(name) for name in self.metrics if name.startswith(OPERATION_CYCLES)]
        cycles = sum(filter(None, parts)) or self.number("crypto_cycles")
        of_share_ms = (self.number("crypto_pct") or 0) * (self.handshake_ms or 0) / 100
        return self._cycles_ms(cycles) or self.number("crypto_ms") or of_share_ms or None

    @property
    def traffic_B(self) -> float | None:
        """Its payload, both ways."""
        for names in TRAFFIC:
            sizes_B = [size_B for name in names if (size_B := self.number(name)) is not None]
            if len(sizes_B) == len(names):
                return sum(sizes_B)
        return None

    @property
    def memory_B(self) -> dict[str, float]:
        """Its peak ``heap`` and ``stack``, as far as the log has them."""
        if (both_B := self.number("peak_memory_B")) is not None:
            return {"heap and stack": both_B}
        parts = {"heap": self.number(*HEAP), "stack": self.number(*STACK)}
        return {name: size_B for name, size_B in parts.items() if size_B is not None}

    def _cycles_ms(self, cycles: float | None) -> float | None:
        clock_MHz = self.campaign.clock_MHz
        return cycles / (1000 * clock_MHz) if cycles and clock_MHz else None


class Burst(NamedTuple):
    """One event of a power trace."""

    labels: RunLabels
    file: str
    evidence: Grade
    charge_mC: float
    energy_mJ: float | None
    has_gap: bool

    def at(self, supply_V: float | None) -> float | None:
        """Its energy in mJ. ``supply_V`` is for a trace that holds only current."""
        if self.energy_mJ is None and supply_V is not None:
            return self.charge_mC * supply_V
        return self.energy_mJ


@dataclass
class Observed:
    """Everything that some files or one campaign hold."""

    name: str
    stored: bool
    """Whether ``name`` is a campaign of the user's store."""
    runs: list[Run] = field(default_factory=list)
    builds: list[SizeFile] = field(default_factory=list)
    bursts: list[Burst] = field(default_factory=list)
    benchmarks: dict[str, Path | None] = field(default_factory=dict)
    """The files with real benchmarks of single algorithms, and where each is on the disk."""
    campaigns: list[Campaign] = field(default_factory=list)
    rejected: list[InputError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """What the readers remarked."""


def median_of(runs: Iterable[Run], metric: str) -> float | None:
    """The median over the runs that have the metric."""
    values = [value for run in runs if (value := run.number(metric)) is not None]
    return median(values) if values else None
