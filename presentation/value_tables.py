"""Predictions as small tables: side by side, one a line, or ranked."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..data.combination import X509
from ..data.evidence import Grade, weakest
from ..data.formatting import listed
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..planner.budget import LIMITS, Limit, limits_of
from ..planner.scenario import Combination, Scenario
from ..planner.search.ranking import objective_of
from .key_labels import PART_LABELS
from .wording import credential_words, missed_limits, range_words, rounded, short_name

ALGORITHMS_HEADING = "Key exchange / server key / CA / client key"
HEADINGS = {
    "rank": "Rank",
    **PART_LABELS,
    "ram_KiB": "RAM (KiB)",
    "flash_KiB": "Flash (KiB)",
    "handshake_s": "Time (s)",
    "battery_years": "Battery (years)",
    "data_MB": "Data (MB)",
    "outcome": "Outcome",
    "binding_limit": "Binding limit",
    "margin_pct": "Margin (%)",
    "pareto": "Pareto",
}

_AVAILABLE = {True: "yes", False: "no", None: "unknown"}


def summary_row(row: Mapping[str, Any]) -> dict[str, Any]:
    """The combination, its values in the budget's units, and how it stands."""
    summary = {"rank": row.get("rank"), **Combination.of(row)._asdict()}
    if row["credential"] == X509:
        summary["credential"] = None
    for key, limit in LIMITS.items():
        value = row[limit.field]
        summary[key] = None if value is None else float(f"{value / limit.field_per_unit:.3g}")
    margin_pct = row["margin_pct"]
    return summary | {
        "outcome": row["outcome"],
        "binding_limit": row["binding_limit"],
        "margin_pct": None if margin_pct is None else round(margin_pct, 1),
        "pareto": row.get("pareto"),
    }


def filled_columns(summaries: list[dict[str, Any]]) -> list[str]:
    """The columns in which any row has a value."""
    return [name for name in HEADINGS if any(row[name] is not None for row in summaries)]


def ranking_table(rows: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The rows with each combination in one cell, and the headings of the filled columns."""
    summaries = [summary_row(row) for row in rows]
    values = [name for name in filled_columns(summaries) if name not in Combination._fields]
    headings = {"rank": "Rank", "combination": ALGORITHMS_HEADING}
    for summary, row in zip(summaries, rows, strict=True):
        summary["combination"] = short_name(row)
        summary["limit"] = getattr(LIMITS.get(row["binding_limit"]), "label", None)
    return summaries, headings | {name.removeprefix("binding_"): HEADINGS[name] for name in values}


class TextTable(NamedTuple):
    """Cells that are ready to show, and the heading of each column."""

    rows: list[dict[str, Any]]
    headings: dict[str, str]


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


def side_by_side(scenario: Scenario, columns: Mapping[str, Row], today: Row) -> TextTable:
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
        bound = (
            f", {'min' if limit.is_minimum else 'max'} {bounds[limit]:g}" if limit in bounds else ""
        )
        lines.append(
            (
                f"{HEADINGS[limit.key]}{bound}",
                [value_cell(row, limit, today) for row in rows],
                grade.value,
            )
        )
    if bounds:
        lines.append(("Outcome", [outcome_cell(row) for row in rows], ""))
    lines.append(
        (f"In {scenario.handshake.library}", [_AVAILABLE[row["available"]] for row in rows], "")
    )
    headings = {"value": "", **{name: name for name in columns}, "evidence": "Evidence"}
    return TextTable(
        [dict(zip(headings, (label, *cells, grade), strict=True)) for label, cells, grade in lines],
        headings,
    )


def one_a_line(
    scenario: Scenario, rows: Sequence[Row], first: Mapping[str, str], today: Row | None = None
) -> TextTable:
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
    return TextTable(cells, headings | {"outcome": "Outcome", "available": "Available"})
