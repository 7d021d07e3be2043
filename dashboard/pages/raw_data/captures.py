"""A campaign's packet captures: each handshake as a ladder, and the scenario that they give."""

from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from dash import html

from ....analysis.tables.captures import captured_handshakes
from ....analysis.tables.contents import files_by_kind, reader_warnings
from ....data.errors import InputError
from ....presentation.views.captured import CapturedHandshake, captured_handshake, handshake_label
from ....presentation.views.ladder import ladder_plot
from ... import controls, widgets
from ...address import Address, url
from ...grid import grid
from ...page import Content, Memo, Panel
from ...scenario.parameters import parameters_of
from .campaigns import campaign_of, campaign_select, elsewhere
from .log import Place, line_link, log_card, parse_place

if TYPE_CHECKING:
    from ....presentation.views.calibration import Calibration

Row = dict[str, Any]

_MOST_LISTED = 2000
_PLANNER = {"plan": "Plan", "choose": "Choose", "handshake": "Handshake", "battery": "Battery"}
_RUN_HEADINGS = {
    "handshake": "Handshake",
    "handshake_ms": "Time (ms)",
    "bytes_send": "Sent (B)",
    "bytes_received": "Received (B)",
    "rtt_ms": "RTT (ms)",
    "status": "Status",
    "file": "File",
    "line": "Packet",
}
_VALUE_HEADINGS = {
    "label": "Value",
    "predicted": "Predicted",
    "value": "Captured",
    "line": "Packet",
}
_PACKET_HEADINGS = {
    "line": "Packet",
    "time_ms": "Time (ms)",
    "sender": "Sender",
    "payload_B": "Payload (B)",
    "label": "Holds",
}
_HANDSHAKES: Memo[CapturedHandshake] = Memo(most_results=16)
_SCENARIOS: "Memo[Calibration]" = Memo(most_results=8)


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


def scenario_of(address: Address) -> "Calibration":
    """The starting scenario of the capture that holds the address's handshake."""
    from ....presentation.views.calibration import starting_scenario

    run, store = _run(address), address.store
    key = (store.path, store.version, run["file_id"])
    return _SCENARIOS.get(key, lambda: starting_scenario(run["campaign"], store, run["file_id"]))


def _answer(address: Address) -> Content:
    if pointer := elsewhere(address, "captures"):
        return pointer
    run, found = _run(address), handshake_of(address)
    grades = [run["evidence"], *["modelled"] * len(found.ladders[1:])]
    tone = "" if run["status"] == "ok" else "fails"
    return html.Div(
        [widgets.answer(found.answer, grades, tone), widgets.warnings(found.warnings)],
        id="captured",
    )


def _ladders(address: Address) -> Content:
    if not (ladders := handshake_of(address).ladders):
        return None
    return widgets.card(
        "Captured and predicted" if ladders[1:] else "Captured",
        widgets.hint("The far end's times are inferred from the RTT and the measured rates."),
        widgets.plot(ladder_plot(ladders), "Message ladders"),
    )


def _values(address: Address) -> Content:
    if not (values := handshake_of(address).values):
        return None
    rows = [
        row | {"links": dict.fromkeys(("value", "line"), line_link(address, row))} for row in values
    ]
    has_prediction = any(row["predicted"] is not None for row in rows)
    headings = {
        k: text for k, text in _VALUE_HEADINGS.items() if has_prediction or k != "predicted"
    }
    return widgets.card(
        "Values",
        widgets.hint(
            "Each value links to the packet that shows it.",
            " The prediction's sizes and link come from this capture." * has_prediction,
        ),
        html.Div(grid("captured", rows, headings, share=0.5), key=address.search),
        actions=widgets.download("raw", "captured.csv", address),
    )


def _packets(address: Address) -> Content:
    if not (packets := handshake_of(address).packets):
        return None
    rows = [row | {"links": {"line": line_link(address, row)}} for row in packets]
    return widgets.card(
        "Packets",
        html.Div(grid("packets", rows, _PACKET_HEADINGS), key=address.search),
        actions=widgets.download("raw", "packets.csv", address),
    )


def _line(address: Address) -> Content:
    run = _run(address)
    place = parse_place(address.text("at")) if address.text("at") else None
    if not (place and place.file_id == run["file_id"]):
        place = Place(run["file_id"], run["line"], run["status"] != "ok")
    return log_card(address, place) if handshake_of(address).packets else None


def _scenario(address: Address) -> Content:
    run = _run(address)
    title = f"Starting scenario from {run['file']}"
    try:
        calibration = scenario_of(address)
    except InputError as error:
        return widgets.card(title, widgets.hint(f"There is none: {error}"))
    parameters = parameters_of(calibration.scenario, PurePosixPath(run["file"]).stem)
    links = [
        widgets.link(f"Open in {name}", url(f"/{page}", **parameters), className="button")
        for page, name in _PLANNER.items()
    ]
    return widgets.card(
        title,
        widgets.hint("Open it, and add your device, its network, its use and its limits."),
        html.Div(
            [widgets.download("raw", "scenario.toml", address, "Scenario"), *links],
            className="buttons",
        ),
        html.Ul([html.Li(text) for text in calibration.warnings], className="hint"),
    )


def _list(address: Address) -> Content:
    shown, campaign = _run(address), campaign_of(address, "captures")
    rows = [
        run
        | {"handshake": "▶ " * (run["run_id"] == shown["run_id"]) + handshake_label(run)}
        | {"links": {"handshake": f"{href}#captured"}}
        for run in handshake_rows(address, _MOST_LISTED)
        for href in [url("/raw", tab="captures", campaign=campaign, run=str(run["run_id"]))]
    ]
    files = files_by_kind(address.store, campaign)["captures"]
    return widgets.card(
        f"The first {len(rows):,} handshakes" if len(rows) == _MOST_LISTED else "Every handshake",
        grid("captures", rows, _RUN_HEADINGS),
        widgets.warnings(reader_warnings(address.store, campaign, files)),
        actions=widgets.download("raw", "captures.csv", address),
    )


_ANSWER = Panel("capture", _answer, ("at",), shows_errors=True)
_LADDERS = Panel("capture-ladders", _ladders, ("at",))
_VALUES = Panel("capture-values", _values, ("at",))
_PACKETS = Panel("capture-packets", _packets, ("at",))
_LINE = Panel("capture-line", _line)
_SCENARIO = Panel("capture-scenario", _scenario, ("at",))
_LIST = Panel("capture-list", _list, ("at",))
PANELS = (_ANSWER, _LADDERS, _VALUES, _PACKETS, _LINE, _SCENARIO, _LIST)


def layout(address: Address) -> Content:
    """One handshake, the scenario, and the list of all."""
    answer, ladders, values, packets, line, scenario, listed = (
        widgets.slot(panel, address) for panel in PANELS
    )
    return [
        controls.bar(campaign_select(address, "captures")),
        answer,
        scenario,
        widgets.columns(ladders, values),
        listed,
        widgets.columns(packets, line),
    ]
