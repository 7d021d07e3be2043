"""The memories of ESP32 chips, which appear at one address for code and at another for data.

The addresses are those in the chip descriptions of Espressif's esp-idf-size 2.3.
"""

import re

from . import names
from .layout import Layout, Region

# Internal RAM as the instruction bus sees it, and where it starts on the data bus.
_ALIASES = {
    range(0x400C_0000, 0x400C_2000): 0x3FF8_0000,  # ESP32, RTC fast memory
    range(0x4002_2000, 0x4007_0000): 0x3FFB_2000,  # S2
    range(0x4007_0000, 0x4007_2000): 0x3FF9_E000,  # S2, RTC fast memory
    range(0x4037_8000, 0x403E_0000): 0x3FC8_8000,  # S3
    range(0x4038_0000, 0x403C_0000): 0x3FCA_0000,  # C2
    range(0x4038_0000, 0x403E_0000): 0x3FC8_0000,  # C3
}
# The ESP32's SRAM1, which the data bus sees in reverse order, ending at this address.
_SRAM1_CODE, _SRAM1_DATA_END = range(0x400A_0000, 0x400C_0000), 0x4000_0000
_IRAM_START = 0x4008_0000
# The S3 has up to this much IRAM that the data bus cannot reach.
_IRAM_ONLY_B = 0x4000
# Where one chip or another maps its flash, and none has internal RAM.
_FLASH_ADDRESSES = (
    range(0x3C00_0000, 0x3F80_0000),
    range(0x400D_0000, 0x4037_0000),
    range(0x4200_0000, 0x4400_0000),
)
is_flash_window = re.compile(r"(?:iram0_2|[id]rom(?:0_0)?|default_(?:code|rodata))_seg$").match
"""Whether this region is one of the address windows on the one flash chip."""
is_external_ram = re.compile(r"\.?ext(?:ern(?:al)?)?[_ ]?[id]?ram|spi ?d?ram", re.IGNORECASE).match
"""Whether this region, section or memory type is PSRAM."""
_IN_RAM = re.compile(r"\.(?:[id]ram(?:\d|_loader)?\.|rtc[._]|lp[._]|ext_ram)")
_NO_CONTENT = re.compile(r"reserved|text_end")


def has_content(section: str) -> bool:
    """Whether a section in RAM has initial values, which the bootloader copies from flash."""
    return not names.is_zeroed(section) and not _NO_CONTENT.search(section)


def external_ram_warning(size_B: int) -> str:
    """Why RAM in use may exceed the capacity."""
    return f"RAM includes {size_B:,} B of external RAM, whose capacity the build does not know"


def annotate(layout: Layout) -> None:
    """Add what Espressif's linker scripts settle. Any other layout stays as it is."""
    if not any(section.name.startswith((".dram0.", ".iram0.")) for section in layout.sections):
        return
    # PSRAM shares its addresses with flash, and its region's length is only a window.
    layout.regions = [region for region in layout.regions if not is_external_ram(region.name)]
    # These only skip the addresses that another window on the same memory has taken.
    skips = ("dummy", "reserved_for_iram")
    layout.sections = [section for section in layout.sections if not section.name.endswith(skips)]
    for section in layout.sections:
        if _IN_RAM.match(section.name):
            section.in_ram, is_only_padding = True, section.pieces == []
            if section.has_content is None and section.load_address is None:
                section.has_content = has_content(section.name) and not is_only_padding
        elif any(section.address in window for window in _FLASH_ADDRESSES):
            section.in_ram = False
    if external_B := sum(s.size_B for s in layout.sections if is_external_ram(s.name)):
        layout.warnings.append(external_ram_warning(external_B))


def on_data_bus(regions: list[Region]) -> list[Region]:
    """``regions``, each moved to its data address if it is a second window on another's memory."""
    origins, moved = {region.origin for region in regions}, []
    for code in regions:
        for window, data_start in _ALIASES.items():
            origin = code.origin - window.start + data_start
            overlaps = code.origin < window.stop and window.start < code.end
            if overlaps and origins & {data_start, origin}:
                code = code._replace(origin=origin)
                break
        if code.origin < _SRAM1_CODE.start < code.end <= _SRAM1_CODE.stop:
            shared_B = code.end - _SRAM1_CODE.start
            moved.append(code._replace(length_B=code.length_B - shared_B))
            code = code._replace(origin=_SRAM1_DATA_END - shared_B, length_B=shared_B)
        moved.append(code)
    return moved


def in_sram1_B(iram_capacity_B: int) -> int:
    """For reports without addresses: how far the ESP32's IRAM reaches into SRAM1."""
    return max(0, iram_capacity_B - (_SRAM1_CODE.start - _IRAM_START))


def are_one_memory(code_capacity_B: int, data_capacity_B: int) -> bool:
    """For reports without addresses: whether IRAM and DRAM of these sizes are the same SRAM."""
    return data_capacity_B > 0 and code_capacity_B - data_capacity_B in (0, _IRAM_ONLY_B)
