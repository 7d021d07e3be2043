"""The Compare page's pinned combinations, on every network and on the visitor's own link."""

from string import ascii_uppercase

from dash import html

from ...analysis.labels import combination_label
from ...analysis.side_by_side.rows import CUSTOM, METRICS, Row, by_network, network_label
from ...analysis.side_by_side.sources import predicted_row
from ...data.errors import InputError
from ...presentation.views.side_by_side import links_differ, pinned_plot, source_label
from .. import controls, widgets
from ..page import Content, Panel
from ..view import View
from .compare_selection import ACROSS, pinned_rows

LINK_DEFAULTS = {"rtt_ms": 600, "down_kbps": 100, "up_kbps": 100}
_LINK_LABELS = {"rtt_ms": "Round trip (ms)", "down_kbps": "Down (kbit/s)", "up_kbps": "Up (kbit/s)"}
_MOST_DRAWN = 8
_IGNORED = ("cycles", "across")


def _on_custom_link(view: View, row: Row) -> Row:
    """``row``'s combination on the visitor's own link, or why the model cannot say."""
    link = {key: view.text(key) or default for key, default in LINK_DEFAULTS.items()}
    try:
        return predicted_row(row, link)
    except InputError as error:
        reason = str(error)
        for key, label in _LINK_LABELS.items():
            reason = reason.replace(f"network.{key}", label)
        unknown = dict.fromkeys((*METRICS, "ready_s", "handshake_cycles", "runs", "evidence"))
        return row | unknown | {"network": CUSTOM, "source": reason, "warnings": []}


def pinned_everywhere(view: View) -> list[Row]:
    """The rows of the pins, on every network and on the visitor's link."""
    pinned = filter(None, pinned_rows(view).values())
    return [row for rows in pinned for row in (*rows, _on_custom_link(view, rows[0]))]


def _unpin(view: View, label: str, kept: list[str]) -> Content:
    address = view.link("/compare", pin=kept) + "#pinned"
    return widgets.link(label, address, _IGNORED, className="button")


def _key(view: View, rows: list[Row], letters: dict[str, str]) -> Content:
    pins = view.values("pin")
    key = {
        row["id"]: row
        | {"letter": letters.get(row["id"]), "handshake": combination_label(row)}
        | {"data": source_label(row["campaign"])}
        | {"unpin": _unpin(view, "Unpin", [pin for pin in pins if pin != row["id"]])}
        for row in reversed(rows)
    }
    headings = {"letter": "Pin", "handshake": "Handshake"} | ({"unpin": ""} if pins else {})
    headings |= {name: METRICS[name].label for name in ACROSS}
    return widgets.table(
        list(key.values())[::-1], headings | {"evidence": "Evidence", "data": "Data"}
    )


def _chart(network: str | None, rows: list[Row], letters: dict[str, str]) -> Content:
    title = "Your link" if network == CUSTOM else network_label(network)
    grades = dict.fromkeys(row["evidence"] for row in rows)
    heading = html.H3([title, *map(widgets.badge, grades)], className="grades")
    return html.Div([heading, widgets.plot(pinned_plot(rows, letters), f"Pinned on {title}")])


def _pinned(view: View) -> Content:
    rows, pins = pinned_everywhere(view), set(view.values("pin"))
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
    ]
    problems = [row["source"] for row in custom if row["evidence"] is None]
    warnings = [f"Your link: {text}" for row in custom for text in row["warnings"]]
    if any(map(view.text, LINK_DEFAULTS)):
        problems, warnings = problems + warnings, []
    return [
        html.Div(_unpin(view, "Unpin all", []), className="buttons")
        if pins
        else widgets.hint("Pin a combination in a plot or the table. These are the two leaders."),
        *(widgets.problem(note) for note in notes if note),
        _key(view, rows, letters),
        html.Div([_chart(*one, letters) for one in networks], className="columns small"),
        widgets.problem("\n".join(dict.fromkeys(problems))) if problems else None,
        widgets.warnings(warnings),
    ]


PANEL = Panel("pinned", _pinned, _IGNORED)


def layout(view: View) -> Content:
    """The pins, and the fields of the visitor's link."""
    fields = (
        controls.typed(view, key, label, placeholder=str(LINK_DEFAULTS[key]))
        for key, label in _LINK_LABELS.items()
    )
    card = widgets.card(
        "Pinned, across networks",
        widgets.slot(PANEL, view),
        widgets.hint("Your link is predicted for the paper's board, an EFM32GG11."),
        controls.bar(*fields),
        actions=widgets.download("compare", "pinned.csv", view),
    )
    return html.Div(card, id="pinned")
