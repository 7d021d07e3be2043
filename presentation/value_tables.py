"""Predictions as small tables: side by side, one a line, or ranked."""

from collections.abc import Iterable, Mapping, Sequence

from ..data.evidence import Grade, weakest
from ..data.formatting import listed, readable
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..planner.budget import LIMITS, Limit, limits_of
from ..planner.plan import BOOT
from ..planner.scenario import Scenario
from ..planner.search.ranking import objective_of
from .parts import Table
from .wording import (
    capitalised,
    credential_words,
    missed_limits,
    rounded,
    rounded_value,
    short_name,
    with_range,
    within_shelf_life,
)

ALGORITHMS_HEADING = "Key exchange / server key / CA / client key"
_SHORT_NAMES = {"handshake_s": "Time", "battery_years": "Battery", "data_MB": "Data"}
HEADINGS = {
    key: f"{_SHORT_NAMES.get(key) or capitalised(limit.label)} ({limit.unit})"
    for key, limit in ({key: LIMITS[key] for key in _SHORT_NAMES} | LIMITS).items()
}
"""For each limit, in the order of a table."""

TIME_CAPTION = "Time is connect plus handshake, at the 95th percentile."
_RANGES_CAPTION = (
    "Brackets hold the likely range (nine times in ten), and percentages the change against today. "
    + TIME_CAPTION
)
_SUPPORT = {"default": "yes", "setting": "with a setting", "rebuild": "after a rebuild"}
_AVAILABLE = {True: "yes", False: "no", None: "unknown"}


def ranking_table(scenario: Scenario, rows: Sequence[Row]) -> Table:
    """Ranked rows, with each combination in one cell and the values in the budget's units."""
    limits = shown_limits(scenario, rows)
    lines = [
        {"rank": row["rank"], "combination": short_name(row)}
        | {
            one.key: row[one.field] and rounded_value(row, one.field, one.field_per_unit)
            for one in limits
        }
        | {"outcome": row["outcome"], "pareto": row["pareto"]}
        | {"limit": row["binding_limit"] and LIMITS[row["binding_limit"]].label}
        | {"margin_pct": row["margin_pct"] and float(f"{row['margin_pct']:.2g}")}
        for row in (within_shelf_life(row, scenario) for row in rows)
    ]
    headings = {"rank": "Rank", "combination": ALGORITHMS_HEADING}
    headings |= _graded_headings(scenario, rows) | {"outcome": "Outcome"}
    if limits_of(scenario.budget):
        headings |= {"limit": "Binding limit", "margin_pct": "Margin (%)"}
    caption = shelf_life_caption(scenario, rows)
    return Table("Ranking", lines, headings | {"pareto": "Pareto"}, caption, data=rows)


def _graded_headings(scenario: Scenario, rows: Sequence[Row]) -> dict[str, str]:
    grades = weakest_grades(scenario, rows) if rows else {}
    return {limit.key: f"{HEADINGS[limit.key]}\n{grade}" for limit, grade in grades.items()}


def shown_limits(scenario: Scenario, rows: Sequence[Row]) -> list[Limit]:
    """The values worth a place: those with a limit, and the known ones that suit the product."""
    on_battery = objective_of(scenario) == "report_mJ"
    suiting = (limit for limit in LIMITS.values() if on_battery or not limit.is_minimum)
    known = {limit for limit in suiting if any(row.get(limit.field) is not None for row in rows)}
    shown = known.union(limits_of(scenario.budget))
    return [LIMITS[key] for key in HEADINGS if LIMITS[key] in shown]


def weakest_grades(scenario: Scenario, rows: Sequence[Row]) -> dict[Limit, Grade]:
    """For each value that is shown, the weakest evidence among ``rows``."""
    return {
        limit: weakest(Grade(row["evidence"][limit.field]) for row in rows)
        for limit in shown_limits(scenario, rows)
    }


def limit_heading(limit: Limit, scenario: Scenario) -> str:
    """A value's name and unit, with its limit if it has one."""
    bound = limits_of(scenario.budget).get(limit)
    side = "min" if limit.is_minimum else "max"
    return HEADINGS[limit.key] + ("" if bound is None else f", {side} {readable(bound)}")


def value_cell(row: Row, limit: Limit, scenario: Scenario, today: Row | None = None) -> str:
    """A value, its range in brackets, and its change against today."""
    value = row[limit.field]
    if value is None:
        return "unknown"
    bound = limits_of(scenario.budget).get(limit, 0)
    words = with_range(row, limit.field, limit.field_per_unit, limit=bound)
    if today and today != row and today[limit.field]:
        change_pct = 100 * (value / today[limit.field] - 1)
        change = f" {float(f'{change_pct:.2g}'):+,.0f}%".replace("-", "−")
        words += change if abs(change_pct) > 0.5 else " ±0%"
    return words


def limit_outcome(row: Row, limit: Limit) -> str:
    """``passes``, ``too close``, ``fails`` or ``unknown``, for one limit."""
    margin_pct = row["margins_pct"].get(limit.key)
    if margin_pct is None:
        return "unknown"
    if margin_pct < 0:
        return "fails"
    return "too close" if limit.key in row["too_close"] else "passes"


def outcome_cell(row: Row) -> str:
    """The outcome, and the limits that decide it."""
    if row["obstacles"]:
        return "cannot work"
    keys = missed_limits(row) or row["too_close"]
    names = listed([LIMITS[key].label for key in keys])
    return str(row["outcome"]) + (names and f": {names}")


def _library_cell(row: Row) -> str:
    library: str = row["library"]
    if row["available"] is not False:
        return library
    return f"{'the bootloader' if row.get('stage') == BOOT else library} lacks it"


def _server_cell(row: Row) -> str:
    return _SUPPORT.get(row["server_support"]) or str(row["server_support"])


def side_by_side(title: str, scenario: Scenario, columns: Mapping[str, Row], today: Row) -> Table:
    """One column a prediction: its parts, values, outcome and availability."""
    rows, bounds = list(columns.values()), limits_of(scenario.budget)
    now = within_shelf_life(today, scenario)
    lines: list[tuple[str, list[str], str]] = [
        ("Protocol", [PROTOCOLS[row["protocol"]].label for row in rows], ""),
        ("Key exchange", [row["kex"] for row in rows], ""),
        ("Authentication", [credential_words(row) for row in rows], ""),
    ]
    if today.get("update_signature"):
        lines.append(("Firmware signature", [row["update_signature"] for row in rows], ""))
    if any(row["implementation"] != "fast" for row in rows):
        lines.append(("Build", [row["implementation"] for row in rows], ""))
    for limit, grade in weakest_grades(scenario, rows).items():
        cells = [value_cell(within_shelf_life(row, scenario), limit, scenario, now) for row in rows]
        lines.append((limit_heading(limit, scenario), cells, grade.value))
    if bounds:
        lines.append(("Outcome", [outcome_cell(row) for row in rows], ""))
    lines.append(("Library", [_library_cell(row) for row in rows], ""))
    lines.append(("Server accepts it", [_server_cell(row) for row in rows], ""))
    headings = {"value": "", **{name: name for name in columns}, "evidence": "Evidence"}
    table = [
        dict(zip(headings, (name, *cells, grade), strict=True)) for name, cells, grade in lines
    ]
    caption = f"{_RANGES_CAPTION} {shelf_life_caption(scenario, rows)}".strip()
    return Table(title, table, headings, caption, data=rows)


def one_a_line(
    title: str, scenario: Scenario, rows: Sequence[Row], first: Mapping[str, str]
) -> Table:
    """One line a prediction. ``first`` has the headings of the fields that lead each line."""
    limits = shown_limits(scenario, rows)

    def cell(row: Row, limit: Limit) -> str:
        is_known = row[limit.field] is not None
        return rounded(row, limit.field, limit.field_per_unit) if is_known else "unknown"

    cells = [
        {name: row[name] for name in first}
        | {"protocol": PROTOCOLS[row["protocol"]].label, "kex": row["kex"]}
        | {"auth": credential_words(row) + (", small-stack" * (row["implementation"] != "fast"))}
        | {limit.key: cell(within_shelf_life(row, scenario), limit) for limit in limits}
        | {"outcome": outcome_cell(row), "available": _AVAILABLE[row["available"]]}
        | {"server": _server_cell(row)}
        for row in rows
    ]
    headings = {**first, "protocol": "Protocol", "kex": "Key exchange", "auth": "Authentication"}
    headings |= _graded_headings(scenario, rows)
    headings |= {"outcome": "Outcome", "available": "In the\nlibrary"}
    headings["server"] = "Server\naccepts it"
    return Table(title, cells, headings, shelf_life_caption(scenario, rows), data=rows)


def shelf_life_caption(scenario: Scenario, rows: Iterable[Row]) -> str:
    """Says so where the cell ages before its charge is used."""
    shelf_years = scenario.battery.shelf_life_years
    if shelf_years and any((row["battery_years"] or 0) >= shelf_years for row in rows):
        return f"Battery life stops at the cell's shelf life, {shelf_years:g} years."
    return ""


def grades_of(scenario: Scenario, rows: Iterable[Row]) -> list[str]:
    """The grade of each known value that the tables show."""
    rows = list(rows)
    fields = [limit.field for limit in shown_limits(scenario, rows)]
    return [row["evidence"][name] for row in rows for name in fields if row[name] is not None]
