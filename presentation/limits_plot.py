"""Predictions drawn against the limits: a column for each prediction, and a line for each value."""

from collections.abc import Mapping
from functools import partial
from textwrap import wrap

from ..data.row import Row
from ..planner.budget import limits_of
from ..planner.scenario import Scenario
from ..planner.search.what_if import WhatIf
from .parts import Chart
from .plot import Figure, Plot, inert
from .theme import NEUTRAL, PALETTE
from .value_tables import limit_heading, limit_outcome, outcome_cell, value_cell, weakest_grades
from .wording import within_shelf_life

_LINE_PX, _TITLE_LINE_PX = 58, 16
_TITLE_LETTERS = 28
_TRACK_SHARE = 0.88
"""Of a column's width. The rest is the gap to the next column."""
_FARTHEST_RANGE = 1.6
"""A range is cut off at this multiple of the largest value or limit on its line."""
_ROOM = 1.15
_CAPTION = "A bar is a value's likely range, cut off if very long. Red lies beyond the limit."
_RED = "#E03131"


_LOOKS = {
    "passes": ("Meets the limit", PALETTE[2], "circle", "●"),
    "too close": ("Too close to call", PALETTE[1], "diamond", "◆"),
    "fails": ("Misses the limit", _RED, "x", "✖"),
    "unknown": ("No limit, or unknown", NEUTRAL, "square", "■"),
}
"""For each outcome: its name, colour, marker, and the marker as a character."""


def limits_chart(title: str, scenario: Scenario, columns: Mapping[str, Row]) -> Chart:
    """``columns`` has each prediction under its title, whose further lines may say what it is."""
    return Chart(title, lambda: _draw(scenario, columns), _CAPTION, data=list(columns.values()))


def margins_chart(what_if: WhatIf, name: str) -> Chart:
    """One prediction, and beside it the same in poor coverage, where that changes the outcome."""
    row, poor, columns = what_if.row, what_if.in_poor_coverage, {name: what_if.row}
    if poor and outcome_cell(poor) != outcome_cell(row):
        columns["In poor coverage"] = poor
    return limits_chart("Against the limits", what_if.scenario, columns)


def _draw(scenario: Scenario, columns: Mapping[str, Row]) -> Figure:
    rows = [within_shelf_life(row, scenario) for row in columns.values()]
    grades, bounds = weakest_grades(scenario, rows), limits_of(scenario.budget)
    titles = [_title(name, row) for name, row in columns.items()]
    top_px = 8 + _TITLE_LINE_PX * max(map(len, titles))
    plot = Plot(height_px=top_px + 36 + _LINE_PX * len(grades))
    label = partial(plot.label, xanchor="left", align="left", borderpad=0, font_size=12)
    for x, lines in enumerate(titles):
        label("<br>".join(lines), x, 1, yref="paper", yanchor="top", yshift=top_px, font_size=13)
    shapes, points = [], []
    for y, (limit, grade) in enumerate(grades.items()):
        bound = bounds.get(limit, 0) * limit.field_per_unit
        known = [(x, row) for x, row in enumerate(rows) if row[limit.field] is not None]
        ends = [row["range"].get(limit.field) or [row[limit.field]] * 2 for _, row in known]
        largest = max([bound, *(row[limit.field] for _, row in known)]) or 1
        most = min(max([_ROOM * largest, *(high for _, high in ends)]), _FARTHEST_RANGE * largest)
        scale = _TRACK_SHARE / most
        beyond = (0, bound * scale) if limit.is_minimum else (bound * scale, _TRACK_SHARE)
        label(f"<b>{limit_heading(limit, scenario)}</b>, {grade}", 0, y - 0.4)
        for x, row in enumerate(rows):
            label(value_cell(row, limit, scenario, rows[0]), x, y - 0.13)
            shapes.append(_band(x, (0, _TRACK_SHARE), y, NEUTRAL))
            shapes += [_band(x, beyond, y, _RED)] * bool(bound)
        for (x, row), (low, high) in zip(known, ends, strict=True):
            value = row[limit.field]
            bars = (value - low) * scale, (min(high, most) - value) * scale
            points.append((limit_outcome(row, limit), x + value * scale, y + 0.15, *bars))
    for standing, (name, colour, symbol, _) in _LOOKS.items():
        if some := [point[1:] for point in points if point[0] == standing]:
            xs, ys, below, above = zip(*some, strict=True)
            marker = {"color": colour, "symbol": symbol, "size": 12}
            error = {"array": above, "arrayminus": below, "width": 0, "thickness": 3}
            plot.points(name, zip(xs, ys, strict=True), marker, error_x=error, hoverinfo="name")
    return plot.finish(
        shapes=shapes,
        xaxis={"range": [-0.02, len(rows)], "visible": False, "fixedrange": True},
        yaxis={"range": [len(grades) - 0.55, -0.55], "visible": False, "fixedrange": True},
        legend={"y": 0, "yanchor": "bottom", "itemclick": False},
        margin={"l": 2, "r": 2, "t": top_px, "b": 30},
        meta={"min_width_px": 170 * len(rows)},
    )


def _title(name: str, row: Row) -> list[str]:
    first, *others = map(inert, name.split("\n"))
    _, colour, _, glyph = _LOOKS["fails" if row["obstacles"] else row["outcome"]]
    outcome = wrap(f"{glyph} {outcome_cell(row)}", _TITLE_LETTERS)
    is_judged = row["margins_pct"] or row["obstacles"]
    coloured = [f'<span style="color:{colour}"><b>{line}</b></span>' for line in outcome]
    return [f"<b>{first}</b>", *others, *(coloured if is_judged else [])]


def _band(column: int, ends: tuple[float, float], line: int, colour: str) -> dict[str, object]:
    box = {"x0": column + ends[0], "x1": column + ends[1], "y0": line + 0.04, "y1": line + 0.26}
    opacity = 0.15 if colour == NEUTRAL else 0.22
    return {**box, "fillcolor": colour, "opacity": opacity, "line_width": 0, "layer": "below"}
