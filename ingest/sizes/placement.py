"""Decides which sections take flash and which take RAM.

Only an ELF file says which sections are allocated and have content, and not even that says
which addresses are RAM. The rest follows from regions, load addresses, neighbours and names.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from ...data.errors import InputError
from . import espressif, names
from .layout import ALIGNMENT_GAP_B, Layout, Region, Section

# Sections are compared in pairs. Real programs have a few hundred at most.
_MOST_SECTIONS = 3000
_SAME_MEMORY_B = 0x20_0000
_ARM_SRAM = range(0x1000_0000, 0x4000_0000)
# No Cortex-M part has flash here. Some RISC-V parts do, but their variables are elsewhere.
_CORTEX_M_MAIN_SRAM = range(0x2000_0000, 0x2800_0000)
_ARM_SDRAM = range(0xC000_0000, 0xE000_0000)


class Placed(NamedTuple):
    """A section, and the memories in which it counts."""

    section: Section
    in_flash: bool
    in_ram: bool


def place(layout: Layout) -> list[Placed]:
    """The sections that take memory. Doubts are added to the layout's warnings."""
    espressif.annotate(layout)
    listed = [section for section in layout.sections if _may_be_allocated(section)]
    if len(listed) > _MOST_SECTIONS:
        raise InputError(
            f"{len(listed):,} output sections are more than the limit of {_MOST_SECTIONS:,}",
            "Give the output of the final link, not of a partial one.",
        )
    sections = _allocated(listed, layout)
    with_variables = _in_the_memory_of_variables(sections, layout.regions)
    anchors = [
        (section, ram)
        for section in sections
        if (ram := _surely_in_ram(section, layout.regions, section in with_variables)) is not None
    ]
    content = ContentFinder(listed, layout)
    placed: list[Placed] = []
    for section in sections:
        in_ram = _runs_in_ram(section, anchors, layout)
        placed.append(Placed(section, content.has_content(section, in_ram), in_ram))
    layout.warnings += content.warnings()
    return [entry for entry in placed if entry.in_flash or entry.in_ram]


def place_unlinked(sections: list[Section]) -> list[Placed]:
    """Like :func:`place` for an object file, whose sections have no addresses yet."""
    placed = []
    for section in sections:
        if not section.size_B or not _may_be_allocated(section):
            continue
        kind = "." + section.name.lstrip(".").partition(".")[0]
        has_content = section.has_content
        if has_content is None:
            has_content = not names.is_zeroed(kind)
        writable = (
            bool(names.is_initialised(kind)) if section.writable is None else section.writable
        )
        placed.append(Placed(section, has_content, writable or not has_content))
    return placed


def region_of(address: int, regions: list[Region]) -> Region | None:
    """The smallest region that holds ``address``."""
    holding = [r for r in regions if r.origin <= address < r.end]
    return min(holding, key=lambda region: region.length_B, default=None)


def _may_be_allocated(section: Section) -> bool:
    if section.allocated is not None:
        return section.allocated
    return not names.is_never_allocated(section.name)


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
        if region and names.is_bookkeeping(region.name):
            return False
        if section.name.lstrip(".") == "tbss":
            # A template for threads' variables, which shares its address with what follows.
            return False
        if section in placeholders or section.name.endswith(".dummy"):
            return False
        return bool(section.allocated or section.image_address or section.address) or (
            section is at_zero
        )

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
    named = names.is_read_only(first.name) or names.is_code(first.name)
    return (
        first if adjoins or named or names.names_ram(first.name) or first is sections[0] else None
    )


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
    variables = {s for s in sections if names.is_initialised(s.name) or names.is_bss(s.name)}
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
    if section.in_ram is not None:
        return section.in_ram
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


def _runs_in_ram(section: Section, anchors: list[tuple[Section, bool]], layout: Layout) -> bool:
    region = region_of(section.address, layout.regions)

    def distance(anchor: tuple[Section, bool]) -> tuple[int, bool, bool]:
        other, other_in_ram = anchor
        gap_B = max(0, other.address - section.end, section.address - other.end)
        return gap_B, other is not section, other_in_ram != section.writable

    if anchors:
        nearest = min(anchors, key=distance)
        same_region = region_of(nearest[0].address, layout.regions) == region
        if same_region and distance(nearest)[0] < _SAME_MEMORY_B:
            return nearest[1]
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


_NEIGHBOURING_B = 0x1000
_MOST_NAMED = 8


class Content(NamedTuple):
    """Whether a section has content, and whether that is more than a guess."""

    present: bool
    sure: bool = True


class ContentFinder:
    """Ask about a program's sections in order. ``listed`` includes the empty ones."""

    def __init__(self, listed: list[Section], layout: Layout) -> None:
        self._listed, self._layout = listed, layout
        self._has_load_addresses = any(s.load_address is not None for s in listed)
        self._after_bss = False
        self._found: dict[Section, Content] = {}
        # GNU ld hands a load address down to the next section, with or without content. lld
        # does so only in some scripts.
        self._hands_down = not layout.may_be_lld or not any(
            before.load_address is not None and after.load_address is None
            for after in listed
            if after.size_B and not names.is_heap_or_stack(after.name)
            if (before := self._neighbour_before(after))
        )
        # Older linkers also advance it over sections without content, where it proves nothing.
        moved = [section for section in listed if section.load_address is not None]
        self._advances_always = not any(
            0 <= after.image_address - before.image_address < before.size_B
            for before, after in pairwise(moved)
        )

    def has_content(self, section: Section, in_ram: bool) -> bool:
        """Whether ``section`` takes flash."""
        told = section.has_content
        content = self._infer(section, in_ram) if told is None else Content(told)
        self._found[section] = content
        self._after_bss |= in_ram and "bss" in section.name.lower()
        return content.present

    def warnings(self) -> list[str]:
        """One warning that names every guess so far, if there was any."""
        guessed = {section: found for section, found in self._found.items() if not found.sure}
        clauses = [
            f"{verb} {listing}"
            for verb, present in (("counts", True), ("leaves out", False))
            if (listing := _listing(guessed, present))
        ]
        if not clauses:
            return []
        return [
            "this file does not tell whether some sections in RAM have initial values, so by a "
            f"guess flash {', and '.join(clauses)}. Give the ELF file for the exact figure"
        ]

    def _infer(self, section: Section, in_ram: bool) -> Content:
        name, is_reserve = section.name, names.is_heap_or_stack(section.name)
        only_moves_the_counter = not section.pieces and (section.pieces is not None or is_reserve)
        if in_ram and only_moves_the_counter and self._layout.may_be_lld:
            # lld fills such a section with zeros, unless it is NOLOAD.
            return Content(False, sure=names.is_zeroed(name) and not is_reserve)
        if names.is_zeroed(name) and (in_ram or not is_reserve):
            return Content(False)
        if section.pieces is not None and all(map(names.is_zeroed_input, section.piece_names)):
            return Content(False)
        if not in_ram or names.is_initialised(name) or names.is_read_only(name):
            return Content(True)
        if section.load_address is not None:
            return self._by_load_address(section)
        if _is_customarily_loaded(section):
            return Content(True)
        # Initial values need a load address; and scripts put them before what has none.
        return Content(not self._has_load_addresses and not self._after_bss, sure=False)

    def _by_load_address(self, section: Section) -> Content:
        later = self._listed[self._listed.index(section) + 1 :]
        offsets_B = [(other, other.image_address - section.image_address) for other in later]
        if any(0 <= offset_B < section.size_B for _, offset_B in offsets_B):
            return Content(False)
        before = self._neighbour_before(section)
        was_asked_for = before is None or before.load_address is None or not self._hands_down
        room_was_left = any(
            0 <= offset_B - section.size_B < ALIGNMENT_GAP_B
            and not (self._advances_always and _follows(other, section))
            for other, offset_B in offsets_B
        )
        if was_asked_for or room_was_left or _is_customarily_loaded(section):
            return Content(True)
        return Content(before not in self._found or self._found[before].present, sure=False)

    def _neighbour_before(self, section: Section) -> Section | None:
        earlier = reversed(self._listed[: self._listed.index(section)])
        return next((other for other in earlier if _follows(section, other)), None)


def _follows(section: Section, other: Section) -> bool:
    return 0 <= section.address - other.end < _NEIGHBOURING_B


def _is_customarily_loaded(section: Section) -> bool:
    if names.is_zephyr_table(section.name) or section.name.endswith("rodata"):
        return True
    if section.pieces:
        return any(map(names.is_surely_code, section.piece_names))
    return names.is_surely_code(section.name)


def _listing(guessed: Mapping[Section, Content], present: bool) -> str:
    sections = [section for section, found in guessed.items() if found.present == present]
    sections.sort(key=lambda section: -section.size_B)
    named = [f"{section.name} ({section.size_B:,} B)" for section in sections[:_MOST_NAMED]]
    if rest := sections[_MOST_NAMED:]:
        named.append(f"{len(rest)} more ({sum(section.size_B for section in rest):,} B)")
    return ", ".join(named)


def capacities(placed: list[Placed], regions: list[Region]) -> dict[str, float | None]:
    """``flash_capacity_B`` and ``ram_capacity_B``, from the regions in use."""
    stored = {region_of(p.section.image_address, regions) for p in placed if p.in_flash}
    running = {region_of(p.section.address, regions) for p in placed if p.in_ram}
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
