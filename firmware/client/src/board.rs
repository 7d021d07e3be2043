//! All that depends on the board. This is QEMU's mps2-an386, run with `-icount shift=6`.
//!
//! Packets travel by semihosting through two pipes to the recorder's relay. A call blocks the
//! emulator without running an instruction, so waiting is never counted. The clock is the
//! instructions run so far at `COUNT_NS` each, plus the waits that the relay reports.

use core::ffi::CStr;
use core::{arch::asm, cell::Cell, fmt, ptr};

/// What `count` counts, which starts the names of the metrics. On silicon: "cycles".
pub const COUNTED: &str = "instructions";
/// The time that one count stands for. On silicon: the clock's period.
pub const COUNT_NS: f64 = 20.0;
pub const OWN_ADDRESS: [u8; 4] = [192, 0, 2, 2];
pub const SERVER_ADDRESS: [u8; 4] = [192, 0, 2, 1];

const TIMER_CONTROL: *mut u32 = 0x4000_0000 as _;
const TIMER_VALUE: *mut u32 = 0x4000_0004 as _;
const TIMER_RELOAD: *mut u32 = 0x4000_0008 as _;
const UART_DATA: *mut u32 = 0x4000_4000 as _;
const UART_STATE: *mut u32 = 0x4000_4004 as _;
const UART_CONTROL: *mut u32 = 0x4000_4008 as _;
const UART_DIVISOR: *mut u32 = 0x4000_4010 as _;
/// In QEMU's own time the timer ticks every 40 ns, and an instruction takes 2^6 ns.
const INSTRUCTIONS_PER_TICK: (u64, u64) = (40, 64);

const SYS_OPEN: usize = 0x01;
const SYS_WRITE: usize = 0x05;
const SYS_READ: usize = 0x06;
const SYS_TIME: usize = 0x11;
const SYS_EXIT: usize = 0x18;
const READ_BINARY: usize = 1;
const WRITE_BINARY: usize = 5;

/// The requests of recorder/relay.py.
enum Request {
    Start,
    Send,
    Receive,
}

pub struct Board {
    to_relay: usize,
    from_relay: usize,
    ticks: Cell<u64>,
    waited_ns: Cell<u64>,
}

impl Board {
    pub fn new() -> Self {
        // SAFETY: these are the registers of the board's first timer and first UART.
        unsafe {
            ptr::write_volatile(TIMER_RELOAD, u32::MAX);
            ptr::write_volatile(TIMER_VALUE, u32::MAX);
            ptr::write_volatile(TIMER_CONTROL, 1);
            ptr::write_volatile(UART_DIVISOR, 16);
            ptr::write_volatile(UART_CONTROL, 1);
        }
        Self {
            to_relay: open(c"to-relay", WRITE_BINARY),
            from_relay: open(c"from-relay", READ_BINARY),
            ticks: Cell::new(0),
            waited_ns: Cell::new(0),
        }
    }

    /// Work done so far, without the time spent in `receive`.
    pub fn count(&self) -> u64 {
        // SAFETY: reading the timer has no effect.
        let low = !unsafe { ptr::read_volatile(TIMER_VALUE) };
        let before = self.ticks.get();
        let ticks = before + u64::from(low.wrapping_sub(before as u32));
        self.ticks.set(ticks);
        ticks * INSTRUCTIONS_PER_TICK.0 / INSTRUCTIONS_PER_TICK.1
    }

    pub fn now_ns(&self) -> u64 {
        self.count() * COUNT_NS as u64 + self.waited_ns.get()
    }

    /// Returns when the next run may begin: the link is quiet and the log has a reader.
    pub fn await_start(&self) {
        self.ask(Request::Start, 0, &mut []);
    }

    /// Sends an IP packet.
    pub fn send(&self, packet: &[u8]) {
        self.tell(Request::Send, self.now_ns(), packet.len() as u64);
        transfer(SYS_WRITE, self.to_relay, packet.as_ptr(), packet.len());
    }

    /// Waits for an IP packet, and gives its length; 0 if none came before the deadline.
    pub fn receive(&self, packet: &mut [u8], deadline_ns: u64) -> usize {
        self.ask(Request::Receive, deadline_ns, packet)
    }

    fn tell(&self, request: Request, now_ns: u64, argument: u64) {
        let words = [request as u64, now_ns, argument];
        transfer(
            SYS_WRITE,
            self.to_relay,
            words.as_ptr(),
            size_of_val(&words),
        );
    }

    fn ask(&self, request: Request, argument: u64, packet: &mut [u8]) -> usize {
        self.tell(request, self.now_ns(), argument);
        let mut reply = [0_u64; 2];
        transfer(SYS_READ, self.from_relay, reply.as_mut_ptr(), 16);
        let [waited_ns, length] = reply;
        let packet = &mut packet[..length as usize];
        transfer(SYS_READ, self.from_relay, packet.as_mut_ptr(), packet.len());
        self.waited_ns.update(|sum| sum + waited_ns);
        packet.len()
    }
}

/// The serial port of the log.
pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            // SAFETY: these are the registers of the first UART.
            unsafe {
                while ptr::read_volatile(UART_STATE) & 1 != 0 {}
                ptr::write_volatile(UART_DATA, byte.into());
            }
        }
        Ok(())
    }
}

/// Stands in for a hardware random number generator.
pub fn fill_random(output: &mut [u8]) {
    use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static SOURCE: AtomicUsize = AtomicUsize::new(0);
    if SOURCE.load(Relaxed) == 0 {
        SOURCE.store(open(c"/dev/urandom", READ_BINARY), Relaxed);
    }
    let source = SOURCE.load(Relaxed);
    transfer(SYS_READ, source, output.as_mut_ptr(), output.len());
}

/// Stands in for a real-time clock.
pub fn unix_time_s() -> u64 {
    semihost(SYS_TIME, 0) as u64
}

pub fn halt() -> ! {
    loop {
        semihost(SYS_EXIT, 0);
    }
}

fn open(path: &CStr, mode: usize) -> usize {
    let block = [path.as_ptr() as usize, mode, path.count_bytes()];
    let handle = semihost(SYS_OPEN, block.as_ptr() as usize);
    assert!(handle != usize::MAX, "run this firmware through record.py");
    handle
}

/// Reads or writes all of `length` bytes. The emulator stops once the relay has gone.
fn transfer<T>(operation: usize, handle: usize, start: *const T, length: usize) {
    let mut left = length;
    while left > 0 {
        let block = [handle, start as usize + length - left, left];
        let still_left = semihost(operation, block.as_ptr() as usize);
        if still_left >= left {
            halt();
        }
        left = still_left;
    }
}

fn semihost(mut operation: usize, argument: usize) -> usize {
    // SAFETY: the emulator touches only the memory that the argument block describes.
    unsafe { asm!("bkpt 0xab", inout("r0") operation, in("r1") argument, options(nostack)) };
    operation
}
