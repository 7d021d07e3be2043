import pytest

from pqbudget import InputError, choose, load_scenario, predict
from pqbudget.planner.search.space import search_space

SIGNED = {"kex": "ML-KEM-512", "auth": "ML-DSA-44", "mutual": True}


def of(**keys):
    return predict({"handshake": keys})


def test_a_raw_key_saves_the_certificates_signature_and_its_check():
    x509, raw = of(**SIGNED), of(**SIGNED, credential="raw-key")
    assert (raw["ca"], raw["client_ca"], x509["client_ca"]) == (None, None, "ML-DSA-44")
    assert x509["down_B"] - raw["down_B"] == pytest.approx(2420 + 520 - 22, abs=16)
    assert raw["crypto_ms"] < x509["crypto_ms"] and raw["flash_B"] < x509["flash_B"]


@pytest.mark.parametrize("protocol", ["tls13", "tls12"])
def test_a_pre_shared_key_alone_needs_no_public_key_operation(protocol):
    row = of(protocol=protocol, credential="psk", kex="none")
    assert (row["auth"], row["crypto_ms"]) == (None, 0)
    assert row["up_B"] + row["down_B"] < 600
    assert any("forward secrecy" in warning for warning in row["warnings"])


def test_the_clients_ca_changes_only_what_the_client_sends():
    one, two = of(**SIGNED), of(**SIGNED, client_ca="ECDSA-P-256")
    assert (one["up_B"] - two["up_B"], one["down_B"]) == (2420 - 71, two["down_B"])


@pytest.mark.parametrize(
    ("keys", "named", "remedy"),
    [
        ({"credential": "psk", "ca": "ML-DSA-44"}, "handshake.ca", "Remove ca"),
        ({"credential": "raw-key", "cached": True}, "handshake.cached", "Remove cached"),
        ({"kex": "none"}, "handshake.kex", 'credential = "psk"'),
        ({"protocol": "kemtls", "credential": "psk"}, "handshake.credential", "Use x509"),
        ({"credential": "raw-key", "server_chain_B": [91, 91]}, "server_chain_B", "one size"),
    ],
)
def test_an_impossible_combination_names_its_key_and_the_remedy(keys, named, remedy):
    with pytest.raises(InputError) as caught:
        of(**keys)
    assert named in caught.value.problem and remedy in caught.value.remedy


def test_a_fault_in_today_is_placed_at_its_line(tmp_path):
    path = tmp_path / "product.toml"
    path.write_text('[today]\ncredential = "psk"\nauth = "ECDSA-P-256"\n')
    with pytest.raises(InputError, match=r"today\.auth") as caught:
        load_scenario(path)
    assert caught.value.line == 3


def test_other_credentials_and_no_key_exchange_are_searched_only_where_named():
    def searched(**keys):
        space = search_space(
            load_scenario({"handshake": keys, "budget": {"min_level": 0, "policy": "nist"}})
        )
        return {(one.credential, one.kex == "none") for one in space.combinations()}

    assert searched() == {("x509", False)}
    assert searched(credential="psk") == {("psk", False)}
    both = searched(credential=["x509", "psk"], kex=["none", "X25519"])
    assert both == {("x509", False), ("psk", False), ("psk", True)}


def test_with_only_the_key_exchange_asked_for_signatures_may_stay_classical():
    keys = {"handshake": {"auth": "ECDSA-P-256", "ca": "RSA-2048"}}
    assert not choose(keys).rows
    rows = choose(keys, {"budget.post_quantum": "key-exchange"}).rows
    assert rows and not {"X25519", "P-256"} & {row["kex"] for row in rows}


def test_today_is_the_baseline_and_takes_the_library_and_mutual_from_the_handshake():
    choice = choose(
        {"handshake": SIGNED | {"ca": "ML-DSA-44", "library": "openssl"}, "today.kex": "X25519"}
    )
    same = of(kex="X25519", auth="ECDSA-P-256", mutual=True, library="openssl")
    assert (choice.baseline["up_B"], choice.baseline["client_auth"]) == (
        same["up_B"],
        "ECDSA-P-256",
    )
    assert " today" in choice.verdict[0]


@pytest.mark.parametrize(
    ("keys", "lacks"),
    [
        ({"library": "mbedtls"}, "ML-KEM-768 or ML-DSA-44"),
        ({"protocol": "kemtls"}, "KEMTLS"),
        ({"protocol": "tls12"}, "post-quantum algorithms in TLS 1.2"),
        ({"cached": True}, "cached chains"),
        ({"library": "openssl", "auth": "Falcon-512"}, "Falcon-512"),
    ],
)
def test_a_warning_says_what_the_library_lacks(keys, lacks):
    row = of(**keys)
    assert row["available"] is False
    assert any(one.startswith("Not available") and lacks in one for one in row["warnings"])
    assert of()["available"] is True


def test_no_remedy_needs_what_the_library_lacks():
    keys = {
        "handshake": SIGNED | {"ca": "ML-DSA-44"},
        "network.preset": "nb-iot",
        "budget.data_MB": 330,
    }
    assert predict(keys, {"handshake.cached": True})["passes"]
    changes = choose(keys, {"handshake.protocol": "tls13"}).nearest_miss.changes
    assert not any("handshake.cached" in change.overrides for change in changes)


def test_classical_tls_1_2_is_not_called_a_research_protocol():
    def warned(**keys):
        return any("not a standard" in one for one in of(protocol="tls12", **keys)["warnings"])

    assert warned() and not warned(kex="P-256", auth="ECDSA-P-256")
