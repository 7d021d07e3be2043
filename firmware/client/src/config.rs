//! The one combination that a build speaks, read from the environment at compile time.

use algorithms::Algorithm;

const fn chosen(name: Option<&str>, default: Algorithm) -> Algorithm {
    match name {
        Some(name) => Algorithm::named(name).expect("unknown algorithm"),
        None => default,
    }
}

pub const KEX: Algorithm = chosen(option_env!("CLIENT_KEX"), Algorithm::MlKem512);
/// The server's key. A KEM makes the protocol KEMTLS.
pub const AUTH: Algorithm = chosen(option_env!("CLIENT_AUTH"), Algorithm::MlDsa44);
pub const CA: Algorithm = chosen(option_env!("CLIENT_CA"), Algorithm::MlDsa44);
pub const MUTUAL: bool = option_env!("CLIENT_OWN_KEY").is_some();
pub const OWN_KEY: Algorithm = chosen(option_env!("CLIENT_OWN_KEY"), AUTH);
pub const PROTOCOL: &str = if AUTH.is_kem() { "kemtls" } else { "tls13" };

const _: () = assert!(
    KEX.is_kem() && !CA.is_kem() && OWN_KEY.is_kem() == AUTH.is_kem(),
    "the key exchange is a KEM, the CA signs, and both ends authenticate the same way"
);

/// A named static, so that the linker map shows its size.
macro_rules! embed {
    ($name:ident, $file:literal) => {
        pub static $name: [u8; include_bytes!(concat!(env!("OUT_DIR"), $file)).len()] =
            *include_bytes!(concat!(env!("OUT_DIR"), $file));
    };
}

embed!(CA_CERT, "/root.der");
embed!(CLIENT_CERT, "/client.der");
embed!(CLIENT_KEY, "/client.key");
