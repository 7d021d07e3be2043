"""Reads a capture as one run a handshake. A run's lines are packet numbers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import IO

from ...data.errors import InputError
from ..records import Measurement, Reading, Run, RunLabels
from . import facts, listing, transport
from .connections import handshakes_in
from .facts import Fact, name_messages
from .frames import Frames
from .handshake import Handshake
from .hello import code_points
from .packets import Decoder, Packet
from .path import Path, measure

DETAILED_HANDSHAKES = 500
"""Of each combination and status. Later ones keep five metrics, and list no packets."""

_MOST_LISTED_PACKETS = 60_000
_MOST_NOTES_SHOWN = 5
_RECORD_AGAIN = "Start `tcpdump -s 0 -w FILE` before the device connects."


@dataclass(slots=True)
class _Counts:
    decoded: int = 0
    snapped: int = 0
    abridged: int = 0
    link_type: int = 0


def read(stream: IO[bytes]) -> Reading:
    """Every handshake in a pcap or pcapng file, which may be in gzip."""
    frames, counts = Frames(stream), _Counts()
    runs: list[Run] = []
    lines: dict[int, str] = {}
    seen: Counter[tuple[RunLabels, str]] = Counter()
    for handshake in handshakes_in(_packets(frames, counts)):
        combination = _combination(handshake.server.hello.protocol, facts.key_exchange(handshake))
        seen[combination, handshake.status] += 1
        count = seen[combination, handshake.status]
        is_detailed = count <= (DETAILED_HANDSHAKES if len(lines) < _MOST_LISTED_PACKETS else 10)
        counts.abridged += not is_detailed
        runs.append(_run(handshake, combination, is_detailed, lines))
    if not runs:
        raise _no_handshake(frames, counts)
    runs.sort(key=lambda run: run.line)
    for number, run in enumerate(runs, 1):
        run.run = number
    totals: dict[str, float | None] = {"packets": frames.count, "handshakes": len(runs)}
    warnings = _warnings(frames, counts, runs)
    return Reading(
        frames.format, runs, totals=totals, warnings=warnings, listing=listing.join(lines)
    )


def _packets(frames: Frames, counts: _Counts) -> Iterator[Packet]:
    decode = Decoder().decode
    for frame in frames:
        counts.link_type = frame[3]
        if len(frame[4]) < frame[5]:
            counts.snapped += 1
        if packet := decode(frame):
            counts.decoded += 1
            yield packet


@cache
def _combination(protocol: str | None, kex: str | None) -> RunLabels:
    return RunLabels(protocol, kex)


def _run(
    handshake: Handshake, combination: RunLabels, is_detailed: bool, lines: dict[int, str]
) -> Run:
    path = measure(handshake)
    found = [*(facts.groups(handshake) if is_detailed else ()), *_main_metrics(handshake, path)]
    if is_detailed and handshake.status == "ok":
        if handshake.server.hello.is_version_13:
            name_messages(handshake)
        found += [*facts.negotiated(handshake), *transport.observed(handshake, path)]
    if is_detailed:
        lines.update(listing.describe(handshake, [fact.packet for fact in found]))
    measurements = [
        Measurement(metric, *_value_and_text(value), packet.number)
        for metric, value, packet in found
    ]
    note = "; ".join(handshake.notes) or None
    return Run(handshake.first.number, handshake.status, measurements, combination, note=note)


@lru_cache(maxsize=4096)
def _value_and_text(value: float | str) -> tuple[float | None, str]:
    if isinstance(value, str):
        return None, value
    return float(value), f"{value:.3f}".rstrip("0").rstrip(".")


def _main_metrics(handshake: Handshake, path: Path) -> Iterator[Fact]:
    """A handshake that did not finish has no sizes and no duration, only an RTT."""
    client = handshake.client
    if handshake.status == "ok":
        for metric, side in zip(("bytes_send", "bytes_received"), handshake.sides, strict=True):
            if side.is_size_known:
                size_B = sum(record.size_B for record in side.records)
                yield Fact(metric, size_B, side.records[-1].packets[-1])
        # After a loss, Finished counts from when all before it is there too.
        end = max((record.packets[-1] for record in client.records), key=lambda p: p.time_s)
        yield Fact("handshake_ms", round((end.time_s - handshake.first.time_s) * 1e3, 3), end)
    if path.far and path.rtt_s is not None:
        yield Fact("rtt_ms", round(path.rtt_s * 1e3, 3), path.far.answer)
    if handshake.status == "ok" and all(side.is_size_known for side in handshake.sides):
        repeats = [packet for packet in handshake.packets if packet.retransmitted_B]
        total_B = sum(packet.retransmitted_B for packet in repeats)
        yield Fact("retransmitted_B", total_B, repeats[0] if repeats else handshake.first)


def _snap_problem(counts: _Counts) -> str:
    return f"the snap length cuts {counts.snapped:,} packets short"


def _no_handshake(frames: Frames, counts: _Counts) -> InputError:
    if not frames.count:
        remedy = "Copy it again in binary mode, or record it again." if frames.fault else None
        return InputError(frames.fault or "the capture holds no packets", remedy or _RECORD_AGAIN)
    if not counts.decoded and (name := code_points("unread_links").get(counts.link_type)):
        problem = f"link type {counts.link_type} ({name}) is not read"
        return InputError(problem, "Capture the IP packets, at the border router or the server.")
    problem = f"no TLS or DTLS handshake starts in the capture's {frames.count:,} packets"
    reasons = [
        frames.fault,
        _snap_problem(counts) if counts.snapped else None,
        None if counts.decoded else f"link type {counts.link_type} shows no TCP or UDP",
    ]
    return InputError("; ".join([problem, *filter(None, reasons)]), _RECORD_AGAIN)


def _warnings(frames: Frames, counts: _Counts, runs: list[Run]) -> list[str]:
    warnings = [f"{frames.fault}, so the rest is left out"] if frames.fault else []
    if counts.snapped:
        warnings.append(f"{_snap_problem(counts)}. Record with `tcpdump -s 0` to keep them whole")
    noted = [run for run in runs if run.note]
    for run in noted[:_MOST_NOTES_SHOWN]:
        state = {"failed": " failed", "cut-off": " is cut off"}.get(run.status, "")
        warnings.append(f"the handshake at packet {run.line}{state}: {run.note}")
    if len(noted) > _MOST_NOTES_SHOWN:
        warnings.append(f"{len(noted) - _MOST_NOTES_SHOWN:,} more handshakes have a note")
    if counts.abridged:
        warnings.append(f"{counts.abridged:,} later handshakes keep only bytes, time and RTT")
    return warnings
