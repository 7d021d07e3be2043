"""Gathers a log's lines into runs, whatever the log's format."""

import re
from collections.abc import Mapping
from functools import lru_cache

from ..data.errors import InputError
from .delimited import has_doubtful_comma, parse_number
from .faults import Fault, as_warnings, shown
from .labels import LABELS, canonical_label, metric_alias
from .records import Measurement, Reading, Run, RunLabels

LARGEST_COUNT = 2**64

_WHOLE = re.compile(
    r"(?:cycles|ticks|bytes|instructions|rom_size)_|(?:peak_mem|peak_stack|elf_text_size)\b"
    r"|.*_(?:cycles|instructions|B)$"
)
_COUNTED = re.compile(_WHOLE.pattern + r"|.*_(?:ms|us|mJ)$")
_OF_THE_BUILD = ("rom_size_", "elf_text_size")
_HEXADECIMAL = re.compile(r"-?0[xX][0-9a-fA-F]{1,16}")
_NOTES_KEPT = 10


@lru_cache(maxsize=4096)
def is_counted(metric: str) -> bool:
    """Whether ``metric`` is a count, size or duration, which must be a number, 0 or more."""
    return _COUNTED.match(metric) is not None or metric_alias(metric) is not None


def is_whole(metric: str) -> bool:
    """Whether ``metric`` counts bytes, cycles or the like, of which a run has no fractions."""
    alias = metric_alias(metric)
    return _WHOLE.match(alias.name if alias else metric) is not None


def parse_value(text: str, mark: str = ".") -> float | None:
    """A number as a board prints it, in decimal or hexadecimal."""
    value = parse_number(text, mark)
    return float(int(text, 16)) if value is None and _HEXADECIMAL.fullmatch(text) else value


def _under_standard_names(measurements: list[Measurement]) -> list[Measurement]:
    """An alias stays as printed where the run has the standard name as well."""
    if not any(metric_alias(each.metric) for each in measurements):
        return measurements
    taken = {each.metric for each in measurements}
    renamed = []
    for each in measurements:
        if (alias := metric_alias(each.metric)) and alias.name not in taken:
            taken.add(alias.name)
            value = each.value and each.value * alias.factor
            renamed.append(each._replace(metric=alias.name, value=value))
        else:
            renamed.append(each)
    return renamed


class RunBuilder:
    """Takes a log's events in order. ``runs`` holds those that have ended, until they are taken.

    A name that comes twice without an end in between closes the earlier run with the status
    ``on_repeat``. Labels hold until a later run changes them.
    """

    def __init__(
        self, labels: Mapping[str, str | None] | None = None, on_repeat: str = "reset"
    ) -> None:
        self.runs: list[Run] = []
        self.first_runs: list[Run] = []
        self.has_good_run = False
        self._default_labels = dict(labels or {})
        self._printed_labels: dict[str, str | None] = {}
        self._on_repeat = on_repeat
        self._faults: list[Fault] = []
        self._spoilt: list[Fault] = []
        self._booted_at: int | None = None
        self._carried_sizes: list[Measurement] = []
        self._clear()

    def _clear(self) -> None:
        self._first_line: int | None = None
        self._under_way = self._is_started = False
        self._names: set[str] = set()
        self._measurements: list[Measurement] = []
        self._notes: list[str] = []
        self._number: int | None = None
        self._fault: Fault | None = None

    def _touch(self, line: int) -> None:
        self._first_line = self._first_line or line
        self._booted_at = None

    def holds(self, name: str) -> bool:
        """Whether the current run has the label or metric ``name`` already."""
        return name in self._names

    @property
    def has_values(self) -> bool:
        """Whether the current run has a metric already."""
        return bool(self._measurements)

    def add(self, name: str, text: str, line: int, value: float | None = None) -> None:
        """A label or a metric. ``value`` stands in for ``text`` where the caller has parsed it."""
        if name in self._names:
            self.end(self._on_repeat, line)
        self._touch(line)
        self._names.add(name)
        self._under_way |= not name.startswith(_OF_THE_BUILD)
        if name in LABELS:
            if name == "auth" and "client_auth" not in self._names:
                self._printed_labels.pop("client_auth", None)
            self._printed_labels[name] = canonical_label(name, text)
        elif name == "run" and text.isascii() and text.isdigit() and len(text) < 10:
            self._number = int(text)
        else:
            value = parse_value(text) if value is None else value
            if (value is None or not 0 <= value <= LARGEST_COUNT) and is_counted(name):
                kind = "not a number" if value is None else "negative or too large"
                self.malformed(f"the value {shown(text)} of {shown(name)} is {kind}", line)
                value = None
            self._measurements.append(Measurement(name, value, text, line))

    def check_comma(self, name: str, text: str, line: int) -> None:
        """For a value on a line of its own, where no table shows what its comma means."""
        if has_doubtful_comma(text) and not is_whole(name):
            self.warn(f"the comma in {shown(text)} is taken to group thousands", line)

    def malformed(self, problem: str, line: int) -> None:
        """A line that should hold a result but cannot be read. Its run cannot be ok."""
        self._touch(line)
        self._under_way = True
        self._fault = self._fault or (line, problem)
        self._faults.append((line, problem))

    def warn(self, problem: str, line: int) -> None:
        """A damaged line that spoils none of the run's values for certain."""
        self._faults.append((line, problem))

    def note(self, text: str, line: int) -> None:
        """Something that the board said about the run."""
        self._touch(line)
        self._under_way = True
        if text and len(self._notes) < _NOTES_KEPT:
            self._notes.append(text)

    def start(self, line: int) -> None:
        """A line that opens a run, and so closes any before it. Labels alone are its banner."""
        if self._is_started or (self._under_way and self._measurements):
            self.end(self._on_repeat, line)
        self._is_started = True
        self.note("", line)

    def boot(self, line: int, status: str = "reset") -> None:
        """The board has started, perhaps in the middle of a run."""
        if self._under_way:
            self.end(status, line)
        elif self._booted_at is not None:
            self._faults.append((self._booted_at, "the board started, then reset with no result"))
        self._booted_at = line

    def end(self, status: str, line: int) -> None:
        """Close the current run. Sizes describe the build, so they outlast a reset."""
        carried = [size for size in self._carried_sizes if size.metric not in self._names]
        measurements, self._carried_sizes = carried + self._measurements, []
        if status == "reset" and self._under_way:
            self._carried_sizes = [m for m in measurements if m.metric.startswith(_OF_THE_BUILD)]
            measurements = [m for m in measurements if not m.metric.startswith(_OF_THE_BUILD)]
        if self._fault:
            self._notes.append(f"line {self._fault[0]}: {self._fault[1]}")
            if status == "ok":
                status = "failed"
                self._spoilt.append(self._fault)
        named = {key: value for key, value in self._printed_labels.items() if value}
        labels, note = RunLabels(**self._default_labels | named), "; ".join(self._notes) or None
        values = _under_standard_names(measurements)
        self.runs.append(Run(self._first_line or line, status, values, labels, self._number, note))
        self.has_good_run |= status == "ok"
        if len(self.first_runs) < 2:
            self.first_runs.append(self.runs[-1])
        self._clear()
        self._booted_at = None

    def take_runs(self) -> list[Run]:
        """Hand over the ended runs, except the last: later lines may still add to it."""
        taken, self.runs = self.runs[:-1], self.runs[-1:]
        return taken

    def close(self, status: str = "cut-off", any_order: bool = False) -> None:
        """The log is over. A run that is still open gets ``status``.

        Sizes after the last run belong to it. With ``any_order`` so do other new metrics.
        """
        last = self.runs[-1] if self.runs else None
        if self._first_line is None:
            if last:
                last.measurements += self._carried_sizes
            return
        trails = not self._under_way or (
            any_order and not self._notes and not self._fault and last and last.status == "ok"
        )
        trailing = _under_standard_names(self._measurements)
        names = self._names | {each.metric for each in trailing}
        if last and trails and names.isdisjoint(m.metric for m in last.measurements):
            last.measurements += trailing
            self._clear()
        else:
            self.end(status, self._first_line)

    def reading(self, format_name: str, name: str) -> Reading:
        """The closed log. It is refused if a malformed line has spoilt every good run."""
        if self._spoilt and not self.has_good_run:
            line, problem = self._spoilt[0]
            raise InputError(problem, "Correct the line, or record the run again.", name, line)
        warnings = as_warnings(self._faults)
        if self._spoilt:
            warnings.append(f"runs counted as failed for a malformed line: {len(self._spoilt):,}")
        return Reading(format_name, runs=self.runs, warnings=warnings)
