"""Predictions as small tables: side by side, one a line, or ranked."""

from collections.abc import Iterable, Mapping, Sequence

from ..data.evidence import Grade, weakest
from ..data.formatting import listed, readable
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..planner.budget import LIMITS, Limit, limits_of
from ..planner.scenario import Scenario
from ..planner.search.ranking import objective_of
from .parts import Table
from .wording import credential_words, missed_limits, range_words, rounded, short_name

ALGORITHMS_HEADING = "Key exchange / server key / CA / client key"
HEADINGS = {
    "rank": "Rank",
    "combination": ALGORITHMS_HEADING,
    "ram_KiB": "RAM (KiB)",
    "flash_KiB": "Flash (KiB)",
    "handshake_s": "Time (s)",
    "battery_years": "Battery (years)",
    "data_MB": "Data (MB)",
    "outcome": "Outcome",
    "limit": "Binding limit",
    "margin_pct": "Margin (%)",
    "pareto": "Pareto",
}

_RANGES_CAPTION = (
    "In brackets: the range in which the true value should lie nine times in ten. Then the change "
    "against today. Time is connect and handshake at the 95th percentile."
)
_AVAILABLE = {True: "yes", False: "no", None: "unknown"}


def ranking_table(rows: Sequence[Row]) -> Table:
    """Ranked rows, with each combination in one cell and the values in the budget's units."""
    lines = [
        {"rank": row["rank"], "combination": short_name(row)}
        | {
            key: row[limit.field] and float(f"{row[limit.field] / limit.field_per_unit:.3g}")
            for key, limit in LIMITS.items()
        }
        | {"outcome": row["outcome"], "pareto": row["pareto"]}
        | {"limit": row["binding_limit"] and LIMITS[row["binding_limit"]].label}
        | {"margin_pct": row["margin_pct"] and round(row["margin_pct"], 1)}
        for row in rows
    ]
    filled = [key for key in HEADINGS if any(line[key] is not None for line in lines)]
    return Table("Ranking", lines, {key: HEADINGS[key] for key in filled}, data=rows)


def shown_limits(scenario: Scenario, rows: Sequence[Row]) -> list[Limit]:
    """The values worth a place: those with a limit, and the known ones that suit the product."""
    limited = limits_of(scenario.budget)
    on_battery = objective_of(scenario) == "report_mJ"
    order = ("handshake_s", "battery_years", "data_MB", "ram_KiB", "flash_KiB")
    return [
        limit
        for limit in map(LIMITS.__getitem__, order)
        if limit in limited
        or (
            any(row[limit.field] is not None for row in rows)
            and (on_battery or not limit.is_minimum)
        )
    ]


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


def value_cell(row: Row, limit: Limit, today: Row | None = None) -> str:
    """A value, its range in brackets, and its change against today."""
    value = row[limit.field]
    if value is None:
        return "unknown"
    words = rounded(row, limit.field, limit.field_per_unit)
    if ends := range_words(row, limit.field, limit.field_per_unit, "–"):
        words += f" ({ends})"
    if today and today is not row and today[limit.field]:
        change_pct = 100 * (value / today[limit.field] - 1)
        words += f" {change_pct:+,.0f}%".replace("-", "−") if abs(change_pct) >= 0.5 else " ±0%"
    return words


def outcome_cell(row: Row) -> str:
    """The outcome, and the limits that decide it."""
    if row["obstacles"]:
        return "cannot work"
    keys = missed_limits(row) or row["too_close"]
    return (
        f"{row['outcome']}: {listed([LIMITS[key].label for key in keys])}"
        if keys
        else row["outcome"]
    )


def side_by_side(title: str, scenario: Scenario, columns: Mapping[str, Row], today: Row) -> Table:
    """One column a prediction: its parts, values, outcome and availability."""
    rows, bounds = list(columns.values()), limits_of(scenario.budget)
    lines: list[tuple[str, list[str], str]] = [
        ("Protocol", [PROTOCOLS[row["protocol"]].label for row in rows], ""),
        ("Key exchange", [row["kex"] for row in rows], ""),
        ("Authentication", [credential_words(row) for row in rows], ""),
    ]
    if any(row["implementation"] != "fast" for row in rows):
        lines.append(("Build", [row["implementation"] for row in rows], ""))
    for limit, grade in weakest_grades(scenario, rows).items():
        cells = [value_cell(row, limit, today) for row in rows]
        lines.append((limit_heading(limit, scenario), cells, grade.value))
    if bounds:
        lines.append(("Outcome", [outcome_cell(row) for row in rows], ""))
    lines.append(
        (f"In {scenario.handshake.library}", [_AVAILABLE[row["available"]] for row in rows], "")
    )
    headings = {"value": "", **{name: name for name in columns}, "evidence": "Evidence"}
    return Table(
        title,
        [dict(zip(headings, (label, *cells, grade), strict=True)) for label, cells, grade in lines],
        headings,
        f"{_RANGES_CAPTION} {shelf_life_caption(scenario, rows)}".strip(),
        data=rows,
    )


def one_a_line(
    title: str,
    scenario: Scenario,
    rows: Sequence[Row],
    first: Mapping[str, str],
    today: Row | None = None,
) -> Table:
    """One line a prediction. With ``today``, the cells also hold ranges and changes."""
    limits = shown_limits(scenario, rows)

    def cell(row: Row, limit: Limit) -> str:
        if today or row[limit.field] is None:
            return value_cell(row, limit, today)
        return rounded(row, limit.field, limit.field_per_unit)

    cells = [
        {name: row[name] for name in first}
        | {"protocol": PROTOCOLS[row["protocol"]].label, "kex": row["kex"]}
        | {"auth": credential_words(row) + (", small-stack" * (row["implementation"] != "fast"))}
        | {limit.key: cell(row, limit) for limit in limits}
        | {"outcome": outcome_cell(row), "available": _AVAILABLE[row["available"]]}
        for row in rows
    ]
    headings = {**first, "protocol": "Protocol", "kex": "Key exchange", "auth": "Authentication"}
    headings |= {limit.key: HEADINGS[limit.key] for limit in limits}
    return Table(
        title,
        cells,
        headings | {"outcome": "Outcome", "available": "Available"},
        shelf_life_caption(scenario, rows),
        data=rows,
    )


def shelf_life_caption(scenario: Scenario, rows: Iterable[Row]) -> str:
    """Says so where a table holds a battery life that the cell would not survive."""
    shelf_years = scenario.battery.shelf_life_years
    if shelf_years and any((row["battery_years"] or 0) > shelf_years for row in rows):
        return f"Battery years count charge only: the cell's shelf life is {shelf_years:g} years."
    return ""


def grades_of(scenario: Scenario, rows: Iterable[Row]) -> list[str]:
    """The grade of each known value that the tables show."""
    rows = list(rows)
    fields = [limit.field for limit in shown_limits(scenario, rows)]
    return [row["evidence"][name] for row in rows for name in fields if row[name] is not None]
