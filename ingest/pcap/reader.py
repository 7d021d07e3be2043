"""Reads a capture as one run a handshake. A run's lines are packet numbers."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import IO

from ...data.errors import InputError
from ..records import Measurement, Reading, Run, RunLabels
from . import facts, listing, transport
from .connections import handshakes_in
from .facts import Fact
from .frames import Frames
from .handshake import Handshake
from .hello import code_points
from .packets import Decoder
from .path import Path, measure

DETAILED_HANDSHAKES = 500
"""Of each combination and status. Later ones keep five metrics, and list no packets."""

_MOST_LISTED_PACKETS = 60_000
_MOST_NOTES_SHOWN = 5
_RECORD_AGAIN = "Start `tcpdump -s 0 -w FILE` before the device connects."
_SNAPPED = "the snap length cuts {:,} packets short"
_shared_labels = cache(RunLabels)


def read(stream: IO[bytes]) -> Reading:
    """Every handshake in a pcap or pcapng file, which may be in gzip."""
    frames = Frames(stream)
    packets = filter(None, map(Decoder().decode, frames))
    if not (first := next(packets, None)):
        raise _no_handshake(frames, has_packets=False)
    runs: list[Run] = []
    lines: dict[int, str] = {}
    seen: Counter[tuple[RunLabels, str]] = Counter()
    abridged = 0
    for handshake in handshakes_in(chain([first], packets)):
        labels = _shared_labels(handshake.server.hello.protocol, facts.key_exchange(handshake))
        seen[labels, handshake.status] += 1
        most = DETAILED_HANDSHAKES if len(lines) < _MOST_LISTED_PACKETS else 10
        is_detailed = seen[labels, handshake.status] <= most
        abridged += not is_detailed
        runs.append(_run(handshake, labels, is_detailed, lines))
    if not runs:
        raise _no_handshake(frames, has_packets=True)
    runs.sort(key=lambda run: run.line)
    for number, run in enumerate(runs, 1):
        run.run = number
    totals: dict[str, float | None] = {"packets": frames.count, "handshakes": len(runs)}
    warnings, text = list(_warnings(frames, runs, abridged)), listing.join(lines)
    return Reading(frames.format, runs, totals=totals, warnings=warnings, listing=text)


def _run(handshake: Handshake, labels: RunLabels, is_detailed: bool, lines: dict[int, str]) -> Run:
    path = measure(handshake)
    found = [*(facts.groups(handshake) if is_detailed else ()), *_main_metrics(handshake, path)]
    if is_detailed and handshake.status == "ok":
        found += [*facts.negotiated(handshake), *transport.observed(handshake, path)]
    if is_detailed:
        lines.update(listing.describe(handshake, [fact.packet for fact in found]))
    measurements = [
        Measurement(f.metric, *_value_and_text(f.value), f.packet.number) for f in found
    ]
    note = "; ".join(handshake.notes) or None
    return Run(handshake.first.number, handshake.status, measurements, labels, note=note)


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


def _no_handshake(frames: Frames, has_packets: bool) -> InputError:
    if not frames.count:
        remedy = "Copy it again in binary mode, or record it again." if frames.fault else None
        return InputError(frames.fault or "the capture holds no packets", remedy or _RECORD_AGAIN)
    if not has_packets and (name := code_points("unread_links").get(frames.link_type)):
        problem = f"link type {frames.link_type} ({name}) is not read"
        return InputError(problem, "Capture the IP packets, at the border router or the server.")
    problems = [
        f"no TLS or DTLS handshake starts in the capture's {frames.count:,} packets",
        frames.fault,
        _SNAPPED.format(frames.snapped) if frames.snapped else None,
        None if has_packets else f"link type {frames.link_type} shows no TCP or UDP",
    ]
    return InputError("; ".join(filter(None, problems)), _RECORD_AGAIN)


def _warnings(frames: Frames, runs: list[Run], abridged: int) -> Iterator[str]:
    if frames.fault:
        yield f"{frames.fault}, so the rest is left out"
    if frames.snapped:
        yield f"{_SNAPPED.format(frames.snapped)}. Record with `tcpdump -s 0` to keep them whole"
    noted = [run for run in runs if run.note]
    for run in noted[:_MOST_NOTES_SHOWN]:
        state = {"failed": " failed", "cut-off": " is cut off"}.get(run.status, "")
        yield f"the handshake at packet {run.line}{state}: {run.note}"
    if len(noted) > _MOST_NOTES_SHOWN:
        yield f"{len(noted) - _MOST_NOTES_SHOWN:,} more handshakes have a note"
    if abridged:
        yield f"{abridged:,} later handshakes keep only bytes, time and RTT"
