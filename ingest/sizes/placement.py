"""Decides which sections take flash and which take RAM.

Only an ELF file says which sections are allocated and have content, and not even that says
which addresses are RAM. The rest follows from regions, load addresses, neighbours and names.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from ...data.errors import InputError
from . import espressif, names
from .layout import ALIGNMENT_GAP_B, Layout, Region, Section

# Sections are compared in pairs. Real programs have a few hundred at most.
_MOST_SECTIONS = 3000
_MOST_NAMED = 8
_SAME_MEMORY_B, _NEIGHBOURING_B = 0x20_0000, 0x1000
_is_bss = re.compile(r"\.*s?bss").fullmatch
_ARM_SRAM = range(0x1000_0000, 0x4000_0000)
# No Cortex-M part has flash here. Some RISC-V parts do, but their variables are elsewhere.
_CORTEX_M_MAIN_SRAM = range(0x2000_0000, 0x2800_0000)
_ARM_SDRAM = range(0xC000_0000, 0xE000_0000)
# Not such names as .context or .codec_buffers.
_SURELY_CODE = re.compile(
    r"(?<![a-z])(?:i?ram|itcm)?(?:text|code|func(?:tion)?s?)(?![a-z])|^\.iram\d*(?:\.|$)", re.I
)


def place(layout: Layout) -> list[Section]:
    """The sections that take memory, with ``has_content`` and ``in_ram``. Doubts are warnings."""
    if layout.is_linked:
        espressif.annotate(layout)
    listed = [s for s in layout.sections if s.allocated or not names.is_never_allocated(s.name)]
    listed = [section for section in listed if section.allocated is not False]
    if not layout.is_linked:
        return [_placed_by_kind(section) for section in listed if section.size_B]
    if len(listed) > _MOST_SECTIONS:
        problem = f"{len(listed):,} output sections are more than the limit of {_MOST_SECTIONS:,}"
        raise InputError(problem, "Give the output of the final link, not of a partial one.")
    sections = _allocated(listed, layout)
    with_variables = _in_the_memory_of_variables(sections, layout.regions)
    for section in sections:
        if section.in_ram is None:
            section.in_ram = _surely_in_ram(section, layout.regions, section in with_variables)
    anchors = [section for section in sections if section.in_ram is not None]
    content = _ContentFinder(sections, listed, layout.may_be_lld)
    for section in sections:
        if section.in_ram is None:
            section.in_ram = _runs_in_ram(section, anchors, layout)
        if section.has_content is None:
            section.has_content = content.has_content(section)
    if content.guessed:
        layout.warnings.append(_warning_of_guesses(content.guessed))
    return [section for section in sections if section.has_content or section.in_ram]


def _placed_by_kind(section: Section) -> Section:
    kind = "." + section.name.lstrip(".").partition(".")[0]
    if section.has_content is None:
        section.has_content = not names.is_zeroed(kind)
        section.writable = bool(names.is_initialised(kind))
    section.in_ram = section.writable or not section.has_content
    return section


def region_of(address: int, regions: list[Region]) -> Region | None:
    """The smallest region that holds ``address``."""
    holding = [r for r in regions if r.origin <= address < r.end]
    return min(holding, key=lambda region: region.length_B, default=None)


def _allocated(listed: list[Section], layout: Layout) -> list[Section]:
    sections = [section for section in listed if section.size_B]
    placeholders = _placeholders(listed, layout)
    placeholders += [section for section in layout.sections if section.allocated is False]
    if placeholders:
        described = " and ".join(f"{s.name} ({s.size_B:,} B)" for s in placeholders)
        layout.warnings.append(
            f"RAM leaves out {described}: the linker checks that they fit, but does not "
            "allocate them"
        )
    at_zero = _real_section_at_zero(sections, layout)

    def takes_memory(section: Section) -> bool:
        region = region_of(section.address, layout.regions)
        # .tbss is a template for threads' variables, which shares its address with what follows.
        is_unreal = section.name.lstrip(".") == "tbss" or section.name.endswith(".dummy")
        if is_unreal or section in placeholders or (region and names.is_bookkeeping(region.name)):
            return False
        return any((section.allocated, section.image_address, section.address, section is at_zero))

    return list(filter(takes_memory, sections))


def _real_section_at_zero(sections: list[Section], layout: Layout) -> Section | None:
    """Sections that are not allocated all stand at address 0. So can one real section."""
    first = next((section for section in sections if section.address == 0), None)
    if first is None or (layout.regions and region_of(0, layout.regions) is None):
        return None
    following = min((s.image_address for s in sections if s.image_address), default=None)
    if following is not None and following < first.end:
        return None
    adjoins = following is not None and following - first.end < 0x1000
    named = any(test(first.name) for test in (names.is_read_only, names.is_code, names.names_ram))
    return first if adjoins or named or first is sections[0] else None


def _placeholders(listed: list[Section], layout: Layout) -> list[Section]:
    """Heap and stack sections of type COPY, as in the start-up files of CMSIS."""
    reserves = {s for s in listed if s.allocated is None and names.is_heap_or_stack(s.name)}
    found: set[Section] = set()
    for before, section in pairwise(listed):
        if section not in reserves:
            continue
        adjoins = 0 <= section.address - before.end < ALIGNMENT_GAP_B
        inherits = section.load_address is not None and section.load_address == before.load_address
        drops_load_address = before.load_address is not None and section.load_address is None
        if before in reserves:
            # Such a section often leaves the location counter where it was.
            overlaps = before.size_B and before.address == section.address
            is_dummy = "dummy" in section.name and adjoins and not (inherits and before.size_B)
            if overlaps or is_dummy or before in found:
                found |= {before, section}
        elif layout.regions and section.pieces and adjoins and drops_load_address:
            # Older GNU ld hands a load address down to the next section, if that is allocated.
            found.add(section)
    return [section for section in listed if section in found and section.size_B]


def _in_the_memory_of_variables(sections: list[Section], regions: list[Region]) -> set[Section]:
    """What lies with .data or .bss runs in RAM, even if it is called .text."""
    variables = {s for s in sections if names.is_initialised(s.name) or _is_bss(s.name)}
    stretches: list[list[Section]] = []
    for section in sorted(sections, key=lambda section: section.address):
        if stretches and 0 <= section.address - stretches[-1][-1].end < ALIGNMENT_GAP_B:
            stretches[-1].append(section)
        else:
            stretches.append([section])
    found = {s for stretch in stretches if not variables.isdisjoint(stretch) for s in stretch}
    if any(section.address in _CORTEX_M_MAIN_SRAM for section in variables):
        found |= {section for section in sections if section.address in _CORTEX_M_MAIN_SRAM}
    shared = {region_of(section.address, regions) for section in variables} - {None}
    return found | {s for s in sections if region_of(s.address, regions) in shared}


def _surely_in_ram(section: Section, regions: list[Region], with_variables: bool) -> bool | None:
    if section.name.startswith((".flash.", ".flash_")):
        return False
    region = region_of(section.address, regions)
    if region and (named := names.names_ram(region.name)) is not None:
        return named
    if section.load_address is not None or with_variables:
        return True
    if names.is_read_only(section.name):
        return False
    if names.is_initialised(section.name) or names.is_zeroed(section.name):
        return True
    return None


def _runs_in_ram(section: Section, anchors: list[Section], layout: Layout) -> bool:
    region = region_of(section.address, layout.regions)

    def distance(other: Section) -> tuple[int, bool]:
        gap_B = max(0, other.address - section.end, section.address - other.end)
        return gap_B, other.in_ram != section.writable

    nearest = min(anchors, key=distance, default=None)
    is_near = nearest and distance(nearest)[0] < _SAME_MEMORY_B
    if nearest and is_near and region_of(nearest.address, layout.regions) == region:
        return bool(nearest.in_ram)
    if region and region.attributes:
        return "w" in region.attributes.partition("!")[0]
    if (named := names.names_ram(section.name)) is not None:
        return named
    if section.writable is not None:
        return section.writable
    in_ram = section.address in _ARM_SRAM or section.address in _ARM_SDRAM
    layout.warnings.append(
        f"{section.name} ({section.size_B:,} B at {section.address:#x}) is counted as "
        f"{'RAM' if in_ram else 'flash'} by its address alone. The ELF file tells more"
    )
    return in_ram


class _ContentFinder:
    """Infers which of ``sections`` take flash. ``listed`` also has those that take no memory."""

    def __init__(self, sections: list[Section], listed: list[Section], may_be_lld: bool) -> None:
        self._sections, self._listed, self._may_be_lld = sections, listed, may_be_lld
        self.guessed: list[Section] = []
        # GNU ld hands a load address down to the next section, with or without content. lld
        # does so only in some scripts.
        self._hands_down = not may_be_lld or not any(
            before.load_address is not None and after.load_address is None
            for after in listed
            if after.size_B and not names.is_heap_or_stack(after.name)
            if (before := self._neighbour_before(after))
        )
        # Older linkers also advance it over sections without content, where it proves nothing.
        self._moved = [section for section in listed if section.load_address is not None]
        self._advances_always = not any(
            0 <= after.image_address - before.image_address < before.size_B
            for before, after in pairwise(self._moved)
        )

    def has_content(self, section: Section) -> bool:
        """Ask in order: the answer may follow from the sections before."""
        name, in_ram = section.name, section.in_ram
        is_reserve = names.is_heap_or_stack(name)
        only_moves_the_counter = not section.pieces and (section.pieces is not None or is_reserve)
        if in_ram and only_moves_the_counter and self._may_be_lld:
            # lld fills such a section with zeros, unless it is NOLOAD.
            if is_reserve or not names.is_zeroed(name):
                self.guessed.append(section)
            return False
        if (names.is_zeroed(name) and (in_ram or not is_reserve)) or section.has_only_zeros:
            return False
        if not in_ram or names.is_initialised(name) or names.is_read_only(name):
            return True
        if section.load_address is not None:
            return self._by_load_address(section)
        if _is_customarily_loaded(section):
            return True
        # Initial values need a load address; and scripts put them before what has none.
        self.guessed.append(section)
        earlier = self._sections[: self._sections.index(section)]
        return not self._moved and not any(s.in_ram and "bss" in s.name.lower() for s in earlier)

    def _by_load_address(self, section: Section) -> bool:
        later = self._listed[self._listed.index(section) + 1 :]
        offsets_B = [(other, other.image_address - section.image_address) for other in later]
        if any(0 <= offset_B < section.size_B for _, offset_B in offsets_B):
            return False
        before = self._neighbour_before(section)
        if before is None or before.load_address is None or not self._hands_down:
            return True  # The script asked for this load address.
        room_was_left = any(
            0 <= offset_B - section.size_B < ALIGNMENT_GAP_B
            and not (self._advances_always and _follows(other, section))
            for other, offset_B in offsets_B
        )
        if room_was_left or _is_customarily_loaded(section):
            return True
        self.guessed.append(section)
        return before not in self._sections or bool(before.has_content)

    def _neighbour_before(self, section: Section) -> Section | None:
        earlier = reversed(self._listed[: self._listed.index(section)])
        return next((other for other in earlier if _follows(section, other)), None)


def _follows(section: Section, other: Section) -> bool:
    return 0 <= section.address - other.end < _NEIGHBOURING_B


def _is_customarily_loaded(section: Section) -> bool:
    """Code, constants, and Zephyr's tables of kernel objects have initial values."""
    name = section.name
    if name == "device_states" or name.endswith("rodata") or re.fullmatch(r"(?!\.).*_area", name):
        return True
    inputs = [piece[2] for piece in section.pieces or ()] or [name]
    return any(names.is_code(each) and _SURELY_CODE.search(each) for each in inputs)


def _warning_of_guesses(guessed: list[Section]) -> str:
    clauses = []
    for verb, has_content in (("counts", True), ("leaves out", False)):
        own = sorted((s for s in guessed if s.has_content == has_content), key=lambda s: -s.size_B)
        named = [f"{section.name} ({section.size_B:,} B)" for section in own[:_MOST_NAMED]]
        if rest := own[_MOST_NAMED:]:
            named.append(f"{len(rest)} more ({sum(section.size_B for section in rest):,} B)")
        if named:
            clauses.append(f"{verb} {', '.join(named)}")
    return (
        "this file does not tell whether some sections in RAM have initial values, so by a "
        f"guess flash {', and '.join(clauses)}. Give the ELF file for the exact figure"
    )


def capacities(placed: list[Section], regions: list[Region]) -> dict[str, float | None]:
    """``flash_capacity_B`` and ``ram_capacity_B``, from the regions in use."""
    stored = {region_of(s.image_address, regions) for s in placed if s.has_content}
    running = {region_of(s.address, regions) for s in placed if s.in_ram}
    windows = {region for region in regions if espressif.is_flash_window(region.name)}
    flash = [region for region in regions if region in stored - running - windows]
    ram = [region for region in regions if region in running - windows]
    largest_window_B = max((region.length_B for region in windows & stored), default=None)
    return {
        "flash_capacity_B": _covered_B(flash) or largest_window_B,
        "ram_capacity_B": _covered_B(espressif.on_data_bus(ram)) or None,
    }


def _covered_B(regions: Iterable[Region]) -> int:
    total_B = end = 0
    for region in sorted(regions, key=lambda region: region.origin):
        total_B += max(0, region.end - max(end, region.origin))
        end = max(end, region.end)
    return total_B
