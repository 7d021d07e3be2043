import json
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from pqbudget.data.errors import InputError
from pqbudget.ingest.detect import read_bytes, read_file
from pqbudget.ingest.inspection import inspect_paths
from pqbudget.ingest.unknown import UnknownFormatError

FILES = Path(__file__).parent / "files"


def test_good_files_print_while_a_bad_one_is_named(cli, tmp_path, own_store):
    (tmp_path / "notes.txt").write_text("nothing to see\n")
    (tmp_path / "run.log").write_text("[benchmark]peak_mem:7\n[benchmark_cmd]finish_success:y\n")
    result = cli("inspect", FILES / "gnu.map", "notes.txt", "run.log", "--format", "json", status=1)
    size, log = json.loads(result.stdout)
    assert (size["format"], size["flash_B"], size["ram_B"]) == ("gnu-map", 1596, 3320)
    assert {"group": "certificates", "flash_B": 700, "ram_B": 0} in size["sizes"]
    assert (log["runs"][0]["peak_mem"], log["runs"][0]["ok"]) == (7, True)
    assert "notes.txt: unknown format" in result.stderr
    assert not own_store.exists()


def test_nothing_readable_is_unusable_input(cli):
    assert "absent.map: No such file" in cli("inspect", "absent.map", status=2).stderr


def test_flags_choose_the_breakdown_and_the_rules(cli, tmp_path):
    (tmp_path / "rules.toml").write_text('[groups]\ntables = ["zetas"]\n')
    arguments = ("--by", "symbol", "--settings", "rules.toml", "--format", "csv")
    assert ",zetas,tables,,kem.o,256,0," in cli("inspect", FILES / "lld.map", *arguments).stdout


def test_flags_override_the_nearest_campaign(cli, tmp_path):
    (tmp_path / "campaign.toml").write_text('[power]\nvoltage_V = 9\ncurrent_unit = "mA"\n')
    (tmp_path / "trace.csv").write_text("time_s,current\n0,5\n1,5\n2,5\n")
    lines = cli("inspect", "trace.csv", "--voltage", "3").stdout.split("\n")
    assert ["energy_mJ", "30"] in [line.split() for line in lines]


def test_folders_and_archives_are_read_file_by_file(tmp_path):
    shutil.copy(FILES / "keil.map", tmp_path)
    with zipfile.ZipFile(tmp_path / ".maps.zip", "w") as archive:
        archive.write(FILES / "iar.map", "build/iar.map")
    found = {name: r.format for name, r in inspect_paths([tmp_path, tmp_path / ".maps.zip"])}
    assert found == {
        f"{tmp_path}/keil.map": "keil-map",
        f"{tmp_path}/.maps.zip/build/iar.map": "iar-map",
    }


@pytest.mark.parametrize(
    ("content", "called"),
    [
        (b" \n", "empty"),
        (b":020000040800F2\n:10000000\n", "Intel HEX"),
        (b"version https://git-lfs.example/spec/v1\n", "Git LFS"),
        (b"\x89PNG\r\n", "an image"),
        (b"MEMORY\n{\n}\n", "linker script"),
        (b"*** Booting Zephyr OS ***\nhello\n", "Zephyr log"),
        (bytes(range(128, 256)) * 9, "binary"),
        (b"The current time, the current state,\nand so on.\n", "no known metrics"),
    ],
)
def test_an_unknown_file_is_called_what_it_is(content, called):
    with pytest.raises(UnknownFormatError, match=called) as caught:
        read_bytes(content, "file")
    assert caught.value.path == "file"


@pytest.mark.parametrize(
    ("start", "size_B", "refusal"),
    [
        (b"a log\n", 256_000_001, "limit of 256 MB"),
        (b"\x7fELF", 256_000_001, "limit of 256 MB"),
        (b"one\ntwo\n", 250_000_000, "line 3: .* limit of 1 MB"),
        (b"time_s,current_A\n0,1\n", 4_000_000_001, "limit of 4,000 MB"),
    ],
)
def test_limits_are_checked_before_the_memory_is_spent(tmp_path, start, size_B, refusal):
    with (tmp_path / "big").open("wb") as file:
        file.write(start)
        file.truncate(size_B)
    tracemalloc.start()
    with pytest.raises(InputError, match=refusal):
        read_file(tmp_path / "big")
    peak_B = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_B < 30e6
