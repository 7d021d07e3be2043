"""Stalled handshakes, proxies and rare code points. The captures in faults/ are synthetic."""

import dpkt
import pytest
from support.captures import as_pcap, edited, metrics, packets_in, path_of, read_raw, runs_of

from pqbudget.data.errors import InputError
from pqbudget.ingest.pcap import is_capture


def only_run(name):
    (run,) = read_raw(path_of(name).read_bytes()).runs
    return run


def replaced(name, old, new):
    packets = packets_in(name)
    assert any(old in packet for _, packet in packets)
    return runs_of([(time_s, packet.replace(old, new)) for time_s, packet in packets])[0]


def closed_after(packets, wait_s, port):
    """The packets, and then a FIN from ``port``."""
    last = next(raw for _, raw in reversed(packets) if dpkt.ip.IP(raw).data.sport == port)

    def close(ip):
        ip.data.seq += len(ip.data.data)
        ip.data.flags, ip.data.data = dpkt.tcp.TH_FIN | dpkt.tcp.TH_ACK, b""

    return packets + edited([(packets[-1][0] + wait_s, last)], close)


def test_a_proxys_acks_give_no_rtt():
    found = metrics(only_run("local_ack_tls13"))
    assert (found["rtt_ms"], found["taken_at"]) == (pytest.approx(600, abs=1), "client")


def test_a_syn_that_waits_for_the_radio_does_not_discredit_the_acks():
    (time_s, syn), *rest = packets_in("tls12-ecdsa")
    assert metrics(runs_of([(time_s - 2, syn), *rest])[0])["rtt_ms"] == pytest.approx(150, rel=0.1)


def test_a_device_that_never_answers_is_named_and_its_pause_is_no_rtt():
    run = only_run("stalled_slow_device_dtls13")
    assert run.status == "failed"
    assert "the client never answered" in run.note
    assert "the server sent its flight 4 times" in run.note
    assert "rtt_ms" not in metrics(run)


def test_a_server_that_never_answers_is_named():
    run = only_run("split_hello_unanswered_then_closed")
    assert run.status == "failed"
    assert run.note.startswith("the server never answered the client's ClientHello in 2 segments")


def test_repeated_hellos_without_an_answer_have_failed():
    (run,) = runs_of(packets_in("dtls_lost_hellos_cut")[:3])
    assert run.status == "failed"
    assert "the server never answered" in run.note
    assert "3 times" in run.note


@pytest.mark.parametrize("name", ["ocsp_staple_1500", "kyber_draft_group", "joined_records_rsa"])
def test_who_stopped_follows_from_the_last_flight(name):
    packets = packets_in(name)
    client, server = (dpkt.ip.IP(raw).data.sport for _, raw in packets[:2])
    (run,) = runs_of(closed_after(packets[:9], 10, server))
    assert run.note.startswith("the client never answered the server's flight for 10 s")
    (run,) = runs_of(closed_after(packets[:6], 10, client))
    assert run.note.startswith("the server's flight never arrived whole")
    (run,) = runs_of(closed_after(packets[:9], 0.01, client))
    assert run.note.startswith("the client closed the connection")


def test_silence_is_a_stall_only_if_the_capture_goes_on():
    packets = packets_in("kyber_draft_group")[:4]
    unrelated = (packets[-1][0] + 60, packets_in("dtls_lost_hellos_cut")[0][1])
    assert runs_of(packets)[0].status == "cut-off"
    assert "the server never answered" in runs_of([*packets, unrelated])[0].note


def test_the_rtt_is_from_the_hello_that_was_answered():
    run = only_run("dtls_lost_hellos_cut")
    assert (run.status, metrics(run)["rtt_ms"]) == ("cut-off", 600)


def test_a_reply_to_early_data_is_no_ticket():
    assert not {"ticket_message_B", "tickets"} & set(metrics(only_run("early_data_reply")))


def test_an_unread_link_type_is_named():
    with pytest.raises(InputError, match=r"link type 230 \(IEEE 802.15.4.*border router"):
        only_run("dtls_over_6lowpan")
    with pytest.raises(InputError, match="link type 147"):
        read_raw(as_pcap([(0, bytes(40))], link_type=147))


def test_mbed_tls_2_28s_connection_id_is_read():
    run = replaced("dtls12-psk-cid", b"\x00\x36\x00\x07\x06", b"\x00\xfe\x00\x07\x06")
    assert (run.status, metrics(run)["connection_id_B"]) == ("ok", 6)


@pytest.mark.parametrize(("code", "tag_B"), [(0xD001, 16), (0xD003, 8), (0xD005, 16)])
def test_rfc_8442s_suites_are_named(code, tag_B):
    suite = metrics(only_run("tls12-ecdhe-psk"))["cipher_suite"]
    old = dpkt.ssl_ciphersuites.BY_NAME(suite).code.to_bytes(2)
    run = replaced("tls12-ecdhe-psk", old + b"\0\0", code.to_bytes(2) + b"\0\0")
    assert run.combination.kex == "X25519"
    assert (metrics(run)["credential"], metrics(run)["tag_B"]) == ("psk", tag_B)


def test_an_unknown_suite_is_reported():
    run = replaced("ocsp_staple_1500", b"\xc0\x2f\x00", b"\xee\x01\x00")
    assert "0xEE01 is unknown" in run.note


@pytest.mark.parametrize(("code", "name"), [(4585, "SecP256r1MLKEM512"), (4586, "MLKEM512X25519")])
def test_the_ml_kem_512_hybrids_are_named(code, name):
    assert replaced("kyber_draft_group", b"\x63\x99", code.to_bytes(2)).combination.kex == name


def test_a_corrupt_pcapng_is_a_damaged_capture(cli, tmp_path):
    raw = path_of("dtls12-psk-cid").read_bytes()
    (tmp_path / "bad.pcapng").write_bytes(raw[:8] + bytes(range(200)))
    assert "the capture is damaged" in cli("inspect", "bad.pcapng", status=None).stderr
    assert not is_capture(b"\n\r\r\nBooting Zephyr\r\n")


def test_offered_and_agreed_groups_are_listed():
    found = metrics(only_run("tls13-hello-retry"))
    assert (found["offered_shares"], found["agreed_group"]) == ("X25519", "X25519MLKEM768")
    assert found["offered_groups"] == "X25519 X25519MLKEM768"


def test_a_fallback_to_a_classical_group_is_a_warning():
    packets = packets_in("kyber_draft_group")
    packets[4] = (packets[4][0], packets[4][1].replace(b"\x63\x99", b"\x00\x17"))
    (warning,) = read_raw(as_pcap(packets)).warnings
    assert "offered X25519Kyber768Draft00, but P-256 was agreed" in warning
