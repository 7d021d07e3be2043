"""The benchmark harness's logs, as they come off the serial port and as it saves them.

On the port a result is ``[benchmark]NAME:VALUE``, and ``[benchmark_cmd]finish_success:y`` ends a
run. Saved, these are ``NAME,VALUE`` and ``CMD_finish_success,y``.
"""

import re
from collections.abc import Iterator

from ..data.errors import InputError
from .delimited import decimal_mark, split_row
from .faults import shown
from .labels import LABELS, labels_in_path
from .records import Blocks, Reading, Run
from .run_builder import RunBuilder, is_counted, is_whole, parse_value
from .terminal import clean_line, clean_lines, head_lines, is_boot_banner, split_lines

_TAG = re.compile(r"\[benchmark(_cmd|_error)?\]")
_TAGGED_MESSAGE = re.compile(_TAG.pattern + ".")
# Nearly every line of a long log, and it needs no cleaning.
_PLAIN_RESULT = re.compile(r"\[benchmark\](\w{1,99}):(\d{1,15})", re.ASCII)
_NAME = re.compile(r"[\w.][\w .:/()%+-]{0,199}")
_SAVED_LINE = re.compile(r'("[^"]{1,200}"|[^,;\t|"#]{1,200}+) *([,;\t|])')
_SAVED_RESULT = re.compile(
    r'"?(?:CMD_(?:finish_success|error)"? *[,;\t|]'
    r"|(?:(?:cycles|ticks|rom_size)_\w{1,99}|bytes_send|bytes_received|peak_mem|elf_text_size)"
    r'"? *[,;\t|] *"?\d)'
)
_EXPECTED = "Expected NAME,VALUE lines such as cycles_connect,1234; move other files elsewhere."
_HEADINGS = {"name", "metric", "key"}


def recognises(text: str, name: str) -> bool:
    """Whether ``text`` holds a line of the harness, in either form."""
    return is_from_the_port(text) or any(map(is_saved_result, head_lines(text)))


def is_saved_result(line: str) -> bool:
    """Whether ``line`` is one that only a saved log has."""
    return _SAVED_RESULT.match(line) is not None


def is_from_the_port(text: str) -> bool:
    """Whether ``text`` holds a tagged message."""
    return _TAGGED_MESSAGE.search(text) is not None


def read(text: str, name: str) -> Reading:
    """Every run in ``text``, whether it ended well or not."""
    return next(read_blocks([(1, text)], name, on_the_port=_TAG.search(text) is not None))


def read_blocks(blocks: Blocks, name: str, on_the_port: bool) -> Iterator[Reading]:
    """The runs, in batches. The last one has the warnings."""
    form = "harness-serial" if on_the_port else "harness-saved"
    builder = RunBuilder(labels_in_path(name))
    for first_line, text in blocks:
        if runs := builder.take_runs():
            yield Reading(form, runs, is_last=False)
        if on_the_port:
            for number, line in enumerate(split_lines(text, name), first_line):
                feed_port_line(builder, line, number)
        else:
            _feed_saved(builder, clean_lines(text, name), name, first_line)
    # The harness's merge step writes the other networks' times below the first's verdict.
    builder.close(any_order=not on_the_port)
    if not builder.runs:
        builder.note("the file holds no readable result", 1)
        builder.close()
    reading = builder.reading(form, name)
    if on_the_port and _starts_in_mid_run(builder.first_runs):
        first = builder.first_runs[0].line
        reading.warnings.append(f"line {first}: the log starts in mid-run; that run lacks metrics")
    yield reading


def _starts_in_mid_run(runs: list[Run]) -> bool:
    if len(runs) < 2 or runs[0].status != "ok":
        return False
    first, second = ([each.metric for each in run.measurements] for run in runs[:2])
    return len(first) < len(second) and first == second[len(second) - len(first) :]


def feed_port_line(builder: RunBuilder, line: str, number: int) -> list[str]:
    """Give ``builder`` one line from the serial port. Returns the names of its results."""
    if plain := _PLAIN_RESULT.fullmatch(line):
        builder.add(plain[1], plain[2], number, float(plain[2]))
        return [plain[1]]
    if "[benchmark" not in line:
        if is_boot_banner(line):
            builder.boot(number)
        return []
    # A reset or a lost line ending leaves several messages on one line.
    before, *tagged = _TAG.split(clean_line(line))
    if is_boot_banner(before):
        builder.boot(number)
    names = []
    for kind, message in zip(tagged[::2], tagged[1::2], strict=True):
        name, colon, value = (part.strip() for part in message.partition(":"))
        if is_boot_banner(message):
            builder.note("", number)
            builder.boot(number)
        elif kind == "_error":
            builder.note(message.strip(), number)
        elif not colon or not _NAME.fullmatch(name):
            report = builder.malformed if is_counted(name) else builder.warn
            report(f"{shown(message)} is not NAME:VALUE", number)
        else:
            names.append(name)
            if kind == "_cmd":
                _command(builder, name, value, number)
            else:
                builder.check_comma(name, value, number)
                builder.add(name, value, number)
    return names


def _command(builder: RunBuilder, name: str, value: str, number: int) -> None:
    if name == "finish_success" and not value:
        builder.end("cut-off", number)
    elif name == "finish_success":
        builder.end("ok" if value == "y" else "failed", number)
    elif name in LABELS or name == "run":
        builder.add(name, value, number)
    else:
        builder.note(value if name == "error" else f"{name}: {value}", number)


def _feed_saved(builder: RunBuilder, lines: list[str], name: str, first_line: int) -> None:
    """Give ``builder`` cleaned lines of a saved log."""
    rows: list[tuple[int, str, str | None]] = []
    delimiter = ","
    for number, line in enumerate(lines, first_line):
        if start := _SAVED_LINE.match(line):
            delimiter = start[2]
            metric, *cells = split_row(line, delimiter)
            rows.append((number, metric, delimiter.join(cells).rstrip(delimiter)))
        elif line:
            rows.append((number, line, None))
    if first_line == 1 and rows and not any(_is_result(metric) for _, metric, _ in rows):
        problem = f"{shown(lines[rows[0][0] - 1])} is no line of the harness, and none follows"
        raise InputError(problem, _EXPECTED, name, rows[0][0])
    counts = (value for _, metric, value in rows if value and is_whole(metric))
    mark = decimal_mark(((n, value) for n, _, value in rows if value), delimiter, name, counts)
    for number, metric, value in rows:
        if value is None:
            if is_boot_banner(metric):
                builder.boot(number)
            elif _is_result(metric):
                builder.malformed(f"{shown(metric)} is not NAME,VALUE", number)
        elif metric.startswith("CMD_"):
            _command(builder, metric.removeprefix("CMD_"), value, number)
        elif _is_result(metric) or (value and metric.casefold() not in _HEADINGS):
            builder.add(metric, value, number, parse_value(value, mark))


def _is_result(metric: str) -> bool:
    return metric.startswith("CMD_") or is_counted(metric)
