"""Notices on a product's radio, battery and sessions."""

from collections.abc import Iterator

from ...data.notice import Notice, caveat, obstacle, warning
from ...models.protocols import PROTOCOLS
from ...models.sessions import LONGEST_TICKET_S, Schedule
from ..network import coverage_of, link_of
from ..scenario import Scenario
from ..scenario.tables.network import CELLULAR
from ..server import ticket_table
from .activity import dialogue_of, nat_timeout_s, survives_new_address
from .draw import missing_figures, pulse_mA

SHORTEST_DEFAULT_TICKET_S = 300
BUSY = obstacle("reports-overlap")
_SHORTEST_LIKELY_NAT_S = 30


def radio_notices(scenario: Scenario) -> Iterator[Notice]:
    """What the energy model lacks or assumes, and keys of ``[radio]`` that have no effect."""
    radio = scenario.radio
    if missing := missing_figures(scenario):
        yield warning("energy-needs-keys", keys=tuple(missing))
    elif radio.link in CELLULAR and not scenario.energy.given:
        yield warning("cellular-energy-assumed")
    if coverage := coverage_of(scenario):
        limits = {"kbps": coverage.most_kbps, "rtt_ms": coverage.least_rtt_ms}
        yield warning("coverage-assumed", level=radio.coverage_level, **limits)
    elif radio.coverage_level:
        yield warning("coverage-unused", link=radio.link)
    if radio.sleep == "edrx" and radio.edrx_uA is None:
        yield warning("edrx-unused")
    if radio.tx_dBm is not None and radio.max_dBm is not None and radio.tx_dBm > radio.max_dBm:
        yield warning("over-transmit-power", max_dBm=radio.max_dBm)


def battery_notices(scenario: Scenario) -> Iterator[Notice]:
    """Why battery life is unknown, or the cell does not suit the radio."""
    if scenario.battery.capacity_mAh is None:
        if scenario.budget.battery_years is not None:
            yield warning("no-capacity")
        return
    if scenario.device.sleep_uA is None and not missing_figures(scenario):
        yield warning("no-sleep-current")
    yield from weak_cell(scenario)


def outlives_cell(scenario: Scenario) -> Iterator[Notice]:
    """An obstacle if the budget asks for more years than the cell keeps, whatever its charge."""
    wanted_years, shelf_years = scenario.budget.battery_years, scenario.battery.shelf_life_years
    if wanted_years and shelf_years and wanted_years > shelf_years:
        yield obstacle("shelf-life-too-short", shelf_years=shelf_years, years=wanted_years)


def weak_cell(scenario: Scenario) -> Iterator[Notice]:
    """An obstacle if the cell cannot supply the radio's pulse. For a default cell, a warning."""
    battery, needed_mA = scenario.battery, pulse_mA(scenario)
    rated_mA = (battery.max_pulse_mA or 0) * battery.cells
    if needed_mA and rated_mA and needed_mA > rated_mA:
        notice = obstacle if scenario.on_battery else warning
        yield notice("weak-cell", needed_mA=needed_mA, rated_mA=rated_mA)


def session_notices(scenario: Scenario, protocol: str, schedule: Schedule) -> Iterator[Notice]:
    """What keeps the session, or resumption, from working as the scenario intends."""
    usage, dialogue = scenario.usage, dialogue_of(scenario, protocol)
    name = usage.application
    if link_of(scenario).rtt_ms >= dialogue.ack_timeout_ms:
        yield warning("request-repeated", application=name, timeout_ms=dialogue.ack_timeout_ms)
    if PROTOCOLS[protocol].on_datagrams and dialogue.needs_stream:
        yield warning("application-needs-tcp", application=name, protocol=PROTOCOLS[protocol].label)
    if usage.keeps_session:
        yield from _of_a_kept_session(scenario, protocol, schedule)
    else:
        unused = filter(vars(usage).get, ("keep_alive_s", "reconnects_per_day"))
        yield from (warning("needs-kept-session", key=key) for key in unused)
    if usage.full_handshake_every > 1:
        yield from _of_tickets(scenario, schedule)


def trusts_an_unknown_nat(scenario: Scenario, protocol: str, schedule: Schedule) -> bool:
    """Whether a kept session lasts only because the scenario gives no NAT timeout."""
    return (
        scenario.radio.link in CELLULAR
        and schedule.longest_pause_s > _SHORTEST_LIKELY_NAT_S
        and nat_timeout_s(scenario, protocol) is None
        and not survives_new_address(scenario, protocol)
    )


def _of_a_kept_session(scenario: Scenario, protocol: str, schedule: Schedule) -> Iterator[Notice]:
    pause_s = schedule.longest_pause_s
    wakes_per_day = schedule.reports_per_day + schedule.keep_alives_per_day
    if schedule.times_out:
        yield caveat(
            "nat-ends-dtls-session" if PROTOCOLS[protocol].on_datagrams else "nat-ends-tls-session",
            timeout_s=nat_timeout_s(scenario, protocol),
            pause_s=pause_s,
            events=("report", "keep-alive") if schedule.keep_alives_per_day else ("report",),
        )
        return
    if trusts_an_unknown_nat(scenario, protocol, schedule):
        yield warning("nat-timeout-unknown", pause_s=pause_s)
    if scenario.usage.reconnects_per_day > wakes_per_day:
        yield warning("too-many-reconnects", wakes_per_day=wakes_per_day)
    if scenario.energy.report_mJ is not None or scenario.energy.covers == "report":
        yield warning("measured-report-is-mean")


def _of_tickets(scenario: Scenario, schedule: Schedule) -> Iterator[Notice]:
    lifetime, needed_s = (
        scenario.figure("handshake.ticket_lifetime_s"),
        schedule.between_handshakes_s,
    )
    if not ticket_table(scenario).tickets_after_full:
        yield warning("server-has-no-tickets", server=scenario.server.preset)
    elif schedule.tickets_expire:
        code = "tickets-expire" if needed_s <= LONGEST_TICKET_S else "no-ticket-lasts"
        yield warning(code, lifetime_s=lifetime.value, needed_s=needed_s)
    elif needed_s > SHORTEST_DEFAULT_TICKET_S and not lifetime.given:
        yield warning("ticket-lifetime-unknown", needed_s=needed_s)
