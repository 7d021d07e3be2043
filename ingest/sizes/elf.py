"""ELF files: linked programs and single objects."""

from bisect import bisect_right
from collections import defaultdict
from contextlib import suppress
from functools import cache
from operator import itemgetter
from typing import Any, BinaryIO

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from ...data.errors import InputError
from ..records import Reading
from . import names
from .groups import UNNAMED, Rules
from .layout import Layout, Piece, Section, Symbol
from .shares import read_layout

_WIDEST_ALIGNMENT_B = 32


def read(stream: BinaryIO, rules: Rules) -> Reading:
    try:
        elf: Any = ELFFile(stream)
        sections = _sections(elf)
        has_symbols = _add_symbols(elf, sections)
    except Exception as error:  # pyelftools lets errors of many types out of a damaged file.
        problem = f"the ELF file is damaged or cut off ({error})"
        remedy = "Copy it again in binary mode, or give the linker's map."
        raise InputError(problem, remedy) from error
    layout = Layout(list(sections.values()), is_linked=elf["e_type"] != "ET_REL")
    if not has_symbols:
        layout.warnings.append("the file is stripped, so its bytes cannot be grouped")
    return read_layout("elf", layout, rules, gaps=UNNAMED)


def _sections(elf: Any) -> dict[int, Section]:
    """The allocated sections, and a heap or stack of type COPY, by their index."""
    segments = [segment.header for segment in elf.iter_segments("PT_LOAD")]
    sections = {}
    for index, header in enumerate(elf.iter_sections()):
        allocated = bool(header["sh_flags"] & SH_FLAGS.SHF_ALLOC)
        is_reserve = header["sh_addr"] and header["sh_size"] and names.is_heap_or_stack(header.name)
        if not allocated and not is_reserve:
            continue
        section = sections[index] = Section(header.name, header["sh_addr"], header["sh_size"], None)
        section.pieces, section.allocated = [], allocated
        section.has_content = header["sh_type"] != "SHT_NOBITS"
        section.writable = bool(header["sh_flags"] & SH_FLAGS.SHF_WRITE)
        for segment in segments if section.has_content else ():
            offset_B = header["sh_offset"] - segment.p_offset
            if 0 <= offset_B < segment.p_filesz and segment.p_paddr + offset_B != section.address:
                section.load_address = segment.p_paddr + offset_B
    for segment in segments if elf["e_machine"] == "EM_ARM" else ():
        _uncompress(list(sections.values()), segment)
    return sections


def _uncompress(sections: list[Section], segment: Any) -> None:
    """armlink gives compressed RW data its size in flash. In RAM it is larger.

    It reaches to the zeroed section of the same name, or else fills the rest of its segment.
    """
    zeroed = {section.name: section for section in sections if not section.has_content}
    stored = range(segment.p_paddr, segment.p_paddr + segment.p_filesz)
    own = [each for each in sections if each.has_content and each.image_address in stored]
    # Other linkers give what runs elsewhere a segment of its own.
    spanned = range(segment.p_vaddr, segment.p_vaddr + segment.p_memsz)
    copied = [section for section in own if section.writable and section.address not in spanned]
    for section in sorted(copied, key=lambda section: section.name not in zeroed):
        if section.name in zeroed:
            saved_B = zeroed[section.name].address - section.end
        else:
            saved_B = segment.p_memsz - sum(one.size_B for one in (*own, *zeroed.values()))
        if saved_B >= _WIDEST_ALIGNMENT_B:
            section.saved_B, section.size_B = saved_B, section.size_B + saved_B


def _add_symbols(elf: Any, sections: dict[int, Section]) -> bool:
    """Make a piece of each symbol. Returns whether the file has a symbol table."""
    table = next(elf.iter_sections("SHT_SYMTAB"), None)
    if table is None:
        return False
    ranges = _code_ranges(elf)
    thumb_bit = 1 if elf["e_machine"] == "EM_ARM" else 0
    found: dict[int, dict[int, Piece]] = defaultdict(dict)
    file_name = ""
    for symbol in table.iter_symbols():
        kind, is_local = symbol["st_info"]["type"], symbol["st_info"]["bind"] == "STB_LOCAL"
        if kind == "STT_FILE":
            file_name = symbol.name
        elif symbol["st_size"] and symbol["st_shndx"] in sections and kind != "STT_TLS":
            is_function = kind == "STT_FUNC"
            address = symbol["st_value"] & ~(thumb_bit * is_function)
            source = _source_at(address, ranges) or (file_name if is_local else "")
            label: Symbol = (address, None, symbol.name, None)
            like = ".text" if is_function else ".data"
            piece = (address, symbol["st_size"], like, source, None, [label])
            found[symbol["st_shndx"]].setdefault(address, piece)
    for index, pieces in found.items():
        sections[index].pieces = list(pieces.values())
    return True


def _source_at(address: int, ranges: list[tuple[int, int, str]]) -> str:
    position = bisect_right(ranges, address, key=itemgetter(0))
    return ranges[position - 1][2] if position and address < ranges[position - 1][1] else ""


def _code_ranges(elf: Any) -> list[tuple[int, int, str]]:
    """The start, end and source file of the code, where debugging information tells."""

    @cache
    def file_of(offset: int) -> str:
        name = dwarf.get_CU_at(offset).get_top_DIE().attributes["DW_AT_name"].value
        # rustc appends the name of the code-generation unit.
        return str(name.decode(errors="replace").partition("/@/")[0])

    headers = [section for section in elf.iter_sections() if section.name.startswith(".debug_")]
    if elf["e_type"] != "ET_REL" and headers and not any(s.compressed for s in headers):
        # The sizes stand without these names, so DWARF that cannot be read is passed over.
        with suppress(Exception):
            dwarf = elf.get_dwarf_info(False, follow_links=False)
            # What the linker discarded stays listed, at address 0.
            entries = [entry for entry in dwarf.get_aranges().entries if entry.begin_addr]
            return sorted((at, at + size_B, file_of(unit)) for at, size_B, unit, *_ in entries)
    return []
