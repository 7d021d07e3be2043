"""Handshakes as message ladders on one time axis, and as bars of bytes."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ...analysis.labels import protocol_label
from ...data.store import Store
from ...models.transports.types import Event
from ...planner.explain import Explanation, explain
from ...planner.prediction import Predictor
from ...planner.scenario import Scenario
from ...planner.sweeps import stops_handshake
from ..notices import worded
from ..plot import Figure, Plot, inert
from ..theme import NEUTRAL, PALETTE, protocol_colour

MOMENTS = ("ready_ms", "authenticated_ms", "finished_ms", "response_ms")

_HEIGHT_PX = 500
_PITCH = 1.45
"""From one ladder's client to the next one's. A ladder is 1 wide."""
_LABEL_SHARE = 0.08
"""The share of the time axis that a flight's label needs."""
_STROKES: dict[str, tuple[str, dict[str, Any]]] = {
    "syn": ("Packet", {"color": NEUTRAL, "width": 0.7}),
    "segment": ("Packet", {"color": NEUTRAL, "width": 0.7}),
    "ack": ("ACK", {"color": PALETTE[4], "width": 1, "dash": "dash"}),
    "retransmission": ("Retransmitted", {"color": PALETTE[5], "width": 1, "dash": "dot"}),
    "stall": ("Window stall", {"color": PALETTE[3], "width": 4}),
    "compute": ("Crypto", {"color": PALETTE[2], "width": 10}),
}
_MARKS = {
    "ready_ms": ("May send", "triangle-right"),
    "authenticated_ms": ("Authenticated", "star"),
}
_PARTS = {
    "keys_B": ("Keys", PALETTE[4], ""),
    "ciphertexts_B": ("Ciphertexts", PALETTE[2], "/"),
    "signatures_B": ("Signatures", PALETTE[3], ""),
    "certificate_overhead_B": ("Certificate fields", PALETTE[5], "."),
    "framing_B": ("Framing", NEUTRAL, ""),
}
_COOKIE_MESSAGES = ("HelloRetryRequest", "HelloVerifyRequest")
_FILLED = {"fill": "toself", "opacity": 0.45, "hoveron": "fills", "hoverinfo": "text"}
_MOST_STROKES = 1500


class Ladder(NamedTuple):
    """One handshake: its prediction, and the workings behind it."""

    name: str
    row: dict[str, Any]
    workings: Explanation

    @property
    def flights(self) -> list[list[Event]]:
        """The timeline's messages, in runs that one side sends."""
        messages = (event for event in self.workings.timeline if event.kind == "message")
        return [list(flight) for _, flight in groupby(messages, key=lambda event: event.side)]

    @property
    def connects(self) -> bool:
        """Whether a TCP connect comes first. Datagrams have neither that nor a window."""
        return any(event.kind == "syn" for event in self.workings.timeline)

    @property
    def obstacles(self) -> list[str]:
        """Why its connection would fail."""
        return [one for one in self.row["obstacles"] if stops_handshake(one.notice)]

    @property
    def finishes(self) -> bool:
        """Whether it has times, and nothing stops it before its end."""
        return self.row["ready_ms"] is not None and not self.obstacles

    @property
    def stalled_ms(self) -> float | None:
        """How long data waits for a window to open."""
        stalls = [event for event in self.workings.timeline if event.kind == "stall"]
        covered_ms = reached_ms = 0.0
        for event in sorted(stalls, key=lambda event: event.start_ms):
            covered_ms += max(0, event.end_ms - max(event.start_ms, reached_ms))
            reached_ms = max(reached_ms, event.end_ms)
        return covered_ms if self.workings.timeline else None

    def summary(self) -> dict[str, Any]:
        """The prediction's times and bytes, with those that only the timeline tells."""
        unreached = {} if self.finishes else dict.fromkeys(MOMENTS)
        return self.row | {"stalled_ms": self.stalled_ms} | unreached


def ladder_of(letter: str, scenario: Scenario, store: Store | None = None) -> Ladder:
    """The ladder of a scenario's one combination."""
    predictor, combination = Predictor(scenario, store), scenario.combination()
    name = f"{letter}: {protocol_label(combination._asdict(), scenario.catalogue)}"
    return Ladder(name, worded(predictor.predict().row()), explain(predictor, combination))


def _ends(event: Event, left: float) -> tuple[float, float]:
    """Where an event starts and ends across its ladder."""
    here, there = (left, left + 1) if event.side == "client" else (left + 1, left)
    if event.kind == "stall":
        inside = here + 0.04 * (there - here)
        return inside, inside
    return here, here if event.kind == "compute" else there


def _strokes(ladders: Sequence[Ladder], name: str) -> Iterator[tuple[Any, Any, Any]]:
    for place, ladder in enumerate(ladders):
        # TCP's many ACKs would hide the messages. DTLS's are part of the handshake.
        kinds = {kind for kind, (called, _) in _STROKES.items() if called == name}
        kinds -= {"ack"} if ladder.connects else set()
        events = [event for event in ladder.workings.timeline if event.kind in kinds]
        for event in events[:: 1 + len(events) // _MOST_STROKES]:
            start_x, end_x = _ends(event, place * _PITCH)
            text = f"{name} {inert(event.label)}<br>{event.end_ms - event.start_ms:,.1f} ms"
            yield start_x, event.start_ms / 1000, text
            yield end_x, event.end_ms / 1000, text
            yield None, None, None


def _add_flights(plot: Plot, ladder: Ladder, left: float, end_s: float) -> None:
    colour = protocol_colour(ladder.row["protocol"])
    middles_s = []
    for flight in ladder.flights:
        here, there = _ends(flight[0], left)
        sent_s = [min(e.start_ms for e in flight) / 1000, max(e.start_ms for e in flight) / 1000]
        arrived_s = [min(e.end_ms for e in flight) / 1000, max(e.end_ms for e in flight) / 1000]
        corners = zip((here, there, there, here), (sent_s[0], *arrived_s, sent_s[1]), strict=True)
        text = "<br>".join(f"{inert(event.label)}: {event.size_B:,} B" for event in flight)
        plot.line("", [*corners, (here, sent_s[0])], {"color": colour}, text=text, **_FILLED)
        middles_s.append((sum(sent_s) + sum(arrived_s)) / 4)
    gap_s = _LABEL_SHARE * end_s
    for index in range(1, len(middles_s)):
        middles_s[index] = max(middles_s[index], middles_s[index - 1] + gap_s)
    for index, (flight, middle_s) in enumerate(zip(ladder.flights, middles_s, strict=True)):
        # A captured packet may hold several messages, or a part of one.
        first, *others = dict.fromkeys(name for e in flight for name in e.label.split(", "))
        more = f" +{len(others)}" if others else ""
        size_B = sum(event.size_B for event in flight)
        size = f"{size_B} B" if size_B < 1000 else f"{size_B / 1000:.1f} kB"
        size += ", cookie" * (flight[0].label in _COOKIE_MESSAGES)
        amount = f"{size} →" if flight[0].side == "client" else f"← {size}"
        text = f"<b>{inert(first.replace('Encapsulation', ''))}</b>{more}<br>{amount}"
        plot.label(text, left + 0.5, min(middle_s, end_s - (len(middles_s) - 1 - index) * gap_s))


def ladder_plot(ladders: Sequence[Ladder]) -> Figure:
    """The ladders side by side, with time running down from the first packet."""
    plot = Plot(y_title="Time from the first packet (s)", height_px=_HEIGHT_PX)
    ends_ms = [event.end_ms for one in ladders for event in one.workings.timeline if event.label]
    end_s = max(ends_ms, default=1000) / 1000
    lefts = [place * _PITCH for place in range(len(ladders))]
    for left, ladder in zip(lefts, ladders, strict=True):
        _add_flights(plot, ladder, left, end_s)
    for name, line in dict(_STROKES.values()).items():
        if points := list(_strokes(ladders, name)):
            plot.line(name, points, line)
    # A captured handshake has no predicted moments.
    predicted = zip(lefts, ladders, strict=True)
    timed = [(left, one.row) for left, one in predicted if "ready_ms" in one.row and one.finishes]
    for step, (field, (name, symbol)) in enumerate(_MARKS.items()):
        marks = [
            (x - 0.09 - 0.1 * step, (row["connect_ms"] + row[field]) / 1000) for x, row in timed
        ]
        marker = {"symbol": symbol, "size": 11, "color": NEUTRAL}
        plot.points(name, marks, marker, hovertemplate="%{y:.3g} s after the first packet")
    ticks = {
        left + offset: text
        for left, ladder in zip(lefts, ladders, strict=True)
        for offset, text in ((0, "client"), (0.5, f"<b>{ladder.name}</b><br> "), (1, "server"))
    }
    for x in (left + offset for left in lefts for offset in (0, 1)):
        plot.figure.add_vline(x, line={"color": NEUTRAL, "width": 1}, layer="below")
    return plot.finish(
        xaxis={"tickvals": list(ticks), "ticktext": list(ticks.values()), "tickangle": 0}
        | {"side": "top", "showgrid": False, "zeroline": False, "fixedrange": True},
        xaxis_range=[-0.27, lefts[-1] + 1.1],
        yaxis={"range": [end_s * 1.04, -0.01 * end_s], "zeroline": False},
        legend={"y": 0, "yanchor": "bottom"},
    )


def bytes_plot(ladders: Sequence[Ladder]) -> Figure:
    """One stacked bar a handshake."""
    plot = Plot("Handshake bytes both ways (kB)", height_px=260)
    for key, (name, colour, pattern) in _PARTS.items():
        bars = [(ladder.workings.parts[key] / 1000, ladder.name) for ladder in ladders]
        plot.bars(name, bars, colour, pattern, hovertemplate="%{x:.3g} kB")
    return plot.finish(yaxis_autorange="reversed")
