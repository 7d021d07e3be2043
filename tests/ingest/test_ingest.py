import hashlib
import json
import os
import pty
import select
import subprocess
import sys

import pytest
from support.campaigns import write_campaign
from support.stores import GOOD_LOG, LOG_PATH, bytes_of, cycles, own_rows, write_files

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.writer import writing
from pqbudget.ingest.pipeline import intake

SLOWER_LOG = GOOD_LOG.replace("7200000", "9000000")
SIZE_OUTPUT = "text data bss dec hex filename\n1000 20 300 1320 528 a.elf\n"


def counts(summary):
    [only] = summary.campaigns
    return only.added, only.replaced, only.unchanged, only.rejected


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "board", {LOG_PATH.format(n): GOOD_LOG for n in (1, 2, 3)})


def test_ingesting_twice_changes_no_byte_and_identical_runs_stay_apart(folder, own_store):
    assert counts(ingest_paths(folder)) == (3, 0, 0, 0)
    before, version = bytes_of(own_store), open_store().version
    assert counts(ingest_paths([folder, folder / "kemtls"])) == (0, 0, 3, 0)
    assert (bytes_of(own_store), open_store().version) == (before, version)
    assert own_rows("runs", "run") == [(1,), (2,), (3,)]


def test_a_run_recorded_again_under_its_name_is_another_run(folder, monkeypatch):
    monkeypatch.setattr(intake, "SEGMENT_FILES", 2)
    ingest_paths(folder, campaign="c")
    write_files(folder, {LOG_PATH.format(2): SLOWER_LOG})
    assert counts(ingest_paths(folder, campaign="c")) == (0, 1, 2, 0)
    assert own_rows("runs", "run") == [(1,), (2,), (2,), (3,)]


def test_two_folders_of_one_name_are_both_kept_with_a_warning(tmp_path):
    ingest_paths(write_files(tmp_path / "a" / "logs", {"run.txt": GOOD_LOG}))
    summary = ingest_paths(write_files(tmp_path / "b" / "logs", {"run.txt": SLOWER_LOG}))
    assert own_rows("files", "campaign, source") == [("logs", "logs"), ("logs", "logs (2)")]
    assert any("--campaign NAME keeps" in warning for warning in summary.warnings)


@pytest.mark.parametrize("order", [("", "day"), ("day", "")])
def test_a_folder_and_its_subfolder_count_once(tmp_path, order):
    write_files(tmp_path / "all", {"a.txt": GOOD_LOG, "day/a.txt": SLOWER_LOG})
    for part in order:
        ingest_paths(tmp_path / "all" / part, campaign="c")
    assert cycles() == [7.2e6, 9e6]


def test_a_file_that_goes_bad_or_away_keeps_its_stored_version(folder):
    ingest_paths(folder)
    write_files(folder, {LOG_PATH.format(1): GOOD_LOG.replace("7200000", "72x")})
    (folder / LOG_PATH.format(2)).unlink()
    [error] = ingest_paths(folder).rejected
    assert "keeps the file's earlier version" in error.remedy
    assert cycles() == [7.2e6] * 3


def test_the_command_names_bad_files_and_lands_the_good_ones(folder, cli):
    extra = {"README.md": "# Logs", ".git/config": "", "poem.log": "Roses are red\n"}
    write_files(folder, extra | {LOG_PATH.format(4): GOOD_LOG.replace("1000", "1o00")})
    os.mkfifo(folder / "pipe.txt")
    result = cli("ingest", folder, "--format", "json", status=1)
    [row] = json.loads(result.stdout)
    assert (row["added"], row["skipped"], row["rejected"], row["evidence"]) == (3, 3, 2, "measured")
    assert f"{LOG_PATH.format(4)}, line 2: " in result.stderr
    assert f"rejected: {folder}/poem.log" in result.stderr
    assert "evidence = measured; clock_MHz = 72" in result.stderr


def test_progress_counts_the_files(folder):
    told = []
    ingest_paths(folder, progress=lambda *counts: told.append(counts))
    assert told == [(1, 3), (2, 3), (3, 3)]


def test_a_terminal_gets_a_progress_bar_while_an_ingest_lasts(folder, own_store):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "pqbudget", "ingest", folder]
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with writing(own_store):
        process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment)
        while b"Reading files" not in shown and select.select([screen], [], [], 60)[0]:
            shown += os.read(screen, 1 << 16)
    assert process.wait() == 0
    os.close(terminal)
    os.close(screen)
    assert b"Reading files" in shown


def test_a_wrong_path_or_an_empty_folder_is_an_error(tmp_path, own_store):
    with pytest.raises(InputError, match="no such file or folder"):
        ingest_paths(tmp_path / "missing")
    assert not own_store.exists()
    with pytest.raises(InputError, match="found no log"):
        ingest_paths(write_files(tmp_path / "empty", {"README.md": ""}))


def test_a_store_inside_the_folder_is_not_ingested(folder):
    for expected in ((3, 0, 0, 0), (0, 0, 3, 0)):
        assert counts(ingest_paths(folder, folder / "pqbudget-store")) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_keeps_its_own_checksum(tmp_path, encoding):
    raw = GOOD_LOG.replace("\n", "\r\n").encode(encoding)
    ingest_paths(write_files(tmp_path / "c", {LOG_PATH.format(1): raw}))
    digest = hashlib.sha256(raw).hexdigest()
    assert own_rows("files", "text, size_B, sha256") == [(GOOD_LOG, len(raw), digest)]
    assert cycles() == [7.2e6]


def test_a_long_log_keeps_its_text_and_an_absurd_size_spoils_nothing(tmp_path):
    absurd = f"a.elf :\nsection size addr\n.text {10**19} 134217728\nTotal {10**19}\n"
    files = {"long.txt": GOOD_LOG * 500, "size.txt": absurd}
    [error] = ingest_paths(write_files(tmp_path / "c", files)).rejected
    assert error.path.endswith("size.txt")
    assert own_rows("files", "text") == [(GOOD_LOG * 500,)]
    assert own_rows("runs", "run, line")[-1] == (500, 1498)


def test_odd_names_stay_text(tmp_path):
    name = "x'); DROP VIEW runs; --\"<b>"
    folder = write_files(tmp_path / "c", {f"{name}.txt": GOOD_LOG, "caf\udce9.txt": SLOWER_LOG})
    store = tmp_path / "it's [a] *store?" / "campaign=other"
    ingest_paths(folder, store, campaign=name)
    expected = [(name, "caf\\xe9.txt"), (name, f"{name}.txt")]
    assert own_rows("runs", "campaign, file", store) == expected


def test_a_campaign_has_one_name_however_its_accents_are_encoded(tmp_path):
    ingest_paths(write_files(tmp_path / "Za\u0308hler", {"a.txt": GOOD_LOG}))
    for typed in ("Z\u00e4hler", "Za\u0308hler"):
        assert open_store().campaign(typed).name == "Z\u00e4hler"


def test_each_campaign_toml_starts_a_campaign(tmp_path):
    for name in ("b", "a"):
        write_campaign(tmp_path / "all" / name, runs=1, combinations=1)
    write_files(tmp_path / "all", {"bad/campaign.toml": "name = ", "bad/run.txt": GOOD_LOG})
    [error] = ingest_paths(tmp_path / "all").rejected
    assert (error.path, error.line) == (f"{tmp_path}/all/bad/campaign.toml", 1)
    assert own_rows("campaigns", "campaign, runs") == [("a", 3), ("b", 3)]
    assert open_store().last_ingested().name == "b"
    ingest_paths(tmp_path / "all" / "a")
    assert open_store().last_ingested().name == "a"


def test_synthetic_files_make_the_whole_campaign_synthetic(folder, tmp_path):
    made_up = write_campaign(tmp_path / "made-up", runs=1, combinations=1)
    summary = ingest_paths([made_up, folder], campaign="c")
    assert open_store().campaign("c").evidence == "synthetic"
    assert any("mixes measured and synthetic" in warning for warning in summary.warnings)


def test_sizes_primitives_and_power_land_in_their_views(tmp_path):
    trace = "".join(f"{n / 100},{10 if 1000 <= n < 1100 else 0}\n" for n in range(3000))
    files = {
        "campaign.toml": '[power]\nvoltage_V = 3\nthreshold_mA = 5\n[[files]]\nmatch = "size.txt"\n'
        'protocol = "pqtls"\nkex = "kyber512"\n',
        "build/size.txt": SIZE_OUTPUT,
        "speed/crypto_kem/ml-kem-512/m4fspeed/20240101120000": "keypair cycles:\n392000\n",
        "trace.csv": "time (s),current (mA)\n" + trace,
    }
    assert ingest_paths(write_files(tmp_path / "c", files)).rejected == []
    assert ("tls13", "Kyber512", "flash_B", 1020) in own_rows(
        "totals", "protocol, kex, metric, value"
    )
    assert sum(flash_B for (flash_B,) in own_rows("sizes", "flash_B")) == 1020
    assert own_rows("primitives", "algorithm, value, line") == [("ML-KEM-512", 392000, 2)]
    assert own_rows("power_events", "energy_mJ") == [(pytest.approx(30, rel=0.02),)]
    with pytest.raises(InputError, match="but not its content"):
        open_store().original(dict(own_rows("files", "file, file_id"))["trace.csv"])


def test_an_empty_log_is_called_empty(cli, tmp_path):
    (tmp_path / "board.log").touch()
    assert "board.log: the file is empty" in cli("ingest", "board.log", status=1).stderr
    assert "board.log: the file is empty" in cli("inspect", "board.log", status=2).stderr
