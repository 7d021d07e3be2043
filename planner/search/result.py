"""The result of a search: the ranking, what can ship, and the alternatives to it."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import count, islice
from threading import RLock
from typing import TYPE_CHECKING

from ...data.collector import collector_paused
from ...data.notice import Notice, warning
from ...data.store import StoreLike
from ...models.protocols import PROTOCOLS
from ..fields import Prediction
from ..handshakes import today_of
from ..prediction import Predictor
from ..scenario import Scenario
from ..server import Server
from . import parts
from .ranking import PASSING, Row, costs_of, pareto_front
from .searcher import Progress, Searcher
from .space import Space, first_of, search_space
from .what_if import NearestMiss, WhatIf

if TYPE_CHECKING:
    from .best_first import BestFirst

_MUCH_LESS = 0.9


class Ranking:
    """Every allowed combination, best first. With ``top``, rows are predicted only on demand."""

    def __init__(
        self,
        scenario: Scenario,
        store: StoreLike = None,
        top: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.scenario, self._store, self._top = scenario, store, top
        self._space = space = search_space(scenario)
        self.searched_count = space.size
        """How many combinations the scenario allows."""
        self.exclusions = space.exclusions
        """Why the policy ruled out choices that the scenario names."""
        self._searcher = searcher = Searcher(Predictor(scenario, store))
        self.objective = searcher.objective
        """The field that orders what passes: ``report_mJ``, ``total_p95_ms`` or ``response_ms``."""
        self._bounded: BestFirst | None = None
        self._unranked: Iterator[Prediction] | None = None
        self._rows: list[Row] = []
        self._lock = RLock()
        if not (top and space.grids):
            with collector_paused():
                self._unranked = iter(searcher.rank_whole(space, progress))
                self.first_rows(space.size)

    def first_rows(self, wanted: int) -> list[Row]:
        """The start of the ranking. Each row is a prediction, with ``rank`` and ``pareto``."""
        with self._lock, collector_paused():
            if self._unranked is None:
                self._bounded = self._searcher.bounded(self._space)
                self._unranked = self._bounded.ranked()
            more = list(islice(self._unranked, max(wanted - len(self._rows), 0)))
            costs = list(map(costs_of, more))
            front = pareto_front(costs)
            if self._bounded:
                front = {point for point in front if not self._bounded.is_beaten(point)}
            for rank, prediction, point in zip(count(len(self._rows) + 1), more, costs):
                self._rows.append(self._row(prediction) | {"rank": rank, "pareto": point in front})
            return self._rows[:wanted]

    @cached_property
    def rows(self) -> list[Row]:
        """All rows; with ``top``, at least that many, and all that pass."""
        wanted = self._top or self.searched_count
        while wanted < self.searched_count and self.first_rows(wanted)[-1]["passes"]:
            wanted *= 2
        return self.first_rows(wanted)

    @cached_property
    def passes(self) -> bool:
        """Whether any combination meets every limit."""
        shown = filter(None, (self.shippable, *self.alternatives))
        if any(row["passes"] for row in shown):
            return True
        return self._searcher.best(self._space, PASSING, ranged=False) is not None

    @cached_property
    def shippable(self) -> Row | None:
        """The best that the library has, or else that standards define. It may fail."""
        return self._row(self._lead) if self._lead else None

    @cached_property
    def alternatives(self) -> list[Row]:
        """Other choices than ``shippable``, each with the ``reason`` to pick it."""
        if self._lead is None:
            return []
        found: dict[object, Row] = {self._lead.combination: {}}
        for reason, one in _alternatives(self._searcher, self._space, self._lead):
            if one and one.combination not in found:
                found[one.combination] = self._row(one) | {"reason": reason}
        return list(found.values())[1:]

    @cached_property
    def baseline(self) -> Row:
        """The prediction of ``[today]``, or of classical algorithms in the same product."""
        return self._row(Predictor(today_of(self.scenario), self._store).predict())

    @cached_property
    def nearest_miss(self) -> NearestMiss | None:
        """Set where nothing passes and the first row's limited values are all known."""
        return next((self.what_if(row).nearest_miss for row in self.first_rows(1)), None)

    def what_if(self, row: Row) -> WhatIf:
        """Variations on one of the rows."""
        return WhatIf(self.scenario, row, self._store)

    @cached_property
    def _lead(self) -> Prediction | None:
        return _pick(self._searcher, shippable_part(self.scenario, self._space))

    def _row(self, prediction: Prediction) -> Row:
        return prediction.row()

    def search_notices(self) -> Iterator[Notice]:
        """What the scenario names, but the search cannot use as meant."""
        handshake, policy = self.scenario.handshake, self.scenario.budget.policy
        if self.exclusions and self.searched_count:
            yield warning("left-out-by-policy", policy=policy, reasons="; ".join(self.exclusions))
        for sizes, key in (("server_chain_B", "auth"), ("client_chain_B", "client_auth")):
            is_open = len(getattr(handshake, key)) != 1 or len(handshake.ca) > 1
            if getattr(handshake, sizes) and (
                is_open or not (handshake.ca or handshake.credential)
            ):
                yield warning("sizes-fixed", key=sizes, role=key)


def shippable_part(scenario: Scenario, space: Space) -> Space:
    """What the library has; failing that, what standards define; failing that, anything.

    What a stated server refuses is left out, if anything else remains. It would only fall back.
    """
    server = Server(scenario)
    grids = [
        grid for grid in space.grids if not server.can_refuse or not server.lacking(first_of(grid))
    ]
    space = parts.first_filled(space._replace(grids=grids), space)
    standard = parts.with_protocols(space, lambda one: one.post_quantum_standard)
    return parts.first_filled(
        parts.available(scenario, space),
        parts.in_final_standards(scenario, standard),
        standard,
        space,
    )


def _pick(searcher: Searcher, space: Space) -> Prediction | None:
    """The best row without hash-based signatures. If it fails, their lowest level may pass."""
    scenario = searcher.predictor.scenario
    usual = parts.without_hash_based(scenario, space)
    best = searcher.best(usual)
    if best is None or best.passes or usual.size == space.size:
        return best
    near = parts.at_lowest_levels(scenario, parts.like(space, best.combination, "kex"))
    return searcher.best(near, PASSING) or best


def _alternatives(
    searcher: Searcher, space: Space, lead: Prediction
) -> Iterator[tuple[str, Prediction | None]]:
    """Each reason to pick something else than ``lead``, and the best combination for it."""
    scenario, best = searcher.predictor.scenario, partial(_pick, searcher)
    for protocol in PROTOCOLS.values():
        if not protocol.standard:
            research = parts.with_protocols(space, protocol.__eq__)
            research = parts.first_filled(parts.in_library(scenario, research), research)
            yield (
                f"what {protocol.label} would give",
                best(parts.like(research, lead.combination, "kex", "ca")),
            )
    shippable = shippable_part(scenario, space)
    yield "only final standards", best(parts.in_final_standards(scenario, shippable))
    yield "a hybrid key exchange", best(parts.with_hybrid(scenario, shippable))
    for level in (3, 5):
        yield f"NIST level {level}", best(parts.at_level(scenario, shippable, level))
    others = parts.with_protocols(space, lambda one: one.post_quantum_standard)
    others = parts.without_hash_based(scenario, parts.at_lowest_levels(scenario, others))
    until = PASSING
    if lead.outcome == "passes":
        until = (0, 0, 0, _MUCH_LESS * (getattr(lead, searcher.objective) or 0))
    standard = searcher.best(parts.like(others, lead.combination, "kex"), until)
    if standard and (not lead.passes or _saves(standard, lead, searcher.objective)):
        yield "the best in any library", standard
    same = lead.combination._asdict()
    other = best(space.where(lambda key, name: (name == same[key]) != (key == "implementation")))
    for field, reason in (("ram_B", "less RAM"), ("crypto_ms", "less CPU time")):
        if other and _saves(other, lead, field):
            yield reason, other


def _saves(one: Prediction, lead: Prediction, field: str) -> bool:
    cost, lead_cost = getattr(one, field), getattr(lead, field)
    return bool(cost and lead_cost and cost < _MUCH_LESS * lead_cost)
