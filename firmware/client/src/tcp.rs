//! One smoltcp connection, as a blocking stream.

use crate::board::{Board, OWN_ADDRESS, SERVER_ADDRESS};
use core::ops::Range;
use protocol::{Error, Result, channel::Transport, require};
use smoltcp::iface::{Config, Interface, SocketHandle, SocketSet, SocketStorage};
use smoltcp::phy::{self, DeviceCapabilities, Medium};
use smoltcp::socket::tcp::{Socket, SocketBuffer, State};
use smoltcp::time::Instant;
use smoltcp::wire::{HardwareAddress, IpAddress, IpCidr};

const MTU_B: usize = 1500;
const MSS_B: usize = MTU_B - 40;
/// Four segments each way.
const WINDOW_B: usize = 5840;
const SERVER_PORT: u16 = 4433;
const PATIENCE_NS: u64 = 90_000_000_000;
const CLOSED: &str = "the server closed the connection";

pub struct Buffers {
    receive: [u8; WINDOW_B],
    send: [u8; WINDOW_B],
    packet_in: [u8; MTU_B],
    packet_out: [u8; MTU_B],
    unread: [u8; MSS_B],
}

impl Buffers {
    pub const EMPTY: Self = Self {
        receive: [0; _],
        send: [0; _],
        packet_in: [0; _],
        packet_out: [0; _],
        unread: [0; _],
    };
}

struct Link<'a> {
    board: &'a Board,
    packet_in: &'a mut [u8],
    packet_out: &'a mut [u8],
    arrived_b: usize,
}

struct Arrived<'a>(&'a [u8]);
struct Departing<'a>(&'a Board, &'a mut [u8]);

impl phy::RxToken for Arrived<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

impl phy::TxToken for Departing<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, write: F) -> R {
        let packet = &mut self.1[..length];
        let result = write(packet);
        self.0.send(packet);
        result
    }
}

impl phy::Device for Link<'_> {
    type RxToken<'a>
        = Arrived<'a>
    where
        Self: 'a;
    type TxToken<'a>
        = Departing<'a>
    where
        Self: 'a;

    fn receive(&mut self, _: Instant) -> Option<(Arrived<'_>, Departing<'_>)> {
        let packet = &self.packet_in[..core::mem::take(&mut self.arrived_b)];
        (!packet.is_empty()).then_some((Arrived(packet), Departing(self.board, self.packet_out)))
    }

    fn transmit(&mut self, _: Instant) -> Option<Departing<'_>> {
        Some(Departing(self.board, self.packet_out))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.medium = Medium::Ip;
        capabilities.max_transmission_unit = MTU_B;
        capabilities
    }
}

fn now(board: &Board) -> Instant {
    Instant::from_micros((board.now_ns() / 1000) as i64)
}

pub struct Connection<'a> {
    link: Link<'a>,
    interface: Interface,
    sockets: SocketSet<'a>,
    handle: SocketHandle,
    /// A segment moves here before it is acknowledged, so the whole window is always on offer.
    unread: &'a mut [u8],
    unread_range: Range<usize>,
    give_up_ns: u64,
}

impl<'a> Connection<'a> {
    pub fn new(
        board: &'a Board,
        buffers: &'a mut Buffers,
        storage: &'a mut [SocketStorage<'a>],
    ) -> Self {
        let mut link = Link {
            board,
            packet_in: &mut buffers.packet_in,
            packet_out: &mut buffers.packet_out,
            arrived_b: 0,
        };
        let mut config = Config::new(HardwareAddress::Ip);
        config.random_seed = board.now_ns();
        let mut interface = Interface::new(config, &mut link, now(board));
        let own = IpCidr::new(IpAddress::Ipv4(OWN_ADDRESS.into()), 24);
        interface.update_ip_addrs(|addresses| addresses.extend([own]));
        let mut socket = Socket::new(
            SocketBuffer::new(&mut buffers.receive[..]),
            SocketBuffer::new(&mut buffers.send[..]),
        );
        socket.set_nagle_enabled(false);
        socket.set_ack_delay(None);
        let mut sockets = SocketSet::new(storage);
        Self {
            link,
            interface,
            handle: sockets.add(socket),
            sockets,
            unread: &mut buffers.unread,
            unread_range: 0..0,
            give_up_ns: board.now_ns() + PATIENCE_NS,
        }
    }

    pub fn connect(&mut self, own_port: u16) -> Result<()> {
        let server = (IpAddress::Ipv4(SERVER_ADDRESS.into()), SERVER_PORT);
        let socket = self.sockets.get_mut::<Socket>(self.handle);
        socket
            .connect(self.interface.context(), server, own_port)
            .map_err(|_| Error("the server's address is unusable"))?;
        self.transmit();
        while self.socket().state() == State::SynSent {
            self.wait()?;
        }
        require(self.socket().is_open(), "the server refused the connection")
    }

    /// Ends with a reset, which leaves no timer running into the next run.
    pub fn abort(mut self) {
        self.socket().abort();
        self.transmit();
    }

    fn socket(&mut self) -> &mut Socket<'a> {
        self.sockets.get_mut(self.handle)
    }

    fn transmit(&mut self) {
        let now = now(self.link.board);
        self.interface.poll(now, &mut self.link, &mut self.sockets);
    }

    fn refill(&mut self) {
        if self.unread_range.is_empty() {
            let socket = self.sockets.get_mut::<Socket>(self.handle);
            self.unread_range = 0..socket.recv_slice(self.unread).unwrap_or(0);
        }
    }

    /// Sleeps until a packet or a timer, and acts on it.
    fn wait(&mut self) -> Result<()> {
        let board = self.link.board;
        require(board.now_ns() < self.give_up_ns, "the handshake timed out")?;
        let timer = self.interface.poll_at(now(board), &self.sockets);
        let deadline_ns = timer.map_or(self.give_up_ns, |at| at.total_micros() as u64 * 1000);
        self.link.arrived_b = board.receive(self.link.packet_in, deadline_ns);
        self.interface
            .poll_ingress_single(now(board), &mut self.link, &mut self.sockets);
        self.refill();
        self.transmit();
        Ok(())
    }
}

impl Transport for Connection<'_> {
    fn read_exact(&mut self, mut buffer: &mut [u8]) -> Result<()> {
        while !buffer.is_empty() {
            self.refill();
            let count = self.unread_range.len().min(buffer.len());
            if count == 0 {
                require(self.socket().may_recv(), CLOSED)?;
                self.wait()?;
            }
            buffer[..count].copy_from_slice(&self.unread[self.unread_range.start..][..count]);
            self.unread_range.start += count;
            buffer = &mut buffer[count..];
        }
        Ok(())
    }

    fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        loop {
            let taken = self.socket().send_slice(bytes).map_err(|_| Error(CLOSED))?;
            bytes = &bytes[taken..];
            self.transmit();
            if bytes.is_empty() {
                return Ok(());
            }
            self.wait()?;
        }
    }
}
