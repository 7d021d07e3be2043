//! The classical baseline, and the hybrid of X25519 with ML-KEM-768.

use crate::{Encapsulation, KeyPair, fill_random, pqclean::mlkem768};
use alloc::{vec, vec::Vec};
use p256::ecdsa::signature::{Signer, Verifier};
use p256::ecdsa::{Signature, SigningKey, VerifyingKey};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

#[inline(never)]
pub fn x25519_generate() -> KeyPair {
    let mut secret = [0; 32];
    fill_random(&mut secret);
    KeyPair {
        public: x25519(secret, X25519_BASEPOINT_BYTES).to_vec(),
        secret: secret.to_vec(),
    }
}

#[inline(never)]
pub fn x25519_encapsulate(public: &[u8]) -> Option<Encapsulation> {
    let ephemeral = x25519_generate();
    Some(Encapsulation {
        shared: x25519_decapsulate(&ephemeral.secret, public)?,
        ciphertext: ephemeral.public,
    })
}

#[inline(never)]
pub fn x25519_decapsulate(secret: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
    let shared = x25519(secret.try_into().ok()?, ciphertext.try_into().ok()?);
    // A point of small order gives zero, which RFC 8446 section 7.4.2 refuses.
    (shared != [0; 32]).then(|| shared.to_vec())
}

/// In every value of the hybrid, ML-KEM's part comes first.
#[inline(never)]
pub fn hybrid_generate() -> KeyPair {
    let (lattice, curve) = (mlkem768::generate(), x25519_generate());
    KeyPair {
        public: [lattice.public, curve.public].concat(),
        secret: [lattice.secret, curve.secret].concat(),
    }
}

#[inline(never)]
pub fn hybrid_encapsulate(public: &[u8]) -> Option<Encapsulation> {
    let (lattice, curve) = public.split_at_checked(mlkem768::PUBLIC_B)?;
    let (lattice, curve) = (mlkem768::encapsulate(lattice)?, x25519_encapsulate(curve)?);
    Some(Encapsulation {
        ciphertext: [lattice.ciphertext, curve.ciphertext].concat(),
        shared: [lattice.shared, curve.shared].concat(),
    })
}

#[inline(never)]
pub fn hybrid_decapsulate(secret: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
    let secret = secret.split_at_checked(mlkem768::SECRET_B)?;
    let ciphertext = ciphertext.split_at_checked(mlkem768::CIPHERTEXT_B)?;
    let lattice = mlkem768::decapsulate(secret.0, ciphertext.0)?;
    Some([lattice, x25519_decapsulate(secret.1, ciphertext.1)?].concat())
}

#[inline(never)]
pub fn p256_generate() -> KeyPair {
    let mut secret = vec![0; 32];
    loop {
        fill_random(&mut secret);
        if let Ok(key) = SigningKey::from_slice(&secret) {
            let public = key.verifying_key().to_sec1_point(false).as_bytes().to_vec();
            return KeyPair { public, secret };
        }
    }
}

#[inline(never)]
pub fn p256_sign(secret: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let signature: Signature = SigningKey::from_slice(secret).ok()?.sign(message);
    Some(signature.to_der().as_bytes().to_vec())
}

#[inline(never)]
pub fn p256_verify(public: &[u8], message: &[u8], signature: &[u8]) -> bool {
    match (
        VerifyingKey::from_sec1_bytes(public),
        Signature::from_der(signature),
    ) {
        (Ok(key), Ok(signature)) => key.verify(message, &signature).is_ok(),
        _ => false,
    }
}
