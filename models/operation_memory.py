"""The heap, stack and code that one operation needs with a TLS library."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..data.algorithms import Algorithm, bundled_catalogue
from ..data.algorithms.basis import Basis
from ..data.algorithms.libraries import LibraryCode
from ..data.algorithms.types import POSITION
from ..data.evidence import Grade
from .wire import Operation

_PUBLIC_OPERATIONS = ("encaps", "verify")


class RecordBuffers(NamedTuple):
    """A library's two record buffers. They are 0 where it has none, and allocates as it goes."""

    in_B: int = 0
    out_B: int = 0
    dynamic: bool = False

    @property
    def fixed_B(self) -> int:
        """What they take for as long as the connection lasts."""
        return 0 if self.dynamic else self.in_B + self.out_B


@dataclass(frozen=True, eq=False)
class Library:
    """A TLS library's memory. ``[library]`` describes each field but the first three."""

    own_code: LibraryCode
    """Empty where the library links the catalogue's code."""
    typed_code: frozenset[str]
    """The algorithms whose ``full_code_B`` or ``public_code_B`` overrides ``own_code``."""
    buffers: RecordBuffers
    in_modem: bool
    base_flash_B: float | None
    signing_flash_B: float
    keccak_flash_B: float
    full_code_B: Mapping[str, float]
    public_code_B: Mapping[str, float]
    base_heap_B: float | None
    base_stack_B: float
    certificate_heap_B: float
    signature_heap_B: float
    key_copies: float
    certificate_copies: float
    signature_copies: float
    harness_accounting: bool


class Need(NamedTuple):
    """One algorithm's memory for one operation."""

    algorithm: Algorithm
    heap_B: float
    """Work space and key object."""
    stack_B: float | None
    static_B: int
    code_B: float | None
    """Without Keccak."""
    with_verify_B: float
    """For signing: the code where the device also verifies. 0 where that adds nothing."""
    shared_code: str
    """Operations that give the same name share their code and static buffer."""
    basis: Basis
    evidence: Grade
    source: str


@lru_cache(maxsize=4096)
def needs(operation: Operation, implementation: str, library: Library) -> tuple[Need, ...]:
    """The need of each algorithm in ``operation``: one, or a hybrid's several.

    The user's own sizes come first, then those of the library's code, then the catalogue's.
    """
    algorithm, name = operation
    return tuple(_need(part, name, implementation, library) for part in algorithm.components)


def _need(algorithm: Algorithm, operation: str, implementation: str, library: Library) -> Need:
    code = algorithm.implementation(implementation)
    stack_B, static_B = code.stack_B[POSITION[operation]], code.static_B
    if library.harness_accounting and stack_B is not None:
        if algorithm.kind == "kem":
            stack_B = max(one or 0 for one in code.stack_B)
        stack_B, static_B = stack_B + static_B, 0
    need = Need(
        algorithm,
        0,
        stack_B,
        static_B,
        _catalogue_code_B(algorithm, operation, implementation, library),
        0,
        code.shares_code_with or algorithm.name,
        Basis.OWN if code.own_stack else Basis.PQM4,
        code.evidence,
        code.source,
    )
    cost = library.own_code.get((algorithm.name, implementation, operation))
    if cost and not code.own_code and algorithm.name not in library.typed_code:
        both_B = cost.whole_code_B if operation == "sign" else 0
        need = need._replace(code_B=cost.code_B, with_verify_B=both_B, shared_code=cost.shared_code)
    if cost is None or code.own_stack:
        return need
    return need._replace(
        heap_B=cost.heap_B + cost.key_B,
        stack_B=cost.stack_B,
        static_B=0,
        basis=cost.basis,
        evidence=cost.evidence,
        source=cost.source,
    )


def _catalogue_code_B(
    algorithm: Algorithm, operation: str, implementation: str, library: Library
) -> float | None:
    """A device that only encapsulates or verifies links a part of the algorithm.

    That part is known for a few algorithms, and their relatives are taken to keep the same share.
    """
    code = algorithm.implementation(implementation)
    is_measured = code is algorithm.implementation("fast") and not code.own_code
    whole_B = library.full_code_B.get(algorithm.name, code.code_B) if is_measured else code.code_B
    if operation not in _PUBLIC_OPERATIONS:
        return whole_B
    if is_measured and algorithm.name in library.public_code_B:
        return library.public_code_B[algorithm.name]
    if whole_B is None or algorithm.code_like not in library.public_code_B:
        return whole_B
    relative = bundled_catalogue()[algorithm.code_like]
    relative_B = library.full_code_B.get(relative.name, relative.implementation("fast").code_B)
    if not relative_B:
        return whole_B
    return whole_B * min(library.public_code_B[relative.name] / relative_B, 1.0)
