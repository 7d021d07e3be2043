"""Tables of benchmarks are read by their header, and ciphers get one name."""

import csv
import io

import pytest
from support.logs import PQM4_TABLE

from pqbudget import InputError, ingest_paths, load_scenario
from pqbudget.ingest.benchmarks.names import symmetric_name, symmetric_us_per_B
from pqbudget.ingest.detect import read_bytes


def values(text):
    reading = read_bytes(text.encode(), "bench.csv")
    assert not reading.warnings
    return {(one.algorithm, one.operation, one.metric): one.value for one in reading.primitives}


@pytest.mark.parametrize(
    "text",
    [
        "algorithm,operation,cycles\nHAWK-512,sign,2800000\nHAWK-512,verify,1400000\n",
        "Cycles;Op;Scheme;Note\n2.800.000;Signing;HAWK-512;x\n1.400.000;Verify;HAWK-512;\n",
        "Results\nAlgorithm\tSign (kcycles)\tverify_cycles\nHAWK-512\t2800\t1400000\n",
    ],
)
def test_a_plain_table_of_cycles(text):
    expected = {("HAWK-512", "sign", "cycles"): 2.8e6, ("HAWK-512", "verify", "cycles"): 1.4e6}
    assert values(text) == expected


def test_a_plain_table_of_times_and_stack():
    found = values("algorithm,operation,time (us),stack_B\nmlkem768,encap,6500,9000\n")
    assert list(found.items()) == [
        (("ML-KEM-768", "encaps", "time_ms"), 6.5),
        (("ML-KEM-768", "encaps", "stack_B"), 9000),
    ]


@pytest.mark.parametrize("order", [(5, 4, 3, 2, 1, 0), (1, 2, 0, 3, 4, 5), (0, 2, 3, 4, 5)])
def test_pqm4_columns_may_be_reordered_or_left_out(order):
    rows = csv.reader(io.StringIO(PQM4_TABLE))
    text = "".join(",".join(row[at] for at in order) + "\n" for row in rows)
    assert values(text) == values(PQM4_TABLE)


def test_an_unknown_name_gets_near_matches_of_its_kind(tmp_path, own_store):
    (tmp_path / "runs.csv").write_text("kex,auth,handshake_ms\nmlkem768,HAWK-512,900\n")
    (warning,) = (w for w in ingest_paths(tmp_path / "runs.csv", own_store).warnings if "HAWK" in w)
    with pytest.raises(InputError) as error:
        load_scenario({"handshake": {"auth": "HAWK-512"}})
    for message in (warning, str(error.value)):
        assert "Falcon" in message and "KEM" not in message
    with pytest.raises(InputError, match="ML-KEM-768"):
        load_scenario({"handshake": {"auth": "ML-KEM-786"}})


@pytest.mark.parametrize(
    "text",
    [
        """wolfCrypt Benchmark (block bytes 1024, min 1.0 sec each)
AES-128-GCM-enc   1000 KiB took 1.000 seconds, 1000.000 KiB/s
AES-128-GCM-dec    500 KiB took 1.000 seconds,  500.000 KiB/s
AES-CCM-enc       1000 KiB took 1.000 seconds, 1000.000 KiB/s
CHA-POLY          1000 KiB took 1.000 seconds, 1000.000 KiB/s
SHA-384           1000 KiB took 1.000 seconds, 1000.000 KiB/s
SHA3-256          1000 KiB took 1.000 seconds, 1000.000 KiB/s
""",
        "".join(
            f"  {name:<24} :       1000 KiB/s,         50 cycles/byte\n"
            for name in ("AES-GCM-128", "AES-CCM-128", "ChaCha20-Poly1305", "SHA-384", "SHA3-256")
        ),
        "type             16 bytes   1024 bytes  16384 bytes\n"
        + "".join(
            f"{name:<18} 100.00k   1024.00k   2000.00k\n"
            for name in ("AES-128-GCM", "AES-128-CCM", "ChaCha20-Poly1305", "sha384", "sha3-256")
        ),
    ],
    ids=["wolfssl", "mbedtls", "openssl"],
)
def test_ciphers_and_hashes_have_a_cost_for_each_byte(text):
    rows = [row._asdict() for row in read_bytes(text.encode(), "bench.log").primitives]
    names = ("AES-128-GCM", "AES-128-CCM", "ChaCha20-Poly1305", "SHA-384", "SHA3-256")
    assert symmetric_us_per_B(rows) == pytest.approx(dict.fromkeys(names, 1 / 1.024))
    assert [symmetric_name(one) for one in ("shake128", "SHA2-256")] == ["SHAKE128", "SHA-256"]
