import csv
import io
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict

import pytest
from scipy import stats
from support.campaigns import log_text, write_campaign
from support.runs import BROADBAND, NB_IOT, SYNTHETIC, gnu_map, ingest_files, numbered, run_text

from pqbudget import InputError, ingest_paths, open_store, paper_tables
from pqbudget.analysis.tables import COLUMNS, campaign_tables, explain, runs_behind, runs_of
from pqbudget.data.algorithms import canonical_name
from pqbudget.data.combination import protocol_name

CYCLES = [7_200_000, 7_272_000, 7_344_000, 7_128_000, 7_416_000]
SIZES = {"rom_size_ca_cert": 1_700, "elf_text_size": 180_864 + 30_000 + 1_700}


def merge_networks(source, target):
    """The harness's merge step: one flat folder a protocol."""
    merged = defaultdict(dict)
    for path in sorted(source.glob("*/*/*.txt")):
        for name, value in (line.split(",") for line in path.read_text().split()):
            key = f"{name}_{path.parent.name}" if name == "cycles_connect" else name
            merged[target / path.parts[-3] / path.name][key] = value
    for path, values in merged.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{name},{value}\n" for name, value in values.items()))
    (target / "campaign.toml").write_text(SYNTHETIC)
    return target


@pytest.mark.parametrize("layout", ["per-network", "merged"])
def test_all_rows_agree_with_the_papers_own_scripts(shared, tmp_path, layout):
    logs = tmp_path / "logs"
    subprocess.run([sys.executable, shared / "tools/make-campaign", logs, "5", "1"], check=True)
    ingest_paths([logs if layout == "per-network" else merge_networks(logs, tmp_path / "merged")])
    rows = {tuple(row[part] for part in COLUMNS[:5]): row for row in paper_tables()}
    with (shared / "validation/harness-tables-5-runs-seed-1.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert len(rows) == len(expected) == 117
    for theirs in expected:
        algorithms = (canonical_name(theirs[role]) for role in ("kex", "auth", "ca"))
        ours = rows[protocol_name(theirs["protocol"]), *algorithms, theirs["network"]]
        assert (ours["evidence"], ours["runs"], ours["flags"]) == ("synthetic", 5, [])
        for column in list(theirs)[6:]:
            rounding = 0.001 if column.endswith("_pct") else 2
            assert ours[column] == pytest.approx(float(theirs[column]), abs=rounding), column


def test_figures_and_statistics_follow_the_formulas(tmp_path):
    ingest_files(tmp_path / "c", numbered([run_text(CYCLES[0], **SIZES), *CYCLES[1:]]))
    (row,) = paper_tables()
    times_ms = [cycles / 72_000 for cycles in CYCLES]
    low, high = stats.t.interval(0.95, 4, statistics.mean(times_ms), stats.sem(times_ms))
    expected = {
        "pqc_code_B": 30_000,
        "pqc_code_pct": 100 * 30_000 / (111_216 + 31_700),
        "ca_cert_pct": 100 * 1_700 / (111_216 + 31_700),
        "peak_memory_B": 10_000 + 40_324,
        "traffic_B": 4_000,
        "handshake_cycles": 7_272_000,
        "crypto_pct": 100 / 7.272,
        "handshake_ms": 101,
        "handshake_median_ms": 101,
        "handshake_sd_ms": statistics.stdev(times_ms),
        "handshake_min_ms": 99,
        "handshake_max_ms": 103,
        "handshake_ci95_low_ms": low,
        "handshake_ci95_high_ms": high,
    }
    assert {column: row[column] for column in expected} == pytest.approx(expected, abs=1e-5)
    assert tuple(row) == COLUMNS


def test_with_nothing_ingested_the_tables_are_as_published(own_store):
    rows = paper_tables()
    assert len(rows) == 117
    assert {row["evidence"] for row in rows} == {"published"}
    first = rows[0]
    assert (first["kex"], first["ca"], first["network"]) == ("Kyber512", "Dilithium2", "broadband")
    assert (first["handshake_cycles"], first["handshake_ms"]) == (17_100_000, 237.5)
    assert first["handshake_sd_ms"] is None and first["failed_runs"] is None
    assert runs_behind(first)[0]["line"] == 2
    assert not own_store.exists()


def test_the_default_is_the_campaign_ingested_last_and_follows_the_store(tmp_path):
    store = open_store()
    ingest_files(tmp_path / "first", numbered(CYCLES))
    assert campaign_tables(store=store) is campaign_tables("first")
    ingest_files(tmp_path / "second", numbered(CYCLES[:2]))
    assert paper_tables(store=store)[0]["campaign"] == "second"
    ingest_files(tmp_path / "first", numbered([*CYCLES, 7_300_000]))
    assert paper_tables("first", store)[0]["runs"] == 6
    assert paper_tables("published", store)[0]["evidence"] == "published"
    with pytest.raises(InputError, match="Did you mean second"):
        paper_tables("secnod")


@pytest.mark.parametrize(("heap_B", "expected_B"), [(None, 166_984), (9_000, 175_984)])
def test_rainbows_key_is_added_to_any_heap_and_the_row_says_so(tmp_path, heap_B, expected_B):
    stem = "kemtls/1mbit_13msdelay/kyber512_rainbowIclassic_kyber512"
    ingest_files(tmp_path / "c", numbered([run_text(9_000_000, peak_mem=heap_B)], stem))
    (row,) = paper_tables()
    assert row["peak_memory_B"] == expected_B
    assert any("161,600 B of stored key" in note for note in row["notes"])


def test_the_manifest_replaces_the_papers_constants(tmp_path):
    manifest = SYNTHETIC + "clock_MHz = 144\n[constants]\nbase_text_B = {kemtls = 200864}\n"
    ingest_files(tmp_path / "c", numbered([run_text(7_200_000, **SIZES)]), manifest)
    (row,) = paper_tables()
    assert (row["handshake_ms"], row["pqc_code_B"]) == (50, 10_000)


def test_an_unknown_figure_is_empty_with_its_reason(tmp_path):
    text = run_text(7_200_000, bytes_send=None, rom_size_ca_cert=900, elf_text_size=50_000)
    ingest_files(tmp_path / "c", numbered([text], "kemtls/lte-m/mlkem768_mldsa44_mlkem768"))
    (row,) = paper_tables()
    for column, reason in [
        ("traffic_B", "bytes_send"),
        ("pqc_code_B", "below base_text_B"),
        ("peak_memory_B", "stack_B for ML-KEM-768"),
    ]:
        assert row[column] is None
        assert reason in explain(row, column)
        assert any(column in note and reason in note for note in row["notes"])
    assert row["peak_heap_B"] == 10_000
    assert row["handshake_sd_ms"] is None and row["handshake_ci95_low_ms"] is None


def test_an_emulators_counts_are_never_called_cycles(tmp_path):
    labels = {"protocol": "tls13", "kex": "ML-KEM-512", "auth": "ML-DSA-44", "ca": "ML-DSA-44"}
    metrics = {"handshake_ms": 250.0, "crypto_ms": 100, "instructions_handshake": 9_000_000}
    metrics |= {"peak_mem": 2_000, "peak_stack": 40_000, "elf_text_size": 100_000}
    metrics |= {"rom_size_public_key_code": 25_000, "rom_size_ca_cert": 1_312}
    files = {"a.log": log_text(labels | metrics, "serial") * 2} | numbered([7_200_000])
    ingest_files(tmp_path / "c", files, 'evidence = "emulated"\n')
    harness, firmware = paper_tables()
    expected = {"handshake_ms": 250, "crypto_pct": 40, "handshake_instructions": 9_000_000}
    expected |= {"peak_memory_B": 42_000, "pqc_code_B": 25_000, "pqc_code_pct": 25, "runs": 2}
    assert {column: firmware[column] for column in expected} == expected
    assert harness["handshake_instructions"] == 7_200_000
    assert harness["handshake_cycles"] is firmware["handshake_cycles"] is None
    assert {run["handshake_cycles"] for run in runs_of("c")} == {None}


def test_a_csv_of_runs_and_a_map_give_a_row(tmp_path):
    table = "protocol,kex,auth,ca,network,handshake_ms\n"
    table += "".join(f"tls13,ML-KEM-768,ML-DSA-44,ML-DSA-44,wifi,{ms}\n" for ms in (100, 102, 107))
    symbols = [("kyber_ntt", 3000, "libkyber.a(ntt.o)"), ("main", 9000, "main.o")]
    ingest_files(tmp_path / "c", {"runs.csv": table, "firmware.map": gnu_map(symbols)})
    (row,) = paper_tables()
    assert (row["handshake_ms"], row["handshake_median_ms"]) == (103, 102)
    assert (row["pqc_code_B"], row["pqc_code_pct"]) == (3000, 25)
    assert [value["line"] for value in runs_behind(row)] == [2, 3, 4]
    (symbol,) = runs_behind(row, "pqc_code_B")
    assert (symbol["metric"], symbol["value"]) == ("kyber_ntt", 3000)


def test_without_a_clock_the_spread_is_still_given(tmp_path):
    ingest_files(tmp_path / "c", {"a.log": "".join(map(run_text, CYCLES))})
    (row,) = paper_tables()
    assert (row["handshake_cycles"], row["handshake_ms"]) == (7_272_000, None)
    assert row["handshake_sd_pct"] == pytest.approx(100 * statistics.stdev(CYCLES) / 7_272_000)
    assert "clock_MHz" in explain(row)


def test_every_figure_leads_to_the_lines_that_hold_its_values(tmp_path):
    files = numbered([run_text(1, "n", **SIZES), *CYCLES]) | numbered([5e8], NB_IOT)
    ingest_files(tmp_path / "c", files)
    store, (broadband, nb_iot) = open_store(), paper_tables()
    for figure in ("handshake_median_ms", "crypto_pct", "traffic_B", "ca_cert_pct"):
        behind = runs_behind(broadband, figure, store)
        assert behind
        for value in behind[:4]:
            ((_, line),) = store.lines(value["file_id"], value["line"], value["line"])
            assert line == f"{value['metric']},{value['value']:.0f}"
    assert [value["value"] for value in runs_behind(broadband)] == CYCLES
    assert runs_behind(nb_iot, "pqc_code_B")[0]["file"].endswith(f"{BROADBAND}_1.txt")
    assert [value["run"] for value in runs_behind(broadband, "failed_runs")] == [1]


def test_the_command_prints_the_contracts_columns_and_says_which_campaign(cli, tmp_path):
    ingest_paths([write_campaign(tmp_path / "lab", runs=2, combinations=4)])
    result = cli("tables", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert (len(rows), tuple(rows[0])) == (12, COLUMNS)
    assert "synthetic campaign lab" in result.stderr
    assert "too-few-runs: 12 rows" in result.stderr
    published = cli("tables", "--campaign", "published", "--table", "4", "--format", "json")
    assert len(json.loads(published.stdout)) == 18 * 3
    assert "lab" in cli("tables", "--campaign", "lap", status=2).stderr


def test_a_large_campaigns_tables_import_nothing_heavy(cli, tmp_path):
    ingest_files(tmp_path / "c", numbered(["".join(run_text(7_000_000 + n) for n in range(101))]))
    profile = cli("tables", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.split("|")[-1].strip() for line in profile.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"pandas", "scipy.stats", "pyarrow", "plotly"}
