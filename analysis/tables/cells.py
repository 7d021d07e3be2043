"""A campaign's runs, summed up by the database: one cell a combination and network."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...data.row import Row
from ...data.store import Store
from ...ingest.records import RunLabels
from ..statistics import Sample
from .links import with_links

COMBINATION = ", ".join(RunLabels._fields)

TIME_MS = ("handshake_ms",)
TIME_CYCLES = ("cycles_connect", "handshake_cycles")
TIMES = TIME_MS + TIME_CYCLES
OF_THE_BUILD = (
    "elf_text_size",
    "rom_size_ca_cert",
    "rom_size_public_key_code",
    "pqc_code_B",
    "ca_cert_B",
)


class Metric(NamedTuple):
    """One metric over a cell's good runs."""

    sample: Sample
    low: float
    high: float


@dataclass
class Cell:
    """What one combination gave on one network.

    ``times`` holds the sorted values of each timing metric. ``sizes`` holds the least and the
    greatest value of each size line, over all the build's runs and networks.
    """

    combination: RunLabels
    statuses: Counter[str] = field(default_factory=Counter)
    repeated: int = 0
    metrics: dict[str, Metric] = field(default_factory=dict)
    times: dict[str, list[float]] = field(default_factory=dict)
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def good_runs(self) -> int:
        return self.statuses["ok"]

    @property
    def failed_runs(self) -> int:
        return self.statuses.total() - self.good_runs


def combination_of(row: Row) -> RunLabels:
    """The combination that a row names."""
    return RunLabels(*(row.get(part) for part in RunLabels._fields))


def build_of(combination: RunLabels) -> RunLabels:
    """The combination less its network: what one firmware image stands for."""
    return combination._replace(network=None)


def sql_list(names: tuple[str, ...]) -> str:
    """Our own metric names as an SQL list."""
    return "(" + ", ".join(f"'{name}'" for name in names) + ")"


_RUNS = f"""
    SELECT {COMBINATION}, status, count(*) AS runs,
        count(*) - count(DISTINCT hash(file_id, run)) AS repeated
    FROM runs WHERE campaign = ? GROUP BY ALL
"""
# Beyond 1e30 nothing is a measurement, and a square would overflow.
_METRICS = f"""
    SELECT {COMBINATION}, ok, metric, count(*) AS n, avg(value) AS mean, stddev_samp(value) AS sd,
        min(value) AS low, max(value) AS high,
        list(value) FILTER (ok AND metric IN {sql_list(TIMES)}) AS times
    FROM measurements WHERE campaign = ? AND abs(value) < 1e30 GROUP BY ALL
"""


def read_cells(store: Store, campaign: str) -> dict[RunLabels, Cell]:
    """Every cell of ``campaign``, those without a good run too."""
    cells: dict[RunLabels, Cell] = {}
    sizes: dict[RunLabels, dict[str, tuple[float, float]]] = {}

    def cell_of(row: dict[str, Any]) -> Cell:
        combination = combination_of(row)
        if combination not in cells:
            cells[combination] = Cell(
                combination, sizes=sizes.setdefault(build_of(combination), {})
            )
        return cells[combination]

    for row in store.rows(with_links(store, campaign, _RUNS), [campaign]):
        cell = cell_of(row)
        cell.statuses[row["status"]] = row["runs"]
        if row["status"] == "ok":
            cell.repeated = row["repeated"]
    for row in store.rows(with_links(store, campaign, _METRICS), [campaign]):
        cell, name, low, high = cell_of(row), row["metric"], row["low"], row["high"]
        if name in OF_THE_BUILD:
            least, greatest = cell.sizes.get(name, (low, high))
            cell.sizes[name] = (min(least, low), max(greatest, high))
        elif row["ok"]:
            cell.metrics[name] = Metric(Sample(row["n"], row["mean"], row["sd"]), low, high)
            if row["times"]:
                cell.times[name] = sorted(row["times"])
    return cells
