"""Algorithms by any of their spellings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches

from ..errors import InputError
from .types import NO_KEX, Algorithm, hybrid_sizes

KIND_NAMES = {"kem": "KEM", "signature": "signature scheme"}


def fold(spelling: str) -> str:
    """``spelling`` without case and punctuation."""
    return "".join(filter(str.isalnum, spelling.casefold()))


class Catalogue:
    """A set of algorithms. A later one replaces an earlier one of the same name."""

    def __init__(self, algorithms: Iterable[Algorithm]) -> None:
        self._by_name = {algorithm.name: algorithm for algorithm in algorithms}
        self._by_spelling = {
            fold(spelling): algorithm
            for algorithm in (NO_KEX, *self._by_name.values())
            for spelling in (algorithm.name, *algorithm.spellings)
        }

    def __iter__(self) -> Iterator[Algorithm]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __getitem__(self, name: str) -> Algorithm:
        return self._by_name.get(name) or self.get(name)

    def find(self, spelling: str, kind: str | None = None) -> Algorithm | None:
        """The algorithm that ``spelling`` means.

        ``kind`` settles a curve's name, which stands for ECDH or for ECDSA. It filters nothing.
        """
        found = self._by_spelling.get(fold(spelling))
        if found and kind == "signature" and found.family == "ECDH":
            return self._by_name.get(f"ECDSA-{found.name}", found)
        return found

    def get(self, spelling: str, kind: str | None = None) -> Algorithm:
        """Like :meth:`find`, but a wrong name is an error."""
        found = self.find(spelling, kind)
        if found is None:
            raise InputError(f"{spelling[:80]!r} is no algorithm", self._remedy(spelling, kind))
        return found

    def likely_kind(self, spelling: str) -> str:
        """The kind of the name that ``spelling`` nearly is. Most other names are of signatures."""
        nearest = get_close_matches(fold(spelling)[:80], self._by_spelling, n=1, cutoff=0.75)
        return self._by_spelling[nearest[0]].kind if nearest else "signature"

    def adding(self, algorithm: Algorithm) -> "Catalogue":
        """This catalogue with one more algorithm, or with new values for one that it has."""
        return Catalogue([*(_holding(one, algorithm) for one in self), algorithm])

    def _remedy(self, spelling: str, kind: str | None) -> str:
        wrong = fold(spelling)[:80]
        known = {key: one for key, one in self._by_spelling.items() if kind in (None, one.kind)}
        longer = [key for key in known if len(wrong) > 2 and key.startswith(wrong)]
        keys = longer or get_close_matches(wrong, known, n=8, cutoff=0.5)
        nearest = list(dict.fromkeys(known[key].name for key in keys))[:3]
        hint = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
        return f"{hint}`pqbudget list algorithms` shows them all."


def _holding(algorithm: Algorithm, changed: Algorithm) -> Algorithm:
    """A hybrid follows a change to one of its parts."""
    if all(part.name != changed.name for part in algorithm.parts):
        return algorithm
    parts = tuple(changed if part.name == changed.name else part for part in algorithm.parts)
    public_key_B, secret_key_B, output_B = hybrid_sizes(parts)
    return replace(
        algorithm,
        parts=parts,
        public_key_B=public_key_B,
        secret_key_B=secret_key_B,
        output_B=output_B,
    )
