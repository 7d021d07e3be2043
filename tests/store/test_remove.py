import json
import threading

import pytest
from support.stores import GOOD_LOG, LOG_PATH, bytes_of, contents, own_rows, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.manifest import load_manifest
from pqbudget.data.store.removal import remove_campaigns
from pqbudget.data.store.writer import writing


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "board", {LOG_PATH.format(n): GOOD_LOG for n in (1, 2)})


@pytest.fixture
def bundled():
    return open_store().campaigns()[0].name


def test_only_the_named_campaigns_go_with_all_their_files(cli, folder, own_store):
    ingest_paths(folder, campaign="kept")
    before, originals, reader = contents(), bytes_of(folder), open_store()
    for name in ("slip", "caf\u00e9"):
        ingest_paths(folder, campaign=name)
    assert reader.campaign("slip").runs == 2
    result = cli("remove", "slip", "cafe\u0301", "slip", "--format", "json")
    assert json.loads(result.stdout) == [
        {"removed": name, "files": 2, "runs": 2} for name in ("slip", "caf\u00e9")
    ]
    assert (contents(reader), bytes_of(folder)) == (before, originals)
    named = {own_store / part.path for part in load_manifest(own_store).parts()}
    assert set(own_store.rglob("*.parquet")) == named
    assert ingest_paths(folder, campaign="slip").campaigns[0].added == 2


def test_one_wrong_name_removes_nothing(cli, folder, own_store, bundled):
    ingest_paths(folder)
    before = bytes_of(own_store)
    assert "Did you mean board?" in cli("remove", "board", "baord", status=2).stderr
    with pytest.raises(InputError, match="ships with pqbudget"):
        remove_campaigns(["board", bundled])
    assert bytes_of(own_store) == before


def test_no_store_is_created(own_store, tmp_path):
    assert remove_campaigns([]) == []
    (tmp_path / "empty").mkdir()
    for store in (own_store, tmp_path / "empty"):
        with pytest.raises(InputError, match="no campaign 'board'"):
            remove_campaigns("board", store)
    assert [path.name for path in tmp_path.rglob("*")] == ["empty"]


def test_a_bundled_campaign_returns_when_its_namesake_goes(folder, bundled):
    ingest_paths(folder, campaign=bundled)
    assert not open_store().campaign(bundled).bundled
    remove_campaigns(bundled)
    assert open_store().campaign(bundled).bundled


def test_a_campaign_with_a_damaged_file_can_be_removed(folder, own_store):
    ingest_paths(folder)
    next(own_store.glob("runs/*.parquet")).write_bytes(b"damaged")
    remove_campaigns("board")
    assert own_rows("runs") == []


def test_it_waits_for_a_writer_and_keeps_that_commit(folder, own_store):
    for name in ("first", "second"):
        ingest_paths(folder, campaign=name)
    waiting = threading.Event()
    remover = threading.Thread(target=remove_campaigns, args=("first", own_store, waiting.set))
    with writing(own_store) as writer:
        remover.start()
        assert waiting.wait(60)
        writer.manifest.campaigns[1].name = "renamed"
    remover.join()
    assert [entry.name for entry in load_manifest(own_store).campaigns] == ["renamed"]
