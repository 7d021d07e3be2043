"""campaign.toml: all that a reader needs to repeat the campaign, or a model to predict it."""

import hashlib
import platform
import re
import tomllib
from typing import Any

from .bench import QEMU_FLAGS, SERVER_TCP
from .build import FIRMWARE, OPENSSL_CLIENT_CHECK, OPENSSL_FLAGS, TARGET, Build, output_of
from .matrix import Matrix

DESCRIPTION = (
    "pqbudget's reference firmware on an emulated Cortex-M4. It counts instructions, not cycles, "
    "and its times charge instruction_ns for each."
)
# How `pqbudget ingest` should group the crates of a linker map
GROUPS = {
    "tls": [
        *(
            f"library:lib{crate}.rlib"
            for crate in ("protocol", "sha2", "poly1305", "der", "const_oid")
        ),
        "symbol:client::handshake::*",
    ],
    "tcp": [
        "library:libsmoltcp.rlib",
        "symbol:*smoltcp::*",
        "symbol:*client::tcp::*",
        "symbol:*TCP_BUFFERS",
    ],
    "certificates": ["symbol:client::config::*"],
    "post-quantum": ["library:libpqclean-*", "symbol:algorithms::pqclean::*"],
    "classical": [
        f"library:lib{crate}.rlib"
        for crate in ("algorithms", "p256", "*25519_dalek", "crypto_bigint", "ecdsa", "wnaf")
    ],
}
SOURCE_GLOBS = (
    ".cargo/*",
    "Cargo.toml",
    "*/Cargo.toml",
    "*/build.rs",
    "*/*.x",
    "*/src/*.rs",
    "*/include/*",
)


def _rust_constant(file: str, name: str) -> float:
    source = (FIRMWARE / "client" / "src" / file).read_text()
    (literal,) = re.findall(rf"const {name}: \w+ = ([\d_.]+);", source)
    return float(literal)


def _version(*command: str) -> str:
    first_line = output_of(*command).splitlines()[0]
    return str(re.findall(r"\d+\.\d+\.\d+", first_line)[0])


def _source_digest() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for glob in SOURCE_GLOBS for path in FIRMWARE.glob(glob)):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _crates() -> dict[str, str]:
    """What cargo resolved for the client, which stands in for a lock file."""
    flags = ["--package", "client", "--target", TARGET, "--edges", "normal,no-proc-macro"]
    tree = output_of("cargo", "tree", *flags, "--prefix", "none")
    # The workspace's own crates are followed by their path, and so do not match.
    return dict(sorted(re.findall(r"(?m)^(\S+) v(\S+)$", tree))) | {"pqcrypto-mldsa": _carrier()}


def _carrier() -> str:
    """The version of the crate from which PQClean's C is taken."""
    source = (FIRMWARE / "algorithms" / "build.rs").read_text()
    return str(re.findall(r'"pqcrypto-mldsa-([\d.]+)"', source)[0])


def conditions(matrix: Matrix, openssl: str | None) -> dict[str, Any]:
    """The part of the manifest that is known before anything is built."""
    profile = tomllib.loads((FIRMWARE / "Cargo.toml").read_text())["profile"]["release"]
    window_B = int(_rust_constant("tcp.rs", "WINDOW_B"))
    return {
        "name": matrix.name,
        "evidence": "emulated",
        "board": "QEMU mps2-an386 (Cortex-M4)",
        "description": DESCRIPTION,
        "instruction_ns": _rust_constant("board.rs", "COUNT_NS"),
        "runs": matrix.runs,
        "cipher_suite": "TLS_CHACHA20_POLY1305_SHA256",
        "versions": {
            "firmware_sha256": _source_digest(),
            "rustc": _version("rustc", "--version"),
            "arm-none-eabi-gcc": _version("arm-none-eabi-gcc", "-dumpfullversion"),
            "qemu": _version("qemu-system-arm", "--version"),
            **({"openssl": _version(openssl, "version")} if openssl else {}),
            "linux": platform.release().partition("-")[0],
            "crates": _crates(),
        },
        "flags": {
            "target": TARGET,
            "cargo": " ".join(f"{key}={value}" for key, value in profile.items()),
            "c": f"PQClean's clean code, -O{profile['opt-level']} -mcpu=cortex-m4",
            "qemu": QEMU_FLAGS,
            "openssl": OPENSSL_FLAGS,
            "openssl_mutual": OPENSSL_CLIENT_CHECK,
        },
        "tcp": {
            "preset": "smoltcp",
            "client": "smoltcp: no Nagle, no delayed ACK, no congestion control, no timestamps",
            "server": f"Linux: {SERVER_TCP['tcp_congestion_control']}, no Nagle",
            "mss_B": int(_rust_constant("tcp.rs", "MTU_B")) - 40,
            "receive_window_B": window_B,
            "send_buffer_B": window_B,
        },
        "groups": GROUPS,
        "links": {name: link.model_dump() for name, link in matrix.links.items()},
    }


def describe_build(build: Build, map_name: str) -> dict[str, Any]:
    """A `[[files]]` entry ties the map to its combination; this one gives the rest."""
    combination = build.combination
    return {
        **combination.labels,
        "map": map_name,
        "server": "openssl" if combination.openssl_can_serve else "firmware/server",
        "root_B": build.size_B("root.der"),
        "server_chain_B": [build.size_B("server.der")],
        **({"client_chain_B": [build.size_B("client.der")]} if combination.client_auth else {}),
    }
