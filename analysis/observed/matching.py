"""Is this a measurement of this handshake? What a file does not say never counts as different."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ...data.algorithms import Catalogue, bundled_catalogue
from ...data.combination import PSK, RAW_KEY, X509, Combination
from ...ingest.records import RunLabels
from ...planner.handshakes import today_of, with_picks
from ...planner.scenario import Scenario
from ..labels import LABELLED_PARTS
from ..tables.builds import SizeFile
from . import Burst, Run

Item = TypeVar("Item", Run, SizeFile, Burst)
Measured = Run | SizeFile | Burst | RunLabels

PARTS = ("protocol", "credential", "kex", "auth", "ca", "client_auth")


class Match(NamedTuple):
    """The parts of a handshake that a measurement contradicts, and those that it does not show."""

    differs: list[str]
    unconfirmed: list[str]


class Subject(NamedTuple):
    """A combination, with the chains of ``[today]`` or else those of ``[handshake]``."""

    combination: Combination
    is_today: bool

    def within(self, scenario: Scenario) -> Scenario:
        """The scenario to predict it in."""
        return today_of(scenario) if self.is_today else scenario


def known_parts(measured: Measured) -> dict[str, str]:
    """What its labels say of the combination, and for a capture what the packets show."""
    labels = measured if isinstance(measured, RunLabels) else measured.labels
    known = {part: getattr(labels, part, None) for part in PARTS}
    if isinstance(measured, Run) and measured.captured:
        known["credential"] = measured.metrics.get("credential")
        known["auth"] = known["auth"] or measured.metrics.get("server_signature")
        known["client_auth"] = known["client_auth"] or measured.metrics.get("client_signature")
    return {part: name for part, name in known.items() if isinstance(name, str)}


def is_mutual(measured: Measured) -> bool | None:
    """Whether the client has a key of its own; None where the file does not say."""
    if isinstance(measured, Run) and (mutual := measured.number("mutual")) is not None:
        return bool(mutual)
    return True if "client_auth" in known_parts(measured) else None


def label_of(measured: Measured) -> str:
    """The known parts, as a user would type them."""
    names = [name for part, name in known_parts(measured).items() if part != "credential"]
    return " ".join([*names, *["mutual"] * bool(is_mutual(measured))]) or "unlabelled"


def match(
    measured: Measured, wanted: Mapping[str, Any], catalogue: Catalogue | None = None
) -> Match:
    """Compares a measurement with a prediction's row, :func:`stated_parts` or :func:`known_parts`.

    A part of ``wanted`` is a name, a tuple of choices, or None where the handshake has no such key.
    """
    shown: dict[str, Any] = known_parts(measured)
    for part in shown.keys() - {"protocol", "credential"}:
        kind = "kem" if part == "kex" else "signature"
        if algorithm := (catalogue or bundled_catalogue()).find(shown[part], kind):
            shown[part] = shown[part] if wanted.get(part) == shown[part] else algorithm.name
    if (mutual := is_mutual(measured)) is not None:
        shown["mutual"] = mutual
    stated = {part: wanted[part] for part in (*PARTS, "mutual") if part in wanted}
    choices = {part: one if isinstance(one, tuple) else (one,) for part, one in stated.items()}
    if choices.get("credential") == (PSK,):
        choices["auth"] = (None,)
    elif "client_auth" in choices:
        choices.setdefault("mutual", (any(choices["client_auth"]),))
    if any(choices.get("auth", ())):
        choices.setdefault("credential", (X509, RAW_KEY))
    return Match(
        [part for part, names in choices.items() if shown.get(part, names[0]) not in names],
        [part for part, names in choices.items() if part not in shown and None not in names],
    )


def stated_parts(scenario: Scenario, table: str = "handshake") -> dict[str, Any]:
    """The parts that ``[handshake]`` or ``[today]`` names, for :func:`match`."""
    keys = getattr(scenario, table)
    stated = {part: names for part in PARTS if (names := getattr(keys, part))}
    if keys.mutual or "mutual" in scenario.given.get(table, ()):
        stated["mutual"] = keys.mutual
    return stated


def of_handshake(items: Sequence[Item], scenario: Scenario) -> tuple[list[Item], list[Item]]:
    """Those that agree with each key that ``[handshake]`` names, and the others.

    A log need not name its client's key, so that tells two runs apart only where both kinds exist.
    """
    wanted, mutual = stated_parts(scenario), scenario.handshake.mutual
    kept = [item for item in items if not match(item, wanted, scenario.catalogue).differs]
    if mutual or "auth" in wanted:
        kinds = [bool(is_mutual(one)) if "auth" in known_parts(one) else None for one in kept]
        if mutual in kinds:
            kept = [one for one, kind in zip(kept, kinds, strict=True) if kind in (None, mutual)]
    identities = set(map(id, kept))
    return kept, [item for item in items if id(item) not in identities]


def on_network(items: Sequence[Item], scenario: Scenario) -> tuple[list[Item], list[Item]]:
    """Those that may be on the network that the scenario names, and those on another one.

    Failing its exact name, a log's ``lte-m`` is also the scenario's ``lte-m-live``. Failing that,
    a name that no preset has may be the user's own word for this link.
    """
    if "preset" not in scenario.given.get("network", ()):
        return list(items), []
    wanted = plain_link(scenario.network.preset)
    names = {item.labels.network for item in items if item.labels.network}
    presets = {name: scenario.presets.find("networks", name) for name in names}
    links = {name: plain_link(preset.name) for name, preset in presets.items() if preset}
    technology = wanted.removesuffix("-live")
    others = names - (
        {name for name, link in links.items() if link == wanted}
        or {name for name, link in links.items() if link.removesuffix("-live") == technology}
        or names - links.keys()
    )
    kept = [item for item in items if item.labels.network not in others]
    return kept, [item for item in items if item.labels.network in others]


def plain_link(name: str) -> str:
    """A network's name without the paper that set it up."""
    return name.removeprefix("gonzalez2022-")


def subject_of(scenario: Scenario, measured: Measured, by_default: bool = False) -> Subject | None:
    """The handshake that was measured. The scenario supplies the parts that the file does not show.

    It is None where neither names the algorithms, unless ``by_default`` allows the default ones.
    """
    for table in ("handshake", "today"):
        stated = stated_parts(scenario, table)
        is_one = "kex" in stated and all(len(stated.get(part, ())) <= 1 for part in LABELLED_PARTS)
        if is_one and not match(measured, stated, scenario.catalogue).differs:
            return _picked(scenario, measured, is_today=table == "today")
    if by_default:
        return _picked(scenario, measured)
    named = known_parts(measured)
    if "kex" in named and ("auth" in named or scenario.handshake.credential == (PSK,)):
        cleared = [*LABELLED_PARTS, "client_ca"]
        if not is_mutual(measured):
            cleared += ["mutual", "client_intermediates", "client_chain_B"]
        return _picked(scenario.vary({"handshake": dict.fromkeys(cleared)}), measured)
    return None


def _picked(scenario: Scenario, measured: Measured, is_today: bool = False) -> Subject:
    scenario = today_of(scenario) if is_today else scenario
    picks = known_parts(measured)
    if "auth" in picks and scenario.handshake.credential[:1] == (PSK,):
        picks.setdefault("credential", X509)
        scenario = scenario.vary({"handshake.credential": [PSK, picks["credential"]]})
    mutual = {"handshake.mutual": True} if is_mutual(measured) else {}
    return Subject(with_picks(scenario.vary(mutual), picks).combination(), is_today)
