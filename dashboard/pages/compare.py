"""Compare: KEMTLS or PQTLS, on which link?"""

from dash import html

from ...analysis.labels import combination_label
from ...analysis.side_by_side.rows import (
    METRICS,
    NETWORKS,
    STATUSES,
    Row,
    algorithms_of,
    by_network,
    network_label,
)
from ...analysis.side_by_side.sources import MODELLED, source_grades, source_rows
from ...analysis.tables import PUBLISHED
from ...data.algorithms import bundled_catalogue
from ...data.evidence import Grade
from ...presentation.views import side_by_side as text
from ...presentation.views.side_by_side import front_plot, spread_plot
from .. import controls, widgets
from ..grid import grid
from ..page import Content, Page, Panel
from ..view import View, url
from . import compare_pins
from .compare_pins import LINK_DEFAULTS
from .compare_selection import ACROSS, FILTERS, passing_rows, selection_of
from .raw_data.trace import trace_link

_NOT_FILTERS = ("pin", "cycles", "across", *LINK_DEFAULTS)
_SHORTCUTS = {MODELLED: "Today's standards", PUBLISHED: "The paper's rows (2021's algorithms)"}
_MOST_SHORTCUTS = 4


def _button(label: str, address: str) -> Content:
    return widgets.link(label, address, _NOT_FILTERS, className="button")


def _nothing_passes(view: View) -> Content:
    """Points to the data that has such handshakes."""
    buttons = [
        _button(
            f"{text.source_label(source)}: {len(rows)} rows", view.link("/compare", data=source)
        )
        for source in source_grades(view.store)
        if (rows := passing_rows(view, source))
    ]
    advice = "Other data has such handshakes:" if buttons else "Clear one of them above."
    cleared = _button("Clear the filters", view.link("/compare", **dict.fromkeys(FILTERS)))
    return widgets.answer(
        ["No handshake passes these filters.", advice], (), "", [*buttons, cleared]
    )


def _source_answer(rows: list[Row], grade: Grade, network: str | None) -> Content:
    remarks = [*text.remarks_on(rows, network), text.origin_of(rows[0]["campaign"], grade)]
    table, headings = text.race_table(rows)
    grades = dict.fromkeys(row["evidence"] for row in rows)
    parts = [
        html.P(text.headline_of(rows, network), className="headline"),
        widgets.table(table, headings) if table else None,
        *map(html.P, remarks),
        html.Div(list(map(widgets.badge, grades)), className="grades"),
    ]
    return html.Div(parts, className="answer race", role="status")


def _answer(view: View) -> Content:
    rows, network, _ = selection_of(view)
    if not rows:
        return _nothing_passes(view)
    asked = view.text("network")
    sources = {
        source: (some, grade)
        for source, grade in source_grades(view.store).items()
        if (some := [row for row in rows if row["campaign"] == source])
    }
    notes = [
        asked not in ("", network)
        and f"These data have no handshake on {network_label(asked)}. Pick another network.",
        text.links_differ(sources),
    ]
    return [
        *(widgets.problem(note) for note in notes if note),
        *(_source_answer(*one, network if asked == network else None) for one in sources.values()),
        widgets.warnings(
            f"On {network_label(row['network'])}: {warning}"
            for row in rows
            for warning in row["warnings"]
        ),
    ]


def _spread(view: View) -> Content:
    rows, _, shown = selection_of(view)
    if not rows:
        return None
    plots = {
        f"Time on {network_label(network)} (s)": (some, "time_s")
        for network, some in by_network(rows).items()
    } | {METRICS[key].label: (shown, key) for key in ACROSS}
    return widgets.card(
        "Every combination, on each network",
        widgets.hint(
            "Further left is better. A hollow marker uses a broken algorithm. Time runs until the "
            "server is authenticated; a KEMTLS client may send a round trip before that."
        ),
        widgets.columns(
            *(
                html.Div([html.H3(title), _strip(title, some, key)])
                for title, (some, key) in plots.items()
            ),
            narrow=True,
        ),
        actions=widgets.download("compare", "handshakes.csv", view),
    )


def _strip(title: str, rows: list[Row], key: str) -> Content:
    if all(row[key] is None for row in rows):
        return widgets.hint("These logs do not record it. Raw data says why.")
    return widgets.plot(spread_plot(rows, key), title, "pin", toggles=True)


def _front(view: View) -> Content:
    _, network, shown = selection_of(view)
    if not shown:
        return widgets.hint("Nothing to draw. The answer above says where to look.")
    figure = front_plot(shown, view.choice("across", ACROSS), view.values("pin"))
    return [
        widgets.hint(
            f"On {network_label(network)}; Network, at the top, picks another. Large markers are "
            "on the Pareto front of their data. Click a marker, or tick a row, to pin it."
        ),
        widgets.plot(figure, "Pareto plot", "pin", toggles=True),
    ]


def _links(row: Row) -> dict[str, str]:
    if row["campaign"] == MODELLED:
        return dict.fromkeys(METRICS, url("/evidence"))
    return {key: trace_link(row, metric.column) for key, metric in METRICS.items()}


def _table(view: View) -> Content:
    shown = selection_of(view).shown
    if not shown:
        return None
    headings = {"handshake": "Protocol, key exchange / server key / CA"}
    headings |= {key: metric.label for key, metric in METRICS.items()}
    if view.text("cycles") == "yes":
        headings["handshake_cycles"] = "Cycles"
    headings |= {"status": "Status", "pareto": "Pareto", "evidence": "Evidence"}
    if len({row["campaign"] for row in shown}) > 1:
        headings["data"] = "Data"
    rows = [
        row
        | {"handshake": combination_label(row), "data": text.source_label(row["campaign"])}
        | {"links": _links(row)}
        for row in shown
    ]
    used = {one for row in shown for one in algorithms_of(row)}
    return [
        grid("handshakes", rows, headings, "pin"),
        widgets.hint("Each value links to the runs, the table or the model that it comes from."),
        *(
            widgets.hint(html.Strong(f"{one.name} is broken. "), one.note)
            for one in sorted(used, key=lambda one: one.name)
            if one.status == "broken"
        ),
    ]


_ANSWER = Panel("compared", _answer, _NOT_FILTERS, shows_errors=True)
_SPREAD = Panel("spread", _spread, _NOT_FILTERS)
_FRONT = Panel("front", _front, ("cycles", *LINK_DEFAULTS))
_TABLE = Panel("handshakes", _table, ("pin", *LINK_DEFAULTS))


def _layout(view: View) -> Content:
    grades = source_grades(view.store)
    sources = {source: f"{text.source_label(source)} ({grade})" for source, grade in grades.items()}
    rows = [row for source in grades for row in source_rows(source, view.store)]
    networks = NETWORKS | {one: network_label(one) for one in by_network(rows) if one}
    used = {one for row in rows for one in algorithms_of(row)}
    algorithms = [one.name for one in bundled_catalogue() if one in used]
    shortcuts = [
        _button(_SHORTCUTS.get(source, f"Campaign {source}"), url("/compare", data=source))
        for source in list(_SHORTCUTS | grades)[:_MOST_SHORTCUTS]
    ]
    return [
        html.Div(shortcuts, className="buttons shortcuts"),
        controls.bar(
            controls.select(view, "network", "Network", networks, placeholder="All"),
            controls.several(view, "data", "Data", sources, "Automatic"),
            controls.several(view, "algorithm", "Only these algorithms", algorithms),
            controls.several(view, "status", "Status", STATUSES),
            controls.several(view, "evidence", "Evidence", list(Grade)),
        ),
        widgets.slot(_ANSWER, view),
        widgets.slot(_SPREAD, view),
        widgets.card(
            "The trade-off",
            controls.bar(
                controls.select(view, "across", "Time against", ACROSS, "traffic_kB"),
                controls.select(view, "cycles", "Show cycles", ("no", "yes"), "no"),
            ),
            widgets.slot(_FRONT, view),
            widgets.slot(_TABLE, view),
        ),
        compare_pins.layout(view),
    ]


PAGE = Page(
    "compare",
    "Compare",
    "KEMTLS or PQTLS, on which link?",
    _layout,
    (_ANSWER, _SPREAD, _FRONT, _TABLE, compare_pins.PANEL),
    tables={
        "handshakes.csv": lambda view: selection_of(view).rows,
        "pinned.csv": compare_pins.pinned_everywhere,
    },
)
