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
from ...presentation.render import titled
from ...presentation.views import validation as plots
from ...presentation.views.listing import assumption_listing, source_rows
from .. import controls, widgets
from ..address import Address
from ..grid import grid
from ..page import Content, Page, Panel
from ..scenario.parameters import scenario_of, scenario_parameters

Rows = list[dict[str, Any]]

_ERRORS = plots.SCORE_HEADINGS | {"evidence": "Evidence"}
_INPUTS = titled("key value unit evidence source note")
_EFFECTS = titled(
    "key value unit effect_pct evidence source note", effect_pct="Change if 10% lower (%)"
)
_ASSUMPTIONS = titled("kind name key value evidence source note")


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
        grid("points", points, plots.POINT_HEADINGS),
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
    empty = "No value matches. Clear the search or the grades."
    return grid("assumptions", _assumptions(address), _ASSUMPTIONS, empty=empty)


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
        only = grade if grade is Grade.ASSUMED else ""
        rows = sensitivities(scenario, field, only, address.store)
        title, headings = f"What moves “{VALUES[field]}” most", _EFFECTS
    else:
        rows = [row for row in scenario.figures() if row["evidence"] == grade]
        title, headings = f"This product's {grade} values", _INPUTS
    content = [
        widgets.hint(widgets.badge(grade), f" {MEANING[grade]}."),
        html.H3(title),
        grid("inputs", rows, headings, empty="No input has this grade."),
        widgets.hint("To replace a value with your own, set its key in the scenario."),
    ]
    if scores := plots.scores_of(field) if field else []:
        content += [
            html.H3("How far off the model was, on measurements of this kind"),
            grid("field-errors", _score_rows(address, scores), _ERRORS),
        ]
    return content


_PANELS = (
    Panel("behind", _behind_a_grade, ("dataset", "find"), shows_errors=True),
    Panel("fit", _fit, ("find", "grade"), shows_errors=True),
    Panel("errors", _error_grid, ("dataset",)),
    Panel("assumptions", _assumption_grid, ("dataset",), shows_errors=True),
)


def _cited(source: Mapping[str, Any]) -> Content:
    link = html.A(source["citation"], href=source["url"], rel="noreferrer", target="_blank")
    return html.Li(link if source["url"] else source["citation"])


def _layout(address: Address) -> Content:
    study, card = plots.model_validation_study(), widgets.card
    behind, fit, errors, values = (panel.slot(address) for panel in _PANELS)
    names = {label: plots.score_title(score) for label, score in _scores().items()}
    first = _default_label()
    dataset = controls.select(address, "dataset", "Data set", names, first, className="wide")
    points = (controls.bar(dataset), fit)
    filters = controls.bar(
        controls.typed(address, "find", "Search", placeholder="nrf9160 sleep"),
        controls.several(address, "grade", "Evidence", list(Grade)),
    )
    held_out = widgets.hint("A held-out row was predicted with constants fitted without it.")
    meanings = [{"evidence": grade, "meaning": meaning} for grade, meaning in MEANING.items()]
    grades = widgets.table(meanings, {"evidence": "Grade", "meaning": "Meaning"})
    sources = html.Ul(list(map(_cited, source_rows())), className="sources")
    is_from_a_badge = bool(scenario_parameters(address) or address.text("field"))
    of_values = {"file": "evidence/assumptions.csv", "id": "all-" * is_from_a_badge + "values"}
    expected = (study.parts[name] for name in ("expected", "unseen"))
    return [
        card("Behind this grade", behind, id="values") if is_from_a_badge else None,
        widgets.answer(study.headline, *study.details),
        *(card(part.title, widgets.part_content(part)) for part in expected),
        card("Predicted against observed", *points, file="evidence/points.csv", id="fit"),
        card("Errors on each data set", held_out, errors, file="evidence/errors.csv"),
        card("Every value that the models start from", filters, values, **of_values),
        card("Grades", grades, id="grades"),
        card("Sources", sources, file="evidence/sources.csv"),
    ]


PAGE = Page(
    "evidence",
    "Evidence",
    "Why believe it?",
    _layout,
    _PANELS,
    tables={
        "points.csv": _points,
        "errors.csv": _errors,
        "assumptions.csv": _assumptions,
        "sources.csv": lambda _: source_rows(),
    },
)
