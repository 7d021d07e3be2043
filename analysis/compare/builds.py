"""Changes in flash and RAM, down to the symbols that grew."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from pathlib import PurePosixPath, PureWindowsPath

from ..tables.builds import SizeFile, size_files
from .changes import Change, exact_change
from .sides import Side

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
