//! Records (ChaCha20-Poly1305), the messages inside them, and the transcript.

use crate::codec::{Reader, push_vector};
use crate::schedule::{Hash, Secret, Traffic};
use crate::{Error, Result, Side, require};
use alloc::{vec, vec::Vec};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use core::mem;
use sha2::{Digest, Sha256};

const CHANGE_CIPHER_SPEC: u8 = 20;
const ALERT: u8 = 21;
const HANDSHAKE: u8 = 22;
const APPLICATION_DATA: u8 = 23;
const RECORD_HEADER_B: usize = 5;
const MESSAGE_HEADER_B: usize = 4;
const TAG_B: usize = 16;
const LONGEST_PLAINTEXT_B: usize = 16_384;
const UNEXPECTED: &str = "the peer sent something out of turn";

pub trait Transport {
    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()>;
    fn write_all(&mut self, bytes: &[u8]) -> Result<()>;
}

struct Protection {
    cipher: ChaCha20Poly1305,
    iv: [u8; 12],
    sequence: u64,
}

impl Protection {
    fn new(secret: &Secret) -> Self {
        Self {
            cipher: ChaCha20Poly1305::new(&secret.expand::<32>("key", &[]).into()),
            iv: secret.expand("iv", &[]),
            sequence: 0,
        }
    }

    fn next_nonce(&mut self) -> Nonce {
        let mut nonce = self.iv;
        for (byte, count) in nonce[4..].iter_mut().zip(self.sequence.to_be_bytes()) {
            *byte ^= count;
        }
        self.sequence += 1;
        nonce.into()
    }

    /// Decrypts in place, and gives the true content type.
    fn open(&mut self, header: &[u8], record: &mut Vec<u8>) -> Result<u8> {
        const UNREADABLE: Error = Error("a record does not decrypt");
        let nonce = self.next_nonce();
        let (text, tag) = record.split_last_chunk_mut::<TAG_B>().ok_or(UNREADABLE)?;
        self.cipher
            .decrypt_inout_detached(&nonce, header, text.into(), &(*tag).into())
            .map_err(|_| UNREADABLE)?;
        let end = text.iter().rposition(|&byte| byte != 0).ok_or(UNREADABLE)?;
        let kind = text[end];
        record.truncate(end);
        Ok(kind)
    }
}

/// One end of a connection. What it sends waits for `flush`, so that a flight fills its segments.
pub struct Channel<'a> {
    transport: &'a mut dyn Transport,
    side: Side,
    transcript: Sha256,
    reading: Option<Protection>,
    writing: Option<Protection>,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
    /// Bytes of handshake records, headers and tags included.
    pub sent_b: usize,
    pub received_b: usize,
}

impl<'a> Channel<'a> {
    pub fn new(transport: &'a mut dyn Transport, side: Side) -> Self {
        Self {
            transport,
            side,
            transcript: Sha256::new(),
            reading: None,
            writing: None,
            incoming: Vec::new(),
            outgoing: Vec::new(),
            sent_b: 0,
            received_b: 0,
        }
    }

    pub fn transcript(&self) -> Hash {
        self.transcript.clone().finalize().into()
    }

    pub fn read_with(&mut self, traffic: &Traffic) -> Result<()> {
        require(self.incoming.is_empty(), "a record spans a change of keys")?;
        self.reading = Some(Protection::new(traffic.of(self.side.peer())));
        Ok(())
    }

    pub fn write_with(&mut self, traffic: &Traffic) {
        self.writing = Some(Protection::new(traffic.of(self.side)));
    }

    /// Turns both directions to the keys of a stage, at the transcript so far.
    pub fn enter(&mut self, stage: &str, secret: &Secret) -> Result<Traffic> {
        let traffic = secret.traffic(stage, &self.transcript());
        self.write_with(&traffic);
        self.read_with(&traffic)?;
        Ok(traffic)
    }

    /// Queues a handshake message in a record of its own.
    pub fn send(&mut self, kind: u8, body: &[u8]) {
        let mut message = vec![kind];
        push_vector(&mut message, 3, &[body]);
        self.transcript.update(&message);
        let queued_b = self.outgoing.len();
        self.queue(HANDSHAKE, &message);
        self.sent_b += self.outgoing.len() - queued_b;
    }

    pub fn send_data(&mut self, data: &[u8]) {
        self.queue(APPLICATION_DATA, data);
    }

    pub fn flush(&mut self) -> Result<()> {
        self.transport.write_all(&mem::take(&mut self.outgoing))
    }

    /// The body of the next handshake message, which must be of this kind.
    pub fn receive(&mut self, kind: u8) -> Result<Vec<u8>> {
        loop {
            if let Some(header) = self.incoming.get(..MESSAGE_HEADER_B) {
                let body_b = Reader(&header[1..]).number(3)?;
                require(header[0] == kind, UNEXPECTED)?;
                require(body_b <= LONGEST_PLAINTEXT_B, "a message is too long")?;
                if self.incoming.len() >= MESSAGE_HEADER_B + body_b {
                    let rest = self.incoming.split_off(MESSAGE_HEADER_B + body_b);
                    let mut message = mem::replace(&mut self.incoming, rest);
                    self.transcript.update(&message);
                    message.drain(..MESSAGE_HEADER_B);
                    return Ok(message);
                }
            }
            let record = self.read_record(HANDSHAKE)?;
            if self.incoming.is_empty() {
                self.incoming = record;
            } else {
                self.incoming.extend_from_slice(&record);
            }
        }
    }

    /// Receives Finished, and compares it in constant time with what it should hold.
    pub fn receive_finished(&mut self, expected: &Hash) -> Result<()> {
        let received = self.receive(crate::messages::FINISHED)?;
        let pairs = received.iter().zip(expected);
        let difference = pairs.fold(0, |bits, (left, right)| bits | (left ^ right));
        require(
            received.len() == expected.len() && difference == 0,
            "the peer's Finished is wrong",
        )
    }

    pub fn receive_data(&mut self) -> Result<Vec<u8>> {
        self.read_record(APPLICATION_DATA)
    }

    fn queue(&mut self, kind: u8, content: &[u8]) {
        for content in content.chunks(LONGEST_PLAINTEXT_B) {
            let Some(protection) = &mut self.writing else {
                self.outgoing.extend_from_slice(&[kind, 3, 3]);
                push_vector(&mut self.outgoing, 2, &[content]);
                continue;
            };
            let start = self.outgoing.len();
            self.outgoing
                .reserve_exact(RECORD_HEADER_B + content.len() + 1 + TAG_B);
            self.outgoing.extend_from_slice(&[APPLICATION_DATA, 3, 3]);
            push_vector(&mut self.outgoing, 2, &[content, &[kind], &[0; TAG_B]]);
            let (header, rest) = self.outgoing[start..].split_at_mut(RECORD_HEADER_B);
            let (text, room) = rest.split_at_mut(content.len() + 1);
            let nonce = protection.next_nonce();
            let tag = protection
                .cipher
                .encrypt_inout_detached(&nonce, header, text.into());
            room.copy_from_slice(&tag.expect("a record is short"));
        }
    }

    fn read_record(&mut self, expected: u8) -> Result<Vec<u8>> {
        loop {
            let mut header = [0; RECORD_HEADER_B];
            self.transport.read_exact(&mut header)?;
            let length = Reader(&header[3..]).number(2)?;
            require(length <= LONGEST_PLAINTEXT_B + 256, "a record is too long")?;
            let mut record = vec![0; length];
            self.transport.read_exact(&mut record)?;
            if expected == HANDSHAKE {
                self.received_b += RECORD_HEADER_B + length;
            }
            let kind = match (header[0], &mut self.reading) {
                (CHANGE_CIPHER_SPEC, _) if expected == HANDSHAKE => continue,
                (ALERT, _) | (HANDSHAKE, None) => header[0],
                (APPLICATION_DATA, Some(protection)) => protection.open(&header, &mut record)?,
                _ => return Err(Error(UNEXPECTED)),
            };
            require(kind != ALERT, "the peer sent an alert")?;
            require(kind == expected, UNEXPECTED)?;
            return Ok(record);
        }
    }
}
