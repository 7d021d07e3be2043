"""A campaign's packet captures: each handshake as a ladder, and the scenario that they give."""

from dataclasses import replace
from typing import Any

from dash import html

from ....analysis.tables.captures import captured_handshakes
from ....analysis.tables.contents import files_by_kind, reader_warnings
from ....data.errors import InputError
from ....presentation.render import titled
from ....presentation.views.calibration import starting_scenario
from ....presentation.views.captured import CapturedHandshake, captured_handshake, handshake_label
from ....presentation.views.ladder import ladder_plot
from ... import controls, widgets
from ...address import Address, url
from ...grid import grid
from ...page import Content, Memo, Panel
from .campaigns import campaign_of, kind_tab
from .log import line_link, log_card, parse_place

Row = dict[str, Any]

_MOST_LISTED = 2000
_LADDER_PX = 480
_PLANNER = ("Compare", "Plan", "Choose", "Handshake", "Battery")
_OWN = {"line": "Packet", "handshake_ms": "Time (ms)", "label": "Holds"}
_OWN |= {"bytes_send": "Sent (B)", "bytes_received": "Received (B)"}
_RUNS = titled("handshake handshake_ms bytes_send bytes_received rtt_ms status file line", **_OWN)
_PACKETS = titled("line time_ms sender payload_B label", **_OWN)
_HANDSHAKES: Memo[CapturedHandshake] = Memo(most_results=16)


def handshake_rows(address: Address, most: int | None = None) -> list[Row]:
    """The campaign's captured handshakes."""
    return captured_handshakes(address.store, campaign_of(address, "captures"), most)


def _run(address: Address) -> Row:
    """The handshake asked for if this campaign has it, else its first whole one."""
    if not (runs := handshake_rows(address, _MOST_LISTED)):
        raise InputError("This campaign has no packet capture", "Pick another.")
    return min(
        runs, key=lambda run: (str(run["run_id"]) != address.text("run"), run["status"] != "ok")
    )


def handshake_of(address: Address) -> CapturedHandshake:
    """The address's handshake, with its prediction."""
    run, store = _run(address), address.store
    key = (store.path, store.version, run["run_id"])
    return _HANDSHAKES.get(key, lambda: captured_handshake(store, run))


def _scenario_text(address: Address) -> str:
    """The starting scenario of the capture that holds the address's handshake."""
    run = _run(address)
    return starting_scenario(run["campaign"], address.store, run["file_id"]).scenario_text


def _answer(address: Address) -> Content:
    run, found = _run(address), handshake_of(address)
    grades = [run["evidence"], *["modelled"] * len(found.ladders[1:])]
    answer = widgets.answer(*found.answer, grades=grades, fails=run["status"] != "ok")
    return html.Div(answer, id="captured")


def _buttons(address: Address) -> Content:
    """The browser adds the visitor's product to each link, and the page adds the capture to it."""
    if not handshake_of(address).ladders[1:]:
        return None
    run = _run(address)
    added = {"add": run["campaign"], "add_file": str(run["file_id"])}
    links = {f"Open in {name}": url(f"/{name.lower()}", **added) for name in _PLANNER}
    return widgets.buttons(links, widgets.download("raw/scenario.toml", "Scenario"), product=True)


def _ladders(address: Address) -> Content:
    if not (ladders := handshake_of(address).ladders):
        return None
    return widgets.card(
        "Captured and predicted" if ladders[1:] else "Captured",
        widgets.plot(ladder_plot(ladders).update_layout(height=_LADDER_PX), "Message ladders"),
        widgets.hint("The far end's times are inferred from the RTT and the measured rates."),
    )


def _values(address: Address) -> Content:
    if not (values := handshake_of(address).values):
        return None
    rows = [row | {"links": {"value": line_link(address, row)}} for row in values]
    headings = {"label": "Value", "value": "Captured"}
    caption = "Each value links to its packet."
    if any(row["predicted"] is not None for row in rows):
        headings["predicted"] = "Predicted"
        caption += " The prediction is fitted to this handshake."
    return widgets.card(
        "Values",
        html.Div(grid("captured", rows, headings, share=0.5), key=address.search),
        widgets.hint(caption),
        file="raw/captured.csv",
    )


def _line(address: Address) -> Content:
    """The packet that a visitor has clicked."""
    place = parse_place(address.text("at")) if address.text("at") else None
    is_shown = place and place.file_id == _run(address)["file_id"] and handshake_of(address).packets
    return log_card(address, place) if place and is_shown else None


def _details(address: Address) -> Content:
    shown, found = _run(address), handshake_of(address)
    campaign = shown["campaign"]
    runs = [
        run
        | {"handshake": "▶ " * (run["run_id"] == shown["run_id"]) + handshake_label(run)}
        | {"links": {"handshake": f"{href}#captured"}}
        for run in handshake_rows(address, _MOST_LISTED)
        for href in [url("/raw", tab="captures", campaign=campaign, run=str(run["run_id"]))]
    ]
    packets = [row | {"links": {"line": line_link(address, row)}} for row in found.packets]
    files = files_by_kind(address.store, campaign)["captures"]
    title = f"The first {len(runs):,}" if len(runs) == _MOST_LISTED else f"All {len(runs):,}"
    listed = widgets.card(f"{title} handshakes", grid("runs", runs, _RUNS), file="raw/captures.csv")
    return [
        listed if runs[1:] else None,
        widgets.fold(
            f"Its {len(packets):,} packets",
            html.Div(grid("packets", packets, _PACKETS), key=address.search),
            widgets.download("raw/packets.csv"),
        ),
        widgets.warnings([*found.warnings, *reader_warnings(address.store, campaign, files)]),
    ]


def _layout(address: Address) -> Content:
    """One handshake beside its prediction, and below it the list of all."""
    bar, answer, buttons, ladders, values, *rest = _STACKED.layout(address)
    return [controls.bar(*bar.children, buttons), answer, widgets.columns(ladders, values), *rest]


_STACKED = kind_tab(
    "captures",
    [
        Panel("capture", _answer, ("at",), shows_errors=True),
        Panel("capture-buttons", _buttons, ("at",)),
        Panel("capture-ladders", _ladders, ("at",)),
        Panel("capture-values", _values, ("at",)),
        Panel("capture-line", _line),
        Panel("capture-list", _details, ("at",)),
    ],
    {
        "captures.csv": handshake_rows,
        "captured.csv": lambda address: handshake_of(address).values,
        "packets.csv": lambda address: handshake_of(address).packets,
    },
)
TAB = replace(_STACKED, layout=_layout, files={"scenario.toml": _scenario_text})
