"""Removes and renames whole campaigns."""

from collections.abc import Callable, Iterable
from pathlib import Path
from unicodedata import normalize

import pyarrow as pa

from ..campaign import check_campaign_name
from ..errors import InputError, suggest
from .manifest import Campaign, CampaignEntry, Manifest, describe_campaign, load_manifest
from .reader import StoreLike, store_path
from .snapshot import bundled_campaigns
from .writer import writing


def remove_campaigns(
    names: str | Iterable[str], store: StoreLike = None, on_wait: Callable[[], None] | None = None
) -> list[Campaign]:
    """Remove the campaigns in one commit, and return what they were.

    ``on_wait`` is called if an ingest holds the store. InputError means that nothing was changed.
    """
    wanted = [names] if isinstance(names, str) else list(names)
    folder = store_path(store)
    # Asked before the lock as well, since taking it would create a store.
    if not _entries(wanted, load_manifest(folder), folder):
        return []
    with writing(folder, on_wait) as writer:
        removed = _entries(wanted, writer.manifest, folder)
        writer.remove(removed.values())
    return [describe_campaign(entry) for entry in removed.values()]


def rename_campaign(name: str, new_name: str, store: StoreLike = None) -> str:
    """Give an ingested campaign another name, and return that as it is stored."""
    folder = store_path(store)
    new_name = check_campaign_name(new_name)

    def renamed(table: str, rows: pa.Table) -> pa.Table:
        if "campaign" not in rows.column_names:
            return rows
        return rows.set_column(0, "campaign", pa.repeat(new_name, len(rows)))

    _entries([name], load_manifest(folder), folder)
    with writing(folder) as writer:
        [entry] = _entries([name], writer.manifest, folder).values()
        taken = {each.name for each in writer.manifest.campaigns} | bundled_campaigns().keys()
        if new_name == entry.name:
            return new_name
        if new_name in taken:
            raise InputError(f"there is a campaign {new_name!r} already", "Choose another name.")
        writer.check(entry)
        entry.name = new_name
        entry.segments = [writer.rewrite([segment], renamed) for segment in entry.segments]
    return new_name


def _entries(names: list[str], manifest: Manifest, folder: Path) -> dict[str, CampaignEntry]:
    own = {entry.name: entry for entry in manifest.campaigns}
    names = [name if name in own else normalize("NFC", name) for name in names]
    for name in (name for name in names if name not in own):
        if name in bundled_campaigns():
            problem = f"the campaign {name!r} ships with pqbudget, and cannot be removed or renamed"
            remedy = "Name only campaigns that you ingested."
        else:
            problem = f"there is no campaign {name!r}"
            remedy = suggest(name, own) if own else "No campaign was ingested here; check --store."
        raise InputError(problem, f"{remedy} Nothing was changed.", folder)
    return {name: own[name] for name in names}
