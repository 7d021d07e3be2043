"""Overrides of a scenario's typed keys, given as a mapping or as ``KEY=VALUE``."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from math import prod
from os import PathLike, fspath
from typing import Any

from ...data.errors import InputError
from .keys import Key
from .tables import DECLARATIONS, table_keys

KeyPath = tuple[str, ...]

_MOST_POINTS = 10_000
_OUTER_COMMA = re.compile(r",(?![^\[]*\])")
_FORM = "Write TABLE.KEY=VALUE, such as network.rtt_ms=600."


def apply_overrides(
    given: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], frozenset[KeyPath]]:
    """The new keys, and the paths that changed. An untouched table stays the same object."""
    changes = list(_changes(overrides))
    result = dict(given)
    for path, value in changes:
        result = _with(result, path, _typed(path, value))
    return result, frozenset(path for path, _ in changes)


def _changes(overrides: Mapping[str, Any]) -> Iterator[tuple[KeyPath, Any]]:
    for name, value in overrides.items():
        # An algorithm's or a preset's name, which comes third or second, may hold a dot.
        path = tuple(str(name).split(".", 2))
        if len(path) == 1 and isinstance(value, Mapping):
            yield from (((*path, str(key)), item) for key, item in value.items())
        else:
            yield path, value


def _typed(path: KeyPath, value: Any) -> Any:
    value = _plain(value)
    key = table_keys(path[0]).get(path[1]) if path[0] in DECLARATIONS and path[1:] else None
    return _from_text(key, value) if key else value


def _from_text(key: Key, value: Any) -> Any:
    """``value`` as TOML would hold it, where a form, URL or parameter could give only text."""
    if isinstance(value, list):
        return [_from_text(key._replace(shape="value"), item) for item in value]
    if not isinstance(value, str):
        return value
    if key.shape == "list" and ("," in value or value.startswith("[")):
        items = value.strip("[] ")
        return _from_text(key, [item.strip(" \"'") for item in items.split(",")] if items else [])
    if key.type is bool:
        return {"true": True, "false": False}.get(value.strip().casefold(), value)
    for parse in () if key.type is str else (int, float):
        with suppress(ValueError):
            return parse(value)
    return value


def _plain(value: Any) -> Any:
    """A copy of ``value`` in TOML's types."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _with(table: Mapping[str, Any], path: KeyPath, value: Any) -> dict[str, Any]:
    name, *rest = path
    if rest:
        inner = table.get(name)
        if value is None and not isinstance(inner, Mapping):
            return dict(table)
        value = _with(inner if isinstance(inner, Mapping) else {}, tuple(rest), value)
    if value is None:
        return {key: item for key, item in table.items() if key != name}
    return {**table, name: value}


def parse_assignments(texts: Iterable[str]) -> dict[str, Any]:
    """Each key's text, or its value as a plan's JSON has it. A later assignment wins."""
    found = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (value and "." in key):
            raise InputError(f"--set {text[:80]!r} is not an assignment", _FORM)
        found[key] = value
        if value == "null" or value[0] in '{"':
            with suppress(ValueError):
                found[key] = json.loads(value)
    return found


def grid_of(texts: Iterable[str]) -> list[dict[str, Any]]:
    """Every combination of the values between commas. A list in brackets is one value."""
    axes = {
        key: [one.strip() for one in _OUTER_COMMA.split(value)]
        if isinstance(value, str)
        else [value]
        for key, value in parse_assignments(texts).items()
    }
    if (size := prod(map(len, axes.values()))) > _MOST_POINTS:
        raise InputError(f"--set spans {size:,} points", f"Give at most {_MOST_POINTS:,}.")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
