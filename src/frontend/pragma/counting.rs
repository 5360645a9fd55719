//! Counts the trips of the loops under a host, whatever their form, by *partial evaluation*: one
//! iteration of the host is run on what is constant in it.
//!
//! That covers `while (bits--)`, a bound in a variable that never changes, a pointer that walks a
//! small array, C++'s range `for`, and a loop that starts at the counter of the one around it.
//!
//! The same run, over a whole function, tells which of its values unrolling would make constants.
//!
//! Clang writes blocks in the order of the source. So where a test is not constant, its arms are
//! run one after the other, and what they stored is forgotten at the end of each.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bits::{mask, signed};
use crate::frontend::outline::Outline;
use crate::llvm::{
    Binary, Call, Cast, IntPredicate, Layout, Name, Operand, Operation, Type, Value,
};

const MOST_STEPS: u32 = 20_000;
const DEEPEST_CALL: u32 = 8;

/// Of one loop, in one iteration of the host.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub entries: u64,
    pub trips_in_all: u64,
    pub most_trips: u64,
    /// Since it was last entered.
    trips: u64,
}

/// By each loop's place in the outline. None if the test of one is not constant.
pub fn count_trips(
    outline: &Outline,
    routine: usize,
    blocks: RangeInclusive<usize>,
) -> Option<FxHashMap<usize, Count>> {
    let mut evaluator = Evaluator::new(outline, Scope::Nest);
    let mut frame = evaluator.frame(routine, 0);
    evaluator.run_prologue(&mut frame, &blocks);
    evaluator.run(&mut frame, blocks)?;
    Some(evaluator.counts)
}

/// The values of a routine that are not constants even once some of its loops are unrolled. A
/// pointer that it is given counts as a constant. None if it cannot be followed.
pub fn varying_values<'a>(
    outline: &'a Outline<'a>,
    routine: usize,
    is_unrolled: &'a dyn Fn(usize) -> bool,
) -> Option<FxHashSet<&'a Name>> {
    let mut evaluator = Evaluator::new(outline, Scope::Routine { is_unrolled });
    let mut frame = evaluator.frame(routine, 0);
    evaluator.run(&mut frame, 0..=outline.routines[routine].function.blocks.len() - 1)?;
    Some(evaluator.varying)
}

#[derive(Clone, Copy)]
enum Scope<'a> {
    /// Every loop and every call is run.
    Nest,
    /// No call is run. A loop that is not unrolled runs once, on unknown values.
    Routine { is_unrolled: &'a dyn Fn(usize) -> bool },
}

/// A number, or an address: so many bytes into something that a frame names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Known<'a> {
    base: Option<(u32, &'a Name)>,
    number: i64,
}

struct Frame<'a> {
    id: u32,
    routine: usize,
    depth: u32,
    /// A function on the way to it has other callers too.
    is_shared: bool,
    layout: Layout,
    values: FxHashMap<&'a Name, Option<Known<'a>>>,
}

/// A block that an arm which has been run leads to, or at which another arm starts.
#[derive(Clone, Copy)]
struct Pending {
    /// The first block that led to it.
    from: usize,
    /// How much had been written by then.
    written: usize,
}

struct Evaluator<'a> {
    outline: &'a Outline<'a>,
    scope: Scope<'a>,
    /// The values that were unknown at some time.
    varying: FxHashSet<&'a Name>,
    memory: FxHashMap<Known<'a>, Known<'a>>,
    /// The address of each store so far.
    written: Vec<Known<'a>>,
    counts: FxHashMap<usize, Count>,
    frames: u32,
    steps: u32,
}

impl<'a> Evaluator<'a> {
    fn new(outline: &'a Outline<'a>, scope: Scope<'a>) -> Self {
        Self {
            outline,
            scope,
            varying: FxHashSet::default(),
            memory: FxHashMap::default(),
            written: Vec::new(),
            counts: FxHashMap::default(),
            frames: 0,
            steps: 0,
        }
    }

    fn frame(&mut self, routine: usize, depth: u32) -> Frame<'a> {
        self.frames += 1;
        let layout = self.outline.module.layout;
        Frame {
            id: self.frames,
            routine,
            depth,
            is_shared: false,
            layout,
            values: FxHashMap::default(),
        }
    }

    /// Gives the variables that are set once, before the host, their values.
    fn run_prologue(&mut self, frame: &mut Frame<'a>, host: &RangeInclusive<usize>) {
        let mut stores: FxHashMap<&Name, u32> = FxHashMap::default();
        for instruction in self.outline.routine_body(frame.routine) {
            if let Operation::Store { address: Operand { value: Value::Local(name), .. }, .. } =
                &instruction.operation
            {
                *stores.entry(name).or_default() += 1;
            }
        }
        let function = self.outline.routines[frame.routine].function;
        for &id in function.blocks[..*host.start()].iter().flat_map(|block| &block.instructions) {
            let instruction = &self.outline.module.instructions[id];
            let is_wanted = match &instruction.operation {
                Operation::Store { address, .. } => match &address.value {
                    Value::Local(name) => stores[name] == 1 && !frame.values.contains_key(name),
                    _ => false,
                },
                Operation::Call(_) | Operation::Alloca { .. } => false,
                _ => true,
            };
            let value = if is_wanted { self.evaluate(frame, &instruction.operation) } else { None };
            if !matches!(instruction.operation, Operation::Alloca { .. }) {
                frame.values.extend(instruction.result.as_ref().map(|name| (name, value)));
            }
        }
    }

    /// Runs these blocks once through. Gives what they return, if that is known.
    fn run(
        &mut self,
        frame: &mut Frame<'a>,
        blocks: RangeInclusive<usize>,
    ) -> Option<Option<Known<'a>>> {
        let function = self.outline.routines[frame.routine].function;
        let mut pending: BTreeMap<usize, Pending> = BTreeMap::new();
        let mut current = *blocks.start();
        let mut result = None;
        loop {
            self.forget_what_changes_in_loop(frame, current);
            let targets = self.run_block(frame, current, &mut result)?;
            let written = self.written.len();
            let mut next = None;
            for name in &targets {
                let target = function.blocks.iter().position(|block| block.name == **name)?;
                if target <= current && self.rolled_loop_at(frame.routine, target).is_some() {
                    continue;
                }
                if target <= current && target > *blocks.start() {
                    // A second target, or an arm that left the loop, shows a test that varies.
                    if targets.len() > 1 || pending.values().any(|other| other.from >= target) {
                        return None;
                    }
                    self.go_round(frame.routine, target);
                    next = Some(target);
                } else if target > current && target <= *blocks.end() {
                    // What waits beyond the target belongs to a test around this one.
                    let arms = pending.range(..=target).map(|(_, other)| other.written);
                    let earliest = arms.fold(written, usize::min);
                    let is_a_choice =
                        targets.len() > 1 || pending.keys().any(|&other| other <= target);
                    if is_a_choice {
                        let written = if targets.len() > 1 { written } else { earliest };
                        pending.entry(target).or_insert(Pending { from: current, written });
                    } else {
                        self.enter(frame.routine, target);
                        next = Some(target);
                    }
                }
            }
            current = match next {
                Some(next) => next,
                None => {
                    let Some((block, way)) = pending.pop_first() else { return Some(result) };
                    for address in &self.written[way.written..] {
                        self.memory.remove(address);
                    }
                    self.enter(frame.routine, block);
                    block
                }
            };
        }
    }

    /// Gives the blocks that may come next.
    fn run_block(
        &mut self,
        frame: &mut Frame<'a>,
        block: usize,
        result: &mut Option<Known<'a>>,
    ) -> Option<Vec<&'a Name>> {
        let ids = &self.outline.routines[frame.routine].function.blocks[block].instructions;
        self.steps += ids.len() as u32;
        let mut targets = Vec::new();
        for instruction in ids.iter().map(|&id| &self.outline.module.instructions[id]) {
            let operation = &instruction.operation;
            let value = match operation {
                Operation::Alloca { .. } => continue,
                Operation::Call(call) => self.call(frame, call)?,
                _ => self.evaluate(frame, operation),
            };
            frame.values.extend(instruction.result.as_ref().map(|name| (name, value)));
            if value.is_none() && matches!(self.scope, Scope::Routine { .. }) {
                self.varying.extend(&instruction.result);
            }
            targets = match (operation, value) {
                (Operation::Branch { then, otherwise, .. }, Some(test)) => {
                    vec![if test.number == 0 { otherwise } else { then }]
                }
                (Operation::Switch { cases, default, .. }, Some(test)) => {
                    let case = cases.iter().find(|(case, _)| case.low_limb() as i64 == test.number);
                    vec![case.map_or(default, |(_, target)| target)]
                }
                (Operation::Return(_), _) => {
                    *result = value;
                    Vec::new()
                }
                _ => operation.successors(),
            };
        }
        (self.steps <= MOST_STEPS).then_some(targets)
    }

    fn loop_at(&self, routine: usize, header: usize) -> Option<usize> {
        let mut loops = self.outline.loops.iter();
        loops.position(|one| one.routine == routine && *one.blocks.start() == header)
    }

    fn rolled_loop_at(&self, routine: usize, header: usize) -> Option<usize> {
        let Scope::Routine { is_unrolled } = self.scope else { return None };
        self.loop_at(routine, header).filter(|&index| !is_unrolled(index))
    }

    /// If a loop that runs only once starts at this block, that run must stand for all.
    fn forget_what_changes_in_loop(&mut self, frame: &Frame<'a>, block: usize) {
        let Some(index) = self.rolled_loop_at(frame.routine, block) else { return };
        for instruction in self.outline.loop_body(index) {
            if let Operation::Store { address, .. } = &instruction.operation
                && let Some(address) = operand(frame, address)
            {
                self.memory.remove(&address);
            }
        }
    }

    fn count_of(&mut self, routine: usize, header: usize) -> Option<&mut Count> {
        let index = self.loop_at(routine, header)?;
        Some(self.counts.entry(index).or_default())
    }

    fn enter(&mut self, routine: usize, block: usize) {
        if let Some(count) = self.count_of(routine, block) {
            count.entries += 1;
            count.trips = 0;
        }
    }

    fn go_round(&mut self, routine: usize, header: usize) {
        if let Some(count) = self.count_of(routine, header) {
            count.trips += 1;
            count.trips_in_all += 1;
            count.most_trips = count.most_trips.max(count.trips);
        }
    }

    fn call(&mut self, caller: &Frame<'a>, call: &'a Call) -> Option<Option<Known<'a>>> {
        if let Scope::Routine { .. } = self.scope {
            return Some(None);
        }
        let outline = self.outline;
        let name = call.direct_callee()?;
        let Some(routine) = outline.routines.iter().position(|own| own.function.name == *name)
        else {
            return Some(None);
        };
        if caller.depth == DEEPEST_CALL {
            return None;
        }
        let mut frame = self.frame(routine, caller.depth + 1);
        frame.is_shared = caller.is_shared || outline.routines[routine].calls > 1;
        // A loop is unrolled for all its callers, and another may ask for many more trips.
        let has_loop = outline.loops.iter().any(|one| one.routine == routine);
        let function = outline.routines[routine].function;
        for (param, arg) in
            function.params.iter().zip(&call.args).filter(|_| !(frame.is_shared && has_loop))
        {
            frame.values.insert(&param.name, operand(caller, arg));
        }
        self.run(&mut frame, 0..=function.blocks.len() - 1)
    }

    fn evaluate(&mut self, frame: &Frame<'a>, operation: &'a Operation) -> Option<Known<'a>> {
        match operation {
            Operation::Load { address, volatile: false, .. } => {
                self.memory.get(&operand(frame, address)?).copied()
            }
            Operation::Store { value, address, .. } => {
                let address = operand(frame, address)?;
                self.written.push(address);
                self.memory.remove(&address);
                self.memory.insert(address, operand(frame, value)?)
            }
            Operation::Branch { condition: value, .. }
            | Operation::Switch { value, .. }
            | Operation::Return(Some(value)) => operand(frame, value),
            Operation::Cast(cast @ (Cast::Resize | Cast::SignExtend | Cast::Bits), _, from, to) => {
                let known = operand(frame, from)?;
                let from_bits =
                    if *cast == Cast::SignExtend { 64 } else { from.ty.scalar_bits()? };
                let number = known.number as u128 & mask(from_bits.min(64));
                Some(Known { number: fitted(number as i64, to)?, ..known })
            }
            Operation::Binary(binary, _, a, b) => {
                let [x, y] =
                    [a, b].map(|side| operand(frame, side).filter(|known| known.base.is_none()));
                Some(Known {
                    base: None,
                    number: fitted(compute(*binary, x?.number, y?.number)?, &a.ty)?,
                })
            }
            Operation::IntCompare(predicate, a, b) => {
                let [x, y] = [operand(frame, a)?, operand(frame, b)?];
                let holds = compare(*predicate, x.number, y.number);
                (x.base == y.base).then_some(Known { base: None, number: -i64::from(holds) })
            }
            Operation::ElementPointer { .. } => element(frame, operation),
            _ => None,
        }
    }
}

fn element<'a>(frame: &Frame<'a>, operation: &'a Operation) -> Option<Known<'a>> {
    let Operation::ElementPointer { pointee, base, indices, .. } = operation else { return None };
    let mut address = operand(frame, base)?;
    let mut ty = pointee;
    for (position, index) in indices.iter().enumerate() {
        let index = operand(frame, index)?.number;
        let layout = frame.layout;
        let (bytes, inner) = match ty {
            _ if position == 0 => (index.wrapping_mul(layout.bytes(ty) as i64), ty),
            Type::Array(_, element) => {
                (index.wrapping_mul(layout.bytes(element) as i64), &**element)
            }
            Type::Record(record) => {
                let (offset, field) = record.fields.get(index as usize)?;
                (*offset as i64, field)
            }
            _ => return None,
        };
        address.number = address.number.wrapping_add(bytes);
        ty = inner;
    }
    Some(address)
}

/// A pointer that nothing computes, such as a variable's or a parameter, is its own base.
fn operand<'a>(frame: &Frame<'a>, operand: &'a Operand) -> Option<Known<'a>> {
    let is_pointer = matches!(operand.ty, Type::Pointer(_));
    match &operand.value {
        Value::Local(name) => match frame.values.get(name) {
            Some(&value) => value,
            None => is_pointer.then_some(Known { base: Some((frame.id, name)), number: 0 }),
        },
        Value::Global(name) => Some(Known { base: Some((0, name)), number: 0 }),
        Value::Expression(operation) => element(frame, operation),
        Value::Bits(bits) => Some(Known { base: None, number: fitted(*bits as i64, &operand.ty)? }),
        Value::Zero => Some(Known { base: None, number: fitted(0, &operand.ty)? }),
        _ => None,
    }
}

/// Numbers are kept with their sign extended.
fn fitted(number: i64, ty: &Type) -> Option<i64> {
    match *ty {
        Type::Int(bits @ ..=64) => Some(signed(number as u128 & mask(bits), bits) as i64),
        Type::Pointer(_) => Some(number),
        _ => None,
    }
}

fn compute(binary: Binary, a: i64, b: i64) -> Option<i64> {
    let shift = u32::try_from(b).ok();
    match binary {
        Binary::Add => Some(a.wrapping_add(b)),
        Binary::Sub => Some(a.wrapping_sub(b)),
        Binary::Mul => Some(a.wrapping_mul(b)),
        Binary::And => Some(a & b),
        Binary::Shl => a.checked_shl(shift?),
        Binary::AShr => a.checked_shr(shift?),
        Binary::SDiv => a.checked_div(b),
        Binary::LShr if a >= 0 => a.checked_shr(shift?),
        Binary::UDiv if a >= 0 && b >= 0 => a.checked_div(b),
        _ => None,
    }
}

/// Extending the sign keeps the order of unsigned numbers too.
fn compare(predicate: IntPredicate, a: i64, b: i64) -> bool {
    let order = |signed| if signed { a.cmp(&b) } else { a.cast_unsigned().cmp(&b.cast_unsigned()) };
    match predicate {
        IntPredicate::Equal => a == b,
        IntPredicate::Unequal => a != b,
        IntPredicate::Less { signed, or_equal } => order(signed).is_lt() || (or_equal && a == b),
        IntPredicate::Greater { signed, or_equal } => order(signed).is_gt() || (or_equal && a == b),
    }
}
