"""Cells of a trace that are more than a plain number: a number with its unit, or a date."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d\d?):(\d\d(?:[.,]\d+)?)")
_DAY_FIRST = re.compile(r"^(\d\d)\.(\d\d)\.(\d{4})")
_UNIT = re.compile(r"(?<=\d)\s?([mnu\u00b5\u03bc\ufffd]?)[AVs]$")
_PREFIXES = {"": 1.0, "m": 1e-3, "n": 1e-9}
_MICRO = 1e-6


def split_unit(cell: str) -> tuple[str, float | None]:
    """A cell's number, and the SI value of the unit after it, if it has one."""
    unit = _UNIT.search(cell)
    return (cell[: unit.start()], _PREFIXES.get(unit[1], _MICRO)) if unit else (cell, None)


def clock_reader(first: str) -> Callable[[str], float] | None:
    """From a date or a time of day to seconds since ``first``, if that is one."""
    origin = _moment(first)
    if origin is None:
        return None

    def seconds(cell: str) -> float:
        moment = _moment(cell)
        return math.nan if moment is None else (moment - origin).total_seconds()

    return seconds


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
