//! Hangs the parts of a [`Nest`] into new loops.
//!
//! The parts keep their blocks and their instructions. What changes is how control reaches them,
//! and where their operands come from:
//!
//! - A counter is worked out from the number of its iteration, `start + step × number`. So is all
//!   that follows from counters, afresh in each part, which keeps addresses plain to the analyses.
//! - A carried phi becomes a variable, of which [`Variables`] makes new phis.
//! - Any other value of another part is the caller's to provide.
//!
//! An old value that is to be another becomes a *copy* of it, so that its users need no change.
//! [`Rebuilder::finish`] removes the copies, once every use has been led to its definition.

use rustc_hash::FxHashMap;

use super::nest::{Carried, Nest, Part};
use crate::frontend::loops::LoopId;
use crate::origin::{Origin, Purpose};
use crate::transform::analysis::counted::Counter;
use crate::transform::ir::builder::{Builder, CountedLoop};
use crate::transform::ir::edit::Replacements;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::ssa::{Variables, restore_dominance};
use crate::transform::ir::{BlockId, Function, Inst, POINTER_BITS, Terminator, ValueId};
use crate::transform::passes::dead_values::remove_dead_values;
use crate::transform::passes::simplify_cfg::simplify_cfg;

pub struct Rebuilder<'a> {
    pub builder: Builder<'a>,
    pub nest: Nest,
    /// The function as it was, while the parts' operands are being replaced.
    original: Function,
    /// Each goes by a value that it is like.
    variables: Variables<ValueId>,
    copies: Vec<ValueId>,
}

/// One part's view of the nest's values.
pub struct Frame {
    part: Part,
    /// Of the iteration of each level, counted from 0.
    numbers: Vec<ValueId>,
    known: FxHashMap<ValueId, ValueId>,
}

/// A loop that has been begun. One that would run once is no loop at all.
pub struct Repeat {
    pub number: ValueId,
    open: Option<CountedLoop>,
}

impl Repeat {
    pub fn begin(builder: &mut Builder, name: &str, count: u64, source: LoopId) -> Self {
        if count == 1 {
            return Self { number: builder.constant(0, POINTER_BITS), open: None };
        }
        let count = builder.constant(count.into(), POINTER_BITS);
        let open = builder.begin_loop(name, count, source);
        Self { number: open.counter, open: Some(open) }
    }

    pub fn end(self, builder: &mut Builder) {
        if let Some(open) = self.open {
            builder.end_loop(open);
        }
    }
}

/// `base + step × number`, in 64 bits.
pub fn advance(builder: &mut Builder, base: ValueId, step: i64, number: ValueId) -> ValueId {
    let step = builder.constant(step as u128, POINTER_BITS);
    let distance = builder.without_signed_wrap(Operator::Mul, number, step);
    builder.without_signed_wrap(Operator::Add, base, distance)
}

impl Frame {
    pub fn new(part: Part, numbers: Vec<ValueId>) -> Self {
        Self { part, numbers, known: FxHashMap::default() }
    }

    /// Says which value stands for one of another part.
    pub fn provide(&mut self, value: ValueId, stand_in: ValueId) {
        self.known.insert(value, stand_in);
    }
}

impl<'a> Rebuilder<'a> {
    /// The builder starts just before the nest.
    pub fn new(function: &'a mut Function, mut nest: Nest) -> Self {
        let original = function.clone();
        nest.separate(function);
        let location = function.blocks[nest.levels[0].latch].origin.location;
        let origin = Origin::added(Purpose::Control, location);
        let builder = Builder { function, block: nest.levels[0].before, origin };
        Self { builder, nest, original, variables: Variables::default(), copies: Vec::new() }
    }

    pub fn write(&mut self, variable: ValueId, value: ValueId) {
        self.write_in(self.builder.block, variable, value);
    }

    pub fn write_in(&mut self, block: BlockId, variable: ValueId, value: ValueId) {
        self.variables.write(variable, block, value);
    }

    pub fn read(&mut self, variable: ValueId) -> ValueId {
        self.read_in(self.builder.block, variable)
    }

    pub fn read_in(&mut self, block: BlockId, variable: ValueId) -> ValueId {
        self.variables.read(self.builder.function, variable, block, variable)
    }

    /// Makes an old value a copy of another, wherever it stands.
    pub fn redefine(&mut self, old: ValueId, new: ValueId) {
        let zero = self.builder.constant_like(0, new);
        self.builder.function.values[old].inst = Inst::Pure(Operator::Or, vec![new, zero]);
        self.copies.push(old);
    }

    /// Defines a level's counters here.
    pub fn define_counters(&mut self, frame: &mut Frame, level: usize) {
        for counter in self.nest.levels[level].counters.clone() {
            let value = self.counter_now(frame, level, counter);
            self.define(counter.phi, value);
        }
    }

    /// Gives each carried phi what its variable holds here.
    pub fn define_carried(&mut self, carried: &[Carried]) {
        for carried in carried {
            let value = self.read(carried.phi);
            self.define(carried.phi, value);
        }
    }

    /// Keeps their next values for the next iteration.
    pub fn hand_on(&mut self, frame: &mut Frame, carried: &[Carried]) {
        for carried in carried {
            let next = self.value(frame, carried.next);
            self.write(carried.phi, next);
        }
    }

    fn define(&mut self, phi: ValueId, value: ValueId) {
        self.redefine(phi, value);
        self.builder.function.blocks[self.builder.block].body.push(phi);
    }

    /// What a part uses of the other parts.
    pub fn imports(&self, part: Part) -> Vec<ValueId> {
        let function = &*self.builder.function;
        let [_, last] = self.nest.ends(part);
        let mut used = Vec::new();
        for id in self.nest.blocks(part) {
            let block = &function.blocks[id];
            used.extend(block.body.iter().flat_map(|&value| function.inst(value).operands()));
            // The last one's terminator is replaced.
            if id != last {
                used.extend(block.terminator.operands());
            }
        }
        used.retain(|&value| self.nest.home(value).is_some_and(|home| home != part));
        used.sort_unstable();
        used.dedup();
        used
    }

    /// Goes through a part, and on after it.
    pub fn run(&mut self, frame: &mut Frame) {
        let mut stand_ins = FxHashMap::default();
        for value in self.imports(frame.part) {
            stand_ins.insert(value, self.value(frame, value));
        }
        let stand_in = |value| stand_ins.get(&value).copied().unwrap_or(value);
        let function = &mut *self.builder.function;
        for block in self.nest.blocks(frame.part) {
            for &value in &function.blocks[block].body {
                function.values[value].inst.map_operands(stand_in);
            }
            function.blocks[block].terminator.map_operands(stand_in);
        }

        let [first, last] = self.nest.ends(frame.part);
        self.builder.terminate(Terminator::Jump(first));
        self.builder.block = self.builder.new_block("part.end");
        self.builder.function.blocks[last].terminator = Terminator::Jump(self.builder.block);
    }

    /// A value as a part sees it. One that is neither provided nor follows from counters stays
    /// itself, and so is what its own part last made of it.
    pub fn value(&mut self, frame: &mut Frame, value: ValueId) -> ValueId {
        if self.nest.home(value) == Some(frame.part) {
            return value;
        }
        self.afresh(frame, value)
    }

    /// Whether any part can work a value out for itself.
    pub fn is_free(&self, value: ValueId) -> bool {
        self.nest.follows_from_counters(&self.original, value)
    }

    fn afresh(&mut self, frame: &mut Frame, value: ValueId) -> ValueId {
        if let Some(&known) = frame.known.get(&value) {
            return known;
        }
        if self.nest.home(value).is_none() {
            return value;
        }
        let made = match self.nest.counter(value) {
            Some((level, counter)) => self.counter_now(frame, level, counter),
            None if self.is_free(value) => {
                let mut inst = self.original.inst(value).clone();
                inst.map_operands(|operand| self.afresh(frame, operand));
                let copy = self.builder.function.add_like(value, inst);
                self.builder.function.blocks[self.builder.block].body.push(copy);
                copy
            }
            None => value,
        };
        frame.known.insert(value, made);
        made
    }

    fn counter_now(&mut self, frame: &mut Frame, level: usize, counter: Counter) -> ValueId {
        let start = self.afresh(frame, counter.start);
        let is_pointer = self.nest.levels[level].pointers.contains(&counter.phi);
        let builder = &mut self.builder;
        let first_new = builder.function.values.next_key();
        let step = builder.constant(counter.step as u128, POINTER_BITS);
        let distance = builder.without_signed_wrap(Operator::Mul, frame.numbers[level], step);
        let distance = builder.resize_signed(distance, builder.width(start));
        let is_address = is_pointer && builder.width(start) == POINTER_BITS;
        let operator = if is_address { Operator::Offset } else { Operator::Add };
        let now = builder.binary(operator, start, distance);
        if now >= first_new {
            let name = builder.function.values[counter.phi].name.clone();
            builder.function.values[now].name = name;
        }
        now
    }

    /// Goes on with what came after the nest.
    pub fn finish(self) {
        let Self { mut builder, nest, variables, copies, .. } = self;
        builder.terminate(Terminator::Jump(nest.levels[0].after));
        let function = builder.function;
        variables.finish(function);
        remove_dead_values(function);
        restore_dominance(function);

        let mut replacements = Replacements::default();
        for copy in copies {
            replacements.insert(copy, function.inst(copy).operands()[0]);
        }
        function.replace_values(&replacements);
        simplify_cfg(function);
    }
}
