"""What a product does all day: handshakes, reports and keep-alives, as radio and CPU see them."""

from collections.abc import Iterable
from operator import add
from typing import Any, NamedTuple

from ...data.notice import Notice
from ...models.applications import APPLICATIONS, Dialogue, Turn
from ...models.battery import DAYS_PER_YEAR
from ...models.daily_use import Activities
from ...models.energy import Activity, blend
from ...models.protocols import PROTOCOLS
from ...models.sessions import KeptSession, Schedule, schedule
from ...models.transports.types import Conversation, Message
from ..evaluator import Evaluator, Session
from ..network import framing_of
from ..scenario import Scenario
from ..server import ticket_table

_BARE_HANDSHAKE = Conversation(((Message("", 1),), (Message("", 1),), (Message("", 1),)), 2)
_UPDATE_REQUEST_B, _UPDATE_BLOCK_B = 60, {False: 16_384, True: 1024}
"""By whether datagrams carry it: a full TLS record, or CoAP's largest block."""


class Exchanges:
    """An application's turns on one transport. Activities are the client's until ``seen``."""

    def __init__(self, evaluator: Evaluator, protocol: str, dialogue: Dialogue) -> None:
        scenario = evaluator.scenario
        self._is_client = scenario.device.role == "client"
        self._overhead_ms = scenario.device.handshake_overhead_ms
        self._ms_per_B = scenario.device.byte_us / 1000
        self._evaluator, self._protocol = evaluator, protocol
        self._records = PROTOCOLS[protocol].records(framing_of(scenario))
        self.report = self.seen(*_total(map(self._in_open_session, dialogue.report)))
        self.keep_alive = self.seen(*self._in_open_session(dialogue.keep_alive))
        first, *later = dialogue.report
        others = map(self._in_open_session, (*dialogue.opening, *later))
        self._beyond_short_turn = _total([self._first_turn(first, dialogue.unanswered_B), *others])
        self.updates = self._updates(scenario) if scenario.update.bootloader else None

    def _updates(self, scenario: Scenario) -> tuple[float, Activity]:
        """How many there are in a day, and one of them. It comes in blocks, in an open session."""
        update, block_B = scenario.update, _UPDATE_BLOCK_B[PROTOCOLS[self._protocol].on_datagrams]
        size_B = update.loader.download_B(update.parts(scenario.catalogue), update.image_B)
        sizes_B = (_UPDATE_REQUEST_B, block_B)[:: 1 if self._is_client else -1]
        block = self.seen(*self._in_open_session(Turn(*sizes_B)))
        whole = Activity._make(one * size_B / block_B for one in block)
        per_day = (update.per_year or 0) / DAYS_PER_YEAR
        return per_day, whole._replace(cpu_ms=self._ms_per_B * size_B)

    def of(self, session: Session) -> tuple[Activity, Activity]:
        """The handshake, and the whole connection: connect, handshake, one report and close."""
        outcome, loss = session.outcome, session.loss
        tls_B = outcome.handshake_traffic.up_B + outcome.handshake_traffic.down_B
        cpu_ms = session.crypto_ms + self._overhead_ms + self._ms_per_B * tls_B
        both = (outcome.connect_ms + loss.mean_delay_ms, cpu_ms, *loss.mean_extra_traffic)
        handshake = (outcome.finished_ms, 0.0, *outcome.handshake_traffic)
        connection = (outcome.response_ms, 0.0, *outcome.traffic)
        return (
            self.seen(*map(add, both, handshake)),
            self.seen(*_total([both, connection, self._beyond_short_turn])),
        )

    def least_connection(self, ready_ms: Any, cpu_ms: Any, up_B: Any, down_B: Any) -> Activity:
        """A lower bound on a connection, from bounds on its handshake. They may be arrays."""
        more_ms, _, more_up_B, more_down_B, _, _ = self._beyond_short_turn
        duration_ms = ready_ms + self._evaluator.link.rtt_ms + more_ms
        return self.seen(duration_ms, cpu_ms, up_B + more_up_B, down_B + more_down_B, 0, 0)

    def seen(
        self, duration_ms: float, cpu_ms: float, up_B: float, down_B: float, up: float, down: float
    ) -> Activity:
        """Traffic by direction, as what the device sends and receives."""
        if self._is_client:
            return Activity(duration_ms, cpu_ms, up_B, down_B, up, down)
        return Activity(duration_ms, cpu_ms, down_B, up_B, down, up)

    def _first_turn(self, turn: Turn, unanswered_B: tuple[int, int]) -> Activity:
        """What the real request and reply, and the close, add to a handshake with short ones."""
        link, (client, server) = self._evaluator.link, self._records
        request_B = client.size_B(turn.request_B) or client.protected_B
        request_B += client.size_B(unanswered_B[0])
        reply_B = server.size_B(turn.reply_B) + server.size_B(unanswered_B[1])
        short = self._evaluator.run(self._protocol, _BARE_HANDSHAKE)
        real = self._evaluator.run(
            self._protocol, Conversation(*_BARE_HANDSHAKE[:2], request_B, reply_B)
        )
        # Loss repeats the packets that follow the handshake, each after about a round trip.
        repeats = 1 / (1 - min(link.loss_pct, 99) / 100) - 1
        after = [a - b for a, b in zip(real.traffic, real.handshake_traffic, strict=True)]
        traffic = [
            a - b + repeats * later
            for a, b, later in zip(real.traffic, short.traffic, after, strict=True)
        ]
        # A transport that takes a round trip to connect takes one to close.
        round_trips = bool(real.connect_ms) + repeats * (after[2] + after[3])
        more_ms = real.response_ms - short.response_ms + round_trips * link.rtt_ms
        return Activity(more_ms, 0.0, *traffic)

    def _in_open_session(self, turn: Turn) -> Activity:
        client, server = self._records
        request_B, reply_B = client.size_B(turn.request_B), server.size_B(turn.reply_B)
        time_ms, traffic = self._evaluator.exchange(self._protocol, request_B, reply_B)
        return Activity(turn.times * time_ms, 0.0, *[turn.times * one for one in traffic])


def _total(activities: Iterable[tuple[float, ...]]) -> Activity:
    return Activity._make(map(sum, zip(*activities, strict=True)))


class Routine(NamedTuple):
    """How often each event comes, what a report and a keep-alive take, and the notices on them."""

    schedule: Schedule
    exchanges: Exchanges
    notices: tuple[Notice, ...]

    @property
    def resumes(self) -> bool:
        """Whether any handshake resumes from a ticket."""
        return self.schedule.full_share < 1

    def activities(self, full: Session, resumed: Session | None) -> Activities:
        """Each kind of event, with these handshakes."""
        exchanges = self.exchanges
        handshake, connection = exchanges.of(full)
        if resumed is not None:
            connection = blend(connection, exchanges.of(resumed)[1], self.schedule.full_share)
        return Activities(handshake, connection, exchanges.report, exchanges.keep_alive)


def survives_new_address(scenario: Scenario, protocol: str) -> bool:
    """Whether the session outlives the NAT's memory of it."""
    return PROTOCOLS[protocol].survives_new_address(framing_of(scenario))


def nat_timeout_key(protocol: str) -> str:
    """The key that holds the NAT's timeout for the protocol's transport."""
    return (
        "network.nat_timeout_s" if PROTOCOLS[protocol].on_datagrams else "network.tcp_nat_timeout_s"
    )


def nat_timeout_s(scenario: Scenario, protocol: str) -> float | None:
    """After how long a pause the NAT ends a session. None for never."""
    if survives_new_address(scenario, protocol):
        return None
    network = scenario.network
    return (
        None if PROTOCOLS[protocol].on_datagrams else network.tcp_nat_timeout_s
    ) or network.nat_timeout_s


def schedule_of(scenario: Scenario, protocol: str) -> Schedule:
    """The day's reports, keep-alives and handshakes."""
    usage = scenario.usage
    kept = KeptSession(
        usage.keep_alive_s, nat_timeout_s(scenario, protocol), usage.reconnects_per_day, usage.years
    )
    return schedule(
        usage.reports_per_day,
        kept if usage.keeps_session else None,
        usage.full_handshake_every if ticket_table(scenario).tickets_after_full else 1,
        scenario.handshake.ticket_lifetime_s,
    )


def dialogue_of(scenario: Scenario, protocol: str) -> Dialogue:
    """What the application sends."""
    usage = scenario.usage
    frame = APPLICATIONS[usage.application]
    return frame(usage.payload_B, usage.reply_B, usage.topic_B, PROTOCOLS[protocol].on_datagrams)
