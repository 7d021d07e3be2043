"""The handshakes of a campaign's packet captures, and their timelines.

A capture sees one point of the link, so times at the far end are inferred.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ...data.store import Store
from ...ingest.pcap.listing import PacketRow
from ...models.transports.types import Event
from .links import CAPTURE_FILES

_SUMMARY = ("handshake_ms", "rtt_ms", "bytes_send", "bytes_received", "retransmitted_B", "resumed")
_COLUMNS = ", ".join(f"max(value) FILTER (metric = '{name}') AS {name}" for name in _SUMMARY)
_HANDSHAKES = f"""
    SELECT campaign, file, line, protocol, kex, status, note, {", ".join(_SUMMARY)}, evidence,
        run_id, file_id
    FROM runs LEFT JOIN (
        SELECT run_id, {_COLUMNS} FROM measurements WHERE campaign = $1 GROUP BY run_id
    ) USING (run_id)
    WHERE campaign = $1 AND file_id IN ({CAPTURE_FILES}) ORDER BY file, file_id, line LIMIT $2
"""


def captured_handshakes(
    store: Store, campaign: str, most: int | None = None
) -> list[dict[str, Any]]:
    """One row a handshake, whole or not. ``line`` is the packet of its first ClientHello."""
    return store.rows(_HANDSHAKES, [campaign, most])


def captured_values(store: Store, run: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Each metric of one handshake, with the packet that shows it. A value may be text."""
    sql = """SELECT metric, value, text, file_id, line, evidence FROM measurements
        WHERE campaign = ? AND run_id = ? ORDER BY line, metric"""
    return {
        row["metric"]: row | {"value": row["text"] if row["value"] is None else row["value"]}
        for row in store.rows(sql, [run["campaign"], run["run_id"]])
    }


_RATES = {"client": "up_kbps", "server": "down_kbps"}


def place_of(packets: Sequence[PacketRow], rtt_ms: float) -> str:
    """Where a capture that does not say was taken: a server's first answer comes at once there."""
    answers_ms = (one.time_ms - packets[0].time_ms for one in packets if one.sender == "server")
    return "server" if next(answers_ms, rtt_ms) < rtt_ms / 2 else "client"


def captured_timeline(
    packets: Sequence[PacketRow], metrics: Mapping[str, Any], place: str
) -> list[Event]:
    """The packets, then the flights' messages, in ms from the first packet's start."""
    spans = _spans_ms(packets, metrics, place)
    first_ms = min((start_ms for start_ms, _ in spans.values()), default=0)

    def event(kind: Any, packet: PacketRow, size_B: int) -> Event:
        start_ms, end_ms = (time_ms - first_ms for time_ms in spans[packet])
        side: Any = packet.sender
        label = packet.label.removeprefix("ChangeCipherSpec, ")
        return Event(kind, side, start_ms, end_ms, size_B, label)

    return [
        *(event("syn", one, 0) for one in packets if one.label.startswith("TCP SYN")),
        *(
            event("retransmission" if one.retransmitted_B else "segment", one, one.payload_B)
            for one in packets
            if one.payload_B and (one.flight or one.retransmitted_B)
        ),
        *(
            event("message", one, one.payload_B - one.retransmitted_B)
            for one in sorted(packets, key=lambda one: one.flight or 0)
            if one.flight and one.payload_B > one.retransmitted_B
        ),
    ]


def _spans_ms(
    packets: Sequence[PacketRow], metrics: Mapping[str, Any], place: str
) -> dict[PacketRow, tuple[float, float]]:
    """When each packet leaves and arrives: half an RTT, and its time at the measured rate."""
    one_way_ms, busy_until_ms = (metrics.get("rtt_ms") or 0) / 2, float("-inf")
    spans = {}
    for one in packets:
        kbps = metrics.get(_RATES[one.sender])
        sending_ms = 8 * (one.payload_B + one.header_B) / kbps if kbps else 0
        if place == "between":
            spans[one] = one.time_ms - one_way_ms / 2, one.time_ms + one_way_ms / 2
        elif one.sender == place:
            busy_until_ms = max(busy_until_ms, one.time_ms) + sending_ms
            spans[one] = one.time_ms, busy_until_ms + one_way_ms
        else:
            spans[one] = one.time_ms - sending_ms - one_way_ms, one.time_ms
    return spans
