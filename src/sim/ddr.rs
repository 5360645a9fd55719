//! The twin of the library's AXI blocks and of the test bench's DDR, equal to their Verilog in
//! every cycle.
//!
//! In a cycle, ask `ready`, `valid` and `draining`, give the commands that those allow, and then
//! `tick`. Most commands only move on within a bus word. The bus would not notice those, so they
//! take effect at once, and it need not be ticked for them.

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

use crate::datapath::graph::{AdapterId, AdapterKind, Adapters};
use crate::device::{self, AWAITED_DEPTH, DdrTiming};
use bus::Bus;
use controller::Controller;
pub use controller::Hindrance;
use fetcher::Fetcher;
use gatherer::Gatherer;
use memory::Memory;
use readers::Reader;
use stream::Stream;
pub use stream::{Level, Opening};
pub use word::{BYTE_MASKS, Word};
use writer::Writer;

#[derive(Clone)]
pub struct Ddr {
    memory: Memory,
    controller: Controller,
    /// By bundle.
    buses: Vec<Bus>,
    traffic: Vec<Traffic>,
    /// By adapter.
    seats: Vec<Seat>,
    now: u64,
    is_idle: bool,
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

/// Where an adapter's twin is.
#[derive(Clone, Copy)]
struct Seat {
    bus: usize,
    writes: bool,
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
        let mut buses = vec![Bus::new(port, timing.least_latency); bundles];
        let seats = adapters.values().map(|adapter| {
            let bus = &mut buses[adapter.bundle.index()];
            let writes = matches!(adapter.kind, AdapterKind::Write(_));
            let place = if writes { bus.writers.len() } else { bus.readers.len() };
            match adapter.kind {
                AdapterKind::Fetch => {
                    bus.readers.push(Reader::Fetcher(Fetcher::new(port, port.in_flight())));
                }
                AdapterKind::Awaited => {
                    bus.readers.push(Reader::Fetcher(Fetcher::new(port, AWAITED_DEPTH)));
                }
                AdapterKind::Gather { .. } => {
                    bus.readers.push(Reader::Gatherer(Gatherer::new(port)));
                }
                AdapterKind::BurstRead(stream) => {
                    bus.readers.push(Reader::Stream(Stream::new(port, stream.bytes, stream.shape)));
                }
                AdapterKind::Write(_) => bus.writers.push(Writer::new(port)),
            }
            Seat { bus: adapter.bundle.index(), writes, place }
        });
        let seats = seats.collect();
        let traffic = vec![Traffic::default(); bundles];
        Self {
            memory: Memory::new(contents),
            controller: Controller::new(timing, bundles),
            buses,
            traffic,
            seats,
            now: 0,
            is_idle: true,
            is_present: true,
        }
    }

    /// For a part that has no DDR, and so no adapters.
    pub fn absent() -> Self {
        let memory = Memory::new(&[]);
        Self {
            memory,
            controller: Controller::new(DdrTiming::fixed(1), 0),
            buses: Vec::new(),
            traffic: Vec::new(),
            seats: Vec::new(),
            now: 0,
            is_idle: true,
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
        let Seat { bus, writes, place } = self.seats[adapter.index()];
        if writes {
            self.buses[bus].writers[place].ready()
        } else {
            self.buses[bus].readers[place].ready()
        }
    }

    /// Whether the adapter has something to `take`.
    #[inline(always)]
    pub fn valid(&self, adapter: AdapterId) -> bool {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        self.buses[bus].readers[place].valid()
    }

    /// Whether a `flush` still waits for a response, or a `close` for a word.
    pub fn draining(&self, adapter: AdapterId) -> bool {
        let Seat { bus, writes, place } = self.seats[adapter.index()];
        if writes {
            self.buses[bus].writers[place].draining()
        } else {
            self.buses[bus].readers[place].draining()
        }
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
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        self.buses[bus].readers[place].peek(limbs);
    }

    #[inline(always)]
    pub fn take(&mut self, adapter: AdapterId) {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        if !self.buses[bus].readers[place].take_unnoticed() {
            self.reader(adapter).take();
        }
    }

    /// Bit `n` of `strobe` says whether byte `n` of `data` goes to byte `n` of the bus word at
    /// `address`, and that of `spill` whether it goes to the next word.
    #[inline(always)]
    pub fn put(&mut self, adapter: AdapterId, address: u64, data: &Word, strobe: u64, spill: u64) {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        if spill != 0 || !self.buses[bus].writers[place].put_unnoticed(address, data, strobe) {
            self.writer(adapter).put(address, data, strobe, spill);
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
        if !self.is_idle {
            self.tick_buses();
        }
        self.now += 1;
    }

    fn tick_buses(&mut self) {
        let (reads, writes) = self.controller.queues.split_at_mut(self.buses.len());
        // Every read sees the memory as it was before this edge's writes.
        for ((bus, queue), traffic) in self.buses.iter_mut().zip(reads).zip(&mut self.traffic) {
            bus.tick_reads(self.now, &self.memory, queue, traffic);
        }
        for ((bus, queue), traffic) in self.buses.iter_mut().zip(writes).zip(&mut self.traffic) {
            bus.tick_writes(self.now, &mut self.memory, queue, traffic);
        }
        self.controller.serve(self.now + 1);
        self.is_idle = self.buses.iter().all(Bus::is_idle);
    }

    /// What each bundle has moved so far.
    pub fn traffic(&self) -> &[Traffic] {
        &self.traffic
    }

    /// What each bundle moves in this cycle.
    pub fn moving(&self) -> Vec<Traffic> {
        let (reads, writes) = self.controller.queues.split_at(self.buses.len());
        let buses = self.buses.iter().zip(reads.iter().zip(writes));
        buses.map(|(bus, (reads, writes))| bus.moving(self.now, reads, writes)).collect()
    }

    pub fn contents(&self) -> Vec<u8> {
        self.memory.contents()
    }

    fn reader(&mut self, adapter: AdapterId) -> &mut Reader {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        (self.is_idle, self.buses[bus].reading) = (false, true);
        &mut self.buses[bus].readers[place]
    }

    fn writer(&mut self, adapter: AdapterId) -> &mut Writer {
        let Seat { bus, place, .. } = self.seats[adapter.index()];
        (self.is_idle, self.buses[bus].writing) = (false, true);
        &mut self.buses[bus].writers[place]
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
