//! A Cortex-M4 client that shakes hands again and again, and prints what each time cost.
//!
//! A measuring instrument, not a TLS library: do not ship it.

#![no_std]
#![no_main]

extern crate alloc;

mod board;
mod config;
mod handshake;
mod memory;
mod meter;
mod tcp;

use board::Board;
use meter::{Meter, print_command, print_metric};
use smoltcp::iface::SocketStorage;
use tcp::{Buffers, Connection};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut TCP_BUFFERS: Buffers = Buffers::EMPTY;
    // SAFETY: this runs once, and first.
    unsafe { memory::start_heap() };
    let board = Board::new();
    loop {
        for own_port in 49_152..=u16::MAX {
            board.await_start();
            record_run(&board, TCP_BUFFERS, own_port);
        }
    }
}

fn record_run(board: &Board, buffers: &mut Buffers, own_port: u16) {
    print_metric("protocol", config::PROTOCOL);
    print_metric("kex", config::KEX.name());
    print_metric("auth", config::AUTH.name());
    print_metric("ca", config::CA.name());
    if config::MUTUAL {
        print_metric("client_auth", config::OWN_KEY.name());
    }

    memory::reset_peaks();
    let mut meter = Meter::new(board);
    let mut storage = [SocketStorage::EMPTY];
    let mut connection = Connection::new(board, buffers, &mut storage);
    let outcome = handshake::run(&mut connection, own_port, &mut meter);
    connection.abort();
    let peak_stack_b = memory::peak_stack_b();

    match outcome {
        Ok(course) => {
            meter.print(&course);
            print_metric("peak_mem", memory::peak_heap_b());
            print_metric("peak_stack", peak_stack_b);
            print_metric("elf_text_size", memory::text_b());
            print_metric("rom_size_public_key_code", memory::public_key_code_b());
            print_metric("rom_size_ca_cert", config::CA_CERT.len());
            print_command("finish_success", "y");
        }
        Err(error) => print_failure(error.0),
    }
}

fn print_failure(reason: impl core::fmt::Display) {
    print_command("error", reason);
    print_command("finish_success", "n");
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    print_failure(info.message());
    board::halt()
}

#[cortex_m_rt::exception]
unsafe fn HardFault(_: &cortex_m_rt::ExceptionFrame) -> ! {
    panic!("hard fault")
}

#[unsafe(no_mangle)]
extern "C" fn exit(_status: i32) -> ! {
    panic!("PQClean gave up")
}

/// # Safety
/// `output` points to `length` writable bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn PQCLEAN_randombytes(output: *mut u8, length: usize) -> i32 {
    // SAFETY: the caller's promise.
    board::fill_random(unsafe { core::slice::from_raw_parts_mut(output, length) });
    0
}
