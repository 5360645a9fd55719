//! `array_stencil`: reads each element of a stencil's array once, in order, into a shift register
//! whose taps are the [`Window`].
//!
//! The long stretches between taps are circular buffers, the *lines*, and the rest is registers.
//! That is the least storage for the job; see Cong and others, "An Optimal Microarchitecture for
//! Stencil Computation Acceleration Based on Non-Uniform Partitioning of Data Reuse Buffers" (2014).
//!
//! ```text
//! for (y = 0; y < H - 2; y++)              for (y = 0; y < H; y++)
//!     for (x = 0; x < W - 2; x++)    =>        for (x = 0; x < W; x++) {
//!         out[y][x] = in[y][x]                     shift in[y][x] into taps;
//!             + in[y + 2][x + 2];                  if (y >= 2 && x >= 2)
//!                                                      out[y - 2][x - 2] = taps[2 * W + 2] + taps[0];
//!                                              }
//! ```
//!
//! Each loop runs longer by the window's reach, and the old iterations run in their old order once
//! the window is full. A stencil may work in place: a store also replaces its tap, so the elements
//! that move on are the new ones.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::Workpiece;
use super::nest::Part;
use super::rebuild::{Frame, Rebuilder, Repeat, advance};
use super::window::Window;
use crate::frontend::loops::PassNote;
use crate::origin::Purpose;
use crate::transform::ir::builder::{Access, Builder};
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind, Derivation, Type};
use crate::transform::ir::moves::Made;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, POINTER_BITS, ValueId};

/// A shorter stretch between two taps is registers.
const SHORTEST_LINE: u64 = 8;

pub fn build(work: Workpiece, window: &Window) -> Made {
    let Workpiece { function, buffers, loops } = work;
    for level in &window.nest.levels {
        let source = &mut loops[level.source];
        if !source.notes.contains(&PassNote::FillsWindow) {
            source.notes.push(PassNote::FillsWindow);
        }
    }
    let is_read = |&access: &ValueId| matches!(function.inst(access), Inst::Load { .. });
    let reads = window.taps.iter().map(|tap| tap.access).filter(is_read).count() as u32;

    let mut rebuilder = Rebuilder::new(function, window.nest.clone());
    let start = window.start.work_out(&mut rebuilder.builder);
    for carried in &window.nest.levels[0].carried {
        rebuilder.write(carried.phi, carried.start);
    }
    let mut shifter =
        Shifter { window, rebuilder, buffers, links: Vec::new(), taps: FxHashMap::default() };

    let mut repeats = Vec::new();
    for (axis, level) in window.axes.iter().zip(&window.nest.levels) {
        let builder = &mut shifter.rebuilder.builder;
        repeats.push(Repeat::begin(builder, "streamed", axis.length(), level.source));
    }
    let numbers: Vec<ValueId> = repeats.iter().map(|repeat| repeat.number).collect();
    for phase in window.phases() {
        let newest = shifter.read_stream(start, phase, &numbers);
        shifter.lay_taps(phase, newest);
    }
    shifter.connect_accesses();
    shifter.run_parts(&numbers);
    shifter.shift();
    for repeat in repeats.into_iter().rev() {
        repeat.end(&mut shifter.rebuilder.builder);
    }
    shifter.rebuilder.finish();
    Made::LineBuffer { reads, stages: window.stages() }
}

struct Shifter<'a> {
    window: &'a Window,
    rebuilder: Rebuilder<'a>,
    buffers: &'a mut PrimaryMap<BufferId, Buffer>,
    /// From the newest stage of each stream to its oldest.
    links: Vec<Link>,
    /// The variable of each tap, by its phase and its delay.
    taps: FxHashMap<(i64, u64), ValueId>,
}

/// Where the variable of one stage goes at the end of an iteration.
struct Link {
    from: ValueId,
    to: Destination,
}

enum Destination {
    Register(ValueId),
    /// The word whose old value this iteration has read.
    Line {
        address: ValueId,
    },
}

impl Shifter<'_> {
    fn bits(&self) -> u32 {
        8 * self.window.bytes
    }

    /// A variable goes by a value that stands in no block.
    fn variable(&mut self, name: &str, width: u32) -> ValueId {
        let variable = self.rebuilder.builder.constant(0, width);
        self.rebuilder.builder.function.values[variable].name = Some(name.into());
        variable
    }

    fn read_stream(&mut self, start: ValueId, phase: i64, numbers: &[ValueId]) -> ValueId {
        let window = self.window;
        let bits = self.bits();
        let newest = self.variable("window", bits);
        let builder = &mut self.rebuilder.builder;
        let origin = builder.origin;
        builder.origin = builder.function.values[window.taps[0].access].origin;
        builder.origin.lane = None;

        let mut offset = builder.constant((window.corner + phase) as u128, POINTER_BITS);
        for (axis, &number) in window.axes.iter().zip(numbers) {
            offset = advance(builder, offset, axis.step, number);
        }
        let address = builder.without_signed_wrap(Operator::Offset, start, offset);
        let is_inside = window.safety.test(builder, address, window.bytes.into());
        let mut join = None;
        if let Some(is_inside) = is_inside {
            // The program reads no such element, so any value will do.
            let zero = builder.constant(0, bits);
            self.rebuilder.write(newest, zero);
            join = Some(self.rebuilder.builder.begin_if(is_inside));
        }
        let element = self.rebuilder.builder.load(address, bits, Access::plain(1));
        self.rebuilder.write(newest, element);
        if let Some(join) = join {
            self.rebuilder.builder.continue_in(join);
        }
        self.rebuilder.builder.origin = origin;
        newest
    }

    /// Gives each tap of a stream its variable, and that its value for this iteration.
    fn lay_taps(&mut self, phase: i64, newest: ValueId) {
        let window = self.window;
        let own = window.taps.iter().filter(|tap| tap.phase == phase);
        let mut delays: Vec<u64> = own.map(|tap| window.delay(tap)).collect();
        delays.sort_unstable();
        delays.dedup();

        let mut stage = newest;
        let mut reached = 0;
        for delay in delays {
            let stretch = delay - reached;
            if stretch >= SHORTEST_LINE {
                stage = self.line_after(stage, stretch);
            } else {
                for _ in 0..stretch {
                    stage = self.register_after(stage);
                }
            }
            self.taps.insert((phase, delay), stage);
            reached = delay;
        }
    }

    fn register_after(&mut self, from: ValueId) -> ValueId {
        let register = self.variable("window", self.bits());
        // It is a constant zero as well, which will do until the first element has come so far.
        self.rebuilder.write_in(self.rebuilder.nest.levels[0].before, register, register);
        self.links.push(Link { from, to: Destination::Register(register) });
        register
    }

    fn line_after(&mut self, from: ValueId, stages: u64) -> ValueId {
        let bits = self.bits();
        let line = self.add_line(stages);
        let position = self.variable("line_position", POINTER_BITS);
        let index = self.rebuilder.read(position);

        let builder = &mut self.rebuilder.builder;
        let line = builder.function.add(Inst::Address(line), POINTER_BITS, builder.origin);
        let address = builder.element(line, index, self.window.bytes.into());
        let oldest = shifting(builder, |builder| builder.load(address, bits, Access::plain(1)));
        let next = builder.binary_constant(Operator::Add, index, 1);
        let is_round = builder.binary_constant(Operator::Eq, next, stages.into());
        let zero = builder.constant(0, POINTER_BITS);
        let next = builder.select(is_round, zero, next);
        self.rebuilder.write(position, next);
        self.rebuilder.write_in(self.rebuilder.nest.levels[0].before, position, zero);

        let output = self.variable("window", bits);
        self.rebuilder.write(output, oldest);
        self.links.push(Link { from, to: Destination::Line { address } });
        output
    }

    fn add_line(&mut self, stages: u64) -> BufferId {
        let array = &self.buffers[self.window.array];
        let prefix = format!("{}.line", array.name);
        let lines = self.buffers.values().filter(|buffer| buffer.name.starts_with(&prefix));
        let name = format!("{prefix}{}", lines.count() + 1);
        let byte = Type::Int { bits: 8, signed: false };
        let element = match &array.element {
            element if element.bytes() == u64::from(self.window.bytes) => element.clone(),
            _ => Type::Array { element: byte.into(), count: self.window.bytes.into() },
        };
        let ty = Type::Array { element: element.into(), count: stages };
        let builder = &self.rebuilder.builder;
        let line = Buffer {
            function: Some(builder.function.name.clone()),
            location: builder.origin.location,
            derivation: Derivation::Stretch { stages },
            ..Buffer::new(&name, BufferKind::Local, ty, array.align)
        };
        self.buffers.push(line)
    }

    /// A load becomes a read of its tap's variable, and a store also writes that.
    fn connect_accesses(&mut self) {
        for tap in &self.window.taps {
            let variable = self.taps[&(tap.phase, self.window.delay(tap))];
            let function = &*self.rebuilder.builder.function;
            let (block, _) = function.place_of(tap.access).expect("a tap stands in the nest");
            if let Inst::Store { value, .. } = *function.inst(tap.access) {
                self.rebuilder.write_in(block, variable, value);
            } else {
                let element = self.rebuilder.read_in(block, variable);
                self.rebuilder.redefine(tap.access, element);
            }
        }
    }

    /// Runs the old iteration whose window is now complete, if there is one.
    fn run_parts(&mut self, streamed: &[ValueId]) {
        let axes = &self.window.axes;
        let builder = &mut self.rebuilder.builder;
        let mut is_full = builder.ones(1);
        let mut numbers = Vec::new();
        for (axis, &number) in axes.iter().zip(streamed) {
            let reach = builder.constant(axis.reach.into(), POINTER_BITS);
            let has_enough = builder.binary(Operator::ULe, reach, number);
            is_full = builder.binary(Operator::And, has_enough, is_full);
            let back = builder.constant(u128::from(axis.reach).wrapping_neg(), POINTER_BITS);
            numbers.push(builder.without_signed_wrap(Operator::Add, number, back));
        }
        let join = builder.begin_if(is_full);

        let outer_levels = 0..axes.len() - 1;
        for level in outer_levels.clone() {
            self.run_at_edge(Part::Prologue(level), streamed, &numbers);
        }
        self.run_part(Part::Body, numbers.clone());
        for level in outer_levels.rev() {
            self.run_at_edge(Part::Epilogue(level), streamed, &numbers);
        }
        self.rebuilder.builder.continue_in(join);
    }

    /// Runs a prologue only at the first iteration of the loops inside it, and an epilogue at the last.
    fn run_at_edge(&mut self, part: Part, streamed: &[ValueId], numbers: &[ValueId]) {
        let depth = self.window.nest.depth(part);
        let builder = &mut self.rebuilder.builder;
        let mut is_at_edge = builder.ones(1);
        for (axis, &number) in self.window.axes.iter().zip(streamed).skip(depth) {
            let edge = if let Part::Prologue(_) = part { axis.reach } else { axis.length() - 1 };
            let is_there = builder.binary_constant(Operator::Eq, number, edge.into());
            is_at_edge = builder.binary(Operator::And, is_there, is_at_edge);
        }
        let join = builder.begin_if(is_at_edge);
        self.run_part(part, numbers.to_vec());
        self.rebuilder.builder.continue_in(join);
    }

    fn run_part(&mut self, part: Part, numbers: Vec<ValueId>) {
        let nest = &self.window.nest;
        let level = nest.depth(part) - 1;
        let carried = &nest.levels[level].carried;
        let mut frame = Frame::new(part, numbers);
        if part == nest.first_part(level) {
            self.rebuilder.define_counters(&mut frame, level);
            self.rebuilder.define_carried(carried);
        }
        self.rebuilder.run(&mut frame);
        if let Part::Prologue(_) = part {
            for inner in &nest.levels[level + 1].carried {
                let start = self.rebuilder.value(&mut frame, inner.start);
                self.rebuilder.write(inner.phi, start);
            }
        } else {
            self.rebuilder.hand_on(&mut frame, carried);
        }
    }

    /// The oldest stage moves first, so that none is overwritten before it has moved.
    fn shift(&mut self) {
        for Link { from, to } in std::mem::take(&mut self.links).into_iter().rev() {
            let element = self.rebuilder.read(from);
            match to {
                Destination::Register(register) => self.rebuilder.write(register, element),
                Destination::Line { address } => {
                    let builder = &mut self.rebuilder.builder;
                    shifting(builder, |builder| builder.store(address, element, Access::plain(1)));
                }
            }
        }
    }
}

/// Marks an access as part of a shift, which tells the datapath how far apart a line's accesses are.
fn shifting(builder: &mut Builder, access: impl FnOnce(&mut Builder) -> ValueId) -> ValueId {
    let value = access(builder);
    builder.function.values[value].origin.purpose = Purpose::Shifting;
    value
}
