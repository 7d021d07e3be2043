"""One handshake out of a scenario: today's, a search's result, or one that a person picks."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..data.algorithms import Catalogue
from ..data.algorithms.types import IMPLEMENTATIONS, NO_KEX
from ..data.combination import CREDENTIALS, PSK, X509, Combination
from ..data.errors import InputError
from ..models.protocols import PROTOCOLS, default_protocol, protocol_named
from .scenario import Scenario
from .scenario.product_shape import SHARED, SIZES
from .scenario.tables import table_keys
from .scenario.tables.handshake import CHAINS, UNUSED_KEYS, with_defaults

Keys = dict[str, Any]

CLIENT_PARTS = ("client_auth", "client_ca")
_WRITTEN_PARTS = ("protocol", "kex", "auth", "ca", "client_auth")
_FORM = "Write PROTOCOL/KEX/AUTH/CA/CLIENT or its beginning, such as kemtls/ML-KEM-512."
_NEVER_JUDGED = {"budget.policy": "any", "budget.min_level": 0}


def keys_of(scenario: Scenario, name: str) -> Keys:
    """The keys of ``today`` or ``handshake``, spelt out so that none is inherited or searched."""
    table = getattr(scenario, name)
    typed = scenario.given.get(name, {})
    resolved = {key: getattr(table, key) for key in (*scenario.figures_of(name), *SHARED, *CHAINS)}
    graded = {key: value for key, value in typed.items() if isinstance(value, Mapping)}
    return with_parts(resolved | graded, with_defaults(table, scenario.catalogue))


def with_parts(keys: Keys, combination: Combination) -> Keys:
    """A table's keys with this combination, and without those that its credential cannot use."""
    return keys | dict.fromkeys(UNUSED_KEYS[combination.credential]) | combination._asdict()


def overrides_for(scenario: Scenario, today: Keys, target: Keys) -> Keys:
    """The overrides that give ``scenario`` exactly these two handshakes. None removes a key."""
    declared, found = table_keys("handshake"), {}

    def is_unusual(keys: Keys, key: str) -> bool:
        return keys.get(key) not in (None, declared[key].default)

    for name, keys, other in (("today", today, target), ("handshake", target, today)):
        typed = scenario.given.get(name, {})
        for key in declared:
            value = list(keys[key]) if isinstance(keys.get(key), tuple) else keys.get(key)
            sources = (key, SIZES[key]) if key in SIZES else [key] * (key in SHARED)
            would_inherit = any(is_unusual(other, source) for source in sources)
            if value != typed.get(key) and (key in typed or is_unusual(keys, key) or would_inherit):
                found[f"{name}.{key}"] = value
    return found


def without(scenario: Scenario, table: str, kept: Sequence[str] = ()) -> Keys:
    """The overrides that remove a table's typed keys."""
    return {f"{table}.{key}": None for key in scenario.given.get(table, ()) if key not in kept}


def pinned(scenario: Scenario, combination: Combination) -> Scenario:
    """``scenario`` with one combination, ready for ``predict``. Today's handshake stays."""
    unused = dict.fromkeys(UNUSED_KEYS[combination.credential])
    if not (scenario.given.get("today") or _needs_today(scenario)):
        return scenario.vary({"handshake": unused | combination._asdict()})
    target = with_parts(keys_of(scenario, "handshake"), combination)
    return scenario.vary(overrides_for(scenario, keys_of(scenario, "today"), target))


def _needs_today(scenario: Scenario) -> bool:
    return bool(scenario.energy.given) and not scenario.measures_target


def today_overrides(scenario: Scenario) -> Keys:
    """The overrides with which ``predict`` gives today's handshake, which no policy judges."""
    today = keys_of(scenario, "today")
    # [energy] always describes the table [today], so a measured target takes that place.
    is_measured = scenario.energy.given and scenario.measures_target
    found = overrides_for(scenario, keys_of(scenario, "handshake") if is_measured else today, today)
    if scenario.switches_library:  # Typed keys of [library] describe the target's.
        found |= without(scenario, "library")
    return found | _NEVER_JUDGED


def today_of(scenario: Scenario) -> Scenario:
    """The scenario whose prediction is today's handshake: the baseline of every comparison."""
    return scenario.vary(today_overrides(scenario))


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
    kinds = {(fixed_kind or one.auth_kind, one.classical_only) for one in able}
    names = [
        one.name
        for one in catalogue
        if one is not NO_KEX and ((one.kind, False) in kinds or (one.kind, one.classical) in kinds)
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
    if _needs_today(scenario):
        today, target = keys_of(scenario, "today"), keys_of(narrowed, "handshake")
        return scenario.vary(overrides_for(scenario, today, target))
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
