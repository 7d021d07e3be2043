"""One name for each algorithm and operation, however a benchmark spells it."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ...data.algorithms import canonical_name, find_algorithm
from ...data.bundled import reference_toml
from ..labels import labels_in_path
from ..records import Reading

FAMILY = (
    r"(?<![\w/-])(?:RNG|AES|SHA|MD5|HMAC|CTR_DRBG|CHA|ChaCha|POLY|Poly|RSA|(?:FF)?DHE?\b"
    r"|ECC|ECDH|ECDSA|CURVE|ED\b|ML-KEM|ML-DSA|KYBER|DILITHIUM|FALCON|SPHINCS|SLH-DSA|LMS|XMSS"
    r"|E?FRODOKEM)"
)
"""A pattern for the start of the usual names in wolfSSL's and Mbed TLS's benchmarks."""

SPELLINGS = reference_toml("spellings.toml")
OPERATIONS: dict[str, str] = {
    spelling: name for name, spellings in SPELLINGS["operations"].items() for spelling in spellings
}
SIGNATURE_OPERATIONS = ("sign", "verify")
_IMPLEMENTATION = r"m[0-7]\w*?|clean|ref|opt\w*?|avx2"
_MOST_PATH_WORDS = 24
_MOST_NAME_WORDS = 6

PQM4_FOLDERS = re.compile(r"(?:^|/)crypto_(?:kem|sign)/([^/]+)/([^/]+)/([^/]+)$")
PQM4_RESULT_NAME = re.compile(r"\d{14}(?:_\d+)?")
PQM4_BINARY = re.compile(
    rf"crypto_(?:kem|sign)_([\w+-]{{1,60}}?)_({_IMPLEMENTATION})_(?:speed|stack|hashing|test)"
)


class Scheme(NamedTuple):
    """An algorithm, and its implementation where that is known."""

    algorithm: str
    implementation: str | None


def operation_name(printed: str) -> str:
    """``key gen`` and ``keypair`` give keygen. An unknown operation stays as printed."""
    return OPERATIONS.get(printed.casefold(), printed)


def symmetric_name(printed: str) -> str | None:
    """One name for a TLS cipher or a hash: ``AES-GCM-128`` and ``AES-128-GCM-enc`` are the same."""
    letters = re.sub(r"[^a-z0-9]", "", printed.casefold())
    if aes := re.fullmatch(r"(?:id)?aes(128|256)?(gcm|ccm)(128|256)?(?:enc)?", letters):
        return f"AES-{aes[1] or aes[3] or 128}-{aes[2].upper()}"
    if sha := re.fullmatch(r"sha([23]?)(256|384|512)|shake(128|256)", letters):
        return f"SHAKE{sha[3]}" if sha[3] else f"SHA{sha[1].strip('2')}-{sha[2]}"
    return "ChaCha20-Poly1305" if re.fullmatch("cha(?:cha20)?poly(?:1305)?", letters) else None


def symmetric_us_per_B(rows: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """The time for one byte, by :func:`symmetric_name`, from rows of ``primitives``.

    Of several block sizes, the nearest to 1 KiB counts, and of several implementations the fastest.
    """
    found: dict[str, list[tuple[int, float]]] = {}
    for row in rows:
        if row["metric"] == "throughput_B_per_s" and (name := symmetric_name(row["algorithm"])):
            block = re.fullmatch(r"(\d+) B blocks", row["operation"] or "")
            distance_B = abs(int(block[1]) - 1024) if block else 0
            found.setdefault(name, []).append((distance_B, 1e6 / row["value"]))
    return {name: min(costs)[1] for name, costs in found.items()}


def curve_algorithm(curve: str, signs: bool) -> str:
    """ECDSA or ECDH on ``curve``, by the catalogue's name if it has one."""
    found = find_algorithm(curve, "signature" if signs else "kem")
    return found.name if found else f"{'ECDSA' if signs else 'ECDHE'}-{curve}"


def scheme_in_path(name: str) -> Scheme | None:
    """The scheme that a file's path names, for tools that do not print it."""
    name = name.replace("\\", "/")
    if found := PQM4_FOLDERS.search(name) or PQM4_BINARY.search(name):
        return Scheme(canonical_name(found[1]), found[2])
    path = PurePosixPath(name)
    if PQM4_RESULT_NAME.fullmatch(path.name) and len(path.parts) >= 3:
        return Scheme(canonical_name(path.parts[-3]), path.parts[-2])
    if "=" in path.name:
        return None
    words = re.split(r"[-_ ./]+", "/".join(path.parts[-3:]))[-_MOST_PATH_WORDS:]
    for length in range(min(len(words), _MOST_NAME_WORDS), 0, -1):
        for start in range(len(words) - length, -1, -1):
            if algorithm := find_algorithm("-".join(words[start : start + length])):
                rest = (word for word in words if re.fullmatch(_IMPLEMENTATION, word))
                return Scheme(algorithm.name, next(rest, None))
    return None


def fallback_algorithm(name: str, signs: bool, tool: str, reading: Reading) -> str:
    """The algorithm that ``capture``'s flags have put into a file's name, or else that name."""
    labels = labels_in_path(name)
    if label := (labels.get("auth") or labels.get("ca")) if signs else labels.get("kex"):
        return label
    warning = (
        f"{tool} does not print the scheme's name, so the file's name stands in for it; "
        "name the file after the scheme, such as ml-kem-768_m4fspeed.log"
    )
    if warning not in reading.warnings:
        reading.warnings.append(warning)
    return PurePosixPath(name.replace("\\", "/")).stem
