//! The steps of each floating-point block, in the order in which its Verilog has them.

use super::logic::levels;
use super::pipeline::Pipeline;
use super::{Area, Cost, Device, combinational};
use crate::float::{FloatOp, Format};

/// The sign, and whether the result is NaN or infinite.
const FLAGS: u32 = 3;

impl Device {
    pub(super) fn float(&self, operation: FloatOp, clock_ps: u32) -> Cost {
        let block = |operand_bits| Block {
            device: self,
            pipeline: Pipeline::new(self, clock_ps, operand_bits),
        };
        match operation {
            FloatOp::Add(format) => block(2 * format.bits()).add(format),
            FloatOp::Mul(format) => block(2 * format.bits()).multiply(format),
            FloatOp::Div(format) => block(2 * format.bits()).divide(format),
            FloatOp::Sqrt(format) => block(format.bits()).square_root(format),
            FloatOp::Compare(format, _) => {
                let order = self.comparator(format.bits(), true, false);
                combinational(
                    order.input_ps + self.logic.lut_ps,
                    order.area + Area::luts(format.bits()),
                )
            }
            FloatOp::Convert { from, to, .. } => block(from.bits()).convert(from, to),
            FloatOp::FromInt { bits, signed, to, .. } => {
                block(bits).integer_to_float(bits, signed, to)
            }
            FloatOp::ToInt { from, bits, .. } => block(from.bits()).float_to_integer(from, bits),
        }
    }
}

struct Block<'a> {
    device: &'a Device,
    pipeline: Pipeline<'a>,
}

impl Block<'_> {
    fn add(mut self, format: Format) -> Cost {
        let (device, exponent) = (self.device, format.exponent_bits());
        let sum = precision(format) + 4;
        let both = 2 * format.bits();
        let order = device.comparator(format.bits(), true, false);
        self.pipeline.step(
            order.input_ps + self.luts_ps(1),
            order.area + Area::luts(both + format.bits() / 2),
            both + 2,
        );
        self.pipeline.step(
            self.luts_ps(1) + device.adder_ps(exponent),
            Area::luts(2 * exponent),
            both + 4,
        );
        self.sticky_shift(sum, 2 * sum + exponent);
        self.pipeline.step(device.adder_ps(sum), Area::luts(sum), sum + exponent + FLAGS);
        self.normalise(1, sum, exponent + 2, true);
        self.round(format, false)
    }

    fn multiply(mut self, format: Format) -> Cost {
        let (bits, exponent) = (precision(format), format.exponent_bits() + 2);
        self.unpack(2, format);
        // The exponents are added beside the product.
        self.pipeline.add_area(Area::luts(2 * exponent));
        self.device.multiplier_steps(
            &mut self.pipeline,
            bits,
            bits,
            2 * bits,
            2 * exponent + FLAGS,
        );
        self.pipeline.step(
            self.exponent_sum_ps(exponent),
            Area::default(),
            2 * bits + exponent + FLAGS,
        );
        self.normalise(1, 2 * bits, exponent, false);
        self.round(format, true)
    }

    fn divide(mut self, format: Format) -> Cost {
        let (bits, exponent) = (precision(format), format.exponent_bits() + 2);
        self.unpack(2, format);
        self.normalise(2, bits, exponent, false);
        let cycles = self.pipeline.recurrence(bits + 2, self.device.digit_ps(bits + 1));
        let registers = Area::flip_flops(bits * 5 / 2) * cycles
            + self.device.registers(exponent + FLAGS, cycles);
        self.pipeline.add_area(
            self.device.digit_area(bits) * (bits + 2) + registers + Area::luts(2 * exponent),
        );
        let delay_ps = self.device.adder_ps(exponent).max(self.device.reduction(bits).input_ps);
        self.pipeline.step(delay_ps, Area::luts(bits + exponent), bits + 2 + exponent + FLAGS);
        self.round(format, true)
    }

    fn square_root(mut self, format: Format) -> Cost {
        let (bits, exponent) = (precision(format), format.exponent_bits() + 2);
        self.unpack(1, format);
        self.normalise(1, bits, exponent, false);
        self.pipeline.step(
            self.device.adder_ps(exponent),
            Area::luts(bits + exponent),
            bits + exponent + FLAGS,
        );
        let cycles = self.pipeline.recurrence(bits + 1, self.device.digit_ps(bits + 3));
        let registers = Area::flip_flops(bits * 3 / 2) * cycles
            + self.device.registers(exponent + FLAGS, cycles);
        // The remainder grows by a bit with each digit, so the average digit is half as wide as the
        // last.
        self.pipeline.add_area(self.device.digit_area(bits / 2 + 2) * (bits + 1) + registers);
        let inexact = self.device.reduction(bits + 2);
        self.pipeline.step(inexact.input_ps, inexact.area, bits + 2 + exponent + FLAGS);
        self.round(format, false)
    }

    fn convert(mut self, from: Format, to: Format) -> Cost {
        let exponent = from.max(to).exponent_bits() + 2;
        self.unpack(1, from);
        self.pipeline.step(
            self.device.adder_ps(exponent),
            Area::luts(exponent),
            from.bits() + FLAGS + 2,
        );
        if to > from {
            self.normalise(1, precision(from), exponent, false);
        }
        self.round(to, to < from)
    }

    fn integer_to_float(mut self, bits: u32, signed: bool, to: Format) -> Cost {
        let (negate_ps, negate_luts) =
            if signed { (self.device.adder_ps(bits), bits) } else { (0, 0) };
        self.pipeline.step(negate_ps, Area::luts(negate_luts), bits + 1);
        self.normalise(1, bits, to.exponent_bits() + 2, false);
        self.round(to, false)
    }

    fn float_to_integer(mut self, from: Format, bits: u32) -> Cost {
        let (device, exponent) = (self.device, from.exponent_bits() + 3);
        self.unpack(1, from);
        self.pipeline.step(
            device.adder_ps(exponent),
            Area::luts(exponent),
            from.bits() + FLAGS + 3,
        );
        self.sticky_shift(bits.max(precision(from)) + 2, bits + 2 + FLAGS);
        self.pipeline.step(
            self.luts_ps(1) + device.adder_ps(bits + 2),
            Area::luts(bits),
            bits + 2 + FLAGS,
        );
        self.pipeline.step(self.luts_ps(2), Area::luts(bits), bits);
        self.pipeline.finish()
    }

    /// `gatelens_float_unpack`, for each operand. Its flags are slower than its leading one, but
    /// needed later.
    fn unpack(&mut self, operands: u32, format: Format) {
        let (exponent, all) =
            (self.device.reduction(format.exponent_bits()), self.device.reduction(format.bits()));
        self.pipeline.step(
            exponent.input_ps,
            all.area * 2 * operands,
            operands * (format.bits() + 1) + FLAGS,
        );
    }

    /// What the sum of two exponents takes, less the part of it that a subnormal's count of zeros
    /// hides.
    fn exponent_sum_ps(&self, exponent: u32) -> u32 {
        self.device.adder_ps(exponent).saturating_sub(self.leading_zeros_ps(2 * exponent))
    }

    /// `gatelens_float_normalise`: count the leading zeros, then shift them out.
    fn normalise(&mut self, copies: u32, width: u32, exponent: u32, bounded: bool) {
        let steps = levels(width, 2);
        let bound = u32::from(bounded);
        let count_ps = self.leading_zeros_ps(width) + self.luts_ps(bound);
        let live = copies * (width + exponent) + FLAGS;
        self.pipeline.step(
            count_ps,
            Area::luts(2 * width + bound * width) * copies,
            live + copies * steps,
        );
        let shift = self.device.shifter(width, steps);
        let shift_ps = shift.input_ps.max(self.device.adder_ps(exponent));
        self.pipeline.step(shift_ps, (shift.area + Area::luts(exponent)) * copies, live);
    }

    /// `gatelens_float_round`: shift a `tiny` result into the subnormals, decide, and increment.
    fn round(mut self, format: Format, tiny: bool) -> Cost {
        let (device, exponent) = (self.device, format.exponent_bits() + 2);
        let kept = precision(format) + 2;
        if tiny {
            self.pipeline.step(
                device.adder_ps(exponent),
                Area::luts(2 * exponent),
                kept + 2 * exponent + FLAGS,
            );
            self.sticky_shift(kept, kept + exponent + FLAGS);
        }
        self.pipeline.step(
            self.luts_ps(2),
            Area::luts(format.bits() + exponent),
            format.bits() + 1,
        );
        self.pipeline.step(device.adder_ps(format.bits()), Area::luts(1), format.bits());
        self.pipeline.finish()
    }

    /// `gatelens_sticky_shift`.
    fn sticky_shift(&mut self, width: u32, live_bits: u32) {
        let shift = self.device.shifter(width, levels(width, 2));
        self.pipeline.step(
            shift.input_ps + self.luts_ps(1),
            // A mask of the bits that fall out, and the tree that tells whether one is set.
            shift.area + Area::luts(3 * width),
            live_bits,
        );
    }

    fn leading_zeros_ps(&self, width: u32) -> u32 {
        self.luts_ps(1 + levels(width, self.device.logic.lut_inputs - 2))
    }

    fn luts_ps(&self, levels: u32) -> u32 {
        levels * self.device.logic.lut_ps
    }
}

fn precision(format: Format) -> u32 {
    format.fraction_bits() + 1
}
