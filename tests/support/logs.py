"""Small made-up logs in each format that the log readers know."""

from pathlib import Path

from pqbudget.ingest.detect import read_bytes
from pqbudget.ingest.unknown import UnknownFormatError

INPUTS = Path(__file__).parents[1] / "logs/inputs"

HARNESS_SERIAL = """\
*** Booting Zephyr OS build v2.6.0 ***
[benchmark]kex:kyber512
[benchmark]bytes_send:1050
[benchmark]cycles_connect:8589934597
[benchmark_cmd]finish_success:y
"""
HARNESS_SAVED = "bytes_send,1050\ncycles_connect,8589934597\nCMD_finish_success,y\n"
PQM4 = """\
==========================
keypair cycles:
400100
encaps cycles:
400200
decaps cycles:
5000000300
OK KEYS

+
keypair cycles: 400110
encaps cycles: 400210
decaps cycles: 400310
ERROR KEYS

+
#
"""
PQM4_TABLE = """\
Speed Evaluation,,,,,
Key Encapsulation Schemes,,,,,
Scheme,Implementation,Key Generation [cycles] (mean),Key Generation [cycles] (min),,
ml-kem-512 (10 executions),m4fspeed,400100,400000,,
Memory Evaluation,,,,,
Scheme,Implementation,Key Generation [bytes],Sign [bytes],Verify [bytes],
ml-dsa-44,clean,38000,51000,36000,
Hashing Evaluation,,,,,
Scheme,Implementation,Key Generation [%],Sign [%],Verify [%],
ml-dsa-44,clean,60.5,30.5,50.5,
Size Evaluation,,,,,
Scheme,Implementation,.text [bytes],.data [bytes],.bss [bytes],Total [bytes]
ml-dsa-44,clean,8000,0,12,8012
Scheme,Implementation,.text [bytes],.data [bytes],.bss [bytes],Total [bytes]
falcon-512,clean,80000,0,39936,119936
"""
WOLFSSL = """\
wolfCrypt Benchmark (block bytes 1024, min 1.0 sec each)
SHA-256         2 MiB took 1.000 seconds,    2.000 MiB/s Cycles per byte =  80.50
ML-KEM 512    128  key gen  80000 ops took 1.000 sec, avg 0.013 ms, 80000.000 ops/sec
ML-DSA    44   verify   4 ops took 1.000 sec, avg 250.000 ms, 4.000 ops/sec, 800 cycles 200.0 Cycles/op
Benchmark complete
"""  # noqa: E501
WOLFSSL_CSV = """\
Symmetric Ciphers:

Algorithm,MB/s,Cycles per byte,
SHA-256,2.000000,80.500000,

Asymmetric Ciphers:

Algorithm,key size,operation,avg ms,ops/sec,
ML-KEM 512 ,128,key gen,0.013,80000.000,
ML-DSA,44,verify,250.000,4.000,
"""
TLS_BENCH_BLOCKS = "".join(
    f"""\
wolfSSL {side} Benchmark on TLS13-AES128-GCM-SHA256 with group ML_KEM_768:
\tTotal       :    131072 bytes
\tNum Conns   :         4
\tRx Total    :    10.000 ms
\tTx Total    :    20.000 ms
\tRx          :     6.250 MB/s
\tTx          :     3.125 MB/s
\tConnect     :   {4 * mean_ms:.3f} ms
\tConnect Avg :    {mean_ms:.3f} ms
"""
    for side, mean_ms in (("Server", 30.5), ("Client", 31.5))
)
TLS_BENCH_TABLE = """\
Side  Cipher  Group  Total Bytes  Num Conns  Rx ms  Tx ms  Rx MB/s  Tx MB/s  Connect Total ms  \
Connect Avg ms
Server  TLS13-AES128-GCM-SHA256  ML_KEM_768  131072  4  10.000  20.000  6.250  3.125  122.000 30.500
Client  TLS13-AES128-GCM-SHA256  ML_KEM_768  131072  4  10.000  20.000  6.250  3.125  126.000 31.500
"""
RUNS_CSV = """\
protocol,kex,auth,ca,network,run,status,handshake_ms,bytes_send,board
pqtls,mlkem768,mldsa44,mldsa44,NB-IoT,1,ok,4210.5,1500,left
pqtls,mlkem768,mldsa44,mldsa44,NB-IoT,2,timeout,,1500,left
kemtls,mlkem768,mlkem768,mldsa44,LTE-M,1,ok,612.25,2600,right
"""
FROM_A_TERMINAL = {
    "mbedtls": (INPUTS / "mbedtls_benchmark.txt").read_text(),
    "mlkem-native": (INPUTS / "mlkem_native.txt").read_text(),
    "liboqs": (INPUTS / "liboqs_speed_kem.txt").read_text(),
    "openssl": (INPUTS / "openssl_4.0.1.txt").read_text(),
    "pqm4-markdown": (INPUTS / "pqm4_benchmarks.md").read_text(),
    "harness-serial": HARNESS_SERIAL,
    "pqm4": PQM4,
    "wolfssl": WOLFSSL,
    "wolfssl-csv": WOLFSSL_CSV,
    "tls-bench-blocks": TLS_BENCH_BLOCKS,
    "tls-bench-table": TLS_BENCH_TABLE,
    "runs-csv": RUNS_CSV,
}
EVERY_FORMAT = FROM_A_TERMINAL | {"harness-saved": HARNESS_SAVED, "pqm4-csv": PQM4_TABLE}


def read_log(text, name="ml-kem-512.log"):
    """What the log readers find in ``text``, or None."""
    try:
        return read_bytes(text.encode(), name)
    except UnknownFormatError:
        return None


def figures(reading):
    """A reading's primitives by algorithm, operation and metric."""
    return {(row.algorithm, row.operation, row.metric): row.value for row in reading.primitives}


def values(run):
    """A run's values by metric."""
    return {each.metric: each.value for each in run.measurements}
