"""Checks that the store stays lean with a large log or CSV, and quick after many small ingests.

python benchmarks/store.py [large-log | large-csv | many-ingests]
"""

import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PQBUDGET, run_once, verdict

from pqbudget import ingest_paths, open_store

LOG_B = 250_000_000
INGESTS = 1_000
METRICS = (
    "cycles_connect",
    "cycles_send",
    "cycles_recv",
    "bytes_send",
    "bytes_received",
    "peak_mem",
)
QUERY = "SELECT metric, sum(value) FROM measurements WHERE campaign = 'c' GROUP BY 1 ORDER BY 1"


def one_run(values: random.Random) -> bytes:
    lines = [f"[benchmark]{metric}:{values.randrange(10**8)}" for metric in METRICS]
    return "\r\n".join([*lines, "[benchmark_cmd]finish_success:y", ""]).encode()


def one_row(values: random.Random) -> bytes:
    kex = values.choice(["mlkem512", "mlkem768", "x25519"])
    status = "ok" if values.random() < 0.98 else "timeout"
    numbers = values.uniform(500, 5000), values.randrange(1000, 9000), values.randrange(10**5)
    return "{},mldsa44,lte-m,{},{:.2f},{},{}\n".format(kex, status, *numbers).encode()


def large_log(scratch: Path) -> bool:
    return large_file(scratch / "night.log", b"", one_run)


def large_csv(scratch: Path) -> bool:
    header = b"kex,auth,network,status,handshake_ms,bytes_sent,peak_heap_B\n"
    return large_file(scratch / "fleet.csv", header, one_row)


def large_file(log: Path, header: bytes, next_run: Callable[[random.Random], bytes]) -> bool:
    values, runs, store = random.Random(1), 0, log.with_suffix(".store")
    with log.open("wb") as file:
        size_B = file.write(header)
        while size_B < LOG_B:
            size_B += file.write(next_run(values))
            runs += 1
    cost = run_once([*PQBUDGET, "ingest", log, "--campaign", "c", "--store", store])
    print(f"{LOG_B / 1e6:.0f} MB, {runs:,} runs: {cost.wall_s:.0f} s, {cost.cpu_s:.0f} s CPU")
    lost = abs(runs - open_store(store).campaign("c").runs)
    return verdict("peak memory", cost.peak_MB, 500, " MB") & verdict("runs lost", lost, 0, "")


def many_ingests(scratch: Path) -> bool:
    """Each log comes from a folder of its own, as from a CI job."""
    values, many, one = random.Random(1), scratch / "many", scratch / "one"
    for job in range(INGESTS):
        folder = scratch / "jobs" / str(job)
        folder.mkdir(parents=True)
        (folder / "run.log").write_bytes(one_run(values))
        ingest_paths(folder, many, "c")
    ingest_paths(scratch / "jobs", one, "c")
    if open_store(many).rows(QUERY) != open_store(one).rows(QUERY):
        sys.exit("the two stores differ")
    print(f"{len(list(many.rglob('*.parquet')))} parts after {INGESTS:,} ingests")

    def command_s(store: Path) -> float:
        return run_once([*PQBUDGET, "query", QUERY, "--store", store]).cpu_s

    def in_process_s(store: Path) -> float:
        start_s = time.process_time()
        open_store(store).rows(QUERY)
        return time.process_time() - start_s

    holds = True
    for what, cpu_s in (("the command", command_s), ("opening and querying", in_process_s)):
        ratio = statistics.median(cpu_s(many) / cpu_s(one) for _ in range(5))
        holds &= verdict(f"{what}, against one ingest (CPU time)", ratio, 2)
    return holds


if __name__ == "__main__":
    checks = {"large-log": large_log, "large-csv": large_csv, "many-ingests": many_ingests}
    with TemporaryDirectory() as temporary:
        passed = [checks[name](Path(temporary)) for name in sys.argv[1:] or checks]
    sys.exit(0 if all(passed) else 1)
