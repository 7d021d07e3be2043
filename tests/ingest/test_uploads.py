"""An upload never replaces anything without asking, and a download gives the original."""

import hashlib
import io
import zipfile

import pytest
from support.stores import GOOD_LOG, bytes_of, cycles, log_of, own_rows

from pqbudget import open_store
from pqbudget.dashboard.app import create_app


@pytest.fixture
def client():
    return create_app(open_store()).server.test_client()


def upload(client, files, **form):
    parts = [
        (io.BytesIO(content if isinstance(content, bytes) else content.encode()), name)
        for name, content in files.items()
    ]
    return client.post("/upload/logs", data={"files": parts, **form}).json


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def results_zip(*values):
    return {"results.zip": zipped({f"run{n}.log": log_of(value) for n, value in enumerate(values)})}


@pytest.mark.parametrize("form", [{}, {"campaign": "board"}])
def test_an_upload_without_campaign_toml_keeps_the_stored_settings(client, form):
    logs = {"a.log": log_of(1), "b.log": log_of(2)}
    settings = {"campaign.toml": 'board = "DK"\nclock_MHz = 64\nevidence = "synthetic"'}
    upload(client, {"board.zip": zipped(logs | settings)}, **form)
    reply = upload(client, {"board.zip": zipped(logs | {"c.log": log_of(3)})}, **form)
    assert "board: 1 added, 0 replaced, 2 unchanged" in reply["lines"][0]
    campaign = open_store().campaign("board")
    assert (campaign.board, campaign.clock_MHz) == ("DK", 64)
    assert own_rows("runs", "evidence") == [("synthetic",)] * 3
    reply = upload(
        client, {"board.zip": zipped(logs | {"campaign.toml": "clock_MHz = 96"})}, **form
    )
    assert "clock_MHz changed from 64 to 96" in "".join(reply["lines"])


@pytest.mark.parametrize("names", [("a.zip", "b.zip"), ("day/a.zip", "day/b.zip")])
def test_the_same_archives_again_change_nothing(client, own_store, names):
    files = {name: zipped({"board.log": log_of(n)}) for n, name in enumerate(names)}
    upload(client, files)
    before = bytes_of(own_store)
    assert "0 added, 0 replaced, 2 unchanged" in upload(client, files)["lines"][0]
    assert bytes_of(own_store) == before


@pytest.mark.parametrize("form", [{}, {"campaign": "n"}])
def test_a_grown_download_adds_only_its_new_runs(client, form):
    for name, runs in (("n.zip", 10), ("n (1).zip", 15)):
        upload(client, {name: zipped({"a.log": "".join(map(log_of, range(runs)))})}, **form)
    assert cycles("n") == cycles() == list(range(15))


def test_the_question_and_the_report_count_every_file_that_replacing_deletes(client):
    sizes = "text data bss dec hex filename\n1000 20 300 1320 528 a.elf\n"
    upload(client, {"a.log": log_of(1), "b.log": log_of(2), "size.txt": sizes}, campaign="mine")
    [question] = upload(client, {"a.log": log_of(3)}, campaign="mine")["lines"]
    assert "deletes 3 files with 2 runs: a.log, b.log, size.txt" in question
    report = upload(client, {"a.log": log_of(3)}, campaign="mine", answer="replace")["lines"][0]
    assert "1 replaced" in report
    assert "Files removed: 2. Runs displaced: 2." in report


def test_another_archive_of_the_same_name_is_a_new_campaign(client):
    for values in [(1, 2), (3,), (1, 2), (3,)]:
        reply = upload(client, results_zip(*values))
    assert "results (2): 0 added, 0 replaced, 1 unchanged" in reply["lines"][0]
    assert (cycles("results"), cycles("results (2)"), cycles()) == ([1, 2], [3], [1, 2, 3])


@pytest.mark.parametrize("settings", [{}, {"campaign.toml": "clock_MHz = 64"}])
def test_loose_files_without_a_name_make_a_campaign_each_time(client, settings):
    for value in (1, 2):
        upload(client, {"run.log": log_of(value)} | settings)
    assert (cycles("upload"), cycles("upload (2)")) == ([1], [2])


@pytest.mark.parametrize(("answer", "expected"), [("keep-both", [1, 2, 3]), ("replace", [3])])
def test_other_bytes_under_a_stored_name_need_an_answer(client, own_store, answer, expected):
    upload(client, results_zip(1, 2), campaign="mine")
    before = bytes_of(own_store)
    reply = upload(client, results_zip(3), campaign="mine")
    assert "already has run0.log" in reply["lines"][0]
    assert answer in reply["answers"]
    assert bytes_of(own_store) == before
    upload(client, results_zip(3), campaign="mine", answer=answer)
    assert cycles() == expected


def test_a_bundled_campaign_is_never_hidden(client):
    bundled = open_store().campaigns()[0]
    reply = upload(client, {"a.log": GOOD_LOG}, campaign=bundled.name)
    assert "ships with pqbudget" in reply["lines"][0]
    upload(client, {f"{bundled.name}/a.log": GOOD_LOG})
    assert own_rows("runs", "campaign") == [(f"{bundled.name} (2)",)]
    assert open_store().campaign(bundled.name) == bundled


@pytest.mark.parametrize(
    "raw",
    [
        GOOD_LOG.encode(),
        GOOD_LOG.replace("\n", "\r\n").encode(),
        GOOD_LOG.replace("\n", "\r\n", 1).encode() * 500,
        GOOD_LOG.encode("utf-16"),
        b"\xff\x00\xc3\r[benchmark]cycles_connect:5\r\n[benchmark_cmd]finish_success:y",
        b"text data bss dec hex filename\r\n1000 20 300 1320 528 caf\xe9.elf\n",
    ],
    ids=["lf", "crlf", "mixed", "utf-16", "noise", "sizes"],
)
def test_a_download_has_the_name_and_the_bytes_of_the_original(client, raw):
    upload(client, {"day/board 1.log": raw})
    [(file_id, sha256)] = own_rows("files", "file_id, sha256")
    reply = client.get(f"/download/raw/log.txt?at={file_id}:1")
    assert (reply.data, hashlib.sha256(reply.data).hexdigest()) == (raw, sha256)
    assert reply.headers["Content-Disposition"] == 'attachment; filename="board 1.log"'
    assert client.get(f"/download/raw/log.txt?at={file_id + 1}:1").status_code == 400
