//! Collects a run's figures, and prints them once it is over so that printing is never timed.

use crate::board::{Board, COUNT_NS, COUNTED, Console};
use core::fmt::{Display, Write};

/// Key generation, decapsulation, the CA's signature, the server's key, the client's key.
const MOST_OPERATIONS: usize = 5;

pub fn print_metric(name: impl Display, value: impl Display) {
    write!(Console, "[benchmark]{name}:{value}\r\n").ok();
}

pub fn print_command(name: &str, value: impl Display) {
    write!(Console, "[benchmark_cmd]{name}:{value}\r\n").ok();
}

fn print_ms(name: &str, duration_ns: u64) {
    let us = duration_ns / 1000;
    print_metric(name, format_args!("{}.{:03}", us / 1000, us % 1000));
}

#[derive(Clone, Copy)]
pub struct Moment {
    ns: u64,
    count: u64,
}

pub struct Meter<'a> {
    board: &'a Board,
    operations: [Option<(&'static str, u64)>; MOST_OPERATIONS],
}

/// The milestones of a run, and its handshake's TLS bytes.
pub struct Course {
    pub started: Moment,
    pub connected: Moment,
    /// The client may send its request.
    pub ready: Moment,
    /// The server is explicitly authenticated, and the client's Finished is out.
    pub authenticated: Moment,
    pub answered: Moment,
    pub sent_b: usize,
    pub received_b: usize,
}

impl<'a> Meter<'a> {
    pub fn new(board: &'a Board) -> Self {
        let operations = [None; _];
        Self { board, operations }
    }

    pub fn now(&self) -> Moment {
        Moment {
            ns: self.board.now_ns(),
            count: self.board.count(),
        }
    }

    /// Counts one public-key operation.
    #[inline(always)]
    pub fn measure<T>(&mut self, name: &'static str, operation: impl FnOnce() -> T) -> T {
        let before = self.board.count();
        let result = operation();
        let count = self.board.count() - before;
        let free = self.operations.iter_mut().find(|slot| slot.is_none());
        *free.expect("a handshake has few operations") = Some((name, count));
        result
    }

    pub fn print(&self, course: &Course) {
        let mut crypto_count = 0;
        for (name, count) in self.operations.iter().flatten() {
            print_metric(format_args!("{COUNTED}_op_{name}"), count);
            crypto_count += count;
        }
        let connected = course.connected;
        let handshake_count = course.authenticated.count - connected.count;
        print_metric(format_args!("{COUNTED}_handshake"), handshake_count);
        print_ms(
            "crypto_ms",
            crypto_count * (COUNT_NS * 1000.0) as u64 / 1000,
        );
        print_ms("tcp_connect_ms", connected.ns - course.started.ns);
        print_ms("ready_ms", course.ready.ns - connected.ns);
        print_ms("handshake_ms", course.authenticated.ns - connected.ns);
        print_ms("response_ms", course.answered.ns - connected.ns);
        print_metric("bytes_send", course.sent_b);
        print_metric("bytes_received", course.received_b);
    }
}
