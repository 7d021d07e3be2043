"""Which algorithms a policy allows."""

from collections.abc import Callable
from typing import NamedTuple

from ..evidence import Grade
from .types import NO_KEX, Algorithm

COMPOSITE = "Composite-ML-DSA"

HASH_BASED = ("SLH-DSA", "LMS", "XMSS")
_BSI_CLASSICAL = ("P-256", "P-384", "FFDHE-3072", "ECDSA-P-256", "ECDSA-P-384", "RSA-3072")


class Policy(NamedTuple):
    """A rule, and the protocols that it keeps to (none: any)."""

    description: str
    objection: Callable[[Algorithm], str | None]
    evidence: Grade
    source: str
    protocols: tuple[str, ...] = ()
    hash_B: int = 0
    """The least size of the cipher suite's hash."""
    wants_composites: bool = False
    """Whether a search tries the composite signatures, which no library has yet."""
    needs_certificates: bool = False
    last_years: tuple[int, int] = (0, 0)
    """The last year of classical key exchange, and of classical signatures. 0: none is named."""
    document: str = ""
    """What names those years, with its date. All were read in other people's summaries."""

    def last_year(self, role: str) -> int:
        """The last year in which ``role`` may be classical."""
        return self.last_years[role != "kex"]


def _not_secure(algorithm: Algorithm) -> str | None:
    for one in (algorithm, *algorithm.parts):
        if one.status in ("broken", "eliminated", "superseded"):
            return f"is {one.status}" if one is algorithm else f"holds the {one.status} {one.name}"
    return None


def _not_standard(algorithm: Algorithm) -> str | None:
    if all(part.status == "standard" for part in algorithm.components):
        return _not_secure(algorithm)
    return _not_secure(algorithm) or "is in no final standard"


def _not_cnsa2(algorithm: Algorithm) -> str | None:
    wanted = "ML-KEM-1024" if algorithm.kind == "kem" else "ML-DSA-87"
    return None if algorithm.name == wanted else f"is not {wanted}"


def _not_bsi(algorithm: Algorithm) -> str | None:
    if objection := _not_standard(algorithm):
        return objection
    classical = [part.name for part in algorithm.components if part.classical]
    if unlisted := [name for name in classical if name not in _BSI_CLASSICAL]:
        return (
            f"uses {unlisted[0]}, which BSI does not recommend"
            if algorithm.hybrid
            else "is not recommended by BSI"
        )
    if algorithm.classical:
        return None
    if not classical and algorithm.family not in HASH_BASED:
        return "is not part of a hybrid"
    return None if (algorithm.level or 3) >= 3 else "is below level 3"


POLICIES = {
    "secure": Policy(
        "Nothing that is broken, eliminated or superseded.",
        _not_secure,
        Grade.PUBLISHED,
        "liboqs; pqshield-zoo",
    ),
    "nist": Policy(
        "Algorithms of a final standard, and hybrids of them.",
        _not_standard,
        Grade.PUBLISHED,
        "liboqs; pqshield-zoo",
        last_years=(2035, 2035),
        document="NIST IR 8547 (draft of November 2024)",
    ),
    "cnsa2": Policy(
        "TLS 1.3 with certificates, ML-KEM-1024, ML-DSA-87, AES-256-GCM and SHA-384.",
        _not_cnsa2,
        Grade.PUBLISHED,
        "cnsa2-tls",
        protocols=("tls13",),
        hash_B=48,
        needs_certificates=True,
        last_years=(2030, 2030),
        document="CNSA 2.0 (as summarised in 2026; some kinds of product have until 2033)",
    ),
    "bsi": Policy(
        "Level 3 or more. Lattice schemes only in hybrids, without X25519; hash-based signatures "
        "alone; RSA from 3,000 bits.",
        _not_bsi,
        Grade.ASSUMED,
        "bsi-tr-02102",
        wants_composites=True,
        last_years=(2031, 2035),
        document="BSI TR-02102-1 (January 2026)",
    ),
    "any": Policy("Everything, for comparison.", lambda _: None, Grade.ASSUMED, ""),
}


def objections(policy: str, algorithm: Algorithm, min_level: int = 1) -> str | None:
    """Why ``algorithm`` is not allowed, as words to follow its name. None if it is allowed."""
    if objection := POLICIES[policy].objection(algorithm):
        return objection
    if algorithm.level is None:
        return None if min_level <= 1 else "has no known level"
    if algorithm.level >= min_level:
        return None
    if algorithm is NO_KEX:
        return "has no forward secrecy, and counts as level 0"
    if algorithm.classical:
        return "is classical, so a quantum computer would break it"
    return f"is of level {algorithm.level}, below min_level {min_level}"
