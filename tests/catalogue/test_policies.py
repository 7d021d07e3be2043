import pytest

from pqbudget import choose, load_scenario, predict
from pqbudget.planner.search.space import search_space

ONE = {"protocol": "tls13", "kex": "ML-KEM-1024", "auth": "ML-DSA-87"}


def searched(**budget):
    grids = search_space(load_scenario({"budget": budget})).grids
    return {name for grid in grids for axis in grid[1:4] for name in axis}


def test_bsi_allows_its_two_hybrid_groups_and_nothing_below_level_3():
    names = searched(policy="bsi")
    assert {one for one in names if "KEM" in one} == {"SecP256r1MLKEM768", "SecP384r1MLKEM1024"}
    assert {"MLDSA65-ECDSA-P256", "SLH-DSA-SHA2-192s"} <= names
    assert not names & {"ML-DSA-65", "SLH-DSA-SHA2-128s"}


def test_bsi_refuses_short_rsa_keys_and_curve25519():
    classical = searched(policy="bsi", min_level=0) - searched(policy="bsi")
    assert {"RSA-3072", "ECDSA-P-256", "P-256"} <= classical
    assert not classical & {"RSA-2048", "X25519", "Ed25519"}


def test_under_bsi_a_composite_signature_is_the_best_standard_choice():
    keys = {"budget.policy": "bsi", "handshake.mutual": True, "network.preset": "lte-m"}
    choice = choose(keys | {"build.bignum": "assembly"}, top=1)
    best = next(row for row in choice.rows if row["protocol"] == "tls13")
    assert best["auth"] == best["client_auth"] == "MLDSA65-ECDSA-P256"
    assert best["total_p95_ms"] < 10_000 and best["available"] is False
    assert best["auth"] in [row["auth"] for row in choice.alternatives]


@pytest.mark.parametrize("policy", ["secure", "nist", "any"])
def test_other_policies_search_no_composite_unless_it_is_named(policy):
    assert not any(name.startswith("MLDSA") for name in searched(policy=policy))


def test_cnsa2_uses_sha_384():
    plain, cnsa2 = (
        predict({"handshake": ONE, "budget.policy": name}) for name in ("nist", "cnsa2")
    )
    assert (cnsa2["up_B"] - plain["up_B"], cnsa2["down_B"] - plain["down_B"]) == (16, 16)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"handshake": {"auth": "ML-DSA-44", "server_chain_B": [1122]}}, "1,122 B cannot hold"),
        ({"network.preset": "nb-iot", "tcp.preset": "zephyr-4"}, "connect"),
    ],
)
def test_what_cannot_work_does_not_pass(keys, reason):
    row = predict(keys, {"budget.flash_KiB": 10_000})
    assert (row["passes"], row["outcome"]) == (False, "fails")
    assert reason in row["obstacles"][0]
