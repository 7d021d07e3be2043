"""The uncertainty of a handshake's bytes, and of RAM and flash."""

from functools import cache
from typing import NamedTuple

from ...data.algorithms.basis import Basis
from ...data.evidence import Grade
from ...models.operation_memory import needs
from ...models.wire import Operation
from ..costs import Costs, Full
from ..scenario import Combination, is_stated, plausible_factors
from .builds import BuildUncertainty
from .measured_errors import MeasuredError, stored_scores
from .uncertainty import EXACT, Spread, Uncertainty, combined, on_grid

BYTES = MeasuredError(("openssl-bytes", "wolfssl-zephyr-bytes"))
RAM = MeasuredError(("unseen-rw612-ram", "wolfssl-x86-heap", "mbedtls-memory"), 25)
"""Only builds that no constant was fitted to, as a user's is."""
MEASURED_RAM = MeasuredError(("rw612-ram",), 5)
PQM4_RAM = MeasuredError(("rw612-ram-pqm4",), 15)
CODE = MeasuredError(("rw612-flash-emulated",), 15)
PQM4_CODE = MeasuredError(("rw612-flash-pqm4",), 15)

_FIRMEST_FIRST = (Basis.OWN, Basis.THIS_BUILD, Basis.EMULATED, Basis.PQM4)
_STEPS = 8
"""Of the grid for bytes, in each doubling."""

# Judgements. The bundled sets of certificates take 150 to 520 B beyond key and signature, and
# public CAs add more. A ClientHello grows with its server name and its lists.
_CERTIFICATE_OVERHEAD_B = (150, 1000)
_OF_A_HELLO = (0.8, 1.5)
_WITH_HEADERS = 1.2
_OF_BASE_FLASH = (0.75, 1.5)
_OF_ASSUMED_BASE = (0.5, 2.0)


class CertificateSpreads(NamedTuple):
    """In bytes, from the certificates whose sizes are guessed."""

    up: Spread
    down: Spread
    both: Spread


class SizeUncertainty:
    """For one scenario. The measured errors leave out the rows of the board ``left_out``."""

    def __init__(self, costs: Costs, builds: BuildUncertainty, left_out: str) -> None:
        self._builds = builds
        self._costs, self._scenario, self._left_out = costs, costs.scenario, left_out
        self._of_hello_B = self._of_library("client_hello_B", _OF_A_HELLO)
        self._certificates: dict[tuple[str, str, bool], CertificateSpreads] = {}
        self._hellos: dict[tuple[object, ...], Spread] = {}
        self._memory_rank = cache(self._rank_memory)
        self._of_sent, self._of_ram = cache(self._sent), cache(self._ram)
        self._of_flash = cache(self._flash)

    def of_certificates(self, combination: Combination) -> CertificateSpreads:
        """The same for all algorithms, as only the bytes around key and signature are guessed."""
        key = (combination.protocol, combination.credential, combination.client_auth is None)
        if key not in self._certificates:
            self._certificates[key] = self._guessed_sizes(combination)
        return self._certificates[key]

    def of_first_hello(self, combination: Combination) -> Spread:
        """In DTLS 1.3, a ClientHello that just fits its datagram sends its key share twice."""
        protocol, setup, framing = self._costs.negotiated(combination)
        if protocol.transport != "udp":
            return EXACT
        key = (protocol.name, setup.kex, framing.offer, combination.credential)
        if key not in self._hellos:
            below_B, above_B = self._of_hello_B
            shorter_B, now_B, longer_B = (
                protocol.full(setup, framing._replace(client_hello_B=size_B))
                .flights[0][0]
                .parts.keys_B
                for size_B in (framing.client_hello_B + more_B for more_B in (-below_B, 0, above_B))
            )
            self._hellos[key] = Spread(now_B - longer_B, shorter_B - now_B).times(_WITH_HEADERS)
        return self._hellos[key]

    def of(
        self, full: Full, implementation: str, sizes: CertificateSpreads, jump_B: Spread
    ) -> dict[str, Uncertainty]:
        """The uncertainty in each size that is known. Sizes are rounded, so that rows share it."""
        timed, footprint, linked = full.timed, full.footprint, full.linked
        ram_B, flash_B, code_B = footprint.ram_B, footprint.flash_B, footprint.code_B
        weakest = max([self._memory_rank(one, implementation) for one in linked], default=0)
        basis = _FIRMEST_FIRST[weakest]
        found = {
            "up_B": self._of_sent(
                on_grid(timed.up_B, _STEPS), combined(sizes.up, jump_B), self._of_hello_B
            ),
            "down_B": self._of_sent(on_grid(timed.down_B, _STEPS), sizes.down, EXACT),
        }
        ram_by_key, flash_by_key = self._builds.of_memory(linked, implementation).values()
        if ram_B == flash_B == 0:
            found |= dict.fromkeys(("ram_B", "flash_B"), Uncertainty.of())
        if ram_B:
            of_build = _rounded(combined(*ram_by_key, self._builds.of_buffers(full)))
            found["ram_B"] = self._of_ram(on_grid(ram_B, _STEPS), sizes.both, basis, of_build)
        if flash_B:
            code_share = round((code_B or 0) / flash_B, 2)
            flash = on_grid(flash_B, _STEPS)
            of_build = _rounded(combined(*flash_by_key))
            found["flash_B"] = self._of_flash(flash, code_share, sizes.both, basis, of_build)
        return found

    def least_flash_above_B(self) -> float:
        """Every range of flash reaches this far above its value, however that was rounded."""
        return self._of_library("base_flash_B", _OF_BASE_FLASH).above * float(2 ** (-1 / _STEPS))

    def _sent(self, value_B: float, sizes_B: Spread, hello_B: Spread) -> Uncertainty:
        return _in_bytes(value_B, sizes_B, BYTES.spread(self._left_out), hello_B)

    def _ram(self, ram_B: float, sizes_B: Spread, basis: Basis, build_B: Spread) -> Uncertainty:
        boards = [
            one["board"] for one in stored_scores() if one["dataset"] in MEASURED_RAM.datasets
        ]
        measured = is_stated(self._scenario.figure("library.base_heap_B")) or (
            self._scenario.device.preset in boards and basis is Basis.THIS_BUILD
        )
        of_own_code = MEASURED_RAM if measured else RAM
        model = (PQM4_RAM if basis is Basis.PQM4 else of_own_code).spread(self._left_out)
        # A fixed buffer takes its size, whatever the model's error.
        model = model.times(max(1 - self._costs.library.buffers.fixed_B / ram_B, 0))
        return _in_bytes(
            ram_B, sizes_B, model, self._of_library("base_heap_B", (1.0, 1.0)), build_B
        )

    def _flash(
        self, flash_B: float, code_share: float, sizes_B: Spread, basis: Basis, build_B: Spread
    ) -> Uncertainty:
        code = (PQM4_CODE if basis is Basis.PQM4 else CODE).spread(self._left_out)
        base_B = self._of_library("base_flash_B", _OF_BASE_FLASH)
        return _in_bytes(flash_B, sizes_B, code.times(code_share), base_B, build_B)

    def _of_library(self, name: str, factors: tuple[float, float]) -> Spread:
        key = f"library.{name}"
        graded = self._scenario.figure(key)
        if name.startswith("base_") and graded.evidence is Grade.ASSUMED:
            factors = _OF_ASSUMED_BASE
        spread = Spread.of_factors(*plausible_factors(self._scenario, key, factors))
        return spread.times(graded.value or 0)

    def _guessed_sizes(self, combination: Combination) -> CertificateSpreads:
        setup, table = self._costs.setup(combination), self._scenario.handshake
        overhead_B = self._scenario.library.certificate_overhead_B or 1
        least_B, most_B = _CERTIFICATE_OVERHEAD_B
        factors = (min(least_B / overhead_B, 1), max(most_B / overhead_B, 1))
        each = self._of_library("certificate_overhead_B", factors)
        server = None if setup.cached or setup.server_key_stored else setup.server
        up, down = (
            max(len(chain.sent) - len(given_B), 0) if chain and chain.root else 0
            for chain, given_B in (
                (setup.client, table.client_chain_B),
                (server, table.server_chain_B),
            )
        )
        return CertificateSpreads(each.times(up), each.times(down), each.times(up + down))

    def _rank_memory(self, operation: Operation, implementation: str) -> int:
        """The place of its weakest basis. A library that links pqm4's code has no stand-in."""
        found = needs(operation, implementation, self._costs.library)
        rank = max([_FIRMEST_FIRST.index(need.basis) for need in found], default=0)
        links_pqm4 = self._scenario.library.code == "pqm4"
        return min(rank, _FIRMEST_FIRST.index(Basis.EMULATED)) if links_pqm4 else rank


def _rounded(spread_B: Spread) -> Spread:
    """Up by a step, so that the range still holds each build."""
    return Spread(*[on_grid(end_B * 2 ** (1 / _STEPS), _STEPS) for end_B in spread_B])


def _in_bytes(
    value_B: float, sizes_B: Spread, model: Spread, base_B: Spread, build_B: Spread = EXACT
) -> Uncertainty:
    """``model`` is a share, and ``base_B`` the uncertainty in the library's fixed part."""
    per_B = 1 / value_B
    return Uncertainty.of(
        sizes=sizes_B.times(per_B),
        operations=build_B.times(per_B),
        model=combined(model, base_B.times(per_B)),
    )
