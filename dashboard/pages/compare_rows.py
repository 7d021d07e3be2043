"""Compare's other half: rows of the paper, of a campaign, or of the model on the paper's board."""

from string import ascii_uppercase

from dash import html

from ...analysis import side_by_side as data
from ...analysis.labels import combination_label
from ...analysis.side_by_side import CUSTOM, METRICS, MODELLED, Row, by_network, network_label
from ...analysis.tables import PUBLISHED
from ...data.algorithms import bundled_catalogue
from ...data.errors import InputError, suggest
from ...data.evidence import Grade
from ...presentation.key_labels import with_labels
from ...presentation.notices import sentence
from ...presentation.render import titled
from ...presentation.views import side_by_side as view
from .. import controls, widgets
from ..address import Address, url
from ..grid import grid
from ..page import Content, Panel
from .raw_data.runs import trace_link

LINK = {"rtt_ms": "600", "down_kbps": "100", "up_kbps": "100"}
"""The link for which pinned rows are predicted, until the visitor types another."""

_ACROSS = {key: metric.name for key, metric in METRICS.items() if key != "time_s"}
_HEADINGS = {key: metric.label for key, metric in METRICS.items()}
_FILTERS = ("algorithm", "status", "evidence")
_OF_THE_TABLE = ("cycles", "across")
_NOT_FILTERS = ("pin", *_OF_THE_TABLE, *LINK)
_SHORTCUTS = {PUBLISHED: "The paper's rows", MODELLED: "Today's standards on its board"}
_OWN_PRODUCT = "Your product"
_MOST_SHORTCUTS = 4
_MOST_DRAWN = 8


def is_asked_for(address: Address) -> bool:
    """Whether the address picks or filters rows. If not, Compare shows the visitor's product."""
    return any(map(address.text, ("data", "pin", *_OF_THE_TABLE, *_FILTERS)))


def tabs(address: Address) -> Content:
    """The way to the visitor's product, to the paper's rows and to the newest campaigns."""
    sources = list(_SHORTCUTS | data.source_grades(address.store))[:_MOST_SHORTCUTS]
    labels = {source: _SHORTCUTS.get(source, f"Campaign {source}") for source in sources}
    links = {_OWN_PRODUCT: "/compare"} | {labels[one]: url("/compare", data=one) for one in labels}
    current = labels.get(address.text("data"), "") if is_asked_for(address) else _OWN_PRODUCT
    return widgets.tabs("Show", links, current, product=True)


def _passing(address: Address, source: str) -> list[Row]:
    """One source's rows that pass the filters."""
    algorithms, statuses, grades = map(address.values, _FILTERS)
    rows = data.filtered(data.source_rows(source, address.store), algorithms, statuses)
    return [row for row in rows if not grades or row["evidence"] in grades]


def _rows(address: Address) -> list[Row]:
    """Those that pass the filters. Without ``data``, of the first source that has such rows."""
    sources, named = data.source_grades(address.store), dict.fromkeys(address.values("data"))
    for source in named:
        if source not in sources:
            unknown = InputError(f"There are no handshakes of {source!r}", suggest(source, sources))
            raise address.store.damaged_campaigns().get(source, unknown)
    if named or address.values("evidence"):
        return [row for source in named or sources for row in _passing(address, source)]
    first: list[Row] = []
    for source in sources:
        rows = _passing(address, source)
        if any(address.text("network") in ("", row["network"]) for row in rows):
            return rows
        first = first or rows
    return first


def _shown(address: Address) -> list[Row]:
    """Those on the network asked for, or else on another, with the fastest first."""
    networks = by_network(_rows(address))
    rows = networks.get(address.text("network")) or next(iter(networks.values()), [])
    return data.mark_pareto(rows, address.choice("across", _ACROSS))


def _named(row: Row) -> Row:
    return row | {"handshake": combination_label(row), "data": view.source_label(row["campaign"])}


def _nothing_passes(address: Address) -> Content:
    """Points to the data that has such handshakes."""
    links = {
        f"{view.source_label(source)}: {len(rows)} rows": address.link("/compare", data=source)
        for source in data.source_grades(address.store)
        if (rows := _passing(address, source))
    }
    advice = "Other data has such handshakes:" if links else "Clear one of them above."
    unfiltered = dict.fromkeys(_FILTERS) | {"data": address.values("data") or PUBLISHED}
    links["Clear the filters"] = address.link("/compare", **unfiltered)
    buttons = widgets.buttons(links, keeps=_NOT_FILTERS)
    return widgets.answer("No handshake passes these filters.", advice, buttons)


def _source_answer(rows: list[Row], grade: Grade, network: str | None) -> Content:
    table, headings = view.race_table(rows)
    answer = widgets.answer(
        view.headline_of(rows, network),
        widgets.table(table, headings) if table else None,
        *view.remarks_on(rows, network),
        view.origin_of(rows[0]["campaign"], grade),
        grades=(row["evidence"] for row in rows),
    )
    return html.Div(answer, className="race")


def _answer(address: Address) -> Content:
    if not (rows := _rows(address)):
        return _nothing_passes(address)
    asked, network = address.text("network"), _shown(address)[0]["network"]
    sources = {
        source: (some, grade)
        for source, grade in data.source_grades(address.store).items()
        if (some := [row for row in rows if row["campaign"] == source])
    }
    missing = f"These data have no handshake on {network_label(asked)}. Pick another network."
    notes = [missing * (asked not in ("", network)), view.links_differ(sources)]
    failures = dict.fromkeys(
        f"On {network_label(row['network'])}: {with_labels(sentence(obstacle))}"
        for row in rows
        if asked in ("", row["network"])
        for obstacle in row["warnings"]
    )
    return [
        *map(widgets.problem, filter(None, notes)),
        *(_source_answer(*one, network if asked == network else None) for one in sources.values()),
        *map(widgets.problem, failures),
    ]


def _strip(title: str, rows: list[Row], key: str) -> Content:
    if all(row[key] is None for row in rows):
        shown = widgets.hint("These logs do not record it. Raw data says why.")
    else:
        shown = widgets.plot(view.spread_plot(rows, key), title, "pin", toggles=True)
    return html.Div([html.H3(title), shown])


def _spread(address: Address) -> Content:
    if not (shown := _shown(address)):
        return None
    networks = by_network(_rows(address))
    titles = {one: f"Time on {network_label(one)} (s)" for one in networks}
    strips = [_strip(titles[one], rows, "time_s") for one, rows in networks.items()]
    strips += [_strip(_HEADINGS[key], shown, key) for key in _ACROSS]
    hint = widgets.hint(
        "Further left is better. A hollow marker uses a broken algorithm. Time runs until the "
        "server is authenticated; a KEMTLS client may send a round trip before that."
    )
    title, plots = "Every combination, on each network", widgets.columns(*strips, width="narrow")
    return widgets.card(title, hint, plots, file="compare/handshakes.csv")


def _front(address: Address) -> Content:
    if not (shown := _shown(address)):
        return widgets.hint("Nothing to draw. The answer above says where to look.")
    figure = view.front_plot(shown, address.choice("across", _ACROSS), address.values("pin"))
    hint = widgets.hint(
        f"On {network_label(shown[0]['network'])}; Network, at the top, picks another. Large "
        "markers are on the Pareto front of their data. Click a marker, or tick a row, to pin it."
    )
    return [hint, widgets.plot(figure, "Pareto plot", "pin", toggles=True)]


def _links(row: Row) -> dict[str, str]:
    if row["campaign"] == MODELLED:
        return dict.fromkeys(METRICS, url("/evidence"))
    return {key: trace_link(row, metric.column) for key, metric in METRICS.items()}


def _table(address: Address) -> Content:
    if not (shown := _shown(address)):
        return None
    leaders = data.leaders(shown)
    shown.sort(key=lambda row: row not in leaders)
    rows = [_named(row) | {"links": _links(row)} for row in shown]
    headings = {"handshake": "Protocol, key exchange / server key / CA", **_HEADINGS}
    if address.text("cycles") == "yes":
        headings["handshake_cycles"] = "Cycles"
    has_several = len({row["campaign"] for row in shown}) > 1
    headings |= titled("status pareto evidence" + " data" * has_several)
    hint = (
        "The answer's two rows come first. Each value links to the runs, the table or the model "
        "that it comes from."
    )
    hints = map(widgets.hint, (hint, *view.broken_notes(shown)))
    return [grid("handshakes", rows, headings, "pin"), *hints]


def _on_custom_link(address: Address, row: Row) -> Row:
    """``row``'s combination on the visitor's own link, or why the model cannot say."""
    link = {key: address.text(key, default) for key, default in LINK.items()}
    try:
        return data.predicted_row(row, link) | link
    except InputError as error:
        unknown = dict.fromkeys((*METRICS, "ready_s", "handshake_cycles", "runs", "evidence"))
        reason = {"source": with_labels(str(error)), "warnings": []}
        return row | unknown | reason | {"network": CUSTOM} | link


def _pinned_rows(address: Address) -> list[Row]:
    """The rows of each pin, whatever the filters: on every network, and on the visitor's link.

    Without a pin, the two protocols' fastest stand in.
    """
    pins = address.values("pin") or [row["id"] for row in data.leaders(_shown(address))]
    found: dict[str, list[Row]] = {pin: [] for pin in pins}
    for source in data.source_grades(address.store):
        if any(pin.endswith(f"~{source}") for pin in found):
            for row in data.source_rows(source, address.store):
                found.get(row["id"], []).append(row)
    pinned = filter(None, found.values())
    return [row for rows in pinned for row in (*rows, _on_custom_link(address, rows[0]))]


def _unpin(address: Address, label: str, pins: list[str]) -> Content:
    kept = [pin for pin in address.values("pin") if pin not in pins]
    href = address.link("/compare", pin=kept) + "#pinned"
    return widgets.link(label, href, _OF_THE_TABLE, className="button")


def _chart(network: str | None, rows: list[Row], letters: dict[str, str]) -> Content:
    title = "Your link" if network == CUSTOM else network_label(network)
    grades = dict.fromkeys(row["evidence"] for row in rows)
    heading = html.H3([title, *map(widgets.badge, grades)], className="grades")
    return html.Div([heading, widgets.plot(view.pinned_plot(rows, letters), f"Pinned on {title}")])


def _pinned(address: Address) -> Content:
    rows, pins = _pinned_rows(address), address.values("pin")
    found: dict[str, Row] = {}
    for row in rows:
        found.setdefault(row["id"], _named(row) | {"unpin": _unpin(address, "Unpin", [row["id"]])})
    letters = dict(zip(found, ascii_uppercase[:_MOST_DRAWN], strict=False))
    key = [row | {"pin": letters.get(pin)} for pin, row in found.items()]
    keys = f"pin handshake {'unpin' * bool(pins)} status {' '.join(_ACROSS)} evidence data"
    drawn = [row for row in rows if row["id"] in letters]
    networks = sorted(by_network(drawn).items(), key=lambda item: item[0] == CUSTOM)
    gone = len({*pins} - found.keys())
    notes = [
        len(found) > len(letters)
        and f"Only the first {_MOST_DRAWN} of {len(found)} pins are drawn. Unpin some.",
        gone and f"Pins that are no longer in the store: {gone}.",
        view.links_differ(dict.fromkeys(row["campaign"] for row in drawn)),
        *view.broken_notes(drawn),
    ]
    custom = [row for row in drawn if row["network"] == CUSTOM]
    problems = [row["source"] for row in custom if row["evidence"] is None]
    warnings = [f"Your link: {with_labels(sentence(w))}" for row in custom for w in row["warnings"]]
    if any(map(address.text, LINK)):
        problems, warnings = problems + warnings, []
    hint = widgets.hint("Pin a combination in a plot or the table. These are the two leaders.")
    return [
        widgets.buttons({}, _unpin(address, "Unpin all", pins)) if pins else hint,
        *(widgets.problem(note) for note in notes if note),
        widgets.table(key, titled(keys, **_HEADINGS, unpin=" ")),
        widgets.columns(*(_chart(*one, letters) for one in networks), width="small"),
        widgets.problem("\n".join(dict.fromkeys(problems))) if problems else None,
        widgets.warnings(warnings),
    ]


PANELS = (
    Panel("compared", _answer, _NOT_FILTERS, shows_errors=True),
    Panel("spread", _spread, _NOT_FILTERS),
    Panel("front", _front, ("cycles", *LINK)),
    Panel("handshakes", _table, ("pin", *LINK)),
    Panel("pinned", _pinned, _OF_THE_TABLE),
)
TABLES = {"handshakes.csv": _rows, "pinned.csv": _pinned_rows}


def layout(address: Address) -> Content:
    """The filters, the answer and every row, and below them the pins."""
    grades = data.source_grades(address.store)
    sources = {source: f"{view.source_label(source)} ({grade})" for source, grade in grades.items()}
    rows = [row for source in grades for row in data.source_rows(source, address.store)]
    networks = data.NETWORKS | {one: network_label(one) for one in by_network(rows) if one}
    used = {one for row in rows for one in data.algorithms_of(row)}
    algorithms = [one.name for one in bundled_catalogue() if one in used]
    filters = controls.bar(
        controls.select(address, "network", "Network", networks, placeholder="All"),
        controls.several(address, "data", "Data", sources, placeholder="Automatic"),
        controls.several(address, "algorithm", "Only these algorithms", algorithms),
        controls.several(address, "status", "Status", data.STATUSES),
        controls.several(address, "evidence", "Evidence", list(Grade)),
    )
    columns = controls.bar(
        controls.select(address, "across", "Time against", _ACROSS, "traffic_kB"),
        controls.select(address, "cycles", "Show cycles", ("no", "yes"), "no"),
    )
    labels = titled(" ".join(LINK))
    link = (controls.typed(address, key, labels[key], placeholder=LINK[key]) for key in LINK)
    answer, spread, front, table, pinned = (panel.slot(address) for panel in PANELS)
    pins = (pinned, widgets.hint(view.OWN_LINK_NOTE), controls.bar(*link))
    return [
        *(filters, answer, spread),
        widgets.card("The trade-off", columns, front, table),
        widgets.card("Pinned, across networks", *pins, file="compare/pinned.csv", id="pinned"),
    ]
