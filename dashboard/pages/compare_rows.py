"""Compare's other half: rows of the paper, of a campaign, or of the model on the paper's board."""

from string import ascii_uppercase
from typing import NamedTuple

from dash import html

from ...analysis.labels import combination_label
from ...analysis.side_by_side import (
    CUSTOM,
    METRICS,
    MODELLED,
    NETWORKS,
    STATUSES,
    Row,
    algorithms_of,
    by_network,
    filtered,
    leaders,
    mark_pareto,
    network_label,
    predicted_row,
    source_grades,
    source_rows,
)
from ...analysis.tables import PUBLISHED
from ...data.algorithms import bundled_catalogue
from ...data.errors import InputError, suggest
from ...data.evidence import Grade
from ...presentation.key_labels import with_labels
from ...presentation.notices import sentence
from ...presentation.views import side_by_side as text
from ...presentation.views.side_by_side import (
    front_plot,
    links_differ,
    pinned_plot,
    source_label,
    spread_plot,
)
from .. import controls, widgets
from ..address import Address, url
from ..grid import grid
from ..page import Content, Panel
from .raw_data.runs import trace_link

ACROSS = {key: metric.name for key, metric in METRICS.items() if key != "time_s"}
FILTERS = ("algorithm", "status", "evidence")


class Selection(NamedTuple):
    """``rows`` pass the filters; ``shown`` are those of them on ``network``, fastest first."""

    rows: list[Row]
    network: str | None
    shown: list[Row]


def passing_rows(address: Address, source: str) -> list[Row]:
    """One source's rows that pass the filters."""
    grades = address.values("evidence")
    rows = filtered(
        source_rows(source, address.store), *map(address.values, ("algorithm", "status"))
    )
    return [row for row in rows if not grades or row["evidence"] in grades]


def _rows(address: Address) -> list[Row]:
    """Without ``data``, the first source that has what the address asks for."""
    sources, named = source_grades(address.store), dict.fromkeys(address.values("data"))
    for source in named:
        if source not in sources:
            unknown = InputError(f"There are no handshakes of {source!r}", suggest(source, sources))
            raise address.store.damaged_campaigns().get(source, unknown)
    if named or address.values("evidence"):
        return [row for source in named or sources for row in passing_rows(address, source)]
    network = address.text("network")
    first: list[Row] = []
    for source in sources:
        rows = passing_rows(address, source)
        if any(not network or row["network"] == network for row in rows):
            return rows
        first = first or rows
    return first


def selection_of(address: Address) -> Selection:
    """The rows that pass the filters. Where none is on the network asked for, another stands in."""
    rows = _rows(address)
    networks = by_network(rows)
    network = (
        address.text("network") if address.text("network") in networks else next(iter(networks), "")
    )
    return Selection(
        rows, network, mark_pareto(networks.get(network, []), address.choice("across", ACROSS))
    )


def pinned_rows(address: Address) -> dict[str, list[Row]]:
    """Each pinned combination's rows on every network, whatever the filters.

    Without a pin, the two protocols' fastest stand in. A pin that is gone has no rows.
    """
    pins = address.values("pin") or [row["id"] for row in leaders(selection_of(address).shown)]
    found: dict[str, list[Row]] = {pin: [] for pin in pins}
    for source in source_grades(address.store):
        if any(pin.endswith(f"~{source}") for pin in found):
            for row in source_rows(source, address.store):
                found.get(row["id"], []).append(row)
    return found


LINK_DEFAULTS = {"rtt_ms": 600, "down_kbps": 100, "up_kbps": 100}
_LINK_LABELS = {"rtt_ms": "RTT (ms)", "down_kbps": "Down (kbit/s)", "up_kbps": "Up (kbit/s)"}
_MOST_DRAWN = 8
_IGNORED = ("cycles", "across")


def _on_custom_link(address: Address, row: Row) -> Row:
    """``row``'s combination on the visitor's own link, or why the model cannot say."""
    link = {key: address.text(key) or default for key, default in LINK_DEFAULTS.items()}
    try:
        return predicted_row(row, link) | link
    except InputError as error:
        reason = str(error)
        for key, label in _LINK_LABELS.items():
            reason = reason.replace(f"network.{key}", label)
        unknown = dict.fromkeys((*METRICS, "ready_s", "handshake_cycles", "runs", "evidence"))
        return row | unknown | {"network": CUSTOM, "source": reason, "warnings": []} | link


def pinned_everywhere(address: Address) -> list[Row]:
    """The rows of the pins, on every network and on the visitor's link."""
    pinned = filter(None, pinned_rows(address).values())
    return [row for rows in pinned for row in (*rows, _on_custom_link(address, rows[0]))]


def _unpin(address: Address, label: str, kept: list[str]) -> Content:
    href = address.link("/compare", pin=kept) + "#pinned"
    return widgets.link(label, href, _IGNORED, className="button")


def _key(address: Address, rows: list[Row], letters: dict[str, str]) -> Content:
    pins = address.values("pin")
    key = {
        row["id"]: row
        | {"letter": letters.get(row["id"]), "handshake": combination_label(row)}
        | {"data": source_label(row["campaign"])}
        | {"unpin": _unpin(address, "Unpin", [pin for pin in pins if pin != row["id"]])}
        for row in reversed(rows)
    }
    headings = {"letter": "Pin", "handshake": "Handshake"} | ({"unpin": ""} if pins else {})
    headings |= {"status": "Status"} | {name: METRICS[name].label for name in ACROSS}
    return widgets.table(
        list(key.values())[::-1], headings | {"evidence": "Evidence", "data": "Data"}
    )


def _chart(network: str | None, rows: list[Row], letters: dict[str, str]) -> Content:
    title = "Your link" if network == CUSTOM else network_label(network)
    grades = dict.fromkeys(row["evidence"] for row in rows)
    heading = html.H3([title, *map(widgets.badge, grades)], className="grades")
    return html.Div([heading, widgets.plot(pinned_plot(rows, letters), f"Pinned on {title}")])


def _pinned(address: Address) -> Content:
    rows, pins = pinned_everywhere(address), set(address.values("pin"))
    found = list(dict.fromkeys(row["id"] for row in rows))
    letters = dict(zip(found[:_MOST_DRAWN], ascii_uppercase, strict=False))
    drawn = [row for row in rows if row["id"] in letters]
    networks = sorted(by_network(drawn).items(), key=lambda item: item[0] == CUSTOM)
    custom = [row for row in drawn if row["network"] == CUSTOM]
    gone = len(pins - set(found))
    notes = [
        len(found) > len(letters)
        and f"Only the first {_MOST_DRAWN} of {len(found)} pins are drawn. Unpin some.",
        gone and f"Pins that are no longer in the store: {gone}.",
        links_differ(dict.fromkeys(row["campaign"] for row in drawn)),
        *text.broken_notes(drawn),
    ]
    problems = [row["source"] for row in custom if row["evidence"] is None]
    warnings = [
        f"Your link: {with_labels(sentence(text))}" for row in custom for text in row["warnings"]
    ]
    if any(map(address.text, LINK_DEFAULTS)):
        problems, warnings = problems + warnings, []
    return [
        html.Div(_unpin(address, "Unpin all", []), className="buttons")
        if pins
        else widgets.hint("Pin a combination in a plot or the table. These are the two leaders."),
        *(widgets.problem(note) for note in notes if note),
        _key(address, rows, letters),
        html.Div([_chart(*one, letters) for one in networks], className="columns small"),
        widgets.problem("\n".join(dict.fromkeys(problems))) if problems else None,
        widgets.warnings(warnings),
    ]


_PINNED = Panel("pinned", _pinned, _IGNORED)


def _pins_card(address: Address) -> Content:
    """The pins, and the fields of the visitor's link."""
    fields = (
        controls.typed(address, key, label, placeholder=str(LINK_DEFAULTS[key]))
        for key, label in _LINK_LABELS.items()
    )
    card = widgets.card(
        "Pinned, across networks",
        widgets.slot(_PINNED, address),
        widgets.hint(text.OWN_LINK_NOTE),
        controls.bar(*fields),
        actions=widgets.download("compare", "pinned.csv", address),
    )
    return html.Div(card, id="pinned")


_NOT_FILTERS = ("pin", "cycles", "across", *LINK_DEFAULTS)
_SHORTCUTS = {PUBLISHED: "The paper's rows", MODELLED: "Today's standards on its board"}
_OWN_PRODUCT = "Your product"
_MOST_SHORTCUTS = 4


def is_asked_for(address: Address) -> bool:
    """Whether the address picks or filters rows. If not, Compare shows the visitor's product."""
    return any(map(address.text, ("data", "pin", "across", "cycles", *FILTERS)))


def source_tabs(address: Address) -> Content:
    """The way to the visitor's product, to the paper's rows and to the newest campaigns."""
    sources = list(_SHORTCUTS | source_grades(address.store))[:_MOST_SHORTCUTS]
    labels = {source: _SHORTCUTS.get(source, f"Campaign {source}") for source in sources}
    links = {_OWN_PRODUCT: "/compare"} | {labels[one]: url("/compare", data=one) for one in labels}
    current = labels.get(address.text("data"), "") if is_asked_for(address) else _OWN_PRODUCT
    return widgets.tabs("Show", links, current, widgets.product_link)


def _button(label: str, href: str) -> Content:
    return widgets.link(label, href, _NOT_FILTERS, className="button")


def _nothing_passes(address: Address) -> Content:
    """Points to the data that has such handshakes."""
    buttons = [
        _button(
            f"{text.source_label(source)}: {len(rows)} rows", address.link("/compare", data=source)
        )
        for source in source_grades(address.store)
        if (rows := passing_rows(address, source))
    ]
    advice = "Other data has such handshakes:" if buttons else "Clear one of them above."
    unfiltered = dict.fromkeys(FILTERS) | {"data": address.values("data") or PUBLISHED}
    cleared = _button("Clear the filters", address.link("/compare", **unfiltered))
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


def _answer(address: Address) -> Content:
    rows, network, _ = selection_of(address)
    if not rows:
        return _nothing_passes(address)
    asked = address.text("network")
    sources = {
        source: (some, grade)
        for source, grade in source_grades(address.store).items()
        if (some := [row for row in rows if row["campaign"] == source])
    }
    notes = [
        asked not in ("", network)
        and f"These data have no handshake on {network_label(asked)}. Pick another network.",
        text.links_differ(sources),
    ]
    failures = (
        f"On {network_label(row['network'])}: {with_labels(sentence(obstacle))}"
        for row in rows
        if asked in ("", row["network"])
        for obstacle in row["warnings"]
    )
    return [
        *(widgets.problem(note) for note in notes if note),
        *(_source_answer(*one, network if asked == network else None) for one in sources.values()),
        *map(widgets.problem, dict.fromkeys(failures)),
    ]


def _spread(address: Address) -> Content:
    rows, _, shown = selection_of(address)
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
        actions=widgets.download("compare", "handshakes.csv", address),
    )


def _strip(title: str, rows: list[Row], key: str) -> Content:
    if all(row[key] is None for row in rows):
        return widgets.hint("These logs do not record it. Raw data says why.")
    return widgets.plot(spread_plot(rows, key), title, "pin", toggles=True)


def _front(address: Address) -> Content:
    _, network, shown = selection_of(address)
    if not shown:
        return widgets.hint("Nothing to draw. The answer above says where to look.")
    figure = front_plot(shown, address.choice("across", ACROSS), address.values("pin"))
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


def _table(address: Address) -> Content:
    shown = selection_of(address).shown
    if not shown:
        return None
    named = leaders(shown)
    shown = [*named, *(row for row in shown if row not in named)]
    headings = {"handshake": "Protocol, key exchange / server key / CA"}
    headings |= {key: metric.label for key, metric in METRICS.items()}
    if address.text("cycles") == "yes":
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
    return [
        grid("handshakes", rows, headings, "pin"),
        widgets.hint(
            "The answer's two rows come first. Each value links to the runs, the table or the "
            "model that it comes from."
        ),
        *map(widgets.hint, text.broken_notes(shown)),
    ]


_ANSWER = Panel("compared", _answer, _NOT_FILTERS, shows_errors=True)
_SPREAD = Panel("spread", _spread, _NOT_FILTERS)
_FRONT = Panel("front", _front, ("cycles", *LINK_DEFAULTS))
_TABLE = Panel("handshakes", _table, ("pin", *LINK_DEFAULTS))


def layout(address: Address) -> Content:
    grades = source_grades(address.store)
    sources = {source: f"{text.source_label(source)} ({grade})" for source, grade in grades.items()}
    rows = [row for source in grades for row in source_rows(source, address.store)]
    networks = NETWORKS | {one: network_label(one) for one in by_network(rows) if one}
    used = {one for row in rows for one in algorithms_of(row)}
    algorithms = [one.name for one in bundled_catalogue() if one in used]
    return [
        controls.bar(
            controls.select(address, "network", "Network", networks, placeholder="All"),
            controls.several(address, "data", "Data", sources, "Automatic"),
            controls.several(address, "algorithm", "Only these algorithms", algorithms),
            controls.several(address, "status", "Status", STATUSES),
            controls.several(address, "evidence", "Evidence", list(Grade)),
        ),
        widgets.slot(_ANSWER, address),
        widgets.slot(_SPREAD, address),
        widgets.card(
            "The trade-off",
            controls.bar(
                controls.select(address, "across", "Time against", ACROSS, "traffic_kB"),
                controls.select(address, "cycles", "Show cycles", ("no", "yes"), "no"),
            ),
            widgets.slot(_FRONT, address),
            widgets.slot(_TABLE, address),
        ),
        _pins_card(address),
    ]


PANELS = (_ANSWER, _SPREAD, _FRONT, _TABLE, _PINNED)
TABLES = {
    "handshakes.csv": lambda address: selection_of(address).rows,
    "pinned.csv": pinned_everywhere,
}
