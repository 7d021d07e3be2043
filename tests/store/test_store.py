import json
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from support.stores import GOOD_LOG, bytes_of, contents, own_rows, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.bundled import bundled_path
from pqbudget.data.published import TABLES, published_rows
from pqbudget.data.store import snapshot
from pqbudget.data.store.reader import store_path
from pqbudget.data.store.schema import VIEWS, column_names
from pqbudget.ingest.bundle import build_bundled_store

HERE = Path(__file__).parent


@pytest.fixture
def logs(tmp_path):
    folder = write_files(tmp_path / "logs", {"a.txt": GOOD_LOG})
    ingest_paths(folder)
    return folder


def test_reading_creates_no_store(own_store):
    store = open_store()
    for view in VIEWS:
        store.rows(f"FROM {view} LIMIT 1")
    assert store.last_ingested() is None
    assert not own_store.exists()


def test_the_flag_wins_over_the_variable_over_the_default(tmp_path, own_store, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (store_path("x"), store_path()) == (tmp_path / "x", own_store)
    monkeypatch.delenv("PQBUDGET_STORE")
    assert store_path() == tmp_path / "pqbudget-store"


@pytest.mark.parametrize("path", [None, HERE / "format-1"])
def test_views_have_the_declared_columns(path):
    store = open_store(path)
    for name, view in VIEWS.items():
        described = [(c["column_name"], c["column_type"]) for c in store.rows(f"DESCRIBE {name}")]
        assert described == [(column.name, column.type) for column in view.columns]


def test_the_manual_names_every_view_and_a_command_describes_its_columns(cli):
    manual = (HERE.parents[1] / "docs" / "store.md").read_text()
    rows = json.loads(cli("list", "columns", "--format", "json").stdout)
    assert all(row["description"] for row in rows)
    for view in VIEWS:
        assert f"`{view}`" in manual
        assert [row["column"] for row in rows if row["view"] == view] == [None, *column_names(view)]


def test_any_parquet_tool_reads_the_files(logs, own_store):
    [path] = (own_store / "measurements").iterdir()
    file = pq.ParquetFile(path)
    assert file.metadata.row_group(0).column(0).compression == "ZSTD"
    assert file.read(["metric", "value"]).to_pylist()[0] == {
        "metric": "cycles_connect",
        "value": 7.2e6,
    }


def test_an_open_store_follows_later_commits(tmp_path):
    store = open_store()
    before = store.version
    assert own_rows("runs", store=store) == []
    ingest_paths(write_files(tmp_path / "logs", {"a.txt": GOOD_LOG}), store)
    assert store.version != before
    assert store.frame("FROM runs WHERE campaign = ?", ["logs"])["ok"].tolist() == [True]
    with pytest.raises(InputError, match="Did you mean logs"):
        store.campaign("log")


def test_lines_are_numbered_from_one(logs):
    [(file_id,)] = own_rows("files", "file_id")
    store = open_store()
    assert store.lines(file_id) == list(enumerate(GOOD_LOG.splitlines(), 1))
    assert store.lines(file_id, -4, 1) == [(1, "cycles_connect,7200000")]
    assert store.lines(file_id, 3, 99) == [(3, "CMD_finish_success,y")]
    with pytest.raises(InputError, match="no file with the id"):
        store.text(file_id + 1)


def test_a_newer_format_is_refused_untouched(tmp_path, own_store):
    write_files(own_store, {"manifest.json": json.dumps({"format_version": 3, "new": []})})
    before = bytes_of(own_store)
    logs = write_files(tmp_path / "logs", {"a.txt": GOOD_LOG})
    for use in (open_store, lambda: ingest_paths(logs)):
        with pytest.raises(InputError, match="newer format version 3"):
            use()
    assert bytes_of(own_store) == before


def test_the_published_view_holds_every_printed_figure():
    store = open_store()
    cells = [value for table in TABLES for row in published_rows(table) for value in row.values()]
    rows = sum(len(published_rows(table)) for table in TABLES)
    figures = sum(isinstance(cell, int | float) for cell in cells) - rows
    assert store.rows("SELECT count(*) AS n FROM published") == [{"n": figures}]
    [row] = store.rows(
        "FROM published WHERE protocol = 'tls13' AND kex = 'LightSaber' AND auth = 'Falcon-512' "
        "AND ca = auth AND network = 'nb-iot' AND metric = 'handshake_Mcycles'"
    )
    assert (row["value"], row["line"], row["evidence"]) == (464.0, 40, "published")
    assert row["citation"].startswith("Gonzalez and Wiggers")


def test_bundled_campaigns_show_beside_a_users_own(tmp_path, logs, monkeypatch):
    shipped = {"qemu/campaign.toml": 'evidence = "emulated"', "qemu/a.txt": GOOD_LOG}
    build_bundled_store(write_files(tmp_path / "shipped", shipped), tmp_path / "bundled")
    monkeypatch.setattr(snapshot, "BUNDLED_STORE", tmp_path / "bundled")
    store = open_store()
    assert [(c.name, c.bundled) for c in store.campaigns()] == [("qemu", True), ("logs", False)]
    assert len(store.rows("SELECT DISTINCT file_id FROM runs")) == 2
    assert str(tmp_path) not in (tmp_path / "bundled" / "manifest.json").read_text()
    ingest_paths(tmp_path / "shipped")
    assert store.rows("SELECT count(*) AS n FROM runs WHERE campaign = 'qemu'") == [{"n": 1}]


def test_the_bundled_store_matches_the_raw_logs(tmp_path, monkeypatch):
    build_bundled_store(bundled_path("firmware-logs"), tmp_path / "rebuilt")
    shipped = snapshot.BUNDLED_STORE
    monkeypatch.setattr(snapshot, "BUNDLED_STORE", tmp_path / "none")
    remedy = "stale: run python -m pqbudget.ingest.bundle"
    same_rows = contents(shipped) == contents(tmp_path / "rebuilt")
    assert same_rows, remedy
    assert open_store(shipped).campaigns() == open_store(tmp_path / "rebuilt").campaigns(), remedy


def test_a_query_does_not_import_pandas(tmp_path):
    ingest_paths(write_files(tmp_path / "logs", {"a.txt": GOOD_LOG}))
    script = (
        "import sys, pqbudget; pqbudget.open_store().rows('FROM runs, campaigns');"
        "sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 0
