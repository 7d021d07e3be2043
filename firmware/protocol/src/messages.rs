//! The bodies of handshake messages: each writer beside its reader.

use crate::codec::{Reader, push_vector, vector};
use crate::schedule::Hash;
use crate::{Error, Result, SERVER_NAME, Side, require};
use algorithms::fill_random;
use alloc::{vec, vec::Vec};

pub const CLIENT_HELLO: u8 = 1;
pub const SERVER_HELLO: u8 = 2;
pub const ENCRYPTED_EXTENSIONS: u8 = 8;
pub const CERTIFICATE: u8 = 11;
pub const CERTIFICATE_REQUEST: u8 = 13;
pub const CERTIFICATE_VERIFY: u8 = 15;
pub const FINISHED: u8 = 20;
/// KEMTLS: the body is the bare ciphertext.
pub const KEM_CIPHERTEXT: u8 = 30;

pub const NO_EXTENSIONS: &[u8] = &[0, 0];

const SERVER_NAME_EXTENSION: u8 = 0;
const SUPPORTED_GROUPS: u8 = 10;
const SIGNATURE_ALGORITHMS: u8 = 13;
const SUPPORTED_VERSIONS: u8 = 43;
const KEY_SHARE: u8 = 51;
const TLS13: &[u8] = &[3, 4];
const CHACHA20_POLY1305_SHA256: &[u8] = &[0x13, 0x03];
const VERSION_AND_RANDOM_B: usize = 34;

/// A `NamedGroup` or a `SignatureScheme`.
pub type Code = [u8; 2];

fn push_extension(output: &mut Vec<u8>, kind: u8, parts: &[&[u8]]) {
    output.extend_from_slice(&[0, kind]);
    push_vector(output, 2, parts);
}

fn find_extension(extensions: &[u8], kind: u8) -> Result<&[u8]> {
    let mut reader = Reader(extensions);
    while !reader.0.is_empty() {
        let (found, content) = (reader.number(2)?, reader.vector(2)?);
        if found == usize::from(kind) {
            return Ok(content);
        }
    }
    Err(Error("the peer's hello lacks an extension"))
}

/// A hello with no session id: middlebox compatibility is off.
fn hello(suite_and_compression: &[&[u8]], extensions: &[u8]) -> Vec<u8> {
    let mut body = vec![0; VERSION_AND_RANDOM_B + 1];
    body[..2].fill(3);
    fill_random(&mut body[2..VERSION_AND_RANDOM_B]);
    body.extend_from_slice(&suite_and_compression.concat());
    push_vector(&mut body, 2, &[extensions]);
    body
}

fn read_key_share(entry: &[u8], group: Code) -> Result<&[u8]> {
    let mut reader = Reader(entry);
    require(reader.bytes(2)? == group, "the peer chose another group")?;
    reader.vector(2)
}

/// Offers one suite, one group, and the schemes of the server's key and of its CA.
pub fn client_hello(group: Code, public: &[u8], schemes: &[Code]) -> Vec<u8> {
    let mut list = Vec::new();
    let name = vector(2, &[&[0], &vector(2, &[SERVER_NAME.as_bytes()])]);
    let schemes = vector(2, &[schemes.as_flattened()]);
    push_extension(&mut list, SERVER_NAME_EXTENSION, &[&name]);
    push_extension(&mut list, SUPPORTED_VERSIONS, &[&[2], TLS13]);
    push_extension(&mut list, SUPPORTED_GROUPS, &[&[0, 2], &group]);
    push_extension(&mut list, SIGNATURE_ALGORITHMS, &[&schemes]);
    let share = vector(2, &[&group, &vector(2, &[public])]);
    push_extension(&mut list, KEY_SHARE, &[&share]);
    hello(&[&[0, 2], CHACHA20_POLY1305_SHA256, &[1, 0]], &list)
}

/// The client's ephemeral public key.
pub fn read_client_hello(body: &[u8], group: Code) -> Result<&[u8]> {
    let mut reader = Reader(body);
    reader.bytes(VERSION_AND_RANDOM_B)?;
    require(reader.vector(1)?.is_empty(), "session ids are not echoed")?;
    let mut suites = reader.vector(2)?.chunks(2);
    require(
        suites.any(|suite| suite == CHACHA20_POLY1305_SHA256),
        "the client does not offer ChaCha20-Poly1305",
    )?;
    reader.vector(1)?;
    let shares = find_extension(reader.last_vector(2)?, KEY_SHARE)?;
    read_key_share(Reader(shares).last_vector(2)?, group)
}

pub fn server_hello(group: Code, ciphertext: &[u8]) -> Vec<u8> {
    let mut list = Vec::new();
    push_extension(&mut list, SUPPORTED_VERSIONS, &[TLS13]);
    push_extension(&mut list, KEY_SHARE, &[&group, &vector(2, &[ciphertext])]);
    hello(&[CHACHA20_POLY1305_SHA256, &[0]], &list)
}

/// The ciphertext to the client's ephemeral key.
pub fn read_server_hello(body: &[u8], group: Code) -> Result<&[u8]> {
    const NOT_OFFERED: &str = "the server chose something that was not offered";
    let mut reader = Reader(body);
    reader.bytes(VERSION_AND_RANDOM_B)?;
    require(reader.vector(1)?.is_empty(), NOT_OFFERED)?;
    require(reader.bytes(2)? == CHACHA20_POLY1305_SHA256, NOT_OFFERED)?;
    require(reader.number(1)? == 0, NOT_OFFERED)?;
    let extensions = reader.last_vector(2)?;
    let version = find_extension(extensions, SUPPORTED_VERSIONS)?;
    require(version == TLS13, NOT_OFFERED)?;
    read_key_share(find_extension(extensions, KEY_SHARE)?, group)
}

pub fn certificate_request(schemes: &[Code]) -> Vec<u8> {
    let mut list = Vec::new();
    let schemes = vector(2, &[schemes.as_flattened()]);
    push_extension(&mut list, SIGNATURE_ALGORITHMS, &[&schemes]);
    let mut body = vec![0];
    push_vector(&mut body, 2, &[&list]);
    body
}

/// A chain of one leaf: the root is stored, never sent.
pub fn certificate(leaf: &[u8]) -> Vec<u8> {
    let mut body = vec![0];
    let length = (leaf.len() as u32).to_be_bytes();
    push_vector(&mut body, 3, &[&length[1..], leaf, NO_EXTENSIONS]);
    body
}

/// The leaf. Whatever follows it is of no use, since the root must have signed the leaf itself.
pub fn read_certificate(body: &[u8]) -> Result<&[u8]> {
    let mut reader = Reader(body);
    reader.vector(1)?;
    Reader(reader.last_vector(3)?).vector(3)
}

/// What CertificateVerify signs.
pub fn signed_content(signer: Side, transcript: &Hash) -> Vec<u8> {
    let context = match signer {
        Side::Client => b"TLS 1.3, client CertificateVerify\0",
        Side::Server => b"TLS 1.3, server CertificateVerify\0",
    };
    [&[b' '; 64][..], context, transcript].concat()
}

pub fn certificate_verify(scheme: Code, signature: &[u8]) -> Vec<u8> {
    let mut body = scheme.to_vec();
    push_vector(&mut body, 2, &[signature]);
    body
}

/// The signature.
pub fn read_certificate_verify(body: &[u8], scheme: Code) -> Result<&[u8]> {
    let mut reader = Reader(body);
    require(reader.bytes(2)? == scheme, "the peer chose another scheme")?;
    reader.last_vector(2)
}
