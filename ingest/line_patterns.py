"""Runs and benchmarks from a firmware's own lines, as ``[patterns]`` describes them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import regex

from ..data.algorithms import canonical_name
from ..data.errors import InputError, suggest
from .benchmarks.names import operation_name, scheme_in_path
from .faults import Fault, as_warnings, shown
from .labels import LABELS, labels_in_path, lacks_unit, ms_in_unit, standard_metric
from .records import Blocks, Primitive, Reading
from .run_builder import RunBuilder, parse_value
from .terminal import clean_lines, is_boot_banner

_KEYS = ("lines", "start", "ok", "failed")
_TIME_A_LINE_S = 1.0
_LONGEST_LINE = 4_000
_FIELD = re.compile(r"\{([A-Za-z_]\w*|)\}")
_END_OF_VALUE = r"(?=[.,;:)\]]?(?:\s|$)|[,;](?!\d))"
_TIMES = {"handshake_ms", "cycles_connect"}
_BENCHMARK_LABELS = {"algorithm", "implementation", "operation"}
_EXAMPLE = 'lines = ["handshake took {handshake_ms} ms"]'

Patterns = tuple[regex.Pattern[str], ...]


@dataclass(frozen=True)
class LinePatterns:
    """What a firmware prints: its values, and the lines that start and end a run."""

    lines: Patterns = ()
    start: Patterns = ()
    ok: Patterns = ()
    failed: Patterns = ()

    @classmethod
    def from_table(cls, table: object) -> Self:
        """Check and compile the ``[patterns]`` table of a campaign.toml."""
        if not isinstance(table, Mapping):
            raise InputError("[patterns] must be a table", f"Write [patterns], then {_EXAMPLE}.")
        compiled = {}
        for key, given in table.items():
            if key not in _KEYS:
                raise InputError(f"[patterns] has no key {key!r}", suggest(key, _KEYS))
            sources = given if isinstance(given, list) else [given]
            if not all(isinstance(source, str) and source.strip() for source in sources):
                remedy = f"Give one quoted pattern or a list, as in {_EXAMPLE}."
                raise InputError(f"patterns.{key} must hold text", remedy)
            compiled[key] = tuple(_compile(source, key) for source in sources)
        patterns = cls(**compiled)
        if patterns.metric_names() <= {*LABELS, *_BENCHMARK_LABELS, "run"}:
            raise InputError("[patterns] names no metric", f"Add one, as in {_EXAMPLE}.")
        return patterns

    def metric_names(self) -> set[str]:
        """Every value and label that a pattern names."""
        patterns = self.start + self.lines + self.failed + self.ok
        return {standard_metric(name).name for each in patterns for name in each.groupindex}

    def recognises(self, text: str, name: str) -> bool:
        """Whether a line of ``text`` gives a value or a verdict."""
        telling = [each for each in self.start if each.groupindex]
        patterns = (*telling, *self.lines, *self.failed, *self.ok)
        lines = enumerate(clean_lines(text, name), 1)
        return any(_matches(patterns, line, name, number) for number, line in lines if line)


class PatternReader:
    """Reads a log with the user's patterns, a block at a time."""

    def __init__(self, patterns: LinePatterns, name: str) -> None:
        self._patterns, self._name = patterns, name
        self._unfinished = "reset" if patterns.ok else "ok"
        self._builder = RunBuilder(labels_in_path(name), self._unfinished)
        # With a start line, values may follow the verdict, so the run stays open.
        self._verdict: tuple[str, int] | None = None
        self._is_below: dict[str, bool] = {}
        self._names = patterns.metric_names()
        self._benchmark = _Benchmark(name) if "operation" in self._names else None

    def read_blocks(self, blocks: Blocks) -> Iterator[Reading]:
        """The runs, in batches. The last one has the benchmarks and the warnings."""
        for first_line, text in blocks:
            if runs := self._builder.take_runs():
                yield self._checked(Reading("line-patterns", runs, is_last=False))
            for number, line in enumerate(clean_lines(text, self._name), first_line):
                if line:
                    self._read_line(line, number)
        self._end_run()
        self._builder.close("cut-off" if self._patterns.ok else "ok")
        reading = self._checked(self._builder.reading("line-patterns", self._name))
        if self._benchmark:
            reading.primitives = self._benchmark.results
            reading.warnings += as_warnings(self._benchmark.faults)
        if not (reading.runs or reading.primitives):
            remedy = "Compare [patterns] in campaign.toml with what the board prints."
            raise InputError("no pattern finds a value", remedy, self._name)
        yield reading

    def _checked(self, reading: Reading) -> Reading:
        """Without a line for success, a run that lacks its time was cut off."""
        times = self._names & _TIMES
        for run in () if self._patterns.ok else reading.runs:
            metrics = {each.metric for each in run.measurements}
            if run.status == "ok" and not (metrics & times if times else metrics):
                run.status = "cut-off"
        return reading

    def _read_line(self, line: str, number: int) -> None:
        patterns, builder = self._patterns, self._builder
        start, values, failed, ok = (
            _matches(group, line, self._name, number)
            for group in (patterns.start, patterns.lines, patterns.failed, patterns.ok)
        )
        fields = {
            key: text.strip()
            for match in (*start, *values, *failed, *ok)
            for key, text in match.groupdict().items()
            if text is not None
        }
        if self._benchmark and self._benchmark.takes(fields, number):
            return
        if start:
            self._end_run()
            builder.start(number)
        elif is_boot_banner(line):
            self._end_run()
            builder.boot(number, self._unfinished)
        named = {standard_metric(key): text for key, text in fields.items()}
        if self._opens_a_run([metric.name for metric in named]):
            self._verdict = self._verdict or (self._unfinished, number)
            self._end_run()
        for metric, text in named.items():
            value = parse_value(text)
            builder.check_comma(metric.name, text, number)
            builder.add(metric.name, text, number, value and value * metric.factor)
        if failed or ok:
            builder.note(line if failed else "", number)
            if failed or not self._verdict:
                self._verdict = "failed" if failed else "ok", number
            if not patterns.start:
                self._end_run()

    def _opens_a_run(self, names: list[str]) -> bool:
        """Whether a line repeats a name of the current run, or is a banner over the next runs.

        A label that first appears below the values of an unfinished run is printed that way.
        """
        builder = self._builder
        if any(map(builder.holds, names)):
            return True
        is_open = not builder.first_runs or bool(self._patterns.ok and not self._verdict)
        labels = [name for name in names if name in LABELS]
        for label in labels:
            self._is_below.setdefault(label, builder.has_values and is_open)
        return builder.has_values and not all(self._is_below[label] for label in labels)

    def _end_run(self) -> None:
        if self._verdict:
            self._builder.end(*self._verdict)
            self._verdict = None


class _Benchmark:
    """Results of single algorithms. A name holds for later lines, so a banner may give it."""

    def __init__(self, name: str) -> None:
        self.results: list[Primitive] = []
        self.faults: list[Fault] = []
        scheme = scheme_in_path(name)
        self._labels = {"algorithm": scheme.algorithm} if scheme else {}

    def takes(self, fields: dict[str, str], line: int) -> bool:
        """Record the line if it is the benchmark's, and not a handshake's."""
        if not fields.keys() & {*_BENCHMARK_LABELS, "cycles", "time_ms", "time_us", "time_s"}:
            return False
        labels = self._labels
        labels |= {key: fields[key] for key in _BENCHMARK_LABELS & fields.keys()}
        for metric, text in fields.items():
            if metric in (*_BENCHMARK_LABELS, "run"):
                continue
            value = parse_value(text)
            if not value or value < 0:
                self.faults.append((line, f"{metric} must be a number above 0, not {shown(text)}"))
            elif not labels.keys() >= {"algorithm", "operation"}:
                self.faults.append((line, "no line so far names the algorithm and the operation"))
            else:
                if factor := ms_in_unit(metric):
                    metric, value = "time_ms", value * factor
                names = canonical_name(labels["algorithm"]), labels.get("implementation")
                operation = operation_name(labels["operation"])
                self.results.append(Primitive(*names, operation, metric, value, line))
        return True


def _matches(patterns: Patterns, line: str, name: str, number: int) -> list[regex.Match[str]]:
    found = []
    for pattern in patterns:
        try:
            found.append(pattern.search(line[-_LONGEST_LINE:], timeout=_TIME_A_LINE_S))
        except (TimeoutError, MemoryError):
            problem = f"the pattern {shown(pattern.pattern)} takes too long on this line"
            remedy = "Remove nested repeats such as (a+)+ from it, or use a template."
            raise InputError(problem, remedy, name, number) from None
    return [match for match in found if match]


def _compile(source: str, key: str) -> regex.Pattern[str]:
    where = f"the pattern {shown(source)} in patterns.{key}"
    try:
        expression = source if "(?" in source else _from_template(source.strip())
        # The standard library refuses the huge repeats and recursion that would exhaust memory.
        re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", expression))
        if re.search(r"\{\d*,?\d{4,}\}|\}\)*\{\d", expression):
            raise re.error("a repeat count is too large or nested")
        pattern = regex.compile(expression)
    except (re.error, regex.error, OverflowError, RecursionError) as error:
        remedy = "Correct the regular expression, and use each name once."
        raise InputError(f"{where} is not valid: {error}", remedy) from None
    if key == "lines" and not pattern.groupindex:
        remedy = f"Mark the value with {{name}} or (?P<name>...), as in {_EXAMPLE}."
        raise InputError(f"{where} names no value", remedy)
    if unitless := next(filter(lacks_unit, pattern.groupindex), None):
        remedy = "Call it handshake_ms, handshake_s, handshake_us or handshake_cycles."
        raise InputError(f"{unitless!r} in {where} has no unit", remedy)
    return pattern


def _from_template(template: str) -> str:
    """``took {x} ms`` as a regular expression. A field is one word; ``{}`` skips one."""
    parts = _FIELD.split(template)
    expression = r"(?<!\w)" if re.match(r"\w", parts[0]) else "" if parts[0] else r"(?<!\S)"
    for index, part in enumerate(parts):
        if index % 2:
            expression += rf"(?P<{part}>\S+?)" if part else r"\S+?"
            continue
        for piece in re.split(r"(\s+)", part):
            after_mark = re.search(r"[:=,]$", expression)
            before_unit = expression.endswith("?)") and part.strip()
            blank = r"\s*" if after_mark or before_unit else r"\s+"
            expression += blank if piece.isspace() else re.escape(piece)
    if not parts[-1]:
        return expression + _END_OF_VALUE
    return expression + (r"(?!\w)" if re.search(r"\w$", template) else "")
