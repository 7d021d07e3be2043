from support.stores import GOOD_LOG, LOG_PATH, own_rows, write_files

from pqbudget import ingest_paths


def warnings_of(folder, files):
    summary = ingest_paths(write_files(folder, files))
    return [warning for warning in summary.warnings if "catalogue" in warning]


def test_each_unknown_name_is_reported_once_and_its_runs_stay(tmp_path):
    misnamed = LOG_PATH.replace("lightsaber", "litesaber")
    warnings = warnings_of(
        tmp_path / "board",
        {
            "a.csv": "kex,network,handshake_ms\nx25519,my lab,4\nML-KEM-786,,5\nML-KEM-786,,6\n",
            "b.log": "[benchmark]kex:ML-KEM-786\n[benchmark]protocol:tls31\n"
            "[benchmark_cmd]finish_success:y\n",
            **{misnamed.format(run): GOOD_LOG for run in (1, 2)},
        },
    )
    assert len(warnings) == 3
    for place, name, nearest in (
        ("a.csv: line 3", "the kex 'ML-KEM-786'", "ML-KEM-768"),
        ("b.log: line 1", "the protocol 'tls31'", "tls13"),
        (misnamed.format(1), "the auth 'litesaber'", "LightSaber"),
    ):
        (warning,) = [each for each in warnings if each.startswith(f"{place}: {name}")]
        assert f"Did you mean {nearest}" in warning
    assert len(own_rows("runs")) == 6
    assert own_rows("runs", "kex").count(("ML-KEM-786",)) == 3


def test_known_spellings_pass_in_silence(tmp_path):
    files = {LOG_PATH.format(1): GOOD_LOG, "a.csv": "kex,auth,handshake_ms\nmlkem768,mldsa44,5\n"}
    assert warnings_of(tmp_path / "board", files) == []


def test_a_flood_of_names_is_counted(tmp_path):
    rows = "".join(f"mine{number},5\n" for number in range(50))
    warnings = warnings_of(tmp_path / "board", {"a.csv": f"kex,handshake_ms\n{rows}"})
    assert warnings[20:] == ["30 more names are not in the catalogue"]
