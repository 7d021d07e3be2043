"""Evidence: why believe it?"""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import html

from ...analysis.validation import stored_scores, validation_points
from ...data.evidence import MEANING, Grade
from ...data.sources import cite
from ...planner.explain import sensitivities
from ...planner.fields import VALUES
from ...planner.scenario import load_scenario
from ...presentation.views import validation as plots
from ...presentation.views.listing import assumption_listing, source_rows
from ...presentation.views.validation import (
    POINT_HEADINGS,
    SCORE_HEADINGS,
    model_validation_study,
)
from .. import controls, widgets
from ..address import Address
from ..grid import grid
from ..page import Content, Page, Panel
from ..scenario.parameters import scenario_of, scenario_parameters

Rows = list[dict[str, Any]]

_ERRORS = SCORE_HEADINGS | {"evidence": "Evidence"}
_VALUE = {"key": "Key", "value": "Value", "unit": "Unit"}
_SOURCE = {"evidence": "Evidence", "source": "Source", "note": "Note"}
_INPUTS = _VALUE | _SOURCE
_EFFECTS = _VALUE | {"effect_pct": "Change if 10% lower (%)"} | _SOURCE
_ASSUMPTIONS = {
    "kind": "Kind",
    "name": "Name",
    "key": "Key",
    "value": "Value",
    **_SOURCE,
}


def _scores() -> dict[str, Mapping[str, Any]]:
    return {plots.score_label(score): score for score in stored_scores()}


def _default_label() -> str:
    return plots.score_label(plots.shown_first(stored_scores()))


def _score(address: Address) -> Mapping[str, Any]:
    return _scores()[address.choice("dataset", _scores(), _default_label())]


def _points(address: Address) -> Rows:
    score = _score(address)
    basis = {key: score[key] for key in ("held_out", "evidence")}
    points = [{**point, **basis} for point in plots.points_of(score, validation_points())]
    return sorted(points, key=lambda point: -abs(point["error_pct"]))


def _errors(_: Address) -> Rows:
    return [
        {key: score[key] for key in ("dataset", *_ERRORS)} | {"source": cite(score["source"])}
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


def _score_rows(address: Address, scores: Sequence[Mapping[str, Any]]) -> Rows:
    """Each title links to its rows."""
    return [
        {**score, "title": plots.score_title(score)}
        | {"links": {"title": address.link("/evidence", dataset=plots.score_label(score)) + "#fit"}}
        for score in scores
    ]


def _error_grid(address: Address) -> Content:
    return grid("errors", _score_rows(address, stored_scores()), _ERRORS)


def _behind_a_grade(address: Address) -> Content:
    """Where a badge leads: the product's own values of that grade, and the measured error."""
    field = address.choice("field", VALUES) if address.text("field") else ""
    grade = Grade(address.choice("grade", list(Grade), Grade.ASSUMED))
    scenario = scenario_of(address)
    if field:
        # A modelled value is only as firm as its inputs, whatever their grades.
        rows = sensitivities(
            scenario, field, grade if grade is Grade.ASSUMED else "", address.store
        )
        title, headings = f"What moves “{VALUES[field]}” most", _EFFECTS
    else:
        rows = [row for row in scenario.figures() if row["evidence"] == grade]
        title, headings = f"This product's {grade} values", _INPUTS
    content = [
        widgets.hint(widgets.badge(grade), f" {MEANING[grade]}."),
        html.H3(title),
        grid("inputs", rows, headings) if rows else widgets.hint("No input has this grade."),
        widgets.hint("To replace a value with your own, set its key in the scenario."),
    ]
    if scores := plots.scores_of(field) if field else []:
        content += [
            html.H3("How far off the model was, on measurements of this kind"),
            grid("field-errors", _score_rows(address, scores), _ERRORS),
        ]
    return content


_BEHIND = Panel("behind", _behind_a_grade, ("dataset", "find"), shows_errors=True)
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

    names = {label: plots.score_title(score) for label, score in _scores().items()}
    dataset = controls.select(
        address, "dataset", "Data set", names, _default_label(), className="wide"
    )
    behind = widgets.card("Behind this grade", widgets.slot(_BEHIND, address))
    is_from_a_badge = scenario_parameters(address) or address.text("field")
    expected = (study.parts[name] for name in ("expected", "unseen"))
    return [
        html.Div(behind, id="values") if is_from_a_badge else None,
        widgets.answer([study.headline, *study.details]),
        *(widgets.card(part.title, widgets.part_content(part)) for part in expected),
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
        html.Div(
            widgets.card(
                "Every value that the models start from",
                controls.bar(
                    controls.typed(address, "find", "Search", placeholder="nrf9160 sleep"),
                    controls.several(address, "grade", "Evidence", list(Grade)),
                ),
                widgets.slot(_FIGURES, address),
                actions=csv("assumptions"),
            ),
            id="all-values" if is_from_a_badge else "values",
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
    (_BEHIND, _FIT, _ERROR_GRID, _FIGURES),
    tables={
        "points.csv": _points,
        "errors.csv": _errors,
        "assumptions.csv": _assumptions,
        "sources.csv": lambda _: source_rows(),
    },
)
