"""The combinations that a scenario leaves open and its policy allows."""

from collections.abc import Callable, Iterator
from itertools import product, starmap
from math import prod
from operator import contains
from typing import NamedTuple

from ...data import limits
from ...data.algorithms import Algorithm
from ...data.algorithms.policies import COMPOSITE, POLICIES, objections
from ...data.algorithms.types import IMPLEMENTATIONS, NO_KEX
from ...data.combination import PSK, X509, Combination
from ...models.protocols import PROTOCOLS, Protocol
from ..policy import allows_protocol, intermediates_of, is_judged, objection_to
from ..scenario import Scenario
from ..scenario.tables.handshake import UNUSED_KEYS
from ..server import Server

Axis = tuple[str | None, ...]
Grid = tuple[Axis, ...]
"""The choices for each field of a ``Combination``, with one protocol and one credential."""


class Space(NamedTuple):
    """The grids to search, and why choices that the scenario names are missing from them."""

    grids: list[Grid]
    exclusions: list[str]

    @property
    def size(self) -> int:
        """The number of combinations, known without making any."""
        return sum(prod(map(len, grid)) for grid in self.grids)

    def combinations(self) -> Iterator[Combination]:
        """Every combination, TLS 1.3 first."""
        for grid in self.grids:
            yield from starmap(Combination, product(*grid))

    def at(self, place: int) -> Combination:
        """The one at this place of ``combinations``."""
        for grid in self.grids:
            if place < (size := prod(map(len, grid))):
                break
            place -= size
        names = []
        for axis in reversed(grid):
            place, choice = divmod(place, len(axis))
            names.append(axis[choice])
        return Combination._make(reversed(names))

    def holds(self, combination: Combination) -> bool:
        """Whether the combination is one of this space's."""
        return any(all(map(contains, grid, combination)) for grid in self.grids)

    def where(self, keeps: Callable[[str, str], object]) -> "Space":
        """The part of this space whose every field and choice ``keeps`` accepts."""
        grids = [
            tuple(
                tuple(name for name in axis if name is None or keeps(field, name))
                for field, axis in zip(Combination._fields, grid, strict=True)
            )
            for grid in self.grids
        ]
        return self._replace(grids=[grid for grid in grids if all(grid)])


def first_of(grid: Grid) -> Combination:
    """The combination of each axis's first choice."""
    return Combination._make(axis[0] for axis in grid)


def search_space(scenario: Scenario) -> Space:
    """What ``choose`` would search. A search over the limit is refused."""
    space = whole_space(scenario)
    _check(scenario, space)
    return space


def whole_space(scenario: Scenario) -> Space:
    """Every combination that the scenario allows, however many."""
    handshake, budget = scenario.handshake, scenario.budget
    named, server = handshake.protocol, Server(scenario)
    exclusions = [f"{name} is not allowed" for name in named if not allows_protocol(budget, name)]
    barred = [
        f"{name} {objection}"
        for name in intermediates_of(scenario)
        if (objection := objection_to(budget, "ca", scenario.catalogue[name]))
    ]
    grids = [
        _grid(scenario, protocol, credential, exclusions)
        for name, protocol in PROTOCOLS.items()
        if (name in named if named else protocol.searched) and allows_protocol(budget, name)
        for credential in handshake.credential or (X509,)
        if credential in protocol.credentials and not (barred and credential == X509)
    ]
    grids = [part for grid in grids if all(grid) for part in _by_acceptance(server, grid)]
    return Space(grids, list(dict.fromkeys(barred + exclusions)))


def _by_acceptance(server: Server, grid: Grid) -> Iterator[Grid]:
    """Grids whose rows a stated server all accepts, all refuses, or all lets fall back."""
    halves = []
    for part, axis in zip(Combination._fields, grid, strict=True):
        refused = [name for name in axis if server.refuses(str(grid[0][0]), part, name)]
        accepted = tuple(name for name in axis if name not in refused)
        halves.append(filter(None, (accepted, tuple(refused))))
    return product(*halves)


def _grid(scenario: Scenario, protocol: Protocol, credential: str, exclusions: list[str]) -> Grid:
    handshake, budget = scenario.handshake, scenario.budget

    def axis(role: str, kind: str, wanted: object = True) -> Axis:
        if not wanted or role in UNUSED_KEYS[credential]:
            return (None,)
        named: tuple[str, ...] = getattr(handshake, role)
        names = []
        for one in map(scenario.catalogue.get, named) if named else scenario.catalogue:
            if one.kind != kind or (one is NO_KEX and credential != PSK):
                continue
            if protocol.classical_only and not one.classical:
                continue
            if objection := objection_to(budget, role, one):
                exclusions.extend([f"{one.name} {objection}"] if named else [])
            elif named or _is_worth_trying(scenario, role, one):
                names.append(one.name)
        return tuple(names)

    axes = {
        "protocol": (protocol.name,),
        "kex": axis("kex", "kem"),
        "auth": axis("auth", protocol.auth_kind),
        "ca": axis("ca", "signature"),
        "client_auth": axis("client_auth", protocol.auth_kind, handshake.mutual),
        "implementation": handshake.implementation or IMPLEMENTATIONS,
        "credential": (credential,),
        "client_ca": axis("client_ca", "signature", handshake.client_ca),
    }
    return tuple(axes[field] for field in Combination._fields)


def _is_worth_trying(scenario: Scenario, role: str, algorithm: Algorithm) -> bool:
    """A stateful key runs out of signatures, so using one is a decision that no search can take."""
    if algorithm.stateful:
        return False
    if algorithm.family == COMPOSITE and not POLICIES[scenario.budget.policy].wants_composites:
        return False
    return is_judged(scenario.budget, role) or not objections("secure", algorithm, min_level=0)


def _check(scenario: Scenario, space: Space) -> None:
    if space.size > limits.SEARCH_COMBINATIONS:
        raise scenario.error(
            f"the search has {space.size:,} combinations, over the limit of "
            f"{limits.SEARCH_COMBINATIONS:,} (1 million)",
            "List fewer choices of protocol, kex, auth, ca or client_auth in [handshake], or set "
            "a stricter policy or min_level in [budget].",
            "handshake",
        )
