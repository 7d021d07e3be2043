"""What it takes for the server to accept a handshake, and what the two ends then agree on."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from ..data.combination import Combination
from ..data.notice import Notice, caveat, obstacle
from ..models.protocols import PROTOCOLS
from .scenario import Scenario
from .scenario.tables.device import Library
from .scenario.tables.handshake import AS_ROOT, CHAINS, with_defaults
from .scenario.tables.server import DEFAULT_SERVERS, SUPPORT_BY_KEY, ServerTable

NO_KNOWN_WAY = "see its manual"
SUPPORTS = ("default", "setting", "rebuild", "unknown", "no")
"""From the least change to the most."""
_PARTS = tuple(name for name in Combination._fields if name != "implementation")


class Need(NamedTuple):
    """One part of a handshake, the server's support for it, and how to switch it on."""

    name: str
    support: str
    how: str = ""


def is_stated(scenario: Scenario) -> bool:
    """Whether ``[server]`` describes the device's peer. A device that is the server has none."""
    return scenario.states("server") and scenario.device.role == "client"


def ticket_table(scenario: Scenario) -> ServerTable | Library:
    """The table that says which tickets are issued: a stated server's, or else the library's."""
    return scenario.server if is_stated(scenario) else scenario.library


def need_of(table: ServerTable, *names: str) -> Need:
    """The support for something that has these names, from the first list with one of them."""
    for key, support in SUPPORT_BY_KEY.items():
        for name, _, how in (entry.partition(": ") for entry in getattr(table, key)):
            if name in names:
                return Need(names[0], support, how)
    return Need(names[0], "no" if table.offers else "unknown")


class Server:
    """The stated server, or else the default one for each protocol."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, handshake = scenario, scenario.handshake
        self.is_stated = is_stated(scenario)
        self.table, self.need = cache(self._table), cache(self._find_need)
        self.can_refuse = self.is_stated and not scenario.server.upgraded
        self.today = with_defaults(scenario.today, scenario.catalogue)
        chains = (name for chain in CHAINS for name in getattr(handshake, chain))
        self._intermediates = [name for name in chains if name != AS_ROOT]

    def needs(self, combination: Combination) -> list[Need]:
        """What each part of the handshake takes. ``need`` gives one part's."""
        protocol = combination.protocol
        parts = [(part, name) for part in _PARTS if (name := getattr(combination, part))]
        parts += [("ca", name) for name in self._intermediates if combination.ca]
        return [self.need(protocol, part, name) for part, name in parts]

    def support(self, combination: Combination) -> str:
        """The most that any part takes."""
        return max([need.support for need in self.needs(combination)], key=SUPPORTS.index)

    def refuses(self, protocol: str, part: str, name: str | None) -> bool:
        """Whether a stated server refuses this choice for one field of a combination."""
        is_checked = self.can_refuse and part in _PARTS and name is not None
        return is_checked and self.need(protocol, part, name).support == "no"

    def lacking(self, combination: Combination) -> tuple[str, ...]:
        """The parts that no setting or rebuild gives it."""
        needs = self.needs(combination)
        return tuple(dict.fromkeys(need.name for need in needs if need.support == "no"))

    def facts(self, combination: Combination, done: Collection[object] = ()) -> dict[str, Any]:
        """For a sentence: its name and date, the hardest parts, and how to switch them on.

        Needs that are ``done`` are left out, unless no other is left.
        """
        table, needs = self.table(combination.protocol), self.needs(combination)
        needs = [need for need in needs if need not in done] or needs
        support = max((need.support for need in needs), key=SUPPORTS.index)
        how = dict.fromkeys(f"{need.name}: {need.how}" for need in needs if need.how)
        names = tuple(dict.fromkeys(need.name for need in needs if need.support == support))
        about = {"server": table.preset, "checked": table.checked or "undated", "support": support}
        return about | {"names": names, "how": "; ".join(how) or NO_KNOWN_WAY}

    def agreed(self, combination: Combination) -> Combination | None:
        """The handshake that results, or None if the server refuses all that the device has.

        The server is taken as set up for ``combination`` if it can be. Otherwise the two fall back
        to ``fallback_kex``, and failing that to today's handshake if the image keeps it.
        """
        if not (self.can_refuse and self.lacking(combination)):
            return combination
        handshake = self._scenario.handshake
        fallback = combination._replace(kex=handshake.fallback_kex or combination.kex)
        if not self.lacking(fallback):
            return fallback
        today = self.today._replace(implementation=combination.implementation)
        transports = {PROTOCOLS[one.protocol].transport for one in (today, combination)}
        is_kept = handshake.keeps_today and len(transports) == 1
        return today if is_kept and not self.lacking(today) else None

    def notices(self, combination: Combination) -> Iterator[Notice]:
        """An obstacle if a stated server refuses; a caveat if it falls back or must be changed."""
        if not self.can_refuse:
            return
        if (agreed := self.agreed(combination)) is None:
            yield obstacle("server-refuses", **self.facts(combination))
        elif agreed != combination:
            yield caveat("server-falls-back", kex=agreed.kex, **self.facts(combination))
        elif (support := self.support(combination)) != SUPPORTS[0]:
            yield caveat(f"server-{support}", **self.facts(combination))

    def _table(self, protocol: str) -> ServerTable:
        scenario, preset = self._scenario, DEFAULT_SERVERS[PROTOCOLS[protocol].transport]
        if "preset" in scenario.given.get("server", ()) or scenario.server.preset == preset:
            return scenario.server
        return scenario.vary({"server.preset": preset}).server

    def _find_need(self, protocol: str, part: str, name: str) -> Need:
        if self._scenario.device.role == "server":
            return Need(name, "unknown")
        table, carrier = self.table(protocol), PROTOCOLS[protocol]
        if part in ("protocol", "credential"):
            return need_of(table, name)._replace(name=carrier.label if part == "protocol" else name)
        algorithm = self._scenario.catalogue[name]
        if not algorithm.components:
            return Need(name, SUPPORTS[0])
        if not (algorithm.classical or carrier.is_13):
            return Need(f"{name} in {carrier.label}", "no")
        names = [name, algorithm.family]
        return need_of(table, *names, *(f"ca:{one}" for one in names if part.endswith("ca")))
