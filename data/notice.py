"""A warning, caveat or obstacle, as a code and its facts. ``presentation/notices/`` words it."""

from collections.abc import Hashable
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    """How much a notice matters to a decision."""

    OBSTACLE = "obstacle"
    """The handshake cannot work as it is set up, whatever the limits."""
    CAVEAT = "caveat"
    """It could change the decision, so an answer shows it."""
    WARNING = "warning"
    """Worth knowing, and shown on request."""


class Notice(NamedTuple):
    """``code`` names the sentence, and ``facts`` fill it in. Give several names as a tuple."""

    code: str
    severity: Severity
    facts: tuple[tuple[str, Hashable], ...] = ()


def obstacle(code: str, /, **facts: Hashable) -> Notice:
    """A reason why the handshake cannot work."""
    return Notice(code, Severity.OBSTACLE, tuple(facts.items()))


def caveat(code: str, /, **facts: Hashable) -> Notice:
    """Something that could change the decision."""
    return Notice(code, Severity.CAVEAT, tuple(facts.items()))


def warning(code: str, /, **facts: Hashable) -> Notice:
    """Something to know before trusting a value."""
    return Notice(code, Severity.WARNING, tuple(facts.items()))
