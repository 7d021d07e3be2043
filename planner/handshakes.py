"""One handshake out of a scenario: today's, a search's result, or one that a person picks."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..data.algorithms import Catalogue
from ..data.algorithms.types import IMPLEMENTATIONS, NO_KEX
from ..data.combination import CREDENTIALS, PSK, X509, Combination
from ..data.errors import InputError
from ..data.notice import Notice, warning
from ..models.protocols import PROTOCOLS, default_protocol, protocol_named
from .scenario import Scenario
from .scenario.tables.handshake import AS_ROOT, UNUSED_KEYS, with_defaults

CLIENT_PARTS = ("client_auth", "client_ca")
_WRITTEN_PARTS = ("protocol", "kex", "auth", "ca", "client_auth")
_FORM = "Write PROTOCOL/KEX/AUTH/CA/CLIENT or its beginning, such as kemtls/ML-KEM-512."
_NEVER_JUDGED = {"budget.policy": "any", "budget.min_level": 0}


def pinned(scenario: Scenario, combination: Combination) -> Scenario:
    """``scenario`` with one combination, ready for ``predict``."""
    unused = dict.fromkeys(UNUSED_KEYS[combination.credential])
    return scenario.vary({"handshake": unused | combination._asdict()})


def today_of(scenario: Scenario) -> Scenario:
    """The baseline of comparisons: ``[today]``, or else the product with classical algorithms."""
    handshake = scenario.handshake
    inherited: dict[str, object] = {
        "library": handshake.library,
        "implementation": handshake.implementation[:1] or None,
        "mutual": handshake.mutual,
    }
    if scenario.figure("handshake.ticket_lifetime_s").given:
        inherited["ticket_lifetime_s"] = handshake.ticket_lifetime_s
    own = scenario.given.get("today") or _classical(scenario)
    if any(key.startswith("client_") for key in own):
        del inherited["mutual"]
    keys = inherited | dict(own)
    today = scenario.vary({"today": keys}).today
    # Typed [library] keys and a measured energy describe [handshake].
    others = {} if today.library == handshake.library else {"library": None}
    bare = scenario.vary({"handshake": None, "today": None, "energy": None, **others})
    combination = with_defaults(today, scenario.catalogue)
    return bare.vary({"handshake": keys | combination._asdict(), **_NEVER_JUDGED})


def unlike_today(scenario: Scenario) -> Iterator[Notice]:
    """What ``[today]`` has and ``[handshake]`` leaves out, so that it looks too cheap."""
    today, handshake = scenario.today, scenario.handshake
    if handshake.credential == (PSK,):
        return
    typed = scenario.given.get("handshake", {})
    if today.mutual and not (handshake.mutual or "mutual" in typed):
        yield warning("only-today-is-mutual")
    has_depth = today.intermediates or len(today.server_chain_B) > 1 + today.root_sent
    says_depth = "intermediates" in typed or handshake.server_chain_B
    if has_depth and not says_depth and X509 in (handshake.credential or (X509,)):
        yield warning("only-today-has-intermediate")


def _classical(scenario: Scenario) -> dict[str, object]:
    """TLS 1.3, unless the scenario names only protocols on another transport."""
    handshake, usual = scenario.handshake, default_protocol()
    named = [PROTOCOLS[name] for name in handshake.protocol]
    moved = named and all(one.transport != usual.transport for one in named)
    keys = {
        "protocol": (named[0] if moved else usual).name,
        "credential": handshake.credential[:1],
        "implementation": "fast",
        "intermediates": [AS_ROOT] * len(handshake.intermediates),
        "client_intermediates": [AS_ROOT] * len(handshake.client_intermediates),
        **{
            name: getattr(handshake, name)
            for name in ("root_sent", "cached", "psk_identity_B", "tag_B")
        },
    }
    unused = UNUSED_KEYS[handshake.credential[0]] if handshake.credential else ()
    kept = {name: value for name, value in keys.items() if value and name not in unused}
    return kept | {"resume_with_kex": handshake.resume_with_kex}


def possible_names(
    part: str, protocols: Sequence[str], credentials: Sequence[str], catalogue: Catalogue
) -> list[str]:
    """What ``part`` can be with one of these protocols and one of these credentials."""
    named = [PROTOCOLS[name] for name in protocols]
    if part == "protocol":
        return list(PROTOCOLS)
    if part == "credential":
        return [name for name in CREDENTIALS if any(name in one.credentials for one in named)]
    if part == "implementation":
        return list(IMPLEMENTATIONS)
    if all(part in UNUSED_KEYS[credential] for credential in credentials):
        return []
    fixed_kind = {"kex": "kem", "ca": "signature", "client_ca": "signature"}.get(part)
    able = [one for one in named if set(one.credentials) & set(credentials)] or named
    names = [
        algorithm.name
        for algorithm in catalogue
        if algorithm is not NO_KEX
        and any(
            algorithm.kind == (fixed_kind or one.auth_kind)
            and (algorithm.classical or not one.classical_only)
            for one in able
        )
    ]
    return names + [NO_KEX.name] * (part == "kex" and PSK in credentials)


def is_server_only(scenario: Scenario) -> bool:
    """Whether the scenario itself says that the client does not authenticate."""
    return "mutual" in scenario.given.get("handshake", {}) and not scenario.handshake.mutual


def with_picks(scenario: Scenario, picks: Mapping[str, str], protocol: str = "") -> Scenario:
    """``scenario`` with one combination: each pick, or else the first of its list that fits.

    ``protocol`` goes before the scenario's own. A pick that the handshake cannot use is ignored.
    """
    table, catalogue = scenario.handshake, scenario.catalogue
    chosen = protocol_named(picks.get("protocol") or _protocol_for(scenario, picks, protocol))
    parts: dict[str, str | None] = {}
    credential = X509
    for part in sorted(Combination._fields, key=lambda part: part != "credential"):
        possible = possible_names(part, [chosen.name], [credential], catalogue)
        listed = (name for name in getattr(table, part) if name in possible)
        is_used = possible and not (part in CLIENT_PARTS and is_server_only(scenario))
        parts[part] = (picks.get(part) or next(listed, None)) if is_used else None
        if part == "credential" and parts[part] in CREDENTIALS:
            credential = str(parts[part])
    unused = dict.fromkeys(UNUSED_KEYS[credential])
    mutual = table.mutual or any(parts[part] for part in CLIENT_PARTS)
    keys = unused | parts | {"protocol": chosen.name, "mutual": mutual}
    narrowed = scenario.vary({"handshake": keys})
    return narrowed.vary({"handshake": narrowed.combination()._asdict()})


def with_written(scenario: Scenario, written: str) -> Scenario:
    """``scenario`` with ``PROTOCOL/KEX/AUTH/CA/CLIENT``, in which any algorithm may be left out.

    Two bare protocols share their key exchange and CA, and differ only in how they authenticate.
    """
    names = [part.strip() for part in re.split("[/,]", str(written))]
    if not names[0] or len(names) > len(_WRITTEN_PARTS):
        raise InputError(f"{str(written)[:120]!r} is not a combination", _FORM)
    picks = {part: name for part, name in zip(_WRITTEN_PARTS, names, strict=False) if name}
    table, protocol = scenario.handshake, protocol_named(names[0])
    usable = (one for one in table.credential if one in protocol.credentials)
    credential = next((one for one in usable if not picks.keys() & UNUSED_KEYS[one]), X509)

    def first(kind: str, *choices: str) -> str:
        able = (scenario.catalogue[name] for name in choices if name != NO_KEX.name)
        return next((one.name for one in able if one.kind == kind), "")

    shared = {"credential": credential, "ca": first("signature", *table.ca, *table.auth)}
    if protocol.auth_kind == "kem":
        shared["auth"] = first("kem", *table.auth) or picks.get("kex") or first("kem", *table.kex)
    mutual = {"handshake.mutual": True} if "client_auth" in picks else {}
    return with_picks(scenario.vary(mutual), shared | picks)


def _protocol_for(scenario: Scenario, picks: Mapping[str, str], first: str) -> str:
    """The first protocol that takes the picked keys and credential."""
    table = scenario.handshake
    keys = map(scenario.catalogue.find, filter(None, map(picks.get, ("auth", "client_auth"))))
    kinds = {key.kind for key in keys if key}
    own = table.protocol or [
        default_protocol(scenario.catalogue[name].kind).name for name in table.auth
    ]
    candidates = [PROTOCOLS[name] for name in (first, *own, *PROTOCOLS) if name]
    credential = picks.get("credential")
    fitting = (
        one
        for one in candidates
        if kinds <= {one.auth_kind} and (not credential or credential in one.credentials)
    )
    return next(fitting, candidates[0]).name
