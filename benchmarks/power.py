"""The memory that a 1 GB power trace takes. Usage: python benchmarks/power.py [MB]"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PQBUDGET, run_once, verdict

LIMIT_MB = 500
SAMPLES_A_SECOND = 100_000
HANDSHAKE = range(20_000, 50_000)
HANDSHAKE_mC = 3.6


def write_trace(path: Path, size_B: float) -> int:
    """A synthetic PPK2 export with one handshake a second. Returns how many it holds."""
    rows = [
        f"@{sample // 100:03}.{sample % 100:02},"
        + ("12000.000,10000000" if sample in HANDSHAKE else f"{3 + sample % 7 / 10:.3f},00000000")
        for sample in range(SAMPLES_A_SECOND)
    ]
    second = "\n".join([*rows, ""]).encode()
    with path.open("wb") as file:
        file.write(b"Timestamp(ms),Current(uA),D0-D7\n")
        seconds = 0
        while file.tell() < size_B:
            seconds += 1
            file.write(second.replace(b"@", b"%d" % seconds))
    return seconds


def main() -> int:
    with TemporaryDirectory() as folder:
        path = Path(folder, "trace.csv")
        handshakes = write_trace(path, float(sys.argv[1]) * 1e6 if len(sys.argv) > 1 else 1e9)
        size_MB = path.stat().st_size / 1e6
        inspect = [*PQBUDGET, "inspect", str(path), "--format", "json"]
        found = json.loads(subprocess.run(inspect, capture_output=True, check=True).stdout)[0]
        if found["events"] != handshakes or abs(found["handshake_mC"] / HANDSHAKE_mC - 1) > 1e-6:
            sys.exit(f"wrong result: {found['events']} handshakes of {found['handshake_mC']} mC")
        ingest = [*PQBUDGET, "ingest", str(path), "--store", f"{folder}/store"]
        costs = {"inspect": run_once(inspect), "ingest": run_once(ingest)}
    holds = []
    for name, cost in costs.items():
        print(f"{name} of {size_MB:,.0f} MB: {cost.wall_s:.1f} s, {cost.cpu_s:.1f} s of CPU")
        holds.append(verdict(f"peak memory of {name}", cost.peak_MB, LIMIT_MB, " MB"))
    return 0 if all(holds) else 1


if __name__ == "__main__":
    sys.exit(main())
