//! What the client and the server share of TLS 1.3 (RFC 8446) and KEMTLS.
//!
//! A measuring instrument, not a TLS library: both ends know the one combination in advance,
//! nothing is negotiated or resumed, and secrets are not wiped.

#![no_std]

extern crate alloc;

pub mod channel;
pub mod codec;
pub mod identifiers;
pub mod messages;
pub mod schedule;
pub mod x509;

pub const SERVER_NAME: &str = "localhost";
pub const CLIENT_NAME: &str = "device";

/// Why a handshake stopped, in the words that the log will show.
#[derive(Clone, Copy, Debug)]
pub struct Error(pub &'static str);

pub type Result<T> = core::result::Result<T, Error>;

#[inline]
pub fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition {
        Ok(())
    } else {
        Err(Error(otherwise))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
}

impl Side {
    pub fn peer(self) -> Self {
        match self {
            Self::Client => Self::Server,
            Self::Server => Self::Client,
        }
    }
}
