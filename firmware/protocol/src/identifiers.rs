//! What TLS and X.509 call each algorithm.
//!
//! Falcon's are those of the Open Quantum Safe provider. KEM authentication has no assigned
//! code points, so it takes two from the private range.

use algorithms::Algorithm::{self, *};

/// The `NamedGroup` of a key exchange.
pub const fn group(algorithm: Algorithm) -> [u8; 2] {
    u16::to_be_bytes(match algorithm {
        X25519 => 0x001d,
        MlKem512 => 0x0200,
        MlKem768 => 0x0201,
        X25519MlKem768 => 0x11ec,
        _ => panic!("a signature scheme is no key exchange"),
    })
}

/// The `SignatureScheme` of an authentication key.
pub const fn scheme(algorithm: Algorithm) -> [u8; 2] {
    u16::to_be_bytes(match algorithm {
        EcdsaP256 => 0x0403,
        MlDsa44 => 0x0904,
        MlDsa65 => 0x0905,
        Falcon512 => 0xfed7,
        MlKem512 => 0xfe40,
        MlKem768 => 0xfe41,
        X25519 | X25519MlKem768 => panic!("X25519 keys have no certificates here"),
    })
}

/// The contents of a public key's `AlgorithmIdentifier`.
pub const fn key_identifier(algorithm: Algorithm) -> &'static [u8] {
    match algorithm {
        // 1.2.840.10045.2.1 with 1.2.840.10045.3.1.7
        EcdsaP256 => {
            b"\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"
        }
        // 2.16.840.1.101.3.4.3.17 and .18
        MlDsa44 => b"\x06\x09\x60\x86\x48\x01\x65\x03\x04\x03\x11",
        MlDsa65 => b"\x06\x09\x60\x86\x48\x01\x65\x03\x04\x03\x12",
        // 2.16.840.1.101.3.4.4.1 and .2
        MlKem512 => b"\x06\x09\x60\x86\x48\x01\x65\x03\x04\x04\x01",
        MlKem768 => b"\x06\x09\x60\x86\x48\x01\x65\x03\x04\x04\x02",
        // 1.3.9999.3.11
        Falcon512 => b"\x06\x05\x2b\xce\x0f\x03\x0b",
        X25519 | X25519MlKem768 => panic!("X25519 keys have no certificates here"),
    }
}

/// The contents of a signature's `AlgorithmIdentifier`.
pub const fn signature_identifier(algorithm: Algorithm) -> &'static [u8] {
    match algorithm {
        // 1.2.840.10045.4.3.2, ECDSA with SHA-256
        EcdsaP256 => b"\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02",
        _ => key_identifier(algorithm),
    }
}
