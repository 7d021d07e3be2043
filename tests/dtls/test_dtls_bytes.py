"""DTLS's datagrams against wolfSSL's, and credentials against the RFCs."""

import pytest

from pqbudget import InputError, load_scenario, predict
from pqbudget.analysis.validation.loading import read_rows
from pqbudget.models.protocols import PROTOCOLS
from pqbudget.planner.costs import Costs
from pqbudget.planner.evaluator import Evaluator
from pqbudget.planner.network import framing_of

PSK = {"protocol": "dtls13", "credential": "psk", "library": "wolfssl-minimal"}


def datagrams(scenario):
    combination = scenario.combination()
    conversation = Costs(scenario).timed(combination).conversation
    timeline = Evaluator(scenario)._transport(combination.protocol).timeline(conversation)
    sent = [one for one in timeline if one.kind in ("segment", "ack", "retransmission")]
    return [(one.side[0].upper(), one.size_B) for one in sent[:-2]]


def sizes_B(**handshake):
    scenario = load_scenario({"handshake": {"library": "openssl"} | handshake})
    flights = Costs(scenario).handshake(scenario.combination()).flights
    return {one.name: one.size_B for flight in flights for one in flight}


def test_every_datagram_and_record_is_as_wolfssl_sent_it():
    for row in read_rows("wolfssl-dtls-bytes"):
        keys = {key: cell for key, cell in row.items() if "." in key}
        scenario = load_scenario(
            keys | {"handshake.library": "wolfssl-minimal", "device.preset": "x86"}
        )
        flights = (flight.split(":") for flight in row["datagrams"].split())
        measured = [(side, int(size)) for side, sizes in flights for size in sizes.split("+")]
        signature_varies_B = 2 if "ECDSA" in row.get("handshake.auth", "") else 0
        assert datagrams(scenario) == [
            (side, pytest.approx(size_B, abs=signature_varies_B)) for side, size_B in measured
        ], row
        protocol, framing = PROTOCOLS[row["handshake.protocol"]], framing_of(scenario)
        assert protocol.request_B(100, framing) == 100 + int(row["request_overhead_B"])
        assert protocol.reply_B(10, framing) == 10 + int(row["reply_overhead_B"])


@pytest.mark.parametrize(("header_B", "largest_B"), [(40, 1252), (60, 1232)])
def test_datagrams_fit_the_mtu(header_B, largest_B):
    network = {"mtu_B": 1280, "header_B": header_B}
    scenario = load_scenario({"handshake": {"protocol": "dtls13"}, "network": network})
    assert max(size_B for _, size_B in datagrams(scenario)) == largest_B


def test_only_a_connection_id_survives_a_new_address():
    with_id, without = (framing_of(load_scenario({"dtls": {"connection_id_B": n}})) for n in (4, 0))
    surviving = [name for name, one in PROTOCOLS.items() if one.survives_new_address(with_id)]
    assert surviving == ["dtls13", "dtls12"]
    assert not any(one.survives_new_address(without) for one in PROTOCOLS.values())


def test_a_fragmented_hello_needs_the_cookie():
    scenario = {"handshake": PSK | {"kex": "ML-KEM-1024"}}
    assert not predict(scenario)["obstacles"]
    (obstacle,) = predict(scenario | {"dtls": {"cookie": False}})["obstacles"]
    assert "dtls.cookie = true" in obstacle


def test_a_ticket_that_fills_the_hello_is_reported():
    scenario = {"handshake": {"protocol": "dtls13"}, "usage": {"full_handshake_every": 10}}
    for ticket_B, fails in ((160, False), (4000, True)):
        warnings = predict(scenario | {"library": {"ticket_B": ticket_B}})["warnings"]
        assert any("Resumption would fail" in one for one in warnings) == fails


def test_a_datagram_without_room_is_refused():
    with pytest.raises(InputError, match=r"dtls\.max_datagram_B"):
        predict({"handshake": PSK, "dtls": {"max_datagram_B": 100, "connection_id_B": 80}})


def test_a_library_without_connection_ids_says_so():
    handshake = PSK | {"protocol": "dtls12", "kex": "none", "library": "openssl"}
    assert predict({"handshake": handshake})["available"]
    row = predict({"handshake": handshake, "dtls": {"connection_id_B": 4}})
    assert row["available"] is False
    assert any("dtls.connection_id_B" in one for one in row["warnings"])


@pytest.mark.parametrize(("protocol", "finished_B"), [("tls13", 58), ("tls12", 45)])
def test_ccm_8_shortens_only_protected_records(protocol, finished_B):
    usual, short = (sizes_B(protocol=protocol, tag_B=tag_B) for tag_B in (16, 8))
    assert (usual["Finished"], short["Finished"]) == (finished_B, finished_B - 8)
    assert usual["ClientHello"] == short["ClientHello"]


@pytest.mark.parametrize(
    ("protocol", "accepted_in", "certificate_B"),
    [
        ("tls13", "EncryptedExtensions", 22 + 4 + 4 + 5 + 91),
        ("tls12", "ServerHello", 5 + 4 + 3 + 91),
    ],
)
def test_a_raw_key_is_negotiated_and_sent_as_rfc_7250_says(protocol, accepted_in, certificate_B):
    keys = {"protocol": protocol, "auth": "ECDSA-P-256", "mutual": True}
    chain, raw = sizes_B(**keys), sizes_B(**keys, credential="raw-key")
    assert raw["Certificate"] == certificate_B
    assert raw["ClientHello"] - chain["ClientHello"] == 2 * 6
    assert raw[accepted_in] - chain[accepted_in] == 2 * 5


def test_a_psk_alone_has_no_key_share():
    alone, fresh = (sizes_B(credential="psk", kex=kex) for kex in ("none", "ML-KEM-512"))
    assert fresh["ClientHello"] - alone["ClientHello"] == 800 + 10 + 8
    assert fresh["ServerHello"] - alone["ServerHello"] == 768 + 8


def test_the_range_holds_the_jump_where_the_key_share_just_fits_the_first_datagram():
    handshake = {"protocol": "dtls13", "credential": "psk", "library": "wolfssl-minimal"}
    scenario = load_scenario({"handshake": handshake | {"kex": "X25519MLKEM768"}})
    usual, shorter = (
        predict(scenario, {"library.client_hello_B": size_B}) for size_B in (None, 87)
    )
    assert (usual["up_B"], shorter["up_B"]) == pytest.approx((1724, 2922), abs=12)
    for field in ("up_B", "data_MB"):
        assert usual["range"][field][1] >= shorter[field]
    assert shorter["range"]["up_B"][0] > 0.9 * shorter["up_B"]
    far = predict(scenario, {"handshake.kex": "ML-KEM-1024"})
    assert far["range"]["up_B"][1] < 1.1 * far["up_B"]
