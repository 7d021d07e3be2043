//! The host's side of the reference firmware: issues its certificates, and answers its
//! handshakes where OpenSSL cannot (KEMTLS, Falcon).

mod handshake;
mod issue;

use algorithms::Algorithm;
use handshake::{Fault, Server};
use protocol::channel::Transport;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, SystemTime};
use std::{env, fs, path::Path, process::ExitCode};

const USAGE: &str = "usage: server issue FOLDER AUTH CA CLIENT_AUTH|none
       server serve FOLDER AUTH CA CLIENT_AUTH|none KEX ADDRESS:PORT [FAULT]
A KEM for AUTH means KEMTLS. FAULT, for tests, is signature, finished or ignore-client-finished.";
const PATIENCE: Duration = Duration::from_secs(120);

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Which algorithm each certificate holds.
#[derive(Clone, Copy)]
struct Keys {
    auth: Algorithm,
    ca: Algorithm,
    client_auth: Option<Algorithm>,
}

impl Keys {
    fn named(auth: &str, ca: &str, client_auth: &str) -> Outcome<Self> {
        Ok(Self {
            auth: algorithm(auth)?,
            ca: algorithm(ca)?,
            client_auth: match client_auth {
                "none" => None,
                name => Some(algorithm(name)?),
            },
        })
    }
}

fn algorithm(name: &str) -> Outcome<Algorithm> {
    Ok(Algorithm::named(name).ok_or(format!("unknown algorithm {name}"))?)
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// # Safety
/// `output` points to `length` writable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn PQCLEAN_randombytes(output: *mut u8, length: usize) -> i32 {
    // SAFETY: the caller's promise.
    let output = unsafe { std::slice::from_raw_parts_mut(output, length) };
    fs::File::open("/dev/urandom")
        .and_then(|mut source| source.read_exact(output))
        .expect("/dev/urandom is readable");
    0
}

struct Connection(TcpStream);

const LOST: protocol::Error = protocol::Error("the connection was lost");

impl Transport for Connection {
    fn read_exact(&mut self, buffer: &mut [u8]) -> protocol::Result<()> {
        self.0.read_exact(buffer).map_err(|_| LOST)
    }

    fn write_all(&mut self, bytes: &[u8]) -> protocol::Result<()> {
        self.0.write_all(bytes).map_err(|_| LOST)
    }
}

fn serve(folder: &Path, keys: Keys, kex: &str, address: &str, fault: &[&str]) -> Outcome<()> {
    let read = |name| {
        let path = folder.join(name);
        fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))
    };
    let server = Server {
        kex: algorithm(kex)?,
        keys,
        root: read("root.der")?,
        certificate: read("server.der")?,
        secret: read("server.key")?,
        fault: match fault {
            [] => None,
            ["signature"] => Some(Fault::Signature),
            ["finished"] => Some(Fault::Finished),
            ["ignore-client-finished"] => Some(Fault::IgnoreClientFinished),
            _ => return Err(USAGE.into()),
        },
    };
    for stream in TcpListener::bind(address)?.incoming() {
        let stream = stream?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        if let Err(error) = server.answer(&mut Connection(stream)) {
            eprintln!("handshake failed: {}", error.0);
        }
    }
    Ok(())
}

fn run(arguments: &[&str]) -> Outcome<()> {
    let [command, folder, auth, ca, client_auth, rest @ ..] = arguments else {
        return Err(USAGE.into());
    };
    let (folder, keys) = (Path::new(folder), Keys::named(auth, ca, client_auth)?);
    match (*command, rest) {
        ("issue", []) => issue::write_credentials(folder, keys),
        ("serve", [kex, address, fault @ ..]) => serve(folder, keys, kex, address, fault),
        _ => Err(USAGE.into()),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
