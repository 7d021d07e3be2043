"""The one error that a user's input can cause."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike

# Well-known protocols, policies and links that pqbudget has no model of.
_NOT_MODELLED = re.compile(
    r"edhoc|oscore|quic(v\d)?|http3|ike(v\d)?|ipsec|wireguard|ssh|noise|d?tlsv?1[01]|sslv?3"
    r"|anssi|ncsc|nlncsa|etsi|asd|cnsa10?|suiteb|lora(wan)?|sigfox|zigbee"
)


class InputError(Exception):
    """Unusable input: what is wrong, what to do about it, and where it stands."""

    def __init__(
        self,
        problem: str,
        remedy: str,
        path: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(problem, remedy, path, line)
        self.problem = problem
        self.remedy = remedy
        self.path = None if path is None else str(path)
        self.line = line

    def at(self, path: str | PathLike[str], line: int | None = None) -> "InputError":
        """The same error, placed in a file unless it already names one."""
        return InputError(self.problem, self.remedy, self.path or path, self.line or line)

    def __str__(self) -> str:
        place = [self.path] if self.path else []
        if self.line is not None:
            place.append(f"line {self.line}")
        prefix = ", ".join(place) + ": " if place else ""
        return f"{prefix}{self.problem.rstrip('.')}. {self.remedy}"

    def _render_traceback_(self) -> list[str]:
        """Has IPython show the message alone."""
        return [f"error: {self}"]


def suggest(wrong: str, known: Iterable[str], most_listed: int = 12) -> str:
    """A remedy for a mistyped name: the nearest known names, or else the first few."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(wrong.casefold(), by_folded, n=3, cutoff=0.5)
    if nearest:
        return f"Did you mean {' or '.join(by_folded[name] for name in nearest)}?"
    names = list(by_folded.values())
    more = ", ..." if len(names) > most_listed else "."
    return f"Use one of: {', '.join(names[:most_listed])}{more}"


def suggest_modelled(wrong: str, known: Iterable[str]) -> str:
    """Like :func:`suggest`, but a well-known name is not taken for a typing error."""
    if _NOT_MODELLED.fullmatch("".join(filter(str.isalnum, wrong.casefold()))):
        return f"It is not modelled. Use one of: {', '.join(known)}."
    return suggest(wrong, known)
