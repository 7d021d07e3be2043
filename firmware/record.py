"""Builds the reference firmware for a matrix, runs it on QEMU, and records a campaign.

Run it again after an interruption, and it goes on where it stopped.
"""

import argparse
import signal
import sys
from pathlib import Path

from recorder.campaign import Recording
from recorder.matrix import load_matrix
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from pqbudget.data.errors import InputError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="campaign's folder")
    parser.add_argument(
        "--matrix",
        type=Path,
        default=Path(__file__).with_name("matrix.toml"),
        metavar="FILE",
        help="combinations, links and runs (default: those of the bundled campaign)",
    )
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    try:
        matrix = load_matrix(options.matrix)
        with Progress(*columns, console=Console(stderr=True)) as progress:
            failures = Recording(matrix, options.out, progress).complete()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.", file=sys.stderr)
        return 130
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    if failures:
        print("Run the same command to try these again.", file=sys.stderr)
        return 1
    print(f"{options.out} is complete. Next: pqbudget ingest {options.out}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
