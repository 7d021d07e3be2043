"""Plan: what do we change first, what does each step cost, and how sure is that?"""

from typing import NamedTuple

from dash import html

from ...presentation.text.caveats import Verdict
from ...presentation.views.plan import Plan, plan, plan_plot, plan_study
from .. import widgets
from ..memo import Memo
from ..page import Content, Page, Panel
from ..scenario.form import Form
from ..scenario.page import at_a_glance, linked_table, links_cell, scenario_page, warnings
from ..scenario_address import scenario_key, scenario_of
from ..view import View


class _Planned(NamedTuple):
    steps: Plan
    verdict: Verdict


_plans: Memo[_Planned] = Memo(most_results=16)


def _planned(view: View) -> _Planned:
    def work_out() -> _Planned:
        steps = plan(scenario_of(view), store=view.store)
        return _Planned(steps, steps.glance)

    return _plans.get(scenario_key(view), work_out)


def _answer(view: View) -> Content:
    steps, verdict = _planned(view)
    lines, headings = steps.summary_table()
    links = ["Open", *(links_cell(view, row) for row in steps.leads.values()), ""]
    table = widgets.table([*lines, dict(zip(headings, links, strict=True))], headings)
    key = widgets.hint("In brackets: the likely range. Percentages are against today.")
    report = widgets.download("plan", "plan.html", view, "Report")
    return at_a_glance(verdict, html.Div([table, key], className="stages"), steps.passes, report)


def _details(view: View) -> Content:
    steps = _planned(view).steps
    return [
        widgets.fold(
            "Every NIST level",
            linked_table(view, *steps.steps_table(), steps.distinct_rows),
            widgets.download("plan", "plan.csv", view),
        ),
        widgets.fold("Changes on the server and in the PKI", widgets.table(*steps.changes_table())),
        warnings(steps.warnings),
        widgets.card(
            "Every step against today",
            widgets.hint("Bars are likely ranges. The dotted line is today."),
            widgets.plot(plan_plot(steps), "The plan"),
        ),
    ]


_STARTS_FROM_TODAY = (
    "The plan starts from today's protocol and chains, and picks the algorithms itself. "
    "To name them, use Choose."
)
_FORM = Form("plan", ("budget",), hints={"handshake": _STARTS_FROM_TODAY})
_ANSWER = Panel("plan", _answer, shows_errors=True, waiting="Planning…")
_DETAILS = Panel("steps", _details, waiting="")

PAGE = scenario_page(
    Page(
        "plan",
        "Plan",
        "What do we change first, and what does each step cost?",
        lambda view: _FORM.beside(view, widgets.slot(_ANSWER, view), widgets.slot(_DETAILS, view)),
        (_ANSWER, _DETAILS),
        tables={"plan.csv": lambda view: _planned(view).steps},
        files={
            "scenario.toml": lambda view: scenario_of(view).to_toml(),
            "plan.html": lambda view: plan_study(_planned(view).steps).to_html(),
        },
    ),
    _FORM,
    example="meter",
)
