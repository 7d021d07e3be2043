"""What each field offers and says under an address: its list, its default, and its error."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ...data.algorithms import Catalogue
from ...data.combination import CREDENTIALS, X509
from ...data.errors import InputError
from ...data.formatting import readable
from ...data.presets import Preset
from ...models.protocols import PROTOCOLS
from ...planner.handshakes import CLIENT_PARTS, is_server_only, possible_names, today_of
from ...planner.scenario import Combination, Key, Scenario, load_scenario
from ...planner.scenario.tables import PRESET_KIND
from ...presentation.key_labels import value_label, with_labels
from ..address import Address
from .parameters import EXTRA, KEYS, as_text, parameter_at_fault, scenario_of
from .picks import STAGES, Pick

_UNUSED = "not used"
_UNSEARCHED = {"credential": X509, "client_ca": "as the CA"}


class Fields:
    """By parameter: the ``options`` of each list, ``defaults`` of empty fields, and ``errors``."""

    def __init__(self, address: Address, picks: Sequence[Pick] = ()) -> None:
        self.address = address
        self.errors: dict[str, str] = {}
        self.defaults: dict[str, str] = {}
        self.options: dict[str, dict[str, str]] = {}
        self.unused: set[str] = set()
        try:
            scenario = scenario_of(address)
        except InputError as error:
            self.errors[parameter_at_fault(error)] = with_labels(error.remedy)
            scenario = _readable_scenario(address)
        self._catalogue, self._given = scenario.catalogue, scenario.given
        for path, key in KEYS.items():
            if options := _key_options(key, scenario):
                self.options[path] = options
        self._add_tables(scenario)
        for pick in picks:
            self._add_pick(pick)

    def words(self, parameter: str, values: Sequence[str]) -> str:
        """A field's values as its list calls them."""
        options = self.options.get(parameter, {})
        return ", ".join(options.get(value, value) for value in values)

    def set_to(self, parameter: str) -> str:
        """What the field, or else its key under "Other keys", is set to. Empty for a default."""
        if values := self.address.values(parameter):
            return self.words(parameter, values)
        table, _, name = parameter.partition(".")
        return self.defaults.get(parameter, "") if name in self._given.get(table, ()) else ""

    def _add_tables(self, scenario: Scenario) -> None:
        today, searched = scenario, [name for name, one in PROTOCOLS.items() if one.searched]
        with suppress(InputError):
            today = today_of(scenario)
        self._offer("handshake.", searched)
        self._offer("today.", today.handshake.protocol or list(PROTOCOLS))
        if self.errors:
            return
        for path, key in KEYS.items():
            table = today.handshake if key.table == "today" else getattr(scenario, key.table)
            self._set_default(path, getattr(table, key.name))
            if key.table == "budget" and getattr(table, key.name) is None:
                self.defaults[path] = "no limit"
        for part in Combination._fields:
            self._set_default(f"handshake.{part}", _UNSEARCHED.get(part, "any"))

    def _add_pick(self, pick: Pick) -> None:
        prefix, stage = pick.prefix, f"{pick.prefix}stage"
        self.options[stage] = STAGES
        self._offer(prefix, list(PROTOCOLS), CREDENTIALS)
        try:
            self._set_default(stage, pick.stage(self.address))
            base = pick.base(self.address)
            self.unused |= {prefix + part for part in CLIENT_PARTS if is_server_only(base)}
            combination = pick.scenario(self.address).combination()
        except InputError as error:
            if not any("." in parameter for parameter in self.errors):
                parameter = prefix + parameter_at_fault(error).removeprefix("handshake.")
                self.errors[parameter if parameter in self.options else stage] = with_labels(
                    error.remedy
                )
            return
        self._offer(prefix, [combination.protocol], [combination.credential])
        for part, name in combination._asdict().items():
            is_client_ca = part == "client_ca" and combination.client_auth
            self._set_default(prefix + part, name or (combination.ca if is_client_ca else "none"))

    def _offer(
        self, prefix: str, protocols: Sequence[str], credentials: Sequence[str] = (X509,)
    ) -> None:
        """Lists for a combination's parts. The address's protocol and credential go first."""
        protocols = self._known(f"{prefix}protocol", list(PROTOCOLS)) or protocols
        credentials = self._known(f"{prefix}credential", CREDENTIALS) or credentials
        for part in Combination._fields:
            names = possible_names(part, protocols, credentials, self._catalogue)
            self.options[prefix + part] = _part_options(part, names, self._catalogue)
            if not names:
                self.unused.add(prefix + part)

    def _known(self, parameter: str, names: Sequence[str]) -> list[str]:
        return [value for value in self.address.values(parameter) if value in names]

    def _set_default(self, parameter: str, value: Any) -> None:
        values = [
            one for one in (value if isinstance(value, tuple) else [value]) if one is not None
        ]
        # Without the digit grouping, which a field would refuse.
        texts = [
            readable(one).replace(",", "") if isinstance(one, float) else as_text(one)
            for one in values
        ]
        self.defaults[parameter] = (
            _UNUSED if parameter in self.unused else self.words(parameter, texts) or "none"
        )


def _readable_scenario(address: Address) -> Scenario:
    """The form must still show when its own values are wrong, or nobody could correct them."""
    try:
        return scenario_of(Address(address.store, {EXTRA: address.values(EXTRA)}))
    except InputError:
        return load_scenario()


def _key_options(key: Key, scenario: Scenario) -> dict[str, str]:
    if key.name in ("preset", "library"):
        presets = scenario.presets.of(PRESET_KIND.get(key.table, "libraries"))
        return {name: _preset_label(preset) for name, preset in presets.items()}
    choices = (True, False) if key.type is bool else key.choices
    return {text: value_label(text) for text in map(as_text, choices)}


def _preset_label(preset: Preset) -> str:
    first_clause = re.split(r"[:;]|\. |, (?:as|with|the) ", preset.description)[0]
    return f"{first_clause} ({preset.name})" if first_clause else preset.name


def _part_options(part: str, names: Sequence[str], catalogue: Catalogue) -> dict[str, str]:
    if part == "protocol":
        return {name: PROTOCOLS[name].label for name in names}
    if part in ("credential", "implementation"):
        return {name: value_label(name) for name in names}
    algorithms = (catalogue[name] for name in names)
    return {
        one.name: one.name if one.status == "standard" else f"{one.name} ({one.status})"
        for one in sorted(algorithms, key=lambda one: (one.status != "standard", one.classical))
    }
