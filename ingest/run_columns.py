"""What the header of a CSV of runs means: each column's metric and unit."""

import re
from collections import Counter

from ..data.bundled import reference_toml
from ..data.errors import InputError
from . import labels
from .delimited import Header
from .faults import Fault, shown
from .labels import LABELS, Metric, factor_of_unit, is_unit, lacks_unit, standard_metric
from .run_builder import is_counted

NO_VALUE = set(reference_toml("log-words.toml")["table"]["empty"])
"""How people write an empty cell."""
_HEADLINE_METRICS = {"handshake_ms", "cycles_connect", "bytes_send", "bytes_received", "peak_mem"}
_ANY_DURATION = re.compile(r"(?:time|duration|latency|elapsed)_[^_]+")
_LONGEST_HEADING = 200


def names_runs(cells: list[str]) -> bool:
    """Whether a row is the header of a table of runs."""
    if any(len(cell) > _LONGEST_HEADING or cell[:1].isdigit() for cell in cells):
        return False
    names = {standard_metric(cell).name for cell in cells if not re.search(r"[,;\t|:=]", cell)}
    named = names.intersection(LABELS)
    has_runs = bool(named) or "run" in names
    return bool(
        names & _HEADLINE_METRICS
        or (has_runs and ({"metric", "value"} <= names or any(map(lacks_unit, names))))
        or (named & {"protocol", "kex"} and len(named) > 1)
    )


def columns_of(header: Header, name: str, faults: list[Fault]) -> list[Metric]:
    """The metric in each column. A guess at the handshake's time is added to ``faults``."""
    columns = [standard_metric(cell) for cell in header.cells]
    names = [column.name for column in columns]

    def refuse(problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, name, header.line)

    if "runs" in names and any(map(is_counted, names)):
        raise refuse("a column 'runs' marks a table of means, not of runs", "Ingest the raw runs.")
    for column, count in Counter(filter(None, names)).items():
        if count > 1:
            raise refuse(f"{count} columns mean {shown(column)}", "Rename or delete all but one.")
    if "handshake_ms" in names or "cycles_connect" in names or "metric" in names:
        return columns
    for index, column in enumerate(names):
        if lacks_unit(column):
            raise refuse(
                f"the column {shown(header.cells[index])} has no unit",
                "Name it handshake_ms, handshake_s, handshake_us or handshake_cycles.",
            )
        if _ANY_DURATION.fullmatch(column) and (factor := labels.ms_in_unit(column)):
            faults.append((header.line, f"{shown(column)} is taken as the handshake's time"))
            columns[index] = Metric("handshake_ms", factor)
            return columns
    faults.append((header.line, "no column holds the handshake's time; name it handshake_ms"))
    return columns


def headings_with_units(headings: list[str], cells: list[str]) -> list[str] | None:
    """The headings completed by ``cells``, if those are a row of units that agree with them."""
    units = [cell.strip("()[]") for cell in cells]
    units = ["" if unit.casefold() in NO_VALUE else unit for unit in units]
    if not any(units) or not all(is_unit(unit) for unit in units if unit):
        return None
    completed = list(headings)
    for index, (heading, unit) in enumerate(zip(headings, units, strict=False)):
        metric, joined = standard_metric(heading), f"{heading} {unit}"
        is_duration = _ANY_DURATION.fullmatch(f"{metric.name}_{unit}")
        if is_duration or factor_of_unit(standard_metric(joined).name, unit):
            completed[index] = joined
        elif factor_of_unit(metric.name, unit) not in (None, metric.factor):
            return None
    return completed
