#!/usr/bin/env bash
# Builds wolfSSL's release with each plan's settings, and connects it to real servers.
# It fetches wolfSSL's source with cargo, and OpenSSL 3.5 with micromamba unless OPENSSL names one.
# wolfSSL is under the GPL, so its source and the programs built from it stay outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -z "${OPENSSL:-}" ]; then
    micromamba create -qy -p "$scratch/openssl" -c conda-forge openssl=3.5
    export OPENSSL=$scratch/openssl/bin/openssl
fi

# This crate holds the source of wolfSSL 5.9.4.
cargo init --quiet --vcs none --name source "$scratch/source"
echo 'wolfssl-sys = "=5.3.0"' >>"$scratch/source/Cargo.toml"
crate=$(cargo metadata --quiet --format-version 1 --manifest-path "$scratch/source/Cargo.toml" |
    grep -o '"manifest_path":"[^"]*/wolfssl-sys-5.3.0/' | cut -d '"' -f 4)
WOLFSSL_SOURCE=${crate}wolfssl-src pytest -p no:cacheprovider tests/advice "$@"
