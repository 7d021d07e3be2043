"""A user's own measurements, from files or from a campaign, for ``check`` and ``calibrate``.

Files are read through a scratch store, so that both give the same result.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store import Campaign, Store, StoreLike, open_store
from ...ingest.records import RunLabels
from ..tables.builds import SizeFile, size_files
from ..tables.cells import COMBINATION, OPERATION_CYCLES, TIME_CYCLES, combination_of
from ..tables.formulas import HEAP, STACK, TRAFFIC
from ..tables.links import CAPTURE_FILES, captured_links

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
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


_RUNS = f"""
    SELECT {COMBINATION}, status, file_id, file, line, evidence, names, numbers, texts,
        file_id IN ({CAPTURE_FILES}) AS captured,
        line = max(line) OVER (PARTITION BY file_id) AS is_last
    FROM runs LEFT JOIN (
        SELECT run_id, list(metric) AS names, list(value) AS numbers,
            list(CASE WHEN value IS NULL THEN text END) AS texts
        FROM measurements WHERE campaign = $1 AND coalesce(abs(value) < 1e30, true) GROUP BY ALL
    ) USING (run_id)
    WHERE campaign = $1 AND ({{condition}}) ORDER BY run_id
"""
_BURSTS = "SELECT * FROM power_events WHERE campaign = ? ORDER BY file, start_s"
_BENCHMARKS = "SELECT DISTINCT file, evidence FROM primitives WHERE campaign = ? ORDER BY file"


def observe(files: Paths = (), campaign: str | None = None, store: StoreLike = None) -> Observed:
    """What ``files`` hold, or else ``campaign``. The user's store is never written."""
    paths = [files] if isinstance(files, str | PathLike) else list(files)
    if paths and campaign is not None:
        raise InputError("both files and a campaign are named", "Keep one of the two.")
    if paths:
        return _read_files(paths)
    if campaign is None:
        remedy = "Name logs, captures, maps or power traces, or a campaign with --campaign NAME."
        raise InputError("no measurement is named", remedy)
    store = open_store(store)
    observed = Observed(store.campaign(campaign).name, stored=True)
    _add_campaign(observed, store, observed.name)
    return observed


def read_runs(store: Store, campaign: Campaign, condition: str = "true", *params: Any) -> list[Run]:
    """The runs that meet an SQL ``condition``, whose parameters start at ``$2``."""
    rows = store.rows(_RUNS.format(condition=condition), [campaign.name, *params])
    links, runs = captured_links(store, campaign.name), []
    for row in rows:
        values = zip(row["names"] or (), row["numbers"] or (), row["texts"] or (), strict=True)
        metrics = {name: text if number is None else number for name, number, text in values}
        outlasted = row["status"] == "cut-off" and (row["captured"] or row["is_last"])
        about = *_about(row), row["line"], row["status"], campaign, row["captured"]
        runs.append(Run(*about, metrics, outlasted, links.get(row["file_id"])))
    return runs


def _add_campaign(into: Observed, store: Store, name: str, root: Path | None = None) -> None:
    """``root`` is the folder that its files came from."""
    into.campaigns.append(campaign := store.campaign(name))
    into.runs += read_runs(store, campaign)
    into.builds += size_files(store, name)
    into.bursts += [
        Burst(*_about(row), row["charge_mC"], row["energy_mJ"], bool(row["gap_s"]))
        for row in store.rows(_BURSTS, [name])
    ]
    for file in (row["file"] for row in store.rows(_BENCHMARKS, [name]) if row["evidence"] in REAL):
        into.benchmarks[file] = root / file if root and (root / file).is_file() else None


def _about(row: dict[str, Any]) -> tuple[RunLabels, str, Grade]:
    return combination_of(row), row["file"], Grade(row["evidence"])


def _read_files(paths: list[str | PathLike[str]]) -> Observed:
    from ...ingest.pipeline import ingest_paths
    from ...ingest.pipeline.sources import existing_paths, group_by_root

    named = existing_paths(paths)
    observed = Observed(named[0].name if len(named) == 1 else "the files", stored=False)
    with TemporaryDirectory(prefix="pqbudget-") as scratch:
        store = open_store(scratch)
        # A campaign for each folder, since each may have its own campaign.toml.
        for place, (root, chosen) in enumerate(group_by_root(named).items()):
            name = f"files-{place}"
            try:
                summary = ingest_paths(chosen, store, name)
            except InputError as error:
                observed.rejected.append(error)
                continue
            observed.rejected += summary.rejected
            observed.warnings += [
                text.replace(f"{name}:", f"{root.name}:", 1)
                for text in summary.warnings
                if text not in summary.routine
            ]
            if any(counts.read for counts in summary.campaigns):
                _add_campaign(observed, store, name, root)
    if observed.rejected and not observed.campaigns:
        raise observed.rejected[0]
    return observed
