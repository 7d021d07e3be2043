"""Parses many plain saved logs at once, in Arrow.

A plain log is one successful run: whole numbers under distinct names, then the verdict. That
is nearly every file of a large campaign. The rest is left to ``serial_log``, the reference.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...data.errors import InputError
from ...data.store.arrays import from_bytes, from_numpy, to_numpy
from .. import serial_log
from ..layout import is_merged_metric
from ..records import Measurement, Run

FORMAT = "harness-saved"
VERDICT = b"CMD_finish_success,y\n"
ENDINGS = (VERDICT, VERDICT.replace(b"\n", b"\r\n"))

_PLAIN = r"\A(?:[A-Za-z][A-Za-z0-9_]{0,99},[0-9]{1,15}\n)+CMD_finish_success,y\n\z"


class PlainLogs(NamedTuple):
    """``taken`` are the positions of the plain logs. The last five hold a row a measurement."""

    taken: NDArray[np.intp]
    texts: pa.Array
    log: NDArray[np.int32]
    metric: pa.Array
    value: pa.Array
    text: pa.Array
    line: pa.Array


def parse_plain_logs(contents: list[bytes]) -> PlainLogs:
    """The measurements of those of ``contents`` that are plain logs."""
    raw = from_bytes([log.replace(b"\r\n", b"\n") for log in contents])
    taken = np.flatnonzero(to_numpy(pc.match_substring_regex(raw, _PLAIN), np.uint8))
    while True:
        logs = _parse(raw, taken)
        unusual = _unusual(logs)
        if len(unusual) == 0:
            return logs
        taken = np.delete(taken, unusual)


def _parse(raw: pa.Array, taken: NDArray[np.intp]) -> PlainLogs:
    texts = raw if len(taken) == len(raw) else raw.take(from_numpy(taken))
    bodies = pc.binary_slice(texts, 0, -len(VERDICT) - 1).view(pa.string())
    lines = pc.split_pattern(bodies, "\n")
    starts = to_numpy(lines.offsets, np.int32) if len(taken) else np.zeros(1, np.int32)
    log = np.repeat(np.arange(len(taken), dtype=np.int32), np.diff(starts))
    cells = pc.split_pattern(lines.values, ",").values
    names = np.arange(0, len(cells), 2, dtype=np.int32)
    text = cells.take(from_numpy(names + 1))
    return PlainLogs(
        taken=taken,
        texts=texts.view(pa.string()),
        log=log,
        metric=cells.take(from_numpy(names)).dictionary_encode(),
        value=text.cast(pa.float64()),
        text=text,
        line=from_numpy(np.arange(1, len(log) + 1, dtype=np.int64) - starts[log]),
    )


def _unusual(logs: PlainLogs) -> NDArray[np.int64]:
    """The logs that repeat a name, or hold one that means more than a metric."""
    if len(logs.log) == 0:
        return np.zeros(0, np.int64)
    names = logs.metric.dictionary.to_pylist()
    codes = to_numpy(logs.metric.indices, np.int32)
    special = np.array([not _is_plain_metric(name) for name in names])
    pairs = np.sort(logs.log.astype(np.int64) * len(names) + codes)
    repeating = pairs[1:][pairs[1:] == pairs[:-1]] // len(names)
    return np.union1d(repeating, logs.log[special[codes]])


@lru_cache(maxsize=4096)
def _is_plain_metric(name: str) -> bool:
    """Asks the reference reader, so that its rules for names stand in one place."""
    try:
        reading = serial_log.read(f"{name},7\n{VERDICT.decode()}", "")
    except InputError:
        return False
    as_written = [Run(1, "ok", [Measurement(name, 7.0, "7", 1)])]
    return reading.runs == as_written and not reading.warnings and not is_merged_metric(name)
