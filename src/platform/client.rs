//! One thread of the host program, as seen from here: the call that it makes, and its memory.
//!
//! Writes are gathered, and go out with the next message. A read costs an exchange of messages,
//! unless the driver has sent those bytes unasked.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use super::status::{Result, Status, require};
use crate::cancel::Cancel;
use crate::user_bench::wire::{Answer, Order, Wire, parts};

/// How often a thread that waits looks whether the program has ended.
pub const GLANCE: Duration = Duration::from_millis(50);
pub const WORD_BYTES: u64 = 8;
/// Of a list of events, devices or strings.
const MOST_LISTED: u64 = 1 << 24;

pub struct Client {
    wire: Wire,
    stop: Cancel,
    arguments: Vec<u64>,
    attached: Vec<Slot>,
    orders: Answer,
    /// Those that must wait until the lock is free, since a callback may make calls of its own.
    last_orders: Answer,
}

struct Slot {
    address: u64,
    bytes: Vec<u8>,
}

/// A function of the host's, and the pointer that it wants back.
#[derive(Clone, Copy)]
pub struct Callback {
    pub function: u64,
    pub user_data: u64,
}

impl Callback {
    /// For the functions in which it may be left out.
    pub fn optional(function: u64, user_data: u64) -> Result<Option<Self>> {
        require(function != 0 || user_data == 0, Status::InvalidValue)?;
        Ok((function != 0).then_some(Self { function, user_data }))
    }
}

impl Client {
    pub fn new(socket: UnixStream, stop: Cancel) -> io::Result<Self> {
        socket.set_read_timeout(Some(GLANCE))?;
        Ok(Self {
            wire: Wire::new(socket),
            stop,
            arguments: Vec::new(),
            attached: Vec::new(),
            orders: Answer::default(),
            last_orders: Answer::default(),
        })
    }

    /// Waits for a call, and gives its function's name without the `cl`. None once the callbacks
    /// that [`Self::start_callbacks`] began have returned.
    pub fn next_call(&mut self) -> io::Result<Option<String>> {
        let mut slots = self.receive()?.into_iter();
        let Some((name, arguments)) = slots.next().zip(slots.next()) else { return Ok(None) };
        self.arguments = words(&arguments.bytes);
        self.attached = slots.collect();
        Ok(Some(String::from_utf8_lossy(&name.bytes).into_owned()))
    }

    /// Has them run before the call ends. Their own calls come next.
    pub fn start_callbacks(&mut self) -> io::Result<()> {
        self.send_all(Order::Again, 0)
    }

    pub fn end_call(&mut self, result: u64) -> io::Result<()> {
        self.send_all(Order::Return, result)
    }

    fn send_all(&mut self, last: Order, figure: u64) -> io::Result<()> {
        self.orders.0.append(&mut self.last_orders.0);
        self.orders.add(last, 0, figure, &[]);
        self.wire.send(&std::mem::take(&mut self.orders).0)
    }

    /// The first arguments. Those of 32 bits have no sign.
    pub fn arguments<const N: usize>(&self) -> [u64; N] {
        std::array::from_fn(|index| self.arguments.get(index).copied().unwrap_or(0))
    }

    pub fn last_arguments<const N: usize>(&self) -> [u64; N] {
        self.arguments.last_chunk().copied().unwrap_or([0; N])
    }

    pub fn read(&mut self, address: u64, bytes: u64) -> Result<Vec<u8>> {
        let is_it = |slot: &&Slot| slot.address == address && slot.bytes.len() as u64 == bytes;
        match self.attached.iter().find(is_it) {
            Some(slot) => Ok(slot.bytes.clone()),
            None if bytes == 0 => Ok(Vec::new()),
            None => {
                let end = address.checked_add(bytes).ok_or(Status::InvalidValue)?;
                self.read_joined(std::iter::once(address..end))
            }
        }
    }

    /// Several stretches in one exchange.
    pub fn read_joined(&mut self, stretches: impl Iterator<Item = Range<u64>>) -> Result<Vec<u8>> {
        let mut expected = 0;
        for Range { start, end } in stretches {
            self.orders.add(Order::Fetch, 0, start, &(end - start).to_le_bytes());
            expected += end - start;
        }
        let joined = Vec::from_iter(self.exchange()?.into_iter().map(|slot| slot.bytes)).concat();
        require(joined.len() as u64 == expected, Status::OutOfHostMemory)?;
        Ok(joined)
    }

    /// An array of pointers or of sizes.
    pub fn read_words(&mut self, address: u64, count: u64) -> Result<Vec<u64>> {
        require(count <= MOST_LISTED, Status::OutOfHostMemory)?;
        Ok(words(&self.read(address, count * WORD_BYTES)?))
    }

    pub fn read_array<const N: usize>(&mut self, address: u64) -> Result<[u64; N]> {
        require(address != 0, Status::InvalidValue)?;
        self.read_words(address, N as u64)?.try_into().map_err(|_| Status::OutOfHostMemory)
    }

    /// Up to its zero. A null pointer is an empty string.
    pub fn read_string(&mut self, address: u64) -> Result<Vec<u8>> {
        if address == 0 {
            return Ok(Vec::new());
        }
        Ok(self.ask(Order::FetchText, address)?.bytes)
    }

    pub fn read_text(&mut self, address: u64) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read_string(address)?).into_owned())
    }

    pub fn current_folder(&mut self) -> Result<PathBuf> {
        Ok(OsString::from_vec(self.ask(Order::FetchFolder, 0)?.bytes).into())
    }

    /// A null pointer stands for a result that the host does not want.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        if address != 0 && !bytes.is_empty() {
            self.orders.add(Order::Write, 0, address, bytes);
        }
    }

    pub fn print(&mut self, text: &str) {
        self.orders.add(Order::Print, 0, 0, text.as_bytes());
    }

    /// Returns once the writes so far have happened, so that other threads may rely on them.
    pub fn flush(&mut self) -> Result<()> {
        self.exchange().map(drop)
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<u64> {
        let address = self.ask(Order::Allocate, bytes)?.address;
        require(address != 0, Status::OutOfHostMemory)?;
        Ok(address)
    }

    /// After the callbacks so far.
    pub fn free(&mut self, address: u64) {
        self.last_orders.add(Order::Free, 0, address, &[]);
    }

    /// `arguments` are those before the user's data.
    pub fn call_back(&mut self, callback: Callback, arguments: &[u64]) {
        let all = arguments.iter().chain([&callback.user_data]);
        let bytes = Vec::from_iter(all.flat_map(|word| word.to_le_bytes()));
        self.last_orders.add(Order::Call, 0, callback.function, &bytes);
    }

    fn ask(&mut self, order: Order, figure: u64) -> Result<Slot> {
        self.orders.add(order, 0, figure, &[]);
        self.exchange()?.pop().ok_or(Status::OutOfHostMemory)
    }

    /// If the host is gone, nobody sees the status, and the end of the call closes the connection.
    fn exchange(&mut self) -> Result<Vec<Slot>> {
        self.orders.add(Order::Again, 0, 0, &[]);
        let sent = self.wire.send(&std::mem::take(&mut self.orders).0);
        sent.and_then(|()| self.receive()).map_err(|_| Status::OutOfHostMemory)
    }

    fn receive(&mut self) -> io::Result<Vec<Slot>> {
        let is_passing = |kind| matches!(kind, ErrorKind::WouldBlock | ErrorKind::Interrupted);
        while !self.stop.is_cancelled() {
            let message = match self.wire.receive() {
                Err(error) if is_passing(error.kind()) => continue,
                message => message?,
            };
            let parts = parts(&message).ok_or(ErrorKind::InvalidData)?;
            let slots = parts.iter().map(|it| Slot { address: it.address, bytes: it.bytes.into() });
            return Ok(slots.collect());
        }
        Err(ErrorKind::ConnectionAborted.into())
    }
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}
