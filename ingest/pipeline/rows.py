"""Lays out what was read as the rows of the store's tables.

Two common inputs skip the readers' Python loops: plain saved logs, and the rows of a long CSV. In
both cases a reader is still asked what a name or a row means, so that each rule stands once.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...data.errors import InputError
from ...data.store.schema import TABLES, column_names
from .. import serial_log
from ..delimited import split_row
from ..layout import is_merged_metric
from ..records import Measurement, PowerEvent, Primitive, Reading, Run, RunLabels, Size
from ..run_table import TableRows
from ..terminal import clean_line

Arrays = dict[str, pa.Array]
Tables = dict[str, pa.Table]
Positions = NDArray[Any]

_VERDICT = b"CMD_finish_success,y\n"
PLAIN_ENDINGS = (_VERDICT, _VERDICT.replace(b"\n", b"\r\n"))
_PLAIN_LOG = r"\A(?:[A-Za-z][A-Za-z0-9_]{0,99},[0-9]{1,15}\n)+CMD_finish_success,y\n\z"
_ARROW_TYPES = {"VARCHAR": "string", "BIGINT": "int64", "BOOLEAN": "bool", "BLOB": "binary"}
_RUN_COLUMNS = (*RunLabels._fields, "run", "ok", "status", "note", "line")


class Found(NamedTuple):
    """A file that is new or changed, and what its path and campaign.toml say of it."""

    file: str
    size_B: int
    sha256: str
    combination: RunLabels
    run: int | None


class ReadFile(NamedTuple):
    """A file that a reader has read, or one batch of it.

    ``original`` is its bytes, where they are not ``text`` in UTF-8. ``positions`` counts its runs
    of each combination so far.
    """

    found: Found
    reading: Reading
    positions: Counter[RunLabels]
    text: str | None = None
    original: bytes | None = None


def overlay(top: RunLabels, below: RunLabels) -> RunLabels:
    """``top``, with ``below`` filling in what it leaves unsaid."""
    return RunLabels(*(upper or lower for upper, lower in zip(top, below, strict=True)))


@dataclass
class Heading:
    """What a segment's rows share, its next ids, and whether a name is in the harness's layout."""

    campaign: str
    source: str
    evidence: str
    file_id: int
    run_id: int
    in_layout: bool = False


class PlainLogs(NamedTuple):
    """``taken`` are the positions of the plain logs, and ``log`` that of each measurement's."""

    taken: NDArray[np.intp]
    texts: pa.Array
    log: NDArray[np.int32]
    measurements: Arrays


def parse_plain_logs(contents: list[bytes]) -> PlainLogs:
    """Parse those of ``contents`` that are one good run: whole numbers under distinct names."""
    raw = pa.array([log.replace(b"\r\n", b"\n") for log in contents], pa.binary())
    taken = np.flatnonzero(pc.match_substring_regex(raw, _PLAIN_LOG))
    while True:
        texts = raw.take(taken)
        lines = pc.split_pattern(pc.binary_slice(texts, 0, -len(_VERDICT) - 1).view("string"), "\n")
        log = lines.value_parent_indices().to_numpy().astype(np.int32)
        cells = pc.split_pattern(lines.values, ",")
        metric, text = pc.list_element(cells, 0).dictionary_encode(), pc.list_element(cells, 1)
        names, codes = metric.dictionary.to_pylist(), metric.indices.to_numpy()
        is_special = np.array([not _is_plain_metric(name) for name in names], bool)
        pairs = np.sort(log.astype(np.int64) * len(names) + codes)
        repeating = pairs[1:][pairs[1:] == pairs[:-1]] // max(len(names), 1)
        if not len(unusual := np.union1d(repeating, log[is_special[codes]])):
            break
        taken = np.delete(taken, unusual)
    line = pa.array(np.arange(1, len(log) + 1) - lines.offsets.to_numpy()[log])
    measurements = {"metric": metric, "value": text.cast("float64"), "text": text, "line": line}
    return PlainLogs(taken, texts.view("string"), log, measurements)


@lru_cache(maxsize=4096)
def _is_plain_metric(name: str) -> bool:
    try:
        reading = serial_log.read(f"{name},7\n{_VERDICT.decode()}", "")
    except InputError:
        return False
    as_written = [Run(1, "ok", [Measurement(name, 7.0, "7", 1)])]
    return reading.runs == as_written and not reading.warnings and not is_merged_metric(name)


def plain_log_tables(
    heading: Heading, found: Sequence[Found], contents: Sequence[bytes], logs: PlainLogs
) -> Tables:
    """The rows of plain logs, one of ``found`` and ``contents`` each."""
    count = len(found)
    files = _file_arrays(heading, found) | _constant(count, format="harness-saved", warnings=None)
    runs = _constant(count, status="ok", note=None, ok=True, line=1)
    runs["run"] = pa.array([1 if file.run is None else file.run for file in found])
    return (
        {"files": _table("files", files | {"text": logs.texts})}
        | _run_tables(heading, files, np.arange(count), runs, logs.log, logs.measurements)
        | _originals(heading, [raw if b"\r" in raw else None for raw in contents])
    )


def reading_tables(heading: Heading, read: Sequence[ReadFile]) -> Tables:
    """The rows of files that went through a reader."""
    readings = [file.reading for file in read]
    files = _file_arrays(heading, [file.found for file in read])
    about = [(f.reading.format, "\n".join(f.reading.warnings) or None, f.text) for f in read]
    files |= _arrays("files", ("format", "warnings", "text"), about)
    tables = {"files": _table("files", files)} | _originals(heading, [f.original for f in read])
    children: dict[str, tuple[Sequence[str], Sequence[Sequence[Sequence[Any]]]]] = {
        "sizes": (Size._fields, [reading.sizes for reading in readings]),
        "primitives": (Primitive._fields, [reading.primitives for reading in readings]),
        "power_events": (PowerEvent._fields, [reading.power_events for reading in readings]),
        "totals": (("metric", "value"), [list(reading.totals.items()) for reading in readings]),
    }
    for view, (names, groups) in children.items():
        if any(groups):
            arrays = _arrays(view, names, chain(*groups))
            tables[view] = _child_table(view, files, _parents(groups), arrays)
    if isinstance(rows := readings[0].rows, TableRows):
        with suppress(pa.ArrowInvalid, _IrregularRowsError):
            return tables | _csv_tables(heading, files, read[0], rows)
        readings[0].runs = rows.runs()
    if any(reading.runs for reading in readings):
        own = [_run_row(file, run) for file in read for run in file.reading.runs]
        groups = [run.measurements for reading in readings for run in reading.runs]
        runs = _parents([reading.runs for reading in readings]), _arrays("runs", _RUN_COLUMNS, own)
        values = _parents(groups), _arrays("measurements", Measurement._fields, chain(*groups))
        tables |= _run_tables(heading, files, *runs, *values)
    return tables


def _run_row(file: ReadFile, run: Run) -> tuple[Any, ...]:
    combination = overlay(run.combination, file.found.combination)
    file.positions[combination] += 1
    numbers = (file.found.run, run.run, file.positions[combination])
    number = next(number for number in numbers if number is not None)
    return (*combination, number, run.status == "ok", run.status, run.note, run.line)


class _IrregularRowsError(Exception):
    """The block is not one plain row a line, so the reader must take it row by row."""


def _csv_tables(heading: Heading, files: Arrays, file: ReadFile, rows: TableRows) -> Tables:
    """Rows that differ only in their numbers are alike. The reader reads the first of each kind."""
    from pyarrow import csv

    table, lines = rows.table, rows.text.removesuffix("\n").split("\n")
    names = [str(index) for index in range(len(table.columns))]
    parsed = csv.read_csv(
        pa.py_buffer(rows.text.encode()),
        csv.ReadOptions(column_names=names, use_threads=False),
        csv.ParseOptions(delimiter=table.header.delimiter),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if len(parsed) != len(lines):
        raise _IrregularRowsError
    cells = [pc.utf8_trim_whitespace(column.combine_chunks()) for column in parsed.columns]
    numbers, shapes = [], []
    for column, texts in zip(table.columns, cells, strict=True):
        plain = r"\d{1,9}" if column.name == "run" else rf"\d{{1,15}}([{table.mark}]\d{{1,20}})?"
        is_number = pc.match_substring_regex(texts, f"^{plain}$")
        digits = pc.replace_substring(pc.if_else(is_number, texts, None), ",", ".")
        numbers.append(pc.multiply(digits.cast("float64"), column.factor))
        stamps = pc.replace_substring_regex(texts, r"^\d+([-:/]\d+){2}[-+:. TZ\d]*$", "\x01")
        is_decisive = table.decides_the_run(column)
        shapes.append(texts if is_decisive else pc.if_else(is_number, "\0", stamps))
    kind = pc.binary_join_element_wise(*shapes, "\n").dictionary_encode().indices.to_numpy()
    firsts = np.unique(kind, return_index=True)[1].tolist()
    for n in firsts:
        is_alike = split_row(lines[n], table.header.delimiter) == [c[n].as_py() for c in cells]
        if not is_alike or clean_line(lines[n]) != lines[n].strip():
            raise _IrregularRowsError
    faults = len(table.faults)
    examples = [run for n in firsts for run in table.runs_in(lines[n] + "\n", rows.first_line + n)]
    if len(examples) != len(firsts):
        del table.faults[faults:]
        raise _IrregularRowsError

    line = pa.array(np.arange(len(kind)) + rows.first_line)
    own = [_run_row(file._replace(positions=Counter()), run) for run in examples]
    runs = _repeat(_arrays("runs", _RUN_COLUMNS, own), kind)
    number = np.zeros(len(kind), np.int64)
    combinations = [RunLabels(*row[: len(RunLabels._fields)]) for row in own]
    for combination in set(combinations):
        at = np.flatnonzero(np.array([each == combination for each in combinations])[kind])
        number[at] = file.positions[combination] + 1 + np.arange(len(at))
        file.positions[combination] += len(at)
    parents, pieces = [], []
    for column, texts, values in zip(table.columns, cells, numbers, strict=True):
        if column.name == "run":
            is_numbered = np.array([run.run is not None for run in examples])[kind]
            printed = pc.coalesce(values.cast("int64"), runs["run"])
            number = np.where(is_numbered, printed.to_numpy(), number)
        found = [{m.metric: m for m in run.measurements}.get(column.name) for run in examples]
        at = np.flatnonzero(np.array([each is not None for each in found])[kind])
        read = pa.array([each and each.value for each in found], pa.float64()).take(kind)
        piece = {"metric": pa.repeat(column.name, len(kind)), "value": pc.coalesce(values, read)}
        pieces.append(pa.table(piece | {"text": texts, "line": line}).take(at))
        parents.append(at)
    runs |= {"line": line} | ({"run": pa.array(number)} if file.found.run is None else {})
    parent = np.concatenate(parents)
    order = np.argsort(parent, kind="stable")
    joined = pa.concat_tables(pieces).take(order)
    measurements = {name: joined[name].combine_chunks() for name in joined.column_names}
    return _run_tables(heading, files, np.zeros(len(kind), int), runs, parent[order], measurements)


def _run_tables(
    heading: Heading, files: Arrays, file: Positions, runs: Arrays, run: Positions, values: Arrays
) -> Tables:
    """``file`` is the position of each run's file, and ``run`` that of each measurement's run."""
    ids = pa.array(np.arange(len(file)) + heading.run_id)
    heading.run_id += len(file)
    table = _child_table("runs", files, file, runs | {"run_id": ids})
    parents = {name: table[name].chunk(0) for name in table.column_names}
    return {"runs": table, "measurements": _child_table("measurements", parents, run, values)}


def _originals(heading: Heading, contents: Sequence[bytes | None]) -> Tables:
    rows = [(file_id, 0, raw) for file_id, raw in enumerate(contents, heading.file_id) if raw]
    return {"originals": table_from_rows("originals", rows)}


def _file_arrays(heading: Heading, found: Sequence[Found]) -> Arrays:
    combinations = [file.combination for file in found]
    codes = {combination: code for code, combination in enumerate(dict.fromkeys(combinations))}
    which = np.fromiter(map(codes.__getitem__, combinations), np.int32, len(found))
    distinct = _arrays("files", RunLabels._fields, codes)
    heading.in_layout = any(file.run is not None for file in found)
    shared = {name: getattr(heading, name) for name in ("campaign", "source", "evidence")}
    arrays = _arrays("files", ("file", "size_B", "sha256"), (file[:3] for file in found))
    arrays["file_id"] = pa.array(np.arange(len(found)) + heading.file_id)
    return arrays | _constant(len(found), **shared) | _repeat(distinct, which)


def table_from_rows(view: str, rows: Iterable[Sequence[Any]]) -> pa.Table:
    """The rows of ``view``, from tuples of all its columns."""
    return _table(view, _arrays(view, column_names(view), rows))


def _arrays(view: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Arrays:
    """The columns ``names`` of ``view``, from tuples in that order."""
    types = {each.name: _ARROW_TYPES.get(each.type, each.type) for each in TABLES[view].columns}
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    return {name: pa.array(cells, types[name]) for name, cells in zip(names, columns, strict=True)}


def _table(view: str, arrays: Arrays) -> pa.Table:
    return pa.table({name: arrays[name] for name in column_names(view)})


def _child_table(view: str, parents: Arrays, parent: Positions, own: Arrays) -> pa.Table:
    """Rows that take each column which ``own`` lacks from their ``parent``."""
    inherited = {name: parents[name] for name in column_names(view) if name not in own}
    return _table(view, _repeat(inherited, parent) | own)


def _repeat(arrays: Arrays, indices: Positions) -> Arrays:
    """The rows at ``indices``. Text is not copied, and Parquet takes it as a ready dictionary."""
    return {
        name: pa.nulls(len(indices), values.type)
        if values.null_count == len(values)
        else (values.dictionary_encode() if values.type == pa.string() else values).take(indices)
        for name, values in arrays.items()
    }


def _constant(count: int, **values: str | int | None) -> Arrays:
    row = {name: pa.array([one], None if one else pa.string()) for name, one in values.items()}
    return _repeat(row, np.zeros(count, np.int32))


def _parents(groups: Sequence[Sequence[object]]) -> NDArray[np.int32]:
    return np.repeat(np.arange(len(groups), dtype=np.int32), [len(group) for group in groups])
