"""The campaign that ships, against its manifest, its maps and the models."""

import re
import tomllib
from collections import defaultdict
from statistics import median

import pytest

from pqbudget.analysis.validation import validate
from pqbudget.analysis.validation.emulated import CAMPAIGN
from pqbudget.data.bundled import bundled_path
from pqbudget.ingest import serial_log
from pqbudget.ingest.detect import read_file
from pqbudget.ingest.records import RunLabels

FOLDER = bundled_path("firmware-logs", CAMPAIGN)
MANIFEST = tomllib.loads((FOLDER / "campaign.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def cells():
    """The metrics of each run, by combination and network."""
    found = defaultdict(list)
    for path in FOLDER.glob("logs/*/*.log"):
        for run in serial_log.read(path.read_text(encoding="utf-8"), path.name).runs:
            assert run.status == "ok"
            found[run.combination].append({one.metric: one.value for one in run.measurements})
    return found


def combination_of(build, network):
    return RunLabels(**{key: build.get(key) for key in RunLabels._fields} | {"network": network})


def test_every_build_ran_ten_times_on_every_link(cells):
    builds, links = MANIFEST["builds"], MANIFEST["links"]
    assert MANIFEST["evidence"] == "emulated"
    assert len(builds) >= 16
    assert sum("client_auth" in build for build in builds) >= 4
    assert set(links) == {"broadband", "lte-m", "nb-iot"}
    assert {cell: len(runs) for cell, runs in cells.items()} == {
        combination_of(build, network): 10 for build in builds for network in links
    }


def test_every_kemtls_build_has_a_tls13_build_to_compare_with():
    setups = defaultdict(set)
    for build in MANIFEST["builds"]:
        setups[build["protocol"]].add((build["kex"], build["ca"], "client_auth" in build))
    assert setups["kemtls"] < setups["tls13"]


def test_it_is_small_and_names_no_local_path():
    texts = [path.read_text(encoding="utf-8") for path in FOLDER.rglob("*") if path.is_file()]
    assert sum(map(len, texts)) < 10_000_000
    assert not any(re.search(r"""(?m)(^|[\s"'=(])(/\w+){2}""", text) for text in texts)


def test_instructions_are_charged_as_the_manifest_says_and_never_called_cycles(cells):
    for run in (run for runs in cells.values() for run in runs):
        counted = sum(value for name, value in run.items() if name.startswith("instructions_op_"))
        assert run["crypto_ms"] == pytest.approx(
            counted * MANIFEST["instruction_ns"] / 1e6, abs=1e-3
        )
        assert counted < run["instructions_handshake"]
        assert not any("cycle" in name for name in run)


def test_times_repeat_but_for_the_clients_own_signing(cells):
    for cell, runs in cells.items():
        times_ms = [run["handshake_ms"] for run in runs]
        if not (cell.client_auth or "").startswith("ML-DSA"):
            typical = pytest.approx(median(times_ms), rel=0.03)
            assert sum(time_ms == typical for time_ms in times_ms) >= 9


@pytest.mark.parametrize("build", MANIFEST["builds"][::5], ids=lambda build: build["map"])
def test_a_map_agrees_with_what_its_firmware_printed(cells, build):
    printed = cells[combination_of(build, "broadband")][0]
    flash_B = read_file(FOLDER / build["map"]).totals["flash_B"]
    assert flash_B == pytest.approx(printed["elf_text_size"], abs=16)
    assert build["root_B"] == printed["rom_size_ca_cert"]


def test_the_models_predict_it_with_nothing_fitted():
    summaries = {row["metric"]: row for row in validate(CAMPAIGN)}
    assert {(row["n"], row["constants"]) for row in summaries.values()} == {
        (3 * len(MANIFEST["builds"]), 0)
    }
    for metric in ("up_B", "down_B"):
        assert summaries[metric]["max_error_pct"] < 1
    for metric in ("connect_ms", "ready_ms", "authenticated_ms", "response_ms"):
        assert summaries[metric]["median_error_pct"] < 5
