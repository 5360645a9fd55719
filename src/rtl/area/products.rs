//! The DSP blocks of a multiplier, given what is known of its factors' bits.
//!
//! Synthesis drops the zeros at both ends of a factor, and needs no block for one that is zero or a
//! power of two. That holds for each tile of a large multiplier, so a `double` times 0.5 takes none.

use super::gates::Signal;
use super::operators::{Word, is_constant};
use crate::device::{Area, Cost, Device, Unit};
use crate::float::{FloatOp, Format};

/// The area of any unit with these operands.
pub fn area(device: &Device, unit: Unit, cost: &Cost, operands: &[Word]) -> Area {
    let tile = cost.layout.tile;
    let dsp = match (unit, operands) {
        (Unit::Multiplier { result, signed, .. }, [a, b]) if cost.latency == 0 => {
            return product(device, a, b, result, signed);
        }
        (Unit::Multiplier { result, signed, .. }, [a, b]) => {
            blocks_of_tiles(device, tile, [a, b], result, signed)
        }
        (Unit::Float(FloatOp::Mul(format)), [a, b]) => {
            let [a, b] = [a, b].map(|number| significand(number, format));
            blocks_of_tiles(device, tile, [&a, &b], 2 * a.len() as u32, false)
        }
        _ => cost.area.dsp,
    };
    Area { dsp, ..cost.area }
}

/// The fraction, and above it a bit that is set if any of the exponent's is.
fn significand(number: &[Signal], format: Format) -> Word {
    let (fraction, rest) = number.split_at(format.fraction_bits() as usize);
    let exponent = &rest[..format.exponent_bits() as usize];
    // Any bit that is not constant will do to stand for an unknown one.
    let unknown = exponent.iter().copied().find(|bit| !bit.is_constant());
    let leading = if exponent.contains(&Signal::HIGH) { Some(Signal::HIGH) } else { unknown };
    fraction.iter().copied().chain([leading.unwrap_or(Signal::LOW)]).collect()
}

/// As in `gatelens_multiplier`.
fn blocks_of_tiles(
    device: &Device,
    tile: (u32, u32),
    [a, b]: [&[Signal]; 2],
    result: u32,
    signed: bool,
) -> u32 {
    let mut blocks = 0;
    for (b_low, b_tile) in tiles(b, tile.1, signed) {
        for (a_low, a_tile) in tiles(a, tile.0, signed) {
            let without_signs = (a_tile.len() + b_tile.len() - 2) as u32;
            let bits = result.saturating_sub(a_low + b_low).min(without_signs);
            blocks += product(device, &a_tile, &b_tile, bits, true).dsp;
        }
    }
    blocks
}

/// Each with the place of its lowest bit, and with a sign: the factor's own for the last, else zero.
fn tiles(factor: &[Signal], bits: u32, signed: bool) -> Vec<(u32, Word)> {
    let mut tiles = Vec::new();
    for (low, piece) in (0..).step_by(bits as usize).zip(factor.chunks(bits as usize)) {
        let is_last = low as usize + piece.len() == factor.len();
        let sign = if signed && is_last { piece[piece.len() - 1] } else { Signal::LOW };
        tiles.push((low, piece.iter().copied().chain([sign]).collect()));
    }
    tiles
}

fn product(device: &Device, a: &[Signal], b: &[Signal], result: u32, signed: bool) -> Area {
    if is_constant(a) && is_constant(b) {
        return Area::default();
    }
    let [a, b] = [a, b].map(|factor| Factor::trimmed(factor, signed));
    let result = result.saturating_sub(a.low_zeros + b.low_zeros);
    if a.only_shifts || b.only_shifts || result == 0 {
        return Area::default();
    }
    device.product_area(a.bits, b.bits, result, signed)
}

struct Factor {
    low_zeros: u32,
    /// Above those, and without what only extends it.
    bits: u32,
    /// It is zero or a power of two.
    only_shifts: bool,
}

impl Factor {
    fn trimmed(word: &[Signal], signed: bool) -> Self {
        let low_zeros = word.iter().take_while(|&&bit| bit == Signal::LOW).count();
        let mut rest = &word[low_zeros..];
        while let [.., below, top] = rest
            && *top == if signed { *below } else { Signal::LOW }
        {
            rest = &rest[..rest.len() - 1];
        }
        let only_shifts = matches!(rest, [] | [Signal::HIGH] | [Signal::HIGH, Signal::LOW]);
        Self { low_zeros: low_zeros as u32, bits: rest.len() as u32, only_shifts }
    }
}
