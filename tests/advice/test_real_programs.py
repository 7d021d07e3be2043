"""wolfSSL's release, built with a plan's own settings, agrees on the planned handshake.

WOLFSSL_SOURCE names the folder of wolfSSL 5.9.4's source, and OPENSSL a program of version 3.5.
`tests/advice/ci.sh` fetches both.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import CHECKOUT

from pqbudget import check, plan
from pqbudget.ingest.detect import read_file

HERE = Path(__file__).parent
SOURCE, OPENSSL = os.environ.get("WOLFSSL_SOURCE"), os.environ.get("OPENSSL")
PORT = 4433
PARTS = {
    "src": "dtls dtls13 internal keys ssl tls tls13 wolfio",
    "wolfcrypt/src": "aes arc4 asn chacha chacha20_poly1305 coding curve25519 des3 dh ecc ed25519 "
    "error fe_operations ge_operations hash hmac kdf logging md4 md5 memory poly1305 pwdbased "
    "random rsa sha sha256 sha3 sha512 sp_c32 sp_c64 sp_int wc_encrypt wc_mldsa wc_mlkem "
    "wc_mlkem_poly wc_port wolfmath",
}
KEYS = {"ECDSA-P-256": "ec -pkeyopt ec_paramgen_curve:P-256", "RSA-2048": "rsa:2048"}
LEAF = "basicConstraints=CA:FALSE"
LIMITS = {"budget": {"handshake_s": 60}}
MQTT_CLIENT = LIMITS | {
    "today": {"protocol": "tls12", "auth": "RSA-2048", "library": "mbedtls"},
    "server": {"preset": "openssl-3.5"},
}
MUTUAL = LIMITS | {"today": {"protocol": "tls13", "mutual": True}}
METER = LIMITS | {
    "today": {"protocol": "dtls12", "credential": "psk", "kex": "none", "tag_B": 8},
    "dtls": {"connection_id_B": 8},
}

pytestmark = pytest.mark.skipif(not SOURCE, reason="WOLFSSL_SOURCE is not set")


def run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def recommended(scenario, stage):
    [row] = [row for row in plan(scenario) if row["stage"] == stage and row["recommended"]]
    return row


def header_of_zephyr(settings):
    """What Kconfig and wolfSSL's Zephyr module make of the lines of a prj.conf."""
    defaults = ("TLS_VERSION_1_2", "RSA", "ECC", "ECC_256", "CHACHA_POLY", "SNI", "SESSION_CACHE")
    options = {f"CONFIG_WOLFSSL_{name}": "y" for name in defaults}
    options |= dict(line.split("=", 1) for line in settings if line.startswith("CONFIG_"))
    flags = re.findall(r"-D(\w+)", options.pop("CONFIG_COMPILER_OPT"))
    names = flags + [name for name, value in options.items() if value == "y"]
    calls = [line.replace("#", "//", 1) for line in settings if line.startswith("# ")]
    return [
        *(f"#define {name}" for name in names),
        f'#include "{SOURCE}/zephyr/user_settings.h"',
        *calls,
    ]


def build(settings, folder):
    """The program ``peer``, whose user_settings.h is nothing but ``settings``."""
    (folder / "user_settings.h").write_text("\n".join([*settings, ""]))
    calls = re.findall(r"(?m)^// (wolfSSL_\w+\(.*\));$", "\n".join(settings))
    (folder / "calls.inc").write_text("".join(f"MUST(({call}) >= 0);\n" for call in calls))
    sources = [f"{SOURCE}/{at}/{name}.c" for at, names in PARTS.items() for name in names.split()]
    flags = ["-DWOLFSSL_USER_SETTINGS", "-I.", f"-I{SOURCE}", "-w", "-pipe"]
    run(["gcc", *flags, *sources, HERE / "peer.c", "-lm", "-o", "peer"], folder)


def issue(name, algorithm, root_algorithm, folder):
    """A root, and a certificate that it signs."""
    for own, key, signer in (
        (f"{name}-root", root_algorithm, ""),
        (name, algorithm, f"-CA {name}-root.pem -CAkey {name}-root.key -addext {LEAF}"),
    ):
        request = f"req -x509 -newkey {KEYS.get(key, key)} -nodes -subj /CN={own} {signer}"
        run([OPENSSL, *request.split(), "-keyout", f"{own}.key", "-out", f"{own}.pem"], folder)


def connect(server, client, folder):
    """The capture of one connection, and the client's log."""
    paths = [str(CHECKOUT / "tests"), os.environ.get("PYTHONPATH", "")]
    alone = ["unshare", "--net", "--map-root-user", "env", f"PYTHONPATH={os.pathsep.join(paths)}"]
    command = [*alone, sys.executable, HERE / "connect.py", "link.pcap", server, client]
    (folder / "client.log").write_text(run(command, folder))
    return folder / "link.pcap", folder / "client.log"


def connect_to_openssl(row, folder, options=""):
    """The server has a certificate, and otherwise its defaults."""
    issue("server", row["auth"], row["ca"], folder)
    server = f"{OPENSSL} s_server -accept 127.0.0.1:{PORT} -www -cert server.pem -key server.key"
    server += f" {options}"
    client = f"./peer tls {PORT} server-root.pem"
    if row["client_auth"]:
        issue("client", row["client_auth"], row["client_ca"], folder)
        server += " -Verify 1 -verify_return_error -CAfile client-root.pem"
        client += " client.pem client.key"
    return connect(server, client, folder)


def assert_agreed(scenario, row, capture, log):
    for file in (capture, log):
        [handshake] = read_file(file).runs
        assert (handshake.status, handshake.combination.kex) == ("ok", row["kex"]), file.name
    assert check(scenario, capture, overrides=row["overrides"]).passes


def assert_fell_back(today, capture):
    [handshake] = read_file(capture).runs
    assert (handshake.status, handshake.combination.protocol) == ("ok", today["protocol"])
    assert "MLKEM" not in (handshake.combination.kex or "")


@pytest.mark.parametrize(("scenario", "stage"), [(MQTT_CLIENT, "key-exchange"), (MUTUAL, "full")])
def test_the_recommended_step_connects_to_openssl_at_its_defaults(tmp_path, scenario, stage):
    assert run([OPENSSL, "version"], tmp_path).startswith("OpenSSL 3.5")
    row = recommended(scenario, stage)
    assert row["kex"] == "X25519MLKEM768"
    assert row["auth"].startswith("ML-DSA") == (stage == "full")
    build(row["settings"], tmp_path)
    assert_agreed(scenario, row, *connect_to_openssl(row, tmp_path))

    # The same program still reaches a server that has not moved.
    today = plan(scenario)[0]
    version = "-tls1_2" if today["protocol"] == "tls12" else "-tls1_3"
    capture, _ = connect_to_openssl(today, tmp_path, f"{version} -groups {today['kex']}")
    assert_fell_back(today, capture)


def test_the_lines_for_zephyr_give_its_module_the_full_step(tmp_path):
    scenario = MUTUAL | {"build": {"system": "zephyr"}}
    row = recommended(scenario, "full")
    build([*header_of_zephyr(row["settings"]), "#undef NO_FILESYSTEM"], tmp_path)
    assert_agreed(scenario, row, *connect_to_openssl(row, tmp_path))


def test_the_dtls_step_connects_to_wolfssl(tmp_path):
    row = recommended(METER, "key-exchange")
    assert (row["protocol"], "MLKEM" in row["kex"]) == ("dtls13", True)
    # The same program is the server, which also needs its cookie.
    build([*row["settings"], "#define WOLFSSL_SEND_HRR_COOKIE"], tmp_path)
    files = connect(f"./peer dtls-server {PORT}", f"./peer dtls {PORT}", tmp_path)
    assert_agreed(METER, row, *files)

    old = f"-dtls1_2 -nocert -psk {'07' * 32} -cipher PSK-AES128-CCM8:@SECLEVEL=0"
    server = f"{OPENSSL} s_server -accept 127.0.0.1:{PORT} {old} -psk_identity device01"
    assert_fell_back(plan(METER)[0], connect(server, f"./peer dtls {PORT}", tmp_path)[0])


def test_check_notices_a_build_that_silently_falls_back(tmp_path):
    row = recommended(MUTUAL, "key-exchange")
    build(
        [line for line in row["settings"] if "HYBRIDS" not in line and "//" not in line], tmp_path
    )
    capture, _ = connect_to_openssl(row, tmp_path)
    [handshake] = read_file(capture).runs
    assert (handshake.status, "MLKEM" in handshake.combination.kex) == ("ok", False)
    assert not check(MUTUAL, capture, overrides=row["overrides"]).passes
