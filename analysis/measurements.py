"""Measurements of a combination, from the papers and from the store, to show beside the model."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from ..data.combination import X509, Combination
from ..data.errors import InputError
from ..data.evidence import Grade
from ..data.row import Row, group_by
from ..data.store import Store, StoreLike, open_store
from ..ingest.records import RunLabels
from ..models.protocols import PROTOCOLS
from ..planner.evaluator import Evaluator
from ..planner.fields import VALUES
from ..planner.own_benchmarks import own_benchmarks
from ..planner.scenario import Scenario
from .labels import LABELLED_PARTS
from .observed import REAL, Run, median_of, read_runs
from .observed.capture_point import at_capture, is_smooth, taken_at
from .observed.matching import is_mutual, known_parts, match, plain_link
from .papers import observed_handshakes
from .tables.cells import combination_of

_FIELD_OF_COLUMN = {
    "traffic_B": "total_B",
    "handshake_ms": "authenticated_ms",
    "peak_memory_B": "ram_B",
}
_ON_ANY_LINK = ("total_B", "ram_B", "heap_B", "flash_B")
_ON_ANY_DEVICE = ("up_B", "down_B", "total_B")
# Only the first runs of each kind keep the details that tell the combinations apart.
_DETAILED = """
    ok AND protocol = $2 AND kex = $3 AND run_id IN
        (SELECT run_id FROM measurements WHERE campaign = $1 AND metric = 'cipher_suite')
"""
_Key = tuple[str | None, ...]
_Found = dict[str, Any]


class Compared(NamedTuple):
    """One measured value, and the prediction of the same thing."""

    field: str
    observed: float
    predicted: float | None
    range: tuple[float, float] | None


class Measurements:
    """Finds the same protocol and algorithms in the same role.

    Each says on which device and link it was taken. Where a source has the scenario's link, its
    other links are left out; where it has not, only the values that no link changes are kept.
    """

    def __init__(self, scenario: Scenario, store: StoreLike) -> None:
        self.scenario = scenario
        self._published: dict[_Key, list[_Found]] = {}
        for paper, combination, device, role, network, values in observed_handshakes():
            if role == scenario.device.role and (network or device == scenario.device.preset):
                about = {"source": paper, "evidence": Grade.PUBLISHED.value, "device": device}
                found = self._published.setdefault(attrgetter(*LABELLED_PARTS)(combination), [])
                found.append(about | {"network": network, **values})
        self.warnings: tuple[str, ...] = ()
        self._recorded: Mapping[str, list[Row]] = {}
        try:
            self._store = _shared(open_store(store).path)
            self._recorded = _recorded(self._store, self._store.version)
        except InputError as error:
            self.warnings = (f"The store's measurements are left out. {error}",)
        self._logged_rows, self._captured_runs = cache(self._read_means), cache(self._read_captures)

    def add_to(self, row: dict[str, Any]) -> dict[str, Any]:
        """Puts the measurements into a prediction's row: campaigns first, then the papers.

        One of the user's own lists the fields that lie ``outside`` the predicted range.
        """
        row["measurements"] = found = list(self._stored(row))
        for one in found:
            if outside := self._outside(row, one):
                one["outside"] = outside
        published = self._published.get(itemgetter(*LABELLED_PARTS)(row), [])
        for of_paper in group_by(published, itemgetter("source")).values():
            found += self._on_the_link(of_paper)
        row["warnings"] += self.warnings
        return row

    def _stored(self, row: Row) -> Iterator[_Found]:
        recorded = self._recorded.get(row["kex"], ())
        for name in dict.fromkeys(one["campaign"] for one in recorded if one["captured"]):
            for runs in self._captured_runs(name, row["protocol"], row["kex"]):
                yield from self._captured(runs, row)
        keys = itemgetter("auth", "client_auth")
        # Logs are recorded on clients.
        for one in recorded if self.scenario.device.role == "client" else ():
            if not one["captured"] and keys(one) == keys(row):
                yield from self._logged(one["campaign"], combination_of(one), row)

    def _logged(self, name: str, labels: RunLabels, row: Row) -> Iterator[_Found]:
        """A log names each end's key, and is taken to use certificates."""
        differs, unconfirmed = match(labels, row, self.scenario.catalogue)
        implied = ("mutual", "credential" if row["credential"] == X509 else None)
        unconfirmed = [part for part in unconfirmed if part not in implied]
        for one in () if differs else self._on_the_link(self._logged_rows(name).get(labels, [])):
            yield one | {"unconfirmed": unconfirmed} if unconfirmed else one

    def _captured(self, runs: list[Run], row: Row) -> Iterator[_Found]:
        """The medians of runs of one kind. A capture mostly shows the keys, and never the CA."""
        first, catalogue = runs[0], self.scenario.catalogue
        differs, unconfirmed = match(first, row, catalogue)
        least_chain_B = row["ca"] and (
            catalogue[row["auth"]].public_key_B + catalogue[row["ca"]].output_B
        )
        # A chain that is smaller than the CA's signature is another CA's.
        if differs or 0 < (median_of(runs, "server_chain_B") or 0) < (least_chain_B or 0):
            return
        values: _Found = {
            "up_B": median_of(runs, "bytes_send"),
            "down_B": median_of(runs, "bytes_received"),
        }
        network, smooth = first.labels.network, [run for run in runs if is_smooth(run)]
        if smooth and self._is_the_link(network):
            model = at_capture(self._evaluator, Combination.of(row), taken_at(first))
            values |= {
                "captured_ms": median_of(smooth, "handshake_ms"),
                "predicted_captured_ms": model and model.handshake_ms,
                "taken_at": taken_at(first),
                "rtt_ms": median_of(smooth, "rtt_ms"),
            }
        yield (
            {"source": first.campaign.name, "evidence": first.evidence.value}
            | {"device": first.campaign.board, "network": network}
            | {"runs": len(runs), "unconfirmed": unconfirmed}
            | {name: value for name, value in values.items() if value is not None}
        )

    def _read_captures(self, campaign: str, protocol: str, kex: str) -> list[list[Run]]:
        kinds: dict[tuple[object, ...], list[Run]] = {}
        for run in read_runs(self._store, self._store.campaign(campaign), _DETAILED, protocol, kex):
            if run.captured and run.evidence in REAL and not run.resumed:
                where = run.labels.network, run.link, taken_at(run)
                kinds.setdefault((*known_parts(run).items(), is_mutual(run), where), []).append(run)
        return list(kinds.values())

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.scenario, own=own_benchmarks(self.scenario, self._store))

    def _outside(self, row: Row, found: _Found) -> list[str]:
        """Another handshake, an emulator or another board says nothing against the prediction."""
        if found["evidence"] != Grade.MEASURED or set(found.get("unconfirmed", ())) - {"ca"}:
            return []
        board = self.scenario.presets.find("devices", found["device"] or "")
        is_own = board is None or self.scenario.device.preset in (board.name, found["source"])
        return [
            one.field
            for one in compared(row, found)
            if one.range and (is_own or one.field in _ON_ANY_DEVICE)
            if one.observed > one.range[1]
            or (one.observed < one.range[0] and one.field != "heap_B")
        ]

    def _read_means(self, name: str) -> dict[RunLabels, list[_Found]]:
        from .tables.campaign import campaign_means

        campaign = self._store.campaign(name)
        found: dict[RunLabels, list[_Found]] = {}
        for row in campaign_means(name, self._store):
            values = {field: row[column] for column, field in _FIELD_OF_COLUMN.items()}
            protocol = PROTOCOLS.get(row["protocol"])
            if row["client_auth"] and protocol and protocol.is_13 and protocol.auth_kind != "kem":
                # Such a client's handshake goes on after it has authenticated the server.
                values["ready_ms"] = values.pop("authenticated_ms")
            values["heap_B"] = None if values["ram_B"] else row["peak_heap_B"]
            found.setdefault(combination_of(row)._replace(network=None), []).append(
                {"source": name, "evidence": str(campaign.evidence), "device": campaign.board}
                | {"network": row["network"], "runs": row["runs"]}
                | {field: value for field, value in values.items() if value is not None}
            )
        return found

    def _is_the_link(self, network: str | None) -> bool:
        return not network or plain_link(network) == plain_link(self.scenario.network.preset)

    def _on_the_link(self, rows: list[_Found]) -> list[_Found]:
        same = [row for row in rows if self._is_the_link(row["network"])]
        if same or not rows:
            return [dict(row) for row in same]
        kept = {name: rows[0][name] for name in _ON_ANY_LINK if name in rows[0]}
        about = {name: rows[0][name] for name in ("source", "evidence", "device")}
        return [about | {"network": None} | kept] if kept else []


@lru_cache(maxsize=8)
def _shared(path: Path) -> Store:
    """One Store a folder, since each starts a database of its own."""
    return open_store(path)


@lru_cache(maxsize=8)
def _recorded(store: Store, _version: str) -> Mapping[str, list[Row]]:
    """What the real campaigns hold, by key exchange, in one state of a store."""
    campaigns = store.campaigns()
    real = [one.name for one in campaigns if one.runs and one.evidence is not Grade.SYNTHETIC]
    sql = f"""
        SELECT DISTINCT campaign, {", ".join(LABELLED_PARTS)},
            file_id IN (SELECT file_id FROM files WHERE format LIKE 'pcap%') AS captured
        FROM runs WHERE ok ORDER BY ALL
    """
    rows: Sequence[Row] = store.rows(sql) if real else ()
    return group_by((row for row in rows if row["campaign"] in real), itemgetter("kex"))


def compared(row: Row, found: Row) -> Iterator[Compared]:
    """Each value of one of a row's ``measurements``, beside the row's own."""
    ranges = row["range"]
    for field, observed in found.items():
        if field == "total_B":
            low, high = map(sum, zip(ranges["up_B"], ranges["down_B"], strict=True))
            yield Compared(field, observed, row["up_B"] + row["down_B"], (low, high))
        elif field == "captured_ms":
            predicted, ends = found.get("predicted_captured_ms"), ranges.get("ready_ms")
            scale = predicted / row["ready_ms"] if predicted and ends else None
            yield Compared(field, observed, predicted, scale and (ends[0] * scale, ends[1] * scale))
        elif field == "heap_B":
            yield Compared(field, observed, None, ranges.get("ram_B"))
        elif field in VALUES:
            yield Compared(field, observed, row[field], ranges.get(field))
