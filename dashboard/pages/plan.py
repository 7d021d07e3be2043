"""Plan: what do we change first, what does each step cost, and how sure is that?"""

from dataclasses import replace
from functools import partial

from dash import html

from ...presentation.key_labels import with_labels
from ...presentation.parts import Chart, Note
from ...presentation.study import Study
from ...presentation.views.plan import plan_study
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage, linked_table, links_cell
from ..scenario.picks import plan_of

_INSTRUCTIONS = ("changes_boot", "changes", "changes_full")
_TABLE = ("summary", "firmware", "kemtls")


@remembered
def _study(address: Address) -> Study:
    return plan_study(plan_of(address))


def _picture(address: Address) -> Content:
    """The steps against the limits. Under each step are the links to its own pages."""
    links = [
        html.Div([f"{label}: ", links_cell(address, row)])
        for label, row in plan_of(address).columns.items()
    ]
    chart = _study(address).parts["plot"]
    assert isinstance(chart, Chart)
    plot = widgets.plot(chart.figure, chart.title)
    return html.Div([plot, html.Div(links, className="step-links"), widgets.hint(chart.caption)])


def _instructions(name: str, address: Address) -> Content:
    note = _study(address).parts[name]
    assert isinstance(note, Note)
    return widgets.part_content(replace(note, items=list(map(with_labels, note.items))))


def _summary(address: Address) -> Content:
    parts = _study(address).parts
    return html.Div([widgets.part_content(parts[name]) for name in _TABLE if name in parts])


def _steps(address: Address) -> Content:
    return linked_table(address, _study(address).parts["steps"], plan_of(address).distinct_rows)


PAGE = StudyPage(
    "plan",
    "Plan",
    "What do we change first, and what does each step cost?",
    _study,
    Form("plan"),
    cards=[["plot"], ["boot"], *([name] for name in _INSTRUCTIONS), ["summary"]],
    folded=["steps"],
    drawn={"plot": _picture, "summary": _summary, "steps": _steps}
    | {name: partial(_instructions, name) for name in _INSTRUCTIONS},
    downloads={"steps": ("plan.csv", plan_of)},
    report="plan.html",
).page("meter")
