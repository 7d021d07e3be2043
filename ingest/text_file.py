"""Reads a text file of any size: a log, a map, or the output of several tools in one.

Runs are read a block at a time, so memory does not grow with them. Benchmarks and sizes are short,
and are read together from the blocks that hold them.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import BinaryIO, Protocol

from ..data.errors import InputError
from . import run_table, serial_log
from .benchmarks import liboqs, mbedtls, mlkem_native, openssl, pqm4, pqm4_table, tls_bench, wolfssl
from .benchmarks.prefixes import without_shared_prefix
from .blocks import line_too_long, text_blocks
from .faults import as_warnings
from .labels import labels_in_path
from .line_patterns import PatternReader
from .records import Blocks, Reading, Run, RunLabels
from .settings import ReadSettings
from .sizes.readers import read_map, read_summary
from .terminal import lines_ending_in_doubt, without_ci_stamps
from .unknown import unknown_text

_CAPTURE_NAME = re.compile(r"(?:^|[/\\])capture-\d{8}T\d{6}Z[^/\\]*\.log$")
_HARNESS_UNREAD = "[patterns] match this log, so the harness's lines in it are not read"
_TABLE_UNREAD = (
    "this CSV of runs is not read, as it may repeat the log's runs; move it to a file of its own"
)


class Reader(Protocol):
    """A module that reads one tool's output."""

    def recognises(self, text: str, name: str) -> bool:
        """Whether ``text`` holds this format. It must be quick: it sees every log."""

    def read(self, text: str, name: str) -> Reading:
        """The results in ``text``, which may hold other tools' lines too."""


BENCHMARK_READERS: tuple[Reader, ...] = (
    pqm4_table,
    wolfssl,
    tls_bench,
    mbedtls,
    liboqs,
    openssl,
    mlkem_native,
    pqm4,
)


class TextFile:
    """One file, and what its readers have found in it so far."""

    def __init__(self, stream: BinaryIO, name: str, settings: ReadSettings) -> None:
        self._stream, self._name, self._settings = stream, name, settings
        self._shortened: list[int] = []
        blocks = text_blocks(stream, self._shortened)
        self._head = _printed(next(blocks, (1, ""))[1])
        self._is_long = next(blocks, None) is not None
        self._readings: list[Reading] = []
        self._errors: list[InputError] = []
        self._tools: list[Reader] = []
        self._tool_lines: set[int] = set()
        self._doubtful_lines: set[int] = set()
        self._read_in_doubt: set[int] = set()
        self._warnings: list[str] = []
        self._has_runs = False

    def _blocks(self) -> Iterator[tuple[int, str]]:
        blocks = text_blocks(self._stream, self._shortened) if self._is_long else [(1, self._head)]
        return ((line, _printed(text) if self._is_long else text) for line, text in blocks)

    def batches(self) -> Iterator[Reading]:
        """The file's runs in batches. The last batch also holds all else, and the warnings."""
        name, groups = self._name, self._settings.groups
        text = self._text_of_other_tools()
        build = read_map(text, name, groups)
        self._read_benchmarks(text)
        if form := self._form_of_runs(beside_a_map=build is not None):
            yield from self._read_runs(form)
        readings = self._readings
        if build:
            readings.insert(0, build)
        else:
            try:
                readings += filter(None, [read_summary(text, name, groups)])
            except InputError as error:
                self._errors.append(error)
        statuses = (run.status for each in readings for run in each.runs)
        if self._shortened and not (self._has_runs or "ok" in statuses):
            raise line_too_long(self._shortened[0])
        if not readings and self._errors:
            raise self._errors[0]
        yield self._joined(readings) if readings else self._without_results()

    def _text_of_other_tools(self) -> str:
        """The file, in which the blocks that hold only runs are empty lines."""
        if not self._is_long or not self._form_of_runs(beside_a_map=False):
            return "".join(text for _, text in self._blocks())
        pieces, next_line, goes_on, is_map = [], 1, False, False
        for first_line, text in self._blocks():
            has_tool = any(tool.recognises(text, self._name) for tool in BENCHMARK_READERS)
            is_map = is_map or self._holds(read_map, text)
            has_tool = has_tool or is_map or self._holds(read_summary, text)
            if has_tool or goes_on:
                pieces += ["\n" * (first_line - next_line), text]
                next_line = first_line + text.count("\n")
            goes_on = has_tool
        return "".join(pieces)

    def _holds(self, read: Callable[..., Reading | None], text: str) -> bool:
        try:
            return read(text, self._name, self._settings.groups) is not None
        except InputError:
            return True

    def _read_benchmarks(self, text: str) -> None:
        """Each benchmark's reader takes its lines, and leaves the rest to the next."""
        self._doubtful_lines.update(lines_ending_in_doubt(text))
        for tool in BENCHMARK_READERS:
            if tool.recognises(text, self._name):
                self._tools.append(tool)
                try:
                    self._readings.append(self._noted(tool.read(text, self._name)))
                    self._tool_lines |= _lines_read(self._readings[-1])
                except InputError as error:
                    self._errors.append(error)
                text = self._without_benchmarks(text, 1)

    def _without_benchmarks(self, text: str, first_line: int) -> str:
        """``text`` with their results and headings blanked, so that line numbers still hold."""
        if not self._tools:
            return text
        return "\n".join(
            ""
            if number in self._tool_lines
            or (line and any(tool.recognises(line, "") for tool in self._tools))
            else line
            for number, line in enumerate(text.split("\n"), first_line)
        )

    def _form_of_runs(self, beside_a_map: bool) -> str | None:
        """Only one: two would describe the same handshakes, and count each twice."""
        name, patterns = self._name, None if beside_a_map else self._settings.patterns
        if patterns and any(patterns.recognises(text, name) for _, text in self._blocks()):
            return "patterns"
        if any(serial_log.is_from_the_port(text) for _, text in self._blocks()):
            return "port"
        if beside_a_map:
            return None
        head = _without_prefix(self._without_benchmarks(self._head, 1))
        if serial_log.recognises(head, name):
            return "saved"
        return "table" if run_table.recognises(head) else None

    def _read_runs(self, form: str) -> Iterator[Reading]:
        name, patterns, warnings = self._name, self._settings.patterns, dict[str, str]()
        blocks = self._blocks_of_runs(form, warnings)
        if patterns and form == "patterns":
            batches = PatternReader(patterns, name).read_blocks(blocks)
        elif form == "table":
            batches = run_table.read_blocks(blocks, name)
        else:
            batches = serial_log.read_blocks(blocks, name, on_the_port=form == "port")
        try:
            while not (log := self._noted(next(batches))).is_last:
                yield log
                self._has_runs = True
        except InputError as error:
            if self._has_runs:
                raise
            self._errors.insert(0, error)
            return
        # A logger may tag a benchmark's lines with [benchmark], which gives no real run.
        is_real = any(run.measurements or run.status != "cut-off" for run in log.runs)
        if is_real or self._has_runs or form == "patterns" or not self._tools:
            self._readings.insert(len(self._readings) if form == "table" else 0, log)
        self._warnings += [warnings[unread] for unread in sorted(warnings)]

    def _blocks_of_runs(self, form: str, warnings: dict[str, str]) -> Blocks:
        """The text for the reader of ``form``. ``warnings`` takes one for each form left unread."""
        head = self._without_benchmarks(self._head, 1) if form in ("saved", "table") else ""
        # The file's first lines show the prefix.
        lead = head[: head.rfind("\n", 0, 16_384) + 1]
        has_prefix = _without_prefix(head) != head
        for first_line, text in self._blocks():
            self._doubtful_lines.update(n + first_line - 1 for n in lines_ending_in_doubt(text))
            if "table" not in (form, *warnings) and (line := run_table.first_header_line(text)):
                warnings["table"] = f"line {first_line + line - 1}: {_TABLE_UNREAD}"
            if form != "patterns":
                text = self._without_benchmarks(text, first_line)
            elif serial_log.recognises(text, self._name):
                warnings["harness"] = _HARNESS_UNREAD
            if has_prefix:
                text = _without_prefix(lead + text).split("\n", lead.count("\n"))[-1]
            yield first_line, text

    def _noted(self, reading: Reading) -> Reading:
        if self._doubtful_lines:
            self._read_in_doubt |= self._doubtful_lines & _lines_read(reading)
        return reading

    def _joined(self, readings: list[Reading]) -> Reading:
        """The format is the first reader's. A broken part beside a good one becomes a warning."""
        whole, *others = readings
        if others:
            lines = list(map(_lines_read, readings))
            for reading, own in zip(readings, lines, strict=True):
                # One reader may take another tool's result for a garbled line of its own.
                foreign = {f"line {line}" for line in chain(*lines) if line not in own}
                reading.warnings = [w for w in reading.warnings if w.split(":")[0] not in foreign]
        for other in others:
            taken = _lines_read(whole)
            new = [run for run in other.runs if taken.isdisjoint(m.line for m in run.measurements)]
            whole.runs = sorted(whole.runs + new, key=lambda run: run.line)
            results = [row for row in other.primitives if row.line not in taken]
            whole.primitives = sorted(whole.primitives + results, key=lambda row: row.line)
            whole.sizes += other.sizes
            for key, value in other.totals.items():
                earlier = whole.totals.get(key)
                whole.totals[key] = value if earlier is None else earlier + (value or 0)
            whole.warnings += [each for each in other.warnings if each not in whole.warnings]
        for error in self._errors:
            where = f"line {error.line}: " if error.line else ""
            whole.warnings.append(f"{where}a part of the file is left out: {error.problem}")
        shortened = "this line is over the limit, so only its two ends were read"
        stray = "a stray byte follows the value, and may have been one of its digits"
        faults = [(line, shortened) for line in self._shortened]
        faults += [(line, stray) for line in sorted(self._read_in_doubt)]
        whole.warnings += self._warnings + as_warnings(faults)
        return whole

    def _without_results(self) -> Reading:
        """A recording of ``capture`` in which the board printed no result is one cut-off run."""
        if not _CAPTURE_NAME.search(self._name):
            raise unknown_text(self._head, self._name)
        note = "line 1: the board printed no known result; check its baud rate and its format"
        run = Run(1, "cut-off", [], RunLabels(**labels_in_path(self._name)), note=note)
        return Reading("capture", [run], warnings=[note])


def _printed(text: str) -> str:
    return without_ci_stamps(text).replace("\N{NO-BREAK SPACE}", " ")


def _without_prefix(text: str) -> str:
    """``text`` without whatever stands before each line of a saved log or a CSV of runs."""
    return without_shared_prefix(
        text, lambda line: serial_log.is_saved_result(line) or run_table.is_header(line)
    )


def _lines_read(reading: Reading) -> set[int]:
    """The numbers of the lines that gave a value."""
    measured = {each.line for run in reading.runs for each in run.measurements}
    return measured | {each.line for each in reading.primitives}
