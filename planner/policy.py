"""Which algorithms and protocols the policy allows, and which the library offers."""

from collections.abc import Iterator
from datetime import date
from math import ceil

from ..data.algorithms import Algorithm
from ..data.algorithms.policies import POLICIES, objections
from ..data.combination import PSK, X509, Combination
from ..data.notice import Notice, caveat, obstacle, warning
from ..models.protocols import PROTOCOLS
from .scenario import Scenario
from .scenario.product_shape import ROLES, is_offered, not_offered
from .scenario.tables.handshake import AS_ROOT, CHAINS
from .scenario.tables.product import Budget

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


def policy_notices(scenario: Scenario, role: str, algorithm: Algorithm) -> Iterator[Notice]:
    """An obstacle where ``[budget]`` forbids the algorithm in this role.

    It is only a warning that an algorithm is classical, or outdated under the default policy,
    because people predict those to compare with.
    """
    budget, policy = scenario.budget, POLICIES[scenario.budget.policy]
    if objection := objection_to(budget, role, algorithm):
        is_broken = any(one.status == "broken" for one in algorithm.components)
        is_forbidden = policy.objection(algorithm) and (is_broken or budget.policy != "secure")
        is_too_weak = budget.min_level > max(algorithm.level or 1, 1)
        notice = obstacle if is_forbidden or is_too_weak else warning
        yield notice("not-allowed", policy=budget.policy, name=algorithm.name, objection=objection)


def suite_notices(scenario: Scenario, name: str, credential: str) -> Iterator[Notice]:
    """What the policy, or the protocol's standard, has against the handshake beyond algorithms."""
    budget, protocol = scenario.budget, PROTOCOLS[name]
    policy, forbidden = POLICIES[budget.policy], []
    if not allows_protocol(budget, protocol.name):
        forbidden.append(protocol.label)
    if policy.needs_certificates and credential != X509 and is_judged(budget, "auth"):
        forbidden.append(f"{credential} credentials")
    if policy.hash_B and is_ccm_8(scenario):
        forbidden.append("CCM_8")
    if forbidden:
        yield obstacle("suite-not-allowed", policy=budget.policy, parts=tuple(forbidden))
    if is_ccm_8(scenario) and protocol.post_quantum_standard and protocol.transport == "udp":
        yield caveat("ccm-8-in-dtls13")


def deadline_notices(scenario: Scenario, combination: Combination) -> Iterator[Notice]:
    """A caveat where the product would outlive the policy's date for its classical algorithms."""
    policy, end_year = POLICIES[scenario.budget.policy], last_year(scenario)
    if not policy.document:
        return
    used = {role: scenario.catalogue[name] for role, name in roles_of(combination)}
    late = {
        one.name: year
        for role, one in used.items()
        if one.classical and one.components and 0 < (year := policy.last_year(role)) < end_year
    }
    if late:
        facts = {"names": tuple(late), "year": min(late.values()), "end_year": end_year}
        yield caveat("past-deadline", document=policy.document, **facts)


def last_year(scenario: Scenario) -> int:
    """The year in which a product that ships now reaches the end of ``usage.years``."""
    return date.today().year + ceil(scenario.usage.years)


def is_ccm_8(scenario: Scenario) -> bool:
    """Whether the cipher suite has the short tag of AES-CCM_8."""
    return scenario.handshake.tag_B == 8


def offers(scenario: Scenario, name: str) -> bool:
    """Whether the library has a protocol, credential or feature. No list means any."""
    return name in (scenario.library.offers or (name,))


def offers_algorithm(scenario: Scenario, algorithm: Algorithm, role: str = "kex") -> bool:
    """Whether the library has the algorithm for this role."""
    return is_offered(scenario.library.offers, algorithm, role)


def availability(
    scenario: Scenario, combination: Combination
) -> tuple[bool | None, tuple[Notice, ...]]:
    """Whether the library can do the handshake, and a caveat that says what it lacks."""
    if lacking := tuple(dict.fromkeys(_lacking(scenario, combination))):
        library = scenario.handshake.library
        return False, (caveat("not-available", library=library, lacking=lacking),)
    return True if scenario.library.offers else None, ()


def _lacking(scenario: Scenario, combination: Combination) -> Iterator[str]:
    protocol, catalogue = PROTOCOLS[combination.protocol], scenario.catalogue
    yield from not_offered(scenario.library.offers, combination, catalogue)
    for name in intermediates_of(scenario):
        if not offers_algorithm(scenario, catalogue[name], "ca"):
            yield name
    is_ecdhe_psk = combination.credential == PSK and catalogue[combination.kex].components
    if scenario.library.offers and protocol.successor and is_ecdhe_psk and is_ccm_8(scenario):
        yield f"a {protocol.label} suite with a PSK, a key exchange and CCM_8"
    if (
        protocol.has_connection_ids
        and scenario.dtls.connection_id_B
        and not offers(scenario, CONNECTION_ID)
    ):
        yield "connection IDs (set dtls.connection_id_B = 0)"
    if scenario.handshake.cached and not offers(scenario, CACHED_CHAIN):
        yield "cached chains (RFC 7924)"
