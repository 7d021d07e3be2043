"""Kills ``ingest`` at 100 random moments, and checks that the store is whole after each.

Every ingest changes all files of the one before, so a store that held a part of it would show. It
then has enough small segments to compact them.
"""

import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from timing import PQBUDGET, run_once, verdict

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data.store.schema import STORED
from pqbudget.data.store.writer import MOST_SMALL_SEGMENTS

KILLS = 100
FILES = 5_000


def write_logs(folder: Path, first_value: int, files: int = FILES) -> None:
    folder.mkdir(exist_ok=True)
    for run in range(files):
        verdict_line = f"CMD_finish_success,{'y' if run % 10 else 'n'}"
        (folder / f"{run}.txt").write_text(f"cycles_connect,{first_value + run}\n{verdict_line}\n")


def fingerprint(store: Path) -> list[Any]:
    opened = open_store(store)
    return [opened.rows(f"SELECT count(*), sum(hash(t)) FROM {view} AS t") for view in STORED]


def main() -> bool:
    moments = random.Random(1)
    outcomes: Counter[str] = Counter()
    with TemporaryDirectory() as scratch:
        logs, start, store = (Path(scratch, name) for name in ("logs", "start", "store"))
        write_logs(logs, 1_000_000)
        ingest_paths(logs, start)
        for job in range(MOST_SMALL_SEGMENTS + 1):
            write_logs(folder := Path(scratch, f"job{job}"), job, files=1)
            ingest_paths(folder, start, "logs")
        write_logs(logs, 2_000_000)
        ingest: list[str | Path] = [*PQBUDGET, "ingest", logs, "--store", store]
        shutil.copytree(start, store)
        duration_s = run_once(ingest).wall_s
        old, new = fingerprint(start), fingerprint(store)
        if len(list(store.glob("runs/*"))) != 1:
            sys.exit("the ingest did not compact the store")
        for _ in range(KILLS):
            shutil.rmtree(store)
            shutil.copytree(start, store)
            process = subprocess.Popen(ingest, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            time.sleep(moments.uniform(0.3, 1.0) * duration_s)
            process.kill()
            process.wait()
            try:
                state = fingerprint(store)
                ingest_paths(logs, store)
                whole = state in (old, new) and fingerprint(store) == new
            except InputError:
                whole = False
            outcomes["broken" if not whole else "as before" if state == old else "committed"] += 1
    print(dict(outcomes))
    return verdict(f"stores broken by {KILLS} kills", outcomes["broken"], 0, "")


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
