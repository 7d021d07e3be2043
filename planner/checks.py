"""What a reader must know beside a prediction, and why a value is missing."""

from collections.abc import Iterator
from functools import cache

from ..data.algorithms.cores import find_core
from ..data.algorithms.types import NO_KEX
from ..data.notice import Notice, Severity, caveat, obstacle, warning
from ..models import wire
from ..models.compute import durations
from ..models.operation_memory import needs
from ..models.protocols import PROTOCOLS
from .buffers import Buffers
from .costs import Costs, Full
from .evaluator import Session
from .fields import Prediction
from .lifetime.checks import outlives_cell, weak_cell
from .policy import deadline_notices, intermediates_of, policy_notices, roles_of, suite_notices
from .scenario import Combination

_VERBS = {
    "keygen": "key generation",
    "encaps": "encapsulation",
    "decaps": "decapsulation",
    "sign": "signing",
    "verify": "verification",
}
_LARGEST_FIELD_B = 65_535
_NOTABLE_SHARE = 0.1
_BENCHMARKED_BEFORE_THE_STANDARD = ("HQC", "SLH-DSA")
_MANY_REPEATS = 0.5
"""The share of a handshake's bytes from which retransmitting them could change a decision."""


class Checks:
    """The notices of one scenario, each worked out once for the part that it concerns."""

    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._scenario = scenario = costs.scenario
        self._of_protocol = cache(lambda protocol: tuple(self._protocol(protocol)))
        self._of_role = cache(lambda role, name: tuple(self._role(role, name)))
        self._of_operation = cache(lambda *key: tuple(self._operation(*key)))
        self._of_fields = cache(lambda *names: tuple(self._oversized(*names)))
        self._buffers = Buffers(costs)
        self._of_the_cell = (*outlives_cell(scenario), *weak_cell(scenario))
        self._of_suite = cache(lambda *key: tuple(suite_notices(scenario, *key)))

    def obstacles(
        self, combination: Combination, full: Full, session: Session | None
    ) -> Iterator[Notice]:
        """Why the combination could not work as it is set up, whatever the budget says."""
        device, table, footprint = self._scenario.device, self._scenario.handshake, full.footprint
        yield from self._of_fields(combination.kex, combination.auth, combination.client_auth)
        if device.ram_KiB and (footprint.ram_B or 0) > device.ram_KiB * 1024:
            yield obstacle("device-too-small", memory="RAM", size_KiB=device.ram_KiB)
        if device.flash_KiB and (footprint.flash_B or 0) > device.flash_KiB * 1024:
            yield obstacle("device-too-small", memory="flash", size_KiB=device.flash_KiB)
        if unsendable := self._costs.obstacle(combination):
            yield unsendable
        yield from self._buffers.obstacles(combination, full)
        if session and session.outcome.gives_up and session.outcome.advice:
            yield session.outcome.advice
        if self._costs.server.is_stated:
            yield from self._over_the_servers_limits(combination, session)
        if table.server_chain_B or table.client_chain_B:
            yield from self._undersized(combination)
        for notice in (*self._of_the_cell, *self._of_choices(combination)):
            if notice.severity is Severity.OBSTACLE:
                yield notice

    def blocks_any_algorithm(self, like: Combination) -> bool:
        """Whether the cell, the protocol or the credential is an obstacle by itself."""
        found = (*self._of_the_cell, *self._of_suite(like.protocol, like.credential))
        return any(notice.severity is Severity.OBSTACLE for notice in found)

    def _of_choices(self, combination: Combination) -> tuple[Notice, ...]:
        found = self._of_suite(combination.protocol, combination.credential)
        for role, name in roles_of(combination):
            found += self._of_role(role, name)
        found += tuple(self._costs.server.notices(combination))
        found += tuple(deadline_notices(self._scenario, combination))
        return found + self._of_protocol(combination.protocol)

    def _over_the_servers_limits(
        self, combination: Combination, session: Session | None
    ) -> Iterator[Notice]:
        server = self._costs.server.table(combination.protocol)
        if limit_B := server.max_message_B:
            sent = self._costs.handshake(combination).flights[::2]
            size_B, name = max((one.body_B, one.name) for flight in sent for one in flight)
            if size_B > limit_B:
                yield obstacle("over-server-limit", name=name, size_B=size_B, limit_B=limit_B)
        limit_s = server.handshake_timeout_s
        if limit_s and session and (time_s := session.outcome.finished_ms / 1000) > limit_s:
            yield obstacle("server-times-out", time_s=time_s, limit_s=limit_s)

    def warnings(self, combination: Combination, full: Full) -> Iterator[Notice]:
        """What to know about the algorithms and the protocol. A notice may come twice."""
        footprint, catalogue = full.footprint, self._costs.catalogue
        yield from self._of_choices(combination)
        yield from self._buffers.warnings(combination, full)
        protocol = PROTOCOLS[combination.protocol]
        is_classical = all(catalogue[name].classical for name in combination.algorithms)
        if protocol.caveat and not (protocol.standard and is_classical):
            yield warning("protocol-standing", note=protocol.caveat)
        for operation in full.linked:
            yield from self._of_operation(operation, combination.implementation)
        for algorithm, name in full.timed.peer_untimed:
            yield warning("peer-untimed", operation=_VERBS[name], name=algorithm.name)
        if not (footprint.ram_B and footprint.flash_B):
            yield from self._unknown_memory(combination)
        ca = self._scenario.library.harness_accounting and combination.ca
        if ca and footprint.heap_B == catalogue[ca].public_key_B:
            yield warning("heap-hidden", ca=ca)

    def of_session(self, row: Prediction, session: Session, signing: float) -> Iterator[Notice]:
        """What the link does, and rejection sampling, which may add the share ``signing``."""
        outcome, loss, total_B = session.outcome, session.loss, row.up_B + row.down_B
        if outcome.advice and not outcome.gives_up:
            matters = outcome.retransmitted_B >= _MANY_REPEATS * total_B
            yield outcome.advice._replace(severity=Severity.CAVEAT if matters else Severity.WARNING)
        if loss.total_p95_ms is None and (loss.total_p50_ms or not outcome.gives_up):
            yield warning("connections-give-up")
        if signing >= _NOTABLE_SHARE:
            yield warning("rejection-sampling", name=self._own_key(row.combination))

    def _own_key(self, combination: Combination) -> str | None:
        is_server = self._scenario.device.role == "server"
        return combination.auth if is_server else combination.client_auth

    def _oversized(self, kex: str, auth: str | None, client_auth: str | None) -> Iterator[Notice]:
        for name in dict.fromkeys(filter(None, (auth, client_auth, kex))):
            algorithm = self._costs.catalogue[name]
            if max(algorithm.output_B, algorithm.public_key_B * (name == kex)) > _LARGEST_FIELD_B:
                yield obstacle("field-too-long", name=name)

    def _protocol(self, protocol: str) -> Iterator[Notice]:
        """Also holds what concerns the whole scenario."""
        scenario, library = self._scenario, self._scenario.handshake.library
        for name in intermediates_of(scenario):
            yield from self._of_role("ca", name)
        for field, key in (("ram_B", "base_heap_B"), ("flash_B", "base_flash_B")):
            if getattr(scenario.library, key) is None:
                yield warning("library-size-unknown", field=field, library=library, key=key)
        is_named = scenario.figure("handshake.library").given or scenario.given.get("build")
        is_nrf91 = scenario.given.get("device") and scenario.device.preset.startswith("nrf91")
        if is_nrf91 and not is_named:
            yield caveat("tls-may-be-in-modem", library=library)
        core = find_core(scenario.device.core)
        if not (core and core.benchmarked):
            yield warning("core-not-benchmarked", core=scenario.device.core)

    def _role(self, role: str, name: str) -> Iterator[Notice]:
        algorithm = self._costs.catalogue[name]
        if algorithm is NO_KEX:
            yield warning("no-forward-secrecy")
        for one in algorithm.components:
            if one.status == "broken":
                yield warning("broken", name=one.name, note=one.note)
        yield from policy_notices(self._scenario, role, algorithm)
        if role.endswith("auth") and algorithm.stateful:
            yield warning("stateful", name=name)

    def _operation(self, operation: wire.Operation, implementation: str) -> Iterator[Notice]:
        about = {"operation": _VERBS[operation.name], "key": operation.name}
        times = durations(operation, implementation, self._costs.endpoints.processor)
        sizes = needs(operation, implementation, self._costs.library)
        for time, need in zip(times, sizes, strict=True):
            name, code = time.algorithm.name, time.algorithm.implementation(implementation)
            is_old = code.note and time.algorithm.family in _BENCHMARKED_BEFORE_THE_STANDARD
            if time.time_ms is None:
                yield warning("time-unknown", name=name, **about)
            elif time.cycles and time.source == code.source and is_old:
                yield warning("cycles-outdated", name=name)
            if need.stack_B is None:
                yield warning("stack-unknown", name=name)
            if need.code_B is None:
                yield warning("code-unknown", name=name)

    def _undersized(self, combination: Combination) -> Iterator[Notice]:
        setup = self._costs.setup(combination)
        for key, chain in (("server_chain_B", setup.server), ("client_chain_B", setup.client)):
            for one in chain.sent if chain else ():
                if one.issuer and one.size_B < one.key.public_key_B + one.issuer.output_B:
                    names = {"name": one.key.name, "issuer": one.issuer.name}
                    yield obstacle("certificate-too-small", key=key, size_B=one.size_B, **names)

    def _unknown_memory(self, combination: Combination) -> Iterator[Notice]:
        for field, name in (("ram_B", combination.kex), ("flash_B", self._own_key(combination))):
            if name and self._costs.catalogue[name].secret_key_B is None:
                yield warning("secret-key-unknown", field=field, name=name)
