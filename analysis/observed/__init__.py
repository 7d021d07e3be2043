"""A user's own measurements, from files or from a campaign, for ``check`` and ``calibrate``.

Files are read through a scratch store, so that both give the same result.
"""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store import Campaign, Store, StoreLike, open_store
from ..tables.builds import size_files
from ..tables.cells import COMBINATION, combination_of
from ..tables.links import captured_links
from .types import REAL, Burst, Observed, Run

__all__ = ["Burst", "Observed", "Run"]

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

_USUAL_DEFAULT = "defaults taken: evidence = measured."
_RUNS = f"""
    SELECT {COMBINATION}, status, file_id, file, line, evidence, names, numbers, texts,
        file_id IN (SELECT file_id FROM files WHERE campaign = $1 AND format LIKE 'pcap%')
            AS captured,
        line = max(line) OVER (PARTITION BY file_id) AS is_last
    FROM runs LEFT JOIN (
        SELECT run_id, list(metric) AS names, list(value) AS numbers,
            list(CASE WHEN value IS NULL THEN text END) AS texts
        FROM measurements WHERE campaign = $1 AND coalesce(abs(value) < 1e30, true) GROUP BY ALL
    ) USING (run_id)
    WHERE campaign = $1 AND ({{condition}}) ORDER BY run_id
"""
_BURSTS = "SELECT * FROM power_events WHERE campaign = ? ORDER BY file, start_s"
_BENCHMARKS = "SELECT DISTINCT file, evidence FROM primitives WHERE campaign = ? ORDER BY file"


def observe(files: Paths = (), campaign: str | None = None, store: StoreLike = None) -> Observed:
    """What ``files`` hold, or else ``campaign``. The user's store is never written."""
    paths = [files] if isinstance(files, str | PathLike) else list(files)
    if paths and campaign is not None:
        raise InputError("both files and a campaign are named", "Keep one of the two.")
    if paths:
        return _read_files(paths)
    if campaign is None:
        remedy = "Name logs, captures, maps or power traces, or a campaign with --campaign NAME."
        raise InputError("no measurement is named", remedy)
    store = open_store(store)
    observed = Observed(store.campaign(campaign).name, stored=True)
    _add_campaign(observed, store, observed.name)
    return observed


def read_runs(store: Store, campaign: Campaign, condition: str = "true", *params: Any) -> list[Run]:
    """The runs that meet an SQL ``condition``, whose parameters start at ``$2``."""
    rows = store.rows(_RUNS.format(condition=condition), [campaign.name, *params])
    links, runs = captured_links(store, campaign.name), []
    for row in rows:
        values = zip(row["names"] or (), row["numbers"] or (), row["texts"] or (), strict=True)
        metrics = {name: text if number is None else number for name, number, text in values}
        outlasted = row["status"] == "cut-off" and (row["captured"] or row["is_last"])
        about = *_about(row), row["line"], row["status"], campaign, row["captured"]
        runs.append(Run(*about, metrics, outlasted, links.get(row["file_id"])))
    return runs


def _add_campaign(into: Observed, store: Store, name: str, root: Path | None = None) -> None:
    """``root`` is the folder that its files came from."""
    into.campaigns.append(campaign := store.campaign(name))
    into.runs += read_runs(store, campaign)
    into.builds += size_files(store, name)
    into.bursts += [
        Burst(*_about(row), row["charge_mC"], row["energy_mJ"], bool(row["gap_s"]))
        for row in store.rows(_BURSTS, [name])
    ]
    for file in (row["file"] for row in store.rows(_BENCHMARKS, [name]) if row["evidence"] in REAL):
        into.benchmarks[file] = root / file if root and (root / file).is_file() else None


def _about(row: dict[str, Any]) -> tuple[Any, str, Grade]:
    return combination_of(row), row["file"], Grade(row["evidence"])


def _read_files(paths: list[str | PathLike[str]]) -> Observed:
    from ...ingest.pipeline import ingest_paths
    from ...ingest.pipeline.sources import existing_paths, group_by_root

    named = existing_paths(paths)
    observed = Observed(named[0].name if len(named) == 1 else "the files", stored=False)
    with TemporaryDirectory(prefix="pqbudget-") as scratch:
        store = open_store(scratch)
        # A campaign for each folder, since each may have its own campaign.toml.
        for place, (root, chosen) in enumerate(group_by_root(named).items()):
            name = f"files-{place}"
            try:
                summary = ingest_paths(chosen, store, name)
            except InputError as error:
                observed.rejected.append(error)
                continue
            observed.rejected += summary.rejected
            observed.warnings += [
                text.replace(f"{name}:", f"{root.name}:", 1)
                for text in summary.warnings
                if _USUAL_DEFAULT not in text
            ]
            if any(counts.read for counts in summary.campaigns):
                _add_campaign(observed, store, name, root)
    if observed.rejected and not observed.campaigns:
        raise observed.rejected[0]
    return observed
