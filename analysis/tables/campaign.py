"""The tables of one campaign, computed once for each state of its store."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.store import Campaign, Store, StoreLike, open_store
from ...ingest.records import RunLabels
from .builds import size_files, tie_to_builds
from .cells import Cell, build_of, read_cells
from .formulas import derive
from .published import CITATION, PUBLISHED, rows_as_published
from .quality import Finding, counts_per_unit, findings_of
from .rows import in_table_order, means_of, row_of

LinkLike = str | Mapping[str, Any] | None
"""A network preset, or the keys of ``[network]``. An empty value is left out."""


@dataclass(frozen=True)
class CampaignTables:
    """Rows, and what they were made from. It is shared between callers: do not change it.

    ``origin`` is None for the published tables, which have no cells or findings.
    """

    campaign: str
    evidence: Grade
    description: str
    rows: list[dict[str, Any]]
    origin: Campaign | None = None
    cells: dict[RunLabels, Cell] = field(default_factory=dict)
    findings: dict[RunLabels, list[Finding]] = field(default_factory=dict)

    @property
    def grades(self) -> list[str]:
        """The campaign's grade, and that of any rows for another link."""
        return list(dict.fromkeys((str(self.evidence), *(row["evidence"] for row in self.rows))))


def paper_tables(
    campaign: str | None = None, store: StoreLike = None, link: LinkLike = None
) -> list[dict[str, Any]]:
    """The paper's Tables 3 to 6 with statistics, one row a combination and network.

    They are recomputed from the runs of ``campaign``, by default the one ingested last. With
    nothing ingested, or for ``"published"``, they are the paper's own.

    ``link``, a network preset or the keys of ``[network]``, adds ``modelled`` rows for that link
    to the paper's own.
    """
    rows = campaign_tables(campaign, store, link).rows
    return [row | {"flags": [*row["flags"]], "notes": [*row["notes"]]} for row in rows]


def campaign_tables(
    campaign: str | None = None, store: StoreLike = None, link: LinkLike = None
) -> CampaignTables:
    """Like :func:`paper_tables`, with the findings and the making of each value."""
    if keys := link_keys(link):
        return _with_link(campaign, keys)
    store = open_store(store)
    origin = find_campaign(campaign, store)
    if origin is None:
        return _as_published()
    if not origin.runs:
        remedy = f"See what it holds with: pqbudget query 'FROM files', or use {PUBLISHED!r}."
        raise InputError(f"The campaign {origin.name!r} holds no handshake runs", remedy)
    return _recomputed(_State(store, store.path, store.version), origin.name)


def campaign_means(name: str, store: Store) -> list[dict[str, Any]]:
    """A recorded campaign's rows without statistics and flags, which need scipy's slow import."""
    return list(map(means_of, _cells(_State(store, store.path, store.version), name).values()))


def find_campaign(name: str | None, store: Store) -> Campaign | None:
    """The campaign that ``name`` means, or None for the published tables."""
    if name is None or name == "":
        last = store.last_ingested()
        return last if last and last.runs else None
    if name == PUBLISHED and all(known.name != name for known in store.campaigns()):
        return None
    return store.campaign(str(name))


def link_keys(link: LinkLike) -> dict[str, Any]:
    """The keys of ``[network]`` that ``link`` sets."""
    keys = link if isinstance(link, Mapping) else {"preset": link}
    return {key: value for key, value in keys.items() if value not in (None, "")}


def _with_link(campaign: str | None, keys: Mapping[str, Any]) -> CampaignTables:
    from .board import rows_on_link

    if campaign and campaign != PUBLISHED:
        raise InputError(
            f"Only the paper's board can be modelled on another link, not {str(campaign)[:80]!r}",
            "Leave out the campaign, or fit your board with pqbudget calibrate and use predict.",
        )
    published, modelled = _as_published(), rows_on_link(keys)
    description = f"{published.description} {modelled.description}"
    return replace(published, description=description, rows=published.rows + modelled.rows)


@dataclass(frozen=True)
class _State:
    """A store as a cache key: equal for any two handles on one folder at one commit."""

    store: Store = field(compare=False)
    path: Path
    version: str


@cache
def _as_published() -> CampaignTables:
    description = f"As published by {CITATION}."
    return CampaignTables(PUBLISHED, Grade.PUBLISHED, description, rows_as_published())


@lru_cache(maxsize=16)
def _cells(state: _State, name: str) -> dict[RunLabels, Cell]:
    campaign = state.store.campaign(name)
    cells = read_cells(state.store, name)
    files = size_files(state.store, name) if campaign.sizes else []
    file_of = tie_to_builds(files, set(map(build_of, cells)))
    for key, cell in cells.items():
        cell.quantities = derive(cell, campaign, file_of.get(build_of(key)))
    return {key: cells[key] for key in sorted(cells, key=in_table_order)}


@lru_cache(maxsize=16)
def _recomputed(state: _State, name: str) -> CampaignTables:
    campaign, cells = state.store.campaign(name), _cells(state, name)
    second_clocks = counts_per_unit(cells.values(), campaign.clock_MHz)
    findings = {key: findings_of(cell, second_clocks) for key, cell in cells.items()}
    origin = {"evidence": str(campaign.evidence), "campaign": name, "source": f"runs of {name}"}
    rows = [row_of(cells[key], findings[key]) | origin for key in cells]
    good = sum(cell.good_runs for cell in cells.values())
    board = f" on {campaign.board}" if campaign.board else ""
    description = (
        f"Recomputed from the {campaign.evidence} campaign {name}{board}: "
        f"{good:,} good runs of {campaign.runs:,}."
    )
    return CampaignTables(name, campaign.evidence, description, rows, campaign, cells, findings)
