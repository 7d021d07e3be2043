"""The text that the store keeps of a capture. Its line N describes packet N, and has no payload.

The lines of packets outside a handshake are empty.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ...data.store.reader import Store
    from .handshake import Handshake
    from .packets import Packet

_LINE = (
    r"handshake at packet {}: ([-+\d.]+) ms, (client|server), (\d+) B \+ (\d+) B of headers"
    r"(?:, flight (\d+))?(?:, (\d+) B retransmitted)?: (.*)"
)
_FLAG_NAMES = ((2, "SYN"), (1, "FIN"), (4, "RST"), (16, "ACK"))


class PacketRow(NamedTuple):
    """A packet of a handshake. Its time counts from the first ClientHello, where it was seen."""

    number: int
    time_ms: float
    sender: str
    payload_B: int
    header_B: int
    flight: int | None
    retransmitted_B: int
    label: str


def packets_of(listing: str, run_line: int) -> list[PacketRow]:
    """The packets of the run whose ``line`` is ``run_line``, in order of time."""
    rows, number, counted = [], 1, 0
    for match in re.finditer(_LINE.format(run_line), listing):
        number += listing.count("\n", counted, match.start())
        counted = match.start()
        time_ms, sender, payload_B, header_B, flight, repeated_B, label = match.groups()
        counts = int(payload_B), int(header_B), int(flight or 0) or None, int(repeated_B or 0)
        rows.append(PacketRow(number, float(time_ms), sender, *counts, label))
    return sorted(rows, key=lambda row: row.time_ms)


def stored_packets(store: "Store", run_id: int) -> list[PacketRow]:
    """The packets of a stored run. A run that is not from a capture has none."""
    for run in store.rows("SELECT file_id, line FROM runs WHERE run_id = ?", [run_id]):
        return packets_of(store.text(run["file_id"]) or "", run["line"])
    return []


def describe(handshake: "Handshake", cited: Iterable["Packet"]) -> Iterator[tuple[int, str]]:
    """The numbered lines of a handshake's packets, and of other ``cited`` ones."""
    labels: dict[Packet, list[str]] = {}
    flights: dict[Packet, int] = {}
    for record in handshake.records:
        for packet in record.packets:
            labels.setdefault(packet, []).append(record.label)
            flights[packet] = flights.get(packet) or record.flight
    repeats = [packet for packet in handshake.packets if packet.retransmitted_B]
    end_s = max(packet.time_s for packet in (handshake.first, *labels, *repeats))
    wanted = {handshake.first, *cited}
    for packet in handshake.packets:
        if packet.time_s <= end_s or packet in wanted or handshake.status != "ok":
            label = ", ".join(dict.fromkeys(labels.get(packet, ())))
            yield packet.number, _line(handshake, packet, label, flights.get(packet))


def _line(handshake: "Handshake", packet: "Packet", label: str, flight: int | None) -> str:
    """One packet's line. Without a ``label``, it says what the headers do."""
    first = handshake.first
    line = (
        f"handshake at packet {first.number}: {(packet.time_s - first.time_s) * 1e3:+.3f} ms, "
        f"{'client' if packet.from_client else 'server'}, "
        f"{packet.payload_B} B + {packet.header_B} B of headers"
    )
    if flight:
        line += f", flight {flight}"
    if packet.retransmitted_B:
        line += f", {packet.retransmitted_B} B retransmitted"
    if not label and packet.payload_B:
        label = "retransmission" if packet.retransmitted_B else "data"
    flags = (name for flag, name in _FLAG_NAMES if packet.flags & flag)
    return f"{line}: {label or 'TCP ' + '-'.join(flags)}"


def join(lines: dict[int, str]) -> str:
    """The listing that has each line at its number."""
    parts: list[str] = []
    last = 1
    for number in sorted(lines):
        parts += ("\n" * (number - last), lines.pop(number))
        last = number
    return "".join([*parts, "\n"])
