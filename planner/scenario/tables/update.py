"""``[update]``: signed firmware updates, and the bootloader that verifies them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ....data.algorithms import Algorithm, Catalogue
from ....data.algorithms.hash_based import stateful_scheme
from ....data.errors import InputError
from ....models.boot import ESP, MCUBOOT, NAMES, Bootloader, bootloader_named
from ..keys import Known, Problem, Table, key

_HASHES = ("SHA-256", "SHA-384")


@dataclass(frozen=True)
class Update(Table):
    """``[update]``: firmware updates. Without this table, they are not counted or judged."""

    bootloader: str | None = key(None, "What verifies it. Default: mcuboot.", choices=NAMES)
    signature: tuple[str, ...] = key((), "What signs the firmware today. A hybrid is a list.")
    image_KiB: float | None = key(None, "One image's size. Default: 400.", above=0, maximum=1e6)
    per_year: float | None = key(None, "Updates a year. Default: 2.", maximum=10_000)
    hash: str | None = key(None, "The image's hash. Default: SHA-256.", choices=_HASHES)
    clock_MHz: float | None = key(None, "The clock while booting, if it is slower.", above=0)
    base_flash_B: int | None = key(None, "The bootloader without signature code.", above=0)

    @property
    def image_B(self) -> int:
        return round(1024 * (self.image_KiB or 0))

    @property
    def loader(self) -> Bootloader:
        return bootloader_named(self.bootloader or MCUBOOT)

    def parts(self, catalogue: Catalogue) -> list[Algorithm]:
        """The signatures on an image."""
        return parts_of(self.signature, catalogue)

    @staticmethod
    def implied(typed: Mapping[str, Any]) -> Mapping[str, Any]:
        """The defaults apply only once a key is given, so ``bootloader`` tells whether one is."""
        signature = "RSA-3072" if typed.get("bootloader") == ESP else "ECDSA-P-256"
        defaults = {"bootloader": MCUBOOT, "signature": (signature,), "hash": _HASHES[0]}
        return defaults | {"image_KiB": 400.0, "per_year": 2.0} if typed else {}

    @staticmethod
    def spelt(name: str, typed: Mapping[str, Any], known: Known) -> Any:
        if name != "signature":
            return typed[name]
        if not typed[name]:
            raise InputError("the list is empty", "Name a signature, or leave the key out.")
        return tuple(dict.fromkeys(one.name for one in parts_of(typed[name], known.catalogue)))

    def problems(self, known: Known) -> Iterator[Problem]:
        for one in self.parts(known.catalogue):
            if one.kind != "signature":
                yield "signature", f"{one.name} cannot sign", "Name one such as LMS_SHA256_H10_W8."


def parts_of(names: tuple[str, ...], catalogue: Catalogue) -> list[Algorithm]:
    """LMS and XMSS may have parameters that the catalogue lacks."""
    schemes = ((name, stateful_scheme(name)) for name in names)
    found = (one.algorithm if one else catalogue.get(name, "signature") for name, one in schemes)
    return [part for algorithm in found for part in algorithm.components or (algorithm,)]
