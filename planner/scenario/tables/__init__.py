"""The scenario's tables, one file each."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ....data.presets import GradedValue
from ..keys import Key, Table, keys_of
from .build import BuildTable
from .device import Device, Library
from .handshake import HandshakeTable, Today
from .network import Dtls, Network, Radio, Tcp
from .product import Battery, Budget, Energy, Usage
from .server import ServerTable
from .update import Update


class Tables:
    """To add a table, write its file and list it here. It may depend on the tables above it."""

    handshake: HandshakeTable
    today: Today
    library: Library
    device: Device
    build: BuildTable
    server: ServerTable
    network: Network
    radio: Radio
    tcp: Tcp
    dtls: Dtls
    usage: Usage
    battery: Battery
    energy: Energy
    update: Update
    budget: Budget


DECLARATIONS: dict[str, type[Table]] = Tables.__annotations__
PRESET_KIND = {name: table.preset_kind for name, table in DECLARATIONS.items() if table.preset_kind}
GIVEN = "scenario"
"""The source of a value that the user typed."""


@cache
def table_keys(table: str) -> Mapping[str, Key]:
    """A table's keys, by name."""
    return keys_of(table, DECLARATIONS[table])


def scenario_keys() -> list[Key]:
    """Every key of every table."""
    return [key for table in DECLARATIONS for key in table_keys(table).values()]


def build_table(table: str, figures: Mapping[str, GradedValue]) -> Any:
    """The table's dataclass, from graded values by key."""
    keys = table_keys(table)
    values: dict[str, Any] = {}
    for name, figure in figures.items():
        head, _, entry = name.partition(".")
        if entry:
            values.setdefault(head, {})[entry] = figure.value
        else:
            whole = type(figure.value) is int and keys[name].type is float
            values[name] = float(figure.value) if whole else figure.value
    return DECLARATIONS[table](**values)
