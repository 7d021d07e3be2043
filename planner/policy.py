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

_CCM_8_TAG_B = 8
CACHED_CHAIN = "cached-chain"
CONNECTION_ID = "connection-id"


def is_judged(budget: Budget, role: str) -> bool:
    """Whether the policy and the level apply to this role."""
    return role == "kex" or budget.post_quantum == "all"


def objection_to(budget: Budget, role: str, algorithm: Algorithm) -> str | None:
    """Why the algorithm is not allowed in this role, as words to follow its name."""
    applies = is_judged(budget, role)
    return objections(budget.policy, algorithm, budget.min_level) if applies else None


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
    is_ccm_8 = scenario.handshake.tag_B == _CCM_8_TAG_B
    if not allows_protocol(budget, protocol.name):
        forbidden.append(protocol.label)
    if policy.needs_certificates and credential != X509 and is_judged(budget, "auth"):
        forbidden.append(f"{credential} credentials")
    if policy.hash_B and is_ccm_8:
        forbidden.append("CCM_8")
    if forbidden:
        yield obstacle("suite-not-allowed", policy=budget.policy, parts=tuple(forbidden))
    if is_ccm_8 and protocol.post_quantum_standard and protocol.on_datagrams:
        yield caveat("ccm-8-in-dtls13")


def deadline_notices(scenario: Scenario, combination: Combination) -> Iterator[Notice]:
    """Where the product would outlive the policy's date for its classical algorithms.

    That is an obstacle, unless ``budget.post_quantum`` leaves those algorithms to a later step.
    """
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
        is_due = any(is_judged(scenario.budget, role) for role in used if used[role].name in late)
        yield (obstacle if is_due else caveat)("past-deadline", document=policy.document, **facts)


def last_year(scenario: Scenario) -> int:
    """The year in which a product that ships now reaches the end of ``usage.years``."""
    return date.today().year + ceil(scenario.usage.years)


def offers(scenario: Scenario, name: str) -> bool:
    """Whether the library has a protocol, credential or feature. No list means any."""
    return name in (scenario.library.offers or (name,))


def lacking(scenario: Scenario, combination: Combination) -> tuple[str, ...]:
    """What keeps every release of the library from doing the handshake."""
    protocol = PROTOCOLS[combination.protocol]
    catalogue, table = scenario.catalogue, scenario.handshake
    offered, between = scenario.library.offers, intermediates_of(scenario)
    found = [*not_offered(offered, combination, catalogue)]
    found += [name for name in between if not is_offered(offered, catalogue[name], "ca")]
    is_ecdhe_psk = combination.credential == PSK and catalogue[combination.kex].components
    if offered and protocol.successor and is_ecdhe_psk and table.tag_B == _CCM_8_TAG_B:
        found.append(f"a {protocol.label} suite with a PSK, a key exchange and CCM_8")
    uses_ids = protocol.has_connection_ids and scenario.dtls.connection_id_B
    if uses_ids and not offers(scenario, CONNECTION_ID):
        found.append("connection IDs (set dtls.connection_id_B = 0)")
    if table.cached and not offers(scenario, CACHED_CHAIN):
        found.append("cached chains (RFC 7924)")
    return tuple(dict.fromkeys(found))
