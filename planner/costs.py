"""The bytes, CPU time and memory of any combination in one scenario.

A search asks for many combinations that share most of their messages, so each chain, message and
flight is worked out once.
"""

from functools import cache, cached_property
from math import isnan
from operator import add
from typing import NamedTuple

from ..data.algorithms.policies import POLICIES
from ..data.notice import Notice
from ..models import memory, wire
from ..models.compute import Processor, operation_ms
from ..models.protocols import PROTOCOLS
from ..models.transports.types import Conversation, Flight, Message
from .device_models import DeviceModel, OwnBenchmarks, library_memory, peer_processor
from .network import framing_of
from .scenario import Combination, Scenario
from .scenario.tables.handshake import AS_ROOT


class Timed(NamedTuple):
    """A handshake's sums. The times are None where one of the device's operations is unknown."""

    conversation: Conversation | None
    crypto_ms: float | None
    up_B: int
    down_B: int
    operations: tuple[wire.Operation, ...]
    """The device's."""
    peer_untimed: tuple[wire.Operation, ...]
    """The peer's operations of unknown length, which count as instant."""


_Piece = tuple[Flight, int, float, tuple[wire.Operation, ...], tuple[wire.Operation, ...]]
"""Messages, their bytes, and ``crypto_ms``, ``operations`` and ``peer_untimed`` as in Timed."""

_UNKNOWN_MS = float("nan")
"""Spreads through every sum that holds it, and becomes None before anyone sees it."""


class Endpoints:
    """The device and its peer."""

    def __init__(
        self, role: str, processor: Processor, peer: Processor, server_delay_ms: float = 0
    ) -> None:
        self._server_delay_ms = server_delay_ms
        self.processor, self.peer = processor, peer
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
        device_ms = (
            crypto_ms
            + message.size_B * self.processor.byte_us / 1000
            + opens * self.processor.handshake_overhead_ms
        )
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
    footprint: memory.Footprint
    linked: tuple[wire.Operation, ...]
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
        self._chain = cache(self._build_chain)

    @cached_property
    def device(self) -> DeviceModel:
        """The device's processor, and the builds that it may have."""
        return DeviceModel(self.scenario, self._own, self._left_out)

    @cached_property
    def endpoints(self) -> Endpoints:
        """The device and its x86 peer."""
        role, delay_ms = self.scenario.device.role, self.scenario.network.server_delay_ms
        return Endpoints(role, self.device.processor, peer_processor(self.scenario), delay_ms)

    def setup(self, combination: Combination) -> wire.Setup:
        """The combination's algorithms and certificate chains."""
        auth, client_auth = combination.auth, combination.client_auth
        table = self.scenario.handshake
        client_ca = combination.client_ca or combination.ca
        return wire.Setup(
            self.catalogue[combination.kex],
            self._chain(auth, combination.ca, True) if auth else None,
            self._chain(client_auth, client_ca, False) if client_auth else None,
            table.cached and auth is not None,
            PROTOCOLS[combination.protocol].stores_server_key,
            table.psk_identity_B,
        )

    def handshake(self, combination: Combination, resumed: bool = False) -> wire.Handshake:
        """The messages of a full handshake, or of one that resumes it."""
        protocol = PROTOCOLS[combination.protocol]
        if resumed:
            with_kex = self.scenario.handshake.resume_with_kex
            framing = self.framing._replace(ticket_B=self.ticket_B(combination))
            return protocol.resumed(self.catalogue[combination.kex], framing, with_kex)
        return protocol.full(self.setup(combination), self.framing)

    def ticket_B(self, combination: Combination) -> int:
        """The server's ticket, in which it may keep the client's certificate."""
        library = self.scenario.library
        client = self.setup(combination).client if library.ticket_holds_certificate else None
        return library.ticket_B + (client.leaf.size_B if client else 0)

    def obstacle(self, combination: Combination, resumed: bool = False) -> Notice | None:
        """Why the messages cannot be sent as they are, if so. Only datagrams limit them."""
        limited = PROTOCOLS[combination.protocol].records(self.framing)[0].datagram_B
        return self.handshake(combination, resumed).obstacle if limited else None

    def timed(self, combination: Combination, resumed: bool = False) -> Timed:
        """The handshake with each end's computation."""
        return self.endpoints.timed(
            self.handshake(combination, resumed), combination.implementation
        )

    def full(self, combination: Combination) -> Full:
        """The full handshake's sums and the memory that it needs, in one pass."""
        setup, implementation = self.setup(combination), combination.implementation
        protocol, library = PROTOCOLS[combination.protocol], self.library
        timed = linked = self.endpoints.timed(protocol.full(setup, self.framing), implementation)
        if setup.cached:
            # The chain is sent in full whenever the server's has changed, and must fit then.
            uncached = protocol.full(setup._replace(cached=False), self.framing)
            linked = self.endpoints.timed(uncached, implementation)
        role = self.scenario.device.role
        footprint = memory.footprint(
            setup, role, linked.operations, implementation, library, protocol.transport == "udp"
        )
        return Full(timed, footprint, linked.operations)

    def _build_chain(self, leaf: str, root: str | None, of_server: bool) -> wire.Chain:
        table = self.scenario.handshake
        sizes_B = table.server_chain_B if of_server else table.client_chain_B
        if root is None:
            return wire.raw_key(self.catalogue[leaf], *sizes_B[:1])
        between = table.intermediates if of_server else table.client_intermediates
        return wire.build_chain(
            self.catalogue[leaf],
            self.catalogue[root],
            round(self.scenario.library.certificate_overhead_B),
            tuple(self.catalogue[root if name == AS_ROOT else name] for name in between),
            sizes_B,
            of_server and table.root_sent,
        )
