"""pqm4's serial output, its result files, and the host's log that embeds them.

The board never prints the scheme's name: it comes from the path or from the host's lines.
"""

import re
from collections import Counter

from ...data.algorithms import canonical_name
from ..delimited import parse_number
from ..faults import shown
from ..records import Primitive, Reading
from ..terminal import is_boot_banner
from . import names
from .names import Scheme
from .prefixes import benchmark_lines, candidates, without_prefixes
from .results import Results

_METRICS = {"cycles": "cycles", "hash cycles": "hash_cycles", "stack usage": "stack_B"}
_SIZES = {".text": "text_B", ".data": "data_B", ".bss": "bss_B", ".total": "code_B"}
_USUAL = r"keypair|key ?gen|encaps|decaps|sign|verify"
_LABEL = re.compile(
    rf"(?:(?P<usual>{_USUAL}) (?P<what>hash cycles|cycles|stack usage)\b ?:?"
    r"|(?P<section>\.(?:text|data|bss|total)) bytes:"
    r"|(?P<other>[\w -]{1,60}) cycles:)\s*(?P<value>.*)",
    re.IGNORECASE,
)
_VERDICT = re.compile(
    r"(?:^|Failed!,)(?:(?P<good>OK KEYS|Signature valid!)|(?P<bad>ERROR\b(?!:).{0,80}))$"
)
_BOUNDARY = re.compile(r"[+#]|={4,}")
_HEADING = re.compile(r"(?<!=)={8,}$|(?:OK KEYS|Signature valid!)$")
# A plain word before a label is part of the operation's name, as in "masked sign cycles:".
_ROW = re.compile(
    rf"(?<![\w-])(?<![a-z] )(?:(?:{_USUAL}) (?:hash cycles|cycles|stack usage)|\.text bytes:)"
)
_HOST_LINE = re.compile(
    r"INFO: (?:Runn+ing|Benchmarking|Building|Measuring) (\S{1,60}) - (\S{1,60})(?: |$)"
)
_HOST_VERDICT = re.compile(
    r"(?:INFO|ERROR): Test \S{1,60} - \S{1,60}(?: - \w+)? (Successful|Failed)"
)


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` holds one of pqm4's labels or verdicts, or lies in its result folders."""
    folders = "crypto_" in name and names.PQM4_FOLDERS.search(name.replace("\\", "/"))
    if folders and names.PQM4_RESULT_NAME.fullmatch(folders[3]):
        return True
    hints = " cycles", " usage", "bytes:", " KEYS", "Signature ", ": Test "
    return any(map(_is_pqm4, candidates(text, *hints)))


def _is_pqm4(line: str) -> bool:
    start = _ROW.search(line)
    label = _LABEL.fullmatch(line, start.start() if start else 0)
    if label and not label["other"] and (not label["value"] or label["value"][0].isdigit()):
        return True
    verdicts = "OK KEYS", "ERROR KEYS", "Signature valid!", "did not verify correctly!"
    return line.endswith(verdicts) or _HOST_VERDICT.search(line) is not None


def read(text: str, name: str) -> Reading:
    """Each value of each iteration. Those of a failed iteration start with ``failed_``."""
    parser = _Parser(name)
    whole_lines = benchmark_lines(text, name)
    lines = without_prefixes(whole_lines, _HEADING, _ROW)
    for number, (whole, line) in enumerate(zip(whole_lines, lines, strict=True), 1):
        parser.take_host_line(whole)
        if line:
            parser.take(line, number, is_unfinished=number == len(lines))
    return parser.finish()


class _Parser:
    def __init__(self, name: str) -> None:
        self._name = name
        self._scheme = names.scheme_in_path(name)
        self._results = Results("pqm4", "pqm4", name)
        self._counts = Counter(iterations=0, passed_checks=0, failed_checks=0, error_keys=0)
        self._awaited: tuple[str | None, str, int] | None = None
        self._values: dict[tuple[str | None, str], tuple[float, int]] = {}
        self._failed = self._from_the_port = False

    def take(self, line: str, number: int, is_unfinished: bool) -> None:
        if self._awaited and line[0].isdigit() and not _LABEL.fullmatch(line):
            self._value(line, number, is_unfinished)
            return
        self._give_up_waiting()
        if label := _LABEL.fullmatch(line):
            self._label(label, number)
            if label["value"]:
                self._value(label["value"], number, is_unfinished)
        elif verdict := _VERDICT.search(line):
            self._counts["passed_checks" if verdict["good"] else "failed_checks"] += 1
            self._counts["error_keys"] += verdict["bad"] == "ERROR KEYS"
            if verdict["bad"]:
                self._failed = True
                self._results.report(number, f"the board's check failed: {shown(verdict['bad'])}")
        elif _BOUNDARY.fullmatch(line) or is_boot_banner(line):
            self._end_iteration()
            self._from_the_port = True

    def take_host_line(self, line: str) -> None:
        if verdict := _HOST_VERDICT.search(line):
            self._counts["passed_tests" if verdict[1] == "Successful" else "failed_tests"] += 1
        elif named := _HOST_LINE.search(line) or names.PQM4_BINARY.search(line):
            scheme = Scheme(canonical_name(named[1]), named[2])
            if scheme != self._scheme or named.re is _HOST_LINE:
                self._give_up_waiting()
                self._end_iteration()
            self._scheme = scheme

    def _label(self, label: re.Match[str], number: int) -> None:
        if label["section"]:
            operation, metric = None, _SIZES[label["section"].lower()]
        else:
            operation = names.operation_name(label["other"] or label["usual"])
            metric = _METRICS[(label["what"] or "cycles").lower()]
        if (operation, metric) in self._values:
            self._end_iteration()
        self._awaited = operation, metric, number

    def _value(self, text: str, number: int, is_unfinished: bool) -> None:
        awaited, self._awaited = self._awaited, None
        value = parse_number(text.removesuffix("cycles").removesuffix("bytes").strip())
        if value is None or value < 0:
            self._results.report(number, f"{shown(text)} is not a count")
        elif is_unfinished and self._from_the_port:
            self._results.report(number, f"the log ends in {shown(text)}, which may lack digits")
        elif awaited:
            self._values[awaited[:2]] = value, number

    def _give_up_waiting(self) -> None:
        if self._awaited:
            self._results.report(self._awaited[2], "no value follows this label")
            self._awaited = None

    def _end_iteration(self) -> None:
        values, failed = self._values, self._failed
        self._values, self._failed = {}, False
        if not values:
            return
        self._counts["iterations"] += 1
        found, scheme = self._results.found, self._scheme
        if not scheme:
            signs = any(operation in names.SIGNATURE_OPERATIONS for operation, _ in values)
            scheme = Scheme(names.fallback_algorithm(self._name, signs, "pqm4", found), None)
        # Timing the hash calls slows the whole, so those totals are not the scheme's speed.
        profiled = any(key[1] == "hash_cycles" and value for key, (value, _) in values.items())
        for (operation, metric), (value, line) in values.items():
            metric = "profiled_cycles" if profiled and metric == "cycles" else metric
            metric = f"failed_{metric}" if failed else metric
            found.primitives.append(Primitive(*scheme, operation, metric, value, line))

    def finish(self) -> Reading:
        self._give_up_waiting()
        self._end_iteration()
        reading = self._results.found
        reading.totals = dict(self._counts)
        if not reading.primitives:
            reading.warnings.append("this log holds verdicts but no cycle counts or sizes")
        return self._results.reading("Run the benchmark again.", any(self._counts.values()))
