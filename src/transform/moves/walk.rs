//! How an access moves through its array while some loops run, and where it starts.
//!
//! With `int a[8][10]`, while the loop over `j` runs, `a[i][j + 1]` has the *fixed* part
//! `a + 40 × i`, the constant 4, and a step of 4 bytes.

use super::Site;
use super::nest::constant_trips;
use crate::transform::analysis::cfg::NaturalLoopId;
use crate::transform::analysis::fact::{Facts, Interval};
use crate::transform::analysis::invariance::is_invariant;
use crate::transform::analysis::linear::{Sums, Term};
use crate::transform::analysis::nest::accessed;
use crate::transform::ir::builder::Builder;
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::moves::Hindrance;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, POINTER_BITS, ValueId};

/// No array is as large, and sums of such numbers do not overflow.
const FARTHEST_BYTES: u64 = 1 << 32;
/// How many values an address may be made of.
const LONGEST_RECIPE: usize = 64;

#[derive(Clone)]
pub struct Walk {
    pub access: ValueId,
    pub bytes: i64,
    /// The terms of its address that stay the same while the loops run.
    pub fixed: Vec<(Term, i64)>,
    pub constant: i64,
    /// For each of the loops that lie around it, outermost first.
    pub strides: Vec<Stride>,
    /// Every iteration of them makes it.
    pub is_certain: bool,
    /// Its address is right only in its low 32 bits.
    pub may_wrap: bool,
}

#[derive(Clone, Copy)]
pub struct Stride {
    pub natural: NaturalLoopId,
    pub step: i64,
    pub trips: Option<u64>,
}

/// The loops that run.
#[derive(Clone, Copy)]
pub enum Scope {
    /// This one, and those inside it.
    Whole(NaturalLoopId),
    /// Those inside this one.
    Iteration(NaturalLoopId),
}

impl Walk {
    /// None if the address changes in a way that its steps do not tell.
    pub fn of(site: &Site, scope: Scope, access: ValueId) -> Option<Self> {
        let Site { function, cfg, .. } = site;
        let (address, bytes) = accessed(function, access)?;
        let block = cfg.block_of[access]?;
        let mut around: Vec<NaturalLoopId> = cfg.loops_around(block).collect();
        around.reverse();
        let own = around.iter().position(|&natural| natural == scope.natural())?;
        let running = &around[if let Scope::Whole(_) = scope { own } else { own + 1 }..];

        let sum = Sums::new(function, cfg, &Facts::new(), &around).address(address);
        let stride = |&natural: &NaturalLoopId| Stride {
            natural,
            step: sum.factor_of(Term::Iteration(natural)),
            trips: constant_trips(site, natural),
        };
        let strides: Vec<Stride> = running.iter().map(stride).collect();
        let mut fixed = sum.terms.clone();
        fixed.retain(|(term, _)| !matches!(term, Term::Iteration(at) if running.contains(at)));

        let varies = |&(term, _): &(Term, i64)| match (term, running.first()) {
            (Term::Value { value, .. }, Some(&first)) => !is_invariant(function, cfg, first, value),
            _ => false,
        };
        let mut numbers = strides.iter().map(|stride| stride.step).chain([sum.constant]);
        if fixed.iter().any(varies) || numbers.any(|it| it.unsigned_abs() >= FARTHEST_BYTES) {
            return None;
        }

        let mut is_certain = strides.iter().all(|stride| stride.trips.is_some());
        let mut reached = block;
        for &natural in around[own..].iter().rev() {
            is_certain &= cfg.dominates(reached, cfg.latch(natural));
            reached = cfg.loops[natural].header;
        }
        let constant = sum.constant;
        let may_wrap = sum.may_wrap;
        Some(Self { access, bytes: bytes.into(), fixed, constant, strides, is_certain, may_wrap })
    }

    pub fn step_in(&self, natural: NaturalLoopId) -> i64 {
        self.strides.iter().find(|stride| stride.natural == natural).map_or(0, |it| it.step)
    }

    /// The bytes that it may touch, counted from its fixed part.
    fn span(&self) -> Option<Interval> {
        let first = i128::from(self.constant);
        let mut span = Interval { min: first, max: first + i128::from(self.bytes) - 1 };
        for stride in self.strides.iter().filter(|stride| stride.step != 0) {
            span = span.plus(travel(stride.step, stride.trips?))?;
        }
        Some(span)
    }
}

impl Scope {
    fn natural(self) -> NaturalLoopId {
        let (Self::Whole(natural) | Self::Iteration(natural)) = self;
        natural
    }
}

/// How far from its start a loop takes an address.
pub fn travel(step: i64, trips: u64) -> Interval {
    let last = i128::from(step) * (i128::from(trips) - 1);
    Interval { min: last.min(0), max: last.max(0) }
}

/// How to work out, before the loops run, the address that an access will start at.
#[derive(Clone)]
pub struct Start {
    address: ValueId,
    /// What must be computed early, operands first.
    recipe: Vec<Ingredient>,
}

#[derive(Clone, Copy)]
enum Ingredient {
    Operation(ValueId),
    /// The phi of a loop that has not begun.
    Phi {
        phi: ValueId,
        start: ValueId,
    },
}

impl Start {
    pub fn of(site: &Site, scope: Scope, access: ValueId) -> Result<Self, Hindrance> {
        let irregular = Hindrance::Irregular(site.location(access));
        let (address, _) = accessed(site.function, access).ok_or(irregular)?;
        let mut start = Self { address, recipe: Vec::new() };
        let mut budget = LONGEST_RECIPE;
        start.add(site, scope, address, &mut budget).ok_or(irregular)?;
        Ok(start)
    }

    fn add(&mut self, site: &Site, scope: Scope, value: ValueId, budget: &mut usize) -> Option<()> {
        let Site { function, cfg, .. } = site;
        if !cfg.defines(scope.natural(), value) {
            return Some(());
        }
        *budget = budget.checked_sub(1)?;
        match function.inst(value) {
            Inst::Pure(operator, args) if operator.is_cheap() => {
                for &arg in args {
                    self.add(site, scope, arg, budget)?;
                }
                self.recipe.push(Ingredient::Operation(value));
            }
            Inst::Phi(_) if cfg.is_carried(function, value) => {
                let natural = cfg.loop_of[cfg.block_of[value]?]?;
                let has_begun = matches!(scope, Scope::Iteration(own) if own == natural);
                if !has_begun {
                    let start = function.incoming_from(value, cfg.entries(natural).next()?)?;
                    self.add(site, scope, start, budget)?;
                    self.recipe.push(Ingredient::Phi { phi: value, start });
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The old instructions must still have their operands.
    pub fn work_out(&self, builder: &mut Builder) -> ValueId {
        let mut early: Vec<(ValueId, ValueId)> = Vec::new();
        let look_up = |early: &[(ValueId, ValueId)], value: ValueId| {
            early.iter().find(|(old, _)| *old == value).map_or(value, |&(_, new)| new)
        };
        for &ingredient in &self.recipe {
            early.push(match ingredient {
                Ingredient::Phi { phi, start } => (phi, look_up(&early, start)),
                Ingredient::Operation(old) => {
                    let mut inst = builder.function.inst(old).clone();
                    inst.map_operands(|operand| look_up(&early, operand));
                    let new = builder.function.add_like(old, inst);
                    builder.function.blocks[builder.block].body.push(new);
                    (old, new)
                }
            });
        }
        look_up(&early, self.address)
    }
}

/// Whether all of a block of memory may be read, although the program reads only some of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Inside,
    /// Only what lies within the array's so many `bytes`. Addresses are counted from a pointer that
    /// stands at `root` in it.
    Checked {
        bytes: u64,
        root: i64,
    },
}

impl Safety {
    /// `block` is counted from the fixed part, which all the `walks` share.
    pub fn of(
        site: &Site,
        array: BufferId,
        walks: &[Walk],
        block: Interval,
    ) -> Result<Self, Hindrance> {
        // What lies between two bytes of an array is part of it.
        let touched: Vec<_> =
            walks.iter().filter(|it| it.is_certain).filter_map(Walk::span).collect();
        if touched.iter().any(|it| it.min <= block.min)
            && touched.iter().any(|it| it.max >= block.max)
        {
            return Ok(Self::Inside);
        }
        let bytes = site.program.buffers[array].bytes.ok_or(Hindrance::MayLeaveArray)?;
        let whole = Interval { min: 0, max: i128::from(bytes) - 1 };
        let offsets = offsets_of(site, array, &walks[0].fixed).and_then(|it| it.plus(block));
        if offsets.is_some_and(|offsets| whole.contains(offsets)) {
            return Ok(Self::Inside);
        }
        let (mut pointer, _) =
            accessed(site.function, walks[0].access).ok_or(Hindrance::MayLeaveArray)?;
        while let Inst::Pure(Operator::Offset, args) = site.function.inst(pointer) {
            pointer = args[0];
        }
        let root = place_in(site, array, pointer).ok_or(Hindrance::MayLeaveArray)?;
        Ok(Self::Checked { bytes, root })
    }

    /// The condition under which so many bytes at an address may be touched, if there is one.
    pub fn test(self, builder: &mut Builder, address: ValueId, width: u64) -> Option<ValueId> {
        let Self::Checked { bytes, root } = self else { return None };
        let mut offset = builder.constant(root as u128, POINTER_BITS);
        let mut pointer = address;
        while let Inst::Pure(Operator::Offset, args) = builder.function.inst(pointer).clone() {
            offset = builder.binary(Operator::Add, offset, args[1]);
            pointer = args[0];
        }
        // An offset below zero is a large one.
        let places = (bytes + 1).saturating_sub(width);
        Some(builder.binary_constant(Operator::ULt, offset, places.into()))
    }
}

/// Where in its array a fixed part may lie, if it follows from counted loops alone.
fn offsets_of(site: &Site, array: BufferId, fixed: &[(Term, i64)]) -> Option<Interval> {
    let mut offsets = Interval::exactly(0);
    let mut roots = 0;
    for &(term, factor) in fixed {
        let moved = match (term, factor) {
            (Term::Iteration(natural), _) => travel(factor, constant_trips(site, natural)?),
            (Term::Base(own), 1) if own == array => Interval::exactly(0),
            (Term::Value { value, .. }, 1) => {
                Interval::exactly(place_in(site, array, value)?.into())
            }
            _ => return None,
        };
        roots += u32::from(!matches!(term, Term::Iteration(_)));
        offsets = offsets.plus(moved)?;
    }
    (roots == 1).then_some(offsets)
}

/// Where an array's address, or a parameter that always gets the same one, stands in that array.
fn place_in(site: &Site, array: BufferId, pointer: ValueId) -> Option<i64> {
    let is_root = matches!(site.function.inst(pointer), Inst::Address(_) | Inst::Param(_));
    let [target] = &site.pointers.values[site.id][pointer][..] else { return None };
    (is_root && target.buffer == array && target.offsets.stride == 0).then_some(target.offsets.base)
}

/// The whole number of `unit`s that is nearest to `bytes`.
pub fn nearest_multiple(bytes: i64, unit: i64) -> i64 {
    (bytes + unit.abs() / 2).div_euclid(unit.abs()) * unit.signum()
}
