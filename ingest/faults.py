"""Wording for lines of a log that cannot be read."""

from collections.abc import Sequence

Fault = tuple[int, str]
_MOST_SHOWN = 20


def shown(text: str) -> str:
    """``text`` quoted for a message, cut if it is long."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def as_warnings(faults: Sequence[Fault]) -> list[str]:
    """The first few ``(line, problem)`` pairs as warnings, and a count of the rest."""
    warnings = [f"line {line}: {problem}" for line, problem in faults[:_MOST_SHOWN]]
    if len(faults) > _MOST_SHOWN:
        warnings.append(f"{len(faults) - _MOST_SHOWN:,} more lines have such faults")
    return warnings
