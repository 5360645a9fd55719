//! `interchange`, `interleave` and `tile`: one transformation, *strip-mining* and *interchange*
//! (Wolfe, "More Iteration Space Tiling", 1989), with tiles of different shapes.
//!
//! ```text
//! for (y = 0; y < 64; y++) {            for (band = 0; band < 64; band += R) {
//!     sum = first[y];                       for (r = 0; r < R; r++) kept[r] = first[band + r];
//!     for (x = 0; x < 64; x++)    =>        for (tile = 0; tile < 64; tile += C)
//!         sum += m[y][x];                       for (r = 0; r < R; r++)
//!     out[y] = sum;                                 for (c = 0; c < C; c++)
//! }                                                     kept[r] += m[band + r][tile + c];
//!                                           for (r = 0; r < R; r++) out[band + r] = kept[r];
//!                                       }
//! ```
//!
//! Interleaving has C = 1, and interchange also has all the rows in one band. The prologue and the
//! epilogue get loops of their own (*loop distribution*), and a variable that outlives a row's turn
//! gets a word for each row of the band (*scalar expansion*).
//!
//! Each row still does its own work in its own order, so a float sum is rounded as before. But its
//! next addition now comes R iterations later, which is what lets a slow adder reach an II of 1.

use std::collections::BTreeMap;

use cranelift_entity::PrimaryMap;

use super::nest::{Carried, Nest, Part};
use super::rebuild::{Frame, Rebuilder, Repeat, advance};
use super::{Site, TileLoops, Workpiece, reversal};
use crate::directive::Order;
use crate::frontend::loops::{LoopId, LoopKind, PassNote, SourceLoop};
use crate::transform::ir::builder::Access;
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind, Derivation, Type};
use crate::transform::ir::moves::{Hindrance, Made};
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{BlockId, Inst, POINTER_BITS, ValueId};

const PROLOGUE: Part = Part::Prologue(0);
const EPILOGUE: Part = Part::Epilogue(0);

pub struct Plan {
    nest: Nest,
    order: Order,
    rows: Strips,
    columns: Strips,
    /// The part in which the outer loop's own variables go from row to row.
    carrier: Part,
    /// The parts whose values are used after the nest.
    used_later: Vec<Part>,
}

/// A loop's iterations, cut into strips of which the last may be short.
#[derive(Clone, Copy)]
struct Strips {
    trips: u64,
    length: u64,
}

pub fn plan(site: &Site, order: Order) -> Result<Plan, Hindrance> {
    let [inner] = site.cfg.loops[site.natural].children[..] else {
        return Err(Hindrance::NotANest);
    };
    let mut nest = Nest::new(site, &[site.natural, inner])?;
    let [height, width] = match order {
        Order::Interchange => [u64::MAX, 1],
        Order::Interleave { rows } => [rows.into(), 1],
        Order::Tile { rows, columns } => [rows.into(), columns.into()],
    };
    let rows = Strips::new(nest.levels[0].trips, height);
    let columns = Strips::new(nest.levels[1].trips, width);
    let carrier = carrier(site, &nest)?;
    for carried in nest.levels[0].carried.clone() {
        nest.set_home(carried.phi, carrier);
    }
    reversal::check(site, &nest, rows.length)?;

    let outside = site.cfg.order.iter().filter(|&&block| !nest.has_block(block));
    let used = outside.flat_map(|&block| operands_in(site, block));
    let used_later = used.filter_map(|value| nest.home(value)).collect();
    Ok(Plan { nest, order, rows, columns, carrier, used_later })
}

/// Prologues still run in their order, and so do epilogues. So a variable may go from row to row
/// within either, as does the total of all the rows' sums.
fn carrier(site: &Site, nest: &Nest) -> Result<Part, Hindrance> {
    let outer = &nest.levels[0];
    let mut early_uses = Vec::new();
    for block in [nest.blocks(PROLOGUE), nest.blocks(Part::Body)].concat() {
        early_uses.extend(operands_in(site, block));
    }
    if outer.carried.iter().all(|carried| !early_uses.contains(&carried.phi)) {
        return Ok(EPILOGUE);
    }
    let is_late = |carried: &&Carried| nest.home(carried.next).is_some_and(|it| it != PROLOGUE);
    match outer.carried.iter().find(is_late) {
        Some(carried) => Err(Hindrance::CarriedValue(site.location(carried.next))),
        None => Ok(PROLOGUE),
    }
}

fn operands_in(site: &Site, block: BlockId) -> Vec<ValueId> {
    let block = &site.function.blocks[block];
    let used = block.body.iter().flat_map(|&value| site.function.inst(value).operands());
    used.chain(block.terminator.operands().iter().copied()).collect()
}

impl Strips {
    fn new(trips: u64, length: u64) -> Self {
        Self { trips, length: length.min(trips) }
    }

    fn count(self) -> u64 {
        self.trips.div_ceil(self.length)
    }
}

impl Plan {
    pub fn carry_out(self, work: Workpiece, tile_loops: &mut TileLoops) -> Made {
        let Workpiece { function, buffers, loops } = work;
        let [outer, inner] = [0, 1].map(|level| self.nest.levels[level].source);
        self.note(loops, [outer, inner]);
        let mut loop_over = |strips: Strips, source: LoopId| {
            // Strips of one are the iterations themselves.
            if strips.count() == 1 || strips.length == 1 {
                return source;
            }
            *tile_loops.entry(source).or_insert_with(|| added_loop(loops, source, LoopKind::Tiles))
        };
        let bands = loop_over(self.rows, outer);
        let tiles = loop_over(self.columns, inner);

        let mut rebuilder = Rebuilder::new(function, self.nest.clone());
        for carried in &self.nest.levels[0].carried {
            rebuilder.write(carried.phi, carried.start);
        }
        let bands = Repeat::begin(&mut rebuilder.builder, "band", self.rows.count(), bands);
        let band = bands.number;
        let kept = BTreeMap::new();
        let mut weaver = Weaver { plan: &self, rebuilder, buffers, loops, band, kept };
        weaver.weave(tiles);
        bands.end(&mut weaver.rebuilder.builder);
        weaver.rebuilder.finish();
        Made::Reordered
    }

    fn note(&self, loops: &mut PrimaryMap<LoopId, SourceLoop>, [outer, inner]: [LoopId; 2]) {
        let note = PassNote::Reordered(self.order);
        if loops[outer].notes.contains(&note) {
            return;
        }
        for source in [outer, inner] {
            loops[source].notes.push(note);
            // Nothing was peeled, however the new counts compare.
            loops[source].written_trips = None;
        }
        if self.columns.length == 1 && self.rows.length > 1 {
            // What was asked of the pipeline goes to the loop that is now inside.
            let of_inner = loops[inner].pipeline.take();
            loops[inner].pipeline = std::mem::replace(&mut loops[outer].pipeline, of_inner);
        }
    }
}

fn added_loop(loops: &mut PrimaryMap<LoopId, SourceLoop>, of: LoopId, kind: LoopKind) -> LoopId {
    loops.push(SourceLoop::new(kind, &loops[of].function, loops[of].location))
}

/// Makes the loops of one band.
struct Weaver<'a> {
    plan: &'a Plan,
    rebuilder: Rebuilder<'a>,
    buffers: &'a mut PrimaryMap<BufferId, Buffer>,
    loops: &'a mut PrimaryMap<LoopId, SourceLoop>,
    /// Its number.
    band: ValueId,
    /// The arrays that hold a word for each row.
    kept: BTreeMap<Kept, BufferId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kept {
    /// A value that a later part needs.
    Value(ValueId),
    /// What this phi of the inner loop will be at the row's next turn.
    Variable(ValueId),
}

/// The iterations of one strip, as a loop that has been begun.
struct Strip {
    repeat: Repeat,
    /// Of the old loop's iteration.
    number: ValueId,
    /// Where a short strip's spare iterations go.
    skip: Option<BlockId>,
}

impl Weaver<'_> {
    /// The parts are made last first, since only a later one knows what it needs of the others.
    fn weave(&mut self, tiles: LoopId) {
        let builder = &mut self.rebuilder.builder;
        let start = builder.block;
        let [body, epilogue, end] =
            ["tiles", "rows.end", "band.end"].map(|it| builder.new_block(it));

        self.rebuilder.builder.block = epilogue;
        self.finish_rows();
        self.rebuilder.builder.continue_in(end);

        self.rebuilder.builder.block = body;
        self.run_tiles(tiles);
        self.rebuilder.builder.continue_in(epilogue);

        self.rebuilder.builder.block = start;
        self.start_rows();
        self.rebuilder.builder.continue_in(body);
        self.rebuilder.builder.block = end;
    }

    fn finish_rows(&mut self) {
        if !self.has_work(EPILOGUE) {
            return;
        }
        let plan = self.plan;
        let [outer, inner] = [0, 1].map(|level| &plan.nest.levels[level]);
        let source = added_loop(self.loops, outer.source, LoopKind::RowEnds);
        let row = self.begin_strip("row", plan.rows, self.band, source);
        let last_column = self.rebuilder.builder.constant((inner.trips - 1).into(), POINTER_BITS);
        let mut frame = Frame::new(EPILOGUE, vec![row.number, last_column]);
        let carried = if plan.carrier == EPILOGUE { &outer.carried[..] } else { &[] };

        let mut needed = self.rebuilder.imports(EPILOGUE);
        needed.extend(carried.iter().map(|carried| carried.next));
        self.fetch(&mut frame, EPILOGUE, needed, &row);
        self.rebuilder.define_carried(carried);
        self.rebuilder.run(&mut frame);
        self.rebuilder.hand_on(&mut frame, carried);
        self.end_strip(row);
    }

    fn run_tiles(&mut self, source: LoopId) {
        let plan = self.plan;
        let [outer, inner] = [0, 1].map(|level| &plan.nest.levels[level]);
        let tiles =
            Repeat::begin(&mut self.rebuilder.builder, "tile", plan.columns.count(), source);
        let row = self.begin_strip("row", plan.rows, self.band, outer.source);

        let mut of_row = Frame::new(Part::Body, vec![row.number]);
        for carried in &inner.carried {
            let mut value = self.load(Kept::Variable(carried.phi), &row);
            if self.rebuilder.is_free(carried.start) {
                let start = self.rebuilder.value(&mut of_row, carried.start);
                let is_first =
                    self.rebuilder.builder.binary_constant(Operator::Eq, tiles.number, 0);
                value = self.rebuilder.builder.select(is_first, start, value);
            }
            self.rebuilder.write(carried.phi, value);
        }

        let column = self.begin_strip("column", plan.columns, tiles.number, inner.source);
        let mut frame = Frame::new(Part::Body, vec![row.number, column.number]);
        let mut needed = self.rebuilder.imports(Part::Body);
        needed.extend(inner.counters.iter().map(|counter| counter.start));
        needed.extend(inner.carried.iter().map(|carried| carried.next));
        self.fetch(&mut frame, Part::Body, needed, &row);
        self.rebuilder.define_counters(&mut frame, 1);
        self.rebuilder.define_carried(&inner.carried);
        self.rebuilder.run(&mut frame);
        self.rebuilder.hand_on(&mut frame, &inner.carried);
        self.end_strip(column);

        for carried in &inner.carried {
            let value = self.rebuilder.read(carried.phi);
            self.store(Kept::Variable(carried.phi), value, &row);
        }
        self.keep_values_of(Part::Body, &row);
        self.end_strip(row);
        tiles.end(&mut self.rebuilder.builder);
    }

    fn start_rows(&mut self) {
        let plan = self.plan;
        let [outer, inner] = [0, 1].map(|level| &plan.nest.levels[level]);
        let mut unstarted = inner.carried.clone();
        unstarted.retain(|carried| !self.rebuilder.is_free(carried.start));
        if !self.has_work(PROLOGUE) && unstarted.is_empty() {
            return;
        }
        let source = added_loop(self.loops, outer.source, LoopKind::RowStarts);
        let row = self.begin_strip("row", plan.rows, self.band, source);
        let mut frame = Frame::new(PROLOGUE, vec![row.number]);
        let carried = if plan.carrier == PROLOGUE { &outer.carried[..] } else { &[] };

        self.rebuilder.define_counters(&mut frame, 0);
        self.rebuilder.define_carried(carried);
        self.rebuilder.run(&mut frame);
        self.rebuilder.hand_on(&mut frame, carried);
        for carried in unstarted {
            self.store(Kept::Variable(carried.phi), carried.start, &row);
        }
        self.keep_values_of(PROLOGUE, &row);
        self.end_strip(row);
    }

    fn has_work(&self, part: Part) -> bool {
        let Plan { nest, carrier, used_later, .. } = self.plan;
        let function = &*self.rebuilder.builder.function;
        let blocks = nest.blocks(part);
        let mut body = blocks.iter().flat_map(|&block| &function.blocks[block].body);
        let has_effect = |&value: &ValueId| {
            matches!(function.inst(value), Inst::Store { .. } | Inst::Assigned { .. })
        };
        body.any(has_effect)
            || used_later.contains(&part)
            || (*carrier == part && !nest.levels[0].carried.is_empty())
            || !self.kept_values_of(part).is_empty()
    }

    /// Loads those of the values that an earlier part must keep for this one.
    fn fetch(&mut self, frame: &mut Frame, part: Part, needed: Vec<ValueId>, row: &Strip) {
        let nest = &self.plan.nest;
        for value in needed {
            if nest.home(value) == Some(part) || self.rebuilder.is_free(value) {
                continue;
            }
            // After the last column, a variable holds its last next value.
            let mut variables = nest.levels[1].carried.iter().filter(|_| part == EPILOGUE);
            let kept = match variables.find(|carried| carried.next == value) {
                Some(carried) => Kept::Variable(carried.phi),
                None => Kept::Value(value),
            };
            frame.provide(value, self.load(kept, row));
        }
    }

    fn kept_values_of(&self, part: Part) -> Vec<ValueId> {
        let own = |kept: &Kept| match *kept {
            Kept::Value(value) if self.plan.nest.home(value) == Some(part) => Some(value),
            _ => None,
        };
        self.kept.keys().filter_map(own).collect()
    }

    fn keep_values_of(&mut self, part: Part, row: &Strip) {
        for value in self.kept_values_of(part) {
            self.store(Kept::Value(value), value, row);
        }
    }

    fn begin_strip(&mut self, name: &str, strips: Strips, which: ValueId, source: LoopId) -> Strip {
        let builder = &mut self.rebuilder.builder;
        let repeat = Repeat::begin(builder, name, strips.length, source);
        let number = advance(builder, repeat.number, strips.length as i64, which);
        let mut skip = None;
        if !strips.trips.is_multiple_of(strips.length) {
            let is_real = builder.binary_constant(Operator::ULt, number, strips.trips.into());
            skip = Some(builder.begin_if(is_real));
        }
        Strip { repeat, number, skip }
    }

    fn end_strip(&mut self, strip: Strip) {
        if let Some(skip) = strip.skip {
            self.rebuilder.builder.continue_in(skip);
        }
        strip.repeat.end(&mut self.rebuilder.builder);
    }

    fn load(&mut self, kept: Kept, row: &Strip) -> ValueId {
        let (address, bytes) = self.word_of(kept, row);
        let builder = &mut self.rebuilder.builder;
        let word = builder.load(address, 8 * bytes, Access::plain(bytes.min(8)));
        builder.resize_unsigned(word, builder.width(kept.value()))
    }

    fn store(&mut self, kept: Kept, value: ValueId, row: &Strip) {
        let (address, bytes) = self.word_of(kept, row);
        let builder = &mut self.rebuilder.builder;
        let word = builder.resize_unsigned(value, 8 * bytes);
        builder.store(address, word, Access::plain(bytes.min(8)));
    }

    /// Its address and its bytes.
    fn word_of(&mut self, kept: Kept, row: &Strip) -> (ValueId, u32) {
        let builder = &mut self.rebuilder.builder;
        let value = &builder.function.values[kept.value()];
        let bytes = value.width.div_ceil(8).next_power_of_two();
        let rows = self.plan.rows.length;
        let array = *self.kept.entry(kept).or_insert_with(|| {
            // LLVM's names for the values of `sum` are `sum.0`, `sum.1` and so on.
            let name = value.name.as_deref().unwrap_or("value");
            let name = format!("{}_of_rows", name.split('.').next().unwrap_or(name));
            let element = Type::Int { bits: 8 * bytes, signed: false }.into();
            let ty = Type::Array { element, count: rows };
            self.buffers.push(Buffer {
                function: Some(builder.function.name.clone()),
                location: value.origin.location.or(builder.origin.location),
                derivation: Derivation::PerRow { rows },
                ..Buffer::new(&name, BufferKind::Local, ty, bytes.min(8))
            })
        });
        let array = builder.function.add(Inst::Address(array), POINTER_BITS, builder.origin);
        (builder.element(array, row.repeat.number, bytes.into()), bytes)
    }
}

impl Kept {
    fn value(self) -> ValueId {
        let (Self::Value(value) | Self::Variable(value)) = self;
        value
    }
}
