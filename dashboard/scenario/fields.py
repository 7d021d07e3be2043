"""What each field offers and says under an address: its list, the value in use, and its error."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...data.algorithms import Algorithm, Catalogue
from ...data.algorithms.cores import CORES
from ...data.combination import CREDENTIALS, X509
from ...data.errors import InputError
from ...data.formatting import readable
from ...models.protocols import PROTOCOLS
from ...planner.handshakes import CLIENT_PARTS, is_server_only, possible_names, today_of
from ...planner.lifetime.activity import nat_timeout_key
from ...planner.network import link_of
from ...planner.scenario import Combination, Key, Scenario
from ...planner.scenario.tables import PRESET_KIND
from ...presentation.key_labels import (
    is_of_a_paper,
    preset_label,
    value_label,
    with_labels,
)
from ..address import Address
from .parameters import KEYS, as_text, usable_part
from .picks import Pick

_UNUSED = "not used"
_UNSEARCHED = {"credential": X509, "client_ca": "as the CA", "implementation": "any"}
_OF_PAPERS = "From the papers"
_CLASSICAL, _DEAD = "Classical", "Broken, replaced or withdrawn"
_GROUP_OF_STATUS = {
    "standard": "Post-quantum standards",
    "selected": "Being standardised",
    "candidate": "Candidates and research",
    "research": "Candidates and research",
}
_ALGORITHM_GROUPS = (*dict.fromkeys(_GROUP_OF_STATUS.values()), _CLASSICAL, _DEAD)
_ALGORITHM_KIND = {"handshake.fallback_kex": "kem", "update.signature": "signature"}


class Choices(NamedTuple):
    """A list: each value's label, and for some the heading under which they stand."""

    labels: dict[str, str]
    groups: dict[str, str] | None = None


class Fields:
    """By parameter: the ``choices`` of each list, ``defaults`` of empty fields, and ``errors``."""

    def __init__(self, address: Address, picks: Sequence[Pick] = ()) -> None:
        self.address = address
        self.scenario, errors = usable_part(address)
        self.errors = {name: with_labels(error.remedy) for name, error in errors.items()}
        self.defaults: dict[str, str] = {}
        self.unused: set[str] = set()
        found = {path: _choices_of(key, self.scenario) for path, key in KEYS.items()}
        self.choices = {path: one for path, one in found.items() if one.labels}
        self._add_tables(self.scenario)
        for pick in picks:
            self._add_pick(pick)

    def words(self, parameter: str, values: Sequence[str]) -> str:
        """A field's values as its list calls them."""
        labels = self.choices[parameter].labels if parameter in self.choices else {}
        return ", ".join(labels.get(value, value) for value in values)

    def is_stated(self, path: str) -> bool:
        """Whether a key's field, or else "Other keys", states it."""
        table, _, name = path.partition(".")
        return bool(self.address.values(path)) or name in self.scenario.given.get(table, ())

    def set_to(self, parameter: str) -> str:
        """What the field is set to, in words. Empty for a default."""
        if values := self.address.values(parameter):
            return self.words(parameter, values)
        return self.defaults.get(parameter, "") if self.is_stated(parameter) else ""

    def _add_tables(self, scenario: Scenario) -> None:
        today, searched = scenario, [name for name, one in PROTOCOLS.items() if one.searched]
        with suppress(InputError):
            today = today_of(scenario)
        self._offer("handshake.", searched)
        self._offer("today.", today.handshake.protocol or list(PROTOCOLS))
        of_today = {"today": today.handshake, "build": today.build}
        for path, key in KEYS.items():
            value = getattr(of_today.get(key.table) or getattr(scenario, key.table), key.name)
            self._set_default(
                path, "no limit" if value is None and key.table == "budget" else value
            )
        for part in Combination._fields:
            if not self.is_stated(f"handshake.{part}"):
                self._set_default(f"handshake.{part}", _UNSEARCHED.get(part, "any"))
        link = link_of(scenario)
        for name in ("rtt_ms", "down_kbps", "up_kbps"):
            self._set_default(f"network.{name}", getattr(link, name))
        # This field sets the time-out for TCP too, so it shows the one that the product meets.
        nat_key = nat_timeout_key(next(iter(today.handshake.protocol), searched[0]))
        self._set_default("network.nat_timeout_s", scenario.figure(nat_key).value)

    def _add_pick(self, pick: Pick) -> None:
        prefix = pick.prefix
        self._offer(prefix, list(PROTOCOLS), CREDENTIALS)
        try:
            base = pick.base(self.address)
        except InputError:
            return
        self.unused |= {prefix + part for part in CLIENT_PARTS if is_server_only(base)}
        accepted = self.address.changed(**{prefix + part: None for part in Combination._fields})
        for part, name in pick.parts(self.address).items():
            try:
                pick.scenario(tried := accepted.changed(**{prefix + part: name}))
                accepted = tried
            except InputError as error:
                self.errors[prefix + part] = with_labels(error.remedy)
        with suppress(InputError):
            combination = pick.scenario(self.address).combination()
            self.errors = {
                one: text for one, text in self.errors.items() if not one.startswith(prefix)
            }
            self._offer(prefix, [combination.protocol], [combination.credential])
            for part, name in combination._asdict().items():
                is_client_ca = part == "client_ca" and combination.client_auth
                self._set_default(prefix + part, name or (combination.ca if is_client_ca else None))

    def _offer(
        self, prefix: str, protocols: Sequence[str], credentials: Sequence[str] = (X509,)
    ) -> None:
        """Lists for a combination's parts. The address's protocol and credential go first."""
        protocols = self._known(f"{prefix}protocol", list(PROTOCOLS)) or protocols
        credentials = self._known(f"{prefix}credential", CREDENTIALS) or credentials
        catalogue = self.scenario.catalogue
        for part in Combination._fields:
            names = possible_names(part, protocols, credentials, catalogue)
            self.choices[prefix + part] = _part_choices(part, names, catalogue, prefix == "today.")
            if not names:
                self.unused.add(prefix + part)

    def _known(self, parameter: str, names: Sequence[str]) -> list[str]:
        return [value for value in self.address.values(parameter) if value in names]

    def _set_default(self, parameter: str, value: Any) -> None:
        values = value if isinstance(value, tuple) else [value]
        # Without the digit grouping, which a field would refuse.
        texts = [
            readable(one).replace(",", "") if isinstance(one, float) else as_text(one)
            for one in values
            if one is not None
        ]
        self.defaults[parameter] = (
            _UNUSED if parameter in self.unused else self.words(parameter, texts) or "none"
        )


def _choices_of(key: Key, scenario: Scenario) -> Choices:
    if key.name in ("preset", "library", "tcp_preset"):
        kind = {"library": "libraries", "tcp_preset": PRESET_KIND["tcp"]}.get(key.name)
        presets = scenario.presets.of(kind or PRESET_KIND[key.table])
        groups = {name: _OF_PAPERS for name in presets if is_of_a_paper(name)}
        return Choices({name: preset_label(one) for name, one in presets.items()}, groups)
    if key.path == "device.core":
        return Choices({one.name: one.name for one in CORES})
    if kind := _ALGORITHM_KIND.get(key.path):
        return _algorithm_choices([one for one in scenario.catalogue if one.kind == kind], True)
    choices = (True, False) if key.type is bool else key.choices
    return Choices({text: value_label(text) for text in map(as_text, choices)})


def _part_choices(part: str, names: Sequence[str], catalogue: Catalogue, is_today: bool) -> Choices:
    if part == "protocol":
        labels = {name: PROTOCOLS[name].label for name in names}
        others = {name: PROTOCOLS[name].post_quantum_label for name in names if not is_today}
        labels |= {name: f"{labels[name]} ({other})" for name, other in others.items() if other}
        research = [name for name in names if not PROTOCOLS[name].standard]
        return Choices(labels, dict.fromkeys(research, "Research, in no library"))
    if part in ("credential", "implementation"):
        return Choices({name: value_label(name) for name in names})
    return _algorithm_choices([catalogue[name] for name in names], is_today)


def _algorithm_choices(algorithms: Sequence[Algorithm], classical_first: bool) -> Choices:
    groups = {
        one.name: _CLASSICAL if one.classical else _GROUP_OF_STATUS.get(one.status, _DEAD)
        for one in algorithms
    }
    order = (_CLASSICAL, *_ALGORITHM_GROUPS) if classical_first else _ALGORITHM_GROUPS
    labels = {
        one.name: f"{one.name} ({one.status})" if groups[one.name] == _DEAD else one.name
        for one in sorted(algorithms, key=lambda one: order.index(groups[one.name]))
    }
    return Choices(labels, groups)
