"""Which rows stand for KEMTLS and for PQTLS. A broken algorithm never does."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from ...planner.sweeps import Result
from ..labels import KEM_PROTOCOL, SIGNATURE_PROTOCOL
from .rows import METRICS, Row, algorithms_of, by_network

RIVALS = (KEM_PROTOCOL, SIGNATURE_PROTOCOL)


class Pair(NamedTuple):
    """Each protocol's fastest row on one network."""

    kemtls: Row
    pqtls: Row

    def result(self, key: str = "time_s") -> Result:
        """The two times, with KEMTLS first."""
        return Result(1000 * self.kemtls[key], 1000 * self.pqtls[key])


def sides(rows: Sequence[Row], standards_first: bool = True) -> list[list[Row]]:
    """Each protocol's timed rows that may lead.

    Mutual and classical rows count only where there are no others. With ``standards_first``, so
    do algorithms that are not standards, if both protocols have a row without them.
    """
    alike = [
        row
        for row in rows
        if row["time_s"] is not None and row["protocol"] in RIVALS and row["status"] != "broken"
    ]
    alike = [row for row in alike if not row["client_auth"]] or alike
    alike = [row for row in alike if not any(one.classical for one in algorithms_of(row))] or alike
    both = [[row for row in alike if row["protocol"] == protocol] for protocol in RIVALS]
    standard = [[row for row in side if row["status"] == "standard"] for side in both]
    return standard if standards_first and all(standard) else both


def leaders(rows: Sequence[Row], standards_first: bool = True) -> list[Row]:
    """The fastest KEMTLS and the fastest PQTLS row, where there is one."""
    return [min(side, key=itemgetter("time_s")) for side in sides(rows, standards_first) if side]


def pairs_of(rows: Sequence[Row], standards_first: bool = True) -> dict[str | None, Pair]:
    """The leaders of each network that has both protocols."""
    best = {network: leaders(some, standards_first) for network, some in by_network(rows).items()}
    return {network: Pair(*both) for network, both in best.items() if len(both) == 2}


def like_for_like(rows: Sequence[Row]) -> dict[str, tuple[int, int]]:
    """For each metric: in how many pairs KEMTLS needs less, and how many pairs there are.

    A pair has the same network, key exchange and CA.
    """
    shared = itemgetter("network", "kex", "ca")
    kemtls, pqtls = sides(rows)
    pairs = [(one, other) for one in kemtls for other in pqtls if shared(one) == shared(other)]
    known = {
        key: [(a[key], b[key]) for a, b in pairs if None not in (a[key], b[key])] for key in METRICS
    }
    return {key: (sum(a < b for a, b in some), len(some)) for key, some in known.items() if some}
