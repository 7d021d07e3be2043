"""gnu.map, lld.map and the output of size and ld come from support/linking.py's "cube" program.

The Keil, IAR and Zephyr files are written to those formats' layouts.
"""

import csv
import re
from pathlib import Path

import pytest
from hypothesis import given
from support.mangling import mangled, read_or_refuse

from pqbudget.data.errors import InputError
from pqbudget.data.toml_file import parse_toml
from pqbudget.ingest.detect import read_bytes, read_file
from pqbudget.ingest.settings import settings_from
from pqbudget.ingest.sizes.shares import break_down

FILES = Path(__file__).parent / "files"
TRUTH = {
    "gnu.map": ("gnu-map", 1596, 3320),
    "lld.map": ("lld-map", 1598, 3320),
    "sysv.txt": ("size-sysv", 1596, 3320),
    "berkeley.txt": ("size-berkeley", 4778, 4844),
    "regions.txt": ("memory-regions", 1596, 3024),
    "keil.map": ("keil-map", 1040, 1280),
    "iar.map": ("iar-map", 13452, 3328),
    "rom_report.txt": ("zephyr-report", 5000, None),
    "ram.json": ("zephyr-json", None, 1100),
}


def text_of(name):
    return (FILES / name).read_text(encoding="utf-8")


def read(text, name="file"):
    return read_bytes(text.encode(), name)


def summary(reading):
    return reading.format, reading.totals["flash_B"], reading.totals["ram_B"]


def groups(reading):
    return {r["group"]: (r["flash_B"], r["ram_B"]) for r in break_down(reading.sizes, "group")}


@pytest.mark.parametrize("name", TRUTH)
def test_each_format_is_recognised_however_it_was_saved(name):
    clean = read(text_of(name))
    assert summary(clean) == TRUTH[name]
    for encoding in ("utf-8-sig", "utf-16"):
        assert read_bytes(text_of(name).replace("\n", "\r\n").encode(encoding), "file") == clean


@pytest.mark.parametrize("name", ["sysv.txt", "berkeley.txt", "regions.txt", "rom_report.txt"])
def test_reports_are_found_in_a_terminal_capture(name):
    lines = ["$ make", *text_of(name).split("\n"), "$ exit"]
    captured = read("".join(f"[2024-05-03 10:00:01] \x1b[32m{line}\x1b[0m\r\n" for line in lines))
    assert summary(captured) == TRUTH[name]
    assert groups(captured) == groups(read(text_of(name)))


@pytest.mark.parametrize("name", TRUTH)
@pytest.mark.parametrize("job", ["", "build\tPrint the sizes\t"])
def test_each_format_is_read_from_a_ci_log(name, job):
    lines = text_of(name).splitlines()
    logged = "".join(f"{job}2024-01-01T00:00:00.1234567Z {line}\n" for line in lines)
    assert read(logged) == read(text_of(name))


@pytest.mark.parametrize("name", ["sysv.txt", "berkeley.txt", "regions.txt", "rom_report.txt"])
def test_reports_are_found_behind_time_stamps_with_an_offset(name):
    logged = "".join(f"2024-01-01T01:00:00+01:00 {line}\n" for line in text_of(name).splitlines())
    assert read(logged) == read(text_of(name))


@pytest.mark.parametrize("name", sorted(set(TRUTH) - {"ram.json"}))
@pytest.mark.parametrize("prefix", ["[build] ", "app_1  | ", "#12 {}.5 ", "[{:6}.25] ", "{}>"])
def test_a_prefix_of_any_shape_changes_nothing(name, prefix):
    lines = enumerate(text_of(name).splitlines())
    assert read("".join(f"{prefix.format(n)}{line}\n" for n, line in lines)) == read(text_of(name))


def test_a_second_report_of_the_build_is_named():
    reading = read(text_of("regions.txt") + text_of("berkeley.txt"))
    assert summary(reading) == TRUTH["regions.txt"]
    assert "also holds the output of size" in reading.warnings[-1]


def test_an_elf_names_the_heap_and_stack_that_it_does_not_allocate():
    reading = read_file(FILES / "copy_heap_stack.elf")
    assert reading.totals["ram_B"] == 64
    assert ".heap (2,048 B) and .stack_dummy (2,048 B)" in reading.warnings[-1]


@pytest.mark.parametrize("name", ["gnu.map", "lld.map"])
def test_a_map_is_split_into_groups_and_symbols_with_their_lines(name):
    reading = read(text_of(name))
    assert groups(reading)["certificates"] == (700, 0)
    assert groups(reading)["tls"] == (16, 300)
    assert groups(reading)["heap-stack"] == (0, 1536) == (0, reading.totals["heap_stack_B"])
    sizes = {size.symbol: size for size in reading.sizes}
    assert sizes["zetas"][:7] == (None, "kem.o", "zetas", ".rodata", "post-quantum", 256, 0)
    assert sizes["record"][:2] == ("libwolfssl.a", "ssl.o")
    lines = text_of(name).split("\n")
    for symbol in ("zetas", "record", "counter", "mlkem_encapsulate"):
        assert symbol in lines[sizes[symbol].line - 1]


def test_keil_counts_compressed_data_as_stored():
    text = text_of("keil.map")
    assert groups(read(text)) == {
        "post-quantum": (200, 0),
        "certificates": (512, 0),
        "heap-stack": (0, 1024),
        "other": (328, 256),
    }
    without_map = read(text[text.index("Image component") :])
    assert summary(without_map) == TRUTH["keil.map"]
    assert ("main.o", 822, 256) in [(s.object, s.flash_B, s.ram_B) for s in without_map.sizes]
    logged = read("linking...\nProgram Size: Code=100 RO-data=20 RW-data=8 ZI-data=1000  \n")
    assert summary(logged) == ("keil-map", 128, 1008)


def test_iar_reads_digits_grouped_by_spaces():
    reading = read(text_of("iar.map"))
    assert groups(reading) == {
        "post-quantum": (13312, 0),
        "heap-stack": (0, 2048),
        "other": (140, 1280),
    }
    sizes = {size.symbol: (size.flash_B, size.ram_B) for size in reading.sizes}
    assert sizes["a_function_with_a_name_too_long_for_its_column"] == (256, 0)
    assert sizes["packet"] == (0, 1024)


def test_every_style_of_zephyr_report_gives_the_same_groups():
    current = text_of("rom_report.txt")
    of_2021 = re.sub("%  .*", "%", current).replace("Root ", "root ")
    oldest = re.sub("[├└│─]", " ", re.sub(r"root .*\n", "", of_2021))
    garbled = current.encode().decode("cp437")
    for text in (current, of_2021, oldest, garbled):
        assert groups(read(text)) == {
            "post-quantum": (3000, None),
            "tls": (1100, None),
            "certificates": (900, None),
            "other": (0, None),
        }
    assert {size.library for size in read(current).sizes} == {None, "pqm4", "wolfssl"}


def test_a_zephyr_report_of_unknown_memory_takes_it_from_the_name():
    text = "Path     Size    %\n==========\nsomething   8 100.00%\n==========\n   8\n"
    assert summary(read(text, "program/ram_report.txt"))[1:] == (None, 8)
    assert summary(read(text + text_of("rom_report.txt"), "ram.txt"))[1:] == (5000, 8)
    with pytest.raises(InputError, match="ROM or of RAM"):
        read(text, "program.txt")


def test_memory_regions_take_the_last_link_and_name_what_they_leave_out():
    earlier = "Memory region         Used Size  Region Size  %age Used\n FLASH: 1 KB 2 MB 0.05%\n"
    reading = read(earlier + text_of("regions.txt"))
    assert summary(reading) == TRUTH["regions.txt"]
    assert reading.totals["other_ram_B"] == 296
    assert "CCMRAM" in reading.warnings[0]
    assert summary(read(earlier))[1:] == (1024, None)


def test_a_build_log_with_a_run_gives_both():
    run = "[benchmark]cycles_connect:5\n[benchmark_cmd]finish_success:y\n"
    reading = read(text_of("regions.txt") + run)
    assert (len(reading.runs), reading.totals["flash_B"]) == (1, 1596)


@pytest.mark.parametrize("name", sorted(set(TRUTH) - {"berkeley.txt", "regions.txt"}))
def test_a_cut_off_file_never_passes_silently_for_a_smaller_one(name):
    text = text_of(name)
    for length in range(1, len(text), len(text) // 97):
        try:
            reading = read(text[:length])
        except InputError:
            continue
        assert summary(reading) == TRUTH[name] or "cut off" in "".join(reading.warnings), length


def test_own_rules_come_before_the_bundled_ones():
    rules = b'[groups]\nsecrets = ["data:Z*"]\nother = "library:libwolf*"\nlog = ["say.o"]'
    settings = settings_from(parse_toml(rules, "campaign.toml"))
    found = groups(read_file(FILES / "gnu.map", settings))
    assert (found["secrets"], found["log"]) == ((256, 0), (8, 0))
    assert "tls" not in found
    with pytest.raises(InputError, match=r"line 2: .*Did you mean symbol"):
        settings_from(parse_toml(b'[groups]\ntls = ["symbl:x"]', "campaign.toml"))


@pytest.mark.parametrize("name", TRUTH)
@given(mangle=mangled())
def test_a_mangled_file_gives_a_result_or_a_message(name, mangle):
    read_or_refuse(mangle((FILES / name).read_bytes()), name)


def test_real_files_give_their_true_totals(shared):
    fields = {
        "flash": "flash_B",
        "FLASH": "flash_B",
        "ram": "ram_B",
        "RAM": "ram_B",
        "ram_heap_stack_sections": "heap_stack_B",
        "flash_capacity": "flash_capacity_B",
    }
    checked = 0
    with (shared / "samples/index.csv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index):
            file = row["file"]
            memory = "flash_B" if "rom" in file else "ram_B"
            known = fields | {"total": memory, "total_size": memory}
            if "berkeley" in file:
                known = {f"size_{part}": f"{part}_B" for part in ("text", "data", "bss")}
            pairs = (pair.split("=") for pair in row["expected"].split())
            if expected := {known[key]: int(value) for key, value in pairs if key in known}:
                totals = read_file(shared / "samples" / file).totals
                assert {key: totals[key] for key in expected} == expected, file
                checked += 1
    assert checked >= 25


def test_real_maps_need_no_guess(shared):
    maps = [*shared.glob("samples/map-gnu/*"), *shared.glob("samples/map-lld/*")]
    assert maps
    assert [path.name for path in maps if "guess" in "".join(read_file(path).warnings)] == []


@pytest.mark.parametrize(
    ("name", "flash_B", "ram_B"),
    [("armlink_packed_rw.axf", 1200, 6144), ("zephyr_esp32_align_pad.map", 12_544, 768)],
)
def test_compressed_data_and_padding_that_is_not_stored(name, flash_B, ram_B):
    totals = read_file(FILES / name).totals
    assert (totals["flash_B"], totals["ram_B"]) == (flash_B, ram_B)
