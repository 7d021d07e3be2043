//! Hands the linker its scripts, and the compiler the credentials to embed.

use std::{env, fs, path::PathBuf};

fn main() {
    let out = PathBuf::from(env::var("OUT_DIR").expect("cargo runs this script"));
    let here = env::var("CARGO_MANIFEST_DIR").expect("cargo runs this script");
    println!("cargo::rustc-link-search={here}");
    println!("cargo::rustc-link-arg=-Tlink.x");
    println!("cargo::rustc-link-arg=-Map={}", map_path(&out).display());
    println!("cargo::rerun-if-changed=memory.x");
    println!("cargo::rerun-if-env-changed=CLIENT_CREDENTIALS");

    // A missing file becomes an empty one: a server-only build has no client certificate, and
    // clippy needs none at all.
    let folder = env::var_os("CLIENT_CREDENTIALS").map(PathBuf::from);
    for name in ["root.der", "client.der", "client.key"] {
        let source = folder.as_ref().map(|folder| folder.join(name));
        let mut contents = Vec::new();
        if let Some(source) = source.filter(|source| source.exists()) {
            println!("cargo::rerun-if-changed={}", source.display());
            contents = fs::read(source).expect("the credentials are readable");
        }
        fs::write(out.join(name), contents).expect("OUT_DIR is writable");
    }
}

/// Beside the executable: OUT_DIR is PROFILE/build/client-HASH/out.
fn map_path(out: &std::path::Path) -> PathBuf {
    let profile = out.ancestors().nth(3).expect("cargo's usual layout");
    profile.join("client.map")
}
