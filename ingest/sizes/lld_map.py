"""Maps of LLVM's lld for ELF, which clang and rustc use."""

import re

from ..records import Reading
from . import names
from .groups import Rules
from .layout import Layout, Piece, Section, Symbol, check_unfinished, recogniser
from .shares import read_layout

# Before version 7 there was one address column.
HEADING = re.compile(r"(?:VMA +(LMA)|Address) +Size +Align +Out +In +Symbol[ \t]*\n")
_HEX = r" *+([0-9a-f]{1,16}) "
_ROW = re.compile(rf"{_HEX}{_HEX}{_HEX} *+\d++ ( *+)(\S.*)")
_ROW_WITHOUT_LOAD_ADDRESS = re.compile(rf"{_HEX}(){_HEX} *+\d++ ( *+)(\S.*)")
_INPUT = re.compile(r"(.*):\((.*?)(?:\+0x[0-9a-f]+)?\)")
_DATA_STATEMENT = re.compile(r"(?:BYTE|SHORT|LONG|QUAD) ?\(")
_RUST_HASH = re.compile(r"(?:::h[0-9a-f]{16})?(?: \(\.llvm\.\d+\))?$")
_SYMBOL_INDENT = 16
recognises = recogniser({" Align ": HEADING})


def read(text: str, name: str, rules: Rules) -> Reading:
    header = HEADING.search(text)
    assert header is not None
    pattern = _ROW if header[1] else _ROW_WITHOUT_LOAD_ADDRESS
    layout = Layout([], may_be_lld=True)
    pieces: list[Piece] | None = None
    first_line = text.count("\n", 0, header.end()) + 1
    for line, row in enumerate(text[header.end() :].split("\n"), first_line):
        if not (match := pattern.match(row)):
            continue
        address, size_B, label = int(match[1], 16), int(match[3], 16), match[5].rstrip()
        if not match[4]:
            if "=" in label or "(" in label:
                continue
            pieces = None if names.is_never_allocated(label) else []
            load_address = int(match[2] or match[1], 16)
            moved_to = None if load_address == address else load_address
            layout.sections.append(Section(label, address, size_B, line, moved_to, pieces))
        elif pieces is not None:
            _add(pieces, len(match[4]), (address, size_B, label, line))
    if not any(section.name == ".shstrtab" for section in layout.sections):
        check_unfinished(layout, text, "its section .shstrtab")
    return read_layout("lld-map", layout, rules)


def _add(pieces: list[Piece], indent: int, row: Symbol) -> None:
    address, size_B, label, line = row
    if indent >= _SYMBOL_INDENT:
        if pieces and size_B and not label.startswith(("$", ".L")):
            # Bit 0 of a Thumb function's address marks the instruction set.
            piece_address, _, piece_name, _, _, symbols = pieces[-1]
            if names.is_code(piece_name) and piece_address % 2 == 0:
                address &= ~1
            symbols.append((address, size_B, _RUST_HASH.sub("", label), line))
    elif source := _INPUT.fullmatch(label):
        owner = "" if source[1] == "<internal>" else source[1]
        pieces.append((address, size_B or 0, source[2], owner, line, []))
    elif _DATA_STATEMENT.match(label):
        pieces.append((address, size_B or 0, "", "", line, []))
