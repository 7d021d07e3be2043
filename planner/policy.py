"""Which algorithms and protocols the policy allows, and which the library offers."""

from collections.abc import Iterator

from ..data.algorithms import Algorithm
from ..data.algorithms.policies import POLICIES, objections
from ..data.combination import Combination
from ..data.notice import Notice, caveat
from ..models.protocols import PROTOCOLS
from .scenario import Scenario
from .scenario.tables.handshake import AS_ROOT, CHAINS
from .scenario.tables.product import Budget

ROLES = ("kex", "auth", "ca", "client_auth", "client_ca")
CACHED_CHAIN = "cached-chain"
CONNECTION_ID = "connection-id"


def is_judged(budget: Budget, role: str) -> bool:
    """Whether the policy and the level apply to this role."""
    return role == "kex" or budget.post_quantum == "all"


def objection_to(budget: Budget, role: str, algorithm: Algorithm) -> str | None:
    """Why the algorithm is not allowed in this role, as words to follow its name."""
    return (
        objections(budget.policy, algorithm, budget.min_level) if is_judged(budget, role) else None
    )


def allows_protocol(budget: Budget, protocol: str) -> bool:
    """Whether the policy allows the protocol."""
    return protocol in (POLICIES[budget.policy].protocols or PROTOCOLS)


def intermediates_of(scenario: Scenario) -> list[str]:
    """The algorithms that the scenario names for either end's intermediate CAs."""
    chains = (getattr(scenario.handshake, key) for key in CHAINS)
    return [name for chain in chains for name in chain if name != AS_ROOT]


def roles_of(combination: Combination) -> Iterator[tuple[str, str]]:
    """Each role that the combination fills, and its algorithm."""
    return ((role, name) for role in ROLES if (name := getattr(combination, role)))


def is_allowed(scenario: Scenario, combination: Combination) -> bool:
    """Whether ``[budget]`` allows the protocol and every algorithm."""
    budget, catalogue = scenario.budget, scenario.catalogue
    return allows_protocol(budget, combination.protocol) and not any(
        objection_to(budget, role, catalogue[name]) for role, name in roles_of(combination)
    )


def offers(scenario: Scenario, name: str) -> bool:
    """Whether the library has a protocol, credential or feature. No list means any."""
    return name in (scenario.library.offers or (name,))


def offers_algorithm(scenario: Scenario, algorithm: Algorithm) -> bool:
    """Whether the library has the algorithm, by its name or its family's."""
    is_absent = not algorithm.components
    return is_absent or offers(scenario, algorithm.name) or offers(scenario, algorithm.family)


def availability(
    scenario: Scenario, combination: Combination
) -> tuple[bool | None, tuple[Notice, ...]]:
    """Whether the library can do the handshake, and a caveat that says what it lacks."""
    if lacking := tuple(dict.fromkeys(_lacking(scenario, combination))):
        library = scenario.handshake.library
        return False, (caveat("not-available", library=library, lacking=lacking),)
    return True if scenario.library.offers else None, ()


def _lacking(scenario: Scenario, combination: Combination) -> Iterator[str]:
    protocol = PROTOCOLS[combination.protocol]
    names = (*combination.algorithms, *intermediates_of(scenario))
    algorithms = [scenario.catalogue[name] for name in names]
    if not (protocol.standard and offers(scenario, protocol.name)):
        yield protocol.label
    elif not protocol.post_quantum_standard and not all(one.classical for one in algorithms):
        yield f"post-quantum algorithms in {protocol.label}"
    if not offers(scenario, combination.credential):
        yield f"{combination.credential} credentials"
    yield from (one.name for one in algorithms if not offers_algorithm(scenario, one))
    if (
        protocol.has_connection_ids
        and scenario.dtls.connection_id_B
        and not offers(scenario, CONNECTION_ID)
    ):
        yield "connection IDs (set dtls.connection_id_B = 0)"
    if scenario.handshake.cached and not offers(scenario, CACHED_CHAIN):
        yield "cached chains (RFC 7924)"
