"""How far off are the models, and on what were they checked?"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...analysis.validation import stored_scores, validation_points
from ...data.errors import InputError, suggest
from ...data.formatting import listed, number, readable
from ...data.row import Row
from ...data.sources import cite, source_ids
from ..notices import say
from ..parts import Note, Part, Table, Words
from ..plot import Figure, Plot, Point, inert, log_axis
from ..render import titled
from ..study import Study
from ..theme import NEUTRAL, PALETTE

_WORDS = Words(__file__)

QUESTION = "How far off are the models, and on what were they checked?"

_IN_THE_HEADLINE = {"Time": "time", "RAM": "RAM", "Energy": "energy"}
_INPUTS = ("rtt_ms", "down_kbps", "up_kbps", "loss_pct", "total_B")
_ERRORS = ("median_error_pct", "p90_error_pct", "max_error_pct")
SCORE_HEADINGS = titled(
    f"title metric n held_out {' '.join(_ERRORS)} method", title="What was measured"
)
POINT_HEADINGS = titled("label observed predicted error_pct", label="Row")

_SCORE = ("dataset", "metric", "n", "held_out", *_ERRORS, "method", "evidence")

_LEAST_ERROR_PCT = 0.01
_ERROR_TICKS_PCT = (0.01, 0.1, 1, 10, 100, 1000)
_STATISTICS = {
    "median_error_pct": ("Median", "circle", 10),
    "p90_error_pct": ("90th percentile", "diamond-open", 9),
    "max_error_pct": ("Worst", "x-thin-open", 7),
}
_BAND = "rgba(128,134,145,0.10)"
_MARKER = {"color": PALETTE[0], "size": 8, "opacity": 0.65}
_GUIDE = {"color": NEUTRAL, "width": 1, "dash": "dash"}


def model_validation_study(dataset: str = "", worst_rows: int = 15) -> Study:
    """The stored errors on every data set, or on those whose names start with ``dataset``."""
    if type(worst_rows) is not int or worst_rows < 1:
        raise InputError(f"worst_rows is {worst_rows!r}", "Give a whole number, at least 1.")
    known = dict.fromkeys(score["dataset"] for score in stored_scores())
    wanted = str(dataset or "").strip().casefold()
    scores = [score for score in stored_scores() if score["dataset"].startswith(wanted)]
    if not scores:
        raise InputError(f"Unknown data set {wanted[:80]!r}", suggest(wanted[:80], known, 40))
    titles = {score["dataset"]: {"title": score["title"]} for score in scores}
    chosen = (point for point in validation_points() if point["dataset"] in titles)
    points = [point | titles[point["dataset"]] for point in chosen]
    shown = shown_first(scores)
    drawn = points_of(shown, points)
    worst = sorted(points, key=lambda point: -abs(point["error_pct"]))[:worst_rows]
    about = {"title": shown["title"], "accuracy": _accuracy(shown), "given": shown["given"]}
    cited = sorted({name for score in scores for name in source_ids(score["source"])})
    usual = expected(scores)
    parts: dict[str, Part] = {
        "expected": _WORDS.chart("expected", lambda: errors_by_dataset(usual), usual),
        "unseen": _expected_table(scores),
        "summary": _WORDS.table("summary", _by_kind(scores)),
        "errors": _WORDS.chart("errors", lambda: errors_by_dataset(scores)),
        "scores": _WORDS.table("scores", scores),
        "predicted": _WORDS.chart("predicted", lambda: predicted_against_observed(drawn), **about),
        "residuals": _WORDS.chart("residuals", lambda: row_errors(drawn)),
        "worst": _WORDS.table("worst", worst),
        "ranges": _WORDS.table("ranges", _ranges(scores)),
        "notes": _WORDS.table("notes", _notes(scores)),
        "sources": Note("References", items=[f"{name}: {cite(name)}" for name in cited]),
    }
    warnings = [
        f"“{score_title(score)}” is not held out, so it shows a fit and not a prediction."
        for score in scores
        if not score["held_out"]
    ]
    grades = ["modelled", *(score["evidence"] for score in scores)]
    return Study("Model validation", QUESTION, _answer(scores), parts, warnings, grades)


def expected(scores: Sequence[Row]) -> list[Row]:
    """The scores that show the error on a product that the model has not seen. Time is first."""
    found = [score for score in scores if score["expect"] and score["held_out"]]
    return sorted(found, key=lambda score: (score["expect"] != "Time", score["expect"]))


def shown_first(scores: Sequence[Row]) -> Row:
    """The score to draw row by row: one that a user meets, and not the best fit."""
    return max(expected(scores) or scores, key=lambda one: (one["expect"] == "Time", one["n"]))


def scores_of(field: str) -> list[Row]:
    """The held-out scores that are evidence for a field. Those that a user meets come first."""
    kinds = (kind for kind, ends in _WORDS["endings"].items() if field.endswith(tuple(ends)))
    kind = next(kinds, "Data")
    usual = [score for score in expected(stored_scores()) if score["expect"] == kind]
    held = [score for score in stored_scores() if score["held_out"] and score not in usual]
    return usual + [score for score in held if field in score["fields"]]


def _expected_table(scores: Sequence[Row]) -> Table:
    rows = [{**one, **{key: round(one[key], 1) for key in _ERRORS}} for one in expected(scores)]
    return _WORDS.table("unseen", rows)


def _answer(scores: Sequence[Row]) -> str:
    held = [score for score in scores if score["held_out"]]
    if len(scores) == 1 or not held:
        return " ".join(f"{score_title(score)}. {_accuracy(score)}" for score in scores)
    medians = {
        kind: _span([round(one["median_error_pct"]) for one in mine])
        for kind in _IN_THE_HEADLINE
        if (mine := [one for one in expected(scores) if one["expect"] == kind])
    }
    overall = _span([round(score["median_error_pct"], 1) for score in held])
    answer = f"On rows that the model was not fitted to, the median error is {overall}%."
    if medians:
        errors = [f"{span}% in {_IN_THE_HEADLINE[kind]}" for kind, span in medians.items()]
        answer = f"On a new product, expect a median error of {listed(errors)}."
    inside = [round(one["inside_range_pct"]) for one in expected(scores) if one["inside_range_pct"]]
    return f"{answer}\n\n{say('validation-ranges', inside=_span(inside))}" if inside else answer


def _accuracy(score: Row) -> str:
    how = f"Held out: {score['method']}" if score["held_out"] else "Not held out"
    return say("validation-accuracy", score=score, how=how)


def _by_kind(scores: Sequence[Row]) -> list[dict[str, Any]]:
    rows = []
    for kind, fields in _WORDS["summary_kinds"].items():
        if mine := [one for one in scores if one["held_out"] and {*one["fields"]} & {*fields}]:
            weakest = max(mine, key=lambda score: score["p90_error_pct"])
            rows.append(
                {"kind": kind, "datasets": len({score["dataset"] for score in mine})}
                | {"n": sum(score["n"] for score in mine), "weakest": weakest["title"]}
                | {"median": _span([round(score["median_error_pct"], 1) for score in mine])}
                | {"p90": _span([round(score["p90_error_pct"], 1) for score in mine])}
            )
    return rows


def _span(values: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys((number(min(values)), number(max(values)))))


def _by_dataset(scores: Sequence[Row]) -> dict[str, list[Row]]:
    names = dict.fromkeys(score["dataset"] for score in scores)
    return {name: [score for score in scores if score["dataset"] == name] for name in names}


def _ranges(scores: Sequence[Row]) -> list[dict[str, Any]]:
    rows = []
    for dataset, metrics in _by_dataset([score for score in scores if score["fields"]]).items():
        setup = "; ".join(
            f"{name} {value if isinstance(value, str) else ', '.join(value)}"
            for name, value in metrics[0]["scope"].items()
        )
        ends = {key: [end for m in metrics for end in m["ranges"].get(key, ())] for key in _INPUTS}
        spans = {key: _span(values) if values else None for key, values in ends.items()}
        rows.append({"dataset": dataset, **spans, "setup": setup or None})
    return rows


def _notes(scores: Sequence[Row]) -> list[dict[str, Any]]:
    rows = []
    for dataset, metrics in _by_dataset(scores).items():
        notes = {score["note"]: score["metric"] for score in metrics if score["note"]}
        text = " ".join(
            f"{metric}: {note}" if len(notes) > 1 else note for note, metric in notes.items()
        )
        about = {key: metrics[0][key] for key in ("evidence", "source", "given", "chosen")}
        rows.append({"dataset": dataset, **about, "note": text or None})
    return rows


def scores_study(scores: Sequence[Row]) -> Study:
    """The rows of ``validate``. The error that a user meets is first."""
    labels = list({row["dataset"]: row for row in scores}.values())
    given = "What each was given, and what was chosen with its rows in view"
    tables = {
        "unseen": _expected_table(scores),
        "scores": Table("Errors", scores, _SCORE),
        "given": Table(given, labels, ("dataset", "given", "chosen")),
    }
    brief = [name for name, table in tables.items() if table.rows]
    return Study("Validation", QUESTION, _answer(scores), tables, brief=brief)


def score_title(score: Row) -> str:
    """A score's name in plain words. The metric is added where several share the name."""
    several = sum(one["title"] == score["title"] for one in stored_scores()) > 1
    return f"{score['title']} ({score['metric']})" if several else str(score["title"])


def score_label(score: Row) -> str:
    """A data set's name with its metric, which together are its key."""
    return f"{score['dataset']}: {score['metric']}"


def points_of(score: Row, points: Iterable[Row]) -> list[Row]:
    """The points that ``score`` sums up."""
    key = score["dataset"], score["metric"]
    return [point for point in points if (point["dataset"], point["metric"]) == key]


def predicted_against_observed(points: Sequence[Row]) -> Figure:
    """A point a row. A perfect model would put each on the diagonal."""
    unit = _unit(points)
    plot = Plot(f"Observed{unit}", f"Predicted{unit}")
    values = [point[key] for point in points for key in ("observed", "predicted")]
    if values:
        plot.line("", [(end, end) for end in (min(values), max(values))], _GUIDE)
    plot.points("", _marks(points, "predicted"), _MARKER)
    return plot.finish(xaxis=_axis_for(values), yaxis=_axis_for(values))


def row_errors(points: Sequence[Row]) -> Figure:
    """Each row's signed error, which shows what is too small to see beside the diagonal."""
    plot = Plot(f"Observed{_unit(points)}", "Error (%)", 300)
    plot.figure.add_hline(y=0, line=_GUIDE)
    plot.points("", _marks(points, "error_pct"), _MARKER)
    reach_pct = 1.1 * max([1.0, *(abs(point["error_pct"]) for point in points)])
    across = _axis_for([point["observed"] for point in points])
    return plot.finish(xaxis=across, yaxis_range=[-reach_pct, reach_pct])


def errors_by_dataset(scores: Sequence[Row]) -> Figure:
    """Each data set's median, 90th-percentile and worst error."""
    labels = [inert(score_title(one)) + " (not held out)" * (not one["held_out"]) for one in scores]
    plot = Plot.of_strips("", labels, 36, above=True)
    colours = [PALETTE[0] if score["held_out"] else PALETTE[1] for score in scores]
    errors_pct = {key: [max(score[key], _LEAST_ERROR_PCT) for score in scores] for key in _ERRORS}
    lows, highs = errors_pct["median_error_pct"], errors_pct["max_error_pct"]
    spans = [(x, y) for y in range(len(scores)) for x in (lows[y], highs[y], None)]
    plot.line("", spans, {"color": NEUTRAL, "width": 1})
    for key, (name, symbol, size) in _STATISTICS.items():
        points = [(x, y, _score_hover(scores[y]), y) for y, x in enumerate(errors_pct[key])]
        marker = {"color": colours, "symbol": symbol, "size": size}
        plot.points(name, points, marker | {"line_width": 1.5 * ("open" in symbol)})
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "fillcolor": _BAND, "line_width": 0}
    ticks = [f"{'≤' * (tick == _LEAST_ERROR_PCT)}{tick:g}%" for tick in _ERROR_TICKS_PCT]
    return plot.finish(
        shapes=[band | {"y0": y - 0.7, "y1": y + 0.3} for y in range(0, len(scores), 2)],
        xaxis={"type": "log", "tickvals": _ERROR_TICKS_PCT, "ticktext": ticks, "side": "top"},
        xaxis_range=[math.log10(min([1, *lows])) - 0.3, math.log10(max([10, *highs])) + 0.3],
        xaxis_tickangle=0,
        margin_t=60,
    )


def _unit(points: Sequence[Row]) -> str:
    units = {str(point["metric"]).rpartition("_")[2] for point in points}
    return f" ({inert(units.pop())})" if len(units) == 1 else ""


def _axis_for(values: Sequence[float]) -> dict[str, object]:
    if not values or min(values) <= 0 or max(values) < 10 * min(values):
        return {"tickformat": ",~r", "nticks": 6, "tickangle": 0}
    return log_axis(values)


def _marks(points: Sequence[Row], y_key: str) -> Iterator[Point]:
    for index, point in enumerate(points):
        values = f"observed {readable(point['observed'])}, predicted {readable(point['predicted'])}"
        hover = f"{inert(point['label'])}<br>{values} ({point['error_pct']:+.1f}%)"
        yield point["observed"], point[y_key], hover, index


def _score_hover(score: Row) -> str:
    errors = ", ".join(
        f"{name.lower()} {score[key]:.3g}%" for key, (name, *_) in _STATISTICS.items()
    )
    return f"{inert(score_title(score))}<br>{errors}<br>{score['n']} rows, {inert(score['method'])}"
