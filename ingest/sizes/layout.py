"""A linked program as a map or an ELF file describes it, before anything is counted."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ...data.errors import InputError

ALIGNMENT_GAP_B = 64
_ZEROED_INPUTS = (".bss", ".sbss", ".tbss", ".noinit", "COMMON", ".scommon")


class Region(NamedTuple):
    """A line of a linker script's MEMORY command."""

    name: str
    origin: int
    length_B: int
    attributes: str

    @property
    def end(self) -> int:
        return self.origin + self.length_B


# Symbols and pieces are plain tuples, since a large map has a million of them.

# Address, size, name and line. Without a size, a symbol reaches to the next.
Symbol = tuple[int, int | None, str, int | None]

# An input section: address, size, name, source, line and symbols. The source is an object file,
# ``archive(member)``, or empty.
Piece = tuple[int, int, str, str, int | None, list[Symbol]]


@dataclass(slots=True, eq=False)
class Section:
    """An output section.

    ``load_address`` is None where it equals ``address`` or is not told. ``allocated``,
    ``has_content`` (it takes flash) and ``in_ram`` are None until the file or ``place`` tells, and
    ``pieces`` where the file lists none.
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
    in_ram: bool | None = None
    saved_B: int = 0
    """How much less flash than ``size_B`` its compressed initial values take."""

    @property
    def end(self) -> int:
        return self.address + self.size_B

    @property
    def has_only_zeros(self) -> bool:
        """Whether it lists its pieces, and compilers give none of them content."""
        return self.pieces is not None and all(p[2].startswith(_ZEROED_INPUTS) for p in self.pieces)

    @property
    def image_address(self) -> int:
        """Where its content is stored."""
        return self.address if self.load_address is None else self.load_address


@dataclass(slots=True)
class Layout:
    """The sections of one program, in the file's order.

    ``may_be_lld`` matters where content is inferred: lld lays out some sections unlike GNU ld.
    The sections of an object file, which is not linked, have no addresses yet.
    """

    sections: list[Section]
    regions: list[Region] = field(default_factory=list)
    may_be_lld: bool = False
    is_linked: bool = True
    warnings: list[str] = field(default_factory=list)


def recogniser(marks: Mapping[str, re.Pattern[str] | None]) -> Callable[[str], bool]:
    """A reader's test: the text holds a mark, which is quick to find, and matches its pattern."""
    return lambda text: any(
        mark in text and (not pattern or pattern.search(text)) for mark, pattern in marks.items()
    )


def cut_off_error(text: str, missing: str) -> InputError:
    """The refusal of a file that ends before ``missing``."""
    return InputError(
        f"the file is cut off: it ends before {missing}",
        "Copy the whole file, or build again.",
        line=text.rstrip("\n").count("\n") + 1,
    )


@contextmanager
def refusing_bad_json(wrong_layout: str, remedy: str) -> Iterator[None]:
    """Refuse JSON that cannot be parsed, or that is not what the reader expects."""
    try:
        yield
    except json.JSONDecodeError as error:
        problem = f"the JSON is cut off or damaged ({error.msg})"
        raise InputError(problem, remedy, line=error.lineno) from error
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise InputError(wrong_layout, remedy) from None


def check_unfinished(layout: Layout, text: str, missing: str) -> None:
    """Refuse the map, or only warn if it ends cleanly after .bss, as trimmed maps do."""
    sections = layout.sections
    if not text.endswith("\n") or not any("bss" in s.name and s.size_B for s in sections):
        raise cut_off_error(text, missing)
    layout.warnings.append(
        f"the map may be cut off: it ends before {missing}, so the totals are lower bounds"
    )
