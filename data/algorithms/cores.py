"""The processor cores, by any of their spellings."""

import re
from typing import NamedTuple

from .catalogue import fold

WITH_DSP, WITHOUT_DSP, ARMV6M = "instructions", "instructions_without_dsp", "instructions_armv6m"
"""The instruction sets, as the columns of ``library-emulated.csv`` name them."""


class Core(NamedTuple):
    """A core, and the device preset that describes a board with it."""

    name: str
    preset: str
    instruction_set: str
    benchmarked: bool = True
    """False where the preset is that of a similar core."""
    needs_caches: bool = False
    """Whether the firmware must turn on caches, without which it runs much slower."""
    has_assembly: bool = True
    """False where the libraries have only C. Its instructions are counted as a Cortex-M3's."""

    def instructions(self, dsp: bool) -> str:
        """The instruction set, on a chip with or without the DSP extension."""
        return WITHOUT_DSP if self.instruction_set == WITH_DSP and not dsp else self.instruction_set


_CORTEX_M_CORES = {
    "0": Core("Cortex-M0+", "cortex-m0plus", ARMV6M),
    "3": Core("Cortex-M3", "cortex-m4", WITHOUT_DSP),
    "4": Core("Cortex-M4", "cortex-m4", WITH_DSP),
    "7": Core("Cortex-M7", "cortex-m7", WITH_DSP, needs_caches=True),
    "23": Core("Cortex-M23", "cortex-m0plus", ARMV6M, benchmarked=False),
    "33": Core("Cortex-M33", "cortex-m33", WITH_DSP, needs_caches=True),
    "55": Core("Cortex-M55", "cortex-m33", WITH_DSP, benchmarked=False, needs_caches=True),
    "85": Core("Cortex-M85", "cortex-m7", WITH_DSP, benchmarked=False, needs_caches=True),
}
_RISC_V = Core("RV32IMC", "rv32", WITHOUT_DSP, benchmarked=False, has_assembly=False)
_XTENSA = Core("Xtensa", "xtensa", WITHOUT_DSP, has_assembly=False)
CORES = (*_CORTEX_M_CORES.values(), _RISC_V, _XTENSA)
_CORTEX_M = re.compile(r"(?:arm)?(?:cortex|c)?m(\d+)(?:plus|p|fd|f)?")


def find_core(spelling: str) -> Core | None:
    """The core that ``spelling`` means, such as "cortex-m33", "M0+" or "Arm Cortex-M4F"."""
    folded = fold(spelling)
    if folded.startswith(("rv32", "riscv")):
        return _RISC_V
    if re.fullmatch(r"xtensa|(xtensa)?lx[67]", folded):
        return _XTENSA
    match = _CORTEX_M.fullmatch(folded)
    return _CORTEX_M_CORES.get(match[1]) if match else None
