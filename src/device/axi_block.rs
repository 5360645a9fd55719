//! The costs of the AXI blocks, from the registers, queues and multiplexers in their Verilog.

use super::logic::levels;
use super::{Area, AxiBlock, Cost, Ddr, Device, RamKind, RamShape};

/// Bus words that a stream can hold: enough to cover a latency of 32 and a burst.
pub const BURST_QUEUE_WORDS: u32 = 64;
/// Bus words that a write adapter can hold: one burst that is being sent, and the next.
pub const WRITE_QUEUE_WORDS: u32 = 32;
/// The cycles for which a request is held back, so that others can join it in a burst.
pub const GATHER_PATIENCE: u32 = 16;
/// The words of reads that a pipeline stops for: one that is due, and those just behind it.
pub const AWAITED_DEPTH: u32 = 4;
/// What a scattered read spends in the adapter's two queues and waiting for its turn.
const FETCH_OVERHEAD: u32 = 3;
/// A longer latency is not hidden; the design stalls for the rest.
const MOST_FETCH_LATENCY: u32 = 240;

impl Ddr {
    pub fn word_bytes(&self) -> u32 {
        self.data_bits / 8
    }

    /// The beats of the longest burst that the adapters make.
    pub fn burst_beats(&self) -> u32 {
        self.max_burst.min(16)
    }

    /// The cycles from a scattered read's request until its word can be taken, on a bus that is
    /// otherwise free.
    pub fn fetch_latency(&self) -> u32 {
        (self.latency + FETCH_OVERHEAD).min(MOST_FETCH_LATENCY)
    }

    /// How many bursts a bundle has on their way in each direction, and how many words one adapter
    /// of scattered reads.
    pub fn in_flight(&self) -> u32 {
        (self.fetch_latency() + 16).next_power_of_two()
    }

    /// The same for a read that may be held back first.
    pub fn gather_latency(&self) -> u32 {
        self.fetch_latency() + GATHER_PATIENCE
    }

    /// How many of those one adapter has on their way: one for each cycle of that, and a few more.
    pub fn gather_depth(&self) -> u32 {
        (self.gather_latency() + 4).next_power_of_two()
    }

    /// The bytes in steps of which a stream's takes move through a bus word.
    pub fn burst_unit(&self, bytes: u32, align: u32) -> u32 {
        1 << (bytes | align | self.word_bytes()).trailing_zeros()
    }
}

impl Device {
    /// `input_ps` is from a command to the block's registers, and `output_ps` from those to its
    /// data and status.
    pub fn axi_block(&self, adapter: AxiBlock) -> Cost {
        let (data, address) = self.ddr.map_or((32, 32), |ddr| (ddr.data_bits, ddr.address_bits));
        let word_address = address - (data / 8).ilog2();
        let lut_ps = self.logic.lut_ps;
        let logic = |lut, ff| Area { lut, ff, ..Area::default() };
        let owners = |adapters: u32| {
            self.queue(self.ddr.map_or(2, |ddr| ddr.in_flight()), levels(adapters, 2).max(1)).0
        };
        let (input_ps, output_ps, area) = match adapter {
            AxiBlock::Fetch { depth } => {
                let (words, read_ps) = self.queue(depth, data);
                (2 * lut_ps, read_ps, words + self.queue(depth, word_address).0 + logic(8, 7))
            }
            AxiBlock::BurstRead { bytes, align } => {
                let (words, read_ps) = self.queue(BURST_QUEUE_WORDS, data);
                let unit = self.ddr.map_or(1, |ddr| ddr.burst_unit(bytes, align));
                let select = self.mux(8 * bytes, data / 8 / unit);
                let straddling = (8 * (bytes - unit)).next_multiple_of(data);
                let area = words
                    + select.area
                    + logic(3 * word_address + 12, 2 * word_address + 11 + straddling);
                (self.adder_ps(address) + 2 * lut_ps, read_ps + select.input_ps, area)
            }
            AxiBlock::Rows { bytes, align, levels } => {
                let line = self.axi_block(AxiBlock::BurstRead { bytes, align });
                let offsets = self.queue(BURST_QUEUE_WORDS, (data / 8).ilog2()).0;
                // Each level has two counts, a pitch and an address; the row has two counts.
                let counting =
                    logic(levels * (2 * address + 48) + 80, levels * (address + 96) + 66);
                (2 * lut_ps, line.output_ps, line.area + offsets + counting)
            }
            AxiBlock::Scan { bytes, align } => {
                let line = self.axi_block(AxiBlock::BurstRead { bytes, align });
                let area = line.area + logic(2 * word_address + 24, word_address + 10);
                (line.input_ps, line.output_ps + lut_ps, area)
            }
            AxiBlock::Gather => {
                let depth = self.ddr.map_or(2, |ddr| ddr.gather_depth());
                let (words, read_ps) = self.queue(depth, data);
                let queues = words + self.queue(depth, word_address + 4).0 + self.queue(depth, 1).0;
                let same_word = self.comparator(word_address, false, false);
                let area = queues + same_word.area + logic(data + 20, data + word_address + 9);
                (same_word.input_ps + 2 * lut_ps, read_ps + lut_ps, area)
            }
            AxiBlock::Spill => {
                let same_word = self.comparator(word_address, false, false);
                let parked = data + data / 4 + word_address;
                (lut_ps, 0, same_word.area + logic(parked + word_address, parked + 1))
            }
            AxiBlock::Write => {
                let beats = self.queue(WRITE_QUEUE_WORDS, data + data / 8 + 1).0;
                let bursts = self.queue(WRITE_QUEUE_WORDS, word_address + 4).0;
                let same_word = self.comparator(word_address, false, false);
                let area = beats
                    + bursts
                    + same_word.area
                    + logic(data / 4 + 38, data + data / 8 + word_address + 15);
                (same_word.input_ps + 2 * lut_ps, lut_ps, area)
            }
            AxiBlock::Reads { adapters } => (
                0,
                0,
                self.mux(word_address + 5, adapters).area
                    + owners(adapters)
                    + logic(7 * adapters, levels(adapters, 2)),
            ),
            AxiBlock::Writes { adapters } => {
                let select = self.mux(word_address + 5 + data + data / 8, adapters).area;
                (
                    0,
                    0,
                    select + owners(adapters) + logic(10 * adapters + 2, 2 + levels(adapters, 2)),
                )
            }
            AxiBlock::Overlap { own, others } => {
                let block = address - 7;
                let comparators = others * (own + 1) + if own > 1 { own } else { 0 };
                (
                    0,
                    0,
                    self.comparator(block, true, false).area * comparators
                        + logic(others, block + 1),
                )
            }
            AxiBlock::Control { bits } => (lut_ps, 0, logic(40 + bits / 2, 50 + bits)),
        };
        let internal_ps = self.adder_ps(word_address) + 3 * lut_ps;
        Cost { latency: 1, interval: 1, input_ps, internal_ps, output_ps, area, ..Cost::default() }
    }

    /// `gatelens_fifo`: its area, and the delay of its head.
    fn queue(&self, depth: u32, width: u32) -> (Area, u32) {
        let shape = RamShape {
            kind: RamKind::Lut,
            words: depth.into(),
            word_bits: width,
            ports: 1,
            write_ports: 1,
            byte_enables: false,
        };
        let (memory, read_ps) = self.lut_memory(shape);
        // Of every four LUTs one serves the write address; and at half its depth, a LUT holds two
        // bits of a word.
        let half_deep = self.is_half_deep(depth.into());
        let memory = Area { lut: 4 * memory.lut.div_ceil(if half_deep { 6 } else { 3 }), ..memory };
        // Synthesis gives the RAM a copy of the read pointer.
        let pointer = depth.max(2).ilog2() + 1;
        (memory + Area::luts(pointer + 2) + Area::flip_flops(3 * pointer - 1), read_ps)
    }
}
