"""What a build's choice of code and optimisation changes, from counts in the emulator."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from .bundled import read_table
from .cores import WITH_DSP, Core
from .types import Algorithm

ASSEMBLY, C, GENERIC, SMALL, ACCELERATOR = "assembly", "c", "generic", "small", "accelerator"
VARIANTS = {
    "bignum": (ASSEMBLY, C, GENERIC, ACCELERATOR),
    "curve25519": (ASSEMBLY, C, SMALL),
    "lattice": (ASSEMBLY, C),
    "symmetric": (ASSEMBLY, C, SMALL, ACCELERATOR),
}
"""The variants of each family's code. A family is a key of ``[build]``."""
OPTIMISATIONS = ("none", "debug", "size", "speed")
SYMMETRIC = ("AES-128-GCM", "SHA-256", "SHA-384", "SHA3-256")

_SMALLEST = "smallest"
_COUNTED_AS = {GENERIC: _SMALLEST, SMALL: _SMALLEST, ACCELERATOR: C}
_REFERENCE = {"wolfssl": ASSEMBLY, "mbedtls": C}
"""The variant that ``library-emulated.csv`` holds of each library."""
_RELATIVES = (
    (("ML-KEM", "Kyber"), "lattice", "ML-KEM-768"),
    (("ML-DSA", "Dilithium"), "lattice", "ML-DSA-44"),
    (("Falcon",), "lattice", "Falcon-512"),
    (("P-256",), "bignum", "P-256"),
    (("P-",), "bignum", "P-384"),
    (("ECDSA-P-256",), "bignum", "ECDSA-P-256"),
    (("ECDSA",), "bignum", "ECDSA-P-384"),
    (("RSA", "FFDHE"), "bignum", "RSA-2048"),
    (("X25519",), "curve25519", "X25519"),
    (("Ed25519",), "curve25519", "Ed25519"),
    (("SLH-DSA-SHAKE", "SPHINCS+-SHAKE"), "symmetric", "SLH-DSA-SHAKE-128s"),
    (("SLH-DSA", "SPHINCS+"), "symmetric", "SLH-DSA-SHA2-128s"),
    (("LMS", "XMSS"), "symmetric", "LMS_SHA256_H10_W4"),
)
"""By the start of an algorithm's name: its family, and the parameter set that was counted."""


class Build(NamedTuple):
    """The keys of ``[build]`` that decide the code. The defaults are the emulator's reference."""

    optimisation: str = "size"
    bignum: str = ASSEMBLY
    curve25519: str = ASSEMBLY
    lattice: str = ASSEMBLY
    symmetric: str = ASSEMBLY
    caches: bool = True

    def with_key(self, key: str, value: Any) -> "Build":
        """This build with another value of one key."""
        return self._replace(**{key: value})

    def on(self, core: Core, library: str) -> "Build":
        """What is really compiled for ``core``."""
        build = self
        if not core.has_assembly:
            for family in VARIANTS:
                build = build.with_key(family, C) if getattr(self, family) == ASSEMBLY else build
        # wolfSSL's settings.h forces this, since Xtensa's compilers break constant time.
        is_forced = library == "wolfssl" and core.name.startswith("Xtensa")
        return build._replace(curve25519=SMALL) if is_forced else build

    def variant(self, family: str) -> str:
        """The software that runs a family. An accelerator's port needs generic big numbers."""
        variant: str = getattr(self, family)
        return GENERIC if (family, variant) == ("bignum", ACCELERATOR) else variant


class MemoryChange(NamedTuple):
    """A build against the reference build."""

    heap_B: float = 0.0
    stack_B: float = 0.0
    code_factor: float = 1.0


_Counts = Mapping[str, float]


@cache
def relative(name: str) -> tuple[str, str] | None:
    """An algorithm's family, and its counted relative. None where the build changes nothing."""
    return next((one[1:] for one in _RELATIVES if name.startswith(one[0])), None)


def family_of(algorithm: Algorithm) -> str | None:
    """The key of ``[build]`` that chooses the algorithm's code."""
    return found[0] if (found := relative(algorithm.name)) else None


def instruction_factor(
    library: str, instruction_set: str, build: Build, name: str, operation: str
) -> float:
    """An operation's instructions in ``build``, over those in the reference build."""
    if not (pair := _pair(library, build, name, operation)):
        return 1.0
    wanted, reference = pair
    return _instructions(wanted, instruction_set, build) / reference[_column(instruction_set)]


def instructions_per_B(library: str, instruction_set: str, build: Build, name: str) -> float:
    """One byte through one of ``SYMMETRIC``."""
    counts = _counts(library, build.symmetric, name, "kilobyte")
    return _instructions(counts, instruction_set, build) / 1000


def memory_change(library: str, build: Build, name: str, operation: str) -> MemoryChange:
    """How an operation's memory in ``build`` differs from that in the reference build."""
    # An accelerator has its own memory for the big numbers, so its driver is taken as the C code.
    build = build.with_key("bignum", C) if build.bignum == ACCELERATOR else build
    if not (pair := _pair(library, build, name, operation)):
        return MemoryChange()
    wanted, reference = pair
    return MemoryChange(
        wanted["heap_B"] - reference["heap_B"],
        wanted["stack_B"] - reference["stack_B"],
        wanted[f"{build.optimisation}_code_B"] / reference["size_code_B"],
    )


@cache
def compiled_code_factor(optimisation: str) -> float:
    """How an optimisation changes the size of C code in general: the sum over all counted C."""
    rows = [row for key, row in _table().items() if key[1] == C and "size_code_B" in row]
    wanted_B, least_B = (
        sum(row[f"{one}_code_B"] for row in rows) for one in (optimisation, "size")
    )
    return wanted_B / least_B


def _pair(library: str, build: Build, name: str, operation: str) -> tuple[_Counts, _Counts] | None:
    """The counts of ``build``, and of the reference. pqm4's code follows wolfSSL's assembly."""
    if not (found := relative(name)):
        return None
    family, like = found
    variant = build.variant(family)
    if (family, variant, build.symmetric) == ("lattice", C, SMALL):
        variant = SMALL  # Most of a lattice scheme's time is SHA-3.
    operation = operation if ("wolfssl", C, like, operation) in _table() else _slowest(like)
    library = library if (library, C, like, operation) in _table() else "wolfssl"
    return _counts(library, variant, like, operation), _table()[
        library, _REFERENCE[library], like, operation
    ]


def _counts(library: str, variant: str, name: str, operation: str) -> _Counts:
    """Mbed TLS has one C code. wolfSSL's assembly stands in for a vendor's optimised driver."""
    table, variant = _table(), _COUNTED_AS.get(variant, variant)
    own = None if variant == ASSEMBLY else table.get((library, C, name, operation))
    of_wolfssl = table["wolfssl", variant, name, operation]
    return table.get((library, variant, name, operation)) or own or of_wolfssl


def _slowest(name: str) -> str:
    return "sign" if ("wolfssl", C, name, "sign") in _table() else "verify"


def _column(instruction_set: str) -> str:
    return "size" if instruction_set == WITH_DSP else instruction_set.removeprefix("instructions_")


def _instructions(counts: _Counts, instruction_set: str, build: Build) -> float:
    """The other cores were counted for size only, and keep the Cortex-M4's proportions."""
    return counts[_column(instruction_set)] * counts[build.optimisation] / counts["size"]


@cache
def _table() -> Mapping[tuple[str, ...], _Counts]:
    """``library-variants.csv``, with Diffie-Hellman as a KEM."""
    table: dict[tuple[str, ...], _Counts] = {}
    for row in read_table("library-variants.csv"):
        *about, operation = (
            row.pop(one) for one in ("library", "variant", "algorithm", "operation")
        )
        counts = table[*about, operation] = {key: float(cell) for key, cell in row.items() if cell}
        if operation == "agree":
            keygen = table[*about, "keygen"]
            both = {key: counts[key] + keygen[key] for key in counts if not key.endswith("_B")}
            table[*about, "encaps"], table[*about, "decaps"] = counts | both, counts
    return table
