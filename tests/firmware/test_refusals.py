"""The emulated client against servers that it must not trust."""

import re
import shutil
import subprocess

import pytest
from recorder import build
from recorder.bench import Job
from recorder.matrix import Combination

from pqbudget.ingest import serial_log

pytestmark = pytest.mark.firmware

COMBINATIONS = {
    "tls13": Combination(
        kex="ML-KEM-512", auth="ML-DSA-44", ca="ML-DSA-44", client_auth="ML-DSA-44"
    ),
    "kemtls": Combination(kex="ML-KEM-512", auth="ML-KEM-512", ca="Falcon-512"),
}
both_protocols = pytest.mark.parametrize("protocol", COMBINATIONS)


@pytest.fixture(scope="module")
def server(openssl):
    return build.build_server()


@pytest.fixture(scope="module")
def builds(server, tmp_path_factory):
    made = {
        protocol: build.Build(combination, tmp_path_factory.mktemp(protocol))
        for protocol, combination in COMBINATIONS.items()
    }
    for one in made.values():
        one.make(server)
    return made


class Trial:
    """A firmware, a copy of the server's credentials to spoil, and a stranger's credentials."""

    def __init__(self, made, server, folder):
        self.made, self.server, self.out = made, server, folder / "logs"
        self.credentials = shutil.copytree(made.folder, folder / "credentials")
        self.stranger = folder / "stranger"
        build.issue_credentials(server, made.combination, self.stranger)

    def swap(self, *names):
        for name in names:
            shutil.copy(self.stranger / name, self.credentials)

    def run(self, *fault, openssl=None):
        """Why the client refused, or None."""
        peer = self.made.combination, self.credentials
        if openssl:
            command = build.openssl_server_command(openssl, *peer)
        else:
            command = [*build.own_server_command(self.server, *peer), *fault]
        job = Job(str(self.made.firmware), command, "ethernet", 2, 1e5, 1e5, 1, str(self.out))
        done = subprocess.run(
            job.command(), cwd=build.FIRMWARE, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        (log,) = self.out.glob("*.log")
        (run,) = serial_log.read(log.read_text(), log.name).runs
        assert (run.status, bool(run.measurements)) in {("ok", True), ("failed", False)}
        return run.note if run.status == "failed" else None


@pytest.fixture
def trial(protocol, builds, server, tmp_path):
    return Trial(builds[protocol], server, tmp_path)


@both_protocols
def test_the_unspoilt_server_is_accepted(trial):
    assert trial.run() is None


@both_protocols
def test_a_certificate_from_another_root_of_the_same_name(trial):
    trial.swap("server.der", "server.key")
    assert trial.run() == "the root did not sign the certificate"


@both_protocols
@pytest.mark.parametrize("position", [400, -100], ids=["key", "signature"])
def test_a_tampered_certificate(trial, position):
    certificate = bytearray((trial.credentials / "server.der").read_bytes())
    certificate[position] ^= 1
    (trial.credentials / "server.der").write_bytes(certificate)
    assert trial.run() == "the root did not sign the certificate"


@both_protocols
def test_an_expired_certificate(trial):
    certificate = (trial.credentials / "server.der").read_bytes()
    *_, not_after = re.findall(rb"\x17\x0d\d{12}Z", certificate)
    expired = certificate.replace(not_after, b"\x17\x0d200101000000Z")
    (trial.credentials / "server.der").write_bytes(expired)
    assert trial.run() == "the certificate is not valid today"


@pytest.mark.parametrize("protocol", ["tls13"])
def test_the_roots_certificate_for_another_name(trial):
    for suffix in ("der", "key"):
        shutil.copy(trial.credentials / f"client.{suffix}", trial.credentials / f"server.{suffix}")
    assert trial.run() == "the certificate is for another name"


@pytest.mark.parametrize("protocol", ["tls13"])
def test_a_tampered_handshake_signature(trial):
    assert trial.run("signature") == "the server's signature is wrong"


@both_protocols
def test_a_wrong_finished(trial):
    assert trial.run("finished") == "the peer's Finished is wrong"


@pytest.mark.parametrize("protocol", ["kemtls"])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ((), "the server closed the connection"),
        (("ignore-client-finished",), "a record does not decrypt"),
    ],
    ids=["giving up", "carrying on"],
)
def test_a_kemtls_server_without_the_certificates_key(trial, fault, reason):
    trial.swap("server.key")
    assert trial.run(*fault) == reason


@pytest.mark.parametrize("protocol", ["tls13"])
@pytest.mark.parametrize("by_openssl", [True, False], ids=["openssl", "own server"])
def test_servers_check_the_clients_certificate(trial, openssl, by_openssl):
    trial.swap("root.der")
    reason = trial.run(openssl=openssl if by_openssl else None)
    assert reason in {"the peer sent an alert", "the server closed the connection"}
