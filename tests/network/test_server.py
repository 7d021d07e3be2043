import csv
from pathlib import Path

import pytest

from pqbudget import InputError, choose, load_scenario, predict
from pqbudget.analysis.validation.scores import scores
from pqbudget.data.bundled import reference_path
from pqbudget.planner.costs import Costs
from pqbudget.presentation.views.listing import listing

PROBES = list(csv.DictReader((Path(__file__).parent / "servers.csv").read_text().splitlines()))
TRANSITIONS = reference_path("validation", "transition-bytes.csv")
HYBRID = {"kex": "X25519MLKEM768", "auth": "ECDSA-P-256"}
TODAY = {"protocol": "tls12", "kex": "P-256", "auth": "ECDSA-P-256"}


def on(server, today=None, **handshake):
    tables = {"handshake": HYBRID | handshake, "server": {"preset": server} if server else {}}
    return predict(tables | {"today": today or {}})


def codes(notices):
    return [one.notice.code for one in notices]


def test_each_preset_supports_what_the_real_server_did():
    assert len(PROBES) == 7 * 16
    for probe in PROBES:
        key = {"group": "kex", "server-certificate": "auth", "client-certificate": "client_auth"}
        handshake = {"protocol": "tls13", "kex": "P-256", "auth": "ECDSA-P-256"}
        handshake |= {key[probe["kind"]]: probe["feature"]} if probe["kind"] in key else {}
        scenario = load_scenario({"handshake": handshake, "server.preset": probe["preset"]})
        costs = Costs(scenario)
        if probe["kind"] == "extension":
            assert costs.framing.honours_max_fragment == (probe["by_default"] == "yes"), probe
            continue
        seen = "default" if probe["by_default"] == "yes" else probe["switch_on"]
        assert costs.server.support(scenario.combination()) == seen.replace("not tried", "no"), (
            probe
        )


def test_every_preset_has_a_date_a_source_and_known_names():
    rows = listing("servers", load_scenario())
    assert len(rows) == 12
    for row in rows:
        assert row["checked"] and row["source"]["offers"]
        lists = {key: list(row[key] or ()) for key in ("offers", "with_setting", "with_rebuild")}
        assert load_scenario({"server": lists}).server.offers == row["offers"]


def test_the_bytes_of_fallbacks_and_small_records_are_as_captured():
    for score, most_B in zip(scores(["transition-bytes"]), (8, 32), strict=True):
        errors_B = [abs(point["predicted"] - point["observed"]) for point in score.points()]
        assert len(errors_B) == 52 and max(errors_B) <= most_B


def test_the_agreed_group_and_the_round_trips_are_as_captured():
    for row in csv.DictReader(TRANSITIONS.read_text().splitlines()):
        keys = {key: cell for key, cell in row.items() if "." in key and cell}
        scenario = load_scenario({"server.preset": "openssl-3.5"}, keys)
        costs, combination = Costs(scenario), scenario.combination()
        agreed = costs.server.agreed(combination)
        assert (agreed.kex if agreed else "") == row["agreed"]
        assert costs.handshake(combination).ready_after == 2 * int(row["round_trips"])


def test_without_a_server_any_handshake_is_predicted_as_asked():
    assert on(None, kex="ML-KEM-768")["server_support"] == "setting"
    assert on(None, protocol="dtls13")["server_support"] == "rebuild"
    kemtls = on(None, protocol="kemtls", auth="ML-KEM-512", fallback_kex="P-256")
    assert (kemtls["server_support"], kemtls["agreed_kex"]) == ("no", "X25519MLKEM768")
    assert not kemtls["obstacles"]


def test_a_stated_server_that_refuses_is_an_obstacle_unless_there_is_a_fallback():
    refused, fallen = on("aws-iot"), on("aws-iot", fallback_kex="P-256")
    assert (refused["passes"], refused["agreed_kex"]) == (False, None)
    assert "aws-iot does not accept X25519MLKEM768 (as of 2026-11)" in refused["obstacles"][0]
    assert (fallen["passes"], fallen["agreed_kex"], fallen["server_support"]) == (
        True,
        "P-256",
        "no",
    )
    assert "server-falls-back" in codes(fallen["warnings"])
    assert fallen["down_B"] == on("aws-iot", kex="P-256")["down_B"]
    assert on("go", auth="ML-DSA-44", fallback_kex="P-256")["obstacles"]


def test_a_server_is_taken_as_set_up_where_it_can_be():
    row = on("openssl-3.5", kex="SecP256r1MLKEM768", fallback_kex="P-256")
    assert (row["server_support"], row["agreed_kex"]) == ("setting", "SecP256r1MLKEM768")
    assert any("-groups" in text for text in row["warnings"])


@pytest.mark.parametrize(
    ("keys", "support", "agreed"),
    [
        ({"offers": ["tls13", "x509", "ecdsa", "x25519mlkem768"]}, "default", "X25519MLKEM768"),
        ({"may_offer": ["ECDHE-MLKEM"]}, "unknown", "X25519MLKEM768"),
        ({"upgraded": True}, "no", "X25519MLKEM768"),
        ({"preset": "go", "lacks": ["X25519MLKEM768"]}, "no", None),
    ],
)
def test_a_preset_can_be_overridden(keys, support, agreed):
    row = predict({"handshake": HYBRID, "server": {"preset": "aws-iot"} | keys})
    assert (row["server_support"], row["agreed_kex"]) == (support, agreed)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"server.offers": ["X25519MLKEM786"]}, "X25519MLKEM768"),
        ({"server.preset": "aws"}, "aws-iot"),
        ({"handshake.fallback_kex": "ML-DSA-44"}, "cannot exchange keys"),
    ],
)
def test_a_wrong_name_is_an_error_with_its_remedy(keys, words):
    with pytest.raises(InputError, match=words):
        load_scenario(keys)


@pytest.mark.parametrize("protocol", ["tls13", "dtls13"])
def test_a_fallback_without_a_share_costs_a_round_trip_unless_a_cookie_takes_it_anyway(protocol):
    def row(share):
        handshake = HYBRID | {
            "protocol": protocol,
            "fallback_kex": "P-256",
            "fallback_share": share,
        }
        server = {"lacks": ["X25519MLKEM768"]}
        network = {"preset": "ethernet", "rtt_ms": 200}
        return predict(
            {"handshake": handshake, "server": server, "network": network, "device.preset": "x86"}
        )

    shared, retried = row(True), row(False)
    assert retried["crypto_ms"] == pytest.approx(shared["crypto_ms"])
    added_ms = retried["ready_ms"] - shared["ready_ms"]
    assert added_ms == pytest.approx(200 * (protocol == "tls13"), abs=10)


def test_a_second_share_costs_cpu_time_and_any_fallback_costs_flash():
    plain = {"kex": "ML-KEM-768", "auth": "ML-DSA-44"}
    alone, listed, shared = (
        on(None, **plain, **more)
        for more in (
            {},
            {"fallback_kex": "P-256", "fallback_share": False},
            {"fallback_kex": "P-256"},
        )
    )
    assert (listed["up_B"], shared["up_B"]) == (alone["up_B"] + 2, alone["up_B"] + 2 + 4 + 65)
    assert alone["crypto_ms"] == listed["crypto_ms"] < shared["crypto_ms"]
    assert alone["flash_B"] + 5000 < listed["flash_B"] == shared["flash_B"]


def test_an_image_that_keeps_today_has_both_roots_and_both_versions():
    def added(today, **handshake):
        alone, kept = (on(None, today, keeps_today=keeps, **handshake) for keeps in (False, True))
        return kept["flash_B"] - alone["flash_B"], kept["ram_B"] - alone["ram_B"]

    same_version = TODAY | {"protocol": "tls13"}
    assert added(same_version, kex="SecP256r1MLKEM768") == (0, 0)
    assert added(TODAY, kex="SecP256r1MLKEM768") == (12_850, 0)
    flash_B, ram_B = added(same_version | {"auth": "RSA-2048"}, auth="ML-DSA-44")
    assert flash_B > 256 + 256 + 520 and ram_B >= 256


def test_an_old_server_gets_todays_handshake_from_an_image_that_keeps_it():
    today = TODAY | {"server_chain_B": [900, 1100]}
    kept = on("openssl-3.0", today, auth="ML-DSA-44", keeps_today=True)
    now = predict({"handshake": today, "server.preset": "openssl-3.0"})
    assert (kept["agreed_kex"], kept["obstacles"], kept["down_B"]) == ("P-256", [], now["down_B"])
    assert kept["up_B"] > now["up_B"] + 1216 and kept["flash_B"] > now["flash_B"]


def test_the_server_decides_the_tickets():
    def data_MB(server, every=10, **keys):
        handshake = {"kex": "P-256", "auth": "RSA-3072", "mutual": True}
        keys |= {"server.preset": server, "usage.full_handshake_every": every}
        return predict({"handshake": handshake}, keys)["data_MB"]

    assert data_MB("wolfssl") < data_MB("openssl-3.5") < data_MB("openssl-3.5", every=1)
    assert data_MB("aws-iot") == data_MB("aws-iot", every=1)
    assert data_MB("openssl-3.5", **{"server.ticket_B": 300}) < data_MB("openssl-3.5")


def test_the_server_decides_the_records():
    def down_B(server, **keys):
        handshake = HYBRID | {"auth": "ML-DSA-44"}
        return predict({"handshake": handshake, "server.preset": server}, keys)["down_B"]

    asked, whole_B = {"build.max_fragment_B": 512}, down_B("openssl-3.5")
    assert down_B("rustls") == whole_B - 3 * 22
    assert down_B("go", **asked) == whole_B < down_B("openssl-3.5", **asked)
    assert down_B("go", **{"server.max_record_B": 512}) == down_B("openssl-3.5", **asked) - 5


def test_the_servers_message_limit_and_time_out_are_obstacles():
    chain = HYBRID | {"client_auth": "ML-DSA-65", "client_intermediates": ["ca"]}
    chain |= {"client_ca": "ML-DSA-65"}
    server = {"max_message_B": 8192, "handshake_timeout_s": 10}
    row = predict({"handshake": chain, "server": server, "network.preset": "nb-iot"})
    assert {"over-server-limit", "server-times-out"} <= set(codes(row["obstacles"]))
    assert not predict({"handshake": HYBRID, "server": server})["obstacles"]


@pytest.mark.parametrize("more", [{}, {"fallback_kex": "P-256"}, {"keeps_today": True}])
@pytest.mark.parametrize("server", ["go", "openssl-3.5"])
def test_the_quick_search_agrees_with_the_whole_one_under_a_server(server, more):
    lists = {"kex": ["HQC-1", "ML-KEM-512", "X25519MLKEM768"], "auth": ["Falcon-512", "ML-DSA-44"]}
    handshake = lists | {"protocol": "tls13", "ca": lists["auth"]} | more
    tables = {"handshake": handshake, "today": TODAY, "server.preset": server}
    assert choose(tables, top=5).first_rows(5) == choose(tables).rows[:5]


def test_choose_does_not_lead_with_a_key_exchange_that_only_falls_back():
    handshake = HYBRID | {"kex": ["ML-KEM-512", "X25519MLKEM768"], "fallback_kex": "X25519"}
    handshake |= {"protocol": "tls13", "ca": "ECDSA-P-256"}
    keys = {"handshake": handshake, "server.preset": "go", "budget.post_quantum": "key-exchange"}
    assert choose(keys, top=1).shippable["agreed_kex"] == "X25519MLKEM768"
