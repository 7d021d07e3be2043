"""Decides which of the files and measurements that an ingest has read are stored already.

A file that was just read is the first of these that fits:

1. A stored file, read again with other settings, or moved: it takes that file's place.
2. A copy: another file starts with all of its text, and has no other labels or run number.
   Two builds may well be equal, so a map is a copy only if its path says so too.
3. A stored file that has grown: it takes that file's place.
4. A new or changed file. Its leading measurements may repeat stored ones, which then move to it,
   with its labels. The file that was stored under its name keeps the rest as an earlier version.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

import numpy as np

from ...data.store.manifest import Segment
from ...data.store.writer import Writer
from .contents import COPY_MARK, MOST_COMPARED, Contents, Files, Ids, StoredFile, segments_of

IsGone = Callable[[StoredFile], bool]


@dataclass
class Matches:
    """What the files that were read turned out to be, and what leaves the store for them."""

    new: Files = field(default_factory=list)
    changed: Files = field(default_factory=list)
    moved: list[tuple[StoredFile, StoredFile]] = field(default_factory=list)
    copies: list[tuple[StoredFile, StoredFile]] = field(default_factory=list)
    earlier_versions: Files = field(default_factory=list)
    dropped_file_ids: set[int] = field(default_factory=set)
    repeated_keys: dict[int, Ids] = field(default_factory=dict)


class Matcher:
    """Applies the rules above. ``stored`` are the campaign's files, and ``read`` are new ones."""

    def __init__(self, writer: Writer, stored: Files, read: Files, is_gone: IsGone) -> None:
        self._read, self._look_on_disk = read, is_gone
        self._gone: dict[int, bool] = {}
        self._live = {file.file_id: file for file in stored}
        self._counts = Counter(file.sha256 for file in chain(stored, read))
        segments = segments_of(chain(stored, read))
        self._contents = Contents(writer, segments)
        self._has_series = any(map(_has_series, segments)) and len(self._contents.measured_ids) > 1
        self._matches = Matches()
        self._earlier: Files = []
        self._earlier_at: dict[str, list[int]] = defaultdict(list)
        """By place, the positions in ``_earlier``."""
        self._twins: dict[tuple[str, str | None], Files] = defaultdict(list)

    def match(self, unseen: Files, earlier: Files, keeps_builds: bool) -> Matches:
        """``unseen`` are the stored files that this ingest has not found unchanged in their places.

        ``earlier`` are the earlier versions. With ``keeps_builds``, a rebuilt map stays too.
        """
        matches, contents = self._matches, self._contents
        for file in earlier:
            self._add_earlier(file)
        rest = self._take_same_bytes(unseen)
        previous = {file.place: file for file in unseen if file.file_id in self._live}
        if any(not file.folder for file in rest[:1]):
            previous |= {file.file: file for file in previous.copy().values()}
        # In a folder that was renamed, a rebuilt map still replaces its older self.
        renamed = {old.folder: new.folder for new, old in matches.moved if new.file == old.file}
        for file in [file for file in previous.values() if file.folder in renamed]:
            if file.file_id in contents.build_ids and self._is_gone(file):
                previous.setdefault(file._replace(folder=renamed[file.folder]).place, file)
        digests = {file.sha256 for file in rest if self._counts[file.sha256] > 1}
        for file in self._live.values():
            if file.sha256 in digests:
                self._original_among_twins(file)
        # Of identical files, the one under a stored name stays, else the plainest path.
        if previous or digests:
            rest.sort(key=lambda file: (bool(COPY_MARK.search(file.file)), len(file.place)))
            rest.sort(key=lambda file: file.place not in previous)
        for file in rest:
            old = previous.pop(file.place, None) if previous else None
            old = old if old and old.file_id in self._live else None
            original = self._original_among_twins(file) if file.sha256 in digests else None
            if old and old.file_id in contents.build_ids:
                self._retire(old, is_dropped=not keeps_builds)
            elif not original and (old or (self._has_series and not file.segment.harness_layout)):
                original = self._take_repeats(file, old)
            if original:
                matches.copies.append((file, original))
                matches.dropped_file_ids.add(file.file_id)
                continue
            self._live[file.file_id] = file
            (matches.changed if old else matches.new).append(file)
        return matches

    def _take_same_bytes(self, unseen: Files) -> Files:
        """Pair the files that were read again or moved, and return the others."""
        rest, digests = self._read, {file.sha256 for file in self._read}
        alike = [file for file in unseen if file.sha256 in digests]
        for part in ("place", "file", "name", "sha256") if alike else ():
            key, waiting = attrgetter("sha256", part), defaultdict(list)
            for each in alike:
                if each.file_id in self._live and (part == "place" or self._is_gone(each)):
                    waiting[key(each)].append(each)
            read, rest = rest, []
            for file in read:
                olds = waiting.get(key(file), [])
                old = next((one for one in olds if self._may_be_renamed(one, file)), None)
                if not old:
                    rest.append(file)
                    continue
                olds.remove(old)
                if self._has_series and len(self._contents.of(old)) < len(self._contents.of(file)):
                    self._take_repeats(file, old)
                self._retire(old, is_dropped=True)
                self._live[file.file_id] = file
                if part == "place" and file.segment.read_with != old.segment.read_with:
                    self._matches.changed.append(file)
                else:
                    self._matches.moved.append((file, old))
        return rest

    def _original_among_twins(self, file: StoredFile) -> StoredFile | None:
        """The identical file of which ``file`` is a copy. If there is none, it joins the twins."""
        twins, number = self._twins, self._contents.run_number(file)
        candidates = chain(twins[file.sha256, number or "any"], twins[file.sha256, None])
        if not (original := next((one for one in candidates if self._agree(one, file)), None)):
            twins[file.sha256, number].append(file)
            twins[file.sha256, "any"].append(file)
        return original

    def _agree(self, one: StoredFile, other: StoredFile) -> bool:
        """Whether two files have the same labels and run number. A copy may lack labels."""
        contents = self._contents
        if one.file_id in contents.build_ids and not _is_same_path(one, other):
            return False
        numbers = {contents.run_number(one), contents.run_number(other)} - {None}
        labels = zip(contents.labels[one.file_id], contents.labels[other.file_id], strict=True)
        differing = [pair for pair in labels if pair[0] != pair[1]]
        if differing and (one.name == other.name or COPY_MARK.search(f"{one.name}/{other.name}")):
            differing = list(filter(all, differing))
        return len(numbers) < 2 and not differing

    def _may_be_renamed(self, old: StoredFile, file: StoredFile) -> bool:
        """A rename may correct labels, but in the harness's layout a number names another run."""
        if old.place == file.place:
            return True
        if not file.size_B:
            return self._agree(old, file)
        in_layout = old.segment.harness_layout and file.segment.harness_layout
        return not in_layout or self._contents.run_number(old) == self._contents.run_number(file)

    def _take_repeats(self, file: StoredFile, old: StoredFile | None) -> StoredFile | None:
        """Move to ``file`` the stored measurements that it repeats, or return its original."""
        contents, grown = self._contents, []
        # The usual case needs no fingerprints: the campaign's only log has grown.
        is_alone = old and contents.measured_ids <= {file.file_id, old.file_id}
        if old and is_alone and contents.extends(file, old):
            self._retire(old, is_dropped=True)
            return None
        if not old and file.file_id not in contents.measured_ids:
            return None
        new = contents.of(file)
        starting_alike = map(self._live.get, contents.files_starting_like(new))
        for other in filter(None, (old, *starting_alike, *self._earlier[-MOST_COMPARED:])):
            if other.file_id not in self._live or not (other is old or other.size_B):
                continue
            agree, may_be_cut = self._agree(other, file), other is old or file.size_B
            if (other is old or agree or self._is_gone(other)) and contents.extends(file, other):
                grown.append(other)
            elif agree and not grown and may_be_cut and contents.extends(other, file):
                return other
        places = {each.place for each in filter(None, (old, *grown))}
        positions = sorted(position for place in places for position in self._earlier_at[place])
        versions = [one for at in positions if (one := self._earlier[at]).file_id in self._live]
        repeated = contents.repeated(file, [*filter(None, [old]), *grown], versions, self._live)
        owners = [self._live[each] for each in np.unique(contents.all.file_id[repeated]).tolist()]
        is_copy = not (old or grown) and len(repeated) == len(new) > 0
        if is_copy and not contents.is_backup(owners[0], of=file):
            return owners[0]
        contents.is_taken[repeated] = True
        for owner in owners:
            self._matches.repeated_keys[owner.file_id] = contents.taken_keys(owner)
        for other in (*grown, *(owner for owner in owners if not len(contents.of(owner)))):
            self._retire(other, is_dropped=True)
        if old and old.file_id in self._live:
            self._retire(old, is_dropped=False)
        return None

    def _retire(self, file: StoredFile, is_dropped: bool) -> None:
        if is_dropped:
            self._live.pop(file.file_id, None)
            self._matches.dropped_file_ids.add(file.file_id)
        else:
            self._matches.earlier_versions.append(file)
            self._add_earlier(file)

    def _is_gone(self, file: StoredFile) -> bool:
        if file.file_id not in self._gone:
            self._gone[file.file_id] = self._look_on_disk(file)
        return self._gone[file.file_id]

    def _add_earlier(self, file: StoredFile) -> None:
        self._earlier_at[file.place].append(len(self._earlier))
        self._earlier.append(file)


def _is_same_path(one: StoredFile, other: StoredFile) -> bool:
    """Marks of a copy aside. An archive may start higher or lower than its folder."""
    short, long = sorted((COPY_MARK.sub("", each.file) for each in (one, other)), key=len)
    return short == long or (one.is_packed != other.is_packed and long.endswith(f"/{short}"))


def _has_series(segment: Segment) -> bool:
    """Whether a file of the segment may hold several measurements."""
    counts = {name: part.rows for name, part in segment.parts.items()}
    if counts.keys() & {"primitives", "power_events"}:
        return True
    return counts.get("runs", 0) > (1 if "totals" in counts else counts["files"])
