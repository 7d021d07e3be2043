import os
from pathlib import Path

import pytest
from support.stores import GOOD_LOG, LOG_PATH, own_rows, write_files

from pqbudget import ingest_paths
from pqbudget.ingest.pipeline import intake
from pqbudget.ingest.pipeline.intake import read_ahead

NAMES = [f"{n}.txt" for n in range(130)]


def open_files():
    return len(list(Path("/dev/fd").iterdir()))


def refuse(*_):
    raise OSError("this file system takes no advice")


@pytest.fixture(params=["advised", "refused", "unknown"])
def any_system(request, monkeypatch):
    if request.param != "advised":
        monkeypatch.setattr(intake, "_advise", refuse if request.param == "refused" else None)
        monkeypatch.setattr(os, "POSIX_FADV_WILLNEED", 3, raising=False)


@pytest.mark.usefixtures("any_system")
def test_a_missing_file_fails_in_its_own_turn_and_the_rest_keep_their_content(tmp_path):
    missing = {NAMES[0], NAMES[24], NAMES[-1]}
    folder = write_files(tmp_path / "logs", {n: n for n in NAMES if n not in missing})
    for name, head in zip(NAMES, read_ahead(folder, NAMES, 100), strict=True):
        assert isinstance(head, FileNotFoundError) if name in missing else head == name.encode()


@pytest.mark.usefixtures("any_system")
def test_no_file_stays_open(tmp_path):
    folder = write_files(tmp_path / "logs", dict.fromkeys(NAMES, "text"))
    before = open_files()
    for head in read_ahead(folder, NAMES, 2):
        assert (head, open_files()) == (b"te", before)


def test_each_run_of_a_large_folder_keeps_its_own_benchmarks(tmp_path):
    logs = {LOG_PATH.format(n): GOOD_LOG.replace("7200000", str(7200000 + n)) for n in range(130)}
    ingest_paths(write_files(tmp_path / "board", logs))
    rows = own_rows("measurements", "metric, run, value")
    found = {run: value for metric, run, value in rows if metric == "cycles_connect"}
    assert found == {n: 7200000 + n for n in range(130)}
