"""What people call a scenario's tables, keys and values."""

import re
from collections import Counter

from ..planner.scenario import Combination, Key, scenario_keys
from .render import read_asset

_FILE = read_asset("labels.toml")
TABLE_LABELS: dict[str, str] = _FILE["tables"]
_VALUE_LABELS: dict[str, str] = _FILE["values"]
_FIELD_WORDS: dict[str, str] = _FILE["fields"]
_HANDSHAKE: dict[str, str] = _FILE["keys"]["handshake"]
PART_LABELS = {name: label for name, label in _HANDSHAKE.items() if name in Combination._fields}
_LABELS = _FILE["keys"] | {"today": {name: f"{label} today" for name, label in _HANDSHAKE.items()}}
_KEYS = {key.path: key for key in scenario_keys()}
LABELS = {
    path: label
    for table in TABLE_LABELS
    for name, label in _LABELS.get(table, {}).items()
    if (path := f"{table}.{name}") in _KEYS
}
"""By path, in the order of the form."""
_NAMES = Counter(key.name for key in _KEYS.values() if key.table != "today")
_SETTINGS = {
    key.name: label
    for path, label in LABELS.items()
    if (key := _KEYS[path]).table != "today" and _NAMES[key.name] == 1
}
# A bare word is a key only if it holds an underscore, or is given a value.
_SPELLINGS = {name: label for name, label in _SETTINGS.items() if "_" in name} | LABELS
_KEY_OR_TABLE = re.compile(r'(?<![\w.])([a-z]\w*(?:\.\w+)?)( = "?[\w.-]*\w"?)?|\[(\w+)\]')


def label_of(key: Key) -> str:
    """A key's label, with its unit. A rare key goes by its name in the file."""
    if key.path not in LABELS:
        return key.path
    return f"{LABELS[key.path]} ({key.unit})" if key.unit else LABELS[key.path]


def value_label(value: str) -> str:
    """One of a key's choices, for people."""
    return _VALUE_LABELS.get(value, value)


def with_labels(text: str) -> str:
    """``text`` with the labels of the keys and tables that it names."""

    def labelled(match: re.Match[str]) -> str:
        name, setting, table = match.groups(default="")
        label = TABLE_LABELS.get(table) or _SPELLINGS.get(name)
        if setting:
            label = label or _SETTINGS.get(name)
            setting = " = " + value_label(setting[3:].strip('"'))
        return f"“{label}”{setting}" if label else _FIELD_WORDS.get(match[0], match[0])

    return _KEY_OR_TABLE.sub(labelled, text)
