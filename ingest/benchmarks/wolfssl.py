"""wolfCrypt's benchmark: text in seconds or microseconds, in English or Japanese, or CSV."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ...data.algorithms import canonical_name, find_algorithm
from ..delimited import decimal_mark, is_summary_row, parse_number, split_row
from ..faults import shown
from ..records import Reading
from .names import FAMILY, SPELLINGS, curve_algorithm, operation_name
from .prefixes import benchmark_lines, recogniser, without_prefixes
from .results import MS_IN, NUMBER, Results, bytes_in, most_exact, number, steps

_CSV_HEADER = (
    r'(?i:(?:"*a?sym"* *[,;\t|] *)?"?algorithm"? *(?P<delimiter>[,;\t|])'
    r'(?:.*[,;\t|])? *"?(?:ops/[μu]?sec|(?:[kmg]i?b|bytes)/[μu]?s)"? *(?:[,;\t|]|$))'
)
_CSV_HEADER_LINE = re.compile(_CSV_HEADER)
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
# A line's number, the algorithm and operation as printed, and the metrics.
_Row = tuple[int, str, _Values]


def _csv_rows(lines: list[str], name: str, results: Results) -> Iterator[_Row]:
    """Each row of ``-csv``. A header is printed once, though its kind of row may come back."""
    table = list(_labelled_rows(lines))
    cells = ((line, cell) for line, _, row in table for cell in row.values())
    mark = decimal_mark(cells, table[0][1] if table else ",", name)
    in_doubt = []
    for line, _, row in table:
        values = {column: parse_number(cell, mark) for column, cell in row.items()}
        if key_size := values.get("key size"):
            row["key size"] = f"{key_size:.0f}"
        naming = ("algorithm", "key size", "operation", "hw/sw")
        description = " ".join(row.get(column, "") for column in naming)
        if not (metrics := _csv_throughput(values) or _csv_operation(values)):
            results.unreadable(line, lines[line - 1])
            continue
        has_check = values.get("bytes_total") or values.get("cycles per byte")
        if (values.get("mb/s") or values.get("mb/μs")) and not has_check:
            in_doubt.append(line)
        memory = {"stack_B": values.get("stack_bytes"), "heap_B": values.get("heap_bytes")}
        yield line, description, metrics | memory
    if in_doubt:
        results.report(
            in_doubt[0],
            f"{len(in_doubt)} throughputs are read as MiB/s, but -csv prints those under 1 MiB/s "
            "in KiB/s without saying so; the text output names each unit",
        )


def _csv_operation(values: _Values) -> _Values | None:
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
    return _timing(most_exact(*ways), count, values.get("cycles/op"), values.get("cycles"))


def _timing(
    time_ms: float | None, count: float | None, cycles: float | None, in_all: float | None
) -> _Values:
    cycles = cycles or (in_all / count if in_all and count else None)
    return {"time_ms": time_ms, "cycles": cycles, "executions": count}


def _csv_throughput(values: _Values) -> _Values | None:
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


def _labelled_rows(lines: list[str]) -> Iterator[tuple[int, str, _Cells]]:
    """Each row's line, delimiter and cells by column. A row that fits no header has none."""
    headers: list[list[str]] = []
    delimiter = ","
    for line, printed in enumerate(lines, 1):
        if found := _CSV_HEADER_LINE.match(printed):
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
    header = next((each for each in headers if _fits(cells, each, each is headers[0])), None)
    return dict(zip(_columns(header, len(cells)), cells, strict=False)) if header else {}


def _fits(cells: list[str], header: list[str], is_latest: bool) -> bool:
    """A row that a cut has shortened must not pass for one of a narrower table."""
    if cells[0] in ("sym", "asym"):
        return header[0] == cells[0]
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


_TEXT_RESULT = (
    rf"\d +(?:ops took|回処理を) +{NUMBER} .*(?:ops/[μu]?s|処理/秒)"
    rf"|\d +milliseconds, avg over \d"
    rf"|\d +\w+ +(?:took|を) +{NUMBER} +(?:\w*seconds|秒で処理), *{NUMBER} +\w+/[μu]?s"
)
_OPERATIONS = re.compile(
    rf"(?P<what>\S.*?) (?P<count>\d{{1,12}}) ops took (?P<total>{NUMBER}) "
    rf"(?P<unit>[μu]?s)ec(?:onds)?,(?: avg (?P<mean>{NUMBER}) ms,)? ?(?P<rate>{NUMBER}) ops/[μu]?s"
)
# Versions from before "ops took".
_OLD_OPERATIONS = re.compile(
    rf"`?(?P<what>\S.*?)(?: time| took)? (?P<mean>{NUMBER}) milliseconds, avg over (?P<count>\d+)"
)
_OLD_CURVE = re.compile(r"^EC-(DHE|DSA)(?= [a-z])")
_THROUGHPUT = re.compile(
    rf"(?P<what>\S.*?) (?P<amount>{NUMBER}) (?P<amount_unit>\w+) took (?P<total>{NUMBER}) "
    rf"(?:micro)?seconds, ?(?P<rate>{NUMBER}) (?P<unit>[kKmMG]i?B|bytes)/(?P<per>[μu]?s)"
)
_LIKE_A_ROW = re.compile(r"\d \w+ took\b|ops took|ms, ?\S+ ops/|milliseconds, avg over")
_CYCLES_AN_OPERATION = re.compile(rf"({NUMBER}) [Cc]ycles/op")
_CYCLES_IN_ALL = re.compile(r"(?<![\d.])(\d{1,20}) cycles(?!/)")
_CYCLES_A_BYTE = re.compile(rf"Cycles per byte = ?({NUMBER})")
_HEAP = re.compile(r"\bheap (\d{1,12}) bytes")
_STACK = re.compile(r"\bstack (\d{1,12}) bytes")
# WOLFSSL_NO_FLOAT_FMT rounds the decimals without a carry, so that 1.9996 prints as 1.1000.
_LOST_CARRY = re.compile(r"(\d{1,20})\.1000(?= (?:sec|ms|ops/sec))")
_VERSION = re.compile(r"wolfSSL version (\d{1,3})\.(\d{1,3})")
# From this version on, powers of 1,024 are printed as KiB and MiB, so KB and MB are decimal.
_FIRST_WITH_BINARY_UNITS = (5, 6)
_ENGLISH = SPELLINGS["wolfssl_japanese"]
_JAPANESE = re.compile("|".join(_ENGLISH))


def _text_rows(lines: list[str], results: Results) -> Iterator[_Row]:
    """Each text row. One that cannot be read is reported to ``results``."""
    kilo, curve_bits = 1024, "256"
    for line, printed in enumerate(lines, 1):
        text = _JAPANESE.sub(lambda word: _ENGLISH[word[0]], " ".join(printed.split()))
        text = _LOST_CARRY.sub(lambda whole: f"{int(whole[1]) + 1}.000", text)
        memory = {"stack_B": _found(_STACK, text), "heap_B": _found(_HEAP, text)}
        if version := _VERSION.search(text):
            newer = (int(version[1]), int(version[2])) >= _FIRST_WITH_BINARY_UNITS
            kilo = 1000 if newer else 1024
        elif not _LIKE_A_ROW.search(text):
            continue
        elif text.count(" took ") > 1:
            results.report(line, f"{shown(text)} holds more than one result")
        elif row := _OPERATIONS.match(text):
            yield line, row["what"], _operation(row) | memory
        elif row := _OLD_OPERATIONS.match(text):
            # Only the row of key generation names the curve's size.
            curve_bits = size[1] if (size := re.match(r"ECC (\d+) ", text)) else curve_bits
            what = _OLD_CURVE.sub(rf"EC\1 {curve_bits}", row["what"])
            yield line, what, {"time_ms": number(row["mean"]), "executions": number(row["count"])}
        elif row := _THROUGHPUT.match(text):
            yield line, row["what"], _throughput(row, kilo) | memory
        else:
            results.report(line, f"{shown(text)} is cut off, garbled or not timed")


def _operation(row: re.Match[str]) -> _Values:
    count, unit_ms = number(row["count"]), MS_IN[row["unit"]]
    ways = [(steps(row["mean"]), number(row["mean"]))] if row["mean"] else []
    if rate := number(row["rate"]):
        ways.append((steps(row["rate"]), unit_ms / rate))
    if count:
        ways.append((steps(row["total"]), unit_ms * number(row["total"]) / count))
    cycles, in_all = _found(_CYCLES_AN_OPERATION, row.string), _found(_CYCLES_IN_ALL, row.string)
    return _timing(most_exact(*ways), count, cycles, in_all)


def _throughput(row: re.Match[str], kilo: int) -> _Values:
    unit_B = bytes_in(row["unit"], 1000 if row["unit"] in ("kB", "mB") else kilo)
    ways = [(steps(row["rate"]), number(row["rate"]))]
    # Per microsecond, the printed rate has few digits or none.
    if row["amount_unit"] == row["unit"] and (total := number(row["total"])):
        exactness = min(steps(row["amount"]), steps(row["total"]))
        ways.append((exactness - 1, number(row["amount"]) / total))
    B_per_s = max(ways)[1] * unit_B * (1000 / MS_IN[row["per"]])
    return {"throughput_B_per_s": B_per_s, "cycles_per_B": _found(_CYCLES_A_BYTE, row.string)}


def _found(pattern: re.Pattern[str], text: str) -> float | None:
    found = pattern.search(text)
    return number(found[1]) if found else None


_BANNER = r"wolfCrypt Benchmark \("
_SIGNATURE = re.compile(f"{_BANNER}|{_CSV_HEADER}|{_TEXT_RESULT}")
_HEADING = re.compile(rf"(?:###, +)?(?:{_BANNER}|wolfSSL version \d|{_CSV_HEADER})")
_ROW = re.compile(rf"{FAMILY}(?=.* took )")
_MARK = re.compile(r"^###, *")
_FAILURE = re.compile(r"\bfailed\b|^!!!", re.IGNORECASE)
_ROW_FAILED = re.compile(r"Benchmark .* failed: -\d")
recognises = recogniser(
    _SIGNATURE, "wolfCrypt", " took ", " avg over ", "を", "lgorithm", "LGORITHM"
)


def read(text: str, name: str) -> Reading:
    """The time and cycles of each operation, and the throughput of each symmetric algorithm."""
    lines = without_prefixes(benchmark_lines(text, name), _HEADING, _ROW)
    lines = [_MARK.sub("", line) for line in lines]
    results = Results("wolfssl-benchmark", "wolfSSL's benchmark", name)
    # On AArch64 the benchmark counts the system timer, prints its frequency, and says "cycles".
    count_name = "ticks" if re.search(r"(?:Clock|Tick) frequency: \d+ Hz", text) else "cycles"
    rows = [*_text_rows(lines, results), *_csv_rows(lines, name, results)]
    for line, description, metrics in rows:
        words, operation = description.split(), None
        implementation = "wolfssl-hw" if "HW" in words else "wolfssl"
        algorithm = " ".join(word for word in words if word not in ("HW", "SW"))
        if "time_ms" in metrics:
            algorithm, operation = _algorithm_and_operation(algorithm)
        # A failed operation still prints its row, and then the error.
        failed = "failed_" if any(map(_ROW_FAILED.search, lines[line : line + 1])) else ""
        named = {failed + key.replace("cycles", count_name): each for key, each in metrics.items()}
        results.add(line, algorithm, implementation, operation, named)
    for line, printed in enumerate(lines, 1):
        if _FAILURE.search(printed):
            results.report(line, f"the benchmark reports {shown(printed)}")
    return results.reading("Record it again, up to 'Benchmark complete'.")


_KNOWN_OPERATION = re.compile(
    r"(.+?)(?:-(kg|ed)| (key gen(?:eration)?|(?:en|de)cap|sign|verify|agree|key agreement))"
)
_ANY_OPERATION = re.compile(r"(.* \d+) ([A-Za-z].*)|(.*?\d\S*) (\D+)")
_ELLIPTIC = re.compile(r"(ECC|ECDHE|ECDSA) ?(?:\[ ?(\w+) ?\] ?\d*|(\d+)|([A-Z]\w+))")
_EDWARDS = re.compile(r"(CURVE|ED) ?(25519|448)(?: 256)?")
_SPHINCS = re.compile(r"SPHINCS-(FAST|SMALL)(?:-(SHA2|SHAKE))? ([135])")
# Before SHA-2 was added, the name had no hash: all were SHAKE.
_SLH_DSA = re.compile(r"SLH-DSA-(?:(SHA2|SHAKE)-)?([SF]) (\d+)")
_ONE_LMS_TREE = re.compile(r"LMS/HSS[ _]L1_(H\d+_W\d)")
_SECURITY_BITS = ("128", "192", "256")


def _algorithm_and_operation(description: str) -> tuple[str, str | None]:
    """``ML-KEM 512 128 key gen`` gives ML-KEM-512 and keygen."""
    found = _KNOWN_OPERATION.fullmatch(description) or _ANY_OPERATION.fullmatch(description)
    if not found:
        return _algorithm(description), None
    algorithm, printed = filter(None, found.groups())
    return _algorithm(algorithm), "encaps+decaps" if printed == "ed" else operation_name(printed)


def _algorithm(spelling: str) -> str:
    if elliptic := _ELLIPTIC.fullmatch(spelling):
        curve = elliptic[2] or elliptic[4] or f"SECP{elliptic[3]}R1"
        return curve_algorithm(curve, signs=elliptic[1] == "ECDSA")
    if edwards := _EDWARDS.fullmatch(spelling):
        return canonical_name(("Ed" if edwards[1] == "ED" else "X") + edwards[2])
    if sphincs := _SPHINCS.fullmatch(spelling):
        bits = _SECURITY_BITS[int(sphincs[3]) // 2]
        name = f"sphincs-{sphincs[2] or 'shake'}-{bits}{sphincs[1][0]}-simple"
        return canonical_name(name.lower())
    if slh := _SLH_DSA.fullmatch(spelling):
        return canonical_name(f"SLH-DSA-{slh[1] or 'SHAKE'}-{slh[3]}{slh[2].lower()}")
    # The last number is a key size, a parameter set, a NIST level or bits of security.
    name, _, number = spelling.rpartition(" ")
    if name.startswith(("LMS", "XMSS")) and number.isdigit():
        # Here it is a height, or the size of a key or a signature, and differs from row to row.
        tree = _ONE_LMS_TREE.fullmatch(name)
        return canonical_name(f"LMS_SHA256_{tree[1]}" if tree else name.replace(" ", "_"))
    candidates = [spelling, f"{name}_level{number}"]
    if number in _SECURITY_BITS and any(map(str.isdigit, name)):
        candidates.append(name)
    found = next(filter(None, map(find_algorithm, candidates)), None)
    return found.name if found else spelling.replace(" ", "-")
