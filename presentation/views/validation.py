"""How far off are the models, and on what were they checked?"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from ...analysis.validation import stored_scores, validation_points
from ...data.errors import InputError, suggest
from ...data.formatting import listed, number, readable
from ...data.row import Row
from ...data.sources import cite, source_ids
from ..parts import Chart, Note, Part, Table
from ..render import titled
from ..study import Study
from ..theme import NEUTRAL, PALETTE, Figure, inert, log_axis, new_plot

QUESTION = "How far off are the models, and on what were they checked?"

_IN_THE_HEADLINE = ("Time", "RAM", "Energy")
_KINDS = {
    "Bytes on the wire": ("up_B", "down_B"),
    "Time without loss": ("ready_ms", "authenticated_ms", "response_ms"),
    "Time under loss": ("total_p50_ms", "total_p95_ms"),
    "Computation": ("crypto_ms",),
    "RAM": ("ram_B",),
    "Flash": ("flash_B",),
    "Energy": ("handshake_mJ", "report_mJ"),
}
_ENDINGS = {
    "Boot": ("verify_ms", "boot_ms", "bootloader_B", "boot_ram_B"),
    "RAM": ("ram_B",),
    "Flash": ("flash_B",),
    "Time": ("_ms",),
    "Energy": ("J", "_years"),
    "Bytes": ("_B",),
}
"""The kind of a field is the first whose endings it has, or else Data."""
_INPUTS = titled("rtt_ms down_kbps up_kbps loss_pct total_B", rtt_ms="Round trip (ms)")
_KEY = {"title": "What was measured", "metric": "Metric"}
_ERRORS = titled("median_error_pct p90_error_pct max_error_pct")
SCORE_HEADINGS = _KEY | {"n": "Rows", "held_out": "Held out", **_ERRORS, "method": "Method"}
_EXPECTED_HEADINGS = {"expect": "Value", "title": _KEY["title"]} | titled(
    "n median_error_pct p90_error_pct inside_range_pct median_range_factor"
)
POINT_HEADINGS = titled("label observed predicted error_pct", label="Row")

_SCORE = ("dataset", "metric", "n", "held_out", *_ERRORS, "method", "evidence")

_ROW_PX = 36
_LEAST_ERROR_PCT = 0.01
_ERROR_TICKS_PCT = (0.01, 0.1, 1, 10, 100, 1000)
_STATISTICS = {
    "median_error_pct": ("Median", "circle", 10),
    "p90_error_pct": ("90th percentile", "diamond-open", 9),
    "max_error_pct": ("Worst", "x-thin-open", 7),
}
_BAND = "rgba(128,134,145,0.10)"
_GUIDE = {"color": NEUTRAL, "width": 1, "dash": "dash"}


def model_validation_study(dataset: str = "", worst_rows: int = 15) -> Study:
    """The stored errors on every data set, or on those whose names start with ``dataset``."""
    if type(worst_rows) is not int or worst_rows < 1:
        raise InputError(f"worst_rows is {worst_rows!r}", "Give a whole number, at least 1.")
    known = dict.fromkeys(score["dataset"] for score in stored_scores())
    wanted = str(dataset or "").strip().casefold()
    names = {name for name in known if name.startswith(wanted)}
    if not names:
        raise InputError(f"Unknown data set {wanted[:80]!r}", suggest(wanted[:80], known, 40))
    scores = [score for score in stored_scores() if score["dataset"] in names]
    titles = {score["dataset"]: {"title": score["title"]} for score in scores}
    points = [
        one | titles[one["dataset"]] for one in validation_points() if one["dataset"] in names
    ]
    shown = shown_first(scores)
    shown_points = points_of(shown, points)
    kinds = _by_kind(scores)
    parts: dict[str, Part] = {
        "expected": Chart(
            "The error to expect on your product",
            lambda: errors_by_dataset(expected(scores)),
            "Absolute errors on a log axis. The model was not fitted to any of these rows.",
            "" if expected(scores) else "This selection has no such data set.",
            expected(scores),
        ),
        "unseen": _expected_table(scores),
        "summary": Table(
            "The error on a set-up that the model knows",
            kinds,
            titled(
                "kind datasets n median p90 weakest",
                kind="Value",
                median="Median error (%)",
                p90="p90 error (%)",
                weakest="Largest p90 on",
            ),
            "Best to worst of the held-out data sets. These errors are smaller, because the "
            "prediction was given more, such as the board's own operation times.",
            "No data set of this selection does.",
        ),
        "errors": Chart(
            "Errors by data set",
            lambda: errors_by_dataset(scores),
            "Absolute errors on a log axis. Blue is held out; orange is not, so it looks too good.",
        ),
        "scores": Table(
            "Held out or not",
            scores,
            SCORE_HEADINGS | {"constants": "Constants fitted", "dataset": "Data set"},
            "Held out means that no row was predicted with constants that it helped to fit. A "
            "model's structure may still have been chosen with the rows in view: see below.",
        ),
        "predicted": Chart(
            f"Predicted against observed: {shown['title']}",
            lambda: predicted_against_observed(shown_points),
            f"{_accuracy(shown)} Given: {shown['given']}",
        ),
        "residuals": Chart(
            "The same rows' errors",
            lambda: row_errors(shown_points),
            "Above zero, the model predicts too much.",
        ),
        "worst": Table(
            "Worst rows",
            sorted(points, key=lambda point: -abs(point["error_pct"]))[:worst_rows],
            _KEY | POINT_HEADINGS | {"dataset": "Data set"},
            "The largest errors of all the rows scored, held out or not.",
        ),
        "ranges": Table(
            "Validated ranges",
            _ranges(scores),
            {"dataset": "Data set", **_INPUTS, "setup": "Set-up"},
            "A prediction beyond all of these warns that it extrapolates.",
        ),
        "notes": Table(
            "Sources and notes",
            _notes(scores),
            titled("dataset evidence source given chosen note"),
        ),
        "sources": Note("References", items=_references(scores)),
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


def _kind_of(field: str) -> str:
    return next((kind for kind, endings in _ENDINGS.items() if field.endswith(endings)), "Data")


def scores_of(field: str) -> list[Row]:
    """The held-out scores that are evidence for a field. Those that a user meets come first."""
    usual = [score for score in expected(stored_scores()) if score["expect"] == _kind_of(field)]
    held = [score for score in stored_scores() if score["held_out"] and score not in usual]
    return usual + [score for score in held if field in score["fields"]]


def _expected_table(scores: Sequence[Row]) -> Table:
    return Table(
        "The error on products that the model has not seen",
        [
            score | {key: round(score[key], 1) for key in _ERRORS}
            for score in map(dict, expected(scores))
        ],
        _EXPECTED_HEADINGS,
        "p90 is the error that nine rows in ten stay below. A range should hold nine rows in ten.",
        "This selection has no such data set.",
    )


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
        errors = [f"{span}% in {_in_a_sentence(kind)}" for kind, span in medians.items()]
        answer = f"On a new product, expect a median error of {listed(errors)}."
    if inside := [
        round(one["inside_range_pct"]) for one in expected(scores) if one["inside_range_pct"]
    ]:
        answer += (
            f"\n\nWhere they were scored, the ranges held {_span(inside)}% of the rows. "
            "Stating your build, or calibrating on your own board, makes the error smaller."
        )
    return answer


def _in_a_sentence(kind: str) -> str:
    return kind if kind.isupper() else kind.lower()


def _accuracy(score: Row) -> str:
    how = f"Held out: {score['method']}" if score["held_out"] else "Not held out"
    median, p90, worst = (number(score[key]) for key in _ERRORS)
    return (
        f"Over {score['n']} rows the median error is {median}%, the 90th percentile {p90}% and "
        f"the worst {worst}%. {how}."
    )


def _by_kind(scores: Sequence[Row]) -> list[dict[str, Any]]:
    rows = []
    for kind, fields in _KINDS.items():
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


def _references(scores: Sequence[Row]) -> list[str]:
    names = sorted({name for score in scores for name in source_ids(score["source"])})
    return [f"{name}: {cite(name)}" for name in names]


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
    figure = new_plot(f"Observed{unit}", f"Predicted{unit}")
    values = [point[key] for point in points for key in ("observed", "predicted")]
    if values:
        ends = [min(values), max(values)]
        figure.add_scatter(x=ends, y=ends, mode="lines", line=_GUIDE, hoverinfo="skip")
    _add_points(figure, points, "predicted")
    axis = _axis_for(values)
    return figure.update_layout(xaxis=axis, yaxis=axis, showlegend=False)


def row_errors(points: Sequence[Row]) -> Figure:
    """Each row's signed error, which shows what is too small to see beside the diagonal."""
    figure = new_plot(f"Observed{_unit(points)}", "Error (%)", 300)
    figure.add_hline(y=0, line=_GUIDE)
    _add_points(figure, points, "error_pct")
    reach_pct = 1.1 * max([1.0, *(abs(point["error_pct"]) for point in points)])
    return figure.update_layout(
        xaxis=_axis_for([point["observed"] for point in points]),
        yaxis={"range": [-reach_pct, reach_pct]},
        showlegend=False,
    )


def errors_by_dataset(scores: Sequence[Row]) -> Figure:
    """Each data set's median, 90th-percentile and worst error.

    A name stands above its line, not beside it, which leaves a phone's width to the errors.
    """
    figure = new_plot("Absolute error", height_px=110 + _ROW_PX * len(scores))
    places = list(range(len(scores)))
    colours = [PALETTE[0] if score["held_out"] else PALETTE[1] for score in scores]
    errors_pct = {
        key: [max(score[key], _LEAST_ERROR_PCT) for score in scores] for key in _STATISTICS
    }
    spans = zip(errors_pct["median_error_pct"], errors_pct["max_error_pct"], strict=True)
    figure.add_scatter(
        x=[end for span in spans for end in (*span, None)],
        y=[end for place in places for end in (place, place, None)],
        mode="lines",
        line={"color": NEUTRAL, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    for key, (name, symbol, size) in _STATISTICS.items():
        figure.add_scatter(
            x=errors_pct[key],
            y=places,
            mode="markers",
            name=name,
            marker={"color": colours, "symbol": symbol, "size": size}
            | {"line": {"width": 1.5 if "open" in symbol else 0}},
            customdata=places,
            hovertext=list(map(_score_hover, scores)),
            hoverinfo="text",
        )
    labels = [
        {"text": inert(score_title(score)) + ("" if score["held_out"] else " (not held out)")}
        | {"x": 0, "xref": "paper", "xanchor": "left", "y": place, "yanchor": "bottom"}
        | {"yshift": 6, "showarrow": False, "font": {"size": 11}}
        for place, score in enumerate(scores)
    ]
    bands = [
        {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": place - 0.7, "y1": place + 0.3}
        | {"fillcolor": _BAND, "line": {"width": 0}, "layer": "below"}
        for place in places[::2]
    ]
    least_pct = min([1.0, *errors_pct["median_error_pct"]])
    most_pct = max([10.0, *errors_pct["max_error_pct"]])
    ticks = [f"{'≤' * (tick == _LEAST_ERROR_PCT)}{tick:g}%" for tick in _ERROR_TICKS_PCT]
    return figure.update_layout(
        annotations=labels,
        shapes=bands,
        xaxis={"type": "log", "tickvals": _ERROR_TICKS_PCT, "ticktext": ticks, "side": "top"}
        | {
            "range": [
                math.log10(least_pct) - 0.3,
                math.log10(most_pct) + 0.3,
            ]
        }
        | {"title": {"text": ""}, "tickangle": 0},
        yaxis={"range": [len(scores) - 0.5, -0.9], "visible": False, "fixedrange": True},
        legend={"y": 1, "yref": "container", "yanchor": "top"},
        margin={"t": 60},
    )


def _unit(points: Sequence[Row]) -> str:
    units = {str(point["metric"]).rpartition("_")[2] for point in points}
    return f" ({inert(units.pop())})" if len(units) == 1 else ""


def _axis_for(values: Sequence[float]) -> dict[str, object]:
    if not values or min(values) <= 0 or max(values) < 10 * min(values):
        return {"tickformat": ",~r", "nticks": 6, "tickangle": 0}
    return log_axis(values)


def _add_points(figure: Figure, points: Sequence[Row], y_key: str) -> None:
    figure.add_scatter(
        x=[point["observed"] for point in points],
        y=[point[y_key] for point in points],
        mode="markers",
        marker={"color": PALETTE[0], "size": 8, "opacity": 0.65},
        customdata=list(range(len(points))),
        hovertext=[
            f"{inert(point['label'])}<br>observed {readable(point['observed'])}, predicted "
            f"{readable(point['predicted'])} ({point['error_pct']:+.1f}%)"
            for point in points
        ],
        hoverinfo="text",
    )


def _score_hover(score: Row) -> str:
    errors = ", ".join(
        f"{name.lower()} {score[key]:.3g}%" for key, (name, *_) in _STATISTICS.items()
    )
    return f"{inert(score_title(score))}<br>{errors}<br>{score['n']} rows, {inert(score['method'])}"
