"""How a scenario's tables and keys are declared.

A table is a frozen dataclass whose fields come from :func:`key`. The annotation gives the type:
``float``, ``int``, ``bool`` or ``str``, perhaps ``| None``; a tuple of one of them for a list; or
a mapping from algorithm names to numbers. The key's name ends in its unit.
"""

from collections.abc import Iterator, Mapping
from dataclasses import field, fields
from types import MappingProxyType, UnionType
from typing import Any, ClassVar, NamedTuple, get_args, get_origin

from ...data.algorithms import Catalogue
from ...data.presets import Presets

LARGEST = 1e12
"""No value of a handshake comes near this, and products of such values stay finite."""
_AS_SPELT = "B KiB MB ms s years MHz mA mAh mJ V dBm cycles segments"
_UNITS = {"us": "µs", "uA": "µA", "kbps": "kbit/s", "pct": "%"} | {u: u for u in _AS_SPELT.split()}

Problem = tuple[str, str, str]
"""A key, what is wrong with it, and the remedy."""


class Key(NamedTuple):
    """One key of a table. ``type`` is that of a list's or mapping's items."""

    table: str
    name: str
    type: type
    shape: str
    """"value", "list" or "mapping"."""
    default: Any
    description: str
    unit: str
    minimum: float = 0
    above: float | None = None
    """A lower bound that is not allowed itself."""
    maximum: float = LARGEST
    choices: tuple[Any, ...] = ()
    names_file: bool = False

    @property
    def path(self) -> str:
        """The key as overrides spell it, such as ``network.rtt_ms``."""
        return f"{self.table}.{self.name}"


class Known(NamedTuple):
    """What the names in a scenario can refer to."""

    catalogue: Catalogue
    presets: Presets


class Table:
    """One TOML table. A subclass declares the keys, and overrides only the hooks that it needs."""

    preset_kind: ClassVar[str] = ""
    """The kind of preset that fills the table, such as ``devices``."""

    @staticmethod
    def default_preset(earlier: Any) -> str | None:
        """The preset where the scenario names none, from the tables before this one."""
        return None

    @staticmethod
    def applying(written: Mapping[str, Any], earlier: Any) -> Mapping[str, Any]:
        """Those of the written keys that apply, given the tables before this one."""
        return written

    @staticmethod
    def spelt(name: str, typed: Mapping[str, Any], known: Known) -> Any:
        """The typed value of the key ``name``, with any names in their standard spelling."""
        return typed[name]

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        """Values that follow from the typed keys that differ from the preset. Typed ones win."""
        return {}

    def problems(self, known: Known) -> Iterator[Problem]:
        """Keys that contradict each other."""
        yield from ()


def key(default: Any, description: str, **about: Any) -> Any:
    """A dataclass field that is a scenario key. ``about`` sets further fields of :class:`Key`."""
    about["description"] = description
    if isinstance(default, Mapping):
        return field(default_factory=lambda: MappingProxyType({}), metadata=about, hash=False)
    return field(default=default, metadata=about)


def keys_of(table: str, declaration: type) -> Mapping[str, Key]:
    """The keys that the dataclass ``declaration`` declares, by name."""
    found = {}
    for one in fields(declaration):
        item, shape = _type_and_shape(one.type)
        default = {} if shape == "mapping" else one.default
        suffix = one.name.partition("_per_")[0].rpartition("_")[2]
        about: dict[str, Any] = {"unit": "" if item is bool else _UNITS.get(suffix, "")}
        found[one.name] = Key(table, one.name, item, shape, default, **{**about, **one.metadata})
    return found


def _type_and_shape(hint: Any) -> tuple[type, str]:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Mapping:
        return arguments[1], "mapping"
    if origin is tuple:
        return arguments[0], "list"
    return arguments[0] if origin is UnionType else hint, "value"
