"""The store's captured handshakes that may be of a predicted combination."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from ...data.store import Store
from ...planner.costs import Costs
from ...planner.own_benchmarks import own_benchmarks
from ...planner.scenario import Combination, Scenario
from .capture_point import at_capture, is_smooth, taken_at
from .loading import read_runs
from .matching import PARTS, is_mutual, known_parts, plain_link
from .types import REAL, Run, median_of

# Only the first runs of each kind keep the details that tell the combinations apart.
_DETAILED = """
    ok AND protocol = $2 AND kex = $3 AND run_id IN
        (SELECT run_id FROM measurements WHERE campaign = $1 AND metric = 'cipher_suite')
"""


class Captured:
    """A capture shows the protocol and the key exchange, mostly the keys, and never the CA."""

    def __init__(self, scenario: Scenario, store: Store) -> None:
        self._scenario, self._store = scenario, store
        self._kinds = cache(self._read_kinds)

    def of(self, campaign: str, row: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
        """Medians for each kind of run. ``unconfirmed`` lists what the packets do not show."""
        for runs in self._kinds(campaign, row["protocol"], row["kex"]):
            first, known = runs[0], known_parts(runs[0])
            if not self._may_be(runs, row):
                continue
            unconfirmed = [part for part in PARTS if row[part] and part not in known]
            unconfirmed += ["mutual"] * (is_mutual(first) is None and bool(row["auth"]))
            values = {
                "up_B": median_of(runs, "bytes_send"),
                "down_B": median_of(runs, "bytes_received"),
                **self._times(runs, row),
            }
            yield (
                {"source": campaign, "evidence": first.evidence.value}
                | {"device": first.campaign.board, "network": first.labels.network}
                | {"runs": len(runs), "unconfirmed": unconfirmed}
                | {name: value for name, value in values.items() if value is not None}
            )

    def _read_kinds(self, campaign: str, protocol: str, kex: str) -> list[list[Run]]:
        kinds: dict[tuple[object, ...], list[Run]] = {}
        for run in read_runs(self._store, self._store.campaign(campaign), _DETAILED, protocol, kex):
            if run.captured and run.evidence in REAL and not run.resumed:
                kind = (
                    *known_parts(run).items(),
                    is_mutual(run),
                    run.labels.network,
                    taken_at(run),
                )
                kinds.setdefault(kind, []).append(run)
        return list(kinds.values())

    def _may_be(self, runs: Sequence[Run], row: Mapping[str, Any]) -> bool:
        if any(row[part] != name for part, name in known_parts(runs[0]).items()):
            return False
        if row["auth"] and is_mutual(runs[0]) not in (None, bool(row["client_auth"])):
            return False
        # A chain that is smaller than the CA's signature is another CA's.
        chain_B, catalogue = median_of(runs, "server_chain_B"), self._scenario.catalogue
        if chain_B and row["ca"]:
            return chain_B >= catalogue[row["auth"]].public_key_B + catalogue[row["ca"]].output_B
        return True

    def _times(self, runs: Sequence[Run], row: Mapping[str, Any]) -> dict[str, Any]:
        """The time at the capture point, and the model's for the same place."""
        network, smooth = runs[0].labels.network, [run for run in runs if is_smooth(run)]
        if not smooth or (
            network and plain_link(network) != plain_link(self._scenario.network.preset)
        ):
            return {}
        place = taken_at(smooth[0])
        model = at_capture(self._costs, Combination.of(row), place)
        return {
            "captured_ms": median_of(smooth, "handshake_ms"),
            "predicted_captured_ms": model and model.handshake_ms,
            "taken_at": place,
            "rtt_ms": median_of(smooth, "rtt_ms"),
        }

    @cached_property
    def _costs(self) -> Costs:
        return Costs(self._scenario, own_benchmarks(self._scenario, self._store))
