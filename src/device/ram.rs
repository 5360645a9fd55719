//! On-chip memories: which kind suits a size, what ports it has, and how many blocks it takes.

use super::part::{BlockRam, LutRam};
use super::{Area, Cost, Device, Family, RamKind, RamPorts, RamShape, block_mapping};

/// Vitis HLS keeps arrays up to this size out of block RAM.
const MOST_LUT_RAM_BITS: u64 = 1024;
/// A buffer goes to UltraRAM once it fills this many of those blocks.
const FEWEST_ULTRA_BLOCKS: u64 = 4;
/// LUTs that hold two bits of a word are used in groups of this many.
const LUTS_IN_A_SLICE: u32 = 4;

impl Device {
    pub fn has(&self, kind: RamKind) -> bool {
        match kind {
            RamKind::Lut => self.lut_ram.is_some(),
            RamKind::Block => self.block_ram.count > 0,
            RamKind::Ultra => self.capacity.uram > 0,
        }
    }

    pub fn ram_kind_for(&self, words: u64, word_bits: u32) -> RamKind {
        let bits = words.saturating_mul(word_bits.into());
        // A few very wide words would take many blocks side by side, and leave each nearly empty.
        let is_shallow = |ram: &LutRam| words <= ram.words.into() && word_bits > u64::BITS;
        if self.lut_ram.as_ref().is_some_and(|ram| bits <= MOST_LUT_RAM_BITS || is_shallow(ram)) {
            return RamKind::Lut;
        }
        // Narrow words waste most of an UltraRAM, whose shape is fixed.
        let suits = |ultra: &BlockRam| {
            bits >= FEWEST_ULTRA_BLOCKS * data_bits(ultra) && word_bits >= ultra.widest_bits() / 3
        };
        if self.has(RamKind::Ultra) && self.ultra_ram.as_ref().is_some_and(suits) {
            RamKind::Ultra
        } else {
            RamKind::Block
        }
    }

    pub fn ram_ports(&self, kind: RamKind) -> RamPorts {
        match self.blocks_of(kind) {
            None => RamPorts { total: 2, writing: 1, shared: true },
            Some(ram) if ram.shapes.is_empty() => RamPorts { total: 2, writing: 1, shared: false },
            Some(_) => RamPorts { total: 2, writing: 2, shared: true },
        }
    }

    /// The data that one block of `Area::bram18` holds, without parity bits.
    pub fn block_bytes(&self) -> u64 {
        data_bits(&self.block_ram) / 8
    }

    /// What such a block is called: `BRAM18` for one of 18 Kb.
    pub fn block_name(&self) -> &str {
        &self.block_name
    }

    pub fn ram(&self, shape: RamShape) -> Cost {
        self.partly_read_ram(shape, shape.word_bits)
    }

    /// Only the lowest `needed_bits` of each word are ever read.
    pub fn partly_read_ram(&self, whole: RamShape, needed_bits: u32) -> Cost {
        let shape = RamShape { word_bits: whole.word_bits.min(needed_bits), ..whole };
        let cost = Cost { latency: 1, interval: 1, ..Cost::default() };
        let Some(ram) = self.blocks_of(shape.kind) else {
            let (mut area, read_ps) = self.lut_memory(shape);
            // At half its depth, a LUT holds two bits of a word.
            if shape.write_ports > 0 && self.is_half_deep(shape.words) {
                area.lut = area.lut.div_ceil(2).next_multiple_of(LUTS_IN_A_SLICE);
            }
            return Cost {
                input_ps: read_ps,
                area: area + Area::flip_flops(shape.word_bits) * shape.ports,
                ..cost
            };
        };
        let (rows, columns) = arrange(ram, shape);
        let select = self.mux(shape.word_bits, rows);
        // The delays are those of the plain grid, which synthesis may cut up to save blocks.
        let is_paired = shape.kind == RamKind::Block
            && matches!(self.family, Some(Family::Xc7 | Family::Xcup))
            && !ram.shapes.is_empty();
        let (blocks, slices) =
            match block_mapping::map(ram, whole, needed_bits).filter(|_| is_paired) {
                Some(mapping) => (mapping.blocks, mapping.slices),
                None => (rows.saturating_mul(columns), rows),
            };
        let mut area = self.mux(shape.word_bits, slices).area * shape.ports
            + Area::luts(slices - 1) * shape.write_ports;
        *(if shape.kind == RamKind::Ultra { &mut area.uram } else { &mut area.bram18 }) = blocks;
        let decode_ps = if rows > 1 { self.logic.lut_ps } else { 0 };
        Cost {
            input_ps: ram.setup_ps + decode_ps,
            output_ps: ram.output_ps + select.input_ps,
            area,
            ..cost
        }
    }

    /// The area of a memory in LUTs, without a register at its output, and the delay of reading it.
    pub(super) fn lut_memory(&self, shape: RamShape) -> (Area, u32) {
        let words = u32::try_from(shape.words).unwrap_or(u32::MAX);
        let (per_lut, lut_ps, storage) = match &self.lut_ram {
            _ if shape.write_ports == 0 => {
                (1 << self.logic.lut_inputs, self.logic.lut_ps, Area::default())
            }
            Some(ram) => (ram.words, ram.setup_ps, Area::default()),
            None => (1, 0, Area::flip_flops(shape.word_bits) * words + Area::luts(words)),
        };
        let rows = words.div_ceil(per_lut);
        let select = self.mux(shape.word_bits, rows);
        let cells = if per_lut > 1 { Area::luts(shape.word_bits) * rows } else { Area::default() };
        (storage + (cells + select.area) * shape.ports, lut_ps + select.input_ps)
    }

    pub(super) fn is_half_deep(&self, words: u64) -> bool {
        self.lut_ram.as_ref().is_some_and(|ram| words <= u64::from(ram.words / 2))
    }

    fn blocks_of(&self, kind: RamKind) -> Option<&BlockRam> {
        match kind {
            RamKind::Lut => None,
            RamKind::Block => Some(&self.block_ram),
            RamKind::Ultra => Some(self.ultra_ram.as_ref().unwrap_or(&self.block_ram)),
        }
    }
}

/// The rows and columns of the grid with the fewest blocks that holds `shape`.
fn arrange(ram: &BlockRam, shape: RamShape) -> (u32, u32) {
    let simple_will_do = shape.ports <= 1 || ram.shapes.is_empty();
    let simple = if simple_will_do { ram.simple_shapes.as_slice() } else { &[] };
    // Without true dual ports, each further reader of a ROM has a copy of its own.
    let copies = if ram.shapes.is_empty() {
        shape.ports.saturating_sub(shape.write_ports).max(1)
    } else {
        1
    };
    let grids = ram.shapes.iter().chain(simple).map(|&(words, bits)| {
        let bits = if shape.byte_enables { without_parity(bits) } else { bits };
        let rows = u32::try_from(shape.words.div_ceil(words.into())).unwrap_or(u32::MAX);
        (rows.max(1), shape.word_bits.div_ceil(bits) * copies)
    });
    grids
        .min_by_key(|&(rows, columns)| (u64::from(rows) * u64::from(columns), rows))
        .unwrap_or((1, 1))
}

fn data_bits(ram: &BlockRam) -> u64 {
    ram.all_shapes()
        .map(|(words, bits)| u64::from(words) * u64::from(without_parity(bits)))
        .max()
        .unwrap_or(0)
}

fn without_parity(bits: u32) -> u32 {
    if bits.is_multiple_of(9) { bits / 9 * 8 } else { bits }
}
