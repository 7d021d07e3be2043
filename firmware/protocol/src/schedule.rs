//! The key schedule of RFC 8446 section 7.1, with SHA-256.
//!
//! KEMTLS (Schwabe, Stebila and Wiggers, 2020) adds one stage between the handshake secret and
//! the main secret, for the secret encapsulated to the server's certificate.

use crate::{Side, codec::push_vector};
use hkdf::Hkdf;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

pub type Hash = [u8; 32];

/// What stands in for the input of a stage that has none.
pub const NO_SECRET: &[u8] = &[0; 32];

#[derive(Clone, Copy)]
pub struct Secret(Hash);

/// A secret for each direction.
#[derive(Clone, Copy)]
pub struct Traffic {
    client: Secret,
    server: Secret,
}

impl Traffic {
    pub fn of(&self, sender: Side) -> &Secret {
        match sender {
            Side::Client => &self.client,
            Side::Server => &self.server,
        }
    }
}

impl Secret {
    /// The handshake secret that follows from an ephemeral key exchange.
    pub fn handshake(shared: &[u8]) -> Self {
        Self(Hkdf::<Sha256>::extract(None, NO_SECRET).0.into()).advance(shared)
    }

    /// The next stage's secret.
    pub fn advance(&self, input: &[u8]) -> Self {
        let salt: Hash = self.expand("derived", &Sha256::digest([]));
        Self(Hkdf::<Sha256>::extract(Some(&salt), input).0.into())
    }

    /// The traffic secrets of a stage: `hs`, `ahs` (authenticated handshake) or `ap`.
    pub fn traffic(&self, stage: &str, transcript: &Hash) -> Traffic {
        let derive = |side| Self(self.expand(&[side, stage, " traffic"].concat(), transcript));
        Traffic {
            client: derive("c "),
            server: derive("s "),
        }
    }

    /// TLS 1.3's Finished, from a sender's handshake traffic secret.
    pub fn finished(&self, transcript: &Hash) -> Hash {
        self.authenticate("finished", transcript)
    }

    /// KEMTLS's Finished, from the main secret.
    pub fn kemtls_finished(&self, sender: Side, transcript: &Hash) -> Hash {
        match sender {
            Side::Client => self.authenticate("c finished", transcript),
            Side::Server => self.authenticate("s finished", transcript),
        }
    }

    fn authenticate(&self, label: &str, transcript: &Hash) -> Hash {
        let key: Hash = self.expand(label, &[]);
        let mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes any key");
        mac.chain_update(transcript).finalize().into_bytes().into()
    }

    /// HKDF-Expand-Label.
    pub(crate) fn expand<const N: usize>(&self, label: &str, context: &[u8]) -> [u8; N] {
        let mut info = (N as u16).to_be_bytes().to_vec();
        push_vector(&mut info, 1, &[b"tls13 ", label.as_bytes()]);
        push_vector(&mut info, 1, &[context]);
        let mut output = [0; N];
        Hkdf::<Sha256>::from_prk(&self.0)
            .expect("a secret is one hash long")
            .expand(&info, &mut output)
            .expect("the output is short");
        output
    }
}
