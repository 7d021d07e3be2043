"""Random sequences of what users do, against a model in which each run is there once."""

import random
import shutil
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from support.stores import log_of, write_files

from pqbudget import ingest_paths, open_store
from pqbudget.data.store.removal import remove_campaigns
from pqbudget.ingest.pipeline import NameClashError, ingest_upload

FOLDERS = ["mon/logs", "tue/logs", "wed"]
NAMES = ["a.log", "b.log", "old/a.log"]
SAME_VALUE = 5


class World:
    """A run is its number and its value. ``disk`` maps a place to its runs.

    A recording is three runs with values of their own, and may end in some with one common value.
    """

    def __init__(self, root, seed):
        self.root, self.random, self.numbers = root, random.Random(seed), count(10)
        self.disk, self.stored, self.archives = {}, set(), {}

    def recording(self):
        numbers = [next(self.numbers) for _ in range(3 + self.random.choice([0, 0, 2]))]
        return [(n, n if position < 3 else SAME_VALUE) for position, n in enumerate(numbers)]

    def any_place(self):
        return self.random.choice(FOLDERS), self.random.choice(NAMES)

    def any_file(self):
        if not self.disk:
            self.overwrite()
        return self.random.choice(list(self.disk))

    def save(self, place, runs):
        self.disk[place] = runs
        write_files(self.root / place[0], {place[1]: "".join(log_of(value) for _, value in runs)})

    def overwrite(self):
        self.save(self.any_place(), self.recording())

    def append(self):
        place = self.any_file()
        self.save(place, self.disk[place] + self.recording())

    def truncate(self):
        place = self.any_file()
        self.save(place, self.disk[place][: self.random.randint(3, len(self.disk[place]))])

    def copy(self):
        self.save(self.any_place(), self.disk[self.any_file()])

    def rename(self):
        old = self.any_file()
        self.root.joinpath(*old).unlink()
        self.save(self.any_place(), self.disk.pop(old))

    def delete(self):
        folder = self.random.choice(FOLDERS)
        shutil.rmtree(self.root / folder, ignore_errors=True)
        self.disk = {place: runs for place, runs in self.disk.items() if place[0] != folder}

    def runs_in(self, folder):
        return {run for place, runs in self.disk.items() if place[0] == folder for run in runs}

    def archive(self):
        folder, name = self.any_file()[0], self.random.choice(["results", "results (1)"])
        path = shutil.make_archive(self.root / name, "zip", self.root / folder)
        self.archives[path] = self.runs_in(folder)

    def any_sources(self):
        folders = {self.any_file()[0] for _ in range(2)}
        sources = {self.root / folder: self.runs_in(folder) for folder in sorted(folders)}
        return sources | {
            path: runs for path, runs in self.archives.items() if self.random.random() < 0.4
        }

    def ingest(self):
        sources, replace = self.any_sources(), self.random.random() < 0.1
        ingest_paths(sources, campaign="x", replace=replace)
        self.stored = set().union(*sources.values(), [] if replace else self.stored)

    def upload(self):
        path, runs = self.random.choice(list(self.any_sources().items()))
        with suppress(NameClashError):
            ingest_upload([path], open_store(), "x", self.random.choice([None, "keep-both"]))
            self.stored |= runs

    def remove(self):
        if self.stored:
            remove_campaigns("x")
            self.stored = set()


@pytest.mark.parametrize("seed", range(4))
def test_no_run_is_lost_or_doubled(tmp_path, seed):
    world, store = World(tmp_path, seed), open_store()
    steps = Counter(overwrite=4, append=5, truncate=2, copy=3, rename=3, archive=2, delete=1)
    steps.update(ingest=8, upload=2, remove=0.3)
    sql = "SELECT value FROM measurements WHERE campaign = 'x' AND metric = 'cycles_connect'"
    for step in world.random.choices(list(steps), list(steps.values()), k=60):
        getattr(world, step)()
        if step in ("ingest", "upload", "remove"):
            stored = Counter(int(row["value"]) for row in store.rows(sql))
            assert stored == Counter(value for _, value in world.stored), step
