"""A campaign's size files, and the combinations that they belong to."""

from collections.abc import Iterable
from typing import NamedTuple

from ...data.store import Store
from ...ingest.records import Combination
from .cells import COMBINATION, build_of, combination_of


class SizeFile(NamedTuple):
    """One map, ELF file or size report. ``combination`` is None in the parts not given."""

    file_id: int
    file: str
    format: str
    combination: Combination
    flash_B: int | None
    ram_B: int | None
    flash_B_of_group: dict[str, int]


_TOTALS = f"""
    SELECT file_id, file, format, {COMBINATION},
        max(value) FILTER (metric = 'flash_B')::BIGINT AS flash_B,
        max(value) FILTER (metric = 'ram_B')::BIGINT AS ram_B
    FROM totals WHERE campaign = ? AND metric IN ('flash_B', 'ram_B') GROUP BY ALL ORDER BY file
"""
_GROUPS = """
    SELECT file_id, "group", sum(flash_B)::BIGINT AS flash_B FROM sizes
    WHERE campaign = ? AND flash_B IS NOT NULL GROUP BY ALL
"""


def size_files(store: Store, campaign: str) -> list[SizeFile]:
    """Every size file of ``campaign``, by name."""
    groups: dict[int, dict[str, int]] = {}
    for row in store.rows(_GROUPS, [campaign]):
        groups.setdefault(row["file_id"], {})[row["group"]] = row["flash_B"]
    return [
        SizeFile(
            *(row["file_id"], row["file"], row["format"], build_of(combination_of(row))),
            *(row["flash_B"], row["ram_B"], groups.get(row["file_id"], {})),
        )
        for row in store.rows(_TOTALS, [campaign])
    ]


def tie_to_builds(
    files: Iterable[SizeFile], builds: set[Combination]
) -> dict[Combination, SizeFile]:
    """The most detailed size file of each build. One that fits several builds belongs to none."""
    tied: dict[Combination, SizeFile] = {}
    for file in sorted(files, key=lambda file: len(file.flash_B_of_group)):
        fitting = {file.combination} & builds or {
            build
            for build in builds
            if all(part in (None, own) for part, own in zip(file.combination, build, strict=True))
        }
        if len(fitting) == 1 and file.flash_B is not None:
            tied[fitting.pop()] = file
    return tied
