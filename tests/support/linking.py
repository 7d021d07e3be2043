"""Links a small Cortex-M program in the ways that vendors' scripts do, with the real tools."""

import subprocess
from pathlib import Path

from elftools.elf.elffile import ELFFile

SOURCES = {
    "main.c": """
        const unsigned char ca_cert_der[700] = {1};
        int counter = 7, table[30] = {1};
        char buffer[500];
        __attribute__((section(".noinit"))) char survivor[40];
        __attribute__((section(".ccmram"))) int fast_table[50] = {2};
        __attribute__((section(".dma_buffers"))) char descriptors[96];
        __attribute__((section(".ramfunc"), noinline)) int from_ram(int x) { return x * counter; }
        int mlkem_encapsulate(int), wolfSSL_connect(int);
        void say(const char *);
        void reset(void) {
            say("a greeting that two files share");
            say((const char *)ca_cert_der); say(buffer); say(survivor); say(descriptors);
            say((char *)table); say((char *)fast_table);
            counter = from_ram(wolfSSL_connect(mlkem_encapsulate(counter)));
        }
        __attribute__((section(".isr_vector"), used)) void (*const vectors[16])(void) = {0, reset};
        __attribute__((section(".heap"))) char heap[1024];
        __attribute__((section(".stack"))) char stack[2048];
    """,
    "say.c": "void say(const char *text) { *(const char *volatile *)0x40000000 = text; }",
    "kem.c": """
        void say(const char *);
        static const short zetas[128] = {3, 5};
        static short scratch[256];
        __attribute__((noinline)) static int butterfly(int x) { return scratch[x] += zetas[x]; }
        __attribute__((noinline)) int mlkem_decapsulate(int x) { return butterfly(x + 1) * 3; }
        int mlkem_encapsulate(int x) {
            say("a greeting that two files share");
            return butterfly(x) + mlkem_decapsulate(x);
        }
    """,
    "ssl.c": "static char record[300]; int wolfSSL_connect(int x) { return record[x]++; }",
}
_CODE = """
  .isr_vector : { KEEP(*(.isr_vector)) } > FLASH
  .text : { *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
"""
_DATA = ".data : { *(.data*) *(.ramfunc) } > RAM AT> FLASH\n"
_ALL_DATA = ".data : { *(.data*) *(.ramfunc) *(.ccmram) *(.dma_buffers) } > RAM AT> FLASH\n"
_BSS = ".bss : { *(.bss*) *(COMMON) *(.noinit) } > RAM\n"
_NO_RESERVES = "/DISCARD/ : { *(.heap) *(.stack) }\n"

# By style: the origin of flash, the origin of RAM, and the sections.
STYLES = {
    "cube": (
        0x0800_0000,
        0x2000_0000,
        _CODE
        + _DATA
        + ".ccmram : { *(.ccmram) } > CCMRAM AT> FLASH\n"
        + _BSS
        + "._user_heap_stack (NOLOAD) : { . = ALIGN(8); . += 0x600; } > RAM\n"
        + ".dma_buffers (NOLOAD) : { *(.dma_buffers) } > CCMRAM\n"
        + _NO_RESERVES,
    ),
    "cmsis": (
        0,
        0x2000_0000,
        _CODE
        + _ALL_DATA
        + _BSS
        + ".heap (COPY) : { KEEP(*(.heap)) } > RAM\n"
        + ".stack_dummy (COPY) : { KEEP(*(.stack)) } > RAM\n",
    ),
    "reserved": (
        0x1100_0000,
        0x2000_0000,
        _CODE
        + _ALL_DATA
        + _BSS
        + ".heap (NOLOAD) : { KEEP(*(.heap)) } > RAM\n"
        + ".stack (NOLOAD) : { KEEP(*(.stack)) } > RAM\n",
    ),
    "unloaded-last": (
        0,
        0x1FFF_8000,
        _CODE
        + ".ramfunc : { *(.ramfunc) } > RAM AT> FLASH\n"
        + ".data : { *(.data*) *(.ccmram) } > RAM AT> FLASH\n"
        + _BSS
        + ".dma_buffers (NOLOAD) : { *(.dma_buffers) } > RAM\n"
        + ".build_info 0 (INFO) : { LONG(1) LONG(2) }\n"
        + _NO_RESERVES,
    ),
    "ram-at-zero": (
        0x6000_0000,
        0,
        _CODE + _ALL_DATA + _BSS + ".trailer : { LONG(0xe015e015) } > FLASH\n" + _NO_RESERVES,
    ),
    "odd-addresses": (0xC0DE_0000, 0xDA7A_0000, _CODE + _ALL_DATA + _BSS + _NO_RESERVES),
}
_CCM, _LENGTH_B = 0x1000_0000, 0x1_0000


def run(folder, *command, **options):
    return subprocess.run(
        command, cwd=folder, check=True, capture_output=True, text=True, **options
    ).stdout


def compile_objects(folder: Path, *flags):
    for name, source in SOURCES.items():
        (folder / name).write_text(source + "\n")
    flags = ("-mcpu=cortex-m4", "-Os", "-g", "-ffunction-sections", "-fdata-sections", *flags)
    run(folder, "arm-none-eabi-gcc", *flags, "-c", *SOURCES)
    run(folder, "arm-none-eabi-gcc-ar", "rcs", "libwolfssl.a", "ssl.o")


def link(folder: Path, style, linker=("arm-none-eabi-ld",), **options):
    """Writes app.elf and app.map, and returns their true flash and RAM, read from the ELF."""
    flash, ram, sections = STYLES[style]
    (folder / "app.ld").write_text(
        f"MEMORY {{ FLASH (rx) : ORIGIN = {flash}, LENGTH = {_LENGTH_B}\n"
        f"RAM (rwx) : ORIGIN = {ram}, LENGTH = {_LENGTH_B}\n"
        f"CCMRAM (rw) : ORIGIN = {_CCM}, LENGTH = {_LENGTH_B} }}\n"
        f"ENTRY(reset)\nSECTIONS {{{sections}}}\n"
    )
    option = "-Wl," * linker[0].endswith("gcc")
    inputs = ("main.o", "say.o", "kem.o", "libwolfssl.a")
    run(
        folder,
        *linker,
        "-T",
        "app.ld",
        f"{option}-Map=app.map",
        "-o",
        "app.elf",
        *inputs,
        **options,
    )
    with (folder / "app.elf").open("rb") as file:
        held = [s.header for s in ELFFile(file).iter_sections() if s["sh_flags"] & 2]
    return (
        sum(s.sh_size for s in held if s.sh_type != "SHT_NOBITS"),
        sum(s.sh_size for s in held if any(0 <= s.sh_addr - at < _LENGTH_B for at in (ram, _CCM))),
    )
