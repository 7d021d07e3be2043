"""A plain CSV of runs from any firmware: one row a run, or one row a metric."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, pairwise
from typing import NamedTuple

from ..data.bundled import reference_toml
from ..data.errors import InputError
from . import delimited, labels
from .delimited import find_header, rows_below, split_row
from .faults import Fault, as_warnings, shown
from .labels import LABELS, Metric, factor_of_unit, is_unit, standard_metric
from .records import Blocks, Measurement, Reading, Run, RunLabels
from .run_builder import LARGEST_COUNT, is_counted, is_whole, parse_value
from .run_columns import NO_VALUE, columns_of, headings_with_units, names_runs
from .run_shape import RunShape
from .terminal import clean_line, clean_rows, head_lines

_WORDS = reference_toml("log-words.toml")["table"]
_STATUS = dict.fromkeys(_WORDS["ok"], "ok") | {"cut-off": "cut-off", "reset": "reset"}
# Columns in which anything but zero, "no" or "ok" means that the run failed.
_FAILURE = re.compile(
    r"(?:is_|has_|handshake_|tls_)?(?:fail(?:ed|ure)?|timed?_?out|aborted|err(?:or|no)?|rc|ret(?:val)?"
    r"|(?:err|error|ret|return|exit|result|status)_?(?:code|value|status|message|msg))"
)
_NO_ERROR, _YES = set(_WORDS["no"]), set(_WORDS["yes"])
_NAME_OR_QUOTE = (
    "Name every column, and quote values that hold the delimiter, such as decimal commas."
)
_LONGEST_CELL = 2_000
# A line with a word after a delimiter, and the next line.
_LIKE_A_HEADER = re.compile(
    r'^(?!\[benchmark|CMD_)([^\n,;\t|]*+[,;\t|][ "]*+[^\W\d].*)(?=\n(.+))', re.M
)

_Row = tuple[int, list[str]]


def recognises(text: str) -> bool:
    """Whether a header near the top names a handshake's values or its combination."""
    return find_header(head_lines(text), names_runs) is not None


def is_header(line: str) -> bool:
    """Whether ``line`` could start a table of runs."""
    return find_header([line], names_runs) is not None


def first_header_line(text: str) -> int | None:
    """Where a table of runs starts among the lines of a log, however far down."""
    for found in _LIKE_A_HEADER.finditer(text):
        header = find_header([clean_line(found[1])], names_runs)
        row = split_row(clean_line(found[2]), header.delimiter) if header else []
        # Two cells are also a saved log's NAME,VALUE.
        is_pair = len(row) == 2 and is_counted(row[0])
        if header and len(row) == len(header.cells) > 1 and not is_pair:
            return text.count("\n", 0, found.start()) + 1
    return None


def read_blocks(blocks: Blocks, name: str) -> Iterator[Reading]:
    """The runs, in batches. The first block settles the columns and the decimal mark.

    A value that cannot be read refuses the file.
    """
    table, batch = None, Reading("runs-csv")
    for first_line, text in _of_whole_rows(blocks):
        if batch.runs or batch.rows:
            yield replace(batch, is_last=False)
        is_first, table, batch = not table, table or Table(text, name), Reading(batch.format)
        if is_first or table.has_a_row_a_metric:
            batch.runs = table.runs_in(text, first_line)
        else:
            batch.rows = TableRows(table, text, first_line)
    assert table is not None
    runs = (batch.rows.runs() if batch.rows else batch.runs) + list(table.unfinished.values())
    if not table.has_results:
        remedy = "Add a row for each run, and fill in handshake_ms."
        raise InputError("the table has no runs with values", remedy, name, table.header.line)
    runs.sort(key=lambda run: run.line)
    yield Reading(batch.format, runs, warnings=as_warnings(sorted(table.faults)))


def _of_whole_rows(blocks: Blocks) -> Blocks:
    """A quoted cell may go on in the next block."""
    open_row = ""
    for (first_line, own), (is_followed, _) in pairwise(chain(blocks, [(0, "")])):
        text, start = open_row + own, first_line - open_row.count("\n")
        quote = text.rfind('"')
        is_open = is_followed and text.count('"') % 2 and len(text) - quote < _LONGEST_CELL
        end = (is_open and text.rfind("\n", 0, quote) + 1) or len(text)
        yield start, text[:end]
        open_row = text[end:]


class TableRows(NamedTuple):
    """A block of a long table, still as text, so that the store can parse it in bulk."""

    table: "Table"
    text: str
    first_line: int

    def runs(self) -> list[Run]:
        return self.table.runs_in(self.text, self.first_line)


def _fractions(rows: list[_Row], columns: list[Metric]) -> list[tuple[int, str]]:
    """The cells that show the decimal mark. Unknown columns, which may hold versions, come last."""
    known, unknown = list[tuple[int, str]](), list[tuple[int, str]]()
    is_known = [is_counted(column.name) or column.name == "value" for column in columns]
    for line, cells in rows:
        for cell, counted in zip(cells, is_known, strict=False):
            if "." in cell or "," in cell:
                number, _, unit = cell.rpartition(" ")
                (known if counted else unknown).append((line, number if is_unit(unit) else cell))
    return known or unknown


class Table:
    """The columns of a table that starts in ``text``, and the rules that make a row a run."""

    def __init__(self, text: str, name: str) -> None:
        lines = clean_rows(text, name)
        header = find_header(lines, names_runs)
        if header is None:
            raise InputError("no header of runs found", "Name a column handshake_ms.", name)
        self.header, self.faults = header, list[Fault]()
        rows = list(rows_below(lines, header))
        with_units = headings_with_units(header.cells, rows[0][1]) if rows else None
        self._last_heading_line = rows.pop(0)[0] if with_units else header.line
        headings = header._replace(cells=with_units or header.cells)
        self.columns = columns_of(headings, name, self.faults)
        names = [column.name for column in self.columns]
        self._name, self._labels = name, labels.labels_in_path(name)
        self._width = max(index for index, each in enumerate(names, 1) if each)
        self._verdict = next((each for each in _WORDS["verdicts"] if each in names), None)
        self._failures = [Metric(each) for each in names if _FAILURE.fullmatch(each.casefold())]
        self._shape = RunShape(names, [cells for _, cells in rows] or [[]], self._verdict)
        rows = [row for row in rows if not self._shape.why_no_run(row[1], False)]
        rows = [row for row in rows if not any(row[1][self._width :])]
        cells = _fractions(rows, self.columns)
        whole = list(map(is_whole, names))
        counts = (cell for _, row in rows for cell in compress(row, whole))
        self.mark = delimited.decimal_mark(cells, header.delimiter, name, counts)
        self.has_a_row_a_metric = "metric" in names and "value" in names
        self.has_results = False
        # The runs to which a later row could still add a metric.
        self.unfinished: dict[tuple[RunLabels, int | None], Run] = {}

    def decides_the_run(self, column: Metric) -> bool:
        """Whether ``column`` gives a run its labels or its status, and not just a value."""
        return column.name in (*LABELS, self._verdict, "") or column in self._failures

    def runs_in(self, text: str, first_line: int) -> list[Run]:
        """The runs of some lines. A last line without its ending may have been cut off."""
        lines, runs = clean_rows(text, self._name), []
        above = self.header._replace(line=max(self._last_heading_line + 1 - first_line, 0))
        for number, cells in rows_below(lines, above):
            line = first_line + number - 1
            is_cut = number == len(lines) and len(cells) < self._width
            if reason := self._shape.why_no_run(cells, is_cut):
                self.faults.append((line, reason))
            else:
                runs.append(self._run(line, cells, is_cut))
        return self._joined(runs) if self.has_a_row_a_metric else runs

    def _run(self, line: int, cells: list[str], is_cut: bool) -> Run:
        if any(cells[self._width :]):
            problem = f"this row has more cells than the header's {self._width}"
            raise InputError(problem, _NAME_OR_QUOTE, self._name, line)
        given = {
            column: cell
            for column, cell in zip(self.columns, cells, strict=False)
            if column.name and cell.casefold() not in NO_VALUE
        }
        spelt = {key: given.pop(Metric(key)) for key in LABELS if Metric(key) in given}
        named = {key: labels.canonical_label(key, spelling) for key, spelling in spelt.items()}
        number = parse_value(given.get(Metric("run"), ""), self.mark)
        run = Run(line, "ok", [], RunLabels(**self._labels | named))
        if number is not None and number.is_integer() and 0 <= number < 2**31:
            run.run = int(number)
            del given[Metric("run")]
        if verdict := given.pop(Metric(self._verdict or ""), None):
            run.status = self._status(verdict, line)
            run.note = f"{self._verdict}: {verdict}" if run.status == "failed" else None
        for column in self._failures if run.status == "ok" else ():
            if self._is_failure(column.name.casefold(), given.get(column, "0"), bool(verdict)):
                run.status, run.note = "failed", f"{column.name}: {given[column]}"
        if self.has_a_row_a_metric:
            metric, value = given.get(Metric("metric")), given.get(Metric("value"))
            given = {standard_metric(metric): value} if metric and value else {}
        run.measurements = [self._measurement(*each, line) for each in given.items()]
        has_values = any(each.value is not None for each in run.measurements)
        self.has_results |= has_values or run.status == "failed"
        if is_cut or not (verdict or run.note or has_values or self.has_a_row_a_metric):
            run.status = "cut-off"
        return run

    def _is_failure(self, column: str, cell: str, is_called_ok: bool) -> bool:
        word, code = cell.casefold(), parse_value(cell, self.mark)
        if code is None:
            is_message = word not in _NO_ERROR and _STATUS.get(word) != "ok"
            return word in _YES or (is_message and not is_called_ok)
        if code <= 0 or is_called_ok:
            return code < 0
        if code == 1:
            # wolfSSL_connect() and SSL_connect() return 1 for success.
            return not column.startswith(("ret", "rc"))
        # A larger number may be the time-out's setting, and a fraction an error bar.
        return code.is_integer() and not column.startswith("time")

    def _measurement(self, metric: Metric, cell: str, line: int) -> Measurement:
        value = parse_value(cell, self.mark)
        number, _, unit = cell.rpartition(" ")
        if value is None and (factor := factor_of_unit(metric.name, unit)):
            metric, value = Metric(metric.name, factor), parse_value(number, self.mark)
        if is_counted(metric.name) and (value is None or not 0 <= value <= LARGEST_COUNT):
            problem = f"the value {shown(cell)} of {shown(metric.name)} must be a number, 0 or more"
            raise InputError(problem, "Correct it, or leave the cell empty.", self._name, line)
        return Measurement(metric.name, value and value * metric.factor, cell, line)

    def _status(self, verdict: str, line: int) -> str:
        if self._verdict in ("status", "result") and parse_value(verdict) is not None:
            problem = f"the {self._verdict} {shown(verdict)} is ambiguous"
            remedy = "Write ok or failed, or name the column ok and use 1 for success."
            raise InputError(f"{problem}: 0 may mean success or failure", remedy, self._name, line)
        return _STATUS.get(verdict.casefold().rstrip(".!"), "failed")

    def _joined(self, rows: list[Run]) -> list[Run]:
        """Rows of one combination and run number are one run, until a metric comes again."""
        ended = []
        for row in rows:
            run = self.unfinished.setdefault((row.combination, row.run), row)
            if run is row:
                continue
            if _metrics(run) & _metrics(row):
                ended.append(run)
                self.unfinished[row.combination, row.run] = row
            else:
                run.measurements += row.measurements
                if row.status != "ok":
                    run.status, run.note = row.status, row.note
        # A run of an earlier block that has every metric of this block is complete.
        if len(metrics := set().union(*map(_metrics, rows))) > 1:
            for key, run in list(self.unfinished.items()):
                if run.line < rows[0].line and _metrics(run) >= metrics:
                    ended.append(self.unfinished.pop(key))
        return ended


def _metrics(run: Run) -> set[str]:
    return {each.metric for each in run.measurements}
