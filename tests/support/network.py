"""Paths and conversations for the simulator's tests."""

from dataclasses import replace

from hypothesis import strategies as st

from pqbudget import load_scenario
from pqbudget.models.transports.tcp import NetworkPath, simulator_for
from pqbudget.models.transports.types import Conversation, Link, Message
from pqbudget.planner.evaluator import stack_of

STACKS = {
    name: stack_of(load_scenario({"tcp": {"preset": name}}))
    for name in ("linux", "lwip", "zephyr-2", "zephyr-4")
}
INSTANT_KBPS = 1e12


def simulator(stack="linux", rtt_ms=100, kbps=INSTANT_KBPS, loss_pct=0, seed=2022, **tcp):
    """A client with this stack, and a Linux server."""
    link = Link(rtt_ms, kbps, kbps, loss_pct)
    return simulator_for(NetworkPath(link, replace(STACKS[stack], **tcp)), seed)


def conversation(*sizes_B, ready_after=2):
    """Flights of one message each, without computation."""
    return Conversation(tuple((Message("m", size_B),) for size_B in sizes_B), ready_after)


@st.composite
def paths(draw, lossy=False):
    rates = st.floats(5, 1e6)
    loss_pct = draw(st.floats(0.1, 30)) if lossy else 0
    link = Link(draw(st.floats(0, 8000)), draw(rates), draw(rates), loss_pct)
    device = replace(
        STACKS[draw(st.sampled_from(sorted(STACKS)))],
        mss_B=draw(st.integers(200, 1460)),
        receive_window_B=draw(st.integers(400, 20_000)),
    )
    ends = draw(st.permutations([device, STACKS["linux"]]))
    return NetworkPath(link, *ends)


@st.composite
def conversations(draw, largest_B=6000):
    cpu_ms = st.just(0.0) | st.floats(0, 2000)
    message = st.builds(Message, st.just("m"), st.integers(1, largest_B), cpu_ms, cpu_ms)
    flights = draw(st.lists(st.lists(message, min_size=1, max_size=3), min_size=3, max_size=6))
    ready_after = draw(st.integers(len(flights) - 2 + len(flights) % 2, len(flights) - 1))
    return Conversation(tuple(map(tuple, flights)), ready_after)
