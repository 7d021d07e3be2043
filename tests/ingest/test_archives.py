import gzip
import io
import resource
import shutil
import struct
import tarfile
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.campaigns import write_campaign
from support.stores import GOOD_LOG, bytes_of, contents, own_rows, write_files

from pqbudget import InputError, ingest_paths
from pqbudget.data import limits
from pqbudget.ingest.archives import unpack


def tar_of(members):
    """``members`` gives a file's text, or a link's type and target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            entry, data = tarfile.TarInfo(name), b""
            if isinstance(content, tuple):
                entry.type, entry.linkname = content
            else:
                data = content.encode()
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zip_of(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
@pytest.mark.parametrize("with_top_folder", [True, False])
def test_an_archive_gives_what_its_folder_gives(tmp_path, kind, with_top_folder):
    folder = write_campaign(tmp_path / "board", runs=1, combinations=1)
    place = (tmp_path, "board") if with_top_folder else (folder,)
    archive = shutil.make_archive(tmp_path / "packed" / "board", kind, *place)
    ingest_paths(archive)
    ingest_paths(folder, tmp_path / "plain")
    assert contents() == contents(tmp_path / "plain")
    assert ingest_paths(folder).campaigns[0].unchanged == 3


def test_an_archive_beside_its_own_files_adds_nothing(tmp_path):
    files = {"a.txt": GOOD_LOG}
    ingest_paths(write_files(tmp_path / "c", files | {"backup.zip": zip_of(files)}))
    assert own_rows("runs", "file") == [("a.txt",)]


@pytest.mark.parametrize("suffix", ["zip", "tar"])
def test_no_member_lands_outside_the_folder(tmp_path, suffix):
    outside = write_files(tmp_path / "outside", {"kept.txt": "mine"})
    escapes = ["../outside/a.txt", f"{outside}/b.txt", "x/../../outside/c", "..\\d.txt", "C:/e"]
    members = dict.fromkeys([*escapes, "deep/" * 2000 + "f", "g" * 300], GOOD_LOG)
    if suffix == "tar":
        members["link"] = (tarfile.SYMTYPE, str(outside))
        members["hard.txt"] = (tarfile.LNKTYPE, f"{outside}/kept.txt")
    archive = tmp_path / f"a.{suffix}"
    pack = zip_of if suffix == "zip" else tar_of
    archive.write_bytes(pack(members | {"link/kept.txt": GOOD_LOG}))
    refused = unpack(archive, tmp_path / "into")
    assert [error.path for error in refused] == [f"{archive}/{name}" for name in members]
    assert set(bytes_of(tmp_path)) == {
        archive,
        outside / "kept.txt",
        tmp_path / "into/link/kept.txt",
    }
    assert (outside / "kept.txt").read_text() == "mine"
    [counts] = ingest_paths(archive).campaigns
    assert (counts.added, counts.rejected) == (1, len(members))


def test_an_archive_inside_another_is_rejected(tmp_path):
    write_files(tmp_path, {"a.zip": zip_of({"b.zip": zip_of({"a.txt": GOOD_LOG})})})
    [error] = ingest_paths(tmp_path / "a.zip").rejected
    assert error.path == f"{tmp_path}/a.zip/b.zip"


def test_a_tar_cut_between_two_members_is_not_taken_for_whole(tmp_path):
    write_files(tmp_path, {"a.tar": tar_of({"a.txt": GOOD_LOG, "b.txt": GOOD_LOG})[:1024]})
    [error] = ingest_paths(tmp_path / "a.tar").rejected
    assert "cut short" in error.problem


@pytest.mark.parametrize("suffix", ["zip", "tar", "tgz"])
@given(data=st.data())
def test_a_mangled_archive_gives_files_or_a_clear_error(tmp_path_factory, suffix, data):
    members = {"a/b.txt": GOOD_LOG, "c" * 120: GOOD_LOG}
    raw = zip_of(members) if suffix == "zip" else tar_of(members)[:3584]
    raw = bytearray(gzip.compress(raw, mtime=0) if suffix == "tgz" else raw)
    for position in data.draw(st.lists(st.integers(0, len(raw) - 1), max_size=3)):
        raw[position] ^= data.draw(st.integers(1, 255))
    cut = data.draw(st.none() | st.integers(0, len(raw)))
    folder = write_files(tmp_path_factory.mktemp("mangled"), {f"a.{suffix}": bytes(raw[:cut])})
    try:
        unpack(folder / f"a.{suffix}", folder / "into")
    except InputError as error:
        assert error.path == f"{folder}/a.{suffix}"
    assert {path.name for path in folder.iterdir()} == {f"a.{suffix}", "into"}


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_too_many_members_are_refused_at_the_limit(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 2)
    write_files(tmp_path, {"a": pack(dict.fromkeys("xyz", GOOD_LOG))})
    with pytest.raises(InputError, match="limit of 2 files"):
        unpack(tmp_path / "a", tmp_path / "into")
    assert len(bytes_of(tmp_path / "into")) == (2 if pack is tar_of else 0)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)


def test_a_scenarios_limits_are_refused_under_a_memory_cap(tmp_path, cli):
    wide = 'handshake.mutual = true\nbudget = { policy = "any", min_level = 0 }\n'
    write_files(tmp_path, {"wide.toml": wide, "huge.toml": ""})
    with (tmp_path / "huge.toml").open("r+b") as file:
        file.truncate(3_000_000_000)
    for name, limit in (("wide.toml", "limit of 1,000,000"), ("huge.toml", "limit of 1 MB")):
        assert limit in cli("choose", name, status=2, preexec_fn=cap_memory).stderr


def test_each_limit_is_refused_under_a_memory_cap(tmp_path, cli):
    def header(size_B, kind=tarfile.REGTYPE):
        entry = tarfile.TarInfo("big.log")
        entry.size, entry.type = size_B, kind
        return entry.tobuf(tarfile.GNU_FORMAT)

    bomb = bytearray(zip_of(dict.fromkeys("abc", "")))
    for position in range(len(bomb)):
        if bomb.startswith(b"PK\x01\x02", position):
            struct.pack_into("<I", bomb, position + 24, 3_000_000_000)
    crowd = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, 2_000_001, 2_000_001, 0, 0)
    folder = write_files(
        tmp_path / "c",
        {
            "good.txt": GOOD_LOG,
            "huge.log": GOOD_LOG,
            "line.log": "[benchmark]a:" + "1" * 1_000_001,
            "trace.csv": "Timestamp(ms),Current(uA)\n" + "0.01,1.5\n" * 20_000,
            "bomb.zip": bytes(bomb),
            "crowd.zip": crowd + zip_of({}),
            "bomb.tar.gz": gzip.compress(header(9_000_000_000)),
            "name.tar": header(2_000_000_000, tarfile.GNUTYPE_LONGNAME),
            "sub/campaign.toml": "#" * 1_000_001,
        },
    )
    for name, size_B in (("huge.log", 3_000_000_000), ("trace.csv", 4_000_000_001)):
        with (folder / name).open("r+b") as file:
            file.truncate(size_B)

    lines = cli("ingest", folder, status=1, preexec_fn=cap_memory).stderr.splitlines()
    for name, limit in {
        "huge.log": "256 MB",
        "line.log": "1 MB",
        "trace.csv": "4,000 MB",
        "bomb.zip": "8,000 MB",
        "crowd.zip": "2,000,000 files",
        "bomb.tar.gz": "8,000 MB",
        "name.tar": "1 MB",
        "campaign.toml": "1 MB",
    }.items():
        assert any(f"/{name}" in line and limit in line for line in lines), (name, lines)
    assert own_rows("runs", "file") == [("good.txt",)]
