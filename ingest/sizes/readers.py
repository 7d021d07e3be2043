"""The readers of sizes in text, in the order in which to try them."""

import re
from typing import cast

from ...data.collector import collector_paused
from ..records import Reading
from . import (
    gnu_map,
    iar_map,
    idf_size,
    keil_map,
    lld_map,
    memory_regions,
    size_output,
    zephyr_report,
)
from .groups import Rules

_MAPS = (gnu_map, lld_map)
# These also turn up in build logs. The more detailed come first.
_SUMMARIES = (zephyr_report, keil_map, iar_map, idf_size, memory_regions, size_output)


def read_map(text: str, name: str, rules: Rules) -> Reading | None:
    """The sizes in a GNU or lld map, or None if ``text`` holds no such map."""
    for reader in _MAPS:
        if reader.recognises(text):
            with collector_paused():
                return cast(Reading, reader.read(without_prefix(text, reader.HEADING), name, rules))
    return None


def read_summary(text: str, name: str, rules: Rules) -> Reading | None:
    """The sizes in a report that may stand in a terminal's log, or None if there is none.

    Several reports in one log describe one build, so only the most detailed is read.
    """
    found = [reader for reader in _SUMMARIES if reader.recognises(text)]
    if not found:
        return None
    best, *others = found
    reading: Reading = best.read(without_prefix(text, best.HEADING), name, rules)
    reading.warnings += [
        f"the file also holds {other.TITLE}, which is left out so that no byte counts twice"
        for other in others
    ]
    return reading


_LONGEST_PREFIX = 200
# What may change from line to line: anything in brackets, and numbers with their padding.
_PART = re.compile(r"(?<!\x1b)(\[[^\[\]\x1b]*\])|( *\d+)|(.)")


def without_prefix(text: str, heading: re.Pattern[str]) -> str:
    """``text`` as the tool printed it, with the same line numbers.

    ``heading`` matches the start of a line that the tool prints. Whatever precedes it shows the
    shape of the prefix. Lines without such a prefix stay as they are.
    """
    found = heading.search(text)
    if found is None:
        return text
    # JSON on one line starts at its brace.
    before = text[text.rfind("\n", 0, found.start()) + 1 : found.start()].partition("{")[0]
    if not before.strip() or len(before) > _LONGEST_PREFIX or '"' in before:
        return text
    prefix = before.rstrip(" \t")
    shape = "".join(
        r"\[[^\]\n]{0,200}+\]" if bracketed else r" {0,20}+\d++" if number else re.escape(other)
        for bracketed, number, other in _PART.findall(prefix)
    )
    return re.sub(rf"(?m)^{shape}[ \t]{{0,{len(before) - len(prefix)}}}", "", text)
