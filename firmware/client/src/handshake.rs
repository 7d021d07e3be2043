//! The client's TLS 1.3 and KEMTLS handshakes, each followed by one request and its reply.

use crate::board;
use crate::config::{AUTH, CA, CA_CERT, CLIENT_CERT, CLIENT_KEY, KEX, MUTUAL, OWN_KEY};
use crate::meter::{Course, Meter, Moment};
use crate::tcp::Connection;
use alloc::vec::Vec;
use protocol::channel::Channel;
use protocol::identifiers::{group, scheme};
use protocol::messages::*;
use protocol::schedule::{NO_SECRET, Secret, Traffic};
use protocol::x509::{Certificate, Expected};
use protocol::{Error, Result, SERVER_NAME, Side, require};

const BAD_KEY: Error = Error("a key or a ciphertext is malformed");
/// The server reverses the line, which shows that both hold the same application keys.
const REQUEST: &[u8] = b"what does it cost\n";
const REPLY: &[u8] = b"tsoc ti seod tahw\n";
const SCHEMES: &[Code] = if AUTH as u8 == CA as u8 {
    &[scheme(AUTH)]
} else {
    &[scheme(AUTH), scheme(CA)]
};

/// Not inlined, so that the linker map shows the handshake under its own name.
#[inline(never)]
pub fn run(connection: &mut Connection, own_port: u16, meter: &mut Meter) -> Result<Course> {
    let started = meter.now();
    connection.connect(own_port)?;
    let connected = meter.now();

    let channel = &mut Channel::new(connection, Side::Client);
    let secret = exchange_keys(channel, meter)?;
    let traffic = channel.enter("hs", &secret)?;
    channel.receive(ENCRYPTED_EXTENSIONS)?;
    if MUTUAL {
        channel.receive(CERTIFICATE_REQUEST)?;
    }
    let server_key = receive_server_key(channel, meter)?;
    let (ready, authenticated) = if const { AUTH.is_kem() } {
        finish_kemtls(channel, meter, &secret, server_key)?
    } else {
        let done = finish_tls13(channel, meter, &secret, &traffic, server_key)?;
        (done, done)
    };

    require(channel.receive_data()? == REPLY, "the reply is wrong")?;
    Ok(Course {
        started,
        connected,
        ready,
        authenticated,
        answered: meter.now(),
        sent_b: channel.sent_b,
        received_b: channel.received_b,
    })
}

fn exchange_keys(channel: &mut Channel, meter: &mut Meter) -> Result<Secret> {
    const GROUP: Code = group(KEX);
    let keys = meter.measure("kex_keygen", || KEX.generate());
    channel.send(CLIENT_HELLO, &client_hello(GROUP, &keys.public, SCHEMES));
    drop(keys.public);
    channel.flush()?;
    let hello = channel.receive(SERVER_HELLO)?;
    let ciphertext = read_server_hello(&hello, GROUP)?;
    let shared = meter.measure("kex_decapsulate", || {
        KEX.decapsulate(&keys.secret, ciphertext)
    });
    Ok(Secret::handshake(&shared.ok_or(BAD_KEY)?))
}

/// The public key of the server's certificate, once that is checked against the stored root.
fn receive_server_key(channel: &mut Channel, meter: &mut Meter) -> Result<Vec<u8>> {
    let body = channel.receive(CERTIFICATE)?;
    let leaf = Certificate::parse(read_certificate(&body)?)?;
    let root = Certificate::parse(&CA_CERT)?;
    let expected = Expected {
        name: SERVER_NAME,
        key: AUTH,
        ca: CA,
        unix_time_s: board::unix_time_s(),
    };
    leaf.check_fields(&root, &expected)?;
    let signed = meter.measure("ca_verify", || {
        CA.verify(root.public_key, leaf.signed, leaf.signature)
    });
    require(signed, "the root did not sign the certificate")?;
    Ok(leaf.public_key.to_vec())
}

/// Gives the moment at which the client's Finished was out.
fn finish_tls13(
    channel: &mut Channel,
    meter: &mut Meter,
    secret: &Secret,
    traffic: &Traffic,
    server_key: Vec<u8>,
) -> Result<Moment> {
    let content = signed_content(Side::Server, &channel.transcript());
    let proof = channel.receive(CERTIFICATE_VERIFY)?;
    let signature = read_certificate_verify(&proof, scheme(AUTH))?;
    let signed = meter.measure("auth_verify", || {
        AUTH.verify(&server_key, &content, signature)
    });
    require(signed, "the server's signature is wrong")?;
    drop((proof, server_key));
    channel.receive_finished(&traffic.of(Side::Server).finished(&channel.transcript()))?;
    let main = secret.advance(NO_SECRET);
    let application = main.traffic("ap", &channel.transcript());
    channel.read_with(&application)?;

    if MUTUAL {
        channel.send(CERTIFICATE, &certificate(&CLIENT_CERT));
        // The certificate travels while the client signs.
        channel.flush()?;
        let content = signed_content(Side::Client, &channel.transcript());
        let signature = meter.measure("client_sign", || OWN_KEY.sign(&CLIENT_KEY, &content));
        let proof = certificate_verify(scheme(OWN_KEY), &signature.ok_or(BAD_KEY)?);
        channel.send(CERTIFICATE_VERIFY, &proof);
    }
    let finished = traffic.of(Side::Client).finished(&channel.transcript());
    channel.send(FINISHED, &finished);
    send_request(channel, meter, &application)
}

/// Gives the moments at which the client's Finished was out, and the server's was checked.
fn finish_kemtls(
    channel: &mut Channel,
    meter: &mut Meter,
    secret: &Secret,
    server_key: Vec<u8>,
) -> Result<(Moment, Moment)> {
    let challenge = meter.measure("auth_encapsulate", || AUTH.encapsulate(&server_key));
    let challenge = challenge.ok_or(BAD_KEY)?;
    channel.send(KEM_CIPHERTEXT, &challenge.ciphertext);
    let secret = secret.advance(&challenge.shared);
    drop((challenge, server_key));
    channel.enter("ahs", &secret)?;

    let main = if MUTUAL {
        channel.send(CERTIFICATE, &certificate(&CLIENT_CERT));
        channel.flush()?;
        let ciphertext = channel.receive(KEM_CIPHERTEXT)?;
        let shared = meter.measure("client_decapsulate", || {
            OWN_KEY.decapsulate(&CLIENT_KEY, &ciphertext)
        });
        secret.advance(&shared.ok_or(BAD_KEY)?)
    } else {
        secret.advance(NO_SECRET)
    };

    let finished = main.kemtls_finished(Side::Client, &channel.transcript());
    channel.send(FINISHED, &finished);
    let ready = send_request(channel, meter, &main.traffic("ap", &channel.transcript()))?;
    channel.receive_finished(&main.kemtls_finished(Side::Server, &channel.transcript()))?;
    channel.read_with(&main.traffic("ap", &channel.transcript()))?;
    Ok((ready, meter.now()))
}

/// Sends the last flight and then the request, and gives the moment between the two.
fn send_request(channel: &mut Channel, meter: &Meter, application: &Traffic) -> Result<Moment> {
    channel.flush()?;
    let ready = meter.now();
    channel.write_with(application);
    channel.send_data(REQUEST);
    channel.flush()?;
    Ok(ready)
}
