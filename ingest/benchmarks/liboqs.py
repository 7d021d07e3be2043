"""The table of liboqs's ``speed_kem``, ``speed_sig`` and ``speed_sig_stfl``."""

import re

from ...data.algorithms import canonical_name
from ..faults import shown
from ..records import Reading
from .names import operation_name
from .prefixes import benchmark_lines, recogniser, without_prefixes
from .results import MS_IN, NUMBER, Results, number

_HEADER = re.compile(r"Operation *\| *Iterations *\|(?=.*\): mean)")
_TIME = re.compile(r"time \((us|ns)\): mean", re.IGNORECASE)
_RULE = re.compile(r"[-:| ]*")
recognises = recogniser(_HEADER, "Iterations")


def read(text: str, name: str) -> Reading:
    """The mean time and cycles of each operation. A row without values names the algorithm."""
    results = Results("liboqs-speed", "liboqs's speed test", name)
    header: list[str] = []
    algorithm, seen = None, set[str]()
    for line, printed in enumerate(without_prefixes(benchmark_lines(text, name), _HEADER), 1):
        title, *cells = (cell.strip() for cell in printed.split("|"))
        if _HEADER.match(printed):
            header, algorithm = list(filter(None, cells)), None
        elif not header or not cells or _RULE.fullmatch(printed):
            continue
        elif not any(cells):
            algorithm, seen = canonical_name(title), set()
        elif (metrics := _metrics(header, list(filter(None, cells)))) is None:
            results.unreadable(line, " ".join(printed.split()))
            # The damaged row may have been the next algorithm's name.
            algorithm = algorithm if re.match(r"[a-z]+$", title) else None
        elif algorithm is None or title in seen:
            # An operation comes again only under another algorithm, whose name was lost.
            algorithm = None
            results.report(line, f"no algorithm's name stands above {shown(title)}")
        else:
            seen.add(title)
            results.add(line, algorithm, "liboqs", operation_name(title), metrics)
    return results.reading()


def _metrics(header: list[str], values: list[str]) -> dict[str, float] | None:
    """None for a damaged row. A build without a cycle counter ends in a more exact time, in ns."""
    if len(values) != len(header):
        return None
    metrics = {}
    for column, value in zip(header, values, strict=True):
        if "stdev" in column:
            continue
        if not re.fullmatch(NUMBER, value):
            return None
        if time := _TIME.search(column):
            metrics["time_ms"] = number(value) * MS_IN[time[1].lower()]
        elif column.startswith("CPU cycles"):
            metrics["cycles"] = number(value)
        elif column == "Iterations":
            metrics["executions"] = number(value)
    return metrics
