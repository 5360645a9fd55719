//! The twin of the library's AXI blocks and of the test bench's DDR, equal to their Verilog in
//! every cycle.
//!
//! In a cycle, ask `ready`, `valid` and `draining`, give the commands that those allow, and then
//! `tick`. Most commands only move on within a burst. The bus would not notice those, so they take
//! effect at once. It sleeps until a command that it does notice, or until an answer is due.

mod bus;
mod controller;
mod fetcher;
mod gatherer;
mod memory;
mod readers;
mod stream;
#[cfg(test)]
mod tests;
mod word;
mod writer;

use cranelift_entity::EntityRef;

use crate::datapath::graph::{AdapterId, Adapters};
use crate::device::{self, DdrTiming};
use bus::{Bus, NEVER};
use controller::Controller;
pub use controller::Hindrance;
use memory::Memory;
use readers::Reader;
pub use stream::{Level, Opening};
pub use word::{BYTE_MASKS, Word};
use writer::Writer;

#[derive(Clone)]
pub struct Ddr {
    memory: Memory,
    controller: Controller,
    /// Those of one bundle stand together.
    readers: Vec<Reader>,
    writers: Vec<Writer>,
    /// By bundle.
    buses: Vec<Bus>,
    traffic: Vec<Traffic>,
    /// By adapter.
    seats: Vec<Seat>,
    /// Whether each adapter is ready, and whether valid, as its registers say. They are asked in
    /// every cycle, and change in few.
    handshakes: Vec<Handshake>,
    now: u64,
    /// The first cycle in which a tick has anything to do.
    wakes: u64,
    is_present: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub read_beats: u64,
    pub write_beats: u64,
    pub read_bursts: u64,
    pub write_bursts: u64,
    /// The bursts that had to open a row.
    pub row_misses: u64,
    /// The cycles that it was held up, by `Hindrance`. Its reads and its writes count apart.
    held: [u64; 4],
}

impl Traffic {
    pub fn held_by(&self, hindrance: Hindrance) -> u64 {
        self.held[hindrance as usize]
    }

    fn hold(&mut self, hindrance: Option<Hindrance>) {
        if let Some(hindrance) = hindrance {
            self.held[hindrance as usize] += 1;
        }
    }

    /// What was moved since the count stood at `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        self.combined(earlier, |now, earlier| now - earlier)
    }

    pub fn plus(self, other: Self) -> Self {
        self.combined(other, |one, other| one + other)
    }

    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            read_beats: combine(self.read_beats, other.read_beats),
            write_beats: combine(self.write_beats, other.write_beats),
            read_bursts: combine(self.read_bursts, other.read_bursts),
            write_bursts: combine(self.write_bursts, other.write_bursts),
            row_misses: combine(self.row_misses, other.row_misses),
            held: std::array::from_fn(|kind| combine(self.held[kind], other.held[kind])),
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Handshake {
    pub ready: bool,
    pub valid: bool,
}

/// Where an adapter's twin is.
#[derive(Clone, Copy, Default)]
struct Seat {
    bus: usize,
    writes: bool,
    /// Among all readers, or all writers.
    place: usize,
}

impl Ddr {
    /// `contents` is DDR from address 0. Bytes past its end read as zero, and writes to them are
    /// dropped.
    pub fn new(
        port: &device::Ddr,
        timing: DdrTiming,
        bundles: usize,
        adapters: &Adapters,
        contents: &[u8],
    ) -> Self {
        let mut readers = Vec::new();
        let mut writers = Vec::new();
        let mut buses = Vec::new();
        let mut seats = vec![Seat::default(); adapters.len()];
        for bus in 0..bundles {
            let (first_reader, first_writer) = (readers.len(), writers.len());
            for (id, adapter) in adapters.iter().filter(|(_, it)| it.bundle.index() == bus) {
                seats[id.index()] = match Reader::new(port, &adapter.kind) {
                    Some(reader) => {
                        readers.push(reader);
                        Seat { bus, writes: false, place: readers.len() - 1 }
                    }
                    None => {
                        writers.push(Writer::new(port));
                        Seat { bus, writes: true, place: writers.len() - 1 }
                    }
                };
            }
            let (own_readers, own_writers) =
                (first_reader..readers.len(), first_writer..writers.len());
            buses.push(Bus::new(port, timing.least_latency, own_readers, own_writers));
        }
        let traffic = vec![Traffic::default(); bundles];
        let mut ddr = Self {
            memory: Memory::new(contents),
            controller: Controller::new(timing, bundles),
            readers,
            writers,
            buses,
            traffic,
            handshakes: vec![Handshake::default(); seats.len()],
            seats,
            now: 0,
            wakes: NEVER,
            is_present: true,
        };
        ddr.update_handshakes();
        ddr
    }

    /// For a part that has no DDR, and so no adapters.
    pub fn absent() -> Self {
        let memory = Memory::new(&[]);
        Self {
            memory,
            controller: Controller::new(DdrTiming::fixed(1), 0),
            readers: Vec::new(),
            writers: Vec::new(),
            buses: Vec::new(),
            traffic: Vec::new(),
            seats: Vec::new(),
            handshakes: Vec::new(),
            now: 0,
            wakes: NEVER,
            is_present: false,
        }
    }

    /// Starts a call on these contents, with nothing counted yet.
    pub fn load(&mut self, contents: &[u8]) {
        if self.is_present {
            self.memory = Memory::new(contents);
        }
        self.controller.restart();
        self.traffic.fill(Traffic::default());
    }

    /// Whether the adapter can take a `request` or a `put`.
    #[inline(always)]
    pub fn ready(&self, adapter: AdapterId) -> bool {
        self.handshakes()[adapter.index()].ready
    }

    /// Whether the adapter has something to `take`.
    #[inline(always)]
    pub fn valid(&self, adapter: AdapterId) -> bool {
        self.handshakes()[adapter.index()].valid
    }

    /// By adapter.
    #[inline(always)]
    pub fn handshakes(&self) -> &[Handshake] {
        &self.handshakes
    }

    /// Whether a `flush` still waits for a response, or a `close` for a word.
    pub fn draining(&self, adapter: AdapterId) -> bool {
        let Seat { writes, place, .. } = self.seats[adapter.index()];
        if writes { self.writers[place].draining() } else { self.readers[place].draining() }
    }

    pub fn request(&mut self, adapter: AdapterId, address: u64) {
        self.reader(adapter).request(address);
    }

    pub fn open(&mut self, adapter: AdapterId, opening: Opening) {
        self.reader(adapter).open(opening);
    }

    /// What a `take` would remove: a fetched bus word, or a stream's next bytes. The rest of
    /// `limbs` becomes zero.
    #[inline(always)]
    pub fn peek(&self, adapter: AdapterId, limbs: &mut [u64]) {
        self.readers[self.seats[adapter.index()].place].peek(limbs);
    }

    #[inline(always)]
    pub fn take(&mut self, adapter: AdapterId) {
        if !self.readers[self.seats[adapter.index()].place].take_within_word() {
            self.take_further(adapter);
        }
    }

    #[inline(never)]
    fn take_further(&mut self, adapter: AdapterId) {
        let reader = &mut self.readers[self.seats[adapter.index()].place];
        if reader.take_within_burst() {
            self.handshakes[adapter.index()].valid = reader.valid();
        } else {
            self.reader(adapter).take();
        }
    }

    /// Bit `n` of `strobe` says whether byte `n` of `data` goes to byte `n` of the bus word at
    /// `address`, and that of `spill` whether it goes to the next word. Missing limbs are zero.
    #[inline(always)]
    pub fn put(&mut self, adapter: AdapterId, address: u64, data: &[u64], strobe: u64, spill: u64) {
        let writer = &mut self.writers[self.seats[adapter.index()].place];
        if spill != 0 || !writer.put_within_word(address, data, strobe) {
            self.put_further(adapter, address, data, [strobe, spill]);
        }
    }

    #[inline(never)]
    fn put_further(&mut self, adapter: AdapterId, address: u64, data: &[u64], strobes: [u64; 2]) {
        let [strobe, spill] = strobes;
        let word = std::array::from_fn(|limb| data.get(limb).copied().unwrap_or(0));
        let writer = &mut self.writers[self.seats[adapter.index()].place];
        if spill == 0 && writer.put_within_burst(address, &word, strobe) {
            self.handshakes[adapter.index()].ready = writer.ready();
        } else {
            self.writer(adapter).put(address, &word, strobe, spill);
        }
    }

    /// A writer's flush, or a reader's close.
    pub fn drain(&mut self, adapter: AdapterId) {
        if self.seats[adapter.index()].writes {
            self.writer(adapter).flush();
        } else {
            self.reader(adapter).close();
        }
    }

    /// The clock edge that ends the cycle.
    #[inline(always)]
    pub fn tick(&mut self) {
        if self.now >= self.wakes {
            self.tick_buses();
        }
        self.now += 1;
    }

    #[inline(never)]
    fn tick_buses(&mut self) {
        let Self { memory, controller, buses, traffic, now, .. } = self;
        let mut wakes = NEVER;
        // Every read sees the memory as it was before this edge's writes.
        for (index, bus) in buses.iter_mut().enumerate() {
            if *now >= bus.reads_wake {
                let queue = &mut controller.queues[index];
                bus.tick_reads(*now, &mut self.readers, memory, queue, &mut traffic[index]);
            }
            wakes = wakes.min(bus.reads_wake);
        }
        let bundles = buses.len();
        for (index, bus) in buses.iter_mut().enumerate() {
            if *now >= bus.writes_wake {
                let queue = &mut controller.queues[bundles + index];
                bus.tick_writes(*now, &mut self.writers, memory, queue, &mut traffic[index]);
            }
            wakes = wakes.min(bus.writes_wake);
        }
        let has_more_to_serve = controller.serve(*now + 1);
        self.wakes = if has_more_to_serve { *now + 1 } else { wakes };
        self.update_handshakes();
    }

    #[inline(always)]
    fn update_handshakes(&mut self) {
        for (handshake, &Seat { writes, place, .. }) in self.handshakes.iter_mut().zip(&self.seats)
        {
            if writes {
                handshake.ready = self.writers[place].ready();
            } else {
                let reader = &self.readers[place];
                *handshake = Handshake { ready: reader.ready(), valid: reader.valid() };
            }
        }
    }

    /// What each bundle has moved so far.
    pub fn traffic(&self) -> &[Traffic] {
        &self.traffic
    }

    /// What each bundle moves in this cycle.
    pub fn moving(&self) -> Vec<Traffic> {
        let (reads, writes) = self.controller.queues.split_at(self.buses.len());
        let buses = self.buses.iter().zip(reads.iter().zip(writes));
        let moving = |(bus, (reads, writes)): (&Bus, _)| {
            bus.moving(self.now, (&self.readers, reads), (&self.writers, writes))
        };
        buses.map(moving).collect()
    }

    pub fn contents(&self) -> Vec<u8> {
        self.memory.contents()
    }

    fn reader(&mut self, adapter: AdapterId) -> &mut Reader {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        self.wakes = self.now;
        self.buses[bus].reads_wake = self.now;
        &mut self.readers[place]
    }

    fn writer(&mut self, adapter: AdapterId) -> &mut Writer {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        self.wakes = self.now;
        self.buses[bus].writes_wake = self.now;
        &mut self.writers[place]
    }
}

/// Consecutive bus words, which are numbered from address 0.
#[derive(Clone, Copy)]
struct Burst {
    first_word: u64,
    beats: u32,
}

/// The number of the bus word that holds a byte. Bits beyond the bus's address are dropped, as its
/// wires drop them.
fn word_at(port: &device::Ddr, address: u64) -> u64 {
    (address & u64::MAX >> (64 - port.address_bits)) >> port.word_bytes().ilog2()
}
