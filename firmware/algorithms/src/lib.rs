//! Key encapsulation and signatures behind one interface.
//!
//! Every method that picks an algorithm is inlined, and every algorithm's own function is not.
//! So a firmware whose algorithms are constants links only the operations that it calls, and
//! the linker map attributes them to this crate.
//!
//! The program supplies `PQCLEAN_randombytes`, and `malloc`, `free` and `exit` for SHAKE.

#![no_std]

extern crate alloc;

mod curves;
mod pqclean;

use alloc::vec::Vec;
pub use pqclean::fill_random;
use pqclean::{falcon512, mldsa44, mldsa65, mlkem512, mlkem768};

pub struct KeyPair {
    pub public: Vec<u8>,
    pub secret: Vec<u8>,
}

pub struct Encapsulation {
    pub ciphertext: Vec<u8>,
    pub shared: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    X25519,
    X25519MlKem768,
    MlKem512,
    MlKem768,
    EcdsaP256,
    MlDsa44,
    MlDsa65,
    Falcon512,
}

use Algorithm::*;

impl Algorithm {
    const ALL: [Self; 8] = [
        X25519,
        X25519MlKem768,
        MlKem512,
        MlKem768,
        EcdsaP256,
        MlDsa44,
        MlDsa65,
        Falcon512,
    ];

    /// pqbudget's spelling.
    pub const fn name(self) -> &'static str {
        match self {
            X25519 => "X25519",
            X25519MlKem768 => "X25519MLKEM768",
            MlKem512 => "ML-KEM-512",
            MlKem768 => "ML-KEM-768",
            EcdsaP256 => "ECDSA-P-256",
            MlDsa44 => "ML-DSA-44",
            MlDsa65 => "ML-DSA-65",
            Falcon512 => "Falcon-512",
        }
    }

    pub const fn named(name: &str) -> Option<Self> {
        let mut index = 0;
        while index < Self::ALL.len() {
            if Self::ALL[index].name().eq_ignore_ascii_case(name) {
                return Some(Self::ALL[index]);
            }
            index += 1;
        }
        None
    }

    pub const fn is_kem(self) -> bool {
        matches!(self, X25519 | X25519MlKem768 | MlKem512 | MlKem768)
    }

    #[inline(always)]
    pub fn generate(self) -> KeyPair {
        match self {
            X25519 => curves::x25519_generate(),
            X25519MlKem768 => curves::hybrid_generate(),
            MlKem512 => mlkem512::generate(),
            MlKem768 => mlkem768::generate(),
            EcdsaP256 => curves::p256_generate(),
            MlDsa44 => mldsa44::generate(),
            MlDsa65 => mldsa65::generate(),
            Falcon512 => falcon512::generate(),
        }
    }

    /// `None` for a malformed key, or an algorithm that is no KEM.
    #[inline(always)]
    pub fn encapsulate(self, public: &[u8]) -> Option<Encapsulation> {
        match self {
            X25519 => curves::x25519_encapsulate(public),
            X25519MlKem768 => curves::hybrid_encapsulate(public),
            MlKem512 => mlkem512::encapsulate(public),
            MlKem768 => mlkem768::encapsulate(public),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn decapsulate(self, secret: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        match self {
            X25519 => curves::x25519_decapsulate(secret, ciphertext),
            X25519MlKem768 => curves::hybrid_decapsulate(secret, ciphertext),
            MlKem512 => mlkem512::decapsulate(secret, ciphertext),
            MlKem768 => mlkem768::decapsulate(secret, ciphertext),
            _ => None,
        }
    }

    /// `None` for a malformed key, or an algorithm that does not sign.
    #[inline(always)]
    pub fn sign(self, secret: &[u8], message: &[u8]) -> Option<Vec<u8>> {
        match self {
            EcdsaP256 => curves::p256_sign(secret, message),
            MlDsa44 => mldsa44::sign(secret, message),
            MlDsa65 => mldsa65::sign(secret, message),
            Falcon512 => falcon512::sign(secret, message),
            _ => None,
        }
    }

    #[inline(always)]
    #[must_use]
    pub fn verify(self, public: &[u8], message: &[u8], signature: &[u8]) -> bool {
        match self {
            EcdsaP256 => curves::p256_verify(public, message, signature),
            MlDsa44 => mldsa44::verify(public, message, signature),
            MlDsa65 => mldsa65::verify(public, message, signature),
            Falcon512 => falcon512::verify(public, message, signature),
            _ => false,
        }
    }
}
