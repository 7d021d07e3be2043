"""Captures go through inspect and into the store like any other file."""

import gzip
import json
import shutil
import zipfile

import pytest
from support.captures import FOLDER, path_of

from pqbudget import InputError, ingest_paths, open_store
from pqbudget.data import limits
from pqbudget.ingest import detect
from pqbudget.ingest.detect import kind_of, read_bytes
from pqbudget.ingest.pcap.listing import stored_packets
from pqbudget.ingest.pipeline import ingest_upload

RETRY = path_of("tls13-hello-retry")
OWN_RUNS = "SELECT * FROM runs WHERE campaign = 'mine' ORDER BY file, line"


def test_inspect(cli):
    (found,) = json.loads(cli("inspect", RETRY, "--format", "json").stdout)
    assert (found["format"], found["handshakes"], found["warnings"]) == ("pcap", 1, [])
    (run,) = found["runs"]
    assert (run["kex"], run["bytes_send"], run["taken_at"]) == ("X25519MLKEM768", 1848, "client")


def test_a_folder_with_gzip_and_an_archive(tmp_path, own_store):
    folder = tmp_path / "mine"
    folder.mkdir()
    shutil.copy(path_of("dtls12-psk-cid"), folder)
    (folder / "a.pcap.gz").write_bytes(gzip.compress(RETRY.read_bytes()))
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.write(path_of("tls10-rsa"), "old.cap")
    summary = ingest_paths(folder, own_store)
    assert not [warning for warning in summary.warnings if "catalogue" in warning]
    labels = {(run["protocol"], run["kex"]) for run in open_store(own_store).rows(OWN_RUNS)}
    assert labels == {("dtls12", "none"), ("tls13", "X25519MLKEM768"), ("tls10", "RSA")}


def test_a_stored_value_leads_to_its_packet(own_store):
    ingest_upload([RETRY], open_store(own_store), "mine")
    store = open_store(own_store)
    (run,) = store.rows(OWN_RUNS)
    sql = "SELECT line FROM measurements WHERE run_id = ? AND metric = 'handshake_ms'"
    (value,) = store.rows(sql, [run["run_id"]])
    ((number, line),) = store.lines(run["file_id"], value["line"], value["line"])
    assert number == 14
    assert line.endswith("+339.586 ms, client, 74 B + 52 B of headers, flight 5: Finished")
    labels = [row.label for row in stored_packets(store, run["run_id"]) if row.flight]
    assert labels[:2] == ["ClientHello", "HelloRetryRequest, ChangeCipherSpec"]
    assert store.original(run["file_id"])[1].decode() == store.text(run["file_id"])


def test_the_store_keeps_no_payload(own_store):
    ingest_paths(FOLDER / "recordings/tls12-mutual.pcap", own_store, "mine")
    store = open_store(own_store)
    (run,) = store.rows(OWN_RUNS)
    lines = list(filter(None, store.original(run["file_id"])[1].decode().split("\n")))
    assert len(lines) == len(stored_packets(store, run["run_id"])) > 0


def test_the_limit_is_4_GB():
    assert kind_of(RETRY.read_bytes(), 4 * 10**9, "a.pcap") == "capture"
    with pytest.raises(InputError, match="limit of 4,000 MB"):
        kind_of(RETRY.read_bytes(), 4 * 10**9 + 1, "a.pcap")


def test_the_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "CAPTURE_B", 3000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_bytes(gzip.compress(RETRY.read_bytes()), "a.pcap.gz")


@pytest.mark.parametrize(
    ("raw", "remedy"),
    [
        (b"snoop\0\0\0\0\0\0\2\0\0\0\4", "editcap -F pcapng"),
        (b"12:00:01.000001 IP 10.0.0.1.5000 > 10.0.0.2.443: Flags [S], length 0\n", "tcpdump -w"),
        (RETRY.read_bytes()[:24], "holds no packets"),
        (RETRY.read_bytes()[:10], "cut off before its first packet"),
    ],
)
def test_what_is_nearly_a_capture(raw, remedy):
    with pytest.raises(InputError, match=remedy):
        read_bytes(raw, "a.pcap")


def test_a_capture_with_many_runs_is_stored_in_batches(tmp_path, monkeypatch):
    def stored(folder):
        ingest_paths(path_of("dtls13-psk-mlkem512-cid"), tmp_path / folder, "mine")
        store = open_store(tmp_path / folder)
        runs = store.rows(OWN_RUNS)
        totals = store.rows("SELECT metric, value FROM totals WHERE campaign = 'mine' ORDER BY 1")
        packets = [stored_packets(store, run["run_id"]) for run in runs]
        return runs, totals, packets, store.original(runs[0]["file_id"])

    whole = stored("whole")
    monkeypatch.setattr(detect, "BATCH_RUNS", 2)
    assert stored("batches") == whole
