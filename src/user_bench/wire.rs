//! The messages between the bench's client and us. Each starts with its length, and all numbers have
//! 64 bits.
//!
//! | Message | Holds |
//! |---|---|
//! | A request | For each slot: its address, a number of bytes, and those bytes |
//! | An answer | Orders, each of a kind, a slot, a figure, a number of bytes, and those bytes |
//!
//! The client sends as many bytes of a slot as it was last told to, at first none.
//!
//! The OpenCL driver, `platform/driver.c`, speaks the same messages. It has orders of its own.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

const NUMBER_BYTES: usize = 8;
const CHUNK_BYTES: usize = 64 << 10;

pub struct Wire {
    socket: UnixStream,
    /// What has come of the next message.
    received: Vec<u8>,
    chunk: Vec<u8>,
}

/// One slot of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

/// As `client.c` numbers them.
#[derive(Clone, Copy)]
pub enum Order {
    /// From now on, send `figure` bytes of the slot.
    Want,
    /// At the offset `figure`.
    Write,
    /// `figure` words out of a stream, or into it.
    Take,
    Give,
    Print,
    /// These two end an answer.
    Again,
    Return,
    /// Only the driver obeys the rest. These four each add a slot to its next request: as many
    /// bytes at the address `figure` as the order's own number says, the string there, the current
    /// folder, and `figure` bytes of new memory, by their address alone.
    Fetch,
    FetchText,
    FetchFolder,
    Allocate,
    Free,
    /// The function at `figure`, with the order's four numbers as its arguments.
    Call,
}

#[derive(Default)]
pub struct Answer(pub Vec<u8>);

impl Wire {
    pub fn new(socket: UnixStream) -> Self {
        Self { socket, received: Vec::new(), chunk: vec![0; CHUNK_BYTES] }
    }

    /// After an error that is only a timeout, it can be called again.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        loop {
            if let Some((length, rest)) = number(&self.received)
                && rest.len() as u64 >= length
            {
                let message = rest.to_vec();
                self.received.clear();
                return Ok(message);
            }
            match self.socket.read(&mut self.chunk)? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                count => self.received.extend(&self.chunk[..count]),
            }
        }
    }

    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.socket.write_all(&[&(message.len() as u64).to_le_bytes(), message].concat())
    }
}

fn number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (first, rest) = bytes.split_first_chunk::<NUMBER_BYTES>()?;
    Some((u64::from_le_bytes(*first), rest))
}

/// None if it is damaged, as by a bench that has overwritten the client's memory.
pub fn parts(mut request: &[u8]) -> Option<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    while !request.is_empty() {
        let (address, rest) = number(request)?;
        let (length, rest) = number(rest)?;
        let (bytes, rest) = rest.split_at_checked(usize::try_from(length).ok()?)?;
        parts.push(Part { address, bytes });
        request = rest;
    }
    Some(parts)
}

impl Answer {
    pub fn add(&mut self, order: Order, slot: usize, figure: u64, bytes: &[u8]) {
        for number in [order as u64, slot as u64, figure, bytes.len() as u64] {
            self.0.extend(number.to_le_bytes());
        }
        self.0.extend(bytes);
    }

    /// Only the bytes that differ, since the rest may belong to other variables.
    pub fn add_changes(&mut self, slot: usize, before: &[u8], after: &[u8]) {
        let length = before.len().min(after.len());
        let mut start = 0;
        while let Some(first) = (start..length).find(|&at| before[at] != after[at]) {
            start = (first..length).find(|&at| before[at] == after[at]).unwrap_or(length);
            self.add(Order::Write, slot, first as u64, &after[first..start]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Answer, Order, Part, parts};

    #[test]
    fn only_changed_bytes_are_written_back() {
        let (mut changes, mut expected) = (Answer::default(), Answer::default());
        changes.add_changes(2, b"abcdef", b"aXYdeZ");
        expected.add(Order::Write, 2, 1, b"XY");
        expected.add(Order::Write, 2, 5, b"Z");
        assert_eq!(changes.0, expected.0);
    }

    #[test]
    fn a_request_that_is_cut_short_is_refused() {
        let request = [&7_u64.to_le_bytes()[..], &2_u64.to_le_bytes(), b"hi"].concat();
        assert_eq!(parts(&request), Some(vec![Part { address: 7, bytes: b"hi" }]));
        assert_eq!(parts(&request[..17]), None);
    }
}
