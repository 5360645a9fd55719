//! How many blocks synthesis takes for a RAM, after Yosys's `memory_libmap`.
//!
//! It tries each shape of block. A RAM that is deeper than the shape is cut into *slices*, which lie
//! side by side in the blocks, and a multiplexer picks one. The cheapest in blocks and multiplexers
//! wins. So 3,072 words of 12 bits, if never written, take two blocks of 1,024 by 18: three slices
//! of 12 bits fill their 36.

use super::RamShape;
use super::part::BlockRam;

/// In halves of Yosys's own unit, in which one input of one bit of a multiplexer costs a half.
const BLOCK_COST: u64 = 256;
const CELL_COST: u64 = 2;
/// The bits that one write enable covers, with the parity bit.
const BYTE_BITS: u32 = 9;

pub(super) struct Mapping {
    pub blocks: u32,
    pub slices: u32,
}

/// One block, or several that are one cell to synthesis.
#[derive(Clone, Copy)]
struct Cell {
    words: u32,
    bits: u32,
    blocks: u32,
}

/// For AMD's parts, in which two neighbouring blocks can be one of twice the depth or width.
/// A cell that has none of the lowest `needed_bits` of a word is dropped, after the choice.
pub(super) fn map(ram: &BlockRam, shape: RamShape, needed_bits: u32) -> Option<Mapping> {
    let simple = if shape.ports <= 1 { ram.simple_shapes.as_slice() } else { &[] };
    let mut cells = Vec::new();
    for &(words, bits) in ram.shapes.iter().chain(simple) {
        cells.push(Cell { words, bits, blocks: 1 });
        cells.push(Cell { words: 2 * words, bits, blocks: 2 });
        if bits >= BYTE_BITS {
            cells.push(Cell { words, bits: 2 * bits, blocks: 2 });
        }
    }
    let grids = cells.into_iter().map(|cell| Grid::new(cell, shape));
    let best = grids.min_by_key(|grid| grid.cost(shape))?;
    let blocks = best.cells_for(needed_bits.min(shape.word_bits)) * u64::from(best.cell.blocks);
    Some(Mapping { blocks: u32::try_from(blocks).unwrap_or(u32::MAX), slices: best.slices as u32 })
}

/// A RAM in cells of one kind.
struct Grid {
    cell: Cell,
    slices: u64,
    /// A *lane* is what is written at once: a byte, or else the word.
    lane_bits: u32,
    /// With the padding that keeps two lanes from sharing a write enable.
    lane_pitch: u32,
    lanes: u32,
}

impl Grid {
    fn new(cell: Cell, shape: RamShape) -> Self {
        let lane_bits = if shape.byte_enables { 8 } else { shape.word_bits.max(1) };
        let granule = if shape.write_ports == 0 { 1 } else { cell.bits.min(BYTE_BITS) };
        Self {
            cell,
            slices: shape.words.div_ceil(cell.words.into()).clamp(1, u32::MAX.into()),
            lane_bits,
            lane_pitch: lane_bits.next_multiple_of(granule),
            lanes: shape.word_bits.div_ceil(lane_bits),
        }
    }

    fn slice_bits(&self) -> u64 {
        u64::from(self.lanes * self.lane_pitch)
    }

    fn all_cells(&self) -> u64 {
        (self.slices * self.slice_bits()).div_ceil(self.cell.bits.into())
    }

    fn cost(&self, shape: RamShape) -> u64 {
        let reading = (self.slices - 1) * u64::from(shape.word_bits * shape.ports);
        let enables = self.slices * u64::from(self.lanes * shape.write_ports);
        let writing = if self.slices > 1 { enables } else { 0 };
        let of_cell = BLOCK_COST * u64::from(self.cell.blocks) + CELL_COST;
        of_cell.saturating_mul(self.all_cells()).saturating_add(reading + writing)
    }

    /// Those that hold any of the lowest `bits` of a word.
    fn cells_for(&self, bits: u32) -> u64 {
        let used = u64::from(bits / self.lane_bits * self.lane_pitch + bits % self.lane_bits);
        let cell_bits = u64::from(self.cell.bits);
        if used >= self.slice_bits() {
            return self.all_cells();
        }
        let mut cells = 0;
        let mut first_uncounted = 0;
        for start in (0..self.slices).map(|slice| slice * self.slice_bits()) {
            let end = (start + used).div_ceil(cell_bits);
            cells += end - first_uncounted.max(start / cell_bits);
            first_uncounted = end;
        }
        cells
    }
}

#[cfg(test)]
mod tests {
    use crate::device::{Device, RamKind, RamShape};

    #[test]
    fn slices_of_a_rom_share_blocks_but_those_of_a_ram_keep_their_bytes() {
        let blocks = |write_ports| {
            let shape = RamShape {
                kind: RamKind::Block,
                words: 3072,
                word_bits: 12,
                ports: 1,
                write_ports,
                byte_enables: false,
            };
            Device::load("xc7z020").unwrap().ram(shape).area.bram18
        };
        assert_eq!((blocks(0), blocks(1)), (2, 3));
    }
}
