"""The model's times as a capture would show them, to compare like with like."""

from typing import NamedTuple

from ...planner.evaluator import Evaluator
from ...planner.scenario import Combination
from . import Run

_SAME_MS = 1e-6


class AtCapture(NamedTuple):
    """The metrics of a captured run that have these names."""

    handshake_ms: float
    client_think_ms: float
    server_think_ms: float


def taken_at(run: Run) -> str:
    """Where it was captured. On a very short path, the place makes no difference."""
    return str(run.metrics.get("taken_at", "client"))


def took_extra_round(run: Run) -> bool:
    """Whether the server refused the first key share."""
    return bool(run.number("hello_retry")) and not run.number("cookie")


def is_lossless(run: Run) -> bool:
    """Whether its time is that of a handshake without loss, seen from one end."""
    has_loss = run.number("retransmitted_B") or run.number("late_packets")
    return bool(run.handshake_ms) and not has_loss and taken_at(run) != "between"


def is_smooth(run: Run) -> bool:
    """Whether it has neither a loss nor a refused key share."""
    return is_lossless(run) and not took_extra_round(run)


def at_capture(evaluator: Evaluator, combination: Combination, place: str) -> AtCapture | None:
    """The handshake seen at the ``client`` or the ``server``. None where its time is unknown."""
    if not (events := evaluator.timeline(combination)):
        return None
    own = [one for one in events if one.kind == "message" and one.side == "client"]
    if not (finished := [one.end_ms for one in own if one.label == "Finished"]):
        # On a very slow link a datagram handshake gives up, and takes at least this long.
        return AtCapture(max(one.end_ms for one in events), 0.0, 0.0)
    finished_ms = max(finished)
    hello_ms = max(one.end_ms for one in own if one.label == "ClientHello")
    packets = [one for one in events if one.kind == "segment"]
    sent = sorted((one for one in packets if one.side == "client"), key=lambda one: one.end_ms)
    # The segment that ends Finished may also carry the first request.
    del sent[1 + sum(one.end_ms < finished_ms - _SAME_MS for one in sent) :]
    hellos = [one for one in sent if one.end_ms <= hello_ms + _SAME_MS]
    answer_ms = min((one.start_ms for one in sent[len(hellos) :]), default=finished_ms)
    replies = [one for one in packets if one.side == "server" and one.start_ms < answer_ms]
    reply_ms = min(
        (one.start_ms for one in replies if one.start_ms >= hello_ms - _SAME_MS), default=hello_ms
    )
    if place == "server":
        handshake_ms = finished_ms - sent[0].end_ms
    else:
        handshake_ms = max(one.start_ms for one in sent) - sent[0].start_ms
    client_think_ms = answer_ms - max((one.end_ms for one in replies), default=answer_ms)
    return AtCapture(handshake_ms, client_think_ms, reply_ms - hello_ms)
