//! Reads an X.509 certificate in place, and checks a leaf against the root that signed it.

use crate::identifiers::{key_identifier, signature_identifier};
use crate::{Error, Result, require};
use algorithms::Algorithm;
use der::asn1::{AnyRef, BitStringRef, GeneralizedTime, UtcTime};
use der::{Decode, Reader, SliceReader};

pub const SEQUENCE: u8 = 0x30;
pub const INTEGER: u8 = 0x02;
pub const BOOLEAN: u8 = 0x01;
pub const OCTET_STRING: u8 = 0x04;
pub const OBJECT_IDENTIFIER: u8 = 0x06;
pub const UTC_TIME: u8 = 0x17;
pub const VERSION: u8 = 0xa0;
pub const EXTENSIONS: u8 = 0xa3;
pub const DNS_NAME: u8 = 0x82;

/// 2.5.29.15, .17 and .19
pub const KEY_USAGE: &[u8] = b"\x55\x1d\x0f";
pub const SUBJECT_ALT_NAME: &[u8] = b"\x55\x1d\x11";
pub const BASIC_CONSTRAINTS: &[u8] = b"\x55\x1d\x13";

const MALFORMED: Error = Error("a certificate is malformed");

impl From<der::Error> for Error {
    fn from(_: der::Error) -> Self {
        MALFORMED
    }
}

/// The bit of `KeyUsage` that a leaf's key needs: keyEncipherment or digitalSignature.
pub const fn leaf_usage(algorithm: Algorithm) -> u8 {
    if algorithm.is_kem() { 0x20 } else { 0x80 }
}

/// The DER values that are left of a constructed one.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    /// The next value, with its tag and length.
    fn whole(&mut self) -> Result<&'a [u8]> {
        let value = SliceReader::new(self.0)?.tlv_bytes()?;
        self.0 = &self.0[value.len()..];
        Ok(value)
    }

    fn contents(&mut self, tag: u8) -> Result<&'a [u8]> {
        require(self.peek() == Some(tag), MALFORMED.0)?;
        Ok(AnyRef::from_der(self.whole()?)?.value())
    }

    fn inside(&mut self, tag: u8) -> Result<Self> {
        self.contents(tag).map(Self)
    }

    fn bits(&mut self) -> Result<BitStringRef<'a>> {
        Ok(BitStringRef::from_der(self.whole()?)?)
    }

    fn unix_time_s(&mut self) -> Result<u64> {
        let since_epoch = match self.peek() {
            Some(UTC_TIME) => UtcTime::from_der(self.whole()?)?.to_unix_duration(),
            _ => GeneralizedTime::from_der(self.whole()?)?.to_unix_duration(),
        };
        Ok(since_epoch.as_secs())
    }
}

pub struct Certificate<'a> {
    /// The TBSCertificate, which `signature` covers.
    pub signed: &'a [u8],
    pub signature: &'a [u8],
    pub public_key: &'a [u8],
    signature_identifier: &'a [u8],
    key_identifier: &'a [u8],
    issuer: &'a [u8],
    subject: &'a [u8],
    valid_s: core::ops::RangeInclusive<u64>,
    extensions: &'a [u8],
}

impl<'a> Certificate<'a> {
    pub fn parse(encoded: &'a [u8]) -> Result<Self> {
        let mut outer = Fields(encoded).inside(SEQUENCE)?;
        let signed = outer.whole()?;
        let mut fields = Fields(signed).inside(SEQUENCE)?;
        fields.contents(VERSION)?;
        fields.contents(INTEGER)?;
        let signature_identifier = fields.contents(SEQUENCE)?;
        require(
            outer.contents(SEQUENCE)? == signature_identifier,
            MALFORMED.0,
        )?;
        let issuer = fields.contents(SEQUENCE)?;
        let mut validity = fields.inside(SEQUENCE)?;
        let subject = fields.contents(SEQUENCE)?;
        let mut key = fields.inside(SEQUENCE)?;
        Ok(Self {
            signed,
            signature: outer.bits()?.as_bytes().ok_or(MALFORMED)?,
            signature_identifier,
            key_identifier: key.contents(SEQUENCE)?,
            public_key: key.bits()?.as_bytes().ok_or(MALFORMED)?,
            issuer,
            subject,
            valid_s: validity.unix_time_s()?..=validity.unix_time_s()?,
            extensions: fields.inside(EXTENSIONS)?.contents(SEQUENCE)?,
        })
    }

    /// Checks all but the root's signature, which the caller verifies so that it can time it.
    pub fn check_fields(&self, root: &Self, expected: &Expected) -> Result<()> {
        require(
            self.issuer == root.subject,
            "the certificate names another issuer",
        )?;
        require(
            self.key_identifier == key_identifier(expected.key)
                && self.signature_identifier == signature_identifier(expected.ca)
                && root.key_identifier == key_identifier(expected.ca),
            "the certificate has other algorithms",
        )?;
        require(
            self.valid_s.contains(&expected.unix_time_s),
            "the certificate is not valid today",
        )?;
        self.check_extensions(expected)
    }

    fn check_extensions(&self, expected: &Expected) -> Result<()> {
        let mut named = false;
        let mut extensions = Fields(self.extensions);
        while extensions.peek().is_some() {
            let mut extension = extensions.inside(SEQUENCE)?;
            let identifier = extension.contents(OBJECT_IDENTIFIER)?;
            let critical = extension.peek() == Some(BOOLEAN) && extension.contents(BOOLEAN)? != [0];
            let mut value = extension.inside(OCTET_STRING)?;
            match identifier {
                SUBJECT_ALT_NAME => {
                    let mut names = value.inside(SEQUENCE)?;
                    while let Some(tag) = names.peek() {
                        let name = names.contents(tag)?;
                        named |=
                            tag == DNS_NAME && name.eq_ignore_ascii_case(expected.name.as_bytes());
                    }
                }
                KEY_USAGE => {
                    let usage = value.bits()?.raw_bytes().first().unwrap_or(&0);
                    require(
                        usage & leaf_usage(expected.key) != 0,
                        "the certificate's key is for another use",
                    )?;
                }
                BASIC_CONSTRAINTS => {}
                _ => require(
                    !critical,
                    "the certificate has an unknown critical extension",
                )?,
            }
        }
        require(named, "the certificate is for another name")
    }
}

/// What a leaf must say.
pub struct Expected {
    pub name: &'static str,
    pub key: Algorithm,
    pub ca: Algorithm,
    pub unix_time_s: u64,
}
