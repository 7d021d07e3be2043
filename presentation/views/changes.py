"""What changed between two campaigns or builds? Short enough for a pull request."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ...analysis.compare import FAILURE_RATE, ITEMISED, Comparison
from ...analysis.tables import label_of
from ...analysis.tables.cells import combination_of
from ...data.formatting import counted, readable
from ...data.row import Row
from ..notices import say
from ..parts import Table, Words
from ..plot import Figure, Plot, inert, jitter
from ..study import Study
from ..theme import NEUTRAL, PALETTE
from .data_quality import flag_summary

_WORDS = Words(__file__)

_MOST_ROWS = 30
_MOST_MINOR_ROWS = 10
_NOISE = {True: "exceeded", False: "not exceeded", None: "unknown"}

_LOOK_OF_VERDICT = {
    "regression": ("Regression", PALETTE[5], "triangle-right", 14),
    "improvement": ("Improvement", PALETTE[2], "triangle-left", 14),
    "within-noise": ("Within the noise", PALETTE[0], "circle-open", 9),
    "within-threshold": ("Within the threshold", NEUTRAL, "circle", 6),
}
_FIRST_LINE, _LONGEST_NAME = 16, 24
_MOST_METRICS = 6


def subject_of(row: Row) -> str:
    """What a row is about, in words."""
    named = any(combination_of(row))
    if row["kind"] == "handshake" or (named and row["kind"] == "build"):
        return label_of(row)
    return f"{row['name']} ({label_of(row)})" if named else str(row["name"])


def changes_study(comparison: Comparison) -> Study:
    """The outcome, and a table of the largest changes of each sort."""
    tables = {table.title: table for table in _tables(comparison)}
    has_changes = any(row["change_pct"] is not None for row in comparison.rows)
    plot = _WORDS.chart(
        "plot", lambda: changes_by_metric(comparison), comparison.rows * has_changes
    )
    return Study(
        "Regression" if comparison.regressions else "No regression",
        "What changed?",
        _summary(comparison),
        tables | {"plot": plot},
        _warnings(comparison),
        (row["evidence"] for row in comparison.rows),
        brief=list(tables),
        passes=not comparison.regressions,
    )


def _tables(comparison: Comparison) -> Iterator[Table]:
    rows = comparison.rows
    judged = sorted(
        (row for row in rows if row["kind"] not in ITEMISED),
        key=lambda row: -abs(row["change_pct"] or (row["change"] or 0)),
    )
    items = sorted(
        (row for row in rows if row["kind"] in ITEMISED), key=lambda row: -abs(row["change"])
    )

    def having(*verdicts: str) -> list[dict[str, Any]]:
        return [row for row in judged if row["verdict"] in verdicts]

    smaller = [r for r in having("within-threshold") if r["exceeds_noise"] is not False]
    symbols = [row for row in items if row["kind"] == "symbol"]
    parts = (
        ("Regressions", having("regression"), _MOST_ROWS),
        ("Improvements", having("improvement"), _MOST_MINOR_ROWS),
        ("Past the threshold, but within the noise", having("within-noise"), _MOST_MINOR_ROWS),
        ("Changed, but within the threshold", smaller, _MOST_MINOR_ROWS),
        ("On one side only", having("added", "removed"), _MOST_MINOR_ROWS),
        ("Groups", [row for row in items if row["kind"] == "group"], _MOST_MINOR_ROWS),
        ("Symbols that grew", [row for row in symbols if row["change"] > 0], _MOST_ROWS),
        ("Symbols that shrank", [row for row in symbols if row["change"] < 0], _MOST_MINOR_ROWS),
    )
    for title, part, most in parts:
        if part:
            left = len(part) - most
            more = f"And {left:,} more; CSV and JSON list them all." if left > 0 else ""
            yield Table(title, list(map(_cells, part[:most])), caption=more, data=part)


def _cells(row: Row) -> dict[str, Any]:
    cells = {"What": subject_of(row), "Metric": row["metric"]}
    cells |= {"Before": row["before"], "After": row["after"]}
    if row["change"] is None:
        return cells
    change = ("+" if row["change"] > 0 else "") + readable(row["change"])
    if row["change_pct"] is not None:
        change += f" ({row['change_pct']:+.{1 if abs(row['change_pct']) >= 0.1 else 2}f}%)"
    cells["Change"] = f"{change} (points)" if row["metric"] == FAILURE_RATE else change
    if row["runs_before"] is not None:
        p_value = "" if row["p_value"] is None else f", p = {row['p_value']:.2g}"
        cells["Noise"] = _NOISE[row["exceeds_noise"]] + p_value
    return cells


def worst_regression(comparison: Comparison) -> Row | None:
    """The largest in percent. A handshake's time goes before the parts that it is made of."""

    def size(row: Row) -> tuple[bool, float]:
        return row["metric"] in (FAILURE_RATE, "handshake_ms"), row["change_pct"] or row["change"]

    return max(comparison.regressions, key=size, default=None)


def _summary(comparison: Comparison) -> str:
    rows = comparison.rows
    judged = [row for row in rows if row["kind"] not in ITEMISED and row["change"] is not None]
    counts = Counter(row["verdict"] for row in judged)
    lead = counted(counts["regression"], "regression") if counts["regression"] else "No regression"
    worst = ""
    if row := worst_regression(comparison):
        what = _WORDS["metrics"].get(row["metric"], row["metric"])
        worst = f": {what} of {subject_of(row)} is up by {_growth(row)}"
    evidence, stayed = rows[0]["evidence"], counts["same"] + counts["within-threshold"]
    headline = say("compare-headline", lead=lead, of=comparison, evidence=evidence, worst=worst)
    details = say("compare-counts", count=len(judged), verdicts=counts, stayed=stayed)
    return f"{headline}\n\n{details}"


def _growth(row: Row) -> str:
    if row["change_pct"] is None:
        return readable(row["change"]) + (" points" if row["metric"] == FAILURE_RATE else "")
    return f"{row['change_pct']:.0f}%"


def _warnings(comparison: Comparison) -> list[str]:
    old, new, warnings = comparison.old, comparison.new, []
    if old.evidence != new.evidence:
        warnings.append(f"{old.label} is {old.evidence} and {new.label} is {new.evidence}.")
    for side, other, verdict in ((old, new, "removed"), (new, old, "added")):
        if alone := sum(row["verdict"] == verdict for row in comparison.rows):
            warnings.append(f"Only in {side.label}, so not compared: {counted(alone, 'value')}.")
        if side.tables and not other.tables:
            warnings.append(f"The runs of {side.label} are not compared: {other.label} has none.")
        if side.tables and (found := flag_summary(side.tables)):
            warnings.append(f"{side.label} has {found}.")
        warnings += side.warnings
    if any(row["exceeds_noise"] is None for row in comparison.regressions):
        warnings.append("Where the noise is unknown, only the threshold decides. Record more runs.")
    return warnings


def changes_by_metric(comparison: Comparison) -> Figure:
    """One strip a metric and one point a value, over a band as wide as the threshold.

    A point's ``customdata`` is its index in ``comparison.rows``.
    """
    shown = [
        (index, row)
        for index, row in enumerate(comparison.rows)
        if row["kind"] not in ITEMISED and row["change_pct"] is not None
    ]
    shown.sort(key=lambda entry: -abs(entry[1]["change_pct"]))
    metrics = list(dict.fromkeys(row["metric"] for _, row in shown))[:_MOST_METRICS]
    plot = Plot.of_strips("Change (%)", list(map(_on_two_lines, metrics)), 44)
    for verdict, (name, colour, symbol, size) in _LOOK_OF_VERDICT.items():
        verdicts = (verdict, "same") if verdict == "within-threshold" else (verdict,)
        points = [
            (row["change_pct"], metrics.index(row["metric"]) + jitter(index), _hover(row), index)
            for index, row in shown
            if row["metric"] in metrics and row["verdict"] in verdicts
        ]
        plot.points(name, points, {"color": colour, "symbol": symbol, "size": size, "opacity": 0.8})
    band = comparison.threshold_pct
    return plot.figure.add_vrect(x0=-band, x1=band, fillcolor=NEUTRAL, opacity=0.12, line_width=0)


def _on_two_lines(name: str) -> str:
    """A long name breaks at an underscore, and a long second line keeps its end."""
    head = name[: name.rfind("_", 0, _FIRST_LINE) + 1] if len(name) > _FIRST_LINE else ""
    rest = name.removeprefix(head)
    rest = rest if len(rest) <= _LONGEST_NAME else "…" + rest[1 - _LONGEST_NAME :]
    return "<br>".join(map(inert, filter(None, (head, rest))))


def _hover(row: Row) -> str:
    values = f"{readable(row['before'])} to {readable(row['after'])}"
    return f"{inert(subject_of(row))}<br>{inert(row['metric'])}: {values}"
