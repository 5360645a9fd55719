//! A loop's counters as sums: `start + step × iteration`.
//!
//! Most counters add a constant to themselves. The step of any other phi is found by taking its
//! next value apart, with the phi itself as a term. So the `k` of `out[k++]` in a nest with rows of
//! 10 steps by 10 in the outer loop, and a pointer with `row += width` has a step that is a sum.

use super::sums::{NoWrap, Sense, Sums};
use super::{Linear, MOST_TRIPS, Term};
use crate::transform::analysis::cfg::NaturalLoopId;
use crate::transform::analysis::counted::{Counter, counted, counter};
use crate::transform::analysis::fact::Interval;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, ValueId};

/// A phi in the header of one of the loops.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub natural: NaturalLoopId,
    /// The place of that loop among them.
    pub level: usize,
    pub start: ValueId,
    pub next: ValueId,
}

impl Sums<'_> {
    pub(super) fn expand_counter(&mut self, phi: ValueId, sense: Sense) -> Option<Linear> {
        let Carried { natural, start, .. } = self.carried(phi)?;
        let iteration = Linear::of_term(Term::Iteration(natural));
        if let Some(counter) = counter(self.function, self.cfg, natural, phi) {
            let sense = self.operand_sense(phi, sense, self.no_wrap_of(&counter))?;
            return Some(self.sum(start, sense).plus(&iteration, counter.step as i64));
        }
        let step = match self.step(phi, sense) {
            Some(step) if step.terms.is_empty() && !step.may_wrap => step.constant,
            _ => self.step_of_follower(phi)?,
        };
        Some(self.sum(start, sense).plus(&iteration, step))
    }

    /// The step of a pointer that is made anew from a counter for each next iteration, as in
    /// `p = a + ++i`. Its start must lie one step before the first that is made.
    fn step_of_follower(&self, phi: ValueId) -> Option<i64> {
        let Carried { natural, level, start, next } = self.carried(phi)?;
        if !matches!(self.function.inst(next), Inst::Pure(Operator::Offset, _)) {
            return None;
        }
        let mut own = self.of_counters_alone(level);
        let made = own.address(next);
        let step = made.factor_of(Term::Iteration(natural));
        let iteration = Linear::of_term(Term::Iteration(natural));
        let lead = made.plus(&own.address(start), -1).plus(&iteration, step.wrapping_neg());
        (lead == Linear::of_constant(step)).then_some(step)
    }

    pub(super) fn carried(&self, phi: ValueId) -> Option<Carried> {
        let block = self.cfg.block_of[phi]?;
        let level = self.loops.iter().position(|&at| self.cfg.loops[at].header == block)?;
        let natural = self.loops[level];
        let [(first_from, first), (second_from, second)] = self.function.incoming(phi)[..] else {
            return None;
        };
        let is_inside = |from| self.cfg.contains(natural, from);
        match (is_inside(first_from), is_inside(second_from)) {
            (false, true) => Some(Carried { natural, level, start: first, next: second }),
            (true, false) => Some(Carried { natural, level, start: second, next: first }),
            _ => None,
        }
    }

    /// What each iteration adds to a phi, if that is always the same.
    pub(super) fn step(&mut self, phi: ValueId, sense: Sense) -> Option<Linear> {
        let carried = self.carried(phi)?;
        let mut inside = self.within(carried.level + 1);
        let before = inside.sum(phi, sense);
        let after = inside.sum(carried.next, sense);
        self.steady_in(carried, after.plus(&before, -1))
    }

    /// A sum as it is at the end of an iteration of a phi's loop, if that is the same each time.
    pub(super) fn steady_in(&self, carried: Carried, mut sum: Linear) -> Option<Linear> {
        // By then the loops inside have come to their last iteration.
        for &inner in &self.loops[carried.level + 1..] {
            let factor = sum.factor_of(Term::Iteration(inner));
            if factor != 0 {
                let test = counted(self.function, self.cfg, inner).filter(|test| test.is_exact)?;
                let last = i64::try_from(test.constant_trips(self.function)? - 1).ok()?;
                sum = sum.plus(&Linear::of_term(Term::Iteration(inner)), factor.wrapping_neg());
                sum = sum.plus(&Linear::of_constant(last), factor);
            }
        }
        let moves = sum.factor_of(Term::Iteration(carried.natural)) != 0
            || sum.value_varying_in(self.function, self.cfg, carried.natural).is_some();
        if moves { None } else { Some(sum) }
    }

    /// The numbers that a loop's iterations may have, from the room that its counter has.
    pub(super) fn iterations(&self, natural: NaturalLoopId) -> Interval {
        let mut last = i128::from(MOST_TRIPS);
        if let Some(test) = counted(self.function, self.cfg, natural) {
            if let Some(trips) = test.constant_trips(self.function) {
                last = i128::from(trips) - 1;
            } else if self.no_wrap_of(&test.counter).signed {
                let Interval { min, max } = self.fact_anywhere(test.counter.phi).range();
                last = last.min((max - min) / test.counter.step.abs());
            }
        }
        Interval { min: 0, max: last }
    }

    pub fn no_wrap_of(&self, counter: &Counter) -> NoWrap {
        // A guard bounds the counter where it stands, but not in the iterations before.
        let range = self.fact_anywhere(counter.phi).range();
        let whole = Interval::of_width(self.function.width(counter.phi));
        NoWrap {
            signed: counter.no_signed_wrap || whole.contains(range.shifted(counter.step)),
            unsigned: counter.no_unsigned_wrap,
        }
    }
}
