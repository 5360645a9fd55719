//! Unrolls the short loops that alone keep small arrays from being registers.
//!
//! An array needs a RAM as long as one index into it is worked out at run time. If only short loops
//! step through it, unrolling all of them leaves constants, and then a shift takes one cycle:
//!
//! ```text
//! for (i = 5; i > 0; i--) d[i] = d[i - 1];    =>    d5 = d4, d4 = d3, ... d1 = d0;
//! for (i = 0; i < 6; i++) y += c[i] * d[i];         y += c0 * d0 + ... + c5 * d5;
//! ```
//!
//! Unlike [`choice`](super::choice), this pays also where no loop around them can be a pipeline.
//!
//! 1. [`Aliases`] tells which arrays an access may reach, and [`varying_values`] whether its
//!    address would be a constant.
//! 2. A loop and the arrays that it uses are one *group*, which is unrolled whole or not at all.
//! 3. A group is unrolled if nothing stands in its way, one of its loops starts often, and its
//!    copies fit what the groups before it have left.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use super::aliases::{Aliases, Class, ClassId};
use super::choice::{MOST_MULTIPLIERS, MOST_OPERATIONS, MOST_TRIPS_OF_A_SHORT_LOOP};
use super::counting::varying_values;
use super::plan::Plan;
use super::survey::{is_hinted, multipliers_of};
use crate::directive::Unrolling;
use crate::frontend::loops::PassNote;
use crate::frontend::options::Options;
use crate::frontend::outline::Outline;
use crate::llvm::{Instruction, Name, Operand, Operation, Value};

/// Of one array, and so the trips of a loop that only moves or clears elements, which is wiring.
const MOST_WORDS: u64 = 32;
const MOST_WORDS_IN_ALL: u64 = 256;
/// Loops that start less often than this in a call do not repay their copies.
const FEWEST_STARTS: u64 = 16;
/// The guess for a loop whose count is not a constant.
const USUAL_TRIPS: u64 = 16;

/// What unrolling would build.
#[derive(Clone, Copy, Default)]
struct Size {
    words: u64,
    operations: u64,
    multipliers: u64,
}

#[derive(Default)]
struct Group {
    loops: Vec<usize>,
    size: Size,
    /// One of its arrays would need a RAM anyway, or one of its loops is too long.
    is_blocked: bool,
}

impl Plan {
    /// Says whether any loop is to be unrolled.
    pub(super) fn unroll_over_small_arrays(
        &mut self,
        outline: &Outline,
        options: &Options,
    ) -> bool {
        let short: Vec<usize> =
            (0..outline.loops.len()).filter(|&at| self.is_short(outline, options, at)).collect();
        // A region's loops and arrays are its processes and channels.
        if short.is_empty() || !self.region_wishes.is_empty() {
            return false;
        }
        let calls = self.calls_of_routines(outline);
        let starts_often = |&index: &usize| {
            let around = outline.loops_around(index).map(|outer| self.likely_trips(outline, outer));
            around.fold(calls[outline.loops[index].routine], u64::saturating_mul) >= FEWEST_STARTS
        };
        let often: Vec<usize> = short.iter().copied().filter(starts_often).collect();
        if often.is_empty() {
            return false;
        }

        let mut built = Size::default();
        for group in Grouping::new(outline, self, &short).into_groups() {
            let pays = group.size.words > 0 && group.loops.iter().any(|at| often.contains(at));
            if group.is_blocked || !pays || !built.plus(group.size).is_allowed() {
                continue;
            }
            built = built.plus(group.size);
            for index in group.loops {
                self.unrolling[index] = Some(Unrolling::Complete);
                self.note_on_loop(outline, index, PassNote::UnrolledForRegisters);
            }
        }
        built.words > 0
    }

    /// An innermost loop with a small count, which calls nothing and of which nothing is asked.
    fn is_short(&self, outline: &Outline, options: &Options, index: usize) -> bool {
        let has_child = outline.loops.get(index + 1).is_some_and(|next| next.parent == Some(index));
        let mut calls = outline.loop_body(index).filter_map(|it| it.operation.call());
        let is_built_in = |name: &Name| name.starts_with("llvm.") && !name.starts_with("llvm.mem");
        !has_child
            && self.trips_of(outline, index).is_some_and(|trips| trips <= MOST_WORDS)
            && !is_hinted(outline, self, options, index)
            && calls.all(|call| call.direct_callee().is_some_and(is_built_in))
    }

    fn trips_of(&self, outline: &Outline, index: usize) -> Option<u64> {
        self.loops[outline.loops[index].source?].written_trips
    }

    fn likely_trips(&self, outline: &Outline, index: usize) -> u64 {
        self.trips_of(outline, index).unwrap_or(USUAL_TRIPS)
    }

    /// How often each runs in a call of the top, at least, if every branch is taken. One of its
    /// callers is listed before it.
    fn calls_of_routines(&self, outline: &Outline) -> Vec<u64> {
        let mut calls = vec![1u64; outline.routines.len()];
        for caller in 0..outline.routines.len() {
            for callee in outline.routines_called_by(outline.routine_body(caller)) {
                calls[callee] = calls[callee].max(calls[caller]);
            }
            for index in (0..outline.loops.len()).filter(|&at| outline.loops[at].routine == caller)
            {
                let nest = outline.loops_around(index).chain([index]);
                let trips = nest.map(|at| self.likely_trips(outline, at));
                let runs = trips.fold(calls[caller], u64::saturating_mul);
                for callee in outline.routines_called_by(outline.loop_body(index)) {
                    calls[callee] = calls[callee].max(runs);
                }
            }
        }
        calls
    }
}

/// Joins loops and classes of arrays into groups.
struct Grouping<'a> {
    outline: &'a Outline<'a>,
    plan: &'a Plan,
    short: &'a [usize],
    aliases: Aliases<'a>,
    /// Its members are the classes, and after them the outline's loops.
    sets: UnionFind<usize>,
    /// What each member would build, and those that stand in the way.
    sizes: BTreeMap<usize, Size>,
    blocked: Vec<usize>,
}

impl<'a> Grouping<'a> {
    fn new(outline: &'a Outline<'a>, plan: &'a Plan, short: &'a [usize]) -> Self {
        let aliases = Aliases::new(outline, &plan.host_globals);
        let sets = UnionFind::new(aliases.count() + outline.loops.len());
        Self { outline, plan, short, aliases, sets, sizes: BTreeMap::new(), blocked: Vec::new() }
    }

    /// In the order of their first loops.
    fn into_groups(mut self) -> Vec<Group> {
        for routine in 0..self.outline.routines.len() {
            self.read_routine(routine);
        }
        let mut groups: BTreeMap<usize, Group> = BTreeMap::new();
        for &index in self.short {
            groups.entry(self.sets.find(self.member(index))).or_default().loops.push(index);
        }
        for (&member, &size) in &self.sizes {
            if let Some(group) = groups.get_mut(&self.sets.find(member)) {
                group.size = group.size.plus(size);
            }
        }
        for &member in &self.blocked {
            if let Some(group) = groups.get_mut(&self.sets.find(member)) {
                group.is_blocked = true;
            }
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.sort_by_key(|group| group.loops[0]);
        groups
    }

    fn member(&self, index: usize) -> usize {
        self.aliases.count() + index
    }

    fn read_routine(&mut self, routine: usize) {
        let Self { outline, plan, short, .. } = *self;
        let own_loops = short.iter().copied().filter(|&at| outline.loops[at].routine == routine);
        let mut accesses = outline.routine_body(routine).filter_map(|it| self.access(routine, it));
        if !accesses.any(|(_, class)| may_be_registers(self.aliases.class(class))) {
            return;
        }

        let is_unrolled =
            |at: usize| short.contains(&at) || plan.unrolling[at] == Some(Unrolling::Complete);
        let varying = Varying(varying_values(outline, routine, &is_unrolled));
        for instruction in outline.routine_body(routine) {
            for pointer in addresses_used_by(instruction) {
                if varying.has_operand(pointer) {
                    self.blocked.extend(self.aliases.class_of(routine, pointer));
                }
            }
        }
        for index in own_loops {
            self.read_loop(index, &varying);
        }
    }

    fn read_loop(&mut self, index: usize, varying: &Varying) {
        let routine = self.outline.loops[index].routine;
        let member = self.member(index);
        let trips = self.plan.likely_trips(self.outline, index);
        // A function without a loop is built once for each place that calls it.
        let copies = trips * self.outline.routines[routine].calls.max(1) as u64;

        let mut size = Size::default();
        for instruction in self.outline.loop_body(index) {
            if let Some(multipliers) = multipliers_of(&instruction.operation)
                && instruction.result.as_ref().is_some_and(|name| varying.has(name))
            {
                size.operations += copies;
                size.multipliers += copies * multipliers;
            }
            let Some((address, id)) = self.access(routine, instruction) else { continue };
            let class = self.aliases.class(id);
            let is_table = !class.is_writable && !class.is_open;
            if may_be_registers(class) {
                self.sets.union(member, id);
                self.sizes.insert(id, Size { words: class.words, ..Size::default() });
            } else if !is_table || varying.has_operand(address) {
                self.blocked.push(member);
            }
        }
        if size.operations > 0 && trips > MOST_TRIPS_OF_A_SHORT_LOOP {
            self.blocked.push(member);
        }
        self.sizes.insert(member, size);
    }

    /// The address and the class of a load or a store of anything but a plain variable.
    fn access(&self, routine: usize, of: &'a Instruction) -> Option<(&'a Operand, ClassId)> {
        let (Operation::Load { address, .. } | Operation::Store { address, .. }) = &of.operation
        else {
            return None;
        };
        if self.aliases.is_variable(routine, address) {
            return None;
        }
        Some((address, self.aliases.class_of(routine, address)?))
    }
}

/// LLVM takes a block copy apart only for a local array that stays in its function.
fn may_be_registers(class: Class) -> bool {
    let is_copied_by_a_loop = class.is_copied_whole && class.is_shared;
    class.is_writable && !class.is_open && class.most_words <= MOST_WORDS && !is_copied_by_a_loop
}

/// A function is judged as if its parameters were constants, so its callers must see to that.
fn addresses_used_by(instruction: &Instruction) -> Vec<&Operand> {
    match &instruction.operation {
        Operation::Load { address, .. } | Operation::Store { address, .. } => vec![address],
        other => other.call().map(|call| call.args.iter().collect()).unwrap_or_default(),
    }
}

/// The values of a routine that unrolling would not make constants; all, if that is not known.
struct Varying<'a>(Option<FxHashSet<&'a Name>>);

impl Varying<'_> {
    fn has(&self, name: &Name) -> bool {
        self.0.as_ref().is_none_or(|names| names.contains(name))
    }

    fn has_operand(&self, operand: &Operand) -> bool {
        matches!(&operand.value, Value::Local(name) if self.has(name))
    }
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self {
            words: self.words + other.words,
            operations: self.operations + other.operations,
            multipliers: self.multipliers + other.multipliers,
        }
    }

    fn is_allowed(self) -> bool {
        self.words <= MOST_WORDS_IN_ALL
            && self.operations <= MOST_OPERATIONS
            && self.multipliers <= MOST_MULTIPLIERS
    }
}
