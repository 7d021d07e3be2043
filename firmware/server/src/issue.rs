//! Issues a root and its leaves. OpenSSL 3.5 could not, where Falcon is involved.

use crate::{Keys, Outcome, unix_time};
use algorithms::{Algorithm, KeyPair, fill_random};
use der::{Encode, Length, asn1::UtcTime};
use protocol::identifiers::{key_identifier, signature_identifier};
use protocol::x509::*;
use protocol::{CLIENT_NAME, SERVER_NAME};
use std::{fs, path::Path, time::Duration};

const ROOT_NAME: &str = "pqbudget test root";
const DAY: Duration = Duration::from_secs(86_400);
const LIFETIME_DAYS: u32 = 3650;
const BIT_STRING: u8 = 0x03;
const UTF8_STRING: u8 = 0x0c;
const SET: u8 = 0x31;
/// 2.5.4.3
const COMMON_NAME: &[u8] = b"\x55\x04\x03";
const KEY_CERT_SIGN: u8 = 0x04;
const TRUE: &[u8] = &[BOOLEAN, 1, 0xff];

fn value(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let contents = parts.concat();
    let mut room = [0; 5];
    let length = Length::try_from(contents.len())
        .and_then(|length| length.encode_to_slice(&mut room))
        .expect("a certificate is short");
    [&[tag], length, &contents].concat()
}

fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    value(SEQUENCE, parts)
}

fn distinguished_name(name: &str) -> Vec<u8> {
    let kind = value(OBJECT_IDENTIFIER, &[COMMON_NAME]);
    let attribute = sequence(&[&kind, &value(UTF8_STRING, &[name.as_bytes()])]);
    sequence(&[&value(SET, &[&attribute])])
}

fn extension(identifier: &[u8], critical: bool, content: &[u8]) -> Vec<u8> {
    sequence(&[
        &value(OBJECT_IDENTIFIER, &[identifier]),
        if critical { TRUE } else { &[] },
        &value(OCTET_STRING, &[content]),
    ])
}

fn key_usage(bit: u8) -> Vec<u8> {
    let bits = value(BIT_STRING, &[&[bit.trailing_zeros() as u8, bit]]);
    extension(KEY_USAGE, true, &bits)
}

fn time(since_epoch: Duration) -> Outcome<Vec<u8>> {
    let mut room = [0; 15];
    let encoded = UtcTime::from_unix_duration(since_epoch)
        .and_then(|time| time.encode_to_slice(&mut room))
        .map_err(|_| "the clock is outside the years that UTCTime can hold")?;
    Ok(encoded.to_vec())
}

struct Holder {
    name: &'static str,
    algorithm: Algorithm,
    keys: KeyPair,
}

impl Holder {
    fn new(name: &'static str, algorithm: Algorithm) -> Self {
        let keys = algorithm.generate();
        Self {
            name,
            algorithm,
            keys,
        }
    }

    fn certify(&self, subject: &Self, extensions: &[&[u8]]) -> Outcome<Vec<u8>> {
        let mut serial = [1; 8];
        fill_random(&mut serial[1..]);
        let signed_with = sequence(&[signature_identifier(self.algorithm)]);
        let now = unix_time();
        let signed = sequence(&[
            &value(VERSION, &[&value(INTEGER, &[&[2]])]),
            &value(INTEGER, &[&serial]),
            &signed_with,
            &distinguished_name(self.name),
            &sequence(&[&time(now - DAY)?, &time(now + DAY * LIFETIME_DAYS)?]),
            &distinguished_name(subject.name),
            &sequence(&[
                &sequence(&[key_identifier(subject.algorithm)]),
                &value(BIT_STRING, &[&[0], &subject.keys.public]),
            ]),
            &value(EXTENSIONS, &[&sequence(extensions)]),
        ]);
        let signature = self.algorithm.sign(&self.keys.secret, &signed);
        let signature = value(BIT_STRING, &[&[0], &signature.ok_or("the CA must sign")?]);
        Ok(sequence(&[&signed, &signed_with, &signature]))
    }

    /// The secret key as OpenSSL reads it.
    fn pkcs8(&self) -> Vec<u8> {
        let mut key = value(OCTET_STRING, &[&self.keys.secret]);
        if self.algorithm == Algorithm::EcdsaP256 {
            key = sequence(&[&value(INTEGER, &[&[1]]), &key]);
        }
        sequence(&[
            &value(INTEGER, &[&[0]]),
            &sequence(&[key_identifier(self.algorithm)]),
            &value(OCTET_STRING, &[&key]),
        ])
    }
}

/// Writes root.der, and for the server and any client a certificate (.der) and its secret key,
/// bare (.key) and as PKCS #8 (.pk8). The root's secret key is thrown away.
pub fn write_credentials(folder: &Path, keys: Keys) -> Outcome<()> {
    fs::create_dir_all(folder)?;
    let root = Holder::new(ROOT_NAME, keys.ca);
    let leaves = [
        ("server", SERVER_NAME, Some(keys.auth)),
        ("client", CLIENT_NAME, keys.client_auth),
    ];
    for (stem, name, algorithm) in leaves {
        let Some(algorithm) = algorithm else { continue };
        let leaf = Holder::new(name, algorithm);
        let names = sequence(&[&value(DNS_NAME, &[name.as_bytes()])]);
        let names = extension(SUBJECT_ALT_NAME, false, &names);
        let certificate = root.certify(&leaf, &[&names, &key_usage(leaf_usage(algorithm))])?;
        fs::write(folder.join(format!("{stem}.der")), certificate)?;
        fs::write(folder.join(format!("{stem}.key")), &leaf.keys.secret)?;
        fs::write(folder.join(format!("{stem}.pk8")), leaf.pkcs8())?;
    }
    let is_ca = extension(BASIC_CONSTRAINTS, true, &sequence(&[TRUE]));
    let certificate = root.certify(&root, &[&is_ca, &key_usage(KEY_CERT_SIGN)])?;
    Ok(fs::write(folder.join("root.der"), certificate)?)
}
