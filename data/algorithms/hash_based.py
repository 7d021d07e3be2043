"""Any parameter set of LMS, HSS, XMSS and SLH-DSA: its sizes, and the hashing that verifies it.

The formulas follow RFC 8554, RFC 8391 and FIPS 205. A verifier finishes each Winternitz chain,
which is half of its length on average, and then climbs the tree.
"""

import re
from collections import Counter
from functools import cache
from math import ceil
from typing import NamedTuple

from ..evidence import Grade
from .types import Algorithm

SHA256, SHA512, SHAKE = "SHA-256", "SHA-384", "SHA3-256"
"""Each by the measured hash that has the same compression function and block."""
BLOCK_B = {SHA256: 64, SHA512: 128, SHAKE: 136}
_PADDING_B = {SHA256: 9, SHA512: 17, SHAKE: 1}

_LMS = re.compile(
    r"(?:LMS|HSS)+(?:SHA256|(SHAKE)(?:256)?)?(?:[MN](24|32))?(?:L([1-8]))?H(5|10|15|20|25)W([1248])"
)
_XMSS = re.compile(r"XMSS(?:MT)?(?:SHA2|(SHAKE)(?:256)?)(10|16|20|40|60)(2|3|4|6|8|12)?(192|256)")
_SLH_DSA = re.compile(r"SLH-DSA-(?:SHA2|(SHAKE))-(\d+[sf])")
_SLH_DSA_TREES = {
    "128s": (7, 63, 14, 12),
    "128f": (22, 66, 33, 6),
    "192s": (7, 63, 17, 14),
    "192f": (22, 66, 33, 8),
    "256s": (8, 64, 22, 14),
    "256f": (17, 68, 35, 9),
}
"""The layers and height of the hypertree, and the count and height of the FORS trees."""
_LMS_PREFIX_B, _SLH_DSA_ADDRESS_B, _ADDRESS_B = 22, 22, 32


class HashBased(NamedTuple):
    """One parameter set."""

    algorithm: Algorithm
    blocks: Counter[str]
    """The blocks that one verification hashes on average, by hash."""
    layers: int
    signatures: int | None
    """How many one key can make. None for a stateless scheme."""
    height: int = 0
    winternitz: int = 4


@cache
def stateful_scheme(spelling: str) -> HashBased | None:
    """From a name such as ``LMS_SHA256_M24_H10_W4``, ``HSS_L2_H5_W8`` or ``XMSS-SHA2_10_256``."""
    letters = re.sub(r"[\W_]", "", spelling.upper())
    if lms := _LMS.fullmatch(letters):
        size_B, layers = int(lms[2] or 32), int(lms[3] or 1)
        return _lms(SHAKE if lms[1] else SHA256, size_B, layers, int(lms[4]), int(lms[5]))
    if (xmss := _XMSS.fullmatch(letters)) and not int(xmss[2]) % int(xmss[3] or 1):
        return _xmss(
            SHAKE if xmss[1] else SHA256, int(xmss[4]) // 8, int(xmss[3] or 1), int(xmss[2])
        )
    return None


def hash_based(algorithm: Algorithm) -> HashBased | None:
    """None for any other kind of signature."""
    if not (found := _SLH_DSA.fullmatch(algorithm.name)):
        return stateful_scheme(algorithm.name)
    layers, height, trees, tree_height = _SLH_DSA_TREES[found[2]]
    size_B = algorithm.public_key_B // 2
    # With SHA-2, the seed's block is hashed only once, and levels 3 and 5 join nodes with SHA-512.
    short = SHAKE if found[1] else SHA256
    wide = SHA512 if short == SHA256 and size_B > 16 else short
    prefix_B, chains = size_B + _ADDRESS_B if found[1] else _SLH_DSA_ADDRESS_B, _chains(size_B, 4)
    blocks = Counter({short: round(trees + layers * chains * 7.5)})
    blocks[wide] += (trees * tree_height + height) * _blocks(wide, prefix_B + 2 * size_B)
    blocks[wide] += layers * _blocks(wide, prefix_B + chains * size_B)
    blocks[wide] += _blocks(wide, prefix_B + trees * size_B)
    return HashBased(algorithm, blocks, layers, None)


def _blocks(hash_name: str, input_B: int) -> int:
    return ceil((input_B + _PADDING_B[hash_name]) / BLOCK_B[hash_name])


def _chains(size_B: int, winternitz: int) -> int:
    """Those of the digest, and those of its checksum."""
    of_digest = 8 * size_B // winternitz
    return of_digest + ceil((of_digest * ((1 << winternitz) - 1)).bit_length() / winternitz)


def _lms(hash_name: str, size_B: int, layers: int, height: int, winternitz: int) -> HashBased:
    chains = _chains(size_B, winternitz)
    of_tree = chains * (2**winternitz - 1) / 2 + _blocks(hash_name, _LMS_PREFIX_B + chains * size_B)
    of_tree += 1 + (height + 1) * _blocks(hash_name, _LMS_PREFIX_B + 2 * size_B)
    signature_B = 4 + layers * (12 + size_B * (chains + 1 + height)) + (layers - 1) * (24 + size_B)
    words = ["HSS" if layers > 1 else "LMS", "SHAKE" if hash_name == SHAKE else "SHA256"]
    words += [f"M{size_B}"] * (size_B < 32) + [f"L{layers}"] * (layers > 1)
    name = "_".join([*words, f"H{height}", f"W{winternitz}"])
    algorithm = _algorithm(name, "LMS", hash_name, size_B, 28 + size_B, signature_B)
    blocks = Counter({hash_name: round(layers * of_tree)})
    return HashBased(algorithm, blocks, layers, 2 ** (layers * height), height, winternitz)


def _xmss(hash_name: str, size_B: int, layers: int, height: int) -> HashBased:
    """Each step also derives a key and masks. A full block of their prefix is hashed only once."""
    chains, prefix_B = _chains(size_B, 4), (32 if size_B == 32 else 4) + size_B
    derived = _blocks(hash_name, prefix_B % BLOCK_B[hash_name] + _ADDRESS_B)
    of_step = 2 * derived + _blocks(hash_name, prefix_B + size_B)
    of_node = 3 * derived + _blocks(hash_name, prefix_B + 2 * size_B)
    total = layers * chains * 7.5 * of_step + (layers * (chains - 1) + height) * of_node
    index_B = ceil(height / 8) if layers > 1 else 4
    signature_B = index_B + size_B * (1 + layers * chains + height)
    family, trees = ("XMSSMT", f"{height}/{layers}") if layers > 1 else ("XMSS", height)
    name = f"{family}-{'SHAKE256' if hash_name == SHAKE else 'SHA2'}_{trees}_{8 * size_B}"
    algorithm = _algorithm(name, "XMSS", hash_name, size_B, 4 + 2 * size_B, signature_B)
    return HashBased(algorithm, Counter({hash_name: round(total)}), layers, 2**height, height)


def _algorithm(
    name: str, family: str, hash_name: str, size_B: int, key_B: int, signature_B: int
) -> Algorithm:
    level, about = 5 if size_B == 32 else 3, ("SP 800-208", True, hash_name == SHAKE)
    sizes_B = key_B, None, signature_B
    return Algorithm(
        name, family, "signature", level, "standard", *sizes_B, *about, evidence=Grade.PUBLISHED
    )
