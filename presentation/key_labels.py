"""What people call a scenario's tables, keys, values and presets."""

import re
from collections import Counter

from ..data.algorithms.catalogue import fold
from ..data.presets import Preset
from ..planner.scenario import Combination, Key, scenario_keys
from ..planner.scenario.product_shape import SHARED, SIZES
from .render import read_asset
from .wording import capitalised

SHAPE_KEYS = ("credential", *SIZES, *SHARED)
"""Stated in one of ``[today]`` and ``[handshake]``, these hold for both."""
_FILE = read_asset("labels.toml")
TABLE_LABELS: dict[str, str] = _FILE["tables"]
_VALUE_LABELS: dict[str, str] = _FILE["values"]
_FIELD_WORDS: dict[str, str] = _FILE["fields"]
_HANDSHAKE: dict[str, str] = _FILE["keys"]["handshake"]
PART_LABELS = {name: label for name, label in _HANDSHAKE.items() if name in Combination._fields}
_PRESET_LABELS: dict[str, str] = _FILE["presets"]
_TODAY = {name: label + " today" * (name not in SHAPE_KEYS) for name, label in _HANDSHAKE.items()}
_LABELS = _FILE["keys"] | {"today": _TODAY}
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
    if (key := _KEYS[path]).table != "today" and (_NAMES[key.name] == 1 or key.table == "budget")
}
# A bare word is a key only if it holds an underscore, or is given a value.
_SPELLINGS = {name: label for name, label in _SETTINGS.items() if "_" in name} | LABELS
_KEY_OR_TABLE = re.compile(r'(?<![\w.])([a-z]\w*(?:\.\w+)?)( = "?[\w.-]*\w"?)?|\[(\w+)\]')
_AUTHOR_AND_YEAR = re.compile(r"[a-z]{4,}20\d\d(-|$)")
_SPELT: dict[str, str] = _FILE["words"]


def label_of(key: Key) -> str:
    """A key's label, with its unit. A rare key's label is its name in words."""
    label = LABELS.get(key.path) or _in_words(key)
    return f"{label} ({key.unit})" if key.unit else label


def _in_words(key: Key) -> str:
    words = key.name.split("_")
    has_unit_last = key.unit and "per" not in words
    words = words[:-1] if has_unit_last else words
    return capitalised(" ".join(_SPELT.get(word, word) for word in words))


def preset_label(preset: Preset) -> str:
    """A preset's short name for people. One that is named after a paper keeps that name."""
    first_clause = re.split(r"[:;,]|\. ", preset.description)[0]
    if preset.name in _PRESET_LABELS or not first_clause:
        return _PRESET_LABELS.get(preset.name, preset.name)
    if fold(preset.name) in fold(first_clause):
        return first_clause
    return f"{preset.name}: {first_clause}"


def is_of_a_paper(preset_name: str) -> bool:
    """Whether a preset only serves to reproduce somebody's measurements."""
    return preset_name in _FILE["of_papers"] or bool(_AUTHOR_AND_YEAR.match(preset_name))


def value_label(value: str) -> str:
    """One of a key's choices, for people."""
    return _VALUE_LABELS.get(value, value)


def with_labels(text: str) -> str:
    """``text`` with the labels of the keys and tables that it names."""

    def labelled(match: re.Match[str]) -> str:
        name, setting, table = match.groups(default="")
        label = TABLE_LABELS.get(table) or _SPELLINGS.get(name)
        if not label and name in _KEYS:
            label = _in_words(_KEYS[name])
        if setting:
            label = label or _SETTINGS.get(name)
            setting = " = " + value_label(setting[3:].strip('"'))
        return f"“{label}”{setting}" if label else _FIELD_WORDS.get(match[0], match[0])

    return _KEY_OR_TABLE.sub(labelled, text)
