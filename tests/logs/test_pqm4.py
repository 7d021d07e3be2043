import pytest
from support.logs import PQM4, PQM4_TABLE, figures, read_log

from pqbudget.data.errors import InputError


def test_a_failed_iteration_is_kept_apart():
    reading = read_log(PQM4)
    assert [row[2:] for row in reading.primitives if row.operation == "decaps"] == [
        ("decaps", "cycles", 5_000_000_300, 7),
        ("decaps", "failed_cycles", 400_310, 13),
    ]
    assert reading.totals == {
        "iterations": 2,
        "passed_checks": 1,
        "failed_checks": 1,
        "error_keys": 1,
    }
    assert reading.warnings == ["line 14: the board's check failed: 'ERROR KEYS'"]


@pytest.mark.parametrize(
    ("name", "scheme"),
    [
        ("b/speed/crypto_kem/ml-kem-768/m4fspeed/20240506171227_3", ("ML-KEM-768", "m4fspeed")),
        (r"C:\b\speed\crypto_kem\my-kem\opt\20240506171227", ("my-kem", "opt")),
        ("kyber512/clean/20240506171227", ("Kyber512", "clean")),
        ("crypto_kem_kyber768_m4fstack_speed.log", ("Kyber768", "m4fstack")),
        ("logs/monday_ml-kem-1024_m4f.txt", ("ML-KEM-1024", "m4f")),
        ("capture-20240506T171227Z_kex=Kyber768_auth=Falcon-512.log", ("Kyber768", None)),
        ("putty.log", ("putty", None)),
    ],
)
def test_the_path_names_the_scheme(name, scheme):
    reading = read_log(PQM4, name)
    assert {row[:2] for row in reading.primitives} == {scheme}
    assert ("does not print the scheme" in reading.warnings[0]) == (name == "putty.log")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".text bytes:\n80\n.total bytes:\n92", {(None, "text_B"): 80, (None, "code_B"): 92}),
        ("key gen stack usage 12\nOK KEYS\n", {("keygen", "stack_B"): 12}),
        (
            "sign cycles:\n90\nsign hash cycles:\n30\nSignature valid!\n",
            {("sign", "profiled_cycles"): 90, ("sign", "hash_cycles"): 30},
        ),
        (
            "verify cycles:\n9\nERROR Signature did not verify correctly!\n",
            {("verify", "failed_cycles"): 9},
        ),
    ],
)
def test_size_stack_and_hashing_results(text, expected):
    assert {key[1:]: value for key, value in figures(read_log(text)).items()} == expected


def test_a_cut_or_garbled_count_is_named_and_not_used():
    reading = read_log("=====\nkeypair cycles:\n4x1\nencaps cycles:\n500\ndecaps cycles:\n60")
    assert figures(reading) == {("ML-KEM-512", "encaps", "cycles"): 500}
    assert [warning[:6] for warning in reading.warnings] == ["line 3", "line 7"]


def test_an_empty_result_file_is_refused():
    with pytest.raises(InputError, match="printed no result"):
        read_log("", "speed/crypto_kem/kyber512/clean/20240506171227")


@pytest.mark.parametrize("text", [PQM4_TABLE, PQM4_TABLE.replace(",", ";").replace(".5", ",5")])
def test_the_stacked_tables(text):
    reading = read_log(text)
    assert list(reading.totals.values()) == [1, 1, 1, 2]
    expected = {
        ("ML-KEM-512", "keygen", "cycles"): 400_100,
        ("ML-KEM-512", "keygen", "cycles_min"): 400_000,
        ("ML-KEM-512", None, "executions"): 10,
        ("ML-DSA-44", "sign", "stack_B"): 51_000,
        ("ML-DSA-44", "verify", "hash_pct"): 50.5,
        ("Falcon-512", None, "bss_B"): 39_936,
    }
    assert expected.items() <= figures(reading).items()
    assert not reading.warnings


def test_rows_under_a_damaged_header_do_not_take_the_one_before():
    header = "Implementation,Key Generation [%]"
    reading = read_log(PQM4_TABLE.replace(header, header[3:]))
    assert figures(reading)["ML-DSA-44", "sign", "stack_B"] == 51_000
    assert reading.warnings == ["line 10: the row of 'ml-dsa-44' has no readable header"]
