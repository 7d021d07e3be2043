import pytest
from hypothesis import given
from hypothesis import strategies as st

from pqbudget.data.algorithms import bundled_catalogue
from pqbudget.models.protocols import PROTOCOLS
from pqbudget.models.wire.records import Records
from pqbudget.planner.costs import Costs
from pqbudget.planner.scenario import load_scenario

NAMES = {
    kind: [one.name for one in bundled_catalogue() if one.kind == kind]
    for kind in ("kem", "signature")
}


def operations(shake, side):
    own = ("client", "server").index(side)
    messages = [(index, one) for index, flight in enumerate(shake.flights) for one in flight]
    return [op for index, one in messages for op in (one.before if index % 2 == own else one.after)]


def handshake(resumed=False, library_keys=None, **keys):
    keys = {"library": "rustls", "kex": "ML-KEM-512"} | keys
    scenario = load_scenario({"handshake": keys, "library": library_keys or {}})
    return Costs(scenario).handshake(scenario.combination(), resumed)


def ladder(shake):
    return " / ".join(" ".join(message.name for message in flight) for flight in shake.flights)


def work(shake, side):
    return " ".join(operation.name for operation in operations(shake, side))


def size_B(shake, name):
    return next(one.size_B for flight in shake.flights for one in flight if one.name == name)


@st.composite
def handshakes(draw):
    protocol = draw(
        st.sampled_from([name for name, one in PROTOCOLS.items() if not one.classical_only])
    )
    own, signature = (
        st.sampled_from(NAMES[kind]) for kind in (PROTOCOLS[protocol].auth_kind, "signature")
    )
    return {
        "protocol": protocol,
        "kex": draw(st.sampled_from(NAMES["kem"])),
        "auth": draw(own),
        "ca": draw(signature),
        "client_auth": draw(st.none() | own),
        "intermediates": draw(st.lists(signature, max_size=2)),
        "server_chain_B": draw(st.lists(st.integers(1, 70_000), max_size=1)),
        "root_sent": draw(st.booleans()),
        "cached": draw(st.booleans()),
        "library": draw(st.sampled_from(["openssl", "wolfssl", "gonzalez2022"])),
    }


@given(handshakes(), st.booleans())
def test_messages_flights_and_parts_add_up(keys, resumed):
    shake = handshake(resumed, **keys)
    messages = [message for flight in shake.flights for message in flight]
    assert sum(message.size_B for message in messages) == shake.up_B + shake.down_B
    assert sum(shake.parts) == shake.up_B + shake.down_B
    for message in messages:
        assert min(message.parts) >= 0
        assert sum(message.parts) == message.size_B > message.body_B


@given(handshakes())
def test_each_encapsulation_is_decapsulated_by_the_other_end(keys):
    shake = handshake(**keys)
    for sender, receiver in (("client", "server"), ("server", "client")):
        sent = [op.algorithm.name for op in operations(shake, sender) if op.name == "encaps"]
        read = [op.algorithm.name for op in operations(shake, receiver) if op.name == "decaps"]
        assert sent == read


@given(handshakes())
def test_authenticating_the_client_never_saves_bytes(keys):
    plain = handshake(**keys | {"client_auth": None})
    mutual = handshake(**keys | {"mutual": True})
    assert mutual.up_B > plain.up_B
    assert mutual.down_B > plain.down_B


@pytest.mark.parametrize(
    ("protocol", "mutual", "expected", "ready_after", "client_work"),
    [
        (
            "tls13",
            True,
            "ClientHello / ServerHello EncryptedExtensions CertificateRequest Certificate "
            "CertificateVerify Finished / Certificate CertificateVerify Finished",
            2,
            "keygen decaps verify verify sign",
        ),
        (
            "kemtls",
            False,
            "ClientHello / ServerHello EncryptedExtensions Certificate / "
            "KEMEncapsulation Finished / Finished",
            2,
            "keygen decaps verify encaps",
        ),
        (
            "kemtls",
            True,
            "ClientHello / ServerHello EncryptedExtensions CertificateRequest Certificate / "
            "KEMEncapsulation Certificate / KEMEncapsulation / Finished / Finished",
            4,
            "keygen decaps verify encaps decaps",
        ),
        (
            "kemtls-pdk",
            True,
            "ClientHello Certificate / ServerHello EncryptedExtensions KEMEncapsulation Finished "
            "/ Finished",
            2,
            "keygen encaps decaps decaps",
        ),
        (
            "tls12",
            True,
            "ClientHello / ServerHello Certificate ServerKeyExchange CertificateRequest "
            "ServerHelloDone / Certificate ClientKeyExchange CertificateVerify ChangeCipherSpec "
            "Finished / ChangeCipherSpec Finished",
            3,
            "verify verify encaps sign",
        ),
    ],
)
def test_flights(protocol, mutual, expected, ready_after, client_work):
    shake = handshake(protocol=protocol, mutual=mutual)
    assert (ladder(shake), shake.ready_after) == (expected, ready_after)
    assert work(shake, "client") == client_work


def test_a_record_holds_16384_bytes():
    assert [Records(5, 22).size_B(size) - size for size in (16_384, 16_385)] == [22, 44]


def test_a_mixed_chain_pairs_each_key_with_its_issuers_signature():
    shake = handshake(auth="Falcon-512", intermediates=["mldsa44"], ca="mldsa87", root_sent=True)
    ders_B = [897 + 2420 + 200, 1312 + 4627 + 200, 2592 + 4627 + 200]
    assert size_B(shake, "Certificate") == 8 + sum(5 + der_B for der_B in ders_B) + 2 * 22
    verified = [op.algorithm.name for op in operations(shake, "client") if op.name == "verify"]
    assert verified == ["ML-DSA-44", "ML-DSA-87", "Falcon-512"]


@pytest.mark.parametrize(("root_sent", "checks"), [(False, 3), (True, 2)])
def test_a_spare_size_is_an_intermediate_or_the_sent_root(root_sent, checks):
    shake = handshake(server_chain_B=[4000, 3900], root_sent=root_sent)
    assert size_B(shake, "Certificate") == 8 + 4005 + 3905 + 22
    assert work(shake, "client").count("verify") == checks


def test_a_cached_chain_is_a_fingerprint_and_is_not_checked_again():
    shake = handshake(cached=True, intermediates=["mldsa44"])
    assert size_B(shake, "Certificate") == 37 + 22
    assert work(shake, "client") == "keygen decaps verify"


def test_the_stored_key_costs_its_extension():
    plain, stored = (handshake(protocol=protocol) for protocol in ("kemtls", "kemtls-pdk"))
    assert size_B(stored, "ClientHello") - size_B(plain, "ClientHello") == 39 + 1088
    assert size_B(stored, "ServerHello") - size_B(plain, "ServerHello") == 37


def test_middlebox_mode_adds_a_session_id_and_a_record_each_way():
    plain, disguised = handshake(), handshake(library_keys={"middlebox_mode": True})
    assert (disguised.up_B - plain.up_B, disguised.down_B - plain.down_B) == (38, 38)


def test_resumption():
    fresh, stale = handshake(True), handshake(True, resume_with_kex=False)
    assert ladder(fresh) == "ClientHello / ServerHello EncryptedExtensions Finished / Finished"
    assert (work(fresh, "client"), work(stale, "client")) == ("keygen decaps", "")
    assert (fresh.up_B - stale.up_B, fresh.down_B - stale.down_B) == (800, 768)
    assert work(handshake(True, protocol="tls12"), "client") == ""
