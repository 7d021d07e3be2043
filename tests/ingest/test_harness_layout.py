import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.campaigns import write_campaign
from support.stores import GOOD_LOG, LOG_PATH, contents, own_rows, write_files

from pqbudget import ingest_paths, open_store
from pqbudget.ingest import serial_log
from pqbudget.ingest.layout import read_folder, read_name
from pqbudget.ingest.pipeline import intake, rows
from pqbudget.ingest.records import Measurement, Run

FIGURES = "protocol, kex, auth, ca, network, run, metric, value"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "kemtls/1mbit_13msdelay/kyber512_falcon512_lightsaber_17.txt",
            ("kemtls", "Kyber512", "LightSaber", None, "Falcon-512", "broadband", 17),
        ),
        (
            "pqtls/46kbit_1500msdelay/falcon512_dilithium2_lightsaber_2.txt",
            ("tls13", "LightSaber", "Dilithium2", None, "Falcon-512", "nb-iot", 2),
        ),
        (
            "merged/pqtls/rainbowIclassic_falcon512_kyber512_1.txt",
            ("tls13", "Kyber512", "Falcon-512", None, "Rainbow-I-Classic", None, 1),
        ),
        (
            "any/folder/ml_kem_768_ml_dsa_44_ml_kem_512_3.log",
            ("kemtls", "ML-KEM-768", "ML-KEM-512", None, "ML-DSA-44", None, 3),
        ),
        (
            "kemtls/lora/mykem_falcon512_kyber512_1.txt",
            ("kemtls", "mykem", "Kyber512", None, "Falcon-512", "lora", 1),
        ),
        (
            "kemtls/maps/kyber512_falcon512_lightsaber.map",
            ("kemtls", "Kyber512", "LightSaber", None, "Falcon-512", None, None),
        ),
        ("kemtls/lte-m/falcon512_dilithium2_kyber512_1.txt", None),
        ("some/folder/my_first_try_1.txt", None),
    ],
)
def test_a_path_names_the_combination(path, expected):
    parent, folder, name = path.split("/")
    named = read_name(read_folder(parent, folder), name)
    assert (named and (*named[0], named[1])) == expected


def test_every_layout_and_form_gives_the_same_figures(tmp_path):
    figures = []
    for layout, form in (("per-network", "saved"), ("per-network", "serial"), ("merged", "saved")):
        store = tmp_path / f"store-{layout}-{form}"
        ingest_paths(write_campaign(tmp_path / layout / form, 2, layout=layout, form=form), store)
        assert len(own_rows("runs", store=store)) == 39 * 3 * 2
        rows = own_rows("measurements", FIGURES, store)
        figures.append([row for row in rows if "_size" not in row[6] or row[4] == "broadband"])
    assert figures[0] == figures[1] == figures[2]


def test_both_layouts_in_one_folder_get_a_warning(tmp_path):
    for layout in ("per-network", "merged"):
        folder = write_campaign(tmp_path / "c", runs=1, combinations=1, layout=layout)
    assert "counts twice" in ingest_paths(folder).warnings[0]


def test_failed_cut_off_and_repeated_runs_are_kept_and_counted(tmp_path):
    logs = [
        GOOD_LOG,
        GOOD_LOG + GOOD_LOG,
        "CMD_error,no route\nCMD_finish_success,n\n",
        "cycles_connect,5\n",
        "cycles_connect,5\n" + GOOD_LOG,
        "",
    ]
    folder = write_files(tmp_path / "c", {LOG_PATH.format(n): t for n, t in enumerate(logs, 1)})
    [counts] = ingest_paths(folder).campaigns
    assert own_rows("runs", "run, line, status") == [
        (1, 1, "ok"),
        (2, 1, "ok"),
        (2, 4, "ok"),
        (3, 1, "failed"),
        (4, 1, "cut-off"),
        (5, 1, "reset"),
        (5, 2, "ok"),
        (6, 1, "cut-off"),
    ]
    assert (counts.added, counts.runs, counts.failed_runs) == (6, 8, 4)


def test_every_value_leads_to_its_line_after_the_originals_are_gone(tmp_path):
    folder = write_campaign(tmp_path / "c", runs=1, combinations=1)
    ingest_paths(folder)
    folder.rename(tmp_path / "gone")
    store = open_store()
    rows = own_rows("measurements", "file_id, line, metric, text")
    assert len(rows) == 3 * 8 + 4
    for file_id, line, metric, text in rows:
        assert store.lines(file_id, line, line) == [(line, f"{metric},{text}")]


def test_the_bulk_path_stores_what_the_reference_reader_would(tmp_path, monkeypatch):
    folder = write_campaign(tmp_path / "c", runs=2, combinations=3)
    write_files(folder, {"loose.txt": GOOD_LOG, "kex=x25519/a.txt": "run,4\n" + GOOD_LOG})
    write_files(folder, {f"{n}.txt": GOOD_LOG.replace("\n", "\r" * n + "\n") for n in (1, 2, 3)})
    monkeypatch.setattr(intake, "SEGMENT_FILES", 7)
    ingest_paths(folder, tmp_path / "bulk")
    monkeypatch.setattr(rows, "PLAIN_ENDINGS", ())
    ingest_paths(folder, tmp_path / "reference")
    assert contents(tmp_path / "bulk") == contents(tmp_path / "reference")


NAMES = st.sampled_from(["cycles_connect", "peak_mem", "own", "own_ms"]) | st.sampled_from(
    ["kex", "run", "name", "CMD_error", "cycles_send_broadband", "1x", "a\tb"]
)
VALUES = st.sampled_from(["0", "007", "4294967296", "9" * 15, "9" * 20, "-1", "1.5", "", "1,2"])
LOGS = st.lists(st.tuples(NAMES, VALUES | st.just("12")), max_size=4).map(
    lambda pairs: (
        "".join(f"{name},{value}\n" for name, value in pairs).encode() + rows.PLAIN_ENDINGS[0]
    )
)


@given(st.lists(LOGS | st.just(GOOD_LOG.encode()), min_size=1, max_size=30))
def test_the_bulk_parser_takes_only_what_it_reads_like_the_reference(logs):
    parsed = rows.parse_plain_logs(logs)
    columns = [parsed.measurements[field].to_pylist() for field in Measurement._fields]
    found = list(zip(parsed.log, map(Measurement, *columns), strict=True))
    for index, position in enumerate(parsed.taken):
        run = Run(1, "ok", [measurement for log, measurement in found if log == index])
        assert serial_log.read(logs[position].decode(), "").runs == [run]
    assert {n for n, log in enumerate(logs) if log == GOOD_LOG.encode()} <= set(parsed.taken)


def test_a_part_of_a_campaign_keeps_its_place(tmp_path):
    folder = write_files(tmp_path / "c", {LOG_PATH.format(n): GOOD_LOG for n in (1, 2)})
    ingest_paths(folder / LOG_PATH.format(1))
    [counts] = ingest_paths(folder / "kemtls").campaigns
    assert (counts.campaign, counts.added, counts.unchanged) == ("c", 1, 1)
    assert ingest_paths(folder).campaigns[0].unchanged == 2
