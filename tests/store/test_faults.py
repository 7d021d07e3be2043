"""A store stays whole through kills, a full disk and other writers."""

import os
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.campaigns import write_campaign
from support.stores import bytes_of, own_rows

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.manifest import load_manifest
from pqbudget.data.store.writer import MOST_SMALL_SEGMENTS, writing

# Forks an ingest for each step that touches the disk, and kills it just before that step.
KILLER = """
import itertools, os, shutil, signal, sys
import pandas, pqbudget.ingest.text_file  # Once, and not in each child.
from pqbudget import ingest_paths

logs, start, out = sys.argv[1:]
for step in itertools.count():
    store = f"{out}/{step}"
    if os.path.exists(start):
        shutil.copytree(start, store)
    if os.fork() == 0:
        steps = itertools.count()

        def deadly(function):
            def call(*arguments, **options):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return function(*arguments, **options)
            return call

        os.fsync, os.replace, os.unlink = map(deadly, (os.fsync, os.replace, os.unlink))
        ingest_paths(logs, store)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        sys.exit(status)
"""


def total(store):
    sql = "SELECT count(*) AS n, sum(value) AS sum FROM measurements WHERE campaign = 'logs'"
    return tuple(open_store(store).rows(sql)[0].values())


@pytest.mark.parametrize("ingest", ["first", "replacing", "compacting"])
def test_a_kill_at_every_step_leaves_the_old_state_or_the_new(tmp_path, own_store, ingest):
    if ingest == "replacing":
        ingest_paths(write_campaign(tmp_path / "logs", runs=2, combinations=1))
    if ingest == "compacting":
        for n in range(MOST_SMALL_SEGMENTS):
            ingest_paths(write_campaign(tmp_path / f"{n}/logs", runs=1, combinations=1, seed=9 + n))
    logs = write_campaign(tmp_path / "logs", runs=1, combinations=2, seed=2)
    subprocess.run([sys.executable, "-c", KILLER, logs, own_store, tmp_path / "out"], check=True)
    old = total(own_store)
    ingest_paths(logs)
    new = total(own_store)
    assert ingest != "compacting" or len(load_manifest(own_store).campaigns[0].segments) == 1
    killed = list((tmp_path / "out").iterdir())
    assert len(killed) > 10
    assert {total(store) for store in killed} == {old, new}
    for store in sorted(killed)[::4]:
        ingest_paths(logs, store)
        on_disk = {path.relative_to(store).as_posix() for path in store.rglob("*.parquet")}
        assert on_disk == {part.path for part in load_manifest(store).parts()}
        assert total(store) == new


def test_a_full_disk_changes_nothing(tmp_path, own_store, cli):
    ingest_paths(write_campaign(tmp_path / "logs", runs=1, combinations=1))
    before = bytes_of(own_store)
    logs = write_campaign(tmp_path / "logs", runs=3, seed=2)

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    result = cli("ingest", logs, status=2, preexec_fn=little_room, env=environment)
    assert "free disk space" in result.stderr
    assert bytes_of(own_store) == before


def test_a_disk_that_fills_at_the_commit_changes_nothing(tmp_path, own_store):
    if not os.access("/dev/full", os.W_OK):
        pytest.skip("needs /dev/full")
    ingest_paths(write_campaign(tmp_path / "logs", runs=1, combinations=1))
    before = bytes_of(own_store)
    (own_store / "manifest.json.draft").symlink_to("/dev/full")
    with pytest.raises(InputError, match="No space left"):
        ingest_paths(write_campaign(tmp_path / "logs", runs=2, combinations=1, seed=2))
    assert bytes_of(own_store) == before


def test_remove_frees_space_when_not_a_byte_can_be_written(tmp_path, own_store, cli):
    logs = write_campaign(tmp_path / "logs", runs=1, combinations=1)
    for name in ("kept", "large"):
        ingest_paths(logs, campaign=name)
    reader = open_store()

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    cli("remove", "large", preexec_fn=no_room, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert own_rows("campaigns", "campaign", reader) == [("kept",)]
    assert [path.name for path in own_store.glob("runs/*")] == ["part-000001.parquet"]
    ingest_paths(logs, campaign="large")
    assert own_rows("campaigns", "campaign, runs", reader) == [("kept", 3), ("large", 3)]
    assert list(own_store.glob("removed-*")) == []


def test_a_second_ingest_waits_for_the_first(tmp_path, own_store):
    logs, waiting = write_campaign(tmp_path / "logs", runs=1, combinations=1), threading.Event()
    with ThreadPoolExecutor() as pool, writing(own_store):
        second = pool.submit(ingest_paths, logs, on_wait=waiting.set)
        assert waiting.wait(60)
        assert own_rows("runs") == []
    assert second.result().campaigns[0].added == 3


def test_readers_see_whole_commits_beside_two_writers(tmp_path, own_store):
    script = """
import pathlib, sys, pqbudget
folder = pathlib.Path(sys.argv[1])
folder.mkdir()
for value in range(8):
    for run in range(4):
        (folder / f"{run}.txt").write_text(f"cycles_connect,{value}\\nCMD_finish_success,y\\n")
    pqbudget.ingest_paths(folder, replace=True)
"""
    store = open_store()
    writers = [subprocess.Popen([sys.executable, "-c", script, tmp_path / name]) for name in "ab"]

    def read(_):
        while True:
            over = all(writer.poll() is not None for writer in writers)
            rows = own_rows("measurements", "campaign, value", store)
            assert all(rows.count(row) == 4 for row in rows)
            if over:
                return set(rows)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(read, range(2))) == [{("a", 7), ("b", 7)}] * 2
    assert [writer.wait() for writer in writers] == [0, 0]
