//! The simulator's inner loop: what each step computes.

use super::code::{Step, StepKind};
use super::ddr::Ddr;
use super::state::State;
use crate::bits::Bits;
use crate::float;
use crate::transform::ir::evaluate::{evaluate, evaluate_bits};
use crate::transform::ir::operator::Operator;

/// Runs a stage for the iteration in `frame`; the iteration after it has `next_frame`.
#[inline(always)]
pub fn run(steps: &[Step], state: &mut State, frame: u32, next_frame: u32) {
    let State { values, ram, ddr, fifos, .. } = state;
    let (values, ram) = (&mut values[..], &ram[..]);
    for step in steps {
        let (a, b) = (step.a.read(values, frame), step.b.read(values, frame));
        values[step.to.at(frame)] = match &step.kind {
            StepKind::Add => a.wrapping_add(b),
            StepKind::Sub => a.wrapping_sub(b),
            StepKind::Mul => a.wrapping_mul(b),
            StepKind::And => a & b,
            StepKind::Or => a | b,
            StepKind::Xor => a ^ b,
            StepKind::Shl => a.unbounded_shl(b.min(64) as u32),
            StepKind::LShr => a.unbounded_shr(b.min(64) as u32),
            StepKind::AShr => (a as i64 >> b.min(63)) as u64,
            StepKind::Eq => (a == b).into(),
            StepKind::Ne => (a != b).into(),
            StepKind::ULt => (a < b).into(),
            StepKind::ULe => (a <= b).into(),
            StepKind::SLt => ((a as i64) < b as i64).into(),
            StepKind::SLe => (a as i64 <= b as i64).into(),
            StepKind::Select(condition) => {
                std::hint::select_unpredictable(condition.read(values, frame) != 0, a, b)
            }
            StepKind::Load { base } => ram[base + (a * b) as usize],
            StepKind::Float(operation) => float::evaluate(*operation, a, b),
            StepKind::NudgedFloat(operation, nudge) => nudge.evaluate(*operation, a, b),
            StepKind::Divide(operator) => evaluate(*operator, &[a.into(), b.into()], 64, 64) as u64,
            &StepKind::Head(channel, limb) => fifos[channel].head(limb),
            &StepKind::Level(channel) => fifos[channel].level.into(),
            &StepKind::IsFull(channel) => fifos[channel].is_full().into(),
            &StepKind::InCopy { handover, is_far } => a + b * fifos[handover].slot(is_far),
            StepKind::Carry => {
                if b != 0 {
                    values[step.to.at(next_frame)] = a;
                }
                continue;
            }
            StepKind::Peek { .. }
            | StepKind::Double(_)
            | StepKind::Wide { .. }
            | StepKind::ShiftWords { .. } => {
                run_wide(step, values, ddr, frame);
                continue;
            }
        };
    }
}

#[inline(never)]
fn run_wide(step: &Step, values: &mut [u64], ddr: &Ddr, frame: u32) {
    let (to, from) = (step.to.at(frame), step.a.word as usize);
    match step.kind {
        StepKind::Peek { adapter, words } => {
            ddr.peek(adapter, &mut values[to..to + words as usize]);
        }
        StepKind::Double(operator) => {
            let two_words = |at: usize| u128::from(values[at + 1]) << 64 | u128::from(values[at]);
            let result = evaluate(operator, &[from, step.b.word as usize].map(two_words), 128, 128);
            values[to..to + 2].copy_from_slice(&[result as u64, (result >> 64) as u64]);
        }
        StepKind::Wide { operator: operator @ (Operator::Add | Operator::Sub), words } => {
            // `a - b` is `a + !b + 1`.
            let flips = if operator == Operator::Sub { u64::MAX } else { 0 };
            let mut carry = u128::from(flips & 1);
            for index in 0..words as usize {
                let b = values[step.b.word as usize + index] ^ flips;
                let sum = u128::from(values[from + index]) + u128::from(b) + carry;
                values[to + index] = sum as u64;
                carry = sum >> 64;
            }
        }
        StepKind::Wide { operator, words } => {
            let width = 64 * words;
            let a = Bits::from_limbs(&values[from..], width);
            let b = Bits::from_limbs(&values[step.b.word as usize..], width);
            let result = evaluate_bits(operator, &[&a, &b], width, width);
            for (word, limb) in values[to..].iter_mut().zip(result.limbs(width)) {
                *word = limb;
            }
        }
        StepKind::ShiftWords { words, left } => {
            let amount = step.b.read(values, frame).min(64 * u64::from(words)) as i64;
            for index in 0..words as usize {
                let first_bit = 64 * index as i64 + if left { -amount } else { amount };
                let word = |at: i64| {
                    if (0..words.into()).contains(&at) { values[from + at as usize] } else { 0 }
                };
                let both =
                    u128::from(word(first_bit >> 6)) | u128::from(word((first_bit >> 6) + 1)) << 64;
                values[to + index] = (both >> (first_bit & 63)) as u64;
            }
        }
        _ => unreachable!("a step on single words"),
    }
}
