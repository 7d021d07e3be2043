"""Battery: how long does it last?"""

from typing import Any

from dash import html

from ...data.formatting import number
from ...data.row import Row
from ...planner.outlook import Outlook, battery_outlook
from ...planner.search.what_if import WhatIf
from ...presentation.key_labels import with_labels
from ...presentation.study import Study
from ...presentation.views.battery import answer_of, battery_life_study, causes_plot, data_plan_rows
from ...presentation.views.choice import limits_plot
from ...presentation.wording import range_words
from .. import widgets
from ..memo import Memo
from ..page import Content, Page, Panel
from ..scenario.form import Form
from ..scenario.page import measure_next, scenario_page, warnings
from ..scenario.picks import ONLY, A
from ..scenario_address import scenario_key
from ..study_parts import part_card
from ..view import View

_SENTENCES_SHOWN = 3
_HEADLINES = {
    "battery_years": ("Battery life", "years"),
    "handshake_mJ": ("A full handshake", "mJ"),
    "report_mJ": ("A mean report", "mJ"),
    "handshakes_per_day": ("Handshakes", "a day"),
    "data_MB": ("Data in its life", "MB"),
}
_CAUSES = {
    "cause": "Cause",
    "energy_J": "Energy (J)",
    "share_pct": "Share (%)",
    "data_MB": "Data (MB)",
    "evidence": "Evidence",
}
_OPTIONS = {
    "change": "Change",
    "battery_years": "Battery (years)",
    "handshakes_per_day": "Handshakes a day",
    "data_MB": "Data (MB)",
}
_outlooks: Memo[tuple[Outlook, Study]] = Memo(most_results=32)


def _outlook(view: View) -> tuple[Outlook, Study]:
    scenario = ONLY.scenario(view)

    def work_out() -> tuple[Outlook, Study]:
        outlook = battery_outlook(scenario, store=view.store)
        return outlook, battery_life_study(outlook)

    return _outlooks.get((scenario_key(view), scenario.to_toml()), work_out)


def _stat(outlook: Outlook, field: str) -> Content:
    (label, unit), row = _HEADLINES[field], outlook.row
    value, grade = row[field], row["evidence"].get(field)
    shelf_years = outlook.scenario.battery.shelf_life_years
    if field == "battery_years" and shelf_years and value > shelf_years:
        return widgets.stat(label, shelf_years, unit, grade, "the cell's shelf life")
    ends = range_words(row, field)
    return widgets.stat(label, float(f"{value:.3g}"), unit, grade, ends and f"likely {ends}")


def _answer(view: View) -> Content:
    outlook, study = _outlook(view)
    row = outlook.row
    sentences = list(map(with_labels, answer_of(outlook)))
    return [
        widgets.answer(
            sentences[:_SENTENCES_SHOWN],
            study.evidence,
            "" if row["passes"] else "fails",
        ),
        widgets.stats(*(_stat(outlook, field) for field in _HEADLINES if row[field] is not None)),
        measure_next(row["measure_next"]),
        widgets.fold("What it depends on", *map(html.P, sentences[_SENTENCES_SHOWN:]))
        if sentences[_SENTENCES_SHOWN:]
        else None,
        warnings(row["warnings"]),
    ]


def _three_digits(row: Row) -> dict[str, Any]:
    return {key: number(one) if isinstance(one, float) else one for key, one in row.items()}


def _options(outlook: Outlook) -> Content:
    shelf_years = outlook.scenario.battery.shelf_life_years
    lines = []
    for row in outlook.options:
        lines.append(_three_digits(row) | {"change": with_labels(row["change"])})
        if shelf_years and (row["battery_years"] or 0) > shelf_years:
            lines[-1]["battery_years"] = f"{shelf_years:g} (shelf life)"
    return widgets.table(lines, _OPTIONS, "Only a modelled energy can follow a change of design.")


def _details(view: View) -> Content:
    outlook, study = _outlook(view)

    def csv(table: str) -> Content:
        return widgets.download("battery", f"{table}.csv", view)

    def card(name: str) -> Content:
        return part_card(study.parts[name], csv(name))

    causes = widgets.card(
        f"Energy and data by cause, over {outlook.scenario.usage.years:g} years",
        widgets.plot(causes_plot(outlook), "Energy and data by cause") if outlook.causes else None,
        widgets.table(
            list(map(_three_digits, outlook.causes)),
            _CAUSES,
            "They are unknown; the warnings say why.",
        ),
        actions=csv("causes"),
    )
    limits = limits_plot(WhatIf(outlook.scenario, outlook.row, view.store))
    return [
        causes,
        widgets.card("Margins", widgets.plot(limits, "Margins"))
        if outlook.row["margins_pct"]
        else None,
        widgets.columns(card("lifetime"), card("energy")),
        widgets.columns(card("sensitivity"), card("data")),
        widgets.card("What if", _options(outlook), actions=csv("options")),
    ]


def _graded(view: View, table: str, field: str) -> list[dict[str, object]]:
    outlook, _ = _outlook(view)
    grade = outlook.row["evidence"].get(field)
    return [{"evidence": grade} | row for row in getattr(outlook, table)]


_FORM = Form("battery", ("usage", "battery"), (ONLY,))
_ANSWER = Panel("lifetime", _answer, shows_errors=True)
_DETAILS = Panel("energy", _details)
_INPUTS = Panel("inputs", lambda view: part_card(_outlook(view)[1].parts["assumptions"]))


def _layout(view: View) -> Content:
    return [
        *_FORM.beside(view, widgets.slot(_ANSWER, view), widgets.slot(_DETAILS, view)),
        widgets.slot(_INPUTS, view),
    ]


PAGE = scenario_page(
    Page(
        "battery",
        "Battery",
        "How long does the battery last?",
        _layout,
        (_ANSWER, _DETAILS, _INPUTS),
        tables={
            "causes.csv": lambda view: _outlook(view)[0].causes,
            "lifetime.csv": lambda view: _graded(view, "rates", "battery_years"),
            "energy.csv": lambda view: _graded(view, "parts", "report_mJ"),
            "sensitivity.csv": lambda view: _graded(view, "sensitivities", "battery_years"),
            "data.csv": lambda view: data_plan_rows(_outlook(view)[0]),
            "options.csv": lambda view: _graded(view, "options", "battery_years"),
        },
        files={"scenario.toml": lambda view: ONLY.scenario(view).to_toml()},
        complete=lambda view: ONLY.taken_from(A, view),
    ),
    _FORM,
)
