"""What the published times say about how they were taken.

Every reading of the set-up (round trips × window × timed span) is simulated. The board's constants
were fitted under one of them, so each gets its own least-squares correction for a fixed cost, a
cost a byte and the speed of the crypto, which no choice of link can hide in.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from ...data.formatting import number
from ...data.row import Row
from ..tables import board
from .claims import Finding, Verdict

WINDOWS_B = (1024, 1280, 1536, 2144, 2920, 5840, 65_535)
DECISIVE_RATIO = 2
_ENDS = {"authenticated_ms": "server authenticated", "ready_ms": "client may send"}


class Reading(NamedTuple):
    """A possible set-up, and the root mean square of its relative errors."""

    stated_rtts: bool
    window_B: int
    with_connect: bool
    end: str
    error_pct: float

    @property
    def label(self) -> str:
        """The set-up in words."""
        return (
            f"{'stated' if self.stated_rtts else 'halved'} round trips, a {self.window_B:,} B "
            f"window, timed from {'the SYN' if self.with_connect else 'connected'} until "
            f"{_ENDS[self.end]}"
        )


class Inference(NamedTuple):
    """Something that the paper does not say, and how the readings that agree with it fare."""

    key: str
    statement: str
    finding: Finding
    error_pct: float
    rival: Reading


_INFERRED: dict[str, tuple[str, Callable[[Reading], bool]]] = {
    "half_rtts": ("The round trips were half of those stated", lambda one: not one.stated_rtts),
    "small_window": ("A 1,280 B receive window shaped the times", lambda one: one.window_B == 1280),
    "timer": (
        "The timer leaves out TCP's connect, and for KEMTLS waits for the server's Finished",
        lambda one: not one.with_connect and one.end == "authenticated_ms",
    ),
}


def readings(rows: Sequence[Row]) -> list[Reading]:
    """Every reading of the times in ``rows``, best first."""
    observed_ms = np.array([row["handshake_ms"] for row in rows])
    handshakes = [board.timed(board.combination_of(row)) for row in rows]
    terms = np.array([(1, one.up_B + one.down_B, one.crypto_ms) for one in handshakes])
    terms = terms / observed_ms[:, None]
    found = []
    for stated_rtts, window_B in product((False, True), WINDOWS_B):
        outcomes = board.outcomes(rows, stated_rtts, window_B)
        for with_connect, end in product((False, True), _ENDS):
            times_ms = [with_connect * one.connect_ms + getattr(one, end) for one in outcomes]
            errors = np.array(times_ms) / observed_ms - 1
            errors -= terms @ np.linalg.lstsq(terms, errors)[0]
            error_pct = 100 * float(np.sqrt(np.mean(errors**2)))
            found.append(Reading(stated_rtts, window_B, with_connect, end, error_pct))
    return sorted(found, key=lambda reading: reading.error_pct)


def infer(ranked: Sequence[Reading]) -> list[Inference]:
    """Each inference's best reading against the best one that contradicts it."""
    found = []
    for key, (statement, agrees) in _INFERRED.items():
        own = next(reading for reading in ranked if agrees(reading))
        rival = next(reading for reading in ranked if not agrees(reading))
        better_pct, worse_pct = sorted((own.error_pct, rival.error_pct))
        finding = Finding(
            Verdict.HOLDS if own.error_pct < rival.error_pct else Verdict.FAILS,
            f"With it the times are missed by {number(own.error_pct)}%, and without it by at "
            f"least {number(rival.error_pct)}% ({rival.label}).",
            close=worse_pct < DECISIVE_RATIO * better_pct,
        )
        found.append(Inference(key, statement, finding, own.error_pct, rival))
    return found
