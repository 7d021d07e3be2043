"""Programs linked here by the real tools, against what their ELF files hold."""

import os
import shutil

import pytest
from hypothesis import given
from support.linking import STYLES, compile_objects, link, run
from support.mangling import mangled, read_or_refuse

from pqbudget.data.errors import InputError
from pqbudget.ingest.detect import read_bytes, read_file

pytestmark = pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("ld.lld")),
    reason="needs arm-none-eabi-gcc and lld",
)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    compile_objects(folder)
    return folder


@pytest.fixture(scope="module")
def elf(build):
    link(build, "cube")
    return (build / "app.elf").read_bytes()


def totals(path):
    reading = read_file(path)
    return reading.totals["flash_B"], reading.totals["ram_B"]


@pytest.mark.parametrize("linker", ["arm-none-eabi-ld", "ld.lld"])
@pytest.mark.parametrize("style", STYLES)
def test_map_elf_and_size_agree_with_the_section_headers(build, style, linker):
    truth = link(build, style, (linker,))
    (build / "size.txt").write_text(run(build, "arm-none-eabi-size", "-A", "app.elf"))
    assert [totals(build / name) for name in ("app.map", "app.elf", "size.txt")] == [truth] * 3


@pytest.mark.parametrize("language", ["es", "fr", "ja", "ru", "uk", "zh_CN"])
def test_a_translated_map_reads_the_same(build, language):
    environment = os.environ | {"LANGUAGE": language, "LC_ALL": "C.UTF-8"}
    truth = link(build, "cube", env=environment)
    assert totals(build / "app.map") == truth


def test_link_time_optimisation_is_said_to_lose_the_objects(tmp_path):
    compile_objects(tmp_path, "-flto")
    truth = link(tmp_path, "cube", ("arm-none-eabi-gcc", "-mcpu=cortex-m4", "-nostdlib", "-flto"))
    reading = read_file(tmp_path / "app.map")
    assert totals(tmp_path / "app.map") == truth
    assert "LTO" in reading.warnings[-1]
    assert {size.object for size in reading.sizes} == {None}


def test_an_elf_names_symbols_and_their_sources(elf):
    sizes = {size.symbol: size for size in read_bytes(elf, "firmware").sizes}
    assert (sizes["ca_cert_der"].group, sizes["ca_cert_der"].flash_B) == ("certificates", 700)
    assert (sizes["scratch"].group, sizes["scratch"].ram_B) == ("post-quantum", 512)
    assert sizes["wolfSSL_connect"].object == "ssl.c"


def test_an_object_file_counts_by_its_flags(build):
    text_B, data_B, bss_B = map(int, run(build, "arm-none-eabi-size", "kem.o").split()[6:9])
    assert totals(build / "kem.o") == (text_B + data_B, data_B + bss_B)


def test_a_cut_off_elf_is_refused(elf):
    with pytest.raises(InputError, match="damaged or cut off"):
        read_bytes(elf[: len(elf) // 2], "app.elf")


@given(mangle=mangled())
def test_a_mangled_elf_gives_a_result_or_a_message(elf, mangle):
    read_or_refuse(mangle(elf), "app.elf")
