import pytest

import pqbudget
from pqbudget.analysis.labels import combination_label, protocol_label


def row_of(protocol, kex=None, auth=None, ca=None, client_auth=None):
    return {"protocol": protocol, "kex": kex, "auth": auth, "ca": ca, "client_auth": client_auth}


@pytest.mark.parametrize(
    ("row", "label"),
    [
        (row_of("tls13", "X25519", "ECDSA-P-256", "ECDSA-P-256"), "Classical TLS"),
        (row_of("tls13", "X25519MLKEM768", "ECDSA-P-256", "ECDSA-P-256"), "PQTLS"),
        (row_of("tls13", "X25519", "ECDSA-P-256", "ECDSA-P-256", "ML-DSA-44"), "PQTLS"),
        (row_of("tls13", "X25519", "HomeMade"), "PQTLS"),
        (row_of("tls13"), "PQTLS"),
        (row_of("tls12", "X25519", "ECDSA-P-256"), "TLS 1.2"),
        (row_of("edhoc", "X25519"), "edhoc"),
        (row_of(None, "X25519"), None),
    ],
)
def test_only_a_wholly_classical_tls13_row_is_no_pqtls(row, label):
    assert protocol_label(row) == label


def test_a_users_own_classical_algorithm_counts():
    scenario = pqbudget.load_scenario({"algorithms": {"ML-KEM-512": {"level": 0}}})
    row = row_of("tls13", "ML-KEM-512", "ECDSA-P-256") | {"implementation": "small-stack"}
    assert (
        combination_label(row, scenario.catalogue)
        == "Classical TLS ML-KEM-512 / ECDSA-P-256 (small-stack)"
    )


def test_the_tables_name_the_classical_baseline(cli):
    lines = cli("tables", "--campaign", "qemu-cortex-m4").stdout.splitlines()
    assert {line.split("  ")[0] for line in lines if " X25519 " in line} == {"Classical TLS"}
