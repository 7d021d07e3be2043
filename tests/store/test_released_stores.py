"""Stores that earlier releases wrote. The folders are frozen: never write them anew.

``format-1`` has rows in every view. ``format-1-many-ingests`` took the folders of ``ORIGINALS``
one by one into the campaign ``week``, and the first of them also into ``other``. ``format-2``
took a ``board.log`` with the runs 1 to 3, and then with ``--keep-both`` one with 4 to 6.
"""

import json
import shutil
import zlib
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support.stores import GOOD_LOG, bytes_of, contents, cycles, log_of, own_rows, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.manifest import FORMAT_VERSION, load_manifest
from pqbudget.data.store.schema import STORED

HERE = Path(__file__).parent
FROZEN = ["format-1", "format-1-many-ingests", "format-2"]
ORIGINALS = {
    "mon/run.log": log_of(1).encode(),
    "tue/run.log": log_of(2).replace("\n", "\r\n").encode(),
    "wed/run.log": log_of(3).replace("\n", "\r\n").encode("utf-16"),
    "thu/run.log": log_of(4).encode("utf-8-sig"),
    "fri/run.log": log_of(5).replace("\n", "\r\n", 1).encode(),
}


def stored_rows(store, view):
    rows = open_store(store).rows(f"FROM {view} WHERE file_id < 9e9")
    return sorted(map(str, rows))


@pytest.mark.parametrize("name", FROZEN)
def test_every_row_is_read_and_survives_the_next_ingest(tmp_path, own_store, name):
    shutil.copytree(HERE / name, own_store)
    before = bytes_of(own_store)
    on_disk = {
        view: sorted(
            str(row)
            for path in own_store.glob(f"{view}/*.parquet")
            for row in pq.ParquetFile(path).read().to_pylist()
        )
        for view in STORED
    }
    assert {view: stored_rows(own_store, view) for view in STORED} == on_disk
    assert bytes_of(own_store) == before

    campaign = load_manifest(own_store).campaigns[0].name
    ingest_paths(write_files(tmp_path / "more", {"a.txt": GOOD_LOG}), campaign=campaign)
    assert json.loads((own_store / "manifest.json").read_text())["format_version"] == FORMAT_VERSION
    for view, added in (
        dict.fromkeys(STORED, 0) | {"files": 1, "runs": 1, "measurements": 2}
    ).items():
        now = stored_rows(own_store, view)
        assert set(on_disk[view]) <= set(now)
        assert len(now) == len(on_disk[view]) + added


def test_a_campaign_keeps_its_settings():
    assert all(contents(HERE / "format-1")[view] for view in STORED)
    campaign = open_store(HERE / "format-1").campaign("frozen")
    assert (campaign.evidence, campaign.clock_MHz, campaign.files) == ("synthetic", 64, 5)


def test_its_files_keep_their_places_when_it_is_compacted(tmp_path, own_store):
    shutil.copytree(HERE / "format-1-many-ingests", own_store)
    manifest = json.loads((own_store / "manifest.json").read_text())
    del manifest["format_version"], manifest["crc32"]
    for source in manifest["campaigns"][0]["sources"]:
        source["location"] = str(tmp_path / source["name"])
    crc32 = zlib.crc32(json.dumps(manifest, sort_keys=True).encode())
    write_files(
        own_store, {"manifest.json": json.dumps(manifest | {"format_version": 1, "crc32": crc32})}
    )
    write_files(tmp_path, ORIGINALS)

    assert ingest_paths(tmp_path / "mon", campaign="week").campaigns[0].unchanged == 1
    assert len(load_manifest(own_store).campaigns[-1].segments) == 1
    write_files(tmp_path, {"tue/run.log": log_of(6)})
    assert ingest_paths(tmp_path / "tue", campaign="week").campaigns[0].new_runs == 1
    rows = own_rows("measurements", "campaign, metric, value")
    assert [v for c, m, v in rows if (c, m) == ("week", "cycles_connect")] == [1, 2, 3, 4, 5, 6]


def test_its_logs_come_back_byte_for_byte_or_not_at_all():
    store = open_store(HERE / "format-1-many-ingests")
    for file in store.rows("SELECT file_id, source FROM files WHERE campaign = 'week'"):
        if file["source"] == "fri":
            with pytest.raises(InputError, match="not its exact bytes"):
                store.original(file["file_id"])
        else:
            assert store.original(file["file_id"])[1] == ORIGINALS[f"{file['source']}/run.log"]


def test_runs_of_format_2_are_known_when_they_come_again(tmp_path, own_store):
    shutil.copytree(HERE / "format-2", own_store)
    logs = {"board.log": (4, 5, 6, 7), "backup.log": (1, 2, 3, 8)}
    files = {name: "".join(map(log_of, values)) for name, values in logs.items()}
    [counts] = ingest_paths(write_files(tmp_path / "board", files)).campaigns
    assert (counts.new_runs, cycles("board")) == (2, [1, 2, 3, 4, 5, 6, 7, 8])
    assert set(own_rows("runs", "evidence")) == {("synthetic",)}
    assert (open_store().campaign("board").clock_MHz, len(own_rows("primitives"))) == (64, 2)


def test_runs_of_format_1_are_known_when_they_come_again(tmp_path, own_store):
    shutil.copytree(HERE / "format-1-many-ingests", own_store)
    folder = write_files(tmp_path / "tue", {"run.log": log_of(2) + log_of(6)})
    ingest_paths(folder, campaign="week")
    assert cycles("week") == [1, 2, 3, 4, 5, 6]
