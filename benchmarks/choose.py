"""`choose` and `plan` against one `predict` of the same scenario, as whole commands.

The ratios are of CPU time, which other load on the machine hardly changes. `--released PROGRAM`
also times `predict` against that of an installed release.
"""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import tomli_w
from scenarios import Tables, random_scenario
from timing import PQBUDGET, Cost, run_once, typical, verdict

from pqbudget import load_scenario
from pqbudget.planner.search.space import search_space

SCENARIOS = 40
MOST_MB = 300
MOST_RATIO = {"choose": 10, "plan": 5}
SIGNATURES = [
    *("ML-DSA-44", "ML-DSA-65", "ML-DSA-87", "Falcon-512", "Falcon-1024", "MAYO-1", "MAYO-3"),
    *("SLH-DSA-SHA2-128s", "SLH-DSA-SHA2-128f", "SLH-DSA-SHAKE-128s"),
]
FIVE_THOUSAND = {
    "protocol": "tls13",
    "kex": ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024", "X25519MLKEM768", "HQC-1"],
    "auth": SIGNATURES,
    "ca": SIGNATURES,
    "client_auth": SIGNATURES[:5],
}
ONE = {"protocol": "tls13", "kex": "ML-KEM-768", "auth": "ML-DSA-44", "client_auth": "ML-DSA-44"}
BUDGET = {"ram_KiB": 64, "flash_KiB": 160, "handshake_s": 30, "battery_years": 10, "data_MB": 500}


def cost_of(folder: Path, tables: Tables, *words: str, repeats: int = 1) -> Cost:
    """What a command takes on a scenario. It may pass or fail."""
    path = folder / "scenario.toml"
    path.write_text(tomli_w.dumps(tables))
    command = [*PQBUDGET, *words, path, "--store", folder / "store"]
    return typical(lambda: run_once(command, (0, 1)), repeats)


def random_scenarios(folder: Path, seeds: Sequence[int]) -> list[bool]:
    """The slowest `choose` and `plan`, and the most memory that either takes."""
    ratios: dict[str, list[float]] = {name: [] for name in MOST_RATIO}
    peak_MB = 0.0
    for seed in seeds:
        tables = random_scenario(seed)
        one = cost_of(folder, tables, "predict")
        for name, found in ratios.items():
            cost = cost_of(folder, tables, name)
            found.append(cost.cpu_s / one.cpu_s)
            peak_MB = max(peak_MB, cost.peak_MB)
        each = ", ".join(f"{name} {found[-1]:.1f}×" for name, found in ratios.items())
        print(f"     seed {seed}: predict {one.cpu_s:.2f} s, {each}", flush=True)
    slowest = [
        verdict(f"the slowest {name} of {len(seeds)}", max(found), MOST_RATIO[name])
        for name, found in ratios.items()
    ]
    return [*slowest, verdict("their memory", peak_MB, MOST_MB, " MB")]


def all_rows(folder: Path, loss_pct: float, limit: float) -> bool:
    """With JSON, a search predicts, ranks and writes every row."""
    product = {"network": {"preset": "nb-iot", "loss_pct": loss_pct}, "budget": BUDGET}
    assert search_space(load_scenario({"handshake": FIVE_THOUSAND})).size == 5000
    one, search = (
        cost_of(folder, product | {"handshake": handshake}, name, "--format", "json", repeats=3)
        for name, handshake in (("predict", ONE), ("choose", FIVE_THOUSAND))
    )
    return verdict(f"all rows of 5,000, {loss_pct:g}% loss", search.cpu_s / one.cpu_s, limit)


def against_release(folder: Path, program: str) -> bool:
    """On a scenario with only the keys that the release knows."""
    path = folder / "released.toml"
    path.write_text(tomli_w.dumps({"handshake": ONE, "network": {"preset": "nb-iot"}}))
    commands = [[*words, "predict", path] for words in (PQBUDGET, [program])]
    now, then = (typical(partial(run_once, command), 5) for command in commands)
    return verdict("predict against the release's", now.cpu_s / then.cpu_s, 1.5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=range(SCENARIOS))
    parser.add_argument("--released", metavar="PROGRAM")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        results = random_scenarios(folder, arguments.seeds)
        results += [all_rows(folder, 0, limit=6), all_rows(folder, 2, limit=10)]
        if arguments.released:
            results.append(against_release(folder, arguments.released))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
