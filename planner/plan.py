"""The migration from what a product ships today, in stages and at each NIST level."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

from ..data.combination import PSK, X509, Combination
from ..data.store import StoreLike
from ..models.protocols import PROTOCOLS
from .fields import Prediction
from .handshakes import pinned, today_of
from .prediction import Predictor
from .scenario import Scenario
from .scenario.tables.handshake import AS_ROOT
from .search import parts
from .search.searcher import Searcher
from .search.space import whole_space

TODAY, KEY_EXCHANGE, FULL, RESEARCH = STAGES = ("today", "key-exchange", "full", "research")
LEVELS = (1, 3, 5)

Keys = dict[str, Any]


class Step(NamedTuple):
    """The best combination of a stage and level, and the scenario that predicts it."""

    stage: str
    level: int
    """The least NIST level asked of its post-quantum parts; 0 for today."""
    prediction: Prediction
    scenario: Scenario


def plan_steps(scenario: Scenario, store: StoreLike = None) -> list[Step]:
    """Today, then each stage at each level. A pre-shared key needs no ``full`` stage."""
    today = Predictor(today_of(scenario), store)
    steps = [Step(TODAY, 0, today.predict(), today.scenario)]
    for stage, staged in _stages(scenario, today):
        steps += _best_steps(stage, staged, store)
    return steps


def stage_scenarios(scenario: Scenario, store: StoreLike = None) -> dict[str, Scenario]:
    """Each stage's scenario, with the parts that it searches left open."""
    today = Predictor(today_of(scenario), store)
    return {TODAY: today.scenario, **dict(_stages(scenario, today))}


def _best_steps(stage: str, scenario: Scenario, store: StoreLike) -> Iterator[Step]:
    searcher, space = Searcher(Predictor(scenario, store)), whole_space(scenario)
    for level in LEVELS:
        enough = parts.at_level(scenario, space, level)
        for wanted in (enough, parts.with_hybrid(scenario, enough)):
            offered = (
                parts.in_library(scenario, wanted)
                if scenario.library.offers
                else wanted._replace(grids=[])
            )
            usable = parts.first_filled(offered, parts.in_final_standards(scenario, wanted), wanted)
            is_open = stage != KEY_EXCHANGE
            best = searcher.best(parts.with_smallest_keys(scenario, usable) if is_open else usable)
            if best is None:
                break
            yield Step(stage, level, best, pinned(scenario, best.combination))
            if scenario.catalogue[best.combination.kex].hybrid:
                break


def _stages(scenario: Scenario, today: Predictor) -> Iterator[tuple[str, Scenario]]:
    now = today.scenario.combination()
    bare = scenario.vary({"handshake": None, "today": None, "energy": None})
    bare = bare.vary({"budget.min_level": max(scenario.budget.min_level, 1)})

    def staged(keys: Keys, post_quantum: str, overrides: Keys) -> Scenario:
        return bare.vary({"handshake": keys, "budget.post_quantum": post_quantum, **overrides})

    keys = dict(today.scenario.given["handshake"]) | {
        "protocol": PROTOCOLS[now.protocol].successor or now.protocol,
        "kex": None,
        "library": scenario.handshake.library,
        "implementation": scenario.handshake.implementation or None,
    }
    yield KEY_EXCHANGE, staged(keys, KEY_EXCHANGE, {})
    new_keys, overhead = _with_new_pki(today, now)
    keys |= new_keys
    if now.credential != PSK:
        yield FULL, staged(keys, "all", overhead)
    # A product without certificates already holds its server's key.
    stored = now.credential != X509
    research = [
        one.name
        for one in PROTOCOLS.values()
        if not one.standard and one.stores_server_key == stored
    ]
    mutual = now.client_auth is not None or now.credential == PSK
    yield (
        RESEARCH,
        staged(
            keys | {"protocol": research, "credential": X509, "mutual": mutual}, "all", overhead
        ),
    )


def _with_new_pki(today: Predictor, now: Combination) -> tuple[Keys, Keys]:
    """Keys that leave the algorithms open, but keep chain depth and certificate content."""
    setup, table = today.costs.setup(now), today.scenario.handshake
    keys: Keys = dict.fromkeys(
        ("auth", "ca", "client_auth", "client_ca", "server_chain_B", "client_chain_B")
    )
    keys["mutual"] = setup.client is not None
    overheads_B = []
    for name, chain, sizes_B in (
        ("intermediates", setup.server, table.server_chain_B),
        ("client_intermediates", setup.client, table.client_chain_B),
    ):
        keys[name] = [AS_ROOT] * (len(chain.below_root) - 1) or None if chain else None
        for one in chain.sent[: len(sizes_B)] if chain else ():
            if one.issuer:
                overheads_B.append(one.size_B - one.key.public_key_B - one.issuer.output_B)
    if not overheads_B:
        return keys, {}
    return keys, {"library.certificate_overhead_B": max(round(fmean(overheads_B)), 0)}
