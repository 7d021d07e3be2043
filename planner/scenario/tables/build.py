"""``[build]``: how the TLS library is compiled and configured."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from ....data.algorithms.builds import OPTIMISATIONS, VARIANTS
from ....data.evidence import Grade
from ..keys import Table, key

SYSTEMS = ("header", "zephyr", "esp-idf")
OF_THE_FIRMWARE = ("system", "optimisation", "caches")
"""The keys that still hold when a step switches to another library."""

_buffer = partial(key, None, minimum=1, maximum=1e9)


@dataclass(frozen=True, eq=False)
class BuildTable(Table):
    """``[build]``: today's library. A key that is left out takes the library's usual value."""

    preset_kind = "builds"

    system: str = key("header", "Where the settings are written.", choices=SYSTEMS)
    optimisation: str = key("size", "The compiler's optimisation.", choices=OPTIMISATIONS)
    bignum: str = key("c", "Code for the NIST curves and RSA.", choices=VARIANTS["bignum"])
    curve25519: str = key("c", "Code for X25519 and Ed25519.", choices=VARIANTS["curve25519"])
    lattice: str = key("c", "Code for ML-KEM, ML-DSA and Falcon.", choices=VARIANTS["lattice"])
    symmetric: str = key("c", "Code for hashes and ciphers.", choices=VARIANTS["symmetric"])
    caches: bool = key(True, "The core's caches, or the flash accelerator, are on.")
    record_in_B: int | None = _buffer("The buffer for a received record.")
    record_out_B: int | None = _buffer("The buffer for a record to send.")
    dynamic_buffers: bool = key(False, "Record buffers are allocated only while they are needed.")
    max_fragment_B: int | None = _buffer("The max_fragment_length that the device asks for.")
    heap_B: int | None = _buffer("A fixed heap for TLS.")

    @staticmethod
    def default_preset(earlier: Any) -> str:
        return _usual_build(earlier.library.build, earlier)

    @staticmethod
    def applying(written: Mapping[str, Any], earlier: Any) -> Mapping[str, Any]:
        """After a switch of library, only the firmware's keys: stated, or else as usual today."""
        if not earlier.switches_library:
            return written
        named = earlier.presets.get("libraries", earlier.today.library).figures.get("build")
        usual = earlier.presets.get("builds", _usual_build(named.value, earlier)) if named else None
        carried = {
            name: {"value": figure.value, "evidence": figure.evidence, "source": figure.source}
            for name, figure in (usual.figures if usual else {}).items()
            if name in OF_THE_FIRMWARE and figure.evidence is Grade.ASSUMED
        }
        # An unknown key stays, so that it is refused.
        of_library = {one.name for one in fields(BuildTable)} - {*OF_THE_FIRMWARE}
        return carried | {name: value for name, value in written.items() if name not in of_library}


def _usual_build(name: str, earlier: Any) -> str:
    """A library's build, or the form of it that the chip's SDK ships."""
    of_sdk = f"{name}-{earlier.device.sdk}"
    return of_sdk if of_sdk in earlier.presets.of("builds") else name
