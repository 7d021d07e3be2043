"""Times `validate` against one `predict`, as whole commands. Run it on an idle machine."""

import os
import sys
from pathlib import Path

from timing import PQBUDGET, run_once, typical, verdict

METER = Path(__file__).parents[1] / "examples" / "meter.toml"


def main() -> None:
    predict = typical(lambda: run_once([*PQBUDGET, "predict", METER], statuses=(0, 1)), repeats=5)
    validate = typical(lambda: run_once([*PQBUDGET, "validate"]))
    print(
        f"predict {predict.wall_s:.2f} s; validate {validate.wall_s:.2f} s, {os.cpu_count()} cores"
    )
    print(f"     in CPU time: {validate.cpu_s / predict.cpu_s:.1f}×, in {validate.peak_MB:.0f} MB")
    sys.exit(not verdict("validate over predict", validate.wall_s / predict.wall_s, 10))


if __name__ == "__main__":
    main()
