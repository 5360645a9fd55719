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

#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub blocks: u32,
    pub slices: u32,
    cost: u64,
}

/// One block, or several that are one cell to synthesis.
#[derive(Clone, Copy)]
struct Cell {
    words: u32,
    bits: u32,
    blocks: u32,
}

/// For AMD's parts, in which two neighbouring blocks can be one of twice the depth or width.
pub(super) fn map(ram: &BlockRam, shape: RamShape) -> Option<Mapping> {
    let simple = if shape.ports <= 1 { ram.simple_shapes.as_slice() } else { &[] };
    let mut cells = Vec::new();
    for &(words, bits) in ram.shapes.iter().chain(simple) {
        cells.push(Cell { words, bits, blocks: 1 });
        cells.push(Cell { words: 2 * words, bits, blocks: 2 });
        if bits >= BYTE_BITS {
            cells.push(Cell { words, bits: 2 * bits, blocks: 2 });
        }
    }
    cells.into_iter().map(|cell| map_to(cell, shape)).min_by_key(|mapping| mapping.cost)
}

fn map_to(cell: Cell, shape: RamShape) -> Mapping {
    // What is written separately may not share a write enable.
    let (lanes, lane_bits) = match shape.byte_enables {
        true => (shape.word_bits.div_ceil(8), 8),
        false => (1, shape.word_bits),
    };
    let granule = if shape.write_ports == 0 { 1 } else { cell.bits.min(BYTE_BITS) };
    let slice_bits = u64::from(lanes * lane_bits.next_multiple_of(granule));
    let slices = shape.words.div_ceil(cell.words.into()).clamp(1, u32::MAX.into());
    let cells = (slices * slice_bits).div_ceil(cell.bits.into());

    let reading = (slices - 1) * u64::from(shape.word_bits * shape.ports);
    let writing = if slices > 1 { slices * u64::from(lanes * shape.write_ports) } else { 0 };
    let blocks = cells * u64::from(cell.blocks);
    Mapping {
        blocks: u32::try_from(blocks).unwrap_or(u32::MAX),
        slices: slices as u32,
        cost: BLOCK_COST * blocks + CELL_COST * cells + reading + writing,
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
