"""Two campaigns or two builds, compared."""

import math
from collections import Counter
from dataclasses import dataclass
from os import PathLike
from typing import Any

from ...data.errors import InputError
from ...data.evidence import weakest
from ...data.store import open_store
from ..tables import flag_counts
from ..tables.campaign import StoreLike
from .builds import build_changes
from .changes import ITEMISED, weigh_noise
from .runs import handshake_changes, primitive_changes
from .sides import Side, open_side

DEFAULT_THRESHOLD_PCT = 5.0


@dataclass(frozen=True)
class Comparison:
    """Every figure of A beside B's, and what a reader should know about them."""

    a: str
    b: str
    threshold_pct: float
    rows: list[dict[str, Any]]
    warnings: list[str]

    @property
    def regressions(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["verdict"] == "regression"]

    @property
    def summary(self) -> str:
        """The outcome in a sentence or two."""
        judged = [r for r in self.rows if r["kind"] not in ITEMISED and r["change"] is not None]
        counts = Counter(row["verdict"] for row in judged)
        return (
            f"{_count(counts['regression'], 'regression').capitalize()} past "
            f"{self.threshold_pct:g}% from {self.a} to {self.b}. Of "
            f"{_count(len(judged), 'figure')} compared, {counts['improvement']:,} improved, "
            f"{counts['within-noise']:,} moved past the threshold but within the noise, and "
            f"{counts['same'] + counts['within-threshold']:,} stayed within the threshold. "
            f"Evidence: {self.rows[0]['evidence']}."
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else f"no {noun}"


def compare_campaigns(
    a: str | PathLike[str],
    b: str | PathLike[str],
    threshold_pct: float = DEFAULT_THRESHOLD_PCT,
    store: StoreLike = None,
) -> list[dict[str, Any]]:
    """What changed from ``a`` to ``b``, one row a figure, each with its ``verdict``.

    Each side is a campaign's name, ``"published"``, or the path of a size file or of logs.
    """
    return compare(a, b, threshold_pct, store).rows


def compare(
    a: str | PathLike[str],
    b: str | PathLike[str],
    threshold_pct: float = DEFAULT_THRESHOLD_PCT,
    store: StoreLike = None,
) -> Comparison:
    """Like :func:`compare_campaigns`, with a summary and warnings."""
    if not (math.isfinite(threshold_pct) and threshold_pct >= 0):
        raise InputError(f"the threshold is {threshold_pct:g}", "Give a percentage of 0 or more.")
    store = open_store(store)
    with open_side(a, store) as old, open_side(b, store) as new:
        changes = [*build_changes(old, new), *primitive_changes(old, new)]
        if old.tables and new.tables:
            changes[:0] = handshake_changes(old.tables, new.tables)
    if all(change.change is None for change in changes):
        raise InputError(
            f"{old.label!r} and {new.label!r} have no figure in common",
            "Compare runs of the same combinations and networks, or two size files of one kind.",
        )
    weigh_noise(changes)
    evidence = str(weakest((old.evidence, new.evidence)))
    rows = [change.row(threshold_pct, evidence) for change in changes]
    return Comparison(old.label, new.label, threshold_pct, rows, _warnings(old, new, rows))


def _warnings(old: Side, new: Side, rows: list[dict[str, Any]]) -> list[str]:
    warnings = []
    if old.evidence != new.evidence:
        warnings.append(f"{old.label} is {old.evidence} and {new.label} is {new.evidence}.")
    for side, other, verdict in ((old, new, "removed"), (new, old, "added")):
        if alone := sum(row["verdict"] == verdict for row in rows):
            warnings.append(f"Only in {side.label}, so not compared: {_count(alone, 'figure')}.")
        if side.tables and not other.tables:
            warnings.append(f"The runs of {side.label} are not compared: {other.label} has none.")
        found = [c["summary"] for c in flag_counts(side.tables) if c["rows"]] if side.tables else []
        if found:
            warnings.append(f"{side.label} has {', '.join(found)}.")
        warnings += [text for text in side.warnings if "campaign.toml" not in text]
    if any(row["verdict"] == "regression" and row["exceeds_noise"] is None for row in rows):
        warnings.append(
            "Where the noise is unknown, the threshold alone decides. Record more runs."
        )
    return list(dict.fromkeys(warnings))
