//! Delay and area of what is built from LUTs, carry chains and flip-flops alone.

use super::part::Curve;
use super::{Area, Cost, Device, combinational};

/// Synthesis leaves shorter delay lines in flip-flops.
const SHORTEST_SHIFT_REGISTER: u32 = 3;
const WIDEST_SHIFTER_ON_CURVE: u32 = 128;

impl Device {
    pub fn lut_inputs(&self) -> u32 {
        self.logic.lut_inputs
    }

    /// Beside six-input LUTs, the carry chain forms a sum's bits too.
    pub fn carry_chain_sums(&self) -> bool {
        self.fits_one_lut(6)
    }

    /// A delay line of `depth` registers with no taps between them.
    pub fn registers(&self, width: u32, depth: u32) -> Area {
        match self.logic.shift_register_depth {
            Some(held) if depth >= SHORTEST_SHIFT_REGISTER => {
                Area::luts(width) * depth.div_ceil(held)
            }
            _ => Area::flip_flops(width) * depth,
        }
    }

    /// A curve's delay without the register's share of it.
    pub(super) fn logic_ps(&self, curve: &Curve, width: u32) -> u32 {
        curve.at(width).saturating_sub(self.logic.register_ps).max(self.logic.lut_ps)
    }

    pub(super) fn adder_ps(&self, width: u32) -> u32 {
        if self.fits_one_lut(2 * width) {
            self.logic.lut_ps
        } else {
            self.logic_ps(&self.logic.adder_ps, width)
        }
    }

    /// Where the carry chain forms the sum, a constant leaves the LUTs nothing to do.
    pub(super) fn adder(&self, width: u32, constant: bool) -> Cost {
        combinational(
            self.adder_ps(width),
            Area::luts(if constant && self.carry_chain_sums() { 1 } else { width }),
        )
    }

    pub(super) fn comparator(&self, width: u32, ordered: bool, constant: bool) -> Cost {
        let inputs = if constant { width } else { 2 * width };
        let by_carry_chain = self.logic_ps(&self.logic.comparator_ps, width);
        if ordered && !self.fits_one_lut(inputs) {
            return combinational(
                by_carry_chain,
                Area::luts(inputs.div_ceil(self.logic.lut_inputs - 2)),
            );
        }
        let tree = self.reduction(inputs);
        // The reference figure is for any comparison of two variables, so equality may not undercut
        // it.
        let floor =
            if constant || self.logic.lut_inputs < 6 || width < 16 { 0 } else { by_carry_chain };
        combinational(tree.input_ps.max(floor), tree.area)
    }

    /// A tree of LUTs that folds `inputs` bits into one.
    pub(super) fn reduction(&self, inputs: u32) -> Cost {
        let luts = inputs.saturating_sub(1).div_ceil(self.logic.lut_inputs - 1);
        combinational(
            levels(inputs, self.logic.lut_inputs).max(1) * self.logic.lut_ps,
            Area::luts(luts),
        )
    }

    pub(super) fn shifter(&self, width: u32, steps: u32) -> Cost {
        let full_steps = levels(width, 2).max(1);
        // Any bits of the amount above those only clear the result.
        let steps = steps.clamp(1, full_steps + 1);
        // The curve is a straight line, but each doubling of the width adds only one more row.
        let on_curve = |width: u32| self.logic_ps(&self.logic.shifter_ps, width);
        let doublings = full_steps.saturating_sub(WIDEST_SHIFTER_ON_CURVE.ilog2());
        let row_ps = on_curve(WIDEST_SHIFTER_ON_CURVE) - on_curve(WIDEST_SHIFTER_ON_CURVE / 2);
        let full_ps = on_curve(width.min(WIDEST_SHIFTER_ON_CURVE)) + doublings * row_ps;
        let delay_ps = (full_ps * steps / full_steps).max(self.logic.lut_ps);
        combinational(
            delay_ps,
            Area::luts(width) * steps.div_ceil(self.mux_inputs_per_lut().ilog2()),
        )
    }

    pub(super) fn mux(&self, width: u32, inputs: u32) -> Cost {
        let per_lut = self.mux_inputs_per_lut();
        let luts = inputs.saturating_sub(1).div_ceil(per_lut - 1);
        combinational(levels(inputs, per_lut) * self.logic.lut_ps, Area::luts(width) * luts)
    }

    /// Four data inputs and their two selects fill a six-input LUT.
    fn mux_inputs_per_lut(&self) -> u32 {
        if self.fits_one_lut(6) { 4 } else { 2 }
    }

    fn fits_one_lut(&self, inputs: u32) -> bool {
        inputs <= self.logic.lut_inputs
    }
}

/// The depth of a tree with `leaves` leaves, whose nodes have `fan_in` inputs.
pub(super) fn levels(leaves: u32, fan_in: u32) -> u32 {
    if leaves <= 1 { 0 } else { (leaves - 1).ilog(fan_in) + 1 }
}
