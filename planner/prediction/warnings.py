"""What a reader must know beside a prediction, and why a value is missing."""

from collections.abc import Iterator
from functools import cache

from ...data.algorithms import Algorithm
from ...data.algorithms.cores import find_core
from ...data.algorithms.types import NO_KEX
from ...models import wire
from ...models.compute import durations
from ...models.memory import Footprint
from ...models.operation_memory import needs
from ...models.protocols import PROTOCOLS
from ..costs import Costs, Full
from ..device_models import heap_of_release_B
from ..lifetime.activity import Session
from ..lifetime.warnings import outlives_cell
from ..policy import allows_protocol, intermediates_of, objection_to, roles_of
from ..ranges.uncertainty import Uncertainty
from ..scenario import Combination

_VERBS = {
    "keygen": "key generation",
    "encaps": "encapsulation",
    "decaps": "decapsulation",
    "sign": "signing",
    "verify": "verification",
}
_NOTABLE_HEAP_B = 5000
_LARGEST_FIELD_B = 65_535
_NOTABLE_SHARE = 0.1


class Warnings:
    """Warnings for one scenario, each worked out once for the part that it concerns."""

    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._scenario = scenario = costs.scenario
        self._of_protocol = cache(lambda protocol: tuple(self._protocol(protocol)))
        self._of_role = cache(lambda role, name: tuple(self._role(role, name)))
        self._of_operation = cache(lambda *key: tuple(self._operation(*key)))
        self._of_fields = cache(lambda *names: tuple(self._oversized(*names)))
        self._ram_B = (scenario.device.ram_KiB or float("inf")) * 1024
        self._flash_B = (scenario.device.flash_KiB or float("inf")) * 1024
        limit_s = scenario.budget.handshake_s if scenario.device.role == "server" else None
        self._server_limit_ms = (limit_s or float("inf")) * 1000
        self._of_the_cell = tuple(outlives_cell(scenario))
        self._has_sizes = scenario.handshake.server_chain_B or scenario.handshake.client_chain_B

    def of(self, combination: Combination, full: Full) -> dict[str, None]:
        """The combination's warnings, in order and each once."""
        timed, footprint, linked = full
        found: tuple[str, ...] = ()
        for role, name in roles_of(combination):
            found += self._of_role(role, name)
        protocol, catalogue = PROTOCOLS[combination.protocol], self._costs.catalogue
        if protocol.caveat and not (
            protocol.standard and all(catalogue[name].classical for name in combination.algorithms)
        ):
            found += (protocol.caveat,)
        found += self._of_protocol(combination.protocol)
        for operation in linked:
            found += self._of_operation(operation, combination.implementation)
        for algorithm, name in timed.peer_untimed:
            found += (f"The peer's {_VERBS[name]} with {algorithm.name} is taken as instant.",)
        if not (footprint.ram_B and footprint.flash_B):
            found += tuple(self._unknown_memory(combination))
        if self._scenario.library.harness_accounting and combination.ca:
            found += tuple(self._hidden_heap(combination.ca, footprint))
        return dict.fromkeys(found)

    def of_session(self, session: Session) -> tuple[str, ...]:
        """What the link does to a handshake beyond slowing it."""
        outcome, loss = session.outcome, session.loss
        found: tuple[str, ...] = ()
        if outcome.advice and not outcome.gives_up:
            found += (outcome.advice,)
        if loss.total_p95_ms is None and (loss.total_p50_ms or not outcome.gives_up):
            found += ("Over 5% of connections give up at this loss, so total_p95_ms is unknown.",)
        if outcome.connect_ms + outcome.finished_ms > self._server_limit_ms:
            found += (
                "budget.handshake_s bounds the time until the client may send. The device, as "
                "server, finishes after that limit: see finished_ms.",
            )
        return found

    def of_signing(self, combination: Combination, time: Uncertainty | None) -> tuple[str, ...]:
        """A warning where chance in signing can lengthen a handshake notably."""
        if time is None or time.above.signing < _NOTABLE_SHARE:
            return ()
        is_server = self._scenario.device.role == "server"
        return (
            f"{combination.auth if is_server else combination.client_auth} uses rejection "
            "sampling. The times use its mean, and their ranges hold the slower signatures.",
        )

    def obstacles(
        self, combination: Combination, footprint: Footprint, session: Session | None
    ) -> list[str]:
        """Why the combination could not work as it is set up, whatever the budget says."""
        device = self._scenario.device
        found = list(self._of_fields(combination.kex, combination.auth, combination.client_auth))
        if (footprint.ram_B or 0) > self._ram_B:
            found.append(f"TLS needs more than the device's {device.ram_KiB:,.0f} KiB of RAM.")
        if (footprint.flash_B or 0) > self._flash_B:
            found.append(f"TLS needs more than the device's {device.flash_KiB:,.0f} KiB of flash.")
        if unsendable := self._costs.obstacle(combination):
            found.append(unsendable)
        if session and session.outcome.gives_up:
            found.append(session.outcome.advice)
        if self._has_sizes:
            found += self._undersized(combination)
        found += self._of_the_cell
        return found

    def _oversized(self, kex: str, auth: str | None, client_auth: str | None) -> Iterator[str]:
        roles = {name: "auth" for name in (auth, client_auth) if name} | {kex: "kex"}
        for name, role in roles.items():
            if _field_B(self._costs.catalogue[name], role) > _LARGEST_FIELD_B:
                yield f"{name} does not fit TLS as it stands, whose fields end at 65,535 B."

    def _protocol(self, protocol: str) -> Iterator[str]:
        """Also holds what concerns the whole scenario."""
        scenario = self._scenario
        for name in intermediates_of(scenario):
            yield from self._of_role("ca", name)
        if not allows_protocol(scenario.budget, protocol):
            yield f"Policy {scenario.budget.policy} does not allow {PROTOCOLS[protocol].label}."
        for field, key in (("ram_B", "base_heap_B"), ("flash_B", "base_flash_B")):
            if getattr(scenario.library, key) is None:
                library = scenario.handshake.library
                yield f"{field} is unknown: {library} has no {key}. Give it in [library]."
        core = find_core(scenario.device.core)
        if not (core and core.benchmarked):
            yield (
                f"The core is a {scenario.device.core}. Using a Cortex-M's values for its memory, "
                "and for cycles where it has no timing of its own."
            )

    def _role(self, role: str, name: str) -> Iterator[str]:
        algorithm = self._costs.catalogue[name]
        budget = self._scenario.budget
        if algorithm is NO_KEX:
            yield "kex = none has no forward secrecy: a leaked key also opens past traffic."
        broken = [one for one in algorithm.components if one.status == "broken"]
        yield from (f"{one.name} is broken. {one.note}".rstrip() for one in broken)
        if objection := objection_to(budget, role, algorithm):
            yield f"Policy {budget.policy} does not allow {name}, which {objection}."
        if role.endswith("auth") and algorithm.stateful:
            yield f"{name} is stateful: a key that loses count of its handshakes can be forged."

    def _operation(self, operation: wire.Operation, implementation: str) -> Iterator[str]:
        verb = _VERBS[operation.name]
        more_B = heap_of_release_B(self._scenario, operation, implementation)
        if more_B > _NOTABLE_HEAP_B:
            yield (
                f"ram_B is that of a development build. The release needs {more_B / 1000:.0f} kB "
                f'more for {verb} with {operation.algorithm.name}: set library = "wolfssl-5.9.4".'
            )
        times = durations(operation, implementation, self._costs.endpoints.processor)
        sizes = needs(operation, implementation, self._costs.library)
        for (part, time_ms, _, source, _, cycles), need in zip(times, sizes, strict=True):
            code = part.implementation(implementation)
            remedy = f'in [algorithms."{part.name}"].'
            if time_ms is None:
                yield (
                    f"The time of {verb} with {part.name} is unknown, and so is any value that "
                    f"needs it. Give {operation.name}_cycles {remedy}"
                )
            elif cycles and source == code.source and code.note.startswith("Of an older"):
                yield f"The cycles of {part.name} are those of an older specification."
            if need.stack_B is None:
                yield f"ram_B is unknown: {part.name} has no stack size. Give stack_B {remedy}"
            if need.code_B is None:
                yield f"flash_B is unknown: {part.name} has no code size. Give code_B {remedy}"

    def _undersized(self, combination: Combination) -> Iterator[str]:
        setup = self._costs.setup(combination)
        for key, chain in (("server_chain_B", setup.server), ("client_chain_B", setup.client)):
            for one in chain.sent if chain else ():
                if one.issuer and one.size_B < one.key.public_key_B + one.issuer.output_B:
                    yield (
                        f"{key}: {one.size_B:,} B cannot hold a key of {one.key.name} and a "
                        f"signature of {one.issuer.name}. Check the sizes and the algorithms."
                    )

    def _unknown_memory(self, combination: Combination) -> Iterator[str]:
        device = self._scenario.device
        own_key = combination.auth if device.role == "server" else combination.client_auth
        for field, name in (("ram_B", combination.kex), ("flash_B", own_key)):
            if name and self._costs.catalogue[name].secret_key_B is None:
                yield (
                    f"{field} is unknown: {name} has no size for its secret key. "
                    f'Give secret_key_B in [algorithms."{name}"].'
                )

    def _hidden_heap(self, ca: str, footprint: Footprint) -> Iterator[str]:
        if footprint.heap_B == self._costs.catalogue[ca].public_key_B:
            yield (
                f"ram_B counts the key of {ca} and the stack, as the paper does. It recorded no "
                "heap beside that key, so a real device needs more."
            )


def _field_B(algorithm: Algorithm, role: str) -> int:
    """The longest thing that goes behind a length of two bytes."""
    return max(algorithm.output_B, algorithm.public_key_B if role == "kex" else 0)
