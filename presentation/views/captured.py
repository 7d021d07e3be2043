"""One captured handshake, beside the model's prediction for it."""

import re
from typing import Any, NamedTuple

from ...analysis.observed.capture_point import at_capture
from ...analysis.tables.captures import captured_timeline, captured_values, place_of
from ...data.errors import InputError
from ...data.formatting import number
from ...data.store import Store
from ...ingest.pcap.listing import stored_packets
from ...models.protocols import PROTOCOLS
from ...planner.explain import Explanation, explain
from ...planner.handshakes import today_of
from ...planner.prediction import Predictor
from ..notices import worded
from ..parts import Words
from ..wording import capitalised
from .ladder import Ladder

_WORDS = Words(__file__)

Row = dict[str, Any]

_ACRONYMS = {"ip": "IP", "tcp": "TCP", "sack": "SACK", "rto": "RTO", "psk": "PSK", "id": "ID"}
_OLD_PROTOCOLS = {"ssl3": "SSL 3", "tls10": "TLS 1.0", "tls11": "TLS 1.1", "dtls10": "DTLS 1.0"}
_FLAGS = ("resumed", "mutual", "cookie", "hello_retry", "tcp_timestamps", "tcp_sack")
_PREDICTED = {
    "bytes_send": "up_B",
    "bytes_received": "down_B",
    "retransmitted_B": "retransmitted_B",
}


class CapturedHandshake(NamedTuple):
    """``ladders`` holds the captured one, then the predicted one where there is one."""

    answer: list[str]
    ladders: list[Ladder]
    values: list[Row]
    packets: list[Row]
    warnings: list[str]


def handshake_label(run: Row) -> str:
    """The protocol and key exchange, as far as the packets show them."""
    protocol = PROTOCOLS.get(run["protocol"])
    name = protocol.label if protocol else _OLD_PROTOCOLS.get(run["protocol"], "Unknown protocol")
    kex = {"none": "no key exchange"}.get(run["kex"], run["kex"])
    return ", ".join(filter(None, (name, kex, run["resumed"] and "resumed")))


def captured_handshake(store: Store, run: Row) -> CapturedHandshake:
    """``run`` is a row of ``captured_handshakes``."""
    values, packets = captured_values(store, run), stored_packets(store, run["run_id"])
    known = {name: row["value"] for name, row in values.items()}
    place = known.get("taken_at") or place_of(packets, known.get("rtt_ms") or 0)
    timeline = captured_timeline(packets, known, place)
    ladders = [Ladder("Captured", run, Explanation([], {}, [], [], timeline, []))]
    answer = [_headline(run)]
    predicted: Row = {}
    warnings: list[str] = []
    if run["note"] and run["status"] == "ok":
        answer.append(f"Note: {run['note']}.")
    try:
        if run["status"] == "ok":
            ladder, predicted, warnings = _prediction(store, run, place)
            ladders.append(ladder)
    except InputError as error:
        answer.append(f"There is no prediction: {error}")
    if not packets:
        answer.append("The store lists the packets of only a large capture's first handshakes.")
    origin = {"file_id": run["file_id"], "evidence": run["evidence"]}
    names = [name for name in _WORDS["labels"] | values if name in values]
    rows = [_value_row(values[name], predicted.get(name)) for name in names]
    listing = [packet._asdict() | origin | {"line": packet.number} for packet in packets]
    return CapturedHandshake(answer, ladders if packets else [], rows, listing, warnings)


def _headline(run: Row) -> str:
    subject = f"This handshake ({handshake_label(run)})"
    if run["status"] != "ok":
        fate = "failed" if run["status"] == "failed" else "is cut off"
        return f"{subject} {fate}: {run['note']}."
    sizes_B = (run["bytes_send"], run["bytes_received"])
    moved = "" if None in sizes_B else f" and {sum(sizes_B):,.0f} B"
    return f"{subject} took {number(run['handshake_ms'] / 1000)} s{moved}."


def _prediction(store: Store, run: Row, place: str) -> tuple[Ladder, Row, list[str]]:
    from .calibration import starting_scenario

    calibration = starting_scenario(run["campaign"], store, run["file_id"], run_id=run["run_id"])
    predictor = Predictor(today_of(calibration.scenario))
    combination = predictor.scenario.combination()
    row = worded(predictor.predict(combination).row())
    predicted = {metric: row[field] for metric, field in _PREDICTED.items()}
    if place != "between" and (times := at_capture(predictor.evaluator, combination, place)):
        predicted |= times._asdict()
    ladder = Ladder("Predicted", row, _without_data(explain(predictor, combination)))
    return ladder, predicted, [*calibration.warnings, *row["obstacles"]]


def _without_data(workings: Explanation) -> Explanation:
    """The model's timeline goes on to a request and its reply, which a capture's leaves out."""
    names = {message["message"] for message in workings.messages}
    kept = [one for one in workings.timeline if one.kind != "message" or one.label in names]
    end_ms = max((one.end_ms for one in kept if one.kind == "message"), default=0)
    return workings._replace(
        timeline=[one for one in kept if one.end_ms <= end_ms or one.kind == "retransmission"]
    )


def _value_row(row: Row, predicted: float | None) -> Row:
    metric = row["metric"]
    name = capitalised(" ".join(_ACRONYMS.get(word, word) for word in metric.split("_")))
    label = _WORDS["labels"].get(metric) or re.sub(r" (B|ms)$", r" (\1)", name)
    value = bool(row["value"]) if metric in _FLAGS else row["value"]
    return row | {"label": label, "value": value, "predicted": predicted}
