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
from ..address import Address
from ..page import Content, Memo, Page, Panel
from ..scenario.form import Form
from ..scenario.page import measure_next, scenario_page, warnings
from ..scenario.parameters import scenario_key
from ..scenario.picks import ONLY, A
from ..widgets import part_card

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


def _outlook(address: Address) -> tuple[Outlook, Study]:
    scenario = ONLY.scenario(address)

    def work_out() -> tuple[Outlook, Study]:
        outlook = battery_outlook(scenario, store=address.store)
        return outlook, battery_life_study(outlook)

    return _outlooks.get((scenario_key(address), scenario.to_toml()), work_out)


def _stat(outlook: Outlook, field: str) -> Content:
    (label, unit), row = _HEADLINES[field], outlook.row
    value, grade = row[field], row["evidence"].get(field)
    shelf_years = outlook.scenario.battery.shelf_life_years
    if field == "battery_years" and shelf_years and value > shelf_years:
        return widgets.stat(label, shelf_years, unit, grade, "the cell's shelf life")
    ends = range_words(row, field)
    return widgets.stat(label, float(f"{value:.3g}"), unit, grade, ends and f"likely {ends}")


def _answer(address: Address) -> Content:
    outlook, study = _outlook(address)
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


def _details(address: Address) -> Content:
    outlook, study = _outlook(address)

    def csv(table: str) -> Content:
        return widgets.download("battery", f"{table}.csv", address)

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
    limits = limits_plot(WhatIf(outlook.scenario, outlook.row, address.store))
    return [
        causes,
        widgets.card("Margins", widgets.plot(limits, "Margins"))
        if outlook.row["margins_pct"]
        else None,
        widgets.columns(card("lifetime"), card("energy")),
        widgets.columns(card("sensitivity"), card("data")),
        widgets.card("What if", _options(outlook), actions=csv("options")),
    ]


def _graded(address: Address, table: str, field: str) -> list[dict[str, object]]:
    outlook, _ = _outlook(address)
    grade = outlook.row["evidence"].get(field)
    return [{"evidence": grade} | row for row in getattr(outlook, table)]


_FORM = Form("battery", ("usage", "battery"), (ONLY,))
_ANSWER = Panel("lifetime", _answer, shows_errors=True)
_DETAILS = Panel("energy", _details)
_INPUTS = Panel("inputs", lambda address: part_card(_outlook(address)[1].parts["assumptions"]))


def _layout(address: Address) -> Content:
    return [
        *_FORM.beside(address, widgets.slot(_ANSWER, address), widgets.slot(_DETAILS, address)),
        widgets.slot(_INPUTS, address),
    ]


PAGE = scenario_page(
    Page(
        "battery",
        "Battery",
        "How long does the battery last?",
        _layout,
        (_ANSWER, _DETAILS, _INPUTS),
        tables={
            "causes.csv": lambda address: _outlook(address)[0].causes,
            "lifetime.csv": lambda address: _graded(address, "rates", "battery_years"),
            "energy.csv": lambda address: _graded(address, "parts", "report_mJ"),
            "sensitivity.csv": lambda address: _graded(address, "sensitivities", "battery_years"),
            "data.csv": lambda address: data_plan_rows(_outlook(address)[0]),
            "options.csv": lambda address: _graded(address, "options", "battery_years"),
        },
        files={"scenario.toml": lambda address: ONLY.scenario(address).to_toml()},
        complete=lambda address: ONLY.taken_from(A, address),
    ),
    _FORM,
)
