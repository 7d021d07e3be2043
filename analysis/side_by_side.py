"""KEMTLS beside PQTLS: published, recorded and predicted handshakes as rows of one shape."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from operator import itemgetter
from threading import Lock
from typing import Any, NamedTuple

from ..data.algorithms import Algorithm, find_algorithm
from ..data.errors import InputError
from ..data.evidence import Grade, weakest
from ..data.row import group_by
from ..data.store import Store
from ..models.protocols import PROTOCOLS
from ..planner.evaluator import Evaluator
from ..planner.prediction import Predictor
from ..planner.scenario import Scenario, load_scenario
from ..planner.search.ranking import pareto_front
from ..planner.sweeps import Result, connection_obstacles, lead_error_pct
from .labels import KEM_PROTOCOL, LABELLED_PARTS, SIGNATURE_PROTOCOL, algorithm_names
from .tables import PUBLISHED, campaign_tables
from .tables.contents import readable_campaigns

Row = dict[str, Any]

NETWORKS = {
    "broadband": "Broadband",
    "lte-m": "LTE-M",
    "nb-iot": "NB-IoT",
    "lte-m-live": "Live LTE-M",
    "nb-iot-live": "Live NB-IoT",
}
CUSTOM = "custom"
"""The network of a row that was predicted for a link of the user's own."""
STATUSES = (
    *("standard", "selected", "candidate", "research", "classical", "superseded", "eliminated"),
    *("unknown", "broken"),
)
"""From best to worst. A combination has the worst of its algorithms'."""


class Metric(NamedTuple):
    """A value in the unit that people read, and the column of the tables that it comes from."""

    name: str
    unit: str
    column: str

    @property
    def label(self) -> str:
        """The name with the unit."""
        return f"{self.name} ({self.unit})"


METRICS = {
    "time_s": Metric("Time", "s", "handshake_ms"),
    "traffic_kB": Metric("Traffic", "kB", "traffic_B"),
    "memory_kB": Metric("Memory", "kB", "peak_memory_B"),
    "code_kB": Metric("PQ code", "kB", "pqc_code_B"),
}


def network_label(network: str | None) -> str:
    """What people call a network."""
    return NETWORKS.get(network or "", network or "an unnamed network")


def by_network(rows: Sequence[Row]) -> dict[str | None, list[Row]]:
    """The rows of each network, with the known networks first."""
    found = group_by(rows, itemgetter("network"))
    return {network: found[network] for network in (*NETWORKS, *found) if network in found}


def identity_of(row: Mapping[str, Any]) -> str:
    """Names a combination on every network, in a form that fits a URL."""
    return "~".join(row.get(part) or "" for part in (*LABELLED_PARTS, "campaign"))


def algorithms_of(row: Mapping[str, Any]) -> list[Algorithm]:
    """Those of a row's algorithms that the catalogue knows."""
    return list(filter(None, map(find_algorithm, algorithm_names(row))))


def _status_of(name: str) -> str:
    algorithm = find_algorithm(name)
    if algorithm is None:
        return "unknown"
    return "classical" if algorithm.classical else algorithm.status


def shaped(row: Mapping[str, Any], warnings: Sequence[str] = ()) -> Row:
    """A row of the tables with its identity, status, and values in seconds and kilobytes."""
    statuses = map(_status_of, algorithm_names(row))
    return {
        "id": identity_of(row),
        **{name: row.get(name) for name in ("campaign", *LABELLED_PARTS, "network")},
        "status": max(statuses, key=STATUSES.index, default="unknown"),
        **{
            key: None if row.get(metric.column) is None else row[metric.column] / 1000
            for key, metric in METRICS.items()
        },
        **{name: row.get(name) for name in ("handshake_cycles", "runs", "evidence", "source")},
        "ready_s": row.get("ready_ms") and row["ready_ms"] / 1000,
        "warnings": list(warnings),
    }


def filtered(
    rows: Iterable[Row], algorithms: Collection[str] = (), statuses: Collection[str] = ()
) -> list[Row]:
    """The rows of one of ``statuses`` that use only ``algorithms``.

    Naming no KEM allows every KEM, and naming no signature every signature.
    """
    named = set(filter(None, map(find_algorithm, algorithms)))
    kinds = {algorithm.kind for algorithm in named}
    return [
        row
        for row in rows
        if (not statuses or row["status"] in statuses)
        and all(one in named or one.kind not in kinds for one in algorithms_of(row))
    ]


def mark_pareto(rows: Sequence[Row], across: str) -> list[Row]:
    """``rows``, fastest first, with ``pareto`` set where none beats them in time and ``across``.

    Only rows of one campaign, and of the same kind of authentication, compete. Broken ones do not.
    """

    def costs(row: Row) -> tuple[float, ...]:
        return (row["time_s"], row[across], 0, 0, 0)

    known = [row for row in rows if None not in costs(row) and row["status"] != "broken"]
    best = set()
    for rivals in group_by(known, lambda row: (row["campaign"], bool(row["client_auth"]))).values():
        front = pareto_front(list(map(costs, rivals)))
        best |= {row["id"] for row in rivals if costs(row) in front}
    marked = [row | {"pareto": row["id"] in best} for row in rows]
    return sorted(marked, key=lambda row: (row["time_s"] is None, row["time_s"]))


RIVALS = (KEM_PROTOCOL, SIGNATURE_PROTOCOL)


class Pair(NamedTuple):
    """Each protocol's fastest row on one network."""

    kemtls: Row
    pqtls: Row

    def result(self, key: str = "time_s") -> Result:
        """The two times, with KEMTLS first."""
        return Result(1000 * self.kemtls[key], 1000 * self.pqtls[key])

    def winner(self, key: str = "time_s") -> int | None:
        """0 for KEMTLS and 1 for PQTLS. None for a tie, or a predicted lead within its error."""
        result, is_predicted = self.result(key), self.kemtls["campaign"] == MODELLED
        is_close = is_predicted and abs(result.lead_pct or 0) < lead_error_pct(RIVALS)
        return None if is_close else result.winner


def sides(rows: Sequence[Row]) -> list[list[Row]]:
    """Each protocol's timed rows that may lead.

    Mutual and classical rows count only where there are no others. So do algorithms
    that are not standards, if both protocols have a row without them.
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
    return standard if all(standard) else both


def leaders(rows: Sequence[Row]) -> list[Row]:
    """The fastest KEMTLS and the fastest PQTLS row, where there is one."""
    return [min(side, key=itemgetter("time_s")) for side in sides(rows) if side]


def pairs_of(rows: Sequence[Row]) -> dict[str | None, Pair]:
    """The leaders of each network that has both protocols."""
    best = {network: leaders(some) for network, some in by_network(rows).items()}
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


MODELLED = "(today's algorithms)"

_PREDICTING = Lock()
_BOARD = "efm32gg11"
_KEMS = ("ML-KEM-512", "ML-KEM-768", "ML-KEM-1024")
_SIGNATURES = ("ML-DSA-44", "ML-DSA-65", "Falcon-512")
_PAPER_FIRMWARE = {"handshake.library": "gonzalez2022"}
_SHOWN_FIELDS = ("authenticated_ms", "up_B", "ram_B", "flash_B")


def source_grades(store: Store) -> dict[str, Grade]:
    """Each source's grade: today's algorithms, the user's newest first, the paper, the bundled."""
    recorded = [one for one in reversed(readable_campaigns(store)) if one.runs]
    own, bundled = (
        {one.name: one.evidence for one in recorded if one.bundled == wanted}
        for wanted in (False, True)
    )
    return {MODELLED: Grade.MODELLED, **own, PUBLISHED: Grade.PUBLISHED, **bundled}


def source_rows(source: str, store: Store) -> list[Row]:
    """One row a combination and network."""
    if source == MODELLED:
        # A page's panels ask at the same time, and each would predict every row.
        with _PREDICTING:
            return _todays_rows()
    return [shaped(row) for row in campaign_tables(source, store).rows]


@cache
def link_of(network: str) -> tuple[float, float, float]:
    """The RTT in ms, and the rates down and up in kbit/s, of one of ``NETWORKS``."""
    link = Evaluator(_scenario({"preset": network})).link
    return link.rtt_ms, link.down_kbps, link.up_kbps


def predicted_row(row: Mapping[str, Any], link: Mapping[str, Any]) -> Row:
    """What the model gives for ``row``'s combination on the paper's board and another link.

    ``link`` holds keys of a scenario's ``[network]``. A row of the paper keeps its firmware.
    The row's ``warnings`` are those that this link causes.
    """
    if not all(row[part] for part in ("protocol", "kex", "auth")):
        problem = "A handshake that does not name its protocol and algorithms cannot be predicted"
        raise InputError(problem, "Pin another.")
    firmware = _PAPER_FIRMWARE if row["campaign"] == PUBLISHED else {}
    keys = {"handshake": {part: row[part] for part in LABELLED_PARTS}, **firmware}
    predicted, usual = (
        _predicted(Predictor(scenario), scenario)
        for scenario in (_scenario(link).vary(keys), _scenario({}).vary(keys))
    )
    warnings = [text for text in predicted["warnings"] if text not in usual["warnings"]]
    return shaped(predicted | {"campaign": row["campaign"], "network": CUSTOM}, warnings)


def _scenario(link: Mapping[str, Any]) -> Scenario:
    return load_scenario({"device": {"preset": _BOARD}, "network": link})


@cache
def _todays_rows() -> list[Row]:
    rows = []
    for network in NETWORKS:
        scenario = _scenario({"preset": network})
        predictor = Predictor(scenario)
        for protocol in (KEM_PROTOCOL, SIGNATURE_PROTOCOL):
            keys = _KEMS if PROTOCOLS[protocol].auth_kind == "kem" else _SIGNATURES
            for parts in product([protocol], _KEMS, keys, _SIGNATURES):
                one = scenario.vary({"handshake": dict(zip(LABELLED_PARTS, parts, strict=False))})
                row = _predicted(predictor, one) | {"campaign": MODELLED, "network": network}
                rows.append(shaped(row, row["obstacles"]))
    return rows


def _predicted(predictor: Predictor, scenario: Scenario) -> Row:
    """A prediction under the tables' column names, timed as the harness times a handshake."""
    combination = scenario.combination()
    row = predictor.predict(combination).row()
    grades = filter(None, map(row["evidence"].get, _SHOWN_FIELDS))
    return row | {
        "handshake_ms": None if connection_obstacles(row) else row["authenticated_ms"],
        "traffic_B": row["up_B"] + row["down_B"],
        "peak_memory_B": row["ram_B"],
        "pqc_code_B": predictor.evaluator.costs.full(combination).footprint.code_B,
        "evidence": weakest(map(Grade, grades)).value,
        "source": f"predicted for the {_BOARD} with the library {scenario.handshake.library}",
    }
