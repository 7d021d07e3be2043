"""Plan: what do we change first, what does each step cost, and how sure is that?"""

from typing import NamedTuple

from dash import html

from ...presentation.text.caveats import Verdict
from ...presentation.views.plan import Plan, plan, plan_plot, plan_study
from .. import widgets
from ..address import Address
from ..page import Content, Memo, Page, Panel
from ..scenario.form import Form
from ..scenario.page import at_a_glance, linked_table, links_cell, scenario_page, warnings
from ..scenario.parameters import scenario_key, scenario_of


class _Planned(NamedTuple):
    steps: Plan
    verdict: Verdict


_plans: Memo[_Planned] = Memo(most_results=16)


def _planned(address: Address) -> _Planned:
    def work_out() -> _Planned:
        steps = plan(scenario_of(address), store=address.store)
        return _Planned(steps, steps.glance)

    return _plans.get(scenario_key(address), work_out)


def _answer(address: Address) -> Content:
    steps, verdict = _planned(address)
    summary = plan_study(steps).parts["summary"]
    lines, headings = summary.rows, summary.headings
    links = ["Open", *(links_cell(address, row) for row in steps.leads.values()), ""]
    table = widgets.table([*lines, dict(zip(headings, links, strict=True))], headings)
    key = widgets.hint("In brackets: the likely range. Percentages are against today.")
    report = widgets.download("plan", "plan.html", address, "Report")
    return at_a_glance(verdict, html.Div([table, key], className="stages"), steps.passes, report)


def _details(address: Address) -> Content:
    steps = _planned(address).steps
    every, changes = map(plan_study(steps).parts.get, ("steps", "changes"))
    return [
        widgets.fold(
            "Every NIST level",
            linked_table(address, every.rows, every.headings, steps.distinct_rows),
            widgets.download("plan", "plan.csv", address),
        ),
        widgets.fold(
            "Changes on the server and in the PKI", widgets.table(changes.rows, changes.headings)
        ),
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
        lambda address: _FORM.beside(
            address, widgets.slot(_ANSWER, address), widgets.slot(_DETAILS, address)
        ),
        (_ANSWER, _DETAILS),
        tables={"plan.csv": lambda address: _planned(address).steps},
        files={
            "scenario.toml": lambda address: scenario_of(address).to_toml(),
            "plan.html": lambda address: plan_study(_planned(address).steps).to_html(),
        },
    ),
    _FORM,
    example="meter",
)
