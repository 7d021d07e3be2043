"""The migration from what a product ships today, in stages and at each NIST level.

Every row is the scenario with some overrides, so ``predict`` gives the same numbers.
"""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from statistics import fmean
from typing import NamedTuple

from ..data.algorithms.policies import HASH_BASED, POLICIES
from ..data.algorithms.types import IMPLEMENTATIONS
from ..data.combination import PSK, X509, Combination
from ..data.store import StoreLike
from ..models.protocols import PROTOCOLS, default_protocol
from . import boot
from .buffers import raised_buffers
from .costs import Costs
from .fields import Prediction
from .handshakes import Keys, keys_of, overrides_for, today_of, today_overrides, with_parts, without
from .own_benchmarks import own_benchmarks
from .prediction import Predictor
from .scenario import Scenario
from .scenario import product_shape as shape
from .scenario.product_shape import ROLES, SIZES
from .scenario.tables.handshake import AS_ROOT, UNUSED_KEYS, with_defaults
from .search.ranking import objective_of, rank_key
from .search.space import whole_space
from .server import SUPPORTS, Server

STAGES = ("today", "boot", "key-exchange", "full", "research")
TODAY, BOOT, KEY_EXCHANGE, FULL, RESEARCH = STAGES
LEVELS = (1, 3, 5)

_USUAL_HYBRID = "X25519MLKEM768"
_CREDENTIAL_KEYS = ("credential", "mutual", *UNUSED_KEYS[PSK])
_NO_TRANSITION = dict.fromkeys(("keeps_today", "fallback_kex", "fallback_share"))
_ALGORITHM_KEYS = {f"handshake.{role}" for role in ROLES}


class Step(NamedTuple):
    """One row of a plan."""

    stage: str
    level: int
    """The least NIST level asked of its post-quantum parts; 0 for today."""
    prediction: Prediction
    scenario: Scenario
    """The plan's scenario with ``overrides``."""
    overrides: Keys
    recommended: bool = False


class Migration:
    """The stages of one scenario."""

    def __init__(self, scenario: Scenario, store: StoreLike = None) -> None:
        self.scenario, self._store = scenario, store
        self.server = Server(scenario)
        self._own = own_benchmarks(scenario, store)
        self._today, self._target = keys_of(scenario, TODAY), keys_of(scenario, "handshake")
        self._now = with_defaults(scenario.today, scenario.catalogue)
        self.stages = dict(self._stage_keys())
        """The keys of ``[handshake]`` in each stage after today."""
        self._predictors: dict[str, Predictor] = {}
        self._best = cache(self._best_build)
        self.reached: set[str] = set()
        """The stages that today's handshake has already made. ``steps`` fills it in."""

    @cached_property
    def today(self) -> Step:
        """What the product ships now."""
        return self.predicted(TODAY, 0, today_overrides(self.scenario))

    @cached_property
    def steps(self) -> list[Step]:
        """Today, then each stage at each level."""
        of_handshake = (step for stage in self.stages for step in self._steps_of(stage))
        return [self.today, *self._boot_steps(), *of_handshake]

    def predicted(self, stage: str, level: int, overrides: Keys) -> Step:
        """The row that these overrides give."""
        scenario = self.scenario.vary(overrides)
        # Rows that differ only in their algorithms share simulations, as those of a search do.
        rest = str([one for one in overrides.items() if one[0] not in _ALGORITHM_KEYS])
        if rest not in self._predictors:
            self._predictors[rest] = Predictor(scenario, self._store, self._own)
        prediction = self._predictors[rest].predict(scenario.combination())
        return Step(stage, level, prediction, scenario, overrides)

    def standard_twin(self, research: Step) -> Step | None:
        """TLS 1.3 in the place of a research row: the same transport, level and key exchange."""
        stage = FULL if FULL in self.stages else KEY_EXCHANGE
        same_level = (one for one in self.steps if one[:2] == (stage, research.level))
        if (twin := next(same_level, None)) is None:
            return None
        kex, protocol = research.prediction.combination.kex, default_protocol().name
        combination = twin.prediction.combination._replace(protocol=protocol, kex=kex)
        keys = with_parts(self.stages[stage], combination)
        keys |= _NO_TRANSITION | {"library": research.prediction.library}
        return self.predicted(RESEARCH, research.level, self._accepted(stage, keys))

    def _boot_steps(self) -> list[Step]:
        """Today's handshake with each firmware signature that the policy allows."""
        if not self.scenario.update.bootloader:
            return []
        steps, catalogue = [], self.scenario.catalogue
        for level, keys in boot.candidates(self.scenario):
            step = self.predicted(BOOT, level, self.today.overrides | keys)
            update = step.scenario.update
            step.prediction.available = update.loader.verifies(update.parts(catalogue))
            steps.append(step)
        if boot.has_moved(self.scenario):
            self.reached.add(BOOT)
            return steps
        ranked = sorted(steps, key=lambda one: boot.drawbacks(one.scenario, one.prediction))
        return [one._replace(recommended=one is ranked[0]) for one in steps]

    def _stage_keys(self) -> Iterator[tuple[str, Keys]]:
        """Each stage's ``[handshake]``. An algorithm is left open unless the scenario names it."""
        table, now = self.scenario.handshake, PROTOCOLS[self._now.protocol]
        named = [name for name in table.protocol if PROTOCOLS[name].post_quantum_standard]
        protocol = next(iter(named), now.successor or now.name)
        shared = self._target | {"protocol": protocol, "kex": self._named("kex", "kem")}
        shared["implementation"] = table.implementation or None
        if PROTOCOLS[protocol].on_datagrams:
            shared["tag_B"] = None  # RFC 9147 forbids CCM_8.
        yield KEY_EXCHANGE, shared | {key: self._today.get(key) for key in _CREDENTIAL_KEYS}

        credentials = table.credential or (X509,)
        credential = self._now.credential if self._now.credential in credentials else credentials[0]
        new: Keys = shared | self._new_chains() | {"credential": credential}
        if credential != X509 and POLICIES[self.scenario.budget.policy].needs_certificates:
            new |= {"credential": X509, "mutual": table.mutual or credential == PSK}
        if {new["credential"], self._now.credential} != {PSK}:
            protocol = protocol if PROTOCOLS[protocol].standard else default_protocol().name
            full = new | self._new_keys("signature", new["mutual"]) | {"protocol": protocol}
            yield FULL, full | dict.fromkeys(UNUSED_KEYS[new["credential"]])

        # A product without certificates already holds its server's key.
        research = [
            one.name
            for one in PROTOCOLS.values()
            if not one.standard and one.stores_server_key == (credential != X509)
        ]
        mutual = table.mutual or credential == PSK
        keys = {"protocol": research, "credential": X509, "mutual": mutual}
        yield RESEARCH, new | self._new_keys("kem", mutual) | keys | _NO_TRANSITION

    def _named(self, role: str, kind: str) -> list[str] | None:
        """The post-quantum algorithms of this kind that ``[handshake]`` names for a role."""
        named = map(self.scenario.catalogue.get, getattr(self.scenario.handshake, role))
        return [one.name for one in named if one.kind == kind and not one.classical] or None

    def _new_keys(self, kind: str, mutual: bool) -> Keys:
        """As in a prediction, a CA and a client that are not named follow the server's key."""
        auth = self._named("auth", kind)
        return {
            "auth": auth,
            "ca": self._named("ca", "signature") or self._named("auth", "signature"),
            "client_auth": self._named("client_auth", kind) or auth if mutual else None,
            "client_ca": self._named("client_ca", "signature"),
        }

    def _new_chains(self) -> Keys:
        """The target's chains at their depth, without what describes classical certificates."""
        table, catalogue = self.scenario.handshake, self.scenario.catalogue
        keys: Keys = {}
        is_classical = table.auth and all(catalogue[name].classical for name in table.auth)
        for chain, sizes in SIZES.items():
            names = getattr(table, chain) or [AS_ROOT] * shape.depth_of(vars(table), chain)
            keys[chain] = tuple(
                AS_ROOT if name == AS_ROOT or catalogue[name].classical else name for name in names
            )
            keys[sizes] = None if is_classical else self._target.get(sizes)
        return keys

    def recommended(self, stage: str) -> Step | None:
        """One stage's recommended row, without predicting its other rows."""
        best = self._rows_of(stage)[1]
        return best and self._best(stage, best)

    def _steps_of(self, stage: str) -> list[Step]:
        rows, best = self._rows_of(stage)
        steps = [self._best(stage, one)._replace(level=level) for level, one in rows]
        if best:
            # A combination that is the best at several levels is recommended at the highest.
            place = max(place for place, (_, one) in enumerate(rows) if one == best)
            steps[place] = steps[place]._replace(recommended=True)
        return steps

    def _rows_of(self, stage: str) -> tuple[list[tuple[int, Combination]], Combination | None]:
        """A stage's combinations with their levels, and the one to recommend, if any."""
        left_open = self._overrides(stage, self.stages[stage])
        left_open["budget.min_level"] = max(self.scenario.budget.min_level, 1)
        if not (grids := whole_space(self.scenario.vary(left_open)).grids):
            return [], None
        choices = dict(zip(Combination._fields, grids[0], strict=True))
        rows = [(level, one) for level in LEVELS for one in self._at(level, stage, choices)]
        if stage == RESEARCH or not rows:
            return rows, None
        parts = [part for part in Combination._fields if part != "implementation"]
        if all(getattr(self._now, part) in choices[part] for part in parts):
            self.reached.add(stage)
            return rows, None
        lowest = [one for level, one in rows if level == rows[0][0]]
        return rows, min(lowest, key=lambda one: self._kex_order(one.kex))

    def _at(self, level: int, stage: str, choices: Keys) -> Iterator[Combination]:
        """A level's combinations: with a post-quantum key exchange alone, and with a hybrid."""
        catalogue, parts = self.scenario.catalogue, {part: choices[part][0] for part in choices}
        for role in ROLES[1:] if stage != KEY_EXCHANGE else ():
            if parts[role]:
                if not (names := self._strong_enough(role, choices[role], level)):
                    return
                parts[role] = min(names, key=partial(self._key_order, role))
        names = self._strong_enough("kex", choices["kex"], level)
        for is_hybrid in (False, True):
            if of_kind := [name for name in names if catalogue[name].hybrid == is_hybrid]:
                yield Combination(**parts | {"kex": min(of_kind, key=self._kex_order)})

    def _strong_enough(self, role: str, names: tuple[str, ...], level: int) -> list[str]:
        """Those that reach the level and, unless the scenario names them, today's."""
        catalogue, now = self.scenario.catalogue, getattr(self._now, role)
        if now and not getattr(self.scenario.handshake, role):
            level = max(level, catalogue[now].level or 0)
        return [name for name in names if (catalogue[name].level or 1) >= level]

    def _kex_order(self, name: str) -> tuple[object, ...]:
        """Today's; else a hybrid that the library has and the server takes with least change."""
        one = self.scenario.catalogue[name]
        support = self.server.need(self.stages[KEY_EXCHANGE]["protocol"], "kex", name).support
        effort = min(SUPPORTS.index(support), SUPPORTS.index("unknown")) if one.hybrid else 0
        standing = (name != self._now.kex, not one.hybrid, *self._standing("kex", name))
        return (*standing, effort, name != _USUAL_HYBRID, one.level or 0, one.public_key_B)

    def _key_order(self, role: str, name: str) -> tuple[object, ...]:
        """Not hash-based, and of the lowest level. Then the smallest, or the fastest to sign."""
        one = self.scenario.catalogue[name]
        own_key = "auth" if self.scenario.device.role == "server" else "client_auth"
        cycles = one.implementation("fast").cycles[1] if role == own_key else 0
        is_large = one.family in HASH_BASED
        return (*self._standing(role, name), is_large, one.level or 0, cycles or 0, one.output_B)

    def _standing(self, role: str, name: str) -> tuple[bool, bool]:
        """Sorts first what has a final standard, and then what a library has."""
        one = self.scenario.catalogue[name]
        offered = any(shape.is_offered(offers, one, role) for offers in self._libraries.values())
        return one.status != "standard", not offered

    @cached_property
    def _libraries(self) -> dict[str, tuple[str, ...]]:
        """What the product's own library offers, and then the one to switch to."""
        scenario, found, target = self.scenario, {}, self.scenario.handshake.library
        is_named = "library" in scenario.given.get("handshake", {})
        own = scenario.handshake if is_named else scenario.today
        for name in (own.library, shape.POST_QUANTUM_LIBRARY):
            of_preset = shape.offers_of(scenario.presets, name)
            found[name] = scenario.library.offers if name == target else of_preset
        return found

    def _best_build(self, stage: str, combination: Combination) -> Step:
        """The fast code, unless it is short of memory and the small-stack code does better."""
        builds = self.scenario.handshake.implementation or IMPLEMENTATIONS
        first, *others = (
            combination._replace(implementation=one) for one in IMPLEMENTATIONS if one in builds
        )
        overrides, scenario = self._shipped(stage, first), self.scenario
        limits_KiB = filter(None, (scenario.budget.ram_KiB, scenario.device.ram_KiB))
        ram_B = Costs(scenario.vary(overrides), self._own).full(first).footprint.ram_B or 0
        is_over = any(ram_B > 1024 * limit_KiB for limit_KiB in limits_KiB)
        found = [] if others and is_over else [self.predicted(stage, 0, overrides)]
        if is_over or _is_short_of_memory(found[0].prediction):
            found += [self.predicted(stage, 0, self._shipped(stage, one)) for one in others]
        return min(found, key=lambda one: rank_key(one.prediction, objective_of(scenario)))

    def _shipped(self, stage: str, combination: Combination) -> Keys:
        """Its overrides: on a library that has it, and with today's handshake kept."""
        catalogue, now = self.scenario.catalogue, self._now
        lacks = {
            name: len([*shape.not_offered(offers, combination, catalogue)])
            for name, offers in self._libraries.items()
        }
        keys = with_parts(self.stages[stage], combination)
        keys["library"] = min(lacks, key=lacks.__getitem__)
        if stage != RESEARCH and combination._replace(implementation=now.implementation) != now:
            keys.setdefault("keeps_today", True)
            if combination.kex != now.kex and catalogue[now.kex].components and keys["keeps_today"]:
                keys.setdefault("fallback_kex", now.kex)
        return self._accepted(stage, keys)

    def _accepted(self, stage: str, keys: Keys) -> Keys:
        """The overrides of one handshake, with a server that takes it and buffers that hold it."""
        overrides = self._overrides(stage, keys)
        scenario = self.scenario.vary(overrides)
        combination = scenario.combination()
        if self.server.can_refuse and Server(scenario).lacking(combination):
            overrides["server.upgraded"] = True
            scenario = self.scenario.vary(overrides)
        return overrides | raised_buffers(Costs(scenario, self._own), combination)

    def _overrides(self, stage: str, keys: Keys) -> Keys:
        scenario = self.scenario
        found = overrides_for(scenario, self._today, keys)
        if keys["library"] != scenario.handshake.library:
            found |= without(scenario, "library", kept=["certificate_overhead_B"])
        judged = KEY_EXCHANGE if stage == KEY_EXCHANGE else "all"
        if judged != scenario.budget.post_quantum:
            found["budget.post_quantum"] = judged
        if scenario.update.bootloader:
            # The boot stage answers for these. A handshake's step does not change the bootloader.
            found |= {f"budget.{key}": None for key in boot.LIMITS if getattr(scenario.budget, key)}
        if scenario.energy.given and scenario.measures_target:
            # With a table [today], a measurement describes today: so carry it over.
            energy = scenario.energy
            covered = {"report_mJ": energy.report_mJ or energy.covers == "report"}
            covered["handshake_mJ"] = energy.handshake_mJ or not covered["report_mJ"]
            found |= without(scenario, "energy")
            for field in filter(covered.get, covered):
                found[f"energy.{field}"] = getattr(self.today.prediction, field)
        return found | ({} if stage == KEY_EXCHANGE else self._certificate_content)

    @cached_property
    def _certificate_content(self) -> Keys:
        """New certificates hold as much beside key and signature as today's do."""
        setup, table = Costs(today_of(self.scenario)).setup(self._now), self.scenario.today
        sized = ((setup.server, table.server_chain_B), (setup.client, table.client_chain_B))
        overheads_B = [
            one.size_B - one.key.public_key_B - one.issuer.output_B
            for chain, sizes_B in sized
            for one in (chain.sent[: len(sizes_B)] if chain else ())
            if one.issuer
        ]
        if not overheads_B or self.scenario.figure("library.certificate_overhead_B").given:
            return {}
        return {"library.certificate_overhead_B": max(round(fmean(overheads_B)), 0)}


def _is_short_of_memory(prediction: Prediction) -> bool:
    return "ram_KiB" in prediction.too_close or (prediction.margins_pct.get("flash_KiB") or 0) < 0
