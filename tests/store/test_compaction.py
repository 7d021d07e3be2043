from support.stores import WITHOUT_IDS, log_of, own_rows, write_files

from pqbudget import ingest_paths, open_store
from pqbudget.data.store import writer
from pqbudget.data.store.writer import MOST_SMALL_SEGMENTS


def test_many_small_ingests_leave_few_parts_and_the_same_rows(tmp_path, own_store, monkeypatch):
    monkeypatch.setattr(writer, "_REWRITTEN_AT_ONCE_B", 500)
    raws = [log_of(n).replace("\n", "\r\n", n % 3).encode() for n in range(14)]
    folders = [write_files(tmp_path / f"job{n}", {"run.log": raw}) for n, raw in enumerate(raws)]
    for folder in folders:
        ingest_paths(folder, campaign="c")
        assert len(list(own_store.glob("runs/*"))) <= MOST_SMALL_SEGMENTS
    ingest_paths(folders, tmp_path / "at-once", campaign="c")
    for view in ("files", "runs", "measurements"):
        assert own_rows(view, WITHOUT_IDS) == own_rows(view, WITHOUT_IDS, tmp_path / "at-once")
    assert [open_store().original(n)[1] for n in range(1, 15)] == raws


def test_grades_stay_apart(tmp_path):
    for n in range(10):
        settings = f'evidence = "{"synthetic" if n % 2 else "measured"}"'
        files = {"run.log": log_of(n), "campaign.toml": settings}
        ingest_paths(write_files(tmp_path / f"job{n}", files), campaign="c")
    assert own_rows("runs", "evidence") == [("measured",)] * 5 + [("synthetic",)] * 5
    assert open_store().campaign("c").evidence == "synthetic"
