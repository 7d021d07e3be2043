"""What every layout of ``idf.py size`` is read into, and the refusals that they share."""

import re
from dataclasses import dataclass, field

from ....data.errors import InputError
from .. import espressif, names
from ..groups import Kind, Share

RUN_AGAIN = "Run idf.py size again, and save all its output."
SAVE_AS_CSV = "Save it with idf.py size --format csv --output-file FILE."
_MOST_PADDING_B = 64
is_flash = re.compile("flash", re.IGNORECASE).search

# A section, or its part in one memory type: name, size in bytes and line.
Part = tuple[str, int, int | None]


@dataclass
class Report:
    """``summary`` has a share for each section, and ``owners`` for each archive or object."""

    summary: list[Share] = field(default_factory=list)
    owners: list[Share] = field(default_factory=list)
    image_B: int | None = None
    ram_capacity_B: int = 0
    external_ram_B: int = 0
    warnings: list[str] = field(default_factory=list)

    def add_memory(self, memory: str, used_B: int, capacity_B: int, parts: list[Part]) -> None:
        """Add a memory type. Some versions count the padding between its sections as used."""
        padding_B = used_B - sum(size_B for _, size_B, _ in parts)
        if not 0 <= padding_B <= _MOST_PADDING_B:
            raise InputError(
                f"the sections of {memory} do not add up to {used_B:,} B: the output is cut off, "
                "or a narrow terminal folded its numbers",
                SAVE_AS_CSV,
                line=parts[-1][2] if parts else None,
            )
        self.summary += [share(memory, *part) for part in parts]
        self.summary.append(share(memory, None, padding_B, None))
        if used_B and not is_flash(memory) and not re.search("RAM|RTC|TCM|SPM", memory.upper()):
            self.warnings.append(f"the unknown memory type {memory!r} is counted as RAM")
        if espressif.is_external_ram(memory):
            self.external_ram_B += used_B
        elif used_B and not is_flash(memory):
            self.ram_capacity_B += capacity_B

    def add_owner(
        self, owner: str, section: str, size_B: int, line: int | None, memory: str | None = None
    ) -> None:
        """Add a section of an archive or object. Older versions tell the memory in its name."""
        if memory is not None or not section.lower().endswith("total"):
            self.owners.append(share(memory or section, section, int(size_B), line, owner))


def share(
    memory: str, section: str | None, size_B: int, line: int | None, owner: str = ""
) -> Share:
    """A section's bytes in one memory type."""
    name = section or ""
    # Older versions list the variables in PSRAM under the flash that shares their addresses.
    in_ram = not is_flash(memory) or bool(re.search(r"(?<!t)bss|noinit", name))
    in_flash = espressif.has_content(name)
    kind = Kind.CODE if names.is_code(name) else Kind.DATA
    # A map writes archive:object as archive(object).
    member = re.fullmatch(r"(.*\.a)(?::(.*))?", owner)
    source = owner.removeprefix("(exe)").removeprefix(":")
    source = f"{member[1]}({member[2] or ''})" if member else source
    return source, None, section, kind, size_B * in_flash, size_B * in_ram, line


def diff_error(line: int | None = None) -> InputError:
    """A comparison leaves out whatever did not change, so it has no totals."""
    problem = "this is a comparison of two builds, which leaves out what did not change"
    return InputError(problem, "Run idf.py size without --diff.", line=line)


def symbols_error() -> InputError:
    """The refusal of ``--archive-details``."""
    remedy = "Give the build's map, or the output of idf.py size or idf.py size-components."
    return InputError("this lists the symbols of one archive, not the sizes of a build", remedy)
