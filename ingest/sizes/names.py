"""What the customary names of sections, regions and files tell."""

import re
from functools import lru_cache

is_never_allocated = re.compile(
    r"\.?z?debug(?:$|_(?:info|abbrev|line|str|loc|r[an]|aranges|frame|mac|pub|addr|types|names"
    r"|gnu|[sw]|func|var|cu|tu))|\.(?:comment|line|stab(?:str|\..*)?|symtab|(?:sh)?strtab|pdr"
    r"|[\w.]+\.attributes|xtensa\.info|xt\.(?:prop|lit|insn).*|mdebug.*|defmt.*|llvm.*|gdb_index"
    r"|stack_sizes|note\.gnu-stack|note\.gnu\.(?:avr|gold).*|gnu_debug.*|gnu\.(?:lto|warning).*"
    r"|group|iar\..*)$|/discard/",
    re.IGNORECASE,
).match
"""Whether this is debugging or tool information, which no device holds."""
_ZEROED = re.compile(
    r"bss|no_?init|uninit|no_?load|dummy|ram_vector|(?<![a-z])(?:zi|zero)(?![a-z])", re.IGNORECASE
)
_HEAP_OR_STACK = re.compile(r"heap|stack", re.IGNORECASE)
# Zephyr's tables of kernel objects, and protocol stacks, reserve no heap or call stack.
_ONLY_NAMED_SO = re.compile(r"_area$|(?:text|code|data|info|table)", re.IGNORECASE)
_CODE = re.compile(r"text|code|func|literal|^i\.|^\.iram\d*(?:\.|$)|^\.(?:init|fini)$", re.I)
is_read_only = re.compile(
    r"[._]*(?:text|rodata|(?:isr_|int)?vec(?:tor)?s?(?:_table)?|rom_start|ARM(?:\.ex.*)?|eh_frame"
    r"|flash[._](?:text|rodata|appdesc)|(?:er_)?i?rom\d*|er_ro)$",
    re.IGNORECASE,
).match
"""Whether this is one of the usual sections of code and constants."""
is_initialised = re.compile(r"(?:[._]*|.*ram\d*[._])(?:s?datas?\d*|relocate)$|rw_i?ram", re.I).match
"""Whether this is the usual section of variables with initial values."""
_FLASH_WORD = re.compile(
    r"flash|(?<!p)rom|xip|(?<![a-z])(?:nor|[mr]ram)|[qo]spi|nvm|uicr|fuse|otp|eeprom", re.IGNORECASE
)
_RAM_WORD = re.compile(r"(?<!prog)(?<!pa)ram|tcm|ccm|scratch|[id]lm|noncache|no_?cache", re.I)
is_bookkeeping = re.compile(r"idt_list|devnull|discard", re.IGNORECASE).search
"""Whether this region exists only during the build."""
_OWN_SECTION = re.compile(
    r"(?:\.(?:text|literal|s?rodata|constdata|data\.rel(?:\.ro)?(?:\.local)?|[st]?data|[st]?bss)"
    r"(?:\.(?:startup|unlikely|hot|exit))?|i)\.(?!str\d|cst\d|\.?L[_.]|(?:startup|unlikely)$)"
    r"([A-Za-z_][\w.$]*?)(?:\.str\d\.\d+)?"
)
_MEMBER = re.compile(r"(.+\.(?:a|lib|l|rlib))\((.*)\)", re.IGNORECASE)
# These change from build to build, which would make every object look new in a comparison.
_CARGO_HASH = re.compile(r"-[0-9a-f]{16}(?:\.[^/()]*rcgu(?=\.o)|(?=\.rlib))|(?<=\()[0-9a-f]{16}-")
is_link_time_object = re.compile(
    r"\.ltrans\d*|lto\.tmp|\.lto(?:\.\d+)?\.o|lto-llvm|<artificial>"
).search
"""Whether this is a temporary file of link-time optimisation."""


def is_heap_or_stack(section: str) -> bool:
    """Whether this section sets memory aside for the heap or a call stack."""
    return bool(_HEAP_OR_STACK.search(section)) and not _ONLY_NAMED_SO.search(section)


def is_zeroed(section: str) -> bool:
    """Whether this section customarily has no content."""
    return bool(_ZEROED.search(section)) or is_heap_or_stack(section)


def is_code(section: str) -> bool:
    """Whether this section customarily holds instructions."""
    return section.startswith(".text") or (
        not section.startswith((".rodata", ".data", ".bss")) and bool(_CODE.search(section))
    )


def names_ram(name: str) -> bool | None:
    """True where a region's or section's name says RAM, False where it says flash."""
    if _FLASH_WORD.search(name) and not re.search(r"(?<![a-z])[ps]*ram", name, re.IGNORECASE):
        return False
    return True if _RAM_WORD.search(name) else None


def symbol_of(section: str) -> str | None:
    """The symbol after which ``-ffunction-sections`` and its like name a section."""
    match = _OWN_SECTION.fullmatch(section)
    return match[1] if match and not section.endswith(".__stub") else None


@lru_cache(maxsize=4096)
def library_and_object(source: str) -> tuple[str | None, str | None]:
    """``archive(member)`` or an object's path taken apart, with ``/`` between folders."""
    source = _CARGO_HASH.sub("", source.replace("\\", "/"))
    if member := _MEMBER.fullmatch(source):
        return member[1].rpartition("/")[2], member[2] or None
    return None, None if source in ("", "linker stubs") else source.removeprefix("./")
