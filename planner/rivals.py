"""KEMTLS against PQTLS on one product: the two handshakes, alike in all else, on each network."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..data.algorithms import Algorithm
from ..data.combination import X509
from ..data.notice import Notice, caveat
from ..models.protocols import PROTOCOLS, default_protocol
from .buffers import raised_buffers
from .costs import Costs
from .handshakes import Keys, without
from .policy import objection_to
from .scenario import Scenario
from .scenario.product_shape import SIZES, depth_of
from .scenario.tables.handshake import AS_ROOT, with_defaults
from .sweeps import Race

OWN_LINK = "own"
"""Stands for the network of a product that states more of its link than a preset."""
RIVALS = (default_protocol("kem"), default_protocol("signature"))
_USUAL = {
    "kem": ("ML-KEM-768", "X25519MLKEM768", "ML-KEM-1024"),
    "signature": ("ML-DSA-44", "ML-DSA-65", "ML-DSA-87"),
}
_RERUNS = "gonzalez2022-"
"""These networks only reproduce the paper's measurements."""


RaceOf = Callable[[Scenario, Scenario], Race]


class Heat(NamedTuple):
    """The race on one network, and for each protocol the keys with which ``predict`` repeats it."""

    race: Race
    overrides: tuple[Keys, ...]


def rival_keys(product: Scenario) -> tuple[Keys, ...]:
    """The overrides that give ``product`` KEMTLS, and those that give it PQTLS.

    Both have the product's chain depth, client authentication and library, the same key exchange
    and CA, and certificates over TCP. An algorithm that the product does not name is the usual one.
    """
    table = product.handshake
    kex = _first(product, "kex", "kem", table.kex)
    signature = _first(product, "auth", "signature", table.auth)
    pure_kex = (one.name for one in kex.components)
    keys = {"kem": _first(product, "auth", "kem", (*table.auth, *pure_kex)), "signature": signature}
    ca = _first(product, "ca", "signature", (*table.ca, signature.name))
    shared = {"credential": X509, "kex": kex.name, "ca": ca.name, **_shape(product)}
    kemtls, pqtls = (
        {f"handshake.{name}": value for name, value in (shared | own).items()}
        | without(product, "server")
        for protocol in RIVALS
        for own in [{"protocol": protocol.name, "auth": keys[protocol.auth_kind].name}]
    )
    # No library has KEMTLS, so it is predicted on the one that PQTLS gets.
    for_both: Keys = {"handshake.library": product.vary(pqtls).handshake.library}
    for own in (pqtls, kemtls):
        scenario = product.vary(own | for_both)
        for_both |= raised_buffers(Costs(scenario), scenario.combination())
    return kemtls | for_both, pqtls | for_both


def _first(product: Scenario, role: str, kind: str, named: Iterable[str]) -> Algorithm:
    """The first post-quantum algorithm of ``named``, else the usual one that the policy allows."""
    usual = [product.catalogue[name] for name in _USUAL[kind]]
    allowed = (one for one in usual if not objection_to(product.budget, role, one))
    own = (product.catalogue[name] for name in named)
    return next((one for one in (*own, *allowed) if one.kind == kind and one.level), usual[0])


def _shape(product: Scenario) -> Keys:
    """The chains at their depth. Stated sizes and client keys would suit only one protocol."""
    table, stated = product.handshake, product.given.get("handshake", {})
    keys: Keys = dict.fromkeys(stated.keys() & {"client_auth", "client_ca", *SIZES.values()})
    for chain in SIZES:
        if {chain, SIZES[chain]} & stated.keys():
            keys[chain] = [AS_ROOT] * depth_of(vars(table), chain) or None
    if len(table.implementation) > 1:
        keys["implementation"] = table.implementation[0]
    return keys | {"mutual": table.mutual}


def networks_of(product: Scenario) -> list[str]:
    """The product's own network, and then each of the others."""
    stated = set(product.given.get("network", ())) - {"preset"}
    presets = (name for name in product.presets.of("networks") if not name.startswith(_RERUNS))
    return list(dict.fromkeys((OWN_LINK if stated else product.network.preset, *presets)))


def heat_on(product: Scenario, network: str, race_of: RaceOf = Race) -> Heat:
    """The race on one of those networks. ``race_of`` may give it a store, or remember it."""
    is_own = network == networks_of(product)[0]
    link = {} if is_own else {"network": None, "network.preset": network}
    overrides = tuple(keys | link for keys in rival_keys(product))
    return Heat(race_of(*map(product.vary, overrides)), overrides)


def departures(product: Scenario, heat: Heat) -> Iterator[Notice]:
    """How the two handshakes differ from the product's, besides their algorithms."""
    today = with_defaults(product.today, product.catalogue)
    protocol = PROTOCOLS[today.protocol]
    if protocol.transport != RIVALS[0].transport or today.credential != X509:
        yield caveat(f"compared-over-tcp-{today.credential}", protocol=protocol.label)
    if (library := heat.race.scenarios[0].handshake.library) != product.today.library:
        yield caveat("compared-on-other-library", own=product.today.library, library=library)
    if raised := tuple(key for key in heat.overrides[0] if key.startswith("build.")):
        yield caveat("compared-with-larger-buffers", keys=raised)
    if product.states("server"):
        yield caveat("compared-on-own-server")
