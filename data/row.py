"""The type of a table's row, and the grouping of rows."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

Row = Mapping[str, Any]
_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


def group_by(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """The items of each key. Keys and items keep their order."""
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
