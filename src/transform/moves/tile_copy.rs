//! `copy` in a loop: each iteration works on a copy of the part of an array that it may touch.
//!
//! ```text
//! for (j = 0; j < N; j += 4)              for (j = 0; j < N; j += 4) {
//!     for (k = 0; k < N; k++)                 copy columns j to j + 3 of b into tile[N][4];
//!         for (c = 0; c < 4; c++)   =>        for (k = 0; k < N; k++)
//!             use(b[k][j + c]);                   for (c = 0; c < 4; c++) use(tile[k][c]);
//!                                         }
//! ```
//!
//! The *tile* is the smallest rectangle around the accesses: rows of equal length, a fixed *pitch*
//! apart. Each stride of the loops is tried as the pitch. It splits every step and constant into
//! whole rows and a rest, which also gives each access its place in the tile.

use super::rebuild::advance;
use super::transfer::{Direction, MOST_BYTES, Mover, Rows, Shape, Transfer, copy_of, word_bytes};
use super::walk::{Safety, Scope, Start, Walk, nearest_multiple, travel};
use super::{Site, Workpiece};
use crate::origin::{Origin, Purpose};
use crate::transform::analysis::fact::Interval;
use crate::transform::ir::builder::Builder;
use crate::transform::ir::declarations::{Buffer, BufferId, Type};
use crate::transform::ir::moves::{AskedMove, Hindrance, Made};
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{BlockId, Function, Inst, POINTER_BITS, Terminator, ValueId};
use crate::transform::passes::simplify_cfg::simplify_cfg;

pub struct Plan {
    array: BufferId,
    word_bytes: u64,
    is_written: bool,
    header: BlockId,
    latch: BlockId,
    tile: Tile,
    safety: Safety,
    /// Of the first access, from which the tile is counted.
    start: Start,
    accesses: Vec<Redirection>,
}

/// Counted from where the first access starts.
#[derive(Clone, Copy)]
struct Tile {
    /// None if it is one row.
    pitch: Option<i64>,
    rows: Interval,
    /// The bytes of each row.
    columns: Interval,
}

/// An access's address in the copy: a constant, and a step for each loop around it.
struct Redirection {
    access: ValueId,
    offset: i64,
    steps: Vec<Step>,
}

struct Step {
    header: BlockId,
    latch: BlockId,
    bytes: i64,
}

pub fn plan(site: &Site, asked: &AskedMove) -> Result<Plan, Hindrance> {
    let Site { function, cfg, natural, .. } = site;
    let array = site.array(*natural, asked)?;
    let latch = cfg.latch(*natural);
    let trouble_with = |natural| {
        function.blocks[cfg.latch(natural)].latch_of.map_or(Hindrance::NotANest, Hindrance::Trips)
    };
    if cfg.exits(function, *natural).iter().any(|&(from, _)| from != latch) {
        return Err(trouble_with(*natural));
    }
    site.check_effects(*natural)?;

    let buffer = &site.program.buffers[array];
    let word_bytes = word_bytes(&buffer.element);
    let scope = Scope::Iteration(*natural);
    let mut walks: Vec<Walk> = Vec::new();
    for access in site.accesses(*natural, array)? {
        let irregular = Hindrance::Irregular(site.location(access));
        let walk = Walk::of(site, scope, access).filter(|walk| !walk.may_wrap).ok_or(irregular)?;
        if let Some(stride) = walk.strides.iter().find(|it| it.step != 0 && it.trips.is_none()) {
            return Err(trouble_with(stride.natural));
        }
        let first = walks.first().unwrap_or(&walk);
        let steps = walk.strides.iter().map(|stride| stride.step);
        let mut sizes = steps.chain([walk.constant - first.constant, walk.bytes]);
        if walk.fixed != first.fixed || sizes.any(|bytes| bytes % word_bytes as i64 != 0) {
            return Err(irregular);
        }
        walks.push(walk);
    }

    let tile = Tile::smallest(buffer, &walks).ok_or(Hindrance::TooLarge)?;
    let first = i128::from(walks[0].constant) + i128::from(tile.first_byte());
    let length = (tile.height() - 1) * i128::from(tile.pitch.unwrap_or(0)) + tile.width();
    let block = Interval { min: first, max: first + length - 1 };
    Ok(Plan {
        array,
        word_bytes,
        is_written: walks.iter().any(|walk| site.writes(walk.access)),
        header: cfg.loops[*natural].header,
        latch,
        tile,
        safety: Safety::of(site, array, &walks, block)?,
        start: Start::of(site, scope, walks[0].access)?,
        accesses: walks.iter().map(|walk| tile.redirection(site, &walks[0], walk)).collect(),
    })
}

impl Tile {
    /// None if even that is too large.
    fn smallest(array: &Buffer, walks: &[Walk]) -> Option<Self> {
        // Of equals the first counts, so the array's own rows are kept where they can be.
        let mut pitches = vec![row_bytes(array), None];
        let strides = walks.iter().flat_map(|walk| &walk.strides);
        pitches.extend(strides.filter(|it| it.step != 0).map(|it| Some(it.step.abs())));
        // After unrolling, only the constants are left of a stride.
        let gaps = walks.iter().map(|walk| (walk.constant - walks[0].constant).abs());
        pitches.extend(gaps.filter(|&gap| gap != 0).map(Some));
        let tiles = pitches.into_iter().filter_map(|pitch| Self::around(walks, pitch));
        tiles.min_by_key(Self::bytes).filter(|tile| tile.bytes() <= MOST_BYTES.into())
    }

    /// None if its rows would overlap, since a word must have only one place in the copy.
    fn around(walks: &[Walk], pitch: Option<i64>) -> Option<Self> {
        let nothing = Interval::exactly(0);
        let mut tile = Self { pitch, rows: nothing, columns: nothing };
        for walk in walks {
            let [row, column] = tile.split(walk.constant - walks[0].constant);
            let mut rows = Interval::exactly(row.into());
            let mut columns =
                Interval { min: column.into(), max: (column + walk.bytes - 1).into() };
            for stride in &walk.strides {
                let [down, across] = tile.split(stride.step);
                rows = rows.plus(travel(down, stride.trips.unwrap_or(1)))?;
                columns = columns.plus(travel(across, stride.trips.unwrap_or(1)))?;
            }
            tile.rows = hull(tile.rows, rows);
            tile.columns = hull(tile.columns, columns);
        }
        pitch.is_none_or(|pitch| tile.width() <= pitch.into()).then_some(tile)
    }

    /// A distance as whole rows, and the bytes that are left.
    fn split(&self, bytes: i64) -> [i64; 2] {
        let Some(pitch) = self.pitch else { return [0, bytes] };
        let rows = nearest_multiple(bytes, pitch);
        [rows, bytes - rows * pitch]
    }

    fn height(&self) -> i128 {
        self.rows.max - self.rows.min + 1
    }

    fn width(&self) -> i128 {
        self.columns.max - self.columns.min + 1
    }

    fn bytes(&self) -> i128 {
        self.height().saturating_mul(self.width())
    }

    fn first_byte(&self) -> i64 {
        self.rows.min as i64 * self.pitch.unwrap_or(0) + self.columns.min as i64
    }

    /// What a distance in the array is in the copy.
    fn in_copy(&self, bytes: i64) -> i64 {
        let [rows, rest] = self.split(bytes);
        rows * self.width() as i64 + rest
    }

    fn redirection(&self, site: &Site, first: &Walk, walk: &Walk) -> Redirection {
        let corner = (self.rows.min * self.width() + self.columns.min) as i64;
        let mut steps = Vec::new();
        for stride in walk.strides.iter().filter(|stride| stride.step != 0) {
            steps.push(Step {
                header: site.cfg.loops[stride.natural].header,
                latch: site.cfg.latch(stride.natural),
                bytes: self.in_copy(stride.step),
            });
        }
        let offset = self.in_copy(walk.constant - first.constant) - corner;
        Redirection { access: walk.access, offset, steps }
    }
}

fn hull(a: Interval, b: Interval) -> Interval {
    Interval { min: a.min.min(b.min), max: a.max.max(b.max) }
}

/// Of an array that has several dimensions.
fn row_bytes(array: &Buffer) -> Option<i64> {
    let [_, .., columns] = array.dimensions[..] else { return None };
    i64::try_from(columns * array.element.bytes()).ok().filter(|&bytes| bytes > 0)
}

impl Plan {
    pub fn carry_out(self, work: Workpiece) -> Made {
        let Workpiece { function, buffers, loops } = work;
        let copy = buffers.push(self.copy(&buffers[self.array]));
        let location = function.blocks[self.latch].origin.location;
        let origin = Origin::added(Purpose::BlockCopy, location);
        let copy_address = function.add(Inst::Address(copy), POINTER_BITS, origin);

        // The latch's terminator gets a block of its own first, as the latch may be the header.
        let mut end_of_body = self.latch;
        let ending = function.split_block(self.latch, function.blocks[self.latch].body.len());
        let body = function.split_after_phis(self.header);
        if self.latch == self.header {
            end_of_body = body;
        }

        let mut builder = Builder { function, block: self.header, origin };
        let start = self.start.work_out(&mut builder);
        let original = builder.offset(start, self.tile.first_byte() as u64);
        let transfer =
            [Transfer { original, copy: copy_address, safety: self.safety, shape: self.shape() }];
        Mover { builder: &mut builder, loops, direction: Direction::In }.move_all(&transfer);
        builder.terminate(Terminator::Jump(body));
        if self.is_written {
            builder.block = end_of_body;
            Mover { builder: &mut builder, loops, direction: Direction::Out }.move_all(&transfer);
            builder.terminate(Terminator::Jump(ending));
        }

        let mut counters = Vec::new();
        for redirection in &self.accesses {
            redirection.apply(function, copy_address, &mut counters);
        }
        simplify_cfg(function);
        Made::Copy { copy, is_written_back: self.is_written }
    }

    fn copy(&self, array: &Buffer) -> Buffer {
        let width = self.tile.width() as u64;
        let mut element = array.element.clone();
        if !width.is_multiple_of(element.bytes()) {
            element = Type::Int { bits: 8 * self.word_bytes as u32, signed: false };
        }
        let mut dimensions = vec![width / element.bytes()];
        if self.tile.pitch.is_some() {
            dimensions.insert(0, self.tile.height() as u64);
        }
        Buffer { align: self.word_bytes as u32, ..copy_of(array, self.array, element, dimensions) }
    }

    fn shape(&self) -> Shape {
        let count = self.tile.height() as u64;
        let rows = self.tile.pitch.filter(|_| count > 1).map(|pitch| Rows { count, pitch });
        let row_words = self.tile.width() as u64 / self.word_bytes;
        Shape { word_bytes: self.word_bytes, row_words, rows: rows.into_iter().collect() }
    }
}

impl Redirection {
    /// `counters` has the number of the iteration, for the loops that have been given one.
    fn apply(
        &self,
        function: &mut Function,
        copy: ValueId,
        counters: &mut Vec<(BlockId, ValueId)>,
    ) {
        let origin = function.values[self.access].origin;
        let mut numbers = Vec::new();
        for step in &self.steps {
            if counters.iter().all(|&(header, _)| header != step.header) {
                counters.push((step.header, add_counter(function, step, origin)));
            }
            numbers.extend(counters.iter().filter(|it| it.0 == step.header).map(|it| it.1));
        }

        let (block, position) = function.place_of(self.access).expect("it stands in the loop");
        let rest = function.blocks[block].body.split_off(position);
        let mut builder = Builder { function, block, origin };
        let mut offset = builder.constant(self.offset as u128, POINTER_BITS);
        for (step, number) in self.steps.iter().zip(numbers) {
            offset = advance(&mut builder, offset, step.bytes, number);
        }
        let in_copy = builder.without_signed_wrap(Operator::Offset, copy, offset);
        function.blocks[block].body.extend(rest);
        if let Inst::Load { address, align, .. } | Inst::Store { address, align, .. } =
            &mut function.values[self.access].inst
        {
            *address = in_copy;
            // What was promised of the array's addresses says nothing of the copy's.
            *align = 1;
        }
    }
}

/// Counts a loop's iterations from 0. A loop that has a step has a counter, whose ways in it shares.
fn add_counter(function: &mut Function, step: &Step, origin: Origin) -> ValueId {
    let counter = function.add(Inst::Phi(Vec::new()), POINTER_BITS, origin);
    let zero = function.constant(0, POINTER_BITS, origin);
    let mut latch = Builder { function, block: step.latch, origin };
    let one = latch.constant(1, POINTER_BITS);
    let next = latch.without_signed_wrap(Operator::Add, counter, one);

    let other = function.phi_ids(step.header)[0];
    let value_from = |from: BlockId| (from, if from == step.latch { next } else { zero });
    let incoming = function.incoming(other).iter().map(|&(from, _)| value_from(from)).collect();
    *function.incoming_mut(counter) = incoming;
    function.values[counter].name = Some("in_tile".into());
    function.blocks[step.header].body.insert(0, counter);
    counter
}
