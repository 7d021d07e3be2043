"""Numbers, lists and foreign text as they appear in messages."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """``text`` with the characters that would steer a terminal spelt out."""
    spelt = _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
    return spelt.encode(errors="backslashreplace").decode()


def plain(value: Any) -> Any:
    """``value`` in JSON's types. A value that is missing or not finite is None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    type_name = type(value).__name__
    if type_name == "Decimal":
        return plain(float(value))
    return None if type_name in ("NAType", "NaTType") else str(value)


def readable(value: Any) -> str:
    """A cell for people: grouped digits, and no more decimals than tell anything."""
    value = plain(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else _without_exponent(f"{value:.4g}")
    if isinstance(value, list):
        return "; ".join(map(readable, value))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {readable(item)}" for key, item in value.items())
    return printable(value)


def number(value: float) -> str:
    """Three digits, or all of a larger number's."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else _without_exponent(f"{value:.3g}")


def _without_exponent(text: str) -> str:
    """0.000001 for 1e-06. A far smaller number is easier to read with its exponent."""
    return f"{Decimal(text):f}" if "e-0" in text else text


def counted(count: int, noun: str) -> str:
    """``1 row`` or ``1,200 rows``."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    """``a, b and c``."""
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
