"""``campaign.toml``: what a folder of logs says about itself. Every key is optional."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import translate
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..data.algorithms import canonical_name
from ..data.campaign import FILE_NAME, HARNESS_CONSTANTS
from ..data.combination import PROTOCOL_NAMES, find_protocol
from ..data.errors import suggest
from ..data.evidence import Grade
from ..data.toml_file import TomlFile
from .labels import LABELS, canonical_label
from .power.settings import PowerSettings, power_settings_in
from .records import RunLabels
from .sizes.groups import rules_in

if TYPE_CHECKING:
    from .line_patterns import LinePatterns

__all__ = ["CampaignSettings", "PowerSettings", "ReadSettings", "settings_from"]

LEVELS_SEARCHED = 4
_MOST_WARNINGS = 20
# The keys that shape a file's rows, in the order of the digest that stores keep of them.
SHAPING_KEYS = ("evidence", *LABELS, "files", "patterns", "groups", "power")
_KNOWN_KEYS = ("name", "board", "clock_MHz", "ignore", "constants", *SHAPING_KEYS)


@dataclass(frozen=True)
class ReadSettings:
    """The ``[groups]``, ``[power]`` and ``[patterns]`` tables, which the readers need."""

    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    power: PowerSettings = field(default_factory=PowerSettings)
    patterns: "LinePatterns | None" = None


def settings_from(file: TomlFile) -> ReadSettings:
    """The checked tables of a campaign.toml, or of a file that has only those."""
    patterns = None
    if "patterns" in file.data:
        from .line_patterns import LinePatterns

        with file.at("patterns"):
            patterns = LinePatterns.from_table(file.data["patterns"])
    return ReadSettings(rules_in(file), power_settings_in(file), patterns)


class CampaignSettings:
    """A checked ``campaign.toml``. ``values`` is all of it, in JSON's types.

    ``rules`` pairs the globs of each ``[[files]]`` entry with its labels.
    """

    def __init__(self, file: TomlFile | None = None) -> None:
        self.is_stated = file is not None
        file = file or TomlFile(FILE_NAME, "", {})
        document = json.dumps(file.data, default=str)
        self.values: dict[str, Any] = json.loads(document, parse_constant=str)
        self.name, self.evidence = _text(file, "name"), _evidence(file)
        _text(file, "board")
        _check_clock(file)
        if "constants" in file.data:
            self.values["constants"] = _constants(file)
        self.ignored = _globs(file, "ignore") if file.data.get("ignore", []) != [] else None
        self.labels, self.rules = _labels(file), _rules(file)
        self.warnings = list(islice(_near_misses(file), _MOST_WARNINGS))
        self.for_readers = settings_from(file)


def find_settings_file(folder: Path) -> Path | None:
    """The campaign.toml in ``folder``, in any letter case."""
    if (folder / FILE_NAME).is_file():
        return folder / FILE_NAME
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a Path for each of 100,000 logs is slow)
    except OSError:
        return None
    spellings = sorted(name for name in names if name.lower() == FILE_NAME)
    return next((folder / name for name in spellings if (folder / name).is_file()), None)


def _text(file: TomlFile, *keys: str | int) -> str | None:
    value = file.get(*keys)
    if not isinstance(value, str | None):
        raise file.error(f"{keys[-1]} must be text", "Put it in quotes.", *keys)
    return (value or "").strip() or None


def _evidence(file: TomlFile) -> Grade:
    text = _text(file, "evidence") or Grade.MEASURED
    if text.casefold() not in list(Grade):
        raise file.error(f"{text!r} is no evidence grade", suggest(text, Grade), "evidence")
    return Grade(text.casefold())


def _check_clock(file: TomlFile) -> None:
    clock_MHz = file.data.get("clock_MHz", 1)
    if type(clock_MHz) not in (int, float) or not 0 < clock_MHz < float("inf"):
        problem = f"clock_MHz must be a number above 0, not {clock_MHz!r}"
        raise file.error(problem, "Write it like clock_MHz = 72.", "clock_MHz")
    if clock_MHz > 100_000:
        problem = f"clock_MHz is {clock_MHz:,}, which looks like hertz"
        raise file.error(problem, f"Write clock_MHz = {clock_MHz / 1e6:g}.", "clock_MHz")


def _protocol(file: TomlFile, spelling: str, *keys: str | int) -> str:
    if not (protocol := find_protocol(spelling)):
        raise file.error(f"{spelling!r} is no protocol", suggest(spelling, PROTOCOL_NAMES), *keys)
    return protocol


def _labels(file: TomlFile, *table: str | int) -> RunLabels:
    parts = {key: text for key in LABELS if (text := _text(file, *table, key))}
    if "protocol" in parts:
        parts["protocol"] = _protocol(file, parts["protocol"], *table, "protocol")
    return RunLabels(**{key: canonical_label(key, text) for key, text in parts.items()})


def _globs(file: TomlFile, *keys: str | int) -> re.Pattern[str]:
    """Matches a path from the campaign's folder, and whatever lies under it.

    A glob without a slash matches at any depth.
    """
    globs = [value] if isinstance(value := file.get(*keys), str) else value
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        problem = f"{keys[-1]} must be a file name or glob, or a list of them"
        raise file.error(problem, f'Write it like {keys[-1]} = "maps/*.map".', *keys)
    portable = (glob.replace("\\", "/").removeprefix("./").rstrip("/") for glob in globs)
    patterns = [
        ("" if "/" in glob else "(?:.*/)?") + translate(whole)
        for glob in portable
        for whole in (glob, f"{glob}/*")
    ]
    return re.compile("|".join(patterns) or "(?!)")


def _rules(file: TomlFile) -> list[tuple[re.Pattern[str], RunLabels]]:
    tables = file.data.get("files", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise file.error("files must be a list of tables", "Start each with [[files]].", "files")
    rules = []
    for index in range(len(tables)):
        _refuse_unknown(file, ("match", *LABELS), "files", index)
        rules.append((_globs(file, "files", index, "match"), _labels(file, "files", index)))
    return rules


def _refuse_unknown(file: TomlFile, known: Iterable[str], *keys: str | int) -> None:
    for key in file.get(*keys):
        if key not in known:
            raise file.error(f"{keys[0]} has no key {key!r}", suggest(key, known), *keys, key)


def _constants(file: TomlFile) -> dict[str, Any]:
    """The ``[constants]`` table, with protocols and algorithms in their one spelling."""
    given = file.data["constants"]
    if not isinstance(given, dict):
        raise file.error("constants must be a table", "Start it with [constants].", "constants")
    _refuse_unknown(file, vars(HARNESS_CONSTANTS), "constants")
    checked: dict[str, Any] = {}
    for key, value in given.items():
        if key == "library_B":
            checked[key] = _bytes(file, "constants", key)
        elif key == "base_text_B" and not isinstance(value, dict):
            checked[key] = dict.fromkeys(PROTOCOL_NAMES, _bytes(file, "constants", key))
        elif not isinstance(value, dict):
            remedy = f"Write it like {key} = {{ Kyber512 = 5384 }}."
            raise file.error(f"{key} must give a figure an algorithm", remedy, "constants", key)
        else:
            checked[key] = {
                _protocol(file, name, "constants", key, name)
                if key == "base_text_B"
                else canonical_name(name): _bytes(file, "constants", key, name)
                for name in value
            }
    return checked


def _bytes(file: TomlFile, *keys: str) -> int:
    value = file.get(*keys)
    if type(value) is not int or not 0 <= value < 2**53:
        problem = f"{'.'.join(keys)} must be a whole number of bytes, not {value!r}"
        raise file.error(problem, "Write plain digits, such as 5384.", *keys)
    return value


def _near_misses(file: TomlFile) -> Iterable[str]:
    """Any key may describe a campaign, but a slip in a known one must not pass unseen."""
    known = {key.casefold(): key for key in _KNOWN_KEYS}
    for key, value in file.data.items():
        if key in _KNOWN_KEYS:
            continue
        if key in vars(HARNESS_CONSTANTS):
            remedy = "Move it under [constants]."
        elif isinstance(value, dict) and (hidden := {"evidence", "clock_MHz"} & set(value)):
            remedy = f"Move {' and '.join(sorted(hidden))} above the first [table]."
        elif nearest := get_close_matches(key.casefold(), known, n=1, cutoff=0.75):
            remedy = f"Did you mean {known[nearest[0]]}?"
        else:
            continue
        yield str(file.error(f"{key} is kept as a description, and has no effect", remedy, key))
