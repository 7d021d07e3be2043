"""Plan: what do we change first, what does each step cost, and how sure is that?"""

from dash import html

from ...presentation.parts import Chart
from ...presentation.views.plan import plan_study
from .. import widgets
from ..address import Address
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage, linked_table, links_cell
from ..scenario.picks import plan_of

_TABLE = ("summary", "firmware", "research")
_study = remembered(lambda address: plan_study(plan_of(address)))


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


def _first_step(address: Address) -> Content:
    """The headline is about the handshake, but the firmware's signature should move before it."""
    is_judged = plan_of(address).scenario.update.bootloader
    return widgets.part_content(_study(address).parts["firmware"]) if is_judged else None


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
    cards=[["plot"], ["boot"], ["changes_boot"], ["changes"], ["changes_full"], ["summary"]],
    folded=["steps"],
    drawn={"plot": _picture, "firmware": _first_step, "summary": _summary, "steps": _steps},
    in_answer=["firmware"],
    downloads={"steps": "plan.csv"},
    rows={"steps": plan_of},
    report="plan.html",
).page("meter")
