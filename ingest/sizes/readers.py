"""The readers of sizes in text, in the order in which to try them."""

from ...data.collector import collector_paused
from ..records import Reading
from ..terminal import clean_lines
from . import gnu_map, iar_map, keil_map, lld_map, memory_regions, size_output, zephyr_report
from .groups import Rules

_MAPS = (gnu_map, lld_map)
# These also turn up in build logs. The more detailed come first.
_SUMMARIES = (zephyr_report, keil_map, iar_map, memory_regions, size_output)


def read_map(text: str, name: str, rules: Rules) -> Reading | None:
    """The sizes in a map that is a file of its own, or None if ``text`` is no such map."""
    text = text.replace("\u00a0", " ")
    for reader in _MAPS:
        if reader.recognises(text, name):
            with collector_paused():
                reading: Reading = reader.read(text, name, rules)
            return reading
    return None


def read_summary(text: str, name: str, rules: Rules) -> Reading | None:
    """The sizes in a report that may stand in a terminal's log, or None if there is none."""
    text = text.replace("\u00a0", " ")
    for reader in _SUMMARIES:
        if reader.recognises(text, name):
            # Elsewhere indentation carries meaning, which cleaning would take off.
            if reader in (memory_regions, size_output):
                text = "\n".join(clean_lines(text, name))
            reading: Reading = reader.read(text, name, rules)
            return reading
    return None
