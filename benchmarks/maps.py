"""A large GNU map, against mapfile-parser. Usage: python benchmarks/maps.py [OBJECTS]"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import PQBUDGET, run_once, typical, verdict

LIMIT = 3
SYMBOLS_AN_OBJECT = 25
PREFIXES = ("mlkem", "wolfSSL", "net_buf", "sensor", "bt_hci", "z_impl_k", "lv_obj", "spi_nrfx")
RIVAL = """
import pathlib, sys, mapfile_parser
parsed = mapfile_parser.MapFile.newFromMapFile(pathlib.Path(sys.argv[1]))
assert sum(map(len, parsed)) > 0
"""


def write_map(path: Path, objects: int) -> None:
    """A synthetic map in ld's layout. All of it is allocated, so no part can be skipped."""
    chance = random.Random(1)
    lines = [
        "Memory Configuration\n",
        "Name             Origin             Length             Attributes",
        "FLASH            0x08000000         0x08000000         xr",
        "RAM              0x20000000         0x08000000         xrw",
        "*default*        0x00000000         0xffffffff\n",
        "Linker script and memory map\n",
    ]
    for section, start in ((".text", 0x0800_0000), (".rodata", 0x0C00_0000), (".bss", 0x2000_0000)):
        address, body = start, [f" *({section}*)"]
        for number in range(objects):
            prefix = PREFIXES[number % len(PREFIXES)]
            source = f"modules/part{number // 40}/lib{prefix}_{number // 40}.a(unit{number}.c.obj)"
            for index in range(SYMBOLS_AN_OBJECT):
                symbol = f"{prefix}_{section[1:]}_item_{number}_{index}"
                size_B = chance.randrange(2, 300, 2)
                body += [f" {section}.{symbol}", f"{'':16}{address:#010x} {size_B:#10x} {source}"]
                if index % 3:
                    body.append(f"{'':16}{address:#010x}{'':16}{symbol}")
                address += size_B
                if address % 4:
                    body.append(f" *fill*         {address:#010x}        0x2 ")
                    address += 2
        lines += [f"{section:16}{start:#010x} {address - start:#10x}", *body, ""]
    path.write_text("\n".join([*lines, "OUTPUT(app.elf elf32-littlearm)", ""]))


def main() -> int:
    with TemporaryDirectory() as folder:
        path = Path(folder, "large.map")
        write_map(path, int(sys.argv[1]) if len(sys.argv) > 1 else 3000)
        rival = typical(lambda: run_once([sys.executable, "-c", RIVAL, path]))
        ours = typical(lambda: run_once([*PQBUDGET, "inspect", path, "--format", "json"]))
        print(f"a map of {path.stat().st_size / 1e6:.0f} MB, as whole commands")
    for name, cost in (("mapfile-parser", rival), ("pqbudget inspect", ours)):
        print(f"{name}: {cost.wall_s:.2f} s, {cost.cpu_s:.2f} s of CPU, {cost.peak_MB:.0f} MB")
    return 0 if verdict("inspect against mapfile-parser", ours.wall_s / rival.wall_s, LIMIT) else 1


if __name__ == "__main__":
    sys.exit(main())
