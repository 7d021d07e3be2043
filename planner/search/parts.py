"""Parts of a search space that mean something to a product."""

from collections.abc import Callable

from ...data.algorithms import Algorithm
from ...data.algorithms.policies import HASH_BASED
from ...data.combination import Combination
from ...models.protocols import PROTOCOLS, Protocol
from ..policy import is_judged, offers
from ..scenario import Scenario
from ..scenario.product_shape import ROLES, is_offered
from .space import Space

_KEYS = ROLES[1:]


def with_protocols(space: Space, keeps: Callable[[Protocol], object]) -> Space:
    """The part whose protocol ``keeps`` accepts."""
    return space.where(lambda field, name: field != "protocol" or keeps(PROTOCOLS[name]))


def with_algorithms(
    scenario: Scenario, space: Space, keeps: Callable[[str, Algorithm], object]
) -> Space:
    """The part whose every algorithm ``keeps`` accepts in its role."""
    return space.where(
        lambda role, name: role not in ROLES or keeps(role, scenario.catalogue[name])
    )


def at_level(scenario: Scenario, space: Space, level: int) -> Space:
    """The part whose post-quantum algorithms reach a NIST level."""
    return with_algorithms(
        scenario,
        space,
        lambda role, one: not is_judged(scenario.budget, role) or (one.level or 0) >= level,
    )


def with_hybrid(scenario: Scenario, space: Space) -> Space:
    """The part whose key exchange is a hybrid."""
    return with_algorithms(scenario, space, lambda role, one: role != "kex" or one.hybrid)


def in_final_standards(scenario: Scenario, space: Space) -> Space:
    """The part whose algorithms are in final standards, or are hybrids of such."""
    return with_algorithms(
        scenario, space, lambda _, one: all(part.status == "standard" for part in one.components)
    )


def in_library(scenario: Scenario, space: Space) -> Space:
    """The part whose algorithms the library has, whatever the protocol."""
    return with_algorithms(
        scenario, space, lambda role, one: is_offered(scenario.library.offers, one, role)
    )


def available(scenario: Scenario, space: Space) -> Space:
    """The part whose protocol, credential and algorithms the library has together."""
    offered = in_library(scenario, space).where(
        lambda field, name: field not in ("protocol", "credential") or offers(scenario, name)
    )
    modern = with_protocols(offered, lambda one: one.post_quantum_standard)
    older = with_protocols(offered, lambda one: one.standard and not one.post_quantum_standard)
    classical = with_algorithms(scenario, older, lambda _, one: one.classical)
    return space._replace(grids=modern.grids + classical.grids)


def at_lowest_levels(scenario: Scenario, space: Space) -> Space:
    """The part that authenticates with each family's lowest level."""
    lowest: dict[str, int] = {}
    for grid in space.grids:
        for role, axis in zip(Combination._fields, grid, strict=True):
            for one in (scenario.catalogue[name] for name in axis if name and role in _KEYS):
                lowest[one.family] = min(one.level or 0, lowest.get(one.family, 5))
    return with_algorithms(
        scenario, space, lambda role, one: role == "kex" or (one.level or 0) == lowest[one.family]
    )


def without_hash_based(scenario: Scenario, space: Space) -> Space:
    """The part without hash-based signatures, which are several times larger, if there is one."""
    lattice = with_algorithms(scenario, space, lambda _, one: one.family not in HASH_BASED)
    return first_filled(lattice, space)


def like(space: Space, combination: Combination, *fields: str) -> Space:
    """The part that has the combination's choices for these fields, if there is one."""
    same = space.where(lambda key, name: key not in fields or name == getattr(combination, key))
    return first_filled(same, space)


def first_filled(*spaces: Space) -> Space:
    """The first that holds any combination, or else the last."""
    return next((space for space in spaces if space.grids), spaces[-1])
