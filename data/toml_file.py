"""TOML as people type and save it, and the line on which each key stands."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from . import limits
from .errors import InputError
from .text import decode_text, guess_encoding

KeyPath = tuple[str | int, ...]

_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*\''''
_DOUBLE_QUOTES = "\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033\uff02"
_SINGLE_QUOTES = "\u2018\u2019\u201a\u201b\u2032"
_RETYPED = str.maketrans(
    dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\x1a", "")
)
_QUOTED_OR_COMMENT = re.compile(
    rf'#[^\n]*|"""(?:\\.|[^\\])*?"{{3,5}}|\'\'\'.*?\'{{3,5}}'
    rf'|"(?:\\.|[^"\\\n])*"(?=[ \t]*(?:[,\]}}=.#\n]|\Z))|\'[^\'\n]*\''
    rf'|["{_DOUBLE_QUOTES}](?P<double>[^"{_DOUBLE_QUOTES}\n]*)["{_DOUBLE_QUOTES}]'
    rf"|['{_SINGLE_QUOTES}](?P<single>[^'{_SINGLE_QUOTES}\n]*)['{_SINGLE_QUOTES}]",
    re.DOTALL,
)
_TOKEN = re.compile(rf"#[^\n]*|{_STRING}|[\w-]+|[\[\]{{}}=,\n]", re.DOTALL)


@dataclass(frozen=True)
class TomlFile:
    """A parsed file, which can still say where each of its keys stood."""

    name: str
    text: str
    data: dict[str, Any]

    @cached_property
    def _lines(self) -> dict[KeyPath, int]:
        lines: dict[KeyPath, int] = {}
        for path, line in _key_lines(self.text):
            for length in range(1, len(path) + 1):
                lines.setdefault(path[:length], line)
        return lines

    def line_of(self, *keys: str | int) -> int | None:
        """The line of a key, or else of the nearest table that holds it."""
        for length in range(len(keys), 0, -1):
            if keys[:length] in self._lines:
                return self._lines[keys[:length]]
        return None

    def error(self, problem: str, remedy: str, *keys: str | int) -> InputError:
        """An error placed at a key's line."""
        return InputError(problem, remedy, self.name, self.line_of(*keys))


def read_toml(path: str | PathLike[str], what: str = "a scenario") -> TomlFile:
    """Read the file at ``path``. ``what`` names its kind in messages."""
    try:
        with Path(path).open("rb") as file:
            _check_size(Path(path).stat().st_size, what, str(path))
            # A pipe or device reports no size, so the read is bounded as well.
            raw = file.read(limits.SCENARIO_B + 1)
    except OSError as error:
        problem = error.strerror or str(error)
        raise InputError(problem, f"Give the path of {what} in TOML.", path) from error
    return parse_toml(raw, str(path), what)


def parse_toml(source: bytes | str, name: str, what: str = "a scenario") -> TomlFile:
    """Parse a file's bytes or text. ``name`` is the file's name in messages."""
    raw = source.encode(errors="replace") if isinstance(source, str) else source
    _check_size(len(raw), what, name)
    text = _decode(raw)
    if "\0" in text or text.startswith("{\\rtf"):
        raise InputError("this is not plain text", f"Save {what} as plain text, in TOML.", name)
    text = text.translate(_RETYPED)
    try:
        try:
            data = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            text = _QUOTED_OR_COMMENT.sub(_with_plain_quotes, text)
            data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise _syntax_error(str(error), text).at(name) from error
    except (RecursionError, ValueError) as error:
        problem = "a value is too long or nested too deeply"
        raise InputError(problem, f"Check that this is {what}.", name) from error
    return TomlFile(name, text, data)


def _check_size(size_B: int, what: str, name: str) -> None:
    limits.check_size(size_B, limits.SCENARIO_B, what, "Check that this is the right file.", name)


def _decode(raw: bytes) -> str:
    if guess_encoding(raw) == "utf-8":
        try:
            raw.decode()
        except UnicodeDecodeError:
            # What Windows editors call ANSI.
            raw = raw.decode("cp1252", errors="replace").encode()
    return decode_text(raw)


def _with_plain_quotes(match: re.Match[str]) -> str:
    if match["double"] is not None:
        return f'"{match["double"]}"'
    return match[0] if match["single"] is None else f"'{match['single']}'"


@dataclass
class _Open:
    """An inline table or an array that has not been closed yet."""

    path: KeyPath
    index: int | None


def _key_lines(text: str) -> Iterator[tuple[KeyPath, int]]:
    """Every table, key and array item of valid TOML, with its line."""
    line = 1
    table: KeyPath = ()
    value: KeyPath | None = None
    key: list[str] = []
    brackets = 0
    nesting: list[_Open] = []
    repeats: dict[KeyPath, int] = {}
    for token in _TOKEN.findall(text):
        if token == "\n":
            if brackets:
                table = _table_path(key, brackets == 2, repeats)
                yield table, line
            if not nesting:
                value, key, brackets = None, [], 0
        elif token.startswith("#"):
            pass
        elif nesting and token in ("]", "}"):
            value = nesting.pop().path
        elif nesting and token == ",":
            inner = nesting[-1]
            inner.index = None if inner.index is None else inner.index + 1
            value, key = (None if inner.index is None else (*inner.path, inner.index)), []
        elif value is not None:
            yield value, line
            if token in ("[", "{"):
                nesting.append(_Open(value, 0 if token == "[" else None))
                value, key = ((*value, 0) if token == "[" else None), []
        elif token == "=":
            value = (*(nesting[-1].path if nesting else table), *key)
        elif token == "[":
            brackets += 1
        elif token != "]":
            key.append(next(iter(tomllib.loads(f"{token}=0"))))
        line += token.count("\n")
    if brackets:
        yield _table_path(key, brackets == 2, repeats), line


def _table_path(key: list[str], is_array: bool, repeats: dict[KeyPath, int]) -> KeyPath:
    path: KeyPath = ()
    for position, part in enumerate(key, 1):
        path = (*path, part)
        if is_array and position == len(key):
            repeats[path] = repeats.get(path, -1) + 1
        if path in repeats:
            path = (*path, repeats[path])
    return path


_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_ASSIGNMENT = re.compile(r"\s*([^=#]+?)\s*=\s*(.*?)\s*(?:#[^\"']*)?$")
_LONGEST_SHOWN = 200


def _syntax_error(message: str, text: str) -> InputError:
    """The error for ``message``, which the TOML parser gave on ``text``."""
    lines = text.rstrip("\n").split("\n")
    place = _PLACE.search(message)
    number = min(int(place[1]), len(lines)) if place and place[1] else len(lines)
    reason = _PLACE.sub("", message)
    line = lines[number - 1].strip()[:_LONGEST_SHOWN]
    if reason.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        repeated = line.partition("=")[0].strip()
        return InputError(f"{repeated} is given twice", "Keep one of them.", line=number)
    problem, remedy = _cause(line) or (
        f"not valid TOML ({reason.lower()}): {line}",
        'Write [table] headings and key = value lines, with text in "quotes".',
    )
    return InputError(problem, remedy, line=number)


def _cause(line: str) -> tuple[str, str] | None:
    if line.startswith((";", "//")):
        return f"{line!r} is not a TOML comment", "Start a comment with #."
    if line.startswith("{"):
        return "this looks like JSON", "Write TOML: [table] headings and key = value lines."
    if colon := re.fullmatch(r"([\w-]+)\s*:\s*([^=]*)", line):
        return f"{colon[1]} is followed by a colon", f"Write {colon[1]} = {colon[2] or 'VALUE'}"
    if assignment := _ASSIGNMENT.match(line):
        return _cause_in_assignment(*assignment.groups())
    return None


def _cause_in_assignment(key: str, value: str) -> tuple[str, str] | None:
    if not value:
        return f"{key} has no value", "Give it one, or remove the line."
    if re.fullmatch(r"\w+( \w+)+", key):
        return f"the key {key!r} contains a space", f"Write {key.replace(' ', '_')}, or quote it."
    if value.lower() in ("true", "false") and not value.islower():
        return f"{key} = {value} has a capital", f"Write {key} = {value.lower()}"
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", value):
        whole, decimal = value.replace(",", ""), value.replace(",", ".")
        return (
            f"the comma in {key} = {value} could mark thousands or decimals",
            f"Write {whole} or {decimal}",
        )
    if re.fullmatch(r"[-+]?\d+,\d+", value):
        return f"{key} = {value} has a decimal comma", f"Write {key} = {value.replace(',', '.')}"
    if re.fullmatch(r"[-+]?\d{1,3}([,.' ’]\d{3})+([.,]\d+)?", value):
        return (
            f"{key} = {value} has grouped digits",
            "Leave out the separators, and mark decimals with a point.",
        )
    if re.fullmatch(r"[-+]?(\.\d+|\d+\.|0\d+(\.\d+)?)", value):
        return f"{value} is not a TOML number", f"Write {key} = {float(value):g}"
    if unit := re.fullmatch(r"([-+]?\d+(?:[.,]\d+)?)\s*(%|[^\W\d_]{1,6}(?:/s)?)", value):
        return (
            f"{key} = {value} has a unit after the number",
            f"The key's name gives the unit: write {key} = {unit[1].replace(',', '.')}, "
            "converted if necessary.",
        )
    if value.count('"') % 2:
        return f"a quote is left open in {key} = {value}", 'Put text between two " marks.'
    if "\\" in value:
        return f"{key} contains a backslash", "Put the text in 'single quotes', or write / instead."
    if re.fullmatch(r"[^\W\d][^\"'\[\]{},]*", value):
        return f"{key} = {value} lacks quotes", f'Write {key} = "{value}"'
    if re.fullmatch(r"\[\s*[^\W\d][^\"']*\]", value):
        return f"the names in {key} = {value} lack quotes", 'Put each name in "quotes".'
    return None
