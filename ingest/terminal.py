"""Takes off what terminals and loggers add to a board's lines, keeping the line numbers."""

import re
import unicodedata
from collections.abc import Iterator

from ..data import limits
from ..data.bundled import reference_toml
from .blocks import line_too_long

_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,32}[ -/]{0,2}[@-~]|\][^\x07\x1b]{0,256}(?:\x07|\x1b\\)|[()][0-9A-B]|[78c])"
    r"|(?:\^\[|␛|←|<ESC>|<0x1b>|\[1B]|\\033|\\x1b|\\e)\[[\d;]{0,32}[A-Za-z]"
    # Pasting may drop the ESC byte altogether; only unmistakable codes are taken then.
    r"|\[(?:\d{1,3}(?:;\d{1,3}){0,8}m|\d{1,3}[CDJK]|[mJK](?=\[|$))(?!s?\])"
)
_STRAY = "\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\ufffd"
_STRAY_AT_ENDS = "".join(map(chr, [*range(0x21), *range(0x7F, 0xA1), 0xFEFF, 0xFFFD]))
# Line noise at a reset has letters among its stray bytes.
_LEADING_NOISE = re.compile(r'\x00*\ufffd[^\s,;"]{0,32}\ufffd')
_INVISIBLE = re.compile("[\x00\x11\x13\ufeff]")
# A break on the line reads as NUL, and one flipped bit makes XON of a 1 and XOFF of a 3.
_PERHAPS_A_DIGIT = re.compile(r"(?<=\d)[\x00\x11\x13]|[\x00\x11\x13](?=\.?\d)")
_STRAY_AFTER_LAST_DIGIT = re.compile(rf"[{_STRAY}](?<=\d.)[{_STRAY}]*+[ \t]*+$", re.MULTILINE)

_LOGGERS = reference_toml("log-words.toml")["loggers"]
_DATE, _TIME = _LOGGERS["date"], _LOGGERS["time"]
_PREFIX = re.sub("<(date|time|zone)>", lambda m: _LOGGERS[m[1]], "|".join(_LOGGERS["prefixes"]))
_STACKED_PREFIXES = re.compile(rf"(?:(?:{_PREFIX})[ \t{_STRAY}]*+){{1,12}}+")
# `gh run view --log` puts the job and the step first.
_CI_STAMP = re.compile(
    rf"^(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t)?\ufeff?{_DATE}T{_TIME}Z |^{_DATE}T{_TIME}Z$",
    re.MULTILINE,
)
_HEAD_CHARACTERS = 16_384
_PUTTY_HEADER_OR_FENCE = ("=~=~=~=~=~=~", "```")
_BOOT_BANNER = re.compile(r"\*\*\* Booting |Booting Zephyr OS|rst:0x[0-9a-f]{1,2} \(")


def clean_line(line: str) -> str:
    """What the board printed on ``line``, without surrounding blanks.

    A stray byte inside the text stays, so that two numbers never close up into one. An
    invisible one goes, unless it touches a digit.
    """
    if "[" in line or "\x1b" in line:
        line = _ESCAPE.sub("", line)
    if not line.isascii():
        line = unicodedata.normalize("NFKC", line)
    if noise := _LEADING_NOISE.match(line):
        line = line[noise.end() :]
    line = line.strip(_STRAY_AT_ENDS)
    if not line.isprintable():
        line = _INVISIBLE.sub("", _PERHAPS_A_DIGIT.sub("\ufffd", line))
    if prefixes := _STACKED_PREFIXES.match(line):
        line = line[prefixes.end() :]
    return "" if line.startswith(_PUTTY_HEADER_OR_FENCE) else line


def lines_ending_in_doubt(text: str) -> Iterator[int]:
    """The numbers of the lines that end in a digit and stray bytes, which cleaning takes off."""
    number, counted_to = 1, 0
    for stray in _STRAY_AFTER_LAST_DIGIT.finditer(text):
        number += text.count("\n", counted_to, stray.start())
        counted_to = stray.start()
        yield number


def without_ci_stamps(text: str) -> str:
    """A CI job's log as its commands printed it, with the indentation that maps rely on."""
    return _CI_STAMP.sub("", text) if _CI_STAMP.search(text, 0, _HEAD_CHARACTERS) else text


def split_lines(text: str, name: str | None = None) -> list[str]:
    """The lines of ``text``, unchanged. One that is over the limit is refused."""
    lines = text.split("\n")
    if len(text) > limits.LINE_B and max(map(len, lines)) > limits.LINE_B:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > limits.LINE_B)
        raise line_too_long(number, name)
    return lines


def clean_rows(text: str, name: str | None = None) -> list[str]:
    """Like :func:`clean_lines`, but tabs at the ends stay: in a table they mark empty cells."""
    rows = []
    for line in split_lines(text, name):
        before, after = len(line) - len(line.lstrip("\t")), len(line) - len(line.rstrip("\t"))
        rows.append("\t" * before + clean_line(line) + "\t" * after)
    return rows


def clean_lines(text: str, name: str | None = None) -> list[str]:
    """Every line of ``text`` through :func:`clean_line`. Line N is at index N - 1."""
    return [clean_line(line) for line in split_lines(text, name)]


def lines_holding(text: str, *hints: str) -> Iterator[str]:
    """The cleaned lines of ``text`` that hold one of ``hints``, without splitting all of it."""
    for hint in hints:
        found = text.find(hint)
        while found >= 0:
            end = text.find("\n", found)
            end = len(text) if end < 0 else end
            start = text.rfind("\n", 0, found) + 1
            if end - start <= limits.LINE_B:
                yield clean_line(text[start:end])
            found = text.find(hint, end)


def head_lines(text: str) -> list[str]:
    """The first lines of ``text``, cleaned: enough to hold any titles and a header."""
    return [clean_line(line) for line in text[:_HEAD_CHARACTERS].split("\n")]


def is_boot_banner(line: str) -> bool:
    """Whether ``line`` shows that the board has just started."""
    return _BOOT_BANNER.search(line) is not None
