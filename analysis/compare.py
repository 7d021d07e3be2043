"""What changed between two campaigns or two builds, and whether it exceeds the noise."""

import math
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple

from ..data.errors import InputError, suggest
from ..data.evidence import Grade, weakest
from ..data.row import Row, group_by
from ..data.store import Campaign, Store, StoreLike, open_store
from ..ingest.records import RunLabels
from .statistics import Sample, adjusted, p_of_difference, p_of_failures
from .tables import PUBLISHED, CampaignTables, campaign_tables
from .tables.builds import SizeFile, size_files
from .tables.cells import TIMES, build_of, combination_of

DEFAULT_THRESHOLD_PCT = 5.0
SIGNIFICANCE = 0.05
FAILURE_RATE = "failed_pct"
ITEMISED = ("group", "symbol")

COLUMNS = (
    *("kind", *RunLabels._fields, "name", "metric", "before", "after", "change", "change_pct"),
    *("runs_before", "runs_after", "p_value", "exceeds_noise", "verdict", "evidence", "note"),
)

Source = str | PathLike[str]
Change = dict[str, Any]
"""A cost in A and in B, in ``COLUMNS``. An exact value, or one of unknown noise, has no p-value."""


def _change(kind: str, metric: str, a: float | None, b: float | None, **more: Any) -> Change:
    change = None if a is None or b is None else b - a
    row = dict.fromkeys(COLUMNS) | {"kind": kind, "metric": metric, **more}
    row |= {"before": a, "after": b, "change": change}
    if change is not None and a and metric != FAILURE_RATE:
        row["change_pct"] = 100 * change / abs(a)
    return row


def _exact(kind: str, metric: str, a: float | None, b: float | None, **more: Any) -> Change:
    """A change of a value that has no noise, such as a size."""
    row = _change(kind, metric, a, b, **more)
    return row | {"exceeds_noise": bool(row["change"])}


def _sampled(kind: str, metric: str, a: Sample | None, b: Sample | None, **more: Any) -> Change:
    """A change of a mean. :func:`_mark_significant` then decides whether it exceeds the noise."""
    row = _change(kind, metric, a.mean if a else None, b.mean if b else None, **more)
    row |= {"runs_before": a and a.n, "runs_after": b and b.n}
    if a and b:
        row["p_value"] = p_of_difference(a, b)
        if row["p_value"] is None:
            row["note"] = "the noise is unknown: neither side has two runs"
    return row


def _mark_significant(rows: Iterable[Change]) -> None:
    """Correct the p-values of each metric for their number, and set ``exceeds_noise``."""
    tested = (row for row in rows if row["p_value"] is not None)
    for family in group_by(tested, lambda row: row["metric"]).values():
        for row, p_value in zip(family, adjusted([row["p_value"] for row in family]), strict=True):
            row |= {"p_value": float(f"{p_value:.3g}"), "exceeds_noise": p_value < SIGNIFICANCE}


def _verdict(row: Change, threshold_pct: float) -> str:
    """What the change amounts to. Only ``regression`` fails a comparison."""
    if (change := row["change"]) is None:
        return "added" if row["before"] is None else "removed"
    if abs(change) <= 1e-12 * abs(row["before"]):
        return "same"
    if row["kind"] in ITEMISED:
        return "grew" if change > 0 else "shrank"
    size_pct = change if row["metric"] == FAILURE_RATE else row["change_pct"]
    if size_pct is not None and round(abs(size_pct), 9) <= threshold_pct:
        return "within-threshold"
    if row["exceeds_noise"] is False:
        return "within-noise"
    return "regression" if change > 0 else "improvement"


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
def _open_side(name_or_path: Source, store: Store) -> Iterator[Side]:
    """A campaign's name, else a path, which goes into a store that lasts as long as the block."""
    label = fspath(name_or_path)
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
    a: Source, b: Source, threshold_pct: float = DEFAULT_THRESHOLD_PCT, store: StoreLike = None
) -> list[dict[str, Any]]:
    """What changed from ``a`` to ``b``, one row a value, each with its ``verdict``.

    Each side is a campaign's name, ``"published"``, or the path of a size file or of logs.
    """
    return compare(a, b, threshold_pct, store).rows


def compare(
    a: Source, b: Source, threshold_pct: float = DEFAULT_THRESHOLD_PCT, store: StoreLike = None
) -> Comparison:
    """Like :func:`compare_campaigns`, with both sides."""
    if not (math.isfinite(threshold_pct) and threshold_pct >= 0):
        raise InputError(f"the threshold is {threshold_pct:g}", "Give a percentage of 0 or more.")
    store = open_store(store)
    with _open_side(a, store) as old, _open_side(b, store) as new:
        rows = [*_handshake_changes(old.tables, new.tables)] if old.tables and new.tables else []
        rows += [*_build_changes(old, new), *_primitive_changes(old, new)]
    if all(row["change"] is None for row in rows):
        raise InputError(
            f"{old.label!r} and {new.label!r} have no value in common",
            "Compare runs of the same combinations and networks, or two size files of one kind.",
        )
    _mark_significant(rows)
    evidence = str(weakest((old.evidence, new.evidence)))
    for row in rows:
        row |= {"verdict": _verdict(row, threshold_pct), "evidence": evidence}
        for name in ("before", "after", "change", "change_pct"):
            if (value := row[name]) is not None:
                row[name] = int(value) if float(value).is_integer() else round(value, 6)
    return Comparison(old, new, threshold_pct, rows)


_OF_THE_RUNS = ("handshake_instructions", "traffic_B", "peak_memory_B")
_OF_THE_BUILD = ("pqc_code_B", "ca_cert_B")
# A metric of the user's own is compared if its name says that it is a cost.
_COST = re.compile(
    r"_(B|bytes|ms|us|s|mJ|uJ|mC|cycles|instructions)$|^(cycles|instructions|bytes|peak)(_|$)"
)
_RATE = re.compile(r"(^|_)per_s$|throughput")


def _handshake_changes(a: CampaignTables, b: CampaignTables) -> Iterator[Change]:
    """The changes of each combination and network; sizes once for each build."""
    rows_a, rows_b = ({combination_of(row): row for row in side.rows} for side in (a, b))
    builds_seen = set()
    for combination in rows_a | rows_b:
        before, after = rows_a.get(combination), rows_b.get(combination)
        labels = combination._asdict()
        if before is None or after is None:
            runs_a, runs_b = (row["runs"] if row else None for row in (before, after))
            yield _change("handshake", "runs", runs_a, runs_b, **labels)
            continue
        if before["failed_runs"] or after["failed_runs"]:
            yield _failures(before, after) | labels
        if before["runs"] and after["runs"]:
            samples_a, samples_b = _samples(a, before), _samples(b, after)
            shared = samples_a.keys() & samples_b.keys()
            for metric in samples_a | samples_b:
                says_it_again = metric == "handshake_cycles" and "handshake_ms" in shared
                if not says_it_again and (metric in shared or (a.origin and b.origin)):
                    pair = samples_a.get(metric), samples_b.get(metric)
                    yield _sampled("handshake", metric, *pair, **labels)
        if (build := build_of(combination)) not in builds_seen:
            builds_seen.add(build)
            for size in _OF_THE_BUILD:
                if before[size] is not None or after[size] is not None:
                    yield _exact("handshake", size, before[size], after[size], **build._asdict())


def _samples(tables: CampaignTables, row: Row) -> dict[str, Sample]:
    columns = ("handshake_ms", "handshake_cycles", *_OF_THE_RUNS)
    if tables.origin is None:
        return {name: Sample(row["runs"], row[name], None) for name in columns if row[name]}
    cell = tables.cells[combination_of(row)]
    samples = {name: sample for name in columns if (sample := cell.quantities[name].sample)}
    covered = {*TIMES, *columns}.union(*(cell.quantities[name].metrics for name in samples))
    costs = [name for name in cell.metrics if _COST.search(name) and not _RATE.search(name)]
    return samples | {name: cell.metrics[name] for name in sorted({*costs} - covered)}


def _failures(before: Row, after: Row) -> Change:
    failed_a, failed_b = before["failed_runs"] or 0, after["failed_runs"] or 0
    all_a, all_b = failed_a + before["runs"], failed_b + after["runs"]
    rates = 100 * failed_a / all_a, 100 * failed_b / all_b
    row = _change("handshake", FAILURE_RATE, *rates, runs_before=all_a, runs_after=all_b)
    if before["runs"] and not after["runs"]:
        return row | {"exceeds_noise": True, "note": "no run succeeds any more"}
    return row | {"p_value": p_of_failures(failed_a, before["runs"], failed_b, after["runs"])}


_PRIMITIVES = """
    SELECT concat_ws(' ', algorithm, implementation, operation) AS name, metric,
        count(*) AS n, avg(value) AS mean, stddev_samp(value) AS sd
    FROM primitives WHERE campaign = ? AND abs(value) < 1e30
        AND metric IN ('cycles', 'time_ms', 'stack_B', 'code_B')
    GROUP BY ALL ORDER BY ALL
"""


def _primitive_changes(a: Side, b: Side) -> Iterator[Change]:
    """The changes of each algorithm's operations, as pqm4 or wolfSSL measured them."""
    before, after = _primitives(a), _primitives(b)
    for name, metric in (before | after) if before and after else ():
        pair = before.get((name, metric)), after.get((name, metric))
        if metric.endswith("_B"):
            yield _exact("primitive", metric, *(s.mean if s else None for s in pair), name=name)
        else:
            yield _sampled("primitive", metric, *pair, name=name)


def _primitives(side: Side) -> dict[tuple[str, str], Sample]:
    rows = side.store.rows(_PRIMITIVES, [side.campaign.name]) if side.campaign else []
    return {(row["name"], row["metric"]): Sample(row["n"], row["mean"], row["sd"]) for row in rows}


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


def _build_changes(a: Side, b: Side) -> Iterator[Change]:
    """Totals, groups and symbols of each size file that both sides have."""
    before, after = (size_files(s.store, s.campaign.name) if s.campaign else [] for s in (a, b))
    for old, new in _pair_files(before, after) if before and after else ():
        file = new or old
        assert file is not None
        labels = file.combination._asdict()
        totals_B = {one: (getattr(old, one, None), getattr(new, one, None)) for one in _MEMORIES}
        for memory, pair in totals_B.items():
            if pair != (None, None):
                yield _exact("build", memory, *pair, name=file.file, **labels)
        if old and new:
            old_B, new_B = _shares(a, old), _shares(b, new)
            changed = [key for key in {*old_B, *new_B} if old_B[key] != new_B[key]]
            for key in sorted(changed, key=lambda key: (key[0], old_B[key] - new_B[key], key)):
                kind, name, memory = key
                if None not in totals_B[memory]:
                    where = labels | {"name": name, "note": f"in {new.file}"}
                    yield _exact(kind, memory, old_B[key], new_B[key], **where)


def _pair_files(
    before: list[SizeFile], after: list[SizeFile]
) -> Iterator[tuple[SizeFile | None, SizeFile | None]]:
    """Pairs of files, by the first of path, name, combination and format that is unambiguous."""
    only_one_each = len(before) == len(after) == 1
    for key_of in _MATCHED_BY if only_one_each else _MATCHED_BY[:-1]:
        old, new = group_by(before, key_of), group_by(after, key_of)
        matched = {key for key in old if len(old[key]) == len(new.get(key, ())) == 1}
        yield from ((old[key][0], new[key][0]) for key in old if key in matched)
        before, after = ([f for f in side if key_of(f) not in matched] for side in (before, after))
    yield from ((file, None) for file in before)
    yield from ((None, file) for file in after)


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
