"""The rows of wolfCrypt's benchmark with ``-csv``, plain or machine-parseable.

Each of the two headers is printed once, though its kind of row may come back later.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ..delimited import decimal_mark, is_summary_row, parse_number, split_row
from .results import MS_IN, Results, Row, bytes_in, most_exact

HEADER = (
    r'(?i:(?:"*a?sym"* *[,;\t|] *)?"?algorithm"? *(?P<delimiter>[,;\t|])'
    r'(?:.*[,;\t|])? *"?(?:ops/[μu]?sec|(?:[kmg]i?b|bytes)/[μu]?s)"? *(?:[,;\t|]|$))'
)
_HEADER = re.compile(HEADER)
_BYTE_RATE = re.compile(r"([kmg]i?b|bytes)/([μu]?s)")
_OPERATION_RATE = re.compile(r"ops/([μu]?s)ec")
_RATE = re.compile(f"{_BYTE_RATE.pattern}|{_OPERATION_RATE.pattern}")
_MEMORY = ["heap_bytes", "heap_allocs", "stack_bytes"]
_SPREAD = ["max duration", "min duration", "mean duration", "sd"]
_RNG_COLUMNS = ["algorithm", "key size", "operation", "avg ms", "ops/sec"]
# WOLFSSL_NO_FLOAT_FMT prints some numbers with a decimal comma and nine decimals.
_SPLIT_NUMBER = re.compile(r"(?<=,)(\d+),(\d{9})(?=,|$)")
_FASTEST_CLOCK_HZ = 6.5e9

_Cells = dict[str, str]
_Values = dict[str, float | None]


def rows(lines: list[str], name: str, results: Results) -> Iterator[Row]:
    """Each CSV row. One that cannot be read is reported to ``results``."""
    table = list(_labelled_rows(lines))
    if not table:
        return
    cells = ((line, cell) for line, _, row in table for cell in row.values())
    mark = decimal_mark(cells, table[0][1], name)
    in_doubt = []
    for line, _, row in table:
        values = {column: parse_number(cell, mark) for column, cell in row.items()}
        if key_size := values.get("key size"):
            row["key size"] = f"{key_size:.0f}"
        naming = ("algorithm", "key size", "operation", "hw/sw")
        description = " ".join(row.get(column, "") for column in naming)
        if not (metrics := _throughput(values) or _operation(values)):
            results.unreadable(line, lines[line - 1])
            continue
        if _may_be_in_KiB(values):
            in_doubt.append(line)
        memory = {"stack_B": values.get("stack_bytes"), "heap_B": values.get("heap_bytes")}
        yield line, description, metrics | memory
    if in_doubt:
        results.report(
            in_doubt[0],
            f"{len(in_doubt)} throughputs are read as MiB/s, but -csv prints those under 1 MiB/s "
            "in KiB/s without saying so; the text output names each unit",
        )


def _operation(values: _Values) -> _Values | None:
    column = next(filter(None, map(_OPERATION_RATE.fullmatch, values)), None)
    if not column or (rate := values[column[0]]) is None or values.get("avg ms", 0) is None:
        return None
    unit_ms = MS_IN[column[1]]
    count, total = values.get("ops"), values.get(f"{column[1]}ecs")
    # All have three decimals, except for a rate per microsecond, which has five.
    ways = [(mean_ms, mean_ms)] if (mean_ms := values.get("avg ms")) else []
    if rate:
        ways.append((rate if column[1] == "s" else 100 * rate, unit_ms / rate))
    if count and total:
        ways.append((total, unit_ms * total / count))
    in_all = values.get("cycles")
    return {
        "time_ms": most_exact(*ways),
        "cycles": values.get("cycles/op") or (in_all / count if in_all and count else None),
        "executions": count,
    }


def _throughput(values: _Values) -> _Values | None:
    column = next(filter(None, map(_BYTE_RATE.fullmatch, values)), None)
    if not column or (rate := values[column[0]]) is None:
        return None
    per_s = 1000 / MS_IN[column[2]]
    total_B, total = values.get("bytes_total"), values.get(f"{column[2]}econds_total")
    cycles_per_B = values.get("cycles per byte")
    B_per_s = rate * bytes_in(column[1]) * per_s
    if total_B and total:
        B_per_s = total_B / total * per_s
    elif column[1] == "mb" and cycles_per_B:
        # The header says MB, but a slow row is in KiB or bytes. The clock that it implies tells.
        for _ in ("KiB", "bytes"):
            if B_per_s * cycles_per_B > _FASTEST_CLOCK_HZ:
                B_per_s /= 1024
    return {"throughput_B_per_s": B_per_s, "cycles_per_B": cycles_per_B}


def _may_be_in_KiB(values: _Values) -> bool:
    rate = values.get("mb/s") or values.get("mb/μs")
    return bool(rate) and not (values.get("bytes_total") or values.get("cycles per byte"))


def _labelled_rows(lines: list[str]) -> Iterator[tuple[int, str, _Cells]]:
    """Each row's line, delimiter and cells by column. A row that fits no header has none."""
    headers: list[list[str]] = []
    delimiter = ","
    for line, printed in enumerate(lines, 1):
        if found := _HEADER.match(printed):
            delimiter = found["delimiter"]
            header = _filled(split_row(printed.casefold(), delimiter))
            headers = [[column.strip('"') for column in header], *headers[:3]]
        elif headers and not printed.startswith(("#", "!!!")) and " took " not in printed:
            cells = _filled(split_row(_SPLIT_NUMBER.sub(r"\1.\2", printed), delimiter))
            has_values = any(cell[:1].isdigit() for cell in cells[1:])
            # With memory tracking, the spread of a row's times gets a line of its own.
            if has_values and not _is_number(cells[0]) and not is_summary_row(cells):
                yield line, delimiter, _labelled(cells, headers)


def _labelled(cells: list[str], headers: list[list[str]]) -> _Cells:
    if cells[2:3] and cells[2].endswith("Init/Free"):
        unit = "μs" if any("μs" in column for column in headers[0]) else "s"
        return dict(zip([*_RNG_COLUMNS[:-1], f"ops/{unit}ec"], cells, strict=False))
    if cells[0] in ("sym", "asym"):
        fitting = (header for header in headers if header[0] == cells[0])
    else:
        fitting = (header for header in headers if _fits(cells, header, header is headers[0]))
    header = next(fitting, None)
    return dict(zip(_columns(header, len(cells)), cells, strict=False)) if header else {}


def _fits(cells: list[str], header: list[str], is_latest: bool) -> bool:
    """A row that a cut has shortened must not pass for one of a narrower table."""
    if len(cells) > len(_columns(header, len(cells))) or len(cells) < len(_main_columns(header)):
        return False
    row = dict(zip(header, cells, strict=False))
    if "key size" in row:
        return _is_number(row["key size"]) and not _is_number(row.get("operation", ""))
    rate = next((row[column] for column in row if _RATE.fullmatch(column)), "")
    return _is_number(rate) and (is_latest or not rate.isdigit())


def _main_columns(header: list[str]) -> list[str]:
    unprinted = [] if "cycles per byte" in header else ["cycles_total"]
    return [column for column in header if column not in _MEMORY + _SPREAD + unprinted]


def _columns(header: list[str], width: int) -> list[str]:
    """A row has all three memory columns, though the header names only those that are tracked."""
    main = _main_columns(header)
    has_memory = any(column in _MEMORY for column in header)
    return main + _MEMORY if has_memory and width == len(main) + len(_MEMORY) else header


def _filled(cells: list[str]) -> list[str]:
    return list(dropwhile(lambda cell: not cell, reversed(cells)))[::-1]


def _is_number(cell: str) -> bool:
    return any(parse_number(cell, mark) is not None for mark in ".,")
