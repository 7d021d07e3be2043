from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from ....data.algorithms import Catalogue
from ....data.algorithms.catalogue import KIND_NAMES
from ....data.algorithms.types import IMPLEMENTATIONS, NO_KEX
from ....data.combination import CREDENTIALS, PSK, RAW_KEY, X509, Combination
from ....data.errors import InputError
from ....data.formatting import listed
from ....models.protocols import PROTOCOLS, default_protocol, protocol_named
from ....models.sessions import LONGEST_TICKET_S
from ..keys import Known, Problem, Table, key

SEARCHED = Combination._fields
AS_ROOT = "ca"
"""Names an intermediate CA that uses its root's algorithm."""
POST_QUANTUM = {"kem": "ML-KEM-768", "signature": "ML-DSA-44"}
CLASSICAL = {"kem": "P-256", "signature": "ECDSA-P-256"}
CHAINS = ("intermediates", "client_intermediates")
_CA_KEYS = ("ca", "client_ca", *CHAINS)
UNUSED_KEYS = {
    X509: (),
    RAW_KEY: (*_CA_KEYS, "root_sent", "cached"),
    PSK: (
        "auth",
        "client_auth",
        *_CA_KEYS,
        "server_chain_B",
        "client_chain_B",
        "root_sent",
        "cached",
    ),
}
"""The keys that each credential has no use for."""
_ROLE_KIND = {"kex": "kem"} | dict.fromkeys(_CA_KEYS, "signature")
_CLIENT_KEYS = ("client_auth", "client_ca", "client_intermediates", "client_chain_B")
_LONGEST_CHAIN = 10
_sizes = partial(key, minimum=1, maximum=2**24 - 1)


@dataclass(frozen=True)
class HandshakeTable(Table):
    """``[handshake]``: what is negotiated. A searched key is empty where it was left out."""

    defaults: ClassVar = POST_QUANTUM

    protocol: tuple[str, ...] = key((), "Protocol. Default: kemtls if auth is a KEM, else tls13.")
    credential: tuple[str, ...] = key((), "Default: x509.", choices=CREDENTIALS)
    kex: tuple[str, ...] = key((), "Key exchange, or none with psk. Default: ML-KEM-768.")
    auth: tuple[str, ...] = key((), "Server key. Default: ML-DSA-44, or ML-KEM-768 for KEMTLS.")
    ca: tuple[str, ...] = key((), "Root CA. Default: as auth, else ML-DSA-44.")
    client_auth: tuple[str, ...] = key((), "Client key. Default, when mutual: as auth.")
    client_ca: tuple[str, ...] = key((), "The client's root CA. Default: as ca.")
    implementation: tuple[str, ...] = key((), "Code. Default: fast.", choices=IMPLEMENTATIONS)
    fallback_kex: str | None = key(None, "Also offered, for servers that lack kex.")
    fallback_share: bool = key(True, "False: such a server costs a HelloRetryRequest.")
    keeps_today: bool = key(False, "The image also has today's protocol, algorithms and root.")
    mutual: bool = key(False, "The client authenticates too. client_auth implies it.")
    intermediates: tuple[str, ...] = key((), 'Intermediate CAs, issuer first. "ca" is as the root.')
    client_intermediates: tuple[str, ...] = key((), "Intermediate CAs of the client's chain.")
    server_chain_B: tuple[int, ...] = _sizes(
        (), "DER sizes, leaf or raw key first. Extra sizes are intermediates."
    )
    client_chain_B: tuple[int, ...] = _sizes((), "DER sizes of the client's chain, leaf first.")
    psk_identity_B: int = key(8, "The name of the pre-shared key.", minimum=1, maximum=65_000)
    tag_B: int = key(16, "The cipher suite's tag: 8 for CCM_8.", choices=(8, 16))
    root_sent: bool = key(False, "The server also sends the root.")
    cached: bool = key(False, "The client already holds the server's chain (RFC 7924).")
    resume_with_kex: bool = key(True, "Resumption adds a key exchange, except in TLS 1.2.")
    ticket_lifetime_s: float = key(
        float(LONGEST_TICKET_S), "How long the server's tickets last.", maximum=LONGEST_TICKET_S
    )
    library: str = key("wolfssl", "TLS library preset.")

    @staticmethod
    def spelt(name: str, typed: Mapping[str, Any], known: Known) -> Any:
        value, catalogue = typed[name], known.catalogue
        if name == "library":
            return known.presets.get("libraries", value).name
        if name == "fallback_kex":
            if (found := catalogue.get(value, "kem")).kind != "kem":
                raise InputError(f"{found.name} cannot exchange keys", "Name one such as P-256.")
            return found.name
        if name in SEARCHED and not value:
            raise InputError("the list is empty", "Name a choice, or leave the key out.")
        if name == "protocol":
            value = [protocol_named(one).name for one in value]
        elif name in ("auth", "client_auth"):
            kinds = {PROTOCOLS[protocol].auth_kind for protocol in typed.get("protocol", ())}
            kind = "kem" if kinds == {"kem"} else "signature"
            for unknown in (one for one in value if not catalogue.find(one)):
                kind = kind if len(kinds) == 1 else catalogue.likely_kind(unknown)
            value = [catalogue.get(one, kind).name for one in value]
        elif name in _ROLE_KIND:
            kind, kept = _ROLE_KIND[name], [AS_ROOT] * (name in CHAINS)
            value = tuple(one if one in kept else catalogue.get(one, kind).name for one in value)
        return tuple(dict.fromkeys(value)) if name in SEARCHED else value

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"mutual": True} if any(map(typed.get, _CLIENT_KEYS)) else {}

    def problems(self, known: Known) -> Iterator[Problem]:
        yield from _credential_problems(self, known.catalogue)
        yield from _algorithm_problems(self, known.catalogue)
        yield from _chain_problems(self)


@dataclass(frozen=True)
class Today(HandshakeTable):
    """``[today]``: what the product ships now. Algorithms that are left out are classical."""

    defaults: ClassVar = CLASSICAL

    def problems(self, known: Known) -> Iterator[Problem]:
        yield from super().problems(known)
        for name in SEARCHED:
            if len(getattr(self, name)) > 1:
                yield name, "a product ships one handshake, but this lists several", "Keep one."


def _credential_problems(handshake: HandshakeTable, catalogue: Catalogue) -> Iterator[Problem]:
    credentials = handshake.credential or (X509,)
    protocols = [PROTOCOLS[name] for name in handshake.protocol]
    if protocols and not any(set(one.credentials) & set(credentials) for one in protocols):
        remedy = f"Use {listed(protocols[0].credentials, 'or')}, or another protocol."
        yield "credential", f"{protocols[0].label} cannot use {credentials[0]}", remedy
    for name in UNUSED_KEYS[credentials[0]]:
        if getattr(handshake, name) and all(name in UNUSED_KEYS[one] for one in credentials):
            problem = f'credential = "{credentials[0]}" does not use it'
            yield name, problem, f'Remove {name}, or set credential = "x509".'
    if NO_KEX.name in handshake.kex and PSK not in credentials:
        remedy = 'Set credential = "psk", or name a key exchange.'
        yield "kex", "only a pre-shared key works without a key exchange", remedy
    for name in ("server_chain_B", "client_chain_B"):
        if len(getattr(handshake, name)) > 1 and X509 not in credentials:
            yield name, "a raw key has no chain", "Give one size: that of the key in DER."
    if protocols and all(one.classical_only for one in protocols):
        for name in ("kex", "auth", "ca", "client_auth", "client_ca"):
            named = getattr(handshake, name)
            if named and not any(catalogue[one].classical for one in named):
                problem = f"{protocols[0].label} has no post-quantum algorithms such as {named[0]}"
                remedy = f'Use protocol = "{protocols[0].successor}", or a classical algorithm.'
                yield name, problem, remedy


def _algorithm_problems(handshake: HandshakeTable, catalogue: Catalogue) -> Iterator[Problem]:
    for name, kind in _ROLE_KIND.items():
        for algorithm in (catalogue[one] for one in getattr(handshake, name) if one != AS_ROOT):
            if algorithm.kind != kind:
                job = "exchange keys" if kind == "kem" else "sign certificates"
                problem = f"{algorithm.name} is a {KIND_NAMES[algorithm.kind]} and cannot {job}"
                yield name, problem, f"Name a {KIND_NAMES[kind]}, such as {POST_QUANTUM[kind]}."
    credentials = set(handshake.credential or (X509,))
    able = [
        name
        for name in handshake.protocol or PROTOCOLS
        if credentials & set(PROTOCOLS[name].credentials)
    ]
    kinds = {PROTOCOLS[name].auth_kind for name in able}
    needs = f"{' or '.join(able)} authenticates"
    for name in ("auth", "client_auth"):
        named = getattr(handshake, name)
        offered = {catalogue[one].kind for one in named} or kinds
        if not offered & kinds:
            (kind,), (wrong,) = kinds, offered
            other = default_protocol(wrong).name
            yield (
                name,
                f"{named[0]} is a {KIND_NAMES[wrong]}, but {needs} with a {KIND_NAMES[kind]}",
                f'Name one such as {POST_QUANTUM[kind]}, or use protocol = "{other}" with '
                f"a {KIND_NAMES[wrong]} at each end.",
            )
            return
        kinds &= offered
        needs = needs if handshake.protocol else "the server authenticates"


def _chain_problems(handshake: HandshakeTable) -> Iterator[Problem]:
    for name in (*CHAINS, "server_chain_B", "client_chain_B"):
        if len(getattr(handshake, name)) > _LONGEST_CHAIN:
            yield name, "the chain is too long", f"Give at most {_LONGEST_CHAIN} certificates."
    for name in _CLIENT_KEYS:
        if getattr(handshake, name) and not handshake.mutual:
            yield name, "the client does not authenticate", f"Set mutual = true, or drop {name}."
    sent = 1 + len(handshake.intermediates) + handshake.root_sent
    if handshake.intermediates and len(handshake.server_chain_B) > sent:
        problem = f"{len(handshake.server_chain_B)} sizes are given for {sent} certificates"
        yield "server_chain_B", problem, "Name every intermediate, or set root_sent = true."


def with_defaults(handshake: HandshakeTable, catalogue: Catalogue) -> Combination:
    """The first choice of each searched key, or its default."""
    keys = (*handshake.auth, *handshake.client_auth)
    kind = catalogue[keys[0]].kind if keys else "signature"
    protocol = PROTOCOLS[handshake.protocol[0]] if handshake.protocol else default_protocol(kind)
    defaults = CLASSICAL if protocol.classical_only else handshake.defaults

    def first(name: str, default: Any = None) -> Any:
        is_unused = name in UNUSED_KEYS[credential]
        return None if is_unused else next(iter(getattr(handshake, name)), default)

    credential = next(iter(handshake.credential), X509)
    auth = first("auth", defaults[protocol.auth_kind])
    ca = first("ca", defaults["signature"] if protocol.auth_kind == "kem" else auth)
    kex, code = first("kex", defaults["kem"]), first("implementation", "fast")
    client, client_ca = first("client_auth", auth if handshake.mutual else None), first("client_ca")
    return Combination(protocol.name, kex, auth, ca, client, code, credential, client_ca)
