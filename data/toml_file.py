"""TOML as people type and save it, and the line on which each key stands."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import limits
from .bundled import reference_toml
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
_TOKEN = re.compile(rf"#[^\n]*|{_STRING}|[\[\]{{}}\n]", re.DOTALL)


@dataclass(frozen=True)
class TomlFile:
    """A parsed file, which can still say where each of its keys stood."""

    name: str
    text: str
    data: dict[str, Any]

    def get(self, *keys: str | int) -> Any:
        """The value of a key; None if there is none."""
        value: Any = self.data
        for key in keys:
            try:
                value = value[key] if isinstance(value, dict | list) else None  # type: ignore[index]
            except (LookupError, TypeError):
                return None
        return value

    def line_of(self, *keys: str | int) -> int | None:
        """The line of a key, or else of the nearest table that holds it."""
        while keys and self.get(*keys) is None:
            keys = keys[:-1]
        starts = list(_starts(self.text)) if keys else []

        def holds_the_key(start: tuple[int, int, str]) -> bool:
            data = tomllib.loads(self.text[: start[1]] + start[2])
            return TomlFile(self.name, "", data).get(*keys) is not None

        shortest = bisect_left(starts, True, key=holds_the_key)
        return starts[shortest][0] if shortest < len(starts) else None

    def error(self, problem: str, remedy: str, *keys: str | int) -> InputError:
        """An error placed at a key's line."""
        return InputError(problem, remedy, self.name, self.line_of(*keys))

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Places any error inside at a key's line."""
        try:
            yield
        except InputError as error:
            raise self.error(error.problem, error.remedy, *keys) from None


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


def _starts(text: str) -> Iterator[tuple[int, int, str]]:
    """Each line of valid TOML: its number, its end, and the brackets that are open there."""
    line, counted_to, closing = 1, 0, ""
    for token in _TOKEN.finditer(text + "\n"):
        if token[0] == "\n":
            yield line, token.end(), closing
            line, counted_to = line + text.count("\n", counted_to, token.end()), token.end()
        elif token[0] in "[{":
            closing = ("]" if token[0] == "[" else "}") + closing
        elif token[0] in "]}":
            closing = closing[1:]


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
    known: dict[str, Any] = {"line": line, "reason": reason.lower()}
    if assignment := _ASSIGNMENT.match(line):
        key, value = assignment.groups()
        known |= {"key": key, "value": value}
        known |= {"joined": key.replace(" ", "_"), "lower": value.lower()}
    for mistake in reference_toml("toml-mistakes.toml")["mistakes"]:
        part = known.get(mistake["part"])
        if part is not None and (match := re.fullmatch(mistake["pattern"], part)):
            known |= match.groupdict()
            break
    digits = known.get("number", "0").replace(",", ".")
    known |= {"number": digits, "parsed": float(digits)}
    problem, remedy = (mistake[text].format_map(known) for text in ("problem", "remedy"))
    return InputError(problem, remedy, line=number)
