"""What the header and cells of a CSV trace mean: time, current, voltage and marker pins.

The headers that a profiler's own software writes often name no unit, so each is known here.
"""

import math
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...data.bundled import reference_toml
from ..delimited import Header, find_header, rows_below
from .settings import scale_of

PPK2 = "ppk2-csv"
PPK2_API = "ppk2-api-csv"
JOULESCOPE = "joulescope-csv"
JOULESCOPE_TRIGGER = "joulescope-trigger-csv"
OTII = "otii-csv"
ANY = "power-csv"

_STATISTICS = ["time", "current", "voltage", "power", "charge", "energy"]
_OTII_NAMES = {"timestamp": "time (s)", "value": "current (A)"}
_ANOTHER_TABLE = re.compile(r"curr|metric|unit|channel")
_SI_NAMES = {"time": "time (s)", "current": "current (A)", "voltage": "voltage (V)"}
# The waveform widget names a column SOURCE.QUANTITY. 0 to 3 and T are the digital inputs.
_QUANTITIES = _SI_NAMES | {"i": "current (A)", "v": "voltage (V)"} | dict.fromkeys("0123t", "pin")


def identify(cells: list[str]) -> tuple[str, list[str]]:
    """A header's format, and for each cell a name that says what the column holds."""
    while len(cells) > 1 and not cells[-1]:
        cells = cells[:-1]
    folded = [cell.lower() for cell in cells]
    if "Current(uA)" in cells[:2] and cells[0] in ("Timestamp(ms)", "Current(uA)"):
        return PPK2, cells
    if {"ts", "avg1000"} <= set(folded):
        return PPK2_API, ["current (uA)" if cell == "avg1000" else "" for cell in folded]
    if _OTII_NAMES.keys() <= set(folded) and not _ANOTHER_TABLE.search(" ".join(folded)):
        return OTII, [_OTII_NAMES.get(cell, "") for cell in folded]
    if {"end_time(samples)", "charge(C)"} <= {cell.lstrip("# ") for cell in cells}:
        return JOULESCOPE_TRIGGER, cells
    if cells[:6] == _STATISTICS:
        # Other loggers write these names too, so a unit that the user gives comes first.
        return JOULESCOPE, cells
    names = [cells[0].removeprefix("#= header=").lstrip("# ").lower(), *folded[1:]]
    if cells[0].startswith("#") and _is_joulescope(folded[0], names):
        return JOULESCOPE, _in_si_units(names)
    return ANY, cells


def _is_joulescope(first_cell: str, names: list[str]) -> bool:
    if first_cell == "#current" or (first_cell != "# time" and names[:2] == _STATISTICS[:2]):
        return True
    if first_cell == "# time":
        return any(re.fullmatch(r".+\.(?:i|current)", name) for name in names[1:])
    # jls_export_points.py lists signals, without a time.
    return all(name.rpartition(".")[2] in _STATISTICS[1:4] for name in names)


def _in_si_units(names: list[str]) -> list[str]:
    """With several instruments, the voltage must be that of the first current."""
    parts = [name.rpartition(".") for name in names]
    meter = next((source for source, _, kind in parts if kind in ("i", "current")), "")
    return [
        "" if kind in ("v", "voltage") and source != meter else _QUANTITIES.get(kind, kind)
        for source, _, kind in parts
    ]


PACKED_PINS = "D0-D7"

# A micro sign saved in a Windows code page reads as a stray byte, or gains a letter.
_MICRO = re.compile("\u00c2?[\u00b5\u03bc\ufffd]")
_WORD_BREAK = re.compile(r"[^a-z0-9]+")
# currentMa and current_m_a both mean current_mA.
_JOINED_UNIT = re.compile(r"(current|time|timestamp|voltage)([mun]?[as]|m?v)$")
_SPLIT_UNIT = re.compile(r"\b([mun]|milli|micro) ([avs]|amps|amperes|seconds|volts)$")
_TIME = re.compile(r"^t$|time|elapsed|^zeit|^temps\b|^tiempo|^tempo\b|^date|^(?:millis|micros)$")
_CURRENT = re.compile(
    r"^i$|^i(?:dd|cc|bat|in|load|avg)\b|^i (?:bat|in|load|avg)|\bcurr(?:ent)?\b|^strom|^courant"
    r"|^corriente|^corrente|^amperage"
)
_VOLTAGE = re.compile(
    r"^[uv]$|^v ?(?:dd|cc|bat|in|bus|supply)\b|voltage|^spannung|^tension|^volts?$"
)
_PIN = re.compile(r"^d\d{1,2}$|marker|\bgpi|trigger|\bpin|digital|^in ?\d$|^handshake$")
_NOT_THE_QUANTITY = re.compile(r"range|shunt|\b(?:max|min|std|peak|limit|zone)\b")
_HINT_OF_CURRENT = re.compile(r"curr|strom|courant|corr[ie]|amp|avg1000|a\b|\bi\b")
_FIGURE = re.compile(r"[-+]?[.,]?\d")
_OF_RUNS = {"kex", "protocol", "auth", "algorithm", "scheme"}
_UNIT_WORDS = reference_toml("spellings.toml")["units"]
_VOLTS = {"v": 1.0, "mv": 1e-3, "uv": 1e-6}
_is_packed = re.compile(r"d0[\W_]?d7", re.IGNORECASE).fullmatch
_LONGEST_NAME = 8
_ALONE = ("Current(uA)", "#current", "# current")


class Column(NamedTuple):
    """``scale`` turns its values into SI units, and is None where the name gives no unit."""

    position: int
    name: str
    scale: float | None

    def cell(self, row: list[str]) -> str:
        return row[self.position] if self.position < len(row) else ""


class Columns(NamedTuple):
    """``quantities`` has the current that is read, and the time and voltage if there are any."""

    format: str
    quantities: dict[str, Column]
    pins: list[Column]
    has_several_currents: bool


def find_trace_header(lines: list[str]) -> Header | None:
    """The row that names a time and a current, if there is one."""
    head = "\n".join(lines[:200]).lower()
    if not _HINT_OF_CURRENT.search(head) or "[benchmark" in head:
        return None
    # A title may speak of time and current too, but seldom with a unit.
    header = find_header(lines, names_unit_of_current)
    header = header or find_header(lines, lambda cells: columns_of(cells) is not None)
    rows = [cells for _, cells in islice(rows_below(lines, header), 20)] if header else []
    has_figures = any(_FIGURE.match(cell) for cells in rows for cell in cells[:50])
    return header if has_figures or not rows else None


def names_unit_of_current(cells: list[str]) -> bool:
    """Whether ``cells`` are a trace's header that gives the current's unit."""
    columns = columns_of(cells)
    return columns is not None and columns.quantities["current"].scale is not None


def columns_of(cells: list[str]) -> Columns | None:
    """The meaning of a header's cells, or None if they are no trace's."""
    if len(cells) > 200 or (len(cells) == 1 and cells[0] not in _ALONE):
        return None
    format_name, names = identify(cells)
    found: dict[str, list[Column]] = {"time": [], "current": [], "voltage": [], "pin": []}
    for position, name in enumerate(names):
        kind, scale = _meaning(name)
        if kind:
            found[kind].append(Column(position, cells[position].lstrip("#! "), scale))
    if not found["current"] or _OF_RUNS & {cell.lower() for cell in cells}:
        return None
    if format_name == ANY and not found["time"]:
        return None
    pins = found.pop("pin")
    packed = [pin._replace(name=PACKED_PINS) for pin in pins if _is_packed(pin.name)][:1]
    quantities = {
        kind: min(columns, key=lambda column: column.scale is None)
        for kind, columns in found.items()
        if columns
    }
    return Columns(format_name, quantities, packed or pins, len(found["current"]) > 1)


def _meaning(cell: str) -> tuple[str | None, float | None]:
    if _is_packed(cell):
        return "pin", None
    # A colon or a figure in a name shows a line of settings or of a log.
    if len(cell) > 100 or re.search(r"[:=] *-?\d| -?\d+\.\d", cell):
        return None, None
    spaced = _WORD_BREAK.sub(" ", _MICRO.sub("u", cell).lower()).strip()
    words = _SPLIT_UNIT.sub(r"\1\2", _JOINED_UNIT.sub(r"\1 \2", spaced)).split()
    if not words or len(words) > _LONGEST_NAME:
        return None, None
    unit = next((unit for unit, spelt in _UNIT_WORDS.items() if words[-1] in spelt), words[-1])
    for kind, pattern, scale in (
        ("time", _TIME, scale_of("time_unit", unit)),
        ("current", _CURRENT, scale_of("current_unit", unit)),
        ("voltage", _VOLTAGE, _VOLTS.get(unit)),
    ):
        name = " ".join(words if scale is None else words[:-1])
        is_bare_unit = scale is not None and not name and (kind != "current" or words[0] != "a")
        if (pattern.search(name) or is_bare_unit) and not _NOT_THE_QUANTITY.search(name):
            return kind, scale
    return ("pin" if _PIN.search(" ".join(words)) else None), None


_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d\d?):(\d\d(?:[.,]\d+)?)")
_DAY_FIRST = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
_UNIT = re.compile(r"(?<=\d)\s?([mnu\u00b5\u03bc\ufffd]?)[AVs]$")
_PREFIXES = {"": 1.0, "m": 1e-3, "n": 1e-9}


def split_unit(cell: str) -> tuple[str, float | None]:
    """A cell's number, and the SI value of the unit after it, if it has one."""
    unit = _UNIT.search(cell)
    return (cell[: unit.start()], _PREFIXES.get(unit[1], 1e-6)) if unit else (cell, None)


def seconds_since(first: str, cell: str) -> float:
    """From one date or time of day to another. NaN if either is none."""
    origin, moment = _moment(first), _moment(cell)
    return (moment - origin).total_seconds() if origin and moment else math.nan


@lru_cache(maxsize=2)
def _moment(cell: str) -> datetime | None:
    if clock := _CLOCK.fullmatch(cell):
        seconds = float(clock[3].replace(",", "."))
        elapsed = timedelta(hours=int(clock[1] or 0), minutes=int(clock[2]), seconds=seconds)
        return datetime.fromtimestamp(0, UTC) + elapsed
    year_first = _DAY_FIRST.sub(r"\3-\2-\1", cell).replace("/", "-")
    try:
        moment = datetime.fromisoformat(year_first.removesuffix(" UTC"))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
