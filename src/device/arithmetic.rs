//! Integer multipliers and dividers: the costs of `gatelens_multiplier` and `gatelens_divider`.

use super::logic::levels;
use super::part::Dsp;
use super::pipeline::Pipeline;
use super::{Area, Cost, Device, combinational};

/// Synthesis builds products with fewer bits than this from LUTs.
const NARROWEST_DSP_PRODUCT: u32 = 9;
/// A divider for a wider divisor than this subtracts in pieces, if the clock asks for that.
const WIDEST_PLAIN_DIVISOR: u32 = 128;
const PIECE_BITS: u32 = 64;

impl Device {
    pub(super) fn multiplier(
        &self,
        a: u32,
        b: u32,
        result: u32,
        signed: bool,
        clock_ps: u32,
    ) -> Cost {
        let whole = self.product(a, b, result, signed);
        let one_level = a.min(b) == 1;
        if one_level || self.register_ps() + self.logic.lut_ps + whole.input_ps <= clock_ps {
            return whole;
        }
        let mut pipeline = Pipeline::new(self, clock_ps, a + b);
        self.multiplier_steps(&mut pipeline, a, b, result, 0);
        pipeline.finish()
    }

    /// One step for the partial products, then one for each level of the tree that adds them.
    /// `beside` is the bits that travel along with them.
    pub(super) fn multiplier_steps(
        &self,
        pipeline: &mut Pipeline,
        a: u32,
        b: u32,
        result: u32,
        beside: u32,
    ) {
        let tile = self.tile(a, b);
        pipeline.set_tile(tile);
        // Each term is a range of the result's bits.
        let mut terms = Vec::new();
        let mut products = combinational(0, Area::default());
        for b_low in (0..b.min(result)).step_by(tile.1 as usize) {
            for a_low in (0..a.min(result - b_low)).step_by(tile.0 as usize) {
                let (a_bits, b_bits, low) =
                    (tile.0.min(a - a_low), tile.1.min(b - b_low), a_low + b_low);
                let product = self.product(a_bits, b_bits, result - low, false);
                products = combinational(
                    products.input_ps.max(product.input_ps),
                    products.area + product.area,
                );
                terms.push(low..result.min(low + a_bits + b_bits));
            }
        }
        let bits = |terms: &[std::ops::Range<u32>]| {
            terms.iter().map(|term| term.end - term.start).sum::<u32>()
        };
        match &self.dsp {
            Some(dsp) if !pipeline.fits(products.input_ps) => {
                pipeline.cut();
                pipeline.step(
                    dsp.registered_ps.saturating_sub(self.register_ps()).max(1),
                    products.area,
                    beside,
                );
                pipeline.cut();
            }
            // A register straight after a DSP block is the block's own.
            Some(_) => pipeline.step(products.input_ps, products.area, beside),
            None => pipeline.step(products.input_ps, products.area, bits(&terms) + beside),
        }
        while terms.len() > 1 {
            let (mut widest, mut luts) = (0, 0);
            let mut sums = Vec::new();
            for pair in terms.chunks(2) {
                let (first, last) = (&pair[0], &pair[pair.len() - 1]);
                let end = result.min(first.end.max(last.end) + pair.len() as u32 - 1);
                if pair.len() == 2 {
                    widest = widest.max(end - first.start.max(last.start));
                    luts += first.end.min(last.end).saturating_sub(first.start.max(last.start));
                }
                sums.push(first.start.min(last.start)..end);
            }
            terms = sums;
            pipeline.step(self.adder_ps(widest), Area::luts(luts), bits(&terms) + beside);
        }
    }

    /// The bits of `a` and of `b` in one partial product: what a DSP block takes, or else two rows
    /// of LUTs.
    fn tile(&self, a: u32, b: u32) -> (u32, u32) {
        let (wide, narrow) = self
            .dsp
            .as_ref()
            .map_or((a.max(b), 2), |dsp| (dsp.operand_bits.0 - 1, dsp.operand_bits.1 - 1));
        if a >= b { (wide, narrow) } else { (narrow, wide) }
    }

    pub fn product_area(&self, a: u32, b: u32, result: u32, signed: bool) -> Area {
        self.product(a, b, result, signed).area
    }

    /// A plain `a * b`, as synthesis builds it.
    fn product(&self, a: u32, b: u32, result: u32, signed: bool) -> Cost {
        let result = result.min(a + b);
        let (wide, narrow) = (a.max(b).min(result), a.min(b).min(result));
        match &self.dsp {
            Some(dsp) if narrow > 1 && result >= NARROWEST_DSP_PRODUCT => {
                let sign = u32::from(!signed);
                let area = dsp_area(dsp, wide + sign, narrow + sign, result);
                let block_bits = dsp.operand_bits.1 - 2;
                let width = if area.dsp == 1 {
                    block_bits
                } else {
                    ((wide + narrow) / 2).max(block_bits * 3 / 2)
                };
                combinational(self.logic_ps(&dsp.multiplier_ps, width), area)
            }
            _ => {
                // Rows of ANDs, carry-save adders that turn three rows into two, and one carry
                // chain.
                let ands: u32 = (0..narrow).map(|row| wide.min(result - row)).sum();
                let (mut rows, mut depth) = (narrow, 1);
                while rows > 2 {
                    (rows, depth) = (rows - rows / 3, depth + 1);
                }
                let chain_ps = if narrow > 1 { self.adder_ps(result) } else { 0 };
                let luts = if narrow > 2 { ands * 5 / 2 } else { ands + (narrow - 1) * wide };
                combinational(depth * self.logic.lut_ps + chain_ps, Area::luts(luts))
            }
        }
    }

    pub(super) fn divider(
        &self,
        dividend: u32,
        divisor: u32,
        signed: bool,
        iterative: bool,
        clock_ps: u32,
    ) -> Cost {
        let both = dividend + divisor;
        let mut pipeline = Pipeline::new(self, clock_ps, both);
        let (negate_ps, negate_luts) =
            if signed { (self.adder_ps(dividend.max(divisor)), both) } else { (0, 0) };
        let signs = 2 * u32::from(signed);
        let state = both + divisor + signs;
        pipeline.step(negate_ps, Area::luts(negate_luts), if iterative { 0 } else { both + signs });
        let mut digit_ps = self.digit_ps(divisor + 1);
        let mut digit_area = self.digit_area(divisor);
        let is_in_pieces =
            divisor > WIDEST_PLAIN_DIVISOR && !pipeline.fits(digit_ps + self.load_ps(iterative));
        if is_in_pieces {
            // The pieces twice over, an adder for their borrows, an xor, and the choice of each.
            let pieces = (divisor + 2).div_ceil(PIECE_BITS);
            digit_ps = self.digit_ps(PIECE_BITS) + self.adder_ps(pieces) + 2 * self.logic.lut_ps;
            digit_area = digit_area * 2;
        }
        let cycles = pipeline.recurrence(dividend, digit_ps + self.load_ps(iterative));
        pipeline.add_area(if iterative {
            digit_area * pipeline.digits_per_cycle() + Area::luts(both) + Area::flip_flops(state)
        } else {
            // The dividend's and the quotient's bits only wait, in delay lines.
            let waiting = self.registers(dividend + signs, cycles);
            digit_area * dividend + Area::flip_flops(2 * divisor) * cycles + waiting
        });
        pipeline.step(negate_ps, Area::luts(negate_luts), both);
        let mut cost = pipeline.finish();
        cost.layout.piece_bits = is_in_pieces.then_some(PIECE_BITS);
        Cost { interval: if iterative { cost.latency } else { 1 }, ..cost }
    }

    /// One digit of a quotient or root: a trial subtraction, and the choice whether to keep it.
    pub(super) fn digit_ps(&self, width: u32) -> u32 {
        self.adder_ps(width) + self.logic.lut_ps
    }

    pub(super) fn digit_area(&self, width: u32) -> Area {
        Area::luts(2 * width)
    }

    /// The choice between new operands and the last round shares a LUT with a digit's own, if the
    /// LUT has room.
    fn load_ps(&self, iterative: bool) -> u32 {
        if iterative { (levels(5, self.logic.lut_inputs) - 1) * self.logic.lut_ps } else { 0 }
    }
}

/// Cuts a signed product into DSP blocks as Yosys's `mul2dsp` does: slices one bit narrower than
/// the block's narrow operand, until what is left fits.
fn dsp_area(dsp: &Dsp, wide: u32, narrow: u32, result: u32) -> Area {
    let slice = dsp.operand_bits.1 - 1;
    let slices = |bits: u32, most: u32| {
        (0..=bits.saturating_sub(most).div_ceil(slice)).map(move |index| index * slice)
    };
    let mut area = Area::default();
    for (column, wide_low) in slices(wide, dsp.operand_bits.0).enumerate() {
        let blocks =
            slices(narrow, dsp.operand_bits.1).filter(|narrow_low| wide_low + narrow_low < result);
        area.dsp += blocks.count() as u32;
        if column > 0 {
            area.lut += result.saturating_sub(wide_low).min(narrow + slice);
        }
    }
    area
}
