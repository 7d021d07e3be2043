"""A campaign's runs, summed up by the database: one cell a combination and network."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ...data.row import Row
from ...data.store import Store
from ...ingest.records import RunLabels
from ..statistics import Sample
from .links import linked_rows

COMBINATION = ", ".join(RunLabels._fields)

TIME_MS = ("handshake_ms",)
TIME_CYCLES = ("cycles_connect", "handshake_cycles")
TIMES = TIME_MS + TIME_CYCLES
OPERATION_CYCLES = "cycles_wc_pq_"
CODE_LINES = ("rom_size_public_key_code", "pqc_code_B")
CA_LINES = ("rom_size_ca_cert", "ca_cert_B")
_OF_THE_BUILD = ("elf_text_size", *CODE_LINES, *CA_LINES)


@dataclass(frozen=True)
class Metric(Sample):
    """One metric over a cell's good runs."""

    low: float
    high: float


class Quantity(NamedTuple):
    """A value, how it came about, and the metrics that it rests on.

    Where ``sample`` is None, ``how`` is the reason.
    """

    sample: Sample | None
    how: str
    metrics: tuple[str, ...] = ()
    size_group: tuple[int, str] | None = None
    """The ``file_id`` and the group, for a value from a size file."""

    @property
    def value(self) -> float | None:
        return None if self.sample is None else self.sample.mean


@dataclass
class Cell:
    """What one combination gave on one network.

    ``times`` holds the sorted values of each timing metric. ``sizes`` holds the least and the
    greatest value of each size line, over all the build's runs and networks. ``quantities`` holds
    the row's values, by column.
    """

    combination: RunLabels
    statuses: Counter[str] = field(default_factory=Counter)
    repeated: int = 0
    metrics: dict[str, Metric] = field(default_factory=dict)
    times: dict[str, list[float]] = field(default_factory=dict)
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    quantities: dict[str, Quantity] = field(default_factory=dict)

    @property
    def good_runs(self) -> int:
        return self.statuses["ok"]

    @property
    def time_metric(self) -> str | None:
        """The metric that times most of the runs."""
        present = [name for name in TIMES if name in self.times]
        return max(present, key=lambda name: len(self.times[name]), default=None)

    @property
    def operations(self) -> list[str]:
        """The metrics of single public-key operations."""
        return sorted(name for name in self.metrics if name.startswith(OPERATION_CYCLES))


def combination_of(row: Row) -> RunLabels:
    """The combination that a row names."""
    return RunLabels(*(row.get(part) for part in RunLabels._fields))


def build_of(combination: RunLabels) -> RunLabels:
    """The combination less its network: what one firmware image stands for."""
    return combination._replace(network=None)


_RUNS = f"""
    SELECT {COMBINATION}, status, count(*) AS runs,
        count(*) - count(DISTINCT hash(file_id, run)) AS repeated
    FROM runs WHERE campaign = ? GROUP BY ALL
"""
# Beyond 1e30 nothing is a measurement, and a square would overflow.
_METRICS = f"""
    SELECT {COMBINATION}, ok, metric, count(*) AS n, avg(value) AS mean, stddev_samp(value) AS sd,
        min(value) AS low, max(value) AS high,
        list(value) FILTER (ok AND metric IN {TIMES}) AS times
    FROM measurements WHERE campaign = ? AND abs(value) < 1e30 GROUP BY ALL
"""


def read_cells(store: Store, campaign: str) -> dict[RunLabels, Cell]:
    """Every cell of ``campaign``, those without a good run too."""
    cells: dict[RunLabels, Cell] = {}
    sizes: dict[RunLabels, dict[str, tuple[float, float]]] = {}
    for row in linked_rows(store, campaign, _RUNS, [campaign]):
        key = combination_of(row)
        cell = cells.setdefault(key, Cell(key, sizes=sizes.setdefault(build_of(key), {})))
        cell.statuses[row["status"]] = row["runs"]
        if row["status"] == "ok":
            cell.repeated = row["repeated"]
    for row in linked_rows(store, campaign, _METRICS, [campaign]):
        cell, name, low, high = cells[combination_of(row)], row["metric"], row["low"], row["high"]
        if name in _OF_THE_BUILD:
            least, greatest = cell.sizes.get(name, (low, high))
            cell.sizes[name] = (min(least, low), max(greatest, high))
        elif row["ok"]:
            cell.metrics[name] = Metric(row["n"], row["mean"], row["sd"], low, high)
            if row["times"]:
                cell.times[name] = sorted(row["times"])
    return cells
