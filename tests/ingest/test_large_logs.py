"""A log that is read in blocks gives what it gives when it is read whole."""

import pytest
from support.stores import GOOD_LOG, contents, own_rows, write_files

from pqbudget import ingest_paths, open_store
from pqbudget.data import limits
from pqbudget.data.store.guarded_sql import run_query
from pqbudget.ingest import blocks, detect

RUN = "[benchmark]cycles_connect:{}\n[benchmark]bytes_send:9\n[benchmark_cmd]finish_success:y\n"
RUNS = "".join(map(RUN.format, range(12)))
ROW = "{0},{1},15{0}.5,12{0},{2},2026-01-02 10:00:{0:02}\n"
LOGS = {
    "port": f"[benchmark]kex:Kyber512\n{RUNS}[benchmark]rom_size_PQM4:7",
    "mid-run": RUNS.partition("\n")[2],
    "faults": f"{RUNS}[benchmark]rom_size_a:1\n[benchmark]peak_mem:2\n*** Booting Zephyr\n{RUNS}"
    + RUN.format("1x") * 9,
    "chatter": "Zähler läuft\n" * 40 + RUNS,
    "tools": f"{RUNS}text data bss dec hex filename\n1000 20 300 1320 528 a.elf\n{RUNS}",
    "stamped": "".join(f"t={n} {line}\n" for n, line in enumerate((GOOD_LOG * 9).splitlines())),
    "csv": "run,kex,handshake_us,Peak heap (KiB),status,at\n"
    + "".join(
        ROW.format(n, n % 2 * "mlkem768" or "x25519", "ok" if n % 7 else "timeout")
        for n in range(60)
    )
    + "Mean,,5,1,,\n\n61,x25519,,,ok,\n62,x25519,5",
    "unnumbered": "kex;handshake_ms;rc\n" + "x25519;1,5;0\nmlkem768;2,25;-308\nx25519;7 s;0\n" * 30,
    "quoted": "handshake_ms,note\n" + '5,"one\ntwo"\n6,"a, b"\n' * 40,
    "by-metric": "run,metric,value\n"
    + "".join(f"{n},handshake_ms,5\n{n},peak_mem,{n}\n" for n in range(60)),
    "saved": GOOD_LOG * 30 + "peak_mem,5\n",
}


def read_in_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_B", 250)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_the_rows_the_text_and_the_bytes_are_the_same(tmp_path, monkeypatch, encoding, ending):
    raws = {f"{name}.log": log.replace("\n", ending).encode(encoding) for name, log in LOGS.items()}
    folder = write_files(tmp_path / "c", raws | {"short.log": RUN.format(1)})
    ingest_paths(folder, tmp_path / "whole")
    whole = detect.read_file(folder / "faults.log")
    read_in_blocks(monkeypatch)
    assert ingest_paths(folder).rejected == []
    assert detect.read_file(folder / "faults.log") == whole
    store = open_store()
    assert (store.path / "texts").is_dir()
    assert contents() == contents(tmp_path / "whole")
    for file, file_id in own_rows("files", "file, file_id"):
        if file in raws:
            lines = list(enumerate(LOGS[file.removesuffix(".log")].splitlines(), 1))
            assert store.original(file_id) == (file, raws[file])
            assert store.lines(file_id, 8, 25) == lines[7:25]
    sql = "SELECT text FROM files WHERE file = 'port.log'"
    assert run_query(store, sql).rows == [{"text": LOGS["port"]}]


def test_a_log_that_is_rejected_at_its_end_leaves_no_rows(tmp_path, own_store, monkeypatch):
    read_in_blocks(monkeypatch)
    folder = write_files(tmp_path / "c", {"bad.log": RUN.format("x") * 20, "good.log": RUNS})
    [error] = ingest_paths(folder).rejected
    assert (error.path, error.line) == (f"{folder}/bad.log", 1)
    assert set(own_rows("runs", "file")) == {("good.log",)}
    assert len(list(own_store.glob("runs/*"))) == 1


@pytest.mark.parametrize("noise", [b"x", b"\xff", b"\0"])
def test_runs_after_an_endless_line_are_read(tmp_path, noise):
    raw = noise * 11 * limits.LINE_B + "".join(map(RUN.format, (1, 2, 3))).encode()
    summary = ingest_paths(write_files(tmp_path / "c", {"board.log": raw}))
    assert "line 1: this line is over the limit" in summary.warnings[0]
    assert own_rows("runs", "line, status") == [(1, "ok"), (4, "ok"), (7, "ok")]
    assert len(own_rows("measurements")) == 6


def test_a_log_of_the_users_own_patterns_is_read_in_blocks_too(tmp_path, monkeypatch):
    log = (
        "".join(f"connecting\nTLS up in {400 + n} ms\n" for n in range(60)) + "connecting\nheap 9\n"
    )
    settings = '[patterns]\nstart = "connecting"\n'
    settings += 'lines = ["TLS up in {handshake_ms} ms", "heap {heap_B}"]\n'
    folder = write_files(tmp_path / "c", {"board.log": log, "campaign.toml": settings})
    ingest_paths(folder, tmp_path / "whole")
    read_in_blocks(monkeypatch)
    assert ingest_paths(folder).rejected == []
    assert contents() == contents(tmp_path / "whole")
    assert sorted(own_rows("runs", "status")) == [("cut-off",)] + [("ok",)] * 60
