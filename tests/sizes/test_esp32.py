"""ESP32 builds. s3.map is a link by GNU ld with the regions and sections of an ESP32-S3.

The files in idf/ are what esp-idf-size 2.3.2 prints for it; legacy* are from version 1.7.1.
"""

import re
from pathlib import Path

import pytest
from hypothesis import given
from support.mangling import mangled, read_or_refuse

from pqbudget.data.errors import InputError
from pqbudget.ingest.detect import read_bytes
from pqbudget.ingest.sizes.espressif import on_data_bus
from pqbudget.ingest.sizes.layout import Region
from pqbudget.ingest.sizes.shares import break_down

FILES = Path(__file__).parent / "files"
SUMMARIES = [
    "table.txt",
    "ascii.txt",
    "narrow.txt",
    "table.csv",
    "json2.json",
    "raw.json",
    "tree.txt",
]
ROWS_ONLY = ["archives.txt", "archives.json", "files.csv", "legacy_archives.json"]
LEGACY = [
    "legacy.txt", "legacy.csv", "legacy.json", "legacy_diff.txt", "legacy_archives.txt",
    "legacy_files.csv",
]  # fmt: skip
# The legacy formats leave out RTC memory.
TRUTH = (
    dict.fromkeys(SUMMARIES, (99232, 41632, 370432))
    | dict.fromkeys(ROWS_ONLY, (99232, 41632, None))
    | dict.fromkeys(LEGACY, (99200, 41600, 362240))
    | {"c3.txt": (196000, 50000, 327680)}
)
# As ESP-IDF 4.2 prints it, with .bss in the image size.
OLD = """Total sizes:
 DRAM .data size:    1000 bytes
 DRAM .bss  size:    2000 bytes
Used static DRAM:    3000 bytes ( 177736 available, 1.7% used)
Used static IRAM:   40000 bytes (  91072 available, 30.5% used)
      Flash code:   80000 bytes
    Flash rodata:   20000 bytes
Total image size:~ 143000 bytes (.bin may be padded larger)
Per-archive contributions to ELF file:
   Archive File DRAM .data & .bss & other   IRAM   D/IRAM Flash code & rodata   Total
   libmbedtls.a         60    500       0     10        0      27000     7000   34570
"""


def text_of(name):
    return (FILES / name).read_text(encoding="utf-8")


def read(text):
    return read_bytes(text.encode(), "file")


def totals(reading):
    return tuple(reading.totals.get(key) for key in ("flash_B", "ram_B", "ram_capacity_B"))


def tls(reading):
    [row] = [row for row in break_down(reading.sizes, "group") if row["group"] == "tls"]
    return row["flash_B"], row["ram_B"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("esp32c3_aliased_regions.map", (22784, 4864, 327680)),
        ("esp32_bootloader_rodata.map", (6160, 6416, 28672)),
        ("s3.map", TRUTH["table.txt"]),
        ("s3-sysv.txt", (99232, 41632, None)),
    ],
)
def test_two_windows_on_one_memory_count_once(name, expected):
    reading = read(text_of(f"esp32/{name}"))
    assert (totals(reading), reading.warnings) == (expected, [])


@pytest.mark.parametrize(
    ("iram", "dram", "capacity_B"),
    [
        pytest.param(0x4008_0000, 0x3FFB_0000, 0x40000, id="ESP32: separate memories"),
        pytest.param(0x400C_0000, 0x3FF8_0000, 0x20000, id="ESP32 RTC"),
        pytest.param(0x4002_4000, 0x3FFB_4000, 0x20000, id="S2"),
        pytest.param(0x4037_4000, 0x3FC8_8000, 0x24000, id="S3"),
        pytest.param(0x4037_8000, 0x3FC8_8000, 0x20000, id="S3, 32 KB of cache"),
        pytest.param(0x4038_0000, 0x3FCA_0000, 0x20000, id="C2"),
        pytest.param(0x4080_0000, 0x4080_0000, 0x20000, id="C5, C6, H2"),
        pytest.param(0x4FF0_0000, 0x4FF0_0000, 0x20000, id="P4"),
    ],
)
def test_each_family_gives_its_capacity(iram, dram, capacity_B):
    text = text_of("esp32/esp32c3_aliased_regions.map").replace("0x00050000", "0x00020000")
    text = text.replace("0x40380000", hex(iram))
    text = re.sub(r"0x3fc8\w{4}", lambda at: hex(int(at[0], 16) - 0x3FC8_0000 + dram), text)
    reading = read(text)
    assert totals(reading) == (22784, 4864, capacity_B)
    assert reading.totals["flash_capacity_B"] == 0x7F_FFE0


def test_psram_is_ram_although_it_shares_its_addresses_with_flash():
    psram = ".ext_ram.bss 0x3c030000 0x1000\n .ext_ram.bss.1 0x3c030000 0x1000 big.o\n\nOUTPUT("
    reading = read(text_of("esp32/s3.map").replace("OUTPUT(", psram))
    assert totals(reading) == (99232, 41632 + 4096, 370432)
    assert "4,096 B of external RAM" in reading.warnings[0]


def test_the_table_of_regions_counts_each_memory_once():
    reading = read(text_of("esp32/s3-regions.txt"))
    assert totals(reading) == (139072, 41632, 370432)
    assert "flash is approximate" in reading.warnings[1]
    zephyr = """Memory region         Used Size  Region Size  %age Used
           FLASH:      130000 B    4194048 B      3.10%
     iram0_0_seg:       30000 B     378640 B      7.92%
     dram0_0_seg:       50000 B     378640 B     13.21%
     irom0_0_seg:       17000 B         4 MB      0.41%
     drom0_0_seg:       69000 B         4 MB      1.65%
"""
    assert totals(read(zephyr)) == (130000, 50000, 378640)
    separate = zephyr.replace("378640 B      7", "128 KB      7")
    assert totals(read(separate)) == (130000, 80000, 378640 + 131072)


@pytest.mark.parametrize("name", TRUTH)
@pytest.mark.parametrize("prefix", ["", "[10:00:01] \x1b[32m", "app_1  | ", "#7 1.25 "])
def test_every_layout_of_idf_size_gives_the_totals(name, prefix):
    lines = ["Executing action: size", *text_of(f"idf/{name}").splitlines(), "Done"]
    reading = read("".join(f"{prefix}{line}\r\n" for line in lines))
    assert (reading.format, totals(reading)) == ("idf-size", TRUTH[name])


@pytest.mark.parametrize("name", [*ROWS_ONLY, "raw.json", "tree.txt", *LEGACY[-2:]])
def test_archives_and_objects_are_grouped_as_in_the_map(name):
    assert tls(read(text_of(f"idf/{name}"))) == tls(read(text_of("esp32/s3.map"))) == (43000, 16384)


def test_a_summary_and_its_archives_are_one_build():
    reading = read(text_of("idf/table.txt") + text_of("idf/archives.txt"))
    assert (totals(reading), tls(reading)) == (TRUTH["table.txt"], (43000, 16384))
    assert reading.warnings == []


@pytest.mark.parametrize("name", ["table.csv", "table.txt"])
def test_empty_rows_do_not_end_a_table(name):
    assert totals(read(text_of(f"idf/{name}").replace("\n", "\n\n,,,,\n"))) == TRUTH[name]


def test_two_csv_tables_in_one_file_are_one_build():
    reading = read(text_of("idf/table.csv") + text_of("idf/files.csv"))
    assert (totals(reading), tls(reading)) == (TRUTH["table.csv"], (43000, 16384))


def test_an_unknown_memory_type_is_named():
    assert "'Vault'" in read(text_of("idf/table.csv").replace("RTC SLOW", "Vault")).warnings[0]


def test_the_last_of_several_summaries_is_read():
    reading = read(text_of("idf/legacy.txt") + text_of("idf/c3.txt"))
    assert totals(reading) == TRUTH["c3.txt"]
    assert reading.warnings == ["the log holds 2 reports; the last is read"]


def test_the_oldest_layout_is_read_without_its_bss_in_flash():
    reading = read(OLD)
    assert (totals(reading), tls(reading)) == ((141000, 43000, 311808), (34070, 570))
    assert "counts .bss (2,000 B)" in reading.warnings[0]
    assert read(OLD.replace("143000", "141000")).warnings == []


def test_an_s3_listed_under_both_windows_has_one_capacity():
    text = text_of("idf/legacy.txt").replace("      0 remain", " 345856 remain")
    assert totals(read(text)) == TRUTH["legacy.txt"]


@pytest.mark.parametrize("code_page", ["cp437", "cp1252"])
def test_a_table_survives_a_windows_console(code_page):
    garbled = text_of("idf/table.txt").encode().decode(code_page, "replace")
    assert totals(read(garbled)) == TRUTH["table.txt"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("diff.txt", "without --diff"),
        ("symbols.txt", "one archive"),
        ("narrow_archives.txt", "csv"),
    ],
)
def test_output_without_true_totals_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read(text_of(f"idf/{name}"))


@pytest.mark.parametrize("name", ["table.txt", "ascii.txt", "json2.json", "legacy.txt"])
def test_cut_off_output_never_passes_silently(name):
    text = text_of(f"idf/{name}")
    for length in range(1, len(text), 13):
        try:
            reading = read(text[:length])
        except InputError:
            continue
        assert totals(reading) == TRUTH[name] or "cut off" in "".join(reading.warnings), length


@pytest.mark.parametrize("name", ["table.txt", "tree.txt", "json2.json", "legacy_archives.txt"])
@given(mangle=mangled())
def test_mangled_output_gives_a_result_or_a_message(name, mangle):
    read_or_refuse(mangle((FILES / "idf" / name).read_bytes()), name)


def test_the_original_esp32_sees_its_sram1_in_reverse():
    regions = [
        Region("iram0_0_seg", 0x4008_0000, 224 * 1024, "rw"),
        Region("dram1_0_seg", 0x3FFE_8000, 96 * 1024, "rw"),
    ]
    assert {(r.origin, r.end) for r in on_data_bus(regions)} == {
        (0x4008_0000, 0x400A_0000),
        (0x3FFE_8000, 0x4000_0000),
    }


def test_memories_that_esp_idf_4_4_lists_again_count_once():
    reading = read("""Total sizes:
Used static DRAM:    3000 bytes ( 177736 remain, 1.7% used)
      .data size:    1000 bytes
      .bss  size:    2000 bytes
Used static IRAM:   40000 bytes (  91072 remain, 30.5% used)
      .text size:   40000 bytes
Used stat D/IRAM:   43000 bytes ( 268808 remain, 13.8% used)
      .data size:    1000 bytes
      .bss  size:    2000 bytes
      .text size:   40000 bytes
Used Flash size :  100000 bytes
      .text     :   80000 bytes
      .rodata   :   20000 bytes
Total image size:  182000 bytes (.bin may be padded larger)
Per-archive contributions to ELF file:
 Archive File DRAM .bss & 0.data Flash .rodata & .text IRAM0 .text flash_total ram_st_total
 libmbedtls.a       500       60          7000   27000          10       34070          570
""")
    assert (totals(reading), tls(reading)) == ((141000, 43000, 311808), (34070, 570))


def test_an_archives_variables_are_part_of_its_d_iram():
    assert tls(read(OLD.replace("10        0", " 0      570"))) == tls(read(OLD)) == (34070, 570)


def test_an_old_table_of_archives_without_its_summary():
    assert totals(read(OLD[OLD.index("   Archive File") :])) == (34070, 570, None)


def test_a_table_of_regions_counts_sram1_once():
    reading = read("""Memory region  Used Size  Region Size  %age Used
      FLASH:   300000 B   4 MB   7.15%
iram0_0_seg:    50000 B 224 KB  21.80%
dram0_0_seg:    20000 B 192 KB  10.17%
dram1_0_seg:     1000 B  96 KB   1.02%
""")
    assert totals(reading) == (300000, 71000, (224 + 192) * 1024)
