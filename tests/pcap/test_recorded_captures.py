"""Real captures give the values that their makers recorded."""

import csv
import statistics

import pytest
from support.captures import SIZES, index, metrics, path_of, read_raw, summary

from pqbudget.ingest.pcap.listing import packets_of

CAPTURES = index("captures")
RECORDINGS = index("recordings")


def read_named(name):
    return read_raw(path_of(name.partition(".")[0]).read_bytes())


@pytest.mark.parametrize("row", CAPTURES, ids=lambda row: row["file"])
def test_a_capture_gives_its_index(row):
    reading = read_named(row["file"])
    # The index's note gives the early timer's sizes.
    sizes_B = int(row["up_B"] or 9373), int(row["down_B"] or 8171)
    expected = ("ok", row["protocol"], row["kex"], *sizes_B)
    assert summary(reading.runs) == [expected] * int(row["handshakes"])
    assert reading.warnings == []
    for found in map(metrics, reading.runs):
        assert found["rtt_ms"] == pytest.approx(float(row["rtt_ms"]), rel=0.04)
        assert found["taken_at"] == row["taken_at"]
    for rate in ("up_kbps", "down_kbps"):
        if shown := [metrics(run)[rate] for run in reading.runs if rate in metrics(run)]:
            assert statistics.median(shown) == pytest.approx(float(row[rate]), rel=0.1)


def test_other_peoples_captures(shared):
    with (shared / "samples/index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "pcap"]
    assert rows
    for row in rows:
        true = dict(pair.split("=") for pair in row["expected"].split())
        runs = read_raw((shared / "samples" / row["file"]).read_bytes()).runs
        expected = ("ok", true["protocol"], true["kex"], int(true["up_B"]), int(true["down_B"]))
        assert summary(runs) == [expected] * int(true["handshakes"])


@pytest.mark.parametrize("file", dict.fromkeys(row["file"] for row in RECORDINGS))
def test_a_recording_gives_the_sizes_that_openssl_counted(file):
    runs = read_named(file).runs
    assert summary(runs) == [
        ("ok", row["protocol"], row["kex"], int(row["up_B"]), int(row["down_B"]))
        for row in RECORDINGS
        if row["file"] == file
    ]
    for run in runs:
        assert metrics(run)["rtt_ms"] == pytest.approx(200, rel=0.12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "tls13-mldsa44-mutual-server-side",
            {"mutual": 1, "client_chain_B": 3967, "server_chain_B": 3967, "tickets": 2}
            | {"client_signature": "ML-DSA-44", "mss_B": 1460, "tcp_timestamps": 1}
            | {"up_kbps": pytest.approx(40, rel=0.02), "down_kbps": pytest.approx(60, rel=0.02)}
            | {"server_think_ms": pytest.approx(0.92), "handshake_ms": 3065.017},
        ),
        (
            "tls13-mldsa65-ipv6-one-loss",
            {"retransmitted_B": 1208, "ip_version": 6, "mss_B": 1220, "mutual": 0}
            | {"server_initial_window": 10, "server_signature": "ML-DSA-65"},
        ),
        ("tls13-hello-retry", {"hello_retry": 1, "server_chain_B": 371, "handshake_ms": 339.586}),
        (
            "tls12-ecdsa",
            {"server_chain_B": 371, "server_signature": "ECDSA-P-256", "ticket_B": 176},
        ),
        (
            "dtls12-psk-cid",
            {"credential": "psk", "psk_identity_B": 8, "connection_id_B": 6, "tag_B": 8}
            | {"cookie": 1, "largest_datagram_B": 126},
        ),
        ("dtls13-psk-mlkem512-cid", {"credential": "psk", "resumed": 0, "connection_id_B": 8}),
        (
            "dtls13-mldsa44-mutual-early-timer",
            {"client_initial_rto_ms": 1028.062, "largest_datagram_B": 1400, "client_chain_B": 3967},
        ),
        ("tls12-mutual", {"mutual": 1, "server_signature": "RSA-2048"}),
        ("tls12-session-id", {"resumed": 1}),
        ("tls12-ticket", {"resumed": 1, "ticket_B": 176}),
        ("tls13-resumed", {"resumed": 1, "ticket_B": 208}),
        ("tls13-early-data", {"resumed": 1, "early_data_B": 16 + 22}),
        ("tls13-psk", {"resumed": 0, "credential": "psk", "psk_identity_B": 8}),
        ("tls13-ccm8", {"tag_B": 8, "cipher_suite": "TLS_AES_128_CCM_8_SHA256"}),
        ("tls13-fragments", {"mutual": 1, "client_signature_B": 2420, "server_signature_B": 2420}),
        ("tls13-no-client-certificate", {"mutual": 0, "server_signature": "ECDSA-P-256"}),
        ("tls13-padded", {"mutual": None, "server_chain_B": None}),
    ],
)
def test_what_the_last_handshake_shows(name, expected):
    runs = read_named(name).runs
    found = metrics(runs[0 if "server-side" in name else -1])
    assert {metric: found.get(metric) for metric in expected} == expected


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("failed-no-group", "the server sent the alert handshake_failure"),
        ("failed-server-certificate", "the client sent"),
        ("failed-client-certificate", "the server answered the client's certificate"),
    ],
)
def test_a_failed_handshake_says_why_and_has_no_sizes(name, note):
    (run,) = read_named(name).runs
    assert run.status == "failed"
    assert note in run.note
    assert {name for name in metrics(run) if name.endswith(("_ms", "_B"))} == {"rtt_ms"}


def test_the_listing_is_a_ladder_and_each_value_leads_to_its_packet():
    reading = read_named("tls13-mldsa65-ipv6-one-loss")
    (run,) = reading.runs
    rows = packets_of(reading.listing, run.line)
    assert [row.number for row in rows] == list(range(1, 32))
    assert rows[0].label == "TCP SYN"
    assert rows[3] == (4, 0, "client", 1208, 72, 1, 0, "ClientHello")
    assert rows[-1] == (31, 552.157, "client", 80, 72, 3, 0, "ChangeCipherSpec, Finished")
    assert [(row.number, row.retransmitted_B) for row in rows if row.retransmitted_B] == [
        (24, 1208)
    ]
    lines = {m.metric: m.line for m in run.measurements}
    assert [lines[metric] for metric in (*SIZES, "retransmitted_B")] == [31, 19, 24]
    assert reading.listing.split("\n")[19 - 1].endswith("flight 2: Finished")


@pytest.mark.parametrize(
    ("name", "down_B"),
    [
        ("dtls13-no-loss", 3454),
        ("dtls13-server-fragment-lost", 3454),
        ("dtls13-client-fragment-lost", 3342),
    ],
)
def test_dtls_13_repeats_are_left_out(name, down_B):
    """wolfSSL 5.9.4, mutual, with 512 B datagrams and 300 ms RTT. A second ACK is shorter."""
    runs = read_named(name).runs
    assert summary(runs) == [("ok", "dtls13", "P-256", 3283, down_B)]
    for side in ("server", "client"):
        assert metrics(runs[0]).get(f"{side}_chain_B") == (None if side in name else 2498)
    assert metrics(runs[0])["rtt_ms"] == pytest.approx(300, rel=0.04)
