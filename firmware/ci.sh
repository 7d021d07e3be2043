#!/usr/bin/env bash
# Builds, lints and tests the firmware. It expects rustup, micromamba (unless OPENSSL names version
# 3.5 or later), the Debian packages of docs/firmware.md, and the project's virtual environment.
set -euo pipefail
cd "$(dirname "$0")"
target=thumbv7em-none-eabihf
tools=${CARGO_TARGET_DIR:-$PWD/target}/tools

step() { printf '\n-- %s (%d s)\n' "$1" "$SECONDS"; }
from_conda() { [ -d "$tools/$1" ] || micromamba create -qy -p "$tools/$1" -c conda-forge "$1=$2"; }

step "Tools"
if [ -z "${OPENSSL:-}" ]; then
    from_conda openssl 3.5
    export OPENSSL=$tools/openssl/bin/openssl
fi
if ! rustup target add "$target"; then
    echo "rustup cannot add $target, so its standard library is built from source."
    from_conda rust-src "$(rustc --version | cut -d ' ' -f 2)"
    export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$tools/rust-src/lib/rustlib/src/rust/library
    export CLIENT_CARGO_FLAGS=-Zbuild-std=core,alloc
fi
cargo fetch --quiet

step "Rust: format and lints"
cargo fmt --check
# The release profile, so that the tests' builds find the C and the build scripts compiled.
cargo clippy --quiet --release --package server -- -D warnings
cargo clippy --quiet --release --package client --target "$target" ${CLIENT_CARGO_FLAGS:-} -- -D warnings

step "Python: types"
# From an empty folder, where mypy finds the installed package and not the checkout.
here=$PWD
mkdir -p "$tools/mypy"
(cd "$tools/mypy" && MYPYPATH=$here${MYPYPATH:+:$MYPYPATH} mypy --strict -m record -p recorder)

step "Handshakes"
cd ..
FIRMWARE_TOOLS_REQUIRED=1 pytest -m firmware tests/firmware
step "Done"
