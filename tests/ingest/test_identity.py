"""Runs leave the store only when the user says so, and none counts twice."""

import json
import shutil

import pytest
from support.stores import GOOD_LOG, LOG_PATH, bytes_of, cycles, log_of, own_rows, write_files

from pqbudget import InputError, compare_campaigns, ingest_paths, open_store
from pqbudget.data.store.removal import remove_campaigns, rename_campaign


def ingest(*paths, **options):
    """The counts of files and displaced runs that are not zero."""
    [row] = ingest_paths(paths, campaign="x", **options).rows()
    names = ("added", "replaced", "unchanged", "moved", "removed", "rejected", "displaced_runs")
    return {name: row[name] for name in names if row[name]}


@pytest.fixture
def logs(tmp_path):
    folder = write_files(tmp_path / "mon" / "logs", {"1.log": log_of(1), "2.log": log_of(2)})
    assert ingest(folder) == {"added": 2}
    return folder


@pytest.mark.parametrize("first_is_deleted", [True, False])
def test_other_bytes_from_a_folder_of_the_same_name_are_new(logs, tmp_path, first_is_deleted):
    if first_is_deleted:
        shutil.rmtree(logs.parent)
    tuesday = write_files(tmp_path / "tue" / "logs", {"1.log": log_of(1), "2.log": log_of(3)})
    counts = ingest(tuesday)
    assert (counts["added"], counts["unchanged"], cycles()) == (1, 1, [1, 2, 3])


def test_logs_moved_into_a_subfolder_count_once(logs):
    (logs / "old").mkdir()
    for name in ("1.log", "2.log"):
        (logs / name).rename(logs / "old" / name)
    assert ingest(logs) == {"unchanged": 2, "moved": 2}
    assert own_rows("runs", "file") == [("old/1.log",), ("old/2.log",)]
    assert ingest(logs) == {"unchanged": 2}


def test_a_rotated_log_displaces_nothing(logs):
    (logs / "1.log").rename(logs / "1.log.1")
    write_files(logs, {"1.log": log_of(3)})
    assert ingest(logs) == {"added": 1, "unchanged": 2, "moved": 1}
    assert cycles() == [1, 2, 3]


def test_a_renamed_log_takes_the_labels_of_its_new_name(tmp_path):
    folder = write_files(tmp_path / "c", {LOG_PATH.format(1): GOOD_LOG})
    ingest(folder)
    (folder / "kemtls/1mbit_13msdelay").rename(folder / "kemtls/1mbit_60msdelay")
    ingest(folder)
    assert own_rows("runs", "network") == [("lte-m",)]


def runs(*values):
    return "".join(map(log_of, values))


def span(first, last):
    return list(range(first, last + 1))


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ([span(1, 10), span(11, 13)], span(1, 13)),
        ([span(1, 10), span(1, 15), span(1, 20)], span(1, 20)),
        ([span(1, 10), span(1, 3), span(1, 12)], span(1, 12)),
        ([span(1, 10), span(9, 12), span(9, 14)], span(1, 14)),
        ([span(1, 10), [1, 2, 11], span(1, 10), [1, 2, 11, 12]], span(1, 12)),
        ([span(1, 10), [1, 2, 3, 5, 6, 8, 9, 10, 11]], span(1, 11)),
        ([[1, 2], [3], [1, 2, 3]], [1, 2, 3]),
        ([[1, 2, 3], [4, 2]], [1, 2, 2, 3, 4]),
        ([[1, 2, 3, 4], [2, 1, 9]], [1, 1, 2, 2, 3, 4, 9]),
        ([[7, 7], [7, 7, 7]], [7, 7, 7]),
    ],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_file_that_changes_adds_its_new_runs_and_loses_none(
    tmp_path, versions, expected, is_packed
):
    added = 0
    for values in versions:
        path = write_files(tmp_path / "c", {"board.log": runs(*values)})
        path = shutil.make_archive(tmp_path / "results", "zip", path) if is_packed else path
        [counts] = ingest_paths(path).campaigns
        added += counts.new_runs
    assert (cycles(), added, counts.displaced_runs) == (expected, len(expected), 0)


@pytest.mark.parametrize(
    ("name", "whole"),
    [("a.log", runs(1, 2, 345)), ("a.csv", "run,cycles_connect\n1,1\n2,2\n3,345\n")],
)
def test_a_run_that_was_cut_off_is_completed(tmp_path, name, whole):
    for text in (whole[: whole.index("45")], whole):
        ingest(write_files(tmp_path / "c", {name: text}))
    assert (cycles(), own_rows("runs", "status")) == ([1, 2, 345], [("ok",)] * 3)


def test_correcting_a_label_changes_that_label(tmp_path):
    for kex, values in (("mlkem786", (1, 2)), ("mlkem768", (1, 2, 3))):
        ingest(write_files(tmp_path / "c", {"a.log": f"kex,{kex}\n" + runs(*values)}))
    assert own_rows("runs", "kex") == [("ML-KEM-768",)] * 3


def test_benchmarks_and_traces_stay_but_a_rebuilt_size_report_does_not(tmp_path):
    for value in (1, 2):
        files = {
            "ml-kem-512.log": f"====\nkeypair cycles:\n{value}00\nencaps cycles:\n{value}01\n#\n",
            "size.txt": f"text data bss dec hex filename\n{value} 0 0 {value} {value} a.elf\n",
            "trace.csv": "Timestamp(ms),Current(uA)\n"
            + "".join(f"{n},{value}\n" for n in range(9)),
        }
        ingest(write_files(tmp_path / "c", files))
    assert own_rows("primitives", "value") == [(100,), (101,), (200,), (201,)]
    assert own_rows("files", "file").count(("trace.csv",)) == 2
    assert own_rows("sizes", "sum(flash_B)") == [(2,)]


@pytest.mark.parametrize("copy", ["x - Copy.log", "x (1).log", "old/x.log", "y.log"])
@pytest.mark.parametrize("in_copy", [10, 4, 12])
def test_a_copy_counts_once_even_if_one_has_grown_since(tmp_path, copy, in_copy):
    files = {"x.log": runs(*span(1, 10)), copy: runs(*span(1, in_copy))}
    for _ in range(2):
        ingest(write_files(tmp_path / "c", files))
        assert cycles() == span(1, max(in_copy, 10))


def test_a_folder_beside_its_archive_counts_once(tmp_path):
    folder = write_files(tmp_path / "c" / "run", {"a.log": runs(*span(1, 10))})
    shutil.make_archive(folder, "zip", folder)
    ingest(folder.parent)
    assert own_rows("runs", "file") == [("run/a.log",)] * 10


@pytest.mark.parametrize(
    "files",
    [
        {"a.log": runs(5, 6), "b.log": runs(5, 7)},
        {"kex=x25519.log": runs(5, 6), "kex=mlkem768.log": runs(5, 6)},
        {f"run{n}.log": runs(5) for n in range(4)},
        {LOG_PATH.format(n): "" for n in range(4)},
    ],
)
def test_equal_values_do_not_make_two_runs_one(tmp_path, files):
    for name, text in files.items():
        ingest(write_files(tmp_path / "c", {name: text}))
    ingest_paths(tmp_path / "c", campaign="at once")
    assert own_rows("runs", "campaign") == [("at once",)] * 4 + [("x",)] * 4


def test_a_log_that_grew_in_a_renamed_subfolder_counts_once(tmp_path):
    folder = write_files(tmp_path / "c", {"mon/a.log": runs(1, 2)})
    ingest(folder)
    (folder / "mon").rename(folder / "monday")
    ingest(write_files(folder, {"monday/a.log": runs(1, 2, 3)}))
    assert cycles() == [1, 2, 3]


def test_a_grown_download_continues_its_campaign_and_its_settings(tmp_path):
    first = {"a.log": runs(1, 2), "campaign.toml": 'evidence = "synthetic"\nkex = "x25519"'}
    for name, files in (("n", first), ("n (1)", {"a.log": runs(1, 2, 3)})):
        folder = write_files(tmp_path / "packed" / name, files)
        ingest_paths(shutil.make_archive(tmp_path / name, "zip", folder))
    assert own_rows("runs", "campaign, evidence, kex") == [("n", "synthetic", "X25519")] * 3


def test_only_a_new_campaign_toml_changes_the_settings(logs):
    write_files(logs, {"campaign.toml": 'evidence = "synthetic"\nclock_MHz = 64'})
    assert ingest(logs) == {"replaced": 2}
    (logs / "campaign.toml").unlink()
    assert ingest(logs) == {"unchanged": 2}
    write_files(logs, {"campaign.toml": "clock_MHz = 128"})
    warnings = "\n".join(ingest_paths(logs, campaign="x").warnings)
    assert "clock_MHz changed from 64 to 128" in warnings
    assert own_rows("runs", "evidence") == [("synthetic",)] * 2


def test_replace_leaves_only_the_files_given(logs, tmp_path, cli):
    ingest_paths(logs, campaign="other")
    tuesday = write_files(tmp_path / "tue", {"1.log": log_of(3)})
    result = cli("ingest", tuesday, "--campaign", "x", "--replace", "--format", "json")
    [row] = json.loads(result.stdout)
    assert (row["added"], row["removed"], row["displaced_runs"]) == (1, 2, 2)
    assert (cycles("x"), cycles("other")) == ([3], [1, 2])


def test_replace_changes_nothing_if_a_file_is_rejected_or_none_is_found(logs, tmp_path, own_store):
    before = bytes_of(own_store)
    tuesday = write_files(tmp_path / "tue", {"1.log": log_of(3), "2.log": "Roses are red\n"})
    assert ingest(tuesday, replace=True) == {"rejected": 1}
    with pytest.raises(InputError, match="found no log"):
        ingest(write_files(tmp_path / "empty", {"README.md": ""}), replace=True)
    assert bytes_of(own_store) == before


def test_a_copy_of_the_folder_adds_nothing(logs, tmp_path):
    assert ingest(shutil.copytree(logs, tmp_path / "backup")) == {"unchanged": 2}
    archive = shutil.make_archive(tmp_path / "results", "zip", logs)
    assert ingest(archive) == {"unchanged": 2}
    shutil.rmtree(logs)
    assert ingest(archive) == {"unchanged": 2, "moved": 2}
    assert cycles() == [1, 2]


def test_another_archive_of_the_same_name_is_new(logs, tmp_path):
    for day, value in (("tue", 3), ("wed", 4)):
        folder = write_files(tmp_path / "packed", {"1.log": log_of(value)})
        assert ingest(shutil.make_archive(tmp_path / day / "results", "zip", folder)) == {
            "added": 1
        }
        shutil.rmtree(tmp_path / day)
    assert cycles() == [1, 2, 3, 4]


def test_a_new_run_with_the_bytes_of_an_earlier_one_is_kept(logs):
    write_files(logs, {"3.log": log_of(1)})
    assert ingest(logs / "3.log") == {"added": 1}
    assert cycles() == [1, 1, 2]


def test_taking_a_bundled_campaigns_name_is_warned_of(logs):
    bundled = open_store().campaigns()[0]
    warnings = "\n".join(ingest_paths(logs, campaign=bundled.name).warnings)
    assert f"{bundled.runs:,} runs are now hidden" in warnings
    assert f"pqbudget remove {bundled.name}" in warnings
    remove_campaigns(bundled.name)
    assert open_store().campaign(bundled.name) == bundled


@pytest.mark.parametrize("name", ["Campaign.toml", "CAMPAIGN.TOML"])
@pytest.mark.parametrize("given", ["all", "all/c", "all/c/day", "all/c/{}", "c.zip"])
def test_campaign_toml_is_read_in_any_letter_case(tmp_path, name, given):
    files = {name: 'evidence = "synthetic"', "day/a.log": GOOD_LOG}
    shutil.make_archive(tmp_path / "c", "zip", write_files(tmp_path / "all" / "c", files))
    assert ingest_paths(tmp_path / given.format(name)).skipped == []
    assert own_rows("runs", "campaign, evidence") == [("c", "synthetic")]


def test_a_link_to_the_latest_log_is_that_log(logs):
    latest = logs / "latest.log"
    latest.symlink_to("2.log")
    assert (ingest(logs), ingest(latest)) == ({"unchanged": 2}, {"unchanged": 1})
    write_files(logs, {"3.log": log_of(3)})
    latest.unlink()
    latest.symlink_to("3.log")
    assert (ingest(latest), ingest(logs), cycles()) == ({"added": 1}, {"unchanged": 3}, [1, 2, 3])


def test_a_link_into_a_hidden_folder_is_read(logs):
    write_files(logs, {".annex/key": log_of(3)})
    (logs / "3.log").symlink_to(".annex/key")
    assert ingest(logs) == {"added": 1, "unchanged": 2}


def test_a_renamed_folder_is_the_same_campaign(logs):
    renamed = write_files(logs.rename(logs.with_name("rev-b")), {"3.log": log_of(3)})
    for _ in range(2):
        ingest_paths(renamed)
        assert cycles("x") == cycles() == [1, 2, 3]


def test_a_renamed_campaign_keeps_its_runs_and_its_folder(logs):
    assert rename_campaign("x", "rev B") == "rev B"
    ingest_paths(write_files(logs, {"3.log": log_of(3)}))
    assert cycles("rev B") == cycles() == [1, 2, 3]
    with pytest.raises(InputError, match="already"):
        rename_campaign("rev B", open_store().campaigns()[0].name)


def size_report(flash_B):
    return f"text data bss dec hex filename\n{flash_B} 0 0 {flash_B} {flash_B:x} a.elf\n"


@pytest.mark.parametrize("names", [("a.txt", "b.txt"), ("a/size.txt", "b/size.txt")])
def test_two_equal_builds_stay_two_so_a_regression_of_either_shows(tmp_path, names):
    before = write_files(tmp_path / "before", dict.fromkeys(names, size_report(1000)))
    after = write_files(shutil.copytree(before, tmp_path / "after"), {names[1]: size_report(2000)})
    rows = compare_campaigns(before, after)
    assert [row["name"] for row in rows if row["verdict"] == "regression"] == [names[1]]
    assert not [row for row in rows if row["verdict"] == "added"]


def test_a_copy_or_an_archive_of_a_build_counts_once(tmp_path):
    files = dict.fromkeys(("size.txt", "size - Copy.txt"), size_report(5))
    folder = write_files(tmp_path / "c" / "run", files)
    shutil.make_archive(folder, "zip", folder)
    ingest(folder.parent)
    assert own_rows("sizes", "file") == [("run/size.txt",)]


def test_a_rebuilt_map_in_a_renamed_folder_replaces_its_older_self(logs):
    ingest(write_files(logs, {"size.txt": size_report(5)}))
    ingest(write_files(logs.rename(logs.with_name("rev-b")), {"size.txt": size_report(6)}))
    assert own_rows("sizes", "sum(flash_B)") == [(6,)]


def test_equal_benchmarks_of_two_implementations_stay_two(tmp_path):
    text = "====\nkeypair stack usage:\n100\nencaps stack usage:\n101\ndecaps stack usage:\n102\n"
    names = (f"stack/crypto_kem/ml-kem-512/{each}/1" for each in ("m4fspeed", "m4fstack"))
    ingest(write_files(tmp_path / "c", dict.fromkeys(names, text)))
    assert own_rows("primitives", "implementation") == [("m4fspeed",)] * 3 + [("m4fstack",)] * 3


def table(values, heading="", cell=""):
    return f"run,cycles_connect{heading}\n" + "".join(f"1,{value}{cell}\n" for value in values)


@pytest.mark.parametrize(
    "edited", [table([1, 2, 2, 3, 4, 5]), table([5, 2, 4, 2, 1, 3], ",peak_mem", ",9")]
)
def test_sorting_a_table_or_adding_a_column_doubles_nothing(tmp_path, edited):
    for text in (table([5, 2, 4, 2, 1, 3]), edited):
        ingest(write_files(tmp_path / "c", {"a.csv": text}))
    assert cycles() == [1, 2, 2, 3, 4, 5]


@pytest.mark.parametrize("excerpt", [span(6, 10), span(3, 5)])
def test_an_excerpt_that_came_before_its_log_counts_once(tmp_path, excerpt):
    for files in ({"excerpt.log": runs(*excerpt)}, {"whole.log": runs(*span(1, 10))}, {}):
        ingest(write_files(tmp_path / "c", files))
    assert cycles() == span(1, 10)


def test_a_backup_from_before_a_label_was_corrected_adds_nothing(tmp_path):
    mistyped, corrected = (f"kex,{kex}\n" + runs(1, 2, 3) for kex in ("mlkem786", "mlkem768"))
    folder = write_files(tmp_path / "c" / "run", {"a.log": mistyped})
    shutil.make_archive(folder, "zip", folder)
    ingest(folder.parent)
    ingest(write_files(folder, {"a.log": corrected, "a - Copy.log": mistyped}).parent)
    assert own_rows("runs", "kex") == [("ML-KEM-768",)] * 3


def test_a_new_recording_that_fails_like_the_last_one_is_another_run(tmp_path):
    for kex in ("mlkem512", "mlkem768"):
        text = f"kex,{kex}\nCMD_error,timeout\nCMD_finish_success,n\n"
        ingest(write_files(tmp_path / "c", {"board.log": text}))
    assert own_rows("runs", "kex, status") == [("ML-KEM-512", "failed"), ("ML-KEM-768", "failed")]
