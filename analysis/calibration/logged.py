"""Ties a log, a build or a trace to the board, the link and the handshake that it measured."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Generic, NamedTuple

from ...data.combination import PSK
from ...data.errors import InputError
from ...data.evidence import Grade, weakest
from ...data.store import Campaign
from ...ingest.records import RunLabels
from ...planner.handshakes import today_of
from ...planner.scenario import Combination, Scenario
from ...planner.scenario.tables import table_keys
from ...planner.scenario.tables.handshake import SEARCHED, UNUSED_KEYS, HandshakeTable
from ..observed.matching import Item, label_of
from .draft import Draft

_HARNESS = "gonzalez2022"
_HARNESS_DEVICE = "efm32gg11"


def _follows_the_harness(campaign: Campaign) -> bool:
    return bool(campaign.constants.base_text_B)


def _known_keys(table: str, written: Any) -> dict[str, Any]:
    """A campaign's tables may also hold descriptions, which are not scenario keys."""
    written = written if isinstance(written, Mapping) else {}
    return {f"{table}.{key}": written[key] for key in table_keys(table) if key in written}


def board_keys(campaign: Campaign, scenario: Scenario, refits_cpu: bool) -> dict[str, Any]:
    """The device, library and TCP stack to start from, where the scenario names none."""
    board = scenario.presets.find("devices", campaign.board or "")
    defaults: dict[str, Any] = _known_keys("tcp", campaign.settings.get("tcp"))
    if _follows_the_harness(campaign):
        defaults |= {"device.preset": _HARNESS_DEVICE, "handshake.library": _HARNESS}
    if board:
        defaults["device.preset"] = board.name
    if campaign.clock_MHz:
        defaults["device.clock_MHz"] = campaign.clock_MHz
    typed = {f"{table}.{key}" for table, keys in scenario.given.items() for key in keys}
    keys = {key: value for key, value in defaults.items() if key not in typed}
    if refits_cpu and scenario.vary(keys).device.timings and "device.timings" not in typed:
        # A preset's published timings belong to another build, and would leave nothing to fit.
        keys["device.timings"] = ""
    return keys


def on_link(campaign: Campaign, setup: Scenario, network: str | None, alone: bool) -> Scenario:
    """``setup`` on the link that the campaign calls ``network``, which may be its only one."""
    if "network" in setup.given and (alone or network is None):
        return setup
    if network is None:
        raise InputError(
            "the logs name no network",
            "Add a packet capture, or describe the link under [network] in --scenario.",
        )
    links = campaign.settings.get("links")
    keys = _known_keys("network", links.get(network) if isinstance(links, Mapping) else None)
    as_run = _follows_the_harness(campaign) and network not in setup.given.get("networks", ())
    preset = as_run and setup.presets.find("networks", f"{_HARNESS}-{network}")
    preset = preset or setup.presets.find("networks", network)
    if not (preset or keys):
        raise InputError(
            f"the logs' network {network[:80]!r} is not described",
            "Give its rtt_ms, down_kbps and up_kbps under [links.NAME] in campaign.toml, or under "
            "[networks.NAME] in the --scenario file.",
        )
    cleared = {f"network.{key}": None for key in setup.given.get("network", ())}
    return setup.vary(cleared | {"network.preset": preset.name if preset else None} | keys)


_LABELLED = ("protocol", "kex", "auth", "ca", "client_auth")


class Subject(NamedTuple):
    """A combination, with the chains of ``[today]`` or else those of ``[handshake]``."""

    combination: Combination
    is_today: bool

    def within(self, scenario: Scenario) -> Scenario:
        """The scenario to predict it in."""
        return today_of(scenario) if self.is_today else scenario


class Group(NamedTuple, Generic[Item]):
    """The measurements of one subject on one network."""

    subject: Subject
    network: str | None
    items: list[Item]


def subject_of(scenario: Scenario, labels: RunLabels) -> Subject | None:
    """What the labels name. The scenario supplies the rest, where it names one such handshake."""
    named = {part: name for part in _LABELLED if (name := getattr(labels, part))}
    if _is_named_by(scenario.handshake, named):
        return Subject(_combination(scenario, named, True), False)
    if _is_named_by(scenario.today, named):
        return Subject(_combination(today_of(scenario), named, True), True)
    if "kex" in named and ("auth" in named or scenario.handshake.credential == (PSK,)):
        return Subject(_combination(scenario, named, False), False)
    return None


def grouped(draft: Draft, items: Iterable[Item], by_network: bool = False) -> list[Group[Item]]:
    """By subject. What cannot be tied to one is left out, with a note."""

    @cache
    def subject(labels: RunLabels) -> Subject | str | None:
        try:
            return subject_of(draft.scenario, labels)
        except InputError as error:
            return f"{error.problem}. {error.remedy}"

    groups: dict[tuple[Subject, str | None], list[Item]] = {}
    for item in items:
        found = subject(item.labels)
        if isinstance(found, Subject):
            groups.setdefault((found, item.labels.network if by_network else None), []).append(item)
        else:
            draft.note("left-out" if found else "unnamed", label=label_of(item), reason=found)
    return [Group(*key, members) for key, members in groups.items()]


def fitted_grade(groups: Iterable[Group[Item]]) -> Grade:
    """A constant that is fitted to an emulator describes no real board."""
    grade = weakest(item.evidence for group in groups for item in group.items)
    return grade if grade is Grade.EMULATED else Grade.MODELLED


def _is_named_by(table: HandshakeTable, named: dict[str, str]) -> bool:
    is_one = len(table.kex) == 1 and all(len(getattr(table, key)) <= 1 for key in _LABELLED)
    return is_one and all(getattr(table, part) in ((), (name,)) for part, name in named.items())


def _combination(scenario: Scenario, named: dict[str, str], keeps_keys: bool) -> Combination:
    handshake = scenario.handshake
    keys: dict[str, object] = {key: getattr(handshake, key)[:1] or None for key in SEARCHED}
    if not keeps_keys:
        keys |= dict.fromkeys((*_LABELLED, "client_ca"))
        if "client_auth" not in named:
            keys |= dict.fromkeys(("mutual", "client_intermediates", "client_chain_B"))
    if "auth" in named and handshake.credential[:1] == (PSK,):
        keys["credential"] = None
    elif handshake.credential:
        named = {
            k: name for k, name in named.items() if k not in UNUSED_KEYS[handshake.credential[0]]
        }
    return scenario.vary({"handshake": keys | named}).combination()
