"""What changed between two campaigns or two builds, and whether it exceeds the noise."""

import math
import os
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from ..data.errors import InputError, suggest
from ..data.evidence import Grade, weakest
from ..data.row import Row
from ..data.store import Campaign, Store, StoreLike, open_store
from ..ingest.records import RunLabels
from .statistics import Sample, adjusted, p_of_difference, p_of_failures
from .tables import PUBLISHED, CampaignTables, campaign_tables
from .tables.builds import SizeFile, size_files
from .tables.cells import TIMES, combination_of

SIGNIFICANCE = 0.05
FAILURE_RATE = "failed_pct"
ITEMISED = ("group", "symbol")

COLUMNS = (
    *("kind", *RunLabels._fields, "name", "metric", "before", "after", "change", "change_pct"),
    *("runs_before", "runs_after", "p_value", "exceeds_noise", "verdict", "evidence", "note"),
)


@dataclass
class Change:
    """A cost in A and in B. ``p_value`` is None for an exact value, or for unknown noise."""

    kind: str
    metric: str
    before: float | None
    after: float | None
    combination: RunLabels = field(default_factory=RunLabels)
    name: str | None = None
    runs: tuple[int | None, int | None] = (None, None)
    p_value: float | None = None
    exceeds_noise: bool | None = None
    note: str | None = None

    @property
    def change(self) -> float | None:
        return None if self.before is None or self.after is None else self.after - self.before

    @property
    def change_pct(self) -> float | None:
        if self.change is None or not self.before or self.metric == FAILURE_RATE:
            return None
        return 100 * self.change / abs(self.before)

    def verdict(self, threshold_pct: float) -> str:
        """What the change amounts to. Only ``regression`` fails a comparison."""
        if self.change is None:
            return "added" if self.before is None else "removed"
        if abs(self.change) <= 1e-12 * abs(self.before or 0):
            return "same"
        if self.kind in ITEMISED:
            return "grew" if self.change > 0 else "shrank"
        size_pct = abs(self.change) if self.metric == FAILURE_RATE else self.change_pct
        if size_pct is not None and round(abs(size_pct), 9) <= threshold_pct:
            return "within-threshold"
        if self.exceeds_noise is False:
            return "within-noise"
        return "regression" if self.change > 0 else "improvement"

    def row(self, threshold_pct: float, evidence: str) -> dict[str, Any]:
        """The change in ``COLUMNS``."""
        values = {
            name: None if (value := getattr(self, name)) is None else _tidy(value)
            for name in ("before", "after", "change", "change_pct")
        }
        return {
            "kind": self.kind,
            **self.combination._asdict(),
            **{"name": self.name, "metric": self.metric, **values},
            **{"runs_before": self.runs[0], "runs_after": self.runs[1]},
            **{"p_value": self.p_value, "exceeds_noise": self.exceeds_noise},
            **{"verdict": self.verdict(threshold_pct), "evidence": evidence, "note": self.note},
        }


def _tidy(value: float) -> float:
    return int(value) if float(value).is_integer() else round(value, 6)


def exact_change(
    kind: str, metric: str, before: float | None, after: float | None, **where: Any
) -> Change:
    """A change of a value that has no noise, such as a size."""
    known = before is not None and after is not None
    return Change(kind, metric, before, after, exceeds_noise=known and before != after, **where)


def sampled_change(
    kind: str, metric: str, before: Sample | None, after: Sample | None, **where: Any
) -> Change:
    """A change of a mean. :func:`mark_significant` then decides whether it exceeds the noise."""
    change = Change(kind, metric, before and before.mean, after and after.mean, **where)
    change.runs = (before and before.n, after and after.n)
    if before and after:
        change.p_value = p_of_difference(before, after)
        if change.p_value is None:
            change.note = "the noise is unknown: neither side has two runs"
    return change


def mark_significant(changes: Iterable[Change]) -> None:
    """Correct the p-values of each metric for their number, and set ``exceeds_noise``."""
    families: dict[str, list[Change]] = {}
    for change in changes:
        if change.p_value is not None:
            families.setdefault(change.metric, []).append(change)
    for family in families.values():
        corrected = adjusted([change.p_value or 0.0 for change in family])
        for change, p_value in zip(family, corrected, strict=True):
            change.p_value = float(f"{p_value:.3g}")
            change.exceeds_noise = p_value < SIGNIFICANCE


class Side(NamedTuple):
    """One side. ``campaign`` is None for the published tables, ``tables`` without any run."""

    label: str
    store: Store
    campaign: Campaign | None
    tables: CampaignTables | None
    warnings: list[str]

    @property
    def evidence(self) -> Grade:
        return self.campaign.evidence if self.campaign else Grade.PUBLISHED


@contextmanager
def open_side(name_or_path: str | os.PathLike[str], store: Store) -> Iterator[Side]:
    """A campaign's name, else a path, which goes into a store that lasts as long as the block."""
    label = os.fspath(name_or_path)
    names = [campaign.name for campaign in store.campaigns()]
    is_name = isinstance(name_or_path, str)
    if is_name and label in names:
        yield _side(label, store, store.campaign(label), [])
    elif is_name and label == PUBLISHED:
        yield Side(label, store, None, campaign_tables(PUBLISHED, store), [])
    elif label and Path(label).exists():
        from ..ingest.pipeline import ingest_paths

        with tempfile.TemporaryDirectory(prefix="pqbudget-") as folder:
            scratch = open_store(Path(folder, "store"))
            summary = ingest_paths([Path(label)], scratch, campaign="compared")
            if summary.rejected:
                raise summary.rejected[0]
            campaign = scratch.last_ingested()
            if campaign is None:
                raise InputError("Nothing here can be read", "Give logs or size files.", label)
            yield _side(label, scratch, campaign, summary.warnings)
    else:
        remedy = suggest(label, [*names, PUBLISHED])
        raise InputError(f"{label!r} is neither a campaign nor a file or folder", remedy)


def _side(label: str, store: Store, campaign: Campaign, warnings: list[str]) -> Side:
    tables = campaign_tables(campaign.name, store) if campaign.runs else None
    return Side(label, store, campaign, tables, warnings)


DEFAULT_THRESHOLD_PCT = 5.0


@dataclass(frozen=True)
class Comparison:
    """Every value of A beside B's."""

    old: Side
    new: Side
    threshold_pct: float
    rows: list[dict[str, Any]]

    @property
    def regressions(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["verdict"] == "regression"]


def compare_campaigns(
    a: str | PathLike[str],
    b: str | PathLike[str],
    threshold_pct: float = DEFAULT_THRESHOLD_PCT,
    store: StoreLike = None,
) -> list[dict[str, Any]]:
    """What changed from ``a`` to ``b``, one row a value, each with its ``verdict``.

    Each side is a campaign's name, ``"published"``, or the path of a size file or of logs.
    """
    return compare(a, b, threshold_pct, store).rows


def compare(
    a: str | PathLike[str],
    b: str | PathLike[str],
    threshold_pct: float = DEFAULT_THRESHOLD_PCT,
    store: StoreLike = None,
) -> Comparison:
    """Like :func:`compare_campaigns`, with both sides."""
    if not (math.isfinite(threshold_pct) and threshold_pct >= 0):
        raise InputError(f"the threshold is {threshold_pct:g}", "Give a percentage of 0 or more.")
    store = open_store(store)
    with open_side(a, store) as old, open_side(b, store) as new:
        changes = [*build_changes(old, new), *primitive_changes(old, new)]
        if old.tables and new.tables:
            changes[:0] = handshake_changes(old.tables, new.tables)
    if all(change.change is None for change in changes):
        raise InputError(
            f"{old.label!r} and {new.label!r} have no value in common",
            "Compare runs of the same combinations and networks, or two size files of one kind.",
        )
    mark_significant(changes)
    evidence = str(weakest((old.evidence, new.evidence)))
    rows = [change.row(threshold_pct, evidence) for change in changes]
    return Comparison(old, new, threshold_pct, rows)


_KIND = "handshake"
_OF_THE_RUNS = ("handshake_instructions", "traffic_B", "peak_memory_B")
_OF_THE_BUILD = ("pqc_code_B", "ca_cert_B")
# A metric of the user's own is compared if its name says that it is a cost.
_COST = re.compile(
    r"_(B|bytes|ms|us|s|mJ|uJ|mC|cycles|instructions)$|^(cycles|instructions|bytes|peak)(_|$)"
)
_RATE = re.compile(r"(^|_)per_s$|throughput")


def handshake_changes(a: CampaignTables, b: CampaignTables) -> Iterator[Change]:
    """The changes of each combination and network; sizes once for each build."""
    rows_a, rows_b = ({combination_of(row): row for row in side.rows} for side in (a, b))
    builds_seen = set()
    for combination in rows_a | rows_b:
        before, after = rows_a.get(combination), rows_b.get(combination)
        if before is None or after is None:
            runs_a, runs_b = (row["runs"] if row else None for row in (before, after))
            yield Change(_KIND, "runs", runs_a, runs_b, combination)
            continue
        yield from _failures(before, after)
        if before["runs"] and after["runs"]:
            samples_a, samples_b = _samples(a, before), _samples(b, after)
            if "handshake_ms" in samples_a and "handshake_ms" in samples_b:
                # Cycles would say the same again.
                for samples in (samples_a, samples_b):
                    samples.pop("handshake_cycles", None)
            for metric in samples_a | samples_b:
                pair = samples_a.get(metric), samples_b.get(metric)
                if all(pair) or (a.origin and b.origin):
                    yield sampled_change(_KIND, metric, *pair, combination=combination)
        build = combination._replace(network=None)
        if build not in builds_seen:
            builds_seen.add(build)
            for size in _OF_THE_BUILD:
                if before[size] is not None or after[size] is not None:
                    yield exact_change(_KIND, size, before[size], after[size], combination=build)


def _samples(tables: CampaignTables, row: Row) -> dict[str, Sample]:
    columns = ("handshake_ms", "handshake_cycles", *_OF_THE_RUNS)
    if tables.origin is None:
        return {name: Sample(row["runs"], row[name], None) for name in columns if row[name]}
    combination = combination_of(row)
    quantities, metrics = tables.quantities[combination], tables.cells[combination].metrics
    samples = {name: sample for name in columns if (sample := quantities[name].sample)}
    covered = {
        *TIMES,
        *columns,
        *(name for column in samples for name in quantities[column].metrics),
    }
    others = (name for name in sorted(metrics) if _is_cost(name) and name not in covered)
    return samples | {name: metrics[name].sample for name in others}


def _is_cost(metric: str) -> bool:
    return bool(_COST.search(metric)) and not _RATE.search(metric)


def _failures(before: Row, after: Row) -> Iterator[Change]:
    failed_a, failed_b = before["failed_runs"] or 0, after["failed_runs"] or 0
    if not failed_a and not failed_b:
        return
    all_a, all_b = failed_a + before["runs"], failed_b + after["runs"]
    rates = 100 * failed_a / all_a, 100 * failed_b / all_b
    change = Change(_KIND, FAILURE_RATE, *rates, combination_of(before), runs=(all_a, all_b))
    if before["runs"] and not after["runs"]:
        change.exceeds_noise, change.note = True, "no run succeeds any more"
    else:
        change.p_value = p_of_failures(failed_a, before["runs"], failed_b, after["runs"])
    yield change


_PRIMITIVES = """
    SELECT concat_ws(' ', algorithm, implementation, operation) AS name, metric,
        count(*) AS n, avg(value) AS mean, stddev_samp(value) AS sd
    FROM primitives WHERE campaign = ? AND abs(value) < 1e30
        AND metric IN ('cycles', 'time_ms', 'stack_B', 'code_B')
    GROUP BY ALL ORDER BY ALL
"""


def primitive_changes(a: Side, b: Side) -> Iterator[Change]:
    """The changes of each algorithm's operations, as pqm4 or wolfSSL measured them."""
    before, after = (
        {
            (row["name"], row["metric"]): Sample(row["n"], row["mean"], row["sd"])
            for row in side.store.rows(_PRIMITIVES, [side.campaign.name])
        }
        if side.campaign
        else {}
        for side in (a, b)
    )
    for key in (before | after) if before and after else ():
        name, metric = key
        pair = before.get(key), after.get(key)
        if metric.endswith("_B"):
            yield exact_change("primitive", metric, *(s and s.mean for s in pair), name=name)
        else:
            yield sampled_change("primitive", metric, *pair, name=name)


_MEMORIES = ("flash_B", "ram_B")
# What a compiler adds to a name and changes from build to build: Rust's hash, GCC's clone number.
_UNSTABLE = re.compile(r"(::h|17h|[-.])[0-9a-f]{16}E?\b|(\.llvm)?(\.\d+)+$")
_SHARES = """
    SELECT "group", symbol, object, section, sum(flash_B)::BIGINT AS flash_B,
        sum(ram_B)::BIGINT AS ram_B
    FROM sizes WHERE file_id = ? GROUP BY ALL
"""

_MATCHED_BY: tuple[Callable[[SizeFile], Hashable], ...] = (
    lambda file: file.file,
    lambda file: (file.combination, PurePosixPath(file.file).name),
    lambda file: (file.combination, file.format, file.flash_B is None, file.ram_B is None),
    lambda file: (file.combination, file.flash_B is None, file.ram_B is None),
    lambda file: file.combination,
    lambda file: None,
)


def build_changes(a: Side, b: Side) -> Iterator[Change]:
    """Totals, groups and symbols of each size file that both sides have."""
    before, after = (size_files(s.store, s.campaign.name) if s.campaign else [] for s in (a, b))
    if not before or not after:
        return
    for old, new in pair_files(before, after):
        file = new or old
        assert file is not None
        for memory in _MEMORIES:
            old_B, new_B = getattr(old, memory, None), getattr(new, memory, None)
            if old_B is not None or new_B is not None:
                yield exact_change(
                    "build", memory, old_B, new_B, combination=file.combination, name=file.file
                )
        if old and new:
            yield from _itemised(_shares(a, old), _shares(b, new), old, new)


def pair_files(
    before: list[SizeFile], after: list[SizeFile]
) -> list[tuple[SizeFile | None, SizeFile | None]]:
    """Pairs of files, by the first of path, name, combination and format that is unambiguous."""
    pairs: list[tuple[SizeFile | None, SizeFile | None]] = []
    only_one_each = len(before) == len(after) == 1
    for key_of in _MATCHED_BY if only_one_each else _MATCHED_BY[:-1]:
        old, new = ([(key_of(file), file) for file in side] for side in (before, after))
        counts = Counter(key for key, _ in old), Counter(key for key, _ in new)
        matched = {key for key in counts[0] if counts[0][key] == counts[1][key] == 1}
        new_of = dict(new)
        pairs += [(file, new_of[key]) for key, file in old if key in matched]
        before, after = ([file for key, file in side if key not in matched] for side in (old, new))
    return [*pairs, *((file, None) for file in before), *((None, file) for file in after)]


def _shares(side: Side, file: SizeFile) -> Counter[tuple[str, str, str]]:
    """Bytes by kind, name and memory."""
    shares: Counter[tuple[str, str, str]] = Counter()
    for row in side.store.rows(_SHARES, [file.file_id]):
        # Folders differ between two checkouts, so an unnamed share goes by its object's name.
        place = " ".join(filter(None, (PureWindowsPath(row["object"] or "").name, row["section"])))
        name = _UNSTABLE.sub("", row["symbol"] or place) or "(unnamed)"
        for memory in _MEMORIES:
            shares["group", row["group"], memory] += row[memory] or 0
            shares["symbol", name, memory] += row[memory] or 0
    return shares


def _itemised(
    before: Counter[tuple[str, str, str]],
    after: Counter[tuple[str, str, str]],
    old: SizeFile,
    new: SizeFile,
) -> Iterator[Change]:
    known = [m for m in _MEMORIES if getattr(old, m) is not None and getattr(new, m) is not None]
    changed = [key for key in {*before, *after} if before[key] != after[key] and key[2] in known]
    for key in sorted(changed, key=lambda key: (key[0], before[key] - after[key], key)):
        kind, name, memory = key
        where = {"combination": new.combination, "name": name, "note": f"in {new.file}"}
        yield exact_change(kind, memory, before[key], after[key], **where)
