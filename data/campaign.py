"""``campaign.toml``: what a folder of logs says about itself. Every key is optional."""

import json
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import translate
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from .combination import PROTOCOL_NAMES, find_protocol
from .errors import InputError, suggest
from .evidence import Grade

if TYPE_CHECKING:
    from .toml_file import TomlFile

FILE_NAME = "campaign.toml"
COMBINATION_KEYS = ("protocol", "kex", "auth", "client_auth", "ca", "network")
# `tables --campaign published` means the paper's own tables.
RESERVED_NAME = "published"

_KNOWN_KEYS = (
    *("name", "evidence", "board", "clock_MHz", *COMBINATION_KEYS),
    *("files", "ignore", "constants", "patterns", "groups", "power"),
)


@dataclass(frozen=True)
class Constants:
    """Values of one firmware that its logs do not print."""

    base_text_B: dict[str, int] = field(default_factory=dict)
    library_B: int | None = None
    stack_B: dict[str, int] = field(default_factory=dict)
    stored_key_B: dict[str, int] = field(default_factory=dict)


# From the table scripts of Gonzalez and Wiggers (rugo/wolfssl-kemtls-experiments at 4cb1ed7).
HARNESS_CLOCK_MHZ = 72.0
HARNESS_CONSTANTS = Constants(
    base_text_B={"kemtls": 180_864, "tls13": 185_568},
    library_B=111_216,
    stack_B={
        "Kyber512": 5_384,
        "LightSaber": 6_292,
        "NTRU-HPS-2048-509": 21_344,
        "Dilithium2": 36_188,
        "Falcon-512": 40_324,
        "Rainbow-I-Classic": 812,
    },
    stored_key_B={"Rainbow-I-Classic": 161_600},
)


@dataclass(frozen=True)
class FileRule:
    """Names the combination of the files that a glob matches."""

    matches: re.Pattern[str]
    combination: dict[str, str]


@dataclass(frozen=True)
class CampaignSettings:
    """A checked ``campaign.toml``. ``values`` is all of it, in JSON's types."""

    name: str | None = None
    evidence: Grade | None = None
    combination: dict[str, str] = field(default_factory=dict)
    rules: tuple[FileRule, ...] = ()
    ignored: re.Pattern[str] | None = None
    values: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    file: "TomlFile | None" = None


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


def stored_settings(values: dict[str, Any]) -> CampaignSettings:
    """The settings whose ``values`` a store has kept."""
    from .toml_file import TomlFile

    return _settings_of(TomlFile(FILE_NAME, "", values))


def load_campaign_settings(path: str | PathLike[str], name: str | None = None) -> CampaignSettings:
    """Read and check a ``campaign.toml``. Errors call it ``name``."""
    from .toml_file import read_toml

    try:
        return _settings_of(read_toml(path, what="a campaign.toml"))
    except InputError as error:
        raise InputError(error.problem, error.remedy, name or path, error.line) from None


def check_campaign_name(name: str) -> str:
    """``name`` without the spaces around it, if a campaign can bear it."""
    # macOS spells a folder's accents apart from their letters, and a keyboard does not.
    name = normalize("NFC", name.strip().encode(errors="backslashreplace").decode())
    if not name or name == RESERVED_NAME or "\0" in name:
        raise InputError(
            f"a campaign cannot be called {name!r}", "Give another name, as with --campaign NAME."
        )
    return name


def constants_of(values: Mapping[str, Any], defaults: Constants) -> Constants:
    """The constants in a campaign's ``values``, over ``defaults``."""
    given = values.get("constants", {})
    return Constants(
        defaults.base_text_B | given.get("base_text_B", {}),
        given.get("library_B", defaults.library_B),
        defaults.stack_B | given.get("stack_B", {}),
        defaults.stored_key_B | given.get("stored_key_B", {}),
    )


def _settings_of(file: "TomlFile") -> CampaignSettings:
    values = json.loads(json.dumps(file.data, default=str), parse_constant=str)
    name, evidence = _text(file, "name"), _evidence(file)
    _text(file, "board")
    if "clock_MHz" in file.data:
        _check_clock(file)
    if "constants" in file.data:
        values["constants"] = _constants(file)
    ignore = _globs(file, "ignore") if "ignore" in file.data else []
    return CampaignSettings(
        name=name,
        evidence=evidence,
        combination=_combination(file),
        rules=_rules(file),
        ignored=_compile(ignore) if ignore else None,
        values=values,
        warnings=tuple(_near_misses(file)),
        file=file,
    )


def _value(file: "TomlFile", *keys: str | int) -> Any:
    value: Any = file.data
    for key in keys:
        value = value[key] if isinstance(key, int) else value.get(key)
    return value


def _text(file: "TomlFile", *keys: str | int) -> str | None:
    value = _value(file, *keys)
    if value is None:
        return None
    if not isinstance(value, str):
        raise file.error(f"{keys[-1]} must be text", "Put it in quotes.", *keys)
    return value.strip() or None


def _evidence(file: "TomlFile") -> Grade | None:
    text = _text(file, "evidence")
    try:
        return Grade(text.casefold()) if text else None
    except ValueError:
        remedy = suggest(str(text), Grade)
        raise file.error(f"{text!r} is no evidence grade", remedy, "evidence") from None


def _check_clock(file: "TomlFile") -> None:
    clock_MHz = file.data["clock_MHz"]
    if type(clock_MHz) not in (int, float) or not math.isfinite(clock_MHz) or clock_MHz <= 0:
        problem = f"clock_MHz must be a number above 0, not {clock_MHz!r}"
        raise file.error(problem, "Write it like clock_MHz = 72.", "clock_MHz")
    if clock_MHz > 100_000:
        problem = f"clock_MHz is {clock_MHz:,}, which looks like hertz"
        raise file.error(problem, f"Write clock_MHz = {clock_MHz / 1e6:g}.", "clock_MHz")


def _protocol(file: "TomlFile", spelling: str, *keys: str | int) -> str:
    protocol = find_protocol(spelling)
    if protocol is None:
        raise file.error(f"{spelling!r} is no protocol", suggest(spelling, PROTOCOL_NAMES), *keys)
    return protocol


def _combination(file: "TomlFile", *table: str | int) -> dict[str, str]:
    parts = {key: text for key in COMBINATION_KEYS if (text := _text(file, *table, key))}
    if "protocol" in parts:
        parts["protocol"] = _protocol(file, parts["protocol"], *table, "protocol")
    return parts


def _globs(file: "TomlFile", *keys: str | int) -> list[str]:
    value = _value(file, *keys)
    globs = [value] if isinstance(value, str) else value
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        problem = f"{keys[-1]} must be a file name or glob, or a list of them"
        raise file.error(problem, f'Write it like {keys[-1]} = "maps/*.map".', *keys)
    return globs


def _compile(globs: Iterable[str]) -> re.Pattern[str]:
    """Matches a path from the campaign's folder, and whatever lies under it.

    A glob without a slash matches at any depth.
    """
    portable = (glob.replace("\\", "/").removeprefix("./").rstrip("/") for glob in globs)
    patterns = [
        ("" if "/" in glob else "(?:.*/)?") + translate(whole)
        for glob in portable
        for whole in (glob, f"{glob}/*")
    ]
    return re.compile("|".join(patterns) or "(?!)")


def _rules(file: "TomlFile") -> tuple[FileRule, ...]:
    tables = file.data.get("files", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise file.error("files must be a list of tables", "Start each with [[files]].", "files")
    for index, table in enumerate(tables):
        _refuse_unknown(file, table, ("match", *COMBINATION_KEYS), "files", index)
    return tuple(
        FileRule(
            _compile(_globs(file, "files", index, "match")), _combination(file, "files", index)
        )
        for index in range(len(tables))
    )


def _refuse_unknown(
    file: "TomlFile", table: Iterable[str], known: tuple[str, ...], *keys: str | int
) -> None:
    for key in table:
        if key not in known:
            raise file.error(f"{keys[0]} has no key {key!r}", suggest(key, known), *keys, key)


def _constants(file: "TomlFile") -> dict[str, Any]:
    """The ``[constants]`` table, with protocols and algorithms in their one spelling."""
    from .algorithms import canonical_name

    given = file.data["constants"]
    if not isinstance(given, dict):
        raise file.error("constants must be a table", "Start it with [constants].", "constants")
    _refuse_unknown(file, given, tuple(vars(HARNESS_CONSTANTS)), "constants")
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


def _bytes(file: "TomlFile", *keys: str) -> int:
    value = _value(file, *keys)
    if type(value) is not int or not 0 <= value < 2**53:
        problem = f"{'.'.join(keys)} must be a whole number of bytes, not {value!r}"
        raise file.error(problem, "Write plain digits, such as 5384.", *keys)
    return value


def _near_misses(file: "TomlFile") -> Iterable[str]:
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
