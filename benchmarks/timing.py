"""Times whole commands, so that a benchmark can report ratios from one run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

PQBUDGET = (sys.executable, "-m", "pqbudget")


@dataclass(frozen=True)
class Cost:
    """What a command took."""

    wall_s: float
    cpu_s: float
    peak_MB: float


def run_once(command: Sequence[str | Path], statuses: Sequence[int] = (0,)) -> Cost:
    """Run ``command`` silently. Any exit status but ``statuses`` ends the benchmark."""
    start_s = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - start_s
    process.returncode = os.waitstatus_to_exitcode(wait_status)
    if process.returncode not in statuses:
        sys.exit(f"exit status {process.returncode} from: {' '.join(map(str, command))}")
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def typical(measure: Callable[[], Cost], repeats: int = 3) -> Cost:
    """The median times and the highest peak of several runs."""
    costs = [measure() for _ in range(repeats)]
    return Cost(
        statistics.median(cost.wall_s for cost in costs),
        statistics.median(cost.cpu_s for cost in costs),
        max(cost.peak_MB for cost in costs),
    )


def verdict(what: str, figure: float, limit: float, unit: str = "×") -> bool:
    """Print a figure beside its limit, and return whether it holds."""
    holds = figure <= limit
    print(f"{'ok  ' if holds else 'MISS'} {what}: {figure:.2f}{unit} (at most {limit:g}{unit})")
    return holds
