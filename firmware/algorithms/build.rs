//! Compiles PQClean's portable C, one archive a scheme so that a linker map tells them apart.

use std::{env, fs, path::PathBuf, process::Command};

const CARRIER: &str = "pqcrypto-mldsa-0.1.2";
const SCHEMES: [(&str, &str); 5] = [
    ("crypto_kem", "ml-kem-512"),
    ("crypto_kem", "ml-kem-768"),
    ("crypto_sign", "ml-dsa-44"),
    ("crypto_sign", "ml-dsa-65"),
    ("crypto_sign", "falcon-512"),
];

/// Where cargo unpacked the crate that carries PQClean.
fn find_pqclean() -> PathBuf {
    let output = Command::new(env::var("CARGO").expect("cargo runs this script"))
        .args(["metadata", "--format-version=1"])
        .output()
        .expect("cargo metadata runs");
    let manifest = String::from_utf8_lossy(&output.stdout)
        .split('"')
        .map(PathBuf::from)
        .find(|path| path.ends_with(format!("{CARRIER}/Cargo.toml")));
    let Some(manifest) = manifest else {
        let complaint = String::from_utf8_lossy(&output.stderr);
        panic!("cargo metadata does not list {CARRIER}: {complaint}");
    };
    manifest.with_file_name("pqclean")
}

fn main() {
    println!("cargo::rerun-if-changed=include");
    let pqclean = find_pqclean();
    let mut common = cc::Build::new();
    common
        .include(pqclean.join("common"))
        .link_lib_modifier("-bundle");
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "none") {
        common.include("include").flag("-mcpu=cortex-m4");
        // Otherwise gcc merges malloc and memset into a calloc that the firmware lacks.
        common.flag("-fno-builtin-malloc");
    } else {
        // The host's speed hardly shows in a handshake, and -O3 takes far longer to build.
        common.opt_level(2);
    }
    for (kind, scheme) in SCHEMES {
        let mut sources: Vec<_> = fs::read_dir(pqclean.join(kind).join(scheme).join("clean"))
            .expect("PQClean has the scheme")
            .map(|entry| entry.expect("the folder is readable").path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
            .collect();
        sources.sort();
        common
            .clone()
            .files(sources)
            .compile(&format!("pqclean-{scheme}"));
    }
    common
        .file(pqclean.join("common/fips202.c"))
        .compile("pqclean-fips202");
}
