"""A campaign's size files, and the combinations that they belong to."""

from collections.abc import Iterable
from typing import NamedTuple

from ...data.evidence import Grade
from ...data.row import group_by
from ...data.store import Store
from ...ingest.records import RunLabels
from .cells import COMBINATION, build_of, combination_of


class SizeFile(NamedTuple):
    """One map, ELF file or size report. ``labels`` is None in the parts not given."""

    labels: RunLabels
    file_id: int
    file: str
    format: str
    evidence: Grade
    flash_B: int | None
    ram_B: int | None
    flash_B_of_group: dict[str, int]
    ram_B_of_group: dict[str, int]

    @property
    def combination(self) -> RunLabels:
        return build_of(self.labels)

    @property
    def tls_flash_B(self) -> int:
        return sum(self.flash_B_of_group.get(group, 0) for group in _TLS_GROUPS)

    @property
    def tls_ram_B(self) -> int:
        return sum(self.ram_B_of_group.get(group, 0) for group in _TLS_GROUPS)


_TLS_GROUPS = ("tls", "post-quantum", "classical", "certificates")
"""The groups that count against a limit "for TLS"."""
_TOTALS = f"""
    SELECT file_id, file, format, evidence, {COMBINATION},
        max(value) FILTER (metric = 'flash_B')::BIGINT AS flash_B,
        max(value) FILTER (metric = 'ram_B')::BIGINT AS ram_B
    FROM totals WHERE campaign = ? AND metric IN ('flash_B', 'ram_B') GROUP BY ALL
    ORDER BY file, file_id
"""
_GROUPS = """
    SELECT file_id, "group", sum(flash_B)::BIGINT AS flash_B, sum(ram_B)::BIGINT AS ram_B
    FROM sizes WHERE campaign = ? GROUP BY ALL
"""


def size_files(store: Store, campaign: str) -> list[SizeFile]:
    """Every size file of ``campaign``, by name."""
    groups_of = group_by(store.rows(_GROUPS, [campaign]), lambda row: row["file_id"])
    files = []
    for row in store.rows(_TOTALS, [campaign]):
        for memory in ("flash_B", "ram_B"):
            known = [one for one in groups_of.get(row["file_id"], ()) if one[memory] is not None]
            row[f"{memory}_of_group"] = {one["group"]: one[memory] for one in known}
        row |= {"labels": combination_of(row), "evidence": Grade(row["evidence"])}
        files.append(SizeFile._make(row[name] for name in SizeFile._fields))
    return files


def named_builds(store: Store, campaign: str) -> dict[str, SizeFile]:
    """Every size file of ``campaign``. One that repeats a name gets its source's name too."""
    files, named = size_files(store, campaign), dict[str, SizeFile]()
    sql = "SELECT file_id, source FROM files WHERE campaign = ? AND list_contains(?, file_id)"
    rows = store.rows(sql, [campaign, [file.file_id for file in files]]) if files else []
    sources = {row["file_id"]: row["source"] for row in rows}
    for file in sorted(files, key=lambda file: (file.file, sources[file.file_id])):
        source = sources[file.file_id]
        names = (file.file, f"{file.file} ({source})", f"{file.file} ({source}, {len(named) + 1})")
        named[next(name for name in names if name not in named)] = file
    return named


def same_share(store: Store, file_id: int, line: int, other_file_id: int) -> int | None:
    """The line of another build that lists the symbol of ``line``, if it has it."""
    sql = """SELECT other.line FROM sizes AS one JOIN sizes AS other
            ON (one.symbol, one.section) IS NOT DISTINCT FROM (other.symbol, other.section)
            AND (one.symbol IS NOT NULL OR one.object IS NOT DISTINCT FROM other.object)
        WHERE one.file_id = ? AND one.line = ? AND other.file_id = ?
        ORDER BY one.object IS DISTINCT FROM other.object, other.line LIMIT 1"""
    return next((row["line"] for row in store.rows(sql, [file_id, line, other_file_id])), None)


def tie_to_builds(files: Iterable[SizeFile], builds: set[RunLabels]) -> dict[RunLabels, SizeFile]:
    """The most detailed size file of each build. One that fits several builds belongs to none."""
    tied: dict[RunLabels, SizeFile] = {}
    for file in sorted(files, key=lambda file: len(file.flash_B_of_group)):
        fitting = {file.combination} & builds or {
            build
            for build in builds
            if all(part in (None, own) for part, own in zip(file.combination, build, strict=True))
        }
        if len(fitting) == 1 and file.flash_B is not None:
            tied[fitting.pop()] = file
    return tied
