"""Unusual linker scripts, linked by the real tools and held against the ELF file's headers."""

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
