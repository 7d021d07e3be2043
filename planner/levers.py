"""What a designer can change to meet a limit. Each lever lists its steps, from the mildest on.

None offers what the library lacks, or what the protocol's transport does not have.
"""

from collections.abc import Callable
from math import ceil
from typing import Any, NamedTuple

from ..data.combination import PSK
from ..data.row import Row
from ..models.protocols import PROTOCOLS
from ..models.sessions import LONGEST_TICKET_S
from .lifetime.activity import nat_timeout_s, schedule_of
from .lifetime.checks import SHORTEST_DEFAULT_TICKET_S, trusts_an_unknown_nat
from .policy import CACHED_CHAIN, CONNECTION_ID, offers
from .scenario import Scenario
from .server import ticket_table

Overrides = dict[str, Any]

RESUMING_EVERY = 10
_CONNECTION_ID_B = 8
_SHARE_OF_NAT_TIMEOUT = 0.9
_REPORT_SHARES = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
_RESUMPTION_STEPS = (2, 3, 4, 6, 10, 24, 50, 100)
_KEEP_ALIVE_STEPS_S = (60, 120, 300, 600, 1200, 1800, 3600, 7200)


class Change(NamedTuple):
    """A change in words, and as overrides for ``Scenario.vary``."""

    text: str
    overrides: Overrides
    is_example: bool = True
    """Whether a table of options shows this step of its lever."""


Lever = Callable[[Scenario, Row], list[Change]]
Applies = Callable[[Scenario, Row], object]


def _keep_the_session(scenario: Scenario, row: Row) -> list[Change]:
    """A kept session, with whatever it needs to outlast the NAT."""
    if scenario.usage.keeps_session:
        return []
    protocol = row["protocol"]
    keeping: Overrides = {"usage.session": "kept"}
    kept, text = scenario.vary(keeping), 'keep the session open (session = "kept")'
    schedule = schedule_of(kept, protocol)
    steps = _connection_id(kept, row)
    if schedule.times_out:
        steps += _keep_alive(kept, row)[:1]
    changes = [Change(f"{text} and {one.text}", keeping | one.overrides) for one in steps]
    if trusts_an_unknown_nat(kept, protocol, schedule):
        text += f" if the NAT allows a pause of {schedule.longest_pause_s:,.0f} s"
        return [*changes, Change(text, keeping)]
    return changes if schedule.times_out else [Change(text, keeping), *changes]


def _connection_id(scenario: Scenario, row: Row) -> list[Change]:
    """A connection ID for a kept session, which then needs no keep-alives."""
    can_have = PROTOCOLS[row["protocol"]].has_connection_ids and offers(scenario, CONNECTION_ID)
    if not (can_have and scenario.usage.keeps_session) or scenario.dtls.connection_id_B:
        return []
    text = f"use a connection ID (connection_id_B = {_CONNECTION_ID_B})"
    overrides: Overrides = {"dtls.connection_id_B": _CONNECTION_ID_B}
    if scenario.usage.keep_alive_s:
        return [Change(f"{text} in place of keep-alives", overrides | {"usage.keep_alive_s": 0})]
    return [Change(text, overrides)]


def _keep_alive(scenario: Scenario, row: Row) -> list[Change]:
    """A period that outlasts the NAT, or a longer one that still does; and last, none."""
    if not scenario.usage.keeps_session:
        return []
    protocol = row["protocol"]
    schedule, now_s = schedule_of(scenario, protocol), scenario.usage.keep_alive_s
    timeout_s = nat_timeout_s(scenario, protocol)
    longest_s = int(_SHARE_OF_NAT_TIMEOUT * (timeout_s or 0))
    periods_s = [longest_s] if schedule.times_out and longest_s else []
    if schedule.keep_alives_per_day and not schedule.times_out:
        steps_s = [one for one in _KEEP_ALIVE_STEPS_S if not timeout_s or one < longest_s]
        periods_s = [one for one in (*steps_s, longest_s) if one > now_s]
    periods_s = [one for one in periods_s if one < scenario.usage.report_interval_s]
    changes = [
        Change(f"send a keep-alive every {one:,} s", {"usage.keep_alive_s": one})
        for one in periods_s
    ]
    if schedule.keep_alives_per_day:
        changes.append(Change("send no keep-alives", {"usage.keep_alive_s": 0}))
    changes[:-2] = [one._replace(is_example=False) for one in changes[:-2]]
    for place, change in enumerate(changes):
        varied = scenario.vary(change.overrides)
        if trusts_an_unknown_nat(varied, protocol, schedule_of(varied, protocol)):
            changes[place] = change._replace(text=f"{change.text} if the NAT allows it")
    return changes


def resumption(scenario: Scenario, row: Row) -> list[Change]:
    """Fewer full handshakes, where a ticket lasts from one handshake to the next."""
    schedule, now = schedule_of(scenario, row["protocol"]), scenario.usage.full_handshake_every
    needed_s = ceil(round(schedule.between_handshakes_s, 3))
    has_tickets = row["credential"] != PSK and ticket_table(scenario).tickets_after_full
    if not has_tickets or needed_s > LONGEST_TICKET_S:
        return []
    if schedule.tickets_expire:
        text = f"make the server's tickets last {needed_s:,} s"
        return [Change(text, {"handshake.ticket_lifetime_s": needed_s})] if now > 1 else []
    is_known = scenario.figure("handshake.ticket_lifetime_s").given
    is_safe = is_known or needed_s <= SHORTEST_DEFAULT_TICKET_S
    proviso = "" if is_safe else f" if the server's tickets last {needed_s:,} s"
    text = "resume sessions (full_handshake_every = {})" + proviso
    key, steps = "usage.full_handshake_every", [one for one in _RESUMPTION_STEPS if one > now]
    return [Change(text.format(one), {key: one}, one == RESUMING_EVERY) for one in steps]


def _fewer_reports(scenario: Scenario, row: Row) -> list[Change]:
    rates = [float(f"{scenario.usage.reports_per_day * share:.3g}") for share in _REPORT_SHARES]
    return [
        Change(f"report {rate:g} times a day", {"usage.reports_per_day": rate}, False)
        for rate in rates
        if rate >= 1e-6
    ]


def _raising(key: str, steps: tuple[Any, ...], text: str, applies: Applies) -> Lever:
    """A lever that sets one key to each higher step. A switch has the one step True."""
    return lambda scenario, row: [
        Change(text.format(step), {key: step}, is_example=step is True)
        for step in steps
        if step > scenario.figure(key).value and applies(scenario, row)
    ]


def _small_stack(scenario: Scenario, row: Row) -> list[Change]:
    change = Change("use small-stack code", {"handshake.implementation": "small-stack"}, False)
    return [change] if scenario.handshake.implementation == ("fast",) else []


_cached_chain = _raising(
    "handshake.cached",
    (True,),
    "cache the server's chain (cached = true)",
    lambda scenario, row: row["ca"] and offers(scenario, CACHED_CHAIN),
)
_wider_window = _raising(
    "tcp.receive_window_B",
    (4096, 8192, 16_384),
    "open the TCP receive window to {:,} B",
    lambda _, row: not PROTOCOLS[row["protocol"]].on_datagrams,
)
longer_timer = _raising(
    "dtls.initial_rto_ms",
    (2000, 4000, 8000, 16_000, 32_000, 60_000),
    "set dtls.initial_rto_ms to {}",
    lambda _, row: PROTOCOLS[row["protocol"]].on_datagrams and row["retransmitted_B"],
)
_release_assistance = _raising(
    "radio.release_assistance", (True,), "use release assistance", lambda one, _: one.radio.tail_s
)
_more_cells = _raising("battery.cells", (2, 3, 4), "fit {} cells in parallel", lambda *_: True)

_LIFE = {"battery_years", "data_MB"}
LEVERS: dict[Lever, set[str]] = {
    _small_stack: {"ram_KiB", "flash_KiB"},
    **{lever: {"handshake_s", *_LIFE} for lever in (_cached_chain, _wider_window, longer_timer)},
    **dict.fromkeys((_release_assistance, _keep_alive, _connection_id, _keep_the_session), _LIFE),
    **dict.fromkeys((resumption, _fewer_reports, _more_cells), _LIFE),
}
"""Each lever, with the limits that it can help to meet."""


def steps_to_meet(scenario: Scenario, row: Row, missed: set[str]) -> list[list[Change]]:
    """The steps of each lever that could help ``row`` with all the limits ``missed``."""
    return [lever(scenario, row) for lever, limits in LEVERS.items() if missed <= limits]
