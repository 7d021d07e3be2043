"""The algorithm and operation in the left-hand columns of wolfSSL's benchmark."""

import re

from ...data.algorithms import bundled_catalogue, canonical_name, find_algorithm

_OPERATIONS = {
    "key gen": "keygen",
    "keygen": "keygen",
    "gen": "keygen",
    "kg": "keygen",
    "encap": "encaps",
    "decap": "decaps",
    "ed": "encaps+decaps",
}
_KNOWN_OPERATION = re.compile(r"(.+?)(?:-(kg|ed)| (key gen|(?:en|de)cap|sign|verify|agree))")
_ANY_OPERATION = re.compile(r"(.*?\d\S*) (\D+)")
_ELLIPTIC = re.compile(r"(ECC|ECDHE|ECDSA) ?(?:\[ ?(\w+) ?\] ?\d*|(\d+)|([A-Z]\w+))")
_EDWARDS = re.compile(r"(CURVE|ED) ?(25519|448)")
_SPHINCS = re.compile(r"SPHINCS-(FAST|SMALL) ([135])")
_SECURITY_BITS = ("128", "192", "256")


def split_device(description: str) -> tuple[str, str]:
    """The description without its HW or SW mark, and the implementation that the mark means."""
    words = description.split()
    implementation = "wolfssl-hw" if "HW" in words else "wolfssl"
    return " ".join(word for word in words if word not in ("HW", "SW")), implementation


def algorithm_and_operation(description: str) -> tuple[str, str | None]:
    """``ML-KEM 512 128 key gen`` gives ML-KEM-512 and keygen."""
    if known := _KNOWN_OPERATION.fullmatch(description):
        algorithm, operation = known[1], known[2] or known[3]
    elif other := _ANY_OPERATION.fullmatch(description):
        algorithm, operation = other[1], other[2]
    else:
        return _algorithm(description), None
    return _algorithm(algorithm), _OPERATIONS.get(operation, operation)


def _algorithm(spelling: str) -> str:
    if elliptic := _ELLIPTIC.fullmatch(spelling):
        curve = elliptic[2] or elliptic[4] or f"SECP{elliptic[3]}R1"
        signs = elliptic[1] == "ECDSA"
        found = bundled_catalogue().find(curve, "signature" if signs else "kem")
        return found.name if found else f"{'ECDSA' if signs else 'ECDHE'}-{curve}"
    if edwards := _EDWARDS.fullmatch(spelling):
        return canonical_name(("Ed" if edwards[1] == "ED" else "X") + edwards[2])
    if sphincs := _SPHINCS.fullmatch(spelling):
        bits = _SECURITY_BITS[int(sphincs[2]) // 2]
        return canonical_name(f"sphincs-shake-{bits}{sphincs[1][0].lower()}-simple")
    # The last number is a key size, a parameter set, a NIST level or bits of security.
    name, _, number = spelling.rpartition(" ")
    candidates = [spelling, f"{name}_level{number}"]
    if number in _SECURITY_BITS and any(map(str.isdigit, name)):
        candidates.append(name)
    for candidate in candidates:
        if found := find_algorithm(candidate):
            return found.name
    return spelling.replace(" ", "-")
