"""Choose: what fits my limits?"""

from typing import Any, NamedTuple

from dash import html

from ...presentation.parts import Table
from ...presentation.text.caveats import Verdict
from ...presentation.value_tables import ranking_table, weakest_grades
from ...presentation.views.choice import Choice, choose, decision_study, margins_plot, pareto_plot
from .. import widgets
from ..address import Address
from ..grid import grid
from ..page import Content, Memo, Page, Panel
from ..scenario.form import Form
from ..scenario.page import at_a_glance, linked_table, scenario_page, warnings
from ..scenario.parameters import scenario_key, scenario_of
from ..scenario.picks import row_links

_MOST_ROWS = 120


class _Found(NamedTuple):
    choice: Choice
    verdict: Verdict
    table: Table


_searches: Memo[_Found] = Memo(most_results=4)


def _search(address: Address) -> _Found:
    def search() -> _Found:
        choice = choose(scenario_of(address), store=address.store, top=1)
        return _Found(choice, choice.glance, decision_study(choice).parts["runners_up"])

    return _searches.get(scenario_key(address), search)


def _first_rows(address: Address) -> list[dict[str, Any]]:
    return _search(address).choice.first_rows(_MOST_ROWS)


def _verdict(address: Address) -> Content:
    choice, verdict, table = _search(address)
    *searched, baseline = choice.choices
    rows = [*searched, baseline | {"stage": "today"}]
    report = widgets.download("choose", "decision.html", address, "Decision report")
    passes = bool(choice.shippable and choice.shippable["passes"])
    grades = [
        html.Span([f"{limit.label} ", widgets.badge(grade)])
        for limit, grade in weakest_grades(choice.scenario, rows).items()
    ]
    evidence = html.P(["Evidence:", *grades], className="grades")
    return at_a_glance(
        verdict,
        html.Div([linked_table(address, table.rows, table.headings, rows), evidence]),
        passes,
        report,
    )


def _ranking(address: Address) -> Content:
    rows = _first_rows(address)
    table = ranking_table(rows)
    lines, headings = table.rows, table.headings
    for line, row in zip(lines, rows, strict=True):
        links = row_links(address, row)
        line |= {name: name for name in links} | {"links": links}
    return [
        widgets.hint(
            f"The best {len(rows):,} of {_search(address).choice.searched_count:,}. "
            "For every row, save the scenario and run ",
            html.Code("pqbudget choose --top 0"),
            " on it. ",
            widgets.download("choose", "ranking.csv", address),
        ),
        grid("ranking", lines, headings | dict.fromkeys(links, "Open")),
    ]


def _details(address: Address) -> Content:
    choice = _search(address).choice
    if choice.shippable is None:
        return None
    margins = widgets.plot(margins_plot(choice), "Margins")
    return [
        widgets.fold("Ranking", *_ranking(address)),
        warnings([*choice.search_warnings(), *choice.shippable["warnings"]]),
        widgets.card("Margins", margins) if choice.shippable["margins_pct"] else None,
        widgets.card(
            "The trade-off",
            widgets.hint(
                "The choices above and the best-ranked rows. For a large marker, nothing else is "
                "as good in time, energy, data, RAM and flash at once. Dotted lines are limits."
            ),
            widgets.plot(pareto_plot(choice), "The trade-off"),
        ),
    ]


_FORM = Form("choose", ("budget",))
_VERDICT = Panel("verdict", _verdict, shows_errors=True, waiting="Searching…")
_DETAILS = Panel("ranking", _details, waiting="")

PAGE = scenario_page(
    Page(
        "choose",
        "Choose",
        "Which combination fits my limits?",
        lambda address: _FORM.beside(
            address, widgets.slot(_VERDICT, address), widgets.slot(_DETAILS, address)
        ),
        (_VERDICT, _DETAILS),
        tables={"ranking.csv": _first_rows},
        files={
            "scenario.toml": lambda address: scenario_of(address).to_toml(),
            "decision.html": lambda address: decision_study(_search(address).choice).to_html(),
        },
    ),
    _FORM,
)
