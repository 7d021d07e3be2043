"""The paper's experiment in the models: on its own links, and on those that it did not measure."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...data.campaign import HARNESS_CLOCK_MHZ
from ...data.errors import InputError
from ...data.evidence import Grade
from ...data.formatting import number
from ...data.row import Row
from ...models.transports.types import Outcome
from ...planner.costs import Costs, Timed
from ...planner.evaluator import Evaluator
from ...planner.network import link_of
from ...planner.scenario import Combination, Scenario, load_scenario
from .published import rows_as_published
from .rows import NETWORKS


@cache
def setup(network: str = "broadband") -> Scenario:
    """The paper's board and library, on ``network`` as its scripts ran it."""
    return load_scenario(
        {"device.preset": "efm32gg11", "handshake.library": "gonzalez2022"}
        | {"network.preset": f"gonzalez2022-{network}"}
    )


def combination_of(row: Row) -> Combination:
    """A table row's combination."""
    return Combination(row["protocol"], row["kex"], row["auth"], row["ca"])


@cache
def timed(combination: Combination) -> Timed:
    """The handshake with the board's computation."""
    return Costs(setup()).timed(combination)


def outcomes(rows: Sequence[Row], stated_rtts: bool, window_B: int | None) -> list[Outcome]:
    """Each row's handshake, with the stated round trips or another receive window."""
    names = {row["network"] for row in rows}
    evaluators = {name: Evaluator(_scenario(name, stated_rtts, window_B)) for name in names}
    return [outcome_on(evaluators[row["network"]], row) for row in rows]


def outcome_on(evaluator: Evaluator, row: Row) -> Outcome:
    """The row's handshake on a link, without loss."""
    conversation = timed(combination_of(row)).conversation
    assert conversation, "the catalogue has cycles for every algorithm of the paper"
    return evaluator.run(row["protocol"], conversation)


def with_time(row: Row, time_ms: float) -> dict[str, Any]:
    """The row with another handshake time, and the share of it that the board computes."""
    crypto_ms = timed(combination_of(row)).crypto_ms
    return {**row, "handshake_ms": time_ms, "crypto_pct": crypto_ms and 100 * crypto_ms / time_ms}


def with_longer_timers(scenario: Scenario, rtt_ms: float) -> Scenario:
    """The board's own RTO and connect timeout would give up within a round trip of 3 s."""
    rto_ms = max(scenario.tcp.initial_rto_ms, 2 * rtt_ms)
    return scenario.vary({"tcp.initial_rto_ms": rto_ms, "tcp.connect_timeout_ms": 0})


def _scenario(network: str, stated_rtts: bool, window_B: int | None) -> Scenario:
    window = {"tcp.receive_window_B": window_B} if window_B is not None else {}
    scenario = setup(network).vary(window)
    if not stated_rtts:
        return scenario
    rtt_ms = link_of(scenario.vary({"network.preset": network})).rtt_ms
    return with_longer_timers(scenario.vary({"network.rtt_ms": rtt_ms}), rtt_ms)


class LinkRows(NamedTuple):
    """A row for each of the paper's combinations, and how they were made."""

    name: str
    description: str
    rows: list[dict[str, Any]]


def rows_on_link(keys: Mapping[str, Any]) -> LinkRows:
    """``keys`` are those of ``[network]``. Sizes stay as published."""
    if keys.get("loss_pct"):
        raise InputError("The tables are modelled without loss", "Leave out loss_pct.")
    scenario = setup().vary({"network": None}).vary({"network": dict(keys)})
    path = link_of(scenario)
    printed = [row for row in rows_as_published() if row["network"] == NETWORKS[0]]
    description = (
        f"the paper's board at a round trip of {number(path.rtt_ms)} ms, {number(path.down_kbps)} "
        f"kbit/s down and {number(path.up_kbps)} kbit/s up, without loss"
    )
    evaluator = Evaluator(scenario)
    if any(outcome_on(evaluator, row).gives_up for row in printed):
        evaluator = Evaluator(with_longer_timers(scenario, path.rtt_ms))
        description += (
            ". The board's TCP would give up there, so its RTO is raised to twice the round trip, "
            "and its connect timeout is removed"
        )
    preset_alone = set(keys) == {"preset"}
    name = f"{scenario.network.preset if preset_alone else 'your link'} ({Grade.MODELLED})"
    rows, about = [], {"network": name, "runs": 0, "evidence": str(Grade.MODELLED)}
    for row in printed:
        outcome = outcome_on(evaluator, row)
        time_ms = outcome.authenticated_ms
        times = with_time(row, time_ms)
        times["handshake_cycles"] = round(time_ms * HARNESS_CLOCK_MHZ * 1000)
        notes = ["runs and statistics: the time is modelled, and the sizes are as published"]
        if outcome.gives_up:
            times |= dict.fromkeys(("handshake_ms", "handshake_cycles", "crypto_pct"))
            notes.append("handshake_ms: the board's TCP would give up on this link")
        rows.append(times | about | {"notes": notes})
    return LinkRows(name, f"Times on {name} are predicted for {description}.", rows)
