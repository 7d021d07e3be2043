"""What ``[today]`` and ``[handshake]`` take from each other, so that both describe one product.

A key of the product's shape that only one of them states holds for both. Algorithms and sizes
stay in their own table.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from ...data.algorithms import Algorithm, Catalogue
from ...data.combination import X509, Combination
from ...data.presets import Presets
from ...models.protocols import PROTOCOLS
from .keys import Known
from .tables.handshake import AS_ROOT, CHAINS, UNUSED_KEYS, HandshakeTable, with_defaults

Keys = Mapping[str, Any]

ROLES = ("kex", "auth", "ca", "client_auth", "client_ca")
SIZES = dict(zip(CHAINS, ("server_chain_B", "client_chain_B"), strict=True))
"""The two keys that can each give a chain's depth."""
SHARED = ("mutual", "root_sent", "cached", "psk_identity_B", "ticket_lifetime_s", "library")
POST_QUANTUM_LIBRARY = "wolfssl"


def inherited(today: Keys, target: Keys, known: Known) -> tuple[Keys, Keys]:
    """From the keys that each table states, those that each takes over."""
    catalogue = known.catalogue
    described = {} if today else _describing_today(target, catalogue)
    for_today = described | _shape(target, {**described, **today}, catalogue, is_target=False)
    for_target = _shape(today, target, catalogue, is_target=True)
    if "library" in for_target and _must_switch(HandshakeTable(**target, **for_target), known):
        for_target["library"] = POST_QUANTUM_LIBRARY
    return for_today, for_target


def _must_switch(table: HandshakeTable, known: Known) -> bool:
    """Whether the library lacks a named choice. One with ML-KEM stays if switching cannot help."""
    first = with_defaults(table, known.catalogue)
    listed = (first._replace(**{role: name}) for role in ROLES for name in getattr(table, role))
    wanted = {first, *listed}
    own, other = (offers_of(known.presets, name) for name in (table.library, POST_QUANTUM_LIBRARY))

    def lacking(offers: tuple[str, ...]) -> set[str]:
        return {part for one in wanted for part in not_offered(offers, one, known.catalogue)}

    return bool(own and lacking(own) - (lacking(other) if "ML-KEM" in own else set()))


def depth_of(keys: Keys, chain: str) -> int:
    """How many intermediate CAs the keys give a chain, which is named as in ``CHAINS``."""
    has_root = chain == CHAINS[0] and keys.get("root_sent", False)
    return len(keys.get(chain) or ()) or max(len(keys.get(SIZES[chain]) or ()) - 1 - has_root, 0)


def offers_of(presets: Presets, library: str) -> tuple[str, ...]:
    """What a library preset offers. Empty if it does not say."""
    offers = presets.get("libraries", library).figures.get("offers")
    return tuple(offers.value) if offers else ()


def is_offered(offers: tuple[str, ...], algorithm: Algorithm, role: str = "kex") -> bool:
    """Whether a library has the algorithm or its family. ``ca:NAME`` holds only for a CA's key."""
    names = {algorithm.name, algorithm.family}
    if role.endswith("ca"):
        names |= {f"ca:{name}" for name in names}
    return not offers or not algorithm.components or not names.isdisjoint(offers)


def not_offered(
    offers: tuple[str, ...], combination: Combination, catalogue: Catalogue
) -> Iterator[str]:
    """The parts of a handshake that a library lacks. Without ``offers`` it has every standard."""
    protocol, credential = PROTOCOLS[combination.protocol], combination.credential
    used = {role: catalogue[name] for role in ROLES if (name := getattr(combination, role))}
    if not protocol.standard or protocol.name not in (offers or PROTOCOLS):
        yield protocol.label
    elif not protocol.post_quantum_standard and not all(one.classical for one in used.values()):
        yield f"post-quantum algorithms in {protocol.label}"
    if offers and credential not in offers:
        yield f"{credential} credentials"
    yield from (one.name for role, one in used.items() if not is_offered(offers, one, role))


def _describing_today(target: Keys, catalogue: Catalogue) -> dict[str, Any]:
    """Without ``[today]``, the classical algorithms of ``[handshake]``, and their sizes."""
    found = {
        role: names
        for role in ROLES
        if len(names := target.get(role, ())) == 1 and catalogue[names[0]].classical
    }
    if len(target.get("credential", ())) > 1:
        found = {}
    if "auth" in found and found.get("ca") == target.get("ca"):
        for chain, sizes in SIZES.items():
            if all(one == AS_ROOT or catalogue[one].classical for one in target.get(chain, ())):
                found |= {key: target[key] for key in (chain, sizes) if key in target}
    return found | {key: target[key] for key in ("tag_B", "resume_with_kex") if key in target}


def _shape(giver: Keys, taker: Keys, catalogue: Catalogue, is_target: bool) -> dict[str, Any]:
    found = {key: giver[key] for key in SHARED if key in giver}
    if not is_target and len(giver.get("implementation", ())) == 1:
        found["implementation"] = giver["implementation"]
    own_keys = (*taker.get("auth", ()), *taker.get("client_auth", ()))
    if all(catalogue[name].kind == "signature" for name in own_keys):
        found |= _protocol(giver, taker, catalogue, is_target)
        found |= _credential(giver, {**found, **taker}, taker)
    merged = {**found, **taker}
    for chain, sizes in SIZES.items():
        depth = depth_of({"root_sent": merged.get("root_sent", False), **giver}, chain)
        if depth and sizes not in taker and (chain == CHAINS[0] or merged.get("mutual")):
            found[chain] = (AS_ROOT,) * depth
    unused = set.intersection(*({*UNUSED_KEYS[one]} for one in merged.get("credential", (X509,))))
    return {key: value for key, value in found.items() if key not in taker and key not in unused}


def _protocol(giver: Keys, taker: Keys, catalogue: Catalogue, is_target: bool) -> Keys:
    """TLS or DTLS. The target takes version 1.3, and on TCP its protocol stays open to search."""
    named = [PROTOCOLS[name] for name in giver.get("protocol", ())]
    if len(named) != 1 or not named[0].standard or (is_target and named[0].transport == "tcp"):
        return {}
    algorithms = (catalogue[name] for role in ROLES for name in taker.get(role, ()))
    moves_on = is_target or not all(one.classical for one in algorithms)
    return {"protocol": ((moves_on and named[0].successor) or named[0].name,)}


def _credential(giver: Keys, merged: Keys, taker: Keys) -> Keys:
    """The giver's, unless the taker states a key or a protocol that it cannot work with."""
    if len(named := giver.get("credential", ())) != 1:
        return {}
    protocols = [PROTOCOLS[name] for name in merged.get("protocol", PROTOCOLS)]
    has_chain = any(len(taker.get(sizes, ())) > 1 for sizes in SIZES.values())
    contradicts = any(map(taker.get, UNUSED_KEYS[named[0]])) or (has_chain and named[0] != X509)
    is_usable = any(named[0] in one.credentials for one in protocols)
    return {"credential": named} if is_usable and not contradicts else {}
