"""Evidence: why believe it?"""

import re
from collections.abc import Mapping
from typing import Any

from dash import html

from ...analysis.validation import stored_scores, validation_points
from ...data.evidence import MEANING, Grade
from ...data.sources import cite
from ...planner.scenario import load_scenario
from ...presentation.views import validation as plots
from ...presentation.views.listing import assumption_listing, source_rows
from ...presentation.views.validation import (
    POINT_HEADINGS,
    SCORE_HEADINGS,
    SHOWN_FIRST,
    model_validation_study,
)
from .. import controls, widgets
from ..address import Address
from ..grid import grid
from ..page import Content, Page, Panel

Rows = list[dict[str, Any]]

_ERRORS = SCORE_HEADINGS | {"evidence": "Evidence"}
_MEASURES = {"ms": "Time", "B": "Size", "mJ": "Energy"}
_ASSUMPTIONS = {
    "kind": "Kind",
    "name": "Name",
    "key": "Key",
    "value": "Value",
    "evidence": "Evidence",
    "source": "Source",
    "note": "Note",
}


def _scores() -> dict[str, Mapping[str, Any]]:
    return {plots.score_label(score): score for score in stored_scores()}


def _described(score: Mapping[str, Any]) -> str:
    """A data set by what it measures and who measured it."""
    source = re.split(r"[,:;(]", cite(score["source"]))[0].strip()
    measure = _MEASURES.get(score["metric"].rpartition("_")[2], "Values")
    return f"{measure}: {source} ({score['dataset']})"


def _default_label() -> str:
    return min(_scores(), key=lambda label: not label.startswith(SHOWN_FIRST))


def _score(address: Address) -> Mapping[str, Any]:
    return _scores()[address.choice("dataset", _scores(), _default_label())]


def _points(address: Address) -> Rows:
    score = _score(address)
    basis = {key: score[key] for key in ("held_out", "evidence")}
    points = [{**point, **basis} for point in plots.points_of(score, validation_points())]
    return sorted(points, key=lambda point: -abs(point["error_pct"]))


def _errors(_: Address) -> Rows:
    return [
        {key: score[key] for key in _ERRORS} | {"source": cite(score["source"])}
        for score in stored_scores()
    ]


def _fit(address: Address) -> Content:
    score, points = _score(address), _points(address)
    standing = "held out" if score["held_out"] else "NOT held out"
    return [
        widgets.hint(
            f"{score['n']} rows, {standing} ({score['method']}). {score['note']} "
            f"Source: {cite(score['source'])} ",
            widgets.badge(score["evidence"]),
        ),
        widgets.columns(
            widgets.plot(plots.predicted_against_observed(points), "Predicted against observed"),
            widgets.plot(plots.row_errors(points), "Error of each row"),
        ),
        grid("points", points, POINT_HEADINGS),
    ]


def _assumptions(address: Address) -> Rows:
    words, grades = address.text("find").casefold().split(), address.values("grade")
    return [
        row
        for row in assumption_listing(load_scenario())
        if (not grades or row["evidence"] in grades)
        and all(word in " ".join(map(str, row.values())).casefold() for word in words)
    ]


def _assumption_grid(address: Address) -> Content:
    rows = _assumptions(address)
    if not rows:
        return widgets.hint("No value matches. Clear the search or the grades.")
    return grid("assumptions", rows, _ASSUMPTIONS)


def _error_grid(address: Address) -> Content:
    errors = [
        row
        | {"dataset": _described(score)}
        | {"links": {"dataset": address.link("/evidence", dataset=label) + "#fit"}}
        for row, (label, score) in zip(_errors(address), _scores().items(), strict=True)
    ]
    return grid("errors", errors, _ERRORS)


_FIT = Panel("fit", _fit, ("find", "grade"), shows_errors=True)
_ERROR_GRID = Panel("errors", _error_grid, ("dataset",))
_FIGURES = Panel("assumptions", _assumption_grid, ("dataset",), shows_errors=True)


def _layout(address: Address) -> Content:
    study = model_validation_study()
    cited = [
        html.Li(
            html.A(row["citation"], href=row["url"], rel="noreferrer", target="_blank")
            if row["url"]
            else row["citation"]
        )
        for row in source_rows()
    ]
    grades = [{"evidence": grade, "meaning": meaning} for grade, meaning in MEANING.items()]

    def csv(name: str) -> Content:
        return widgets.download("evidence", f"{name}.csv", address)

    names = {label: f"{_described(score)}, {score['metric']}" for label, score in _scores().items()}
    dataset = controls.select(
        address, "dataset", "Data set", names, _default_label(), className="wide"
    )
    return [
        widgets.answer(str(study.answer).split("\n\n"), study.evidence),
        html.Div(
            widgets.card(
                "Predicted against observed",
                controls.bar(dataset),
                widgets.slot(_FIT, address),
                actions=csv("points"),
            ),
            id="fit",
        ),
        widgets.card(
            "Errors on each data set",
            widgets.hint("A held-out row was predicted with constants fitted without it."),
            widgets.slot(_ERROR_GRID, address),
            actions=csv("errors"),
        ),
        widgets.card(
            "Every value that the models start from",
            controls.bar(
                controls.typed(address, "find", "Search", placeholder="nrf9160 sleep"),
                controls.several(address, "grade", "Evidence", list(Grade)),
            ),
            widgets.slot(_FIGURES, address),
            actions=csv("assumptions"),
        ),
        html.Div(
            widgets.card(
                "Grades", widgets.table(grades, {"evidence": "Grade", "meaning": "Meaning"})
            ),
            id="grades",
        ),
        widgets.card("Sources", html.Ul(cited, className="sources"), actions=csv("sources")),
    ]


PAGE = Page(
    "evidence",
    "Evidence",
    "Why believe it?",
    _layout,
    (_FIT, _ERROR_GRID, _FIGURES),
    tables={
        "points.csv": _points,
        "errors.csv": _errors,
        "assumptions.csv": _assumptions,
        "sources.csv": lambda _: source_rows(),
    },
)
