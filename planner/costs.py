"""The bytes, CPU time and memory of any combination in one scenario.

A search asks for many combinations that share most of their messages, so each chain, message and
flight is worked out once.
"""

from functools import cache, cached_property
from math import isnan
from operator import add
from typing import NamedTuple

from ..data.algorithms import Algorithm
from ..data.algorithms.policies import POLICIES
from ..data.algorithms.types import NO_KEX
from ..data.notice import Notice
from ..models import fallbacks, memory, wire
from ..models.compute import Processor, operation_ms
from ..models.memory import Footprint
from ..models.protocols import PROTOCOLS, Protocol
from ..models.transports.types import Conversation, Flight, Message
from .device_models import DeviceModel, OwnBenchmarks, library_memory, peer_processor
from .network import framing_of
from .scenario import Combination, Scenario
from .scenario.tables.handshake import AS_ROOT, HandshakeTable
from .server import Server, ticket_table

Operations = tuple[wire.Operation, ...]


class Timed(NamedTuple):
    """A handshake's sums. The times are None where one of the device's operations is unknown."""

    conversation: Conversation | None
    crypto_ms: float | None
    up_B: int
    down_B: int
    operations: Operations
    """The device's."""
    peer_untimed: Operations
    """The peer's operations of unknown length, which count as instant."""


_Piece = tuple[Flight, int, float, Operations, Operations]
"""Messages, their bytes, and ``crypto_ms``, ``operations`` and ``peer_untimed`` as in Timed."""

_UNKNOWN_MS = float("nan")
"""Spreads through every sum that holds it, and becomes None before anyone sees it."""


class Endpoints:
    """The device and its peer."""

    def __init__(self, scenario: Scenario, processor: Processor) -> None:
        self.processor, self.peer = processor, peer_processor(scenario)
        self._server_delay_ms, role = scenario.network.server_delay_ms, scenario.device.role
        self._side = wire.SIDES.index(role)
        self._flight = cache(self._time_flight)
        self._message = cache(self._time_message)
        self._operation_ms = cache(operation_ms)

    def timed(self, handshake: wire.Handshake, implementation: str) -> Timed:
        """``handshake`` on a device that runs ``implementation``."""
        pieces = [self._flight(*one, implementation) for one in enumerate(handshake.flights)]
        flights, sizes_B, times_ms, own, untimed = zip(*pieces, strict=True)
        sums = sum(sizes_B[::2]), sum(sizes_B[1::2]), sum(own, ()), sum(untimed, ())
        if isnan(crypto_ms := sum(times_ms)):
            return Timed(None, None, *sums)
        return Timed(Conversation(flights, handshake.ready_after), crypto_ms, *sums)

    def _time_flight(self, index: int, flight: wire.Flight, implementation: str) -> _Piece:
        sends, opens = index % 2 == self._side, index == self._side
        whole: _Piece = ((), 0, 0.0, (), ())
        for place, message in enumerate(flight):
            piece = self._message(message, sends, opens and not place, implementation)
            whole = tuple(map(add, whole, piece))
        return whole

    def _time_message(
        self, message: wire.Message, sends: bool, opens: bool, implementation: str
    ) -> _Piece:
        """``opens`` marks the device's first message, which bears the fixed cost of a handshake."""
        own, peers = (message.before, message.after) if sends else (message.after, message.before)
        own_ms = [self._operation_ms(one, implementation, self.processor) for one in own]
        crypto_ms = sum([_UNKNOWN_MS if time_ms is None else time_ms for time_ms in own_ms], 0.0)
        bytes_ms = message.size_B * self.processor.byte_us / 1000
        device_ms = crypto_ms + bytes_ms + opens * self.processor.handshake_overhead_ms
        times = [(one, self._operation_ms(one, "fast", self.peer)) for one in peers]
        peer_ms = sum([time_ms or 0.0 for _, time_ms in times], 0.0)
        if message.name == "ServerHello" and not sends:
            peer_ms += self._server_delay_ms
        send_ms, receive_ms = (device_ms, peer_ms) if sends else (peer_ms, device_ms)
        timed = Message(message.name, message.size_B, send_ms, receive_ms)
        untimed = tuple(operation for operation, time_ms in times if time_ms is None)
        return (timed,), message.size_B, crypto_ms, own, untimed


class Full(NamedTuple):
    """What a full handshake costs before it meets a network."""

    timed: Timed
    footprint: Footprint
    linked: Operations
    """The operations that the device must be able to do."""


class Costs:
    """The models that need no network, set up for one scenario."""

    def __init__(
        self, scenario: Scenario, own: OwnBenchmarks | None = None, left_out: str = ""
    ) -> None:
        self.scenario = scenario
        self.catalogue = own.catalogue if own else scenario.catalogue
        library = scenario.library
        hash_B = max(library.hash_B, POLICIES[scenario.budget.policy].hash_B)
        self.framing = framing_of(scenario)._replace(hash_B=hash_B)
        self.library = library_memory(scenario)
        self._own, self._left_out = own, left_out
        self.server, self.tickets = Server(scenario), ticket_table(scenario).tickets_after_full
        self._chain, self._today = cache(self._build_chain), cache(self._todays_image)

    @cached_property
    def device(self) -> DeviceModel:
        """The device's processor, and the builds that it may have."""
        return DeviceModel(self.scenario, self._own, self._left_out)

    @cached_property
    def endpoints(self) -> Endpoints:
        """The device and its x86 peer."""
        return Endpoints(self.scenario, self.device.processor)

    def setup(self, combination: Combination, is_today: bool = False) -> wire.Setup:
        """The combination's algorithms, and the chains of ``[handshake]`` or ``[today]``."""
        auth, client_auth = combination.auth, combination.client_auth
        table = self._table(is_today)
        client_ca = combination.client_ca or combination.ca
        return wire.Setup(
            self.catalogue[combination.kex],
            self._chain(auth, combination.ca, True, is_today) if auth else None,
            self._chain(client_auth, client_ca, False, is_today) if client_auth else None,
            table.cached and auth is not None,
            PROTOCOLS[combination.protocol].stores_server_key,
            table.psk_identity_B,
        )

    def handshake(self, combination: Combination, resumed: bool = False) -> wire.Handshake:
        """The messages of the handshake that results with the server, or of one that resumes it."""
        protocol, setup, framing = self.negotiated(combination)
        if not resumed:
            return protocol.full(setup, framing)
        # The session names its group, so only that gets a key share.
        offer = framing.offer._replace(sends_other=False, sends_agreed=True)
        framing = framing._replace(ticket_B=self.ticket_B(combination), offer=offer)
        return protocol.resumed(setup.kex, framing, self.scenario.handshake.resume_with_kex)

    def ticket_B(self, combination: Combination) -> int:
        """The server's ticket, in which it may keep the client's certificate."""
        table = ticket_table(self.scenario)
        client = self.negotiated(combination)[1].client if table.ticket_holds_certificate else None
        size_B = table.ticket_B or self.scenario.library.ticket_B
        return size_B + (client.leaf.size_B if client else 0)

    def obstacle(self, combination: Combination, resumed: bool = False) -> Notice | None:
        """Why the messages cannot be sent as they are, if so. Only datagrams limit them."""
        limited = PROTOCOLS[combination.protocol].records(self.framing)[0].datagram_B
        return self.handshake(combination, resumed).obstacle if limited else None

    def timed(self, combination: Combination, resumed: bool = False) -> Timed:
        """The handshake with each end's computation."""
        handshake = self.handshake(combination, resumed)
        return self.endpoints.timed(handshake, combination.implementation)

    def full(self, combination: Combination) -> Full:
        """The full handshake's sums, and the memory of the image with all its fallbacks."""
        table, role = self.scenario.handshake, self.scenario.device.role
        setup, implementation = self.setup(combination), combination.implementation
        timed = self.timed(combination)
        linked, fallback = timed.operations, self._fallback(combination)
        if setup.cached or fallback or table.keeps_today:
            linked = self._operations(combination, setup)
        if fallback:
            linked += fallbacks.kex_operations(fallback, role)
        today = self._today(implementation) if table.keeps_today else None
        linked += today[1] if today else ()
        footprint = self._footprint(combination, setup, linked)
        if fallback and table.fallback_share:
            footprint = fallbacks.with_second_share(footprint, fallback)
        if today:
            protocol_B = self._adds_version(combination) * self.scenario.library.tls12_flash_B
            footprint = fallbacks.with_todays_handshake(
                footprint, setup, today[0], today[2], role, protocol_B
            )
        return Full(timed, footprint, linked)

    def _table(self, is_today: bool) -> HandshakeTable:
        return self.scenario.today if is_today else self.scenario.handshake

    def _fallback(self, combination: Combination) -> Algorithm | None:
        name = self.scenario.handshake.fallback_kex
        is_other = name not in (None, NO_KEX.name, combination.kex)
        return self.catalogue[name] if name and is_other else None

    def _adds_version(self, combination: Combination) -> bool:
        versions = {PROTOCOLS[one.protocol].is_13 for one in (combination, self.server.today)}
        return self.scenario.handshake.keeps_today and len(versions) > 1

    def negotiated(self, combination: Combination) -> tuple[Protocol, wire.Setup, wire.Framing]:
        """What the two ends agree on, and what else ClientHello offers."""
        table, asked = self.scenario.handshake, PROTOCOLS[combination.protocol]
        if not (table.fallback_kex or table.keeps_today):
            return asked, self.setup(combination), self.framing
        agreed = self.server.agreed(combination) or combination
        setup = self.setup(agreed, is_today=agreed._replace(kex=combination.kex) != combination)
        if agreed.kex == combination.kex:
            offer = wire.Offer(self._fallback(combination), table.fallback_share and asked.is_13)
        else:
            has_share = table.fallback_share and agreed.kex == table.fallback_kex
            is_sent = has_share or not setup.kex.components
            offer = wire.Offer(self.catalogue[combination.kex], asked.is_13, is_sent)
        offer = offer._replace(older_version=self._adds_version(combination))
        return PROTOCOLS[agreed.protocol], setup, self.framing._replace(offer=offer)

    def _operations(self, combination: Combination, setup: wire.Setup) -> Operations:
        """A cached chain is sent in full whenever it has changed, and must be checked then."""
        handshake = PROTOCOLS[combination.protocol].full(setup._replace(cached=False), self.framing)
        return self.endpoints.timed(handshake, combination.implementation).operations

    def _footprint(self, of: Combination, setup: wire.Setup, linked: Operations) -> Footprint:
        role, on_datagrams = self.scenario.device.role, PROTOCOLS[of.protocol].on_datagrams
        return memory.footprint(setup, role, linked, of.implementation, self.library, on_datagrams)

    def _todays_image(self, implementation: str) -> tuple[wire.Setup, Operations, Footprint]:
        today = self.server.today._replace(implementation=implementation)
        setup = self.setup(today, is_today=True)
        operations = self._operations(today, setup)
        return setup, operations, self._footprint(today, setup, operations)

    def _build_chain(self, leaf: str, root: str | None, of_server: bool, today: bool) -> wire.Chain:
        table, catalogue = self._table(today), self.catalogue
        sizes_B = table.server_chain_B if of_server else table.client_chain_B
        if root is None:
            return wire.raw_key(catalogue[leaf], *sizes_B[:1])
        between = table.intermediates if of_server else table.client_intermediates
        issuers = tuple(catalogue[root if name == AS_ROOT else name] for name in between)
        overhead_B = round(self.scenario.library.certificate_overhead_B)
        keys = catalogue[leaf], catalogue[root]
        return wire.build_chain(*keys, overhead_B, issuers, sizes_B, of_server and table.root_sent)
