"""Choose: what fits my limits?"""

from dash import html

from ...data.row import Row
from ...presentation.value_tables import ranking_table
from ...presentation.views.choice import choose, decision_study
from .. import widgets
from ..address import Address
from ..grid import grid
from ..page import Content, remembered
from ..scenario.form import Form
from ..scenario.page import StudyPage, linked_table
from ..scenario.parameters import scenario_of
from ..scenario.picks import row_links

_MOST_ROWS = 120
_choice = remembered(lambda address: choose(scenario_of(address), store=address.store, top=1))
_study = remembered(lambda address: decision_study(_choice(address)))


def _first_rows(address: Address) -> list[Row]:
    return list(_choice(address).first_rows(_MOST_ROWS))


def _choices(address: Address) -> Content:
    *searched, baseline = _choice(address).choices
    table = _study(address).parts["runners_up"]
    return linked_table(address, table, [*searched, baseline | {"stage": "today"}])


def _ranking(address: Address) -> Content:
    rows = _first_rows(address)
    table = ranking_table(_choice(address).scenario, rows)
    lines = [
        {**line, **{name: name for name in links}, "links": links}
        for line, row in zip(table.rows, rows, strict=True)
        for links in [row_links(address, row)]
    ]
    more = (
        f"The best {len(rows):,} of {_choice(address).searched_count:,}. "
        "For every row, save the scenario and run `pqbudget choose --top 0` on it."
    )
    # On a phone only the first columns are on the screen.
    order = sorted(table.headings, key=lambda key: key not in ("rank", "combination", "outcome"))
    headings = {key: table.headings[key] for key in order} | {
        "Battery": "Open",
        "Handshake": "Open",
    }
    return html.Div([widgets.hint(*widgets.prose(more)), grid("ranking", lines, headings)])


PAGE = StudyPage(
    "choose",
    "Choose",
    "Which combination fits my limits?",
    _study,
    Form("choose"),
    cards=[["margins"], ["runners_up"]],
    on_request={"ranking": "ranking", "pareto": "trade-off"},
    drawn={"runners_up": _choices, "ranking": _ranking},
    downloads={"ranking": "ranking.csv"},
    rows={"ranking": _first_rows},
    report="decision.html",
).page("water-meter")
