"""What a reader hands to the store. Line numbers count from 1."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

Blocks = Iterable[tuple[int, str]]
"""A text in pieces of whole lines, each with the number of its first line."""


class RunLabels(NamedTuple):
    """What a file says of a run: parts of a combination, and the link. None where it is silent."""

    protocol: str | None = None
    kex: str | None = None
    auth: str | None = None
    client_auth: str | None = None
    ca: str | None = None
    network: str | None = None


class Measurement(NamedTuple):
    """One metric of a run. ``value`` is None where ``text`` is no number."""

    metric: str
    value: float | None
    text: str
    line: int


@dataclass(slots=True)
class Run:
    """One handshake. ``status`` is ok, failed, cut-off or reset."""

    line: int
    status: str
    measurements: list[Measurement]
    combination: RunLabels = field(default_factory=RunLabels)
    run: int | None = None
    note: str | None = None


class Size(NamedTuple):
    """A share of a build. The rows of one file add up to its totals."""

    library: str | None
    object: str | None
    symbol: str | None
    section: str | None
    group: str
    flash_B: int | None
    ram_B: int | None
    line: int | None


class Primitive(NamedTuple):
    """One value of an algorithm's benchmark. ``metric`` ends in its unit."""

    algorithm: str
    implementation: str | None
    operation: str | None
    metric: str
    value: float
    line: int


class PowerEvent(NamedTuple):
    """A burst in a power trace, such as one handshake."""

    start_s: float
    duration_s: float
    charge_mC: float
    energy_mJ: float | None
    peak_mA: float
    gap_s: float
    line: int | None


class UnreadRows(Protocol):
    """Lines of a table that are not parsed yet."""

    def runs(self) -> list[Run]:
        """Parse them, one by one."""


@dataclass(slots=True)
class Reading:
    """Everything that one file holds.

    ``totals`` are values of the whole file, such as ``flash_B`` and ``ram_B``; one that the
    file cannot tell is None. ``listing`` is the text that the store keeps in place of a packet
    capture. Of a file that ``is_text``, it keeps the content. ``rows`` are more runs, in a batch
    of a long table. A batch that others follow is not ``is_last``, and holds only runs.
    """

    format: str
    runs: list[Run] = field(default_factory=list)
    sizes: list[Size] = field(default_factory=list)
    primitives: list[Primitive] = field(default_factory=list)
    power_events: list[PowerEvent] = field(default_factory=list)
    totals: dict[str, float | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    listing: str | None = None
    is_text: bool = True
    is_last: bool = True
    rows: "UnreadRows | None" = None
