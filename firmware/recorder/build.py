"""Finds the tools, and builds the server and one firmware for each combination."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from pqbudget.data.errors import InputError

from .bench import SERVER_HOST, SERVER_PORT
from .matrix import Combination

FIRMWARE = Path(__file__).resolve().parents[1]
TARGET = "thumbv7em-none-eabihf"
TOOLS = {
    "cargo": "Install Rust 1.95 or later, and run `rustup target add thumbv7em-none-eabihf`",
    "arm-none-eabi-gcc": "Install gcc-arm-none-eabi and libnewlib-arm-none-eabi",
    "qemu-system-arm": "Install qemu-system-arm",
    "ip": "Install iproute2",
    "unshare": "Install util-linux",
}
OPENSSL_FLAGS = (
    "-tls1_3 -ciphersuites TLS_CHACHA20_POLY1305_SHA256 -no_middlebox -num_tickets 0 -rev -quiet"
)
OPENSSL_CLIENT_CHECK = "-Verify 1 -verify_return_error -no_ca_names -no_rx_cert_comp"
OPENSSL_SCHEMES = {
    "ECDSA-P-256": "ecdsa_secp256r1_sha256",
    "ML-DSA-44": "mldsa44",
    "ML-DSA-65": "mldsa65",
}
# The folders in front of an archive or object in a linker map
MAP_FOLDERS = re.compile(r"(?m)^((?: *[0-9a-f]+){4} +)/.*/(?=[^/]*:\()")


def output_of(*command: str | Path, variables: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        command,
        cwd=FIRMWARE,
        env={**os.environ, **(variables or {})},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        words = " ".join(map(str, command))
        raise InputError(f"`{words}` failed", f"It said:\n{done.stderr.strip()}")
    return done.stdout


def target_folder() -> Path:
    return FIRMWARE / os.environ.get("CARGO_TARGET_DIR", "target")


def check_tools() -> None:
    if sys.platform != "linux":
        raise InputError("recording needs Linux's network namespaces", "Use a Linux host.")
    for tool, remedy in TOOLS.items():
        if not shutil.which(tool):
            raise InputError(f"{tool} is not on PATH", f"{remedy}.")


def find_openssl() -> str:
    path = shutil.which(os.environ.get("OPENSSL", "openssl"))
    if not path or "ML-DSA-44" not in output_of(Path(path).absolute(), "list", "-key-managers"):
        raise InputError(
            "found no OpenSSL that has ML-KEM and ML-DSA",
            "Set OPENSSL to the openssl program of version 3.5 or later.",
        )
    return str(Path(path).absolute())


def build_server() -> Path:
    output_of("cargo", "build", "--release", "--package", "server")
    return target_folder() / "release" / "server"


def _key_names(combination: Combination) -> list[str]:
    return [combination.auth, combination.ca, combination.client_auth or "none"]


def issue_credentials(server: Path, combination: Combination, folder: Path) -> None:
    output_of(server, "issue", folder, *_key_names(combination))


@dataclass(frozen=True)
class Build:
    """A folder with one combination's credentials, firmware and linker map."""

    combination: Combination
    folder: Path

    @property
    def firmware(self) -> Path:
        return self.folder / "client.elf"

    @property
    def map(self) -> Path:
        return self.folder / "client.map"

    def size_B(self, name: str) -> int:
        return (self.folder / name).stat().st_size

    def make(self, server: Path) -> None:
        combination = self.combination
        issue_credentials(server, combination, self.folder)
        variables = {
            "CLIENT_KEX": combination.kex,
            "CLIENT_AUTH": combination.auth,
            "CLIENT_CA": combination.ca,
            "CLIENT_CREDENTIALS": str(self.folder),
        }
        if combination.client_auth:
            variables["CLIENT_OWN_KEY"] = combination.client_auth
        products = target_folder() / TARGET / "release"
        # Every combination is linked to the same place, so two recorders take turns.
        with FileLock(target_folder() / "client.lock"):
            command = ["cargo", "build", "--release", "--package", "client", "--target", TARGET]
            flags = os.environ.get("CLIENT_CARGO_FLAGS", "").split()
            output_of(*command, *flags, variables=variables)
            self.map.write_text(MAP_FOLDERS.sub(r"\1", (products / "client.map").read_text()))
            # The firmware appears last and at once: it marks the build as whole.
            Path(shutil.copy(products / "client", self.folder)).replace(self.firmware)


def own_server_command(server: Path, combination: Combination, credentials: Path) -> list[str]:
    where = f"{SERVER_HOST}:{SERVER_PORT}"
    return [
        str(server),
        "serve",
        str(credentials),
        *_key_names(combination),
        combination.kex,
        where,
    ]


def openssl_server_command(openssl: str, combination: Combination, credentials: Path) -> list[str]:
    command = [openssl, "s_server", "-accept", f"{SERVER_HOST}:{SERVER_PORT}"]
    command += [*OPENSSL_FLAGS.split(), "-groups", combination.kex.replace("-", "")]
    command += ["-cert", str(credentials / "server.der"), "-key", str(credentials / "server.pk8")]
    if combination.client_auth:
        root = credentials / "root.pem"
        root.write_text(output_of(openssl, "x509", "-in", credentials / "root.der"))
        schemes = dict.fromkeys(
            OPENSSL_SCHEMES[n] for n in (combination.client_auth, combination.ca)
        )
        command += [*OPENSSL_CLIENT_CHECK.split(), "-verifyCAfile", str(root)]
        command += ["-client_sigalgs", ":".join(schemes)]
    return command
