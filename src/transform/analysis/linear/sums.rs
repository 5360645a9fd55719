//! Takes a value apart into a [`Linear`] sum, by following its operands.
//!
//! The difficulty is wrapping. An address has 64 bits, but an index often has 32, and
//! `(long)(i + 1)` is `(long)i + 1` only if `i + 1` does not overflow. So each operand is asked for
//! in a [`Sense`], and an operation is taken apart only if a promise or a range shows that it is
//! exact in that sense. Whatever cannot be taken apart is a term of its own, which is always right.

use rustc_hash::FxHashMap;

use super::{Linear, Term};
use crate::bits::{mask, signed};
use crate::transform::analysis::cfg::{Cfg, NaturalLoopId};
use crate::transform::analysis::counted::counter;
use crate::transform::analysis::fact::{Fact, Facts, Interval, fact_of};
use crate::transform::analysis::guards::{Comparison, narrowed};
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Function, Inst, POINTER_BITS, ValueId};

/// Sums with more terms than this are not taken apart.
const MOST_TERMS: usize = 12;
const MOST_DEPTH: u32 = 64;

pub struct Sums<'a> {
    pub(super) function: &'a Function,
    pub(super) cfg: &'a Cfg,
    facts: &'a Facts,
    /// The loops whose counters are written as their start and their iteration number, outermost
    /// first.
    pub(super) loops: &'a [NaturalLoopId],
    /// The values of which more is known at the place that the sums are for.
    narrowed: FxHashMap<ValueId, Fact>,
    /// Whether 32-bit indices are taken apart even where they may wrap round.
    pub(super) wants_low_bits: bool,
    known: FxHashMap<(ValueId, Sense), Linear>,
    /// How many operands have been followed to reach the value in hand.
    depth: u32,
}

/// In which sense a sum must equal a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sense {
    /// In the value's own bits.
    Bits,
    Signed,
    Unsigned,
}

/// In which senses an operation is known not to wrap round.
#[derive(Clone, Copy)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl<'a> Sums<'a> {
    pub fn new(
        function: &'a Function,
        cfg: &'a Cfg,
        facts: &'a Facts,
        loops: &'a [NaturalLoopId],
    ) -> Self {
        Self {
            function,
            cfg,
            facts,
            loops,
            narrowed: FxHashMap::default(),
            wants_low_bits: false,
            known: FxHashMap::default(),
            depth: 0,
        }
    }

    /// For sums that need be right only in their low 32 bits. Then `a[i]` and `a[i + 1]` are
    /// neighbours even for an `unsigned i`.
    pub fn in_low_bits(self) -> Self {
        Self { wants_low_bits: true, ..self }
    }

    /// For sums that need be right only where these comparisons hold.
    pub fn assuming(mut self, guards: &[Comparison]) -> Self {
        for value in guards.iter().flat_map(|guard| [guard.left, guard.right]) {
            if let Some(fact) = narrowed(self.function, value, guards, |other| self.fact(other)) {
                self.narrowed.insert(value, fact);
            }
        }
        self
    }

    /// For sums that need be right only while a value lies in a range.
    pub fn assuming_range(mut self, value: ValueId, range: Interval) -> Self {
        if let Some(fact) = self.fact(value).within(range, self.function.width(value)) {
            self.narrowed.insert(value, fact);
        }
        self
    }

    /// Sums over the loops from one level inwards, which are right in any of their iterations.
    pub(super) fn within(&self, level: usize) -> Self {
        let mut inside = Self::new(self.function, self.cfg, self.facts, &self.loops[level..]);
        let is_fixed = |value| !self.cfg.defines(self.loops[level - 1], value);
        inside.narrowed = self.narrowed.clone();
        inside.narrowed.retain(|&value, _| is_fixed(value));
        Self { depth: self.depth, ..inside }
    }

    /// Sums over the loop at one level, which are right in any of its iterations. Of its phis, they
    /// take only the plain counters apart.
    pub(super) fn of_counters_alone(&self, level: usize) -> Self {
        let natural = self.loops[level];
        let mut own = Self::new(self.function, self.cfg, self.facts, &self.loops[level..=level]);
        for (phi, _) in self.function.phis(self.cfg.loops[natural].header) {
            if counter(self.function, self.cfg, natural, phi).is_none() {
                own.known.insert((phi, Sense::Bits), Linear::of_term(own.term(phi, Sense::Bits)));
            }
        }
        Self { depth: self.depth, ..own }
    }

    pub fn address(&mut self, address: ValueId) -> Linear {
        self.sum(address, Sense::Bits)
    }

    pub fn fact(&self, value: ValueId) -> Fact {
        self.narrowed.get(&value).copied().unwrap_or_else(|| self.fact_anywhere(value))
    }

    pub(super) fn fact_anywhere(&self, value: ValueId) -> Fact {
        fact_of(self.function, self.facts, value)
    }

    /// The numbers that a term may be, if anything is known of them.
    pub fn range_of_term(&self, term: Term) -> Option<Interval> {
        match term {
            Term::Base(_) => Some(Interval { min: 0, max: 1 << 62 }),
            Term::Iteration(natural) => Some(self.iterations(natural)),
            Term::Value { value, .. } if self.function.width(value) > POINTER_BITS => None,
            Term::Value { value, signed } => {
                Some(self.fact(value).range_as(signed, self.function.width(value)))
            }
        }
    }

    pub(super) fn range(&self, sum: &Linear) -> Option<Interval> {
        let mut range = Interval::exactly(sum.constant.into());
        for &(term, factor) in &sum.terms {
            range =
                range.plus(self.range_of_term(term)?.times(Interval::exactly(factor.into()))?)?;
        }
        Some(range)
    }

    /// Such a value is the same number whether it is read as signed or as unsigned.
    fn is_never_negative(&self, value: ValueId) -> bool {
        self.fact(value).min >= 0 && self.function.width(value) > 1
    }

    /// Where senses agree, one stands for all, so that equal values get equal terms.
    fn usual_sense(&self, value: ValueId, asked: Sense) -> Sense {
        match asked {
            _ if self.function.width(value) >= POINTER_BITS => Sense::Bits,
            Sense::Unsigned if self.is_never_negative(value) => Sense::Signed,
            _ => asked,
        }
    }

    /// A value as a term of its own.
    pub(super) fn term(&self, value: ValueId, sense: Sense) -> Term {
        Term::Value { value, signed: self.usual_sense(value, sense) != Sense::Unsigned }
    }

    pub fn sum(&mut self, value: ValueId, asked: Sense) -> Linear {
        let sense = self.usual_sense(value, asked);
        if let Some(known) = self.known.get(&(value, sense)) {
            return known.clone();
        }
        let mut expanded = None;
        if self.depth < MOST_DEPTH && self.function.width(value) <= POINTER_BITS {
            self.depth += 1;
            expanded = self.expand(value, sense).or_else(|| self.expand_by_range(value, sense));
            self.depth -= 1;
        }
        let sum = match expanded {
            Some(sum) if sum.terms.len() <= MOST_TERMS => sum,
            _ => Linear::of_term(self.term(value, sense)),
        };
        self.known.insert((value, sense), sum.clone());
        sum
    }

    /// Where nothing is promised, the ranges of the terms may still show that nothing wraps round.
    fn expand_by_range(&mut self, value: ValueId, sense: Sense) -> Option<Linear> {
        if sense == Sense::Bits {
            return None;
        }
        let low_bits = self.expand(value, Sense::Bits)?;
        self.if_it_fits(&low_bits, self.function.width(value), sense)
    }

    fn expand(&mut self, id: ValueId, sense: Sense) -> Option<Linear> {
        let function = self.function;
        let width = function.width(id);
        match function.inst(id) {
            Inst::Const(bits) => Some(Linear::of_constant(sense.number(bits.narrow()?, width))),
            &Inst::Address(buffer) => Some(Linear::of_term(Term::Base(buffer))),
            Inst::Phi(_) => self.expand_counter(id, sense),
            Inst::Pure(Operator::SExt, args) if sense != Sense::Unsigned => {
                Some(self.expand_extension(args[0], Sense::Signed))
            }
            Inst::Pure(Operator::ZExt, args) => {
                Some(self.expand_extension(args[0], Sense::Unsigned))
            }
            Inst::Pure(Operator::Trunc, args) if function.width(args[0]) <= POINTER_BITS => {
                self.expand_truncation(id, args[0], sense)
            }
            // LLVM writes `n - 1 - i` as `n + ~i`.
            Inst::Pure(Operator::Xor, args)
                if sense != Sense::Unsigned
                    && function.as_constant(args[1]) == Some(mask(width)) =>
            {
                let inverted = self.sum(args[0], sense);
                Some(Linear::of_constant(-1).plus(&inverted, -1))
            }
            Inst::Pure(operator @ (Operator::AShr | Operator::LShr), args) => {
                self.expand_right_shift(id, *operator, args, sense)
            }
            Inst::Pure(Operator::And, args) => self.expand_mask(id, args),
            Inst::Pure(Operator::Or, args) => self.expand_or(args, sense),
            Inst::Pure(operator, args) => self.expand_arithmetic(id, *operator, args, sense),
            _ => None,
        }
    }

    /// The sense in which an operation's operands must be taken, for the sum to equal its result in
    /// the sense that is asked. None if it may wrap round in that one.
    pub(super) fn operand_sense(
        &self,
        result: ValueId,
        asked: Sense,
        no_wrap: NoWrap,
    ) -> Option<Sense> {
        match asked {
            Sense::Bits => Some(asked),
            Sense::Signed if no_wrap.signed => Some(asked),
            Sense::Unsigned if no_wrap.unsigned => Some(asked),
            Sense::Signed if no_wrap.unsigned && self.is_never_negative(result) => {
                Some(Sense::Unsigned)
            }
            Sense::Signed | Sense::Unsigned => None,
        }
    }

    pub(super) fn promises(&self, id: ValueId) -> NoWrap {
        let value = &self.function.values[id];
        NoWrap { signed: value.no_signed_wrap, unsigned: value.no_unsigned_wrap }
    }

    fn expand_arithmetic(
        &mut self,
        id: ValueId,
        operator: Operator,
        args: &[ValueId],
        sense: Sense,
    ) -> Option<Linear> {
        let value = &self.function.values[id];
        let sense = self.operand_sense(id, sense, self.promises(id))?;
        if matches!(operator, Operator::Add | Operator::Offset | Operator::Sub) {
            let a = self.sum(args[0], sense);
            let b = self.sum(args[1], sense);
            return Some(a.plus(&b, if operator == Operator::Sub { -1 } else { 1 }));
        }
        // LLVM puts a constant operand second.
        let constant = self.function.constant_at(args, 1)?;
        let factor = match operator {
            Operator::Mul => sense.number(constant, value.width),
            Operator::Shl if constant < value.width.min(i64::BITS - 1).into() => 1 << constant,
            _ => return None,
        };
        Some(Linear::default().plus(&self.sum(args[0], sense), factor))
    }
}

impl Sense {
    pub(super) fn number(self, bits: u128, width: u32) -> i64 {
        match self {
            Self::Unsigned => bits as i64,
            Self::Bits | Self::Signed => signed(bits, width) as i64,
        }
    }
}
