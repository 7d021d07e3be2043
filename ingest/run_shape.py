"""Which rows of a CSV of runs are no runs: totals, means and remarks."""

import re
from collections.abc import Sequence

from ..data.algorithms import find_algorithm
from ..data.combination import find_protocol
from . import delimited
from .faults import shown
from .labels import LABELS
from .run_builder import is_counted

Cells = Sequence[str]

# Such as a misspelt ML-KEM-786, but not P95.
_LIKE_AN_ALGORITHM = re.compile(r"[A-Za-z]{2}\S*\d")


class RunShape:
    """Tells a table's runs from summaries and remarks. ``names`` are the columns' standard names.

    A summary's title may be any word in any language, or missing. What gives it away is that it
    lacks what identifies the runs: their number, or their labels.
    """

    def __init__(self, names: Sequence[str], rows: Sequence[Cells], verdict: str | None) -> None:
        self._names = names
        self._first_row = rows[0]
        self._verdict = names.index(verdict) if verdict else None
        self._serial = _serial_column(names, rows, verdict)
        serials = [_at(cells, self._serial) for cells in rows]
        # Under another heading, a lone number may be a name, such as a commit's.
        counts_up = len(set(serials[:2])) == 2 and all(map(_is_serial_number, serials[:2]))
        self._numbered = any(map(_is_serial_number, serials)) if "run" in names else counts_up
        self._serials_have_digits = "run" in names and any(map(_has_digit, serials))
        # Only a mutual handshake has a client_auth, and a table may mix both kinds.
        self._labels = [at for at, name in enumerate(names) if name in {*LABELS} - {"client_auth"}]
        first = next((cells for cells in rows if self._labels_of(cells)), ())
        self._expected = [at for at in self._labels if _at(first, at)]
        complete = (cells for cells in rows if not self._lacking(cells))
        self._familiar = {label for cells in complete for label in self._labels_of(cells)}

    def why_no_run(self, cells: Cells, is_cut: bool) -> str | None:
        """What sets the row apart from the runs, if anything does."""
        filled = [cell for cell in cells if cell]
        is_remark = filled == [cells[0]] and " " in cells[0] and cells[0][0].isalpha()
        if is_remark or delimited.is_summary_row(cells):
            return f"{shown(filled[0])} is a remark or a summary, not a run"
        if cells == self._first_row and not any(map(_has_digit, cells)):
            # Units that contradict the header must refuse the table, not be passed over.
            return None
        serial = _at(cells, self._serial)
        if serial and self._is_unlike_serials(serial):
            return f"{shown(serial)} stands where the runs have a number, so this row is no run"
        verdict = _at(cells, self._verdict)
        if is_cut or verdict[:1].isalpha() or verdict == "0":
            return None
        lacking = self._lacking(cells)
        given = self._labels_of(cells)
        if (serial or given) and all(map(self._is_familiar, given)):
            lacking = []
        if self._serial is not None and not serial:
            lacking = [self._serial]
        if not lacking:
            return None
        what = ", ".join(self._names[at] or "first cell" for at in lacking)
        return (
            f"this row lacks the {what} that the runs have, and is left out; fill it in for a run"
        )

    def _is_unlike_serials(self, serial: str) -> bool:
        if self._numbered:
            return not _is_serial_number(serial)
        return self._serials_have_digits and not _has_digit(serial)

    def _labels_of(self, cells: Cells) -> list[str]:
        return [label for at in self._labels if (label := _at(cells, at))]

    def _lacking(self, cells: Cells) -> list[int]:
        return [at for at in self._expected if not _at(cells, at)]

    def _is_familiar(self, label: str) -> bool:
        return label in self._familiar or bool(
            _LIKE_AN_ALGORITHM.match(label) or find_algorithm(label) or find_protocol(label)
        )


def _serial_column(names: Sequence[str], rows: Sequence[Cells], verdict: str | None) -> int | None:
    """The column ``run``, or else a first column of other meaning that most rows fill."""
    if "run" in names and any(_at(cells, names.index("run")) for cells in rows):
        return names.index("run")
    first = next((at for at in range(len(names)) if names[at] or _at(rows[0], at)), 0)
    if names[first] in (*LABELS, "metric", verdict) or is_counted(names[first]):
        return None
    return first if sum(bool(_at(cells, first)) for cells in rows) > len(rows) / 2 else None


def _is_serial_number(cell: str) -> bool:
    """A count, a date or a time of day."""
    is_stamp = cell[:1].isdigit() and sum(map(cell.count, "-/.:")) >= 2
    return is_stamp or any(delimited.parse_number(cell, mark) is not None for mark in ".,")


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _at(cells: Cells, column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""
