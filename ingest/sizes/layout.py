"""A linked program as a map or an ELF file describes it, before anything is counted."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Region(NamedTuple):
    """A line of a linker script's MEMORY command."""

    name: str
    origin: int
    length_B: int
    attributes: str


class Symbol(NamedTuple):
    """A name at an address. Without a size, it reaches to the next symbol."""

    address: int
    size_B: int | None
    name: str
    line: int | None


class Piece(NamedTuple):
    """An input section. ``source`` is an object file, ``archive(member)``, or empty."""

    address: int
    size_B: int
    name: str
    source: str
    line: int | None
    symbols: list[Symbol]


@dataclass(slots=True, eq=False)
class Section:
    """An output section.

    ``load_address`` is None where it equals ``address`` or is not told. ``allocated`` and
    ``has_content`` are None where the file does not tell, and ``pieces`` where it lists none.
    """

    name: str
    address: int
    size_B: int
    line: int | None
    load_address: int | None = None
    pieces: list[Piece] | None = None
    allocated: bool | None = None
    has_content: bool | None = None
    writable: bool | None = None

    @property
    def end(self) -> int:
        return self.address + self.size_B

    @property
    def image_address(self) -> int:
        """Where its content is stored."""
        return self.address if self.load_address is None else self.load_address


@dataclass(slots=True)
class Layout:
    """The sections of one program, in the file's order."""

    sections: list[Section]
    regions: list[Region] = field(default_factory=list)
    tells_load_addresses: bool = True
    warnings: list[str] = field(default_factory=list)
