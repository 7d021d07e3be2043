"""Plan: what do we change first, what does each step cost, and how sure is that?"""

from dash import html

from ...presentation.parts import Table
from ...presentation.study import Study
from ...presentation.views.plan import plan_study
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage, linked_table, links_cell
from ..scenario.picks import plan_of


@remembered
def _study(address: Address) -> Study:
    return plan_study(plan_of(address))


def _summary(address: Address) -> Content:
    table, leads = _study(address).parts["summary"], plan_of(address).leads.values()
    assert isinstance(table, Table)
    links = ["Open", *(links_cell(address, row) for row in leads), ""]
    lines = [*table.rows, dict(zip(table.headings, links, strict=True))]
    content = [widgets.table(lines, table.headings), widgets.hint(table.caption)]
    return html.Div(content, className="stages")


def _steps(address: Address) -> Content:
    return linked_table(address, _study(address).parts["steps"], plan_of(address).distinct_rows)


PAGE = StudyPage(
    "plan",
    "Plan",
    "What do we change first, and what does each step cost?",
    _study,
    Form("plan"),
    cards=[["plot"], ["summary"]],
    folded=["steps", "changes"],
    drawn={"summary": _summary, "steps": _steps},
    downloads={"steps": ("plan.csv", plan_of)},
    report="plan.html",
).page("meter")
