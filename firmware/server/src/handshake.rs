//! The server's TLS 1.3 and KEMTLS handshakes, each followed by one request and its reply.

use crate::{Keys, unix_time};
use algorithms::Algorithm;
use protocol::channel::{Channel, Transport};
use protocol::identifiers::{group, scheme};
use protocol::messages::*;
use protocol::schedule::{NO_SECRET, Secret, Traffic};
use protocol::x509::{Certificate, Expected};
use protocol::{CLIENT_NAME, Error, Result, Side, require};

const BAD_KEY: Error = Error("a key or a ciphertext is malformed");

/// A misbehaviour that the client must notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Flips a bit of the signature in CertificateVerify.
    Signature,
    /// Flips a bit of Finished.
    Finished,
    /// KEMTLS: answers with its own Finished even if it cannot read the client's.
    IgnoreClientFinished,
}

pub struct Server {
    pub kex: Algorithm,
    pub keys: Keys,
    pub root: Vec<u8>,
    pub certificate: Vec<u8>,
    pub secret: Vec<u8>,
    pub fault: Option<Fault>,
}

impl Server {
    pub fn answer(&self, transport: &mut dyn Transport) -> Result<()> {
        let channel = &mut Channel::new(transport, Side::Server);
        let hello = channel.receive(CLIENT_HELLO)?;
        let ephemeral = read_client_hello(&hello, group(self.kex))?;
        let exchange = self.kex.encapsulate(ephemeral).ok_or(BAD_KEY)?;
        let hello = server_hello(group(self.kex), &exchange.ciphertext);
        channel.send(SERVER_HELLO, &hello);
        let secret = Secret::handshake(&exchange.shared);
        let traffic = channel.enter("hs", &secret)?;
        channel.send(ENCRYPTED_EXTENSIONS, NO_EXTENSIONS);
        if let Some(client_auth) = self.keys.client_auth {
            let mut schemes = vec![scheme(client_auth), scheme(self.keys.ca)];
            schemes.dedup();
            channel.send(CERTIFICATE_REQUEST, &certificate_request(&schemes));
        }
        channel.send(CERTIFICATE, &certificate(&self.certificate));
        if self.keys.auth.is_kem() {
            self.finish_kemtls(channel, &secret)?;
        } else {
            self.finish_tls13(channel, &secret, &traffic)?;
        }
        reply_reversed(channel)?;
        // The client hangs up; closing first would put a FIN among the packets that it times.
        channel.receive_data().ok();
        Ok(())
    }

    fn finish_tls13(
        &self,
        channel: &mut Channel,
        secret: &Secret,
        traffic: &Traffic,
    ) -> Result<()> {
        let content = signed_content(Side::Server, &channel.transcript());
        let mut signature = self.keys.auth.sign(&self.secret, &content).ok_or(BAD_KEY)?;
        self.spoil(Fault::Signature, &mut signature);
        let proof = certificate_verify(scheme(self.keys.auth), &signature);
        channel.send(CERTIFICATE_VERIFY, &proof);
        let mut finished = traffic.of(Side::Server).finished(&channel.transcript());
        self.spoil(Fault::Finished, &mut finished);
        channel.send(FINISHED, &finished);
        channel.flush()?;
        let application = secret
            .advance(NO_SECRET)
            .traffic("ap", &channel.transcript());
        channel.write_with(&application);

        if let Some(client_auth) = self.keys.client_auth {
            let key = self.receive_client_key(channel, client_auth)?;
            let content = signed_content(Side::Client, &channel.transcript());
            let proof = channel.receive(CERTIFICATE_VERIFY)?;
            let signature = read_certificate_verify(&proof, scheme(client_auth))?;
            require(
                client_auth.verify(&key, &content, signature),
                "the client's signature is wrong",
            )?;
        }
        channel.receive_finished(&traffic.of(Side::Client).finished(&channel.transcript()))?;
        channel.read_with(&application)
    }

    fn finish_kemtls(&self, channel: &mut Channel, secret: &Secret) -> Result<()> {
        channel.flush()?;
        let ciphertext = channel.receive(KEM_CIPHERTEXT)?;
        let shared = self.keys.auth.decapsulate(&self.secret, &ciphertext);
        let secret = secret.advance(&shared.ok_or(BAD_KEY)?);
        channel.enter("ahs", &secret)?;

        let main = if let Some(client_auth) = self.keys.client_auth {
            let key = self.receive_client_key(channel, client_auth)?;
            let challenge = client_auth.encapsulate(&key).ok_or(BAD_KEY)?;
            channel.send(KEM_CIPHERTEXT, &challenge.ciphertext);
            channel.flush()?;
            secret.advance(&challenge.shared)
        } else {
            secret.advance(NO_SECRET)
        };

        let expected = main.kemtls_finished(Side::Client, &channel.transcript());
        let checked = channel.receive_finished(&expected);
        if self.fault != Some(Fault::IgnoreClientFinished) {
            checked?;
        }
        channel.read_with(&main.traffic("ap", &channel.transcript()))?;
        let mut finished = main.kemtls_finished(Side::Server, &channel.transcript());
        self.spoil(Fault::Finished, &mut finished);
        channel.send(FINISHED, &finished);
        channel.write_with(&main.traffic("ap", &channel.transcript()));
        channel.flush()
    }

    /// The public key of the client's certificate, once that is checked.
    fn receive_client_key(&self, channel: &mut Channel, key: Algorithm) -> Result<Vec<u8>> {
        let body = channel.receive(CERTIFICATE)?;
        let leaf = Certificate::parse(read_certificate(&body)?)?;
        let (root, ca) = (Certificate::parse(&self.root)?, self.keys.ca);
        let expected = Expected {
            name: CLIENT_NAME,
            key,
            ca,
            unix_time_s: unix_time().as_secs(),
        };
        leaf.check_fields(&root, &expected)?;
        require(
            ca.verify(root.public_key, leaf.signed, leaf.signature),
            "the root did not sign the client's certificate",
        )?;
        Ok(leaf.public_key.to_vec())
    }

    fn spoil(&self, fault: Fault, bytes: &mut [u8]) {
        if self.fault == Some(fault) {
            bytes[bytes.len() / 2] ^= 1;
        }
    }
}

/// Answers a line as `openssl s_server -rev` does.
fn reply_reversed(channel: &mut Channel) -> Result<()> {
    let mut line = channel.receive_data()?.trim_ascii_end().to_vec();
    line.reverse();
    line.push(b'\n');
    channel.send_data(&line);
    channel.flush()
}
