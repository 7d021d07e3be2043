//! TLS's presentation language: big-endian numbers and length-prefixed vectors.

use crate::{Error, Result, require};
use alloc::vec::Vec;

const MALFORMED: &str = "a handshake message is malformed";

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(Error(MALFORMED))
    }

    pub fn number(&mut self, width: usize) -> Result<usize> {
        let digits = self.bytes(width)?.iter();
        Ok(digits.fold(0, |sum, &digit| sum << 8 | usize::from(digit)))
    }

    /// A vector whose length takes `width` bytes.
    pub fn vector(&mut self, width: usize) -> Result<&'a [u8]> {
        let length = self.number(width)?;
        self.bytes(length)
    }

    /// A vector that must be all that is left.
    pub fn last_vector(mut self, width: usize) -> Result<&'a [u8]> {
        let vector = self.vector(width)?;
        require(self.0.is_empty(), MALFORMED)?;
        Ok(vector)
    }
}

/// Appends `parts` as one vector whose length takes `width` bytes.
pub fn push_vector(output: &mut Vec<u8>, width: usize, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    output.reserve_exact(width + length);
    output.extend_from_slice(&length.to_be_bytes()[size_of::<usize>() - width..]);
    for part in parts {
        output.extend_from_slice(part);
    }
}

pub fn vector(width: usize, parts: &[&[u8]]) -> Vec<u8> {
    let mut output = Vec::new();
    push_vector(&mut output, width, parts);
    output
}
