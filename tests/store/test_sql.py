import json

import duckdb
import pyarrow.parquet as pq
import pytest
from support.stores import GOOD_LOG, bytes_of, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.export import export_store
from pqbudget.data.store.guarded_sql import CELL_CHARACTERS, run_query, run_sandboxed
from pqbudget.data.store.schema import VIEWS

OWN = "campaign = 'logs'"


@pytest.fixture
def store(tmp_path):
    files = {"logs/a.txt": "remark,=1+1\n" + GOOD_LOG, "private.csv": "word\nswordfish\n"}
    path = tmp_path / "it's a [store]"
    ingest_paths(write_files(tmp_path, files) / "logs", path)
    return open_store(path)


def test_the_command_prints_rows_that_a_spreadsheet_will_not_run(store, cli):
    sql = f"SELECT metric, text FROM measurements WHERE {OWN} AND line = 1;"
    printed = cli("query", sql, "--store", store.path, "--format", "csv").stdout
    assert printed == "metric,text\nremark,'=1+1\n"
    assert "The views are" in cli("query", "FROM run", status=2).stderr


def test_any_select_works(store):
    assert run_query(store, "SELECT 1 AS a, 2 AS a").rows == [{"a": 1, "a_2": 2}]
    assert run_query(store, "SELECT 1 AS a WHERE false") == (["a"], [], False)
    assert {row["name"] for row in run_query(store, "SHOW TABLES").rows} == set(VIEWS)
    assert run_query(store, "SELECT now() AS at").rows[0]["at"].startswith("2")
    assert run_query(store, f'WITH r AS (FROM "RUNS" WHERE {OWN}) SELECT ok FROM r').rows == [
        {"ok": True}
    ]


def test_a_query_cannot_write_or_reach_other_files(store, tmp_path):
    before = bytes_of(tmp_path)
    part = str(store.path / "runs" / "part-000001.parquet").replace("'", "''")
    for sql in (
        "",
        "DROP VIEW runs",
        "CREATE TABLE t AS SELECT 1",
        f"COPY runs TO '{part}'",
        f"SELECT 1; COPY runs TO '{tmp_path}/out.csv'",
        f"EXPLAIN ANALYZE COPY runs TO '{part}'",
        f"ATTACH '{tmp_path}/new.duckdb'",
        f"EXPORT DATABASE '{tmp_path}/out'",
        "SET enable_external_access = true",
        "LOAD json",
        f"FROM '{tmp_path}/private.csv'",
        f"DESCRIBE FROM read_csv('{tmp_path}/private.csv')",
        f"SELECT (SELECT content FROM READ_TEXT('{tmp_path}/private.csv'))",
        f"FROM glob('{tmp_path}/*')",
        f"FROM runs, enable_logging(storage = 'file', storage_path = '{part}')",
        "FROM query('SELECT 1')",
        "SELECT getenv('PQBUDGET_STORE')",
    ):
        with pytest.raises(InputError) as caught:
            run_query(store, sql)
        assert "swordfish" not in str(caught.value)
    assert bytes_of(tmp_path) == before


def test_the_console_gets_bounded_rows_in_json_types(store):
    sql = f"SELECT file, 1.5 AS d, repeat('x', 20000) AS x FROM runs, range(1000000000) WHERE {OWN}"
    result = run_sandboxed(store, sql, max_rows=2, timeout_s=120)
    assert result.rows == [{"file": "a.txt", "d": 1.5, "x": "x" * CELL_CHARACTERS + "…"}] * 2
    assert result.truncated


@pytest.mark.parametrize(
    ("sql", "timeout_s", "says"),
    [
        ("DROP VIEW runs", 120, "read-only"),
        ("SELECT sum(hash(range)) FROM range(1000000000000000)", 1, "stopped after 1 s"),
        ("SELECT repeat('x', 2000000000)", 120, "too much memory"),
    ],
)
def test_the_console_refuses_or_stops_a_query(store, sql, timeout_s, says):
    with pytest.raises(InputError, match=says):
        run_sandboxed(store, sql, timeout_s=timeout_s)


def test_an_exported_database_stands_alone(store, tmp_path, cli):
    export_store(store, tmp_path / "out.duckdb")
    printed = cli("export", "out.duckdb", "--store", store.path, "--format", "json").stdout
    store.path.rename(tmp_path / "gone")
    with duckdb.connect(tmp_path / "out.duckdb") as database:
        for row in json.loads(printed):
            assert len(database.sql(f"FROM {row['view']}").fetchall()) == row["rows"]
        assert database.sql(f"SELECT file FROM runs WHERE {OWN}").fetchall() == [("a.txt",)]
        database.execute("CREATE TABLE my_notes AS SELECT 1")
    with pytest.raises(InputError, match="not an earlier export"):
        export_store(store, tmp_path / "out.duckdb")


def test_a_parquet_export_is_a_file_a_view(store, tmp_path):
    export_store(store, tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"{v}.parquet" for v in VIEWS}
    assert "a.txt" in pq.ParquetFile(tmp_path / "out" / "runs.parquet").read()["file"].to_pylist()
    for wrong in (store.path / "runs", tmp_path / "private.csv", tmp_path / "logs" / "a.txt"):
        with pytest.raises(InputError):
            export_store(store, wrong)


def test_the_console_works_where_the_system_refuses_a_memory_limit(tmp_path, monkeypatch):
    """As macOS does."""
    (tmp_path / "sitecustomize.py").write_text(
        "import pathlib, resource\n"
        "def refuse(*_):\n"
        "    pathlib.Path(__file__).with_name('asked').touch()\n"
        "    raise ValueError('current limit exceeds maximum limit')\n"
        "resource.setrlimit = refuse\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert run_sandboxed(open_store(), "SELECT 1 AS n").rows == [{"n": 1}]
    assert (tmp_path / "asked").exists()
