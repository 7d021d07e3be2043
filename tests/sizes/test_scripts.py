"""Unusual linker scripts, linked by the real tools and held against the ELF file's headers."""

import random
import shutil

import pytest
from elftools.elf.elffile import ELFFile
from support.linking import compile_objects, run

from pqbudget.ingest.detect import read_file

pytestmark = [
    pytest.mark.skipif(
        not (shutil.which("arm-none-eabi-gcc") and shutil.which("ld.lld")),
        reason="needs arm-none-eabi-gcc and lld",
    ),
    pytest.mark.parametrize("linker", ["arm-none-eabi-ld", "ld.lld"]),
]

FLASH = 0x0800_0000
CODE = ".text : { KEEP(*(.isr_vector)) *(.text*) *(.rodata*) } > FLASH"
BSS = ".bss : { *(.bss*) *(.noinit) } > RAM"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    compile_objects(folder)
    return folder


def link(folder, linker, sections, code_at=FLASH, ram_at=0x2000_0000):
    """The ELF file's allocated sections, and the readings of it, its map and its size -A."""
    script = (
        f"MEMORY {{ FLASH : ORIGIN = {code_at}, LENGTH = 64K\n"
        f"RAM : ORIGIN = {ram_at}, LENGTH = 64K\nCCM : ORIGIN = 0x10000000, LENGTH = 64K }}\n"
        "ENTRY(reset)\nSECTIONS {\n/DISCARD/ : { *(.heap) *(.stack) *(.ARM.exidx*) }\n"
        + "\n".join(sections)
        + "\n}\n"
    )
    if code_at != FLASH:
        script = script.replace("FLASH", "FIRST").replace("RAM", "SECOND")
    (folder / "app.ld").write_text(script)
    objects = ("main.o", "say.o", "kem.o", "ssl.o")
    run(folder, linker, "-T", "app.ld", "-Map=app.map", "-o", "app.elf", *objects)
    (folder / "size.txt").write_text(run(folder, "arm-none-eabi-size", "-A", "app.elf"))
    with (folder / "app.elf").open("rb") as file:
        held = {s.name: s.header for s in ELFFile(file).iter_sections() if s["sh_flags"] & 2}
    return held, [read_file(folder / name) for name in ("app.elf", "app.map", "size.txt")]


@pytest.mark.parametrize(
    ("code_in", "code_at", "ram_at"),
    [
        ("RAM", FLASH, 0x2000_0000),
        ("RAM", 0x1000, 0x8000_0000),
        ("FLASH", 0x2400_0000, 0x2000_0000),
    ],
)
def test_code_that_runs_in_ram_counts_as_ram(build, linker, code_in, code_at, ram_at):
    data = ".data : { *(.data*) *(.ramfunc) *(.ccmram) *(.dma_buffers) } > RAM"
    sections = [CODE.replace("FLASH", code_in), data, BSS]
    held, readings = link(build, linker, sections, code_at, ram_at)
    ram_B = sum(header.sh_size for header in held.values())
    flash_B = ram_B - held[".bss"].sh_size
    assert [(r.totals["flash_B"], r.totals["ram_B"], r.warnings) for r in readings] == [
        (flash_B, ram_B, [])
    ] * 3


DATA = ".data : { *(.data*) *(.ramfunc) } > RAM AT> FLASH"


def shuffled_script(seed):
    choose = random.Random(seed)
    sections = [DATA, BSS]
    for name, held in ((".context", ".ccmram"), (".shared", ".dma_buffers")):
        kind, load = choose.choice([("(NOLOAD)", ""), ("", "AT> FLASH"), ("", "")])
        section = f"{name} {kind} : {{ *({held}) }} > {choose.choice(['RAM', 'CCM'])} {load}"
        sections.insert(choose.randint(0, len(sections)), section)
    if reserve := choose.choice(["", ".user_stack", ".user_stack (NOLOAD)"]):
        sections.append(f"{reserve} : {{ . += 0x600; }} > RAM")
    return [CODE, *sections]


def test_a_section_is_counted_rightly_or_named_in_a_warning(build, linker):
    guessed_wrongly = 0
    for seed in range(40):
        held, readings = link(build, linker, shuffled_script(seed))
        for reading in readings:
            for name, header in held.items():
                flash_B = sum(size.flash_B for size in reading.sizes if size.section == name)
                if flash_B != header.sh_size * (header.sh_type != "SHT_NOBITS"):
                    guessed_wrongly += 1
                    named = f"{name} ({header.sh_size:,} B)"
                    told = [each for each in reading.warnings if named in each and "ELF" in each]
                    assert told, (seed, reading.format, name)
    assert guessed_wrongly


def test_a_map_that_proves_the_content_needs_no_warning(build, linker):
    fast = ".fast : { *(.ccmram) *(.dma_buffers) } > CCM AT> FLASH"
    _, (elf, link_map, _) = link(build, linker, [CODE, DATA, BSS, fast])
    assert (link_map.totals["flash_B"], link_map.warnings) == (elf.totals["flash_B"], [])
