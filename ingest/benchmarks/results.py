"""A benchmark's results: its printed numbers and units, and the lines that are unreadable."""

import math
from collections.abc import Mapping

from ...data.errors import InputError
from ..faults import Fault, as_warnings, shown
from ..records import Primitive, Reading

NUMBER = r"\d{1,20}(?:[.,]\d{1,12})?"
"""A pattern for a printed number. No benchmark groups digits, so a comma is a decimal mark."""

MS_IN = {"s": 1e3, "ms": 1.0, "us": 1e-3, "μs": 1e-3, "ns": 1e-6}
Metrics = Mapping[str, float | None]


def number(printed: str) -> float:
    """The value of text that matches ``NUMBER``."""
    return float(printed.replace(",", "."))


def bytes_in(unit: str, kilo: int = 1024) -> int:
    """The size of ``unit``. ``kilo`` is what the tool means by the K of KB."""
    if unit.casefold() in ("b", "bytes"):
        return 1
    base = 1024 if "i" in unit else kilo
    return int(base ** ("kmg".index(unit[0].casefold()) + 1))


def steps(printed: str) -> float:
    """A printed number in units of its last digit: the more, the more exact it is."""
    return float(printed.replace(",", "").replace(".", ""))


def most_exact(*ways: tuple[float, float]) -> float | None:
    """Of several ``(steps, value)`` pairs for one quantity, the value that is least rounded."""
    return max(ways)[1] if ways else None


class Results:
    """What one tool printed in the file called ``name``."""

    def __init__(self, format_name: str, tool: str, name: str) -> None:
        self.found = Reading(format_name, totals={"operations": 0, "throughputs": 0})
        self._tool, self._name = tool, name
        self._faults: set[Fault] = set()

    def add(
        self, line: int, algorithm: str, library: str, operation: str | None, metrics: Metrics
    ) -> None:
        """One result. A zero means that the tool did not measure, and is left out."""
        known = {key: value for key, value in metrics.items() if value and 0 < value < math.inf}
        if not known.keys() - {"executions"}:
            self.report(line, f"the result of {shown(algorithm)} is zero, so it was not measured")
            return
        for result in known.items():
            self.found.primitives.append(Primitive(algorithm, library, operation, *result, line))
        totals = self.found.totals
        kind = "throughputs" if any("_per_" in metric for metric in metrics) else "operations"
        totals[kind] = (totals[kind] or 0) + 1

    def report(self, line: int, problem: str) -> None:
        """Something about a line that the user must know."""
        self._faults.add((line, problem))

    def unreadable(self, line: int, text: str) -> None:
        """A line that looks like a result but cannot be read."""
        self.report(line, f"{shown(text)} is cut off or garbled")

    def reading(
        self, remedy: str = "Record the benchmark again, to its end.", has_verdicts: bool = False
    ) -> Reading:
        """The results in the order of their lines. A file without any is refused."""
        if not (self.found.primitives or self.found.runs or has_verdicts):
            line, problem = min(self._faults, default=(None, f"{self._tool} printed no result"))
            raise InputError(problem, remedy, self._name, line)
        self.found.primitives.sort(key=lambda row: row.line)
        self.found.warnings += as_warnings(sorted(self._faults))
        return self.found
