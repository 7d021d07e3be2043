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
from ..tables.cells import COMBINATION, combination_of, sql_list
from ..tables.links import captured_links
from .types import REAL, TLS_GROUPS, Build, Burst, Note, Observed, Run

__all__ = ["Build", "Burst", "Note", "Observed", "Run"]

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
_BUILDS = f"""
    SELECT {COMBINATION}, file, evidence, any_value(tls_flash_B) AS tls_flash_B,
        any_value(tls_ram_B) AS tls_ram_B, any_value(has_tls) AS has_tls,
        max(value) FILTER (metric = 'flash_B') AS image_B
    FROM totals LEFT JOIN (
        SELECT file_id, sum(flash_B)::DOUBLE AS tls_flash_B, sum(ram_B)::DOUBLE AS tls_ram_B,
            bool_or("group" = 'tls') AS has_tls
        FROM sizes WHERE campaign = $1 AND "group" IN {sql_list(TLS_GROUPS)} GROUP BY ALL
    ) USING (file_id)
    WHERE campaign = $1 AND metric IN ('flash_B', 'ram_B')
    GROUP BY {COMBINATION}, file, evidence, file_id ORDER BY file
"""
_BURSTS = "SELECT * FROM power_events WHERE campaign = ? ORDER BY file, start_s"
_BENCHMARKS = f"""
    SELECT DISTINCT file FROM primitives
    WHERE campaign = ? AND evidence IN {sql_list(REAL)} ORDER BY file
"""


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
    found = store.campaign(campaign)
    return read_campaign(store, found, Observed(found.name, stored=True))


def read_runs(store: Store, campaign: Campaign, condition: str = "true", *params: Any) -> list[Run]:
    """The runs that meet an SQL ``condition``, whose parameters start at ``$2``."""
    rows = store.rows(_RUNS.format(condition=condition), [campaign.name, *params])
    links = captured_links(store, campaign.name)
    return [
        Run(
            combination_of(row),
            row["status"],
            row["file"],
            row["line"],
            campaign,
            Grade(row["evidence"]),
            row["captured"],
            {
                name: text if number is None else number
                for name, number, text in zip(
                    row["names"] or (), row["numbers"] or (), row["texts"] or (), strict=True
                )
            },
            row["status"] == "cut-off" and (row["captured"] or row["is_last"]),
            links.get(row["file_id"]),
        )
        for row in rows
    ]


def read_campaign(
    store: Store, campaign: Campaign, into: Observed, root: Path | None = None
) -> Observed:
    """Adds a campaign to ``into``. ``root`` is the folder that its files came from."""
    name = [campaign.name]
    into.campaigns.append(campaign)
    into.runs += read_runs(store, campaign)
    into.builds += [
        Build(
            *_about(row),
            row["image_B"],
            row["tls_flash_B"] or 0,
            row["tls_ram_B"] or 0,
            bool(row["has_tls"]),
        )
        for row in store.rows(_BUILDS, name)
    ]
    into.bursts += [
        Burst(*_about(row), row["charge_mC"], row["energy_mJ"], bool(row["gap_s"]))
        for row in store.rows(_BURSTS, name)
    ]
    for file in (row["file"] for row in store.rows(_BENCHMARKS, name)):
        into.benchmarks[file] = root / file if root and (root / file).is_file() else None
    return into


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
                read_campaign(store, store.campaign(name), observed, root)
    if observed.rejected and not observed.campaigns:
        raise observed.rejected[0]
    return observed
