"""A bootloader that verifies signed firmware: what it accepts, and the bytes that this takes."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

from ..data.algorithms import Algorithm
from ..data.algorithms.hash_based import SHAKE, hash_based
from ..data.bundled import reference_toml

SECTOR_B = 4096
"""The usual flash sector."""
WOLFBOOT, MCUBOOT, ESP = NAMES = ("wolfboot", "mcuboot", "esp-secure-boot")

_FILE = "bootloaders.toml"
_WOLFBOOT_HEADERS_B = ((64, 256), (384, 512))
"""The longest classical signature that each size of header is used for."""
_MCUBOOT_HEADER_B, _MCUBOOT_HASH_B, _MCUBOOT_KEY_HASH_B = 32, 40, 40
_ESP_PAGE_B, _ESP_POST_QUANTUM_B = 65_536, 8192


class Bootloader(NamedTuple):
    """A row of ``bootloaders.toml``."""

    name: str
    label: str
    library: str
    """The TLS library whose code is most like its own."""
    implementation: str
    offers: Sequence[str]
    hybrids: bool
    der_signatures: bool
    base_flash_B: int
    evidence: str
    source: str
    proposed: Sequence[str] = ()
    """What exists for it outside its releases."""
    rom_cycles: Mapping[str, float] = {}
    """Of the verifications that the chip's ROM does, by algorithm."""
    ram_B: Mapping[str, int] = {}
    """By family, where its own code is known to need more than the library's."""
    clock_MHz: float | None = None

    def verifies(self, parts: Sequence[Algorithm]) -> bool:
        """Whether a release can verify these parts. None has LMS or XMSS with SHAKE."""
        return (self.hybrids or len(parts) == 1) and all(
            {one.name, one.family} & {*self.offers} and not (one.stateful and _uses_shake(one))
            for one in parts
        )

    def signature_B(self, algorithm: Algorithm) -> int:
        """Without DER, ECDSA's signature is two numbers, each as long as a coordinate."""
        is_raw = algorithm.family == "ECDSA" and not self.der_signatures
        return algorithm.public_key_B - 1 if is_raw else algorithm.output_B

    def header_B(self, parts: Sequence[Algorithm]) -> int:
        """What signing adds to an image, without padding of the image itself."""
        signatures_B = sum(map(self.signature_B, parts))
        is_classical = all(one.classical for one in parts)
        if self.name == MCUBOOT:
            fields_B = _MCUBOOT_HEADER_B + _MCUBOOT_HASH_B + _MCUBOOT_KEY_HASH_B * len(parts)
            return fields_B + signatures_B
        if self.name == ESP:
            of_key_B = signatures_B + sum(one.public_key_B for one in parts)
            post_quantum_B = max(_ESP_POST_QUANTUM_B, rounded_up(of_key_B, SECTOR_B))
            return SECTOR_B + (0 if is_classical else post_quantum_B)
        if is_classical:
            return next(
                (size_B for most_B, size_B in _WOLFBOOT_HEADERS_B if signatures_B <= most_B), 1024
            )
        # The signing tool asks for twice the signature. ML-DSA's examples round that to sectors.
        is_stateful = all(one.stateful for one in parts)
        return 2 * signatures_B if is_stateful else rounded_up(2 * signatures_B, SECTOR_B)

    def download_B(self, parts: Sequence[Algorithm], image_B: int) -> int:
        """One signed image."""
        padded_B = rounded_up(image_B, _ESP_PAGE_B) if self.name == ESP else image_B
        return padded_B + self.header_B(parts)


def rounded_up(size_B: int, unit_B: int) -> int:
    """``size_B`` in whole units."""
    return ceil(size_B / unit_B) * unit_B


def bootloader_named(name: str) -> Bootloader:
    """One of ``NAMES``."""
    return Bootloader(name, **reference_toml(_FILE)["bootloaders"][name])


def code_B(table: str, names: Sequence[str], with_assembly: bool) -> int | None:
    """From ``verify_code_B`` or ``hash_code_B``: the size under the first name that it has."""
    sizes_B = next(filter(None, map(reference_toml(_FILE)[table].get, names)), None)
    return sizes_B and int(sizes_B[not with_assembly])


def _uses_shake(algorithm: Algorithm) -> bool:
    scheme = hash_based(algorithm)
    return scheme is not None and SHAKE in scheme.blocks
