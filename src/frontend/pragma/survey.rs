//! What one iteration of a loop would hold if every loop under it were unrolled, also those in the
//! functions that it calls. It is estimated on the unoptimised IR, since LLVM does the unrolling.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::counting::{Count, count_trips};
use super::inlining::Inlining;
use super::plan::Plan;
use crate::directive::Unrolling;
use crate::frontend::options::Options;
use crate::frontend::outline::Outline;
use crate::llvm::{Binary, Call, Name, Operand, Operation, Type, Value};
use crate::origin::Location;

/// The survey gives up after so many instructions, and on calls that are nested deeper.
const MOST_INSTRUCTIONS: usize = 20_000;
const DEEPEST_CALL: u32 = 8;
/// A longer `memcpy` or `memset` becomes a loop.
const MOST_COPIED_BYTES: u128 = 64;
/// What other units are worth in multipliers.
const FLOAT_UNIT: u64 = 2;
const DIVIDER: u64 = 16;

/// The loop that would be the pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// Its place in the outline.
    Loop(usize),
    /// The one that is made around a kernel's body.
    WorkItems,
}

#[derive(Default)]
pub struct Nest {
    /// The loops under the host that nobody has asked to unroll, and the functions on the way to
    /// them.
    pub loops: Vec<usize>,
    pub callees: Vec<usize>,
    /// Of the longest of those loops.
    pub most_trips: u64,
    /// What the innermost of them run in all, in one iteration of the host.
    pub iterations: u64,
    /// One of them that a pragma or a flag speaks of.
    pub hinted: Option<Location>,
    /// An iteration of the host may skip one of them.
    pub is_conditional: bool,
    /// In all the copies.
    pub operations: u64,
    pub multipliers: u64,
    /// The most accesses that the copies make to one array. Those at a fixed place do not count,
    /// as they become registers.
    pub busiest_array: u64,
}

/// None if a loop would be left, whatever is unrolled.
pub fn survey(outline: &Outline, plan: &Plan, options: &Options, host: Host) -> Option<Nest> {
    let (routine, blocks) = match host {
        Host::Loop(index) => (outline.loops[index].routine, outline.loops[index].blocks.clone()),
        Host::WorkItems => (0, all_blocks(outline, 0)),
    };
    if let Host::Loop(index) = host
        && !may_hold_a_loop(outline, index)
    {
        return None;
    }
    let counts = count_trips(outline, routine, blocks.clone())?;
    if counts.is_empty() {
        return None;
    }
    let nest = Nest::default();
    let mut surveyor = Surveyor { outline, plan, options, host, counts, nest, seen: 0, depth: 0 };
    surveyor.read(routine, blocks, 1)?;
    Some(surveyor.nest)
}

/// Most loops are innermost and call nothing, and need no closer look.
fn may_hold_a_loop(outline: &Outline, index: usize) -> bool {
    let has_child = outline.loops.get(index + 1).is_some_and(|next| next.parent == Some(index));
    let mut calls = outline.loop_body(index).filter_map(|instruction| instruction.operation.call());
    has_child
        || calls.any(|call| call.direct_callee().is_some_and(|name| !name.starts_with("llvm.")))
}

fn all_blocks(outline: &Outline, routine: usize) -> RangeInclusive<usize> {
    0..=outline.routines[routine].function.blocks.len() - 1
}

struct Surveyor<'a> {
    outline: &'a Outline<'a>,
    plan: &'a Plan,
    options: &'a Options,
    host: Host,
    counts: FxHashMap<usize, Count>,
    nest: Nest,
    seen: usize,
    depth: u32,
}

/// A loop under the host.
struct Inner {
    index: usize,
    blocks: RangeInclusive<usize>,
    /// Its mean, where they differ from one run of it to the next.
    trips: u64,
    most_trips: u64,
}

impl<'a> Surveyor<'a> {
    /// `calls` is how often an iteration of the host runs these blocks.
    fn read(&mut self, routine: usize, blocks: RangeInclusive<usize>, calls: u64) -> Option<()> {
        if self.outline.routines[routine].jumps_back {
            return None;
        }
        let inner = self.loops_within(routine, &blocks)?;
        let copies_of = |block: usize| {
            let around = inner.iter().filter(|inner| inner.blocks.contains(&block));
            around.fold(calls, |copies, inner| copies.saturating_mul(inner.trips))
        };
        for one in &inner {
            self.add_loop(one, copies_of(*one.blocks.start()), &inner);
            self.nest.is_conditional |= self.may_be_skipped(routine, &blocks, one, &inner);
        }

        let addresses = Addresses::new(self.outline, routine, &blocks, &inner);
        let mut accesses: FxHashMap<&Name, u64> = FxHashMap::default();
        for block in blocks {
            let copies = copies_of(block).min(u32::MAX.into());
            // A counter's test and step vanish.
            let is_control = inner.iter().any(|one| self.only_counts(routine, one, block));
            for operation in operations(self.outline, routine, block) {
                self.seen += 1;
                if let Some(call) = operation.call() {
                    self.follow(call, copies)?;
                }
                if copies > 1 && !is_control {
                    self.count(operation, copies);
                    if let Some(array) = addresses.moving_access(operation) {
                        *accesses.entry(array).or_default() += copies;
                    }
                }
            }
        }
        self.nest.busiest_array = accesses.into_values().fold(self.nest.busiest_array, u64::max);
        (self.seen <= MOST_INSTRUCTIONS).then_some(())
    }

    fn loops_within(&self, routine: usize, blocks: &RangeInclusive<usize>) -> Option<Vec<Inner>> {
        let mut inner = Vec::new();
        for (index, written) in self.outline.loops.iter().enumerate() {
            let is_within = written.routine == routine && blocks.contains(written.blocks.start());
            if is_within && self.host != Host::Loop(index) {
                // Our library's loops are left alone, and so is one that was never reached.
                let count = self.counts.get(&index).filter(|_| written.source.is_some())?;
                let trips = count.trips_in_all.div_ceil(count.entries.max(1)).max(1);
                let blocks = written.blocks.clone();
                inner.push(Inner { index, blocks, trips, most_trips: count.most_trips });
            }
        }
        Some(inner)
    }

    fn add_loop(&mut self, one: &Inner, copies: u64, all: &[Inner]) {
        let written = &self.outline.loops[one.index];
        let Some(source) = written.source.map(|at| &self.plan.loops[at]) else { return };
        let properties = self.outline.module.loop_info(written.id).properties;
        let is_unrolled_by_clang = properties
            .iter()
            .any(|name| name.ends_with("unroll.enable") || name.ends_with(".full"));
        if self.plan.unrolling[one.index] == Some(Unrolling::Complete) || is_unrolled_by_clang {
            return;
        }
        self.nest.loops.push(one.index);
        self.nest.most_trips = self.nest.most_trips.max(one.most_trips);
        if all.iter().all(|other| self.outline.loops[other.index].parent != Some(one.index)) {
            self.nest.iterations = self.nest.iterations.saturating_add(copies);
        }
        if is_hinted(self.outline, self.plan, self.options, one.index) {
            self.nest.hinted = self.nest.hinted.or(source.location);
        }
    }

    /// Whether a block is the test or the step of a loop. Clang names it so.
    fn only_counts(&self, routine: usize, one: &Inner, block: usize) -> bool {
        let name = &self.outline.routines[routine].function.blocks[block].name;
        [one.blocks.start(), one.blocks.end()].contains(&&block)
            && (name.contains(".cond") || name.starts_with("for.inc"))
    }

    /// Whether a branch before it, other than a loop's own test, leads past its end.
    fn may_be_skipped(
        &self,
        routine: usize,
        blocks: &RangeInclusive<usize>,
        one: &Inner,
        all: &[Inner],
    ) -> bool {
        let function = self.outline.routines[routine].function;
        let later = &function.blocks[one.blocks.end() + 1..];
        let is_test = |block: usize| {
            let is_hosts =
                self.depth == 0 && self.host != Host::WorkItems && block == *blocks.start();
            is_hosts || all.iter().any(|other| *other.blocks.start() == block)
        };
        (*blocks.start()..*one.blocks.start()).filter(|&block| !is_test(block)).any(|block| {
            let last = operations(self.outline, routine, block).last();
            let targets = last.map(Operation::successors).unwrap_or_default();
            targets.len() > 1 && later.iter().any(|other| targets.contains(&&other.name))
        })
    }

    fn follow(&mut self, call: &Call, copies: u64) -> Option<()> {
        let name = call.direct_callee()?;
        let routines = &self.outline.routines;
        let Some(callee) = routines.iter().position(|routine| routine.function.name == *name)
        else {
            let is_long_copy = name.starts_with("llvm.mem")
                && !matches!(call.args.get(2)?.value, Value::Bits(..=MOST_COPIED_BYTES));
            // A barrier only ends a loop over work-items, unless it stands in an inner loop.
            let waits = name.contains("barrier") && (copies > 1 || self.host != Host::WorkItems);
            return (!is_long_copy && !waits && !name.contains("async_work_group")).then_some(());
        };
        if self.depth == DEEPEST_CALL || self.seen > MOST_INSTRUCTIONS {
            return None;
        }
        let loops_before = self.nest.loops.len();
        self.depth += 1;
        self.read(callee, all_blocks(self.outline, callee), copies)?;
        self.depth -= 1;
        if self.nest.loops.len() > loops_before {
            self.nest.callees.push(callee);
            if self.plan.inlining[callee] == Some(Inlining::Never) {
                self.nest.hinted = self.nest.hinted.or(routines[callee].location);
            }
        }
        Some(())
    }

    fn count(&mut self, operation: &Operation, copies: u64) {
        let Some(multipliers) = multipliers_of(operation) else { return };
        let lanes = match operation.operands().first().map(|operand| &operand.ty) {
            Some(Type::Vector(lanes, _)) => u64::from(*lanes),
            _ => 1,
        };
        self.nest.operations += copies * lanes;
        self.nest.multipliers += copies * lanes * multipliers;
    }
}

/// Whether a pragma or a flag says how a loop is to be built.
pub fn is_hinted(outline: &Outline, plan: &Plan, options: &Options, index: usize) -> bool {
    let Some(at) = outline.loops[index].source else { return false };
    let source = &plan.loops[at];
    let properties = outline.module.loop_info(outline.loops[index].id).properties;
    plan.unrolling[index].is_some()
        || source.pipeline.is_some()
        || source.flatten.is_some()
        || !source.dependences.is_empty()
        || options.own_width(source).is_some()
        || plan.is_reordered(at)
        || plan.tried_width(at).is_some()
        || properties.iter().any(|name| *name != "llvm.loop.mustprogress")
}

/// What an operation's unit is worth in multipliers. None if it computes nothing.
pub fn multipliers_of(operation: &Operation) -> Option<u64> {
    let is_constant = |operand: &Operand| !matches!(operand.value, Value::Local(_));
    let multipliers = match operation {
        Operation::Binary(binary, _, a, b) => match binary {
            Binary::Mul => u64::from(!is_constant(a) && !is_constant(b)),
            Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem if is_constant(b) => 1,
            Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem => DIVIDER,
            Binary::FDiv | Binary::FRem => DIVIDER,
            Binary::FAdd | Binary::FSub | Binary::FMul => FLOAT_UNIT,
            _ => 0,
        },
        Operation::Call(call) if matches!(call.result.lane(), Type::Float(_)) => FLOAT_UNIT,
        Operation::IntCompare(..) | Operation::FloatCompare(..) | Operation::Select(..) => 0,
        _ => return None,
    };
    Some(multipliers)
}

fn operations<'a>(
    outline: &Outline<'a>,
    routine: usize,
    block: usize,
) -> impl Iterator<Item = &'a Operation> + use<'a> {
    let module = outline.module;
    let ids = &outline.routines[routine].function.blocks[block].instructions;
    ids.iter().map(move |&id| &module.instructions[id].operation)
}

/// Tells the addresses that move from one iteration of the host to the next.
struct Addresses<'a> {
    definitions: FxHashMap<&'a Name, &'a Operation>,
    /// The variables that the host changes, other than the counters of the loops under it.
    moving: FxHashSet<&'a Name>,
}

impl<'a> Addresses<'a> {
    fn new(
        outline: &Outline<'a>,
        routine: usize,
        blocks: &RangeInclusive<usize>,
        inner: &[Inner],
    ) -> Self {
        let mut addresses =
            Self { definitions: FxHashMap::default(), moving: FxHashSet::default() };
        if inner.is_empty() {
            return addresses;
        }
        let function = outline.routines[routine].function;
        for block in &function.blocks[blocks.clone()] {
            for instruction in block.instructions.iter().map(|&id| &outline.module.instructions[id])
            {
                let result = instruction.result.as_ref();
                addresses.definitions.extend(result.map(|name| (name, &instruction.operation)));
            }
        }
        let stored_in = |block: usize| {
            operations(outline, routine, block).filter_map(move |operation| match operation {
                // The first block gives each parameter to its variable.
                Operation::Store { value, .. } if block == 0 && is_parameter(value, function) => {
                    None
                }
                Operation::Store { address, .. } => name_of(address),
                _ => None,
            })
        };
        addresses.moving = blocks.clone().flat_map(stored_in).collect();
        for counter in inner.iter().flat_map(|one| stored_in(*one.blocks.end())) {
            addresses.moving.remove(counter);
        }
        addresses
    }

    /// The array, or the pointer to it, if this is a load or a store at a place that moves.
    fn moving_access(&self, operation: &'a Operation) -> Option<&'a Name> {
        let (Operation::Load { address, .. } | Operation::Store { address, .. }) = operation else {
            return None;
        };
        let is_element = self.definition(address).is_some_and(|found| !is_variable(found));
        if !is_element || !self.moves(address, 0) {
            return None;
        }
        let mut base = address;
        while let Some(found) = self.definition(base).filter(|found| !is_variable(found)) {
            base = match found {
                Operation::Phi(..) | Operation::Select(..) | Operation::Call(_) => break,
                _ => found.operands().first()?,
            };
        }
        name_of(base)
    }

    fn moves(&self, operand: &Operand, depth: u32) -> bool {
        match self.definition(operand) {
            None | Some(Operation::Alloca { .. }) => false,
            Some(Operation::Load { ty, address, .. }) => match self.definition(address) {
                None | Some(Operation::Alloca { .. }) => {
                    name_of(address).is_some_and(|name| self.moving.contains(name))
                }
                // A subscript from another array may be anything.
                Some(_) => !matches!(ty, Type::Pointer(_)) || self.moves(address, depth + 1),
            },
            Some(Operation::Phi(..) | Operation::Call(_)) => true,
            Some(_) if depth > DEEPEST_CALL => true,
            Some(other) => other.operands().into_iter().any(|part| self.moves(part, depth + 1)),
        }
    }

    fn definition(&self, operand: &Operand) -> Option<&'a Operation> {
        let Value::Local(name) = &operand.value else { return None };
        self.definitions.get(name).copied()
    }
}

fn is_variable(operation: &Operation) -> bool {
    matches!(operation, Operation::Alloca { .. })
}

/// Only a pointer counts, since an integer that is passed is likely to differ from call to call.
fn is_parameter(value: &Operand, function: &crate::llvm::Function) -> bool {
    let is_it = |name: &Name| function.params.iter().any(|param| param.name == *name);
    matches!(value.ty, Type::Pointer(_)) && name_of(value).is_some_and(is_it)
}

fn name_of(operand: &Operand) -> Option<&Name> {
    match &operand.value {
        Value::Local(name) | Value::Global(name) => Some(name),
        _ => None,
    }
}
