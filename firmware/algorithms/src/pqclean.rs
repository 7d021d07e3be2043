//! Safe wrappers of PQClean's C. It takes bare pointers, so every length is checked here.

use crate::{Encapsulation, KeyPair};
use alloc::{vec, vec::Vec};

const SHARED_B: usize = 32;

unsafe extern "C" {
    fn PQCLEAN_randombytes(output: *mut u8, length: usize) -> i32;
}

pub fn fill_random(output: &mut [u8]) {
    // SAFETY: the pointer and the length describe one slice.
    unsafe { PQCLEAN_randombytes(output.as_mut_ptr(), output.len()) };
}

macro_rules! key_generation {
    ($symbol:expr, $public_b:literal, $secret_b:literal) => {
        pub const PUBLIC_B: usize = $public_b;
        pub const SECRET_B: usize = $secret_b;

        unsafe extern "C" {
            #[link_name = $symbol]
            fn c_keypair(public: *mut u8, secret: *mut u8) -> i32;
        }

        #[inline(never)]
        pub fn generate() -> KeyPair {
            let (mut public, mut secret) = (vec![0; PUBLIC_B], vec![0; SECRET_B]);
            // SAFETY: both buffers have the scheme's sizes.
            let status = unsafe { c_keypair(public.as_mut_ptr(), secret.as_mut_ptr()) };
            assert!(status == 0, "key generation failed");
            KeyPair { public, secret }
        }
    };
}

macro_rules! kem {
    ($module:ident, $prefix:literal, $public_b:literal, $secret_b:literal, $cipher_b:literal) => {
        pub mod $module {
            use super::*;

            pub const CIPHERTEXT_B: usize = $cipher_b;
            key_generation!(
                concat!($prefix, "_crypto_kem_keypair"),
                $public_b,
                $secret_b
            );

            unsafe extern "C" {
                #[link_name = concat!($prefix, "_crypto_kem_enc")]
                fn c_enc(ciphertext: *mut u8, shared: *mut u8, public: *const u8) -> i32;
                #[link_name = concat!($prefix, "_crypto_kem_dec")]
                fn c_dec(shared: *mut u8, ciphertext: *const u8, secret: *const u8) -> i32;
            }

            #[inline(never)]
            pub fn encapsulate(public: &[u8]) -> Option<Encapsulation> {
                if public.len() != PUBLIC_B {
                    return None;
                }
                let (mut ciphertext, mut shared) = (vec![0; CIPHERTEXT_B], vec![0; SHARED_B]);
                // SAFETY: all three buffers have the scheme's sizes.
                let status = unsafe {
                    c_enc(
                        ciphertext.as_mut_ptr(),
                        shared.as_mut_ptr(),
                        public.as_ptr(),
                    )
                };
                (status == 0).then_some(Encapsulation { ciphertext, shared })
            }

            #[inline(never)]
            pub fn decapsulate(secret: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
                if secret.len() != SECRET_B || ciphertext.len() != CIPHERTEXT_B {
                    return None;
                }
                let mut shared = vec![0; SHARED_B];
                // SAFETY: all three buffers have the scheme's sizes.
                let status =
                    unsafe { c_dec(shared.as_mut_ptr(), ciphertext.as_ptr(), secret.as_ptr()) };
                (status == 0).then_some(shared)
            }
        }
    };
}

/// ML-DSA's functions end in `_ctx` and take a context string, which TLS and X.509 leave empty.
macro_rules! signature {
    (
        $module:ident, $prefix:literal, $public_b:literal, $secret_b:literal, $longest_b:literal,
        $suffix:literal $(, $context:ident: $type:ty = $value:expr)*
    ) => {
        pub mod $module {
            use super::*;

            key_generation!(concat!($prefix, "_crypto_sign_keypair"), $public_b, $secret_b);

            unsafe extern "C" {
                #[link_name = concat!($prefix, "_crypto_sign_signature", $suffix)]
                fn c_sign(
                    signature: *mut u8, signature_b: *mut usize,
                    message: *const u8, message_b: usize,
                    $($context: $type,)* secret: *const u8,
                ) -> i32;
                #[link_name = concat!($prefix, "_crypto_sign_verify", $suffix)]
                fn c_verify(
                    signature: *const u8, signature_b: usize,
                    message: *const u8, message_b: usize,
                    $($context: $type,)* public: *const u8,
                ) -> i32;
            }

            #[inline(never)]
            pub fn sign(secret: &[u8], message: &[u8]) -> Option<Vec<u8>> {
                if secret.len() != SECRET_B {
                    return None;
                }
                let (mut signature, mut length) = (vec![0; $longest_b], 0);
                // SAFETY: the key has the scheme's size, and the buffer fits its longest signature.
                let status = unsafe {
                    c_sign(
                        signature.as_mut_ptr(), &mut length,
                        message.as_ptr(), message.len(),
                        $($value,)* secret.as_ptr(),
                    )
                };
                signature.truncate(length);
                (status == 0).then_some(signature)
            }

            #[inline(never)]
            pub fn verify(public: &[u8], message: &[u8], signature: &[u8]) -> bool {
                // SAFETY: the key has the scheme's size, and the other two go with their lengths.
                public.len() == PUBLIC_B && 0 == unsafe {
                    c_verify(
                        signature.as_ptr(), signature.len(),
                        message.as_ptr(), message.len(),
                        $($value,)* public.as_ptr(),
                    )
                }
            }
        }
    };
}

kem!(mlkem512, "PQCLEAN_MLKEM512_CLEAN", 800, 1632, 768);
kem!(mlkem768, "PQCLEAN_MLKEM768_CLEAN", 1184, 2400, 1088);
signature!(falcon512, "PQCLEAN_FALCON512_CLEAN", 897, 1281, 752, "");
signature!(
    mldsa44, "PQCLEAN_MLDSA44_CLEAN", 1312, 2560, 2420,
    "_ctx", context: *const u8 = [].as_ptr(), context_b: usize = 0
);
signature!(
    mldsa65, "PQCLEAN_MLDSA65_CLEAN", 1952, 4032, 3309,
    "_ctx", context: *const u8 = [].as_ptr(), context_b: usize = 0
);
