"""Times ``ingest`` and ``tables`` against a bare loop that reads the same files.

python benchmarks/ingest.py                 117,000 synthetic logs
python benchmarks/ingest.py --folder DIR    a campaign of your own
python benchmarks/ingest.py --scaling       also ten times the files (5 GB of scratch space)
python benchmarks/ingest.py --cold          every command reads the logs from the disk (Linux)

Where only the smaller campaign stays in the page cache, --scaling sets the disk against memory,
as its bare loop then shows. Add --cold, or point TMPDIR at a tmpfs.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PQBUDGET, Cost, run_once, typical, verdict

BARE_LOOP = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        with open(os.path.join(folder, name), "rb") as file:
            file.read()
"""
GENERATE = """
import sys
sys.path.insert(0, sys.argv[1])
from support.campaigns import write_campaign
write_campaign(sys.argv[2], runs=int(sys.argv[3]))
"""


def generate(folder: Path, runs: int) -> Path:
    tests = Path(__file__).resolve().parents[1] / "tests"
    run_once([sys.executable, "-c", GENERATE, tests, folder, str(runs)])
    return folder


def drop_from_page_cache(folder: Path) -> None:
    os.sync()
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(folder: Path, store: Path, repeats: int, cold: bool) -> dict[str, Cost]:
    """The cost of each command."""
    bare = [sys.executable, "-c", BARE_LOOP, folder]
    ingest = [*PQBUDGET, "ingest", folder, "--store", store]

    def first_ingest() -> Cost:
        shutil.rmtree(store, ignore_errors=True)
        return run_once(ingest)

    commands = {
        "bare loop": lambda: run_once(bare),
        "ingest": first_ingest,
        "tables": lambda: run_once([*PQBUDGET, "tables", "--store", store]),
        "re-ingest": lambda: run_once(ingest),
    }
    if not cold:
        run_once(bare)
    # In turns, so that a change in the machine's load meets every command alike.
    taken: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, run in commands.items():
            if cold and name != "tables":
                drop_from_page_cache(folder)
            taken[name].append(run())
    costs = {name: typical(each.pop, repeats) for name, each in taken.items()}
    print(f"{sum(path.is_file() for path in folder.rglob('*')):,} files")
    for name, cost in costs.items():
        print(f"  {name:9} {cost.wall_s:6.2f} s, {cost.cpu_s:6.2f} s CPU, {cost.peak_MB:4.0f} MB")
    return costs


def whole_s(costs: dict[str, Cost]) -> float:
    return costs["ingest"].wall_s + costs["tables"].wall_s


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path, help="a campaign to use instead of a synthetic one")
    parser.add_argument("--runs", type=int, default=1000, help="runs a combination and network")
    parser.add_argument("--scaling", action="store_true", help="also time ten times the runs")
    parser.add_argument("--cold", action="store_true", help="keep the logs out of the page cache")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if options.folder and options.scaling:
        parser.error("--scaling makes its own campaigns, so leave out --folder")
    with TemporaryDirectory() as scratch:
        store = Path(scratch, "store")
        folder = options.folder or generate(Path(scratch, "campaign"), options.runs)
        costs = measure(folder, store, options.repeats, options.cold)
        bare_s = costs["bare loop"].wall_s
        holds = [
            verdict("ingest and tables against the bare loop", whole_s(costs) / bare_s, 3),
            verdict("tables alone", costs["tables"].wall_s / bare_s, 1),
            verdict("unchanged re-ingest", costs["re-ingest"].wall_s / bare_s, 2),
        ]
        if options.scaling:
            large = measure(generate(folder, 10 * options.runs), store, 1, options.cold)
            peak_MB = max(cost.peak_MB for cost in large.values())
            holds += [
                verdict("ten times the files", whole_s(large) / whole_s(costs), 12),
                verdict("their peak memory", peak_MB, 1000, " MB"),
            ]
    return all(holds)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
