"""From a scenario and a combination to bytes, memory and times. Only this runs a transport."""

from dataclasses import fields
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..data.combination import Combination
from ..models.memory import Footprint
from ..models.protocols import PROTOCOLS
from ..models.transports.datagram import DatagramPath, DatagramSimulator
from ..models.transports.tcp import NetworkPath, TcpStack, simulator_for
from ..models.transports.types import (
    Conversation,
    Event,
    Link,
    LossOutcome,
    Outcome,
    Traffic,
    Transport,
)
from .costs import Costs, Timed
from .device_models import OwnBenchmarks
from .fields import VALUES
from .network import framing_of, link_of
from .scenario import Scenario

_LINUX = TcpStack()
_STACK_KEYS = [one.name for one in fields(TcpStack) if one.name != "packet_ms"]


class Session(NamedTuple):
    """A handshake on a link: without loss, and what loss adds to it."""

    outcome: Outcome
    loss: LossOutcome
    crypto_ms: float

    def times(self, role: str) -> dict[str, float | None]:
        """The fields of a prediction. A server is done when it has checked the last flight."""
        found = self.outcome._asdict() | self.loss._asdict() | {"crypto_ms": self.crypto_ms}
        for name in filter(found.get, ("total_p50_ms", "total_p95_ms") * (role == "server")):
            found[name] = found[name] + found["finished_ms"] - found["ready_ms"]
        return {name: value for name, value in found.items() if name in VALUES}


class Evaluator:
    """One scenario on one link. It caches its work, so keep one for many combinations.

    ``link`` replaces the scenario's link, and ``own`` the catalogue's benchmarks.
    """

    def __init__(
        self, scenario: Scenario, link: Link | None = None, own: OwnBenchmarks | None = None
    ) -> None:
        self.scenario, self.link, self.own = scenario, link or link_of(scenario), own
        self._transport = cache(self._transport_of)

    @cached_property
    def costs(self) -> Costs:
        """The messages, CPU time and memory, which no link changes."""
        return Costs(self.scenario, self.own)

    def on(self, link: Link) -> "Evaluator":
        """The same scenario on another link."""
        other = Evaluator(self.scenario, link, self.own)
        other.costs = self.costs
        return other

    def value(self, combination: Combination, field: str) -> float | None:
        """One value, with no more work than it needs. None where it is unknown.

        ``field`` is a field of ``Footprint``, ``Timed``, ``Outcome`` or ``LossOutcome``.
        """
        source: object
        if field in Footprint._fields:
            source = self.costs.full(combination).footprint
        elif field in Timed._fields:
            source = self.costs.timed(combination)
        elif hasattr(Outcome, field):
            source = self.outcome(combination)
        else:
            conversation = self.costs.timed(combination).conversation
            source = conversation and self.under_loss(combination.protocol, conversation)
        value: float | None = None if source is None else getattr(source, field)
        return value

    def outcome(self, combination: Combination, *sizes_B: int) -> Outcome | None:
        """The full handshake without loss, then a request and a reply of ``sizes_B``, if given."""
        found = self.costs.timed(combination).conversation
        return found and self.run(combination.protocol, Conversation(*found[:2], *sizes_B))

    def session(
        self, combination: Combination, resumed: bool = False, timed: Timed | None = None
    ) -> Session | None:
        """The handshake as the product runs it. Pass ``timed`` if you already have it."""
        conversation, crypto_ms = (timed or self.costs.timed(combination, resumed))[:2]
        if conversation is None or crypto_ms is None:
            return None
        protocol, reply_B, tickets = combination.protocol, conversation.reply_B, self.costs.tickets
        if self.scenario.usage.full_handshake_every > 1 and tickets:
            # Tickets for the next handshake come with the first reply, even if they then expire.
            ticket_B = self.costs.ticket_B(combination)
            each_B = PROTOCOLS[protocol].ticket_message_B(ticket_B, self.costs.framing)
            reply_B += each_B * (1 if resumed else tickets)
        conversation = conversation._replace(reply_B=reply_B)
        outcome = self.run(protocol, conversation)
        return Session(outcome, self.under_loss(protocol, conversation), crypto_ms)

    def timeline(self, combination: Combination, resumed: bool = False) -> list[Event]:
        """Every packet, message, computation and stall. Empty where the times are unknown."""
        conversation = self.costs.timed(combination, resumed).conversation
        return self._transport(combination.protocol).timeline(conversation) if conversation else []

    def run(self, protocol: str, conversation: Conversation) -> Outcome:
        """Any conversation on the protocol's transport, without loss."""
        return self._transport(protocol).run(conversation)

    def under_loss(self, protocol: str, conversation: Conversation) -> LossOutcome:
        """What the link's loss does to a conversation."""
        return self._transport(protocol).under_loss(conversation)

    def least_ms(self, protocol: str, conversation: Conversation) -> float:
        """A lower bound on connect plus ``ready_ms``, which needs no simulation."""
        return self._transport(protocol).least_ms(conversation)

    def least_p95_delay_ms(self, protocol: str, conversation: Conversation) -> float:
        """A lower bound on what loss adds to ``total_p95_ms``."""
        return self._transport(protocol).least_p95_delay_ms(conversation)

    def exchange(self, protocol: str, request_B: int, reply_B: int) -> tuple[float, Traffic]:
        """The time and traffic of one request and its reply in an open session."""
        return self._transport(protocol).exchange(request_B, reply_B)

    def _transport_of(self, protocol: str) -> Transport:
        scenario, device = self.scenario, self.scenario.device
        in_order = 1 if device.role == "client" else -1
        if not PROTOCOLS[protocol].on_datagrams:
            client, server = (stack_of(scenario), _LINUX)[::in_order]
            window = scenario.tcp.server_initial_window_segments
            return _shared(NetworkPath(self.link, client, server, window))
        framing, rto_ms = framing_of(scenario), scenario.dtls.initial_rto_ms
        up, down = PROTOCOLS[protocol].records(framing)
        client_ms, server_ms = (device.packet_ms, 0.0)[::in_order]
        added_B, packet_ms = (up.protected_B, down.protected_B), (client_ms, server_ms)
        return _shared(DatagramPath(self.link, framing.datagram_B, rto_ms, added_B, packet_ms))


def stack_of(scenario: Scenario) -> TcpStack:
    """The device's TCP."""
    tcp = scenario.tcp
    values = {name: getattr(tcp, name) for name in _STACK_KEYS}
    values["send_buffer_B"] = tcp.send_buffer_B or tcp.send_buffer_segments * tcp.mss_B
    return TcpStack(**values, packet_ms=scenario.device.packet_ms)


@lru_cache(maxsize=64)
def _shared(path: NetworkPath | DatagramPath) -> Transport:
    """A plan's rows, and variations of a scenario, mostly have one path. They share its trials."""
    return DatagramSimulator(path) if isinstance(path, DatagramPath) else simulator_for(path)
